//! `infer`, `evaluate` and `demo`, through the built command.

mod adjustments;
mod evaluation;
mod folders;
mod frame;
mod inputs;
mod knowledge;
mod report;
mod running;
mod statistics;
mod studies;
#[path = "../support/mod.rs"]
mod support;

use support::{Row, Scratch};

const METHODS: [&str; 4] = ["reservoir", "jacobian", "granger", "te"];

/// Infers from `columns`, and returns the links and what went to stderr.
fn infer(columns: &[(String, Vec<f64>)], options: &str) -> (Vec<Row>, String) {
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", columns);
    let (_, stderr) = scratch.run(&format!("infer series.csv --out out {options}"));
    (scratch.rows("out/links.csv"), stderr)
}

/// The significant links as `source>target`, sorted.
fn significant(links: &[Row]) -> Vec<String> {
    let passed = links.iter().filter(|link| link["significant"] == "true");
    let mut names: Vec<String> = passed.map(|link| format!("{}>{}", link["source"], link["target"])).collect();
    names.sort();
    names
}

fn link<'a>(links: &'a [Row], source: &str, target: &str) -> &'a Row {
    links.iter().find(|link| link["source"] == source && link["target"] == target).unwrap()
}

fn number(link: &Row, column: &str) -> f64 {
    link[column].parse().unwrap()
}
