//! The page and the figures of a Boolean network's weights.

use super::data::{Columns, embedded};
use super::render;
use crate::Bundle;
use crate::figure::Graph;
use crate::figure::scale::short;
use crate::listing::{Listing, Threshold, Words};
use minijinja::context;
use reslink_common::{Table, printable};
use reslink_inference::weights::Weights;
use reslink_job::Weighed;
use serde_json::json;

/// The formulas leave absent links with small weights, and an exact result has no test to tell them by.
const LEAST_EXACT_WEIGHT: f64 = 0.05;

pub(crate) fn add(bundle: &mut Bundle, Weighed { weights, inputs, epsilon_estimated }: &Weighed, table: &Table) {
    let names = Vec::from_iter(weights.names.iter().map(String::as_str));
    let meaning = "weight: the chance that the source's activity adds to the target's, in units of epsilon";
    let words = Words {
        title: "The weights of the links".to_owned(),
        signs: ["above 0", "", "interval holds 0"].map(String::from),
        size: meaning.to_owned(),
        score: format!("the {meaning}"),
    };
    let threshold =
        if weights.samples > 0 { Threshold::Q(Weights::LEVEL) } else { Threshold::Score(LEAST_EXACT_WEIGHT) };
    let listing = Listing::new(table, &names, threshold, words);
    let graph = Graph::new(&listing);
    let network = graph.network();
    let nodes = Vec::from_iter(names.iter().map(|name| json!({"name": printable(name), "variables": []})));
    let about = json!({"nodes": nodes, "panels": {}, "controlsShare": true});
    let page = context! {
        inputs,
        epsilon_estimated,
        epsilon => short(weights.eps, 3),
        nodes => names.len(),
        rows => weights.samples,
        layers => weights.layers,
        warnings => weights.warnings,
        level => Weights::LEVEL,
        passing => listing.passing,
        figures => context! {links => network.svg(true), matrix => graph.matrix(true)},
        data => embedded(&[Columns { listing: &listing, further: Vec::new() }], &about),
    };
    bundle.add_text("network.svg", network.svg(false));
    bundle.add_text("matrix.svg", graph.matrix(false));
    bundle.add_text("report.html", render("weights.html", page));
}
