//! A job as it travels and is stored.

use crate::fault::Fault;
use crate::plan::{Plan, guarded};
use crate::results::Results;
use bytes::Bytes;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

/// The data are apart from the settings, so that jobs can share them by digest.
#[derive(Clone)]
pub struct Parcel {
    /// JSON.
    pub spec: Blob,
    pub data: Blob,
}

#[derive(Clone)]
pub struct Blob {
    pub digest: blake3::Hash,
    pub content: Bytes,
}

impl Parcel {
    pub fn new(spec: impl Into<Bytes>, data: impl Into<Bytes>) -> Self {
        Self { spec: Blob::new(spec), data: Blob::new(data) }
    }

    pub fn bytes(&self) -> u64 {
        (self.spec.content.len() + self.data.content.len()) as u64
    }

    pub(crate) fn checksum(&self) -> String {
        blake3::Hasher::new().update(&self.spec.content).update(&self.data.content).finalize().to_string()
    }
}

impl Blob {
    pub fn new(content: impl Into<Bytes>) -> Self {
        let content = content.into();
        Self { digest: blake3::hash(&content), content }
    }

    /// The results of a whole stage, as they go to workers.
    pub fn of_results(results: &Results) -> Result<Self, Fault> {
        let mut content = Vec::new();
        for kept in &results.0 {
            let result = kept.bytes()?;
            content.extend_from_slice(&(result.len() as u64).to_le_bytes());
            content.extend_from_slice(&result);
        }
        Ok(Self::new(content))
    }

    pub fn to_results(&self) -> Results {
        let mut rest = &self.content[..];
        let next = || {
            let length = rest.split_off(..size_of::<u64>())?.try_into().ok()?;
            Some(rest.split_off(..u64::from_le_bytes(length).try_into().ok()?)?.to_vec())
        };
        std::iter::from_fn(next).collect()
    }
}

/// Makes a plan from a parcel. Its output is the job's outcome as JSON.
#[derive(Clone)]
pub struct Loader(Arc<Load>);

type Load = dyn Fn(&Parcel) -> Result<Plan<Vec<u8>>, Fault> + Send + Sync;

impl Loader {
    pub fn new(load: impl Fn(&Parcel) -> Result<Plan<Vec<u8>>, Fault> + Send + Sync + 'static) -> Self {
        Self(Arc::new(load))
    }

    pub fn load(&self, parcel: &Parcel) -> Result<Plan<Vec<u8>>, Fault> {
        guarded(|| self.0(parcel))
    }
}

/// Follows from a job's content, so it is the same after a restart, and when a job is submitted twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

impl JobId {
    const DIGITS: usize = 12;

    pub fn of(build: &str, content: &[blake3::Hash]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(build.as_bytes());
        content.iter().for_each(|digest| _ = hasher.update(digest.as_bytes()));
        Self(hasher.finalize().as_bytes()[..Self::DIGITS / 2].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)))
    }
}

impl Display for JobId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:01$x}", self.0, Self::DIGITS)
    }
}

impl FromStr for JobId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == Self::DIGITS);
        id.map(Self).ok_or_else(|| format!("a job id is {} hexadecimal digits, as submit printed it", Self::DIGITS))
    }
}
