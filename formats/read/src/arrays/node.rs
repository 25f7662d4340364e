//! What a file of arrays holds, as a tree that is the same for every format.

use super::array::Array;
use crate::error::Problem;
use crate::limits::{self, Limit};
use crate::memory;

/// How deep structs, cells and groups may nest. Links in HDF5 can even form a loop.
pub(super) const DEEPEST: usize = 16;

pub(crate) enum Node {
    Leaf(Leaf),
    /// A struct or a group.
    Fields(Vec<(String, Node)>),
    /// A cell array.
    Cells(Vec<Node>),
    /// A struct array.
    Records(Vec<Node>),
}

pub(crate) enum Leaf {
    Numbers(Array),
    Texts(Vec<String>),
    /// What it is, for the list of variables.
    Unreadable(String),
}

impl From<Array> for Node {
    fn from(array: Array) -> Self {
        Self::Leaf(Leaf::Numbers(array))
    }
}

impl Node {
    pub fn numbers(
        shape: Vec<usize>,
        first_fastest: bool,
        load: impl Fn() -> Result<Vec<f64>, Problem> + 'static,
    ) -> Self {
        Array::new(shape, first_fastest, load).into()
    }

    /// An array that no option could make use of, and so is listed but not kept.
    pub fn past(limit: Limit, shape: Vec<usize>) -> Self {
        Self::numbers(shape, true, move || Err(limit.exceeded()))
    }

    pub fn texts(texts: impl IntoIterator<Item = String>) -> Self {
        let tidy = |text: String| crate::table::tidy(text.replace('\0', ""));
        Self::Leaf(Leaf::Texts(texts.into_iter().map(tidy).collect()))
    }

    pub fn unreadable(what: impl Into<String>) -> Self {
        Self::Leaf(Leaf::Unreadable(what.into()))
    }

    pub fn empty() -> Self {
        Self::numbers(vec![0, 0], true, || Ok(Vec::new()))
    }

    pub fn matlab_object() -> Self {
        Self::unreadable("a MATLAB object that table2array or cellstr must convert")
    }

    /// MATLAB's character matrix, stored by column, with a text in each row.
    pub fn characters(rows: usize, units: &[u16]) -> Self {
        let row = |row: usize| String::from_utf16_lossy(&Vec::from_iter(units[row..].iter().step_by(rows).copied()));
        Self::texts((0..rows.min(units.len())).map(row))
    }

    /// MATLAB's sparse matrix: column `j` has the entries from `starts[j]` to `starts[j + 1]`.
    pub fn sparse(height: usize, rows: Vec<f64>, starts: Vec<f64>, entries: Vec<f64>) -> Self {
        let width = starts.len().saturating_sub(1);
        let broken = || Problem::corrupt("a sparse matrix", "an entry lies outside it");
        Self::numbers(vec![height, width], true, move || {
            if !starts.is_sorted() {
                return Err(broken());
            }
            let mut values = memory::with_capacity(limits::CELLS.check(height * width)?)?;
            values.resize(height * width, 0.0);
            for (column, span) in starts.windows(2).enumerate() {
                for at in span[0] as usize..span[1] as usize {
                    let row = rows.get(at).map(|&row| row as usize).filter(|&row| row < height).ok_or_else(broken)?;
                    values[column * height + row] = *entries.get(at).ok_or_else(broken)?;
                }
            }
            Ok(values)
        })
    }
}
