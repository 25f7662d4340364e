//! Neurodata Without Borders: a time series or the units' spike times, within the trials if there is a table of them.

use super::chosen_group;
use super::frame::{Field, Frame, Kind, numbers};
use super::tiles::Axes;
use crate::arrays::{Array, Catalog, Encoding};
use crate::error::Problem;
use crate::series::columns::Columns;
use crate::series::events::{self, Event};
use crate::series::options::SeriesOptions;
use reslink_common::Span;

/// The columns of an electrodes' or regions' table that may name its rows, before their ids do.
const NAMES: [&str; 4] = ["label", "channel_name", "name", "unit_name"];

/// `None` for another kind of file, or if another array is asked for.
pub(super) fn columns(catalog: &Catalog, options: &SeriesOptions) -> Result<Option<Columns>, Problem> {
    let has = |prefix: &str, name: &str| catalog.array(&format!("{prefix}{name}")).is_some();
    if catalog.get("session_start_time").is_none() || options.oriented() {
        return Ok(None);
    }
    let (mut series, mut units) = (Vec::new(), Vec::new());
    for (entry, array) in catalog.0.iter().filter_map(|entry| Some((entry, entry.array()?))) {
        let (prefix, is_named) = (entry.prefix(), options.variable.is_some());
        match entry.field() {
            "data" if (has(prefix, "timestamps") || has(prefix, "starting_time")) && array.count() > 1 => {
                series.extend((array.shape.len() <= 2 && (array.extents().len() == 2 || is_named)).then_some(prefix));
            }
            "spike_times" if has(prefix, "spike_times_index") => units.push(prefix),
            _ => {}
        }
    }
    let offered =
        if options.bin.is_some() && !units.is_empty() { units.clone() } else { [series, units.clone()].concat() };
    let Some(prefix) = chosen_group(catalog, &offered, options)? else { return Ok(None) };
    let (mut columns, start) =
        if units.contains(&prefix) { spikes(catalog, prefix, options)? } else { signals(catalog, prefix, options)? };
    columns.notes.insert(0, format!("the values are in {}", prefix.trim_end_matches('/')));
    let edges = ["start_time", "stop_time"].map(|name| catalog.array(&format!("intervals/trials/{name}")));
    if let ([Some(starts), Some(stops)], None, None) = (edges, &options.trial_column, options.trial_length) {
        let row = |time: f64| match columns.index.first() {
            Some(&times) => columns.column(times).partition_point(|&own| own < time),
            // A time that is meant to fall on a row may miss it by rounding.
            None => {
                (((time - start) / columns.interval.unwrap_or(1.0) - 1e-6).ceil() as usize).min(columns.values.nrows())
            }
        };
        let trials = Vec::from_iter(
            starts.values()?.into_iter().zip(stops.values()?).map(|(start, stop)| row(start)..row(stop)),
        );
        if !trials.is_empty() && columns.keep_trials(trials) == 0 {
            return Err(Problem::unsuitable(
                "no row lies within the table of trials; --trial-column none reads all rows",
            ));
        }
        columns.notes.push("the rows within the table of trials are read, or all with --trial-column none".into());
    }
    Ok(Some(columns))
}

/// Also returns the time of the first row, if the rows are evenly spaced.
fn signals(catalog: &Catalog, prefix: &str, options: &SeriesOptions) -> Result<(Columns, f64), Problem> {
    let part = |name: &str| catalog.array(&format!("{prefix}{name}"));
    let data = part("data").ok_or_else(|| catalog.lacks("no data"))?;
    let times = catalog.get(&format!("{prefix}timestamps")).filter(|times| times.array().is_some());
    let steps = part("timestamps").map_or(data.shape[0], Array::count);
    // The standard puts time first, but some files do not.
    let time = data.shape.iter().position(|&length| length == steps);
    let time = time.ok_or_else(|| {
        Problem::unsuitable(format!("{prefix}data does not have a row for each of its {steps} timestamps"))
    })?;
    let axes = Axes { time, trial: None, variables: (0..data.shape.len()).filter(|&axis| axis != time).collect() };
    let mut about = Columns { oriented: true, declared: true, ..Columns::default() };
    about.set_rate(part("starting_time").and_then(|start| start.attributes.number("rate")));

    let (mut names, width) = (None, axes.width(data));
    if let Some(region) = part("electrodes").or(part("rois"))
        && let Some(table) = region.attributes.text("table")
    {
        let all = row_names(catalog, &format!("{}/", table.trim_matches('/')))?;
        names = region.values()?.iter().map(|&row| all.get(row as usize).cloned()).collect();
    }
    let gains =
        part("channel_conversion").filter(|gains| gains.count() == width).map_or(Ok(vec![1.0]), Array::values)?;
    let encoding = |gain: &f64| {
        let mut encoding = Encoding::default();
        encoding.scale = gain * data.attributes.number("conversion").unwrap_or(1.0);
        encoding.offset = data.attributes.number("offset").unwrap_or(0.0);
        encoding
    };
    let mut frame = Frame::new(steps, about);
    frame.add_array(numbers(names, width)?, data, axes, gains.iter().map(encoding).collect());
    times.into_iter().for_each(|times| frame.add_vector(Field::new("time", Kind::Seconds).index(), times));
    Ok((frame.load(options)?, part("starting_time").and_then(Array::number).unwrap_or(0.0)))
}

fn spikes(catalog: &Catalog, prefix: &str, options: &SeriesOptions) -> Result<(Columns, f64), Problem> {
    let bin = options.bin.map(Span::seconds).ok_or_else(|| {
        Problem::ambiguous(
            format!("{prefix}spike_times holds the times of spikes"),
            "give the width of a row, as with --bin 1ms",
        )
    })?;
    // A list for each unit is stored as all their items, and the end of each list.
    let lists = |name: &str| {
        let [items, ends] = ["", "_index"]
            .map(|end| catalog.array(&format!("{prefix}{name}{end}")).map_or(Ok(Vec::new()), Array::values));
        let (items, ends, mut start) = (items?, ends?, 0);
        let width =
            catalog.array(&format!("{prefix}{name}")).and_then(|array| array.shape.get(1).copied()).unwrap_or(1);
        let list = |&end: &f64| {
            items.get(std::mem::replace(&mut start, (end as usize).saturating_mul(width))..start).map(<[f64]>::to_vec)
        };
        ends.iter()
            .map(list)
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Problem::corrupt(format!("{prefix}{name}_index"), "it points outside the list"))
    };
    let (spikes, names) = (lists("spike_times")?, row_names(catalog, prefix)?);
    let events = spikes
        .iter()
        .enumerate()
        .flat_map(|(name, times)| times.iter().map(move |&time| Event { trial: 0, time, name }));
    let names = numbers(Some(names), spikes.len())?.into_iter().map(|field| field.name).collect();
    let (mut columns, start) = events::count(&Vec::from_iter(events), names, bin, options)?;
    columns.set_rate(Some(1.0 / bin));
    for (name, observed) in row_names(catalog, prefix)?.iter().zip(lists("obs_intervals")?) {
        let Some(column) = columns.names.iter().position(|own| own == name).filter(|_| !observed.is_empty()) else {
            continue;
        };
        let is_observed = |time: f64| observed.as_chunks().0.iter().any(|&[from, to]| (from..=to).contains(&time));
        let cells = columns.column_mut(column).iter_mut().enumerate();
        cells.filter(|(row, _)| !is_observed(start + bin * (*row as f64 + 0.5))).for_each(|(_, cell)| *cell = f64::NAN);
    }
    Ok((columns, start))
}

fn row_names(catalog: &Catalog, table: &str) -> Result<Vec<String>, Problem> {
    if let Some(texts) = NAMES.iter().find_map(|column| catalog.get(&format!("{table}{column}"))?.texts()) {
        return Ok(texts.to_vec());
    }
    Ok(catalog.array(&format!("{table}id")).map_or(Ok(Vec::new()), Array::values)?.iter().map(f64::to_string).collect())
}
