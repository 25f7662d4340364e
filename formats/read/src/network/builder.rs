//! Gathers named links into a [`Network`]: filters them by type, sums repeats, and turns positions into names.

use super::options::NetworkOptions;
use crate::cell::number;
use crate::error::{Problem, quote};
use crate::table::key;
use reslink_common::{Edge, Network, list_names};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) struct Link<'a> {
    pub source: &'a str,
    pub target: &'a str,
    /// 0 says that there is no link, as in the DREAM gold standards.
    pub weight: f64,
    pub lag: Option<usize>,
    pub kind: &'a str,
}

pub(super) struct Builder<'a> {
    options: &'a NetworkOptions,
    network: Network,
    nodes: HashMap<String, usize>,
    edges: HashMap<(usize, usize, Option<usize>), usize>,
    /// How many rows have each type.
    kinds: BTreeMap<String, usize>,
}

/// Connectomes have several words for the same two kinds of link.
pub(super) fn kind_key(kind: &str) -> String {
    match key(kind).as_str() {
        "s" | "sp" | "chem" | "send" | "sendpoly" => "chemical".into(),
        "ej" | "gap" | "gapjunction" | "electric" => "electrical".into(),
        other => other.into(),
    }
}

impl<'a> Builder<'a> {
    pub fn new(options: &'a NetworkOptions) -> Self {
        let (network, nodes, edges, kinds) = Default::default();
        Self { options, network, nodes, edges, kinds }
    }

    pub fn node(&mut self, name: &str) -> usize {
        self.nodes.get(name).copied().unwrap_or_else(|| {
            self.nodes.insert(name.to_owned(), self.network.nodes.len());
            self.network.nodes.push(name.to_owned());
            self.network.nodes.len() - 1
        })
    }

    /// A link that the filter drops still names its nodes: they are known to have no link of the wanted type.
    pub fn link(&mut self, link: &Link) {
        if !link.kind.is_empty() {
            *self.kinds.entry(link.kind.to_owned()).or_default() += 1;
        }
        self.add(link);
    }

    fn add(&mut self, link: &Link) {
        let (source, target) = (self.node(link.source), self.node(link.target));
        let wanted = &self.options.truth_type;
        if link.weight == 0.0 || !(wanted.is_empty() || wanted.iter().any(|wanted| is_kind(link.kind, wanted))) {
            return;
        }
        let edges = &mut self.network.edges;
        let at = *self.edges.entry((source, target, link.lag)).or_insert_with(|| {
            edges.push(Edge { source, target, weight: 0.0, lag: link.lag });
            edges.len() - 1
        });
        edges[at].weight += link.weight;
    }

    /// Adds the reverse of each link that lacks one, for links that have no direction.
    pub fn both_ways(&mut self, links: &[Link]) {
        let listed: HashSet<_> = links.iter().map(|link| (link.source, link.target)).collect();
        for link in links.iter().filter(|link| !listed.contains(&(link.target, link.source))) {
            self.add(&Link { source: link.target, target: link.source, ..*link });
        }
    }

    pub fn finish(self, notes: &mut Vec<String>) -> Result<Network, Problem> {
        let kinds: Vec<String> = self.kinds.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
        let absent = |wanted: &&String| !self.kinds.keys().any(|kind| is_kind(kind, wanted));
        if let Some(wanted) = self.options.truth_type.iter().find(absent) {
            let known = if kinds.is_empty() {
                "the file gives no types".into()
            } else {
                format!("the types are {}", list_names(&kinds))
            };
            return Err(Problem::unsuitable(format!("no link has the type {} (--truth-type); {known}", quote(wanted))));
        }
        notes.extend(
            (!kinds.is_empty()).then(|| format!("types, which --truth-type picks from: {}", list_names(&kinds))),
        );
        Ok(self.network)
    }
}

/// `chemical` takes in `S` and `Sp`, but `Sp` is only itself.
fn is_kind(kind: &str, wanted: &str) -> bool {
    key(kind) == key(wanted) || (key(wanted).len() > 2 && kind_key(kind) == kind_key(wanted))
}

/// If the network's nodes are whole numbers that are not among `names`, they are positions in `names`.
/// `headed` says that the file has a header, and so was written with names in mind.
pub(super) fn name_positions(
    network: &mut Network,
    names: &[String],
    base: Option<u8>,
    headed: bool,
) -> Result<(), Problem> {
    let whole = |name: &String| number::whole(name.parse().ok()?);
    let Some(numbers) = network.nodes.iter().map(whole).collect::<Option<Vec<usize>>>() else { return Ok(()) };
    let (Some(&lowest), Some(&highest)) = (numbers.iter().min(), numbers.iter().max()) else { return Ok(()) };
    let count = names.len();
    let numbered = names.iter().all(|name| whole(name).is_some());
    let unnamed = count > 0 && names == crate::table::positions(count);
    let base = match base {
        Some(base) => usize::from(base),
        // A headerless series whose first column was the time has the columns 1, 2, 3.
        None if lowest == 0 && highest < count && names == &crate::table::positions(count + 1)[1..] => 0,
        None if unnamed && lowest > 0 && highest == count => 1,
        None if numbered && (!unnamed || headed || highest > count) => {
            // NumPy writes the number 3 as 3.000e+00.
            let written = |(node, number): (&mut String, &usize)| {
                if !names.contains(node) && !node.bytes().all(|byte| byte.is_ascii_digit()) {
                    *node = number.to_string();
                }
            };
            network.nodes.iter_mut().zip(&numbers).for_each(written);
            return Ok(());
        }
        None if !numbered && network.nodes.iter().any(|node| names.contains(node)) => return Ok(()),
        None if lowest == 0 => 0,
        None if highest >= count => 1,
        None => {
            let doubt = format!(
                "the nodes are numbers from {lowest} to {highest}, which fit {count} nodes counted from 0 or from 1"
            );
            return Err(Problem::ambiguous(doubt, "give --truth-base 0 or --truth-base 1"));
        }
    };
    for (node, number) in network.nodes.iter_mut().zip(numbers) {
        let position = number.checked_sub(base);
        let name = if count == 0 || (unnamed && highest > count) {
            position.map(|at| at.to_string())
        } else {
            position.and_then(|at| names.get(at).cloned())
        };
        *node = name.ok_or_else(|| {
            Problem::unsuitable(format!("there is no node {number} among {count} counted from {base} (--truth-base)"))
        })?;
    }
    Ok(())
}
