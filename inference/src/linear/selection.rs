//! Which gaps a regression cannot do with.
//!
//! Where a real predictor was filled in, other series that know its true value seem to drive the target. Where any
//! other was, no harm is done, and the row can stay.

use super::basis::Basis;
use super::products::columns;
use super::tall::Tall;
use crate::lagged::{Samples, Term};
use reslink_common::{Gaps, Matrix};
use reslink_numerics::vectors::dot;

pub(crate) const TOO_MANY_GAPS: &str = "untestable: gaps leave too few rows to predict the target from";
/// Selection stops while there are this many samples for each predictor.
const SAMPLES_PER_PREDICTOR: usize = 4;

/// The terms that must have been recorded in a sample: the `present` that is predicted, the `given` predictors, and
/// those `candidates` that plainly predict it too.
pub(crate) fn needed_terms<'a>(
    samples: &Samples,
    gaps: &Gaps,
    values: impl Fn() -> &'a Matrix,
    [present, given, candidates]: [&[Term]; 3],
) -> Vec<Term> {
    let mut needed = [present, given].concat();
    if candidates.iter().any(|term| gaps.in_variable(term.variable)) {
        let samples = samples.recorded(gaps, &needed);
        if samples.count() > SAMPLES_PER_PREDICTOR * given.len() {
            let given = Basis::new(samples.standardised(values(), given).into());
            let [target, columns] =
                [present, candidates].map(|terms| given.residual(samples.standardised(values(), terms).into()).held());
            needed.extend(forward_selection(target, columns).into_iter().map(|place| candidates[place]));
        }
    }
    needed
}

/// Takes the column with the largest partial correlation for as long as it passes the extended BIC.
fn forward_selection(mut target: Tall, mut candidates: Tall) -> Vec<usize> {
    let (rows, count) = (candidates.rows(), candidates.width());
    let penalty = target.width() as f64 * (rows as f64).ln() + 2.0 * (count as f64).ln();
    let mut chosen = Vec::new();
    while chosen.len() < rows / SAMPLES_PER_PREDICTOR {
        let loadings = Basis::new(target.clone()).loadings(&candidates);
        let mut squares = vec![0.0; count];
        for (at, _) in candidates.layout() {
            squares
                .iter_mut()
                .zip(columns(&candidates.chunk(at)))
                .for_each(|(sum, column)| *sum += dot(column, column));
        }
        // What rounding leaves of a chosen column must not be chosen again.
        let explained = |place: usize| (place, loadings.column(place).norm_squared() / (squares[place] + 1e-6));
        let best = (0..count).map(explained).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((place, _)) = best.filter(|&(_, share)| rows as f64 * share > penalty) else { break };
        let taken = Basis::new(candidates.clone().select(vec![place]));
        (target, candidates) = (taken.residual(target).held(), taken.residual(candidates).held());
        chosen.push(place);
    }
    chosen
}
