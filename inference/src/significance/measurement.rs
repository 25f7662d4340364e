//! Estimates with standard errors, and the t tests and intervals that follow from them.

use super::chi_squared::normal_deviate;
use reslink_numerics::vectors::{LANES, inline_sum_of};
use reslink_numerics::with_simd;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::beta_reg;
use std::ops::Range;

/// The chance that an interval misses.
const MISS: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub value: f64,
    pub error: f64,
    /// The degrees of freedom of the error.
    pub freedom: f64,
}

impl Measurement {
    /// The slope of `residuals` on a `regressor` from which the model's other columns have been taken out. `leverage`
    /// is the share of the rows that the model used up.
    pub fn slope(regressor: &[f64], residuals: &[f64], leverage: f64) -> Option<Self> {
        Self::slope_with(regressor, residuals, leverage, |_| 0.0)
    }

    /// The same, where each block of rows has a `further` influence on what is estimated.
    ///
    /// The error comes from sums over blocks, so it holds for residuals that are autocorrelated, change in size, or
    /// have a nonlinear effect left in them. Blocks that carry much of the regressor are allowed for as by Bell and
    /// McCaffrey (2002).
    pub fn slope_with(
        regressor: &[f64],
        residuals: &[f64],
        leverage: f64,
        further: impl Fn(Range<usize>) -> f64,
    ) -> Option<Self> {
        let blocks = Vec::from_iter(Self::blocks(regressor.len(), regressor.len()));
        let mut sums = Vec::from_iter(blocks.iter().map(|block| [0.0, 0.0, further(block.clone())]));
        Self::add_blocks(&mut sums, blocks.into_iter().enumerate(), regressor, residuals);
        Self::slope_of_blocks(&sums, leverage)
    }

    /// Adds some rows to the `sums` for [`slope_of_blocks`](Self::slope_of_blocks). Each range comes with its block.
    pub fn add_blocks(
        sums: &mut [[f64; 3]],
        ranges: impl Iterator<Item = (usize, Range<usize>)>,
        regressor: &[f64],
        residuals: &[f64],
    ) {
        with_simd(
            #[inline(always)]
            || {
                for (block, rows) in ranges {
                    let (part, times) = (&regressor[rows.clone()], |a, b| a * b);
                    sums[block][0] += inline_sum_of(part, part, times);
                    sums[block][1] += inline_sum_of(part, &residuals[rows], times);
                }
            },
        );
    }

    /// Those into which some `rows` are cut, of `all` that a slope rests on.
    pub fn blocks(rows: usize, all: usize) -> impl Iterator<Item = Range<usize>> {
        // Blocks of whole SIMD lanes are several times quicker.
        let length = all.isqrt().div_ceil(2).max(1);
        let length = if length > LANES { length.next_multiple_of(LANES) } else { length };
        (0..rows).step_by(length).map(move |start| start..rows.min(start + length))
    }

    /// From each block's sum of the regressor's squares, that of its products with the residual, and further influence.
    pub fn slope_of_blocks(blocks: &[[f64; 3]], leverage: f64) -> Option<Self> {
        let [size, shared] = [0, 1].map(|kind| blocks.iter().map(|block| block[kind]).sum::<f64>());
        let (value, mut variance, mut concentration) = (shared / size, 0.0, 0.0);
        for [squares, products, further] in blocks {
            let share = squares / size;
            let influence = products / size - share * value + further;
            variance += influence * influence / (1.0 - share);
            concentration += share * share;
        }
        Self::checked(value, (variance / (1.0 - leverage)).sqrt(), concentration.recip() - 1.0)
    }

    /// Of independent values, of which there must be two.
    pub fn mean(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|other| (other - value).powi(2)).sum();
        Self::checked(value, (squares / (count - 1.0) / count).sqrt(), count - 1.0)
    }

    fn checked(value: f64, error: f64, freedom: f64) -> Option<Self> {
        (value.is_finite() && error.is_finite() && freedom >= 1.0).then_some(Self { value, error, freedom })
    }

    pub fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, error: self.error * factor.abs(), ..self }
    }

    /// The sum with an independent one, whose degrees of freedom are Welch's.
    pub fn plus(self, other: Self) -> Self {
        let error = self.error.hypot(other.error);
        let part = |of: Self| (of.error / error).powi(4) / of.freedom;
        let freedom = if error > 0.0 { (part(self) + part(other)).recip() } else { self.freedom + other.freedom };
        Self { value: self.value + other.value, error, freedom }
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.times(-1.0))
    }

    pub fn t(self) -> f64 {
        if self.value == 0.0 { 0.0 } else { self.value / self.error }
    }

    /// Of the true value being 0, on both sides.
    pub fn p(self) -> f64 {
        beta_reg(self.freedom / 2.0, 0.5, self.freedom / (self.freedom + self.t().powi(2))).max(f64::MIN_POSITIVE)
    }

    /// The square of the normal deviate that has the same p-value.
    pub fn chi_squared(self) -> f64 {
        normal_deviate(-self.p().ln()).powi(2)
    }

    /// A 95% interval for the plainest of so many `choices`, such as lags. While that choice could be chance, the
    /// interval is wide enough to hold for all of them at once.
    pub fn interval(self, choices: usize) -> [f64; 2] {
        self.interval_with(Self::quantiles(self.freedom, choices))
    }

    /// What [`interval_with`](Self::interval_with) needs, for all that have this freedom.
    pub fn quantiles(freedom: f64, choices: usize) -> [f64; 2] {
        [1, choices.max(1)].map(|choices| Self::quantile(freedom, MISS / choices as f64))
    }

    pub fn interval_with(self, [for_one, for_all]: [f64; 2]) -> [f64; 2] {
        let reach = self.error * if self.t().abs() < for_all { for_all } else { for_one };
        [self.value - reach, self.value + reach]
    }

    /// The size of t that is exceeded with this chance.
    fn quantile(freedom: f64, chance: f64) -> f64 {
        /// From here on Fisher's expansion is within 0.5%, and far quicker than a search.
        const MANY: f64 = 12.0;
        if freedom < MANY {
            return StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |t| t.inverse_cdf(1.0 - chance / 2.0));
        }
        let (z, n) = (normal_deviate(-chance.ln()), freedom);
        let terms = [
            (z.powi(3) + z) / 4.0,
            (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0,
            (3.0 * z.powi(7) + 19.0 * z.powi(5) + 17.0 * z.powi(3) - 15.0 * z) / 384.0,
        ];
        z + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / n)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use reslink_common::Seed;

    #[test]
    fn tests_and_intervals_match_the_tables_of_t() {
        for (freedom, t) in [(2.0, 4.302_65), (11.0, 2.200_99), (12.0, 2.178_81), (100.0, 1.983_97)] {
            let measured = Measurement { value: 2.0 * t, error: 2.0, freedom };
            assert!((measured.p() - 0.05).abs() < 1e-5 && measured.interval(1)[0].abs() < 2e-3, "{freedom}");
        }
        // Welch's example of unequal variances: 4 / 5 and 25 / 8, with 4 and 7 degrees of freedom.
        let of = |variance: f64, freedom| Measurement { value: 1.0, error: variance.sqrt(), freedom };
        let wanted = 3.925f64.powi(2) / (0.8f64.powi(2) / 4.0 + 3.125f64.powi(2) / 7.0);
        assert!((of(0.8, 4.0).minus(of(3.125, 7.0)).freedom - wanted).abs() < 1e-12);
        assert_eq!(Measurement::mean(&[1.0, 3.0]), Some(Measurement { value: 2.0, error: 1.0, freedom: 1.0 }));
        assert_eq!(Measurement::mean(&[1.0]), None);
    }

    #[test]
    fn a_slope_is_covered_where_the_noise_follows_the_regressor_and_has_memory() {
        let mut stream = Seed(1).stream("test", &[]);
        let mut series = || {
            let step =
                |state: &mut f64, _| Some(0.5 * *state + stream.random_range(-1.0..1.0)).inspect(|&x| *state = x);
            Vec::from_iter((0..900).scan(0.0, step))
        };
        let covers = |_: &usize| {
            let (x, noise) = (series(), series());
            let y = Vec::from_iter(x.iter().zip(&noise).map(|(x, noise)| 0.3 * x + noise * x.abs()));
            let [low, high] = Measurement::slope(&x, &y, 0.0).unwrap().interval(1);
            low < 0.3 && 0.3 < high
        };
        let covered = (0..1000).filter(covers).count();
        assert!((925..=970).contains(&covered), "{covered}");
    }
}
