//! The stage that chooses how many lags the models have.

use crate::Study;
use crate::linear::{OWN_ORDER, best_order, own_order};
use reslink_common::Matrix;
use reslink_tasks::{Cost, Fault, Parts, Stage};
use std::sync::Arc;

const NODES_PER_TASK: usize = 32;

/// Task 0 finds the order of the whole model, and each other task that of some single nodes.
pub(super) struct OrderSearch {
    pub study: Study,
    /// Standardised.
    pub values: Arc<Matrix>,
    pub most: usize,
}

impl Stage for OrderSearch {
    type Part = Vec<usize>;
    /// The model's order, and for each node how many of its own lags it keeps.
    type Output = (usize, Vec<usize>);

    fn task_count(&self) -> usize {
        1 + self.study.recording.nodes.len().div_ceil(NODES_PER_TASK)
    }

    fn cost(&self, task: usize) -> Cost {
        let ((rows, variables), nodes) = (self.values.shape(), self.study.recording.nodes.len());
        let gappy = (0..variables).filter(|&variable| self.study.gaps.in_variable(variable)).count();
        let (fits, columns) = match task {
            0 => (usize::from(self.most > 1) * (1 + gappy), variables * (1 + self.most)),
            _ => (NODES_PER_TASK.min(nodes), variables.div_ceil(nodes) * (1 + OWN_ORDER)),
        };
        let (rows, size) = (rows as f64, columns as f64);
        let seconds = fits as f64 * (1e-9 * rows * size + 2.0 * (rows + 3.0 * size) * size * size / Cost::FLOPS);
        Cost { seconds, bytes: (fits.min(1) * 8 * columns * (4 * columns + 2048)) as u64 }
    }

    fn shared_bytes(&self) -> u64 {
        size_of_val(self.values.as_slice()) as u64
    }

    fn run(&self, task: usize) -> Result<Vec<usize>, Fault> {
        let (Self { study, values, most }, recording) = (self, &self.study.recording);
        Ok(match task.checked_sub(1) {
            None => vec![best_order(study, values, &recording.nodes, *most)],
            Some(run) => {
                let nodes = (run * NODES_PER_TASK..recording.nodes.len()).take(NODES_PER_TASK);
                nodes.map(|node| own_order(study, values, node)).collect()
            }
        })
    }

    fn combine(&self, parts: Parts<Vec<usize>>) -> Result<Self::Output, Fault> {
        let orders = parts.all()?.concat();
        // Own memory that the model lacks would be credited to any source that the target drives.
        Ok((orders[0], orders[1..].iter().map(|&own| own.max(orders[0])).collect()))
    }
}
