//! A coordinator's jobs, through blocking calls.

use crate::execute::{BUILD, state_folder};
use crate::{Cause, Console, Failure, Result};
use reslink_job::{Job, Outcome, Spec};
use reslink_proto::wire::jobs_client::JobsClient;
use reslink_proto::wire::upload::Kind;
use reslink_proto::wire::{JobName, JobStatus, Nothing, Query, Submission, Upload, WorkerStatus, job_status};
use reslink_proto::{Connection, Fault, JobId, Link, chunks, gather};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;
use tonic::Code;

/// Enough for a coordinator that was started just before.
const SHORT_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(50);
/// How often a waiting client shows progress and looks for an interrupt. A job's end is heard at once.
const WATCH_MILLISECONDS: u32 = 250;
const LONGEST_STALL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub id: String,
    pub name: String,
    pub state: State,
    pub tasks: u64,
    pub tasks_done: u64,
    /// The part of the estimated cost that is done.
    pub share: f64,
    /// Seconds since 1970.
    pub submitted: u64,
    /// What holds a running job up.
    pub obstacle: Option<String>,
    /// Why the job failed.
    pub error: Option<Fault>,
    /// What to claim a folder with, for the job's results.
    pub digest: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    pub jobs: Vec<Status>,
    pub workers: Vec<WorkerStatus>,
}

impl Status {
    /// Fails, with the reason, unless the job is done.
    pub fn require_done(&self) -> Result<()> {
        let Self { id, tasks, tasks_done, .. } = self;
        Err(match (self.state, &self.error) {
            (State::Done, _) => return Ok(()),
            (State::Running, _) => Failure::new(
                Cause::Unfinished,
                format!("job {id} is not finished: {tasks_done} of {tasks} tasks are done"),
            ),
            (_, Some(fault)) => Fault { message: format!("job {id} failed: {}", fault.message), ..*fault }.into(),
            (_, None) => Failure::new(Cause::Run, format!("job {id} was cancelled")),
        })
    }
}

impl From<JobStatus> for Status {
    fn from(status: JobStatus) -> Self {
        let state = match status.state() {
            job_status::State::Running => State::Running,
            job_status::State::Done => State::Done,
            job_status::State::Failed => State::Failed,
            job_status::State::Cancelled => State::Cancelled,
        };
        let JobStatus { job, name, digest, submitted, tasks, tasks_done, share, obstacle, fault, .. } = status;
        let id = JobId(job).to_string();
        Self { id, name, state, tasks, tasks_done, share, submitted, obstacle, error: fault, digest }
    }
}

/// It dials when it has to, and again if the connection breaks. Every call is safe to repeat.
pub struct Client {
    place: PathBuf,
    link: Option<JobsClient<Link>>,
    runtime: Runtime,
}

impl Client {
    /// `connect` is a connection file or its folder. The default is that of `reslink coordinator`.
    pub fn new(connect: Option<&Path>) -> Result<Self> {
        Ok(Self { place: place(connect)?, link: None, runtime: runtime()? })
    }

    /// The same job gets the same id, and is not computed twice. If it was cancelled or failed, it continues.
    pub fn submit(&mut self, job: &Job) -> Result<Status> {
        let name = match &job.spec {
            Spec::Infer(spec) => spec.inputs.join(" "),
            Spec::Sweep(_) => "sweep".to_owned(),
        };
        let (name, digest, packed) = (reslink_proto::limits::tidy_name(&name), job.digest()?.to_string(), job.pack()?);
        let (spec_bytes, data_bytes) = (packed.spec.len() as u64, packed.data.len() as u64);
        let submission = Kind::Submission(Submission { build: BUILD.to_owned(), name, digest, spec_bytes, data_bytes });
        let content = chunks(packed.spec.into()).chain(chunks(packed.data.into())).map(Kind::Chunk);
        let upload: Vec<_> = [submission].into_iter().chain(content).map(|kind| Upload { kind: Some(kind) }).collect();
        self.ask(async |link| link.submit(tokio_stream::iter(upload.clone())).await).map(Status::from)
    }

    pub fn status(&mut self, id: &str) -> Result<Status> {
        let job = parse(id)?;
        self.ask(async |link| link.watch(Query { job, wait_milliseconds: 0 }).await).map(Status::from)
    }

    pub fn list(&mut self) -> Result<Listing> {
        let listing = self.ask(async |link| link.list(Nothing {}).await)?;
        Ok(Listing { jobs: listing.jobs.into_iter().map(Status::from).collect(), workers: listing.workers })
    }

    /// Shows progress until the job ends in any way. The coordinator may be away for `patience` at a time.
    pub fn wait(&mut self, id: &str, patience: Duration, console: &Console) -> Result<Status> {
        let (query, progress) = (Query { job: parse(id)?, wait_milliseconds: WATCH_MILLISECONDS }, console.progress());
        let (interrupted, mut obstacle) = (|| console.interrupted.load(Relaxed), None);
        loop {
            let answer = self.call(patience, interrupted, async |link| link.watch(query).await);
            if interrupted() {
                return Err(Failure::new(Cause::Interrupted, format!("interrupted; job {id} goes on")));
            }
            let status = Status::from(answer?.into_inner());
            if status.state != State::Running {
                return Ok(status);
            }
            progress.update(status.tasks_done as usize, status.tasks as usize, status.share);
            if obstacle != status.obstacle {
                obstacle = status.obstacle;
                obstacle.iter().for_each(|obstacle| console.note(format!("Job {id}: {obstacle}")));
            }
        }
    }

    /// A job that has ended stays as it is.
    pub fn cancel(&mut self, id: &str) -> Result<Status> {
        let job = parse(id)?;
        self.ask(async |link| link.cancel(JobName { job }).await).map(Status::from)
    }

    /// Fails, with the reason, unless the job is done.
    pub fn fetch(&mut self, id: &str) -> Result<Outcome> {
        self.status(id)?.require_done()?;
        let job = parse(id)?;
        let download = async |link: &mut JobsClient<Link>| match link.fetch(JobName { job }).await {
            Err(status) if status.code() == Code::FailedPrecondition => Ok(None),
            answer => gather(answer?.into_inner(), LONGEST_STALL).await.map(Some),
        };
        match self.call(SHORT_PATIENCE, || false, download)? {
            Some(outcome) => Ok(Outcome::from_bytes(&outcome)?),
            // The coordinator has found the outcome damaged, and started the job again.
            None => self.fetch(id),
        }
    }

    /// Waits for the job, also if it has to run again, and fetches it.
    pub fn fetch_when_done(&mut self, id: &str, patience: Duration, console: &Console) -> Result<Outcome> {
        loop {
            self.wait(id, patience, console)?;
            match self.fetch(id) {
                Err(failure) if failure.cause == Cause::Unfinished => {}
                fetched => return fetched,
            }
        }
    }

    fn ask<T>(
        &mut self,
        call: impl AsyncFn(&mut JobsClient<Link>) -> Result<tonic::Response<T>, tonic::Status>,
    ) -> Result<T> {
        self.call(SHORT_PATIENCE, || false, call).map(tonic::Response::into_inner)
    }

    fn call<T>(
        &mut self,
        patience: Duration,
        interrupted: impl Fn() -> bool,
        call: impl AsyncFn(&mut JobsClient<Link>) -> Result<T, tonic::Status>,
    ) -> Result<T> {
        let (began, mut pause) = (Instant::now(), RETRY_PAUSE);
        loop {
            let attempt = self.runtime.block_on(async {
                let mut link = match self.link.take() {
                    Some(link) => link,
                    None => JobsClient::new(Connection::find(&self.place)?.dial().await?),
                };
                let answer = call(&mut link).await?;
                self.link = Some(link);
                Ok::<_, Setback>(answer)
            });
            match attempt {
                Err(Setback { transient: true, .. }) if began.elapsed() < patience && !interrupted() => {}
                attempt => return attempt.map_err(|setback| setback.failure),
            }
            std::thread::sleep(pause);
            pause = (pause * 5 / 4).min(Duration::from_secs(1));
        }
    }
}

struct Setback {
    failure: Failure,
    transient: bool,
}

impl From<reslink_proto::Error> for Setback {
    fn from(error: reslink_proto::Error) -> Self {
        let hint = if error.is_transient() { ". Is the coordinator running?" } else { "" };
        Self { transient: error.is_transient(), failure: Failure::new(Cause::Connection, format!("{error}{hint}")) }
    }
}

impl From<tonic::Status> for Setback {
    fn from(status: tonic::Status) -> Self {
        let failure = match status.code() {
            Code::NotFound | Code::InvalidArgument => Failure::new(Cause::Input, status.message()),
            Code::Unimplemented => Failure::new(
                Cause::Connection,
                "this coordinator runs one job with --listen, and takes only workers. Its progress is in its own output",
            ),
            _ => Failure::new(Cause::Connection, reslink_proto::explain(&status)),
        };
        Self { failure, transient: reslink_proto::is_transient(&status) }
    }
}

fn parse(id: &str) -> Result<u64> {
    id.parse().map(|JobId(job)| job).map_err(|cause| Failure::new(Cause::Usage, format!("{id}: {cause}")))
}

pub(super) fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Failure::new(Cause::Run, format!("cannot start networking: {cause}")))
}

/// A cluster's nodes share the home folder, so with this default nothing needs to be copied or named.
pub(super) fn default_state() -> Result<PathBuf> {
    let home =
        std::env::home_dir().ok_or_else(|| Failure::new(Cause::Usage, "there is no home folder to default to"))?;
    Ok(state_folder(&home))
}

/// Where to look for the connection file.
pub(super) fn place(connect: Option<&Path>) -> Result<PathBuf> {
    let from_environment = || std::env::var_os("RESLINK_CONNECT").map(PathBuf::from);
    connect.map(Path::to_owned).or_else(from_environment).map_or_else(default_state, Ok)
}
