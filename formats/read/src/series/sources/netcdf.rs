//! Arrays whose axes have names, as in netCDF and xarray. Time is the axis with a coordinate of times, trials lie along
//! one that is named so, and every place along the others is a variable.

use super::frame::{Field, Frame, Kind, numbers};
use super::tiles::Axes;
use crate::arrays::{Array, Catalog, Encoding, Entry};
use crate::error::Problem;
use crate::limits;
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use crate::series::words;
use crate::table::positions;
use reslink_common::list_names;
use std::collections::HashSet;

/// Attributes that name the variables which only describe another.
const DESCRIBING: [&str; 4] = ["coordinates", "bounds", "climatology", "ancillary_variables"];

type Named<'a> = (&'a Entry, &'a Array);

/// `None` if the names of the axes do not settle how to read it.
pub(super) fn columns(catalog: &Catalog, options: &SeriesOptions) -> Result<Option<Columns>, Problem> {
    let arrays = catalog.0.iter().filter_map(|entry| Some((entry, entry.array()?)));
    let arrays = Vec::from_iter(arrays.filter(|(_, array)| !array.dimensions.is_empty() && array.count() > 1));
    let chosen_time = options.time_column.as_deref().filter(|&name| name != "none");
    let is_time = |name: &str, array: Option<&Array>| match chosen_time {
        Some(chosen) => chosen == name,
        None => {
            words::is_time(name)
                || name == "t"
                || array.is_some_and(|array| {
                    Encoding::of(&array.attributes).dated || array.attributes.text("axis") == Some("T")
                })
        }
    };
    let mut clocks = Vec::from_iter(
        arrays.iter().copied().filter(|(entry, array)| array.shape.len() == 1 && is_time(entry.field(), Some(array))),
    );
    clocks.sort_by_key(|clock| !is_coordinate(clock));
    let describing =
        arrays.iter().flat_map(|(_, array)| DESCRIBING.map(|name| array.attributes.text(name).unwrap_or_default()));
    let describing: HashSet<&str> = describing.flat_map(str::split_whitespace).collect();
    let is_data = |named: &Named| {
        !is_coordinate(named)
            && !describing.contains(named.0.field())
            && clocks.iter().all(|clock| clock.0.name != named.0.name)
    };
    let time_axis = |array: &Array| {
        let is_timed = |name: &String| {
            is_time(last_part(name), None) || clocks.iter().any(|(_, clock)| clock.dimensions[0] == *name)
        };
        let extents = array.extents();
        let timed =
            extents.iter().filter(|extent| is_timed(&array.dimensions[extent.axis])).max_by_key(|extent| extent.length);
        timed.or(extents.first().filter(|_| extents.len() == 1)).map(|extent| extent.axis)
    };
    let data = match &options.variable {
        None => Vec::from_iter(arrays.iter().copied().filter(is_data)),
        Some(_) if arrays.is_empty() => Vec::new(),
        Some(names) => {
            let entries =
                names.split(',').map(|name| catalog.find(name.trim(), "--variable")).collect::<Result<Vec<_>, _>>()?;
            entries
                .concat()
                .iter()
                .filter_map(|entry| arrays.iter().copied().find(|named| named.0.name == entry.name))
                .collect()
        }
    };
    let is_table = |(_, array): &Named| array.extents().len() > 1;
    let (tables, vectors): (Vec<Named>, Vec<Named>) = data.iter().partition(|named| is_table(named));
    let mut timed = Vec::from_iter(tables.iter().copied().filter(|(_, array)| time_axis(array).is_some()));
    let has_clock = |array: &Array| clocks.iter().any(|(_, clock)| array.dimensions.contains(&clock.dimensions[0]));
    let Some(&(_, first)) = timed.first().or(vectors.iter().max_by_key(|(_, array)| (has_clock(array), array.count())))
    else {
        return Ok(None);
    };
    if !tables.is_empty() && (options.oriented() || (timed.is_empty() && !has_clock(first))) {
        return Ok(None);
    }
    if timed.len() > 1 && options.variable.is_none() {
        let names = Vec::from_iter(timed.iter().map(|(entry, _)| entry.name.as_str()));
        let remedy = format!("pick one or more, as with --variable {},{}", names[0], names[1]);
        return Err(Problem::ambiguous(
            format!("several variables have an axis of time: {}", list_names(&names)),
            remedy,
        ));
    }
    let time = &first.dimensions[time_axis(first).unwrap_or_default()];
    let axes_of = |array: &Array| {
        let mut others = Vec::from_iter(array.extents().iter().map(|extent| extent.axis));
        let time = others.remove(others.iter().position(|&axis| array.dimensions[axis] == *time)?);
        let is_trial = |&axis: &usize| {
            let name = last_part(&array.dimensions[axis]);
            options.trial_column.as_ref().map_or(words::may_be_trial(name), |chosen| chosen == name)
        };
        let trial = others.iter().position(is_trial).map(|at| others.remove(at));
        Some(Axes { time, trial, variables: others })
    };
    let Some(axes) = axes_of(first) else { return Ok(None) };
    let (rows, steps) = (limits::ROWS.check(axes.rows(first))?, first.shape[axes.time]);
    let mut about = Columns {
        oriented: true,
        declared: !timed.is_empty(),
        trial_starts: axes.trial_starts(first),
        ..Columns::default()
    };
    about.notes.push(format!("time runs along {time}"));
    about.notes.extend(axes.trial.map(|axis| format!("trials lie along {}", first.dimensions[axis])));
    let mut frame = Frame::new(rows, about);

    let several = timed.len() > 1;
    let any_table = !timed.is_empty();
    for (entry, array) in timed.drain(..) {
        let fitting = axes_of(array).filter(|axes| axes.rows(array) == rows && array.shape[axes.time] == steps);
        let axes = fitting.ok_or_else(|| {
            Problem::unsuitable(format!("{} has other times or trials than the first variable", entry.name))
        })?;
        let mut names =
            if several || axes.variables.is_empty() { vec![entry.field().to_owned()] } else { vec![String::new()] };
        limits::FIELDS.check(axes.width(array))?;
        for &axis in &axes.variables {
            let places = places(catalog, entry, array, axis, axes.variables.len() > 1, options)?;
            let joined = |outer: &String, place: &String| {
                if outer.is_empty() { place.clone() } else { format!("{outer}_{place}") }
            };
            names = names.iter().flat_map(|outer| places.iter().map(|place| joined(outer, place))).collect();
        }
        frame.add_array(numbers(Some(names), axes.width(array))?, array, axes, vec![Encoding::of(&array.attributes)]);
    }
    let clock =
        clocks.iter().find(|(_, clock)| clock.dimensions[0] == *time && options.time_column.as_deref() != Some("none"));
    let is_clock = |entry: &Entry| clock.is_some_and(|clock| clock.0.name == entry.name);
    let is_along = |entry: &&Entry| match entry.array() {
        Some(array) => array.count() == steps && array.dimensions.contains(time) && !is_clock(entry),
        None => entry.texts().is_some_and(|texts| texts.len() == steps),
    };
    for entry in catalog.0.iter().filter(is_along) {
        let is_chosen =
            vectors.iter().any(|named| named.0.name == entry.name) && (options.variable.is_some() || !any_table);
        let index = entry.name == *time || (!is_chosen && words::may_be_trial(entry.field()));
        frame.add_vector(Field { optional: !is_chosen, index, ..Field::new(entry.field(), Kind::Numbers) }, entry);
    }
    clock.into_iter().for_each(|(entry, _)| frame.add_vector(Field::new(entry.field(), Kind::Numbers).index(), entry));
    // An axis has served where an option names one.
    let is_axis = |name: &&String| {
        first.dimensions.iter().any(|axis| last_part(axis) == *name)
            && frame.fields.iter().all(|(field, ..)| field.name != **name)
    };
    frame.about.served = options.trial_column.iter().chain(&options.time_column).filter(is_axis).cloned().collect();
    frame.load(options).map(Some)
}

fn is_coordinate((entry, array): &Named) -> bool {
    array.dimensions == [entry.name.as_str()]
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// What each place along an axis is called: by a list of texts, by its coordinate, or by its position. In a grid a
/// number follows the name of its axis.
fn places(
    catalog: &Catalog,
    entry: &Entry,
    array: &Array,
    axis: usize,
    in_grid: bool,
    options: &SeriesOptions,
) -> Result<Vec<String>, Problem> {
    let (dimension, length) = (&array.dimensions[axis], array.shape[axis]);
    let own = catalog
        .get(dimension)
        .and_then(Entry::texts)
        .filter(|texts| texts.len() == length && options.names_from.is_none());
    if let Some(texts) = own {
        return Ok(texts.to_vec());
    }
    if !in_grid
        && let Some((_, texts)) = catalog.names_for(entry, &[length], options.names_from.as_deref(), "--names-from")?
    {
        return Ok(texts.to_vec());
    }
    // Most coordinates were singles, whose digits a double would pad.
    let short = |number: &f64| {
        if f64::from(*number as f32) == *number && number.fract() != 0.0 {
            (*number as f32).to_string()
        } else {
            number.to_string()
        }
    };
    let coordinate =
        catalog.array(dimension).filter(|coordinate| coordinate.count() == length).map(Array::values).transpose()?;
    let numbers = coordinate.map_or_else(|| positions(length), |numbers| numbers.iter().map(short).collect());
    Ok(numbers
        .into_iter()
        .map(|number| if in_grid { format!("{}{number}", last_part(dimension)) } else { number })
        .collect())
}
