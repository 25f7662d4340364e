use reslink_proto::wire::Chunk;
use reslink_proto::{Bytes, chunks};
use std::pin::Pin;
use tokio_stream::Stream;
use tonic::{Response, Status};

pub(super) type Reply<T> = Result<Response<T>, Status>;
pub(super) type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

pub(super) fn in_chunks(bytes: Bytes) -> Reply<Replies<Chunk>> {
    Ok(Response::new(Box::pin(tokio_stream::iter(chunks(bytes).map(Ok)))))
}
