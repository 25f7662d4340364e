//! The jobs that users have submitted. They are stored before they are confirmed, and resumed after a restart.

mod handle;
mod keeper;

use crate::dispatcher::Dispatcher;
use crate::error::{Error, Result};
use crate::lock::lock;
use handle::Handle;
use keeper::Keeper;
use reslink_proto::limits::{MOST_JOBS, tidy_name};
use reslink_proto::wire::JobStatus;
use reslink_proto::wire::job_status::State;
use reslink_tasks::{End, Fault, JobId, Loader, Parcel, Plan, Record, Store};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{SystemTime, UNIX_EPOCH};
use tokio::sync::watch;

/// Clones share one state.
#[derive(Clone)]
pub struct Queue {
    pub(crate) dispatcher: Dispatcher,
    folder: PathBuf,
    loader: Loader,
    jobs: Arc<Mutex<BTreeMap<JobId, Arc<Handle>>>>,
    /// Held for a whole submission, so that one job cannot be admitted twice.
    admitting: Arc<Mutex<()>>,
    stopping: Arc<AtomicBool>,
}

impl Queue {
    /// Resumes the unfinished jobs under `state`. One that cannot be resumed does not hold up the others.
    pub fn open(state: &Path, dispatcher: Dispatcher, loader: Loader) -> Result<Self> {
        let (jobs, admitting, stopping) = Default::default();
        let queue = Self { dispatcher, folder: state.join("jobs"), loader, jobs, admitting, stopping };
        let folders = match std::fs::read_dir(&queue.folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(queue),
            folders => folders.map_err(|cause| reslink_tasks::Error::Io { path: queue.folder.clone(), cause })?,
        };
        let ids = folders.filter_map(|folder| folder.ok()?.file_name().to_str()?.parse().ok());
        for id in ids.filter(|&id| queue.store(id).has_job()) {
            match queue.store(id).record() {
                Ok(record) => queue.resume(id, record, |record| queue.store(id).has_outcome(record)),
                Err(error) => tracing::error!(job = %id, %error, "a stored job is unreadable, and left as it is"),
            }
        }
        Ok(queue)
    }

    /// Whether no job is being kept any longer, as after a drain.
    pub fn is_idle(&self) -> bool {
        lock(&self.jobs).values().all(|job| lock(&job.keeper).as_ref().is_none_or(JoinHandle::is_finished))
    }

    /// Returns once every result so far is on disk.
    pub fn stop(&self) {
        self.stopping.store(true, Relaxed);
        let keepers: Vec<_> = lock(&self.jobs).values().filter_map(|job| lock(&job.keeper).take()).collect();
        keepers.into_iter().for_each(|keeper| drop(keeper.join()));
    }

    /// A job that failed or was cancelled goes on from its journal.
    pub(crate) fn admit(&self, id: JobId, name: &str, digest: String, parcel: Parcel) -> Result<JobStatus> {
        let (_admitting, statuses) = (lock(&self.admitting), self.statuses());
        let known = statuses.iter().find(|status| status.job == id.0);
        if let Some(known) = known.filter(|known| matches!(known.state(), State::Running | State::Done)) {
            return Ok(known.clone());
        }
        if statuses.iter().filter(|status| status.state() == State::Running).count() >= MOST_JOBS {
            return Err(Error::TooManyJobs);
        }
        let plan = self.loader.load(&parcel).and_then(|plan| plan.demands().map(|_| plan));
        let plan = plan.map_err(reslink_tasks::Error::Fault)?;
        let submitted = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let build = self.dispatcher.build.clone();
        let mut record = Record { name: tidy_name(name), digest, build, submitted, ..Record::default() };
        self.store(id).write_job(&mut record, &parcel)?;
        let handle = self.keep(id, record, plan, parcel)?;
        let status = handle.status.borrow().clone();
        lock(&self.jobs).insert(id, handle);
        Ok(status)
    }

    /// Oldest first.
    pub(crate) fn statuses(&self) -> Vec<JobStatus> {
        let mut statuses: Vec<_> = lock(&self.jobs).values().map(|job| job.status.borrow().clone()).collect();
        statuses.sort_by_key(|status| status.submitted);
        statuses
    }

    pub(crate) fn follow(&self, id: JobId) -> Option<watch::Receiver<JobStatus>> {
        Some(lock(&self.jobs).get(&id)?.status.subscribe())
    }

    pub(crate) fn ask_to_cancel(&self, id: JobId) {
        lock(&self.jobs).get(&id).into_iter().for_each(|job| job.cancelled.store(true, Relaxed));
    }

    /// The outcome of a job that is done. If that is damaged there is none, and the job runs again.
    pub(crate) fn outcome(&self, id: JobId) -> Result<Option<Vec<u8>>> {
        let outcome = self.store(id).outcome();
        if outcome.is_none() {
            let _admitting = lock(&self.admitting);
            if self.follow(id).is_some_and(|status| status.borrow().state() == State::Done) {
                self.resume(id, self.store(id).record()?, |_| self.store(id).outcome().is_some());
            }
        }
        Ok(outcome)
    }

    fn store(&self, id: JobId) -> Store {
        Store::new(self.folder.join(id.to_string()))
    }

    /// A failure to resume is shown but not stored, so that the next start tries again.
    fn resume(&self, id: JobId, mut record: Record, has_outcome: impl Fn(&Record) -> bool) {
        if record.end == Some(End::Done) && !has_outcome(&record) {
            tracing::warn!(job = %id, "the job's outcome is damaged, and is computed again");
            record.end = None;
        }
        let restart = || {
            let parcel = self.store(id).parcel(&record)?;
            self.keep(id, record.clone(), self.loader.load(&parcel).map_err(reslink_tasks::Error::Fault)?, parcel)
        };
        let handle = if record.end.is_some() { Ok(Handle::new(id, &record)) } else { restart() };
        let handle = handle.unwrap_or_else(|error| {
            tracing::error!(job = %id, %error, "a job cannot be resumed");
            let fault = Fault::run(format!("{error}. Submit it again"));
            Handle::new(id, &Record { end: Some(End::Failed(fault)), ..record })
        });
        lock(&self.jobs).insert(id, handle);
    }

    fn keep(&self, id: JobId, record: Record, plan: Plan<Vec<u8>>, parcel: Parcel) -> Result<Arc<Handle>> {
        let keeper = Keeper { id, store: self.store(id), record, stopping: self.stopping.clone() };
        keeper.start(plan, self.dispatcher.run(id, parcel)?, &self.dispatcher.build)
    }
}
