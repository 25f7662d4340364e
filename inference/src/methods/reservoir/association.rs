//! How closely nodes go together, with no regard for the target's own past. It ranks links and never tests them.
//!
//! Where a recording is noisy, or slow beside the coupling, most of what a link does is to make its ends move
//! together, and a model of the next step sees little of it.

use super::features::{centre, steps};
use super::window::Window;
use crate::Result;
use reslink_common::{Matrix, Node, Recording};
use reslink_numerics::{Cholesky, NotPositiveDefinite, add_product, gram, product, view, view_mut};
use reslink_tasks::Cost;
use std::ops::Range;

/// For each variable.
const UNITS: usize = 3;
/// The light ridge lets sources compete; the heavy one judges each nearly alone.
pub(super) const MEASURES: [Measure; 3] = [Measure::CoMovement, Measure::Ridge(0.1), Measure::Ridge(10.0)];
/// The rows over which changes are taken: enough to rise above the noise of single rows.
const CHANGE_SPAN: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Measure {
    CoMovement,
    /// With this penalty, in units of a variable's variance.
    Ridge(f64),
}

impl Measure {
    /// Source node by target node, in standard deviations over all links.
    pub fn of(self, recording: &Recording, window: &Window) -> Result<Matrix> {
        let values = recording.standardised();
        let sizes = match self {
            Self::CoMovement => co_movement(&values, &recording.nodes, window),
            Self::Ridge(ridge) => Readout::new(&values, window).shares(&recording.nodes, ridge)?,
        };
        Ok(standardise(sizes.map(f64::sqrt)))
    }

    pub fn cost(self, recording: &Recording) -> Cost {
        let (rows, variables) = recording.values.shape();
        let (size, inverted) = match self {
            Self::CoMovement => (variables, 0),
            Self::Ridge(_) => (UNITS * variables, UNITS * variables),
        };
        let flops = 2.0 * (rows + 2 * inverted) as f64 * (size * size) as f64;
        let seconds = flops / Cost::FLOPS + 1e-8 * (rows * size) as f64;
        Cost { seconds, bytes: (8 * (4 * size * size + rows * (size + 3 * variables))) as u64 }
    }
}

/// The sum of what [`MEASURES`] give, again in standard deviations.
pub(super) fn combine(measures: Vec<Matrix>) -> Matrix {
    standardise(measures.into_iter().reduce(|sum, measure| sum + measure).unwrap_or_default())
}

/// The rows that have `lag` earlier ones, and those earlier ones.
fn row_pairs(window: &Window, lag: usize) -> (Vec<usize>, Vec<usize>) {
    (0..window.age.len()).filter(|&row| window.age[row] >= lag).map(|row| (row, row - lag)).unzip()
}

/// The mean absolute correlation between the changes of two nodes' variables.
fn co_movement(values: &Matrix, nodes: &[Node], window: &Window) -> Matrix {
    let (later, earlier) = row_pairs(window, CHANGE_SPAN.min(window.last));
    let mut changes = values.select_rows(&later) - values.select_rows(&earlier);
    to_unit_length(&mut changes, 1);
    let correlation = gram(view(&changes)).abs();
    Matrix::from_fn(nodes.len(), nodes.len(), |source, target| {
        correlation.view_range(nodes[source].variables.clone(), nodes[target].variables.clone()).mean()
    })
}

/// What a ridge regression of each variable on the other nodes' units needs.
struct Readout {
    among_units: Matrix,
    /// Unit by variable.
    with_targets: Matrix,
}

impl Readout {
    fn new(values: &Matrix, window: &Window) -> Self {
        let (later, earlier) = row_pairs(window, window.first);
        let mut states = Vec::with_capacity(earlier.len() * UNITS * values.ncols());
        for column in values.select_rows(&earlier).as_slice().chunks(earlier.len()) {
            states.extend_from_slice(steps(column, UNITS).as_slice());
        }
        let mut states = Matrix::from_vec(earlier.len(), UNITS * values.ncols(), states);
        let mut targets = values.select_rows(&later);
        to_unit_length(&mut states, UNITS);
        to_unit_length(&mut targets, 1);
        Self { among_units: gram(view(&states)), with_targets: product(view(&states).transpose(), view(&targets)) }
    }

    /// The size of each source's part in a target's prediction, beside that of all parts.
    fn shares(&self, nodes: &[Node], ridge: f64) -> Result<Matrix, NotPositiveDefinite> {
        let units = |node: &Node| -> Range<usize> { UNITS * node.variables.start..UNITS * node.variables.end };
        let mut penalised = self.among_units.clone();
        (0..penalised.nrows()).for_each(|unit| penalised[(unit, unit)] += ridge);
        let inverse = Cholesky::new(penalised)?.inverse();
        let mut coefficients = product(view(&inverse), view(&self.with_targets));
        let mut shares = Matrix::zeros(nodes.len(), nodes.len());
        for (target, node) in nodes.iter().enumerate() {
            // One inverse serves all targets: this correction gives the fit without the target's own units.
            let own = units(node);
            let held = Cholesky::new(inverse.view_range(own.clone(), own.clone()).into_owned())?
                .solve(coefficients.view_range(own.clone(), node.variables.clone()).into_owned());
            let columns = view_mut(&mut coefficients).subcols_mut(node.variables.start, node.variables.len());
            add_product(columns, view(&inverse).subcols(own.start, own.len()), view(&held), -1.0);
            for variable in node.variables.clone() {
                let size = |source: usize, _| {
                    let (units, weight) = (units(&nodes[source]), |unit| coefficients[(unit, variable)]);
                    let with = |a| units.clone().map(|b| self.among_units[(b, a)] * weight(b)).sum::<f64>() * weight(a);
                    units.clone().map(with).sum::<f64>().max(0.0).sqrt()
                };
                let sizes = Matrix::from_fn(nodes.len(), 1, size);
                let mut column = shares.column_mut(target);
                column += &sizes / (sizes.norm().max(f64::MIN_POSITIVE) * node.variables.len() as f64);
            }
        }
        Ok(shares)
    }
}

/// Centres the columns, and scales each run of `together` of them to length 1.
fn to_unit_length(columns: &mut Matrix, together: usize) {
    centre(columns);
    for first in (0..columns.ncols()).step_by(together) {
        let mut run = columns.columns_mut(first, together);
        run /= run.norm().max(f64::MIN_POSITIVE);
    }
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
