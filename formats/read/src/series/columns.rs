use super::labels::{Labels, is_label};
use crate::cell::date::Order;
use crate::error::Problem;
use crate::{limits, memory};
use reslink_common::{Matrix, Span};
use reslink_numerics::for_each;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A series as it was stored, before its time, trial and unwanted columns are set apart.
#[derive(Default)]
pub(crate) struct Columns {
    /// None, if the file has none.
    pub names: Vec<String>,
    /// Time by column. A cell of text holds its label.
    pub values: Matrix,
    /// For each column, its first cell that is not a number. That is an error only if the column is used.
    pub strays: BTreeMap<usize, Problem>,
    /// Columns of dates or times of day, which hold seconds.
    pub dated: BTreeSet<usize>,
    /// For each of those, its first date that the calendar lacks. That is an error unless the column is left out.
    pub false_dates: BTreeMap<usize, Problem>,
    /// The file shows which way time runs.
    pub oriented: bool,
    /// The file says what the variables are, so none of them is taken for the time or the trial.
    pub declared: bool,
    /// The values are counts of events.
    pub binned: bool,
    /// Columns that tell rows apart and are no variables, as the levels of a pandas index do.
    pub index: BTreeSet<usize>,
    /// The year, the month and so on, beside a column of whole dates.
    pub date_parts: BTreeSet<usize>,
    /// The names of columns that were not wanted, and so not loaded.
    pub unread: Vec<String>,
    /// Values of `--time-column` and `--trial-column` that named an axis, and no column.
    pub served: Vec<String>,
    /// The seams and the rate that the format itself gives.
    pub trial_starts: Vec<usize>,
    pub jumps: Vec<usize>,
    pub interval: Option<f64>,
    pub step: Option<Span>,
    pub labels: Labels,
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

    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        let rows = self.values.nrows();
        &mut self.values.as_mut_slice()[column * rows..][..rows]
    }

    /// For a message.
    pub fn title(&self, column: usize) -> String {
        match self.names[column].as_str() {
            "" if self.index.contains(&column) => "the index".into(),
            "" => format!("column {}", column + 1),
            name => crate::error::quote(name),
        }
    }

    /// Whether the first column has another text in each row.
    pub fn names_its_rows(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        self.values.nrows() > 1 && self.column(0).iter().all(|&cell| is_label(cell) && seen.insert(cell.to_bits()))
    }

    /// In rows a second.
    pub fn set_rate(&mut self, rate: Option<f64>) {
        self.interval =
            rate.filter(|&rate| rate.is_normal() && rate > 0.0).map(|rate| Span::new(1.0 / rate, None).size);
        self.step = self.interval.map(Span::of_seconds);
    }

    /// How to read these dates, with a warning if that is a guess.
    pub fn date_order(&mut self, dates: &[&str]) -> Order {
        let (order, sure) = Order::detect(dates);
        if !sure {
            let first = if order == Order::DayFirst { "day" } else { "month" };
            self.warnings.push(format!(
                "dates such as {} are read with the {first} first; year-month-day leaves no doubt",
                dates[0]
            ));
        }
        order
    }

    /// Keeps only these rows, each range as a trial, and returns how many there are. Where two overlap, the later
    /// one starts later.
    pub fn keep_trials(&mut self, mut trials: Vec<Range<usize>>) -> usize {
        trials.sort_by_key(|rows| rows.start);
        let (mut end, mut kept) = (0, 0);
        trials.retain_mut(|rows| {
            (rows.start, end) = (rows.start.max(end), end.max(rows.end));
            rows.start < rows.end
        });
        self.trial_starts = trials.iter().map(|rows| (kept, kept += rows.len()).0).collect();
        let (height, width) = self.values.shape();
        let mut values = Vec::from(std::mem::take(&mut self.values).data);
        for column in 0..width {
            for (rows, start) in trials.iter().zip(&self.trial_starts) {
                values.copy_within(column * height + rows.start..column * height + rows.end, column * kept + start);
            }
        }
        values.truncate(kept * width);
        self.values = Matrix::from_vec(kept, width, values);
        kept
    }

    /// A table with a row for each variable, turned. A column of labels gives the names, and headings that are numbers
    /// the times.
    pub fn transposed(self) -> Result<Self, Problem> {
        let is_labels = |&column: &usize| self.column(column).iter().all(|&cell| is_label(cell));
        let labels = self.index.iter().copied().chain([0]).filter(|&column| column < self.names.len()).find(is_labels);
        let steps = Vec::from_iter(
            (0..self.names.len()).filter(|column| Some(*column) != labels && !self.index.contains(column)),
        );
        let mut names = labels.map_or_else(
            || crate::table::positions(self.values.nrows()),
            |column| self.column(column).iter().map(|&cell| self.labels.text(cell)).collect(),
        );
        let (mut values, mut index) = (self.values.select_columns(&steps).transpose(), BTreeSet::new());
        if let Ok(times) = steps.iter().map(|&column| self.names[column].parse()).collect::<Result<Vec<f64>, _>>() {
            values = values.insert_column(names.len(), 0.0);
            values.column_mut(names.len()).copy_from_slice(&times);
            index.insert(names.len());
            names.push(String::new());
        }
        match self.strays.into_iter().find(|(column, _)| steps.contains(column)) {
            Some((_, stray)) => Err(stray),
            None => Ok(Self { names, values, index, notes: self.notes, warnings: self.warnings, ..Self::default() }),
        }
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
