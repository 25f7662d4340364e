//! Values that a caller holds in memory.

use super::frame::{Field, Frame, Kind};
use super::{array, netcdf};
use crate::arrays::{Array, Attribute, Catalog, Flat, Node};
use crate::error::Problem;
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use crate::table::tidy;
use reslink_common::Matrix;

/// One trial or several, which are read by the rules of a file.
pub enum Given {
    /// As a text file with this header, or without one.
    Matrix(Option<Vec<String>>, Matrix),
    /// Columns of one length, as in a Parquet file.
    Table(Vec<Variable>),
    /// Arrays with named axes, as in a netCDF file.
    Arrays(Vec<Variable>),
}

pub struct Variable {
    pub name: String,
    /// The name and the length of each axis. The last is the fastest.
    pub axes: Vec<(String, usize)>,
    pub cells: Cells,
    /// It is a level of an index, or a coordinate.
    pub index: bool,
}

pub enum Cells {
    Numbers(Vec<f64>),
    /// Dates, from 1970, or durations.
    Seconds(Vec<f64>),
    Texts(Vec<String>),
    Categories(Vec<String>),
}

impl Given {
    pub(crate) fn columns(self, options: &SeriesOptions) -> Result<Columns, Problem> {
        options.check(matches!(self, Self::Arrays(_)))?;
        match self {
            Self::Matrix(names, values) => {
                let values = if options.time_along_columns() { values.transpose() } else { values };
                // The names of a transposed table's columns are those of its time steps.
                let names = names.filter(|names| !options.time_along_columns() || names.len() == values.ncols());
                Ok(Columns { names: names.into_iter().flatten().map(tidy).collect(), values, ..Columns::default() })
            }
            Self::Table(variables) => table(variables)?.load_table(options),
            Self::Arrays(variables) => {
                let coordinates =
                    Vec::from_iter(variables.iter().filter(|one| one.index).map(|one| one.name.as_str())).join(" ");
                let catalog = Catalog::new(
                    variables.into_iter().map(|one| (one.name.clone(), node(one, &coordinates))).collect(),
                    '/',
                );
                netcdf::columns(&catalog, options).transpose().unwrap_or_else(|| array::columns(&catalog, options))
            }
        }
    }
}

fn table(variables: Vec<Variable>) -> Result<Frame<'static>, Problem> {
    let length = |variable: &Variable| match &variable.cells {
        Cells::Numbers(cells) | Cells::Seconds(cells) => cells.len(),
        Cells::Texts(cells) | Cells::Categories(cells) => cells.len(),
    };
    let rows = variables.first().map(length).filter(|&rows| variables.iter().all(|variable| length(variable) == rows));
    let rows = rows.ok_or_else(|| Problem::unsuitable("the columns differ in length, or there are none"))?;
    let mut frame = Frame::new(rows, Columns::default());
    for Variable { name, cells, index, .. } in variables {
        let (kind, numbers, texts) = match cells {
            Cells::Numbers(numbers) => (Kind::Numbers, numbers, Vec::new()),
            Cells::Seconds(numbers) => (Kind::Seconds, numbers, Vec::new()),
            Cells::Texts(texts) => (Kind::Texts, Vec::new(), texts),
            Cells::Categories(texts) => (Kind::Categories, Vec::new(), texts),
        };
        frame.add(vec![Field { index, ..Field::new(name, kind) }], move |outputs, labels| {
            for (_, cells) in outputs {
                cells[..numbers.len()].copy_from_slice(&numbers);
                cells.iter_mut().zip(&texts).for_each(|(cell, text)| *cell = labels.of(text));
            }
            Ok(())
        });
    }
    Ok(frame)
}

fn node(Variable { axes, cells, .. }: Variable, coordinates: &str) -> Node {
    let (dated, (dimensions, shape)): (_, (Vec<String>, Vec<usize>)) =
        (matches!(cells, Cells::Seconds(_)), axes.into_iter().unzip());
    let numbers = match cells {
        Cells::Numbers(numbers) | Cells::Seconds(numbers) => numbers,
        Cells::Texts(texts) | Cells::Categories(texts) => return Node::texts(texts),
    };
    let mut array = Array::tiled(shape.clone(), false, Flat::in_memory(numbers, &shape, false));
    array.dimensions = dimensions;
    array.attributes.set("coordinates", Attribute::Text(coordinates.into()));
    if dated {
        array.attributes.complete_for_numpy_time("datetime64[s]");
    }
    array.into()
}
