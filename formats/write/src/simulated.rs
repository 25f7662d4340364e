use crate::bundle::Bundle;
use crate::table::table_csv;
use reslink_common::{Cell, Edge, Grouping, Network, Series, Table};
use reslink_simulation::Simulated;
use serde_json::json;

/// `series.csv`, `truth.csv` and, where nodes have several variables, `groups.csv`, as `infer` reads them.
pub fn simulated_bundle(simulated: &Simulated) -> Bundle {
    let mut bundle = Bundle::default();
    bundle.add_fields(json!({"settings": simulated.settings, "true_links": simulated.truth.edges.len()}));
    bundle.add_fields(json!(simulated.diagnostics));
    bundle.files.push(("series.csv".to_owned(), series_csv(&simulated.series)));
    bundle.add_table(&truth_table(&simulated.truth));
    if let Grouping::Listed(pairs) = &simulated.grouping {
        let rows = pairs.iter().map(|(variable, node)| vec![variable.as_str().into(), node.as_str().into()]).collect();
        bundle.add_table(&Table { rows, ..Table::new("groups", &["variable", "node"]) });
    }
    bundle
}

/// Written a block at a time, because a table's cells take several times the memory of the numbers.
fn series_csv(series: &Series) -> Vec<u8> {
    const BLOCK: usize = 256;
    let several = series.trial_starts.len() > 1;
    let columns = several.then_some("trial").into_iter().chain(series.names.iter().map(String::as_str));
    let mut table = Table::new("series", &columns.collect::<Vec<_>>());
    let mut csv = table_csv(&table);
    let header = csv.len();
    let cells = |row: usize| {
        let trial = several.then(|| Cell::from(series.trial_starts.partition_point(|&start| start <= row)));
        trial.into_iter().chain(series.values.row(row).iter().map(|&value| value.into())).collect()
    };
    for first in (0..series.rows()).step_by(BLOCK) {
        table.rows = (first..series.rows().min(first + BLOCK)).map(cells).collect();
        csv.extend_from_slice(&table_csv(&table)[header..]);
    }
    csv
}

fn truth_table(truth: &Network) -> Table {
    let columns = ["source", "target", "weight", "lag"];
    let width = if truth.edges.iter().any(|edge| edge.lag.is_some()) { 4 } else { 3 };
    let name = |node: usize| Cell::from(truth.nodes[node].as_str());
    let row =
        |edge: &Edge| [name(edge.source), name(edge.target), edge.weight.into(), edge.lag.into()][..width].to_vec();
    Table { rows: truth.edges.iter().map(row).collect(), ..Table::new("truth", &columns[..width]) }
}
