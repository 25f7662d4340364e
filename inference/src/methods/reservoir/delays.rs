//! The search for long delays: which variable, how far back, agrees with what a model has left unexplained?

use super::ground::Ground;
use super::probes::INSTANT;
use crate::significance::chi_squared::neg_log_p;
use reslink_common::Matrix;
use reslink_numerics::vectors::dot;
use reslink_numerics::{product, view};

const LAGS_AT_ONCE: usize = 128;

pub(super) struct Delay {
    pub variable: usize,
    pub lag: usize,
    /// A rough figure, which ignores the model's other columns.
    pub neg_log_p: f64,
}

/// Each variable's likeliest delay, the likeliest first.
pub(super) fn search(ground: &Ground, weighted_residuals: &[f64]) -> Vec<Delay> {
    let (window, variables, rows) = (ground.window, ground.features.variables(), weighted_residuals.len());
    let variance = dot(weighted_residuals, weighted_residuals).max(f64::MIN_POSITIVE);
    // For each variable, the largest statistic and its lag: of the value alone, and of the value with its bends.
    let mut peaks = vec![[(0.0, 0); 2]; variables];
    for lags in window.searched().collect::<Vec<_>>().chunks(LAGS_AT_ONCE) {
        let mut advanced = Matrix::zeros(rows, lags.len());
        for (column, &lag) in advanced.as_mut_slice().chunks_mut(rows).zip(lags) {
            let later = weighted_residuals.iter().zip(&window.age).skip(lag - window.first);
            column.iter_mut().zip(later).for_each(|(out, (&value, &age))| *out = if age >= lag { value } else { 0.0 });
        }
        let sums = product(ground.probes.stored(INSTANT), view(&advanced));
        for (sums, &lag) in sums.column_iter().zip(lags) {
            for (variable, peaks) in peaks.iter_mut().enumerate() {
                let statistic = |feature: usize| sums[feature * variables + variable].powi(2) / variance;
                for (peak, found) in peaks.iter_mut().zip([statistic(0), (0..INSTANT.len()).map(statistic).sum()]) {
                    if found > peak.0 {
                        *peak = (found, lag);
                    }
                }
            }
        }
    }
    let likeliest = |(variable, [linear, bent]): (usize, [(f64, usize); 2])| {
        let (linear, bent) = ((neg_log_p(linear.0, 1), linear.1), (neg_log_p(bent.0, INSTANT.len()), bent.1));
        let (neg_log_p, lag) = if linear.0 >= bent.0 { linear } else { bent };
        Delay { variable, lag, neg_log_p }
    };
    let mut delays: Vec<Delay> =
        peaks.into_iter().enumerate().filter(|(variable, _)| ground.usable[*variable]).map(likeliest).collect();
    delays.sort_by(|a, b| b.neg_log_p.total_cmp(&a.neg_log_p));
    delays
}
