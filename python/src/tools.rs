//! The command line, local workers, `simulate` and `evaluate`.

use crate::host::{attend, options, program, raise};
use crate::inferred::{Columns, Inferred, columns};
use crate::values::{Truth, bytes};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use reslink_common::Grouping;
use reslink_engine::request::{self, Evaluate, Simulate};
use reslink_engine::{Error, ErrorKind, Silent};
use reslink_inference::evaluation::LinkTable;
use serde_json::json;
use std::ffi::OsString;
use std::path::PathBuf;

#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    let program = program(py, "reslink")?;
    Ok(py.detach(|| reslink::main(program, arguments)))
}

#[pyfunction]
pub fn work_attached(py: Python) -> PyResult<()> {
    py.detach(|| reslink_engine::service::work_attached(&Silent)).map_err(raise)
}

/// Names, values by column, trial starts, groups, nodes, edges and the summary.
type Simulated<'py> = (
    Vec<String>,
    Bound<'py, PyByteArray>,
    Vec<usize>,
    Vec<(String, String)>,
    Vec<String>,
    Vec<(String, String, f64, Option<usize>)>,
    String,
);

#[pyfunction]
pub fn simulate<'py>(py: Python<'py>, system: &str, settings: &str) -> PyResult<Simulated<'py>> {
    let args: Simulate = options(settings)?;
    let system = system.parse().map_err(|cause| raise(Error::new(ErrorKind::Option, cause)))?;
    let simulated = attend(py, None, move |_| args.run(system))?;
    let (series, truth) = (simulated.series, simulated.truth);
    let values = bytes(py, &series.values)?;
    let name = |node: usize| truth.nodes[node].clone();
    let edges = truth.edges.iter().map(|edge| (name(edge.source), name(edge.target), edge.weight, edge.lag)).collect();
    let groups = if let Grouping::Listed(pairs) = simulated.grouping { pairs } else { Vec::new() };
    let mut summary = json!(simulated.diagnostics);
    summary["settings"] = json!(simulated.settings);
    Ok((series.names, values, series.trial_starts, groups, truth.nodes, edges, summary.to_string()))
}

#[derive(FromPyObject)]
pub enum Links {
    Result(Py<Inferred>),
    Path(PathBuf),
    Table { rows: Vec<Vec<String>> },
}

/// The fields of the summary, and the curve.
#[pyfunction]
pub fn evaluate(py: Python, links: Links, truth: Option<Truth>, settings: &str) -> PyResult<(String, Option<Columns>)> {
    let request: Evaluate = options(settings)?;
    let evaluation = attend(py, None, move |observer| {
        let links = match links {
            Links::Result(result) => request::Links::Given(LinkTable::from(&result.get().inferred().findings)),
            Links::Path(path) => request::Links::Stored(path),
            Links::Table { rows } => request::Links::Table(rows),
        };
        request.run(links, truth.map(Into::into), None, observer)
    })?;
    let curve = reslink_write::curve_table(&evaluation).map(|curve| columns(py, &curve)).transpose()?;
    Ok((reslink_write::evaluation_fields(&evaluation).to_string(), curve))
}
