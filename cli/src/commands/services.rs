//! `coordinator` and `worker`, which run until they are stopped.

use super::jobs::{Patience, Where};
use crate::console::Console;
use crate::logs;
use reslink_engine::resources::{self, Listening};
use reslink_engine::{Result, service};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  reslink coordinator --listen 0.0.0.0
  reslink worker                                   (on each node)
  reslink submit recording.csv --wait --out result";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("listen", |listen| listen.help("Where to listen; 0.0.0.0 is every interface [default: 127.0.0.1]")))]
pub struct CoordinatorArgs {
    /// The folder for jobs, journals and the connection file [default: ~/.reslink]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The memory that a job's result may fill, such as 8G [default: 90% of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = resources::bytes)]
    memory: Option<u64>,
    #[command(flatten)]
    listening: Listening,
}

impl CoordinatorArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        logs::start(console);
        console.watch_signals();
        service::coordinate(self.state, &self.listening, self.memory, console)
    }
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct WorkerArgs {
    #[command(flatten)]
    coordinator: Where,
    #[command(flatten)]
    patience: Patience,
    /// Tasks to run at once [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = resources::count)]
    threads: Option<NonZeroUsize>,
    /// The memory that tasks may fill, such as 8G [default: 90% of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = resources::bytes)]
    memory: Option<u64>,
    /// Read the connection from stdin, and exit when stdin closes.
    #[arg(long, hide = true)]
    attached: bool,
}

impl WorkerArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        logs::start(console);
        console.watch_signals();
        if self.attached {
            return service::work_attached(console);
        }
        service::work(self.coordinator.connect.as_deref(), self.threads, self.memory, self.patience.patience, console)
    }
}
