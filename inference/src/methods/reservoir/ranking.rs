//! A link's `score`: its evidence from prediction, as far as that can be trusted, plus its association.

use reslink_numerics::vectors::quantile;

/// Each e-fold of evidence is worth this many standard deviations of association.
const WEIGHT: f64 = 8.5;
/// Evidence is divided by this power of the inflation.
const DISTRUST: f64 = 4.5;
/// What a same-step partial correlation of 1 is worth.
const SAME_STEP_WEIGHT: f64 = 4.0;

/// The median of the pairs' -log p, over what chance gives, as in genomic control (Devlin and Roeder, 1999). Where
/// most pairs predict each other, as the noisy views of one slow cycle do, prediction says little about links.
pub(super) fn inflation(neg_log_ps: Vec<f64>) -> f64 {
    if neg_log_ps.is_empty() { 1.0 } else { (quantile(neg_log_ps, 0.5) / std::f64::consts::LN_2).max(1.0) }
}

/// `evidence` is a -log p, divided by the variance that the pair's deviate has if it is no link.
pub(super) fn score(evidence: f64, inflation: f64, association: f64, same_step: f64) -> f64 {
    WEIGHT * (evidence / inflation.powf(DISTRUST)).ln_1p() + association + SAME_STEP_WEIGHT * same_step.abs()
}
