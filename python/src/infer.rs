use crate::host::{attend, options, program, raise};
use crate::inferred::Inferred;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use reslink_common::{Edge, Grouping, Matrix, Network};
use reslink_engine::request::{Infer, Recording};
use reslink_engine::{Client, Error, ErrorKind, Observer, Output, Prepared, Resources};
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

/// The series, the groups, the truth, and the options as JSON.
#[derive(FromPyObject)]
pub struct Request(Source, Option<Vec<(String, String)>>, Option<Edges>, String);

#[derive(clap::Args)]
struct Args {
    #[command(flatten)]
    infer: Infer,
    #[command(flatten)]
    resources: Resources,
    #[arg(long)]
    out: Option<PathBuf>,
    #[arg(long)]
    force: bool,
}

/// A request with its values copied out of Python.
struct Owned {
    args: Args,
    columns: Option<(Option<Vec<String>>, Matrix, Vec<usize>)>,
    given: Recording,
}

impl Owned {
    fn new(py: Python, Request(series, groups, truth, settings): Request) -> PyResult<Self> {
        let (mut args, mut columns): (Args, _) = (options(&settings)?, None);
        match series {
            Source::Files(files) => args.infer.series = files,
            Source::Columns(names, values, starts) => {
                let matrix = Matrix::from_vec(values.shape()[0], values.shape()[1], values.to_fortran_vec(py)?);
                columns = Some((names, matrix, starts));
            }
        }
        let given = Recording { series: None, grouping: groups.map(Grouping::Listed), truth: truth.map(network) };
        Ok(Self { args, columns, given })
    }

    fn prepare(self, observer: &dyn Observer) -> Result<(Prepared, Args), Error> {
        let Self { args, columns, given } = self;
        let series = columns.map(|(names, values, starts)| args.infer.series_of(names, values, starts)).transpose()?;
        Ok((args.infer.prepare(Recording { series, ..given }, args.resources.threads, observer)?, args))
    }
}

#[pyfunction]
pub fn infer(py: Python, request: Request, progress: &Bound<PyAny>) -> PyResult<Inferred> {
    let mut request = Owned::new(py, request)?;
    request.args.resources.worker_command = program(py, "reslink._worker")?;
    attend(py, Some(progress), move |observer| {
        let (job, Args { resources, out, force, .. }) = request.prepare(observer)?;
        let output = out.map(|folder| Output { folder, force });
        let finished = reslink_engine::run(&job, &resources, output.as_ref(), observer)?;
        output.iter().try_for_each(|output| finished.store(output).map(drop))?;
        Inferred::new(finished)
    })
}

/// Returns the job's id.
#[pyfunction]
pub fn submit(py: Python, connection: Option<PathBuf>, request: Request) -> PyResult<String> {
    let request = Owned::new(py, request)?;
    if request.args.out.is_some() {
        return Err(raise(Error::new(ErrorKind::Option, "submit takes no out; save the job's result instead")));
    }
    attend(py, None, move |observer| Ok(Client::new(connection.as_deref())?.submit(&request.prepare(observer)?.0)?.id))
}
