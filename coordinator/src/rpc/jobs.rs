use super::replies::{Replies, Reply, in_chunks};
use crate::access::check_build;
use crate::{Error, Queue};
use reslink_proto::Bytes;
use reslink_proto::limits::MOST_BYTES;
use reslink_proto::wire::job_status::State;
use reslink_proto::wire::jobs_server::Jobs;
use reslink_proto::wire::upload::Kind;
use reslink_proto::wire::{Chunk, JobName, JobStatus, Listing, Nothing, Query, Upload};
use reslink_tasks::{JobId, Parcel};
use std::time::Duration;
use tokio::sync::watch::Receiver;
use tonic::{Request, Response, Status, Streaming};

#[tonic::async_trait]
impl Jobs for Queue {
    type FetchStream = Replies<Chunk>;

    async fn submit(&self, request: Request<Streaming<Upload>>) -> Reply<JobStatus> {
        let (mut upload, malformed) = (request.into_inner(), || Status::invalid_argument("the upload is malformed"));
        let Some(Upload { kind: Some(Kind::Submission(submission)) }) = upload.message().await? else {
            return Err(malformed());
        };
        check_build("client", &submission.build, &self.dispatcher.build)?;
        let announced = submission.spec_bytes.saturating_add(submission.data_bytes);
        if announced > MOST_BYTES {
            return Err(Error::TooLarge(announced).into());
        }
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < announced {
            let Some(Upload { kind: Some(Kind::Chunk(chunk)) }) = upload.message().await? else { break };
            bytes.extend_from_slice(&chunk.content);
        }
        if bytes.len() as u64 != announced || blake3::Hash::from_hex(&submission.digest).is_err() {
            return Err(malformed());
        }
        let mut data = Bytes::from(bytes);
        let (spec, queue) = (data.split_to(submission.spec_bytes as usize), self.clone());
        let admit =
            move || queue.admit(JobId(submission.job), &submission.name, submission.digest, Parcel::new(spec, data));
        Ok(Response::new(off_thread(admit).await?))
    }

    async fn list(&self, _: Request<Nothing>) -> Reply<Listing> {
        Ok(Response::new(Listing { jobs: self.statuses(), workers: self.dispatcher.workers() }))
    }

    async fn watch(&self, request: Request<Query>) -> Reply<JobStatus> {
        let Query { job, wait_milliseconds } = request.into_inner();
        self.status_once_ended(JobId(job), Duration::from_millis(wait_milliseconds.into())).await
    }

    async fn cancel(&self, request: Request<JobName>) -> Reply<JobStatus> {
        const PATIENCE: Duration = Duration::from_secs(10);
        let id = JobId(request.get_ref().job);
        self.ask_to_cancel(id);
        self.status_once_ended(id, PATIENCE).await
    }

    async fn fetch(&self, request: Request<JobName>) -> Reply<Replies<Chunk>> {
        let (id, queue) = (JobId(request.get_ref().job), self.clone());
        let done = self.known(id)?.borrow().state() == State::Done;
        let outcome = if done { off_thread(move || queue.outcome(id)).await? } else { None };
        in_chunks(outcome.ok_or_else(|| Status::failed_precondition(format!("job {id} is not done")))?.into())
    }
}

impl Queue {
    fn known(&self, id: JobId) -> Result<Receiver<JobStatus>, Status> {
        self.follow(id).ok_or_else(|| Status::not_found(format!("the coordinator has no job {id}")))
    }

    /// The status when the job ends, or after `patience` if that is sooner.
    async fn status_once_ended(&self, id: JobId, patience: Duration) -> Reply<JobStatus> {
        let mut status = self.known(id)?;
        if !patience.is_zero() {
            let _ = tokio::time::timeout(patience, status.wait_for(|status| status.state() != State::Running)).await;
        }
        let status = status.borrow().clone();
        Ok(Response::new(status))
    }
}

/// Disks and planning must not hold up the thread that hears heartbeats.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Status> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|panic| Status::aborted(panic.to_string()))??)
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::TooLarge(_) | Error::Job(reslink_tasks::Error::Fault(_)) => {
                Self::invalid_argument(error.to_string())
            }
            _ => Self::aborted(format!("on the coordinator: {error}")),
        }
    }
}
