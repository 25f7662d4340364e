//! Nodes that move together within a row: the dependence among the innovations that their models leave.

use super::constants::CONSTANTS;
use super::flips::MOST_BLOCKS;
use crate::Result;
use crate::significance::Measurement;
use crate::significance::chi_squared::{neg_log_p, two_tails};
use reslink_common::{Matrix, Recording};
use reslink_numerics::vectors::dot;
use reslink_numerics::{Cholesky, gram, product, view};

/// Keeps innovations that are nearly dependent, as under a common reference, invertible.
const LEAST_RIDGE: f64 = 1e-4;
const FEWEST_BLOCK_ROWS: usize = 4;

/// A correlation, and its distance from 0 in standard errors.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Correlation {
    pub r: f64,
    pub z: f64,
}

impl Correlation {
    /// Its size, less what chance alone would give.
    pub fn beyond_chance(self) -> f64 {
        if self.z > 1.0 { self.r.abs() * (1.0 - self.z.powi(-2)).sqrt() } else { 0.0 }
    }

    pub fn interval(self) -> [f64; 2] {
        let error = self.r.abs() / self.z;
        Measurement { value: self.r, error, freedom: MOST_BLOCKS as f64 }.interval(1).map(|end| end.clamp(-1.0, 1.0))
    }
}

/// For two nodes, each of the pair of their variables in which it is plainest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pair {
    pub marginal: Correlation,
    /// Given the innovations of all other variables.
    pub partial: Correlation,
}

pub(super) struct Dependence<'a> {
    recording: &'a Recording,
    /// Row by variable, of unit length.
    innovations: Matrix,
    /// The correlations and their deviates, variable by variable.
    marginal: [Matrix; 2],
    partial: [Matrix; 2],
}

impl<'a> Dependence<'a> {
    /// A variable that has no model has innovations of 0.
    pub fn new(recording: &'a Recording, mut innovations: Matrix) -> Result<Self> {
        innovations.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(0.0));
        let (rows, variables) = innovations.shape();
        let (marginal, leverage) = (correlations(&innovations, 0.0), variables as f64 / rows as f64);
        // With fewer than two rows for each variable, the others can be held fixed only in part.
        let ridge = if leverage < 0.5 { LEAST_RIDGE } else { leverage };
        let precision =
            Cholesky::new(&marginal[0] + Matrix::from_diagonal_element(variables, variables, ridge))?.inverse();
        // Each variable's residual on all the others. Their correlations are the partial ones, negated.
        let mut residuals = product(view(&innovations), view(&precision));
        residuals.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(0.0));
        let [negated, z] = correlations(&residuals, leverage.min(0.5));
        Ok(Self { recording, innovations, marginal, partial: [-negated, z] })
    }

    pub fn pair(&self, a: usize, b: usize) -> Pair {
        let plainest = |[r, z]: &[Matrix; 2]| {
            let all = self.variable_pairs(a, b).map(|at| Correlation { r: r[at], z: z[at] });
            all.max_by(|one, other| one.z.total_cmp(&other.z)).unwrap_or_default()
        };
        Pair { marginal: plainest(&self.marginal), partial: plainest(&self.partial) }
    }

    /// That the two are independent. Two causes of one effect have a partial correlation, and two effects of one cause
    /// a marginal one, so a pair must show both, with one sign.
    pub fn p(&self, a: usize, b: usize) -> f64 {
        let ([r, z], [partial, partial_z]) = (&self.marginal, &self.partial);
        let both =
            |at: (usize, usize)| if r[at] * partial[at] > 0.0 { two_tails(z[at].min(partial_z[at])) } else { 1.0 };
        (self.variable_pairs(a, b).map(both).fold(1.0, f64::min) * self.variable_pairs(a, b).count() as f64).min(1.0)
    }

    /// The node whose innovation drives the other's, and the p-value of the opposite. Unless they are Gaussian, a
    /// regression leaves a residual that is independent of its regressor only if that is the cause (Shimizu and others,
    /// 2006). A common cause fails both ways.
    pub fn driver(&self, a: usize, b: usize) -> Option<(usize, f64)> {
        let z = &self.partial[1];
        let (of_a, of_b) = self.variable_pairs(a, b).max_by(|&one, &other| z[one].total_cmp(&z[other]))?;
        let columns = [of_a, of_b].map(|variable| self.innovations.column(variable));
        let fitted = || columns[0].iter().zip(&columns[1]).filter(|(x, y)| **x != 0.0 && **y != 0.0);
        let (x, y): (Vec<f64>, Vec<f64>) = fitted().unzip();
        let [passes, fails] = CONSTANTS.direction_levels;
        match (linearity(&x, &y), linearity(&y, &x)) {
            (forward, backward) if forward > passes && backward < fails => Some((a, backward)),
            (forward, backward) if backward > passes && forward < fails => Some((b, forward)),
            _ => None,
        }
    }

    fn variable_pairs(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, usize)> {
        let [a, b] = [a, b].map(|node| self.recording.nodes[node].variables.clone());
        a.flat_map(move |one| b.clone().map(move |other| (one, other)))
    }
}

/// Of columns of unit length. Variances come from sums over blocks of rows, so that shared changes of variance and
/// autocorrelation do not pass for correlation. `leverage` is the share of the rows that was spent on fitting.
fn correlations(columns: &Matrix, leverage: f64) -> [Matrix; 2] {
    let (rows, size) = columns.shape();
    let blocks = (rows / FEWEST_BLOCK_ROWS).clamp(1, MOST_BLOCKS);
    let (mut sums, mut squares) = (Matrix::zeros(size, size), Matrix::zeros(size, size));
    for block in 0..blocks {
        let (start, end) = (block * rows / blocks, (block + 1) * rows / blocks);
        let products = gram(view(columns).subrows(start, end - start));
        squares.zip_apply(&products, |sum, product| *sum += product * product);
        sums += products;
    }
    squares.zip_apply(&sums, |squares, sum| {
        *squares = sum.abs() * ((1.0 - leverage) / squares.max(f64::MIN_POSITIVE)).sqrt()
    });
    [sums, squares]
}

/// The p-value of `y` being linear in `x`, against one odd and one even bend.
fn linearity(x: &[f64], y: &[f64]) -> f64 {
    let unit = (dot(x, x) / x.len() as f64).sqrt();
    let column =
        |row: usize, kind| [1.0, x[row] / unit, (x[row] / unit).tanh(), (-(x[row] / unit).powi(2) / 2.0).exp()][kind];
    let basis = Matrix::from_fn(x.len(), 4, column).qr().q();
    if basis.ncols() < 4 {
        return 1.0;
    }
    let (y, line) = (Matrix::from_column_slice(y.len(), 1, y), basis.columns(0, 2));
    let residual = &y - line * line.tr_mul(&y);
    let scores = Matrix::from_fn(x.len(), 2, |row, bend| basis[(row, 2 + bend)] * residual[row]);
    let (total, covariance) = (scores.row_sum(), scores.tr_mul(&scores));
    covariance.try_inverse().map_or(1.0, |inverse| (-neg_log_p((&total * inverse).dot(&total), 2)).exp())
}
