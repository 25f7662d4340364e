use reslink_tasks::{Cost, Demand, JobId};
use std::collections::VecDeque;
use std::sync::Arc;

/// A task that was lost this often runs alone from then on, so that no other is blamed for what it does.
const LOSSES_UNTIL_ALONE: u8 = 2;
/// The least cost of a task, so that estimates can be divided by.
const LEAST_SECONDS: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskId {
    pub job: JobId,
    pub stage: u32,
    pub index: u32,
}

/// The table of tasks of the stage that a job is in.
pub(super) struct Job {
    pub stage: u32,
    pub tasks: Vec<Task>,
    costs: Arc<[Cost]>,
    pub shared_bytes: u64,
    pub largest_task_bytes: u64,
    /// Holds every task that is waiting, and may hold some that no longer are.
    pub queue: VecDeque<u32>,
    /// The estimated seconds handed out, on the clock that all jobs share. The job that is furthest behind is next.
    pub served: f64,
    /// The measured and the estimated seconds of the finished tasks.
    spent: f64,
    estimated: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Task {
    pub done: bool,
    /// How many workers hold it.
    pub leases: u32,
    /// How many workers died holding it.
    pub losses: u8,
}

impl Task {
    pub fn is_waiting(self) -> bool {
        !self.done && self.leases == 0
    }

    pub fn runs_alone(self) -> bool {
        self.losses >= LOSSES_UNTIL_ALONE
    }
}

impl Job {
    pub fn new(stage: u32, demand: &Demand, missing: Vec<u32>) -> Self {
        let mut tasks = vec![Task { done: true, ..Task::default() }; demand.costs.len()];
        missing.iter().for_each(|&task| tasks[task as usize].done = false);
        Self {
            stage,
            tasks,
            costs: demand.costs.clone(),
            shared_bytes: demand.shared_bytes,
            largest_task_bytes: demand.largest_task_bytes(),
            queue: missing.into(),
            served: 0.0,
            spent: 0.0,
            estimated: 0.0,
        }
    }

    /// The first task that is waiting.
    pub fn next(&mut self) -> Option<u32> {
        while !self.tasks[*self.queue.front()? as usize].is_waiting() {
            self.queue.pop_front();
        }
        self.queue.front().copied()
    }

    pub fn cost(&self, task: u32) -> Cost {
        let cost = self.costs[task as usize];
        Cost { seconds: cost.seconds.max(LEAST_SECONDS), ..cost }
    }

    /// The estimate, corrected by how the finished tasks compared with theirs. There is none before the first.
    pub fn expected_seconds(&self, task: u32) -> Option<f64> {
        (self.estimated > 0.0).then(|| self.cost(task).seconds * self.spent / self.estimated)
    }

    /// Whether this is the task's first result.
    pub fn finish(&mut self, task: u32, seconds: f64) -> bool {
        let first = !std::mem::replace(&mut self.tasks[task as usize].done, true);
        self.spent += seconds.max(0.0);
        self.estimated += self.cost(task).seconds;
        first
    }

    /// Ends one lease. Returns whether the task now waits for another worker.
    pub fn release(&mut self, task: u32) -> bool {
        let state = &mut self.tasks[task as usize];
        state.leases -= 1;
        if state.is_waiting() {
            self.queue.push_front(task);
        }
        state.is_waiting()
    }
}
