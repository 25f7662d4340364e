//! What happens to the signals on their way into the file. None of it acts back on the dynamics.

use crate::draws::{add_noise, gain, normal};
use crate::settings::Settings;
use rand::RngExt;
use reslink_common::{Matrix, Seed, Stream};

/// The chance that an artefact starts in a row, and the share of it that is left a row later.
const ARTEFACT_RATE: f64 = 0.01;
const ARTEFACT_MEMORY: f64 = 0.7;
/// A drift is made of the slowest cosines of a trial: half a cycle, one, and so on.
const DRIFT_WAVES: usize = 3;
/// In deviations of the signal.
const OUTLIER: std::ops::Range<f64> = 10.0..20.0;

/// Turns signals into measurements. `values` is time by variable, with each node's variables side by side.
pub(crate) fn measure(values: &mut Matrix, settings: &Settings) {
    let asked = settings.conditions.unwrap_or_default();
    let on = |size: Option<f64>| size.filter(|&size| size > 0.0);
    let mut sensors = Sensors { values, settings, deviations: Vec::new() };
    on(asked.low_pass).inspect(|&rows| sensors.low_pass(rows));
    if settings.conditions.is_some() {
        sensors.deviations = sensors.values.column_iter().map(|column| column.variance().sqrt()).collect();
    }
    on(asked.crosstalk).inspect(|&share| sensors.crosstalk(share));
    on(asked.artefacts).inspect(|&size| sensors.artefacts(size));
    on(asked.drift).inspect(|&size| sensors.drift(size));
    on(asked.baselines).inspect(|&size| sensors.baselines(size));
    on(asked.relative_noise).inspect(|&size| sensors.relative_noise(size));
    let mut stream = sensors.stream("observation noise");
    add_noise(sensors.values.as_mut_slice(), settings.observation_noise.sqrt(), &mut stream);
    on(asked.common_reference).inspect(|&share| sensors.common_reference(share));
    on(asked.outliers).inspect(|&share| sensors.outliers(share));
    on(asked.missing).inspect(|&share| sensors.missing(share));
}

struct Sensors<'a> {
    values: &'a mut Matrix,
    settings: &'a Settings,
    /// Of each filtered signal, so that no size depends on which other conditions there are.
    deviations: Vec<f64>,
}

impl Sensors<'_> {
    fn stream(&self, purpose: &str) -> Stream {
        Seed(self.settings.seed).stream(purpose, &[])
    }

    /// For what belongs to the instrument, which stays with the network while the run changes.
    fn fixed_stream(&self, purpose: &str) -> Stream {
        Seed(self.settings.network_seed).stream(purpose, &[])
    }

    /// Each column, with its signal's deviation.
    fn columns(&mut self) -> impl Iterator<Item = (&mut [f64], f64)> {
        let rows = self.values.nrows();
        self.values.as_mut_slice().chunks_exact_mut(rows).zip(self.deviations.iter().copied())
    }

    fn low_pass(&mut self, time_constant: f64) {
        let (mut fixed, rows) = (self.fixed_stream("low-pass"), self.values.nrows());
        for column in self.values.as_mut_slice().chunks_exact_mut(rows) {
            let memory = libm::exp(-1.0 / (time_constant * gain(&mut fixed)));
            for trial in column.chunks_exact_mut(self.settings.rows) {
                (1..trial.len()).for_each(|row| trial[row] += memory * (trial[row - 1] - trial[row]));
            }
        }
    }

    fn crosstalk(&mut self, share: f64) {
        let (unmixed, apart) = (self.values.clone(), self.settings.observe.len());
        for column in apart..unmixed.ncols() {
            for (to, from) in [(column, column - apart), (column - apart, column)] {
                self.values.column_mut(to).axpy(share, &unmixed.column(from), 1.0);
            }
        }
    }

    fn artefacts(&mut self, size: f64) {
        let (mut stream, mut fixed) = (self.stream("artefacts"), self.fixed_stream("artefact gains"));
        let mut shared = vec![0.0; self.values.nrows()];
        for trial in shared.chunks_exact_mut(self.settings.rows) {
            let mut left = 0.0;
            for value in trial {
                *value = left + if stream.random_bool(ARTEFACT_RATE) { normal(&mut stream) } else { 0.0 };
                left = ARTEFACT_MEMORY * *value;
            }
        }
        for (column, deviation) in self.columns() {
            let size = size * deviation * gain(&mut fixed);
            column.iter_mut().zip(&shared).for_each(|(value, shared)| *value += size * shared);
        }
    }

    fn drift(&mut self, size: f64) {
        let (mut stream, rows) = (self.stream("drift"), self.settings.rows);
        let angle = |row: usize| std::f64::consts::PI * (row as f64 + 0.5) / rows as f64;
        let waves: [Vec<f64>; DRIFT_WAVES] =
            std::array::from_fn(|wave| (0..rows).map(|row| libm::cos((wave + 1) as f64 * angle(row))).collect());
        for (column, deviation) in self.columns() {
            for trial in column.chunks_exact_mut(rows) {
                // Amplitudes fall with the frequency, as a random walk's do.
                let amplitudes: [f64; DRIFT_WAVES] =
                    std::array::from_fn(|wave| normal(&mut stream) / (wave + 1) as f64);
                let scale = size * deviation / amplitudes.iter().map(|a| a * a / 2.0).sum::<f64>().sqrt();
                for (wave, amplitude) in waves.iter().zip(amplitudes) {
                    trial.iter_mut().zip(wave).for_each(|(value, wave)| *value += scale * amplitude * wave);
                }
            }
        }
    }

    fn baselines(&mut self, size: f64) {
        let (mut stream, rows) = (self.stream("baselines"), self.settings.rows);
        for (column, deviation) in self.columns() {
            for trial in column.chunks_exact_mut(rows) {
                let offset = size * deviation * normal(&mut stream);
                trial.iter_mut().for_each(|value| *value += offset);
            }
        }
    }

    fn relative_noise(&mut self, size: f64) {
        let mut stream = self.stream("relative noise");
        self.columns().for_each(|(column, deviation)| add_noise(column, size * deviation, &mut stream));
    }

    fn common_reference(&mut self, share: f64) {
        let apart = self.settings.observe.len();
        for variable in 0..apart {
            let alike: Vec<usize> = (variable..self.values.ncols()).step_by(apart).collect();
            let average = self.values.select_columns(&alike).column_mean();
            alike.into_iter().for_each(|column| self.values.column_mut(column).axpy(-share, &average, 1.0));
        }
    }

    fn outliers(&mut self, share: f64) {
        let mut stream = self.stream("outliers");
        for (column, deviation) in self.columns() {
            for value in column {
                if stream.random_bool(share) {
                    *value += deviation * stream.random_range(OUTLIER).copysign(normal(&mut stream));
                }
            }
        }
    }

    fn missing(&mut self, share: f64) {
        let mut stream = self.stream("missing");
        self.values.iter_mut().filter(|_| stream.random_bool(share)).for_each(|value| *value = f64::NAN);
    }
}
