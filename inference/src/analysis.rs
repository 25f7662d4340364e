use crate::adjustment::{self, Survey};
use crate::dataset::MOST_LISTED_NODES;
use crate::methods::MethodName;
use crate::questions::Examined;
use crate::significance::{Correction, Null, Surrogates, Testing};
use crate::{AskedLags, Context, Dataset, Error, Estimates, Findings, Options, Prepared, Questions, Result, Study};
use reslink_common::{Gaps, Seed};
use reslink_tasks::Plan;
use serde_json::{Value, json};
use std::sync::Arc;

/// As measured, for the values, their cells in a table, and their text.
pub(crate) const BYTES_PER_LINK: usize = 750;
/// The report takes more for each of the links that it can show.
const BYTES_PER_SHOWN_LINK: usize = 1100;
const SHOWN_LINKS: usize = 100_000;
const BYTES_PER_PAIR: usize = 60;
const BYTES_PER_TABLE_ROW: usize = 600;

/// One method, checked and ready to run on one dataset.
pub struct Analysis<Output = Findings> {
    /// With every default filled in. On the same data, equal settings give equal findings.
    pub settings: Value,
    /// What the user should hear before the run.
    pub warnings: Vec<String>,
    pub plan: Plan<Output>,
    /// The memory that it takes to put the findings together and write them.
    pub result_bytes: u64,
}

impl Analysis {
    pub fn new(dataset: Arc<Dataset>, options: &Options) -> Result<Self> {
        Self::in_context(dataset, options, &Context::default())
    }

    pub fn in_context(dataset: Arc<Dataset>, options: &Options, context: &Context) -> Result<Self> {
        let Analysis { settings, warnings, plan, result_bytes } = Analysis::examining(dataset, options, context)?;
        Ok(Self { settings, warnings, plan: plan.map(|examined| Ok(examined.findings)), result_bytes })
    }
}

impl Analysis<Examined> {
    pub(crate) fn examining(dataset: Arc<Dataset>, options: &Options, context: &Context) -> Result<Self> {
        let (method, recording) = (options.methods.choose(options.method)?, dataset.recording.clone());
        let forbidden = context.forbidden_among(recording.nodes.iter().map(|node| &node.name));
        let (links, bytes) =
            (recording.link_count() - forbidden.count(), size_of_val(recording.values.as_slice()) as u64);
        let testing = Testing::new(options.surrogates, options.correction, options.fdr, links)?;
        let questions = &context.questions;
        questions.check(&recording, options)?;
        let asked = Study {
            recording: recording.clone(),
            gaps: Gaps::of(&recording).into(),
            left_out: dataset.untestable.iter().flatten().cloned().collect(),
            step: context.step,
            forbidden: forbidden.into(),
            lags: options.lags.map(|lags| lags.in_rows(context.step, "lags")).transpose()?,
            null: options.null,
            testing,
            seed: Seed(options.seed.unwrap_or_default()),
            compares: !(questions.conditions.is_empty() && questions.windows.is_empty()),
            in_group: context.in_group,
            compact: is_compact(&dataset, options, method, questions)?,
        };
        let (study, Prepared { settings, plan, table_rows }) = prepare(asked.clone(), method, options)?;
        let mut settings = json!({
            "method": method, "null": study.null, "testing": study.testing, "seed": study.seed, "own": settings,
            "unadjusted": options.unadjusted,
        });
        if study.compact {
            settings["compact"] = json!(true);
        }
        if !context.forbidden.is_empty() {
            settings["forbidden"] = json!(context.forbidden);
        }
        if *questions != Questions::default() {
            settings["questions"] = json!(questions);
        }

        // The default method's own bound reaches p-values that no number of surrogates would.
        let is_exact = study.null == Some(Null::FTest) || method == MethodName::Reservoir && testing.sequential;
        let too_few = study.testing.shortfall(links).filter(|_| !is_exact);
        let drawn = study.testing.surrogates;
        let capped = (study.null == Some(Null::Shift) && drawn < testing.surrogates)
            .then(|| format!("the series has only {drawn} shifts, so no more surrogates than that are drawn"));
        let is_timed = matches!(options.lags, Some(AskedLags::Time { .. }));
        let unit_guessed = (is_timed && context.step.is_some_and(|step| step.unit.is_none()))
            .then(|| "the times have no unit, and are taken as seconds; otherwise give --interval".to_owned());
        let warnings: Vec<String> =
            dataset.warnings.iter().cloned().chain(capped).chain(too_few).chain(unit_guessed).collect();
        let (table_rows, expected) = (table_rows + links * questions.rows_per_link(), study.clone());
        let pairs = dataset.nodes.len().pow(2);
        let of_pairs = if study.compact {
            pairs * BYTES_PER_PAIR + study.listed_links() * BYTES_PER_LINK
        } else {
            pairs * BYTES_PER_LINK
        };
        let result_bytes =
            (of_pairs + links.min(SHOWN_LINKS) * BYTES_PER_SHOWN_LINK + table_rows * BYTES_PER_TABLE_ROW) as u64;

        // A paper's preset reproduces the paper, which took its data as they were.
        let adjusts = links > 0 && !options.unadjusted && options.methods.jacobian.preset.is_none();
        let (mut plan, options) =
            (plan.map(move |estimates| Ok((study.clone(), estimates, Vec::new()))), options.clone());
        if adjusts {
            plan = Plan::new(Survey::new(recording.clone())).then(&plan.clone(), move |verdict| {
                let Some((adjusted, clauses)) = verdict.apply(&recording, asked.step) else { return Ok(plan.clone()) };
                let cautions = verdict.cautions(&recording);
                let (study, prepared) = prepare(
                    Study { gaps: Gaps::of(&adjusted).into(), recording: adjusted.into(), ..asked.clone() },
                    method,
                    &options,
                )?;
                Ok(prepared.plan.map(move |mut estimates| {
                    estimates.cautions.extend_from_slice(&cautions);
                    Ok((study.clone(), estimates, clauses.clone()))
                }))
            });
        }
        let (early, context) = (warnings.clone(), context.clone());
        let plan = plan.holding(if adjusts { 2 * bytes } else { bytes }).map(move |(study, mut estimates, clauses)| {
            estimates.warnings.splice(0..0, early.clone());
            if adjusts {
                adjustment::record_constants(&mut estimates.account.settings);
            }
            let workings = std::mem::take(&mut estimates.workings);
            let findings = Findings::new(&dataset, &context, method, &study, estimates)?;
            Ok(Examined::new(Findings { adjustments: adjusts.then_some(clauses), ..findings }, study, workings))
        });
        Ok(Self { settings, warnings, plan: questions.follow(plan, &expected), result_bytes })
    }
}

/// Only the default method can tell cheaply which pairs are worth listing.
fn is_compact(dataset: &Dataset, options: &Options, method: MethodName, questions: &Questions) -> Result<bool> {
    let nodes = dataset.nodes.len();
    let obstacle = if method != MethodName::Reservoir {
        format!("the method {method}")
    } else if matches!(options.surrogates, Some(Surrogates::Count(1..)))
        || options.correction == Some(Correction::MaxStatistic)
    {
        "a fixed number of surrogates".to_owned()
    } else if questions.rows_per_link() > 0 {
        "contrasts, windows or spectra".to_owned()
    } else {
        return Ok(options.compact || nodes > MOST_LISTED_NODES);
    };
    match (nodes > MOST_LISTED_NODES, options.compact) {
        (true, _) => Err(Error::Unsuitable(format!(
            "{nodes} nodes are more than the limit of {MOST_LISTED_NODES} with {obstacle}"
        ))),
        (_, true) => Err(Error::setting("compact", format!("all pairs are listed with {obstacle}"))),
        _ => Ok(false),
    }
}

/// Fills the gaps, and readies the method.
fn prepare(mut study: Study, method: MethodName, options: &Options) -> Result<(Study, Prepared)> {
    if study.gaps.count() > 0 {
        study.gaps.fill(Arc::make_mut(&mut study.recording));
    }
    let prepared = match study.recording.link_count() - study.forbidden.count() {
        // There is still a result, which says why.
        0 => {
            let estimates = Estimates { warnings: vec!["no link is testable".to_owned()], ..Estimates::default() };
            Prepared { settings: Value::Null, plan: Plan::ready(estimates), table_rows: 0 }
        }
        _ => options.methods.prepare(method, &mut study)?,
    };
    Ok((study, prepared))
}
