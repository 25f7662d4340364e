use reslink_proto::limits::{MOST_BYTES, MOST_JOBS};
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Job(#[from] reslink_tasks::Error),
    #[error("a coordinator is running on {} already", .0.display())]
    AlreadyRunning(PathBuf),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot start the coordinator: {0}")]
    Start(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Connection(#[from] reslink_proto::Error),
    #[error("the job's settings and data take {0} bytes, and the limit is {limit} GiB", limit = MOST_BYTES >> 30)]
    TooLarge(u64),
    #[error("{MOST_JOBS} jobs are unfinished, which is the limit")]
    TooManyJobs,
}

pub(crate) fn start(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Start(cause.into())
}
