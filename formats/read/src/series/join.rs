//! One series from several files' own. With the same columns they are trials, and otherwise they are joined by time.

use super::events::Event;
use super::long::spread;
use super::options::SeriesOptions;
use super::select::select;
use super::spacing::day;
use super::{Part, assemble, file_names};
use crate::cell::date;
use crate::error::{Error, Problem};
use crate::{limits, memory};
use reslink_common::{DAY, MONTH, Matrix, Series, Span, givers, list_names};
use std::collections::{HashMap, HashSet};

const INTERVAL_TOLERANCE: f64 = 0.01;

/// `titles` say where each part is from.
pub(crate) fn join(mut parts: Vec<Part>, titles: &[String], options: &SeriesOptions) -> Result<Series, Error> {
    let whole = |problem: Problem| Error { file: Some(list_names(titles)).filter(|files| !files.is_empty()), problem };
    if parts.len() <= 1 {
        return parts.pop().map(|part| part.series).ok_or_else(|| whole(Problem::unsuitable("no series was given")));
    }
    check_picks(&parts, options).map_err(whole)?;
    let texts = parts.iter().flat_map(|part| part.series.texts.clone()).collect();
    let names = |part: &Part| HashSet::<String>::from_iter(part.series.names.iter().cloned());
    let differing = parts.iter().position(|part| names(part) != names(&parts[0]));
    let is_timed = |part: &Part| part.times.is_some() && part.series.trial_starts.len() == 1;
    let (mut warnings, notes) = (warnings(&parts, titles), parts[0].series.notes.clone());
    let mut series = match differing {
        _ if parts.iter().all(is_timed) && (differing.is_some() || parts[0].series.names.len() == 1) => {
            side_by_side(parts, titles, differing.is_none(), options).map_err(whole)?
        }
        Some(at) => {
            let mut odd = Vec::from_iter(names(&parts[at]).symmetric_difference(&names(&parts[0])).cloned());
            odd.sort();
            let cause = format!(
                "its columns differ from those of {} in {}; --select picks those that all have. To be joined side by side, each needs a column of times and one trial",
                titles[0],
                list_names(&odd)
            );
            return Err(Error { file: Some(titles[at].clone()), problem: Problem::Unsuitable(cause) });
        }
        None => {
            let doubt = "the files have dates in common, and are read as trials; to join them side by side, --select one column";
            warnings.extend(overlap_in_dates(&parts).then(|| doubt.to_owned()));
            as_trials(parts.into_iter().map(|part| part.series).collect(), titles).map_err(whole)?
        }
    };
    series.warnings.splice(0..0, warnings);
    series.notes.splice(0..0, notes);
    Ok(Series { texts, ..series })
}

/// The parts as series of their own.
pub(crate) fn apart(parts: Vec<Part>, titles: &[String], options: &SeriesOptions) -> Result<Vec<Series>, Error> {
    check_picks(&parts, options).map_err(|problem| Error { file: Some(list_names(titles)), problem })?;
    Ok(parts.into_iter().map(|part| part.series).collect())
}

/// A name need only be in one of the parts.
fn check_picks(parts: &[Part], options: &SeriesOptions) -> Result<(), Problem> {
    let headings =
        Vec::from_iter(parts.iter().flat_map(|part| &part.headings).collect::<HashSet<_>>().into_iter().cloned());
    [&options.select, &options.exclude].iter().try_for_each(|lists| select(&headings, lists, false).map(drop))
}

/// Durations and times of day count from 1970 as dates do, but stay within its first weeks.
fn overlap_in_dates(parts: &[Part]) -> bool {
    let dates = parts.iter().filter_map(|part| part.times.as_ref()).filter(|times| times.is_dated);
    overlap(&Vec::from_iter(dates.map(|times| span(&times.values)).filter(|(_, last)| last.abs() > MONTH)))
}

fn span(times: &[f64]) -> (f64, f64) {
    times.iter().fold((f64::MAX, f64::MIN), |(first, last), &time| (first.min(time), last.max(time)))
}

fn overlap(spans: &[(f64, f64)]) -> bool {
    spans.iter().enumerate().any(|(at, one)| spans[..at].iter().any(|other| one.0 <= other.1 && other.0 <= one.1))
}

/// Each once, with the parts that gave it.
fn warnings(parts: &[Part], titles: &[String]) -> Vec<String> {
    let given = givers(titles, parts.iter().map(|part| &part.series.warnings));
    given.iter().map(|(text, titles)| format!("{}: {text}", list_names(titles))).collect()
}

fn as_trials(parts: Vec<Series>, titles: &[String]) -> Result<Series, Problem> {
    let (names, timed) =
        (parts[0].names.clone(), parts.iter().find(|part| part.interval.is_some()).unwrap_or(&parts[0]));
    let (mut rows, mut trial_starts, mut jumps, mut warnings) = (0, Vec::new(), Vec::new(), Vec::new());
    for (part, title) in parts.iter().zip(titles) {
        if let Some((own, first)) =
            part.interval.zip(timed.interval).filter(|(own, first)| (own / first - 1.0).abs() > INTERVAL_TOLERANCE)
        {
            warnings
                .push(format!("{title} is sampled every {own}, and an earlier file every {first}; lags count rows"));
        }
        trial_starts.extend(part.trial_starts.iter().map(|row| rows + row));
        jumps.extend(part.jumps.iter().map(|row| rows + row));
        rows += part.rows();
    }
    limits::check_series(rows, names.len())?;
    let mut values = memory::with_capacity(rows * names.len())?;
    for (place, name) in names.iter().enumerate() {
        let column = |part: &Series| if part.names[place] == *name { Ok(place) } else { part.position(name) };
        parts.iter().try_for_each(|part| column(part).map(|at| values.extend(part.column(at))))?;
    }
    let (values, notes) = (
        Matrix::from_vec(rows, names.len(), values),
        vec![format!("the {} parts have the same columns, and are trials", parts.len())],
    );
    let (interval, step) = (timed.interval, timed.step);
    Ok(Series { trial_starts, jumps, interval, step, warnings, notes, ..Series::new(names, values)? })
}

/// Files that each have the same one variable give it their own names.
fn side_by_side(
    parts: Vec<Part>,
    titles: &[String],
    by_file: bool,
    options: &SeriesOptions,
) -> Result<Series, Problem> {
    let times = Vec::from_iter(parts.iter().filter_map(|part| part.times.as_ref()));
    let steps = Vec::from_iter(parts.iter().map(|part| part.series.step));
    let is_alike = |at: &usize| {
        let ratio = parts[*at].series.interval.zip(parts[0].series.interval).map_or(1.0, |(own, first)| own / first);
        times[*at].is_dated == times[0].is_dated && (ratio - 1.0).abs() <= 3.0 * INTERVAL_TOLERANCE
    };
    if let Some(at) = (1..parts.len()).find(|at| !is_alike(at)) {
        let shown = |at: usize| {
            format!(
                "{} has {} {} apart",
                titles[at],
                if times[at].is_dated { "dates" } else { "times" },
                steps[at].map_or("unevenly".into(), |step| step.to_string())
            )
        };
        return Err(Problem::unsuitable(format!("{}, and {}; resample one to join them by time", shown(0), shown(at))));
    }
    // Agencies stamp a month or a day at its start, its middle or its end. Other times are moved to the first file's grid.
    let (seconds, is_dated) = (steps[0].map_or(0.0, Span::seconds), times[0].is_dated);
    let origin = times[0].values.iter().copied().find(|time| time.is_finite()).unwrap_or(0.0);
    let interval = parts[0].series.interval.filter(|_| parts.iter().all(|part| part.series.interval.is_some()));
    let snap = |time: f64| match interval {
        Some(_) if is_dated && seconds > 0.99 * MONTH => {
            let months = (seconds / MONTH).round();
            date::months(day(time) as f64 * DAY).map_or(time, |month| ((month - 1.0) / months).floor() * months * MONTH)
        }
        Some(_) if is_dated && seconds == DAY => day(time) as f64 * DAY,
        Some(interval) => origin + ((time - origin) / interval).round() * interval,
        None => time,
    };
    let (mut names, mut places, mut cells, mut values) = (Vec::new(), HashMap::new(), Vec::new(), Vec::new());
    let mut spans = Vec::new();
    let files = file_names(titles);
    for (at, (Part { series, .. }, times)) in parts.iter().zip(&times).enumerate() {
        let snapped = Vec::from_iter(times.values.iter().map(|&time| snap(time)));
        spans.push(span(&snapped));
        for (column, name) in series.names.iter().enumerate() {
            let name = if by_file { &files[at] } else { name };
            let name = *places.entry(name.to_owned()).or_insert_with(|| (names.len(), names.push(name.to_owned())).0);
            memory::grow(&mut cells, snapped.len(), size_of::<f64>())?;
            for (&time, &value) in snapped.iter().zip(series.column(column)).filter(|(time, _)| time.is_finite()) {
                cells.push(Event { trial: 0, time, name });
                values.push(value);
            }
        }
    }
    if !overlap(&spans) {
        return Err(Problem::unsuitable(
            "their columns differ, or are only one, and they have no time in common to be joined by",
        ));
    }
    let columns = spread(&cells, &values, names, &times[0].heading, is_dated).map_err(|problem| match problem {
        Problem::Unsuitable(cause) => Problem::unsuitable(format!("their columns differ, so they are joined by time, but {cause}; to read them as trials, --select the columns that all have")),
        other => other,
    })?;
    let select = if by_file { Vec::new() } else { options.select.clone() };
    let rest = SeriesOptions {
        select,
        covariates: options.covariates.clone(),
        interval: options.interval,
        missing: vec!["none".into()],
        ..SeriesOptions::default()
    };
    let mut series = assemble(columns, &rest)?.series;
    series.notes = vec![format!(
        "the {} parts are joined by their time{}",
        parts.len(),
        if by_file { ", and each names its variable" } else { "" }
    )];
    Ok(series)
}
