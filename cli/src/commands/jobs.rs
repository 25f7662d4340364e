//! `submit`, `status`, `cancel` and `fetch`.

use super::run::{deliver, dry_run};
use crate::console::Console;
use indicatif::BinaryBytes;
use reslink_engine::request::AnyJob;
use reslink_engine::{Client, Error, ErrorKind, Observer, Output, Resources, Result, State, Status, resources};
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "Examples:
  reslink submit recording.csv --surrogates 9999
  reslink submit recording.csv --wait --out result
  reslink submit sweep.toml";

#[derive(clap::Args)]
#[group(skip)]
pub struct Where {
    /// The coordinator's connection file, or its folder [default: $RESLINK_CONNECT, or ~/.reslink]
    #[arg(long, value_name = "FILE|DIR")]
    pub connect: Option<PathBuf>,
}

impl Where {
    fn client(&self) -> Result<Client> {
        Client::new(self.connect.as_deref())
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Patience {
    /// Give up when the coordinator has been away for this long
    #[arg(long, value_name = "SECONDS", value_parser = resources::seconds, default_value = "300")]
    pub patience: Duration,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SubmitArgs {
    #[command(flatten)]
    request: AnyJob,
    #[command(flatten, next_help_heading = "Running")]
    coordinator: Where,
    /// Wait for the job to end
    #[arg(long)]
    wait: bool,
    /// Wait, and then fetch the results into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    /// Print the tasks, memory and core-hours that the job needs, and stop
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    patience: Patience,
}

impl SubmitArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let job = self.request.prepare(None, console)?;
        if self.dry_run {
            return dry_run(&job, &Resources::default(), console);
        }
        let output = self.out.map(|folder| Output { folder, force: self.force });
        output.iter().try_for_each(|output| job.claim(output))?;
        let (mut client, patience) = (self.coordinator.client()?, self.patience.patience);
        let mut status = client.submit(&job)?;
        if self.wait || output.is_some() {
            console.note(&format!("Submitted job {}. It goes on if this command is stopped", status.id));
            status = client.wait(&status.id, patience, console)?;
            status.require_done()?;
        }
        match output {
            Some(output) => deliver(&client.fetch_own(&job, patience, console)?, &output, console)?,
            None => console.result(&json!(status), &status.id),
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The id that submit printed [default: all jobs, and the workers]
    job: Option<String>,
    #[command(flatten)]
    coordinator: Where,
}

impl StatusArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut client = self.coordinator.client()?;
        if let Some(id) = &self.job {
            let status = client.status(id)?;
            console.result(&json!(status), &job_table(&[status]));
            return Ok(());
        }
        let listing = client.list()?;
        let threads: u64 = listing.workers.iter().map(|worker| u64::from(worker.threads)).sum();
        let mut lines =
            vec![job_table(&listing.jobs), format!("\nworkers: {}, threads: {threads}", listing.workers.len())];
        lines.extend(listing.workers.iter().map(|worker| {
            let memory = BinaryBytes(worker.memory);
            format!("  {}  threads: {}, memory: {memory}, tasks: {}", worker.name, worker.threads, worker.tasks)
        }));
        console.result(&json!(listing), &lines.join("\n"));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct CancelArgs {
    /// The id that submit printed
    job: String,
    #[command(flatten)]
    coordinator: Where,
}

impl CancelArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let status = self.coordinator.client()?.cancel(&self.job)?;
        if status.state == State::Running {
            return Err(Error::new(ErrorKind::Unfinished, format!("job {} has not stopped yet", status.id)));
        }
        console.result(&json!(status), &job_table(&[status]));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct FetchArgs {
    /// The id that submit printed
    job: String,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    /// Wait for the job to end
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    coordinator: Where,
    #[command(flatten)]
    patience: Patience,
}

impl FetchArgs {
    pub fn run(self, console: &Console) -> Result<()> {
        let patience = self.wait.then_some(self.patience.patience);
        let finished = self.coordinator.client()?.fetch(&self.job, patience, console)?;
        deliver(&finished, &Output { folder: self.out, force: self.force }, console)
    }
}

fn job_table(jobs: &[Status]) -> String {
    let row = |id: &str, state: &str, done: &str, tasks: &str, name: &str| {
        format!("{id:12}  {state:9}  {done:>4}  {tasks:>15}  {name}")
    };
    let mut lines = vec![row("job", "state", "done", "tasks", "name")];
    for job in jobs {
        let (state, done) = (format!("{:?}", job.state).to_lowercase(), format!("{:.0}%", (100.0 * job.share).floor()));
        lines.push(row(&job.id, &state, &done, &format!("{}/{}", job.tasks_done, job.tasks), &job.name));
        let remark = job.obstacle.as_ref().or(job.error.as_ref().map(|fault| &fault.message));
        lines.extend(remark.map(|remark| format!("  {remark}")));
    }
    lines.join("\n")
}
