//! Which worker runs which task. Its functions are named for events; time is passed in, and what must be said to
//! workers comes out as [`Action`]s, so there is no socket, clock or thread in here.

mod job;
#[cfg(test)]
mod tests;
mod worker;

pub(crate) use job::TaskId;

use job::{Job, Task};
use reslink_tasks::{Demand, JobId};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use worker::{Lease, Worker};

/// A job fails once this many workers have died holding one of its tasks, the last with no other task.
pub(crate) const MOST_LOSSES: u8 = 4;
/// A task straggles when it has taken this many times its expected length, and at least [`LEAST_STRAGGLE`] seconds.
const STRAGGLE_FACTOR: f64 = 2.0;
const LEAST_STRAGGLE: f64 = 1.0;

/// One session of a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WorkerId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// The job, at the stage that it is in.
    Open(WorkerId, JobId),
    Assign(WorkerId, TaskId),
    Close(WorkerId, JobId),
    /// The worker's leases have expired, and it is forgotten.
    Expel(WorkerId),
    /// The task kills its workers, this one last. Its job is removed.
    GiveUp(WorkerId, TaskId),
}

/// A worker as it introduces itself. It may still have jobs and tasks from an earlier session.
#[derive(Default)]
pub(crate) struct Offer {
    pub threads: usize,
    pub memory: u64,
    pub jobs: Vec<JobId>,
    pub tasks: Vec<TaskId>,
}

pub(crate) struct Schedule {
    jobs: BTreeMap<JobId, Job>,
    workers: BTreeMap<WorkerId, Worker>,
    lease: Duration,
    /// Where the job that was last served stood. A job that was idle or absent starts here, with no credit.
    clock: f64,
    draining: bool,
    pub actions: Vec<Action>,
}

impl Schedule {
    pub fn new(lease: Duration) -> Self {
        Self {
            jobs: BTreeMap::new(),
            workers: BTreeMap::new(),
            lease,
            clock: 0.0,
            draining: false,
            actions: Vec::new(),
        }
    }

    /// A job is added, or goes on to another stage. `missing` are the tasks without a result.
    pub fn stage_began(&mut self, id: JobId, stage: u32, demand: &Demand, missing: Vec<u32>, now: Instant) {
        let mut job = Job::new(stage, demand, missing);
        job.served = self.jobs.get(&id).map_or(0.0, |before| before.served);
        // Workers may still be running its tasks from before a cancellation or a restart.
        let held = self.workers.values().flat_map(|worker| worker.leases.keys());
        for held in held.filter(|held| (held.job, held.stage) == (id, stage)) {
            job.tasks.get_mut(held.index as usize).into_iter().for_each(|task| task.leases += 1);
        }
        self.jobs.insert(id, job);
        // A worker keeps the job, and with it the earlier stages, unless this one no longer fits.
        for (&worker_id, worker) in &mut self.workers {
            let Some(opened) = worker.jobs.remove(&id) else { continue };
            worker.weigh_jobs(&self.jobs);
            if worker.admits(id, &self.jobs[&id]) {
                worker.jobs.insert(id, opened);
                worker.weigh_jobs(&self.jobs);
            } else {
                self.actions.push(Action::Close(worker_id, id));
            }
        }
        self.serve_all(now);
    }

    /// Its running tasks keep their leases, since they still occupy their workers.
    pub fn job_removed(&mut self, id: JobId, now: Instant) {
        self.forget_job(id);
        self.serve_all(now);
    }

    pub fn worker_joined(&mut self, id: WorkerId, offer: Offer, now: Instant) {
        let mut worker = Worker::new(offer.threads, offer.memory, now);
        let (known, ended): (Vec<_>, _) = offer.jobs.into_iter().partition(|job| self.jobs.contains_key(job));
        self.actions.extend(ended.into_iter().map(|job| Action::Close(id, job)));
        worker.jobs.extend(known.into_iter().map(|job| (job, None)));
        worker.weigh_jobs(&self.jobs);
        for task in offer.tasks {
            if worker.leases.contains_key(&task) {
                continue;
            }
            let mut lease = Lease { since: now, seconds: None, bytes: 0, alone: false };
            if let Some(job) = job_of(&mut self.jobs, task) {
                lease = Lease { alone: false, ..new_lease(job, task.index, now) };
                let state = &mut job.tasks[task.index as usize];
                // The worker lives, so it was only the connection that broke.
                (state.leases, state.losses) = (state.leases + 1, state.losses.saturating_sub(1));
            }
            worker.hold(task, lease);
        }
        self.workers.insert(id, worker);
        while self.serve(id, now) {}
    }

    /// Renews the worker's leases. Returns false if they have expired already.
    pub fn worker_heard(&mut self, id: WorkerId, now: Instant) -> bool {
        self.workers.get_mut(&id).map(|worker| worker.heard = now).is_some()
    }

    /// `seconds` is how long the task took, if it has a result. Returns whether that result is the one that counts.
    pub fn task_returned(&mut self, id: WorkerId, task: TaskId, seconds: Option<f64>, now: Instant) -> bool {
        let held = self.workers.get_mut(&id).is_some_and(|worker| worker.release(task));
        let mut counts = false;
        if let Some(job) = job_of(&mut self.jobs, task) {
            counts = seconds.is_some_and(|seconds| job.finish(task.index, seconds));
            if held && job.release(task.index) {
                self.serve_all(now);
            }
        }
        while self.serve(id, now) {}
        counts
    }

    pub fn worker_leaving(&mut self, id: WorkerId) {
        self.workers.entry(id).and_modify(|worker| worker.leaving = true);
    }

    /// Its connection closed. Unless it had said that it was leaving, one of its tasks may have killed it.
    pub fn worker_left(&mut self, id: WorkerId, now: Instant) {
        let died = self.workers.get(&id).is_some_and(|worker| !worker.leaving);
        self.forget_worker(id, died);
        self.serve_all(now);
    }

    pub fn time_passed(&mut self, now: Instant) {
        let silent = self.workers.iter().filter(|(_, worker)| now.duration_since(worker.heard) > self.lease);
        for id in silent.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.forget_worker(id, false);
            self.actions.push(Action::Expel(id));
        }
        self.serve_all(now);
        self.duplicate_stragglers(now);
    }

    /// No task is handed out from now on.
    pub fn drain(&mut self) {
        self.draining = true;
    }

    /// Whether any worker holds a task whose result is still wanted.
    pub fn is_busy(&self) -> bool {
        let wanted = |task: &TaskId| Some(!state_of(self.jobs.get(&task.job)?, *task)?.done);
        self.workers.values().flat_map(|worker| worker.leases.keys()).any(|task| wanted(task) == Some(true))
    }

    pub fn tasks_held(&self, id: WorkerId) -> usize {
        self.workers.get(&id).map_or(0, |worker| worker.leases.len())
    }

    fn forget_job(&mut self, job: JobId) {
        self.jobs.remove(&job);
        for (&id, worker) in &mut self.workers {
            if worker.jobs.remove(&job).is_some() {
                worker.weigh_jobs(&self.jobs);
                self.actions.push(Action::Close(id, job));
            }
        }
    }

    fn forget_worker(&mut self, id: WorkerId, died: bool) {
        let Some(worker) = self.workers.remove(&id) else { return };
        for (task, lease) in worker.leases.into_iter().rev() {
            let Some(job) = job_of(&mut self.jobs, task) else { continue };
            job.release(task.index);
            let state = &mut job.tasks[task.index as usize];
            state.losses = state.losses.saturating_add(died.into());
            if died && lease.alone && !state.done && state.losses >= MOST_LOSSES {
                self.forget_job(task.job);
                self.actions.push(Action::GiveUp(id, task));
            }
        }
    }

    /// In rounds of one task each, so that a small job spreads over the workers.
    fn serve_all(&mut self, now: Instant) {
        let mut hungry: Vec<WorkerId> = self.workers.keys().copied().collect();
        while !hungry.is_empty() {
            hungry.retain(|&id| self.serve(id, now));
        }
    }

    /// Gives the worker the next task of the job that is furthest behind. If there is no room for that task the
    /// worker gets none, or else a stream of small tasks could keep a large one waiting for ever.
    fn serve(&mut self, id: WorkerId, now: Instant) -> bool {
        let Some(worker) = self.workers.get(&id).filter(|worker| worker.wants_more()) else { return false };
        let admitted = self.jobs.iter_mut().filter(|(id, job)| worker.admits(**id, job));
        let waiting = admitted
            .filter_map(|(&id, job)| Some((TaskId { job: id, stage: job.stage, index: job.next()? }, job.served)));
        waiting.min_by(|a, b| a.1.total_cmp(&b.1)).is_some_and(|(task, _)| self.assign(id, task, now))
    }

    fn assign(&mut self, id: WorkerId, task: TaskId, now: Instant) -> bool {
        let (Some(worker), Some(job)) = (self.workers.get_mut(&id), self.jobs.get_mut(&task.job)) else { return false };
        let lease = new_lease(job, task.index, now);
        if self.draining || !worker.admits(task.job, job) || !worker.has_room(task.job, job, lease) {
            return false;
        }
        job.tasks[task.index as usize].leases += 1;
        self.clock = self.clock.max(job.served);
        job.served = self.clock + job.cost(task.index).seconds;
        worker.hold(task, lease);
        if worker.jobs.insert(task.job, Some(task.stage)) != Some(Some(task.stage)) {
            worker.weigh_jobs(&self.jobs);
            self.actions.push(Action::Open(id, task.job));
        }
        self.actions.push(Action::Assign(id, task));
        true
    }

    /// Only idle workers take copies, which is near the end of all jobs. A busy one's spare threads help its tasks.
    fn duplicate_stragglers(&mut self, now: Instant) {
        let idle = self.workers.iter().filter(|(_, worker)| worker.leases.is_empty() && !worker.leaving);
        let idle: Vec<(WorkerId, usize)> = idle.map(|(&id, worker)| (id, worker.threads)).collect();
        if idle.is_empty() {
            return;
        }
        let straggles = |(&task, lease): (&TaskId, &Lease)| {
            let job = self.jobs.get(&task.job)?;
            let state = state_of(job, task)?;
            let expected = job.expected_seconds(task.index).unwrap_or(job.cost(task.index).seconds);
            let late = now.duration_since(lease.since).as_secs_f64() > LEAST_STRAGGLE.max(STRAGGLE_FACTOR * expected);
            (late && !state.done && state.leases == 1 && !state.runs_alone()).then_some(task)
        };
        let mut stragglers: Vec<_> =
            self.workers.values().flat_map(|worker| &worker.leases).filter_map(straggles).collect();
        for (id, threads) in idle {
            for _ in 0..threads {
                if stragglers.pop_if(|task| self.assign(id, *task, now)).is_none() {
                    break;
                }
            }
        }
    }
}

/// Workers may name tasks that do not exist, such as those of a job or a stage that has ended.
fn state_of(job: &Job, task: TaskId) -> Option<Task> {
    job.tasks.get(task.index as usize).copied().filter(|_| job.stage == task.stage)
}

fn job_of(jobs: &mut BTreeMap<JobId, Job>, task: TaskId) -> Option<&mut Job> {
    jobs.get_mut(&task.job).filter(|job| state_of(job, task).is_some())
}

fn new_lease(job: &Job, task: u32, now: Instant) -> Lease {
    let alone = job.tasks[task as usize].runs_alone();
    Lease { since: now, seconds: job.expected_seconds(task), bytes: job.cost(task).bytes, alone }
}
