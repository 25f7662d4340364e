//! What a job will take, from its plan and a short trial.

use super::Resources;
use super::work::demand;
use crate::{Console, Result};
use indicatif::{BinaryBytes, HumanCount};
use reslink_common::{Cost, Matrix};
use reslink_job::Plan;
use reslink_numerics::{set_product, view, view_mut};
use reslink_proto::Demand;
use std::time::Instant;

/// What a process takes before it holds any job.
const PROCESS_BYTES: u64 = 10 << 20;
/// A trial may run on a login node, so it is kept to this.
const TRIAL: Cost = Cost { seconds: 2.0, bytes: 1 << 30 };
const TRIAL_TASKS: std::ops::RangeInclusive<usize> = 4..=12;

/// Prints what a run would take.
pub fn dry_run(plan: &dyn Plan, resources: &Resources, console: &Console) -> Result<()> {
    let demand = demand(plan);
    let slowness = (Cost::FLOPS / measure_flops()).max(trial(plan, &demand).unwrap_or_default());
    let seconds = || demand.costs.iter().map(|cost| cost.seconds * slowness);
    let (tasks, total, longest) =
        (demand.costs.len(), seconds().fold(0.0, |a, b| a + b), seconds().fold(0.0, f64::max));
    let (threads, workers) = (resources.threads_per_worker(), resources.workers.map(usize::from));
    let memory = demand.peak_bytes(threads).saturating_add(PROCESS_BYTES);
    let (hours, further) = (total / 3600.0, demand.largest_task_bytes());
    let data = serde_json::json!({
        "tasks": tasks,
        "core_hours": hours,
        "longest_task_seconds": longest,
        "threads": threads,
        "workers": workers,
        "threads_asked": resources.threads,
        "listen": resources.listening.listen,
        "memory_bytes": memory,
        "memory_bytes_per_thread": further,
    });
    let lines = [
        format!("tasks       {}, the longest about {} s", HumanCount(tasks as u64), rounded(longest)),
        format!("core-hours  {} ({} core-seconds), on cores like this machine's", rounded(hours), rounded(total)),
        format!(
            "memory      {} in each process at --threads {threads}, and {} for each further thread",
            BinaryBytes(memory),
            BinaryBytes(further)
        ),
    ];
    console.result(&data, lines.join("\n"));
    Ok(())
}

/// How many of the `wanted` tasks or workers fit in memory at once. Estimates can be wrong, so one is always tried.
pub(super) fn fitting(wanted: usize, what: &str, bytes: impl Fn(usize) -> u64, console: &Console) -> usize {
    let budget = reslink_worker::memory_budget();
    let count = (2..=wanted).rev().find(|&count| bytes(count) <= budget).unwrap_or(wanted.min(1));
    if count > 0 && bytes(count) > budget {
        console.warn(&format!(
            "the job needs about {}, and there is {}",
            BinaryBytes(bytes(count)),
            BinaryBytes(budget)
        ));
    } else if count < wanted {
        console.warn(&format!("{} of memory is enough for {count} of {wanted} {what} at once", BinaryBytes(budget)));
    }
    count
}

/// Real seconds for each estimated one, if tasks are short enough to try. What a task takes can depend on the data,
/// as the size of a model does. A few tasks may all be easy ones, so this can only raise an estimate.
fn trial(plan: &dyn Plan, demand: &Demand) -> Option<f64> {
    let count = demand.costs.len();
    let short = |cost: &Cost| cost.seconds * (*TRIAL_TASKS.start() as f64) < TRIAL.seconds;
    if count < *TRIAL_TASKS.start() || demand.peak_bytes(1) > TRIAL.bytes || !demand.costs.iter().all(short) {
        return None;
    }
    // The first task also does the work that all share, so it is not timed.
    plan.run(count - 1).ok()?;
    let (began, mut estimated, mut tried) = (Instant::now(), 0.0, 0);
    let tasks = (0..count).step_by(count.div_ceil(*TRIAL_TASKS.end()));
    for task in tasks.take_while(|_| began.elapsed().as_secs_f64() < TRIAL.seconds) {
        plan.run(task).ok()?;
        (estimated, tried) = (estimated + demand.costs[task].seconds, tried + 1);
    }
    (TRIAL_TASKS.contains(&tried) && estimated > 0.0).then(|| began.elapsed().as_secs_f64() / estimated)
}

/// The best of many short products, which other load on the machine hardly disturbs.
fn measure_flops() -> f64 {
    const SIZE: usize = 256;
    let (factor, mut product) = (Matrix::from_element(SIZE, SIZE, 0.5), Matrix::zeros(SIZE, SIZE));
    let time = |_| {
        let began = Instant::now();
        set_product(view_mut(&mut product), view(&factor), view(&factor));
        began.elapsed().as_secs_f64()
    };
    2.0 * SIZE.pow(3) as f64 / (0..20).map(time).fold(f64::MAX, f64::min)
}

/// To two significant digits, which is more than an estimate deserves.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
