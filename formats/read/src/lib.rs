//! Reads series, networks and groups as users save them.
//!
//! A file is opened by what it holds (`source`), as delimited `text`, a `workbook`, named `arrays` or a format of series. The `series`
//! and `network` modules then decide what its parts mean. Where a file leaves that open, they fail with
//! [`Problem::Ambiguous`], which names the option that settles it.

mod archive;
mod arrays;
mod cell;
mod disk;
mod error;
mod foreign;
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
pub use series::{Axis, Cells, Given, SeriesOptions, Variable, file_names};
pub use text::Separator;

use reslink_common::{Grouping, Network, Series};
use source::Source;
use std::path::{Path, PathBuf};

/// Where series come from.
pub enum Sources<'a> {
    Files(&'a [PathBuf]),
    /// Values that are already in memory, which are read as files are.
    Given(Vec<Given>),
}

impl Sources<'_> {
    /// Several are several trials, or are joined by their time if their columns differ.
    pub fn joined(self, options: &SeriesOptions) -> Result<Series> {
        self.read(options, series::join)
    }

    /// A series for each, whose columns may differ.
    pub fn apart(self, options: &SeriesOptions) -> Result<Vec<Series>> {
        self.read(options, series::apart)
    }

    fn read<T>(
        self,
        options: &SeriesOptions,
        finish: fn(Vec<series::Part>, &[String], &SeriesOptions) -> Result<T>,
    ) -> Result<T> {
        let titles: Vec<String> = match &self {
            Self::Files(paths) => paths.iter().map(|path| path.display().to_string()).collect(),
            Self::Given(given) => (1..=given.len()).map(|number| format!("trial {number}")).collect(),
        };
        let options = &SeriesOptions { partial: titles.len() > 1, ..options.clone() };
        let of_file = |path: &PathBuf| from_file(path, |source| series::read(source.content, path, options));
        let of_given = |(given, title): (Given, &String)| {
            series::take(given, titles.len(), options)
                .map_err(|problem| Error { file: options.partial.then(|| title.clone()), problem })
        };
        let mut parts: Vec<_> = match self {
            Self::Files(paths) => paths.iter().map(of_file).collect::<Result<_>>()?,
            Self::Given(given) => given.into_iter().zip(&titles).map(of_given).collect::<Result<_>>()?,
        };
        series::label_by_file(&mut parts, &titles, options);
        finish(parts, &titles, options)
    }
}

/// Some files as one series.
pub fn series(paths: &[PathBuf], options: &SeriesOptions) -> Result<Series> {
    Sources::Files(paths).joined(options)
}

/// Makes numbers of a series' labels. Returns it with the names of the columns that `options.covariates` gave.
pub fn covariates(series: Series, options: &SeriesOptions) -> Result<(Series, Vec<String>)> {
    series::encode(series, &options.covariates).map_err(|problem| Error { file: None, problem })
}

/// `names` are the nodes, in the series' own order, for a file that gives only positions.
pub fn network(path: &Path, names: &[String], options: &NetworkOptions) -> Result<Network> {
    from_file(path, |source| network::read(source.content, names, options, &mut Vec::new()))
}

/// The same from a table in memory, whose first row is its header.
pub fn network_from(rows: Vec<Vec<String>>, names: &[String], options: &NetworkOptions) -> Result<Network> {
    network::of_table(table::rows(rows), names, options, &mut Vec::new())
        .map_err(|problem| Error { file: None, problem })
}

/// Pairs of a source and a target, as they are written.
pub fn pairs(path: &Path) -> Result<Vec<(String, String)>> {
    from_file(path, |source| links::pairs(&source.rows()?))
}

/// A table with the columns `variable,node`.
pub fn groups(path: &Path) -> Result<Grouping> {
    from_file(path, |source| groups::from_rows(&source.rows()?))
}

/// Our `links.csv`, or another tool's table with a score, a weight or a p-value for each link.
pub fn scored_links(path: &Path) -> Result<Vec<ScoredLink>> {
    from_file(path, |source| links::from_rows(&source.rows()?))
}

/// The same from a table in memory, whose first row is its header.
pub fn scored_links_from(rows: Vec<Vec<String>>) -> Result<Vec<ScoredLink>> {
    links::from_rows(&table::rows(rows)).map_err(|problem| Error { file: None, problem })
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
