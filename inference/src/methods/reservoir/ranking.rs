//! A link's `score`: its evidence from prediction, as far as that can be trusted, plus its association.

use super::constants::CONSTANTS;
use crate::lagged::standardise;
use reslink_common::Matrix;
use reslink_numerics::vectors::quantile;

const ASSOCIATION_IN_GROUP: f64 = 0.5;

/// The median of the pairs' -log p, over what chance gives, as in genomic control (Devlin and Roeder, 1999). Where
/// most pairs predict each other, as the noisy views of one slow cycle do, prediction says little about links.
pub(super) fn inflation(neg_log_ps: Vec<f64>) -> f64 {
    if neg_log_ps.is_empty() { 1.0 } else { (quantile(neg_log_ps, 0.5) / std::f64::consts::LN_2).max(1.0) }
}

/// The first term of a score. `neg_log_p` is divided by the variance that the pair's deviate has if it is no link.
pub(super) fn evidence(neg_log_p: f64, inflation: f64) -> f64 {
    (neg_log_p / inflation.powf(CONSTANTS.inflation_power)).ln_1p()
}

/// A few regulators often drive most of a network, and a source that drives many others is likelier to drive one more.
/// So each pair gets the source's mean `evidence` on its other targets, beyond the mean of all pairs, as far as an
/// analysis of variance shows that sources differ. Both matrices are source by target, with a diagonal of 0.
pub(super) fn hub_terms(evidence: &Matrix) -> Matrix {
    let nodes = evidence.nrows() as f64;
    let mut centred = evidence.add_scalar(-evidence.sum() / (nodes * (nodes - 1.0)));
    centred.fill_diagonal(0.0);
    let sums = centred.column_sum();
    let between = sums.norm_squared() / (nodes - 1.0);
    let ratio = between / (nodes - 1.0) / ((centred.norm_squared() - between).max(0.0) / (nodes * (nodes - 2.0)));
    // With two nodes, or without any evidence, the ratio is not a number.
    let weight = if ratio > CONSTANTS.hub_ratio { (1.0 - CONSTANTS.hub_ratio / ratio) / (nodes - 2.0) } else { 0.0 };
    let limit = CONSTANTS.hub_limit;
    centred
        .map_with_location(|source, _, own| (CONSTANTS.hub_weight * weight * (sums[source] - own)).clamp(-limit, limit))
}

/// What the pair's going together adds to its score.
pub(super) fn likeness(association: f64, same_step: f64) -> f64 {
    CONSTANTS.association_weight * association + CONSTANTS.same_step_weight * same_step.abs()
}

/// The scores of a group's pairs, from their means over subjects.
pub(super) fn in_group(neg_log_ps: Vec<f64>, associations: Vec<f64>) -> Vec<f64> {
    let standardised = |values: Vec<f64>| standardise(Matrix::from_vec(values.len(), 1, values));
    if neg_log_ps.is_empty() {
        return Vec::new();
    }
    let evidence = standardised(neg_log_ps.into_iter().map(f64::ln_1p).collect());
    (evidence + standardised(associations) * ASSOCIATION_IN_GROUP).data.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_that_stands_out_gets_a_hub_term() {
        let links =
            |is_link: fn(usize, usize) -> bool| Matrix::from_fn(8, 8, |a, b| f64::from(a != b && is_link(a, b)));
        assert_eq!(hub_terms(&links(|a, b| b == (a + 1) % 8)), Matrix::zeros(8, 8));
        assert_eq!(hub_terms(&Matrix::from_row_slice(2, 2, &[0.0, 3.0, 0.0, 0.0])), Matrix::zeros(2, 2));
        // Node 0 drives six of seven. The mean is 3/28, and the F ratio is (4.5 / 7) / ((6/7) / 48) = 36.
        let terms = hub_terms(&links(|a, b| a == 0 && b < 7).scale(0.5));
        assert!((terms[(0, 7)] - 0.5 * 2.0 * (1.0 - 2.0 / 36.0) * (1.0 - 3.0 / 28.0)).abs() < 1e-12);
        assert!(terms[(1, 7)] < 0.0);
        assert_eq!(hub_terms(&links(|a, b| a == 0 && b < 7).scale(9.0))[(0, 7)], 1.0);
    }
}
