//! A job on disk, as a coordinator and the shards of an array keep it.
//!
//! `spec.json` and `data` are the job, and `job.json` describes them and is written after them. A coordinator adds
//! `journal/`, and later in its place `outcome.json`, which does not depend on the build that made it.

use crate::error::{Error, Result, at};
use crate::fault::Fault;
use crate::files;
use crate::parcel::{JobId, Parcel};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const VERSION: u64 = 2;
const RECORD: &str = "job.json";
/// The record of shards, in version 1.
const SHARDS_RECORD: &str = "shards.json";
const SPEC: &str = "spec.json";
const DATA: &str = "data";
const OUTCOME: &str = "outcome.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub name: String,
    pub digest: String,
    /// The build that stored it.
    pub build: String,
    /// Of the two files of the job.
    pub checksum: Option<String>,
    /// How many shards compute it, if it is an array's.
    pub shards: Option<u32>,
    /// Seconds since 1970.
    pub submitted: u64,
    pub tasks: u64,
    pub tasks_done: u64,
    pub share: f64,
    pub end: Option<End>,
    pub outcome_bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Done,
    Failed(Fault),
    Cancelled,
}

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// A folder without a record is one whose job was never stored whole.
    pub fn has_job(&self) -> bool {
        self.record_path().exists()
    }

    /// Shards that start together write the same bytes, each file in one step, so they need no lock.
    pub fn write_job(&self, record: &mut Record, parcel: &Parcel) -> Result<()> {
        self.write(SPEC, &parcel.spec.content)?;
        self.write(DATA, &parcel.data.content)?;
        self.folder.parent().into_iter().for_each(files::sync_folder);
        record.checksum = Some(parcel.checksum());
        self.write_record(record)
    }

    pub fn write_record(&self, record: &Record) -> Result<()> {
        let mut fields = json!(record);
        fields["version"] = VERSION.into();
        self.write(RECORD, format!("{fields:#}").as_bytes())
    }

    pub fn record(&self) -> Result<Record> {
        let path = self.record_path();
        let text = fs::read(&path).map_err(at(&path))?;
        let mut fields: Value = serde_json::from_slice(&text).map_err(|cause| self.damaged(cause))?;
        match fields["version"].as_u64() {
            Some(VERSION) => {}
            Some(1) => name_the_fault(&mut fields),
            Some(version) if version > VERSION => return Err(Error::Newer { path, version }),
            _ => return Err(self.damaged("it states no version")),
        }
        serde_json::from_value(fields).map_err(|cause| self.damaged(cause))
    }

    pub fn parcel(&self, record: &Record) -> Result<Parcel> {
        let read = |name| fs::read(self.folder.join(name)).map_err(|cause| self.damaged(format!("{name}: {cause}")));
        let parcel = Parcel::new(read(SPEC)?, read(DATA)?);
        let sound = match &record.checksum {
            Some(checksum) => *checksum == parcel.checksum(),
            // In version 1, the name of a coordinator's folder served as the checksum.
            None => {
                self.folder.ends_with(JobId::of(&record.build, &[parcel.spec.digest, parcel.data.digest]).to_string())
            }
        };
        if sound { Ok(parcel) } else { Err(self.damaged("its checksum is wrong")) }
    }

    pub fn journal_folder(&self) -> PathBuf {
        self.folder.join("journal")
    }

    pub fn write_outcome(&self, outcome: &[u8]) -> Result<()> {
        files::write_private(&self.folder.join(OUTCOME), outcome)
    }

    /// `None` if it is lost or damaged.
    pub fn outcome(&self) -> Option<Vec<u8>> {
        let text = fs::read(self.folder.join(OUTCOME)).ok()?;
        serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_ok().then_some(text)
    }

    /// Whether the outcome is there and not cut. Where the record gives its length, it need not be read.
    pub fn has_outcome(&self, record: &Record) -> bool {
        let has_length = |bytes| self.folder.join(OUTCOME).metadata().is_ok_and(|file| file.len() == bytes);
        record.outcome_bytes.map_or_else(|| self.outcome().is_some(), has_length)
    }

    /// Frees the space that only an unfinished job needs. The job stays, so that it can be computed again.
    pub fn tidy(&self) {
        let _ = fs::remove_dir_all(self.journal_folder());
        files::remove_drafts(&self.folder);
    }

    fn record_path(&self) -> PathBuf {
        let found = [RECORD, SHARDS_RECORD].into_iter().map(|name| self.folder.join(name)).find(|path| path.exists());
        found.unwrap_or_else(|| self.folder.join(RECORD))
    }

    /// Of a thousand shards, only the first few have anything to write.
    fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        if holds(&path, content).unwrap_or(false) { Ok(()) } else { files::write_private(&path, content) }
    }

    fn damaged(&self, cause: impl ToString) -> Error {
        Error::Damaged { folder: self.folder.clone(), cause: cause.to_string() }
    }
}

fn holds(path: &Path, content: &[u8]) -> io::Result<bool> {
    Ok(path.metadata()?.len() == content.len() as u64 && fs::read(path)? == content)
}

/// Version 1 gave a fault the exit code of the command.
fn name_the_fault(record: &mut Value) {
    if let Some(Value::Object(fault)) = record.pointer_mut("/end/failed") {
        let kind = match fault.get("code").and_then(Value::as_u64) {
            Some(2) => "option",
            Some(3) => "input",
            _ => "run",
        };
        fault.insert("kind".to_owned(), kind.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::FaultKind;

    #[test]
    fn version_1_stays_readable() {
        let stored = r#"{"version": 1, "name": "a.csv", "digest": "00", "build": "0.1.0+0", "submitted": 5, "tasks": 4,
            "tasks_done": 1, "share": 0.25, "end": {"failed": {"code": 3, "message": "too short"}}}"#;
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(RECORD), stored).unwrap();
        let record = Store::new(folder.path().to_owned()).record().unwrap();
        assert_eq!((record.tasks_done, record.end), (1, Some(End::Failed(Fault::new(FaultKind::Input, "too short")))));
    }
}
