//! A link's `score`: its evidence from prediction, as far as rivals leave that any weight, plus its association.

/// Each e-fold of evidence beyond about `KNEE` is worth this many standard deviations of association.
const WEIGHT: f64 = 7.0;
const KNEE: f64 = 3.0;

/// `variance` is that of the pair's deviate if it is no link, and `inflation` the median of that over all pairs.
pub(super) fn score(neg_log_p: f64, variance: f64, inflation: f64, association: f64) -> f64 {
    WEIGHT * (neg_log_p / (KNEE * variance.sqrt() * inflation.powi(2))).ln_1p() + association
}
