//! What users ask for. Each request is a clap struct, so that the command line, job files and Python share its
//! options and their checks.

mod any;
mod demo;
mod evaluate;
mod infer;
mod inspect;
mod labels;
mod simulate;
mod subjects;
mod sweep;
mod truth;
mod weights;

pub use any::AnyJob;
pub use demo::Demo;
pub use evaluate::{Evaluate, Links};
pub use infer::{Infer, Recording};
pub use inspect::Inspect;
pub use reslink_read::{Cells, Given, Variable};
pub use simulate::Simulate;
pub use sweep::Sweep;
pub use truth::Known;
pub use weights::Weights;
