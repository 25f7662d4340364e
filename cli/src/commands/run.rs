//! What the commands that run a job share: claim the folder, compute, store the outcome, and show it.

use super::sweep;
use crate::execute::{self, Resources};
use crate::{Console, Result, show};
use reslink_job::{Job, Outcome, Plan, Spec};
use reslink_write::{Claim, Folder, Kind};
use std::path::PathBuf;

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// The folder for the results. Running the same job into it again resumes it
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    pub out: Option<PathBuf>,
    /// Replace another job's results in that folder
    #[arg(long)]
    pub force: bool,
    /// Print the tasks, memory and core-hours that the job needs, and stop
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub resources: Resources,
}

impl RunArgs {
    pub fn run(&self, job: &Job, inputs: Vec<PathBuf>, console: &Console) -> Result<()> {
        let plan = plan(job, console)?;
        let Some(out) = self.out.as_ref().filter(|_| !self.dry_run) else {
            return execute::dry_run(&*plan, &self.resources, console);
        };
        let folder = claim(out, kind(job), &job.digest()?.to_hex(), inputs, self.force)?;
        let outcome = execute::compute(job, plan, &self.resources, Some(out), self.force, console)?;
        deliver(&outcome, &folder, console)
    }
}

/// Checks a job, and gives the warnings that are due before it runs.
pub fn plan(job: &Job, console: &Console) -> Result<Box<dyn Plan>> {
    let inputs = match &job.spec {
        Spec::Infer(spec) => spec.inputs.as_slice(),
        Spec::Sweep(_) => &[],
    };
    let plan = job.plan().map_err(|error| crate::Failure::from(error).in_files(inputs))?;
    plan.warnings().iter().for_each(|warning| console.warn(warning));
    Ok(plan)
}

/// The folder for the outcome of the job with this digest.
pub fn claim(out: &std::path::Path, kind: Kind, digest: &str, inputs: Vec<PathBuf>, force: bool) -> Result<Folder> {
    Ok(Folder::claim(out, Claim { kind, digests: vec![digest.to_owned()], inputs, force })?)
}

pub fn kind(job: &Job) -> Kind {
    match job.spec {
        Spec::Infer(_) => Kind::Inference,
        Spec::Sweep(_) => Kind::Sweep,
    }
}

/// Stores an outcome and prints its summary.
pub fn deliver(outcome: &Outcome, folder: &Folder, console: &Console) -> Result<()> {
    let summary = folder.store(reslink_write::bundle(outcome))?;
    let text = match outcome {
        Outcome::Infer(inferred) => {
            inferred.warnings().for_each(|warning| console.warn(warning));
            show::inferred(inferred)
        }
        Outcome::Sweep(swept) => {
            swept.warnings.iter().for_each(|warning| console.warn(warning));
            sweep::show(swept)
        }
    };
    console.result(&summary, format!("{text}\nResults are in {}", folder.path().display()));
    Ok(())
}
