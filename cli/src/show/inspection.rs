use reslink_common::{Grouping, Network, Series, list_names, printable};
use reslink_read::{Inspection, Reading};
use serde_json::{Value, json};
use std::path::Path;

const SHOWN_VARIABLES: usize = 200;
const SHOWN_VALUES: usize = 5;

/// For scripts, and for people.
pub(crate) fn inspection(file: &Path, Inspection { format, variables, notes, reading }: Inspection) -> (Value, String) {
    let mut lines = vec![format!("{}: {format}", file.display())];
    let shown = &variables[..variables.len().min(SHOWN_VARIABLES)];
    let width = shown.iter().map(|(name, _)| name.chars().count().min(60)).max().unwrap_or(0);
    lines.extend(shown.iter().map(|(name, what)| format!("  {name:width$}  {what}")));
    lines.extend(
        (shown.len() < variables.len())
            .then(|| format!("  and {} more, which --json lists", variables.len() - shown.len())),
    );
    lines.extend(notes.iter().map(|note| format!("  - {note}")));
    lines.push(String::new());
    let (role, found) = match &reading {
        Reading::Series(found) => ("series", series(found, &mut lines)),
        Reading::Network(found) => ("network", network(found, &mut lines)),
        Reading::Groups(found) => ("groups", groups(found, &mut lines)),
        Reading::Undecided(problem) => {
            lines.push(format!("infer would stop: {problem}"));
            ("undecided", problem.to_string().into())
        }
    };
    let variables = Vec::from_iter(variables.iter().map(|(name, what)| json!({"name": name, "holds": what})));
    let text = Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n");
    (json!({"format": format, "variables": variables, "notes": notes, role: found}), text)
}

/// Adds lines for people, and returns the same for scripts.
fn series(series: &Series, lines: &mut Vec<String>) -> Value {
    let (rows, names) = (series.rows(), &series.names);
    let ends = series.trial_starts.iter().skip(1).chain([&rows]);
    let trials: Vec<usize> = ends.zip(&series.trial_starts).map(|(end, start)| end - start).collect();
    let (mut complete, mut gaps, mut constant) = (vec![true; rows], serde_json::Map::new(), Vec::new());
    let counts = series.gap_counts();
    for (variable, name) in names.iter().enumerate() {
        let column = series.column(variable);
        let mut known = column.iter().filter(|value| value.is_finite());
        let missing = counts[variable];
        if missing > 0 {
            complete.iter_mut().zip(column).for_each(|(complete, value)| *complete &= value.is_finite());
            gaps.insert(name.clone(), missing.into());
        }
        constant.extend(known.next().is_some_and(|first| known.all(|value| value == first)).then_some(name));
    }
    let complete = complete.into_iter().filter(|&complete| complete).count();
    let first_row: Vec<f64> = series.values.row(0).iter().copied().collect();

    let (shortest, longest) = (trials.iter().min().unwrap_or(&0), trials.iter().max().unwrap_or(&0));
    let lengths = if shortest == longest { shortest.to_string() } else { format!("{shortest} to {longest}") };
    let missing = Vec::from_iter(gaps.iter().map(|(name, count)| format!("{name} ({count})")));
    let start = Vec::from_iter(first_row.iter().take(SHOWN_VALUES).map(|value| format!("{value:?}")));
    let interval = series
        .step
        .filter(|step| step.unit.is_some())
        .map(|step| step.to_string())
        .or(series.interval.map(|interval| interval.to_string()));
    lines.push(format!("A series of {rows} rows and {} variables", names.len()));
    lines.push(format!("  names      {}", list_names(names)));
    lines.push(format!("  first row  {}{}", start.join(", "), if names.len() > SHOWN_VALUES { ", ..." } else { "" }));
    lines.push(format!("  trials     {} of {lengths} rows", trials.len()));
    lines.push(format!("  interval   {}", interval.unwrap_or("not known".into())));
    lines.push(format!(
        "  gaps       {}",
        if missing.is_empty() {
            "none".into()
        } else {
            format!("{}; {complete} rows are complete", list_names(&missing))
        }
    ));
    lines.extend((!series.jumps.is_empty()).then(|| format!("  jumps      {} in the time", series.jumps.len())));
    lines.extend((!constant.is_empty()).then(|| format!("  constant   {}", list_names(&constant))));
    json!({
        "rows": rows,
        "names": names,
        "first_row": first_row,
        "trial_rows": trials,
        "sampling_interval": series.interval,
        "time_step": series.step,
        "gaps": gaps,
        "complete_rows": complete,
        "time_jumps": series.jumps.len(),
        "constant": constant,
        "warnings": series.warnings,
    })
}

fn network(network: &Network, lines: &mut Vec<String>) -> Value {
    let ends = |edge: &reslink_common::Edge| (&network.nodes[edge.source], &network.nodes[edge.target]);
    let arrows = Vec::from_iter(network.edges.iter().map(ends).map(|(source, target)| format!("{source} -> {target}")));
    let loops = network.edges.iter().filter(|edge| edge.source == edge.target).count();
    lines.push(format!("A network of {} nodes and {} links", network.nodes.len(), arrows.len()));
    lines.push(format!("  names  {}", list_names(&network.nodes)));
    lines.push(format!("  links  {}", list_names(&arrows)));
    lines.extend((loops > 0).then(|| format!("  loops  {loops}, which evaluation ignores")));
    let links = network
        .edges
        .iter()
        .map(|edge| json!({"source": ends(edge).0, "target": ends(edge).1, "weight": edge.weight, "lag": edge.lag}));
    json!({"nodes": network.nodes, "links": Vec::from_iter(links)})
}

fn groups(grouping: &Grouping, lines: &mut Vec<String>) -> Value {
    let pairs = if let Grouping::Listed(pairs) = grouping { &pairs[..] } else { &[] };
    lines.push(format!("Groups for {} variables", pairs.len()));
    lines.push(format!(
        "  {}",
        list_names(&Vec::from_iter(pairs.iter().map(|(variable, node)| format!("{variable} in {node}"))))
    ));
    pairs.iter().map(|(variable, node)| json!({"variable": variable, "node": node})).collect()
}
