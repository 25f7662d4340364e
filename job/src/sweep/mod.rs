//! A sweep simulates, infers and evaluates over a grid of settings. A task is one repeat of one case: it makes its
//! own recording, and tries every method on it.

mod answer;
mod contender;
mod error;
mod file;
mod histogram;
mod job;
mod metrics;
mod outcome;
mod plan;
mod summary;
mod weights;

pub use error::Error;
pub use file::Variant;
pub use histogram::Histogram;
pub use job::SweepJob;
pub use metrics::Metric;
pub use outcome::{Plot, Point, Run, Studied, Swept};
pub use summary::Summary;
