use super::truth::{TruthArgs, grouping};
use crate::error::{Error, ErrorKind, Result};
use crate::prepared::Prepared;
use crate::resources::reading;
use reslink_common::{Grouping, Matrix, Network, Series};
use reslink_inference::evaluation::check_overlap;
use reslink_inference::{Dataset, Options};
use reslink_job::{InferJob, Job, Truth};
use reslink_read::SeriesOptions;
use reslink_tasks::Observer;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// What to infer, wherever it then runs.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Infer {
    /// The recording. Several files are several trials
    pub series: Vec<PathBuf>,
    /// The `series` of a job file, which files on the command line replace.
    #[arg(long, hide = true)]
    config_series: Vec<PathBuf>,
    /// Fold variables into nodes: a file with the columns variable,node, or left-right for pairs like AVAL and AVAR
    #[arg(long, value_name = "FILE|left-right")]
    pub(super) groups: Option<PathBuf>,
    /// Measured drivers, as numbers or labels, to condition on and never test: names as for --select
    #[arg(long, value_name = "NAMES")]
    pub(super) covariates: Vec<String>,
    #[command(flatten)]
    pub(super) reading: SeriesOptions,
    #[command(flatten)]
    pub(super) truth: TruthArgs,
    #[command(flatten)]
    pub(super) options: Options,
}

/// What a caller holds in memory. Each part takes the place of the request's file.
#[derive(Default)]
pub struct Recording {
    pub series: Option<Series>,
    pub grouping: Option<Grouping>,
    pub truth: Option<Network>,
}

impl Infer {
    /// Reads the files, on up to `threads` threads, and checks the job.
    pub fn prepare(
        &self,
        given: Recording,
        threads: Option<NonZeroUsize>,
        observer: &dyn Observer,
    ) -> Result<Prepared> {
        let job = reading(threads, || self.job(given))?;
        let inputs = self.files().iter().chain(&self.groups).chain(&self.truth.truth).cloned().collect();
        let prepared = Prepared::new(Job::Infer(job.into()), inputs, observer)?;
        if let (None, [(method, option), ..]) = (self.options.method, &self.options.methods.addressed()[..]) {
            observer.warn(&format!(
                "{option} belongs to the method {method}, which therefore runs in place of the default method. Give \
                 --method {method} to confirm that"
            ));
        }
        Ok(prepared)
    }

    /// A series of columns that are in memory, whose roles are found as in a file. `trial_starts` are further seams.
    pub fn series_of(&self, names: Option<Vec<String>>, values: Matrix, trial_starts: Vec<usize>) -> Result<Series> {
        let rows = values.nrows();
        let mut series = reslink_read::series_from_columns(names, values, &self.reading())?;
        if trial_starts.len() > 1 && series.rows() != rows {
            return Err(Error::new(ErrorKind::Option, "each trial of a list must be time by variable"));
        }
        series.trial_starts.extend(trial_starts);
        series.trial_starts.sort_unstable();
        series.trial_starts.dedup();
        Ok(series)
    }

    pub(super) fn files(&self) -> &[PathBuf] {
        if self.series.is_empty() { &self.config_series } else { &self.series }
    }

    fn reading(&self) -> SeriesOptions {
        SeriesOptions { covariates: self.covariates.clone(), ..self.reading.clone() }
    }

    fn job(&self, given: Recording) -> Result<InferJob> {
        let series = match given.series {
            Some(series) => series,
            None if self.files().is_empty() => {
                return Err(Error::new(ErrorKind::Option, "no series was given; name its file after the command"));
            }
            None => reslink_read::series(self.files(), &self.reading())?,
        };
        let (series, covariates) = reslink_read::covariates(series, &self.reading())?;
        let grouping = given.grouping.map_or_else(|| grouping(self.groups.as_deref()), Ok)?;
        let inputs: Vec<String> = self.files().iter().map(|file| file.display().to_string()).collect();
        let data = Dataset::with_covariates(&series, &grouping, &covariates)
            .map_err(|error| Error::from(error).in_files(&inputs))?;
        let truth = given.truth.map_or_else(|| self.truth.network(&data.nodes), |truth| Ok(Some(truth)))?;
        truth
            .iter()
            .try_for_each(|truth| check_overlap(truth, &data.nodes))
            .map_err(|error| self.truth.blame(error))?;
        let truth = truth.map(|network| Truth { network, unnamed: self.truth.unnamed });
        Ok(InferJob { data: data.into(), options: self.options.clone(), truth, inputs })
    }
}
