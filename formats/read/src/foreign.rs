//! Formats that people bring and that we do not read.

const ELECTRIC: &str = "read it with Neo or MNE, and pass that to reslink in Python or save it as EDF or NWB";
const MNE: &str = "read it with MNE, and pass that to reslink in Python or export it as EDF";
const TABLE: &str = "save it as CSV or Parquet";
const IMAGES: &str = "extract a trace for each cell or region, and save those as CSV, npy or NWB";
const UNPACK: &str = "unpack it, or use gzip";
const PICKLE: (&str, &str) = ("a Python pickle, which could run code when loaded", "save it as npy, CSV or Parquet");

/// Bytes at an offset, the format that they mark, and what to do about it.
const MARKS: &[(usize, &[u8], (&str, &str))] = &[
    (0, b"\xfd7zXZ", ("packed with xz", UNPACK)),
    (4, b"1AY&SY", ("packed with bzip2", UNPACK)),
    (0, b"\x28\xb5\x2f\xfd", ("packed with zstd", UNPACK)),
    (0, b"7z\xbc\xaf", ("a 7-Zip archive", "unpack it")),
    (257, b"ustar", ("a tar archive", "unpack it")),
    (0, b"\x80\x02", PICKLE),
    (0, b"\x80\x03", PICKLE),
    (0, b"\x80\x04\x95", PICKLE),
    (0, b"\x80\x05\x95", PICKLE),
    (0, b"FEA1", ("Feather version 1", "save it again with a current pyarrow, or as Parquet")),
    (0, b"X\n\0\0\0", ("R's RDS", "save it with write.csv")),
    (0, b"RDX2\n", ("R's RData", "save it with write.csv")),
    (0, b"RDX3\n", ("R's RData", "save it with write.csv")),
    (0, b"$FL2", ("from SPSS", TABLE)),
    (0, b"<stata_dta>", ("from Stata", TABLE)),
    (12, b"\xc2\xea\x81\x60", ("from SAS", TABLE)),
    (0, b"SQLite format 3", ("an SQLite database", TABLE)),
    (30, b"mimetypeapplication/vnd.oasis", ("an OpenDocument file", "save it as xlsx or CSV")),
    (0, b"GRIB\0", ("GRIB", "convert it with `cdo -f nc copy`, or open it with xarray and pass that to reslink")),
    (0, b"\x0e\x03\x13\x01", ("HDF4", "convert it with h4toh5")),
    (0, b"Brain Vision Data Exchange", ("BrainVision", MNE)),
    (0, b"BrainVision Data Exchange", ("BrainVision", MNE)),
    (0, b"\0\0\0\x64\0\0\0\x1f", ("FIF", MNE)),
    (0, b"GDF 1.", ("GDF", MNE)),
    (0, b"GDF 2.", ("GDF", MNE)),
    (0, b"XDF:", ("XDF", "read it with pyxdf, and pass a stream to reslink in Python")),
    (0, b"ABF2", ("Axon's ABF", ELECTRIC)),
    (0, b"NEURALCD", ("Blackrock's NSx", ELECTRIC)),
    (0, b"NEURALEV", ("Blackrock's NEV", ELECTRIC)),
    (0, b"######## Neuralynx", ("from Neuralynx", ELECTRIC)),
    (0, b"\x02\x27\x91\xc6", ("Intan's RHD", ELECTRIC)),
    (0, b"TDSm", ("LabVIEW's TDMS", "read it with npTDMS, and pass its DataFrame to reslink in Python")),
    (344, b"n+1\0", ("a NIfTI image", IMAGES)),
    (0, b"II*\0", ("a TIFF image", IMAGES)),
    (0, b"MM\0*", ("a TIFF image", IMAGES)),
];

/// What a file that starts so is, and how to convert it.
pub(crate) fn advice(start: &[u8]) -> Option<String> {
    let found = MARKS.iter().find(|(at, mark, _)| start.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
    found.map(|(.., (format, remedy))| format!("the file is {format}; {remedy}"))
}
