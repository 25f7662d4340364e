//! Picks a network from a file of arrays.

use super::matrix::Adjacency;
use super::options::{Form, NetworkOptions};
use super::shape::Shape;
use crate::arrays::{Array, Catalog, Entry, Extent};
use crate::cell::number::unmistakable;
use crate::error::Problem;
use crate::table::Row;
use reslink_common::Matrix;

const OPTION: &str = "--truth-variable";

/// The two axes of a square matrix, and the axis along which several are stacked.
fn square(array: &Array) -> Option<(Extent, Extent, Extent)> {
    match array.extents()[..] {
        [down, across] if down.length == across.length => {
            Some((down, across, Extent { axis: 0, length: 1, stride: 0 }))
        }
        [stack, down, across] if down.length == across.length && stack.length != down.length => {
            Some((down, across, stack))
        }
        [down, across, stack] if down.length == across.length && stack.length != down.length => {
            Some((down, across, stack))
        }
        _ => None,
    }
}

pub(super) fn is_square(entry: &Entry) -> bool {
    entry.array().and_then(square).is_some()
}

fn is_list(entry: &Entry) -> bool {
    entry.array().is_some_and(|array| matches!(array.shape[..], [_, 2 | 3]))
}

pub(super) fn shape(catalog: &Catalog, options: &NetworkOptions, notes: &mut Vec<String>) -> Result<Shape, Problem> {
    let as_list = options.truth_form == Some(Form::List);
    let candidates = match &options.truth_variable {
        Some(name) => catalog.find(name, OPTION)?,
        None if !as_list && catalog.0.iter().any(is_square) => {
            catalog.0.iter().filter(|entry| is_square(entry)).collect()
        }
        None => catalog.0.iter().filter(|entry| is_list(entry)).collect(),
    };
    let entry = catalog.only(&candidates, "square matrix or list of links", OPTION)?;
    notes.push(format!("the links are in {}", entry.name));
    match entry.array().map(|array| (array, square(array))) {
        Some((array, Some((down, across, stack)))) if !as_list => {
            crate::limits::CELLS.check(down.length.saturating_mul(across.length))?;
            let values = array.values()?;
            let layer = |layer: usize| {
                Matrix::from_fn(down.length, across.length, |row, column| {
                    values[layer * stack.stride + row * down.stride + column * across.stride]
                })
            };
            let mut weights = layer(0);
            let linked = weights.map(|weight| weight != 0.0);
            for other in (1..stack.length).map(layer) {
                if other.map(|weight| weight != 0.0) != linked {
                    return Err(Problem::unsuitable(format!(
                        "{} is {} matrices with different links; save the one that is meant",
                        entry.name, stack.length
                    )));
                }
                weights += other;
            }
            notes.extend(
                (stack.length > 1)
                    .then(|| format!("its {} matrices have the same links; weights are their means", stack.length)),
            );
            let names =
                catalog.names_for(entry, &[down.length], options.truth_names_from.as_deref(), "--truth-names-from")?;
            notes.extend(names.map(|(list, _)| format!("the names are in {list}")));
            let labels = names.map(|(_, names)| (names.to_vec(), names.to_vec()));
            Ok(Shape::Matrix(Adjacency { labels, weights: weights / stack.length as f64, rows_are: None }))
        }
        Some((array, _)) if is_list(entry) => {
            crate::limits::CELLS.check(array.count())?;
            let (values, height, width) = (array.values()?, array.shape[0], array.shape[1]);
            let at = |row: usize, column: usize| {
                if array.first_fastest { column * height + row } else { row * width + column }
            };
            let row = |row: usize| Row {
                line: row + 1,
                cells: (0..width).map(|column| unmistakable(values[at(row, column)])).collect(),
            };
            Ok(Shape::List((0..height).map(row).collect()))
        }
        _ => Err(Problem::Absent(format!(
            "{} is not a square matrix or a list of links: it is {}",
            entry.name,
            entry.description()
        ))),
    }
}
