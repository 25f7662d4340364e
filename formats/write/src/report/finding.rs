//! What was found, in the sentences with which a report opens.

use crate::remarks::{beside_links, scope};
use reslink_common::counted;
use reslink_inference::Findings;
use reslink_inference::significance::Correction;
use reslink_job::Inferred;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Finding {
    headline: String,
    lead: String,
    besides: Vec<String>,
    allowed_for: Vec<String>,
    cautions: Vec<String>,
}

impl Finding {
    pub fn new(inferred: &Inferred) -> Self {
        let findings = &inferred.findings;
        let (nodes, tested, found) = (findings.nodes.len(), findings.tested(), findings.significant());
        let (correction, level, data) =
            (findings.testing.correction.title(), findings.testing.fdr, recording(findings));
        let (headline, mut lead, limit) = match (tested, found) {
            (0, _) if findings.links.iter().all(|link| link.score.is_none()) => (
                format!("No pair of these {nodes} nodes could be tested."),
                format!("The recording has {data}."),
                "The table of all pairs gives the reason for each.",
            ),
            (0, _) => (
                format!("The pairs of {nodes} nodes were ranked, but not tested."),
                format!("The ranking rests on {data}. The figures show the best scores."),
                "Some pairs have the best scores even in pure noise, so none of them is a finding.",
            ),
            (_, 0) => (
                format!("No link is significant among these {nodes} nodes."),
                format!("Of {} tested on {data}, none passed {correction} at {level}.", counted(tested, "pair")),
                "This does not show that there are no links. A short or noisy recording hides weak ones, and so does synchrony.",
            ),
            _ => (
                format!(
                    "{} significant among these {nodes} nodes.",
                    if found == 1 { "One link is".to_owned() } else { format!("{found} links are") }
                ),
                format!(
                    "Of {} tested on {data}, {found} passed {correction} at {level}. {}",
                    counted(tested, "pair"),
                    promise(findings)
                ),
                meaning(findings),
            ),
        };
        if let Some((evaluation, area)) = inferred.evaluation.as_ref().and_then(|own| Some((own, own.auroc?))) {
            let links = counted(evaluation.class_sizes().0, "link");
            lead += &format!(
                " Against the known network, which has {links}, the ranking has an AUROC of {:.3}.",
                area.value
            );
        }
        let names = Vec::from_iter(findings.nodes.iter().flat_map(|node| &node.variables).chain(&findings.covariates));
        let sentence = |clause: &String| sentence(clause, &names);
        let mut allowed_for = findings.allowed_for();
        if allowed_for.is_empty() && findings.adjustments.is_some() {
            allowed_for.push("no cycle, evoked response, drift or outlier was found".to_owned());
        }
        let listed = |clauses: Vec<String>| Vec::from_iter(clauses.iter().map(sentence));
        Self {
            headline,
            lead,
            besides: listed(scope(findings).chain(beside_links(findings)).collect()),
            allowed_for: listed(allowed_for),
            cautions: inferred.warnings().map(sentence).chain([limit.to_owned()]).collect(),
        }
    }
}

/// It starts with a capital, unless it starts with one of the user's `names`.
fn sentence(clause: &str, names: &[&String]) -> String {
    let mut sentence = format!("{}.", clause.trim_end_matches('.'));
    let starts_with = |name: &&String| clause.strip_prefix(*name).is_some_and(|rest| rest.starts_with([' ', ',']));
    let is_file = clause.split(' ').next().is_some_and(|word| word.contains('.'));
    if let Some(first) = sentence.get_mut(..1).filter(|_| !is_file && !names.iter().any(starts_with)) {
        first.make_ascii_uppercase();
    }
    sentence
}

/// As in `3000 time points, 4 ms apart, in 5 trials`.
pub(super) fn recording(findings: &Findings) -> String {
    let step = findings.step.filter(|step| step.unit.is_some()).map(|step| format!(" at intervals of {step}"));
    let parts = match (findings.subjects.len(), findings.trials) {
        (0, ..=1) => String::new(),
        (0, trials) => format!(" in {trials} trials"),
        (subjects, _) => format!(" from {subjects} subjects"),
    };
    format!("{} time points{}{parts}", findings.rows_used, step.unwrap_or_default())
}

fn promise(findings: &Findings) -> String {
    let share = crate::figure::scale::short(100.0 * findings.testing.fdr, 6);
    match findings.testing.correction {
        Correction::Bh | Correction::By => format!("That aims to keep the false ones to {share}% of them."),
        Correction::Holm | Correction::MaxStatistic => {
            format!("That aims to keep the chance of any false one to {share}%.")
        }
    }
}

pub(super) fn weighs_rivals(findings: &Findings) -> bool {
    findings.links.iter().any(|link| link.p_predictive.is_some() && link.p_predictive != link.p)
}

pub(super) fn meaning(findings: &Findings) -> &'static str {
    if weighs_rivals(findings) {
        "A link means that the source helps to predict the target, and that none of the rival explanations tested \
         accounts for it. It need not be a physical connection."
    } else {
        "A link means that the source helps to predict the target. Measurement noise, filters and hidden drivers can \
         cause that without a physical connection."
    }
}
