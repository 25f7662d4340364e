use reslink_proto::wire::JobStatus;
use reslink_proto::wire::job_status::State;
use reslink_tasks::{End, JobId, Record};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use tokio::sync::watch;

/// What a job's keeper shares with callers.
pub(super) struct Handle {
    pub status: watch::Sender<JobStatus>,
    pub cancelled: AtomicBool,
    pub keeper: Mutex<Option<JoinHandle<()>>>,
}

impl Handle {
    pub fn new(id: JobId, record: &Record) -> Arc<Self> {
        Arc::new(Self { status: watch::Sender::new(status(id, record)), cancelled: false.into(), keeper: None.into() })
    }
}

pub(super) fn status(id: JobId, record: &Record) -> JobStatus {
    let Record { name, digest, submitted, tasks, tasks_done, share, end, .. } = record.clone();
    let (state, fault) = match end {
        None => (State::Running, None),
        Some(End::Done) => (State::Done, None),
        Some(End::Failed(fault)) => (State::Failed, Some(fault.into())),
        Some(End::Cancelled) => (State::Cancelled, None),
    };
    let state = state.into();
    JobStatus { job: id.0, name, digest, submitted, state, tasks, tasks_done, share, obstacle: None, fault }
}
