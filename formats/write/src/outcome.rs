use crate::bundle::Bundle;
use crate::inferred::inferred_bundle;
use crate::{sweep, weights};
use reslink_job::Outcome;

/// The files of a job's outcome.
pub fn bundle(outcome: &Outcome) -> Bundle {
    match outcome {
        Outcome::Infer(inferred) => inferred_bundle(inferred),
        Outcome::Sweep(swept) => sweep::bundle(swept),
        Outcome::Weights(weighed) => weights::bundle(weighed),
    }
}
