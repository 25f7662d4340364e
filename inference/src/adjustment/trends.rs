//! Baselines and drifts, as orthogonal polynomials in each trial. A reset of the level cuts a trial in two.
//!
//! The energy of a drift ends at a low degree, and above it lies the flat floor of a process with a short memory. That
//! of a random walk, a slow process or a relaxation falls off gradually, so the next degrees hold most of what is left.

use super::constants::CONSTANTS;
use super::trace::{Trace, is_significant, mean, mean_of, recorded};
use pulp::{Arch, Simd, WithSimd};
use reslink_numerics::vectors::sum;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Slow terms change so little within one of so many bins that the search needs only the bins' means.
const MOST_BINS: usize = 1024;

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
            let known = trace.values[rows.clone()].iter().map(|value| usize::from(!value.is_nan())).sum::<usize>();
            let (width, degree) = (known.div_ceil(MOST_BINS).max(1), CONSTANTS.highest_degree + CONSTANTS.floor_terms);
            Expansion::of(&trace.values[rows], degree, width).0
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
        let left = Expansion::of(values, degree, 1).1.into_iter().flat_map(|lanes| lanes.left);
        values.iter_mut().zip(left).filter(|(value, _)| !value.is_nan()).for_each(|(value, left)| *value = left);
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
    /// Of the means of `width` values at a time. Also returns what the polynomials up to `degree` leave of those.
    fn of(values: &[f64], degree: usize, width: usize) -> (Self, Vec<Lanes>) {
        // A gap, or a place beyond the end, has 0 in every polynomial. A bin weighs the root of its recorded rows.
        let (mut lanes, length) = (vec![Lanes::default(); values.len().div_ceil(width * LANES)], values.len() as f64);
        let (mut rows, mut total, mut between) = (0.0, 0.0, 0.0);
        for (bin, own) in values.chunks(width).enumerate() {
            let mut sums = [own.len() as f64, sum(own), (bin * width) as f64 + (own.len() - 1) as f64 / 2.0];
            if sums[1].is_nan() {
                let known = own.iter().zip(bin * width..).filter(|(value, _)| !value.is_nan());
                sums = [recorded(own).count() as f64, recorded(own).sum(), mean(known.map(|(_, row)| row as f64))];
            }
            let [count, sum, time] = sums;
            if count > 0.0 {
                let (lanes, at, root) = (&mut lanes[bin / LANES], bin % LANES, count.sqrt());
                (lanes.time[at], lanes.now[at], lanes.left[at]) = (2.0 * time / length - 1.0, root, sum / root);
                (rows, total, between) = (rows + count, total + sum, between + lanes.left[at].powi(2));
            }
        }
        let within = if width > 1 { (rows * mean_of(values, |value| value * value) - between).max(0.0) } else { 0.0 };
        let (mut sums, mut last_norm, mut energies) = (advance(&mut lanes, None), 1.0, Vec::new());
        for _ in 0..(rows as usize).min(degree + 1) {
            let [norm, moment, along] = sums;
            sums = advance(&mut lanes, Some([along / norm, moment / norm, norm / last_norm]));
            energies.push(along * along / norm);
            last_norm = norm;
        }
        let rest = within + lanes.iter().flat_map(|lanes| lanes.left).map(|left| left * left).sum::<f64>();
        (Self { rows: rows as usize, mean: total / f64::max(rows, 1.0), energies, rest }, lanes)
    }

    /// The sum of squares that the polynomials up to `degree` leave.
    fn beyond(&self, degree: usize) -> f64 {
        self.rest + self.energies.iter().skip(degree + 1).sum::<f64>()
    }
}

const LANES: usize = 8;

/// A few rows: their times, what is left of their values, and the last two polynomials.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes {
    time: [f64; LANES],
    left: [f64; LANES],
    before: [f64; LANES],
    now: [f64; LANES],
}

/// With the weight of the present polynomial and the two factors of Stieltjes' recurrence: takes it out and goes on to
/// the next. Returns that one's sums with itself, with itself times the time, and with what is left.
fn advance(rows: &mut [Lanes], step: Option<[f64; 3]>) -> [f64; 3] {
    Arch::new().dispatch(Advance(rows, step))
}

struct Advance<'a>(&'a mut [Lanes], Option<[f64; 3]>);

impl WithSimd for Advance<'_> {
    type Output = [f64; 3];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f64; 3] {
        let mut sums = [[0.0; LANES]; 3];
        for own in self.0 {
            for part in 0..LANES / S::F64_LANES {
                let [time, left, before, now] = [&mut own.time, &mut own.left, &mut own.before, &mut own.now]
                    .map(|all| &mut S::as_mut_simd_f64s(all).0[part]);
                if let Some([weight, shift, fall]) = self.1 {
                    *left = simd.sub_f64s(*left, simd.mul_f64s(simd.splat_f64s(weight), *now));
                    let next = simd.mul_f64s(simd.sub_f64s(*time, simd.splat_f64s(shift)), *now);
                    (*before, *now) = (*now, simd.sub_f64s(next, simd.mul_f64s(simd.splat_f64s(fall), *before)));
                }
                for (sums, other) in sums.iter_mut().zip([*now, simd.mul_f64s(*now, *time), *left]) {
                    let sum = &mut S::as_mut_simd_f64s(sums).0[part];
                    *sum = simd.add_f64s(*sum, simd.mul_f64s(*now, other));
                }
            }
        }
        sums.map(|lanes| lanes.iter().sum())
    }
}
