use crate::Bundle;
use crate::diagnostics::method_tables;
use crate::figure::evaluation::curves;
use crate::graphml::graphml;
use crate::pairs::pairs_parquet;
use crate::report;
use crate::table::ROWS_AT_ONCE;
use reslink_common::{Cell, Table};
use reslink_inference::evaluation::Evaluation;
use reslink_inference::{Findings, Link, SameStep};
use reslink_job::Inferred;
use reslink_numerics::map;
use serde_json::{Map, Value, json};
use std::borrow::Cow;

/// All files of an analysis.
pub fn inferred_bundle(inferred: &Inferred) -> Bundle {
    let mut bundle = Bundle { summary: inferred_summary(inferred), files: Vec::new() };
    let tables = inferred_tables(inferred);
    tables.iter().for_each(|table| bundle.add_table(table));
    let Findings { all_pairs, nodes, .. } = &inferred.findings;
    bundle.files.extend(all_pairs.as_ref().map(|all| ("pairs.parquet".to_owned(), pairs_parquet(all, nodes))));
    bundle.files.push(("network.graphml".to_owned(), graphml(&inferred.findings)));
    report::inferred::add(&mut bundle, inferred, &tables);
    // They are listed where a later evaluation would put them.
    bundle.files[1..].sort_by_key(|(name, _)| !name.starts_with("roc."));
    bundle
}

/// The finding, the network and the best links, as HTML without scripts, for a notebook.
pub fn inferred_card(inferred: &Inferred) -> String {
    report::inferred::card(inferred, &links_table(&inferred.findings, &inferred.findings.links))
}

/// The fields of `summary.json` that describe the analysis.
pub fn inferred_summary(inferred: &Inferred) -> Map<String, Value> {
    let findings = &inferred.findings;
    let mut bundle = Bundle::default();
    inferred.evaluation.iter().for_each(|evaluation| bundle.add_fields(evaluation_fields(evaluation)));
    bundle.add_fields(json!({
        "inputs": inferred.inputs,
        "input_digest": inferred.input_digest,
        "rows_read": findings.rows_read,
        "rows_used": findings.rows_used,
        "rows_fitted": findings.account.rows_fitted,
        "trials": findings.trials,
        "sampling_interval": findings.interval,
        "time_step": findings.step,
        "method": findings.method,
        "seed": findings.seed,
        "settings": findings.account.settings,
        "null": findings.null,
        "testing": findings.testing,
        "links": findings.nodes.len() * findings.nodes.len().saturating_sub(1),
        "links_tested": findings.tested(),
        "links_significant": findings.significant(),
        "same_step_significant": findings.same_step.iter().filter(|pair| pair.significant).count(),
        "answers": findings.answers,
        "allowed_for": findings.allowed_for(),
        "warnings": inferred.warnings().collect::<Vec<_>>(),
        "nodes": findings.nodes,
    }));
    if findings.all_pairs.is_some() {
        bundle.add_fields(json!({"links_listed": findings.links.len()}));
    }
    if !findings.subjects.is_empty() {
        let described = |(name, own): &(String, Findings)| {
            let significant = own.significant();
            json!({"name": name, "nodes": own.nodes.len(), "rows_used": own.rows_used, "links_significant": significant, "settings": own.account.settings})
        };
        bundle.add_fields(json!({"subjects": Vec::from_iter(findings.subjects.iter().map(described))}));
    }
    bundle.summary
}

/// The links, the curve and the same-step pairs if there are any, and the tables of the method and of further questions.
pub fn inferred_tables(inferred: &Inferred) -> Vec<Cow<'_, Table>> {
    let mut tables = tables(&inferred.findings);
    tables.splice(1..1, inferred.evaluation.as_ref().and_then(curve_table).map(Cow::Owned));
    tables
}

fn tables(findings: &Findings) -> Vec<Cow<'_, Table>> {
    let made = [links_table(findings, &findings.links)].into_iter().chain(same_step_table(findings));
    let made = made.chain(windows_table(findings)).chain(subjects_tables(findings));
    made.map(Cow::Owned).chain(method_tables(findings)).collect()
}

/// Each kind of table that subjects have, with all their rows.
fn subjects_tables(findings: &Findings) -> Vec<Table> {
    let mut joined = Vec::<Table>::new();
    for (subject, own) in &findings.subjects {
        for table in tables(own) {
            let (name, columns) =
                (format!("subject_{}", table.name), [&["subject".to_owned()], &table.columns[..]].concat());
            let at = joined.iter().position(|known| known.name == name);
            let at = at.unwrap_or_else(|| (joined.len(), joined.push(Table { name, columns, rows: Vec::new() })).0);
            joined[at].rows.extend(table.rows.iter().map(|row| [&[subject.as_str().into()], &row[..]].concat()));
        }
    }
    joined
}

fn windows_table(findings: &Findings) -> Option<Table> {
    let mut all = Table::new("windows", &[]);
    for window in &findings.windows {
        let (own, ends) = (links_table(findings, &window.links), [window.rows.start, window.rows.end]);
        let times = ends.map(|row| findings.step.map(|step| step.times(row as f64).size).into());
        all.columns =
            [&["start", "end"].map(String::from), &own.columns[..], &["start_time", "end_time"].map(String::from)]
                .concat();
        all.rows.extend(own.rows.iter().map(|row| [&ends.map(Cell::from), &row[..], &times].concat()));
    }
    (!findings.windows.is_empty()).then_some(all)
}

fn links_table(findings: &Findings, links: &[Link]) -> Table {
    let columns = "source,target,score,strength,lag,p,q,significant,statistic,null_mean,null_sd,surrogates,note,\
                   p_predictive,explained_by,rows,low,high,lag_time";
    let mut columns = Vec::from_iter(columns.split(','));
    if !findings.subjects.is_empty() {
        columns.extend(["subjects", "subjects_significant", "sign_agreement"]);
    }
    let names = names(findings);
    let row = |link: &Link| -> Vec<Cell> {
        let mut cells = vec![
            names[link.source].clone(),
            names[link.target].clone(),
            link.score.into(),
            link.strength.into(),
            link.lag.into(),
            link.p.into(),
            link.q.into(),
            link.significant.into(),
            link.statistic.into(),
            link.null_mean.into(),
            link.null_sd.into(),
            link.surrogates.into(),
            link.note.as_deref().into(),
            link.p_predictive.into(),
            link.explained_by.as_deref().into(),
            link.rows.into(),
            link.interval.map(|ends| ends[0]).into(),
            link.interval.map(|ends| ends[1]).into(),
            findings.lag_time(link).map(|time| time.size).into(),
        ];
        cells.extend(
            link.subjects.iter().flat_map(|of| [of.recorded.into(), of.significant.into(), of.sign_agreement.into()]),
        );
        cells
    };
    let rows = map(links.chunks(ROWS_AT_ONCE), |some| Vec::from_iter(some.iter().map(row)));
    Table { rows: rows.into_iter().flatten().collect(), ..Table::new("links", &columns) }
}

fn names(findings: &Findings) -> Vec<Cell> {
    findings.nodes.iter().map(|node| node.name.as_str().into()).collect()
}

fn same_step_table(findings: &Findings) -> Option<Table> {
    let names = names(findings);
    let row = |&SameStep { a, b, strength, p, q, significant, driver }| {
        let direction = driver.map(|driver| if driver == a { "a_to_b" } else { "b_to_a" });
        vec![
            names[a].clone(),
            names[b].clone(),
            strength.into(),
            p.into(),
            q.into(),
            significant.into(),
            direction.into(),
        ]
    };
    let columns = ["a", "b", "strength", "p", "q", "significant", "direction"];
    let table = Table { rows: findings.same_step.iter().map(row).collect(), ..Table::new("same_step", &columns) };
    (!table.rows.is_empty()).then_some(table)
}

/// The areas and counts for a summary, and `roc.csv` and its figure if there is a curve.
pub fn evaluation_bundle(evaluation: &Evaluation) -> Bundle {
    let mut bundle = Bundle::default();
    bundle.add_fields(evaluation_fields(evaluation));
    curve_table(evaluation).inspect(|curve| bundle.add_table(curve));
    curves(evaluation, None).into_iter().for_each(|svg| bundle.add_text("roc.svg", svg));
    bundle
}

pub fn evaluation_fields(evaluation: &Evaluation) -> Value {
    let (true_links, non_links) = evaluation.class_sizes();
    json!({
        "auroc": evaluation.auroc.map(|area| area.value),
        "auroc_interval": evaluation.auroc.map(|area| area.interval),
        "auprc": evaluation.auprc.map(|area| area.value),
        "auprc_interval": evaluation.auprc.map(|area| area.interval),
        "true_links": true_links,
        "non_links": non_links,
        "confusion": evaluation.confusion,
        "warnings": evaluation.warnings,
    })
}

/// The rows of `roc.csv`, if there is a curve.
pub fn curve_table(evaluation: &Evaluation) -> Option<Table> {
    let mut curve = Table::new("roc", &["threshold", "fpr", "tpr", "precision"]);
    curve.rows.push(vec![Cell::Empty, 0.0.into(), 0.0.into(), Cell::Empty]);
    curve.rows.extend(evaluation.curve.iter().map(|point| {
        let rates = [point.false_positive_rate, point.true_positive_rate, point.precision];
        [point.threshold.into()].into_iter().chain(rates.map(Cell::from)).collect()
    }));
    (!evaluation.curve.is_empty()).then_some(curve)
}
