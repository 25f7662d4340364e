//! What each variable offers to the models: its value and the leading components of two small reservoirs.
//!
//! All variables drive copies of the same reservoirs, and each drives its own, so a feature belongs to one variable.

use super::constants::CONSTANTS;
use super::window::Window;
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Matrix, Seed};
use reslink_numerics::vectors::sum;
use reslink_numerics::{gram, product, symmetric_eigen, tanh_in_place, view};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::ops::Range;

/// The standardised variable.
pub(super) const VALUE: Range<usize> = 0..1;
/// Smooth nonlinear functions of the value, from units without memory.
pub(super) const BEND: Range<usize> = 1..4;
/// The value and its latest change with outliers softened, as factors of products.
pub(super) const LEVEL: Range<usize> = 4..5;
pub(super) const MOTION: Range<usize> = 4..6;
/// What of a target's state may scale a source's effect: its motion and two reservoir components.
pub(super) const GATE: Range<usize> = 4..8;

/// Finer functions of the value than those of [`BEND`].
pub(super) fn fine() -> Range<usize> {
    GATE.end..GATE.end + CONSTANTS.fine_components
}

/// Nonlinear functions of the recent past, from the recurrent reservoir.
pub(super) fn memory() -> Range<usize> {
    fine().end..fine().end + CONSTANTS.memory_components
}

pub(super) fn fine_memory() -> Range<usize> {
    memory().end..memory().end + CONSTANTS.fine_memory_components
}

pub(super) fn count() -> usize {
    fine_memory().end
}

/// A component with less variance than this is rounding, as all are for a variable with two values.
const NEGLIGIBLE: f64 = 1e-11;

/// For each variable, [`count`] columns over all rows. Single precision halves the method's memory.
pub(super) struct Features {
    columns: Vec<Vec<f32>>,
    rows: usize,
}

impl Features {
    pub fn new(columns: Vec<Vec<f32>>) -> Self {
        Self { rows: columns.first().map_or(0, Vec::len) / count(), columns }
    }

    pub fn variables(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, variable: usize, feature: usize) -> &[f32] {
        &self.columns[variable][feature * self.rows..][..self.rows]
    }
}

/// What turns one variable's reservoir states into its features.
#[derive(Serialize, Deserialize)]
pub(super) struct Readouts([Readout; 4]);

impl Readouts {
    /// Also returns the features of `values`, which are standardised.
    pub fn fit(values: &[f64], window: &Window, ring: &Ring) -> (Self, Vec<f32>) {
        let mut readouts: [Readout; 4] = Default::default();
        let mut unfitted = readouts.iter_mut();
        let columns = describe(values, window, ring, |states, known, count| {
            let readout = unfitted.next().expect("there are four read-outs");
            *readout = Readout::fit(states, known, count);
            readout.apply(states, known)
        });
        (Self(readouts), columns)
    }

    /// The same features as [`fit`](Self::fit) gave.
    pub fn apply(&self, values: &[f64], window: &Window, ring: &Ring) -> Vec<f32> {
        let mut readouts = self.0.iter();
        describe(values, window, ring, |states, known, _| {
            readouts.next().expect("there are four read-outs").apply(states, known)
        })
    }
}

/// `leading` gives so many principal components of what the second columns leave unexplained of the first.
fn describe(
    values: &[f64],
    window: &Window,
    ring: &Ring,
    mut leading: impl FnMut(&Centred, &Centred, usize) -> Matrix,
) -> Vec<f32> {
    let rows = values.len();
    // At the start of a segment the first value stands in for those before it. Models leave those rows out.
    let past = Matrix::from_fn(rows, window.own.min(3), |row, lag| values[row - lag.min(window.age[row])]);
    let value = past.columns(0, 1).into_owned();
    let change = &value - past.columns(past.ncols().min(2) - 1, 1);
    let level = Centred::new(value.clone());
    let mut motion = beside(&[&value, &leading(&Centred::new(change.clone()), &level, 1)]);
    motion /= CONSTANTS.soft_limit;
    tanh_in_place(motion.as_mut_slice());
    motion *= CONSTANTS.soft_limit;

    let bends = leading(&Centred::new(steps(values)), &level, BEND.len() + fine().len());
    let [bends, finer] = [0..BEND.len(), BEND.len()..bends.ncols()].map(|part| bends.columns_range(part).into_owned());
    let states = Centred::new(ring.drive(values, change.as_slice(), &window.age));
    let gates = leading(&states, &Centred::new(motion.clone()), GATE.len() - MOTION.len());
    let known = beside(&[&past, &bends]);
    let memory = leading(&states, &Centred::new(known), memory().len() + fine_memory().len());
    let mut columns = Vec::with_capacity(count() * rows);
    for part in [value, bends, motion, gates, finer, memory] {
        columns.extend(part.as_slice().iter().map(|&value| value as f32));
    }
    columns
}

/// Units without memory, whose thresholds sit at evenly spaced quantiles. Time by unit.
fn steps(values: &[f64]) -> Matrix {
    let (mut sorted, count) = (values.to_vec(), CONSTANTS.static_units);
    sorted.sort_unstable_by(f64::total_cmp);
    let mut states = Matrix::zeros(values.len(), count);
    for (unit, column) in states.as_mut_slice().chunks_mut(values.len()).enumerate() {
        let threshold = sorted[(2 * unit + 1) * values.len() / (2 * count)];
        column.iter_mut().zip(values).for_each(|(state, value)| *state = CONSTANTS.static_gain * (value - threshold));
    }
    tanh_in_place(states.as_mut_slice());
    states
}

/// A reservoir in which each unit feeds the next.
pub(super) struct Ring {
    /// For each unit, its weights on the value and on the change, and its bias.
    units: Vec<[f64; 3]>,
}

impl Ring {
    pub fn new(seed: Seed) -> Self {
        let mut stream = seed.stream("reservoir ring", &[]);
        let scales = [CONSTANTS.input_scales[0], CONSTANTS.input_scales[1], 1.0];
        Self {
            units: (0..CONSTANTS.ring_units)
                .map(|_| scales.map(|scale| scale * stream.sample::<f64, _>(StandardNormal)))
                .collect(),
        }
    }

    /// The states, time by unit. They start afresh in each segment.
    fn drive(&self, values: &[f64], changes: &[f64], age: &[usize]) -> Matrix {
        let spread = (changes.iter().map(|change| change * change).sum::<f64>() / changes.len() as f64).sqrt();
        let units = self.units.len();
        let (mut states, mut previous) = (Matrix::zeros(units, values.len()), vec![0.0; units]);
        for (row, state) in states.as_mut_slice().chunks_mut(units).enumerate() {
            let (value, change) = (values[row], changes[row] / spread.max(f64::MIN_POSITIVE));
            let recurrence = if age[row] == 0 { 0.0 } else { CONSTANTS.spectral_radius };
            for ((state, unit), previous) in state.iter_mut().zip(&self.units).zip(&previous) {
                *state = unit[0] * value + unit[1] * change + unit[2] + recurrence * previous;
            }
            tanh_in_place(state);
            previous[0] = state[units - 1];
            previous[1..].copy_from_slice(&state[..units - 1]);
        }
        states.transpose()
    }
}

struct Centred {
    columns: Matrix,
    covariance: OnceCell<Matrix>,
}

impl Centred {
    fn new(mut columns: Matrix) -> Self {
        centre(&mut columns);
        Self { columns, covariance: OnceCell::new() }
    }

    fn covariance(&self) -> &Matrix {
        self.covariance.get_or_init(|| gram(view(&self.columns)) / self.columns.nrows() as f64)
    }

    fn times(&self, weights: &Matrix) -> Matrix {
        product(view(&self.columns), view(weights))
    }
}

/// The leading principal components, at unit variance, of what some known columns leave unexplained of the states.
#[derive(Default, Serialize, Deserialize)]
struct Readout {
    axes: Matrix,
    /// The known columns' whitening, and the components' loadings on the result.
    whitening: Matrix,
    loadings: Matrix,
}

impl Readout {
    fn fit(states: &Centred, known: &Centred, count: usize) -> Self {
        let of_known = whitening(known.covariance(), known.columns.ncols());
        let known = known.times(&of_known);
        let overlap = product(view(&known).transpose(), view(&states.columns)) / known.nrows() as f64;
        let axes = whitening(&(states.covariance() - overlap.tr_mul(&overlap)), count);
        Self { loadings: overlap * &axes, axes, whitening: of_known }
    }

    fn apply(&self, states: &Centred, known: &Centred) -> Matrix {
        states.times(&self.axes) - product(view(&known.times(&self.whitening)), view(&self.loadings))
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

pub(super) fn centre(columns: &mut Matrix) {
    let rows = columns.nrows();
    for column in columns.as_mut_slice().chunks_mut(rows) {
        let mean = sum(column) / rows as f64;
        column.iter_mut().for_each(|value| *value -= mean);
    }
}

fn beside(parts: &[&Matrix]) -> Matrix {
    let values = parts.iter().map(|part| part.as_slice()).collect::<Vec<_>>().concat();
    Matrix::from_vec(parts[0].nrows(), parts.iter().map(|part| part.ncols()).sum(), values)
}
