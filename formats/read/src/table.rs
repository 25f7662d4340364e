//! Rows of text cells, whether from delimited text or from a sheet.

use crate::cell::number::{Decimal, Value};
use crate::error::Problem;
use reslink_common::spreadsheet::unguard;
use std::collections::BTreeMap;
use unicode_normalization::UnicodeNormalization;

/// What the allocator takes for the text of a short cell.
pub(crate) const TEXT_BYTES: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// Counted from 1, as an editor shows it.
    pub line: usize,
    pub cells: Vec<String>,
}

pub(crate) fn rows(cells: Vec<Vec<String>>) -> Vec<Row> {
    cells.into_iter().zip(1..).map(|(cells, line)| Row { line, cells: cells.into_iter().map(tidy).collect() }).collect()
}

impl Row {
    /// A cell past the end of a short row is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn name(&self, column: usize) -> &str {
        unguard(self.cell(column))
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Without the empty cells at the end.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it starts with `#` or `%`, and not as a spreadsheet's `#N/A` does.
    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with(['#', '%']) && Value::of(self.cell(0), None) == Value::Text
    }

    /// A comment or a footnote among rows of names. A name may start with `#` too, but no space follows it.
    pub fn is_remark(&self) -> bool {
        let first = self.cell(0);
        first == "#" || first.starts_with("# ") || (self.width() == 1 && (self.is_comment() || first.contains(' ')))
    }

    /// The row without its comment sign, as NumPy puts one before a header.
    pub fn uncommented(&self, spaced: bool) -> Self {
        let mut row = self.clone();
        if self.is_comment() {
            row.cells[0] = self.cells[0][1..].trim_start().to_owned();
            if spaced && row.cells[0].is_empty() {
                row.cells.remove(0);
            }
        }
        row
    }

    /// The first column whose heading is one of `keys`; earlier keys are preferred.
    pub fn find(&self, keys: &[&str]) -> Option<usize> {
        let is_heading = |(_, cell): &(usize, &String)| cell.bytes().any(|byte| byte.is_ascii_alphabetic());
        let found = Vec::from_iter(self.cells.iter().enumerate().filter(is_heading).map(|(at, cell)| (at, key(cell))));
        keys.iter().find_map(|wanted| found.iter().find(|(_, key)| key == wanted)).map(|&(column, _)| column)
    }

    /// `None` for a gap. `option` is the one that sets the decimal mark.
    pub fn number(&self, column: usize, mark: Option<Decimal>, option: &str) -> Result<Option<f64>, Problem> {
        match Value::of(self.cell(column), mark) {
            Value::Number(number) => Ok(Some(number)),
            Value::Gap => Ok(None),
            other => {
                let complaint = other.complaint(self.cell(column), option);
                Err(Problem::line(self.line, format!("column {}: {complaint}", column + 1)))
            }
        }
    }
}

/// Drops the padding and the invisible characters that copying and pasting leaves around a cell, and composes
/// accents, which some systems store apart from their letters.
pub(crate) fn tidy(cell: String) -> String {
    let trimmed = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'));
    if trimmed.len() == cell.len() && cell.is_ascii() { cell } else { trimmed.nfc().collect() }
}

/// A heading without its case, punctuation and bracketed unit: `Time (s)` and `time` have the same key.
pub(crate) fn key(heading: &str) -> String {
    let words = heading.split(['(', '[']).next().unwrap_or_default();
    words.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a row or a column with this name adds up the others.
pub(crate) fn is_total(name: &str) -> bool {
    ["total", "sum", "grand total"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// The most frequent of `counts`, and the largest of those that tie.
pub(crate) fn usual(counts: impl Iterator<Item = usize>) -> usize {
    let mut tally = BTreeMap::<usize, usize>::new();
    counts.for_each(|count| *tally.entry(count).or_default() += 1);
    tally.into_iter().max_by_key(|&(_, times)| times).map_or(0, |(count, _)| count)
}

/// The names of columns or nodes that have none: their positions from 0, as pandas and networkx give them.
pub(crate) fn positions(count: usize) -> Vec<String> {
    (0..count).map(|position| position.to_string()).collect()
}
