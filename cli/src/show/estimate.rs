use indicatif::{BinaryBytes, HumanCount};
use reslink_engine::Estimate;

pub(crate) fn estimate(estimate: &Estimate) -> String {
    let Estimate { stages, tasks, core_hours, longest_task_seconds, threads, .. } = *estimate;
    let stages = if stages > 1 { format!(" in {stages} stages") } else { String::new() };
    let (memory, further) = (BinaryBytes(estimate.memory_bytes), BinaryBytes(estimate.memory_bytes_per_thread));
    let [longest, hours, seconds] = [longest_task_seconds, core_hours, 3600.0 * core_hours].map(rounded);
    let lines = [
        format!("tasks       {}{stages}, the longest about {longest} s", HumanCount(tasks as u64)),
        format!("core-hours  {hours} ({seconds} core-seconds), on cores like this machine's"),
        format!("memory      {memory} in each process at --threads {threads}, and {further} for each further thread"),
    ];
    lines.join("\n")
}

/// To two significant digits, which is more than an estimate deserves.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
