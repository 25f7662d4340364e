//! The client of a running coordinator.

use crate::host::attend;
use crate::inferred::Inferred;
use pyo3::prelude::*;
use reslink_engine::Client;
use std::path::PathBuf;
use std::time::Duration;

/// How long a wait outlasts a coordinator that is away, as one is while Slurm requeues it.
const PATIENCE: Duration = Duration::from_secs(600);

#[pyfunction]
pub fn status(py: Python, connection: Option<PathBuf>, job: String) -> PyResult<String> {
    attend(py, None, move |_| Ok(serde_json::json!(Client::new(connection.as_deref())?.status(&job)?).to_string()))
}

#[pyfunction]
pub fn cancel(py: Python, connection: Option<PathBuf>, job: String) -> PyResult<()> {
    attend(py, None, move |_| Client::new(connection.as_deref())?.cancel(&job).map(drop))
}

#[pyfunction]
pub fn wait(py: Python, connection: Option<PathBuf>, job: String, progress: &Bound<PyAny>) -> PyResult<Inferred> {
    attend(py, Some(progress), move |observer| {
        Inferred::new(Client::new(connection.as_deref())?.fetch(&job, Some(PATIENCE), observer)?)
    })
}
