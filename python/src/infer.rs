use crate::host::{attend, attend_saying, options, program, raise};
use crate::inferred::Inferred;
use crate::values::{Part, Truth, bytes};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use reslink_common::Grouping;
use reslink_engine::request::{Infer, Recording};
use reslink_engine::{Client, Error, ErrorKind, Observer, Output, Prepared, Resources};
use std::path::PathBuf;

#[derive(FromPyObject)]
pub struct Request {
    files: Vec<PathBuf>,
    parts: Vec<Part>,
    groups: Option<Vec<(String, String)>>,
    truth: Option<Truth>,
    forbidden: Vec<(String, String)>,
    /// The options, as JSON.
    settings: String,
}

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
    given: Recording,
}

impl Owned {
    fn new(py: Python, Request { files, parts, groups, truth, forbidden, settings }: Request) -> PyResult<Self> {
        let mut args: Args = options(&settings)?;
        args.infer.series = files;
        let series = parts.into_iter().map(|part| part.given(py)).collect::<PyResult<_>>()?;
        let given =
            Recording { series, grouping: groups.map(Grouping::Listed), truth: truth.map(Into::into), forbidden };
        Ok(Self { args, given })
    }

    fn prepare(self, observer: &dyn Observer) -> Result<(Prepared, Args), Error> {
        Ok((self.args.infer.prepare(self.given, self.args.resources.threads, observer)?, self.args))
    }
}

#[pyfunction]
pub fn infer(py: Python, request: Request, progress: &Bound<PyAny>, say: &Bound<PyAny>) -> PyResult<Inferred> {
    let mut request = Owned::new(py, request)?;
    request.args.resources.worker_command = program(py, "reslink._worker")?;
    attend_saying(py, Some(progress), Some(say), move |observer| {
        let (job, Args { resources, out, force, .. }) = request.prepare(observer)?;
        let output = out.map(|folder| Output { folder, force });
        let finished = reslink_engine::run(&job, &resources, output.as_ref(), observer)?;
        output.iter().try_for_each(|output| finished.store(output).map(drop))?;
        Inferred::new(finished)
    })
}

/// Names, values by column, trial starts, jumps and the interval.
type Read<'py> = (Vec<String>, Bound<'py, PyByteArray>, Vec<usize>, Vec<usize>, Option<f64>);

#[pyfunction]
pub fn read(py: Python, request: Request) -> PyResult<Read> {
    let Owned { args, given } = Owned::new(py, request)?;
    let series = attend(py, None, move |observer| {
        let series = args.infer.read(given.series, args.resources.threads)?;
        series.warnings.iter().for_each(|warning| observer.warn(warning));
        Ok(series)
    })?;
    Ok((series.names, bytes(py, &series.values)?, series.trial_starts, series.jumps, series.interval))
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
