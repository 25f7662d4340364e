//! What the method's steps take, from their arithmetic.

use super::Form;
use super::echo::BLOCK;
use super::links::Jacobian;
use super::residual::MOST_ROWS;
use crate::significance::Null;
use reslink_tasks::Cost;

/// What one unit's step, and one connection's, take in the time of a matrix product's operations.
const UNIT_STEP: f64 = 200.0;
const CONNECTION_STEP: f64 = 60.0;
/// The same for taking one entry of a Jacobian into a mean.
const ENTRY: f64 = 30.0;
/// An absent link's sequential test stops after about this many surrogates, and about this share of links is present.
const EARLY_STOP: f64 = 150.0;
const PRESENT: f64 = 0.15;

/// Sizes, as numbers to calculate with.
pub(super) struct Work<'a> {
    method: &'a Jacobian,
    samples: f64,
    units: f64,
    variables: f64,
    outputs: f64,
    members: f64,
    /// The side of the Gram matrix.
    side: f64,
}

impl Jacobian {
    pub(super) fn work(&self) -> Work<'_> {
        let (samples, units) = (self.samples.count() as f64, self.settings.units as f64);
        let variables = self.study.recording.variables.len() as f64;
        let outputs = variables * self.samples.horizons.len() as f64;
        let side = if self.settings.ridge.is_some() { samples.min(units) } else { units };
        Work { method: self, samples, units, variables, outputs, members: self.settings.ensemble as f64, side }
    }
}

impl Work<'_> {
    fn run(&self) -> f64 {
        self.samples * self.units * (UNIT_STEP + CONNECTION_STEP * self.method.settings.degree)
    }

    fn fit(&self) -> f64 {
        self.run() + self.samples * self.units * (self.side + 2.0 * self.outputs) + self.side.powi(3) / 2.0
    }

    fn fit_and_score(&self) -> f64 {
        let sources = if self.method.settings.form == Form::Direct { 1.0 } else { self.variables };
        let row = self.outputs * (2.0 * self.units * sources + ENTRY * self.variables);
        self.fit() + self.run() + self.method.samples.window.len() as f64 * row
    }

    /// The share of the units that an average source has.
    fn source_units(&self) -> f64 {
        self.units / self.method.study.recording.nodes.len() as f64
    }

    fn statistic_rows(&self) -> f64 {
        self.method.samples.window.len().min(MOST_ROWS) as f64
    }

    /// The operations of a batch before its first surrogate, and for each surrogate.
    fn batch_operations(&self) -> (f64, f64) {
        if self.method.study.null != Some(Null::Residual) {
            return (0.0, self.members * self.fit_and_score());
        }
        let (own, flips) = (self.source_units(), self.method.flips.count as f64);
        let before = 2.0 * self.fit() + self.run() + 2.0 * own * self.units * (self.samples + self.side);
        let entries = self.statistic_rows() * own * self.variables / self.units;
        (
            self.members * before,
            self.members * self.outputs * (2.0 * own * (self.statistic_rows() + flips) + ENTRY * entries),
        )
    }

    /// Batches are long enough to repay their preparation, and short enough to spread over a cluster.
    pub fn batch_size(&self) -> usize {
        let (before, each) = self.batch_operations();
        ((4.0 * before).max(10.0 * Cost::FLOPS) / each).ceil() as usize
    }

    fn fit_bytes(&self) -> f64 {
        let dual_states = if self.samples < 1.2 * self.units { self.samples * self.units } else { 0.0 };
        8.0 * (self.side * self.side + dual_states + 2.0 * self.units * BLOCK as f64)
    }

    pub fn member(&self) -> Cost {
        let tuning = if self.method.settings.ridge.is_none() { 18.0 } else { 0.0 };
        let operations = self.fit_and_score() + tuning * self.units.powi(2) * (self.units / 2.0 + 4.0 * self.outputs);
        let jacobians = 16.0 * (self.variables.powi(2) * BLOCK as f64).min(4e6);
        let grams = if tuning > 0.0 { 3.0 } else { 1.0 };
        Cost { seconds: operations / Cost::FLOPS, bytes: (grams * self.fit_bytes() + jacobians) as u64 }
    }

    pub fn batch(&self, surrogates: usize) -> Cost {
        let ((before, each), mut drawn) = (self.batch_operations(), surrogates as f64);
        if self.method.study.testing.sequential && before > 0.0 {
            drawn = drawn.min(PRESENT * drawn + EARLY_STOP);
        }
        let terms = self.source_units() * (self.outputs * self.method.flips.count as f64 + self.statistic_rows());
        let bytes = self.fit_bytes() + 8.0 * (self.members * terms + 2.0 * self.samples * self.outputs);
        Cost { seconds: (before + drawn * each) / Cost::FLOPS, bytes: bytes as u64 }
    }

    pub fn shared_bytes(&self) -> u64 {
        let kept_members = if self.method.study.testing.surrogates > 0 { self.members } else { 0.0 };
        (8.0 * self.samples * (self.variables + self.outputs) + kept_members * self.fit_bytes()) as u64
    }
}
