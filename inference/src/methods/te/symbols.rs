//! Conditional mutual information by counting. Only the states that occur take memory.

use crate::lagged::Samples;
use reslink_numerics::vectors::{largest_of, order_statistics, sum_of};
use reslink_numerics::with_simd;
use std::sync::LazyLock;

/// So many samples stay in the first cache.
const AT_ONCE: usize = 1024;
/// A table of up to so many cells is counted in several copies, since an increment must wait for the last of its cell.
const SMALL_TABLE: usize = 256;
const COPIES: usize = 4;

/// A state for each sample, from 0 to `count`.
#[derive(Clone, Debug)]
pub(super) struct Symbols {
    pub codes: Vec<u32>,
    pub count: usize,
}

impl Symbols {
    /// Numbers the distinct values in ascending order.
    pub fn of<T: Copy + Ord>(values: &[T]) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let codes = values.iter().map(|value| distinct.partition_point(|other| other < value) as u32).collect();
        Self { codes, count: distinct.len() }
    }

    /// The bin of each value, among those that have these upper `edges` and a last one.
    pub fn binned(values: &[f64], edges: &[f64]) -> Self {
        let mut codes = vec![0; values.len()];
        with_simd(
            #[inline(always)]
            || {
                for (codes, values) in codes.chunks_mut(AT_ONCE).zip(values.chunks(AT_ONCE)) {
                    for edge in edges {
                        codes.iter_mut().zip(values).for_each(|(code, value)| *code += u32::from(edge < value));
                    }
                }
            },
        );
        Self { codes, count: edges.len() + 1 }
    }

    /// A recorded column's states `lag` rows before each sample.
    pub fn delayed(&self, samples: &Samples, lag: usize) -> Self {
        let mut codes = Vec::with_capacity(samples.count());
        samples.extend(&mut codes, &self.codes, lag);
        Self { codes, count: self.count }
    }

    /// The states of several columns together. There must be one.
    pub fn joint(columns: impl IntoIterator<Item = Self>) -> Self {
        columns.into_iter().reduce(|a, b| a.join(&b)).expect("a node has a variable")
    }

    pub fn join(&self, other: &Self) -> Self {
        if !self.is_dense_with(other) {
            return Self::of(&self.pairs(other).collect::<Vec<_>>());
        }
        let (mut code_of, mut count) = (self.table(other), 0);
        code_of.iter_mut().filter(|seen| **seen > 0).for_each(|code| (*code, count) = (count, count + 1));
        Self { codes: self.pairs(other).map(|pair| code_of[pair]).collect(), count: count as usize }
    }

    /// How often each state occurs.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        self.codes.iter().for_each(|&code| sizes[code as usize] += 1);
        sizes
    }

    /// The sum of [`n_log_n`] over the states of both together, however many could occur.
    fn concentration_with(&self, other: &Self) -> i128 {
        let mut pairs: Vec<usize> = self.pairs(other).collect();
        pairs.sort_unstable();
        pairs.chunk_by(usize::eq).map(|equal| n_log_n(equal.len())).sum()
    }

    fn is_dense_with(&self, other: &Self) -> bool {
        self.count * other.count <= 8 * self.codes.len()
    }

    fn pairs<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.codes.iter().zip(&other.codes).map(|(&a, &b)| a as usize * other.count + b as usize)
    }

    fn table(&self, other: &Self) -> Vec<u32> {
        let (mut table, mut done) = (vec![0; self.count * other.count], 0);
        if table.len() <= SMALL_TABLE {
            let mut copies = [[0; SMALL_TABLE]; COPIES];
            with_simd(
                #[inline(always)]
                || {
                    for (own, others) in self.codes.as_chunks::<64>().0.iter().zip(other.codes.as_chunks::<64>().0) {
                        let pairs: [u8; 64] =
                            std::array::from_fn(|at| (own[at] as u16 * other.count as u16 + others[at] as u16) as u8);
                        for some in pairs.as_chunks::<COPIES>().0 {
                            (0..COPIES).for_each(|copy| copies[copy][usize::from(some[copy])] += 1);
                        }
                        done += pairs.len();
                    }
                },
            );
            copies.iter().for_each(|copy| table.iter_mut().zip(copy).for_each(|(size, more)| *size += more));
        }
        self.pairs(other).skip(done).for_each(|pair| table[pair] += 1);
        table
    }
}

const FIXED_POINT: f64 = (1u64 << 30) as f64;

/// n ln n in fixed point. Sums of these are exact, so tables that tie give equal bits however they were counted.
pub(super) fn n_log_n(n: usize) -> i128 {
    fn computed(n: usize) -> i64 {
        if n < 2 { 0 } else { (n as f64 * (n as f64).ln() * FIXED_POINT + 0.5) as i64 }
    }
    static SMALL: LazyLock<[i64; 1024]> = LazyLock::new(|| std::array::from_fn(computed));
    SMALL.get(n).copied().unwrap_or_else(|| computed(n)).into()
}

/// A sum of [`n_log_n`] as information for each of `samples`.
pub(super) fn nats(sum: i128, samples: usize) -> f64 {
    sum.max(0) as f64 / FIXED_POINT / samples as f64
}

/// The plug-in estimator for one target and its conditions.
pub(super) struct Counts {
    pub conditions: Symbols,
    pub with_target: Symbols,
    /// The state of `conditions` in each state of `with_target`.
    condition_of: Vec<usize>,
    /// The terms that no source changes.
    fixed: i128,
}

impl Counts {
    pub fn new(target: &Symbols, conditions: Symbols) -> Self {
        let with_target = conditions.join(target);
        let concentration = |sizes: Vec<usize>| sizes.into_iter().map(n_log_n).sum::<i128>();
        let (mut condition_of, mut fine, mut coarse) =
            (vec![0; with_target.count], vec![0; with_target.count], vec![0; conditions.count]);
        for (&state, &condition) in with_target.codes.iter().zip(&conditions.codes) {
            condition_of[state as usize] = condition as usize;
            fine[state as usize] += 1;
        }
        fine.iter().zip(&condition_of).for_each(|(size, &condition)| coarse[condition] += size);
        Self { fixed: concentration(coarse) - concentration(fine), conditions, with_target, condition_of }
    }

    /// In nats.
    pub fn information(&self, source: &Symbols) -> f64 {
        let sum = if self.with_target.is_dense_with(source) && self.conditions.is_dense_with(source) {
            // One pass over the samples gives both tables.
            let (fine, mut coarse) = (self.with_target.table(source), vec![0; self.conditions.count * source.count]);
            for (sizes, condition) in fine.chunks(source.count).zip(&self.condition_of) {
                coarse[condition * source.count..].iter_mut().zip(sizes).for_each(|(sum, size)| *sum += size);
            }
            let concentration = |table: Vec<u32>| table.into_iter().map(|size| n_log_n(size as usize)).sum::<i128>();
            concentration(fine) - concentration(coarse)
        } else {
            self.with_target.concentration_with(source) - self.conditions.concentration_with(source)
        };
        nats(self.fixed + sum, source.codes.len())
    }
}

/// The upper edges of all bins but the last, for about equally many `values` in each. Equal values share a bin.
pub(super) fn quantile_edges(values: &[f64], bins: usize) -> Vec<f64> {
    let (ranks, mut edges) = (Vec::from_iter((1..bins).map(|bin| bin * values.len() / bins)), Vec::new());
    // Equal values go to the bin of their middle, so only those around these ranks are in doubt.
    for (bin, value) in (1..).zip(order_statistics(values, &ranks)) {
        let below = sum_of(values, values, move |other, _| f64::from(other < value)) as usize;
        let up_to = sum_of(values, values, move |other, _| f64::from(other <= value)) as usize;
        let is_above = (below + up_to) * bins >= 2 * values.len() * bin;
        let before = || largest_of(values, move |other| if other < value { other } else { f64::NEG_INFINITY });
        edges.extend(if is_above { (below > 0).then(before) } else { (up_to < values.len()).then_some(value) });
    }
    edges.dedup();
    edges
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn bins_are_equally_full_and_survive_ties() {
        assert_eq!(quantile_edges(&[8.0, 1.0, 2.0, 7.0, 3.0, 6.0, 4.0, 5.0], 4), [2.0, 4.0, 6.0]);
        assert_eq!(quantile_edges(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], 2), [0.0]);
        assert_eq!(quantile_edges(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0], 2), [0.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn equal_values_go_to_the_bin_of_their_middle(values in prop::collection::vec(0..9u8, 2..40), bins in 2..7usize) {
            let values = Vec::from_iter(values.into_iter().map(f64::from));
            let count = |is_counted: &dyn Fn(f64) -> bool| values.iter().filter(|&&other| is_counted(other)).count();
            let wanted = |value: f64| (count(&|other| other < value) + count(&|other| other <= value)) * bins / (2 * values.len());
            let edges = quantile_edges(&values, bins);
            let found = |value: f64| edges.partition_point(|&edge| edge < value);
            for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                prop_assert_eq!(found(a) == found(b), wanted(a) == wanted(b));
            }
        }

        #[test]
        fn counting_equals_the_definition(
            rows in (2..60u32).prop_flat_map(|states| prop::collection::vec([0..states, 0..3, 0..states], 10..200)),
        ) {
            let like = |row: &[u32; 3], on: &[usize]| rows.iter().filter(|r| on.iter().all(|&c| r[c] == row[c])).count() as f64;
            let local = |row| (like(row, &[0, 1, 2]) * like(row, &[2]) / like(row, &[0, 2]) / like(row, &[1, 2])).ln();
            let wanted = rows.iter().map(local).sum::<f64>() / rows.len() as f64;
            let [x, y, z] = [0, 1, 2].map(|column| Symbols::of(&rows.iter().map(|row| row[column]).collect::<Vec<_>>()));
            prop_assert!((Counts::new(&y, z).information(&x) - wanted).abs() < 1e-9);
        }
    }
}
