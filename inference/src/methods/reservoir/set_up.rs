//! The stage that all targets share: it fits the read-outs of each variable's reservoirs.
//!
//! Its results are the read-outs, and not the features that they give, which are twenty times the size of the data.
//! A process runs the reservoirs again for those variables that it did not fit itself.

use super::constants::CONSTANTS;
use super::excerpt::is_kept;
use super::features::{Readouts, Reservoirs};
use super::stretches::Stretches;
use super::window::Window;
use crate::linear::innovations;
use crate::{Lags, Result, Study};
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Matrix, Spread};
use reslink_numerics::vectors::dot;
use reslink_tasks::{Cost, Fault, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

/// Variables share a task until it takes about this long.
const TASK_SECONDS: f64 = 0.01;
/// A sample is spread over the recording in so many stretches.
const SAMPLE_STRETCHES: usize = 10;
/// With more variables the targets alone make enough tasks, and sums over pieces for all pairs would be too many.
const MOST_VARIABLES_IN_PIECES: usize = 100;

#[derive(Clone)]
pub struct SetUp {
    pub study: Study,
    pub window: Window,
    /// The rows on which features and models are chosen.
    sample: Vec<Range<usize>>,
    /// For each variable, its features in the sample if this process has fitted it.
    fitted_here: Arc<[Mutex<Option<Vec<f32>>>]>,
}

/// What turns one variable into its features.
#[derive(Serialize, Deserialize)]
pub struct Variable {
    pub spread: Spread,
    /// The deviation of what its own past leaves, and that of the noise that is added to it.
    pub innovation: f64,
    pub added_noise: f64,
    readouts: Readouts,
}

/// The set-up with its results.
pub struct Fitted {
    pub set_up: SetUp,
    pub variables: Vec<Variable>,
    /// Of the noise that the variables share, if they do.
    pub noise_weights: OnceLock<Option<Matrix>>,
}

impl SetUp {
    pub fn new(study: Study) -> Result<Self> {
        let window = Window::new(&study.recording, study.lags.unwrap_or(Lags::Auto))?;
        let sample = spread_sample(&study, &window).unwrap_or(Vec::from_iter(Some(0..study.recording.rows())));
        let fitted_here = study.recording.variables.iter().map(|_| Mutex::default()).collect();
        Ok(Self { study, window, sample, fitted_here })
    }

    /// Without variables it serves only for estimates.
    pub fn fitted(&self, variables: Vec<Variable>) -> Arc<Fitted> {
        Fitted { set_up: self.clone(), variables, noise_weights: OnceLock::new() }.into()
    }

    pub fn sample(&self) -> Stretches {
        Stretches::new(&self.study.recording, self.sample.clone(), 0)
    }

    pub fn sample_rows(&self) -> usize {
        self.sample.iter().map(Range::len).sum()
    }

    /// Whether the sample leaves rows out.
    pub fn is_long(&self) -> bool {
        self.sample.len() > 1
    }

    /// The screen is cautious about faint effects, and would cost a group a tenth of its links.
    pub fn screens(&self) -> bool {
        !self.study.in_group && self.study.recording.variables.len() > CONSTANTS.exact_variables
    }

    /// The screened p-value above which a pair is hopeless.
    pub fn hopeless_level(&self) -> f64 {
        let variables = self.study.recording.variables.len() as f64;
        if self.screens() && !self.is_long() { CONSTANTS.confirmed_by_chance / variables } else { 1.0 }
    }

    pub fn take_features(&self, variable: usize) -> Option<Vec<f32>> {
        self.fitted_here[variable].try_lock().ok()?.take()
    }

    /// Standardised.
    pub fn values(&self, variable: usize, spread: Spread, stretches: &Stretches) -> Vec<f64> {
        let (column, mut values) = (self.study.recording.column(variable), Vec::with_capacity(stretches.rows()));
        stretches.ranges.iter().for_each(|range| values.extend(spread.standardise(&column[range.clone()])));
        values
    }

    fn add_noise(&self, values: &mut [f64], variable: usize, noise: f64, stretches: &Stretches) {
        if noise > 0.0 {
            let cell = stretches.ranges[0].start * self.fitted_here.len() + variable;
            let mut stream = self.study.seed.stream("reservoir noise", &[cell]);
            values.iter_mut().for_each(|value| *value += noise * stream.sample::<f64, _>(StandardNormal));
        }
    }

    fn fit(&self, variable: usize, reservoirs: &Reservoirs, sample: &Stretches) -> Variable {
        let (spread, lags) = (Spread::of(self.study.recording.column(variable)), self.window.own);
        let mut values = self.values(variable, spread, sample);
        let left = innovations(&values, &sample.segments, lags, 1);
        let rows = sample.segments.iter().flat_map(|segment| segment.rows.clone().skip(lags));
        let changes = Vec::from_iter(rows.map(|row| values[row] - values[row - 1]));
        let [innovation, change] = [&left, &changes].map(|of| (dot(of, of) / changes.len() as f64).sqrt());
        // A smooth signal without noise foretells itself, and with that whatever drives it (Takens's theorem). A model would
        // be left with the error of its own shape, which any node can help with. A little noise makes drivers matter again.
        let added_noise = if innovation < CONSTANTS.noise_free * change { CONSTANTS.added_noise * change } else { 0.0 };
        self.add_noise(&mut values, variable, added_noise, sample);
        let (readouts, features) = reservoirs.fit(&values);
        if let Ok(mut kept) = self.fitted_here[variable].lock() {
            *kept = is_kept(variable, sample.rows()).then_some(features);
        }
        Variable { spread, innovation, added_noise, readouts }
    }

    fn variables_per_task(&self) -> usize {
        (TASK_SECONDS / self.variable_cost().seconds).ceil() as usize
    }

    fn variables(&self, task: usize) -> Range<usize> {
        task * self.variables_per_task()..self.fitted_here.len().min((task + 1) * self.variables_per_task())
    }
}

/// Of a long recording, if it stands for all variables and has room for the lags.
fn spread_sample(study: &Study, window: &Window) -> Option<Vec<Range<usize>>> {
    let ((rows, variables), length) = (study.recording.values.shape(), CONSTANTS.sample_rows / SAMPLE_STRETCHES);
    if rows / 2 <= CONSTANTS.sample_rows || variables > MOST_VARIABLES_IN_PIECES || 10 * window.depth() > length {
        return None;
    }
    let start = |stretch: usize| stretch * (rows - length) / (SAMPLE_STRETCHES - 1);
    let sample = Vec::from_iter((0..SAMPLE_STRETCHES).map(|stretch| start(stretch)..start(stretch) + length));
    let missing =
        |variable| sample.iter().cloned().flatten().filter(|&row| study.gaps.is_missing(variable, row)).count();
    let mut gappy = (0..variables).filter(|&variable| study.gaps.in_variable(variable));
    gappy.all(|variable| 2 * missing(variable) < CONSTANTS.sample_rows).then_some(sample)
}

impl Stage for SetUp {
    type Part = Vec<Variable>;
    type Output = Arc<Fitted>;

    fn task_count(&self) -> usize {
        self.fitted_here.len().div_ceil(self.variables_per_task())
    }

    fn cost(&self, task: usize) -> Cost {
        let one = self.variable_cost();
        Cost { seconds: self.variables(task).len() as f64 * one.seconds, ..one }
    }

    fn shared_bytes(&self) -> u64 {
        self.feature_bytes(self.sample_rows())
    }

    fn run(&self, task: usize) -> Result<Vec<Variable>, Fault> {
        let sample = self.sample();
        let reservoirs = Reservoirs::new(self.study.seed, &self.window, &sample);
        Ok(self.variables(task).map(|variable| self.fit(variable, &reservoirs, &sample)).collect())
    }

    fn combine(&self, parts: Parts<Vec<Variable>>) -> Result<Arc<Fitted>, Fault> {
        Ok(self.fitted(parts.all()?.into_iter().flatten().collect()))
    }
}

impl Fitted {
    pub fn features(&self, variable: usize, reservoirs: &Reservoirs, stretches: &Stretches) -> Vec<f32> {
        let Variable { spread, added_noise, readouts, .. } = &self.variables[variable];
        let mut values = self.set_up.values(variable, *spread, stretches);
        self.set_up.add_noise(&mut values, variable, *added_noise, stretches);
        reservoirs.features(&values, readouts)
    }
}
