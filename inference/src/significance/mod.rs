//! From surrogates to p-values, and from p-values to decisions.

pub(crate) mod chi_squared;
mod classical;
mod correction;
mod effort;
mod evidence;
mod measurement;
mod null;
mod tally;
mod testing;

pub use classical::SourceSurrogates;
pub(crate) use classical::limit_surrogates;
pub use correction::Correction;
pub(crate) use effort::{USUAL_PARENTS, drawing_seconds, expected_surrogates};
pub use evidence::Evidence;
pub(crate) use measurement::Measurement;
pub use null::{Null, fill_signs};
pub(crate) use null::{flip_blocks, flip_ranges};
pub use tally::Tally;
pub use testing::{Surrogates, Testing};
