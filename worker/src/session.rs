//! The worker's side of a conversation with a coordinator.

use crate::desk::Desk;
use crate::error::Error;
use crate::jobs::Jobs;
use reslink_proto::wire::order::Kind;
use reslink_proto::wire::workers_client::WorkersClient;
use reslink_proto::wire::{BlobName, Hello, Order};
use reslink_proto::{Bytes, Connection, Link, gather};
use reslink_tasks::Blob;
use std::path::PathBuf;
use std::time::Duration;
use tokio::time::{sleep, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status, Streaming};

const WELCOME_TIMEOUT: Duration = Duration::from_secs(30);
/// Receipts free the results that a worker keeps, so they are asked for often even under a long lease.
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(1);

/// Where a worker finds its coordinator.
pub enum Coordinator {
    /// A connection file or its folder. It is read before each attempt, since a restarted coordinator may be somewhere else.
    File(PathBuf),
    Given(Connection),
}

pub(crate) struct Session {
    client: WorkersClient<Link>,
    orders: Streaming<Order>,
    lease: Duration,
}

impl Session {
    pub async fn join(coordinator: &Coordinator, hello: Hello, desk: &Desk) -> Result<Self, Error> {
        let mut client = WorkersClient::new(match coordinator {
            Coordinator::File(place) => Connection::find(place)?.dial().await?,
            Coordinator::Given(connection) => connection.dial().await?,
        });
        let Hello { threads, memory, .. } = hello;
        let reports = UnboundedReceiverStream::new(desk.start_session(hello));
        let mut orders = within(WELCOME_TIMEOUT, client.session(reports)).await?.into_inner();
        let Some(Order { kind: Some(Kind::Welcome(welcome)) }) = within(WELCOME_TIMEOUT, orders.message()).await?
        else {
            return Err(Status::unavailable("the coordinator sent no welcome").into());
        };
        tracing::info!(threads, memory, "joined the coordinator");
        Ok(Self { client, orders, lease: Duration::from_millis(welcome.lease_milliseconds) })
    }

    /// Returns `Ok` when the worker should stop.
    pub async fn work(self, desk: &Desk, jobs: &mut Jobs) -> Result<(), Error> {
        let period = LONGEST_HEARTBEAT.min(self.lease / 4);
        let heartbeats = async {
            loop {
                sleep(period).await;
                desk.heartbeat();
            }
        };
        let ended = tokio::select! {
            ended = self.obey(desk, jobs) => ended,
            never = heartbeats => never,
        };
        desk.end_session();
        Ok(ended?)
    }

    async fn obey(mut self, desk: &Desk, jobs: &mut Jobs) -> Result<(), Status> {
        let fetch = |digest| download(self.client.clone(), digest, self.lease);
        while let Some(order) = within(self.lease, self.orders.message()).await? {
            match order.kind {
                Some(Kind::Assign(task)) => desk.assign(task),
                Some(Kind::Open(open)) => match jobs.open(&open, &fetch).await {
                    Ok(tasks) => desk.open_job(open.job, open.stage_digests.len() as u32, tasks),
                    // The job ended meanwhile, and the order to close it is on its way.
                    Err(status) if status.code() == Code::NotFound => {}
                    Err(status) => return Err(status),
                },
                Some(Kind::Close(name)) => {
                    desk.close_job(name.job);
                    jobs.close(name.job);
                }
                Some(Kind::Receipt(count)) => {
                    desk.confirm(count);
                    if desk.is_clear() {
                        return Ok(());
                    }
                }
                Some(Kind::Dismiss(_)) => {
                    tracing::info!("dismissed, since the job has ended");
                    return Ok(());
                }
                Some(Kind::Welcome(_)) | None => {}
            }
        }
        Err(Status::unavailable("the coordinator ended the session"))
    }
}

async fn download(mut client: WorkersClient<Link>, digest: Bytes, patience: Duration) -> Result<Blob, Status> {
    let chunks = within(patience, client.download(BlobName { digest: digest.clone() })).await?;
    let blob = Blob::new(gather(chunks.into_inner(), patience).await?);
    if blob.digest == digest[..] { Ok(blob) } else { Err(Status::unavailable("a download does not match its digest")) }
}

async fn within<T>(limit: Duration, call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    timeout(limit, call).await.unwrap_or_else(|_| Err(Status::unavailable("the coordinator is silent")))
}
