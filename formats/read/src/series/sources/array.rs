//! Picks a series from a file of arrays, and works out its axes.

use super::frame::{Field, Frame, Kind, numbers};
use super::tiles::Axes;
use crate::arrays::{Array, Catalog, Encoding, Entry, Extent, Leaf, hdf5};
use crate::error::Problem;
use crate::series::columns::{Columns, looks_transposed};
use crate::series::options::{Axis, SeriesOptions};
use crate::table::key;
use crate::{limits, memory};
use reslink_common::{Matrix, Span, list_names};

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
            let is_link =
                |entry: &Entry| entry.array().is_some_and(|array| array.attributes.0.contains_key(hdf5::LINKED));
            let tables: Vec<&Entry> =
                catalog.0.iter().filter(|entry| axes(entry).len() > 1 && !is_link(entry)).collect();
            if tables.is_empty() {
                return from_vectors(catalog, options);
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
    check_size(&plans, options)?;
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
fn from_vectors(catalog: &Catalog, options: &SeriesOptions) -> Result<Columns, Problem> {
    let rows = catalog.0.iter().filter_map(Entry::array).map(Array::count).max().unwrap_or(0);
    let fits = |entry: &&Entry| match &entry.leaf {
        Leaf::Numbers(array) => array.count() == rows && !array.attributes.0.contains_key(hdf5::LINKED),
        Leaf::Texts(texts) => texts.len() == rows,
        Leaf::Unreadable(_) => false,
    };
    let vectors = Vec::from_iter(catalog.0.iter().filter(fits));
    if vectors.len() < 2 || rows < 2 {
        return Err(catalog.lacks("no series"));
    }
    let notes = vec![format!("each vector of {rows} numbers is a column")];
    let mut frame = Frame::new(rows, Columns { oriented: true, notes, ..Columns::default() });
    let together = vectors.iter().all(|entry| entry.is_beside(vectors[0]));
    let is_unreadable =
        |entry: &&Entry| together && entry.is_beside(vectors[0]) && matches!(entry.leaf, Leaf::Unreadable(_));
    for entry in catalog.0.iter().filter(|entry| fits(entry) || is_unreadable(entry)) {
        frame.add_vector(Field::new(if together { entry.field() } else { &entry.name }, Kind::Numbers), entry);
    }
    frame.load(options)
}

/// How an array will be read. It follows from shapes alone, so its size can be refused before any value is loaded.
struct Plan<'a> {
    entry: &'a Entry,
    array: &'a Array,
    axes: Axes,
    /// The file or the user says which way time runs.
    oriented: bool,
    /// Each with the name of the variable that holds it.
    names: Option<(&'a str, &'a [String])>,
    times: Option<&'a Entry>,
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
            evident_axes(&extents, names.map(|(_, names)| names.len()), times.and_then(Entry::array).map(Array::count));
        let oriented = given.is_some() || evident.is_some();
        let Some(axes) = given.or(evident).or((extents.len() == 2).then(|| vec![Axis::Time, Axis::Variable])) else {
            let doubt =
                format!("{} is {}, and the file does not say what its axes are", entry.name, entry.description());
            return Err(Problem::ambiguous(
                doubt,
                "name those longer than 1 in order, as with --axes trial,variable,time",
            ));
        };
        let place = |axis: Axis| axes.iter().position(|&role| role == axis).map(|at| extents[at].axis);
        let axes = Axes {
            time: place(Axis::Time).unwrap_or(0),
            trial: place(Axis::Trial),
            variables: Vec::from_iter(place(Axis::Variable)),
        };
        Ok(Self { entry, array, axes, oriented, names, times })
    }

    fn read(self, catalog: &Catalog, options: &SeriesOptions) -> Result<Columns, Problem> {
        let Self { entry, array, axes, names, times, .. } = self;
        let (steps, width) = (array.shape[axes.time], axes.width(array));
        let mut about = Columns { oriented: true, trial_starts: axes.trial_starts(array), ..Columns::default() };
        let names = names.filter(|(_, names)| names.len() == width);
        about.notes.extend(names.map(|(list, _)| format!("the names are in {list}")));
        let number = |keys: &[&str]| {
            let found = beside(catalog, entry, keys, |array| array.count() == 1)?;
            found
                .array()?
                .number()
                .filter(|number| number.is_normal() && *number > 0.0)
                .map(|number| (&found.name, number))
        };
        if axes.trial.is_none()
            && options.trial_length.is_none()
            && let Some((name, length)) = number(&TRIAL_LENGTHS)
            && length < steps as f64
        {
            about.warnings.push(format!(
                "{name} is {length}; if the rows are trials of that length, give --trial-length {length}"
            ));
        }
        let times = times.filter(|times| times.array().is_some_and(|times| times.count() == steps));
        let interval = number(&INTERVALS).map(|(name, interval)| (name, interval, Span::new(interval, None)));
        let rate = || number(&RATES).map(|(name, rate)| (name, 1.0 / rate, Span::of_seconds(1.0 / rate)));
        if let Some(times) = times {
            about.notes.push(format!("the times are in {}", times.name));
        } else if let Some((name, interval, step)) = interval.or_else(rate) {
            about.notes.push(format!("the sampling interval is from {name}"));
            (about.interval, about.step) = (Some(interval), Some(step));
        }
        let mut frame = Frame::new(axes.rows(array), about);
        let fields = numbers(names.map(|(_, names)| names.to_vec()), width)?;
        frame.add_array(fields, array, axes, vec![Encoding::of(&array.attributes)]);
        times.into_iter().for_each(|times| frame.add_vector(Field::new("time", Kind::Numbers).index(), times));
        frame.load(options)
    }
}

/// The arrays are trials of one series, so their rows add up.
fn check_size(plans: &[Plan], options: &SeriesOptions) -> Result<(), Problem> {
    let mut rows = 0;
    for Plan { array, axes, oriented, .. } in plans {
        let (steps, width) = (array.shape[axes.time], axes.width(array));
        if !oriented && width > steps.max(3) {
            return Err(looks_transposed(steps, width));
        }
        rows = axes.rows(array).saturating_add(rows);
        limits::check_series(rows, if options.select.is_empty() { width } else { 1 })?;
    }
    Ok(())
}

/// An array beside `entry` that is called by one of `keys`.
fn beside<'a>(catalog: &'a Catalog, entry: &Entry, keys: &[&str], fits: impl Fn(&Array) -> bool) -> Option<&'a Entry> {
    catalog.0.iter().find(|other| {
        other.is_beside(entry)
            && other.name != entry.name
            && keys.contains(&key(other.field()).as_str())
            && other.array().is_some_and(&fits)
    })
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
