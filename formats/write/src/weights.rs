use crate::bundle::Bundle;
use reslink_common::{Cell, Table};
use reslink_inference::weights::Weight;
use reslink_job::Weighed;
use serde_json::json;

pub(crate) fn bundle(Weighed { weights, inputs, epsilon_estimated }: &Weighed) -> Bundle {
    let columns = "source,target,lag,weight,low,high,p,q,corrected,leading,te,te_bias";
    let row = |link: &Weight| {
        let names = [link.source, link.target].map(|node| Cell::from(weights.names[node].as_str()));
        let estimate = link.clipped();
        let numbers = estimate.into_iter().chain([link.p, link.q, link.corrected, link.leading, link.te, link.te_bias]);
        names.into_iter().chain([link.lag.into()]).chain(numbers.map(Cell::from)).collect()
    };
    let mut bundle = Bundle::default();
    let rows = weights.ranked().into_iter().map(row).collect();
    bundle.add_table(&Table { rows, ..Table::new("weights", &columns.split(',').collect::<Vec<_>>()) });
    bundle.add_fields(json!({
        "exact": weights.samples == 0,
        "epsilon": weights.eps,
        "layers": weights.layers,
        "rows_fitted": weights.samples,
        "expansion_parameter": weights.parameter,
        "warnings": weights.warnings,
        "inputs": inputs,
        "epsilon_estimated": epsilon_estimated,
    }));
    bundle
}
