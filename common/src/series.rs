use crate::Span;
use crate::text::list_names;
use reslink_numerics::vectors::sum_of;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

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
        let (jumps, interval, warnings, step, notes) = Default::default();
        Ok(Self { names, values, trial_starts: vec![0], jumps, interval, warnings, step, notes })
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    pub fn column(&self, variable: usize) -> &[f64] {
        &self.values.as_slice()[variable * self.rows()..][..self.rows()]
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
