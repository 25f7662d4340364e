//! A table whose values are still in its file.

use super::tiles::{self, Axes};
use crate::arrays::{Array, Encoding, Entry, Leaf};
use crate::cell::date::{self, Order};
use crate::cell::number::Value;
use crate::error::{Problem, quote};
use crate::series::columns::Columns;
use crate::series::labels::{Labels, is_label};
use crate::series::options::SeriesOptions;
use crate::series::select::Picks;
use crate::series::words;
use crate::table::{positions, tidy};
use crate::{limits, memory};
use reslink_common::{Matrix, list_names};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Numbers,
    /// Dates and durations.
    Seconds,
    /// Labels, which are then read as the cells of a text file are.
    Texts,
    /// The same, but a covariate stays labels even if those are numbers.
    Categories,
    /// What it is.
    Unreadable(String),
}

#[derive(Clone, Default)]
pub(super) struct Field {
    pub name: String,
    pub kind: Kind,
    /// It tells rows apart, as a time or a level of a pandas index does, and is no variable.
    pub index: bool,
    /// It is read only if it is asked for by name.
    pub optional: bool,
}

impl Field {
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: tidy(name.into()), kind, ..Self::default() }
    }

    pub fn index(self) -> Self {
        Self { index: true, ..self }
    }
}

/// Columns to fill, each with its place among the fields of its block.
pub(super) type Outputs<'a> = Vec<(usize, &'a mut [f64])>;
type Fill<'a> = Box<dyn FnOnce(Outputs, &Labels) -> Result<(), Problem> + 'a>;

pub(super) struct Frame<'a> {
    rows: usize,
    /// Each with its block and its place there.
    pub fields: Vec<(Field, usize, usize)>,
    blocks: Vec<Fill<'a>>,
    /// All but the names and the values.
    pub about: Columns,
}

impl<'a> Frame<'a> {
    pub fn new(rows: usize, about: Columns) -> Self {
        Self { rows, fields: Vec::new(), blocks: Vec::new(), about }
    }

    /// Fields that are stored together.
    pub fn add(&mut self, fields: Vec<Field>, fill: impl FnOnce(Outputs, &Labels) -> Result<(), Problem> + 'a) {
        self.fields.extend(fields.into_iter().zip(0..).map(|(field, place)| (field, self.blocks.len(), place)));
        self.blocks.push(Box::new(fill));
    }

    /// A field for each of the array's variables, with the encoding of each, or one for all.
    pub fn add_array(&mut self, fields: Vec<Field>, array: &'a Array, axes: Axes, encodings: Vec<Encoding>) {
        let dated = |field: Field| if encodings[0].dated { Field { kind: Kind::Seconds, ..field } } else { field };
        self.add(fields.into_iter().map(dated).collect(), move |outputs, _| {
            tiles::fill(array, &axes, outputs, &encodings)
        });
    }

    /// A list of numbers or texts. One that is shorter than the table starts again in each trial.
    pub fn add_vector(&mut self, field: Field, entry: &'a Entry) {
        match &entry.leaf {
            Leaf::Numbers(array) => {
                let axes = Axes { time: array.extents().first().map_or(0, |extent| extent.axis), ..Axes::default() };
                self.add_array(vec![field], array, axes, vec![Encoding::of(&array.attributes)]);
            }
            Leaf::Texts(texts) => self.add(vec![Field { kind: Kind::Texts, ..field }], move |outputs, labels| {
                let cells = outputs.into_iter().flat_map(|(_, cells)| cells).zip(texts.iter().cycle());
                cells.for_each(|(cell, text)| *cell = labels.of(text));
                Ok(())
            }),
            Leaf::Unreadable(what) => {
                self.add(vec![Field { kind: Kind::Unreadable(what.clone()), ..field }], |_, _| Ok(()))
            }
        }
    }

    /// As [`load`](Self::load), for a table that may have a row for each variable.
    pub fn load_table(self, options: &SeriesOptions) -> Result<Columns, Problem> {
        match options.time_along_columns() {
            true => self.load(&SeriesOptions::default())?.transposed(),
            false => self.load(options),
        }
    }

    pub fn load(mut self, options: &SeriesOptions) -> Result<Columns, Problem> {
        let wanted = self.wanted(options)?;
        let Self { rows, fields, blocks, about: mut columns } = self;
        let (read, unread): (Vec<_>, Vec<_>) = fields.into_iter().zip(wanted).partition(|(_, wanted)| *wanted);
        limits::check_series(rows, read.len())?;
        let mut values = memory::zeros(rows * read.len())?;
        let mut outputs = Vec::from_iter(blocks.iter().map(|_| Vec::new()));
        for (((_, block, place), _), cells) in read.iter().zip(values.chunks_mut(rows.max(1))) {
            outputs[*block].push((*place, cells));
        }
        for (fill, mut outputs) in blocks.into_iter().zip(outputs).filter(|(_, outputs)| !outputs.is_empty()) {
            outputs.sort_by_key(|(place, _)| *place);
            fill(outputs, &columns.labels)?;
        }
        columns.values = Matrix::from_vec(rows, read.len(), values);
        columns.names = read.iter().map(|((field, ..), _)| field.name.clone()).collect();
        columns.unread = unread.into_iter().map(|((field, ..), _)| field.name).collect();
        let covariates = Picks::of(&columns, options)?.covariates;
        for (column, ((field, ..), _)) in read.iter().enumerate() {
            columns.index.extend(field.index.then_some(column));
            columns.dated.extend((field.kind == Kind::Seconds).then_some(column));
            let stays = options.name_column() == Some(&field.name)
                || (field.kind == Kind::Categories && covariates.contains(&column));
            if matches!(field.kind, Kind::Texts | Kind::Categories) && !stays {
                interpret(&mut columns, column, options);
            }
        }
        Ok(columns)
    }

    /// For each field, whether it is a variable that is asked for, or may say which trial or time a row has.
    fn wanted(&mut self, options: &SeriesOptions) -> Result<Vec<bool>, Problem> {
        let names = Vec::from_iter(self.fields.iter().map(|(field, ..)| field.name.clone()));
        let picks = Picks::among(&names, options)?;
        let named: HashSet<&String> = options
            .long
            .iter()
            .chain(&options.events)
            .chain(&options.time_column)
            .chain(&options.trial_column)
            .collect();
        let (mut wanted, mut unreadable) = (Vec::new(), Vec::new());
        for (column, (field, ..)) in self.fields.iter().enumerate() {
            let by_name = picks.is_named(column) || picks.covariates.contains(&column) || named.contains(&field.name);
            let may_have_role = !self.about.declared
                && !field.optional
                && (column == 0 || words::has_role(&field.name) || field.kind == Kind::Seconds);
            let is_variable = !field.optional && options.name_column().is_none() && picks.is_wanted(column);
            if let Kind::Unreadable(what) = &field.kind {
                if by_name || (words::is_trial(&field.name) && options.trial_column.is_none()) {
                    return Err(Problem::unsuitable(format!(
                        "the column {} cannot be read: it is {what}",
                        quote(&field.name)
                    )));
                }
                unreadable.extend((is_variable || field.index).then(|| format!("{} ({what})", quote(&field.name))));
            }
            wanted.push(
                !matches!(field.kind, Kind::Unreadable(_)) && (by_name || is_variable || field.index || may_have_role),
            );
        }
        self.about
            .warnings
            .extend((!unreadable.is_empty()).then(|| format!("columns are left out: {}", list_names(&unreadable))));
        Ok(wanted)
    }
}

/// Fields of numbers, which are named by their positions if they have no names.
pub(super) fn numbers(names: Option<Vec<String>>, count: usize) -> Result<Vec<Field>, Problem> {
    let names =
        names.filter(|names| names.len() == count).map_or_else(|| limits::FIELDS.check(count).map(positions), Ok)?;
    // Lists of names leave unidentified cells blank.
    let named = |(at, name): (usize, String)| if name.is_empty() { format!("unnamed_{at}") } else { name };
    Ok(names.into_iter().enumerate().map(|name| Field::new(named(name), Kind::Numbers)).collect())
}

/// Turns the labels that are numbers, dates or gaps into those.
fn interpret(columns: &mut Columns, column: usize, options: &SeriesOptions) {
    let mut seen = HashSet::new();
    let first =
        columns.column(column).iter().enumerate().filter(|&(_, &cell)| is_label(cell) && seen.insert(cell.to_bits()));
    let texts = Vec::from_iter(first.map(|(row, &cell)| (row, cell, columns.labels.text(cell))));
    let dates = texts.iter().map(|(.., text)| text.as_str()).filter(|text| Value::of(text, None) == Value::Moment);
    let order = columns.date_order(&Vec::from_iter(dates.take(1000)));
    let mut meanings = HashMap::new();
    for (row, label, text) in &texts {
        let value = if options.missing.contains(text) { Value::Gap } else { Value::of(text, options.decimal) };
        let meaning = match (value, seconds(text, order)) {
            (Value::Number(number), _) => number,
            (Value::Gap, _) => f64::NAN,
            (Value::Moment, Some(seconds)) => {
                columns.dated.insert(column);
                seconds
            }
            _ => {
                let cause = format!(
                    "column {}, row {}: {}",
                    quote(&columns.names[column]),
                    row + 1,
                    value.complaint(text, "--decimal")
                );
                columns.strays.entry(column).or_insert(Problem::Unsuitable(cause));
                *label
            }
        };
        meanings.insert(label.to_bits(), meaning);
    }
    columns
        .column_mut(column)
        .iter_mut()
        .for_each(|cell| *cell = meanings.get(&cell.to_bits()).copied().unwrap_or(*cell));
}

fn seconds(text: &str, order: Order) -> Option<f64> {
    date::seconds(text, order)?.ok()
}
