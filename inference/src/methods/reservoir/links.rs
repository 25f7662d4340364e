//! The stage that tests and ranks the links.

use super::association::MEASURES;
use super::set_up::{Fitted, SetUp};
use super::verdicts::Verdicts;
use super::{account, diagnostics, target};
use crate::method::Workings;
use crate::significance::Null;
use crate::{Estimates, Lags, Prepared, Result, Study};
use reslink_common::Matrix;
use reslink_tasks::{Cost, Fault, Plan, Stage};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The method has no options of its own: it takes its sizes from the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
pub struct Options {}

pub(crate) fn prepare(study: &mut Study, _: &Options) -> Result<Prepared> {
    study.choose_null(&[Null::Residual])?;
    let set_up = SetUp::new(study.clone())?;
    let expected = Plan::new(Links(set_up.fitted(Vec::new())));
    let plan = Plan::new(set_up).then(&expected, |fitted| Ok(Plan::new(Links(fitted))));
    Ok(Prepared {
        settings: serde_json::json!(study.lags.unwrap_or(Lags::Auto)),
        plan,
        table_rows: 2 * study.recording.link_count(),
    })
}

/// A task for each measure of association, which only the ranking reads, and then one for each target.
struct Links(Fitted);

#[derive(Serialize, Deserialize)]
enum Part {
    Association(Matrix),
    Target(target::Part),
}

impl Stage for Links {
    type Part = Part;
    type Output = Estimates;

    fn task_count(&self) -> usize {
        MEASURES.len() + self.0.set_up.study.recording.nodes.len()
    }

    fn cost(&self, task: usize) -> Cost {
        match MEASURES.get(task) {
            Some(measure) => measure.cost(&self.0.set_up.study.recording),
            None => self.0.target_cost(task - MEASURES.len()),
        }
    }

    fn shared_bytes(&self) -> u64 {
        self.0.shared_bytes()
    }

    fn run(&self, task: usize) -> Result<Part, Fault> {
        let SetUp { study, window, .. } = &self.0.set_up;
        Ok(match MEASURES.get(task) {
            Some(measure) => Part::Association(measure.of(&study.recording, window.first)?),
            None => Part::Target(target::examine(&self.0.ground(task - MEASURES.len()), study, task - MEASURES.len())?),
        })
    }

    fn combine(&self, results: Vec<Part>) -> Result<Estimates, Fault> {
        let (mut measures, mut parts) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Part::Association(measure) => measures.push(measure),
                Part::Target(part) => parts.push(part),
            }
        }
        let SetUp { study, window, .. } = &self.0.set_up;
        let (recording, association) = (&study.recording, measures.into_iter().sum::<Matrix>());
        let correlation = crate::dependence::correlation(recording);
        let verdicts = Verdicts::new(study, &parts, &correlation, &association)?;
        let rows = parts.iter().flat_map(|part| &part.skills).map(|skill| skill.rows).max().unwrap_or(0);
        let evidence = diagnostics::evidence_table(recording, &parts, &verdicts, &association);
        Ok(Estimates {
            tables: vec![diagnostics::skill_table(recording, &parts), evidence],
            warnings: diagnostics::warnings(recording, &correlation, window, study.lags, rows),
            allowances: account::allowances(&self.0, &parts, &verdicts),
            account: account::account(window, &verdicts, &study.testing, self.0.set_up.blocks(), rows),
            variable_links: Vec::new(),
            same_step: verdicts.same_step,
            links: verdicts.links,
            workings: Workings {
                residuals: residuals(study, parts),
                effects: Some(verdicts.effects),
                ..Workings::default()
            },
        })
    }
}

/// A variable that has no model, or whose residuals were not kept, has none.
fn residuals(study: &Study, parts: Vec<target::Part>) -> Arc<[Vec<f32>]> {
    let nodes = study.recording.nodes.iter().zip(parts);
    nodes
        .flat_map(|(node, part)| {
            part.residuals.into_iter().chain(std::iter::repeat(Vec::new())).take(node.variables.len())
        })
        .collect()
}
