//! The default method: a sparse model of each target, built from small reservoirs that each see one variable.
//!
//! `window` settles the lags. A first stage, `set_up`, fits the read-outs that give each variable's `features`, and
//! `probes` lays those out for testing. In the second stage, `links`, a task takes one `target`. Its `model` grows by
//! `terms` that a `sweep` of the sources or a search for `delays` shortlists and that least squares in the `pool`
//! confirms, and by any `shared_noise`. Every source is tested against the model without it by
//! sign `flips`. The `verdicts` then weigh each pair against its `rivals`, with the `same_step` dependence of the
//! residuals, and the `ranking` adds plain `association`. The choices behind all this are the `constants`.

mod account;
mod association;
mod constants;
mod delays;
mod diagnostics;
mod effects;
mod features;
mod flips;
mod ground;
mod links;
mod model;
mod noise;
mod pool;
mod probes;
mod ranking;
mod rivals;
mod same_step;
mod scout;
mod set_up;
mod shared_noise;
mod size;
mod skill;
mod sweep;
mod target;
mod terms;
mod verdicts;
mod window;

pub(crate) use effects::{Effects, Share, judge_group};
pub use links::Options;
pub(crate) use links::prepare;
pub(crate) use scout::scout_lags;
