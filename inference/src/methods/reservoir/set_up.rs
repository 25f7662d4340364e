//! The stage that all targets share: it fits the read-outs of each variable's reservoirs.
//!
//! Its results are the read-outs, and not the features that they give, which are sixteen times the size of the data.
//! A process runs the reservoirs again for those variables that it did not fit itself.

use super::constants::CONSTANTS;
use super::features::{self, Features, Readouts, Ring};
use super::flips::MOST_BLOCKS;
use super::ground::Ground;
use super::probes::{self, Probes};
use super::shared_noise::SharedNoise;
use super::window::Window;
use crate::linear::innovations;
use crate::{Lags, Result, Study};
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_numerics::for_each;
use reslink_numerics::vectors::dot;
use reslink_tasks::{Cost, Fault, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

/// For one variable.
const FIXED_SECONDS: f64 = 4e-4;
const SECONDS_PER_ROW: f64 = 6e-7;
const BYTES_PER_ROW: usize = 1_500;
/// Variables share a task until it takes about this long.
const TASK_SECONDS: f64 = 0.01;
/// Typical needs of a target's model: for one pair of variables, and for each row.
const FLOPS_PER_ROW: f64 = 10_000.0;
const FLOPS_PER_DRAW: f64 = 15_000.0;
const MODEL_BYTES_PER_PAIR: usize = 130_000;
const MODEL_BYTES_PER_ROW: usize = 7_500;
/// For the inner products of the columns that a model considers.
const MODEL_BYTES: usize = 10 << 20;

#[derive(Clone)]
pub(super) struct SetUp {
    pub study: Study,
    pub window: Arc<Window>,
    /// For each variable, its features if this process has fitted it.
    fitted_here: Arc<[Mutex<Option<Vec<f32>>>]>,
}

/// What turns one variable into its features.
#[derive(Serialize, Deserialize)]
pub(super) struct Variable {
    readouts: Readouts,
    /// In standard deviations.
    pub added_noise: f64,
}

/// The set-up with its results. Only a process that runs targets lays them out.
pub(super) struct Fitted {
    pub set_up: SetUp,
    pub variables: Vec<Variable>,
    laid_out: OnceLock<(Features, Probes, Option<SharedNoise>)>,
}

impl SetUp {
    pub fn new(study: Study) -> Result<Self> {
        let window = Window::new(&study.recording, study.lags.unwrap_or(Lags::Auto))?.into();
        Ok(Self { fitted_here: study.recording.variables.iter().map(|_| Mutex::default()).collect(), study, window })
    }

    /// Without variables it serves only for estimates.
    pub fn fitted(&self, variables: Vec<Variable>) -> Fitted {
        Fitted { set_up: self.clone(), variables, laid_out: OnceLock::new() }
    }

    pub fn blocks(&self) -> usize {
        self.window.rows_with(self.window.last.max(self.window.reach)).min(MOST_BLOCKS)
    }

    /// A smooth signal without noise foretells itself, and with that whatever drives it (Takens's theorem). A model would
    /// be left with the error of its own shape, which any node can help with. A little noise makes drivers matter again.
    fn noise_needed(&self, variable: usize) -> f64 {
        let (recording, lags) = (&self.study.recording, self.window.own);
        let values = recording.standardised_column(variable);
        let left = innovations(&values, &recording.segments, lags, 1);
        let rows = recording.interior(lags, 0).into_iter().flatten();
        let changes = Vec::from_iter(rows.map(|row| values[row] - values[row - 1]));
        let [left, change] = [&left, &changes].map(|of| (dot(of, of) / changes.len() as f64).sqrt());
        if left < CONSTANTS.noise_free * change { CONSTANTS.added_noise * change } else { 0.0 }
    }

    fn input(&self, variable: usize, noise: f64) -> Vec<f64> {
        let mut values = self.study.recording.standardised_column(variable);
        if noise > 0.0 {
            let mut stream = self.study.seed.stream("reservoir noise", &[variable]);
            values.iter_mut().for_each(|value| *value += noise * stream.sample::<f64, _>(StandardNormal));
        }
        values
    }

    fn variable_seconds(&self) -> f64 {
        FIXED_SECONDS + SECONDS_PER_ROW * self.study.recording.rows() as f64
    }

    fn variables_per_task(&self) -> usize {
        (TASK_SECONDS / self.variable_seconds()).ceil() as usize
    }

    fn variables(&self, task: usize) -> Range<usize> {
        task * self.variables_per_task()..self.fitted_here.len().min((task + 1) * self.variables_per_task())
    }
}

impl Stage for SetUp {
    type Part = Vec<Variable>;
    type Output = Fitted;

    fn task_count(&self) -> usize {
        self.fitted_here.len().div_ceil(self.variables_per_task())
    }

    fn cost(&self, task: usize) -> Cost {
        let seconds = self.variables(task).len() as f64 * self.variable_seconds();
        Cost { seconds, bytes: (self.study.recording.rows() * BYTES_PER_ROW) as u64 }
    }

    fn shared_bytes(&self) -> u64 {
        (self.study.recording.values.len() * features::count() * size_of::<f32>()) as u64
    }

    fn run(&self, task: usize) -> Result<Vec<Variable>, Fault> {
        let ring = Ring::new(self.study.seed);
        let fit = |variable| {
            let added_noise = self.noise_needed(variable);
            let (readouts, columns) = Readouts::fit(&self.input(variable, added_noise), &self.window, &ring);
            if let Ok(mut kept) = self.fitted_here[variable].lock() {
                *kept = Some(columns);
            }
            Variable { readouts, added_noise }
        };
        Ok(self.variables(task).map(fit).collect())
    }

    fn combine(&self, parts: Vec<Vec<Variable>>) -> Result<Fitted, Fault> {
        Ok(self.fitted(parts.into_iter().flatten().collect()))
    }
}

impl Fitted {
    pub fn ground(&self, target: usize) -> Ground<'_> {
        let SetUp { study, window, fitted_here } = &self.set_up;
        let (features, probes, shared_noise) = self.laid_out.get_or_init(|| {
            let (ring, mut columns) = (Ring::new(study.seed), vec![Vec::new(); self.variables.len()]);
            for_each(columns.iter_mut().enumerate().collect(), |(variable, columns)| {
                let kept = fitted_here[variable].try_lock().ok().and_then(|mut kept| kept.take());
                let Variable { readouts, added_noise } = &self.variables[variable];
                let again = || readouts.apply(&self.set_up.input(variable, *added_noise), window, &ring);
                *columns = kept.unwrap_or_else(again);
            });
            let features = Features::new(columns);
            let probes = Probes::new(&features, window);
            (features, probes, SharedNoise::find(&study.recording, window.own))
        });
        let usable = study.forbidden.usable(&study.recording, target);
        Ground {
            usable,
            window,
            features,
            probes,
            shared_noise: shared_noise.as_ref(),
            gaps: &study.gaps,
            seed: study.seed,
        }
    }

    /// Of modelling one node and testing the links into it.
    pub fn target_cost(&self, target: usize) -> Cost {
        let Study { recording, testing, .. } = &self.set_up.study;
        let (rows, variables) = recording.values.shape();
        let pairs = recording.nodes[target].variables.len() * variables;
        let draws = if testing.sequential { 0 } else { testing.surrogates };
        let flops = pairs as f64 * (rows as f64 * FLOPS_PER_ROW + draws as f64 * FLOPS_PER_DRAW);
        Cost {
            seconds: flops / Cost::FLOPS,
            bytes: (MODEL_BYTES + rows * MODEL_BYTES_PER_ROW + pairs * MODEL_BYTES_PER_PAIR) as u64,
        }
    }

    pub fn shared_bytes(&self) -> u64 {
        let samples = self.set_up.study.recording.values.len();
        self.set_up.shared_bytes() + (samples * (probes::STORED_COUNT + 1) * size_of::<f64>()) as u64
    }
}
