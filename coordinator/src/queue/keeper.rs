//! Sees one submitted job through. Each has a thread, so a slow disk or a long aggregation holds up nothing else.

use super::handle::{Handle, status};
use crate::dispatcher::Run;
use crate::error::{Result, start};
use crate::lock::lock;
use reslink_proto::wire::JobStatus;
use reslink_tasks::{Collector, End, Error, Fault, JobId, Journal, Observer, Plan, Record, Standing, Store, Wish};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

const RETRY_PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Keeper {
    pub id: JobId,
    pub store: Store,
    pub record: Record,
    /// Set when the coordinator stops.
    pub stopping: Arc<AtomicBool>,
}

/// Publishes what the collector reports.
struct Publisher<'a> {
    keeper: &'a Keeper,
    handle: &'a Handle,
    /// Dropped with the first report.
    starting: Cell<Option<Sender<()>>>,
}

impl Keeper {
    /// Returns once the journal is read and the missing tasks are on offer, so that workers who come back with the
    /// job find it running.
    pub fn start(self, plan: Plan<Vec<u8>>, run: Run, build: &str) -> Result<Arc<Handle>> {
        let journal = Journal::new(&self.store.journal_folder(), std::slice::from_ref(&self.record.digest), build);
        let (handle, (starting, started)) = (Handle::new(self.id, &self.record), channel());
        let shared = handle.clone();
        let thread = std::thread::Builder::new().spawn(move || self.keep(plan, run, journal, &shared, starting));
        *lock(&handle.keeper) = Some(thread.map_err(start)?);
        let _ = started.recv();
        Ok(handle)
    }

    fn keep(mut self, plan: Plan<Vec<u8>>, mut run: Run, journal: Journal, handle: &Handle, starting: Sender<()>) {
        let publisher = Publisher { keeper: &self, handle, starting: Some(starting).into() };
        let collected = Collector::new(&mut run, &publisher, vec![journal]).complete(plan);
        drop((run, publisher));
        let end = match collected {
            Ok(outcome) => {
                self.record.outcome_bytes = Some(outcome.len() as u64);
                self.insist(handle, || self.store.write_outcome(&outcome)).map(|()| End::Done)
            }
            Err(Error::Interrupted(_) | Error::Drained(_)) => handle.cancelled.load(Relaxed).then_some(End::Cancelled),
            Err(Error::Fault(fault)) => Some(End::Failed(fault)),
            Err(other) => Some(End::Failed(Fault::run(other))),
        };
        let Some(end) = end else { return };
        tracing::info!(job = %self.id, ?end, "a job ended");
        let JobStatus { tasks, tasks_done, share, .. } = *handle.status.borrow();
        let record = Record { tasks, tasks_done, share, end: Some(end), ..self.record.clone() };
        if self.insist(handle, || self.store.write_record(&record)).is_some() {
            if record.end == Some(End::Done) {
                self.store.tidy();
            }
            handle.status.send_replace(status(self.id, &record));
        }
    }

    /// Tries until the disk takes it, or the coordinator stops.
    fn insist(&self, handle: &Handle, write: impl Fn() -> Result<(), Error>) -> Option<()> {
        let mut warned = false;
        while let Err(error) = write() {
            if !std::mem::replace(&mut warned, true) {
                tracing::warn!(job = %self.id, %error, "waiting until the job can be stored");
            }
            handle.status.send_modify(|status| status.obstacle = Some(format!("waiting for the disk: {error}")));
            if self.stopping.load(Relaxed) {
                return None;
            }
            std::thread::sleep(RETRY_PERIOD);
        }
        Some(())
    }
}

impl Observer for Publisher<'_> {
    fn wish(&self) -> Wish {
        if self.handle.cancelled.load(Relaxed) || self.keeper.stopping.load(Relaxed) {
            Wish::Stop
        } else {
            Wish::Continue
        }
    }

    fn progress(&self, standing: &Standing) {
        let Standing { tasks, tasks_done, share, ref obstacle } = *standing;
        self.handle.status.send_modify(|status| {
            (status.tasks, status.tasks_done, status.share) = (tasks as u64, tasks_done as u64, share);
            status.obstacle.clone_from(obstacle);
        });
        if let Some(_starting) = self.starting.take() {
            tracing::info!(job = %self.keeper.id, name = self.keeper.record.name, tasks, tasks_done, "a job started");
        }
    }

    fn note(&self, _: &str) {}

    fn warn(&self, text: &str) {
        tracing::warn!(job = %self.keeper.id, "{text}");
    }
}
