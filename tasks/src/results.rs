//! The results of a whole stage. Those of a large one lie in the journal, and are read when they are asked for.

use crate::fault::Fault;
use crate::journal::Place;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::marker::PhantomData;

/// One task's result.
#[derive(Clone)]
pub(crate) enum Kept {
    InMemory(Vec<u8>),
    InJournal(Place),
}

/// As bytes, in task order.
#[derive(Default)]
pub struct Results(pub(crate) Vec<Kept>);

/// The same as values.
pub struct Parts<Part>(Results, PhantomData<fn() -> Part>);

impl Kept {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Fault> {
        match self {
            Self::InMemory(bytes) => Ok(bytes.into()),
            Self::InJournal(place) => place.read().map(Cow::Owned),
        }
    }

    fn decode<Part: DeserializeOwned>(&self) -> Result<Part, Fault> {
        postcard::from_bytes(&self.bytes()?).map_err(unreadable)
    }
}

pub(crate) fn unreadable(cause: postcard::Error) -> Fault {
    Fault::run(format!("a task's result is unreadable: {cause}"))
}

impl FromIterator<Vec<u8>> for Results {
    fn from_iter<All: IntoIterator<Item = Vec<u8>>>(results: All) -> Self {
        Self(results.into_iter().map(Kept::InMemory).collect())
    }
}

impl<Part: DeserializeOwned> Parts<Part> {
    pub(crate) fn new(results: Results) -> Self {
        Self(results, PhantomData)
    }

    /// All at once.
    pub fn all(self) -> Result<Vec<Part>, Fault> {
        self.0.0.into_iter().map(|kept| kept.decode()).collect()
    }

    /// One alone, as often as it is needed.
    pub fn get(&self, task: usize) -> Result<Part, Fault> {
        self.0.0[task].decode()
    }
}
