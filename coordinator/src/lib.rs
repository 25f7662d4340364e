//! Leases tasks to workers.
//!
//! - The `schedule` decides who runs what. It is synchronous and does no I/O.
//! - A [`Dispatcher`] connects it to the workers that a [`Server`] lets in. A [`Run`] is one job's way to them.
//! - A [`Queue`] holds the jobs that users submit, and sees each through.
//!
//! Nothing here knows what a task computes.

mod access;
mod dispatcher;
mod error;
mod lock;
mod queue;
mod rpc;
mod schedule;
mod server;

pub use dispatcher::{Dispatcher, Obstacle, Run};
pub use error::{Error, Result};
pub use queue::Queue;
pub use server::Server;
