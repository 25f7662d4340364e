//! A methods section that can go into a paper.

use super::finding::{meaning, recording};
use reslink_common::{counted, in_prose};
use reslink_inference::Findings;
use reslink_inference::significance::Correction;
use reslink_job::{Inferred, Selection};
use serde::Serialize;

/// As the text cites it, and as the list has it.
type Source = (&'static str, &'static str);

const SEQUENTIAL: Source = ("Besag and Clifford 1991", "J. Besag and P. Clifford, Biometrika 78, 301-304 (1991)");
const FOLDING_EXAMPLES: usize = 2;

#[derive(Serialize)]
pub(super) struct Methods {
    paragraph: String,
    citations: Vec<String>,
}

impl Methods {
    pub fn new(Inferred { findings, selection, .. }: &Inferred) -> Self {
        let Findings { testing, account, method, .. } = findings;
        let (nodes, version, seed) = (findings.nodes.len(), env!("CARGO_PKG_VERSION"), findings.seed.0);
        let opening = format!(
            "Directed links among {nodes} nodes were inferred from {} with reslink {version} (method {method}, seed {seed}).",
            recording(findings)
        );
        let (mut sentences, mut citations) = (vec![opening], account.citations.clone());
        sentences.extend(
            [selected(selection), folded(findings), covariates(findings), adjusted(findings)].into_iter().flatten(),
        );
        sentences.push(account.paragraph.clone());
        if let forbidden @ 1.. = findings.forbidden() {
            sentences
                .push(format!("Prior knowledge ruled out {}, without a test.", counted(forbidden, "ordered pair")));
        }
        if !findings.allowances.is_empty() {
            sentences.push(format!(
                "The analysis found, and allowed for, the following: {}.",
                findings.allowances.join("; ")
            ));
        }
        let mut cite = |(in_text, listed): Source| (citations.push(listed.to_owned()), in_text).1;
        if let Some(most) = findings.links.iter().filter_map(|link| link.surrogates).max() {
            sentences.push(match testing.sequential {
                true => format!("Surrogates were drawn sequentially ({}), up to {most} for a link.", cite(SEQUENTIAL)),
                false => format!("Each link had {}.", counted(most, "surrogate")),
            });
        }
        if let tested @ 1.. = findings.tested() {
            let (correction, source) = (testing.correction.title(), cite(source_of(testing.correction)));
            let (tested, passed) = (counted(tested, "pair"), findings.significant());
            sentences.push(format!("Of {tested} tested, {passed} passed {correction} ({source}) at {}.", testing.fdr));
            sentences.push(meaning(findings).to_owned());
        }
        citations.sort_by_cached_key(|citation| surname(citation).to_owned() + citation);
        citations.dedup();
        Self { paragraph: sentences.join(" "), citations }
    }
}

/// Of the first author, after the initials.
fn surname(citation: &str) -> &str {
    citation.split(' ').find(|word| !word.ends_with('.')).unwrap_or_default()
}

fn selected(Selection { select, exclude }: &Selection) -> Option<String> {
    let listed =
        |lists: &[String]| in_prose(&Vec::from_iter(lists.iter().flat_map(|list| list.split(',')).map(str::trim)));
    let taken = match (listed(select), listed(exclude)) {
        _ if select.is_empty() && exclude.is_empty() => return None,
        (select, _) if exclude.is_empty() => format!("Of the recorded variables, only {select} entered the analysis"),
        (_, exclude) if select.is_empty() => format!("All recorded variables except {exclude} entered the analysis"),
        (select, exclude) => {
            format!("Of the recorded variables, only {select} entered the analysis, except for {exclude}")
        }
    };
    let has_pattern = select.iter().chain(exclude).any(|list| list.contains('*'));
    Some(taken + if has_pattern { " (* stands for any text)." } else { "." })
}

fn folded(Findings { nodes, .. }: &Findings) -> Option<String> {
    let groups = Vec::from_iter(nodes.iter().filter(|node| node.variables.len() > 1));
    let variables = groups.iter().map(|node| node.variables.len()).reduce(|a, b| a + b)?;
    let examples =
        groups.iter().take(FOLDING_EXAMPLES).map(|node| format!("{} into {}", in_prose(&node.variables), node.name));
    Some(format!(
        "Before the analysis, {variables} variables were folded into {} ({}{}). A node's variables were tested together, and not averaged.",
        counted(groups.len(), "node"),
        if groups.len() > FOLDING_EXAMPLES { "for example, " } else { "" },
        Vec::from_iter(examples).join("; "),
    ))
}

fn covariates(Findings { covariates, .. }: &Findings) -> Option<String> {
    let noun = if covariates.len() == 1 { "covariate" } else { "covariates" };
    (!covariates.is_empty()).then(|| format!("Every model was conditioned on the {noun} {}.", in_prose(covariates)))
}

fn adjusted(findings: &Findings) -> Option<String> {
    let searched =
        "The data were searched for shared cycles and rhythms, evoked responses, baselines, drifts and outliers";
    Some(match &findings.adjustments.as_ref()?[..] {
        [] => format!("{searched}, and none was found."),
        found => format!("{searched}, and the following was found and taken out: {}.", found.join("; ")),
    })
}

fn source_of(correction: Correction) -> Source {
    match correction {
        Correction::Bh => (
            "Benjamini and Hochberg 1995",
            "Y. Benjamini and Y. Hochberg, Journal of the Royal Statistical Society B 57, 289-300 (1995)",
        ),
        Correction::By => {
            ("Benjamini and Yekutieli 2001", "Y. Benjamini and D. Yekutieli, Annals of Statistics 29, 1165-1188 (2001)")
        }
        Correction::Holm => ("Holm 1979", "S. Holm, Scandinavian Journal of Statistics 6, 65-70 (1979)"),
        Correction::MaxStatistic => {
            ("Westfall and Young 1993", "P. Westfall and S. Young, Resampling-Based Multiple Testing, Wiley (1993)")
        }
    }
}
