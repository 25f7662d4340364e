use crate::error::Result;
use crate::finished::Output;
use crate::prepared::Prepared;
use reslink_inference::Dataset;
use reslink_job::{InferJob, Job, Truth};
use reslink_simulation::{Options, System};
use reslink_tasks::Observer;
use reslink_write::{Kind, simulated_bundle};

const NODES: usize = 12;
const LINKS: usize = 20;

/// An inference on a small simulation.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Demo {
    /// The seed of the network and its simulation
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Demo {
    /// Simulates, and stores the simulation in the subfolder `input` of the output.
    pub fn prepare(&self, output: &Output, observer: &dyn Observer) -> Result<Prepared> {
        observer
            .note(&format!("Simulating {NODES} noisy Lorenz oscillators with {LINKS} links, and inferring the links"));
        let simulation = Options {
            nodes: Some(NODES),
            links: Some(LINKS),
            noise: Some(0.01),
            seed: Some(self.seed),
            lyapunov_time: Some(0.0),
            ..Options::default()
        };
        let simulated = reslink_simulation::simulate(System::Lorenz, &simulation, None)?;
        let input = Output { folder: output.folder.join("input"), ..*output };
        let job = InferJob {
            data: Dataset::new(&simulated.series, &simulated.grouping)?.into(),
            truth: Some(Truth { network: simulated.truth.clone(), unnamed: None }),
            inputs: vec![input.folder.join("series.csv").display().to_string()],
            ..InferJob::default()
        };
        let job = Prepared::new(Job::Infer(job.into()), Vec::new(), observer)?;
        // The results' folder is claimed first, so that nothing is written into one that belongs to another job.
        job.claim(output)?;
        input.claim(Kind::Simulation, &job.digests, &[])?.store(simulated_bundle(&simulated))?;
        Ok(job)
    }
}
