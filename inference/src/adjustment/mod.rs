//! What is taken out of a recording once, before any method runs: `wild` values, shared `cycles` and `rhythms`, an `evoked` response,
//! and the `trends` and baselines of trials.
//!
//! A task of the `survey` looks at a few variables, each alone, as a `trace`. What several of them show makes the
//! `verdict`, which every process applies to its own copy of the recording.

mod constants;
mod cycles;
mod evoked;
mod rhythms;
mod sinusoid;
mod survey;
mod trace;
mod trends;
mod verdict;
mod wild;

pub(crate) use constants::record_constants;
pub(crate) use survey::Survey;
