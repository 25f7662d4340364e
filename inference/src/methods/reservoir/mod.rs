//! The default method: a sparse model of each target, built from small reservoirs that each see one variable.
//!
//! `window` settles the lags. A first stage, `set_up`, fits the read-outs that give each variable's `features`. In the
//! second, `links`, a task takes a few targets. Each `target` gets a `model`, made of `terms` and of any `shared_noise`,
//! against which every source is screened with its `probes`. Those with any promise are then tested exactly: see
//! `measure`. A long recording has its models chosen on a sample, and is measured in `pieces`. Either way the rows at
//! hand are some `stretches`, laid out as an `excerpt`. From each pair's `briefs` the `verdict` then weighs it against its rivals, and
//! ranks them all. The choices behind all this are the `constants`.

mod account;
mod briefs;
mod constants;
mod cost;
mod diagnostics;
mod excerpt;
mod features;
mod links;
mod measure;
mod model;
mod pieces;
mod probes;
mod regression;
mod scout;
mod set_up;
mod shared_noise;
mod stretches;
mod target;
mod terms;
mod verdict;
mod window;

pub use links::Options;
pub(crate) use links::prepare;
pub(crate) use scout::scout_lags;
pub(crate) use verdict::{Effects, Share, judge_group};
