//! A zip archive, as npz and xlsx are.

use std::io::Cursor;
use std::sync::Arc;

pub(crate) type Archive = zip::ZipArchive<Cursor<Arc<[u8]>>>;
