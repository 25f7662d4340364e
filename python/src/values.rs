//! What `_inputs.py` makes of Python's containers, as the engine's types, and a matrix for NumPy.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use reslink_common::{Edge, Matrix, Network};
use reslink_engine::request::{Cells, Given, Known, Variable};
use std::collections::HashMap;

#[derive(FromPyObject)]
pub enum Truth {
    /// Sources and targets, and all nodes if the isolated ones are known.
    Edges(Vec<(String, String)>, Option<Vec<String>>),
    Table {
        rows: Vec<Vec<String>>,
    },
}

impl From<Truth> for Known {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::Edges(pairs, nodes) => Self::Network(network(pairs, nodes)),
            Truth::Table { rows } => Self::Table(rows),
        }
    }
}

fn network(pairs: Vec<(String, String)>, nodes: Option<Vec<String>>) -> Network {
    let mut network = Network { lists_isolated_nodes: nodes.is_some(), ..Network::default() };
    let mut positions = HashMap::new();
    let mut position = |name: String| {
        *positions.entry(name).or_insert_with_key(|name| {
            network.nodes.push(name.clone());
            network.nodes.len() - 1
        })
    };
    nodes.into_iter().flatten().for_each(|name| _ = position(name));
    network.edges = pairs.into_iter().map(|(source, target)| Edge::new(position(source), position(target))).collect();
    network
}

#[derive(FromPyObject)]
pub enum Part {
    Matrix { names: Option<Vec<String>>, values: PyBuffer<f64> },
    Variables { variables: Vec<Held>, is_table: bool },
}

#[derive(FromPyObject)]
pub struct Held {
    name: String,
    axes: Vec<(String, usize)>,
    kind: String,
    numbers: PyBuffer<f64>,
    texts: Vec<String>,
    is_index: bool,
}

impl Part {
    /// Copies the values out of Python.
    pub fn given(self, py: Python) -> PyResult<Given> {
        let variable = |Held { name, axes, kind, numbers, texts, is_index }| {
            let cells = match kind.as_str() {
                "seconds" => Cells::Seconds(numbers.to_vec(py)?),
                "texts" => Cells::Texts(texts),
                "categories" => Cells::Categories(texts),
                _ => Cells::Numbers(numbers.to_vec(py)?),
            };
            Ok(Variable { name, axes, cells, index: is_index })
        };
        Ok(match self {
            Self::Matrix { names, values } => {
                Given::Matrix(names, Matrix::from_vec(values.shape()[0], values.shape()[1], values.to_fortran_vec(py)?))
            }
            Self::Variables { variables, is_table } => {
                let variables = variables.into_iter().map(variable).collect::<PyResult<_>>()?;
                if is_table { Given::Table(variables) } else { Given::Arrays(variables) }
            }
        })
    }
}

pub fn bytes<'py>(py: Python<'py>, values: &Matrix) -> PyResult<Bound<'py, PyByteArray>> {
    PyByteArray::new_with(py, size_of_val(values.as_slice()), |bytes| {
        let places = bytes.chunks_exact_mut(size_of::<f64>());
        places.zip(values.as_slice()).for_each(|(place, value)| place.copy_from_slice(&value.to_ne_bytes()));
        Ok(())
    })
}
