use super::replies::{Replies, Reply, in_chunks};
use crate::Dispatcher;
use crate::access::check_build;
use crate::dispatcher::News;
use crate::schedule::WorkerId;
use reslink_proto::limits::MOST_BYTES;
use reslink_proto::wire::report::Kind;
use reslink_proto::wire::returned::Ending;
use reslink_proto::wire::workers_server::Workers;
use reslink_proto::wire::{BlobName, Chunk, Order, Report};
use std::mem::take;
use tokio::sync::mpsc::unbounded_channel;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

#[tonic::async_trait]
impl Workers for Dispatcher {
    type SessionStream = Replies<Order>;
    type DownloadStream = Replies<Chunk>;

    async fn session(&self, request: Request<Streaming<Report>>) -> Reply<Replies<Order>> {
        let mut reports = request.into_inner();
        let Some(Report { kind: Some(Kind::Hello(hello)) }) = reports.message().await? else {
            return Err(Status::invalid_argument("a session starts with a hello"));
        };
        check_build("worker", &hello.build, &self.build)?;
        let (sender, orders) = unbounded_channel();
        let (id, dispatcher) = (self.join(hello, sender), self.clone());
        tokio::spawn(async move {
            listen(&dispatcher, id, reports).await;
            dispatcher.part(id);
        });
        Ok(Response::new(Box::pin(UnboundedReceiverStream::new(orders).map(Ok))))
    }

    async fn download(&self, request: Request<BlobName>) -> Reply<Replies<Chunk>> {
        in_chunks(
            self.blob(&request.get_ref().digest).ok_or_else(|| Status::not_found("no running job has these data"))?,
        )
    }
}

/// Returns when the session ends, or the worker breaks the protocol.
async fn listen(dispatcher: &Dispatcher, id: WorkerId, mut reports: Streaming<Report>) {
    let (mut front, mut unconfirmed) = (Vec::new(), 0);
    while let Ok(Some(Report { kind: Some(kind) })) = reports.message().await {
        let news = match kind {
            Kind::Heartbeat(_) => News::WantsReceipt(take(&mut unconfirmed)),
            Kind::Leaving(_) => News::Leaving,
            Kind::Chunk(chunk) if (front.len() + chunk.content.len()) as u64 <= MOST_BYTES => {
                front.extend_from_slice(&chunk.content);
                // Heartbeats queue behind a large result, so each chunk stands in for one.
                News::WantsReceipt(take(&mut unconfirmed))
            }
            Kind::Returned(mut returned) => {
                if let Some(Ending::Result(result)) = &mut returned.ending {
                    front.extend_from_slice(result);
                    *result = take(&mut front).into();
                }
                unconfirmed += 1;
                News::Returned(returned)
            }
            Kind::Chunk(_) | Kind::Hello(_) => return,
        };
        if !dispatcher.hear(id, news) {
            return;
        }
    }
}
