//! `shard` and `merge`: a job in parts that never talk to each other.
//!
//! A shard is a run of consecutive tasks, journaled like any other. Beside the journal it stores the job itself, so
//! that `merge` needs only the folder.

use super::input::Input;
use crate::commands::run::{claim, deliver, kind, plan};
use crate::execute::options::{self, threads_or_cores};
use crate::execute::work::Planned;
use crate::execute::{self, BUILD, Resources, state_folder};
use crate::{Cause, Console, Failure, Result};
use reslink_common::Cost;
use reslink_coordinator::{Journal, Ledger, files};
use reslink_job::Job;
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const EXAMPLES: &str = "Examples:
  reslink shard recording.csv --index 0 --of 2 --out result
  reslink shard recording.csv --index 1 --of 2 --out result
  reslink merge result";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ShardArgs {
    #[command(flatten)]
    input: Input,
    /// Which shard to compute, counting from 0
    #[arg(long, value_name = "I", help_heading = "Running")]
    index: u32,
    /// How many shards there are
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = "Running")]
    of: u32,
    /// The folder for the shards, which they may share. Running a shard again resumes it
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    out: PathBuf,
    /// Replace another job's shards in that folder
    #[arg(long, help_heading = "Running")]
    force: bool,
    /// Tasks to run at once [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = options::count, help_heading = "Running")]
    threads: Option<NonZeroUsize>,
    /// Print the tasks, memory and core-hours of all shards together, and stop
    #[arg(long, help_heading = "Running")]
    dry_run: bool,
}

impl ShardArgs {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let Self { index, of, force, threads, .. } = self;
        if index >= of {
            let message = format!("--index: shards count from 0, so the last of {of} is {}", of - 1);
            return Err(Failure::new(Cause::Usage, message));
        }
        let job = self.input.job()?;
        let plan = plan(&job, console)?;
        if self.dry_run {
            return execute::dry_run(&*plan, &Resources { threads, ..Resources::default() }, console);
        }
        let (digest, state) = (job.digest()?.to_string(), state_folder(&self.out));
        claim(&self.out, kind(&job), &digest, self.input.inputs(), force)?;
        let work = Arc::new(Planned::new(plan, threads_or_cores(threads)));
        let tasks = split(&work.demand.costs, of).swap_remove(index as usize);
        let mut ledger = Ledger::new(work.demand.costs.clone(), tasks.clone());
        let journal = Journal::new(&state, &digest, BUILD).part(format!("{index}of{of}"));
        execute::resume(&mut ledger, journal, force, console)?;
        Manifest::store(&state, &job, digest, of)?;
        execute::on_threads(&mut ledger, &work, console)?;
        ledger.save()?;
        let text = format!("Shard {index} of {of} is done, with {} tasks, in {}", tasks.len(), self.out.display());
        console.result(&serde_json::json!({"index": index, "of": of, "tasks": tasks.len()}), text);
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
}

impl MergeArgs {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let folders = if self.shards.is_empty() { self.out.as_slice() } else { &self.shards };
        let (first, manifest) = (&folders[0], Manifest::read(&folders[0])?);
        let job = manifest.job(first)?;
        let work = Planned::new(plan(&job, console)?, threads_or_cores(None));
        let mut ledger = Ledger::new(work.demand.costs.clone(), 0..work.demand.costs.len());
        for folder in folders {
            if Manifest::read(folder)?.digest != manifest.digest {
                return Err(unfit(folder, format!("its shards are of another job than those in {}", first.display())));
            }
            let warnings = ledger.resume(Journal::new(&state_folder(folder), &manifest.digest, BUILD))?;
            warnings.iter().for_each(|warning| console.warn(warning));
        }
        if !ledger.is_complete() {
            let (shards, tasks) = (split(&work.demand.costs, manifest.shards), ledger.missing());
            let missing = tasks.iter().map(|&task| shards.partition_point(|shard| shard.end <= task as usize));
            let (missing, of) = (as_ranges(missing.collect()), manifest.shards);
            let message =
                format!("missing or unfinished shards: {missing}. Run shard with each as --index, and --of {of}");
            return Err(Failure::new(Cause::Unfinished, message));
        }
        let folder = claim(self.out.as_ref().unwrap_or(first), kind(&job), &manifest.digest, Vec::new(), self.force)?;
        deliver(&work.outcome(ledger.take_results())?, &folder, console)
    }
}

/// Describes the stored job, and is written after it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    build: String,
    digest: String,
    shards: u32,
    /// Of the two stored files.
    checksum: String,
}

impl Manifest {
    const VERSION: u32 = 1;
    const FILE: &str = "shards.json";
    const JOB_FILES: [&str; 2] = ["spec.json", "data"];

    /// Shards that start together write the same bytes, each file in one step, so they need no lock.
    fn store(state: &Path, job: &Job, digest: String, shards: u32) -> Result<()> {
        let packed = job.pack()?;
        let checksum = Self::checksum(&packed.spec, &packed.data);
        let manifest = Self { version: Self::VERSION, build: BUILD.to_owned(), digest, shards, checksum };
        let text = serde_json::json!(manifest).to_string().into_bytes();
        for (name, content) in Self::JOB_FILES.into_iter().chain([Self::FILE]).zip([packed.spec, packed.data, text]) {
            if std::fs::read(state.join(name)).ok().is_none_or(|stored| stored != content) {
                files::write_private(&state.join(name), &content)?;
            }
        }
        Ok(())
    }

    fn read(folder: &Path) -> Result<Self> {
        let text = std::fs::read(state_folder(folder).join(Self::FILE));
        let text = text.map_err(|cause| unfit(folder, format!("no shard has started here ({cause})")))?;
        let manifest: Self = serde_json::from_slice(&text).map_err(|cause| damaged(folder, cause))?;
        if manifest.build != BUILD {
            let advice = "Merge them with that build, or run the shards again with this one";
            return Err(unfit(
                folder,
                format!("the shards are from reslink {}, and this is {BUILD}. {advice}", manifest.build),
            ));
        }
        Ok(manifest)
    }

    fn job(&self, folder: &Path) -> Result<Job> {
        let [spec, data] = Self::JOB_FILES.map(|name| std::fs::read(state_folder(folder).join(name)));
        let (spec, data) = spec.and_then(|spec| Ok((spec, data?))).map_err(|cause| damaged(folder, cause))?;
        if Self::checksum(&spec, &data) != self.checksum {
            return Err(damaged(folder, "its checksum is wrong"));
        }
        Ok(Job::unpack(&spec, &data)?)
    }

    fn checksum(spec: &[u8], data: &[u8]) -> String {
        blake3::Hasher::new().update(spec).update(data).finalize().to_string()
    }
}

fn unfit(folder: &Path, cause: String) -> Failure {
    Failure::new(Cause::Input, format!("{}: {cause}", folder.display()))
}

fn damaged(folder: &Path, cause: impl std::fmt::Display) -> Failure {
    unfit(folder, format!("the stored job is damaged ({cause}). Running any shard again restores it"))
}

/// Runs of about equal cost. Neighbouring tasks often share work, which a shard then does only once.
fn split(costs: &[Cost], shards: u32) -> Vec<Range<usize>> {
    let mut total = 0.0;
    let middle = |cost: &Cost| {
        let seconds = cost.seconds.max(1e-6);
        total += seconds;
        total - seconds / 2.0
    };
    let middles: Vec<f64> = costs.iter().map(middle).collect();
    let edge = |shard: u32| middles.partition_point(|&middle| middle < total * (f64::from(shard) / f64::from(shards)));
    (0..shards).map(|shard| edge(shard)..edge(shard + 1)).collect()
}

/// Rising numbers as `1,4-6`, which is how job arrays take them.
fn as_ranges(mut numbers: Vec<usize>) -> String {
    numbers.dedup();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_task_once_and_balance_the_cost() {
        let costs = [6.0, 1.0, 1.0, 0.0, 2.0, 2.0, 3.0, 3.0].map(|seconds| Cost { seconds, bytes: 0 });
        assert_eq!(split(&costs, 3), [0..1, 1..6, 6..8]);
        for (tasks, shards) in (0..=costs.len()).flat_map(|tasks| (1..20).map(move |shards| (tasks, shards))) {
            assert!(split(&costs[..tasks], shards).into_iter().flatten().eq(0..tasks));
        }
    }

    #[test]
    fn missing_shards_read_as_an_array_range() {
        assert_eq!(as_ranges(vec![1, 1, 4, 5, 5, 6, 9]), "1,4-6,9");
    }
}
