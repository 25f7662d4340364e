//! What a worker has in hand: its jobs, its tasks, and the results for which it has no receipt yet.

use reslink_proto::chunks;
use reslink_proto::limits::{CHUNK_BYTES, MOST_BYTES};
use reslink_proto::wire::report::Kind;
use reslink_proto::wire::returned::Ending;
use reslink_proto::wire::{Hello, Nothing, Report, Returned, TaskName};
use reslink_tasks::{Fault, Tasks};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// Keeps a hello within one message. A task that is left out may be computed twice, and counts once.
const MOST_LISTED: usize = 100_000;

/// A job that could not be loaded fails each of its tasks.
type Loaded = Result<Tasks, Fault>;

/// Dropping it ends the task threads, each after its task.
pub(crate) struct Desk(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    task_came: Condvar,
}

#[derive(Default)]
struct State {
    /// With the stage that each is open at.
    jobs: HashMap<u64, (u32, Loaded)>,
    waiting: VecDeque<TaskName>,
    running: HashSet<TaskName>,
    /// Sent again in the next session, since a broken connection may have swallowed them.
    unconfirmed: VecDeque<Returned>,
    session: Option<UnboundedSender<Report>>,
    leaving: bool,
    closed: bool,
}

impl Desk {
    pub fn open(threads: usize) -> std::io::Result<Self> {
        let desk = Self(Arc::default());
        for _ in 0..threads {
            let shared = desk.0.clone();
            std::thread::Builder::new().name("task".into()).spawn(move || shared.run_tasks())?;
        }
        Ok(desk)
    }

    /// The reports of a new session, starting with what the last one left.
    pub fn start_session(&self, hello: Hello) -> UnboundedReceiver<Report> {
        let (sender, reports) = unbounded_channel();
        let mut state = self.0.lock();
        state.session = Some(sender);
        let finished =
            state.unconfirmed.iter().rev().map(|done| TaskName { job: done.job, stage: done.stage, task: done.task });
        let tasks = state.running.iter().chain(&state.waiting).copied().chain(finished).take(MOST_LISTED).collect();
        state.send(Kind::Hello(Hello { jobs: state.jobs.keys().copied().collect(), tasks, ..hello }));
        if state.leaving {
            state.send(Kind::Leaving(Nothing {}));
        }
        state.unconfirmed.iter().for_each(|returned| state.send_returned(returned.clone()));
        reports
    }

    pub fn end_session(&self) {
        self.0.lock().session = None;
    }

    pub fn heartbeat(&self) {
        self.0.lock().send(Kind::Heartbeat(Nothing {}));
    }

    pub fn open_job(&self, job: u64, stage: u32, tasks: Loaded) {
        self.0.lock().jobs.insert(job, (stage, tasks));
    }

    pub fn close_job(&self, job: u64) {
        self.0.lock().jobs.remove(&job);
    }

    pub fn assign(&self, task: TaskName) {
        self.0.lock().waiting.push_back(task);
        self.0.task_came.notify_one();
    }

    pub fn confirm(&self, count: u64) {
        let unconfirmed = &mut self.0.lock().unconfirmed;
        unconfirmed.drain(..unconfirmed.len().min(count as usize));
    }

    pub fn start_leaving(&self) {
        let mut state = self.0.lock();
        state.leaving = true;
        state.send(Kind::Leaving(Nothing {}));
        state.send(Kind::Heartbeat(Nothing {}));
    }

    /// Whether the worker is leaving, and has no task left to finish.
    pub fn is_leaving_idle(&self) -> bool {
        let state = self.0.lock();
        state.leaving && state.running.is_empty()
    }

    /// The same, and all its results have arrived too.
    pub fn is_clear(&self) -> bool {
        self.is_leaving_idle() && self.0.lock().unconfirmed.is_empty()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        (state.closed, state.session) = (true, None);
        self.0.task_came.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_tasks(&self) {
        while let Some((name, work)) = self.next_task() {
            let began = Instant::now();
            let ending = work.map(|work| match work.and_then(|work| work.run(name.task as usize)) {
                Ok(result) if result.len() as u64 <= MOST_BYTES => Ending::Result(result.into()),
                Ok(_) => {
                    Ending::Fault(Fault::run(format!("a result passes the limit of {} GiB", MOST_BYTES >> 30)).into())
                }
                Err(fault) => Ending::Fault(fault.into()),
            });
            let TaskName { job, stage, task } = name;
            let returned = Returned { job, stage, task, seconds: began.elapsed().as_secs_f64(), ending };
            let mut state = self.lock();
            state.running.remove(&name);
            state.send_returned(returned.clone());
            state.unconfirmed.push_back(returned);
            if state.leaving {
                state.send(Kind::Heartbeat(Nothing {}));
            }
        }
    }

    /// Waits for a task. It comes without its job if it is to be handed back unstarted.
    fn next_task(&self) -> Option<(TaskName, Option<Loaded>)> {
        let idle = |state: &mut State| state.waiting.is_empty() && !state.closed;
        let mut state = self.task_came.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let name = state.waiting.pop_front().filter(|_| !state.closed)?;
        state.running.insert(name);
        let open = state.jobs.get(&name.job).filter(|(stage, _)| *stage == name.stage && !state.leaving);
        Some((name, open.map(|(_, tasks)| tasks.clone())))
    }
}

impl State {
    /// A broken session is noticed where its orders are read.
    fn send(&self, kind: Kind) {
        if let Some(session) = &self.session {
            let _ = session.send(Report { kind: Some(kind) });
        }
    }

    fn send_returned(&self, mut returned: Returned) {
        if let Some(Ending::Result(result)) = &mut returned.ending {
            let front = result.split_to(result.len().saturating_sub(CHUNK_BYTES));
            chunks(front).for_each(|chunk| self.send(Kind::Chunk(chunk)));
        }
        self.send(Kind::Returned(returned));
    }
}
