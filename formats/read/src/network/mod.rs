//! Known networks: lists of links, matrices and GraphML.

mod array;
mod builder;
mod graphml;
mod grid;
mod list;
mod matrix;
mod options;
mod shape;

pub(crate) use list::List;
pub use options::{End, Form, NetworkOptions, Third};

use crate::arrays::Catalog;
use crate::error::Problem;
use crate::source::{Content, whole};
use crate::table::Row;
use crate::text::{Reader, decoded};
use reslink_common::Network;
use shape::Shape;

/// `notes` gains what `inspect` says about how the file was read.
pub(crate) fn read(
    content: Content,
    names: &[String],
    options: &NetworkOptions,
    notes: &mut Vec<String>,
) -> Result<Network, Problem> {
    match content {
        Content::Text(bytes) => of_table(Reader::new(bytes, None)?.filled_rows(usize::MAX)?, names, options, notes),
        Content::Sheets(workbook) => {
            let sheet = workbook.choose(options.truth_variable.as_deref(), "--truth-variable SHEET")?;
            notes.push(format!("the links are in the sheet {}", sheet.name));
            of_table(sheet.filled_rows(), names, options, notes)
        }
        Content::Arrays(catalog) => of_shape(array::shape(&catalog, options, notes)?, names, options, notes),
        Content::GraphMl(bytes) => {
            let mut network = graphml::network(&whole(decoded(bytes))?, options, notes)?;
            builder::name_positions(&mut network, names, options.truth_base, true)?;
            Ok(network)
        }
        Content::Edf(_) | Content::Parquet(_) | Content::Arrow(_) => {
            Err(Problem::unsuitable("only a series is read from this format; save a network as CSV or GraphML"))
        }
    }
}

pub(crate) fn of_table(
    rows: Vec<Row>,
    names: &[String],
    options: &NetworkOptions,
    notes: &mut Vec<String>,
) -> Result<Network, Problem> {
    of_shape(Shape::of_table(rows, names.len(), options)?, names, options, notes)
}

fn of_shape(
    shape: Shape,
    names: &[String],
    options: &NetworkOptions,
    notes: &mut Vec<String>,
) -> Result<Network, Problem> {
    match shape {
        Shape::Matrix(matrix) => matrix.network(names, options, notes),
        Shape::List(rows) => {
            list::network(List::headed(&rows).unwrap_or_else(|| List::bare(&rows)), names, options, notes)
        }
    }
}

/// Whether a table that starts with these rows is plainly a network and not a series.
pub(crate) fn is_table_of_links(head: &[Row]) -> bool {
    List::headed(head).is_some() || grid::has_labels(head)
}

/// Whether the arrays are square ones and no others that could be a series.
pub(crate) fn has_only_squares(catalog: &Catalog) -> bool {
    let mut tables =
        catalog.0.iter().filter(|entry| entry.array().is_some_and(|array| array.extents().len() > 1)).peekable();
    // The weights of an EEGLAB dataset's components are square too.
    !catalog.0.iter().any(|entry| entry.field() == "srate") && tables.peek().is_some() && tables.all(array::is_square)
}
