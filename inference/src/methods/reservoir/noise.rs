//! Noise that changes its size over time, noise that is lopsided, and noise that all nodes share.

use super::features::{BEND, Features, VALUE, centre};
use super::terms::{JITTER, Term};
use super::window::Window;
use crate::significance::fill_signs;
use reslink_common::{Matrix, Seed};
use reslink_numerics::vectors::{dot, quantile, subtract, sum, times};
use reslink_numerics::{Cholesky, MatRef, gram, product, view};
use std::ops::Range;

/// A row's variance is taken from this many rows on either side.
const HALF_WIDTH: usize = 12;
/// No stretch counts as quieter than this share of the mean variance.
const QUIETEST: f64 = 0.01;
/// The slope of a row's size on its neighbours' from which local variances are trusted in full.
const FORETOLD: f64 = 0.67;
/// The skewness from which residuals count as lopsided.
const LOPSIDED: f64 = 0.5;
/// The mean correlation of the variables' innovations from which they count as sharing noise.
const SHARED_CORRELATION: f64 = 0.2;
/// With fewer, a factor cannot be told from a link or two.
const FEWEST_SHARING: usize = 5;
const POWER_STEPS: usize = 20;

/// Weights that quieten the stretches in which `residuals` are loud. `fitted` is 1 in the rows to fit, else 0.
pub(super) fn steadying_weights(residuals: &[f64], fitted: &[f64]) -> Vec<f64> {
    let rows: Vec<usize> = (0..fitted.len()).filter(|&row| fitted[row] > 0.0).collect();
    let kept: Vec<f64> = rows.iter().map(|&row| residuals[row]).collect();
    let around = |at: usize| at.saturating_sub(HALF_WIDTH)..kept.len().min(at + HALF_WIDTH + 1);
    // Lone outliers and spikes are no loud stretch. Local variances count as far as neighbours foretell a row's size.
    let mut sizes = Matrix::from_fn(kept.len(), 1, |at, _| kept[at].abs());
    centre(&mut sizes);
    let sizes = sizes.as_slice();
    let of_neighbours = |at: usize| (sum(&sizes[around(at)]) - sizes[at]) / (around(at).len() - 1) as f64;
    let neighbours: Vec<f64> = (0..kept.len()).map(of_neighbours).collect();
    let slope = dot(sizes, &neighbours) / dot(&neighbours, &neighbours).max(f64::MIN_POSITIVE);
    let (trust, mean) = ((slope / FORETOLD).clamp(0.0, 1.0 - QUIETEST), dot(&kept, &kept) / kept.len() as f64);
    let local = |near: &[f64]| trust * dot(near, near) / near.len() as f64 + (1.0 - trust) * mean;
    let variances: Vec<f64> = (0..kept.len()).map(|at| local(&kept[around(at)])).collect();
    let usual = quantile(variances.clone(), 0.5).max(f64::MIN_POSITIVE);
    let mut weights = vec![0.0; fitted.len()];
    rows.iter().zip(variances).for_each(|(&row, variance)| weights[row] = (usual / variance.max(usual)).sqrt());
    weights
}

/// If `residuals` are skewed: residuals of the same variance that all have one size, and random signs.
pub(super) fn evened_if_lopsided(residuals: &[f64], weights: &[f64], seed: Seed) -> Option<Vec<f64>> {
    let rows = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    let size = (dot(residuals, residuals) / rows).sqrt();
    let skewness = dot(&times(residuals, residuals), residuals) / (rows * size.powi(3));
    (skewness.abs() > LOPSIDED).then(|| {
        let mut signs = vec![0.0; residuals.len()];
        fill_signs(&mut signs, &mut seed.stream("reservoir even residuals", &[]));
        signs.iter().zip(weights).map(|(sign, &weight)| if weight > 0.0 { sign * size } else { 0.0 }).collect()
    })
}

/// The leading factor of what the variables' own pasts leave unexplained.
pub(super) struct SharedNoise {
    /// Row by variable, of unit length.
    innovations: Matrix,
    loadings: Matrix,
    factor: Matrix,
}

impl SharedNoise {
    /// `None` unless one factor moves most variables.
    pub fn find(features: &Features, window: &Window) -> Option<Self> {
        let (variables, rows) = (features.variables(), window.age.len());
        if variables < FEWEST_SHARING {
            return None;
        }
        let columns: Option<Vec<_>> = (0..variables).map(|variable| innovation(variable, features, window)).collect();
        let innovations = Matrix::from_vec(rows, variables, columns?.concat());
        let mut factor = innovations.columns(0, 1).into_owned();
        let mut loadings = Matrix::zeros(0, 0);
        for _ in 0..POWER_STEPS {
            loadings = product(view(&innovations).transpose(), view(&factor)).normalize();
            factor = product(view(&innovations), view(&loadings));
        }
        let correlation = (factor.norm_squared() - 1.0) / (variables - 1) as f64;
        (correlation >= SHARED_CORRELATION).then_some(Self { innovations, loadings, factor })
    }

    /// The factor as the variables outside `node` show it.
    pub fn seen_outside(&self, node: Range<usize>) -> Vec<f64> {
        let mut factor = self.factor.as_slice().to_vec();
        let innovations: Vec<&[f64]> = self.innovations.as_slice().chunks(factor.len()).collect();
        node.for_each(|variable| subtract(&mut factor, self.loadings[variable], innovations[variable]));
        factor
    }
}

fn innovation(variable: usize, features: &Features, window: &Window) -> Option<Vec<f64>> {
    let fitted = window.mask(window.reach);
    let mut columns = fitted.clone();
    let past = (1..=window.own).map(|lag| (lag, VALUE)).chain([(1, BEND), (0, VALUE)]);
    past.for_each(|(lag, of)| Term::new(variable, lag, of).append_to(&mut columns, &fitted, features, &window.age));
    let present = columns.split_off(columns.len() - fitted.len());
    let present = Matrix::from_vec(fitted.len(), 1, present);
    let past = MatRef::from_column_major_slice(&columns, fitted.len(), columns.len() / fitted.len());
    let jitter = Matrix::from_diagonal_element(past.ncols(), past.ncols(), JITTER * fitted.len() as f64);
    let coefficients = Cholesky::new(gram(past) + jitter).ok()?.solve(product(past.transpose(), view(&present)));
    let left = present - product(past, view(&coefficients));
    Some((&left / left.norm().max(f64::MIN_POSITIVE)).as_slice().to_vec())
}
