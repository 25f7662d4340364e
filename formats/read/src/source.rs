//! Opens a file by what it holds, whatever its name.

use crate::archive::{self, Archive};
use crate::arrays::{Catalog, hdf5, mat5, npy};
use crate::error::Problem;
use crate::guard::guarded;
use crate::limits;
use crate::table::Row;
use crate::text::{Reader, decoded};
use crate::workbook::{self, Workbook};
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

const HDF5: &[u8] = b"\x89HDF\r\n\x1a\n";
const ZIP: &[u8] = b"PK\x03\x04";
/// HDF5 may start at 0 or at a power of two from 512. MATLAB puts it at 512.
const HDF5_STARTS: [usize; 4] = [0, 512, 1024, 2048];
const SNIFFED_BYTES: u64 = 4096;
/// Formats that people bring and that we do not read.
const FOREIGN: [(&[u8], &str); 6] = [
    (b"\xfd7zXZ", "packed with xz; unpack it, or use gzip"),
    (b"BZh91AY", "packed with bzip2; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or use gzip"),
    (b"PAR1\x15", "Parquet; save it as CSV, or pass its DataFrame to reslink in Python"),
    (b"ARROW1\0", "Feather; save it as CSV, or pass its DataFrame to reslink in Python"),
    (b"\x80\x04\x95", "a Python pickle, which could run code when loaded; save it as npy or CSV"),
];

pub(crate) type Bytes = Box<dyn Read>;

pub(crate) struct Source {
    /// For people.
    pub format: String,
    pub content: Content,
}

pub(crate) enum Content {
    Text(Bytes),
    GraphMl(Bytes),
    Sheets(Workbook),
    Arrays(Catalog),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(Problem::unsuitable("this is a folder; name the files in it"));
        }
        let (start, bytes) = sniff(file.try_clone()?)?;
        if is_hdf5(&start) && metadata.is_file() {
            // Only the chosen array is read, so the file itself may be of any size.
            return Self::hdf5(&start, || hdf5_pure::File::open_streaming(path));
        }
        limits::UNPACKED_BYTES.check(metadata.len() as usize)?;
        if start.starts_with(ZIP) && metadata.is_file() {
            return Self::zip(archive::open(BufReader::new(file))?);
        }
        if !start.starts_with(b"\x1f\x8b") {
            return Self::from_bytes(&start, bytes);
        }
        let unpacked = sniff(flate2::read::MultiGzDecoder::new(bytes));
        let (start, bytes) = unpacked.map_err(|cause| Problem::corrupt("the start of the gzip stream", cause))?;
        Self::from_bytes(&start, bytes).map(|source| Self { format: format!("{}, in gzip", source.format), ..source })
    }

    fn from_bytes(start: &[u8], bytes: Bytes) -> Result<Self, Problem> {
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Problem::unsuitable(format!("the file is {what}")));
        }
        let (format, content) = if is_hdf5(start) {
            let bytes = whole(bytes)?;
            return Self::hdf5(start, || hdf5_pure::File::from_bytes(bytes));
        } else if mat5::is_mat(start) {
            ("MAT v5", Content::Arrays(mat5::catalog(bytes)?))
        } else if start.starts_with(npy::MAGIC) {
            ("npy", Content::Arrays(npy::catalog(bytes)?))
        } else if start.starts_with(b"\xd0\xcf\x11\xe0") {
            ("xls", Content::Sheets(workbook::xls(&whole(bytes)?)?))
        } else if start.starts_with(ZIP) {
            return Self::zip(archive::open(Cursor::new(whole(bytes)?))?);
        } else if is_markup(start) {
            ("GraphML", Content::GraphMl(bytes))
        } else {
            ("text", Content::Text(bytes))
        };
        Ok(Self { format: format.into(), content })
    }

    fn hdf5(start: &[u8], open: impl FnOnce() -> Result<hdf5_pure::File, hdf5_pure::Error>) -> Result<Self, Problem> {
        let matlab = start.starts_with(b"MATLAB");
        let catalog = hdf5::catalog(&guarded("the HDF5 superblock", open)?, matlab)?;
        Ok(Self { format: if matlab { "MAT v7.3" } else { "HDF5" }.into(), content: Content::Arrays(catalog) })
    }

    fn zip(archive: Archive) -> Result<Self, Problem> {
        Ok(match archive.index_for_name("xl/workbook.xml") {
            Some(_) => Self { format: "xlsx".into(), content: Content::Sheets(workbook::xlsx(archive)?) },
            None => Self { format: "npz".into(), content: Content::Arrays(npy::archive_catalog(archive)?) },
        })
    }

    /// The rows of a text file, or of a workbook's one table.
    pub fn rows(self) -> Result<Vec<Row>, Problem> {
        match self.content {
            Content::Text(bytes) => Reader::new(bytes, None)?.filled_rows(usize::MAX),
            Content::Sheets(workbook) => Ok(workbook.choose(None, "a workbook with only one")?.filled_rows()),
            _ => Err(Problem::unsuitable(format!(
                "the file is {}, but a table in text or a sheet is needed",
                self.format
            ))),
        }
    }
}

/// The first bytes, and a stream that still starts with them. A pipe cannot be rewound.
fn sniff(mut input: impl Read + 'static) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Bounded { input: Cursor::new(start).chain(input), read: 0 })))
}

fn is_hdf5(start: &[u8]) -> bool {
    HDF5_STARTS.iter().any(|&at| start.get(at..).is_some_and(|rest| rest.starts_with(HDF5)))
}

/// A table may start with `<` too, if its first column is named so.
fn is_markup(start: &[u8]) -> bool {
    let mut text = Vec::new();
    let _ = decoded(start).read_to_end(&mut text);
    [&b"<?xml"[..], b"<graphml", b"<!"].iter().any(|opening| text.trim_ascii_start().starts_with(opening))
}

pub(crate) fn whole(mut input: impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    let read = input.read_to_end(&mut bytes);
    read.map_err(|cause| Problem::reading(format!("byte {}", bytes.len()), cause))?;
    Ok(bytes)
}

/// Fails once more than the limit has been unpacked.
struct Bounded<R> {
    input: R,
    read: usize,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.read = limits::UNPACKED_BYTES.check(self.read + count).map_err(io::Error::other)?;
        Ok(count)
    }
}
