//! One reservoir learns to predict all variables, and a link's score is the time mean of the absolute Jacobian of
//! what it learnt (Banerjee and others, Chaos 29, 121104).
//!
//! With `--lags auto`, the default method first scouts the horizons. Then there is a task for each member of the ensemble, and then one for each source and batch of surrogates.

mod account;
mod cost;
mod echo;
mod links;
mod prepare;
mod readout;
mod residual;
mod samples;
mod scores;
mod settings;
#[cfg(test)]
mod tests;
mod unknown;

pub(crate) use prepare::prepare;
pub use settings::{Entries, Form, Options, Preset};
