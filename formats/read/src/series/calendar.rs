//! Dates that are written as numbers: `20240301`, or a year, a month and a day in columns of their own.

use super::columns::Columns;
use super::labels::is_label;
use super::options::SeriesOptions;
use super::words::{self, DATE_PARTS};
use crate::cell::date;
use crate::error::{Problem, quote};
use crate::memory;
use reslink_common::{DAY, Matrix};

/// What each of [`DATE_PARTS`] may be.
const RANGES: [(f64, f64); 8] =
    [(1.0, 9999.0), (1.0, 4.0), (1.0, 12.0), (1.0, 366.0), (1.0, 31.0), (0.0, 24.0), (0.0, 59.0), (0.0, 60.0)];

const SPREADSHEET_1927: u32 = 10_000;
const SPREADSHEET_1970: f64 = 25_569.0;
const SPREADSHEET_2119: u32 = 80_000;

pub(super) fn read_dates(columns: &mut Columns, options: &SeriesOptions) -> Result<(), Problem> {
    let chosen = options.time_column.as_ref().or(options.long.first()).or(options.events.first());
    if columns.declared || chosen.is_some_and(|name| name == "none") {
        return Ok(());
    }
    for column in 0..columns.names.len() {
        let name = &columns.names[column];
        let is_time = words::is_time(name)
            || words::is_like_time(name)
            || chosen == Some(name)
            || words::is_among(name, "yyyymmdd yyyymm");
        if is_time
            && !columns.dated.contains(&column)
            && let Some(seconds) =
                compact(columns.column(column), words::is_among(name, "date datetime month yyyymmdd yyyymm"))
        {
            columns.column_mut(column).copy_from_slice(&seconds);
            columns.dated.insert(column);
        }
    }
    let found = Vec::from_iter(DATE_PARTS.iter().zip(RANGES).map(|(words, range)| part(columns, words, range)));
    let used = Vec::from_iter(found.iter().flatten().map(|(column, _)| *column));
    if found[0].is_none() || used.len() < 2 || found[1..4].iter().all(Option::is_none) {
        return Ok(());
    }
    let seconds = |row: usize| {
        let [year, quarter, month, of_year, day, hour, minute, second] =
            std::array::from_fn(|at| found[at].as_ref().map(|(_, values)| values[row]));
        let start = match (month.or(quarter.map(|quarter| 3.0 * quarter - 2.0)), of_year.filter(|_| day.is_none())) {
            (Some(month), None) => date::day(year? as i16, month as i16, day.unwrap_or(1.0) as i16)?,
            _ => date::day(year? as i16, 1, 1)? + (of_year? - 1.0) * DAY,
        };
        Some(start + 3600.0 * hour.unwrap_or(0.0) + 60.0 * minute.unwrap_or(0.0) + second.unwrap_or(0.0))
    };
    let Some(times) = (0..columns.values.nrows()).map(seconds).collect::<Option<Vec<f64>>>() else { return Ok(()) };
    let listed = Vec::from_iter(used.iter().map(|&column| quote(&columns.names[column]))).join(", ");
    columns.date_parts.extend(&used);
    if columns.dated.is_empty() {
        columns.notes.push(format!("{listed} make the date"));
        // The year stands for the whole date where an option names it.
        if let Some(&named) = used.iter().find(|&&column| chosen == Some(&columns.names[column])) {
            columns.column_mut(named).copy_from_slice(&times);
            columns.date_parts.remove(&named);
            columns.strays.remove(&named);
            columns.dated.insert(named);
            return Ok(());
        }
        let (width, mut values) = (columns.names.len(), Vec::from(std::mem::take(&mut columns.values).data));
        memory::reserve(&mut values, times.len() * (width + 1))?;
        values.extend(&times);
        columns.values = Matrix::from_vec(times.len(), width + 1, values);
        columns.names.push("date".into());
        columns.dated.insert(width);
        columns.index.insert(width);
    } else {
        columns.notes.push(format!("{listed} repeat the date, and are left out"));
    }
    Ok(())
}

/// Seconds for `yyyymmdd`. Where the heading says that it is a date, also for `yyyymm` and a spreadsheet's count of days.
fn compact(numbers: &[f64], is_date: bool) -> Option<Vec<f64>> {
    let seconds = |&number: &f64| match number as u32 {
        _ if number.is_nan() && !is_label(number) => Some(f64::NAN),
        SPREADSHEET_1927..=SPREADSHEET_2119 if is_date => Some(((number - SPREADSHEET_1970) * DAY).round()),
        _ if number.fract() != 0.0 => None,
        whole @ 16_000_101..=22_001_231 => {
            date::day((whole / 10_000) as i16, (whole / 100 % 100) as i16, (whole % 100) as i16)
        }
        whole @ 160_001..=220_012 if is_date => date::day((whole / 100) as i16, (whole % 100) as i16, 1),
        _ => None,
    };
    numbers.iter().map(seconds).collect::<Option<Vec<f64>>>().filter(|times| times.iter().any(|time| time.is_finite()))
}

/// The column with one of these headings, if it holds whole numbers in this range or the names of months or quarters.
fn part(columns: &Columns, words: &str, (least, most): (f64, f64)) -> Option<(usize, Vec<f64>)> {
    let column = columns.names.iter().position(|name| words::is_among(name, words))?;
    let number = |&cell: &f64| match is_label(cell) {
        true => date::month_named(&columns.labels.text(cell))
            .map(|month| f64::from(if most == 4.0 { (month + 2) / 3 } else { month })),
        false => Some(cell).filter(|number| number.fract() == 0.0 && (least..=most).contains(number)),
    };
    Some((column, columns.column(column).iter().map(number).collect::<Option<_>>()?))
}
