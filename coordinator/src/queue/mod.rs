//! The jobs that users have submitted. They are stored before they are confirmed, and resumed after a restart.

mod keeper;
mod store;

use crate::{Dispatcher, Error, Parcel, Result, lock};
use keeper::Keeper;
use reslink_proto::limits::{MOST_JOBS, tidy_name};
use reslink_proto::wire::JobStatus;
use reslink_proto::wire::job_status::State;
use reslink_proto::{Demand, JobId, Loader};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{SystemTime, UNIX_EPOCH};
use store::{End, Record, Stored};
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

/// What a job's keeper shares with callers.
struct Handle {
    status: watch::Sender<JobStatus>,
    cancelled: AtomicBool,
    keeper: Mutex<Option<JoinHandle<()>>>,
}

impl Handle {
    fn new(status: JobStatus) -> Arc<Self> {
        Arc::new(Self { status: watch::Sender::new(status), cancelled: false.into(), keeper: None.into() })
    }
}

impl Queue {
    /// Resumes the unfinished jobs under `state`. One that cannot be resumed does not hold up the others.
    pub fn open(state: &Path, dispatcher: Dispatcher, loader: Loader) -> Result<Self> {
        let (jobs, admitting, stopping) = Default::default();
        let queue = Self { dispatcher, folder: state.join("jobs"), loader, jobs, admitting, stopping };
        for stored in Stored::all(&queue.folder)? {
            let id = stored.id;
            match stored.record() {
                Ok(record) => drop(lock(&queue.jobs).insert(id, queue.resume(stored, record))),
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
    pub(crate) fn admit(&self, name: &str, digest: String, parcel: Parcel) -> Result<JobStatus> {
        let _admitting = lock(&self.admitting);
        let (build, statuses) = (self.dispatcher.build.clone(), self.statuses());
        let id = parcel.id(&build);
        let known = statuses.iter().find(|status| status.job == id.0);
        if let Some(known) = known.filter(|known| matches!(known.state(), State::Running | State::Done)) {
            return Ok(known.clone());
        }
        if statuses.iter().filter(|status| status.state() == State::Running).count() >= MOST_JOBS {
            return Err(Error::TooManyJobs);
        }
        let demand = self.demand(&parcel)?;
        let record = Record {
            version: store::VERSION,
            name: tidy_name(name),
            digest,
            build,
            submitted: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            tasks: demand.costs.len() as u64,
            tasks_done: 0,
            share: 0.0,
            end: None,
        };
        let stored = Stored::new(&self.folder, id);
        stored.write_parcel(&parcel)?;
        stored.write_record(&record)?;
        let handle = Keeper::start(self, stored, record, parcel, &demand)?;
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
        let stored = Stored::new(&self.folder, id);
        let outcome = stored.outcome();
        if outcome.is_none() {
            let _admitting = lock(&self.admitting);
            if self.follow(id).is_some_and(|status| status.borrow().state() == State::Done) {
                let record = stored.record()?;
                let handle = self.resume(stored, record);
                lock(&self.jobs).insert(id, handle);
            }
        }
        Ok(outcome)
    }

    fn demand(&self, parcel: &Parcel) -> Result<Demand> {
        let demand = (self.loader)(&parcel.spec.content, &parcel.data.content).map_err(Error::Job)?.demand();
        parcel.check_limits(&demand).map(|()| demand)
    }

    /// A failure to resume is shown but not stored, so that the next start tries again.
    fn resume(&self, stored: Stored, mut record: Record) -> Arc<Handle> {
        let id = stored.id;
        if matches!(record.end, Some(End::Done)) && stored.outcome().is_none() {
            tracing::warn!(job = %id, "the job's outcome is damaged, and is computed again");
            record.end = None;
        }
        if record.end.is_some() {
            return Handle::new(record.status(id));
        }
        let started = stored.parcel(&record).and_then(|parcel| {
            let demand = self.demand(&parcel)?;
            Keeper::start(self, stored, record.clone(), parcel, &demand)
        });
        started.unwrap_or_else(|error| {
            tracing::error!(job = %id, %error, "a job cannot be resumed");
            Handle::new(Record { end: Some(End::Failed(error.into())), ..record }.status(id))
        })
    }
}
