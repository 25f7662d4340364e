//! Opens a file by what it holds, whatever its name.

use crate::archive::{self, Archive};
use crate::arrays::{Catalog, hdf5, mat5, netcdf3, npy};
use crate::disk::Disk;
use crate::error::Problem;
use crate::table::Row;
use crate::text::{Reader, decoded};
use crate::workbook::{self, Workbook};
use crate::{foreign, limits};
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::Path;

const HDF5: &[u8] = b"\x89HDF\r\n\x1a\n";
/// HDF5 may start at 0 or at a power of two from 512. MATLAB puts it at 512.
const HDF5_STARTS: [usize; 4] = [0, 512, 1024, 2048];
const SNIFFED_BYTES: u64 = 4096;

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
    Edf(Disk),
    Parquet(Disk),
    Arrow(Disk),
}

/// Opens a format that is read out of order, from the file at a path.
type Opener = fn(&[u8], &Path, Disk) -> Result<Source, Problem>;

impl Source {
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            let is_zarr = [".zgroup", ".zarray", "zarr.json"].iter().any(|mark| path.join(mark).exists());
            return Err(Problem::unsuitable(match is_zarr {
                true => "this is a Zarr store; open it with xarray, and pass that to reslink or save it as netCDF",
                false => "this is a folder; name the files in it",
            }));
        }
        let (start, bytes) = sniff(file.try_clone()?)?;
        if metadata.is_file()
            && let Some(open) = Self::opener(&start)
        {
            // Only what is chosen is read, so the file itself may be of any size.
            return open(&start, path, Disk::new(file)?);
        }
        limits::UNPACKED_BYTES.check(metadata.len() as usize)?;
        if !start.starts_with(b"\x1f\x8b") {
            return Self::from_stream(&start, bytes);
        }
        let unpacked = sniff(flate2::read::MultiGzDecoder::new(bytes));
        let (start, bytes) = unpacked.map_err(|cause| Problem::corrupt("the start of the gzip stream", cause))?;
        Self::from_stream(&start, bytes).map(|source| Self { format: format!("{}, in gzip", source.format), ..source })
    }

    fn new(format: &str, content: Content) -> Result<Self, Problem> {
        Ok(Self { format: format.into(), content })
    }

    fn opener(start: &[u8]) -> Option<Opener> {
        Some(match start {
            _ if foreign::advice(start).is_some() => return None,
            _ if is_hdf5(start) => |start, path, disk| {
                let matlab = start.starts_with(b"MATLAB");
                Self::new(
                    if matlab { "MAT v7.3" } else { "HDF5" },
                    Content::Arrays(hdf5::catalog(path, disk.length, matlab)?),
                )
            },
            _ if mat5::is_mat(start) => {
                |_, path, disk| Self::new("MAT v5", Content::Arrays(mat5::catalog(File::open(path)?, disk)?))
            }
            _ if start.starts_with(npy::MAGIC) => {
                |_, path, disk| Self::new("npy", Content::Arrays(npy::catalog(File::open(path)?, disk)?))
            }
            [b'C', b'D', b'F', 1 | 2 | 5, ..] => {
                |_, _, disk| Self::new("netCDF-3", Content::Arrays(netcdf3::catalog(disk)?))
            }
            [b'P', b'K', 3, 4, ..] => |_, path, _| Self::zip(archive::open(BufReader::new(File::open(path)?))?),
            _ if start.starts_with(b"PAR1\x15") => |_, _, disk| Self::new("Parquet", Content::Parquet(disk)),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => {
                |_, _, disk| Self::new("Arrow", Content::Arrow(disk))
            }
            _ if start.starts_with(b"\xffBIOSEMI") => |_, _, disk| Self::new("BDF", Content::Edf(disk)),
            _ if is_edf(start) => |_, _, disk| Self::new("EDF", Content::Edf(disk)),
            _ => return None,
        })
    }

    fn from_stream(start: &[u8], mut bytes: Bytes) -> Result<Self, Problem> {
        if let Some(advice) = foreign::advice(start) {
            Err(Problem::Unsuitable(advice))
        } else if let Some(open) = Self::opener(start) {
            let mut copy = tempfile::NamedTempFile::new()?;
            let (mut block, mut copied) = (vec![0; 1 << 16], 0);
            let failed = |copied, cause| Problem::reading(format!("byte {copied}"), cause);
            while let count @ 1.. = bytes.read(&mut block).map_err(|cause| failed(copied, cause))? {
                copy.write_all(&block[..count])?;
                copied += count;
            }
            open(start, copy.path(), Disk::new(copy.reopen()?)?)
        } else if start.starts_with(b"\xd0\xcf\x11\xe0") {
            Self::new("xls", Content::Sheets(workbook::xls(&whole(bytes)?)?))
        } else if is_markup(start) {
            Self::new("GraphML", Content::GraphMl(bytes))
        } else {
            Self::new("text", Content::Text(bytes))
        }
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

/// Its version is a 0 and spaces, as a table's first cell may be. But no line ends in its header.
fn is_edf(start: &[u8]) -> bool {
    start.starts_with(b"0       ")
        && start.get(..256).is_some_and(|header| memchr::memchr2(b'\n', b'\r', header).is_none())
        && std::str::from_utf8(&start[184..192])
            .is_ok_and(|size| size.trim().parse().is_ok_and(|size: u32| size >= 512 && size.is_multiple_of(256)))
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
