//! Which variables make up which node.

use crate::error::Problem;
use crate::table::Row;
use reslink_common::Grouping;

const VARIABLE: [&str; 4] = ["variable", "column", "channel", "name"];
const NODE: [&str; 3] = ["node", "group", "region"];

/// The first row after the header, and the columns of variables and of nodes.
pub(crate) fn header(rows: &[Row]) -> Option<(usize, usize, usize)> {
    rows.iter().enumerate().find_map(|(at, row)| Some((at + 1, row.find(&VARIABLE)?, row.find(&NODE)?)))
}

pub(crate) fn from_rows(rows: &[Row]) -> Result<Grouping, Problem> {
    let header = header(rows);
    let (first, variable, node) = header.unwrap_or((0, 0, 1));
    let pair = |row: &Row| match (row.name(variable), row.name(node)) {
        ("", _) | (_, "") => Err(Problem::line(row.line, "a row needs both a variable and a node")),
        _ if header.is_none() && row.width() > 2 => {
            Err(Problem::line(row.line, "groups need the columns variable,node"))
        }
        (variable, node) => Ok((variable.to_owned(), node.to_owned())),
    };
    if rows.is_empty() {
        return Err(Problem::unsuitable("the file is empty"));
    }
    let pairs = rows[first..].iter().filter(|row| !row.is_remark()).map(pair);
    pairs.collect::<Result<_, _>>().map(Grouping::Listed)
}
