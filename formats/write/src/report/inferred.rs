//! The page and the figures of an inference.

use super::data::{Columns, Plain, embedded};
use super::finding::{Finding, weighs_rivals};
use super::methods::Methods;
use super::render;
use crate::Bundle;
use crate::figure::chart::Panel;
use crate::figure::scale::{short, text};
use crate::figure::study::{self, Ends, View};
use crate::figure::{Graph, Sheet, evaluation, slots};
use crate::listing::{Listing, Pair, Threshold, Words, column};
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::context;
use reslink_common::{Table, printable};
use reslink_inference::{Findings, Link};
use reslink_job::Inferred;
use reslink_job::sweep::Histogram;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The tables that have a test for each pair. The first three are also drawn as networks.
const TESTED: [&str; 5] = ["links", "same_step", "contrast", "changes", "bands"];
const DRAWN: usize = 3;
/// Their rows are in the views, and not under the diagnostics.
const PLOTTED: [&str; 3] = ["roc", "windows", "spectrum"];
const MOST_DIAGNOSTIC_ROWS: usize = 1000;
const TRACED_ROWS: usize = 300;
const CARD_ROWS: usize = 10;
const MOST_VIEWED: usize = 1000;

/// Adds the figures and `report.html`. `tables` are those of the result.
pub(crate) fn add(bundle: &mut Bundle, inferred: &Inferred, tables: &[Cow<Table>]) {
    let (findings, names) = (&inferred.findings, names(&inferred.findings));
    let tested = TESTED.iter().filter_map(|name| tables.iter().find(|table| table.name == *name));
    let listings = Vec::from_iter(tested.map(|table| listing(findings, table, &names)));
    let (mut figures, links) = (BTreeMap::<String, String>::new(), &listings[0]);
    for listing in listings.iter().filter(|listing| TESTED[..DRAWN].contains(&listing.name())) {
        let graph = Graph::new(listing);
        let network = graph.network();
        figures.insert(listing.name().to_owned(), network.svg(true));
        if listing.name() == "links" {
            figures.insert("matrix".to_owned(), graph.matrix(true));
            bundle.add_text("network.svg", network.svg(false));
            bundle.add_text("matrix.svg", graph.matrix(false));
        }
    }
    if let Some(curves) = inferred.evaluation.as_ref().and_then(|own| evaluation::curves(own, Some(links))) {
        figures.insert("roc".to_owned(), curves.clone());
        bundle.add_text("roc.svg", curves);
    }
    figures.extend(histogram(inferred).map(|svg| ("scores".to_owned(), svg)));
    let longest = findings.excerpt.iter().flat_map(|excerpt| &excerpt.runs).map(|run| run.len().min(TRACED_ROWS)).max();
    if let Some(rows) = longest {
        figures.extend([
            ("response".to_owned(), slots::response()),
            ("traces".to_owned(), slots::traces(rows, findings.step)),
        ]);
    }
    let mut panels = Map::new();
    for Viewed { name, links, passing, view } in views(findings, &listings) {
        figures.insert(name.to_owned(), view.overview(passing));
        let keyed = links
            .iter()
            .zip(view.each())
            .filter_map(|([source, target], svg)| Some((format!("{source} {target}"), svg?.into())));
        panels.insert(name.to_owned(), Value::Object(keyed.collect()));
    }

    let mut columns = Vec::from_iter(listings.iter().map(|listing| Columns { listing, further: Vec::new() }));
    columns[0].further = further_columns(inferred, links);
    let about = json!({
        "nodes": nodes(findings),
        "step": findings.step.map(|step| json!({"size": step.size, "unit": step.unit.map(|unit| unit.name())})),
        "excerpt": findings.excerpt,
        "tracedRows": longest,
        "panels": panels,
        "diagnostics": Vec::from_iter(tables.iter().filter_map(|table| diagnostic(table))),
        "strength": findings.account.strength,
        "weighsRivals": weighs_rivals(findings),
        "controlsShare": findings.testing.correction.pools_links(),
        "classes": inferred.evaluation.as_ref().map(|own| own.class_sizes()),
    });
    let mut settings = bundle.summary.clone();
    settings.retain(|name, _| !["nodes", "warnings"].contains(&name.as_str()));
    let page = context! {
        finding => Finding::new(inferred),
        methods => Methods::new(inferred),
        inputs => inferred.inputs,
        account => findings.account,
        conditions => conditions(findings),
        listed => Vec::from_iter(listings.iter().map(Listing::name)),
        is_compact => findings.all_pairs.is_some(),
        subjects => bundle.summary.get("subjects"),
        settings => format!("{:#}", Value::Object(settings)),
        data => embedded(&columns, &about),
        figures,
    };
    bundle.add_text("report.html", render("inferred.html", page));
}

pub(crate) fn card(inferred: &Inferred, links: &Table) -> String {
    let names = names(&inferred.findings);
    let listing = listing(&inferred.findings, links, &names);
    let header = ["source", "target", "strength", "low", "high", "lag", "p", "q"];
    let places = Vec::from_iter(header.iter().filter_map(|name| column(links, &[name])));
    let best = listing.pairs.iter().filter(|pair| pair.passes).take(CARD_ROWS);
    let rows = best.map(|pair| Vec::from_iter(places.iter().map(|&at| shown(&links.rows[pair.row][at]))));
    // As a picture, it shares no names of markers with the other figures of a notebook.
    let network = BASE64_STANDARD.encode(Graph::new(&listing).network().svg(false));
    render(
        "card.html",
        context! {finding => Finding::new(inferred), network, header, rows => Vec::from_iter(rows), passing => listing.passing},
    )
}

fn shown(cell: &reslink_common::Cell) -> String {
    if let reslink_common::Cell::Number(number) = cell { short(*number, 3) } else { text(cell) }
}

fn names(findings: &Findings) -> Vec<&str> {
    findings.nodes.iter().map(|node| node.name.as_str()).collect()
}

/// A stored result of an earlier release does not name them.
fn conditions(findings: &Findings) -> [&str; 2] {
    if let [a, b] = &findings.conditions[..] { [a, b] } else { ["the first", "the second"] }
}

fn listing<'a>(findings: &Findings, table: &'a Table, names: &'a [&'a str]) -> Listing<'a> {
    let (account, signs) = (&findings.account, ["positive", "negative", "no clear sign"]);
    let has_strengths = findings.links.iter().any(|link| link.strength.is_some());
    let words = |title: &str, signs: [&str; 3], size: &str| Words {
        title: title.to_owned(),
        signs: signs.map(String::from),
        size: size.to_owned(),
        score: account.score.clone(),
    };
    let words = match (table.name.as_str(), conditions(findings)) {
        ("same_step", _) => words("Pairs that move together within a time step", signs, "a partial correlation"),
        ("contrast", [a, b]) => words(
            &format!("Links that differ between {a} and {b}"),
            [&format!("more positive in {a}"), &format!("more positive in {b}"), signs[2]],
            "the difference in strength",
        ),
        _ if has_strengths => words("Who drives whom", signs, &account.strength),
        _ => words("Who drives whom", ["", "", "link"], &account.score),
    };
    let threshold = match findings.null {
        None if table.name == "links" => {
            Threshold::among_scores(&Vec::from_iter(findings.links.iter().filter_map(|link| link.score)), names.len())
        }
        _ => Threshold::Q(findings.testing.fdr),
    };
    let (listing, ordered) = (Listing::new(table, names, threshold, words), names.len() * (names.len() - 1));
    match table.name.as_str() {
        "links" => listing.among(ordered),
        "same_step" if findings.all_pairs.is_some() => listing.among(ordered / 2),
        _ => listing,
    }
}

struct Viewed {
    name: &'static str,
    /// The ends of the pairs that it was asked for, of which so many pass a test.
    links: Vec<[usize; 2]>,
    passing: usize,
    view: View,
}

fn views(findings: &Findings, listings: &[Listing]) -> Vec<Viewed> {
    type Draw = fn(&Findings, &[Ends]) -> Option<View>;
    let views: [(_, _, Draw); 3] = [
        ("windows", "changes", study::windows),
        ("spectra", "bands", study::spectra),
        ("subjects", "contrast", study::subjects),
    ];
    let view = |(name, tests, draw): (_, &str, Draw)| {
        // The pairs that pass the question's own test come first, and then the links.
        let own = listings.iter().filter(|listing| listing.name() == tests).chain(&listings[..1]);
        let passing = own.flat_map(|listing| listing.pairs.iter().filter(|pair| pair.passes));
        let (mut seen, mut links) = (HashSet::new(), Vec::new());
        let mut add = |pairs: &mut dyn Iterator<Item = &Pair>| {
            links.extend(pairs.map(|pair| pair.ends).filter(|&ends| seen.insert(ends)).take(MOST_VIEWED));
            links.len()
        };
        let (passing, _) = (add(&mut { passing }), add(&mut listings[0].pairs.iter()));
        let view = draw(findings, &Vec::from_iter(links.iter().map(|ends| ends.map(|node| listings[0].names[node]))))?;
        Some(Viewed { name, links, passing, view })
    };
    views.into_iter().filter_map(view).collect()
}

fn further_columns(inferred: &Inferred, listing: &Listing) -> Vec<(&'static str, Value)> {
    let links = || listing.pairs.iter().map(|pair| &inferred.findings.links[pair.row]);
    let rivals = links().enumerate().filter(|(_, link)| !link.rivals.is_empty());
    let rivals = rivals.map(|(at, link)| (at.to_string(), link.rivals.iter().map(|rival| printable(rival)).collect()));
    let deviations = |link: &Link| Some(((link.statistic? - link.null_mean?) / link.null_sd? * 10.0).round() / 10.0);
    let truth = inferred
        .evaluation
        .as_ref()
        .map(|own| ("truth", listing.pairs.iter().map(|pair| own.labels[pair.row]).collect()));
    [("rivals", Value::Object(rivals.collect())), ("deviations", links().map(deviations).collect())]
        .into_iter()
        .chain(truth)
        .collect()
}

fn nodes(findings: &Findings) -> Vec<Value> {
    let (places, mut cautions) =
        (HashMap::<&String, usize>::from_iter(findings.variables.iter().zip(0..)), HashMap::new());
    findings
        .cautions
        .iter()
        .for_each(|own| cautions.entry(&own.node).or_insert_with(Vec::new).push(printable(&own.text)));
    let node = |node: &reslink_common::Group| {
        let variables = node.variables.iter().map(|name| json!({"name": printable(name), "place": places.get(name)}));
        json!({"name": printable(&node.name), "variables": Vec::from_iter(variables), "cautions": cautions.get(&node.name)})
    };
    findings.nodes.iter().map(node).collect()
}

/// Of the scores of true links and of non-links, or without a truth of the significant pairs and the others.
fn histogram(Inferred { findings, evaluation: truth, .. }: &Inferred) -> Option<String> {
    let scores = |class: bool| {
        let label = |(at, link): &(usize, &Link)| {
            truth.as_ref().map_or(Some(link.significant == Some(true)), |own| own.labels[*at])
        };
        let members = findings.links.iter().enumerate().filter(|link| label(link) == Some(class));
        Vec::from_iter(members.filter_map(|(_, link)| Some(link.score? as f32)))
    };
    let (links, others) = (scores(true), scores(false));
    let panel = evaluation::histogram(Panel::sized([560.0, 200.0], "", ""), &Histogram::new(&links, &others)?);
    let names = if truth.is_some() { ["true links", "non-links"] } else { ["significant", "other pairs"] };
    let names = [format!("{} ({})", names[0], links.len()), format!("{} ({})", names[1], others.len())];
    let sheet = Sheet::grid("The distribution of scores", &evaluation::classes(&names[0], &names[1]), 1, &[panel]);
    Some(sheet.noting(&format!("The score is {}.", findings.account.score)).svg())
}

/// Of a table that has no view of its own.
fn diagnostic(table: &Table) -> Option<Value> {
    let name = table.name.as_str();
    if TESTED.contains(&name) || PLOTTED.contains(&name) || name.starts_with("subject_") {
        return None;
    }
    let rows = table.rows.iter().take(MOST_DIAGNOSTIC_ROWS);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(|cell| Plain(cell, false)))));
    Some(json!({"name": name, "header": table.columns, "rows": rows, "total": table.rows.len()}))
}
