use crate::Span;
use crate::text::{list_names, matches};
use reslink_numerics::vectors::sum_of;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// Column-major, so a variable's samples are contiguous when rows are time.
pub type Matrix = nalgebra::DMatrix<f64>;

/// A series or its grouping contradicts itself.
#[derive(Debug, thiserror::Error, PartialEq)]
pub enum DataError {
    #[error("{names} names were given for {columns} columns")]
    NameCount { names: usize, columns: usize },
    #[error("two columns are named \"{0}\"")]
    DuplicateName(String),
    #[error("no column is named \"{name}\"; the columns are {}", list_names(.known))]
    UnknownVariable { name: String, known: Vec<String> },
    #[error("the groups put \"{0}\" in two nodes")]
    GroupedTwice(String),
    #[error("\"{0}\" would name both a group and a column outside it")]
    NodeNameTaken(String),
}

/// A multivariate time series as the user supplied it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub names: Vec<String>,
    /// Time by variable. A value that is not finite is a gap.
    pub values: Matrix,
    /// The first row of each trial, ascending from 0.
    pub trial_starts: Vec<usize>,
    /// Rows that do not follow the one before by one sampling interval, ascending.
    pub jumps: Vec<usize>,
    /// The time between rows, where it is known.
    pub interval: Option<f64>,
    /// What the user should know about how the series was read.
    pub warnings: Vec<String>,
    /// `interval` with its unit, unless it only counts rows. Stored jobs keep neither this nor the notes here.
    #[serde(skip)]
    pub step: Option<Span>,
    /// What was seen from the file: its separator, its header, its column of times.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The text that each NaN of a column of labels stands for, by its bits.
    #[serde(skip)]
    pub texts: BTreeMap<u64, String>,
}

/// A label for each row of a series.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labelled {
    /// As they first appear.
    pub names: Vec<String>,
    /// For each row its place among those, or none if it is blank.
    pub levels: Vec<Option<usize>>,
}

impl Labelled {
    /// For each name, whether it is this number or fits this pattern.
    pub fn matching(&self, pattern: &str) -> Vec<bool> {
        let number = pattern.trim().parse::<f64>().ok();
        let fits = |name: &String| matches(pattern.trim(), name) || (number.is_some() && name.parse().ok() == number);
        self.names.iter().map(fits).collect()
    }
}

/// Adds a later row to some ascending ranges of rows.
pub fn add_row(ranges: &mut Vec<Range<usize>>, row: usize) {
    match ranges.last_mut() {
        Some(last) if last.end == row => last.end += 1,
        _ => ranges.push(row..row + 1),
    }
}

impl Series {
    /// One unbroken trial.
    pub fn new(names: Vec<String>, values: Matrix) -> Result<Self, DataError> {
        if names.len() != values.ncols() {
            return Err(DataError::NameCount { names: names.len(), columns: values.ncols() });
        }
        let mut seen = HashSet::new();
        if let Some(twice) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(DataError::DuplicateName(twice.clone()));
        }
        let (jumps, interval, warnings, step, notes, texts) = Default::default();
        Ok(Self { names, values, trial_starts: vec![0], jumps, interval, warnings, step, notes, texts })
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    pub fn column(&self, variable: usize) -> &[f64] {
        &self.values.as_slice()[variable * self.rows()..][..self.rows()]
    }

    pub fn trials(&self) -> Vec<Range<usize>> {
        let ends = self.trial_starts.iter().copied().skip(1).chain([self.rows()]);
        self.trial_starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
    }

    /// Some ascending ranges of rows, each of which starts a trial. It has no warnings and no notes.
    pub fn part(&self, ranges: &[Range<usize>]) -> Self {
        let (mut rows, mut trial_starts, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
        for range in ranges {
            trial_starts.push(rows.len());
            for (all, own) in [(&self.trial_starts, &mut trial_starts), (&self.jumps, &mut jumps)] {
                let inside =
                    all[all.partition_point(|&row| row <= range.start)..].iter().take_while(|&&row| row < range.end);
                own.extend(inside.map(|row| row - range.start + rows.len()));
            }
            rows.extend(range.clone());
        }
        let (names, values, texts) = (self.names.clone(), self.values.select_rows(&rows), self.texts.clone());
        Self { names, values, trial_starts, jumps, warnings: Vec::new(), notes: Vec::new(), texts, ..*self }
    }

    /// A column's texts or numbers as labels.
    pub fn labels(&self, column: usize) -> Labelled {
        let (mut names, mut places) = (Vec::new(), HashMap::new());
        let mut level = |cell: &f64| {
            let text = self.texts.get(&cell.to_bits());
            let name = || text.cloned().unwrap_or_else(|| cell.to_string());
            (cell.is_finite() || text.is_some())
                .then(|| *places.entry(cell.to_bits()).or_insert_with(|| (names.len(), names.push(name())).0))
        };
        let levels = self.column(column).iter().map(&mut level).collect();
        Labelled { names, levels }
    }

    pub fn remove_columns(&mut self, columns: &[usize]) {
        let mut places = 0..;
        self.names.retain(|_| places.next().is_none_or(|place| !columns.contains(&place)));
        self.values = std::mem::take(&mut self.values).remove_columns_at(columns);
    }

    /// For each variable.
    pub fn gap_counts(&self) -> Vec<usize> {
        let columns = self.values.as_slice().chunks(self.rows().max(1));
        reslink_numerics::map(columns, |column| {
            sum_of(column, column, |value, _| f64::from(!value.is_finite())) as usize
        })
    }

    pub fn position(&self, name: &str) -> Result<usize, DataError> {
        let unknown = || DataError::UnknownVariable { name: name.to_owned(), known: self.names.clone() };
        self.names.iter().position(|known| known == name).ok_or_else(unknown)
    }
}
