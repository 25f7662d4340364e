use super::{links, sweep, weights};
use reslink_job::Outcome;

/// The closing summary of a job.
pub(crate) fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Infer(inferred) => links::inferred(inferred),
        Outcome::Sweep(swept) => sweep::swept(swept),
        Outcome::Weights(weighed) => weights::weights(&weighed.weights),
    }
}
