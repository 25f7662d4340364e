//! Adjacency matrices, with names or without.

use super::builder::{Builder, Link};
use super::options::{End, NetworkOptions};
use crate::error::{Problem, quote};
use crate::table::positions;
use reslink_common::{Matrix, Network};
use std::collections::{HashMap, HashSet};

pub(super) struct Adjacency {
    /// Of the rows, and of the columns.
    pub labels: Option<(Vec<String>, Vec<String>)>,
    /// A gap is no link.
    pub weights: Matrix,
    /// What the file itself says that a row is.
    pub rows_are: Option<End>,
}

impl Adjacency {
    pub fn network(
        self,
        names: &[String],
        options: &NetworkOptions,
        notes: &mut Vec<String>,
    ) -> Result<Network, Problem> {
        let size = self.weights.nrows();
        let weights = self.weights.map(|weight| if weight.is_finite() { weight } else { 0.0 });
        let labelled = self.labels.is_some();
        let (down, across) = match self.labels {
            Some((down, across)) => {
                let across = spelt_as(across, &down);
                (down, across)
            }
            None if names.is_empty() => (positions(size), positions(size)),
            None if names.len() == size => (names.to_vec(), names.to_vec()),
            None => {
                return Err(Problem::unsuitable(format!(
                    "the matrix has {size} rows and no names, but there are {} nodes",
                    names.len()
                )));
            }
        };
        if let Some(twice) = [&down, &across].iter().find_map(|names| repeated(names)) {
            return Err(Problem::unsuitable(format!("the matrix names {} twice", quote(twice))));
        }
        let rows_are = match options.truth_rows.or(self.rows_are) {
            Some(end) => end,
            None if labelled || weights == weights.transpose() => End::Source,
            None => {
                let doubt = "the matrix has no names, and does not say whether a row is a link's source or its target";
                let or_list = if size <= 3 { ", or --truth-form list if each row is a link" } else { "" };
                return Err(Problem::ambiguous(
                    doubt,
                    format!("give --truth-rows source or --truth-rows target{or_list}"),
                ));
            }
        };
        notes.push(match rows_are {
            End::Source => "a row is a source (or give --truth-rows target)".into(),
            End::Target => "a row is a target".into(),
        });
        let mut builder = Builder::new(options);
        down.iter().chain(&across).for_each(|name| _ = builder.node(name));
        for (row, source) in down.iter().enumerate() {
            for (column, target) in across.iter().enumerate().filter(|&(column, _)| weights[(row, column)] != 0.0) {
                builder.link(&Link { source, target, weight: weights[(row, column)], lag: None, kind: "" });
            }
        }
        let network = Network { lists_isolated_nodes: true, ..builder.finish(notes)? };
        Ok(if rows_are == End::Target { network.transposed() } else { network })
    }
}

/// Headings are often set in another case than the same names down the side.
fn spelt_as(headings: Vec<String>, names: &[String]) -> Vec<String> {
    let exact: HashSet<&String> = names.iter().collect();
    let folded: HashMap<String, &String> = names.iter().map(|name| (name.to_lowercase(), name)).collect();
    let spelt = |heading: String| match folded.get(&heading.to_lowercase()) {
        Some(&name) if !exact.contains(&heading) => name.clone(),
        _ => heading,
    };
    headings.into_iter().map(spelt).collect()
}

fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(*name))
}
