//! The test of a link: do its probes agree with the residual more than they do once blocks of it change sign?

use super::constants::CONSTANTS;
use super::pool::SINGULAR;
use super::sweep::BlockSums;
use crate::significance::chi_squared::{neg_log_p, root_quantile};
use crate::significance::fill_signs;
use crate::{Evidence, Result, Study};
use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, subtract, sum};
use reslink_numerics::{MatRef, gram, product, symmetric_eigen, view};
use std::ops::Range;

pub(super) const MOST_BLOCKS: usize = 256;
/// Sequential drawing goes no further. A link that would need more has the bound for its p-value.
pub(super) const MOST_DRAWS: usize = 9_999;
/// For independent signs `s` and orthonormal columns `Q`, the chance that `|Q's|^2` reaches any value is at most
/// 2 e^3 / 9 times the chi-squared tail (Pinelis, 1994).
const PINELIS: f64 = 4.4635;
const DRAWS_AT_ONCE: usize = 512;
/// A link with the bound for its p-value gets these, to show where its null lies.
const DRAWS_FOR_MOMENTS: usize = 48;

/// Runs of rows with equally many fitted ones, which change sign together.
pub(super) fn blocks(weights: &[f64], count: usize) -> Vec<Range<usize>> {
    let fitted: Vec<usize> = (0..weights.len()).filter(|&row| weights[row] > 0.0).collect();
    let edge = |block: usize| block * fitted.len() / count;
    (0..count).map(|block| fitted[edge(block)]..fitted[edge(block + 1) - 1] + 1).collect()
}

/// The test for one effect of one variable on another.
pub(super) struct Test {
    /// Orthonormal columns over the blocks, which span the probes' block sums.
    basis: Vec<f64>,
    rank: usize,
    /// The length of the basis times the recorded signs, which are all 1.
    length: f64,
    /// Its share of the link's level.
    share: f64,
    /// Among how many such tests a search picked it.
    searched: usize,
}

impl Test {
    /// `leverage` is the model's columns over its rows. Fitting shrinks residuals by about that share, and with them
    /// the surrogates, so the recorded length is shrunk to match.
    ///
    /// Flips take residuals to be symmetric. Rare events are not: a few spikes of a source may all miss those of the
    /// target by chance, and leave small residuals that all have one sign. So where the sums for residuals of `even`
    /// size are given, each direction is judged by the larger of the two spreads.
    pub fn new(
        sums: &BlockSums,
        even: Option<&BlockSums>,
        variable: usize,
        probes: &[usize],
        leverage: f64,
        share: f64,
    ) -> Self {
        let (mut basis, mut even_basis) = (Vec::with_capacity(probes.len() * MOST_BLOCKS), Vec::new());
        let mut totals = Vec::new();
        for &probe in probes {
            // Gram-Schmidt, with every step repeated on the even sums.
            let (column, scale) = sums.get(variable, probe);
            let mut new = column.to_vec();
            let mut new_even = even.map_or(Vec::new(), |even| even.get(variable, probe).0.to_vec());
            for (index, earlier) in basis.chunks(column.len()).enumerate() {
                let overlap = dot(earlier, &new);
                subtract(&mut new, overlap, earlier);
                subtract(&mut new_even, overlap, even_basis.get(index * column.len()..).unwrap_or_default());
            }
            let left = dot(&new, &new);
            if left > SINGULAR * scale && scale > 0.0 {
                let shrink = left.sqrt().recip();
                totals.push(sum(&new) * shrink);
                basis.extend(new.iter().map(|value| value * shrink));
                even_basis.extend(new_even.iter().map(|value| value * shrink));
            }
        }
        let length = squared_length(&totals, &even_basis).sqrt() * (1.0 - leverage) * CONSTANTS.margin;
        Self { basis, rank: totals.len(), length, share, searched: 1 }
    }

    pub fn picked_among(self, searched: usize) -> Self {
        Self { searched, ..self }
    }

    /// By the chi-squared approximation, before any allowance for the other tests.
    pub fn neg_log_p(&self) -> f64 {
        neg_log_p(self.length.powi(2), self.rank)
    }

    /// The same, less the allowance.
    pub fn evidence(&self) -> f64 {
        self.neg_log_p() + (self.share / self.searched as f64).ln()
    }

    fn handicap(&self) -> f64 {
        root_quantile(CONSTANTS.par_level * self.share / self.searched as f64, self.rank)
    }
}

/// The squared length of `totals`, shortened in the directions in which the columns of `spread` are longer than 1.
fn squared_length(totals: &[f64], spread: &[f64]) -> f64 {
    if spread.is_empty() {
        return dot(totals, totals);
    }
    let spread = MatRef::from_column_major_slice(spread, spread.len() / totals.len(), totals.len());
    let Some((variances, directions)) = symmetric_eigen(view(&gram(spread))) else { return 0.0 };
    let along = directions.as_slice().chunks(totals.len()).map(|direction| dot(direction, totals));
    along.zip(variances).map(|(total, variance)| total * total / variance.max(1.0)).sum()
}

/// The -log p of a mixture of `tests`, each weighed by its share. Blocks are too few for it to overflow.
pub(super) fn pooled_neg_log_p(tests: &[Test]) -> f64 {
    tests.iter().map(|test| test.evidence().exp()).sum::<f64>().ln().max(0.0)
}

/// All the tests of one link. Its statistic is their largest length less handicap.
pub(super) struct LinkTest {
    bases: Vec<f64>,
    /// Each test's rank, handicap and the number that it was picked among.
    parts: Vec<(usize, f64, usize)>,
    statistic: f64,
}

impl LinkTest {
    pub fn new() -> Self {
        Self { bases: Vec::new(), parts: Vec::new(), statistic: f64::NEG_INFINITY }
    }

    pub fn add(&mut self, test: &Test) {
        if test.rank > 0 {
            let handicap = test.handicap();
            self.bases.extend_from_slice(&test.basis);
            self.parts.push((test.rank, handicap, test.searched));
            self.statistic = self.statistic.max(test.length - handicap);
        }
    }

    /// No less than the share of all sign patterns that reach the statistic.
    fn bound(&self) -> f64 {
        let tail = |&(rank, handicap, searched): &(usize, f64, usize)| {
            searched as f64 * (-neg_log_p((self.statistic + handicap).max(0.0).powi(2), rank)).exp()
        };
        PINELIS * self.parts.iter().map(tail).sum::<f64>()
    }

    /// The statistic for each row of `signs`.
    fn flipped(&self, signs: &Matrix, statistics: &mut [f64]) {
        let bases = MatRef::from_column_major_slice(&self.bases, signs.ncols(), self.bases.len() / signs.ncols());
        let lengths = product(view(signs), bases);
        let (mut columns, mut squared) = (lengths.as_slice().chunks(signs.nrows()), vec![0.0; signs.nrows()]);
        statistics.fill(f64::NEG_INFINITY);
        for &(rank, handicap, _) in &self.parts {
            squared.fill(0.0);
            for column in columns.by_ref().take(rank) {
                squared.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * value);
            }
            statistics.iter_mut().zip(&squared).for_each(|(most, sum)| *most = most.max(sum.sqrt() - handicap));
        }
    }
}

/// Tests links that have `blocks` blocks. All links of all targets meet the same signs, as the max-statistic
/// correction needs.
pub(super) fn evidence(links: &[LinkTest], blocks: usize, study: &Study) -> Result<Vec<Evidence>> {
    let testing = &study.testing;
    let signs = |draws: Range<usize>| {
        let mut signs = Matrix::zeros(draws.len(), blocks);
        fill_signs(signs.as_mut_slice(), &mut study.seed.stream("reservoir signs", &[draws.start]));
        signs
    };
    let settled = |link: &LinkTest| match link.bound() {
        _ if testing.surrogates == 0 => Some(Evidence::None),
        _ if link.parts.is_empty() => {
            Some(Evidence::Untestable("untestable: other nodes' past determines the source's".to_owned()))
        }
        p if testing.sequential && p * (MOST_DRAWS + 1) as f64 <= 1.0 => {
            let (mut flipped, mut tally) = ([0.0; DRAWS_FOR_MOMENTS], testing.tally(f64::MAX));
            link.flipped(&signs(0..DRAWS_FOR_MOMENTS), &mut flipped);
            tally.record(&flipped);
            Some(Evidence::Analytic {
                statistic: link.statistic,
                p,
                null_mean: tally.null_mean(),
                null_sd: tally.null_sd(),
            })
        }
        _ => None,
    };
    let settled: Vec<Option<Evidence>> = links.iter().map(settled).collect();
    let drawn: Vec<&LinkTest> =
        links.iter().zip(&settled).filter(|(_, done)| done.is_none()).map(|pair| pair.0).collect();
    let observed: Vec<f64> = drawn.iter().map(|link| link.statistic).collect();
    let most = if testing.sequential { testing.surrogates.min(MOST_DRAWS) } else { testing.surrogates };
    let tallies = testing.draw(&observed, 0..most, DRAWS_AT_ONCE, |draws, open| {
        let signs = signs(draws.clone());
        let mut statistics = Matrix::zeros(draws.len(), open.len());
        for (&link, statistics) in open.iter().zip(statistics.as_mut_slice().chunks_mut(draws.len())) {
            drawn[link].flipped(&signs, statistics);
        }
        Ok(statistics)
    })?;
    let mut tallies = tallies.into_iter().map(Evidence::Surrogates);
    Ok(settled.into_iter().filter_map(|done| done.or_else(|| tallies.next())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use reslink_common::Seed;

    const BLOCKS: usize = 16;

    /// A link with tests of rank 1 and 3, on block sums that lean one way by `shift`.
    fn link(shift: f64, seed: u64) -> LinkTest {
        let mut stream = Seed(seed).stream("test", &[]);
        let columns: Vec<f64> = (0..3 * BLOCKS).map(|_| shift + stream.random_range(-1.0..1.0)).collect();
        let sums = BlockSums::of_columns(&columns, &columns, &[1.0; BLOCKS], &blocks(&[1.0; BLOCKS], BLOCKS));
        let mut link = LinkTest::new();
        [&[0][..], &[0, 1, 2]].iter().for_each(|probes| link.add(&Test::new(&sums, None, 0, probes, 0.0, 0.5)));
        link
    }

    #[test]
    fn the_bound_is_above_the_share_of_all_sign_patterns() {
        let signs = Matrix::from_fn(1 << BLOCKS, BLOCKS, |pattern, block| [1.0, -1.0][pattern >> block & 1]);
        let mut statistics = vec![0.0; signs.nrows()];
        for (seed, shift) in [0.0, 0.3, 0.6, 1.0, 3.0].into_iter().enumerate() {
            let link = link(shift, seed as u64);
            link.flipped(&signs, &mut statistics);
            let reached = statistics.iter().filter(|&&statistic| statistic >= link.statistic).count();
            assert!(statistics[0] > link.statistic && statistics[0] < link.statistic + 0.15, "the recorded signs");
            assert!(reached as f64 / signs.nrows() as f64 <= link.bound(), "shift {shift}");
        }
        assert!(link(3.0, 0).bound() < 0.02);
    }

    #[test]
    fn blocks_hold_equally_many_fitted_rows() {
        assert_eq!(blocks(&[0.0, 1.0, 0.5, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 3), [1..3, 5..7, 8..10]);
    }
}
