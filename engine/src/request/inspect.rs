use crate::error::Result;
use crate::resources::reading;
use reslink_read::{Inspection, NetworkOptions, Role, SeriesOptions};
use std::path::PathBuf;

/// Finds what a file holds, and how it would be read.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Inspect {
    /// A series, a network or a groups file
    pub file: PathBuf,
    /// What to read it as [default: seen from the file]
    #[arg(long = "as", value_name = "ROLE")]
    role: Option<Role>,
    #[command(flatten)]
    series: SeriesOptions,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Inspect {
    pub fn run(&self) -> Result<Inspection> {
        Ok(reading(None, || reslink_read::inspect(&self.file, self.role, &self.series, &self.network))?)
    }
}
