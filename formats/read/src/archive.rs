//! A zip archive, as npz and xlsx are.

use crate::error::Problem;
use crate::guard::guarded;
use crate::limits;
use std::io::{Read, Seek};

/// A file, or the bytes of a stream that cannot be rewound.
pub(crate) trait Storage: Read + Seek {}

impl<T: Read + Seek> Storage for T {}

pub(crate) type Archive = zip::ZipArchive<Box<dyn Storage>>;

pub(crate) fn open(storage: impl Storage + 'static) -> Result<Archive, Problem> {
    let archive = guarded("the zip directory at its end", || Archive::new(Box::new(storage)))?;
    let claimed = archive.decompressed_size().and_then(|size| size.try_into().ok());
    limits::UNPACKED_BYTES.check(claimed.unwrap_or(0))?;
    Ok(archive)
}
