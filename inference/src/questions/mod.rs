//! What a study asks beyond one network from one recording.
//!
//! What is `asked` becomes sets of rows and bands of frequency. Once the links are known, a `refit` measures each one
//! in each set of rows, which gives a `contrast` of two conditions and links in `windows`. The `spectrum` comes from one
//! `autoregression`, by the measure of `geweke`. Several `subjects` are analysed apart and then tested together.

mod asked;
mod autoregression;
mod contrast;
mod geweke;
mod refit;
mod spectrum;
mod subjects;
mod windows;

pub use asked::{Asked, Band, Questions, Rows};
pub use subjects::Subject;

use crate::method::Workings;
use crate::{Findings, Link, Study};
use reslink_common::{Cell, Table};
use reslink_tasks::Plan;
use std::collections::HashMap;
use std::sync::Arc;

/// One recording's findings, with what further questions need.
#[derive(Clone)]
pub(crate) struct Examined {
    pub findings: Findings,
    /// Its recording is the adjusted one.
    pub study: Study,
    pub workings: Workings,
    /// For each of the links, once conditions have been compared.
    differences: Vec<Option<contrast::Difference>>,
}

/// A stage that answers a question. Without findings, it only stands in for its costs.
type Step = fn(&Study, &Questions, Option<Arc<Examined>>) -> Plan<Option<Examined>>;

impl Examined {
    pub fn new(findings: Findings, study: Study, workings: Workings) -> Self {
        Self { findings, study, workings, differences: Vec::new() }
    }

    /// For each node of the findings, its place in the recording if it is testable.
    fn places(&self) -> Vec<Option<usize>> {
        let places: HashMap<&String, usize> =
            self.study.recording.nodes.iter().map(|node| &node.name).zip(0..).collect();
        self.findings.nodes.iter().map(|node| places.get(&node.name).copied()).collect()
    }
}

impl Questions {
    /// Adds a stage for each question to the plan of `study`.
    pub(crate) fn follow(&self, mut plan: Plan<Examined>, study: &Study) -> Plan<Examined> {
        let steps: [(bool, Step); 3] = [
            (!self.conditions.is_empty(), contrast::plan),
            (!self.windows.is_empty(), windows::plan),
            (self.spectrum, spectrum::plan),
        ];
        for (_, step) in steps.into_iter().filter(|(asked, _)| *asked && study.recording.link_count() > 0) {
            let questions = self.clone();
            let next = move |known: Examined| Ok(step(&known.study.clone(), &questions, Some(known.into())));
            plan = plan.then(&step(study, self, None), next).map(|found| Ok(found.expect("findings were given")));
        }
        plan
    }
}

impl Findings {
    /// Records the answer to a question, and how it was found.
    fn add_answer(&mut self, answer: String, method: &str, citations: &[&str]) {
        self.answers.push(answer);
        self.account.paragraph = format!("{} {method}", self.account.paragraph);
        self.account.citations.extend(citations.iter().map(|&citation| citation.to_owned()));
    }

    fn ends(&self, link: &Link) -> [Cell; 2] {
        [link.source, link.target].map(|node| self.nodes[node].name.as_str().into())
    }

    /// Adds a table of tests, best first, each of some cells and a p-value. Returns how many pass.
    fn add_tests(&mut self, name: &str, columns: &[&str], mut tests: Vec<(Vec<Cell>, f64)>) -> String {
        tests.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (q, level) =
            (self.testing.correction.adjust(&Vec::from_iter(tests.iter().map(|test| test.1))), self.testing.fdr);
        let passed = format!("{} of {}", q.iter().filter(|&&q| q <= level).count(), q.len());
        let row =
            |((cells, p), q): ((Vec<Cell>, f64), f64)| [cells, vec![p.into(), q.into(), (q <= level).into()]].concat();
        let rows = tests.into_iter().zip(q).map(row).collect();
        self.tables.push(Table { rows, ..Table::new(name, &[columns, &["p", "q", "significant"]].concat()) });
        passed
    }
}
