//! How large an input may be. A size that a header claims is checked before anything is allocated for it.

use crate::error::Problem;

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: usize,
    unit: &'static str,
}

pub(crate) const ROWS: Limit = Limit { most: 100_000_000, unit: "rows" };
pub(crate) const VARIABLES: Limit = Limit { most: 100_000, unit: "columns" };
/// Before `--select`, as in a grid of the globe.
pub(crate) const FIELDS: Limit = Limit { most: 2_000_000, unit: "columns to select from" };
pub(crate) const VALUES: Limit = Limit { most: 1_000_000_000, unit: "values" };
pub(crate) const LINE_BYTES: Limit = Limit { most: 64_000_000, unit: "bytes in a line" };
pub(crate) const LINE_CELLS: Limit = Limit { most: 2_000_000, unit: "cells in a line" };
pub(crate) const UNPACKED_BYTES: Limit = Limit { most: 8_000_000_000, unit: "unpacked bytes" };
pub(crate) const ARRAYS: Limit = Limit { most: 1_000_000, unit: "arrays in a file" };
/// For tables that are held as text: sheets, networks, groups and scored links.
pub(crate) const CELLS: Limit = Limit { most: 50_000_000, unit: "cells in a workbook, a network or a sparse matrix" };

impl Limit {
    pub fn check(self, count: usize) -> Result<usize, Problem> {
        if count <= self.most { Ok(count) } else { Err(self.exceeded()) }
    }

    pub fn exceeded(self) -> Problem {
        Problem::Limit { most: self.most, unit: self.unit }
    }
}

pub(crate) fn check_series(rows: usize, columns: usize) -> Result<(), Problem> {
    ROWS.check(rows)?;
    VARIABLES.check(columns)?;
    VALUES.check(rows * columns).map(drop)
}
