//! A worker dials a coordinator, fetches jobs by digest, and runs the tasks that it is given.
//!
//! Tasks run on threads that outlive any one session. While the coordinator is away they go on, and the next session
//! hands in what was finished meanwhile.

mod desk;
mod error;
mod jobs;
mod session;
mod worker;

pub use error::Error;
pub use session::Coordinator;
pub use worker::Worker;
