use crate::products::{PANEL, panels};
use crate::{add_gram, for_each, matrix::Matrix, view, view_mut};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a matrix is singular to working precision")]
pub struct NotPositiveDefinite;

/// The factor `L` of a symmetric positive definite `A = L L'`.
#[derive(Clone, Debug)]
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factorises in place. Only the lower triangle is read or written.
    pub fn new(mut matrix: Matrix) -> Result<Self, NotPositiveDefinite> {
        let scratch = cholesky_in_place_scratch::<f64>(PANEL.min(matrix.nrows()), Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let mut rest = view_mut(&mut matrix);
        while rest.nrows() > 0 {
            let width = PANEL.min(rest.nrows());
            let (mut corner, _, mut below, mut trailing) = rest.split_at_mut(width, width);
            let stack = MemStack::new(&mut scratch);
            cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default())
                .map_err(|_| NotPositiveDefinite)?;
            solve_lower(corner.rb(), below.rb_mut().transpose_mut());
            add_gram(trailing.rb_mut(), below.rb().transpose(), -1.0);
            rest = trailing;
        }
        Ok(Self(matrix))
    }

    /// `L`. What stands above the diagonal is not part of it.
    pub fn lower(&self) -> MatRef<'_, f64> {
        view(&self.0)
    }

    /// `right = L^-1 right`
    pub fn solve_lower(&self, right: MatMut<f64>) {
        solve_lower(self.lower(), right);
    }

    /// `right = L'^-1 right`
    pub fn solve_upper(&self, right: MatMut<f64>) {
        let upper = self.lower().transpose();
        for_each(panels(right), |(_, panel)| solve_upper_triangular_in_place(upper, panel, Par::Seq));
    }

    /// `A^-1 right`
    pub fn solve(&self, mut right: Matrix) -> Matrix {
        self.solve_lower(view_mut(&mut right));
        self.solve_upper(view_mut(&mut right));
        right
    }

    pub fn inverse(&self) -> Matrix {
        self.solve(Matrix::identity(self.0.nrows(), self.0.nrows()))
    }

    /// The diagonal of `A^-1`, for a sixth of the work of the whole.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let size = self.0.nrows();
        let mut diagonal = vec![0.0; size];
        for_each(diagonal.chunks_mut(PANEL).enumerate().collect(), |(index, diagonal)| {
            let first = index * PANEL;
            let mut columns = Matrix::identity(size - first, diagonal.len());
            solve_lower_triangular_in_place(self.lower().get(first.., first..), view_mut(&mut columns), Par::Seq);
            diagonal.iter_mut().zip(columns.column_iter()).for_each(|(entry, column)| *entry = column.norm_squared());
        });
        diagonal
    }
}

fn solve_lower(lower: MatRef<f64>, right: MatMut<f64>) {
    for_each(panels(right), |(_, panel)| solve_lower_triangular_in_place(lower, panel, Par::Seq));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Pool, gram, matrix::random_matrix};

    #[test]
    fn inverts_across_panels_and_ignores_the_thread_count() {
        let size = 2 * PANEL + 31;
        let matrix = gram(view(&random_matrix(100, size, 1))) + Matrix::identity(size, size);
        let invert = || Cholesky::new(matrix.clone()).map(|factor| (factor.inverse(), factor.inverse_diagonal()));
        let (inverse, diagonal) = invert().unwrap();
        assert!((&matrix * &inverse - Matrix::identity(size, size)).amax() < 1e-10);
        assert!(diagonal.iter().zip(&inverse.diagonal()).all(|(quick, full)| (quick - full).abs() < 1e-12));
        assert!(Pool::new(2).enter(invert) == Ok((inverse, diagonal)));
    }

    #[test]
    fn refuses_an_indefinite_matrix() {
        assert!(Cholesky::new(Matrix::from_row_slice(2, 2, &[1.0, 2.0, 2.0, 1.0])).is_err());
    }
}
