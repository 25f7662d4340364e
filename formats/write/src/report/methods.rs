use reslink_inference::Findings;
use reslink_inference::significance::Correction;
use serde::Serialize;

const SEQUENTIAL: &str = "J. Besag and P. Clifford, Biometrika 78, 301 (1991)";

/// A methods section that can go into a paper.
#[derive(Serialize)]
pub(super) struct Methods {
    paragraph: String,
    citations: Vec<String>,
}

impl Methods {
    pub fn new(findings: &Findings) -> Self {
        let Findings { testing, account, rows_used, trials, method, .. } = findings;
        let (nodes, version, seed) = (findings.nodes.len(), env!("CARGO_PKG_VERSION"), findings.seed.0);
        let trials = if *trials > 1 { format!(" in {trials} trials") } else { String::new() };
        let trials = findings
            .step
            .filter(|step| step.unit.is_some())
            .map_or(trials.clone(), |step| format!(" at intervals of {step}{trials}"));
        let mut citations = account.citations.clone();
        let mut sentences = vec![
            format!(
                "Directed links among {nodes} nodes were inferred from {rows_used} time points{trials} with reslink \
                 {version} (method {method}, seed {seed})."
            ),
            account.paragraph.clone(),
        ];
        let forbidden = findings.links.iter().filter(|link| link.is_forbidden()).count();
        sentences.extend(
            (forbidden > 0)
                .then(|| format!("Of the ordered pairs, {forbidden} were ruled out beforehand and not tested.")),
        );
        let unsaid = findings.allowances.iter().filter(|&clause| !account.paragraph.contains(clause));
        let unsaid = Vec::from_iter(unsaid.map(String::as_str));
        if !unsaid.is_empty() {
            sentences.push(format!("The following was found and allowed for: {}.", unsaid.join("; ")));
        }
        if let Some(most) = findings.links.iter().filter_map(|link| link.surrogates).max() {
            sentences.push(if testing.sequential {
                citations.push(SEQUENTIAL.to_owned());
                format!("Surrogates were drawn sequentially, up to {most} for a link.")
            } else {
                format!("Each link had {most} surrogates.")
            });
        }
        let calls: Vec<bool> = findings.links.iter().filter_map(|link| link.significant).collect();
        if !calls.is_empty() {
            let (tested, passed) = (calls.len(), calls.iter().filter(|&&passed| passed).count());
            let (correction, level) = (testing.correction.title(), testing.fdr);
            sentences.push(format!("Of {tested} links tested, {passed} passed {correction} at {level}."));
            sentences.push(meaning(findings).to_owned());
            citations.push(source_of(testing.correction).to_owned());
        }
        citations.sort();
        citations.dedup();
        Self { paragraph: sentences.join(" "), citations }
    }
}

fn meaning(findings: &Findings) -> &'static str {
    if findings.links.iter().any(|link| link.p_predictive.is_some() && link.p_predictive != link.p) {
        "A link means that the source helps to predict the target, and that none of the rival explanations tested \
         accounts for it; it need not be anatomical."
    } else {
        "A link means that the source helps to predict the target; it need not be anatomical."
    }
}

fn source_of(correction: Correction) -> &'static str {
    match correction {
        Correction::Bh => "Y. Benjamini and Y. Hochberg, Journal of the Royal Statistical Society B 57, 289 (1995)",
        Correction::By => "Y. Benjamini and D. Yekutieli, Annals of Statistics 29, 1165 (2001)",
        Correction::Holm => "S. Holm, Scandinavian Journal of Statistics 6, 65 (1979)",
        Correction::MaxStatistic => "P. Westfall and S. Young, Resampling-Based Multiple Testing (Wiley, 1993)",
    }
}
