//! A link's `score`: its evidence from prediction, as far as that can be trusted, plus its association.

use super::effects::Effects;
use crate::lagged::standardise;
use crate::methods::reservoir::constants::CONSTANTS;
use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, quantile};

const ASSOCIATION_IN_GROUP: f64 = 0.5;

/// The median of the pairs' -log p, over what chance gives, as in genomic control (Devlin and Roeder, 1999). Where
/// most pairs predict each other, as the noisy views of one slow cycle do, prediction says little about links.
pub fn inflation(neg_log_ps: Vec<f64>) -> f64 {
    if neg_log_ps.is_empty() { 1.0 } else { (quantile(neg_log_ps, 0.5) / std::f64::consts::LN_2).max(1.0) }
}

/// What evidence is divided by. In a dense network, too, most pairs predict each other. So association stands in for it
/// only as far as the pairs' correlations differ, and as their effects leave anything unexplained.
pub fn discount(inflation: f64, effects: &Effects) -> f64 {
    let (nodes, mut sums) = (effects.sizes.len(), [0.0; 3]);
    for (source, target) in (0..nodes).flat_map(|b| (0..nodes).filter(move |&a| a != b).map(move |a| (a, b))) {
        let correlation = f64::from(effects.correlations.get(source, target));
        let own = [correlation, correlation.powi(2), 1.0 - effects.size(source, target).clear_share()];
        sums = std::array::from_fn(|at| sums[at] + own[at]);
    }
    let [mean, square, unexplained] = sums.map(|sum| sum / (nodes * (nodes - 1)) as f64);
    let limit = CONSTANTS.discount_limit * (square - mean * mean).max(0.0) * unexplained;
    inflation.powf(CONSTANTS.inflation_power).min(limit.exp())
}

/// The first term of a score. `neg_log_p` is divided by the variance that the pair's deviate has if it is no link.
pub fn evidence(neg_log_p: f64, discount: f64) -> f64 {
    (neg_log_p / discount).ln_1p()
}

/// A few regulators often drive most of a network, and a source that drives many others is likelier to drive one more.
/// So each pair gets the source's mean evidence on its other targets, beyond the mean of all pairs, as far as an
/// analysis of variance shows that sources differ.
pub struct Hubs {
    mean: f64,
    /// For each source, of its evidence beyond the mean.
    sums: Vec<f64>,
    weight: f64,
}

impl Hubs {
    /// `evidence` is by target and source, and 0 where the two are the same.
    pub fn new(evidence: &[Vec<f32>]) -> Self {
        let (nodes, mut sums, mut squares) = (evidence.len() as f64, vec![0.0; evidence.len()], 0.0);
        for (source, &own) in evidence.iter().flat_map(|sources| (0..sources.len()).zip(sources)) {
            sums[source] += f64::from(own);
            squares += f64::from(own).powi(2);
        }
        let mean = sums.iter().sum::<f64>() / (nodes * (nodes - 1.0));
        sums.iter_mut().for_each(|sum| *sum -= mean * (nodes - 1.0));
        let (all, between) = (squares - mean * mean * nodes * (nodes - 1.0), dot(&sums, &sums) / (nodes - 1.0));
        let ratio = between / (nodes - 1.0) / ((all - between).max(0.0) / (nodes * (nodes - 2.0)));
        // Without any evidence the ratio is not a number.
        let differ = nodes > 2.0 && ratio > CONSTANTS.hub_ratio;
        Self { mean, sums, weight: if differ { (1.0 - CONSTANTS.hub_ratio / ratio) / (nodes - 2.0) } else { 0.0 } }
    }

    /// For a pair with this source and this evidence of its `own`.
    pub fn term(&self, source: usize, own: f64) -> f64 {
        let limit = CONSTANTS.hub_limit;
        (CONSTANTS.hub_weight * self.weight * (self.sums[source] - (own - self.mean))).clamp(-limit, limit)
    }
}

/// What the pair's going together adds to its score.
pub fn likeness(association: f64, same_step: f64) -> f64 {
    CONSTANTS.association_weight * association + CONSTANTS.same_step_weight * same_step.abs()
}

/// The scores of a group's pairs, from their means over subjects.
pub fn in_group(neg_log_ps: Vec<f64>, associations: Vec<f64>) -> Vec<f64> {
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
        let hubs = |size: f32, is_link: fn(usize, usize) -> bool| {
            let into = |b: usize| Vec::from_iter((0..8).map(|a| size * f32::from(a != b && is_link(a, b))));
            Hubs::new(&Vec::from_iter((0..8).map(into)))
        };
        assert_eq!(hubs(1.0, |a, b| b == (a + 1) % 8).term(0, 0.0), 0.0);
        assert_eq!(Hubs::new(&[vec![0.0, 0.0], vec![3.0, 0.0]]).term(0, 3.0), 0.0);
        // Node 0 drives six of seven. The mean is 3/28, and the F ratio is (4.5 / 7) / ((6/7) / 48) = 36.
        let one = hubs(0.5, |a, b| a == 0 && b < 7);
        assert!((one.term(0, 0.0) - 0.5 * 2.0 * (1.0 - 2.0 / 36.0) * (1.0 - 3.0 / 28.0)).abs() < 1e-12);
        assert!(one.term(1, 0.0) < 0.0);
        assert_eq!(hubs(9.0, |a, b| a == 0 && b < 7).term(0, 0.0), 1.0);
    }
}
