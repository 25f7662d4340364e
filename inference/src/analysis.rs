use crate::significance::{Null, Testing};
use crate::{Dataset, Estimates, Findings, Options, Prepared, Result, Study};
use reslink_common::{Gaps, Seed};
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
        let (method, mut recording) = (options.methods.choose(options.method)?, dataset.recording.clone());
        let gaps = Arc::new(Gaps::of(&recording));
        if gaps.count() > 0 {
            gaps.fill(Arc::make_mut(&mut recording));
        }
        let (links, bytes) = (recording.link_count(), size_of_val(recording.values.as_slice()) as u64);
        let testing = Testing::new(options.surrogates, options.correction, options.fdr, links)?;
        let seed = Seed(options.seed.unwrap_or_default());
        let left_out = dataset.untestable.iter().flatten().cloned().collect();
        let mut study = Study { recording, gaps, left_out, lags: options.lags, null: options.null, testing, seed };
        let Prepared { settings, plan, table_rows } = match links {
            // There is still a result, which says why.
            0 => {
                let estimates = Estimates { warnings: vec!["no link is testable".to_owned()], ..Estimates::default() };
                Prepared { settings: Value::Null, plan: Plan::ready(estimates), table_rows: 0 }
            }
            _ => options.methods.prepare(method, &mut study)?,
        };
        let settings =
            json!({"method": method, "null": study.null, "testing": study.testing, "seed": seed, "own": settings});

        let too_few = study.testing.shortfall(links).filter(|_| study.null != Some(Null::FTest));
        let drawn = study.testing.surrogates;
        let capped = (study.null == Some(Null::Shift) && drawn < testing.surrogates)
            .then(|| format!("the series has only {drawn} shifts, so no more surrogates than that are drawn"));
        let warnings: Vec<String> = dataset.warnings.iter().cloned().chain(capped).chain(too_few).collect();
        let result_bytes = (dataset.nodes.len().pow(2) * BYTES_PER_LINK + table_rows * BYTES_PER_TABLE_ROW) as u64;
        let early = warnings.clone();
        let plan = plan.holding(bytes).map(move |mut estimates| {
            estimates.warnings.splice(0..0, early.clone());
            Ok(Findings::new(&dataset, method, &study, estimates)?)
        });
        Ok(Self { settings, warnings, plan, result_bytes })
    }
}
