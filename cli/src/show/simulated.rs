use reslink_simulation::Simulated;
use std::path::Path;

pub(crate) fn simulated(simulated: &Simulated, out: &Path) -> String {
    let Simulated { settings, truth, diagnostics, .. } = simulated;
    let (nodes, links, rows, interval) = (truth.nodes.len(), truth.edges.len(), settings.rows, settings.interval);
    let trials = if settings.trials > 1 { format!("{} trials of ", settings.trials) } else { String::new() };
    let error = diagnostics.synchronisation_error;
    let error = if error < 1e-3 { format!("{error:.1e}") } else { format!("{error:.3}") };
    let mut lines = vec![
        format!("{}: {nodes} nodes, {links} links, {trials}{rows} rows {interval} apart", settings.system),
        format!("Synchronisation error {error} (0: the nodes move as one; 1: they are independent)"),
    ];
    match (diagnostics.dimension, diagnostics.lyapunov_exponents.first()) {
        (Some(dimension), Some(largest)) => {
            lines.push(format!("Kaplan-Yorke dimension {dimension:.2}, largest Lyapunov exponent {largest:.3}"));
        }
        _ if settings.lyapunov_time == Some(0.0) => {
            lines.push("Kaplan-Yorke dimension not measured; --lyapunov-time 20 would measure it".to_owned());
        }
        _ => {}
    }
    let file = |name: &str| out.join(name).display().to_string();
    let groups = if settings.observe.len() > 1 { format!(" --groups {}", file("groups.csv")) } else { String::new() };
    let (series, truth) = (file("series.csv"), file("truth.csv"));
    lines.push(format!("Next: reslink infer {series}{groups} --truth {truth} --out {}", file("result")));
    lines.join("\n")
}
