use crate::{Cause, Console, Failure, Result};
use reslink_common::{Cell, Edge, Grouping, Network, Series, Table};
use reslink_read::NetworkOptions;
use reslink_simulation::{Error, Options, Simulated, Simulator, System};
use reslink_write::{Bundle, Kind, table_csv};
use serde_json::json;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "Examples:
  reslink simulate lorenz --nodes 20 --links 50 --out lorenz
  reslink simulate delay --network four-node --graph 17 --delay 30..38 --rows 30000 --out delay
  reslink simulate neurons --network connectome.csv --observation-noise 1e-4 --hidden 150 --out worm
  reslink simulate var --shared-noise 0.5 --trials 40 --rows 50 --out trials";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_enum)]
    system: System,
    /// The folder for series.csv, truth.csv and, where nodes have several variables, groups.csv
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
}

/// The options of a simulation, and how to read its network file.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct SimulationArgs {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub reading: NetworkOptions,
}

impl SimulationArgs {
    /// Reads the network file, if the options name one, and simulates.
    pub fn simulate(&self, system: System) -> Result<Simulated> {
        Ok(self.simulator(system)?.run()?)
    }

    fn simulator(&self, system: System) -> Result<Simulator> {
        let file = self.options.network_file().map(|name| network(Path::new(name), &self.reading)).transpose()?;
        Ok(Simulator::new(system, &self.options, file.as_ref())?)
    }
}

/// Reads the value of `--network` that is no kind of network.
pub(super) fn network(path: &Path, reading: &NetworkOptions) -> Result<Network> {
    if !path.exists() {
        let kinds = "random, barabasi-albert, ring or four-node";
        return Err(Failure::new(Cause::Input, format!("--network: {} is no file, nor {kinds}", path.display())));
    }
    Ok(reslink_read::network(path, &[], reading)?)
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let simulator = self.simulation.simulator(self.system)?;
        let job = blake3::hash(format!("{simulator:?}").as_bytes()).to_hex();
        let inputs = self.simulation.options.network_file().into_iter().map(PathBuf::from).collect();
        let folder = super::run::claim(&self.out, Kind::Simulation, &job, inputs, self.force)?;
        let simulated = simulator.run()?;
        let summary = folder.store(bundle(&simulated))?;
        console.result(&summary, show(&simulated, &self.out));
        Ok(())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = match error {
            Error::Setting { .. } => Cause::Usage,
            Error::Names(_) => Cause::Input,
            Error::Diverged { .. } => Cause::Run,
        };
        Self::new(cause, error)
    }
}

/// `series.csv`, `truth.csv` and, where nodes have several variables, `groups.csv`, as `infer` reads them.
pub fn bundle(simulated: &Simulated) -> Bundle {
    let mut bundle = Bundle::default();
    bundle.add_fields(json!({"settings": simulated.settings, "true_links": simulated.truth.edges.len()}));
    bundle.add_fields(json!(simulated.diagnostics));
    bundle.files.push(("series.csv".to_owned(), series_csv(&simulated.series)));
    bundle.add_table(&truth_table(&simulated.truth));
    if let Grouping::Listed(pairs) = &simulated.grouping {
        let rows = pairs.iter().map(|(variable, node)| vec![variable.as_str().into(), node.as_str().into()]).collect();
        bundle.add_table(&Table { rows, ..Table::new("groups", &["variable", "node"]) });
    }
    bundle
}

/// Written a block at a time, because a table's cells take several times the memory of the numbers.
fn series_csv(series: &Series) -> Vec<u8> {
    const BLOCK: usize = 256;
    let several = series.trial_starts.len() > 1;
    let columns = several.then_some("trial").into_iter().chain(series.names.iter().map(String::as_str));
    let mut table = Table::new("series", &columns.collect::<Vec<_>>());
    let mut csv = table_csv(&table);
    let header = csv.len();
    let cells = |row: usize| {
        let trial = several.then(|| Cell::from(series.trial_starts.partition_point(|&start| start <= row)));
        trial.into_iter().chain(series.values.row(row).iter().map(|&value| value.into())).collect()
    };
    for first in (0..series.rows()).step_by(BLOCK) {
        table.rows = (first..series.rows().min(first + BLOCK)).map(cells).collect();
        csv.extend_from_slice(&table_csv(&table)[header..]);
    }
    csv
}

fn truth_table(truth: &Network) -> Table {
    let columns = ["source", "target", "weight", "lag"];
    let width = if truth.edges.iter().any(|edge| edge.lag.is_some()) { 4 } else { 3 };
    let name = |node: usize| Cell::from(truth.nodes[node].as_str());
    let row =
        |edge: &Edge| [name(edge.source), name(edge.target), edge.weight.into(), edge.lag.into()][..width].to_vec();
    Table { rows: truth.edges.iter().map(row).collect(), ..Table::new("truth", &columns[..width]) }
}

fn show(simulated: &Simulated, out: &Path) -> String {
    let Simulated { settings, truth, diagnostics, .. } = simulated;
    let (nodes, links, rows, interval) = (truth.nodes.len(), truth.edges.len(), settings.rows, settings.interval);
    let trials = if settings.trials > 1 { format!("{} trials of ", settings.trials) } else { String::new() };
    let error = diagnostics.synchronisation_error;
    let error = if error < 1e-3 { format!("{error:.1e}") } else { format!("{error:.3}") };
    let mut lines = vec![
        format!("{}: {nodes} nodes, {links} links, {trials}{rows} rows {interval} apart", settings.system),
        format!("Synchronisation error {error} (0: the nodes move as one; 1: they are independent)"),
    ];
    match (diagnostics.dimension, diagnostics.lyapunov_exponents.first()) {
        (Some(dimension), Some(largest)) => {
            lines.push(format!("Kaplan-Yorke dimension {dimension:.2}, largest Lyapunov exponent {largest:.3}"));
        }
        _ if settings.lyapunov_time == Some(0.0) => {
            lines.push("Kaplan-Yorke dimension not measured; --lyapunov-time 20 would measure it".to_owned());
        }
        _ => {}
    }
    let file = |name: &str| out.join(name).display().to_string();
    let groups = if settings.observe.len() > 1 { format!(" --groups {}", file("groups.csv")) } else { String::new() };
    let (series, truth) = (file("series.csv"), file("truth.csv"));
    lines.push(format!("Next: reslink infer {series}{groups} --truth {truth} --out {}", file("result")));
    lines.join("\n")
}
