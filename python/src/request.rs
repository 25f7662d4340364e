use crate::host::{attend, options, raise};
use crate::inferred::Inferred;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use reslink::commands::infer::{JobArgs, grouping};
use reslink::commands::run::claim;
use reslink::execute::{self, Resources};
use reslink::{Cause, Failure};
use reslink_common::{Edge, Grouping, Matrix, Network};
use reslink_job::{Job, Plan};
use std::collections::HashMap;
use std::path::PathBuf;

/// Sources and targets, and all nodes if the isolated ones are known.
pub type Edges = (Vec<(String, String)>, Option<Vec<String>>);

pub fn network((pairs, nodes): Edges) -> Network {
    let mut network = Network { lists_isolated_nodes: nodes.is_some(), ..Network::default() };
    let mut positions = HashMap::new();
    let mut position = |name: String| {
        *positions.entry(name).or_insert_with_key(|name| {
            network.nodes.push(name.clone());
            network.nodes.len() - 1
        })
    };
    nodes.into_iter().flatten().for_each(|name| _ = position(name));
    network.edges = pairs.into_iter().map(|(source, target)| Edge::new(position(source), position(target))).collect();
    network
}

#[derive(FromPyObject)]
enum Source {
    /// Names, values as time by variable, and the first row of each trial.
    Columns(Option<Vec<String>>, PyBuffer<f64>, Vec<usize>),
    Files(Vec<PathBuf>),
}

#[derive(Clone, clap::Args)]
struct Args {
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    resources: Resources,
    #[arg(long)]
    out: Option<PathBuf>,
    #[arg(long)]
    force: bool,
}

/// A job that has been read and checked, to be run here or submitted.
#[pyclass]
pub struct Request {
    job: Job,
    /// Until it is run.
    plan: Option<Box<dyn Plan>>,
    args: Args,
}

#[pymethods]
impl Request {
    #[new]
    fn new(
        py: Python,
        series: Source,
        groups: Option<Vec<(String, String)>>,
        truth: Option<Edges>,
        settings: &str,
    ) -> PyResult<Self> {
        let args: Args = options(settings)?;
        let (files, columns) = match series {
            Source::Files(files) => (files, None),
            Source::Columns(names, values, starts) => {
                let matrix = Matrix::from_vec(values.shape()[0], values.shape()[1], values.to_fortran_vec(py)?);
                (Vec::new(), Some((names, matrix, starts)))
            }
        };
        attend(py, None, move |_| {
            let series = match columns {
                None => execute::reading(args.resources.threads, || reslink_read::series(&files, &args.job.reading))?,
                Some((names, values, starts)) => {
                    let rows = values.nrows();
                    let mut series = reslink_read::series_from_columns(names, values, &args.job.reading)?;
                    if starts.len() > 1 && series.rows() != rows {
                        return Err(Failure::new(Cause::Usage, "each trial of a list must be time by variable"));
                    }
                    series.trial_starts.extend(starts);
                    series.trial_starts.sort_unstable();
                    series.trial_starts.dedup();
                    series
                }
            };
            let grouping =
                groups.map_or_else(|| grouping(args.job.groups.as_deref()), |pairs| Ok(Grouping::Listed(pairs)))?;
            let job = args.job.job_on(&series, &grouping, truth.map(network), &files)?;
            Ok(Self { plan: Some(job.plan()?), job, args })
        })
    }

    fn warnings(&self) -> Vec<String> {
        self.plan.iter().flat_map(|plan| plan.warnings()).collect()
    }

    fn run(&mut self, py: Python, progress: &Bound<PyAny>) -> PyResult<Inferred> {
        let (job, plan, Args { resources, out, force, .. }) = (self.job.clone(), self.plan.take(), self.args.clone());
        let mut inputs = self.args.job.inputs();
        if let reslink_job::Spec::Infer(spec) = &job.spec {
            inputs.extend(spec.inputs.iter().map(PathBuf::from));
        }
        attend(py, Some(progress), move |console| {
            let digest = job.digest()?.to_string();
            let folder = out
                .as_ref()
                .map(|out| claim(out, reslink_write::Kind::Inference, &digest, inputs, force))
                .transpose()?;
            let plan = plan.map_or_else(|| job.plan(), Ok)?;
            let outcome = execute::compute(&job, plan, &resources, out.as_deref(), force, console)?;
            folder.map(|folder| folder.store(reslink_write::bundle(&outcome))).transpose()?;
            Inferred::new(outcome, digest)
        })
    }

    fn submit(&self, py: Python, connection: Option<PathBuf>) -> PyResult<String> {
        if self.args.out.is_some() {
            return Err(raise(Failure::new(Cause::Usage, "submit takes no out; save the job's result instead")));
        }
        crate::cluster::submit(py, connection, self.job.clone())
    }
}
