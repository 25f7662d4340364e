//! Weighted least squares on any subset of the columns that have been considered for one target.

use super::ground::Ground;
use super::terms::{JITTER, Term};
use crate::significance::Measurement;
use crate::significance::chi_squared::neg_log_p;
use crate::{Error, Result};
use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, subtract};
use reslink_numerics::{Cholesky, MatRef, product, view_mut};
use std::collections::HashMap;
use std::ops::Range;

pub(super) const TARGET: usize = 0;
pub(super) const CONSTANT: usize = 1;
/// A column of which others leave less than this share adds nothing to them.
pub(super) const SINGULAR: f64 = 1e-10;
const USUAL_COLUMNS: usize = 256;

/// Weighted columns of unit length, with all their inner products. Trying a model then costs no pass over the rows.
pub(super) struct Pool<'a> {
    ground: &'a Ground<'a>,
    /// Zero in the rows that are not fitted.
    pub weights: Vec<f64>,
    /// The number of rows that are fitted.
    pub rows: usize,
    values: Vec<f64>,
    /// The columns' lengths before they were scaled.
    lengths: Vec<f64>,
    gram: Matrix,
    places: HashMap<Term, Range<usize>>,
}

/// The target regressed on some of the pool's columns.
pub(super) struct Fit {
    pub columns: Vec<usize>,
    pub factor: Cholesky,
    coefficients: Matrix,
    /// The share of the target's squared length that is left.
    unexplained: f64,
    /// Rows less columns.
    freedom: f64,
}

/// A fit, row by row.
pub(super) struct Residuals {
    pub fit: Fit,
    pub values: Vec<f64>,
}

impl<'a> Pool<'a> {
    pub fn new(ground: &'a Ground, target: &[f64], weights: Vec<f64>) -> Self {
        let rows = weights.iter().filter(|&&weight| weight > 0.0).count();
        let (values, lengths, places) = (Vec::with_capacity(USUAL_COLUMNS * weights.len()), Vec::new(), HashMap::new());
        let mut pool = Self { ground, weights, rows, values, lengths, gram: Matrix::zeros(0, 0), places };
        pool.add_series(&[target.to_vec(), vec![1.0; target.len()]]);
        pool
    }

    /// Adds columns that are no terms, and returns their places.
    pub fn add_series(&mut self, columns: &[Vec<f64>]) -> Vec<usize> {
        for column in columns {
            self.values.extend(column.iter().zip(&self.weights).map(|(value, weight)| value * weight));
        }
        self.extend_gram();
        (self.lengths.len() - columns.len()..self.lengths.len()).collect()
    }

    /// Adds those of `terms` that are new.
    pub fn add<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) -> Result<()> {
        for term in terms {
            if !self.places.contains_key(term) {
                // How many terms a target needs cannot be known before, so this is where memory runs out.
                let more = term.width() * self.weights.len();
                let room = self.values.try_reserve(more).or_else(|_| self.values.try_reserve_exact(more));
                room.map_err(|_| Error::Memory { bytes: more * size_of::<f64>() })?;
                let start = self.values.len() / self.weights.len();
                term.append_to(&mut self.values, &self.weights, self.ground.features, &self.ground.window.age);
                self.places.insert(term.clone(), start..start + term.width());
            }
        }
        self.extend_gram();
        Ok(())
    }

    fn extend_gram(&mut self) {
        let (height, old) = (self.weights.len(), self.lengths.len());
        for column in self.values[old * height..].chunks_mut(height) {
            let length = dot(column, column).sqrt().max(f64::MIN_POSITIVE);
            let shrink = length.recip();
            column.iter_mut().for_each(|value| *value *= shrink);
            self.lengths.push(length);
        }
        let (size, new) = (self.lengths.len(), self.lengths.len() - old);
        if new > 0 {
            let all = MatRef::from_column_major_slice(&self.values, height, size);
            let products = product(all.subcols(old, new).transpose(), all);
            self.gram.resize_mut(size, size, 0.0);
            self.gram.columns_mut(old, new).tr_copy_from(&products);
            self.gram.rows_mut(old, new).copy_from(&products);
        }
    }

    pub fn places<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Vec<usize> {
        terms.into_iter().flat_map(|term| self.places[term].clone()).collect()
    }

    pub fn column(&self, place: usize) -> &[f64] {
        &self.values[place * self.weights.len()..][..self.weights.len()]
    }

    pub fn gather(&self, places: &[usize]) -> Matrix {
        let columns: Vec<&[f64]> = places.iter().map(|&place| self.column(place)).collect();
        Matrix::from_vec(self.weights.len(), places.len(), columns.concat())
    }

    fn products(&self, rows: &[usize], columns: &[usize]) -> Matrix {
        Matrix::from_fn(rows.len(), columns.len(), |row, column| self.gram[(rows[row], columns[column])])
    }

    pub fn fit(&self, columns: Vec<usize>) -> Result<Fit> {
        let jitter = Matrix::from_diagonal_element(columns.len(), columns.len(), JITTER);
        let factor = Cholesky::new(self.products(&columns, &columns) + jitter)?;
        let mut coefficients = self.products(&columns, &[TARGET]);
        factor.solve_lower(view_mut(&mut coefficients));
        let unexplained = (self.gram[(TARGET, TARGET)] - coefficients.norm_squared()).max(JITTER);
        factor.solve_upper(view_mut(&mut coefficients));
        Ok(Fit { freedom: self.rows as f64 - columns.len() as f64, columns, factor, coefficients, unexplained })
    }

    /// For each set of columns, the -log p of how much it would improve `fit`.
    pub fn neg_log_p_of_adding(&self, fit: &Fit, sets: &[Vec<usize>]) -> Vec<f64> {
        let mut explained = self.gram.select_rows(&fit.columns);
        fit.factor.solve_lower(view_mut(&mut explained));
        let explained: Vec<&[f64]> = explained.as_slice().chunks(fit.columns.len()).collect();
        let partial = |a: usize, b: usize| self.gram[(a, b)] - dot(explained[a], explained[b]);
        let neg_log_p_of = |set: &Vec<usize>| {
            let gain = quadratic_form(set.len(), |i, j| partial(set[i], set[j]), |i| partial(set[i], TARGET));
            let left = (fit.unexplained - gain).max(JITTER);
            neg_log_p((fit.freedom - set.len() as f64 / 2.0 - 1.0) * (fit.unexplained / left).ln(), set.len())
        };
        sets.iter().map(neg_log_p_of).collect()
    }

    /// Leaves of a weighted column what the fit's columns do not explain.
    pub fn partial_out(&self, fit: &Fit, column: &mut [f64]) {
        for (&place, &coefficient) in fit.columns.iter().zip(&fit.factor.solve(self.products_with(fit, column))) {
            subtract(column, coefficient, self.column(place));
        }
    }

    /// The coefficient that a weighted column would get if it joined the fit. There is none if the fit already holds it.
    pub fn slope(&self, residuals: &Residuals, mut column: Vec<f64>) -> Option<Measurement> {
        let whole = dot(&column, &column);
        self.partial_out(&residuals.fit, &mut column);
        let leverage = residuals.fit.columns.len() as f64 / self.rows as f64;
        let slope = Measurement::slope(&column, &residuals.values, leverage)?;
        (dot(&column, &column) > SINGULAR * whole).then(|| slope.times(self.lengths[TARGET]))
    }

    /// The -log p of that coefficient, or 0.
    pub fn neg_log_p_of_slope(&self, residuals: &Residuals, column: &[f64]) -> f64 {
        let fit = &residuals.fit;
        let mut explained = self.products_with(fit, column);
        fit.factor.solve_lower(view_mut(&mut explained));
        let (whole, shared) = (dot(column, column), dot(column, &residuals.values));
        let left = whole - explained.norm_squared();
        if left <= SINGULAR * whole {
            0.0
        } else {
            neg_log_p(fit.freedom * shared * shared / left / fit.unexplained, 1)
        }
    }

    /// In the units of the target, and NaN in the rows that are not fitted.
    pub fn unweighted(&self, residuals: &Residuals) -> Vec<f32> {
        let plain = |(value, &weight): (&f64, &f64)| if weight > 0.0 { value / weight } else { f64::NAN };
        residuals.values.iter().zip(&self.weights).map(|row| (self.lengths[TARGET] * plain(row)) as f32).collect()
    }

    fn products_with(&self, fit: &Fit, column: &[f64]) -> Matrix {
        Matrix::from_fn(fit.columns.len(), 1, |at, _| dot(self.column(fit.columns[at]), column))
    }

    pub fn residuals(&self, fit: Fit) -> Residuals {
        let mut values = self.column(TARGET).to_vec();
        for (&place, &coefficient) in fit.columns.iter().zip(&fit.coefficients) {
            subtract(&mut values, coefficient, self.column(place));
        }
        Residuals { fit, values }
    }
}

impl Fit {
    /// For each set of the fit's columns, the -log p of how much worse the fit would be without it.
    pub fn neg_log_p_of_dropping(&self, sets: &[Vec<usize>]) -> Vec<f64> {
        let inverse = self.factor.inverse();
        let neg_log_p_of = |set: &Vec<usize>| {
            let at: Vec<usize> = (0..self.columns.len()).filter(|&at| set.contains(&self.columns[at])).collect();
            let loss = quadratic_form(at.len(), |i, j| inverse[(at[i], at[j])], |i| self.coefficients[at[i]]);
            neg_log_p((self.freedom + at.len() as f64 / 2.0 - 1.0) * (loss / self.unexplained).ln_1p(), at.len())
        };
        sets.iter().map(neg_log_p_of).collect()
    }
}

/// `v' M^-1 v` for a small matrix with a diagonal near 1 or less, passing over the directions in which it is singular.
fn quadratic_form(size: usize, matrix: impl Fn(usize, usize) -> f64, vector: impl Fn(usize) -> f64) -> f64 {
    let entry = |row, column| if row == size { vector(column) } else { matrix(row, column) };
    let mut lower = Matrix::from_fn(size + 1, size, |row, column| if row < column { 0.0 } else { entry(row, column) });
    let mut total = 0.0;
    for step in 0..size {
        let pivot = lower[(step, step)];
        if pivot > SINGULAR {
            total += lower[(size, step)].powi(2) / pivot;
            for column in step + 1..size {
                let ratio = lower[(column, step)] / pivot;
                (column..=size).for_each(|row| lower[(row, column)] -= ratio * lower[(row, step)]);
            }
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quadratic_form_passes_over_a_repeated_direction() {
        let matrix = Matrix::from_row_slice(3, 3, &[1.0, 0.5, 1.0, 0.5, 1.0, 0.5, 1.0, 0.5, 1.0]);
        // The inverse of the first two rows and columns is [[4, -2], [-2, 4]] / 3.
        let found = quadratic_form(3, |row, column| matrix[(row, column)], |row| [1.0, 2.0, 1.0][row]);
        assert!((found - 4.0).abs() < 1e-12);
    }
}
