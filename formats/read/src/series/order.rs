//! Rows that are not in the order of their times.

use super::clock::{Clock, runs};
use super::columns::Columns;
use super::labels::is_label;
use super::options::SeriesOptions;
use super::{long, words};
use crate::error::Problem;
use std::collections::HashSet;

/// So many rows show whether a table is long.
const SAMPLE: usize = 10_000;

/// Puts the rows in order if they run backwards or are shuffled, and refuses a table with several rows for each time.
pub(super) fn settle(columns: &mut Columns, options: &SeriesOptions) -> Result<(), Problem> {
    let is_time = |&column: &usize| {
        let name = &columns.names[column];
        // Dates are never a variable, so they give the order even if they are not to give the time.
        let is_dated = columns.dated.contains(&column);
        match options.time_column.as_deref() {
            Some("none") => is_dated,
            Some(chosen) => chosen == name,
            None if columns.declared => columns.index.contains(&column),
            None => {
                (is_dated || words::is_time(name) || (words::is_like_time(name) && (column == 0 || name.len() > 2)))
                    && !options.select.contains(name)
            }
        }
    };
    let found =
        Vec::from_iter((0..columns.names.len()).filter(|column| !columns.date_parts.contains(column)).filter(is_time));
    let (Some(&column), false) = (found.first(), found.iter().any(|&column| runs(columns.column(column), 1.0))) else {
        return Ok(());
    };
    let (times, rows) = (columns.column(column), columns.values.nrows());
    let mut order = Vec::from_iter(0..rows);
    if runs(times, -1.0) {
        order.reverse();
        columns.trial_starts.iter_mut().chain(&mut columns.jumps).for_each(|row| *row = rows - *row);
        columns
            .notes
            .push(format!("{} runs backwards, so the rows are read from last to first", columns.title(column)));
    } else if let Some(long) = as_long(columns, column).filter(|_| options.time_column.as_deref() != Some("none")) {
        return Err(long::advice(&columns.names, long));
    } else {
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        // Times that fall on a grid once they are sorted are no measurements.
        let sorted = Vec::from_iter(order.iter().map(|&row| times[row]));
        let is_grid = Clock::read(&sorted).is_some_and(|clock| 4 * clock.jumps.len() < rows && rows > 20);
        if !(is_grid && columns.trial_starts.is_empty() && sorted.is_sorted_by(|a, b| a < b)) {
            return Ok(());
        }
        columns
            .warnings
            .push(format!("the rows are not in the order of {}, and are sorted by it", columns.title(column)));
    }
    for column in 0..columns.names.len() {
        let sorted = Vec::from_iter(order.iter().map(|&row| columns.column(column)[row]));
        columns.column_mut(column).copy_from_slice(&sorted);
    }
    Ok(())
}

/// The columns of times, names and values, if times repeat and a column of few values tells their rows apart.
fn as_long(columns: &Columns, time: usize) -> Option<[usize; 3]> {
    let head = |column: usize| columns.column(column).iter().take(SAMPLE).map(|cell| cell.to_bits());
    let (rows, distinct) = (head(time).count(), |column: usize| head(column).collect::<HashSet<_>>().len());
    let is_name = |&column: &usize| {
        columns.column(column).iter().take(SAMPLE).all(|&cell| is_label(cell) || cell.fract() == 0.0)
            && 4 * distinct(column) <= rows
            && head(time).zip(head(column)).collect::<HashSet<_>>().len() == rows
            && !words::is_trial(&columns.names[column])
            // A count within each second also tells rows apart.
            && !words::has_role(&columns.names[column]) | words::may_be_trial(&columns.names[column])
    };
    let others = || (0..columns.names.len()).filter(|&column| column != time && !columns.date_parts.contains(&column));
    let name = others().find(is_name).filter(|_| 3 * distinct(time) <= 2 * rows)?;
    Some([time, name, others().filter(|&column| column != name).max_by_key(|&column| distinct(column))?])
}
