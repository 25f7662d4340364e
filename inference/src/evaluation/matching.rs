use crate::{Error, Result};
use reslink_common::{Group, Network, list_names};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// What it means that the truth does not name a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Unnamed {
    /// The node has no links
    Unlinked,
    /// Its links are not known, and are left out of the evaluation
    Unknown,
}

/// Refuses a truth that is about none of `nodes`.
pub fn check_overlap(truth: &Network, nodes: &[Group]) -> Result<()> {
    let known = positions(nodes);
    if truth.nodes.is_empty() || truth.nodes.iter().any(|name| known.contains_key(name)) {
        return Ok(());
    }
    let (theirs, ours) = (list_names(&truth.nodes), list_names(&nodes.iter().map(|n| &n.name).collect::<Vec<_>>()));
    Err(Error::Unsuitable(format!(
        "none of the truth's names ({theirs}) is a node ({ours}). If they name groups of variables, infer with --groups"
    )))
}

/// The node that each name stands for: its own, or one of its variables'.
pub(super) fn positions(nodes: &[Group]) -> HashMap<&String, usize> {
    let variables = nodes.iter().enumerate().flat_map(|(i, node)| node.variables.iter().map(move |name| (name, i)));
    variables.chain(nodes.iter().map(|node| &node.name).zip(0..)).collect()
}

/// A truth in terms of a result's nodes.
pub(super) struct Matched {
    links: HashSet<(usize, usize)>,
    covered: Vec<bool>,
    pub warnings: Vec<String>,
}

impl Matched {
    pub fn new(nodes: &[Group], truth: &Network, unnamed: Option<Unnamed>) -> Self {
        let by_name = positions(nodes);
        let position: Vec<Option<usize>> = truth.nodes.iter().map(|name| by_name.get(name).copied()).collect();
        let links = truth.edges.iter().filter_map(|edge| position[edge.source].zip(position[edge.target])).collect();

        let mut covered = vec![false; nodes.len()];
        position.iter().flatten().for_each(|&node| covered[node] = true);
        let extra: Vec<&String> = truth.nodes.iter().filter(|name| !by_name.contains_key(name)).collect();
        let missing: Vec<&String> = nodes.iter().zip(&covered).filter(|(_, c)| !**c).map(|(n, _)| &n.name).collect();
        let mut warnings = Vec::new();
        if !extra.is_empty() {
            warnings.push(format!("names in the truth that match no node are ignored: {}", list_names(&extra)));
        }
        if !missing.is_empty() {
            // An edge list cannot name an isolated node. But a truth that is mostly about other nodes is an atlas,
            // such as a connectome, and what it does not name is an unidentified cell.
            let complete = truth.lists_isolated_nodes || 2 * extra.len() > truth.nodes.len();
            let (fate, other) = match unnamed.unwrap_or(if complete { Unnamed::Unknown } else { Unnamed::Unlinked }) {
                Unnamed::Unknown => ("are left out of the evaluation", "unlinked"),
                Unnamed::Unlinked => {
                    covered.fill(true);
                    ("count as having no links", "unknown")
                }
            };
            let names = list_names(&missing);
            warnings.push(format!("nodes that the truth does not name {fate} (or use --unnamed {other}): {names}"));
        }
        Self { links, covered, warnings }
    }

    /// The numbers of all pairs that it calls linked and unlinked.
    pub fn class_sizes(&self) -> (usize, usize) {
        let (covered, links) = (
            self.covered.iter().filter(|&&covered| covered).count(),
            self.links.iter().filter(|(a, b)| a != b).count(),
        );
        (links, covered * covered.saturating_sub(1) - links)
    }

    pub fn label(&self, source: usize, target: usize) -> Option<bool> {
        (self.covered[source] && self.covered[target]).then(|| self.links.contains(&(source, target)))
    }
}
