//! Finds an adjacency matrix among rows of text.

use super::matrix::Adjacency;
use super::options::{DECIMAL_OPTION, End, Form, NetworkOptions};
use crate::cell::number::{Decimal, Value, whole};
use crate::error::Problem;
use crate::limits;
use crate::table::{Row, is_total, key, positions, usual};
use reslink_common::Matrix;
use std::collections::HashSet;

/// Where a matrix's cells are, and what its rows and columns are called.
struct Grid<'a> {
    rows: Vec<&'a Row>,
    columns: Vec<usize>,
    labels: Option<(Vec<String>, Vec<String>)>,
    corner: &'a str,
}

fn is_text(cell: &str) -> bool {
    Value::of(cell, None) == Value::Text
}

/// With the same names along its top and down its side. Any table of genes by cells has other names there.
pub(super) fn has_labels(rows: &[Row]) -> bool {
    let labels = labelled(&Vec::from_iter(rows), false).and_then(|grid| grid.labels);
    labels.is_some_and(|(down, across)| down.iter().any(|name| across.contains(name)))
}

/// `None` if the rows are a list of links. `nodes` is how many the series has, or 0.
pub(super) fn adjacency(rows: &[Row], nodes: usize, options: &NetworkOptions) -> Result<Option<Adjacency>, Problem> {
    let forced = options.truth_form == Some(Form::Matrix);
    let rows: Vec<&Row> = rows.iter().filter(|row| !row.is_remark()).collect();
    let Some(mut grid) = labelled(&rows, forced).or_else(|| square(&rows, nodes, forced)) else {
        let width = usual(rows.iter().map(|row| row.width()));
        if forced || (width > 4 && rows.iter().skip(1).all(|row| !is_text(row.cell(1)))) {
            return Err(Problem::unsuitable(format!(
                "{} rows by {width} columns are neither a square matrix nor a list of links",
                rows.len()
            )));
        }
        return Ok(None);
    };
    limits::CELLS.check(grid.rows.len().saturating_mul(grid.columns.len()))?;
    let cells = grid.rows.iter().flat_map(|row| grid.columns.iter().filter_map(|&column| row.cells.get(column)));
    let mark = options.truth_decimal.or_else(|| Decimal::detect(cells));
    let (needed, mut weights) = (grid.columns.last().map_or(0, |last| last + 1), Vec::new());
    for row in &grid.rows {
        if row.cells.len() < needed || Value::of(row.cell(needed), mark).is_number() {
            return Err(Problem::line(
                row.line,
                format!("the row has {} cells, but the matrix has {needed}", row.cells.len()),
            ));
        }
        for &column in &grid.columns {
            weights.push(row.number(column, mark, DECIMAL_OPTION)?.unwrap_or(0.0));
        }
    }
    let mut weights = Matrix::from_row_slice(grid.rows.len(), grid.columns.len(), &weights);
    if let Some((_, across)) = &mut grid.labels
        && across.pop_if(|name| is_total(name)).is_some()
    {
        weights = weights.remove_column(across.len());
    }
    Ok(Some(Adjacency { labels: grid.labels, weights, rows_are: end_named_first(grid.corner) }))
}

/// A matrix with names along its top and down its side. Published ones have titles and classes of cells outside
/// those, so this takes the row and the column that have the most names in common.
fn labelled<'a>(rows: &[&'a Row], forced: bool) -> Option<Grid<'a>> {
    const MARGIN: usize = 6;
    let corners = (0..rows.len().min(MARGIN)).flat_map(|top| (0..MARGIN).map(move |side| (top, side)));
    let grids = corners.filter_map(|(top, side)| {
        let (header, below) = (rows[top], &rows[top + 1..]);
        // R leaves out the corner.
        let shift = usize::from(side == 0 && below.iter().all(|row| row.cells.len() == header.cells.len() + 1));
        let corner = if shift == 0 { header.cell(side) } else { "" };
        let body: Vec<&Row> =
            below.iter().copied().filter(|row| !row.cell(side).is_empty() && !is_total(row.cell(side))).collect();
        let down: HashSet<&str> = body.iter().map(|row| row.name(side)).collect();
        let is_remarks = |column: usize| {
            !down.contains(header.name(column)) && body.iter().take(MARGIN).all(|row| is_text(row.cell(column + shift)))
        };
        let headings = (side + 1 - shift..header.cells.len())
            .filter(|&column| !header.cell(column).is_empty() && !is_remarks(column));
        let (columns, across): (Vec<usize>, Vec<&str>) =
            headings.map(|column| (column + shift, header.name(column))).unzip();
        let known: HashSet<&str> = across.iter().copied().collect();
        let shared = down.intersection(&known).count();
        let numeric = columns.iter().take(2).all(|&column| {
            body.iter().take(MARGIN).filter(|row| is_text(row.cell(column))).count() <= body.len().min(MARGIN) / 4
        });
        // Numbers serve as names only in the first row and column, with a corner that is no number.
        let named = across.iter().any(|name| is_text(name))
            || (side == 0 && !Value::of(corner, None).is_number() && down.len() == body.len());
        let overlapping = shared > 1 && 2 * shared > down.len().min(known.len());
        let disjoint = (forced || corner.is_empty())
            && (top, side) == (0, 0)
            && known.len() > 1
            && !down.is_empty()
            && down.iter().chain(&known).all(|name| is_text(name));
        (numeric && named && (overlapping || disjoint)).then(|| {
            let labels = (
                body.iter().map(|row| row.name(side).to_owned()).collect(),
                across.into_iter().map(str::to_owned).collect(),
            );
            (shared, Grid { rows: body, columns, labels: Some(labels), corner })
        })
    });
    grids.max_by_key(|(shared, _)| *shared).map(|(_, grid)| grid)
}

/// As many rows of numbers as columns, perhaps under a row of names.
fn square<'a>(rows: &[&'a Row], nodes: usize, forced: bool) -> Option<Grid<'a>> {
    let size =
        rows.iter().map(|row| row.width()).max()?.max(usual(rows.iter().map(|row| row.cells.len())).saturating_sub(1));
    let (above, body) = rows.split_at(rows.len().checked_sub(size)?);
    let names = above
        .last()
        .filter(|row| row.width() == size)
        .map(|row| Vec::from_iter((0..size).map(|at| row.name(at).to_owned())));
    let numbered = size > 3 && names == Some(positions(size));
    let titles = &above[..above.len() - usize::from(numbered)];
    let fits = titles.iter().all(|row| is_text(row.cell(0))) && body.iter().all(|row| !is_text(row.cell(0)));
    (fits && (forced || size > 3 || is_small_matrix(body, nodes))).then(|| {
        let labels = names.filter(|_| !numbered).map(|names| (names.clone(), names));
        Grid { rows: body.to_vec(), columns: (0..size).collect(), labels, corner: "" }
    })
}

/// Two or three rows of as many numbers might be links too. They are taken as a matrix if they have its size, or if
/// their first cells would make poor ends: fractions, or nothing but 0 and 1.
fn is_small_matrix(rows: &[&Row], nodes: usize) -> bool {
    let end = |cell: &str| if let Value::Number(number) = Value::of(cell, None) { whole(number) } else { None };
    let ends: Option<Vec<usize>> = rows.iter().flat_map(|row| [end(row.cell(0)), end(row.cell(1))]).collect();
    rows.len() == nodes || ends.is_none_or(|ends| nodes == 0 && ends.iter().all(|&end| end <= 1))
}

/// What a corner such as `from\to` or `post/pre` says that a row is.
fn end_named_first(corner: &str) -> Option<End> {
    match key(corner.split(['\\', '/', ' ']).next()?).as_str() {
        "source" | "from" | "pre" => Some(End::Source),
        "target" | "to" | "post" => Some(End::Target),
        _ => None,
    }
}
