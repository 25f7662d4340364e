use crate::console::Console;
use crate::show;
use reslink_engine::request::Simulate;
use reslink_engine::{Output, Result};
use reslink_simulation::System;
use std::path::PathBuf;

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
    request: Simulate,
}

impl Args {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = Output { folder: self.out, force: self.force };
        let (simulated, summary) = self.request.store(self.system, &output)?;
        console.result(&summary, &show::simulated(&simulated, &output.folder));
        Ok(())
    }
}
