//! Products of matrices with many rows. When one side has few columns, a blocked kernel spends its time on packing.

use reslink_common::Matrix;
use reslink_numerics::tall::{self, Precision};
use reslink_numerics::vectors::dot;
use reslink_numerics::{add_product, product, view, view_mut};
use std::slice::Chunks;

const FEW: usize = 48;

pub(crate) fn columns(matrix: &Matrix) -> Chunks<'_, f64> {
    matrix.as_slice().chunks(matrix.nrows().max(1))
}

/// `left' right`
pub(crate) fn inner(left: &Matrix, right: &Matrix) -> Matrix {
    match left.ncols().min(right.ncols()) {
        1 if left.ncols() * right.ncols() < 4 => {
            let products = columns(right).flat_map(|b| columns(left).map(move |a| dot(a, b)));
            Matrix::from_iterator(left.ncols(), right.ncols(), products)
        }
        1..=FEW => tall::inner_products(&Vec::from_iter(columns(left)), &Vec::from_iter(columns(right))),
        _ => product(view(left).transpose(), view(right)),
    }
}

/// `matrix' matrix`
pub(super) fn gram(matrix: &Matrix) -> Matrix {
    match matrix.ncols() {
        1 => inner(matrix, matrix),
        ..=FEW => tall::gram(&Vec::from_iter(columns(matrix))),
        _ => reslink_numerics::gram(view(matrix)),
    }
}

/// `matrix weights`
pub(crate) fn combinations(matrix: &Matrix, weights: &Matrix) -> Matrix {
    let (rows, width) = (matrix.nrows(), weights.ncols());
    match matrix.ncols().min(width) {
        0 => Matrix::zeros(rows, width),
        1..=FEW => Matrix::from_vec(
            rows,
            width,
            tall::combinations(&Vec::from_iter(columns(matrix)), weights, Precision::Double),
        ),
        _ => product(view(matrix), view(weights)),
    }
}

/// `out -= matrix weights`
pub(crate) fn subtract_combinations(out: &mut Matrix, matrix: &Matrix, weights: &Matrix) {
    match matrix.ncols().min(weights.ncols()) {
        1..=FEW => tall::subtract_combinations(out.as_mut_slice(), &Vec::from_iter(columns(matrix)), weights),
        _ => add_product(view_mut(out), view(matrix), view(weights), -1.0),
    }
}
