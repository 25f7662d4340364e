//! A zip archive, as npz and xlsx are.

use crate::error::Problem;
use crate::guard::guarded;
use crate::limits;
use std::fs::File;
use std::io::BufReader;

pub(crate) type Archive = zip::ZipArchive<BufReader<File>>;

pub(crate) fn open(file: BufReader<File>) -> Result<Archive, Problem> {
    let archive = guarded("the zip directory at its end", || Archive::new(file))?;
    let claimed = archive.decompressed_size().and_then(|size| size.try_into().ok());
    limits::UNPACKED_BYTES.check(claimed.unwrap_or(0))?;
    Ok(archive)
}
