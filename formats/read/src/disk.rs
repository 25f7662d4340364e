//! Bytes that any thread can read at any place.

use crate::error::Problem;
use crate::memory;
use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Disk {
    file: Arc<File>,
    pub length: u64,
}

impl Disk {
    pub fn new(file: File) -> Result<Self, Problem> {
        Ok(Self { length: file.metadata()?.len(), file: file.into() })
    }

    /// That the file has the `count` bytes from `start` on, which a header claims for `what`.
    pub fn holds(&self, start: u64, count: u64, what: &str) -> Result<(), Problem> {
        if start.saturating_add(count) <= self.length {
            return Ok(());
        }
        Err(Problem::corrupt(
            format!("byte {}", self.length),
            format!("{what} should have {count} bytes from byte {start} on"),
        ))
    }

    pub fn read(&self, start: u64, count: usize) -> Result<Vec<u8>, Problem> {
        self.holds(start, count as u64, "a part of it")?;
        let mut bytes = memory::zeros(count)?;
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes)
    }

    /// Only the pages that are used count as memory, and only until it is dropped.
    pub fn map(&self) -> Result<bytes::Bytes, Problem> {
        // SAFETY: the map is only read. As with any reader, the file must not be rewritten meanwhile.
        #[allow(unsafe_code)]
        Ok(bytes::Bytes::from_owner(unsafe { memmap2::Mmap::map(&*self.file) }?))
    }
}

/// Where an array's bytes are.
pub(crate) enum Store {
    File(Disk),
    Bytes(Vec<u8>),
    Numbers(Vec<f64>),
}

impl Store {
    pub fn read(&self, start: u64, count: usize) -> Result<Cow<'_, [u8]>, Problem> {
        let bytes: &[u8] = match self {
            Self::File(disk) => return disk.read(start, count).map(Cow::Owned),
            Self::Bytes(bytes) => bytes,
            Self::Numbers(numbers) => bytemuck::cast_slice(numbers),
        };
        let part = bytes.get(start as usize..).and_then(|rest| rest.get(..count));
        part.map(Cow::Borrowed).ok_or_else(|| Problem::corrupt("an array", "it ends too soon"))
    }
}
