//! The default method: a sparse model of each target, built from small reservoirs that each see one variable.
//!
//! `window` settles the lags. A first stage, `set_up`, fits the read-outs that give each variable's `features`, and
//! `probes` lays those out for testing. In the second stage, `links`, a task takes one `target`. Its `model` grows by
//! `terms` that a `sweep` of the sources or a search for `delays` shortlists and that least squares in the `pool`
//! confirms. Every source is tested against the model without it by sign `flips`, and the `ranking` blends that
//! evidence with plain `association`.

mod account;
mod association;
mod chi_squared;
mod delays;
mod diagnostics;
mod features;
mod flips;
mod ground;
mod links;
mod model;
mod noise;
mod pool;
mod probes;
mod ranking;
mod scout;
mod set_up;
mod skill;
mod sweep;
mod target;
mod terms;
mod window;

pub use links::Options;
pub(crate) use links::prepare;
pub(crate) use scout::scout_lags;
