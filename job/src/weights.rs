use crate::planned::{Planned, digest};
use reslink_common::{Network, Series};
use reslink_inference::digest_of;
use reslink_inference::weights::{self, Options, Weights};
use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;

/// For each pair and lag: the weight, its row in the table, and that row's text.
const RESULT_BYTES_PER_WEIGHT: u64 = 900;

/// A job that estimates the weights of a Boolean network from a series, or else from the exact chain of a network.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WeightsJob {
    #[serde(skip)]
    pub series: Option<Arc<Series>>,
    pub exact: Network,
    pub options: Options,
    /// The names of the files that the data came from, for the record.
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weighed {
    pub weights: Weights,
    pub inputs: Vec<String>,
    pub epsilon_estimated: bool,
}

impl WeightsJob {
    pub(crate) fn plan(&self) -> Result<Planned<Weighed>, Fault> {
        let (nodes, _) = self.shape();
        let layers = self.options.checked_layers(nodes)?;
        let data = self.series.as_deref().map(|Series { values, names, trial_starts, jumps, warnings, .. }| {
            digest_of(values.as_slice(), &(names, trial_starts, jumps, warnings))
        });
        let settings = json!({"weights": layers, "epsilon": self.options.eps, "exact": self.exact});
        let (digest, result_bytes) =
            (digest(&data.unwrap_or_default(), settings), (nodes * nodes * layers) as u64 * RESULT_BYTES_PER_WEIGHT);
        Ok(Planned { plan: Plan::new(self.clone()), digest, warnings: Vec::new(), result_bytes })
    }

    /// Nodes and rows.
    fn shape(&self) -> (usize, usize) {
        self.series.as_ref().map_or((self.exact.nodes.len(), 0), |series| (series.names.len(), series.rows()))
    }
}

/// Checking and packing the values, then a count of coincidences for each pair, 64 rows at a time.
pub(crate) fn cost(nodes: usize, rows: usize, options: &Options) -> Cost {
    let weights = nodes * nodes * options.layers.unwrap_or(1);
    let seconds = (nodes * rows) as f64 * 1e-8 + weights as f64 * (5e-7 + (rows / 64) as f64 * 1e-9);
    Cost { seconds, bytes: (nodes * rows + 400 * weights) as u64 }
}

/// One task is enough: the largest job within the limits takes seconds.
impl Stage for WeightsJob {
    type Part = Weights;
    type Output = Weighed;

    fn task_count(&self) -> usize {
        1
    }

    fn cost(&self, _: usize) -> Cost {
        let (nodes, rows) = self.shape();
        cost(nodes, rows, &self.options)
    }

    fn shared_bytes(&self) -> u64 {
        self.series.as_ref().map_or(0, |series| size_of_val(series.values.as_slice()) as u64)
    }

    fn run(&self, _: usize) -> Result<Weights, Fault> {
        Ok(match &self.series {
            Some(series) => weights::estimate(series, &self.options)?,
            None => weights::exact(&self.exact, &self.options)?,
        })
    }

    fn combine(&self, parts: Parts<Weights>) -> Result<Weighed, Fault> {
        let mut parts = parts.all()?;
        let weights = parts.pop().unwrap_or_default();
        Ok(Weighed { weights, inputs: self.inputs.clone(), epsilon_estimated: self.options.eps.is_none() })
    }
}
