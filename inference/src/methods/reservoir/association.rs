//! How closely nodes go together, with no regard for the target's own past. It ranks links and never tests them.
//!
//! Where a recording is noisy, or slow beside the coupling, most of what a link does is to make its ends move
//! together, and a model of the next step sees little of it.

use super::constants::CONSTANTS;
use super::features::centre;
use crate::Result;
use crate::dependence::correlation;
use reslink_common::{Matrix, Node, Recording};
use reslink_numerics::{Cholesky, product, view};
use reslink_tasks::Cost;

pub(super) const MEASURES: [Measure; 2] = [Measure::Lagged, Measure::Partial];

#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// The correlation of the target with the source's past, as a share of that with all sources.
    Lagged,
    /// Their correlation given all other variables, with a ridge.
    Partial,
}

impl Measure {
    /// Source node by target node, in standard deviations over all links.
    pub fn of(self, recording: &Recording, lag: usize) -> Result<Matrix> {
        Ok(standardise(match self {
            Self::Lagged => {
                let mut sizes = of_nodes(&lagged_correlation(recording, lag), &recording.nodes);
                sizes.column_iter_mut().for_each(|mut sources| _ = sources.try_normalize_mut(0.0));
                sizes
            }
            Self::Partial => of_nodes(&partial_correlation(recording)?, &recording.nodes),
        }))
    }

    pub fn cost(self, recording: &Recording) -> Cost {
        let (rows, variables) = recording.values.shape();
        let seconds = 2.0 * ((rows + variables) * variables * variables) as f64 / Cost::FLOPS;
        let bytes = size_of::<f64>() * 3 * variables * (variables + rows);
        Cost { seconds: seconds + 1e-8 * (rows * variables) as f64, bytes: bytes as u64 }
    }
}

/// Earlier variable by later one.
fn lagged_correlation(recording: &Recording, lag: usize) -> Matrix {
    let values = recording.standardised();
    let [earlier, later] = [recording.interior(0, lag), recording.interior(lag, 0)].map(|runs| {
        let mut columns = values.select_rows(&Vec::from_iter(runs.into_iter().flatten()));
        centre(&mut columns);
        columns.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(0.0));
        columns
    });
    product(view(&earlier).transpose(), view(&later))
}

/// Up to its sign.
fn partial_correlation(recording: &Recording) -> Result<Matrix> {
    let mut penalised = correlation(recording);
    penalised.set_diagonal(&penalised.diagonal().add_scalar(CONSTANTS.ridge));
    let precision = Cholesky::new(penalised)?.inverse();
    let roots = precision.map_diagonal(f64::sqrt);
    Ok(precision.map_with_location(|a, b, entry| entry / (roots[a] * roots[b])))
}

/// The mean absolute value over the variables of two different nodes.
pub(super) fn of_nodes(of_variables: &Matrix, nodes: &[Node]) -> Matrix {
    Matrix::from_fn(nodes.len(), nodes.len(), |source, target| {
        let block = of_variables.view_range(nodes[source].variables.clone(), nodes[target].variables.clone());
        if source == target { 0.0 } else { block.iter().map(|value| value.abs()).sum::<f64>() / block.len() as f64 }
    })
}

/// To mean 0 and deviation 1 off the diagonal. Links that differ only by rounding, as a pair's two can, stay equal.
fn standardise(mut links: Matrix) -> Matrix {
    let count = (links.len() - links.nrows()) as f64;
    links.fill_diagonal(0.0);
    links.add_scalar_mut(-links.sum() / count);
    links.fill_diagonal(0.0);
    let deviation = links.norm() / count.sqrt();
    if deviation > 1e-9 { links / deviation } else { links * 0.0 }
}
