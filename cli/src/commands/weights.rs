use crate::{Console, Failure, Result};
use reslink_common::{Cell, Table};
use reslink_inference::weights::{self, Options, Weight, Weights};
use reslink_read::{NetworkOptions, SeriesOptions};
use reslink_write::{Bundle, Kind};
use serde_json::json;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "Examples:
  reslink weights spikes.csv --out weights
  reslink weights spikes.csv --epsilon 0.02 --layers 3 --out weights
  reslink weights --exact network.csv --epsilon 0.01 --out exact";
const TOP_LINKS: usize = 10;
const LEVEL: f64 = 0.05;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The binary recording. Several files are several trials
    #[arg(required_unless_present = "exact")]
    series: Vec<PathBuf>,
    /// Use the exact Markov chain of this small weighted network in place of a recording
    #[arg(long, value_name = "NETWORK", conflicts_with = "series", requires = "eps")]
    exact: Option<PathBuf>,
    /// The folder for weights.csv and summary.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    series_reading: SeriesOptions,
    #[command(flatten)]
    network_reading: NetworkOptions,
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let inputs: Vec<String> =
            self.series.iter().chain(&self.exact).map(|path| path.display().to_string()).collect();
        let weights = match &self.exact {
            Some(path) => weights::exact(&reslink_read::network(path, &[], &self.network_reading)?, &self.options),
            None => weights::estimate(&reslink_read::series(&self.series, &self.series_reading)?, &self.options),
        };
        let weights = weights.map_err(|error| Failure::from(error).in_files(&inputs))?;
        weights.warnings.iter().for_each(|warning| console.warn(warning));
        let mut bundle = bundle(&weights);
        // The work is quick and deterministic, so the result itself tells one job from another.
        let job = blake3::hash(&bundle.files[0].1).to_hex();
        bundle.add_fields(json!({"inputs": inputs, "epsilon_estimated": self.options.eps.is_none()}));
        let inputs = inputs.into_iter().map(PathBuf::from).collect();
        let summary = super::run::claim(&self.out, Kind::Weights, &job, inputs, self.force)?.store(bundle)?;
        console.result(&summary, show(&weights, &self.out));
        Ok(())
    }
}

/// Heaviest first, and unknown weights last.
fn ranked(weights: &Weights) -> Vec<&Weight> {
    let (mut links, rank) = (Vec::from_iter(&weights.links), |link: &Weight| link.corrected.max(f64::NEG_INFINITY));
    links.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    links
}

/// The model has no negative weights.
fn clipped(weight: f64) -> f64 {
    if weight < 0.0 { 0.0 } else { weight }
}

fn bundle(weights: &Weights) -> Bundle {
    let columns = "source,target,lag,weight,low,high,p,q,corrected,leading,te,te_bias";
    let row = |link: &Weight| {
        let names = [link.source, link.target].map(|node| Cell::from(weights.names[node].as_str()));
        let estimate = [link.corrected, link.interval[0], link.interval[1]].map(clipped);
        let numbers = estimate.into_iter().chain([link.p, link.q, link.corrected, link.leading, link.te, link.te_bias]);
        names.into_iter().chain([link.lag.into()]).chain(numbers.map(Cell::from)).collect()
    };
    let mut bundle = Bundle::default();
    let rows = ranked(weights).into_iter().map(row).collect();
    bundle.add_table(&Table { rows, ..Table::new("weights", &columns.split(',').collect::<Vec<_>>()) });
    bundle.add_fields(json!({
        "exact": weights.samples == 0,
        "epsilon": weights.eps,
        "layers": weights.layers,
        "rows_fitted": weights.samples,
        "expansion_parameter": weights.parameter,
        "warnings": weights.warnings,
    }));
    bundle
}

fn show(weights: &Weights, out: &Path) -> String {
    let Weights { names, eps, layers, samples, .. } = weights;
    let from = if *samples == 0 { "the exact chain".to_owned() } else { format!("{samples} rows") };
    let mut lines = vec![format!("{} nodes, {from}, epsilon {eps:.5}, lags 1 to {layers}\n", names.len())];
    for link in ranked(weights).into_iter().filter(|link| link.corrected > 0.0).take(TOP_LINKS) {
        let (source, target, [low, high]) = (&names[link.source], &names[link.target], link.interval.map(clipped));
        let interval = if high.is_finite() { format!(" (95% interval {low:.3} to {high:.3})") } else { String::new() };
        lines.push(format!("  {source} -> {target} at lag {}: {:.3}{interval}", link.lag, link.corrected));
    }
    if *samples > 0 {
        let passed = weights.links.iter().filter(|link| link.q <= LEVEL).count();
        lines.push(format!(
            "\n{passed} of {} weights are above 0 at a false discovery rate of {LEVEL}",
            weights.links.len()
        ));
    }
    lines.push(format!("Results are in {}", out.display()));
    lines.join("\n")
}
