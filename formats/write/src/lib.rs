//! Writes results and the report. Each kind of result becomes a [`Bundle`] in memory, and a [`Folder`] stores it
//! whole or not at all.

mod bundle;
mod error;
mod folder;
mod graphml;
mod inferred;
mod report;
pub mod sweep;
mod table;

pub use bundle::Bundle;
pub use error::{Error, Result};
pub use folder::{Claim, FORMAT_VERSION, Folder, Kind, read_summary};
pub use inferred::{
    curve_table, evaluation_bundle, evaluation_fields, inferred_bundle, inferred_summary, inferred_tables,
};
pub use table::table_csv;

use reslink_job::Outcome;

/// The files of a job's outcome.
pub fn bundle(outcome: &Outcome) -> Bundle {
    match outcome {
        Outcome::Infer(inferred) => inferred_bundle(inferred),
        Outcome::Sweep(swept) => sweep::bundle(swept),
    }
}
