//! Least squares by orthonormal bases. All columns had a mean square of about 1 before anything was removed.

use super::products::{combinations, inner};
use super::tall::Tall;
use reslink_common::Matrix;
use reslink_numerics::{MatRef, add_product, product, set_product, view, view_mut};

/// A column is dependent when earlier ones leave less than this share of its variance. Noise-free series have such
/// columns: if y(t) = x(t-1), then y at one lag is x at the next.
pub(crate) const UNEXPLAINED: f64 = 1e-11;
/// Rounding in the inner products grows by the columns' variance inflation. Past this, as for the lags of a filtered
/// series, the directions are made orthonormal a second time, and residuals are taken twice.
const LARGEST_INFLATION: f64 = 1e8;

/// The combinations of some columns that are orthonormal, from the columns' inner products.
pub(crate) struct Whitening {
    /// Column by direction. Direction `d` involves only the columns up to `kept[d]`.
    pub weights: Matrix,
    /// The columns that are not dependent.
    pub kept: Vec<usize>,
}

impl Whitening {
    /// The inverse of a Cholesky factor, grown a column at a time so that it can pass over dependent ones.
    pub fn new(products: MatRef<f64>, rows: usize) -> Self {
        let size = products.nrows();
        let (mut weights, mut kept, mut overlaps) = (Matrix::zeros(size, size), Vec::new(), Matrix::zeros(size, 1));
        for column in 0..size {
            let rank = kept.len();
            let (known, mut next) = view_mut(&mut weights).get_mut(..column + 1, ..rank + 1).split_at_col_mut(rank);
            let mut overlap = view_mut(&mut overlaps).subrows_mut(0, rank);
            set_product(overlap.as_mut(), known.as_ref().transpose(), products.get(..column + 1, column..column + 1));
            let unexplained = products[(column, column)] - overlap.as_ref().squared_norm_l2();
            if unexplained > UNEXPLAINED * rows as f64 {
                next[(column, 0)] = unexplained.sqrt().recip();
                add_product(next, known.as_ref(), overlap.as_ref(), -unexplained.sqrt().recip());
                kept.push(column);
            }
        }
        Self { weights: weights.resize_horizontally(kept.len(), 0.0), kept }
    }
}

/// An orthonormal basis of the span of some columns.
#[derive(Clone)]
pub(crate) struct Basis {
    columns: Tall,
    /// Column by direction.
    pub weights: Matrix,
    /// Where the columns are nearly dependent: their directions, and the weights that make those orthonormal again.
    refined: Option<(Tall, Matrix)>,
}

impl Basis {
    pub fn new(columns: Tall) -> Self {
        let columns = columns.cached();
        let products = columns.gram();
        let mut weights = Whitening::new(view(&products), columns.rows()).weights;
        let rows = weights.row_iter().enumerate();
        let inflation: f64 = rows.map(|(column, weights)| weights.norm_squared() * products[(column, column)]).sum();
        let refined = (inflation > LARGEST_INFLATION).then(|| {
            let directions = columns.clone().times(weights.clone()).cached();
            let again = Whitening::new(view(&directions.gram()), 1).weights;
            weights = combinations(&weights, &again);
            (directions, again)
        });
        Self { columns, weights, refined }
    }

    pub fn rank(&self) -> usize {
        self.weights.ncols()
    }

    /// The directions are the product of the two.
    fn factors(&self) -> (&Tall, &Matrix) {
        self.refined.as_ref().map_or((&self.columns, &self.weights), |(directions, again)| (directions, again))
    }

    /// Sample by direction.
    pub fn directions(&self) -> Tall {
        let (columns, weights) = self.factors();
        columns.clone().times(weights.clone())
    }

    /// Direction by column.
    pub fn loadings(&self, columns: &Tall) -> Matrix {
        let (own, weights) = self.factors();
        inner(weights, &own.inner(columns))
    }

    /// `columns` less the vectors in the span that have these `loadings`.
    pub fn subtract(&self, columns: Tall, loadings: &Matrix) -> Tall {
        let (own, weights) = self.factors();
        columns.less(own.clone(), combinations(weights, loadings))
    }

    /// What the span leaves of `columns`.
    pub fn residual(&self, mut columns: Tall) -> Tall {
        for _ in 0..1 + usize::from(self.refined.is_some()) {
            columns = columns.cached();
            columns = self.subtract(columns.clone(), &self.loadings(&columns));
        }
        columns
    }

    /// For each column, the vector in the span that is orthogonal to every other column and has the inner product
    /// `length` with its own. That of a dependent column is zero.
    pub fn dual(&self, length: f64) -> Tall {
        let (columns, weights) = self.factors();
        columns.clone().times(product(view(weights), view(&self.weights).transpose()) * length)
    }
}

/// The [`information`] of some columns, from their `squares` over so many `rows` and their `products` with an
/// orthonormal basis of the other vector.
pub(crate) fn information_from_products(squares: &Matrix, products: &Matrix, rows: usize) -> f64 {
    let weights = Whitening::new(view(squares), rows).weights;
    information(weights.tr_mul(products).as_slice(), weights.ncols())
}

/// The mutual information, in nats, of two Gaussian vectors with orthonormal bases whose inner products are
/// `loadings`, in columns of `sources` values.
pub(crate) fn information(loadings: &[f64], sources: usize) -> f64 {
    if loadings.len() <= sources {
        let explained: f64 = loadings.iter().map(|loading| loading * loading).sum();
        return -0.5 * (-explained.min(1.0 - UNEXPLAINED)).ln_1p();
    }
    let targets = loadings.len() / sources;
    let loadings = Matrix::from_column_slice(sources, targets, loadings);
    -0.5 * log_determinant(Matrix::identity(targets, targets) - loadings.tr_mul(&loadings))
}

/// Of a covariance matrix of standardised variables. An exact fit counts as one that leaves [`UNEXPLAINED`].
pub(super) fn log_determinant(covariance: Matrix) -> f64 {
    let Whitening { weights, kept } = Whitening::new(view(&covariance), 1);
    let pivots = kept.iter().enumerate().map(|(direction, &column)| -2.0 * weights[(column, direction)].ln());
    pivots.sum::<f64>() + (covariance.nrows() - kept.len()) as f64 * UNEXPLAINED.ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use reslink_common::Seed;

    fn random(rows: usize, columns: usize, seed: u64) -> Matrix {
        let mut stream = Seed(seed).stream("test", &[]);
        Matrix::from_fn(rows, columns, |_, _| stream.random_range(-1.0..1.0))
    }

    fn basis(columns: &Matrix) -> Basis {
        Basis::new(columns.clone().into())
    }

    #[test]
    fn a_basis_is_orthonormal_and_passes_over_dependent_columns() {
        let mut columns = random(50, 5, 1);
        columns.set_column(2, &(columns.column(0) - 2.0 * columns.column(1)));
        let (basis, kept) = (basis(&columns), [0, 1, 3, 4]);
        assert_eq!(Whitening::new(view(&columns.tr_mul(&columns)), 50).kept, kept);
        assert!((basis.loadings(&basis.directions()) - Matrix::identity(4, 4)).amax() < 1e-13);
        assert!(basis.residual(columns.clone().into()).to_matrix().amax() < 1e-13);
        let inner = basis.dual(1.0).to_matrix().tr_mul(&columns).select_rows(&kept).select_columns(&kept);
        assert!((inner - Matrix::identity(4, 4)).amax() < 1e-13);
    }

    #[test]
    fn a_basis_of_nearly_dependent_columns_is_orthonormal() {
        let powers = Matrix::from_fn(200, 9, |row, power| (row as f64 / 200.0).powi(power as i32));
        let directions = basis(&powers).directions();
        assert!((directions.gram() - Matrix::identity(9, 9)).amax() < 1e-13);
    }

    #[test]
    fn information_is_half_the_log_ratio_of_determinants() {
        for targets in [1, 3] {
            let (x, y) = (random(30, 2, 2), random(30, targets, 3));
            let left = basis(&x).residual(y.clone().into());
            let wanted = 0.5 * (y.tr_mul(&y).determinant() / left.gram().determinant()).ln();
            let loadings = basis(&x).loadings(&basis(&y).directions());
            assert!((information(loadings.as_slice(), 2) - wanted).abs() < 1e-13);
        }
    }
}
