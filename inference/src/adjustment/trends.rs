//! Baselines and drifts, as orthogonal polynomials in each trial. A reset of the level cuts a trial in two.
//!
//! The energy of a drift ends at a low degree, and above it lies the flat floor of a process with a short memory. That
//! of a random walk, a slow process or a relaxation falls off gradually, so the next degrees hold most of what is left.

use super::trace::{Trace, is_significant, mean, recorded};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Enough for a decay to a thousandth.
const HIGHEST_DEGREE: usize = 8;
/// The floor is measured on this many terms.
const FLOOR_TERMS: usize = 16;
/// Memory is short if those terms hold less than this share of what the lower ones leave.
const SHORT_MEMORY: f64 = 1.0 / 3.0;
/// For a drift to be told from the floor.
const FEWEST_ROWS: usize = 100;
/// However many trials make a smaller ratio significant, baselines have this many times the floor's energy.
const PROMINENCE: f64 = 3.0;

/// What is subtracted has an error of its own, which breaks a nearly exact law. Its variance may be this many times
/// the variable's roughness.
const TOLERATED_ERROR: f64 = 5.0;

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
        let expand = |rows: Range<usize>| Expansion::of(&mut trace.values[rows].to_vec(), HIGHEST_DEGREE + FLOOR_TERMS);
        let trials: Vec<Expansion> =
            trace.stretches(resets).into_iter().map(expand).filter(|trial| trial.rows > 0).collect();
        let terms = FLOOR_TERMS.div_ceil(trials.len().max(1)).max(2);
        let slow: f64 = trials.iter().map(|trial| trial.energies.iter().skip(1).take(terms).sum::<f64>()).sum();
        // In trials of a few rows even white noise has much of its variance there.
        let of_noise = terms as f64 / mean(trials.iter().map(|trial| trial.rows as f64 - 1.0));
        let slowness =
            slow / trials.iter().map(|trial| trial.beyond(0)).sum::<f64>() / (2.0 * of_noise).clamp(SHORT_MEMORY, 0.5);
        let weighted = |of: &dyn Fn(f64) -> f64| trials.iter().map(|t| t.rows as f64 * of(t.mean)).sum::<f64>();
        let (centre, count) = (weighted(&|mean| mean) / weighted(&|_| 1.0), trials.len() as f64);
        let ratio = weighted(&|mean| (mean - centre).powi(2)) / (count - 1.0) / (slow / (count * terms as f64));
        let tolerated = TOLERATED_ERROR * trace.roughness();
        let baselines = slowness < 1.0
            && slow / terms as f64 / weighted(&|_| 1.0) <= tolerated
            && ratio >= PROMINENCE
            && is_significant(ratio, count - 1.0, count * terms as f64, level);
        Self { drift: drift(&trials, tolerated, level), baselines, slowness }
    }
}

fn drift(trials: &[Expansion], tolerated: f64, level: f64) -> Option<usize> {
    let long = || trials.iter().filter(|trial| trial.rows >= FEWEST_ROWS);
    let energy = |degree: usize| mean(long().map(|trial| trial.energies[degree]));
    let floor = mean((1..=FLOOR_TERMS).map(|term| energy(HIGHEST_DEGREE + term)));
    let left = mean(long().map(|trial| trial.beyond(HIGHEST_DEGREE)));
    // The freedom of one trial, since many would make the slope of any spectrum significant.
    let stands_out = |&degree: &usize| is_significant(energy(degree) / floor, 1.0, FLOOR_TERMS as f64, level);
    let highest = (1..=HIGHEST_DEGREE).rfind(stands_out).filter(|_| floor * (FLOOR_TERMS as f64) < SHORT_MEMORY * left);
    // The next terms are too weak to show in one variable, but not to link several.
    highest
        .map(|degree| degree + 2)
        .filter(|&degree| degree as f64 * floor <= tolerated * mean(long().map(|trial| trial.rows as f64)))
}

/// Subtracts from each trial its polynomial of this degree, or its mean if it is too short for a drift.
pub(super) fn remove(trace: &mut Trace, resets: &[usize], degree: usize) {
    for rows in trace.stretches(resets) {
        let values = &mut trace.values[rows];
        let degree = if recorded(values).count() >= FEWEST_ROWS { degree } else { 0 };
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
