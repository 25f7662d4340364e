//! Picks a series from a file of arrays, and works out its axes.

use super::columns::{Columns, from_rows, looks_transposed};
use super::options::{Axis, SeriesOptions};
use crate::arrays::{Array, Catalog, Entry, Extent};
use crate::error::Problem;
use crate::table::{key, positions};
use crate::{limits, memory};
use reslink_common::{Matrix, list_names};
use std::collections::HashMap;

const OPTION: &str = "--variable";
const TIMES: [&str; 8] = ["time", "times", "t", "tv", "timestamps", "timevector", "timevectorseconds", "tvec"];
const RATES: [&str; 8] = ["fps", "fs", "srate", "fsample", "sfreq", "samplingrate", "samplerate", "framerate"];
const TRIAL_LENGTHS: [&str; 5] = ["ntimepoints", "ntimes", "nsamples", "pnts", "triallength"];
const INTERVALS: [&str; 2] = ["dt", "tr"];

pub(super) fn columns(catalog: &Catalog, options: &SeriesOptions) -> Result<Columns, Problem> {
    let mut warnings = Vec::new();
    let entries = match &options.variable {
        Some(name) => catalog.find(name, OPTION)?,
        None => {
            let axes = |entry: &Entry| entry.array().map_or_else(Vec::new, Array::lengths);
            let tables: Vec<&Entry> = catalog.0.iter().filter(|entry| axes(entry).len() > 1).collect();
            if tables.is_empty() {
                return from_vectors(catalog);
            }
            // A square is more likely the network that comes with the series.
            let oblong = Vec::from_iter(
                tables.iter().copied().filter(|entry| axes(entry).windows(2).all(|pair| pair[0] != pair[1])),
            );
            let entry = catalog.only(if oblong.is_empty() { &tables } else { &oblong }, "series", OPTION)?;
            warnings
                .extend((tables.len() > 1).then(|| {
                    format!("{} is read, as the other arrays are square; {OPTION} picks another", entry.name)
                }));
            vec![entry]
        }
    };
    let plans: Vec<Plan> = entries.iter().map(|entry| Plan::new(catalog, entry, options)).collect::<Result<_, _>>()?;
    check_size(&plans)?;
    let parts = plans.into_iter().map(|plan| plan.read(catalog, options));
    let mut columns = stack(parts.collect::<Result<_, _>>()?)?;
    columns.notes.insert(
        0,
        format!("the values are in {}", list_names(&Vec::from_iter(entries.iter().map(|entry| &entry.name)))),
    );
    columns.warnings.extend(warnings);
    Ok(columns)
}

/// Vectors of one length, side by side, as `numpy.savez(x=x, y=y)` leaves them.
fn from_vectors(catalog: &Catalog) -> Result<Columns, Problem> {
    let vectors: Vec<(&Entry, &Array)> = catalog.0.iter().filter_map(|entry| Some((entry, entry.array()?))).collect();
    let rows = vectors.iter().map(|(_, array)| array.count()).max().unwrap_or(0);
    let vectors = Vec::from_iter(vectors.into_iter().filter(|(_, array)| array.count() == rows));
    if vectors.len() < 2 || rows < 2 {
        return Err(catalog.lacks("no series"));
    }
    limits::check_series(rows, vectors.len())?;
    let mut values = memory::with_capacity(rows * vectors.len())?;
    vectors.iter().try_for_each(|(_, array)| array.values().map(|column| values.extend(column)))?;
    let together = vectors.iter().all(|(entry, _)| entry.is_beside(vectors[0].0));
    let names = vectors.iter().map(|(entry, _)| if together { entry.field() } else { &entry.name }.to_owned());
    let (values, notes) =
        (Matrix::from_vec(rows, vectors.len(), values), vec![format!("each vector of {rows} numbers is a column")]);
    Ok(Columns { names: Some(names.collect()), values, oriented: true, notes, ..Columns::default() })
}

/// How an array will be read. It follows from shapes alone, so its size can be refused before any value is loaded.
struct Plan<'a> {
    entry: &'a Entry,
    array: &'a Array,
    time: Extent,
    variable: Extent,
    trial: Extent,
    /// The file or the user says which way time runs.
    oriented: bool,
    /// Each with the name of the variable that holds it.
    names: Option<(&'a str, &'a [String])>,
    times: Option<(&'a str, &'a Array)>,
}

impl<'a> Plan<'a> {
    fn new(catalog: &'a Catalog, entry: &'a Entry, options: &SeriesOptions) -> Result<Self, Problem> {
        let array = entry.array().filter(|array| array.count() > 1);
        let array = array
            .ok_or_else(|| Problem::Absent(format!("{} is not a series: it is {}", entry.name, entry.description())))?;
        let extents = array.extents();
        let given = given_axes(entry, extents.len(), options)?;
        let lengths = |axis: Axis| match &given {
            Some(axes) => Vec::from_iter(
                axes.iter().zip(&extents).filter(|(role, _)| **role == axis).map(|(_, extent)| extent.length),
            ),
            None => array.lengths(),
        };
        let names =
            catalog.names_for(entry, &lengths(Axis::Variable), options.names_from.as_deref(), "--names-from")?;
        let times = beside(catalog, entry, &TIMES, |times| {
            times.extents().len() == 1 && lengths(Axis::Time).contains(&times.count())
        });
        let times = times.filter(|_| options.time_column.is_none());
        let evident =
            evident_axes(&extents, names.map(|(_, names)| names.len()), times.map(|(_, times)| times.count()));
        let oriented = given.is_some() || evident.is_some();
        let Some(axes) = given.or(evident).or((extents.len() == 2).then(|| vec![Axis::Time, Axis::Variable])) else {
            let doubt =
                format!("{} is {}, and the file does not say what its axes are", entry.name, entry.description());
            return Err(Problem::ambiguous(
                doubt,
                "name those longer than 1 in order, as with --axes trial,variable,time",
            ));
        };
        let extent = |axis: Axis| {
            axes.iter().position(|&role| role == axis).map_or(Extent { length: 1, stride: 0 }, |at| extents[at])
        };
        let (time, variable, trial) = (extent(Axis::Time), extent(Axis::Variable), extent(Axis::Trial));
        Ok(Self { entry, array, time, variable, trial, oriented, names, times })
    }

    fn read(self, catalog: &Catalog, options: &SeriesOptions) -> Result<Columns, Problem> {
        let Self { entry, array, time, variable, trial, oriented, names, times } = self;
        let mut columns =
            Columns { values: arrange(array.values()?, time, variable, trial)?, oriented, ..Columns::default() };
        if trial.length > 1 {
            columns.trial_starts = (0..trial.length).map(|trial| trial * time.length).collect();
        }
        if let Some((list, names)) = names.filter(|(_, names)| names.len() == variable.length) {
            columns.notes.push(format!("the names are in {list}"));
            columns.names = Some(distinct(names, &mut columns.warnings));
        }
        let number = |keys: &[&str]| {
            let (name, array) = beside(catalog, entry, keys, |array| array.count() == 1)?;
            array.values().ok()?.pop().filter(|number| number.is_normal() && *number > 0.0).map(|number| (name, number))
        };
        if trial.length == 1
            && options.trial_length.is_none()
            && let Some((name, length)) = number(&TRIAL_LENGTHS)
            && length < time.length as f64
        {
            columns.warnings.push(format!(
                "{name} is {length}; if the rows are trials of that length, give --trial-length {length}"
            ));
        }
        if let Some((name, times)) = times.filter(|(_, times)| times.count() == time.length) {
            columns.notes.push(format!("the times are in {name}"));
            columns.names.get_or_insert_with(|| positions(variable.length)).push("time".into());
            let (rows, times) = (columns.values.nrows(), times.values()?);
            let mut values = Vec::from(columns.values.data);
            memory::reserve(&mut values, rows * (variable.length + 1))?;
            (0..trial.length).for_each(|_| values.extend(&times));
            columns.values = Matrix::from_vec(rows, variable.length + 1, values);
        } else if let Some((name, interval)) =
            number(&INTERVALS).or(number(&RATES).map(|(name, rate)| (name, 1.0 / rate)))
        {
            columns.notes.push(format!("the sampling interval is from {name}"));
            columns.interval = Some(interval);
        }
        Ok(columns)
    }
}

/// The arrays are trials of one series, so their rows add up.
fn check_size(plans: &[Plan]) -> Result<(), Problem> {
    let mut rows = 0;
    for Plan { time, variable, trial, oriented, .. } in plans {
        if !oriented && variable.length > limits::VARIABLES.most.max(time.length) {
            return Err(looks_transposed(time.length, variable.length));
        }
        rows = time.length.saturating_mul(trial.length).saturating_add(rows);
        limits::check_series(rows, variable.length)?;
    }
    Ok(())
}

/// The name and the array of a neighbour of `entry` that is called by one of `keys`.
fn beside<'a>(
    catalog: &'a Catalog,
    entry: &Entry,
    keys: &[&str],
    fits: impl Fn(&Array) -> bool,
) -> Option<(&'a str, &'a Array)> {
    let mut near = catalog.0.iter().filter(|other| {
        other.is_beside(entry) && other.name != entry.name && keys.contains(&key(other.field()).as_str())
    });
    near.find_map(|other| Some((other.name.as_str(), other.array().filter(|array| fits(array))?)))
}

fn given_axes(entry: &Entry, count: usize, options: &SeriesOptions) -> Result<Option<Vec<Axis>>, Problem> {
    let axes = if options.transpose { vec![Axis::Variable, Axis::Time] } else { options.axes.clone() };
    if axes.is_empty() || axes.len() == count {
        return Ok((!axes.is_empty()).then_some(axes));
    }
    let doubt =
        format!("{} is {}, so it has {count} axes longer than 1, not {}", entry.name, entry.description(), axes.len());
    Err(Problem::ambiguous(doubt, "name each of them with --axes, from time, variable and trial"))
}

/// The axes, if the lengths of the names and of the times leave only one way to read them.
fn evident_axes(extents: &[Extent], names: Option<usize>, times: Option<usize>) -> Option<Vec<Axis>> {
    let only = |length: Option<usize>| {
        let mut fitting = (0..extents.len()).filter(|&axis| Some(extents[axis].length) == length);
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let (variable, time) = match (extents.len(), only(names), only(times)) {
        (1, ..) => return Some(vec![Axis::Time]),
        (2 | 3, Some(variable), Some(time)) if variable != time => (variable, time),
        (2, Some(variable), None) => (variable, 1 - variable),
        (2, None, Some(time)) => (1 - time, time),
        _ => return None,
    };
    let mut axes = vec![Axis::Trial; extents.len()];
    (axes[variable], axes[time]) = (Axis::Variable, Axis::Time);
    Some(axes)
}

/// Time by variable, with the trials one under another.
fn arrange(values: Vec<f64>, time: Extent, variable: Extent, trial: Extent) -> Result<Matrix, Problem> {
    match (trial.length, time.stride) {
        (1, 1) => Ok(Matrix::from_vec(time.length, variable.length, values)),
        (1, _) => from_rows(values, variable.length),
        _ => {
            let offsets = |extent: Extent| (0..extent.length).map(move |at| at * extent.stride);
            let mut arranged = memory::with_capacity(values.len())?;
            for start in offsets(variable).flat_map(|column| offsets(trial).map(move |trial| column + trial)) {
                arranged.extend(offsets(time).map(|step| values[start + step]));
            }
            Ok(Matrix::from_vec(trial.length * time.length, variable.length, arranged))
        }
    }
}

/// Lists of names leave unidentified cells blank, or give them all one placeholder.
fn distinct(names: &[String], warnings: &mut Vec<String>) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let mut repeated = Vec::new();
    let named = names.iter().enumerate().map(|(position, name)| match name.as_str() {
        "" => format!("unnamed_{position}"),
        name if uses[name] == 1 => name.to_owned(),
        name => {
            repeated.push(format!("{name}_{position}"));
            format!("{name}_{position}")
        }
    });
    let named = named.collect();
    warnings.extend(
        (!repeated.is_empty())
            .then(|| format!("names that repeat are told apart by position: {}", list_names(&repeated))),
    );
    named
}

/// Several arrays as trials.
fn stack(mut parts: Vec<Columns>) -> Result<Columns, Problem> {
    let mut all = parts.remove(0);
    if parts.iter().any(|part| part.values.ncols() != all.values.ncols() || part.names != all.names) {
        return Err(Problem::unsuitable(format!(
            "the arrays do not have the same variables, so they are not trials; pick one with {OPTION}"
        )));
    }
    if !parts.is_empty() {
        let mut rows = all.values.nrows();
        for part in &parts {
            all.trial_starts.extend([0].iter().chain(&part.trial_starts).map(|start| rows + start));
            rows += part.values.nrows();
        }
        let width = all.values.ncols();
        let mut values = memory::with_capacity(limits::VALUES.check(rows * width)?)?;
        (0..width)
            .for_each(|column| [&all].into_iter().chain(&parts).for_each(|part| values.extend(part.column(column))));
        all.values = Matrix::from_vec(rows, width, values);
    }
    Ok(all)
}
