use super::matching::positions;
use super::{Evaluation, Unnamed, check_overlap};
use crate::dataset::MOST_LISTED_NODES;
use crate::{Error, Findings, Link, Result};
use reslink_common::{Group, Grouping, Network};
use std::collections::{BTreeSet, HashMap};

/// A source, a target, their score and whether the link was called significant.
pub type Row = (String, String, Option<f64>, Option<bool>);

/// Scored links by name, from a finished result or from another tool.
#[derive(Clone, Debug, Default)]
pub struct LinkTable {
    /// The nodes with their variables, where they are known. Others are taken from the rows.
    pub nodes: Vec<Group>,
    pub rows: Vec<Row>,
}

impl From<&Findings> for LinkTable {
    fn from(findings: &Findings) -> Self {
        let name = |node: usize| findings.nodes[node].name.clone();
        let row = |link: &Link| (name(link.source), name(link.target), link.score, link.significant);
        Self { nodes: findings.nodes.clone(), rows: findings.links.iter().map(row).collect() }
    }
}

impl LinkTable {
    /// Many tools list only the links that they found, so a pair that is not listed ranks last. Of several rows for
    /// a pair, such as one for each lag, the best counts. `grouping` folds the truth's names.
    pub fn evaluate(&self, truth: &Network, grouping: &Grouping, unnamed: Option<Unnamed>) -> Result<Evaluation> {
        let nodes = self.all_nodes(truth, grouping)?;
        let (size, position): (_, HashMap<&String, usize>) =
            (nodes.len(), nodes.iter().map(|n| &n.name).zip(0..).collect());
        if size > MOST_LISTED_NODES {
            return Err(Error::Unsuitable(format!("{size} nodes are more than the limit of {MOST_LISTED_NODES}")));
        }
        let mut listed: HashMap<(usize, usize), (Option<f64>, Option<bool>)> = HashMap::new();
        for (source, target, score, significant) in &self.rows {
            let best = listed.entry((position[source], position[target])).or_default();
            *best = ([best.0, *score].into_iter().flatten().reduce(f64::max), best.1.max(*significant));
        }
        let unlisted = (None, self.rows.iter().any(|row| row.3.is_some()).then_some(false));
        let pairs = (0..size * size).map(|pair| (pair / size, pair % size)).filter(|(source, target)| source != target);
        let link = |(source, target)| {
            let &(score, significant) = listed.get(&(source, target)).unwrap_or(&unlisted);
            Link { source, target, score, significant, ..Link::default() }
        };
        Ok(Evaluation::new(&nodes, &pairs.map(link).collect::<Vec<_>>(), None, truth, unnamed))
    }

    fn all_nodes(&self, truth: &Network, grouping: &Grouping) -> Result<Vec<Group>> {
        let mut named: BTreeSet<&String> = self.rows.iter().flat_map(|row| [&row.0, &row.1]).collect();
        self.nodes.iter().for_each(|node| _ = named.remove(&node.name));
        let mut nodes = self.nodes.clone();
        nodes.extend(named.into_iter().map(|name| Group { name: name.clone(), variables: Vec::new() }));
        let mut folded = grouping.apply(&truth.nodes)?;
        for node in &mut nodes {
            folded
                .iter()
                .filter(|group| group.name == node.name)
                .for_each(|g| node.variables.extend_from_slice(&g.variables));
        }
        check_overlap(truth, &nodes)?;
        // A list of found links omits the nodes that it missed altogether, and those misses must count.
        let (known, in_truth) = (positions(&nodes), folded.len());
        folded.retain(|group| !group.variables.iter().any(|name| known.contains_key(name)));
        if self.rows.len() < nodes.len() * nodes.len().saturating_sub(1) && 2 * folded.len() <= in_truth {
            nodes.extend(folded);
        }
        Ok(nodes)
    }
}
