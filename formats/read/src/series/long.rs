//! Tables that name a variable in each row: long ones, and lists of events.

use super::columns::Columns;
use super::events::{self, Event};
use super::labels::is_label;
use super::options::SeriesOptions;
use super::select::position;
use super::words;
use crate::error::{Problem, quote};
use crate::{limits, memory};
use reslink_common::{Matrix, Span};
use std::collections::HashMap;

/// For a table that seems to be long, with these columns of times, names and values.
pub(super) fn advice(names: &[String], columns: [usize; 3]) -> Problem {
    let [time, name, value] = columns.map(|column| &names[column]);
    Problem::ambiguous(
        format!("the table looks long: it has a row for each {} and {}", quote(time), quote(name)),
        format!(
            "give --long {time},{name},{value} to make each {name} a variable, or sort the rows by {name} and give --trial-column {name} to make each a trial"
        ),
    )
}

/// With a column for each name, and a row for each time or bin.
pub(super) fn reshape(mut columns: Columns, options: &SeriesOptions) -> Result<Columns, Problem> {
    let named = options.long.iter().chain(&options.events).map(|name| position(&columns.names, name));
    let named = named.collect::<Result<Vec<_>, _>>()?;
    let (time, value) = (named[0], named.get(2).copied());
    if let Some(problem) = [Some(time), value]
        .iter()
        .flatten()
        .find_map(|column| columns.strays.remove(column).or(columns.false_dates.remove(column)))
    {
        return Err(problem);
    }
    let is_trial = |column: &usize| {
        options.trial_column.as_ref().map_or(
            words::may_be_trial(&columns.names[*column]) && !words::is_among(&columns.names[*column], "id"),
            |name| *name == columns.names[*column],
        )
    };
    options
        .trial_column
        .iter()
        .filter(|&name| name != "none")
        .try_for_each(|name| position(&columns.names, name).map(drop))?;
    let marks = Vec::from_iter((0..columns.names.len()).filter(|column| !named.contains(column)).filter(is_trial));

    let (mut names, mut trials, mut events, mut values) = (HashMap::new(), HashMap::new(), Vec::new(), Vec::new());
    let mut trial_key = Vec::new();
    for (row, (&when, &name)) in columns.column(time).iter().zip(columns.column(named[1])).enumerate() {
        let value = value.map(|value| columns.values[(row, value)]);
        match (when.is_finite(), name.is_finite() || is_label(name)) {
            (true, true) => {}
            (false, false) if value.is_none_or(f64::is_nan) => continue,
            (has_time, _) => {
                return Err(Problem::unsuitable(format!(
                    "row {} has no {}",
                    row + 1,
                    columns.title(named[usize::from(has_time)])
                )));
            }
        }
        trial_key.clear();
        trial_key.extend(marks.iter().map(|&column| columns.values[(row, column)].to_bits()));
        let (next_name, next_trial) = (names.len(), trials.len());
        let trial =
            trials.get(&trial_key).copied().unwrap_or_else(|| *trials.entry(trial_key.clone()).or_insert(next_trial));
        memory::grow(&mut events, 1, size_of::<f64>())?;
        events.push(Event { trial, time: when, name: *names.entry(name.to_bits()).or_insert(next_name) });
        values.extend(value);
    }
    let mut names =
        Vec::from_iter(names.into_iter().map(|(name, place)| (columns.labels.text(f64::from_bits(name)), place)));
    // Numbers go in their order, and other names as they first appear.
    let number = |name: &String| name.parse().unwrap_or(f64::INFINITY);
    names.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)).then(a.1.cmp(&b.1)));
    let mut places = vec![0; limits::FIELDS.check(names.len())?];
    names.iter().enumerate().for_each(|(place, (_, first))| places[*first] = place);
    events.iter_mut().for_each(|event| event.name = places[event.name]);
    let names = Vec::from_iter(names.into_iter().map(|(name, _)| name));

    let (heading, is_dated) = (&columns.names[time], columns.dated.contains(&time));
    let mut wide = match options.bin {
        None => spread(&events, &values, names, heading, is_dated)?,
        Some(bin) => {
            let unit = if is_dated { Some(reslink_common::Unit::Second) } else { words::unit(heading) };
            if unit.is_none() && bin.unit.is_some() {
                columns.warnings.push(format!(
                    "the times in {} are taken as seconds; for another unit, give --bin without one",
                    quote(heading)
                ));
            }
            let width = if bin.unit.is_some() { bin.seconds() / Span::new(1.0, unit).seconds() } else { bin.size };
            let step = if bin.unit.is_some() { bin } else { Span::new(width, unit) };
            let plain = SeriesOptions { events: Vec::new(), ..options.clone() };
            Columns {
                interval: Some(Span::new(width, None).size),
                step: Some(step),
                ..events::count(&events, names, width, &plain)?.0
            }
        }
    };
    columns.notes.extend(marks.iter().map(|&column| format!("{} marks the trials", quote(&columns.names[column]))));
    (wide.notes, wide.warnings) = (columns.notes, columns.warnings);
    wide.served = options.trial_column.iter().chain(&options.time_column).cloned().collect();
    Ok(wide)
}

/// Each of `values` in the row of its trial and time, and the column of its name.
pub(super) fn spread(
    cells: &[Event],
    values: &[f64],
    mut names: Vec<String>,
    heading: &str,
    is_dated: bool,
) -> Result<Columns, Problem> {
    let order = |a: &(usize, f64), b: &(usize, f64)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1));
    let mut rows = Vec::from_iter(cells.iter().map(|cell| (cell.trial, cell.time)));
    rows.sort_by(order);
    rows.dedup();
    let (height, width) = (rows.len(), names.len());
    limits::check_series(height, width)?;
    let mut table = memory::with_capacity(height * (width + 1))?;
    table.resize(height * width, f64::NAN);
    for (cell, &value) in cells.iter().zip(values).filter(|(_, value)| value.is_finite() || is_label(**value)) {
        let row = rows.partition_point(|row| order(row, &(cell.trial, cell.time)).is_lt());
        let earlier = std::mem::replace(&mut table[cell.name * height + row], value);
        if earlier.to_bits() != f64::NAN.to_bits() && earlier.to_bits() != value.to_bits() {
            let (name, row) = (quote(&names[cell.name]), row + 1);
            return Err(Problem::unsuitable(format!(
                "{name} has two values at one time, {earlier} and {value}, in row {row} of the times in order"
            )));
        }
    }
    table.extend(rows.iter().map(|(_, time)| time));
    names.push(heading.to_owned());
    Ok(Columns {
        names,
        values: Matrix::from_vec(height, width + 1, table),
        dated: is_dated.then_some(width).into_iter().collect(),
        index: [width].into(),
        trial_starts: (1..height).filter(|&row| rows[row].0 != rows[row - 1].0).collect(),
        oriented: true,
        declared: true,
        ..Columns::default()
    })
}
