//! What a method found beside its links, in the same words for the terminal and the report.

use reslink_common::{printable, shortened};
use reslink_inference::Findings;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_RIVALS: usize = 3;
const LONGEST_RIVAL: usize = 80;

/// Printable sentences on further questions, on what was allowed for, on the pairs that rivals explain, and on same-step pairs.
pub fn remarks(findings: &Findings) -> Vec<String> {
    let allowed = findings.allowed_for();
    let allowed = allowed.iter().map(|clause| format!("Found and allowed for: {}", printable(clause)));
    scope(findings).chain(allowed).chain(beside_links(findings)).collect()
}

/// What else was asked, and which pairs are not listed or not tested.
pub(crate) fn scope(findings: &Findings) -> impl Iterator<Item = String> {
    let (forbidden, nodes) = (findings.forbidden(), findings.nodes.len());
    let forbidden = (forbidden > 0)
        .then(|| format!("Forbidden beforehand, and not tested: {forbidden} of {} links", nodes * (nodes - 1)));
    let compact = findings.all_pairs.as_ref().map(|_| {
        format!("links.csv has the {} likeliest links, and pairs.parquet has all pairs", findings.links.len())
    });
    findings.answers.iter().map(|answer| printable(answer).into_owned()).chain(compact).chain(forbidden)
}

/// The pairs that are related without being links.
pub(crate) fn beside_links(findings: &Findings) -> impl Iterator<Item = String> {
    explained(findings).into_iter().chain(same_step(findings))
}

fn explained(findings: &Findings) -> Option<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for rival in findings.links.iter().filter_map(|link| link.explained_by.as_deref()) {
        *counts.entry(rival).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let pairs = |counts: &[(&str, usize)]| counts.iter().map(|(_, count)| count).sum::<usize>();
    let (named, rest) = counts.split_at(counts.len().min(MOST_RIVALS));
    let named = named.iter().map(|(rival, count)| format!("{count} by {}", shortened(rival, LONGEST_RIVAL)));
    let rest = (!rest.is_empty()).then(|| format!("{} by others", pairs(rest)));
    let rivals = Vec::from_iter(named.chain(rest)).join("; ");
    match pairs(&counts) {
        0 => None,
        1 => Some(format!("1 more pair is predictive, but is explained without a direct link: {rivals}")),
        count => Some(format!("{count} more pairs are predictive, but are explained without a direct link: {rivals}")),
    }
}

fn same_step(findings: &Findings) -> Option<String> {
    let pairs = match findings.same_step.iter().filter(|pair| pair.significant).count() {
        0 => return None,
        1 => "1 pair moves".to_owned(),
        count => format!("{count} pairs move"),
    };
    Some(format!("{pairs} together within a row, through a fast link, crosstalk or a common cause"))
}
