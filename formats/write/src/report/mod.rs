//! `report.html`: one offline page. Results go in as JSON, and the page's script sets them as text, never as markup.

mod histogram;
mod methods;

use reslink_common::{Cell, Table};
use reslink_inference::evaluation::Point;
use reslink_inference::{Findings, Link, SameStep, Support};
use reslink_job::Inferred;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// All the links of 387 nodes. A page with more opens slowly, so it gets the best of them.
const MOST_LINKS: usize = 150_000;
const MOST_TABLE_ROWS: usize = 1_000;
const MOST_CURVE_POINTS: usize = 2_000;

pub(crate) const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(include_str!("figure.js"), include_str!("plots.js"), include_str!("page.js"));

/// Links by column. Single precision is all that a page shows, but thresholds need q exactly.
#[derive(Serialize)]
struct Links<'a> {
    source: Vec<usize>,
    target: Vec<usize>,
    score: Vec<Option<f32>>,
    strength: Vec<Option<f32>>,
    low: Vec<Option<f32>>,
    high: Vec<Option<f32>>,
    subjects: Vec<Option<Support>>,
    lag: Vec<Option<usize>>,
    p: Vec<Option<f64>>,
    q: Vec<Option<f64>>,
    statistic: Vec<Option<f32>>,
    null_mean: Vec<Option<f32>>,
    null_sd: Vec<Option<f32>>,
    surrogates: Vec<Option<usize>>,
    note: Vec<Option<&'a str>>,
    /// Only where it is not `p`.
    p_predictive: Vec<Option<f64>>,
    explained_by: Vec<Option<&'a str>>,
    rows: Vec<Option<usize>>,
    truth: &'a [Option<bool>],
}

pub(crate) fn report(inferred: &Inferred, summary: &Map<String, Value>) -> Vec<u8> {
    let findings = &inferred.findings;
    let (labels, curve) = inferred.evaluation.as_ref().map_or((&[][..], &[][..]), |e| (&e.labels, &e.curve));
    let shown = &findings.links[..findings.links.len().min(MOST_LINKS)];
    let single = |of: fn(&Link) -> Option<f64>| shown.iter().map(|link| of(link).map(|value| value as f32)).collect();
    let links = Links {
        source: shown.iter().map(|link| link.source).collect(),
        target: shown.iter().map(|link| link.target).collect(),
        score: single(|link| link.score),
        strength: single(|link| link.strength),
        low: single(|link| Some(link.interval?[0])),
        high: single(|link| Some(link.interval?[1])),
        subjects: shown.iter().map(|link| link.subjects).collect(),
        lag: shown.iter().map(|link| link.lag).collect(),
        p: shown.iter().map(|link| link.p).collect(),
        q: shown.iter().map(|link| link.q).collect(),
        statistic: single(|link| link.statistic),
        null_mean: single(|link| link.null_mean),
        null_sd: single(|link| link.null_sd),
        surrogates: shown.iter().map(|link| link.surrogates).collect(),
        note: shown.iter().map(|link| link.note.as_deref()).collect(),
        p_predictive: shown.iter().map(|link| link.p_predictive.filter(|&p| Some(p) != link.p)).collect(),
        explained_by: shown.iter().map(|link| link.explained_by.as_deref()).collect(),
        rows: shown.iter().map(|link| link.rows).collect(),
        truth: &labels[..labels.len().min(MOST_LINKS)],
    };
    let rest = json!({
        "summary": summary,
        "curve": thinned(curve),
        "histogram": histogram::Histogram::new(&findings.links, labels),
        "tables": crate::diagnostics::method_tables(findings).map(|found| table(&found)).collect::<Vec<_>>(),
        "remarks": crate::remarks::remarks(findings),
        "sameStep": same_step(findings),
        "methods": methods::Methods::new(findings),
    });
    // No "<" is left that could close the script element.
    let data = serde_json::to_string(&(links, rest)).expect("all keys are strings").replace('<', "\\u003c");
    let body = include_str!("page.html");
    format!(
        "<!doctype html>\n{body}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n\"use strict\";\n{SCRIPT}</script>\n"
    )
    .into_bytes()
}

/// The best of the significant pairs.
fn same_step(findings: &Findings) -> Vec<&SameStep> {
    findings.same_step.iter().filter(|pair| pair.significant).take(MOST_TABLE_ROWS).collect()
}

/// Rates and precision, at the points where the curves have moved visibly.
fn thinned(curve: &[Point]) -> Vec<[f32; 3]> {
    let progress = |point: &Point| (point.false_positive_rate + point.true_positive_rate) / 2.0;
    let step = |point: &Point| (progress(point) * MOST_CURVE_POINTS as f64) as usize;
    let kept = curve.chunk_by(|a, b| step(a) == step(b)).filter_map(<[Point]>::last);
    kept.map(|point| [point.false_positive_rate, point.true_positive_rate, point.precision].map(|x| x as f32)).collect()
}

fn table(table: &Table) -> Value {
    let plain = |cell: &Cell| match cell {
        Cell::Empty => Value::Null,
        Cell::Flag(flag) => json!(flag),
        Cell::Count(count) => json!(count),
        Cell::Number(number) => json!(number),
        Cell::Text(text) => json!(text),
    };
    let rows: Vec<Value> = table.rows.iter().take(MOST_TABLE_ROWS).map(|row| row.iter().map(plain).collect()).collect();
    json!({"name": table.name, "columns": table.columns, "rows": rows, "total": table.rows.len()})
}
