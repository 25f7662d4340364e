//! EEGLAB's datasets: a MAT file whose values are in it, or as singles in a file beside it.

use super::frame::{Frame, numbers};
use super::tiles::Axes;
use crate::arrays::{Array, Catalog, Encoding, Entry, Flat, Kind, Scalar, count};
use crate::disk::{Disk, Store};
use crate::error::{Problem, quote};
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

/// `None` for another kind of file, or if another array is asked for.
pub(super) fn columns(catalog: &Catalog, path: &Path, options: &SeriesOptions) -> Result<Option<Columns>, Problem> {
    let is_set = |data: &&Entry| {
        let has = |field: &str| {
            catalog
                .0
                .iter()
                .any(|entry| entry.name.strip_prefix(data.prefix()).is_some_and(|name| name.starts_with(field)))
        };
        data.field() == "data" && has("srate") && has("chanlocs")
    };
    let is_asked = |data: &&Entry| options.variable.as_ref().is_none_or(|name| data.name.ends_with(name));
    let [data] = Vec::from_iter(catalog.0.iter().filter(is_set).filter(is_asked))[..] else { return Ok(None) };
    let number = |field: &str| catalog.array(&format!("{}{field}", data.prefix()))?.number();
    // Each record of a struct array, with one of its fields.
    let records = |list: &str, field: &'static str| {
        let list = format!("{}{list}", data.prefix());
        let is_inside =
            move |entry: &&Entry| entry.prefix().strip_prefix(&list).is_some_and(|rest| rest.starts_with(['(', '.']));
        catalog.0.iter().filter(move |entry| entry.field() == field).filter(is_inside)
    };

    let beside;
    let array = match (data.array(), data.texts()) {
        (Some(array), _) if matches!(array.shape.len(), 2 | 3) && array.count() > 0 && !options.oriented() => array,
        (_, Some([name])) => {
            let shape = ["nbchan", "pnts", "trials"].map(|field| number(field).unwrap_or(1.0) as usize);
            beside = values_beside(path, name, shape.to_vec())?;
            &beside
        }
        _ => return Ok(None),
    };
    let axes = Axes { time: 1, trial: (array.shape.len() == 3).then_some(2), variables: vec![0] };
    let rows = crate::limits::ROWS.check(axes.rows(array))?;
    let mut about =
        Columns { oriented: true, declared: true, trial_starts: axes.trial_starts(array), ..Columns::default() };
    about.notes.push("the file is an EEGLAB dataset".into());
    about.set_rate(number("srate"));
    // Where rows were cut out, an event lies between two rows that are counted from 1.
    let latencies: HashMap<&str, &Entry> = records("event", "latency").map(|entry| (entry.prefix(), entry)).collect();
    let boundaries = records("event", "type").filter(|entry| entry.texts().is_some_and(|kind| kind == ["boundary"]));
    let after = boundaries
        .filter_map(|entry| latencies.get(entry.prefix())?.array()?.number())
        .map(|latency| (latency - 0.5).round() as usize);
    about.jumps = after.filter(|row| (1..rows).contains(row)).collect();

    let names = records("chanlocs", "labels").map(|entry| entry.texts().unwrap_or_default().concat()).collect();
    let mut frame = Frame::new(rows, about);
    frame.add_array(numbers(Some(names), array.shape[0])?, array, axes, vec![Encoding::default()]);
    frame.load(options).map(Some)
}

/// From the file of this name beside `path`, or from the one that was renamed with it.
fn values_beside(path: &Path, name: &str, shape: Vec<usize>) -> Result<Array, Problem> {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
    if !name.to_lowercase().ends_with(".fdt") {
        return Err(Problem::unsuitable(format!(
            "its values are in {}, an old format; save it again in EEGLAB",
            quote(name)
        )));
    }
    let file = File::open(path.with_file_name(name))
        .or_else(|cause| File::open(path.with_extension("fdt")).map_err(|_| cause));
    let file =
        file.map_err(|cause| Problem::unsuitable(format!("its values are in {} beside it: {cause}", quote(name))))?;
    let (disk, scalar) = (Disk::new(file)?, Scalar::new(Kind::Float, 4, false).expect("singles are numbers"));
    let needed = count(&shape).saturating_mul(scalar.size) as u64;
    if disk.length != needed || needed == 0 {
        let cause = format!(
            "it has {} bytes, where {} channels and {} rows need {needed}",
            disk.length,
            shape[0],
            count(&shape[1..])
        );
        return Err(Problem::corrupt(quote(name), cause));
    }
    Ok(Flat::packed(Store::File(disk), 0, scalar, shape, true))
}
