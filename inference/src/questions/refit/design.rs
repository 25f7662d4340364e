//! The terms of one target's regressions, as the findings of all rows suggest them.

use crate::lagged::{Samples, Term, affordable_depth, covariate_terms, standardise, terms};
use crate::linear::{Basis, columns, needed_terms, own_order};
use crate::questions::Examined;
use crate::{Lags, Study};
use reslink_common::Matrix;
use std::ops::Range;

/// A source is held fixed for the others if it predicts the target with a smaller p-value than this.
pub(super) const DRIVER_P: f64 = 0.01;
/// Any other source is tried at so many lags.
pub(super) const NEAR_LAGS: usize = 3;
pub(super) const ROWS_PER_COLUMN: usize = 4;
/// A link that saturates has less slope where its source is louder, even if the bend is too slight for a model to take up.
const BENDS: [fn(f64) -> f64; 3] = [|x| x / (1.0 + x.abs()), |x| x / (0.3 + x.abs()), |x| x.hypot(1.0)];

pub(super) struct Design<'a> {
    study: &'a Study,
    /// The standardised recording.
    values: &'a Matrix,
    /// The target's variables.
    pub node: &'a Range<usize>,
    /// What each set of rows fits for itself: the target's past, the covariates, and the drivers, best first.
    pub held: Vec<Term>,
    /// For each source, the terms at which its slope is measured.
    pub offers: Vec<Vec<Term>>,
    /// Each driver at its lag.
    drivers: Vec<Term>,
    /// What only all rows together can fit: the held terms, and the drivers' other lags.
    effects: Vec<Term>,
    /// The earlier rows that a sample needs.
    depth: usize,
}

impl<'a> Design<'a> {
    /// `incoming` has the target's links among the findings, each with its source.
    pub fn new(
        study: &'a Study,
        values: &'a Matrix,
        known: &Examined,
        target: usize,
        incoming: &[(usize, usize)],
    ) -> Self {
        let (recording, node) = (&study.recording, &study.recording.nodes[target].variables);
        let usual = affordable_depth(recording, 1, NEAR_LAGS);
        let near = match study.lags {
            Some(Lags::Range { first, last }) => first.max(1)..=last.min(first.max(1) + NEAR_LAGS - 1),
            _ => 1..=usual,
        };
        let order = own_order(study, values, target).max(usual);
        let own = [terms(node, 1..=order), covariate_terms(recording, *near.end())].concat();
        let (mut effects, mut drivers, mut offers) = (own.clone(), Vec::new(), Vec::new());
        for &(at, source) in incoming {
            let (link, variables) = (&known.findings.links[at], &recording.nodes[source].variables);
            let lag = link.lag.filter(|&lag| lag > 0 && link.p_predictive.is_some_and(|p| p < DRIVER_P));
            offers.push(terms(variables, lag.map_or(near.clone(), |lag| lag..=lag)));
            if let Some(lag) = lag {
                drivers.extend(terms(variables, lag..=lag));
                effects.extend(terms(variables, 1..=known.workings.order.unwrap_or_default().max(*near.end())));
                effects.extend(terms(variables, lag..=lag));
            }
        }
        let depth = effects.iter().map(|term| term.lag).fold(*near.end(), usize::max);
        Self { study, values, node, held: [own, drivers.clone()].concat(), offers, drivers, effects, depth }
    }

    /// Those in which `variable` and its real predictors were recorded, and in which the method has `residuals` if it has any.
    pub fn samples(&self, variable: usize, residuals: Option<&Vec<f32>>) -> Samples {
        let Study { recording, gaps, .. } = self.study;
        let samples =
            Samples::new(recording, self.depth).filtered(|row| residuals.is_none_or(|left| !left[row].is_nan()));
        let (present, last) = ([Term { variable, lag: 0 }], terms(self.node, 1..=1));
        samples.recorded(gaps, &needed_terms(&samples, gaps, || self.values, [&present, &last, &self.held]))
    }

    /// Two columns over all rows: the variable, and the same with no effects but the linear ones of the held terms.
    pub fn outcomes(&self, samples: &Samples, variable: usize, residuals: Option<&Vec<f32>>) -> Matrix {
        let (values, rows, room) =
            (self.values, samples.runs().iter().cloned().flatten(), samples.count() / ROWS_PER_COLUMN);
        let centred = |column: Matrix| column.add_scalar(-column.mean());
        let target = centred(samples.columns(values, &[Term { variable, lag: 0 }]));
        let left = match residuals {
            Some(left) => Matrix::from_iterator(samples.count(), 1, rows.clone().map(|row| f64::from(left[row]))),
            None => target.clone(),
        };
        let first = |terms: &[Term], most: usize| samples.columns(values, &terms[..terms.len().min(most)]);
        let mut effects = Vec::from(first(&self.effects, room).data);
        for driver in columns(&first(&self.drivers, room / BENDS.len())) {
            effects.extend(BENDS.iter().flat_map(|bend| driver.iter().copied().map(bend)));
        }
        let effects = standardise(Matrix::from_vec(samples.count(), effects.len() / samples.count(), effects));
        let (left, held) =
            (Basis::new(effects.into()).residual(centred(left).into()), samples.standardised(values, &self.held));
        let held = Basis::new(held.into());
        let linear = held.subtract(left, &-held.loadings(&target.into())).to_matrix();
        let mut outcomes = Matrix::from_columns(&[values.column(variable); 2]);
        rows.zip(&linear).for_each(|(row, &value)| outcomes[(row, 1)] = value);
        outcomes
    }
}
