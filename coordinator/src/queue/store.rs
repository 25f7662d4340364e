//! A submitted job on disk, in a folder named by its id.
//!
//! `job.json` says what the job is and how it ended. `journal/` is kept until there is an `outcome.json`, which is
//! plain JSON so that it does not depend on the build that made it. `spec.json` and `data` stay, so that a damaged
//! outcome can be computed again.

use crate::error::{Error, Result, at};
use crate::{Parcel, files};
use reslink_proto::wire::JobStatus;
use reslink_proto::wire::job_status::State;
use reslink_proto::{Fault, JobId};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub(super) const VERSION: u32 = 1;
const RECORD: &str = "job.json";
const SPEC: &str = "spec.json";
const DATA: &str = "data";
const OUTCOME: &str = "outcome.json";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub version: u32,
    pub name: String,
    pub digest: String,
    /// The build that it was submitted to, from which its id follows.
    pub build: String,
    pub submitted: u64,
    pub tasks: u64,
    pub tasks_done: u64,
    pub share: f64,
    pub end: Option<End>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum End {
    Done,
    Failed(Fault),
    Cancelled,
}

impl Record {
    pub fn status(&self, id: JobId) -> JobStatus {
        let Self { name, digest, submitted, tasks, tasks_done, share, end, .. } = self.clone();
        let (state, fault) = match end {
            None => (State::Running, None),
            Some(End::Done) => (State::Done, None),
            Some(End::Failed(fault)) => (State::Failed, Some(fault)),
            Some(End::Cancelled) => (State::Cancelled, None),
        };
        let state = state.into();
        JobStatus { job: id.0, name, digest, submitted, state, tasks, tasks_done, share, obstacle: None, fault }
    }
}

pub(super) struct Stored {
    pub id: JobId,
    folder: PathBuf,
}

impl Stored {
    pub fn new(jobs: &Path, id: JobId) -> Self {
        Self { id, folder: jobs.join(id.to_string()) }
    }

    /// A folder without a record is a submission that was cut short, and never confirmed.
    pub fn all(jobs: &Path) -> Result<Vec<Self>> {
        let entries = match fs::read_dir(jobs) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(at(jobs))?,
        };
        let ids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        Ok(ids.map(|id| Self::new(jobs, id)).filter(|stored| stored.folder.join(RECORD).exists()).collect())
    }

    pub fn journal(&self) -> PathBuf {
        self.folder.join("journal")
    }

    pub fn record(&self) -> Result<Record> {
        let path = self.folder.join(RECORD);
        let record: Record = serde_json::from_slice(&self.read(RECORD)?).map_err(io::Error::from).map_err(at(&path))?;
        if record.version > VERSION { Err(Error::Newer { path, version: record.version }) } else { Ok(record) }
    }

    pub fn write_record(&self, record: &Record) -> Result<()> {
        files::write_json(&self.folder.join(RECORD), record)
    }

    pub fn parcel(&self, record: &Record) -> Result<Parcel> {
        let parcel = Parcel::new(self.read(SPEC)?.into(), self.read(DATA)?.into());
        if parcel.id(&record.build) != self.id {
            return Err(at(&self.folder)(io::Error::other("the job's stored input is damaged; submit it again")));
        }
        Ok(parcel)
    }

    pub fn write_parcel(&self, parcel: &Parcel) -> Result<()> {
        files::write_private(&self.folder.join(SPEC), &parcel.spec.content)?;
        files::write_private(&self.folder.join(DATA), &parcel.data.content)?;
        self.folder.parent().into_iter().for_each(files::sync_folder);
        Ok(())
    }

    /// `None` if it is lost or damaged.
    pub fn outcome(&self) -> Option<Vec<u8>> {
        self.read(OUTCOME).ok().filter(|text| serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok())
    }

    pub fn write_outcome(&self, outcome: &[u8]) -> Result<()> {
        files::write_private(&self.folder.join(OUTCOME), outcome)
    }

    /// Frees the space that only an unfinished job needs. What cannot be deleted does no harm.
    pub fn tidy(&self) {
        let _ = fs::remove_dir_all(self.journal());
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.folder.join(name);
        fs::read(&path).map_err(at(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_stays_readable() {
        let stored = r#"{"version": 1, "name": "a.csv", "digest": "00", "build": "0.1.0+0", "submitted": 5, "tasks": 4,
            "tasks_done": 1, "share": 0.25, "end": {"failed": {"code": 3, "message": "too short"}}}"#;
        let status = serde_json::from_str::<Record>(stored).unwrap().status(JobId(1));
        assert_eq!((status.state(), status.tasks_done, status.fault.unwrap().code), (State::Failed, 1, 3));
    }
}
