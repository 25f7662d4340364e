//! `infer`, `sweep` and `weights`, which run a job from this process.

use crate::console::Console;
use crate::{logs, show};
use reslink_engine::request::{Infer, Recording, Sweep, Weights};
use reslink_engine::{Finished, Output, Prepared, Resources, Result};
use std::ffi::OsString;
use std::path::PathBuf;

const INFER_EXAMPLES: &str = "Examples:
  reslink infer recording.csv --out result
  reslink infer trial1.csv trial2.csv --lags auto --out result
  reslink infer worm.csv --groups left-right --truth connectome.csv --workers 2 --out worm
  reslink infer worm.csv --method jacobian --preset worm --surrogates 999 --out worm
  reslink infer --config job.toml";

const SWEEP_EXAMPLES: &str = r#"A sweep file:
  repeats = 10
  [simulate]                 # the options of simulate; each list is an axis of the grid
  system = "neurons"
  rows = [300, 1000, 3000]
  [method.reservoir]         # the options of infer
  [method.granger]
  lags = "1..3"

Examples:
  reslink sweep examples/your-experiment.toml --out experiment
  reslink sweep examples/lorenz-links.toml --quick --workers 2 --out links"#;

const WEIGHTS_EXAMPLES: &str = "Examples:
  reslink weights spikes.csv --out weights
  reslink weights spikes.csv --epsilon 0.02 --layers 3 --out weights
  reslink weights --exact network.csv --epsilon 0.01 --out exact";

#[derive(clap::Args)]
#[command(after_help = INFER_EXAMPLES)]
pub struct InferArgs {
    #[command(flatten)]
    request: Infer,
    #[command(flatten)]
    run: RunArgs,
}

impl InferArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let job = self.request.prepare(Recording::default(), self.run.resources.threads, console)?;
        self.run.run(&job, console)
    }
}

#[derive(clap::Args)]
#[command(after_help = SWEEP_EXAMPLES)]
pub struct SweepArgs {
    #[command(flatten)]
    request: Sweep,
    #[command(flatten)]
    run: RunArgs,
}

impl SweepArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let job = self.request.prepare(console)?;
        self.run.run(&job, console)
    }
}

#[derive(clap::Args)]
#[command(after_help = WEIGHTS_EXAMPLES)]
pub struct WeightsArgs {
    #[command(flatten)]
    request: Weights,
    #[command(flatten)]
    run: RunArgs,
}

impl WeightsArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let job = self.request.prepare(self.run.resources.threads, console)?;
        self.run.run(&job, console)
    }
}

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
struct RunArgs {
    /// The folder for the results. Running the same job into it again resumes it
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    /// Print the tasks, memory and core-hours that the job needs, and stop
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    resources: Resources,
}

impl RunArgs {
    fn run(self, job: &Prepared, console: &Console) -> Result<()> {
        match self.out.filter(|_| !self.dry_run) {
            Some(folder) => run(job, self.resources, &Output { folder, force: self.force }, console),
            None => dry_run(job, &self.resources, console),
        }
    }
}

pub(super) fn run(job: &Prepared, mut resources: Resources, output: &Output, console: &Console) -> Result<()> {
    if resources.listening.listen.is_some() {
        logs::start(console);
    }
    resources.worker_command =
        [&console.program[..], &["worker", "--attached", "--quiet"].map(OsString::from)].concat();
    deliver(&reslink_engine::run(job, &resources, Some(output), console)?, output, console)
}

pub(super) fn dry_run(job: &Prepared, resources: &Resources, console: &Console) -> Result<()> {
    let estimate = reslink_engine::estimate(job, resources)?;
    console.result(&serde_json::json!(estimate), &show::estimate(&estimate));
    Ok(())
}

/// Stores a result and prints its summary.
pub(super) fn deliver(finished: &Finished, output: &Output, console: &Console) -> Result<()> {
    let summary = finished.store(output)?;
    console
        .result(&summary, &format!("{}\nResults are in {}", show::outcome(&finished.outcome), output.folder.display()));
    Ok(())
}
