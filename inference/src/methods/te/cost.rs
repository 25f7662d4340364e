//! What the tasks are expected to take. The constants are fitted to timings of the kernels.

use super::discrete::MOST_BIT_CONDITIONS;
use super::ksg::fewest_in_slabs;
use super::links::Te;
use super::parents::SELECTION_SURROGATES;
use super::settings::{Conditioning, Estimator, Settings};
use crate::linear::Tall;
use crate::significance::{Null, Testing, USUAL_PARENTS, drawing_seconds, expected_surrogates};

/// The pilot takes at most this long, and is left out if that does not cover a few links.
const PILOT_SECONDS: f64 = 0.5;
const PILOT_LINKS: std::ops::RangeInclusive<usize> = 20..=400;
/// In deviations of the null.
const PLAIN: f64 = 4.5;

impl Te {
    /// The share of links that never stop early. They can take most of a run, so a sample of links is tried.
    pub(super) fn pilot(&self) -> f64 {
        let (nodes, links) = (self.study.recording.nodes.len(), self.study.recording.link_count());
        let draws = 2.max(32 / links);
        let affordable = (PILOT_SECONDS / self.seconds(1, 0.0, draws)) as usize;
        if !self.study.testing.sequential || affordable < links.min(*PILOT_LINKS.start()) {
            return (USUAL_PARENTS / (nodes - 1) as f64).min(0.5);
        }
        let count = affordable.min(links).min(*PILOT_LINKS.end());
        let (mut excesses, mut squares) = (Vec::new(), 0.0);
        for link in rand::seq::index::sample(&mut self.study.seed.stream("te pilot", &[]), links, count) {
            let (target, source) = (link % nodes, self.sources(link % nodes)[link / nodes]);
            let Ok(measure) = self.measure(target, &self.conditions(source, target, &[])) else { continue };
            let null: Vec<f64> = (0..draws).map(self.null(&*measure, source, self.settings.lags.clone())).collect();
            let mean = null.iter().sum::<f64>() / draws as f64;
            squares += null.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
            excesses.push(self.best_lag(&*measure, source).1 - mean);
        }
        let bar = PLAIN * (squares / (count * (draws - 1)) as f64).sqrt();
        let share = excesses.iter().filter(|&&excess| excess > bar).count() as f64 / count as f64;
        // The pilot knows no parents, so it counts indirect links that the run will not.
        let greedy = matches!(self.settings.conditioning, Conditioning::Parents { .. });
        if greedy { share.min(2.0 * USUAL_PARENTS / (nodes - 1) as f64) } else { share }
    }

    /// The columns of a typical estimate.
    fn width(&self) -> f64 {
        let parents =
            if matches!(self.settings.conditioning, Conditioning::Parents { .. }) { USUAL_PARENTS } else { 0.0 };
        self.settings.dimensions(&self.study.recording) as f64 + parents
    }

    fn on_bits(&self) -> bool {
        self.binary && self.settings.source_history == 1 && self.width() <= (MOST_BIT_CONDITIONS + 2) as f64
    }

    /// One estimate at one lag.
    fn estimate_seconds(&self) -> f64 {
        let (rows, width) = (self.samples.count() as f64, self.width());
        match self.settings.estimator {
            Estimator::Ksg if width == 3.0 && rows >= fewest_in_slabs(self.settings.theiler) as f64 => {
                rows * (2e-7 + 2e-8 * self.settings.neighbours as f64 + 8e-9 * self.settings.theiler as f64)
            }
            Estimator::Ksg => {
                let Settings { neighbours, theiler, .. } = self.settings;
                let scanned = (rows * 1.8 * (neighbours as f64 / rows).powf(1.0 / width)).min(rows);
                let merging = if neighbours == 4 { 0.0 } else { 1e-10 * neighbours as f64 };
                rows * (5e-8 + scanned * (1.2e-10 * width + merging) + 4e-9 * theiler as f64)
            }
            Estimator::Gaussian => 2e-6 + rows * (6e-10 + 1.5e-10 * width),
            Estimator::Discrete if self.on_bits() => 5e-7 + rows * 5e-12 * width.exp2(),
            Estimator::Binned | Estimator::Discrete => rows * 6e-10 * width,
        }
    }

    /// One surrogate at every lag.
    pub(super) fn surrogate_seconds(&self) -> f64 {
        let (rows, lags) = (self.samples.count() as f64, self.settings.lags.clone().count() as f64);
        let drawing = match (self.null, self.settings.estimator) {
            (Null::Conditional, Estimator::Discrete) if self.on_bits() => 2e-6 * lags,
            (Null::Conditional, Estimator::Gaussian) => return lags * (1e-6 + 3e-8 * self.width()),
            (Null::Conditional, Estimator::Discrete) => 1e-9 * rows * lags,
            (Null::Conditional, Estimator::Binned) => 2e-9 * rows * lags,
            (Null::Conditional, _) => 1e-8 * rows * lags,
            (null, Estimator::Discrete) => drawing_seconds(null, rows) / self.sharers() as f64 + 1e-8 * rows * lags,
            (null, _) => drawing_seconds(null, rows) / self.sharers() as f64,
        };
        drawing + lags * self.estimate_seconds()
    }

    /// A measure for one set of conditions, with its part of the conditional null if that is `needed`.
    fn measure_seconds(&self, needed: bool) -> f64 {
        let (rows, width) = (self.samples.count() as f64, self.width());
        let (measure, null) = match self.settings.estimator {
            Estimator::Discrete => (if self.on_bits() { 1e-10 } else { 3e-9 } * width, 1e-7),
            estimator => {
                let predictors = (width - 2.0) * if 80.0 * (width - 2.0) <= rows { 8.0 } else { 1.0 };
                let sorting = if estimator == Estimator::Ksg { 2e-8 } else { 0.0 };
                (sorting + width * (3e-9 + 1e-10 * width), 1e-8 + predictors * (4e-9 + 3e-11 * predictors))
            }
        };
        rows * (measure + if needed && self.null == Null::Conditional { null } else { 0.0 })
    }

    /// For `links` links into one target, of which `plain` never stop early, with `surrogates` each at most.
    pub(super) fn seconds(&self, links: usize, plain: f64, surrogates: usize) -> f64 {
        let testing = Testing { surrogates, ..self.study.testing };
        let scores = (links * self.settings.lags.clone().count()) as f64 * self.estimate_seconds();
        let links = links as f64;
        let (selection, measures) = match &self.settings.conditioning {
            Conditioning::Parents { .. } => (links * (5.0 + plain * SELECTION_SURROGATES as f64), 2.0 + 3.0 * plain),
            Conditioning::Nodes { .. } if self.by_source => (0.0, links),
            Conditioning::Nodes { nodes, .. } => (0.0, links.min(1.0 + nodes.len() as f64)),
        };
        let drawn = selection + expected_surrogates(&testing, links, plain);
        scores + measures * self.measure_seconds(drawn > 0.0) + drawn * self.surrogate_seconds()
    }

    pub(super) fn task_bytes(&self) -> u64 {
        let lags = self.settings.lags.clone().count();
        let nulls = match self.settings.conditioning {
            Conditioning::Parents { .. } => lags * self.study.recording.variables.len(),
            Conditioning::Nodes { .. } => lags,
        };
        let (rows, width, of_nulls) =
            (self.samples.count(), self.width(), 3.0 * (nulls * self.settings.source_history) as f64);
        let columns = match self.settings.estimator {
            Estimator::Gaussian => 3.0,
            Estimator::Ksg => 9.0 * width + of_nulls,
            Estimator::Binned | Estimator::Discrete => 2.0 * width + of_nulls,
        };
        (8.0 * (rows as f64 * columns + Tall::cached_rows(rows) as f64 * 10.0 * width)) as u64
    }
}
