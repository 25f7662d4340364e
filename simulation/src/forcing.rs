//! Inputs from outside, which force the dynamics and so spread along the links. Time is in rows, from the first.

use crate::draws::{gain, normal};
use crate::settings::Settings;
use rand::RngExt;
use reslink_common::{Seed, Stream};
use std::f64::consts::TAU;

const DRIVERS: usize = 2;
/// The correlation time of a driver.
const DRIVER_ROWS: f64 = 10.0;
/// When a node's response starts, and how long it takes to peak, as shares of the trial.
const ONSET: std::ops::Range<f64> = 0.1..0.3;
const RISE: f64 = 0.05;

/// The force on each node through one trial.
pub(crate) struct Forcing {
    drivers: Option<Drivers>,
    rhythm: Option<Rhythm>,
    evoked: Option<Evoked>,
    steps_per_row: f64,
    /// Since the first row, so negative in the transient.
    steps: f64,
    /// Empty if nothing forces.
    force: Vec<f64>,
}

impl Forcing {
    pub fn new(settings: &Settings, trial: usize) -> Self {
        let (asked, unit) = (settings.conditions.unwrap_or_default(), settings.system.unit_force());
        let size = |size: Option<f64>| Some(size.filter(|&size| size > 0.0)? * unit?);
        let drivers = size(asked.hidden_drivers).map(|size| Drivers::new(size, settings, trial));
        let rhythm = size(asked.rhythm).zip(asked.rhythm_period);
        let rhythm = rhythm.map(|(size, period)| Rhythm::new(size, period, settings, trial));
        let evoked = size(asked.evoked).map(|size| Evoked::new(size, settings));
        let forced = drivers.is_some() || rhythm.is_some() || evoked.is_some();
        Self {
            drivers,
            rhythm,
            evoked,
            steps_per_row: settings.steps_per_row as f64,
            steps: -(settings.transient_steps as f64),
            force: vec![0.0; if forced { settings.nodes } else { 0 }],
        }
    }

    /// The force in the next step.
    pub fn advance(&mut self) -> &[f64] {
        if !self.force.is_empty() {
            self.steps += 1.0;
            let time = self.steps / self.steps_per_row;
            self.force.fill(0.0);
            self.drivers.iter_mut().for_each(|drivers| drivers.add(&mut self.force));
            self.rhythm.iter().for_each(|rhythm| rhythm.add(time, &mut self.force));
            self.evoked.iter().for_each(|evoked| evoked.add(time, &mut self.force));
        }
        &self.force
    }
}

/// Ornstein-Uhlenbeck processes of variance 1, on which every node has loadings.
struct Drivers {
    loadings: Vec<[f64; DRIVERS]>,
    values: [f64; DRIVERS],
    memory: f64,
    stream: Stream,
}

impl Drivers {
    fn new(size: f64, settings: &Settings, trial: usize) -> Self {
        let mut fixed = Seed(settings.network_seed).stream("driver loadings", &[]);
        let mut stream = Seed(settings.seed).stream("drivers", &[trial]);
        let each = size / (DRIVERS as f64).sqrt();
        Self {
            loadings: (0..settings.nodes).map(|_| [(); DRIVERS].map(|()| each * normal(&mut fixed))).collect(),
            values: [(); DRIVERS].map(|()| normal(&mut stream)),
            memory: libm::exp(-1.0 / (DRIVER_ROWS * settings.steps_per_row as f64)),
            stream,
        }
    }

    fn add(&mut self, force: &mut [f64]) {
        let kick = (1.0 - self.memory * self.memory).sqrt();
        self.values = self.values.map(|value| self.memory * value + kick * normal(&mut self.stream));
        for (force, loadings) in force.iter_mut().zip(&self.loadings) {
            *force += loadings.iter().zip(self.values).map(|(loading, value)| loading * value).sum::<f64>();
        }
    }
}

/// One sine wave, which reaches each node with an amplitude and a phase of its own.
struct Rhythm {
    /// Of the sine and of the cosine.
    loadings: Vec<[f64; 2]>,
    period: f64,
    /// It differs between trials, or the rhythm would be an evoked response.
    phase: f64,
}

impl Rhythm {
    fn new(size: f64, period: f64, settings: &Settings, trial: usize) -> Self {
        let mut fixed = Seed(settings.network_seed).stream("rhythm loadings", &[]);
        let loading = |_| {
            let (amplitude, (sin, cos)) = (size * gain(&mut fixed), libm::sincos(fixed.random_range(0.0..TAU)));
            [amplitude * cos, amplitude * sin]
        };
        let phase = Seed(settings.seed).stream("rhythm", &[trial]).random_range(0.0..TAU);
        Self { loadings: (0..settings.nodes).map(loading).collect(), period, phase }
    }

    fn add(&self, time: f64, force: &mut [f64]) {
        let (sin, cos) = libm::sincos(TAU * time / self.period + self.phase);
        force.iter_mut().zip(&self.loadings).for_each(|(force, [a, b])| *force += a * sin + b * cos);
    }
}

/// An alpha function for each node, the same in every trial.
struct Evoked {
    /// Each node's peak and onset.
    responses: Vec<(f64, f64)>,
    rise: f64,
}

impl Evoked {
    fn new(size: f64, settings: &Settings) -> Self {
        let (mut fixed, rows) = (Seed(settings.network_seed).stream("evoked", &[]), settings.rows as f64);
        let response = |_| (size * gain(&mut fixed), rows * fixed.random_range(ONSET));
        Self { responses: (0..settings.nodes).map(response).collect(), rise: RISE * rows }
    }

    fn add(&self, time: f64, force: &mut [f64]) {
        for (force, (peak, onset)) in force.iter_mut().zip(&self.responses) {
            let since = ((time - onset) / self.rise).max(0.0);
            *force += peak * since * libm::exp(1.0 - since);
        }
    }
}
