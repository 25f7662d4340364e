//! The order of an autoregression, by the Bayesian information criterion.

use super::basis::{Whitening, log_determinant};
use crate::lagged::{Samples, affordable_depth, terms};
use reslink_common::{Matrix, Recording};
use reslink_numerics::{add_gram, product, view, view_mut};
use std::ops::Range;

/// The longest memory that is looked for in a single node.
pub(crate) const OWN_ORDER: usize = 10;
const BLOCK_ROWS: usize = 2048;

/// How many of its own past rows a node needs. `values` is the standardised recording.
pub(crate) fn own_order(recording: &Recording, values: &Matrix, node: usize) -> usize {
    best_order(recording, values, &recording.nodes[node].variables, OWN_ORDER)
}

/// The best order up to `most` for a vector autoregression of `variables`. All are judged on the same samples.
pub(crate) fn best_order(recording: &Recording, values: &Matrix, variables: &Range<usize>, most: usize) -> usize {
    let width = variables.len();
    let most = affordable_depth(recording, width, most);
    if most == 1 {
        return 1;
    }
    let samples = Samples::new(recording, most);
    // The present, a place for the intercept, and the past.
    let columns = [terms(variables, 0..=0), terms(&(0..1), 0..=0), terms(variables, 1..=most)].concat();
    let mut products = Matrix::zeros(columns.len(), columns.len());
    for part in samples.parts(BLOCK_ROWS) {
        let mut block = part.columns(values, &columns);
        block.column_mut(width).fill(1.0);
        add_gram(view_mut(&mut products), view(&block), 1.0 / samples.count() as f64);
    }
    products.fill_upper_triangle_with_lower_triangle();
    let Whitening { weights, kept } = Whitening::new(view(&products).get(width.., width..), 1);
    let loadings = product(view(&weights).transpose(), view(&products).get(width.., ..width));
    let (rows, mut covariance, mut used) = (samples.count() as f64, products.resize(width, width, 0.0), 0);
    let criterion = |order: usize| {
        let rank = kept.partition_point(|&column| column <= order * width);
        covariance -= loadings.rows_range(used..rank).tr_mul(&loadings.rows_range(used..rank));
        used = rank;
        (log_determinant(covariance.clone()) + (order * width * width) as f64 * rows.ln() / rows, order)
    };
    (1..=most).map(criterion).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, order)| order)
}
