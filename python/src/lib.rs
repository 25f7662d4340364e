//! The compiled half of the Python module. It converts values and calls the engine.

mod cluster;
mod host;
mod infer;
mod inferred;
mod tools;
mod values;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::cluster::{cancel, status, wait};
    #[pymodule_export]
    use crate::infer::{infer, read, submit};
    #[pymodule_export]
    use crate::inferred::Inferred;
    #[pymodule_export]
    use crate::tools::{evaluate, main, simulate, work_attached};
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
