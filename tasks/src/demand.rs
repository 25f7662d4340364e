use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// What a task is expected to need, for time-left estimates, memory budgets and dry runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// On one core that multiplies large `f64` matrices at [`Cost::FLOPS`].
    pub seconds: f64,
    /// The task's own peak memory, without what all tasks share.
    pub bytes: u64,
}

impl Cost {
    /// The arithmetic rate, per second, of the core that `seconds` refers to.
    pub const FLOPS: f64 = 1e11;
}

/// What a stage is expected to need.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// One for each task.
    pub costs: Arc<[Cost]>,
    /// Memory that each process holds once for all its tasks.
    pub shared_bytes: u64,
}

impl Demand {
    pub fn seconds(&self) -> f64 {
        self.costs.iter().fold(0.0, |sum, cost| sum + cost.seconds)
    }

    pub fn largest_task_bytes(&self) -> u64 {
        self.costs.iter().map(|cost| cost.bytes).max().unwrap_or_default()
    }

    /// The memory of a process that runs this many tasks at once, if those are the largest.
    pub fn peak_bytes(&self, at_once: usize) -> u64 {
        let mut largest = BinaryHeap::new();
        for cost in self.costs.iter() {
            if largest.len() < at_once {
                largest.push(Reverse(cost.bytes));
            } else if let Some(mut least) = largest.peek_mut().filter(|least| least.0 < cost.bytes) {
                least.0 = cost.bytes;
            }
        }
        largest.into_iter().map(|bytes| bytes.0).fold(self.shared_bytes, u64::saturating_add)
    }
}

/// Of stages that run as one.
impl std::iter::Sum for Demand {
    fn sum<Parts: Iterator<Item = Self>>(parts: Parts) -> Self {
        let (mut costs, mut shared_bytes) = (Vec::new(), 0u64);
        for part in parts {
            costs.extend_from_slice(&part.costs);
            shared_bytes = shared_bytes.saturating_add(part.shared_bytes);
        }
        Self { costs: costs.into(), shared_bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peak_holds_the_largest_tasks() {
        let demand =
            Demand { costs: [1, 30, 2, 20].map(|bytes| Cost { seconds: 0.0, bytes }).into(), shared_bytes: 100 };
        assert_eq!([0, 1, 2, 9].map(|at_once| demand.peak_bytes(at_once)), [100, 130, 150, 153]);
    }
}
