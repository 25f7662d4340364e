use super::run::run;
use crate::console::Console;
use reslink_engine::request::Demo;
use reslink_engine::{Observer, Output, Resources, Result};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("workers", |workers| workers.help("Local worker processes [default: 2]")))]
pub struct Args {
    /// The folder for the results. The simulated files go into its subfolder input
    #[arg(long, value_name = "DIR", default_value = "reslink-demo")]
    out: PathBuf,
    /// Replace another job's results in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    request: Demo,
    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = Output { folder: self.out, force: self.force };
        let resources = Resources { workers: self.resources.workers.or(NonZeroUsize::new(2)), ..self.resources };
        run(&self.request.prepare(&output, console)?, resources, &output, console)?;
        console.note(&format!("Open {} in a browser", output.folder.join("report.html").display()));
        Ok(())
    }
}
