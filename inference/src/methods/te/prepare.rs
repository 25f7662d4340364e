use super::delays::DelaySearch;
use super::links::Te;
use super::settings::{Estimator, Options, Settings};
use crate::lagged::affordable_depth;
use crate::significance::Null;
use crate::{AskedLags, Lags, Prepared, Result, Study};
use reslink_tasks::Plan;
use serde_json::json;

/// `--lags auto` scans at least this far.
const AUTO_LAGS: usize = 5;

pub(crate) fn prepare(study: &mut Study, options: &Options) -> Result<Prepared> {
    let (recording, auto) = (study.recording.clone(), study.lags == Some(Lags::Auto));
    let (first, last) = match study.lags {
        None => (1, 1),
        Some(Lags::Range { first, last }) => (first, last),
        Some(Lags::Auto) => (1, affordable_depth(&recording, 1, AUTO_LAGS)),
    };
    let settings = Settings::new(study, options, first..=last)?;
    let discrete = settings.estimator == Estimator::Discrete;
    let classical = Null::CLASSICAL.into_iter().filter(|&null| !(discrete && null == Null::Phase));
    let null = study.choose_null(&[Null::Conditional].into_iter().chain(classical).collect::<Vec<_>>())?;
    // Where the lags are searched, those of the conditions follow them unless they were given.
    let searched = auto.then_some(options.condition_lags.is_some_and(|lags| lags != AskedLags::Rows(Lags::Auto)));
    let (resolved, mut plan) = (json!([settings, searched]), Plan::new(Te::new(study.clone(), null, settings)?));
    if auto {
        let (study, options) = (study.clone(), options.clone());
        plan = Plan::new(DelaySearch::new(recording, study.gaps.clone())).then(&plan, move |longest| {
            let settings = Settings::new(&study, &options, 1..=longest.max(last))?;
            Ok(Plan::new(Te::new(study.clone(), null, settings)?))
        });
    }
    Ok(Prepared { settings: resolved, plan, table_rows: 0 })
}
