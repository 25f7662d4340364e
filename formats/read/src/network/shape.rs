//! Whether a table is a list of links or a matrix.

use super::grid;
use super::list::List;
use super::matrix::Adjacency;
use super::options::{Form, NetworkOptions};
use crate::error::Problem;
use crate::table::Row;

pub(super) enum Shape {
    List(Vec<Row>),
    Matrix(Adjacency),
}

impl Shape {
    pub fn of_table(rows: Vec<Row>, nodes: usize, options: &NetworkOptions) -> Result<Self, Problem> {
        let listed = options.truth_base.is_some() || options.truth_third.is_some() || List::headed(&rows).is_some();
        let form = options.truth_form.or(listed.then_some(Form::List));
        let matrix = if form == Some(Form::List) { None } else { grid::adjacency(&rows, nodes, options)? };
        Ok(matrix.map_or(Self::List(rows), Self::Matrix))
    }
}
