//! Every source of a series becomes [`Columns`], and one set of rules makes a [`Series`] of those.

mod array;
mod clock;
mod columns;
mod covariates;
mod layout;
mod options;
mod roles;
mod select;
mod tabular;
mod trials;

pub(crate) use covariates::encode;
pub use options::{Axis, SeriesOptions};
pub(crate) use trials::join;

use crate::error::Problem;
use crate::memory;
use crate::source::Content;
use crate::table::positions;
use columns::{Columns, looks_transposed};
use reslink_common::{DataError, Matrix, Series};
use roles::Roles;

/// A series, and what `inspect` says about how it was read.
pub(crate) struct Noted {
    pub series: Series,
    pub notes: Vec<String>,
}

pub(crate) fn read(content: Content, options: &SeriesOptions) -> Result<Noted, Problem> {
    options.check(matches!(content, Content::Arrays(_)))?;
    let columns = match content {
        Content::Text(_) if options.variable.is_some() => {
            return Err(Problem::unsuitable(
                "a text file has no arrays for --variable to pick; --select picks columns",
            ));
        }
        Content::Text(bytes) => tabular::from_text(crate::text::Reader::new(bytes, options.separator)?, options)?,
        Content::Sheets(workbook) => {
            let several = workbook.0.iter().filter(|sheet| !sheet.rows.is_empty()).count() > 1;
            let sheet = workbook.choose(options.variable.as_deref(), "--variable SHEET")?;
            let mut columns = tabular::from_rows_of_text(sheet.rows, options)?;
            let said = if several && options.variable.is_none() { &mut columns.warnings } else { &mut columns.notes };
            said.insert(0, format!("the sheet {} is read; --variable picks another", crate::error::quote(&sheet.name)));
            columns
        }
        Content::Arrays(catalog) => array::columns(&catalog, options)?,
        Content::GraphMl(_) => return Err(Problem::unsuitable("the file is XML or HTML, not a series")),
    };
    assemble(columns, options)
}

pub(crate) fn from_matrix(
    names: Option<Vec<String>>,
    values: Matrix,
    options: &SeriesOptions,
) -> Result<Series, Problem> {
    options.check(false)?;
    let values = if options.time_along_columns() { values.transpose() } else { values };
    // The names of a transposed table's columns are those of its time steps.
    let names = names.filter(|names| !options.time_along_columns() || names.len() == values.ncols());
    let names = names.map(|names| names.into_iter().map(crate::table::tidy).collect());
    Ok(assemble(Columns { names, values, ..Columns::default() }, options)?.series)
}

fn assemble(mut columns: Columns, options: &SeriesOptions) -> Result<Noted, Problem> {
    let named = columns.names.is_some();
    let names = columns.names.take().unwrap_or_else(|| positions(columns.values.ncols()));
    if names.len() != columns.values.ncols() {
        return Err(DataError::NameCount { names: names.len(), columns: columns.values.ncols() }.into());
    }
    check_orientation(&columns, named.then_some(&names), options)?;
    columns.check_size()?;
    let mut roles = Roles::assign(&mut columns, &names, options)?;
    let seams = trials::Seams::find(&columns, &mut roles, options)?;

    let Roles { variables, notes, warnings, .. } = roles;
    let values = if variables.is_sorted() {
        let unused: Vec<usize> = (0..names.len()).filter(|column| variables.binary_search(column).is_err()).collect();
        columns.values.remove_columns_at(&unused)
    } else {
        let mut values = memory::with_capacity(columns.values.nrows() * variables.len())?;
        variables.iter().for_each(|&column| values.extend(columns.column(column)));
        Matrix::from_vec(columns.values.nrows(), variables.len(), values)
    };
    let mut series = Series::new(variables.iter().map(|&column| names[column].clone()).collect(), values)?;
    series.warnings = [columns.warnings, warnings].concat();
    Ok(Noted { series: seams.apply(series), notes: [columns.notes, notes].concat() })
}

/// Refuses a table that is wider than it is long, unless its header or the user says that it is meant to be.
fn check_orientation(columns: &Columns, names: Option<&Vec<String>>, options: &SeriesOptions) -> Result<(), Problem> {
    /// Short experiments on many named genes are common, but even they are not this many times wider than long.
    const WIDEST_NAMED: usize = 20;
    let (rows, width) = columns.values.shape();
    let is_name = |name: &String| name.parse::<f64>().is_err();
    let named = names.is_some_and(|names| 2 * names.iter().filter(|name| is_name(name)).count() > names.len());
    // A first column of text names the rows.
    let rows_named = rows > 1
        && columns.strays.contains_key(&0)
        && columns.column(0).windows(2).all(|pair| pair[0].to_bits() != pair[1].to_bits());
    let widest = if named && !rows_named { WIDEST_NAMED * rows } else { rows };
    if columns.oriented
        || options.oriented()
        || width <= widest.max(3)
        || (named && !options.select.is_empty() && !rows_named)
    {
        return Ok(());
    }
    Err(looks_transposed(rows, width))
}
