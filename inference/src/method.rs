//! What every method is given, and what it gives back.

use crate::methods::reservoir::Effects;
use crate::significance::{Evidence, Null, Testing, limit_surrogates};
use crate::{AllPairs, Error, Forbidden, Lags, Result};
use reslink_common::{Gaps, Recording, Seed, Span, Table};
use reslink_tasks::Plan;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// For each target of a compact result.
const USUALLY_LISTED: usize = 20;

/// A method whose settings are resolved and checked. Every process of a job prepares it, and so do dry runs, so that
/// runs no model. What has to be learnt from the data is learnt in a stage of the plan.
pub struct Prepared {
    /// The method's own settings and its lags, with every default filled in. Equal settings must give equal results.
    pub settings: serde_json::Value,
    pub plan: Plan<Estimates>,
    /// About how many rows its own tables will have.
    pub table_rows: usize,
}

/// The data and the settings that all methods share.
#[derive(Clone, Debug)]
pub struct Study {
    /// At least two nodes, and no variable that is constant or a linear function of others.
    pub recording: Arc<Recording>,
    /// The cells of the recording that were filled in. They may serve as conditions, but never as what is predicted.
    pub gaps: Arc<Gaps>,
    /// Why each node that the recording lacks is untestable.
    pub left_out: Arc<[String]>,
    /// The time between rows.
    pub step: Option<Span>,
    /// A method need not test these pairs, and no model should use them. What it says of them is dropped.
    pub forbidden: Arc<Forbidden>,
    pub lags: Option<Lags>,
    pub null: Option<Null>,
    pub testing: Testing,
    pub seed: Seed,
    /// Whether links will be compared between rows, for which a method may keep its residuals.
    pub compares: bool,
    /// Whether its effects will be pooled with other subjects', so that the faint ones matter too.
    pub in_group: bool,
    /// Whether only the likelier links are listed, and all pairs are kept as [`AllPairs`].
    pub compact: bool,
}

impl Study {
    /// About how many.
    pub fn listed_links(&self) -> usize {
        self.recording.link_count().min(if self.compact {
            USUALLY_LISTED * self.recording.nodes.len()
        } else {
            usize::MAX
        })
    }

    /// Settles the null model: the user's if it is among `offered`, or else by default the first of them.
    pub fn choose_null(&mut self, offered: &[Null]) -> Result<Null> {
        let null = *self.null.get_or_insert(offered[0]);
        if !offered.contains(&null) {
            let names: Vec<String> = offered.iter().map(Null::to_string).collect();
            return Err(Error::setting("null", format!("this method takes {}, not {null}", names.join(", "))));
        }
        limit_surrogates(null, &self.recording, &mut self.testing)?;
        Ok(null)
    }
}

/// What a method found.
#[derive(Clone, Debug, Default)]
pub struct Estimates {
    /// In any order. A pair that is left out is reported as not computed.
    pub links: Vec<Estimate>,
    /// In a compact study.
    pub all_pairs: Option<AllPairs>,
    pub variable_links: Vec<VariableLink>,
    pub same_step: Vec<SameStep>,
    /// What the method found in the recording and allowed for, each as a clause such as "all nodes share some of their noise".
    pub allowances: Vec<String>,
    pub cautions: Vec<Caution>,
    /// Diagnostics and details, each written to a file of its own.
    pub tables: Vec<Table>,
    pub warnings: Vec<String>,
    pub account: Account,
    pub(crate) workings: Workings,
}

/// What further questions build on, from the methods that have it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workings {
    /// The lags of its autoregression.
    pub order: Option<usize>,
    /// Whether each pair was tested alone.
    pub pairwise: bool,
    /// For each variable of the nodes, what a nonlinear model leaves of its standardised values. NaN was not fitted.
    pub residuals: Arc<[Vec<f32>]>,
    /// What its test of direct links weighs.
    pub effects: Option<Arc<Effects>>,
}

/// What a method did, for the record and for a paper's methods section.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// Every setting of the method as resolved, those chosen from the data included.
    pub settings: serde_json::Value,
    /// The samples that the model was fitted to.
    pub rows_fitted: usize,
    /// Sentences on how links were scored and tested. The correction is described elsewhere.
    pub paragraph: String,
    /// Each is cited in the paragraph by its first author and its year.
    pub citations: Vec<String>,
    /// What a score and a strength are, with their units, each as it follows the words "it is".
    #[serde(default = "unstated")]
    pub score: String,
    #[serde(default = "unstated")]
    pub strength: String,
}

/// For a stored result of an earlier release.
fn unstated() -> String {
    "in the method's own units".to_owned()
}

impl Account {
    pub(crate) const SLOPE: &str = "in standard deviations of the target for one of the source";
}

/// What a reader of one node's links should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caution {
    /// The node's name.
    pub node: String,
    /// A clause that names the node or its variable.
    pub text: String,
}

impl Caution {
    /// `predicate` follows the node's name.
    pub(crate) fn of(node: &str, predicate: &str) -> Self {
        Self { node: node.to_owned(), text: format!("{node} {predicate}") }
    }

    /// The same of one variable. A covariate has no links, and so no caution.
    pub(crate) fn of_variable(recording: &Recording, variable: usize, predicate: &str) -> Option<Self> {
        let node = recording.nodes.get(recording.node_of(variable))?;
        Some(Self { node: node.name.clone(), ..Self::of(&recording.variables[variable], predicate) })
    }
}

/// One link, between positions in [`Recording::nodes`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Estimate {
    pub source: usize,
    pub target: usize,
    pub score: Option<f64>,
    pub strength: Option<f64>,
    /// Of the strength, at 95%.
    pub interval: Option<[f64; 2]>,
    pub lag: Option<usize>,
    /// The rows in which both its ends were recorded and that it was fitted to, if those are not all that were fitted.
    pub rows: Option<usize>,
    /// That the source helps to predict the target.
    pub evidence: Evidence,
    /// From a method that tells direct links from pairs that merely predict.
    pub direct: Option<Direct>,
}

/// The test of a link against rival explanations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Direct {
    pub p: f64,
    /// The rivals that account for most of the pair's effect, in words, the likeliest first.
    pub rivals: Vec<String>,
    /// Whether the link lies within a row. Any other must pass the test of prediction too.
    pub same_step: bool,
}

/// Two nodes that move together within a row, given everything else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SameStep {
    /// Positions among the nodes.
    pub a: usize,
    pub b: usize,
    /// The partial correlation of what the past does not predict of them.
    pub strength: f64,
    pub p: f64,
    pub q: f64,
    pub significant: bool,
    /// Which of the two drives the other, where the evidence says.
    pub driver: Option<usize>,
}

/// A link between positions in [`Recording::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariableLink {
    pub source: usize,
    pub target: usize,
    pub score: Option<f64>,
    pub strength: Option<f64>,
    pub lag: usize,
}
