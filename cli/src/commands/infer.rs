use super::evaluate::TruthArgs;
use super::run::RunArgs;
use crate::execute::reading;
use crate::{Console, Failure, Result};
use reslink_common::{Grouping, Network, Series};
use reslink_inference::evaluation::check_overlap;
use reslink_inference::{Dataset, Options};
use reslink_job::{InferSpec, Job, Spec, Truth};
use reslink_read::SeriesOptions;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "Examples:
  reslink infer recording.csv --out result
  reslink infer trial1.csv trial2.csv --lags auto --out result
  reslink infer worm.csv --groups left-right --truth connectome.csv --workers 2 --out worm
  reslink infer worm.csv --method jacobian --preset worm --surrogates 999 --out worm
  reslink infer --config job.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    run: RunArgs,
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        self.run.run(&reading(self.run.resources.threads, || self.job.job())?, self.job.inputs(), console)
    }
}

/// What to infer, wherever it then runs.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct JobArgs {
    /// The recording. Several files are several trials
    pub series: Vec<PathBuf>,
    /// The `series` of a job file, which files on the command line replace.
    #[arg(long, hide = true)]
    config_series: Vec<PathBuf>,
    /// Fold variables into nodes: a file with the columns variable,node, or left-right for pairs like AVAL and AVAR
    #[arg(long, value_name = "FILE|left-right")]
    pub groups: Option<PathBuf>,
    #[command(flatten)]
    pub reading: SeriesOptions,
    #[command(flatten)]
    pub truth: TruthArgs,
    #[command(flatten)]
    pub options: Options,
}

impl JobArgs {
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.series.iter().chain(&self.config_series).chain(&self.groups).chain(&self.truth.truth).cloned().collect()
    }

    /// Reads the files.
    pub fn job(&self) -> Result<Job> {
        let files = if self.series.is_empty() { &self.config_series } else { &self.series };
        if files.is_empty() {
            return Err(Failure::new(crate::Cause::Usage, "no series was given; name its file after the command"));
        }
        let series = reslink_read::series(files, &self.reading)?;
        self.job_on(&series, &grouping(self.groups.as_deref())?, None, files)
    }

    /// The job on a series, and perhaps a truth, that are in memory already. `files` are named in messages.
    pub fn job_on(
        &self,
        series: &Series,
        grouping: &Grouping,
        truth: Option<Network>,
        files: &[PathBuf],
    ) -> Result<Job> {
        let inputs: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
        let data = Dataset::new(series, grouping).map_err(|error| Failure::from(error).in_files(&inputs))?;
        let truth = self.truth.network(&data.nodes)?.or(truth);
        truth
            .iter()
            .try_for_each(|truth| check_overlap(truth, &data.nodes))
            .map_err(|error| self.truth.blame(error))?;
        let truth = truth.map(|network| Truth { network, unnamed: self.truth.unnamed });
        let spec = InferSpec { options: self.options.clone(), truth, inputs };
        Ok(Job { spec: Spec::Infer(spec.into()), data: data.into() })
    }
}

/// The value of `--groups`.
pub fn grouping(groups: Option<&Path>) -> Result<Grouping> {
    Ok(match groups {
        None => Grouping::None,
        Some(word) if word == Path::new("left-right") => Grouping::LeftRight,
        Some(file) => reslink_read::groups(file)?,
    })
}
