use crate::error::Problem;
use crate::{limits, memory};
use reslink_common::Matrix;
use reslink_numerics::for_each;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A series as it was stored, before its time, trial and unwanted columns are set apart.
#[derive(Default)]
pub(crate) struct Columns {
    pub names: Option<Vec<String>>,
    /// Time by column. A cell of text holds its [`label`].
    pub values: Matrix,
    /// For each column, its first cell that is not a number. That is an error only if the column is used.
    pub strays: BTreeMap<usize, Problem>,
    /// Columns of dates or times of day, which hold seconds.
    pub dated: BTreeSet<usize>,
    /// For each of those, its first date that the calendar lacks. That is an error unless the column is left out.
    pub false_dates: BTreeMap<usize, Problem>,
    /// The file shows which way time runs.
    pub oriented: bool,
    /// From an array's axis of trials.
    pub trial_starts: Vec<usize>,
    /// From a variable beside the array.
    pub interval: Option<f64>,
    /// Blank lines between rows of values.
    pub blank_lines: Vec<usize>,
    /// What `inspect` says about how the file was read.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Columns {
    pub fn column(&self, column: usize) -> &[f64] {
        let rows = self.values.nrows();
        &self.values.as_slice()[column * rows..][..rows]
    }

    pub fn check_size(&self) -> Result<(), Problem> {
        limits::check_series(self.values.nrows(), self.values.ncols())?;
        if self.values.is_empty() { Err(Problem::unsuitable("there are no values")) } else { Ok(()) }
    }
}

pub(super) fn looks_transposed(rows: usize, width: usize) -> Problem {
    Problem::ambiguous(
        format!("{rows} rows by {width} columns looks transposed"),
        "give --transpose if time runs along the columns, or --axes time,variable if it runs down the rows",
    )
}

const LABEL_TAG: u64 = 0x7ffd << 48;

/// A NaN that carries a hash of `text`. Trials can then be told apart by name, with no second kind of column.
pub(super) fn label(text: &str) -> f64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    f64::from_bits(LABEL_TAG | hasher.finish() >> 16)
}

pub(super) fn is_label(value: f64) -> bool {
    value.to_bits() >> 48 == LABEL_TAG >> 48
}

/// Turns rows that lie one after another into a matrix, in place: fresh memory costs more than moving the values does.
pub(super) fn from_rows(mut values: Vec<f64>, width: usize) -> Result<Matrix, Problem> {
    const TILE_VALUES: usize = 1 << 16;
    const TILES_AT_ONCE: usize = 32;
    let height = values.len() / width.max(1);
    if height == 0 {
        return Ok(Matrix::zeros(0, width));
    }
    // Each tile of rows is transposed on its own, which leaves a strip of each column. An odd length keeps the strips
    // from competing for the same lines of the cache.
    let strip = (TILE_VALUES / width).clamp(16, 256).min(height) | 1;
    let tiles = height.div_ceil(strip);
    memory::reserve(&mut values, tiles * strip * width)?;
    values.resize(tiles * strip * width, 0.0);
    for_each(values.chunks_mut(TILES_AT_ONCE * strip * width).collect(), |several| {
        let mut rows = vec![0.0; strip * width];
        for tile in several.chunks_exact_mut(strip * width) {
            rows.copy_from_slice(tile);
            for (column, strip) in tile.chunks_exact_mut(strip).enumerate() {
                strip.iter_mut().zip(rows.chunks_exact(width)).for_each(|(value, row)| *value = row[column]);
            }
        }
    });
    // Each strip goes to its place and displaces another, until that cycle closes.
    let (mut placed, mut carried) = (vec![false; tiles * width], vec![0.0; strip]);
    for first in 0..placed.len() {
        let mut at = first;
        if !placed[first] {
            carried.copy_from_slice(&values[first * strip..][..strip]);
        }
        while !placed[first] {
            at = at % width * tiles + at / width;
            carried.swap_with_slice(&mut values[at * strip..][..strip]);
            placed[at] = true;
        }
    }
    for column in 1..width {
        values.copy_within(column * tiles * strip..column * tiles * strip + height, column * height);
    }
    values.truncate(height * width);
    Ok(Matrix::from_vec(height, width, values))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_become_columns_in_any_shape() {
        for (height, width) in [(0, 3), (1, 1), (1, 7), (7, 1), (256, 2), (257, 3), (771, 3), (9000, 37), (40, 5000)] {
            let values: Vec<f64> = (0..height * width).map(|value| value as f64).collect();
            assert_eq!(from_rows(values.clone(), width).unwrap(), Matrix::from_row_slice(height, width, &values));
        }
    }
}
