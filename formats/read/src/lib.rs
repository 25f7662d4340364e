//! Reads series, networks and groups as users save them.
//!
//! A file is opened by what it holds (`source`), as delimited `text`, a `workbook` or named `arrays`. The `series`
//! and `network` modules then decide what its parts mean. Where a file leaves that open, they fail with
//! [`Problem::Ambiguous`], which names the option that settles it.

mod archive;
mod arrays;
mod cell;
mod error;
mod groups;
mod guard;
mod inspect;
mod limits;
mod links;
mod memory;
mod network;
mod series;
mod source;
mod table;
mod text;
mod workbook;

pub use cell::number::Decimal;
pub use error::{Error, Problem, Result};
pub use guard::is_guarding;
pub use inspect::{Inspection, Reading, Role};
pub use links::ScoredLink;
pub use network::{End, Form, NetworkOptions, Third};
pub use series::{Axis, SeriesOptions};
pub use text::Separator;

use reslink_common::{Grouping, Matrix, Network, Series};
use source::Source;
use std::path::{Path, PathBuf};

/// Several files are several trials.
pub fn series(paths: &[PathBuf], options: &SeriesOptions) -> Result<Series> {
    let parts = paths.iter().map(|path| from_file(path, |source| Ok(series::read(source.content, options)?.series)));
    series::join(parts.collect::<Result<_>>()?, paths)
}

/// Reads columns that are already in memory as [`series`] would read a file with this header.
pub fn series_from_columns(names: Option<Vec<String>>, values: Matrix, options: &SeriesOptions) -> Result<Series> {
    series::from_matrix(names, values, options).map_err(|problem| Error { file: None, problem })
}

/// Makes numbers of a series' labels. Returns it with the names of the columns that `options.covariates` gave.
pub fn covariates(series: Series, options: &SeriesOptions) -> Result<(Series, Vec<String>)> {
    series::encode(series, &options.covariates).map_err(|problem| Error { file: None, problem })
}

/// `names` are the nodes, in the series' own order, for a file that gives only positions.
pub fn network(path: &Path, names: &[String], options: &NetworkOptions) -> Result<Network> {
    from_file(path, |source| network::read(source.content, names, options, &mut Vec::new()))
}

/// A table with the columns `variable,node`.
pub fn groups(path: &Path) -> Result<Grouping> {
    from_file(path, |source| groups::from_rows(&source.rows()?))
}

/// Our `links.csv`, or another tool's table with a score, a weight or a p-value for each link.
pub fn scored_links(path: &Path) -> Result<Vec<ScoredLink>> {
    from_file(path, |source| links::from_rows(&source.rows()?))
}

/// Lists what the file holds, and reads it as `role`, or as what it appears to be.
pub fn inspect(
    path: &Path,
    role: Option<Role>,
    series: &SeriesOptions,
    network: &NetworkOptions,
) -> Result<Inspection> {
    inspect::inspect(path, role, series, network).map_err(|problem| problem.in_file(path))
}

fn from_file<T>(path: &Path, read: impl FnOnce(Source) -> Result<T, Problem>) -> Result<T> {
    Source::open(path).and_then(read).map_err(|problem| problem.in_file(path))
}
