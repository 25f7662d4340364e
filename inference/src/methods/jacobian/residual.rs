//! Residual surrogates of one source.
//!
//! A surrogate target is the fit of the reservoir that cannot hear the source, plus that fit's residual with random
//! signs in blocks of time. The full reservoir's readout is linear in the target, so its weights for a surrogate are
//! a signed sum of one fixed term for each block, and many surrogates are one matrix product.

use super::readout::{Readout, Training, split_at_multiples};
use crate::significance::fill_signs;
use reslink_common::{Matrix, Seed};
use reslink_numerics::{NotPositiveDefinite, add_product, product, set_product, view, view_mut, with_simd};
use std::borrow::Cow;
use std::ops::Range;

/// The statistic averages over at most this many evenly spread rows of the window.
pub(super) const MOST_ROWS: usize = 4096;
/// Rows scored at once, so that the product stays in cache until it is summed.
const TILE: usize = 192;

/// The blocks of time whose signs flip.
#[derive(Clone, Copy)]
pub(super) struct Flips {
    pub length: usize,
    pub count: usize,
}

impl Flips {
    /// Blocks must outlast the residuals' autocorrelation, which errors of prediction have up to the horizon. More
    /// than a few hundred would only cost time.
    pub fn new(samples: usize, horizon: usize, length: Option<usize>) -> Self {
        let length = length.unwrap_or_else(|| (samples / 300).max((10 + horizon).min(samples / 40))).max(1);
        Self { length, count: samples.div_ceil(length) }
    }

    /// For each surrogate, how much of each term of [`Terms::weights`] it takes.
    pub fn surrogates(self, seed: Seed, source: usize, indices: Range<usize>) -> Matrix {
        let mut mix = Matrix::zeros(self.count + 2, indices.len());
        for (column, index) in mix.as_mut_slice().chunks_mut(self.count + 2).zip(indices) {
            fill_signs(&mut column[..self.count], &mut seed.stream("residual signs", &[source, index]));
            column[self.count] = 1.0;
        }
        mix
    }

    /// The mix that gives the real targets.
    pub fn observed(self) -> Matrix {
        Matrix::from_fn(self.count + 2, 1, |term, _| f64::from(term == self.count + 1))
    }
}

/// What one member of the ensemble needs to score any surrogate of one source.
pub(super) struct Terms {
    /// Readout weights of the source's units, a column for each block's residuals, then for the fit without the
    /// source, then for the real targets. Each column is a matrix, unit by output.
    weights: Matrix,
    /// Row by unit: the slope times the input weight.
    gains: Matrix,
    units_per_variable: usize,
}

impl Terms {
    /// The residuals' variance is multiplied by `inflation`, and the `unknown` targets have none.
    pub fn new(
        training: Training,
        readout: &Readout,
        source: &Range<usize>,
        flips: Flips,
        inflation: f64,
        unknown: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Self, NotPositiveDefinite> {
        let (mut targets, Training { echo, samples, .. }) = (Cow::Borrowed(training.targets), training);
        let (fitted, mut residuals) =
            Training { echo: &echo.without(source), ..training }.fit_and_residuals(readout.ridge)?;
        residuals *= inflation.sqrt();
        for cell in unknown {
            (targets.to_mut()[cell], residuals[cell]) = (fitted[cell], 0.0);
        }
        let units = echo.units_of(source);
        let influence = readout.influence(units.clone());
        let stride = samples.window.len().div_ceil(MOST_ROWS);
        let mut gains = Matrix::zeros(samples.window.len().div_ceil(stride), units.len());
        let size = units.len() * targets.ncols();
        let mut weights = Matrix::zeros(size, flips.count + 2);
        training.for_each_block(|block| {
            let influence = influence(block);
            let mut add = |term: usize, rows: Range<usize>, values: &Matrix| {
                let sum = &mut weights.as_mut_slice()[term * size..][..size];
                let sum = reslink_numerics::MatMut::from_column_major_slice_mut(sum, units.len(), targets.ncols());
                let influence = view(&influence).subcols(rows.start - block.samples.start, rows.len());
                add_product(sum, influence, view(values).get(rows, ..), 1.0);
            };
            for rows in split_at_multiples(block.samples.clone(), flips.length) {
                add(rows.start / flips.length, rows, &residuals);
            }
            add(flips.count, block.samples.clone(), &fitted);
            add(flips.count + 1, block.samples.clone(), &targets);
            for sample in block.samples.start.max(samples.window.start)..block.samples.end {
                let place = sample - samples.window.start;
                if place.is_multiple_of(stride) {
                    let gain =
                        |(gain, unit): (&mut f64, usize)| *gain = block.slope(unit, sample) * echo.input_weights[unit];
                    gains.row_mut(place / stride).iter_mut().zip(units.clone()).for_each(gain);
                }
            }
        });
        Ok(Self { weights, gains, units_per_variable: echo.units_per_variable })
    }

    /// Adds to `sums`, for each column of `mix`, the direct form's score of `output`, as a mean over the source's
    /// variables.
    pub fn add_scores(&self, output: usize, mix: &Matrix, sums: &mut [f64]) {
        let (rows, units) = self.gains.shape();
        let weights = product(view(&self.weights).subrows(output * units, units), view(mix));
        let share = self.units_per_variable as f64 / (rows * units) as f64;
        let mut jacobian = Matrix::zeros(mix.ncols(), TILE);
        for own in split_at_multiples(0..units, self.units_per_variable) {
            let weights = weights.rows_range(own.clone()).transpose();
            for tile in split_at_multiples(0..rows, TILE) {
                let gains = view(&self.gains).get(tile.clone(), own.clone());
                set_product(view_mut(&mut jacobian).subcols_mut(0, tile.len()), view(&weights), gains.transpose());
                with_simd(
                    #[inline(always)]
                    || {
                        for entries in jacobian.as_slice().chunks(sums.len()).take(tile.len()) {
                            sums.iter_mut().zip(entries).for_each(|(sum, entry)| *sum += share * entry.abs());
                        }
                    },
                );
            }
        }
    }
}
