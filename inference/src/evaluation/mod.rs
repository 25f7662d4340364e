//! Compares a ranking of links with a known network.

mod curve;
mod matching;
mod metrics;
mod table;

pub use curve::{Area, Point};
pub use matching::{Unnamed, check_overlap};
pub use metrics::{Confusion, Evaluation};
pub use table::{LinkTable, Row};
