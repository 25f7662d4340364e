//! Where a result lies, so that it need not stay in memory.

use super::record::{self, Key, OVERHEAD};
use crate::fault::Fault;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

/// A segment to read from.
pub(super) struct Source {
    pub path: PathBuf,
    /// A run's own is open, and so outlasts its folder. Those of all shards would be more than a process may open.
    pub file: Option<Arc<File>>,
    pub key: Key,
}

#[derive(Clone)]
pub(crate) struct Place {
    pub(super) source: Arc<Source>,
    /// Of the record.
    pub(super) start: u64,
    /// Of the result.
    pub length: usize,
}

impl Place {
    pub fn read(&self) -> Result<Vec<u8>, Fault> {
        let (Source { path, file, key }, mut bytes) = (&*self.source, vec![0; self.length + OVERHEAD]);
        let file = file.clone().map_or_else(|| File::open(path).map(Arc::new), Ok);
        let read = file.and_then(|file| file.read_exact_at(&mut bytes, self.start));
        let result =
            read.and_then(|()| record::open(bytes, *key).ok_or_else(|| io::Error::other("a result is damaged")));
        result.map(|(_, result)| result).map_err(|cause| {
            Fault::run(format!("{}: {cause}; the same command computes again what is lost", path.display()))
        })
    }
}
