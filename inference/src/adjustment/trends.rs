//! Baselines and drifts, as orthogonal polynomials in each trial. A reset of the level cuts a trial in two.
//!
//! The energy of a drift ends at a low degree, and above it lies the flat floor of a process with a short memory. That
//! of a random walk, a slow process or a relaxation falls off gradually, so the next degrees hold most of what is left.

use super::constants::CONSTANTS;
use super::trace::{Trace, is_significant, mean, recorded};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What one variable shows.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Trend {
    /// The degree of the polynomial that takes its drift out.
    pub(super) drift: Option<usize>,
    pub(super) baselines: bool,
    /// The variance in the slowest terms of trials, over the most that a short memory allows.
    pub(super) slowness: f64,
}

impl Trend {
    pub(super) fn find(trace: &Trace, resets: &[usize], level: f64) -> Self {
        let expand = |rows: Range<usize>| {
            Expansion::of(&mut trace.values[rows].to_vec(), CONSTANTS.highest_degree + CONSTANTS.floor_terms)
        };
        let trials: Vec<Expansion> =
            trace.stretches(resets).into_iter().map(expand).filter(|trial| trial.rows > 0).collect();
        let terms = CONSTANTS.floor_terms.div_ceil(trials.len().max(1)).max(2);
        let slow: f64 = trials.iter().map(|trial| trial.energies.iter().skip(1).take(terms).sum::<f64>()).sum();
        // In trials of a few rows even white noise has much of its variance there.
        let of_noise = terms as f64 / mean(trials.iter().map(|trial| trial.rows as f64 - 1.0));
        let slowness = slow
            / trials.iter().map(|trial| trial.beyond(0)).sum::<f64>()
            / (2.0 * of_noise).clamp(CONSTANTS.short_memory, 0.5);
        let weighted = |of: &dyn Fn(f64) -> f64| trials.iter().map(|t| t.rows as f64 * of(t.mean)).sum::<f64>();
        let (centre, count) = (weighted(&|mean| mean) / weighted(&|_| 1.0), trials.len() as f64);
        let ratio = weighted(&|mean| (mean - centre).powi(2)) / (count - 1.0) / (slow / (count * terms as f64));
        let tolerated = CONSTANTS.tolerated_error * trace.roughness();
        let baselines = slowness < 1.0
            && slow / terms as f64 / weighted(&|_| 1.0) <= tolerated
            && is_significant(ratio, count - 1.0, count * terms as f64, level);
        Self { drift: drift(&trials, tolerated, level), baselines, slowness }
    }
}

fn drift(trials: &[Expansion], tolerated: f64, level: f64) -> Option<usize> {
    let long = || trials.iter().filter(|trial| trial.rows >= CONSTANTS.drift_rows);
    let energy = |degree: usize| mean(long().map(|trial| trial.energies[degree]));
    let floor = mean((1..=CONSTANTS.floor_terms).map(|term| energy(CONSTANTS.highest_degree + term)));
    let left = mean(long().map(|trial| trial.beyond(CONSTANTS.highest_degree)));
    // The freedom of one trial, since many would make the slope of any spectrum significant.
    let stands_out = |&degree: &usize| is_significant(energy(degree) / floor, 1.0, CONSTANTS.floor_terms as f64, level);
    let highest = (1..=CONSTANTS.highest_degree)
        .rfind(stands_out)
        .filter(|_| floor * (CONSTANTS.floor_terms as f64) < CONSTANTS.short_memory * left);
    highest.filter(|&degree| degree as f64 * floor <= tolerated * mean(long().map(|trial| trial.rows as f64)))
}

/// Subtracts from each trial its polynomial of this degree, or its mean if it is too short for a drift.
pub(super) fn remove(trace: &mut Trace, resets: &[usize], degree: usize) {
    for rows in trace.stretches(resets) {
        let values = &mut trace.values[rows];
        let degree = if recorded(values).count() >= CONSTANTS.drift_rows { degree } else { 0 };
        Expansion::of(values, degree);
    }
}

/// One trial in the polynomials that are orthogonal on its recorded rows.
struct Expansion {
    rows: usize,
    mean: f64,
    /// The sum of squares along each degree, from 0.
    energies: Vec<f64>,
    rest: f64,
}

impl Expansion {
    /// Leaves in `values` what the polynomials up to `degree` do not explain.
    fn of(values: &mut [f64], degree: usize) -> Self {
        let known = || values.iter().enumerate().filter(|(_, value)| !value.is_nan());
        let (times, mut left): (Vec<f64>, Vec<f64>) =
            known().map(|(row, value)| (2.0 * row as f64 / values.len() as f64 - 1.0, *value)).unzip();
        let (rows, mean, mut energies) = (left.len(), mean(left.iter().copied()), Vec::new());
        // Stieltjes' three-term recurrence.
        let (mut before, mut now, mut last_norm) = (vec![0.0; rows], vec![1.0; rows], 1.0);
        for _ in 0..rows.min(degree + 1) {
            let (mut norm, mut moment, mut along) = (0.0, 0.0, 0.0);
            for ((now, time), left) in now.iter().zip(&times).zip(&left) {
                (norm, moment, along) = (norm + now * now, moment + now * now * time, along + now * left);
            }
            let (weight, shift, fall) = (along / norm, moment / norm, norm / last_norm);
            for (((before, now), time), left) in before.iter_mut().zip(&now).zip(&times).zip(&mut left) {
                *left -= weight * now;
                *before = (time - shift) * now - fall * *before;
            }
            energies.push(weight * along);
            (before, now, last_norm) = (now, before, norm);
        }
        values.iter_mut().filter(|value| !value.is_nan()).zip(&left).for_each(|(value, left)| *value = *left);
        Self { rows, mean, energies, rest: left.iter().map(|value| value * value).sum() }
    }

    /// The sum of squares that the polynomials up to `degree` leave.
    fn beyond(&self, degree: usize) -> f64 {
        self.rest + self.energies.iter().skip(degree + 1).sum::<f64>()
    }
}
