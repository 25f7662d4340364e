//! Results in words, for people.

mod estimate;
mod inspection;
mod links;
mod outcome;
mod simulated;
mod sweep;
mod weights;

pub(crate) use estimate::estimate;
pub(crate) use inspection::inspection;
pub(crate) use links::evaluation;
pub(crate) use outcome::outcome;
pub(crate) use simulated::simulated;
