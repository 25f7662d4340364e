use crate::{fixture, network_in, refused, series, series_in, with_file};
use reslink_read::{Problem, Reading};
use std::io::Write;

fn fixtures() -> impl Iterator<Item = (String, Vec<u8>)> {
    let names = std::fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.contains('.') && name != "make.py")
        .map(|name| (name.clone(), std::fs::read(fixture(&name)).unwrap()))
}

fn inspect(bytes: &[u8]) -> reslink_read::Result<Reading> {
    with_file(bytes, |path| reslink_read::inspect(path, None, &crate::options(""), &crate::options("")))
        .map(|found| found.reading)
}

#[test]
fn a_cut_file_is_refused_with_the_place() {
    // An array whose axes are in doubt is not read, so its cut is not reached.
    for (name, bytes) in fixtures().filter(|(name, _)| name != "trials.npy") {
        for kept in [bytes.len() * 3 / 4, bytes.len() / 4] {
            let Err(error) = inspect(&bytes[..kept]) else { panic!("{name} was read from its first {kept} bytes") };
            assert!(matches!(error.problem, Problem::Corrupt { .. }), "{name}, {kept} bytes: {error}");
            assert!(error.to_string().contains("input.dat"));
        }
    }
}

#[test]
fn a_changed_byte_never_panics_and_never_gets_past_a_checksum() {
    for (name, bytes) in fixtures() {
        let sound = inspect(&bytes).ok();
        for at in (0..bytes.len()).step_by(bytes.len() / 60) {
            let mut changed = bytes.clone();
            changed[at] ^= 0xff;
            if let (Ok(Reading::Series(found)), Some(Reading::Series(sound))) = (inspect(&changed), &sound)
                && [".gz", ".npz", "packed_v5.mat"].iter().any(|checked| name.ends_with(checked))
            {
                assert_eq!(found.values, sound.values, "{name}, byte {at}");
            }
        }
    }
}

#[test]
fn a_header_that_claims_a_huge_array_is_refused() {
    let npy = |shape: &str| {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &[0; 80]].concat()
    };
    refused(series(npy("(4000000000, 4000000000)"), ""), &["over the limit of 1000000000 values"]);
    refused(series(npy("(100000000, 9)"), ""), &["only 10 of its 900000000 values"]);
    refused(series(npy(&"(".repeat(60)), ""), &["npy header"]);
    refused(series(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}", ""), &["npy header", "claims"]);
    refused(series(b"\x93NUMPY\x04\x00\x02\x00\x00\x00{}", ""), &["npy header", "version"]);
    for name in ["chunked", "contiguous"] {
        refused(
            series_in(&fixture("unwritten.h5"), &format!("--variable {name}")),
            &[name, "900000000 values", "never written"],
        );
    }
    let mut mat = std::fs::read(fixture("sparse_v5.mat")).unwrap();
    mat[132..136].copy_from_slice(&u32::MAX.to_le_bytes());
    refused(with_file(mat, |path| network_in(path, "", "")), &["byte 128", "4294967295 bytes"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    refused(series("1.5,".repeat(100_000) + "1\n", ""), &["100000 columns", "--transpose"]);
    refused(series(",".repeat(2_000_000), ""), &["2000000 cells in a line"]);

    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&[b'1'; 1 << 20]).unwrap();
    refused(series(member.finish().unwrap().repeat(1000), ""), &["64000000 bytes in a line"]);

    let hollow = tempfile::NamedTempFile::new().unwrap();
    hollow.as_file().set_len(8_000_000_001).unwrap();
    refused(series_in(hollow.path(), ""), &["8000000000 unpacked bytes"]);
}
