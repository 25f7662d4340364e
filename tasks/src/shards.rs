//! How the tasks of a stage divide among shards, which never talk to each other.

use crate::demand::Cost;
use crate::error::Error;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub of: u32,
}

impl Shard {
    pub(crate) fn tasks(self, costs: &[Cost]) -> Range<usize> {
        split(costs, self.of).swap_remove(self.index as usize)
    }
}

/// Names the shards that should have computed the `missing` tasks.
pub(crate) fn blame(missing: &[u32], costs: &[Cost], of: u32) -> Error {
    let shards = split(costs, of);
    let owners = missing.iter().map(|&task| shards.partition_point(|shard| shard.end <= task as usize));
    Error::MissingShards { shards: as_ranges(owners.collect()), of }
}

/// Runs of about equal cost. Neighbouring tasks often share work, which a shard then does only once.
fn split(costs: &[Cost], shards: u32) -> Vec<Range<usize>> {
    let mut total = 0.0;
    let middle = |cost: &Cost| {
        let seconds = cost.seconds.max(1e-6);
        total += seconds;
        total - seconds / 2.0
    };
    let middles: Vec<f64> = costs.iter().map(middle).collect();
    let edge = |shard: u32| middles.partition_point(|&middle| middle < total * (f64::from(shard) / f64::from(shards)));
    (0..shards).map(|shard| edge(shard)..edge(shard + 1)).collect()
}

/// Rising numbers as `1,4-6`.
fn as_ranges(mut numbers: Vec<usize>) -> String {
    numbers.dedup();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_task_once_and_balance_the_cost() {
        let costs = [6.0, 1.0, 1.0, 0.0, 2.0, 2.0, 3.0, 3.0].map(|seconds| Cost { seconds, bytes: 0 });
        assert_eq!(split(&costs, 3), [0..1, 1..6, 6..8]);
        for (tasks, shards) in (0..=costs.len()).flat_map(|tasks| (1..20).map(move |shards| (tasks, shards))) {
            assert!(split(&costs[..tasks], shards).into_iter().flatten().eq(0..tasks));
        }
    }

    #[test]
    fn missing_shards_read_as_an_array_range() {
        assert_eq!(as_ranges(vec![1, 1, 4, 5, 5, 6, 9]), "1,4-6,9");
    }
}
