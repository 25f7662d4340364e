//! The stage that models the targets, and the estimates that follow from all of them.

use super::briefs::Briefs;
use super::excerpt::{Excerpt, Purpose};
use super::measure::{MOST_BLOCKS, Signs};
use super::set_up::{Fitted, SetUp};
use super::target::{self, Part};
use super::verdict::Verdicts;
use super::{account, diagnostics, pieces};
use crate::method::Workings;
use crate::significance::Null;
use crate::{Estimates, Lags, Prepared, Result, Study};
use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// Targets share a task, and with it their passes over the sources, as long as that leaves so many tasks.
const MOST_TOGETHER: usize = 8;
const FEWEST_TASKS: usize = 32;
/// Less memory is soon used again, and would have to be fetched back.
const WORTH_RELEASING: u64 = 100 << 20;

/// The method has no options of its own: it takes its sizes from the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
pub struct Options {}

pub(crate) fn prepare(study: &mut Study, _: &Options) -> Result<Prepared> {
    study.choose_null(&[Null::Residual])?;
    let set_up = SetUp::new(study.clone())?;
    let rest = |fitted: Arc<Fitted>| {
        let parts = match fitted.set_up.is_long() {
            true => pieces::plan(&fitted).map(|parts| Ok(Briefs::of_parts(parts))),
            false => Plan::new(Links(Modelling::new(&fitted))),
        };
        parts.map(move |(parts, briefs)| estimates(&fitted, parts, briefs))
    };
    let expected = rest(set_up.fitted(Vec::new()));
    Ok(Prepared {
        settings: serde_json::json!(study.lags.unwrap_or(Lags::Auto)),
        plan: Plan::new(set_up).then(&expected, move |fitted| Ok(rest(fitted))),
        table_rows: 2 * study.listed_links(),
    })
}

/// What a stage needs whose tasks model a few nodes each.
pub struct Modelling {
    pub fitted: Arc<Fitted>,
    pub signs: Signs,
    /// Only a process that runs tasks lays it out.
    sample: Mutex<Option<Arc<Excerpt>>>,
}

impl Modelling {
    pub fn new(fitted: &Arc<Fitted>) -> Self {
        Self { fitted: fitted.clone(), signs: Signs::new(fitted.set_up.study.seed), sample: Mutex::default() }
    }

    pub fn sample(&self) -> Arc<Excerpt> {
        let lay_out = || Excerpt::new(&self.fitted, self.fitted.set_up.sample(), Purpose::Modelling).into();
        self.sample.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(lay_out).clone()
    }

    /// Its memory is wanted for what follows.
    pub fn drop_sample(&self) {
        self.sample.lock().unwrap_or_else(PoisonError::into_inner).take();
        if self.fitted.set_up.excerpt_bytes() > WORTH_RELEASING {
            reslink_numerics::release_freed_memory();
        }
    }

    fn node_count(&self) -> usize {
        self.fitted.set_up.study.recording.nodes.len()
    }

    fn together(&self) -> usize {
        (self.node_count() / FEWEST_TASKS).clamp(1, MOST_TOGETHER)
    }

    pub fn task_count(&self) -> usize {
        self.node_count().div_ceil(self.together())
    }

    pub fn nodes(&self, task: usize) -> Range<usize> {
        task * self.together()..self.node_count().min((task + 1) * self.together())
    }

    pub fn cost(&self, nodes: Range<usize>) -> Cost {
        let set_up = &self.fitted.set_up;
        set_up.model_cost(set_up.study.recording.nodes[nodes].iter().map(|node| node.variables.len()).sum())
    }
}

/// For a recording that is modelled whole.
struct Links(Modelling);

impl Stage for Links {
    type Part = Vec<Part>;
    type Output = (Vec<Part>, Briefs);

    fn task_count(&self) -> usize {
        self.0.task_count()
    }

    fn cost(&self, task: usize) -> Cost {
        self.0.cost(self.0.nodes(task))
    }

    fn shared_bytes(&self) -> u64 {
        self.0.fitted.set_up.excerpt_bytes()
    }

    fn run(&self, task: usize) -> Result<Vec<Part>, Fault> {
        Ok(target::examine(&self.0.sample(), self.0.nodes(task), &self.0.signs)?)
    }

    fn release(&self) {
        self.0.drop_sample();
    }

    fn combine(&self, parts: Parts<Vec<Part>>) -> Result<Self::Output, Fault> {
        Briefs::of_tasks(parts, self.task_count(), self.0.together())
    }
}

fn estimates(fitted: &Fitted, mut parts: Vec<Part>, briefs: Briefs) -> Result<Estimates, Fault> {
    let SetUp { study, window, .. } = &fitted.set_up;
    let (recording, residuals) = (&study.recording, residuals(study, &mut parts));
    let rows = parts.iter().flat_map(|part| &part.skills).map(|skill| skill.rows).max().unwrap_or(0);
    let (skills, noise_is_shared) =
        (diagnostics::skill_table(recording, &parts), parts.iter().any(|part| part.noise_is_shared));
    let verdicts = Verdicts::new(study, window, parts, briefs)?;
    if study.compact {
        reslink_numerics::release_freed_memory();
    }
    Ok(Estimates {
        warnings: diagnostics::warnings(recording, &verdicts.closest, window, study.lags, rows),
        allowances: account::allowances(fitted, noise_is_shared, &verdicts),
        cautions: diagnostics::cautions(recording, &verdicts.closest),
        account: account::account(&fitted.set_up, &verdicts, window.rows.min(MOST_BLOCKS), rows),
        tables: vec![skills, verdicts.evidence],
        variable_links: Vec::new(),
        same_step: verdicts.same_step,
        links: verdicts.links,
        all_pairs: verdicts.all_pairs,
        workings: Workings { residuals, effects: verdicts.effects, ..Workings::default() },
    })
}

/// A variable that has no model, or whose residuals were not kept, has none.
fn residuals(study: &Study, parts: &mut [Part]) -> Arc<[Vec<f32>]> {
    let own = |part: &mut Part| std::mem::take(&mut part.residuals).into_iter().chain(std::iter::repeat(Vec::new()));
    study.recording.nodes.iter().zip(parts).flat_map(|(node, part)| own(part).take(node.variables.len())).collect()
}
