//! How far to trust a result when there is no truth to compare it with.

use super::ranking::Ranking;
use super::target::Part;
use reslink_common::{Matrix, Node, Recording, Table, list_names};

/// Variables that correlate this well leave a model too little by which to tell them apart.
const SYNCHRONISED: f64 = 0.99;
/// Below this many rows, or one for each variable, even a strong link is easily missed.
const COMFORTABLE_ROWS: usize = 100;
/// From this skill on, the errors of a fitted law can outweigh the noise.
const NEARLY_EXACT: f64 = 0.9;
const NOTABLE_DISCOUNT: f64 = 4.0;

pub(super) fn skill_table(recording: &Recording, parts: &[Part]) -> Table {
    let columns = ["node", "variable", "own_r2", "network_r2", "skill", "features", "longest_lag", "rows"];
    let mut table = Table::new("skill", &columns);
    for (node, part) in recording.nodes.iter().zip(parts) {
        table.rows.extend(node.variables.clone().zip(&part.skills).map(|(variable, skill)| {
            vec![
                node.name.as_str().into(),
                recording.variables[variable].as_str().into(),
                (1.0 - skill.own_error).into(),
                (1.0 - skill.network_error).into(),
                skill.gain().into(),
                skill.columns.into(),
                skill.longest_lag.into(),
                skill.rows.into(),
            ]
        }));
    }
    table
}

/// The two parts of each link's score.
pub(super) fn evidence_table(recording: &Recording, parts: &[Part], association: &Matrix) -> Table {
    let mut table = Table::new("evidence", &["source", "target", "prediction", "association"]);
    for (target, part) in parts.iter().enumerate() {
        table.rows.extend(part.links.iter().map(|link| {
            let [from, to] = [link.source, target].map(|node| recording.nodes[node].name.as_str().into());
            vec![from, to, link.effect.prediction.into(), association[(link.source, target)].into()]
        }));
    }
    table
}

pub(super) fn warnings(recording: &Recording, parts: &[Part], rows: usize, ranking: &Ranking) -> Vec<String> {
    [synchrony(recording), shortness(rows, recording.variables.len()), noisiness(ranking), exactness(recording, parts)]
        .into_iter()
        .flatten()
        .collect()
}

fn synchrony(recording: &Recording) -> Option<String> {
    let correlation = crate::dependence::correlation(recording);
    let follows_another = |node: &&Node| {
        let others = || (0..correlation.nrows()).filter(|other| !node.variables.contains(other));
        node.variables.clone().all(|own| others().any(|other| correlation[(other, own)].abs() >= SYNCHRONISED))
    };
    let names: Vec<&str> = recording.nodes.iter().filter(follows_another).map(|node| node.name.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "some nodes are too synchronised to tell their links apart: {} (each correlates with another at \
             {SYNCHRONISED} or more). A link of one may be missed, or credited to its twin",
            list_names(&names)
        )
    })
}

fn exactness(recording: &Recording, parts: &[Part]) -> Option<String> {
    let is_exact = |part: &Part| part.skills.iter().any(|skill| skill.gain() >= NEARLY_EXACT);
    let nodes = recording.nodes.iter().zip(parts).filter(|(_, part)| is_exact(part));
    let names: Vec<&str> = nodes.map(|(node, _)| node.name.as_str()).collect();
    (!names.is_empty() && parts.len() > 2).then(|| {
        format!(
            "the network predicts {} almost exactly. Unlinked nodes can then make up for small errors of the fitted \
             law, and get small p-values. Trust the links into these nodes whose scores stand clear of the rest",
            list_names(&names)
        )
    })
}

fn noisiness(ranking: &Ranking) -> Option<String> {
    (ranking.discount >= NOTABLE_DISCOUNT).then(|| {
        format!(
            "about {:.0}% of the change from row to row looks like measurement noise, and most nodes help to predict \
             most others. Such noise makes unlinked nodes predictive too, so a small p-value here is weak evidence of \
             a direct link. The score leans on association instead",
            100.0 * ranking.measurement_noise
        )
    })
}

fn shortness(rows: usize, variables: usize) -> Option<String> {
    let wanted = COMFORTABLE_ROWS.max(variables);
    (rows < wanted).then(|| {
        format!(
            "the recording is too short to tell links apart: {rows} usable rows for {variables} variables, where \
             {wanted} or more are advisable. Only very strong links can be found, so a missing link means little"
        )
    })
}
