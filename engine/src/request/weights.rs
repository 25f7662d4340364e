use crate::error::Result;
use crate::prepared::Prepared;
use crate::resources::reading;
use reslink_inference::weights::Options;
use reslink_job::{Job, WeightsJob};
use reslink_read::{NetworkOptions, SeriesOptions};
use reslink_tasks::Observer;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Estimates the weights of a Boolean network.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Weights {
    /// The binary recording. Several files are several trials
    #[arg(required_unless_present = "exact")]
    pub(super) series: Vec<PathBuf>,
    /// Use the exact Markov chain of this small weighted network in place of a recording
    #[arg(long, value_name = "NETWORK", conflicts_with = "series", requires = "eps")]
    pub(super) exact: Option<PathBuf>,
    #[command(flatten)]
    pub(super) options: Options,
    #[command(flatten)]
    pub(super) series_reading: SeriesOptions,
    #[command(flatten)]
    pub(super) network_reading: NetworkOptions,
}

impl Weights {
    pub fn prepare(&self, threads: Option<NonZeroUsize>, observer: &dyn Observer) -> Result<Prepared> {
        let files: Vec<PathBuf> = self.series.iter().chain(&self.exact).cloned().collect();
        let inputs = files.iter().map(|path| path.display().to_string()).collect();
        let mut job = WeightsJob { options: self.options.clone(), inputs, ..WeightsJob::default() };
        match &self.exact {
            Some(path) => job.exact = reslink_read::network(path, &[], &self.network_reading)?,
            None => {
                job.series = Some(reading(threads, || reslink_read::series(&self.series, &self.series_reading))?.into())
            }
        }
        Prepared::new(Job::Weights(job.into()), files, observer)
    }
}
