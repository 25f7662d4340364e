//! What each source is tested with.
//!
//! A *probe* is one feature of a source, possibly times a *gate*: a feature of the target or of one of its parents.
//! If the model lacks nothing from the source, the probe is uncorrelated with the model's residual.

use super::constants::CONSTANTS;
use super::features::{BEND, Features, GATE, LEVEL, MOTION, VALUE};
use super::terms::{Effect, Factor, Term};
use super::window::Window;
use reslink_common::Matrix;
use reslink_numerics::vectors::dot;
use reslink_numerics::{MatRef, view, view_mut};
use std::ops::Range;

/// The stored features of a source, as rows further back than the first lag, and feature.
const STORED: [(usize, usize); 8] = [
    (2, VALUE.start),
    (1, VALUE.start),
    (0, VALUE.start),
    (0, BEND.start),
    (0, BEND.start + 1),
    (0, BEND.start + 2),
    (0, MOTION.start),
    (0, MOTION.start + 1),
];
pub(super) const STORED_COUNT: usize = STORED.len();
pub(super) const UNGATED: Range<usize> = 0..6;
pub(super) const LATEST: usize = 2;
/// The latest value and its bends.
pub(super) const INSTANT: Range<usize> = 2..6;
pub(super) const STORED_LEVEL: Range<usize> = 6..7;
pub(super) const STORED_MOTION: Range<usize> = 6..8;

/// Stored feature and variable (the variable running fastest) by predicted row.
pub(super) struct Probes {
    pub values: Matrix,
    pub variables: usize,
}

impl Probes {
    pub fn new(features: &Features, window: &Window) -> Self {
        let (variables, rows) = (features.variables(), window.age.len());
        let mut values = Matrix::zeros(STORED.len() * variables, rows);
        for (index, &(back, feature)) in STORED.iter().enumerate() {
            // A change spans two lags.
            if back + usize::from(feature == MOTION.start + 1) >= window.near {
                continue;
            }
            let lag = window.first + back;
            let mut block = Matrix::zeros(rows, variables);
            for (variable, column) in block.as_mut_slice().chunks_mut(rows).enumerate() {
                let steady = without_drift(features.column(variable, feature), window);
                (lag..rows).filter(|&row| window.age[row] >= lag).for_each(|row| column[row] = steady[row - lag]);
            }
            view_mut(&mut values).subrows_mut(index * variables, variables).copy_from(view(&block).transpose());
        }
        Self { values, variables }
    }

    pub fn stored(&self, features: Range<usize>) -> MatRef<'_, f64> {
        view(&self.values).subrows(features.start * self.variables, features.len() * self.variables)
    }
}

/// The feature less as much of its trailing mean as persists, at unit variance.
///
/// Two unlinked series that wander slowly look linked to any regression (Granger and Newbold's spurious regression).
/// A probe that forgets quickly does not share their wandering, and is still a function of the source's past.
fn without_drift(feature: &[f32], window: &Window) -> Vec<f64> {
    let mut values: Vec<f64> = feature.iter().map(|&value| f64::from(value)).collect();
    let span = (CONSTANTS.drift_span * values.len() as f64).max(2.0);
    let (mut trailing, rate) = (values.clone(), span.recip());
    for row in (1..values.len()).filter(|&row| window.age[row] > 0) {
        trailing[row] = (1.0 - rate) * trailing[row - 1] + rate * values[row - 1];
    }
    // Many trials cannot wander together, unless they were cut from one recording and the drift outlasts them.
    let trial = if window.trials >= CONSTANTS.many_trials { values.len() / window.trials } else { 0 };
    let (later, earlier) = (&values[trial + span as usize..], &trailing[..values.len() - trial - span as usize]);
    let (shared, total) = (dot(later, earlier), dot(earlier, earlier).max(f64::MIN_POSITIVE));
    let persistence = (shared / total / CONSTANTS.persistent).clamp(0.0, 1.0);
    values.iter_mut().zip(trailing).for_each(|(value, trailing)| *value -= persistence * trailing);
    let scale = (dot(&values, &values) / values.len() as f64).sqrt().max(f64::MIN_POSITIVE).recip();
    values.iter_mut().for_each(|value| *value *= scale);
    values
}

impl Effect {
    /// Its share of a test's level. The simplest effect is the likeliest.
    pub fn share(self) -> f64 {
        match self {
            Self::Linear => CONSTANTS.linear_share,
            _ => CONSTANTS.other_share,
        }
    }

    /// Positions among a source's probes, which are the ungated ones, then those of the target's gates, then the parents'.
    pub fn probes(self, parents: usize) -> Vec<usize> {
        let own = UNGATED.end..UNGATED.end + GATE.len() * STORED_MOTION.len();
        let further = match self {
            Self::Linear => 0..0,
            Self::Lagged => 0..LATEST,
            Self::Bent => LATEST + 1..UNGATED.end,
            Self::Scaled => own.start..own.start + 1,
            Self::Gated => own,
            Self::Joint => own.end..own.end + parents,
        };
        [LATEST].into_iter().chain(further).collect()
    }

    /// The ways to put the effect into a model.
    pub fn terms(self, source: usize, target: usize, parents: &[usize], window: &Window) -> Vec<Vec<Term>> {
        let value = |back| Term::new(source, window.first + back, VALUE);
        let factor = |variable, features| Factor::new(variable, window.first, features);
        let motion = if window.near > 1 { MOTION } else { LEVEL };
        let with_value = |term| vec![value(0), term];
        match self {
            Self::Linear => vec![vec![value(0)]],
            Self::Lagged => {
                (1..window.near).map(|back| vec![value(back)]).chain([(0..window.near).map(value).collect()]).collect()
            }
            Self::Bent => vec![with_value(Term::new(source, window.first, BEND))],
            Self::Scaled => vec![with_value(factor(source, LEVEL).times(Factor::new(target, 1, LEVEL)))],
            Self::Gated => vec![with_value(factor(source, motion).times(Factor::new(target, 1, GATE)))],
            Self::Joint => (parents.iter().filter(|&&parent| parent != source))
                .flat_map(|&parent| {
                    [LEVEL, motion.clone()].map(|of| factor(source, of.clone()).times(factor(parent, of)))
                })
                .map(|term| vec![term])
                .collect(),
        }
    }
}
