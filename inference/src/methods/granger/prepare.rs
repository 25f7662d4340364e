use super::links::{Granger, MOST_COEFFICIENTS};
use super::order::OrderSearch;
use crate::lagged::{Samples, affordable_depth, covariate_depth};
use crate::significance::Null;
use crate::{Error, Lags, Prepared, Result, Study};
use reslink_tasks::Plan;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

/// Without `--max-order`, orders are searched as far as this many coefficients, within [`SEARCHED_ORDERS`].
const SEARCHED_COEFFICIENTS: usize = 200;
const SEARCHED_ORDERS: RangeInclusive<usize> = 3..=50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "Method granger")]
pub struct Options {
    /// Test each pair alone, and not given all other nodes
    #[arg(long)]
    pub pairwise: bool,
    /// The highest order that BIC may choose; --lags 1..N fixes the order [default: 200 / variables, from 3 to 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub max_order: Option<u16>,
}

pub(crate) fn prepare(study: &mut Study, options: &Options) -> Result<Prepared> {
    let guarded = matches!(study.null, None | Some(Null::Residual));
    // A number of surrogates, or a correction that needs them, asks for a null that has some.
    let first = if study.testing.sequential { [Null::FTest, Null::Residual] } else { [Null::Residual, Null::FTest] };
    let null = study.choose_null(&[&first[..], &Null::CLASSICAL].concat())?;
    let (recording, pairwise) = (study.recording.clone(), options.pairwise);
    let (values, variables, nodes) =
        (Arc::new(recording.standardised()), recording.variables.len(), recording.nodes.len());
    let (searched, lags) = match (study.lags, options.max_order) {
        (Some(Lags::Range { .. }), Some(_)) => return Err(Error::setting("max-order", "--lags fixes the order")),
        (Some(Lags::Range { first, last }), None) => (None, first..=last),
        (_, most) => {
            let usual = (SEARCHED_COEFFICIENTS / variables).clamp(*SEARCHED_ORDERS.start(), *SEARCHED_ORDERS.end());
            let most = most.map_or(usual, usize::from).min((MOST_COEFFICIENTS / variables).max(1));
            (Some(affordable_depth(&recording, variables, most)), 1..=1)
        }
    };
    let settings =
        json!({"pairwise": pairwise, "guarded": guarded && null == Null::FTest, "searched": searched, "lags": lags});
    let search = searched.map(|most| OrderSearch { study: study.clone(), values: values.clone(), most });
    let study = study.clone();
    let test = move |lags, own_orders: Vec<usize>| {
        let depth = covariate_depth(&study.recording, own_orders.iter().copied().max().unwrap_or(1));
        let granger = Granger {
            samples: Samples::new(&study.recording, depth),
            study: study.clone(),
            values: values.clone(),
            null,
            pairwise,
            guarded,
            searched,
            lags,
            own_orders,
            shared: OnceLock::new(),
            persistence: OnceLock::new(),
            smooth: vec![OnceLock::new(); nodes],
        };
        granger.check_size().map(|()| Plan::new(granger))
    };
    let plan = test(lags.clone(), vec![*lags.end(); nodes])?;
    let plan = match search {
        Some(search) => Plan::new(search).then(&plan, move |(order, own_orders)| Ok(test(1..=order, own_orders)?)),
        None => plan,
    };
    Ok(Prepared { settings, plan, table_rows: nodes })
}
