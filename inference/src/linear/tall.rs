//! Products of matrices with many rows. When one side has few columns, a blocked kernel spends its time on packing.

use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, subtract};
use reslink_numerics::{add_product, product, view, view_mut};
use std::slice::Chunks;

const FEW: usize = 4;

pub(crate) fn columns(matrix: &Matrix) -> Chunks<'_, f64> {
    matrix.as_slice().chunks(matrix.nrows())
}

/// `left' right`
pub(crate) fn inner(left: &Matrix, right: &Matrix) -> Matrix {
    if left.ncols().min(right.ncols()) > FEW {
        return product(view(left).transpose(), view(right));
    }
    let products = columns(right).flat_map(|b| columns(left).map(move |a| dot(a, b)));
    Matrix::from_iterator(left.ncols(), right.ncols(), products)
}

/// `out += factor tall weights`
pub(crate) fn add_combinations(out: &mut Matrix, tall: &Matrix, weights: &Matrix, factor: f64) {
    if tall.ncols().min(out.ncols()) > FEW {
        return add_product(view_mut(out), view(tall), view(weights), factor);
    }
    for (out, weights) in out.as_mut_slice().chunks_mut(tall.nrows()).zip(weights.column_iter()) {
        for (column, weight) in columns(tall).zip(&weights).filter(|(_, weight)| **weight != 0.0) {
            subtract(out, -factor * weight, column);
        }
    }
}

/// `tall weights`
pub(crate) fn combinations(tall: &Matrix, weights: &Matrix) -> Matrix {
    let mut out = Matrix::zeros(tall.nrows(), weights.ncols());
    add_combinations(&mut out, tall, weights, 1.0);
    out
}
