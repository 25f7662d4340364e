//! Large inputs, read by a copy of this program that has too little memory to hold them.

use crate::{fixture, series_in};
use flate2::{Compression, write::ZlibEncoder};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;

const PAST_THE_ROWS: u32 = 100_000_001;
/// Less than that many bytes.
const ALLOWED_KB: u32 = 90_000;

/// The error from reading `path` under `ulimit -v`. `test` is the caller, which must start with [`serve`].
fn starved(test: &str, path: &Path, line: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", &format!("ulimit -v {ALLOWED_KB} && exec \"$0\" --exact memory::{test} --nocapture")])
        .arg(std::env::current_exe().unwrap())
        .env("STARVED_FILE", path)
        .env("STARVED_OPTIONS", line)
        // Or glibc would set 64 MB aside for the test's thread.
        .env("MALLOC_ARENA_MAX", "1")
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {message}", path.display());
    message
}

/// In the copy, reads the file and exits.
fn serve() {
    if let (Ok(path), Ok(line)) = (std::env::var("STARVED_FILE"), std::env::var("STARVED_OPTIONS")) {
        eprint!("{}", series_in(Path::new(&path), &line).map(drop).unwrap_err());
        std::process::exit(0);
    }
}

fn npy_header(descr: &str, shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat()
}

/// The zeros take no room on disk.
fn write_hollow(path: &Path, start: &[u8], zeros: u32) {
    let mut file = File::create(path).unwrap();
    file.write_all(start).unwrap();
    file.set_len(start.len() as u64 + u64::from(zeros)).unwrap();
}

/// A vector `x` of `rows` zero bytes, in the format that the file's name says.
fn write_vector(path: &Path, rows: u32) {
    let zeros = |count: u32| io::repeat(0).take(count.into());
    let npy = npy_header("'|u1'", &format!("({rows},)"));
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let (mat, padded) = ([&[b' '; 124][..], b"\x00\x01IM"].concat(), rows.next_multiple_of(8));
    // An array's tag, then its class, shape and name, and the tag of its values.
    let variable = words(&[14, 48 + padded, 6, 8, 9, 0, 5, 8, rows, 1, 0x1_0001, b'x'.into(), 2, rows]);
    match path.file_name().unwrap().to_str().unwrap() {
        "records.npy" => write_hollow(path, &npy_header("[('x', '|u1')]", &format!("({rows},)")), rows),
        "plain.npy" => write_hollow(path, &npy, rows),
        "stored.npz" => {
            let mut archive = zip::ZipWriter::new(File::create(path).unwrap());
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            archive.start_file("x.npy", stored).unwrap();
            io::copy(&mut npy.chain(zeros(rows)), &mut archive).unwrap();
            archive.finish().unwrap();
        }
        "plain.mat" => write_hollow(path, &[mat, variable].concat(), padded),
        "packed.mat" => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            io::copy(&mut variable.chain(zeros(padded)), &mut encoder).unwrap();
            let packed = encoder.finish().unwrap();
            std::fs::write(path, [mat, words(&[15, packed.len() as u32]), packed].concat()).unwrap();
        }
        _ => {
            let file = rust_hdf5::H5File::create(path).unwrap();
            file.new_dataset::<u8>()
                .shape([u64::from(rows)])
                .create("x")
                .unwrap()
                .write_raw(&vec![0_u8; rows as usize])
                .unwrap();
        }
    }
}

/// Reads a vector of `rows` in every format, and expects an error that names the file and says `words`.
fn every_format_is_refused(test: &str, rows: u32, words: &str) {
    for name in ["plain.npy", "records.npy", "stored.npz", "plain.mat", "packed.mat", "plain.h5"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        write_vector(&path, rows);
        let message = starved(test, &path, if name == "plain.npy" { "--variable array" } else { "--variable x" });
        assert!(message.contains(name) && message.contains(words), "{name}: {message}");
    }
}

#[test]
fn too_many_rows_are_refused_from_the_header() {
    serve();
    let test = "too_many_rows_are_refused_from_the_header";
    every_format_is_refused(test, PAST_THE_ROWS, "over the limit of 100000000 rows");
}

#[test]
fn an_array_that_does_not_fit_gives_its_need() {
    serve();
    every_format_is_refused("an_array_that_does_not_fit_gives_its_need", 19_999_000, "needs 160 MB of memory");
}

#[test]
fn a_table_that_does_not_fit_is_refused() {
    serve();
    let file = tempfile::NamedTempFile::new().unwrap();
    let refused = |kind: &str| {
        let message = starved("a_table_that_does_not_fit_is_refused", file.path(), "");
        assert!(message.contains("MB of memory"), "{kind}: {message}");
    };
    // Lines of plain numbers and lines with a quoted one are read by different code.
    for line in ["1,2,3,4,5,6,7,8,9\n", "\"1\",2,3,4,5,6,7,8,9\n"] {
        std::fs::write(file.path(), line.repeat(1_400_000)).unwrap();
        refused(line);
    }
    let mut source = zip::ZipArchive::new(File::open(fixture("sheets.xlsx")).unwrap()).unwrap();
    let mut book = zip::ZipWriter::new(File::create(file.path()).unwrap());
    for index in 0..source.len() {
        let mut part = source.by_index(index).unwrap();
        let name = part.name().unwrap().to_string();
        book.start_file(&name, zip::write::SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        if name.starts_with("xl/worksheets/sheet") {
            let rows = format!("<row>{}</row>", "<c><v>1</v></c>".repeat(10)).repeat(120_000);
            write!(book, "<worksheet><sheetData>{rows}</sheetData></worksheet>").unwrap();
        } else {
            io::copy(&mut part, &mut book).unwrap();
        }
    }
    book.finish().unwrap();
    refused("a workbook");
}

#[test]
fn the_limit_that_applies_follows_the_axes() {
    serve();
    let file = tempfile::NamedTempFile::new().unwrap();
    let cases = [
        ("(200, 200000)", "", "200 rows by 200000 columns looks transposed"),
        ("(200, 200000)", "--axes time,variable", "limit of 100000 columns"),
        ("(200000, 200)", "--transpose", "limit of 100000 columns"),
        ("(200, 200000)", "--transpose", "needs 320 MB"),
        ("(20000, 2, 10000)", "--axes trial,variable,time", "limit of 100000000 rows"),
    ];
    for (shape, line, words) in cases {
        write_hollow(file.path(), &npy_header("'|u1'", shape), 400_000_000);
        let message = starved("the_limit_that_applies_follows_the_axes", file.path(), line);
        assert!(message.contains(words), "{shape} {line}: {message}");
    }
}
