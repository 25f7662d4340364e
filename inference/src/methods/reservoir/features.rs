//! What each variable offers to the models: its value and the leading components of two small reservoirs.
//!
//! All variables drive copies of the same reservoirs, and each drives its own, so a feature belongs to one variable.

use super::constants::CONSTANTS;
use super::stretches::Stretches;
use super::window::Window;
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Matrix, Seed};
use reslink_numerics::vectors::{dot, order_statistics, update};
use reslink_numerics::{MatRef, gram, product, symmetric_eigen, tanh_in_place, view, with_simd};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The standardised variable.
pub const VALUE: Range<usize> = 0..1;
/// Smooth nonlinear functions of the value, from units without memory.
pub const BEND: Range<usize> = 1..4;
/// The value and its latest change with outliers softened, as factors of products.
pub const LEVEL: Range<usize> = 4..5;
pub const MOTION: Range<usize> = 4..6;
/// What of a target's state may scale a source's effect: its motion and two reservoir components.
pub const GATE: Range<usize> = 4..8;

/// The value, its bends and its motion, without their drift.
pub const STEADY: Range<usize> = 8..14;
pub const RUNNING_MEAN: usize = 14;

/// Finer functions of the value than those of [`BEND`].
pub fn fine() -> Range<usize> {
    RUNNING_MEAN + 1..RUNNING_MEAN + 1 + CONSTANTS.fine_components
}

/// Nonlinear functions of the recent past, from the recurrent reservoir.
pub fn memory() -> Range<usize> {
    fine().end..fine().end + CONSTANTS.memory_components
}

pub fn fine_memory() -> Range<usize> {
    memory().end..memory().end + CONSTANTS.fine_memory_components
}

pub fn count() -> usize {
    fine_memory().end
}

/// A component with less variance than this is rounding, as all are for a variable with two values.
const NEGLIGIBLE: f64 = 1e-11;
/// What a unit passes on has faded after so many others.
const FADING_UNITS: usize = 8;
/// The span of a drift is at most this share of the rows at hand, so that its persistence can be measured.
const LONGEST_DRIFT: f64 = 0.05;

/// What turns one variable into its features.
#[derive(Default, Serialize, Deserialize)]
pub struct Readouts {
    /// Of the units without memory, at evenly spaced quantiles.
    thresholds: Vec<f64>,
    /// The root mean square of the change from row to row.
    change: f64,
    /// Column by component: for the motion, for the bends, and for the ring.
    weights: [Matrix; 3],
}

/// What all variables share.
pub struct Reservoirs<'a> {
    /// For each unit of a ring in which each feeds the next: its weights on the value and on the change, and its bias.
    ring: Vec<[f64; 3]>,
    window: &'a Window,
    stretches: &'a Stretches,
}

impl<'a> Reservoirs<'a> {
    pub fn new(seed: Seed, window: &'a Window, stretches: &'a Stretches) -> Self {
        let mut stream = seed.stream("reservoir ring", &[]);
        let scales = [CONSTANTS.input_scales[0], CONSTANTS.input_scales[1], 1.0];
        let unit = |_| scales.map(|scale| scale * stream.sample::<f64, _>(StandardNormal));
        Self { ring: (0..CONSTANTS.ring_units).map(unit).collect(), window, stretches }
    }

    /// Also returns the features of `values`, which are standardised.
    pub fn fit(&self, values: &[f64]) -> (Readouts, Vec<f32>) {
        let (units, changes) = (CONSTANTS.static_units, self.changes(values));
        let ranks = Vec::from_iter((0..units).map(|unit| (2 * unit + 1) * values.len() / (2 * units)));
        let thresholds = order_statistics(values, &ranks);
        let change = (dot(&changes, &changes) / changes.len() as f64).sqrt();
        let (readouts, mut weights) =
            (Readouts { thresholds, change, ..Readouts::default() }, <[Matrix; 3]>::default());
        let features = self.describe(values, &readouts, |readout, columns, components| {
            weights[readout] = Components::fit(components, columns);
            product(columns, view(&weights[readout]))
        });
        (Readouts { weights, ..readouts }, features)
    }

    /// [`count`] columns, one after the other. Single precision halves the method's memory.
    pub fn features(&self, values: &[f64], readouts: &Readouts) -> Vec<f32> {
        self.describe(values, readouts, |readout, columns, _| product(columns, view(&readouts.weights[readout])))
    }

    /// `read` gives the components of some columns, of which the first is constant.
    fn describe(
        &self,
        values: &[f64],
        readouts: &Readouts,
        mut read: impl FnMut(usize, MatRef<f64>, &[Components]) -> Matrix,
    ) -> Vec<f32> {
        let (rows, changes) = (values.len(), self.changes(values));
        let mut read = |readout, columns: &[f64], components: &[Components]| {
            read(readout, MatRef::from_column_major_slice(columns, rows, columns.len() / rows), components)
        };
        let mut columns = Vec::with_capacity((self.ring.len().max(readouts.thresholds.len()) + 9) * rows);
        columns.extend(std::iter::repeat_n(1.0, rows).chain(values.iter().copied()).chain(changes.iter().copied()));
        let change = read(0, &columns, &[Components { of: 2..3, beyond: 1..2, count: 1 }]);
        let mut motion = Vec::from_iter(values.iter().chain(change.as_slice()).map(|at| at / CONSTANTS.soft_limit));
        tanh_in_place(&mut motion);
        motion.iter_mut().for_each(|value| *value *= CONSTANTS.soft_limit);

        columns.truncate(2 * rows);
        for threshold in &readouts.thresholds {
            columns.extend(values.iter().map(|value| CONSTANTS.static_gain * (value - threshold)));
        }
        tanh_in_place(&mut columns[2 * rows..]);
        let bends = Components { of: 2..columns.len() / rows, beyond: 1..2, count: BEND.len() + fine().len() };
        let bends = read(1, &columns, &[bends]);
        let (bends, finer) = bends.as_slice().split_at(BEND.len() * rows);

        columns.truncate(2 * rows);
        (1..self.window.own.min(3)).for_each(|lag| columns.extend(self.earlier(values, lag)));
        columns.extend_from_slice(bends);
        let known = 1..columns.len() / rows;
        columns.extend_from_slice(&motion);
        self.drive(&mut columns, values, &changes, readouts.change);
        let states = known.end + MOTION.len()..columns.len() / rows;
        let gates =
            Components { of: states.clone(), beyond: known.end..states.start, count: GATE.len() - MOTION.len() };
        let memory = Components { of: states, beyond: known, count: memory().len() + fine_memory().len() };
        let of_ring = read(2, &columns, &[gates, memory]);
        let (gates, memory) = of_ring.as_slice().split_at((GATE.len() - MOTION.len()) * rows);

        let mut features = Vec::with_capacity(count() * rows);
        let mut add = |part: &[f64]| features.extend(part.iter().map(|&value| value as f32));
        [values, bends, &motion, gates].into_iter().for_each(&mut add);
        let drifting = [values, bends, &motion].into_iter().flat_map(|part| part.chunks(rows));
        drifting.for_each(|feature| add(&self.without_drift(feature)));
        let running_mean = self.leaky(values, 1.0 - (CONSTANTS.slow_span as f64).recip(), 1.0);
        [&running_mean, finer, memory].into_iter().for_each(add);
        features
    }

    /// At the start of a segment the first value stands in for those before it. Models leave those rows out.
    fn earlier(&self, values: &[f64], lag: usize) -> impl Iterator<Item = f64> {
        self.stretches.age.iter().enumerate().map(move |(row, &age)| values[row - lag.min(age as usize)])
    }

    fn changes(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(self.earlier(values, self.window.own.min(2) - 1)).map(|(now, before)| now - before).collect()
    }

    /// Appends the ring's states, which start afresh in each segment. A unit's whole course follows from that of the
    /// one before it, so the last few are run first, to close the ring.
    fn drive(&self, states: &mut Vec<f64>, values: &[f64], changes: &[f64], spread: f64) {
        let (rows, fading) = (values.len(), FADING_UNITS.min(self.ring.len()));
        let recurrence = self.stretches.age.iter().map(|&age| f64::from(age > 0) * CONSTANTS.spectral_radius);
        let (recurrence, mut state, mut before) = (Vec::from_iter(recurrence), vec![0.0; rows], vec![0.0; rows + 1]);
        for (step, unit) in self.ring[self.ring.len() - fading..].iter().chain(&self.ring).enumerate() {
            let [on_value, on_change, bias] = [unit[0], unit[1] / spread.max(f64::MIN_POSITIVE), unit[2]];
            let inputs = values.iter().zip(changes).zip(recurrence.iter().zip(&before));
            with_simd(
                #[inline(always)]
                || {
                    for (state, ((value, change), (recurrence, before))) in state.iter_mut().zip(inputs) {
                        *state = on_value * value + on_change * change + bias + recurrence * before;
                    }
                },
            );
            tanh_in_place(&mut state);
            before[1..].copy_from_slice(&state);
            states.extend_from_slice(if step < fading { &[] } else { &state });
        }
    }

    /// The feature less as much of its trailing mean as persists, at unit variance.
    ///
    /// Two unlinked series that wander slowly look linked to any regression (Granger and Newbold's spurious regression).
    /// A probe that forgets quickly does not share their wandering, and is still a function of the source's past.
    fn without_drift(&self, feature: &[f64]) -> Vec<f64> {
        let (rows, trials) = (feature.len(), self.stretches.trials());
        let span = (CONSTANTS.drift_span * self.stretches.of_all as f64).min(LONGEST_DRIFT * rows as f64).max(2.0);
        let mut trailing = self.leaky(feature, 1.0 - span.recip(), span.recip());
        for segment in &self.stretches.segments {
            trailing.copy_within(segment.rows.start..segment.rows.end - 1, segment.rows.start + 1);
        }
        // Many trials cannot wander together, unless they were cut from one recording and the drift outlasts them.
        let apart = span as usize + if trials >= CONSTANTS.many_trials { rows / trials } else { 0 };
        let (later, earlier) = (&feature[apart..], &trailing[..rows - apart]);
        let (shared, total) = (dot(later, earlier), dot(earlier, earlier).max(f64::MIN_POSITIVE));
        let persistence = (shared / total / CONSTANTS.persistent).clamp(0.0, 1.0);
        update(&mut trailing, feature, move |trailing, value| value - persistence * trailing);
        let scale = (dot(&trailing, &trailing) / rows as f64).sqrt().max(f64::MIN_POSITIVE).recip();
        trailing.iter_mut().for_each(|value| *value *= scale);
        trailing
    }

    /// A unit that keeps a share of its state and gains one of each value. In a segment it starts at the first value.
    fn leaky(&self, values: &[f64], kept: f64, gained: f64) -> Vec<f64> {
        let mut states = values.to_vec();
        for segment in &self.stretches.segments {
            let mut state = values[segment.rows.start];
            for value in &mut states[segment.rows.start + 1..segment.rows.end] {
                state = kept * state + gained * *value;
                *value = state;
            }
        }
        states
    }
}

/// So many leading principal components, at unit variance, of what some columns leave unexplained of others.
struct Components {
    of: Range<usize>,
    beyond: Range<usize>,
    count: usize,
}

impl Components {
    /// Column by component. The first column is constant.
    fn fit(all: &[Self], columns: MatRef<f64>) -> Matrix {
        let moments = gram(columns) / columns.nrows() as f64;
        let means = moments.columns(0, 1).into_owned();
        let covariance = moments - &means * means.transpose();
        let part = |rows: &Range<usize>, columns: &Range<usize>| covariance.view_range(rows.clone(), columns.clone());
        let (mut weights, mut first) = (Matrix::zeros(means.len(), all.iter().map(|some| some.count).sum()), 0);
        for Self { of, beyond, count } in all {
            let known = whitening(&part(beyond, beyond).into_owned(), beyond.len());
            let overlap = known.tr_mul(&part(beyond, of));
            let axes = whitening(&(part(of, of) - overlap.tr_mul(&overlap)), *count);
            weights.view_range_mut(beyond.clone(), first..first + count).copy_from(&-(known * overlap * &axes));
            weights.view_range_mut(of.clone(), first..first + count).copy_from(&axes);
            first += count;
        }
        let offsets = -means.tr_mul(&weights);
        weights.set_row(0, &offsets.row(0));
        weights
    }
}

/// The `count` leading eigenvectors, scaled to give unit variance, with signs that do not hang on rounding.
fn whitening(covariance: &Matrix, count: usize) -> Matrix {
    let mut axes = Matrix::zeros(covariance.nrows(), count);
    if let Some((variances, vectors)) = symmetric_eigen(view(covariance)) {
        let leading =
            variances.iter().enumerate().rev().take(count).take_while(|(_, variance)| **variance > NEGLIGIBLE);
        for (axis, (index, variance)) in leading.enumerate() {
            axes.set_column(axis, &(vectors.column(index) / variance.sqrt().copysign(vectors[(0, index)])));
        }
    }
    axes
}
