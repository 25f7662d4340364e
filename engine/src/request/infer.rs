use super::truth::{Known, TruthArgs, grouping};
use crate::error::{Error, ErrorKind, Result};
use crate::prepared::Prepared;
use crate::resources::reading;
use reslink_common::{Grouping, Series, list_names, shortened};
use reslink_inference::evaluation::check_overlap;
use reslink_inference::{Context, Dataset, Options};
use reslink_job::{InferJob, Job, Truth};
use reslink_read::{Given, SeriesOptions};
use reslink_tasks::Observer;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// What to infer, wherever it then runs.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Infer {
    /// The recording. Several files are trials, or are joined by their time if their columns differ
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
    /// Links that cannot be: a file with the columns source,target, in which * stands for any text
    #[arg(long, value_name = "FILE")]
    pub(super) forbid: Option<PathBuf>,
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
    pub series: Vec<Given>,
    pub grouping: Option<Grouping>,
    pub truth: Option<Known>,
    pub forbidden: Vec<(String, String)>,
}

impl Infer {
    /// Reads the files, on up to `threads` threads, and checks the job.
    pub fn prepare(
        &self,
        given: Recording,
        threads: Option<NonZeroUsize>,
        observer: &dyn Observer,
    ) -> Result<Prepared> {
        let job = reading(threads, || self.job(given, observer))?;
        let inputs =
            self.files().iter().chain(&self.groups).chain(&self.forbid).chain(&self.truth.truth).cloned().collect();
        let prepared = Prepared::new(Job::Infer(job.into()), inputs, observer)?;
        if let (None, [(method, option), ..]) = (self.options.method, &self.options.methods.addressed()[..]) {
            observer.warn(&format!(
                "{option} belongs to the method {method}, which therefore runs in place of the default method. Give \
                 --method {method} to confirm that"
            ));
        }
        Ok(prepared)
    }

    /// Only reads the series, on up to `threads` threads.
    pub fn read(&self, given: Vec<Given>, threads: Option<NonZeroUsize>) -> Result<Series> {
        reading(threads, || self.series(given))
    }

    fn series(&self, given: Vec<Given>) -> Result<Series> {
        Ok(match self.files() {
            _ if !given.is_empty() => reslink_read::series_from(given, &self.reading())?,
            [] => return Err(Error::new(ErrorKind::Option, "no series was given; name its file after the command")),
            files => reslink_read::series(files, &self.reading())?,
        })
    }

    pub(super) fn files(&self) -> &[PathBuf] {
        if self.series.is_empty() { &self.config_series } else { &self.series }
    }

    fn reading(&self) -> SeriesOptions {
        SeriesOptions { covariates: self.covariates.clone(), ..self.reading.clone() }
    }

    fn job(&self, given: Recording, observer: &dyn Observer) -> Result<InferJob> {
        let series = self.series(given.series)?;
        let (series, covariates) = reslink_read::covariates(series, &self.reading())?;
        let grouping = given.grouping.map_or_else(|| grouping(self.groups.as_deref()), Ok)?;
        let inputs: Vec<String> = self.files().iter().map(|file| file.display().to_string()).collect();
        let data = Dataset::with_covariates(&series, &grouping, &covariates)
            .map_err(|error| Error::from(error).in_files(&inputs))?;
        what_was_read(&series, &data).iter().for_each(|line| observer.note(line));
        let forbidden = self.forbid.as_deref().map_or(Ok(given.forbidden), reslink_read::pairs)?;
        let context = Context { step: series.step, forbidden };
        let forbid_file = Vec::from_iter(self.forbid.iter().map(|file| file.display().to_string()));
        context.check(&data.nodes).map_err(|error| Error::from(error).in_files(&forbid_file))?;
        let truth = self.truth.network(given.truth, &data.nodes)?;
        truth
            .iter()
            .try_for_each(|truth| check_overlap(truth, &data.nodes))
            .map_err(|error| self.truth.blame(error))?;
        let truth = truth.map(|network| Truth { network, unnamed: self.truth.unnamed });
        Ok(InferJob { data: data.into(), options: self.options.clone(), context, truth, inputs })
    }
}

/// The size of the recording, and what was seen from its file. What is in doubt is a warning.
fn what_was_read(series: &Series, data: &Dataset) -> Vec<String> {
    let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let names = list_names(&Vec::from_iter(data.nodes.iter().map(|node| shortened(&node.name, 24))));
    let interval = series.step.map_or("at an interval that is not known".into(), |step| format!("{step} apart"));
    let (rows, trials) = (counted(series.rows(), "row"), counted(series.trial_starts.len(), "trial"));
    let size = format!("Read {} ({names}) and {rows} in {trials}, {interval}", counted(data.nodes.len(), "node"));
    [size]
        .into_iter()
        .chain((!series.notes.is_empty()).then(|| format!("Seen in it: {}", series.notes.join("; "))))
        .collect()
}
