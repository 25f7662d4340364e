use crate::host::raise;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use reslink::commands::run::claim;
use reslink::{Cause, Failure};
use reslink_common::{Cell, Table};
use reslink_job::Outcome;
use std::path::PathBuf;

/// A table by column.
pub type Columns = Vec<(String, Vec<Py<PyAny>>)>;

pub fn columns(py: Python, table: &Table) -> PyResult<Columns> {
    let column = |(at, name): (usize, &String)| {
        let value = |row: &Vec<Cell>| match &row[at] {
            Cell::Empty => Ok(py.None()),
            Cell::Flag(flag) => flag.into_py_any(py),
            Cell::Count(count) => count.into_py_any(py),
            Cell::Number(number) => number.into_py_any(py),
            Cell::Text(text) => text.into_py_any(py),
        };
        Ok((name.clone(), table.rows.iter().map(value).collect::<PyResult<_>>()?))
    };
    table.columns.iter().enumerate().map(column).collect()
}

/// The outcome of a job that inferred links.
#[pyclass(frozen)]
pub struct Inferred {
    pub inferred: reslink_job::Inferred,
    digest: String,
}

impl Inferred {
    pub fn new(outcome: Outcome, digest: String) -> Result<Self, Failure> {
        match outcome {
            Outcome::Infer(inferred) => Ok(Self { inferred: *inferred, digest }),
            Outcome::Sweep(_) => Err(Failure::new(Cause::Usage, "that job is a sweep; get it with reslink fetch")),
        }
    }
}

#[pymethods]
impl Inferred {
    fn summary(&self) -> String {
        serde_json::Value::from(reslink_write::inferred_summary(&self.inferred)).to_string()
    }

    fn tables(&self, py: Python) -> PyResult<Vec<(String, Columns)>> {
        let tables = reslink_write::inferred_tables(&self.inferred);
        tables.iter().map(|table| Ok((table.name.clone(), columns(py, table)?))).collect()
    }

    fn save(&self, py: Python, folder: PathBuf, force: bool) -> PyResult<()> {
        let inputs = self.inferred.inputs.iter().map(PathBuf::from).collect();
        let store = || {
            Ok(claim(&folder, reslink_write::Kind::Inference, &self.digest, inputs, force)?
                .store(reslink_write::inferred_bundle(&self.inferred))?)
        };
        py.detach(store).map(drop).map_err(raise::<Failure>)
    }
}
