//! Joins the [`Schedule`] to the world: its actions become orders to workers, and their results events for collectors.

use crate::error::{Error, Result};
use crate::lock::lock;
use crate::schedule::{Action, MOST_LOSSES, Offer, Schedule, TaskId, WorkerId};
use reslink_proto::Bytes;
use reslink_proto::limits::{MOST_BYTES, tidy_name};
use reslink_proto::wire::order::Kind;
use reslink_proto::wire::returned::Ending;
use reslink_proto::wire::{Hello, JobName, Nothing, Open, Order, Returned, TaskName, Welcome, WorkerStatus};
use reslink_tasks::{Batch, Blob, Demand, Event, Fault, JobId, Observer, Parcel, Results, Runner, Stop};
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::mpsc::UnboundedSender;

/// Runs the tasks of any number of jobs on the workers that are connected. Clones share one state.
#[derive(Clone)]
pub struct Dispatcher {
    state: Arc<Mutex<State>>,
    pub(crate) build: String,
    pub lease: Duration,
}

struct State {
    schedule: Schedule,
    jobs: HashMap<JobId, Job>,
    sessions: BTreeMap<WorkerId, Session>,
    sessions_started: u64,
}

struct Job {
    parcel: Parcel,
    /// The results of the stages before the one that runs.
    earlier: Vec<Blob>,
    /// The least memory of a worker that can run it.
    needs: u64,
    events: Sender<Event>,
}

struct Session {
    worker: WorkerStatus,
    orders: UnboundedSender<Order>,
}

/// Runs the stages of one job on a dispatcher's workers, until it is dismissed or dropped.
pub struct Run {
    dispatcher: Dispatcher,
    id: JobId,
    parcel: Parcel,
    earlier: Vec<Blob>,
}

/// What keeps a job from running.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("waiting for a worker")]
    NoWorker,
    #[error("the job needs a worker with {} MB of memory, and the largest has {} MB", .needs.div_ceil(1 << 20), .largest >> 20)]
    Memory { needs: u64, largest: u64 },
}

impl Dispatcher {
    /// A worker that is silent for `lease` loses its tasks.
    pub fn new(build: &str, lease: Duration) -> Self {
        let schedule = Schedule::new(lease);
        let state = State { schedule, jobs: HashMap::new(), sessions: BTreeMap::new(), sessions_started: 0 };
        Self { state: Arc::new(Mutex::new(state)), build: build.to_owned(), lease }
    }

    /// A job must not run twice at once.
    pub fn run(&self, id: JobId, parcel: Parcel) -> Result<Run> {
        if parcel.bytes() > MOST_BYTES {
            return Err(Error::TooLarge(parcel.bytes()));
        }
        Ok(Run { dispatcher: self.clone(), id, parcel, earlier: Vec::new() })
    }

    /// Hands out no more tasks. Once the running ones are in, every job's events end.
    pub fn drain(&self) {
        self.with(|state, _| {
            state.schedule.drain();
            if !state.schedule.is_busy() {
                state.jobs.values().for_each(|job| job.tell(Event::Stopped(Stop::Drained)));
            }
        });
    }

    /// Tells the workers to exit, and gives the order a moment to reach them.
    pub fn dismiss_workers(&self) {
        const MOMENT: Duration = Duration::from_secs(1);
        self.with(|state, _| state.sessions.keys().for_each(|&id| state.order(id, Kind::Dismiss(Nothing {}))));
        let began = Instant::now();
        while began.elapsed() < MOMENT && self.with(|state, _| !state.sessions.is_empty()) {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn workers(&self) -> Vec<WorkerStatus> {
        self.with(|State { schedule, sessions, .. }, _| {
            let status = |(&id, session): (_, &Session)| WorkerStatus {
                tasks: schedule.tasks_held(id) as u64,
                ..session.worker.clone()
            };
            sessions.iter().map(status).collect()
        })
    }

    pub(crate) fn blob(&self, digest: &[u8]) -> Option<Bytes> {
        self.with(|state, _| state.blob(digest))
    }

    pub(crate) fn tick(&self) {
        self.with(|state, now| state.schedule.time_passed(now));
    }

    pub(crate) fn join(&self, hello: Hello, orders: UnboundedSender<Order>) -> WorkerId {
        let Hello { name, threads, memory, jobs, tasks, .. } = hello;
        let name = tidy_name(&name);
        tracing::info!(worker = name, threads, memory, tasks_kept = tasks.len(), "a worker joined");
        let jobs = jobs.into_iter().map(JobId).collect();
        let tasks =
            tasks.iter().map(|name| TaskId { job: JobId(name.job), stage: name.stage, index: name.task }).collect();
        self.with(|state, now| {
            state.sessions_started += 1;
            let id = WorkerId(state.sessions_started);
            state.sessions.insert(id, Session { worker: WorkerStatus { name, threads, memory, tasks: 0 }, orders });
            state.order(id, Kind::Welcome(Welcome { lease_milliseconds: self.lease.as_millis() as u64 }));
            state.schedule.worker_joined(id, Offer { threads: threads as usize, memory, jobs, tasks }, now);
            id
        })
    }

    /// Handles one report of a worker. Returns false if its session has ended.
    pub(crate) fn hear(&self, id: WorkerId, news: News) -> bool {
        self.with(|state, now| {
            match news {
                News::WantsReceipt(count) => state.order(id, Kind::Receipt(count)),
                News::Leaving => state.schedule.worker_leaving(id),
                News::Returned(returned) => state.take_back(id, returned, now),
            }
            state.schedule.worker_heard(id, now)
        })
    }

    pub(crate) fn part(&self, id: WorkerId) {
        self.with(|state, now| {
            let tasks = state.schedule.tasks_held(id);
            state.schedule.worker_left(id, now);
            state.act();
            if let Some(session) = state.sessions.remove(&id) {
                tracing::info!(worker = session.worker.name, tasks, "a worker left");
            }
        });
    }

    fn with<R>(&self, event: impl FnOnce(&mut State, Instant) -> R) -> R {
        let mut state = lock(&self.state);
        let answer = event(&mut state, Instant::now());
        state.act();
        answer
    }
}

/// A worker's report, with its chunks put together.
pub(crate) enum News {
    WantsReceipt(u64),
    Leaving,
    Returned(Returned),
}

impl Run {
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.dispatcher.with(|state, _| {
            let needs = state.jobs.get(&self.id)?.needs;
            let mut memories = state.sessions.values().map(|session| session.worker.memory);
            if memories.clone().any(|memory| memory >= needs) {
                return None;
            }
            Some(memories.by_ref().max().map_or(Obstacle::NoWorker, |largest| Obstacle::Memory { needs, largest }))
        })
    }
}

impl Runner for Run {
    fn start(&mut self, batch: Batch, _: &dyn Observer) -> Result<Receiver<Event>, Fault> {
        // A worker keeps the data as they travelled too, for the next job that uses them.
        let shared_bytes = batch.demand.shared_bytes.saturating_add(self.parcel.data.content.len() as u64);
        let (demand, (events, receiver)) = (Demand { shared_bytes, ..batch.demand.clone() }, channel());
        let data = &mut self.parcel.data;
        data.content = self.dispatcher.blob(data.digest.as_bytes()).unwrap_or_else(|| data.content.clone());
        let job =
            Job { parcel: self.parcel.clone(), earlier: self.earlier.clone(), needs: demand.peak_bytes(1), events };
        self.dispatcher.with(|state, now| {
            state.jobs.insert(self.id, job);
            state.schedule.stage_began(self.id, self.earlier.len() as u32, &demand, batch.missing, now);
        });
        Ok(receiver)
    }

    fn stage_finished(&mut self, results: &Results) -> Result<(), Fault> {
        self.earlier.push(Blob::of_results(results)?);
        Ok(())
    }

    fn drain(&mut self) {
        self.dispatcher.drain();
    }

    fn tend(&mut self, _: &dyn Observer) -> Result<Option<String>, Fault> {
        Ok(self.obstacle().map(|obstacle| obstacle.to_string()))
    }

    fn dismiss(&mut self) {
        self.earlier.clear();
        self.dispatcher.with(|state, now| {
            state.jobs.remove(&self.id);
            state.schedule.job_removed(self.id, now);
        });
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.dismiss();
    }
}

impl Job {
    /// Nobody listens to a job that is being removed.
    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }
}

impl State {
    fn blob(&self, digest: &[u8]) -> Option<Bytes> {
        let mut blobs =
            self.jobs.values().flat_map(|job| [&job.parcel.spec, &job.parcel.data].into_iter().chain(&job.earlier));
        blobs.find(|blob| blob.digest == *digest).map(|blob| blob.content.clone())
    }

    /// A broken session is noticed where its reports are read.
    fn order(&self, id: WorkerId, kind: Kind) {
        if let Some(session) = self.sessions.get(&id) {
            let _ = session.orders.send(Order { kind: Some(kind) });
        }
    }

    fn take_back(&mut self, id: WorkerId, returned: Returned, now: Instant) {
        let task = TaskId { job: JobId(returned.job), stage: returned.stage, index: returned.task };
        let counts = self.schedule.task_returned(id, task, returned.ending.is_some().then_some(returned.seconds), now);
        if let (true, Some(job), Some(ending)) = (counts, self.jobs.get(&task.job), returned.ending) {
            job.tell(match ending {
                Ending::Result(result) => Event::Finished { task: task.index, result: result.into() },
                Ending::Fault(fault) => Event::Stopped(Stop::Failed(fault.into())),
            });
        }
    }

    fn act(&mut self) {
        for action in std::mem::take(&mut self.schedule.actions) {
            match action {
                Action::Open(id, job) => {
                    let Some(Job { parcel, earlier, .. }) = self.jobs.get(&job) else { continue };
                    let digest = |blob: &Blob| Bytes::copy_from_slice(blob.digest.as_bytes());
                    let (spec_digest, data_digest) = (digest(&parcel.spec), digest(&parcel.data));
                    let stage_digests = earlier.iter().map(digest).collect();
                    self.order(id, Kind::Open(Open { job: job.0, spec_digest, data_digest, stage_digests }));
                }
                Action::Assign(id, task) => {
                    self.order(id, Kind::Assign(TaskName { job: task.job.0, stage: task.stage, task: task.index }))
                }
                Action::Close(id, job) => self.order(id, Kind::Close(JobName { job: job.0 })),
                Action::Expel(id) => {
                    let Some(session) = self.sessions.remove(&id) else { continue };
                    tracing::warn!(worker = session.worker.name, "a worker fell silent, and its leases expired");
                }
                Action::GiveUp(id, task) => {
                    let (Some(job), Some(session)) = (self.jobs.get(&task.job), self.sessions.get(&id)) else {
                        continue;
                    };
                    job.tell(Event::Stopped(Stop::GaveUp(Fault::run(format!(
                        "{MOST_LOSSES} workers died while running task {}, the last ({}) with no other task. The usual \
                         cause is too little memory. Finished tasks are kept, and the same command continues the job",
                        task.index, session.worker.name
                    )))));
                }
            }
        }
    }
}
