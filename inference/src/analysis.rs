use crate::adjustment::{self, Survey};
use crate::dataset::covariate_clause;
use crate::methods::MethodName;
use crate::significance::{Null, Testing};
use crate::{Dataset, Estimates, Findings, Options, Prepared, Result, Study};
use reslink_common::{Gaps, Recording, Seed};
use reslink_tasks::Plan;
use serde_json::{Value, json};
use std::sync::Arc;

/// As measured, for the values, their cells in a table, and their text.
const BYTES_PER_LINK: usize = 750;
const BYTES_PER_TABLE_ROW: usize = 600;

/// One method, checked and ready to run on one dataset.
pub struct Analysis {
    /// With every default filled in. On the same data, equal settings give equal findings.
    pub settings: Value,
    /// What the user should hear before the run.
    pub warnings: Vec<String>,
    pub plan: Plan<Findings>,
    /// The memory that it takes to put the findings together and write them.
    pub result_bytes: u64,
}

impl Analysis {
    pub fn new(dataset: Arc<Dataset>, options: &Options) -> Result<Self> {
        let (method, recording) = (options.methods.choose(options.method)?, dataset.recording.clone());
        let (links, bytes) = (recording.link_count(), size_of_val(recording.values.as_slice()) as u64);
        let testing = Testing::new(options.surrogates, options.correction, options.fdr, links)?;
        let (study, Prepared { settings, plan, table_rows }) =
            prepare(&dataset, recording.clone(), method, testing, options)?;
        let settings = json!({
            "method": method, "null": study.null, "testing": study.testing, "seed": study.seed, "own": settings,
            "unadjusted": options.unadjusted,
        });

        let too_few = study.testing.shortfall(links).filter(|_| study.null != Some(Null::FTest));
        let drawn = study.testing.surrogates;
        let capped = (study.null == Some(Null::Shift) && drawn < testing.surrogates)
            .then(|| format!("the series has only {drawn} shifts, so no more surrogates than that are drawn"));
        let warnings: Vec<String> = dataset.warnings.iter().cloned().chain(capped).chain(too_few).collect();
        let result_bytes = (dataset.nodes.len().pow(2) * BYTES_PER_LINK + table_rows * BYTES_PER_TABLE_ROW) as u64;

        // A paper's preset reproduces the paper, which took its data as they were.
        let adjusts = links > 0 && !options.unadjusted && options.methods.jacobian.preset.is_none();
        let (mut plan, options) = (plan.map(move |estimates| Ok((study.clone(), estimates))), options.clone());
        if adjusts {
            let dataset = dataset.clone();
            plan = Plan::new(Survey::new(recording.clone())).then(&plan.clone(), move |verdict| {
                let Some((adjusted, clauses)) = verdict.apply(&recording) else { return Ok(plan.clone()) };
                let (study, prepared) = prepare(&dataset, adjusted.into(), method, testing, &options)?;
                Ok(prepared.plan.map(move |mut estimates| {
                    estimates.allowances.splice(0..0, clauses.clone());
                    Ok((study.clone(), estimates))
                }))
            });
        }
        let early = warnings.clone();
        let plan = plan.holding(if adjusts { 2 * bytes } else { bytes }).map(move |(study, mut estimates)| {
            estimates.warnings.splice(0..0, early.clone());
            estimates.allowances.splice(0..0, covariate_clause(&dataset.recording));
            if adjusts {
                crate::constants::record(&*adjustment::CONSTANTS, &mut estimates.account.settings);
            }
            Ok(Findings::new(&dataset, method, &study, estimates)?)
        });
        Ok(Self { settings, warnings, plan, result_bytes })
    }
}

/// Fills the gaps, and readies the method.
fn prepare(
    dataset: &Dataset,
    mut recording: Arc<Recording>,
    method: MethodName,
    testing: Testing,
    options: &Options,
) -> Result<(Study, Prepared)> {
    let gaps = Arc::new(Gaps::of(&recording));
    if gaps.count() > 0 {
        gaps.fill(Arc::make_mut(&mut recording));
    }
    let seed = Seed(options.seed.unwrap_or_default());
    let left_out = dataset.untestable.iter().flatten().cloned().collect();
    let mut study = Study { recording, gaps, left_out, lags: options.lags, null: options.null, testing, seed };
    let prepared = match study.recording.link_count() {
        // There is still a result, which says why.
        0 => {
            let estimates = Estimates { warnings: vec!["no link is testable".to_owned()], ..Estimates::default() };
            Prepared { settings: Value::Null, plan: Plan::ready(estimates), table_rows: 0 }
        }
        _ => options.methods.prepare(method, &mut study)?,
    };
    Ok((study, prepared))
}
