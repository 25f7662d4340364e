use crate::commands::infer::JobArgs;
use crate::commands::sweep;
use crate::{Cause, Failure, Result};
use reslink_inference::Options;
use reslink_job::Job;
use reslink_job::sweep::Variant;

/// The options of `infer`, or those of `sweep` if the one file named is TOML.
#[derive(clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Input {
    #[command(flatten)]
    infer: JobArgs,
    #[command(flatten)]
    sweep: Variant,
}

impl Input {
    pub fn inputs(&self) -> Vec<std::path::PathBuf> {
        self.infer.inputs()
    }

    pub fn job(&self) -> Result<Job> {
        let Self { infer, sweep } = self;
        let for_infer = infer.options != Options::default() || infer.groups.is_some() || infer.truth.truth.is_some();
        let for_sweep = sweep.quick || sweep.repeats.is_some() || !sweep.study.is_empty();
        let misplaced = |message| Err(Failure::new(Cause::Usage, message));
        match &infer.series[..] {
            [file] if file.extension().is_some_and(|extension| extension == "toml") => match for_infer {
                true => misplaced("a sweep takes the options of infer from its file, not from the command line"),
                false => sweep::variant_job(file, sweep),
            },
            _ if for_sweep => misplaced("--quick, --repeats and --study need a sweep file, whose name ends in .toml"),
            _ => infer.job(),
        }
    }
}
