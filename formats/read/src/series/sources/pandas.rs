//! What `DataFrame.to_hdf` writes. Columns of one type are stored together, as arrays of their own in the fixed format
//! and as fields of records in the table format.

use super::chosen_group;
use super::frame::{Field, Frame, Kind, numbers};
use super::tiles::Axes;
use crate::arrays::{Array, Catalog, Encoding, Entry, Leaf};
use crate::error::Problem;
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;

const PICKLED: &str = "pickled; save the frame as Parquet, or with format=\"table\"";

/// `None` for another kind of file, or if another array is asked for.
pub(super) fn columns(catalog: &Catalog, options: &SeriesOptions) -> Result<Option<Columns>, Problem> {
    let starts = |entry| Entry::prefix(entry).strip_suffix("table/").filter(|_| entry.field() == "index_kind");
    let frames = catalog
        .0
        .iter()
        .filter_map(|entry| if entry.field() == "block0_items" { Some(entry.prefix()) } else { starts(entry) });
    let Some(prefix) = chosen_group(catalog, &Vec::from_iter(frames), options)? else { return Ok(None) };
    let part = |name: &str| catalog.get(&format!("{prefix}{name}"));
    let index = ["axis1", "axis1_label0", "table/index"].iter().find_map(|name| part(name)?.array());
    let rows =
        index.or_else(|| part("block0_values")?.array()).and_then(|array| array.shape.first()).copied().unwrap_or(0);
    let notes = vec![format!("the values are in the pandas frame {}", prefix.trim_end_matches('/'))];
    let mut frame = Frame::new(rows, Columns { notes, ..Columns::default() });

    if let Some(index) = part("axis1").or(part("table/index")) {
        add(&mut frame, vec![Field::new(index_name(index), Kind::Numbers).index()], index, rows)?;
    }
    let levels = (0..)
        .map_while(|level| part(&format!("axis1_level{level}")).zip(part(&format!("axis1_label{level}"))?.array()));
    for (values, codes) in levels {
        let kind =
            if values.array().is_some_and(|array| encoding(array).dated) { Kind::Seconds } else { Kind::Numbers };
        frame.add(vec![Field::new(index_name(values), kind).index()], move |outputs, labels| {
            let mut known = values.array().map_or(Ok(Vec::new()), Array::values)?;
            values.array().inspect(|array| encoding(array).decode(&mut known));
            known.extend(values.texts().into_iter().flatten().map(|text| labels.of(text)));
            let cells = outputs.into_iter().flat_map(|(_, cells)| cells).zip(codes.values()?);
            cells.for_each(|(cell, code)| {
                *cell = known.get(code as usize).copied().filter(|_| code >= 0.0).unwrap_or(f64::NAN)
            });
            Ok(())
        });
    }
    for (items, values) in
        (0..).map_while(|block| part(&format!("block{block}_items")).zip(part(&format!("block{block}_values"))))
    {
        let names = names(items)?;
        add(&mut frame, numbers(Some(names.clone()), names.len())?, values, rows)?;
    }
    let fields =
        catalog.0.iter().filter(|entry| entry.prefix() == format!("{prefix}table/") && entry.field() != "index");
    for (values, items) in
        fields.filter_map(|entry| Some((entry, catalog.get(&format!("{}_kind", entry.name))?.texts()?)))
    {
        let names = unpickled(&items.concat());
        let mut fields = numbers(Some(names.clone()), names.len())?;
        fields.iter_mut().for_each(|field| field.index = field.name.starts_with("level_"));
        add(&mut frame, fields, values, rows)?;
    }
    let order = part("axis0").map(names).transpose()?.unwrap_or_default();
    let order: std::collections::HashMap<&String, usize> = order.iter().zip(0..).collect();
    frame.fields.sort_by_key(|(field, ..)| order.get(&field.name).filter(|_| !field.index));
    frame.load_table(options).map(Some)
}

fn add<'a>(frame: &mut Frame<'a>, fields: Vec<Field>, entry: &'a Entry, rows: usize) -> Result<(), Problem> {
    match (&entry.leaf, &fields[..]) {
        (Leaf::Numbers(array), _) if array.shape.first() == Some(&rows) && array.count() == rows * fields.len() => {
            let axes = Axes { variables: (1..array.shape.len()).collect(), ..Axes::default() };
            frame.add_array(fields, array, axes, vec![encoding(array)]);
        }
        (Leaf::Texts(texts), [field]) if texts.len() == rows => frame.add_vector(field.clone(), entry),
        (Leaf::Numbers(_) | Leaf::Texts(_), _) => {
            return Err(Problem::corrupt(&entry.name, "it does not fit the frame's index"));
        }
        (Leaf::Unreadable(what), _) => {
            let kind = Kind::Unreadable(if what.contains("vlen") { PICKLED.into() } else { what.clone() });
            frame.add(fields.into_iter().map(|field| Field { kind: kind.clone(), ..field }).collect(), |_, _| Ok(()));
        }
    }
    Ok(())
}

fn encoding(array: &Array) -> Encoding {
    let mut attributes = array.attributes.clone();
    let types = ["kind", "value_type", "dtype"].iter().filter_map(|name| array.attributes.text(name));
    types
        .filter(|kind| kind.starts_with("datetime64") || kind.starts_with("timedelta64"))
        .take(1)
        .for_each(|kind| attributes.complete_for_numpy_time(kind));
    Encoding::of(&attributes)
}

/// `N.` is `None`, pickled.
fn index_name(index: &Entry) -> &str {
    index.array().and_then(|array| array.attributes.text("name")).filter(|&name| name != "N.").unwrap_or_default()
}

fn names(items: &Entry) -> Result<Vec<String>, Problem> {
    let numbers = items.array().map_or(Ok(Vec::new()), Array::values)?;
    Ok(items.texts().map_or_else(|| numbers.iter().map(f64::to_string).collect(), <[String]>::to_vec))
}

/// The texts and whole numbers in a list that was pickled with protocol 0, where each has a line of its own.
fn unpickled(list: &str) -> Vec<String> {
    let items = list.lines().filter_map(|line| line.strip_prefix('a').unwrap_or(line).strip_prefix(['V', 'I']));
    let unescaped = |item: &str| {
        let mut parts = item.split("\\u");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| {
            let letter = part.get(..4).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
            letter.map_or_else(|| format!("{text}{part}"), |letter| format!("{text}{letter}{}", &part[4..]))
        })
    };
    items.map(unescaped).collect()
}
