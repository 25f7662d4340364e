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
    let shape = match content {
        Content::Text(bytes) => {
            Shape::of_table(Reader::new(bytes, None)?.filled_rows(usize::MAX)?, names.len(), options)?
        }
        Content::Sheets(workbook) => {
            let sheet = workbook.choose(options.truth_variable.as_deref(), "--truth-variable SHEET")?;
            notes.push(format!("the links are in the sheet {}", sheet.name));
            Shape::of_table(sheet.filled_rows(), names.len(), options)?
        }
        Content::Arrays(catalog) => array::shape(&catalog, options, notes)?,
        Content::GraphMl(bytes) => {
            let mut network = graphml::network(&whole(decoded(bytes))?, options, notes)?;
            builder::name_positions(&mut network, names, options.truth_base, true)?;
            return Ok(network);
        }
    };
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
    tables.peek().is_some() && tables.all(array::is_square)
}
