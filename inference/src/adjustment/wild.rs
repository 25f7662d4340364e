//! Single values that the system cannot have made, and sudden changes of level.

use super::constants::CONSTANTS;
use super::trace::{quantile, recorded};
use reslink_common::Segment;
use reslink_numerics::vectors::{order_statistics, sum_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The rows at which one variable does something sudden.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Jumps {
    /// It leaves for one row, further than its tail reaches, and comes back.
    pub(super) wild: Vec<usize>,
    /// A jump of any kind begins, if jumps are rare.
    onsets: Vec<usize>,
    /// Those of them after which the level stays changed, as when a bleached dye has recovered.
    pub(super) resets: Vec<usize>,
}

impl Jumps {
    pub(super) fn find(column: &[f64], segments: &[Segment]) -> Self {
        if is_calm(column, segments) {
            return Self::default();
        }
        let known = |segment: &Segment| {
            let mut rows = Vec::from_iter(segment.rows.clone());
            rows.retain(|&row| !column[row].is_nan());
            rows
        };
        let runs: Vec<Vec<usize>> = segments.iter().map(known).filter(|run| run.len() >= 3).collect();
        let mut steps = Vec::with_capacity(column.len());
        runs.iter().for_each(|run| steps.extend(run.windows(2).map(|pair| (column[pair[1]] - column[pair[0]]).abs())));
        if steps.is_empty() {
            return Self::default();
        }
        let (jump, most) = (
            CONSTANTS.jump * order_statistics(&steps, &[9 * steps.len() / 10])[0],
            CONSTANTS.rare_count.max((CONSTANTS.rare_share * steps.len() as f64) as usize),
        );
        if jump == 0.0 {
            return Self::default();
        }
        let (mut spikes, mut onsets, mut suspect_steps, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for run in &runs {
            let own = &steps[first..][..run.len() - 1];
            for (at, &row) in run.iter().enumerate().filter(|(at, _)| own[at.saturating_sub(1)] > jump) {
                // At either end the two nearest values stand in for those on both sides.
                let middle = at.clamp(1, run.len() - 2);
                let [a, b] =
                    [middle - 1, middle + 1].map(|other| column[run[if other == at { middle } else { other }]]);
                let height = (column[row] - a.max(b)).max(a.min(b) - column[row]);
                let is_spike = height > jump && (a - b).abs() <= jump;
                spikes.extend(is_spike.then_some((row, height)));
                if is_spike && height > 2.0 * jump {
                    suspect_steps.extend([at.saturating_sub(1), at.min(own.len() - 1)].map(|step| first + step));
                }
                onsets.extend((at > 1 && own[at - 2] <= jump).then_some(row));
            }
            first += own.len();
        }
        onsets.truncate(if onsets.len() <= most { most } else { 0 });
        let level = |rows: Option<&[f64]>| {
            Some(quantile(Some(&mut Vec::from_iter(recorded(rows?))).filter(|known| !known.is_empty())?, 0.5))
        };
        let shift = |row: usize| {
            Some(
                level(column.get(row..row + CONSTANTS.level_rows))?
                    - level(column.get(row.checked_sub(CONSTANTS.level_rows)?..row))?,
            )
        };
        let resets = onsets.iter().copied().filter(|&row| shift(row).is_some_and(|shift| shift.abs() > jump)).collect();
        // The tail is measured without the spikes that could be wild.
        suspect_steps.dedup();
        suspect_steps.iter().rev().for_each(|&step| _ = steps.swap_remove(step));
        if spikes.len() > most || steps.is_empty() || suspect_steps.is_empty() {
            return Self { wild: Vec::new(), onsets, resets };
        }
        let [usual, high] = [0.9, 0.99].map(|share| quantile(&mut steps, share));
        let reach = high * (high / usual).powf(CONSTANTS.tail_decades);
        Self {
            wild: spikes.iter().filter(|spike| spike.1 > reach.max(2.0 * jump)).map(|spike| spike.0).collect(),
            onsets,
            resets,
        }
    }
}

/// Whether it has no gap and plainly no jump, since over a tenth of its steps are within a jump's factor of the largest.
fn is_calm(column: &[f64], segments: &[Segment]) -> bool {
    let pieces = || segments.iter().map(|segment| &column[segment.rows.clone()]).filter(|piece| piece.len() >= 3);
    let total = |term: &dyn Fn(&[f64], &[f64]) -> f64| {
        pieces().map(|piece| term(&piece[1..], &piece[..piece.len() - 1])).sum::<f64>()
    };
    let steps = pieces().flat_map(|piece| piece.windows(2).map(|pair| (pair[1] - pair[0]).abs().to_bits()));
    // The bits of NaN are above those of any number.
    let bar = f64::from_bits(steps.max().unwrap_or_default()) / CONSTANTS.jump;
    total(&|a, b| sum_of(a, b, move |a, b| f64::from((a - b).abs() > bar))) > 0.1 * total(&|a, _| a.len() as f64) + 1.0
}

/// For each variable its wild rows, unless they lead or follow the jumps of another.
pub(super) fn unechoed(variables: &[&Jumps]) -> Vec<Vec<usize>> {
    let mut onsets: Vec<(usize, usize)> = variables
        .iter()
        .zip(0..)
        .flat_map(|(jumps, other)| jumps.onsets.iter().map(move |&row| (row, other)))
        .collect();
    onsets.sort_unstable();
    let judge = |(variable, Jumps { wild, .. }): (usize, &Jumps)| {
        let mut echoes = BTreeMap::new();
        for &row in wild {
            let near = onsets[onsets.partition_point(|onset| onset.0 + CONSTANTS.longest_echo < row)..].iter();
            for &(at, other) in near.take_while(|onset| onset.0 <= row + CONSTANTS.longest_echo) {
                *echoes.entry((other, at.wrapping_sub(row))).or_insert(0) +=
                    usize::from(other != variable && at != row);
            }
        }
        let is_signal = echoes.values().any(|&count| count >= CONSTANTS.fewest_echoes.max(wild.len() / 4));
        if is_signal { Vec::new() } else { wild.clone() }
    };
    variables.iter().copied().enumerate().map(judge).collect()
}
