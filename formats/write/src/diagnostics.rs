use reslink_common::{Cell, Table};
use reslink_inference::{Findings, VariableLink};
use std::borrow::Cow;

/// The tables that only some methods have.
pub(crate) fn method_tables(findings: &Findings) -> impl Iterator<Item = Cow<'_, Table>> {
    let of_variables = (!findings.variable_links.is_empty()).then(|| variable_links(findings));
    of_variables.map(Cow::Owned).into_iter().chain(findings.tables.iter().map(Cow::Borrowed))
}

fn variable_links(findings: &Findings) -> Table {
    let row = |&VariableLink { source, target, score, strength, lag }| {
        let [source, target] = [source, target].map(|variable| Cell::from(findings.variables[variable].as_str()));
        let coupling = strength.zip(findings.interval).map(|(strength, interval)| strength / (interval * lag as f64));
        vec![source, target, score.into(), strength.into(), lag.into(), coupling.into()]
    };
    let columns = ["source", "target", "score", "strength", "lag", "coupling"];
    Table { rows: findings.variable_links.iter().map(row).collect(), ..Table::new("variable_links", &columns) }
}
