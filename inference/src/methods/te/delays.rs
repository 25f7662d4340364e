//! `--lags auto`: how far back different nodes are still notably correlated.

use reslink_common::{Gaps, Matrix, Recording};
use reslink_numerics::{add_product, view, view_mut};
use reslink_tasks::{Cost, Fault, Parts, Stage};
use std::sync::{Arc, OnceLock};

const LONGEST: usize = 100;
const MOST_KEPT: usize = 6;
/// A delay is kept if it stands at least this share as far above the median as the best one.
const PROMINENCE: f64 = 0.5;

/// A task is one lag.
pub(super) struct DelaySearch {
    recording: Arc<Recording>,
    gaps: Arc<Gaps>,
    changes: OnceLock<Matrix>,
}

impl DelaySearch {
    pub fn new(recording: Arc<Recording>, gaps: Arc<Gaps>) -> Self {
        Self { recording, gaps, changes: OnceLock::new() }
    }
}

impl Stage for DelaySearch {
    type Part = f64;
    /// The longest notable delay.
    type Output = usize;

    fn task_count(&self) -> usize {
        (self.recording.rows() / self.recording.segments.len() / 4).clamp(1, LONGEST)
    }

    fn cost(&self, _: usize) -> Cost {
        let (rows, variables) = self.recording.values.shape();
        Cost {
            seconds: (2 * rows * variables * variables) as f64 / Cost::FLOPS,
            bytes: (8 * variables * variables) as u64,
        }
    }

    fn shared_bytes(&self) -> u64 {
        2 * size_of_val(self.recording.values.as_slice()) as u64
    }

    fn run(&self, task: usize) -> Result<f64, Fault> {
        Ok(cross_energy(
            &self.recording,
            self.changes.get_or_init(|| innovations(&self.recording, &self.gaps)),
            task + 1,
        ))
    }

    fn combine(&self, heights: Parts<f64>) -> Result<usize, Fault> {
        let heights = heights.all()?;
        let mut order: Vec<usize> = (0..heights.len()).collect();
        order.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
        let median = heights[order[heights.len() / 2]];
        let bar = median + PROMINENCE * (heights[order[0]] - median);
        let prominent = order.iter().take(MOST_KEPT).filter(|&&at| at == order[0] || heights[at] > bar);
        Ok(prominent.max().map_or(1, |at| at + 1))
    }
}

/// Each variable less what its previous value explains. Slow signals would otherwise correlate at every lag.
/// Covariates and gaps get 0.
fn innovations(recording: &Recording, gaps: &Gaps) -> Matrix {
    let values = recording.standardised();
    let mut changes = Matrix::zeros(values.nrows(), values.ncols());
    let rows: Vec<usize> = recording.interior(1, 0).into_iter().flatten().collect();
    for (variable, mut change) in (0..recording.covariates().start).zip(changes.column_iter_mut()) {
        let x = values.column(variable);
        let memory = rows.iter().map(|&row| x[row] * x[row - 1]).sum::<f64>() / rows.len().max(1) as f64;
        let recorded = rows.iter().filter(|&&row| !gaps.is_missing(variable, row));
        recorded.for_each(|&row| change[row] = x[row] - memory * x[row - 1]);
        change.try_normalize_mut(0.0);
    }
    changes
}

/// The sum of squared correlations at `lag` between the variables of different nodes.
fn cross_energy(recording: &Recording, changes: &Matrix, lag: usize) -> f64 {
    let mut correlation = Matrix::zeros(changes.ncols(), changes.ncols());
    for run in recording.interior(0, lag) {
        let from = |first| view(changes).subrows(first, run.len());
        add_product(view_mut(&mut correlation), from(run.start).transpose(), from(run.start + lag), 1.0);
    }
    for node in &recording.nodes {
        correlation.view_range_mut(node.variables.clone(), node.variables.clone()).fill(0.0);
    }
    correlation.norm_squared()
}
