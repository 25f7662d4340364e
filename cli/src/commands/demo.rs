use super::run::{RunArgs, claim};
use super::simulate;
use crate::execute::Resources;
use crate::{Console, Result};
use reslink_inference::Dataset;
use reslink_job::{InferSpec, Job, Spec, Truth};
use reslink_simulation::{Options, System};
use reslink_write::Kind;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const NODES: usize = 12;
const LINKS: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("workers", |workers| workers.help("Local worker processes [default: 2]")))]
pub struct Args {
    /// The folder for the results. The simulated files go into its subfolder input
    #[arg(long, value_name = "DIR", default_value = "reslink-demo")]
    out: PathBuf,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    /// The seed of the network and its simulation
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        console
            .note(format!("Simulating {NODES} noisy Lorenz oscillators with {LINKS} links, and inferring the links"));
        let simulation = Options {
            nodes: Some(NODES),
            links: Some(LINKS),
            noise: Some(0.01),
            seed: Some(self.seed),
            lyapunov_time: Some(0.0),
            ..Options::default()
        };
        let simulated = reslink_simulation::simulate(System::Lorenz, &simulation, None)?;
        let input = self.out.join("input");
        let spec = InferSpec {
            truth: Some(Truth { network: simulated.truth.clone(), unnamed: None }),
            inputs: vec![input.join("series.csv").display().to_string()],
            ..InferSpec::default()
        };
        let data = Dataset::new(&simulated.series, &simulated.grouping)?.into();
        let job = Job { spec: Spec::Infer(spec.into()), data };
        // The results' folder is claimed first, so that nothing is written into one that belongs to another job.
        let digest = job.digest()?.to_hex();
        claim(&self.out, Kind::Inference, &digest, Vec::new(), self.force)?;
        claim(&input, Kind::Simulation, &digest, Vec::new(), self.force)?.store(simulate::bundle(&simulated))?;

        let resources = Resources { workers: self.resources.workers.or(NonZeroUsize::new(2)), ..self.resources };
        RunArgs { out: Some(self.out.clone()), force: self.force, dry_run: false, resources }.run(
            &job,
            Vec::new(),
            console,
        )?;
        console.note(format!("Open {} in a browser", self.out.join("report.html").display()));
        Ok(())
    }
}
