//! How closely nodes go together, with no regard for the target's own past. It ranks links and never tests them.
//!
//! Where a recording is noisy, or slow beside the coupling, most of what a link does is to make its ends move
//! together, and a model of the next step sees little of it.

use super::triangle::Triangle;
use crate::Result;
use crate::dependence::correlation;
use crate::lagged::Samples;
use crate::linear::columns;
use crate::methods::reservoir::constants::CONSTANTS;
use crate::methods::reservoir::regression::reciprocal_root;
use reslink_common::{Matrix, Node, Recording};
use reslink_numerics::vectors::{dot, sum};
use reslink_numerics::{Cholesky, add_product, view, view_mut};

/// Source node by target node.
pub type Square = nalgebra::DMatrix<f32>;

pub struct Association {
    /// The sum of two measures, each in standard deviations over all links: the correlation of the target with the
    /// source's past, as a share of that with all sources, and their correlation given all other variables.
    pub sum: Square,
    /// The mean absolute correlation of two nodes' values.
    pub correlations: Triangle<f32>,
    /// For each variable of the nodes, its largest absolute correlation with one outside its node.
    pub closest: Vec<f64>,
}

impl Association {
    pub fn new(recording: &Recording, lag: usize) -> Result<Self> {
        let nodes = &recording.nodes;
        let mut sum = of_nodes(&lagged_correlation(recording, lag), nodes);
        sum.column_iter_mut().for_each(|mut sources| _ = sources.try_normalize_mut(0.0));
        standardise(&mut sum);
        let plain = correlation(recording);
        let closest = |node: &Node, own: usize| {
            let others = (0..plain.nrows()).filter(|other| !node.variables.contains(other));
            others.map(|other| plain[(other, own)].abs()).fold(0.0, f64::max)
        };
        let closest = nodes.iter().flat_map(|node| node.variables.clone().map(move |own| closest(node, own))).collect();
        let correlations = Triangle::from_fn(nodes.len(), |a, b| mean_size(&plain, &nodes[a], &nodes[b]));
        let mut partial = of_nodes(&partial_correlation(plain)?, nodes);
        standardise(&mut partial);
        Ok(Self { sum: sum + partial, correlations, closest })
    }
}

/// Earlier variable by later one.
fn lagged_correlation(recording: &Recording, lag: usize) -> Matrix {
    let (size, samples) = (recording.variables.len(), Samples::new(recording, lag));
    let spreads = recording.spreads();
    // Four further columns have each variable's sum and that of its squares, of its earlier values and of its later ones.
    let sums = samples.sum_over_parts((size, size + 4), |sums, part| {
        let [earlier, later] = [lag, 0].map(|lag| part.variables(recording, &spreads, lag));
        add_product(view_mut(sums).subcols_mut(0, size), view(&earlier).transpose(), view(&later), 1.0);
        for (first, block) in [(size, &earlier), (size + 2, &later)] {
            for (variable, own) in columns(block).enumerate() {
                sums[(variable, first)] += sum(own);
                sums[(variable, first + 1)] += dot(own, own);
            }
        }
    });
    let rows = samples.count() as f64;
    let centred = |[sum, squares]: [f64; 2]| [sum, reciprocal_root(squares - sum * sum / rows)];
    let [earlier, later] = [size, size + 2]
        .map(|first| Vec::from_iter((0..size).map(|variable| centred([0, 1].map(|at| sums[(variable, first + at)])))));
    let mut products = sums.remove_columns(size, 4);
    for (column, [sum, scale]) in products.as_mut_slice().chunks_mut(size).zip(later) {
        column
            .iter_mut()
            .zip(&earlier)
            .for_each(|(product, own)| *product = (*product - own[0] * sum / rows) * own[1] * scale);
    }
    products
}

/// Up to its sign, and with a ridge.
fn partial_correlation(mut correlation: Matrix) -> Result<Matrix> {
    correlation.set_diagonal(&correlation.diagonal().add_scalar(CONSTANTS.ridge));
    let mut precision = Cholesky::new(correlation)?.inverse();
    let scales = precision.map_diagonal(|entry| entry.sqrt().recip());
    for (mut column, &scale) in precision.column_iter_mut().zip(&scales) {
        column.zip_apply(&scales, |entry, other| *entry *= scale * other);
    }
    Ok(precision)
}

fn of_nodes(of_variables: &Matrix, nodes: &[Node]) -> Square {
    Square::from_fn(
        nodes.len(),
        nodes.len(),
        |a, b| if a == b { 0.0 } else { mean_size(of_variables, &nodes[a], &nodes[b]) },
    )
}

/// The mean absolute value over the variables of two nodes.
fn mean_size(of_variables: &Matrix, a: &Node, b: &Node) -> f32 {
    let pairs = b.variables.clone().flat_map(|b| a.variables.clone().map(move |a| (a, b)));
    (pairs.map(|at| of_variables[at].abs()).sum::<f64>() / (a.variables.len() * b.variables.len()) as f64) as f32
}

/// To mean 0 and deviation 1 off the diagonal. Links that differ only by rounding, as a pair's two can, stay equal.
fn standardise(links: &mut Square) {
    let count = (links.len() - links.nrows()) as f64;
    let moment = |power| links.as_slice().iter().map(|&link| f64::from(link).powi(power)).sum::<f64>() / count;
    let mean = moment(1);
    let deviation = (moment(2) - mean * mean).sqrt();
    let scale = if deviation > 1e-6 { deviation.recip() } else { 0.0 };
    links.apply(|link| *link = ((f64::from(*link) - mean) * scale) as f32);
    links.fill_diagonal(0.0);
}
