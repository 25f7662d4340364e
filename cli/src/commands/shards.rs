//! `shard` and `merge`: a job in parts that never talk to each other.

use super::run::{deliver, dry_run};
use crate::console::Console;
use reslink_engine::request::AnyJob;
use reslink_engine::{Output, Resources, Result, Shard, resources};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  reslink shard recording.csv --index 0 --of 2 --out result
  reslink shard recording.csv --index 1 --of 2 --out result
  reslink merge result";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ShardArgs {
    #[command(flatten)]
    request: AnyJob,
    /// Which shard to compute, counting from 0
    #[arg(long, value_name = "I", help_heading = "Running")]
    index: u32,
    /// How many shards there are
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = "Running")]
    of: u32,
    /// Compute only the share of this stage, counting from 1. A dry run says how many there are [default: all]
    #[arg(long, value_name = "S", help_heading = "Running")]
    stage: Option<NonZeroUsize>,
    /// The folder for the shards, which they may share. Running a shard again resumes it
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    out: PathBuf,
    /// Replace another job's shards in that folder
    #[arg(long, help_heading = "Running")]
    force: bool,
    /// Tasks to run at once [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = resources::count, help_heading = "Running")]
    threads: Option<NonZeroUsize>,
    /// The memory that it may fill, such as 8G [default: 90% of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = resources::bytes, help_heading = "Running")]
    memory: Option<u64>,
    /// Print the tasks, memory and core-hours of all shards together, and stop
    #[arg(long, help_heading = "Running")]
    dry_run: bool,
}

impl ShardArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let Self { index, of, stage, threads, memory, .. } = self;
        let (job, resources) =
            (self.request.prepare(threads, console)?, Resources { threads, memory, ..Resources::default() });
        if self.dry_run {
            return dry_run(&job, &resources, console);
        }
        let output = Output { folder: self.out, force: self.force };
        let tasks = reslink_engine::shard(&job, Shard { index, of }, stage, &resources, &output, console)?;
        let what = stage.map_or("Shard".to_owned(), |stage| format!("Stage {stage} of shard"));
        let text = format!("{what} {index} of {of} is done, with {tasks} tasks, in {}", output.folder.display());
        console.result(&serde_json::json!({"index": index, "of": of, "stage": stage, "tasks": tasks}), &text);
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct MergeArgs {
    /// The folders that hold the shards [default: that of --out]
    #[arg(value_name = "DIR", required_unless_present = "out")]
    shards: Vec<PathBuf>,
    /// The folder for the results [default: the first that holds shards]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    /// The memory that it may fill, such as 8G [default: 90% of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = resources::bytes)]
    memory: Option<u64>,
}

impl MergeArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let folders = if self.shards.is_empty() { self.out.as_slice() } else { &self.shards };
        let output = Output { folder: self.out.as_ref().unwrap_or(&folders[0]).clone(), force: self.force };
        let resources = Resources { memory: self.memory, ..Resources::default() };
        deliver(&reslink_engine::merge(folders, &resources, &output, console)?, &output, console)
    }
}
