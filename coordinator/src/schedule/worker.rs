use super::job::{Job, TaskId};
use reslink_tasks::JobId;
use std::collections::BTreeMap;
use std::time::Instant;

/// Short tasks are sent ahead, up to this much work for each thread, so that no thread waits for the network.
const SECONDS_AHEAD: f64 = 0.01;
const MOST_TASKS_AHEAD: usize = 256;

/// A worker's capacity, and what it holds.
pub(super) struct Worker {
    pub threads: usize,
    pub memory: u64,
    pub heard: Instant,
    pub leaving: bool,
    /// The jobs that it has loaded, each of which takes its shared memory until it ends, with the stage that was
    /// last opened in this session.
    pub jobs: BTreeMap<JobId, Option<u32>>,
    pub leases: BTreeMap<TaskId, Lease>,
    /// Over `jobs`.
    shared_bytes: u64,
    largest_task_bytes: u64,
    /// Over `leases`.
    load: Load,
}

#[derive(Clone, Copy)]
pub(super) struct Lease {
    pub since: Instant,
    /// Unknown until its job has finished a task.
    pub seconds: Option<f64>,
    pub bytes: u64,
    pub alone: bool,
}

#[derive(Default)]
struct Load {
    seconds: f64,
    bytes: u128,
    alone: bool,
}

impl Lease {
    /// An unknown length counts as long.
    fn weight(self) -> f64 {
        self.seconds.unwrap_or(f64::MAX).min(1e6)
    }
}

impl Worker {
    pub fn new(threads: usize, memory: u64, now: Instant) -> Self {
        let (jobs, leases, load) = Default::default();
        Self { threads, memory, heard: now, leaving: false, jobs, leases, shared_bytes: 0, largest_task_bytes: 0, load }
    }

    /// Whether the job fits beside the worker's others, so that each of their tasks can still run.
    pub fn admits(&self, id: JobId, job: &Job) -> bool {
        let largest = self.largest_task_bytes.max(job.largest_task_bytes);
        self.jobs.contains_key(&id)
            || self.shared_bytes.saturating_add(job.shared_bytes).saturating_add(largest) <= self.memory
    }

    /// Call it after changing `jobs`.
    pub fn weigh_jobs(&mut self, jobs: &BTreeMap<JobId, Job>) {
        let own = || self.jobs.keys().filter_map(|id| jobs.get(id));
        self.shared_bytes = own().map(|job| job.shared_bytes).fold(0, u64::saturating_add);
        self.largest_task_bytes = own().map(|job| job.largest_task_bytes).max().unwrap_or_default();
    }

    pub fn wants_more(&self) -> bool {
        let ahead = self.load.seconds < SECONDS_AHEAD * self.threads as f64
            && self.leases.len() < MOST_TASKS_AHEAD * self.threads;
        !self.leaving && !self.load.alone && (self.leases.len() < self.threads || ahead)
    }

    pub fn has_room(&self, id: JobId, job: &Job, lease: Lease) -> bool {
        let loading = if self.jobs.contains_key(&id) { 0 } else { job.shared_bytes };
        let needed = self.load.bytes + [self.shared_bytes, loading, lease.bytes].map(u128::from).iter().sum::<u128>();
        needed <= self.memory.into() && (!lease.alone || self.leases.is_empty())
    }

    pub fn hold(&mut self, task: TaskId, lease: Lease) {
        self.leases.insert(task, lease);
        self.load.seconds += lease.weight();
        self.load.bytes += u128::from(lease.bytes);
        self.load.alone |= lease.alone;
    }

    /// Whether it held the task.
    pub fn release(&mut self, task: TaskId) -> bool {
        let Some(lease) = self.leases.remove(&task) else { return false };
        self.load.seconds -= lease.weight();
        self.load.bytes -= u128::from(lease.bytes);
        if self.leases.is_empty() {
            self.load = Load::default();
        }
        true
    }
}
