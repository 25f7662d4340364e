//! The two gRPC services. They only translate: decisions are made by the dispatcher and the queue.

mod jobs;
mod replies;
mod workers;
