use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Connection(#[from] reslink_proto::Error),
    #[error("{}", reslink_proto::explain(.0))]
    Call(#[from] tonic::Status),
    #[error("no coordinator for {} s, so this worker stops: {last}", .patience.as_secs_f64())]
    Gone { patience: Duration, last: Box<Self> },
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
}
