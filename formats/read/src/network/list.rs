//! Tables with one link to a row.

use super::builder::{Builder, Link, kind_key, name_positions};
use super::options::{DECIMAL_OPTION, End, NetworkOptions, Third};
use crate::cell::number::{Decimal, Value, whole};
use crate::error::{Problem, quote};
use crate::table::{Row, is_total, key, usual};
use reslink_common::Network;

/// The headings of a link's two ends.
const ENDS: [(&[&str], &[&str]); 2] = [
    (
        &[
            "source",
            "src",
            "from",
            "pre",
            "presynaptic",
            "sender",
            "cause",
            "driver",
            "regulator",
            "tf",
            "parent",
            "origin",
            "sourceid",
            "sourcenode",
            "fromnode",
            "fromnodeid",
            "preneuron",
            "bodyidpre",
        ],
        &[
            "target",
            "dst",
            "dest",
            "destination",
            "tgt",
            "to",
            "post",
            "postsynaptic",
            "receiver",
            "effect",
            "response",
            "child",
            "sink",
            "targetid",
            "targetnode",
            "targetgene",
            "tonode",
            "tonodeid",
            "postneuron",
            "bodyidpost",
        ],
    ),
    (&["neuron1", "node1", "gene1"], &["neuron2", "node2", "gene2"]),
];
pub(super) const WEIGHT: [&str; 11] =
    ["weight", "weights", "synapses", "nbr", "strength", "coupling", "count", "value", "link", "edge", "connected"];
pub(super) const LAG: [&str; 2] = ["lag", "delay"];
pub(super) const KIND: [&str; 4] = ["type", "kind", "edgetype", "synapsetype"];

/// A table of links under its titles.
pub(crate) struct List<'a> {
    pub header: Option<&'a Row>,
    pub rows: Vec<&'a Row>,
    pub source: usize,
    pub target: usize,
}

impl<'a> List<'a> {
    /// The list under a header that names both ends.
    pub fn headed(rows: &'a [Row]) -> Option<Self> {
        const TITLE_ROWS: usize = 100;
        rows.iter().take(TITLE_ROWS).enumerate().find_map(|(at, header)| {
            let (mut source, mut target) =
                ENDS.iter().find_map(|(sources, targets)| header.find(sources).zip(header.find(targets)))?;
            let mut rows: Vec<&Row> =
                rows[at + 1..].iter().filter(|row| row.cells != header.cells && !row.is_remark()).collect();
            // Units leave both ends empty, and a total has only a label.
            let end = |row: &'a Row, column| row.cell(column).trim_matches('-');
            let is_units = |row: &Row| row.cells.iter().all(|cell| !Value::of(cell, None).is_number());
            rows.retain(|row| {
                !end(row, target).is_empty()
                    || !(is_total(row.cell(source)) || (end(row, source).is_empty() && is_units(row)))
            });
            let width = usual(rows.iter().map(|row| row.cells.len()));
            if header.cell(0) == "#" && width + 1 == header.cells.len() {
                (source, target) = (source - 1, target - 1);
            } else if width == header.cells.len() + 1 && rows.iter().all(|row| row.width() == width) {
                // R leaves out the heading of its row names.
                (source, target) = (source + 1, target + 1);
            }
            Some(Self { header: Some(header), rows, source, target })
        })
    }

    /// The list whose first two columns are the ends.
    pub fn bare(rows: &'a [Row]) -> Self {
        let rows = rows.iter().filter(|row| !row.is_comment()).skip_while(|row| row.filled() < 2).collect();
        Self { header: None, rows, source: 0, target: 1 }
    }

    /// The column with one of these headings.
    pub fn find(&self, keys: &[&str]) -> Option<usize> {
        let header = self.header?;
        let written = ENDS.iter().find_map(|(sources, _)| header.find(sources))?;
        (header.find(keys)? + self.source).checked_sub(written)
    }

    pub fn ends(&self, row: &'a Row) -> Result<(&'a str, &'a str), Problem> {
        match (row.name(self.source), row.name(self.target)) {
            ("", _) | (_, "") => Err(Problem::line(row.line, "a link needs both a source and a target")),
            ends => Ok(ends),
        }
    }

    /// The decimal mark that these columns show.
    pub fn mark(&self, columns: &[Option<usize>]) -> Option<Decimal> {
        Decimal::detect(self.rows.iter().flat_map(|row| columns.iter().flatten().filter_map(|&at| row.cells.get(at))))
    }
}

pub(super) fn network(
    mut list: List,
    names: &[String],
    options: &NetworkOptions,
    notes: &mut Vec<String>,
) -> Result<Network, Problem> {
    let (mut weight, mut lag, mut kind) = (list.find(&WEIGHT), list.find(&LAG), list.find(&KIND));
    if list.header.is_none() {
        drop_unknown_header(&mut list, names, options)?;
        let is_text = |row: &&Row| Value::of(row.cell(2), None) == Value::Text && !row.cell(2).starts_with('{');
        let has_numbers = list.rows.iter().any(|row| Value::of(row.cell(2), None).is_number());
        match options.truth_third {
            Some(Third::Lag) => lag = Some(2),
            _ if has_numbers => weight = Some(2),
            _ => kind = list.rows.iter().any(is_text).then_some(2),
        }
        notes.extend(weight.map(|_| "the third column is the weight (or give --truth-third lag)".into()));
        if options.truth_rows == Some(End::Target) {
            (list.source, list.target) = (1, 0);
        }
    }
    let mark = options.truth_decimal.or_else(|| list.mark(&[weight, lag]));
    let kind_of = |row: &Row| kind.map(|column| key(row.cell(column))).unwrap_or_default();
    // WormAtlas lists each synapse twice, as sent (S, Sp) and as received (R, Rp), and adds junctions with muscles.
    let wormatlas = list.find(&["nbr"]).is_some() && list.rows.iter().any(|row| kind_of(row) == "sp");
    notes.extend(wormatlas.then(|| "rows of the types R, Rp and NMJ are left out".into()));

    let (mut builder, mut junctions) = (Builder::new(options), Vec::new());
    for row in list.rows.iter().filter(|row| !(wormatlas && ["r", "rp", "nmj"].contains(&kind_of(row).as_str()))) {
        let (source, target) = list.ends(row)?;
        let number = |column: Option<usize>| column.map_or(Ok(None), |column| row.number(column, mark, DECIMAL_OPTION));
        let lag = number(lag)?.map(|lag| {
            whole(lag).ok_or_else(|| Problem::line(row.line, format!("the lag {lag} is not a whole number of rows")))
        });
        let kind = kind.map_or("", |column| row.cell(column));
        let link = Link { source, target, weight: number(weight)?.unwrap_or(1.0), lag: lag.transpose()?, kind };
        builder.link(&link);
        junctions.extend((kind_key(kind) == "electrical").then_some(link));
    }
    builder.both_ways(&junctions);
    notes.extend((!junctions.is_empty()).then(|| "gap junctions count both ways".into()));
    let mut network = builder.finish(notes)?;
    name_positions(&mut network, names, options.truth_base, list.header.is_some())?;
    Ok(network)
}

/// Headings that we do not know say nothing of direction, so the user has to.
fn drop_unknown_header(list: &mut List, names: &[String], options: &NetworkOptions) -> Result<(), Problem> {
    let Some((first, rest)) = list.rows.split_first() else {
        return Err(Problem::unsuitable(
            "there are no links; an empty network is a file with just the header source,target",
        ));
    };
    let is_number = |row: &Row, column| Value::of(row.cell(column), None).is_number();
    let above_numbers = |column| {
        Value::of(first.cell(column), None) == Value::Text
            && !rest.is_empty()
            && rest.iter().all(|row| is_number(row, column))
    };
    let is_node = |row: &Row| names.iter().any(|name| name == row.name(0) || name == row.name(1));
    let recurs = rest.iter().any(|row| row.cells.iter().take(2).any(|cell| first.cells[..2].contains(cell)));
    let stands_apart = !recurs && !is_node(first) && !rest.is_empty() && rest.iter().all(|row| is_node(row));
    if (0..first.width().min(3)).any(above_numbers) || stands_apart {
        if options.truth_rows.is_none() {
            let doubt = format!(
                "line {}: the headings {} and {} do not say which end is the source",
                first.line,
                quote(first.cell(0)),
                quote(first.cell(1))
            );
            return Err(Problem::ambiguous(
                doubt,
                "name them source and target, or say what the first is with --truth-rows",
            ));
        }
        list.rows.remove(0);
    }
    Ok(())
}
