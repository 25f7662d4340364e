use crate::planned::{Planned, digest};
use reslink_common::Network;
use reslink_inference::evaluation::{Evaluation, Unnamed};
use reslink_inference::{Analysis, Context, Dataset, Findings, Options, Subject};
use reslink_tasks::Fault;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A job that infers the links of one dataset, or of several subjects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InferJob {
    #[serde(skip)]
    pub data: Arc<Dataset>,
    pub options: Options,
    pub context: Context,
    /// If there are any, they take the place of `data` and `context`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<Subject>,
    pub truth: Option<Truth>,
    /// The names of the files that the data came from, for the record.
    pub inputs: Vec<String>,
    pub selection: Selection,
}

/// The names and patterns by which the variables were picked, for the record.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub select: Vec<String>,
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Truth {
    pub network: Network,
    pub unnamed: Option<Unnamed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inferred {
    pub findings: Findings,
    pub evaluation: Option<Evaluation>,
    pub inputs: Vec<String>,
    pub input_digest: String,
    #[serde(default)]
    pub selection: Selection,
}

impl Inferred {
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.findings.warnings.iter().chain(self.evaluation.iter().flat_map(|evaluation| &evaluation.warnings))
    }
}

impl InferJob {
    pub(crate) fn plan(&self) -> Result<Planned<Inferred>, Fault> {
        let Analysis { settings, warnings, plan, result_bytes } = match self.subjects[..] {
            [] => Analysis::in_context(self.data.clone(), &self.options, &self.context)?,
            _ => Analysis::of_subjects(&self.subjects, &self.options)?,
        };
        let of_subjects = Vec::from_iter(self.subjects.iter().flat_map(|subject| subject.data.digest));
        let data = if of_subjects.is_empty() { self.data.digest.into() } else { blake3::hash(&of_subjects) };
        let (truth, inputs, selection) = (self.truth.clone(), self.inputs.clone(), self.selection.clone());
        let plan = plan.map(move |findings| {
            let evaluate = |truth: &Truth| {
                Evaluation::new(
                    &findings.nodes,
                    &findings.links,
                    findings.all_pairs.as_ref(),
                    &truth.network,
                    truth.unnamed,
                )
            };
            let evaluation = truth.as_ref().map(evaluate);
            let (inputs, selection) = (inputs.clone(), selection.clone());
            Ok(Inferred { findings, evaluation, inputs, input_digest: data.to_string(), selection })
        });
        Ok(Planned { plan, digest: digest(data.as_bytes(), settings), warnings, result_bytes })
    }
}
