//! Each of the `sources` of a series becomes [`Columns`], and one set of rules makes a [`Series`] of those.

mod calendar;
mod clock;
mod columns;
mod covariates;
mod events;
mod join;
mod labels;
mod long;
mod missing;
mod options;
mod order;
mod roles;
mod seams;
mod select;
mod sources;
mod spacing;
mod words;

pub(crate) use covariates::encode;
pub(crate) use join::{apart, join};
pub use options::{Axis, SeriesOptions};
pub use sources::{Cells, Given, Variable};

use crate::error::{Problem, quote};
use crate::memory;
use crate::source::Content;
use crate::table::positions;
use columns::{Columns, looks_transposed};
use reslink_common::{DataError, Matrix, Series, list_names};
use roles::Roles;
use seams::Seams;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The series of one file, and what it takes to join it to others.
pub(crate) struct Part {
    pub series: Series,
    /// Of all its columns.
    headings: Vec<String>,
    times: Option<Times>,
}

struct Times {
    heading: String,
    /// One for each row, and NaN for those that were put in.
    values: Vec<f64>,
    is_dated: bool,
}

/// Gives several parts a column `file` of their names, if it is asked for as a covariate and none has one.
pub(crate) fn label_by_file(parts: &mut [Part], titles: &[String], options: &SeriesOptions) {
    let file = "file".to_owned();
    if options.partial && options.covariates.contains(&file) && !parts.iter().any(|part| part.headings.contains(&file))
    {
        for (Part { series, .. }, name) in parts.iter_mut().zip(file_names(titles)) {
            let label = labels::label(&name);
            series.values = std::mem::take(&mut series.values).insert_column(series.names.len(), label);
            series.names.push(file.clone());
            series.texts.insert(label.to_bits(), name);
        }
    }
}

/// Without folders and endings, if they still differ then.
pub fn file_names(paths: &[String]) -> Vec<String> {
    let stems = Vec::from_iter(
        paths.iter().map(|path| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()),
    );
    if stems.iter().collect::<HashSet<_>>().len() == stems.len() { stems } else { paths.to_vec() }
}

pub(crate) fn read(content: Content, path: &Path, options: &SeriesOptions) -> Result<Part, Problem> {
    assemble(sources::columns(content, path, options)?, options)
}

/// One of so many `parts`. A short trial may be wider than long, if all of them together are not.
pub(crate) fn take(given: Given, parts: usize, options: &SeriesOptions) -> Result<Part, Problem> {
    let mut columns = given.columns(options)?;
    let is_long_together = parts > 1 && columns.values.ncols() <= parts * columns.values.nrows();
    if let Err(doubt) = check_orientation(&columns, options)
        && is_long_together
    {
        columns.oriented = true;
        columns.warnings.push(doubt.to_string());
    }
    assemble(columns, options)
}

fn assemble(mut columns: Columns, options: &SeriesOptions) -> Result<Part, Problem> {
    let width = columns.values.ncols();
    if ![0, width].contains(&columns.names.len()) {
        return Err(DataError::NameCount { names: columns.names.len(), columns: width }.into());
    }
    check_orientation(&columns, options)?;
    columns.check_size()?;
    if columns.names.is_empty() {
        columns.names = positions(width);
    }
    calendar::read_dates(&mut columns, options)?;
    if options.name_column().is_some() {
        let wide = SeriesOptions { long: Vec::new(), events: Vec::new(), bin: None, ..options.clone() };
        return assemble(long::reshape(columns, options)?, &wide);
    } else if options.bin.is_some() && !columns.binned {
        return Err(Problem::unsuitable("--bin counts events; name their columns with --events TIME,NAME"));
    }
    order::settle(&mut columns, options)?;
    let mut roles = Roles::assign(&mut columns, options)?;
    let seams = Seams::find(&columns, &mut roles, options)?;
    let mut names = distinct_names(&columns, &mut roles);
    let clock = roles.clocks.first().map(|&(_, column, _)| column).filter(|_| options.partial);
    let counts_rows = roles.clocks.first().is_some_and(|(rank, ..)| *rank >= roles::Rank::Count);
    // The times go through the same changes of rows as the variables, and then apart.
    roles.variables.extend(clock);
    names.extend(clock.map(|_| "\0".to_owned()));

    let Roles { variables, notes, warnings, .. } = roles;
    let texts = if options.covariates.is_empty() { Default::default() } else { columns.labels.all() };
    let values = if variables.is_sorted_by(|a, b| a < b) {
        let unused = Vec::from_iter((0..columns.names.len()).filter(|column| variables.binary_search(column).is_err()));
        columns.values.remove_columns_at(&unused)
    } else {
        let mut values = memory::with_capacity(columns.values.nrows() * variables.len())?;
        variables.iter().for_each(|&column| values.extend(columns.column(column)));
        Matrix::from_vec(columns.values.nrows(), variables.len(), values)
    };
    let mut series = seams.apply(Series::new(names, values)?)?;
    (series.warnings, series.notes) = ([columns.warnings, warnings].concat(), [columns.notes, notes].concat());
    series.texts = texts;
    let times = clock.map(|column| {
        series.names.pop();
        let values = series.column(series.names.len()).to_vec();
        series.values = std::mem::take(&mut series.values).remove_column(series.names.len());
        Times { heading: columns.names[column].clone(), values, is_dated: columns.dated.contains(&column) }
    });
    missing::blank(&mut series, options);
    // A count of rows says nothing of when they were recorded.
    let times = times.filter(|_| series.step.is_some() || !counts_rows);
    Ok(Part { series, headings: [columns.names, columns.unread].concat(), times })
}

/// The variables' names. Of columns that share one, the constant ones are placeholders and go, and the others are told
/// apart by their positions.
fn distinct_names(columns: &Columns, roles: &mut Roles) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    roles.variables.iter().for_each(|&column| *uses.entry(&columns.names[column]).or_default() += 1);
    let is_repeated = |column: usize| uses[columns.names[column].as_str()] > 1;
    let is_constant = |cells: &[f64]| cells.iter().all(|cell| cell.to_bits() == cells[0].to_bits());
    let varies = roles.variables.iter().any(|&column| !is_constant(columns.column(column)));
    let unused = roles
        .variables
        .extract_if(.., |&mut column| varies && is_repeated(column) && is_constant(columns.column(column)));
    let unused = Vec::from_iter(unused.map(|column| quote(&columns.names[column])));
    roles.warnings.extend(
        (!unused.is_empty())
            .then(|| format!("constant columns that share a name are left out: {}", list_names(&unused))),
    );
    let name = |&column: &usize| {
        if is_repeated(column) { format!("{}_{column}", columns.names[column]) } else { columns.names[column].clone() }
    };
    let repeated = Vec::from_iter(roles.variables.iter().filter(|&&column| is_repeated(column)).map(name));
    roles.warnings.extend(
        (!repeated.is_empty())
            .then(|| format!("names that repeat are told apart by position: {}", list_names(&repeated))),
    );
    roles.variables.iter().map(name).collect()
}

/// Refuses a table that is wider than it is long, unless its header or the user says that it is meant to be.
fn check_orientation(columns: &Columns, options: &SeriesOptions) -> Result<(), Problem> {
    /// Short experiments on many named genes are common, but even they are not this many times wider than long.
    const WIDEST_NAMED: usize = 20;
    let (rows, width, names) = (columns.values.nrows(), columns.values.ncols() - columns.index.len(), &columns.names);
    if columns.oriented || options.oriented() || options.name_column().is_some() || columns.values.is_empty() {
        return Ok(());
    }
    let named = 2 * names.iter().filter(|name| name.parse::<f64>().is_err()).count() > names.len();
    let rows_named = columns.names_its_rows();
    let widest = if named && !rows_named { WIDEST_NAMED * rows } else { rows };
    let is_wide = width > widest.max(3) && !(named && !options.select.is_empty() && !rows_named);
    match is_wide || (rows_named && names.first().is_some_and(|name| words::names_variables(name))) {
        true => Err(looks_transposed(rows, width)),
        false => Ok(()),
    }
}
