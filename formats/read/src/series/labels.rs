//! Cells of text among numbers.

use crate::limits;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

const LABEL_TAG: u64 = 0x7ffd << 48;

/// A NaN that carries a hash of `text`. Trials can then be told apart by name, with no second kind of column.
pub(super) fn label(text: &str) -> f64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    f64::from_bits(LABEL_TAG | hasher.finish() >> 16)
}

pub(super) fn is_label(value: f64) -> bool {
    value.to_bits() >> 48 == LABEL_TAG >> 48
}

/// The texts of some labels.
#[derive(Default)]
pub(crate) struct Labels(Mutex<HashMap<u64, String>>);

impl Labels {
    /// An empty text is a gap.
    pub fn of(&self, text: &str) -> f64 {
        if text.is_empty() {
            return f64::NAN;
        }
        let label = label(text);
        self.texts().entry(label.to_bits()).or_insert_with(|| crate::table::tidy(text.to_owned()));
        label
    }

    /// The same, but only so many texts are kept as could be names.
    pub fn of_few(&self, text: &str) -> f64 {
        let is_full = self.texts().len() > limits::VARIABLES.most;
        if is_full { label(text) } else { self.of(text) }
    }

    /// Of a label or a number.
    pub fn text(&self, cell: f64) -> String {
        self.texts().get(&cell.to_bits()).cloned().unwrap_or_else(|| cell.to_string())
    }

    /// By their bits.
    pub fn all(&self) -> BTreeMap<u64, String> {
        self.texts().clone().into_iter().collect()
    }

    fn texts(&self) -> MutexGuard<'_, HashMap<u64, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
