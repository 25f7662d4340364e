use super::run::RunArgs;
use super::simulate;
use crate::{Cause, Console, Failure, Result};
use reslink_job::sweep::{self, Metric, Point, Studied, SweepSpec, Swept, Variant};
use reslink_job::{Job, Spec, settings};
use reslink_read::NetworkOptions;
use reslink_write::sweep::{short, text};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = r#"A sweep file:
  repeats = 10
  [simulate]                 # the options of simulate; each list is an axis of the grid
  system = "neurons"
  rows = [300, 1000, 3000]
  [method.reservoir]         # the options of infer
  [method.granger]
  lags = "1..3"

Examples:
  reslink sweep examples/your-experiment.toml --out experiment
  reslink sweep examples/lorenz-links.toml --quick --workers 2 --out links"#;

/// Of each study's table on the screen.
const MOST_LINES: usize = 60;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_name = "SWEEP.toml")]
    file: PathBuf,
    #[command(flatten)]
    variant: Variant,
    #[command(flatten)]
    run: RunArgs,
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let job = variant_job(&self.file, &self.variant)?;
        self.run
            .run(&job, vec![self.file.clone()], console)
            .map_err(|failure| failure.in_files(&[self.file.display().to_string()]))
    }
}

/// The job that a sweep file describes.
pub fn job(path: &Path) -> Result<Job> {
    variant_job(path, &Variant::default())
}

/// The same, with the command line's changes. Network files are looked for beside the sweep file.
pub fn variant_job(path: &Path, variant: &Variant) -> Result<Job> {
    let read = || {
        let text = std::fs::read_to_string(path).map_err(|cause| Failure::new(Cause::Input, cause))?;
        let mut file: toml::Table = text.parse().map_err(sweep::Error::from)?;
        let reading = file.remove("reading").map(toml::Value::try_into).transpose().map_err(sweep::Error::from)?;
        let reading: NetworkOptions = settings::parse(&reading.unwrap_or_default())?;
        SweepSpec::new(file, variant, |name| simulate::network(&path.with_file_name("").join(name), &reading))
    };
    let spec = read().map_err(|failure: Failure| failure.in_files(&[path.display().to_string()]))?;
    Ok(Job { spec: Spec::Sweep(spec.into()), data: Default::default() })
}

impl From<sweep::Error> for Failure {
    fn from(error: sweep::Error) -> Self {
        reslink_job::Error::from(error).into()
    }
}

/// The closing summary of a sweep.
pub(crate) fn show(swept: &Swept) -> String {
    swept.studies.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(study: &Studied) -> String {
    let mut metrics = study.shown();
    if let Some(at) = metrics.iter().position(|&metric| metric == Metric::FalseLinks) {
        metrics.insert(at + 1, Metric::ChanceFalseLinks);
    }
    let names =
        study.axes.iter().map(String::as_str).chain(["method"]).chain(metrics.iter().map(|metric| metric.name()));
    let row = |point: &Point| -> Vec<String> {
        let cell =
            |&metric: &Metric| match point.summary(metric).map(|summary| (summary.mean, summary.standard_error())) {
                Some((mean, Some(error))) if error > 0.0 => format!("{} ± {}", short(mean, 3), short(error, 2)),
                Some((mean, _)) => short(mean, 3),
                None => "-".to_owned(),
            };
        point.values.iter().map(text).chain([point.method.clone()]).chain(metrics.iter().map(cell)).collect()
    };
    let rows: Vec<Vec<String>> =
        [names.map(str::to_owned).collect()].into_iter().chain(study.points.iter().take(MOST_LINES).map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let repeats = study.points.first().map_or(0, |point| point.runs.len());
    let mut out = format!("{}: mean ± standard error, repeats: {repeats}\n", study.name);
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column)));
        out = out + cells.collect::<String>().trim_end() + "\n";
    }
    if study.points.len() > MOST_LINES {
        out += &format!("  and {} more in means.csv\n", study.points.len() - MOST_LINES);
    }
    out
}
