use reslink_common::shortened;
use reslink_inference::evaluation::Evaluation;
use reslink_job::Inferred;

pub(super) const TOP_LINKS: usize = 10;
pub(super) const LONGEST_NAME: usize = 40;

pub(super) fn inferred(inferred: &Inferred) -> String {
    let findings = &inferred.findings;
    let (nodes, rows, method) = (findings.nodes.len(), findings.rows_used, findings.method);
    let mut lines = vec![format!("{nodes} nodes, {rows} rows, method {method}"), String::new()];
    let top: Vec<_> = findings.links.iter().take(TOP_LINKS).filter(|link| link.score.is_some()).collect();
    let name = |node: usize| shortened(&findings.nodes[node].name, LONGEST_NAME);
    let width = top.iter().flat_map(|link| [link.source, link.target]).map(|node| name(node).chars().count()).max();
    let width = width.unwrap_or_default().max("source".len());
    let row = |source: &str, target: &str, cells: [String; 5], last: &str| {
        let cells = cells.map(|cell| format!("{cell:>10}")).concat();
        format!("  {source:width$}  {target:width$}{cells}  {last}").trim_end().to_owned()
    };
    lines.push(row("source", "target", ["score", "strength", "lag", "p", "q"].map(String::from), ""));
    for link in top {
        let lag = link.lag.map(|lag| lag.to_string()).unwrap_or_default();
        let cells = [number(link.score), number(link.strength), lag, number(link.p), number(link.q)];
        let mark = if link.significant == Some(true) { "significant" } else { "" };
        lines.push(row(&name(link.source), &name(link.target), cells, mark));
    }
    lines.push(String::new());
    let calls: Vec<bool> = findings.links.iter().filter_map(|link| link.significant).collect();
    if !calls.is_empty() {
        let (significant, testing) = (calls.iter().filter(|&&yes| yes).count(), findings.testing);
        let (tested, correction, level) = (calls.len(), testing.correction.title(), testing.fdr);
        lines.push(format!("{significant} of {tested} links pass {correction} at {level}"));
    }
    lines.extend(inferred.evaluation.as_ref().map(evaluation));
    lines.join("\n")
}

pub(crate) fn evaluation(evaluation: &Evaluation) -> String {
    let (links, non_links) = evaluation.class_sizes();
    let mut lines = vec![format!("The truth has {links} links among {} pairs", links + non_links)];
    for (name, area) in [("AUROC", evaluation.auroc), ("AUPRC", evaluation.auprc)] {
        lines.extend(area.map(|area| {
            format!("  {name} {:.3} (95% interval {:.3} to {:.3})", area.value, area.interval[0], area.interval[1])
        }));
    }
    lines.extend(evaluation.confusion.map(|counts| {
        let (found, wrong, missed) = (counts.true_positives, counts.false_positives, counts.false_negatives);
        format!("  significant: {found} true links found, {wrong} false, {missed} missed")
    }));
    lines.join("\n")
}

fn number(value: Option<f64>) -> String {
    match value {
        None => String::new(),
        Some(value) if value == 0.0 || (1e-3..1e3).contains(&value.abs()) => format!("{value:.4}"),
        Some(value) => format!("{value:.1e}"),
    }
}
