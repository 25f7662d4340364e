use crate::{for_each, matrix::Matrix};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par, Side};
use triangular::BlockStructure::{Rectangular, TriangularLower};

/// The width of the panels that threads share out.
pub const PANEL: usize = 384;

pub fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

pub fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

/// Panels of columns, each with the index of its first.
pub(crate) fn panels(mut rest: MatMut<'_, f64>) -> Vec<(usize, MatMut<'_, f64>)> {
    let mut panels = Vec::new();
    while rest.ncols() > 0 {
        let width = PANEL.min(rest.ncols());
        let panel;
        (panel, rest) = rest.split_at_col_mut(width);
        panels.push((panels.len() * PANEL, panel));
    }
    panels
}

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Matrix {
    let mut out = Matrix::zeros(left.nrows(), right.ncols());
    set_product(view_mut(&mut out), left, right);
    out
}

/// `out = left right`
pub fn set_product(out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    multiply(out, Accum::Replace, left, right, 1.0);
}

/// `out += factor left right`
pub fn add_product(out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>, factor: f64) {
    multiply(out, Accum::Add, left, right, factor);
}

fn multiply(out: MatMut<f64>, mode: Accum, left: MatRef<f64>, right: MatRef<f64>, factor: f64) {
    if out.ncols() <= PANEL {
        return matmul(out, mode, left, right, factor, Par::Seq);
    }
    for_each(panels(out), |(first, panel)| {
        let right = right.subcols(first, panel.ncols());
        matmul(panel, mode, left, right, factor, Par::Seq);
    });
}

/// The inner products of all pairs of columns.
pub fn gram(columns: MatRef<f64>) -> Matrix {
    let mut out = Matrix::zeros(columns.ncols(), columns.ncols());
    add_gram(view_mut(&mut out), columns, 1.0);
    out.fill_upper_triangle_with_lower_triangle();
    out
}

/// `out += factor columns' columns`, in the lower triangle only.
pub fn add_gram(out: MatMut<f64>, columns: MatRef<f64>, factor: f64) {
    for_each(panels(out), |(first, panel)| {
        let (width, height) = (panel.ncols(), panel.nrows() - first);
        let (diagonal, below) = panel.subrows_mut(first, height).split_at_row_mut(width);
        let (own, later) = columns.subcols(first, height).split_at_col(width);
        let (add, seq) = (Accum::Add, Par::Seq);
        triangular::matmul(diagonal, TriangularLower, add, own.transpose(), Rectangular, own, Rectangular, factor, seq);
        matmul(below, add, later.transpose(), own, factor, seq);
    });
}

/// Ascending eigenvalues and their vectors, from the lower triangle; `None` if an entry is not finite.
pub fn symmetric_eigen(matrix: MatRef<f64>) -> Option<(Vec<f64>, Matrix)> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).ok()?;
    let vectors = Matrix::from_fn(matrix.nrows(), matrix.nrows(), |row, column| eigen.U()[(row, column)]);
    Some((eigen.S().column_vector().iter().copied().collect(), vectors))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Pool, matrix::random_matrix};

    #[test]
    fn products_match_nalgebra_and_ignore_the_thread_count() {
        let (a, b) = (random_matrix(50, 2 * PANEL + 7, 1), random_matrix(9, 50, 2));
        let both = || (gram(view(&a)), product(view(&b), view(&a)));
        let (serial, threaded) = (both(), Pool::new(3).enter(both));
        assert!((&serial.0 - a.transpose() * &a).amax() < 1e-12);
        assert!((&serial.1 - &b * &a).amax() < 1e-12);
        assert!(serial == threaded);
    }

    #[test]
    fn eigenvectors_rebuild_the_matrix() {
        let matrix = gram(view(&random_matrix(30, 12, 3)));
        let (values, vectors) = symmetric_eigen(view(&matrix)).unwrap();
        assert!(values.is_sorted());
        assert!((&vectors * Matrix::from_diagonal(&values.into()) * vectors.transpose() - matrix).amax() < 1e-11);
    }
}
