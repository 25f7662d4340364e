//! What instruments and agencies put around and among the rows of values.

use crate::{date, options, refused, series, table, with_file, wobble};
use reslink_read::Reading;

fn three(row: usize, separator: &str) -> String {
    [1, 3, 7].map(|pace| format!("{:.3}", wobble(pace * row + 1))).join(separator)
}

#[track_caller]
fn assert_read(text: &str, names: &str) {
    let found = series(text, "").unwrap();
    assert_eq!((found.names.join(" ").as_str(), found.rows(), found.trial_starts.len()), (names, 40, 1));
}

#[test]
fn the_numbers_of_gauges_are_a_header() {
    let flows = |row: usize| {
        format!("{},{:.1},{:.1}", three(row, ","), 150.0 + 90.0 * wobble(row), 200.0 + 90.0 * wobble(5 * row))
    };
    assert_read(&table("59,77,119,120,152\n", 40, flows), "59 77 119 120 152");
    assert_read(&table("1001,1007\n", 40, |row| format!("{},{}", row * row % 7, row * row % 5)), "1001 1007");
    assert_read(&table("date,0.5,1.5,3\n", 40, |row| format!("{},{}", date(row), three(row, ","))), "0.5 1.5 3");
    assert_read(&table("3,5\n", 39, |row| format!("{},{}", row * row % 7, row * row % 5)), "0 1");
}

#[test]
fn only_the_last_comment_can_hold_names() {
    assert_read(
        &table("# Please cite us\n#\n# Columns: rain, soil and river flow\n", 40, |row| three(row, " ")),
        "0 1 2",
    );
    assert_read(&table("# Please cite us\n# a b c\n# mV mV mV\n#\n", 40, |row| three(row, " ")), "a b c");
}

#[test]
fn a_remark_at_the_end_of_a_row_is_dropped() {
    let line = |row: usize| {
        format!(
            "{}\t{}{}",
            0.01 * row as f64,
            three(row, "\t"),
            if row.is_multiple_of(15) { "\t#* stimulus" } else { "" }
        )
    };
    assert_read(&table("a b c\n", 40, |row| three(row, " ") + if row == 7 { " #2 dose 5" } else { "" }), "a b c");
    assert_read(&table("Interval=\t0.01 s\nChannelTitle=\ta\tb\tc\n", 40, line), "a b c");
}

#[test]
fn labelled_rows_at_either_end_are_no_time_steps() {
    let dated = |header: &str| table(header, 40, |row| format!("{},{}", date(row), three(row, ",")));
    assert_read(&dated("sasdate,a,b,c\nfactors,1,0,1\nTransform:,5,5,2\n"), "a b c");
    assert_read(&dated("datetime,a,b,c\n20d,14n,10n,12n\n"), "a b c");
    assert_read(&(dated("date,a,b,c\n") + "Total,1,2,3\nMean,1,2,3\n"), "a b c");
    assert_read(&(table("t,a,b,c\n", 40, |row| format!("{row},{}", three(row, ","))) + "average,1,2,3\n"), "a b c");
    refused(series(dated("date,a,b,c\n") + "Total,1,2,3\n" + &dated(""), ""), &["line 42", "between rows"]);
    let spoilt = table("date,a\n2019-12-31,oops\n", 40, |row| format!("{},{}", date(row), wobble(row)));
    refused(series(spoilt, ""), &["line 2", "oops"]);
    refused(series(table("a,b,c\n", 40, |row| three(row, ",")) + "oops,2,3\n", ""), &["line 42", "oops"]);
}

#[test]
fn placeholders_may_share_a_name() {
    assert_read(
        &table("Sample Index, a, b, c, Not Used, Not Used\n", 40, |row| format!("{row}, {}, 0, 0", three(row, ", "))),
        "a b c",
    );
}

#[test]
fn genes_by_cells_are_no_network() {
    let genes = |corner: &str, genes: usize, cells: usize| {
        let line =
            |start: String, cell: &dyn Fn(usize) -> String| (0..cells).fold(start, |line, at| line + "," + &cell(at));
        table(&(line(corner.into(), &|at| format!("cell{at}")) + "\n"), genes, |row| {
            line(format!("g{row}"), &|at| wobble(at * (row + 1)).to_string())
        })
    };
    for text in [genes("", 3, 200), genes("Gene", 200, 30)] {
        let inspection =
            with_file(&text, |path| reslink_read::inspect(path, None, &options(""), &options(""))).unwrap();
        assert!(
            matches!(inspection.reading, Reading::Undecided(problem) if problem.to_string().contains("--transpose"))
        );
        assert_eq!(series(&text, "--transpose").unwrap().names[..2], ["g0", "g1"]);
    }
    assert!(series(genes("", 200, 30), "").unwrap().warnings[0].contains("--transpose"));
}

#[test]
fn a_known_format_is_named_with_a_way_to_convert_it() {
    refused(series("Brain Vision Data Exchange Header File Version 1.0\n", ""), &["BrainVision", "MNE"]);
    refused(series(b"GRIB\0\0\0\x02", ""), &["GRIB", "cdo"]);
    // Numbers that are padded to eight places start as EDF does.
    assert_read(&table("", 40, |row| format!("{row:<8}{}", three(row, " "))), "1 2 3");
}
