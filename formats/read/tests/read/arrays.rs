use crate::{fixture, names, refused, series_in};
use reslink_common::{Matrix, Series};

/// `VALUES` in `make.py`.
fn values() -> Matrix {
    Matrix::from_fn(12, 3, |row, column| ((row * row + 5 * column) % 17) as f64 - 3.25)
}

fn read(name: &str, line: &str) -> Series {
    series_in(&fixture(name), line).unwrap()
}

#[test]
fn every_format_gives_the_same_values() {
    let cases = [
        ("rows.npy", "", "0 1 2", None),
        ("fortran_big_f4.npy", "", "0 1 2", None),
        ("half.npy", "", "0 1 2", None),
        ("version2.npy", "", "0 1 2", None),
        ("packed_v5.mat", "", "0 1 2", None),
        ("records.npy", "", "x y z", None),
        ("named.npz", "", "x y z", Some(0.5)),
        ("vectors.npz", "", "x y z", Some(0.5)),
        ("chunked.h5", "", "x y z", Some(0.5)),
        ("classic.nc", "", "x y z", Some(0.5)),
        ("stations.nc", "", "x y z", Some(0.5)),
        ("frame.h5", "", "x y z", Some(0.5)),
        ("signals.edf", "", "x y z", Some(0.5)),
        ("signals.bdf", "", "x y z", Some(0.5)),
        ("eeglab_v5.set", "", "x y z", Some(0.5)),
        ("table.parquet", "", "x y z", Some(0.5)),
        ("table.feather", "", "x y z", Some(0.5)),
        ("series.csv.gz", "", "x y z", Some(1.0)),
        ("sheets.xlsx", "--variable Traces", "x y z", Some(0.5)),
    ];
    for (name, line, columns, interval) in cases {
        let found = read(name, line);
        assert_eq!((found.values, found.names, found.interval), (values(), names(columns), interval), "{name}");
    }
}

#[test]
fn every_format_can_come_in_gzip_and_be_selected_from() {
    for name in [
        "classic.nc",
        "stations.nc",
        "frame.h5",
        "signals.edf",
        "eeglab_v5.set",
        "table.parquet",
        "table.feather",
        "named.npz",
    ] {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::copy(&mut std::fs::File::open(fixture(name)).unwrap(), &mut packed).unwrap();
        let found = crate::series(packed.finish().unwrap(), "--select z,* --exclude y").unwrap();
        assert_eq!((found.values, found.interval), (values().select_columns(&[2, 0]), Some(0.5)), "{name}");
    }
}

#[test]
fn numpy_records_keep_their_names_and_offsets() {
    for (file, last) in [("fields_v1.npy", "µ"), ("fields_v3.npy", "Δ")] {
        let found = read(file, "");
        assert_eq!(found.values, values(), "{file}");
        assert_eq!(found.names, ["x", "it's \"y\\", last]);
        refused(series_in(&fixture(file), "--variable pair"), &["array of arrays"]);
        refused(series_in(&fixture(file), "--variable inner"), &["nested"]);
    }
}

#[test]
fn numpy_integers_and_texts_read_in_any_width_and_byte_order() {
    let whole = values().add_scalar(3.25);
    for kind in "i1 u1 <i2 <i4 <i8 <u2 <u4 <u8 >i2 >i4 >i8 >u2 >u4 >u8".split(' ') {
        assert_eq!(read("kinds.npz", &format!("--variable {kind}")).values, whole, "{kind}");
    }
    for list in ["wide", "narrow"] {
        let found = read("kinds.npz", &format!("--variable ? --names-from {list}"));
        assert_eq!((found.values, found.names), (whole.map(|value| value.min(1.0)), names("x y z")));
    }
}

#[test]
fn one_option_picks_a_worm_and_a_field_in_every_layout() {
    for file in ["worms_v5.mat", "worms_v73.mat", "worm_records_v5.mat", "worm_records_v73.mat"] {
        refused(series_in(&fixture(file), ""), &[file, "--variable", "deltaFOverF"]);
        refused(series_in(&fixture(file), "--variable deltaFOverF_bc"), &["several", "--variable"]);
        for name in ["deltaFOverF_bc{5}", "WT_NoStim(5).deltaFOverF_bc"] {
            let found = read(file, &format!("--variable {name}"));
            assert_eq!(found.values, values().add_scalar(4.0), "{file}");
            assert_eq!((found.names, found.interval), (names("AVAL unnamed_1 URXL/IL2L"), Some(0.5)), "{file}");
        }
        assert_eq!(read(file, "--variable deltaFOverF{2}").names, ["x", "y", "z"]);
    }
}

#[test]
fn trials_come_from_an_axis_or_from_cells() {
    refused(series_in(&fixture("trials.npy"), ""), &["2 x 3 x 6 x 1", "--axes"]);
    refused(series_in(&fixture("trials.npy"), "--axes time,variable"), &["3 axes", "--axes"]);
    refused(series_in(&fixture("trials.npy"), "--axes time,time,trial"), &["--axes"]);
    let found = read("trials.npy", "--axes trial,variable,time");
    assert_eq!((found.values, found.trial_starts), (values(), vec![0, 6]));
    let found = read("epochs_v5.mat", "--variable traces{:}");
    assert_eq!((found.values, found.trial_starts, found.names), (values(), vec![0, 5], names("x y z")));
}

#[test]
fn what_cannot_be_chosen_or_read_is_named() {
    refused(series_in(&fixture("sheets.xlsx"), ""), &["\"Traces\", \"Wiring\"", "--variable"]);
    refused(series_in(&fixture("named.npz"), "--variable extra"), &["pickled"]);
    refused(series_in(&fixture("epochs_v5.mat"), "--variable phase"), &["complex"]);
    refused(series_in(&fixture("chunked.h5"), "--variable nothing"), &["\"nothing\"", "run/signal (3 x 12 numbers)"]);
    refused(series_in(&fixture("named.npz"), "--names-from labels"), &["\"labels\""]);
    assert_eq!(read("named.npz", "--names-from none").names, ["0", "1", "2"]);
}
