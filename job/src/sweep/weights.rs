//! `reslink weights` as a method of a sweep.

use super::answer::Answer;
use reslink_common::Group;
use reslink_inference::weights::{self, Weight};
use reslink_inference::{Link, Result};
use reslink_simulation::Simulated;

/// The level at which a link counts as significant.
const FDR: f64 = 0.05;

#[derive(clap::Args)]
pub(super) struct BooleanWeights {
    #[arg(long, default_value = "corrected")]
    estimate: Estimate,
    #[command(flatten)]
    pub options: weights::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Estimate {
    Leading,
    Corrected,
}

impl BooleanWeights {
    /// A pair's weight, which is also its score, is the sum over its lags.
    pub fn answer(&self, simulated: &Simulated) -> Result<Answer> {
        let found = weights::estimate(&simulated.series, &self.options)?;
        let size = |layer: &Weight| match self.estimate {
            Estimate::Leading => layer.leading,
            Estimate::Corrected => layer.corrected,
        };
        let link = |layers: &[Weight]| {
            let weight = Some(layers.iter().map(size).sum::<f64>()).filter(|weight| weight.is_finite());
            let least_p = layers.iter().map(|layer| layer.p).fold(1.0, f64::min);
            Link {
                source: layers[0].source,
                target: layers[0].target,
                score: weight,
                strength: weight,
                lag: weight.and(layers.iter().max_by(|a, b| size(a).total_cmp(&size(b)))).map(|layer| layer.lag),
                p: weight.map(|_| (least_p * layers.len() as f64).min(1.0)),
                significant: weight.map(|_| layers.iter().any(|layer| layer.q <= FDR)),
                ..Link::default()
            }
        };
        let mut layers = found.links;
        layers.sort_by_key(|layer| (layer.source, layer.target));
        let links = layers.chunks(found.layers).map(link).collect();
        let nodes = found.names.into_iter().map(|name| Group { name, variables: Vec::new() }).collect();
        Ok(Answer { nodes, links, weighs: true, tests: true, warnings: found.warnings })
    }
}
