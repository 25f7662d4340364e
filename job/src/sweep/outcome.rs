use super::{Histogram, Metric, Summary};
use reslink_common::{Cell, Matrix};
use serde::{Deserialize, Serialize};

/// The result of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Swept {
    /// Each study's table, with all that it inherits.
    pub settings: serde_json::Value,
    pub studies: Vec<Studied>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Studied {
    pub name: String,
    pub plots: Vec<Plot>,
    pub axes: Vec<String>,
    /// One without a name, in a study that only simulates.
    pub methods: Vec<String>,
    /// Every method for the first case, then for the next. The last axis varies fastest.
    pub points: Vec<Point>,
}

/// The repeats of one method on one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    /// One for each axis.
    pub values: Vec<Cell>,
    pub method: String,
    pub runs: Vec<Run>,
    pub histogram: Option<Histogram>,
    /// The true and the estimated weights of the first repeat, source by target.
    pub weights: Option<[Matrix; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Of the simulation.
    pub seed: u64,
    /// All finite.
    pub metrics: Vec<(Metric, f64)>,
    /// Why the simulation or the method gave no result.
    pub error: Option<String>,
    /// The method's first warning.
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plot {
    Metric(Metric),
    Scores,
    Weights,
}

impl Run {
    pub fn get(&self, wanted: Metric) -> Option<f64> {
        self.metrics.iter().find(|(metric, _)| *metric == wanted).map(|&(_, value)| value)
    }
}

impl Point {
    /// Over the runs that have the metric.
    pub fn summary(&self, metric: Metric) -> Option<Summary> {
        Summary::of(self.runs.iter().filter_map(|run| run.get(metric)))
    }
}

impl Studied {
    /// The metrics that are to be plotted and that some run has.
    pub fn shown(&self) -> Vec<Metric> {
        let metrics =
            self.plots.iter().filter_map(|plot| if let Plot::Metric(metric) = plot { Some(*metric) } else { None });
        metrics.filter(|&metric| self.points.iter().any(|point| point.summary(metric).is_some())).collect()
    }
}

impl std::str::FromStr for Plot {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let metrics = Metric::ALL.iter().map(|&metric| (metric.name(), Self::Metric(metric)));
        let all = metrics.chain([("scores", Self::Scores), ("weights", Self::Weights)]);
        let names = all.clone().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        let found = all.into_iter().find(|(name, _)| *name == text.replace('-', "_"));
        found.map(|(_, plot)| plot).ok_or_else(|| format!("no plot is named \"{text}\"; there are {names}"))
    }
}
