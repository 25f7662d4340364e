use super::simulate;
use crate::error::{Error, ErrorKind, Result};
use crate::prepared::Prepared;
use reslink_job::sweep::{self, SweepJob, Variant};
use reslink_job::{Job, settings};
use reslink_read::NetworkOptions;
use reslink_tasks::Observer;
use std::path::PathBuf;

/// Simulates, infers and evaluates over the grid of a sweep file.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Sweep {
    #[arg(value_name = "SWEEP.toml")]
    pub(super) file: PathBuf,
    #[command(flatten)]
    pub(super) variant: Variant,
}

impl Sweep {
    /// Network files are looked for beside the sweep file.
    pub fn prepare(&self, observer: &dyn Observer) -> Result<Prepared> {
        let mut inputs = vec![self.file.clone()];
        let mut read = || {
            let text = std::fs::read_to_string(&self.file).map_err(|cause| Error::new(ErrorKind::Input, cause))?;
            let mut file: toml::Table = text.parse().map_err(sweep::Error::from)?;
            let reading = file.remove("reading").map(toml::Value::try_into).transpose().map_err(sweep::Error::from)?;
            let reading: NetworkOptions = settings::parse(&reading.unwrap_or_default())?;
            SweepJob::new(file, &self.variant, |name| {
                simulate::network(inputs.push_mut(self.file.with_file_name("").join(name)), &reading)
            })
        };
        let job = read().map_err(|error: Error| error.in_files(&[self.file.display().to_string()]))?;
        Prepared::new(Job::Sweep(job.into()), inputs, observer)
    }
}
