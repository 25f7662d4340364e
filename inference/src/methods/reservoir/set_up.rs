//! The stage that all targets share: it fits the read-outs of each variable's reservoirs.
//!
//! Its results are the read-outs, and not the features that they give, which are sixteen times the size of the data.
//! A process runs the reservoirs again for those variables that it did not fit itself.

use super::factors::Factors;
use super::features::{self, Features, Readouts, Ring};
use super::flips::MOST_BLOCKS;
use super::ground::Ground;
use super::probes::{self, Probes};
use super::window::Window;
use crate::{Lags, Result, Study};
use reslink_numerics::for_each;
use reslink_tasks::{Cost, Fault, Stage};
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
const MODEL_BYTES_PER_ROW: usize = 4_000;

#[derive(Clone)]
pub(super) struct SetUp {
    pub study: Study,
    pub window: Arc<Window>,
    /// For each variable, its features if this process has fitted it.
    fitted_here: Arc<[Mutex<Option<Vec<f32>>>]>,
}

/// The set-up with its results. Only a process that runs targets lays them out.
pub(super) struct Fitted {
    pub set_up: SetUp,
    readouts: Vec<Readouts>,
    laid_out: OnceLock<(Features, Probes, Option<Factors>)>,
}

impl SetUp {
    pub fn new(study: Study) -> Result<Self> {
        let window = Window::new(&study.recording, study.lags.unwrap_or(Lags::Auto))?.into();
        Ok(Self { fitted_here: study.recording.variables.iter().map(|_| Mutex::default()).collect(), study, window })
    }

    /// Without read-outs it serves only for estimates.
    pub fn fitted(&self, readouts: Vec<Readouts>) -> Fitted {
        Fitted { set_up: self.clone(), readouts, laid_out: OnceLock::new() }
    }

    pub fn blocks(&self) -> usize {
        self.window.rows_with(self.window.last.max(self.window.reach)).min(MOST_BLOCKS)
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
    type Part = Vec<Readouts>;
    type Output = Fitted;

    fn task_count(&self) -> usize {
        self.fitted_here.len().div_ceil(self.variables_per_task())
    }

    fn cost(&self, task: usize) -> Cost {
        let seconds = self.variables(task).len() as f64 * self.variable_seconds();
        Cost { seconds, bytes: (self.study.recording.rows() * BYTES_PER_ROW) as u64 }
    }

    fn shared_bytes(&self) -> u64 {
        (self.study.recording.values.len() * features::COUNT * size_of::<f32>()) as u64
    }

    fn run(&self, task: usize) -> Result<Vec<Readouts>, Fault> {
        let ring = Ring::new(self.study.seed);
        let fit = |variable| {
            let (readouts, columns) =
                Readouts::fit(&self.study.recording.standardised_column(variable), &self.window, &ring);
            if let Ok(mut kept) = self.fitted_here[variable].lock() {
                *kept = Some(columns);
            }
            readouts
        };
        Ok(self.variables(task).map(fit).collect())
    }

    fn combine(&self, parts: Vec<Vec<Readouts>>) -> Result<Fitted, Fault> {
        Ok(self.fitted(parts.into_iter().flatten().collect()))
    }
}

impl Fitted {
    pub fn ground(&self) -> Ground<'_> {
        let SetUp { study, window, fitted_here } = &self.set_up;
        let (features, probes, factors) = self.laid_out.get_or_init(|| {
            let (ring, mut columns) = (Ring::new(study.seed), vec![Vec::new(); self.readouts.len()]);
            for_each(columns.iter_mut().enumerate().collect(), |(variable, columns)| {
                let kept = fitted_here[variable].try_lock().ok().and_then(|mut kept| kept.take());
                let again =
                    || self.readouts[variable].apply(&study.recording.standardised_column(variable), window, &ring);
                *columns = kept.unwrap_or_else(again);
            });
            let features = Features::new(columns);
            let (probes, factors) = (Probes::new(&features, window), Factors::find(&features, window));
            (features, probes, factors)
        });
        Ground { window, features, probes, factors: factors.as_ref(), gaps: &study.gaps, seed: study.seed }
    }

    /// Of modelling one node and testing the links into it.
    pub fn target_cost(&self, target: usize) -> Cost {
        let Study { recording, testing, .. } = &self.set_up.study;
        let (rows, variables) = recording.values.shape();
        let pairs = recording.nodes[target].variables.len() * variables;
        let draws = if testing.sequential { 0 } else { testing.surrogates };
        let flops = pairs as f64 * (rows as f64 * FLOPS_PER_ROW + draws as f64 * FLOPS_PER_DRAW);
        Cost { seconds: flops / Cost::FLOPS, bytes: (rows * MODEL_BYTES_PER_ROW + pairs * MODEL_BYTES_PER_PAIR) as u64 }
    }

    pub fn shared_bytes(&self) -> u64 {
        let samples = self.set_up.study.recording.values.len();
        self.set_up.shared_bytes() + (samples * (probes::STORED_COUNT + 1) * size_of::<f64>()) as u64
    }
}
