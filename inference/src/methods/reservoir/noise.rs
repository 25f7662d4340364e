//! Residuals whose size changes over time, and residuals that are skewed.

use super::constants::CONSTANTS;
use super::features::centre;
use crate::significance::fill_signs;
use reslink_common::{Matrix, Seed};
use reslink_numerics::vectors::{dot, quantile, sum, times};

/// No stretch's variance counts as less than this share of the mean.
const LEAST_VARIANCE: f64 = 0.01;

/// For weighted least squares: less weight where `residuals` have a high variance. `fitted` is 1 in the rows to fit, else 0.
pub(super) fn inverse_variance_weights(residuals: &[f64], fitted: &[f64]) -> Vec<f64> {
    let rows: Vec<usize> = (0..fitted.len()).filter(|&row| fitted[row] > 0.0).collect();
    let kept: Vec<f64> = rows.iter().map(|&row| residuals[row]).collect();
    let around =
        |at: usize| at.saturating_sub(CONSTANTS.variance_rows)..kept.len().min(at + CONSTANTS.variance_rows + 1);
    // Lone outliers and spikes are no stretch of high variance. Local variances count as far as neighbours foretell a row's size.
    let mut sizes = Matrix::from_fn(kept.len(), 1, |at, _| kept[at].abs());
    centre(&mut sizes);
    let sizes = sizes.as_slice();
    let of_neighbours = |at: usize| (sum(&sizes[around(at)]) - sizes[at]) / (around(at).len() - 1) as f64;
    let neighbours: Vec<f64> = (0..kept.len()).map(of_neighbours).collect();
    let slope = dot(sizes, &neighbours) / dot(&neighbours, &neighbours).max(f64::MIN_POSITIVE);
    let (trust, mean) = (slope.clamp(0.0, 1.0 - LEAST_VARIANCE), dot(&kept, &kept) / kept.len() as f64);
    let local = |near: &[f64]| trust * dot(near, near) / near.len() as f64 + (1.0 - trust) * mean;
    let variances: Vec<f64> = (0..kept.len()).map(|at| local(&kept[around(at)])).collect();
    let usual = quantile(variances.clone(), 0.5).max(f64::MIN_POSITIVE);
    let mut weights = vec![0.0; fitted.len()];
    rows.iter().zip(variances).for_each(|(&row, variance)| weights[row] = (usual / variance.max(usual)).sqrt());
    weights
}

/// If `residuals` are skewed: residuals of the same variance that all have one size, and random signs.
pub(super) fn evened_if_skewed(residuals: &[f64], weights: &[f64], seed: Seed) -> Option<Vec<f64>> {
    let rows = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    let size = (dot(residuals, residuals) / rows).sqrt();
    let skewness = dot(&times(residuals, residuals), residuals) / (rows * size.powi(3));
    (skewness.abs() > CONSTANTS.skewed).then(|| {
        let mut signs = vec![0.0; residuals.len()];
        fill_signs(&mut signs, &mut seed.stream("reservoir even residuals", &[]));
        signs.iter().zip(weights).map(|(sign, &weight)| if weight > 0.0 { sign * size } else { 0.0 }).collect()
    })
}
