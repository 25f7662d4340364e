use crate::{names, options, refused, series, table, wobble};
use proptest::prelude::*;
use reslink_common::{Matrix, Series};
use reslink_read::Given;
use std::fmt::Write;

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "x,é\n0.5,-1200.25\n2,3\n1,0.125\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        "\u{feff}x,é\r\n0.5,-1200.25\r\n2,3\r\n1,0.125",
        "x,e\u{301}\r0.5,-1200.25\r2,3\r1,0.125\r",
        "sep=;\nx;é\n0,5;-1.200,25\n2;3\n1;0,125\n",
        "x é\n  0,5   -1200,25\n  2\t3\n  1   0,125 \n",
        "x|é\n5e-1|−1 200.25\n+2|3.\n1|.125\n",
        " x ,\t\"é\" \n0.5,\t\"-1,200.25\"\n2,\t3\n1,\t0.125\n",
        "\"x\",\"é\"\n\"0,5\",\"-1200,25\"\n\"2\",\"3\"\n\"1\",\"0,125\"\n",
        "Worm 5,,\nRate,2.8,\n,,\nx,é,\n[mV],[mV],\n0.5,-1200.25,\n2,3,\n1,0.125,\n,,\nSource: the lab,,\n",
        "Subject,A\n\nx,é\n\n0.5,-1200.25\n\n2,3\n  \n1,0.125\n\n",
        "x,é\n-,-\n0.5,-1200.25\n2,3\n1,0.125\n",
        "# saved by NumPy today\n# x é\n0.5 -1.20025D+03\n2 3\n1 0.125\n",
        "\"x\" \"é\"\n\"1\" 0.5 -1200.25\n\"2\" 2 3\n\"3\" 1 0.125\n",
        ",x,é\n0,0.5,-1200.25\n1,2,3\n2,1,0.125\n",
    ];
    for form in forms.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let shown = String::from_utf8_lossy(form);
        let found = series(form, "").unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(found.names, ["x", "é"], "{shown}");
        assert_eq!(found.values, Matrix::from_row_slice(3, 2, &[0.5, -1200.25, 2.0, 3.0, 1.0, 0.125]), "{shown}");
    }
}

#[test]
fn names_stay_as_they_were_written() {
    let found =
        series("<script>,'=1+1,\"a,\"\"b\"\"\",\"two\nlines\"\n1,2,3,4\n4,3,2,1\n1,1,1,1\n2,5,2,5\n", "").unwrap();
    assert_eq!(found.names, ["<script>", "=1+1", "a,\"b\"", "two\nlines"]);
    assert_eq!(series("x,y,x\n1,2,3\n3,1,1\n2,2,2\n", "").unwrap().names, ["x_0", "y", "x_2"]);
    refused(series("x,y\n1.5,2,3\n3.5,1,1\n2.5,2,2\n", ""), &["column 3 has no name"]);
    refused(series(b"x,\xb5\n1,2\n", ""), &["line 1", "UTF-8"]);
}

#[test]
fn a_first_row_of_numbers_is_a_header_only_if_it_numbers_the_columns() {
    let rows = |text: &str, line| series(text, line).map(|found| (found.names.join(" "), found.rows())).unwrap();
    assert_eq!(rows("1,2\n0.5,0.25\n2.5,1\n1,1\n", ""), ("1 2".into(), 3));
    assert_eq!(rows("1,2\n0.5,0.25\n2.5,1\n1,1\n", "--header no"), ("0 1".into(), 4));
    assert_eq!(rows("0,1\n1,0\n1,1\n0,0\n", ""), ("0 1".into(), 4));
    assert_eq!(rows("0,0\n1.5,0\n1,1\n0,0\n", ""), ("0 1".into(), 4));
    assert_eq!(rows("time,7,9\n0,1,1\n1,0,2\n2,5,1\n", ""), ("7 9".into(), 3));
    assert_eq!(rows("A short title\n0.5 1\n2 1\n1 3\n", ""), ("0 1".into(), 3));
}

#[test]
fn a_comma_that_could_be_either_mark_needs_the_option() {
    let text = "x;y\n1,234;5\n2,500;1\n1,100;3\n";
    refused(series(text, ""), &["line 2", "\"1,234\"", "--decimal"]);
    assert_eq!(series(text, "--decimal comma").unwrap().values[0], 1.234);
    assert_eq!(series(text, "--decimal point").unwrap().values[0], 1234.0);
    assert_eq!(series(format!("{text}0,125;1\n"), "").unwrap().values[0], 1.234);
}

#[test]
fn missing_cells_are_gaps_and_bad_cells_matter_only_where_they_are_used() {
    let text = "x,y,z\n1,,1\nNA,2,oops\n3,NaN,2\n,,\n1,#N/A,inf\n0,1,3\n";
    refused(series(text, ""), &["input.dat", "line 3", "column 3", "\"oops\""]);
    let found = series(text, "--select y,x").unwrap();
    let gaps = |column| Vec::from_iter((0..6).filter(|&row| found.column(column)[row].is_nan()));
    assert_eq!((&found.names, gaps(0), gaps(1)), (&names("y x"), vec![0, 2, 3, 4], vec![1, 3]));
    refused(series("x,y\n1,oops\n2,3\n1,1\n4,2\n", ""), &["line 2", "\"oops\""]);
    refused(series("1.5,oops\n2,3\n1,1\n4,2\n", ""), &["line 1", "\"oops\""]);
}

#[test]
fn selection_takes_names_and_patterns() {
    let text = "time,AVAL,\"a,b\",AVAR,note\n0,1,2,3,p\n1,3,1,1,q\n2,2,2,5,r\n";
    assert_eq!(series(text, "--select AVA*").unwrap().names, ["AVAL", "AVAR"]);
    assert_eq!(series(text, "--select a,b --select AVAL").unwrap().names, ["a,b", "AVAL"]);
    assert_eq!(series(text, "--select *").unwrap().names, ["AVAL", "a,b", "AVAR"]);
    refused(series(text, "--select AVB"), &["\"AVB\"", "AVAL"]);
    refused(series(text, "--select note"), &["line 2", "\"p\""]);
}

#[test]
fn a_column_of_times_is_no_node_whether_it_is_named_or_not() {
    for header in ["Time (s),x,y\n", "clock,x,y\n", ""] {
        let text = table(header, 40, |row| {
            format!("{:.2},{},{}", 0.3575 * (row + 2 * (row / 25)) as f64, wobble(row), wobble(3 * row))
        });
        let found = series(&text, "").unwrap();
        assert_eq!((found.names.len(), &found.jumps, &found.trial_starts), (2, &vec![25], &vec![0]), "{header}");
        assert!((found.interval.unwrap() - 0.3575).abs() < 1e-3);
        assert_eq!(series(&text, "--time-column none").unwrap().names.len(), 3);
    }
    let dates = table("day,x\n", 9, |row| format!("03/{:02}/2024,{}", row + 8, wobble(row)));
    assert_eq!(series(dates, "").unwrap().interval, Some(86_400.0));
}

#[test]
fn a_date_that_the_calendar_lacks_is_refused_unless_its_column_is_left_out() {
    let text = "date,t,x\n2023-02-29,0,0.5\n2023-02-31,2,3\n2023-03-01,4,1\n";
    let words = ["input.dat", "line 2", "column 1", "\"2023-02-29\" is not a date", "only 28 days"];
    for line in ["", "--select x", "--time-column date", "--select date"] {
        refused(series(text, line), &words);
    }
    assert_eq!(series(text, "--time-column t").unwrap().interval, Some(2.0));
    assert_eq!(series(text, "--time-column none").unwrap().names, ["t", "x"]);

    let late = table("day,x\n", 2000, |row| format!("{}-01-31,{}", 2000 + row, wobble(row))) + "4000-02-31,1\n";
    refused(series(late, ""), &["line 2002", "only 29 days"]);
    let across = "0.5,3,1,2\n28/04/2024,29/04/2024,30/04/2024,31/04/2024\n2,1,4,0.5\n";
    refused(series(across, "--transpose"), &["line 2", "column 4", "only 30 days"]);
    let found = series(across.replace("31/04", "01/05"), "--transpose").unwrap();
    assert_eq!((found.values.shape(), found.interval), ((4, 2), Some(86_400.0)));
}

#[test]
fn variables_that_rise_or_are_called_t_stay_variables() {
    let text = table("phase,t,T\n", 200, |row| {
        format!("{},{},{}", row as f64 + 3.0 * (row as f64 / 20.0).sin(), wobble(row), (row as f64).sqrt())
    });
    assert_eq!(series(text, "").unwrap().names, ["phase", "t", "T"]);
}

#[test]
fn trials_come_from_a_column_a_restart_a_length_or_several_files() {
    let starts = |text: &str, line| series(text, line).unwrap().trial_starts;
    assert_eq!(starts("Trial,x\na,1\na,3\n,2\nb,1\nb,5\n", ""), [0, 3]);
    assert_eq!(starts(&table("t,x\n", 12, |row| format!("{},{}", row % 4, wobble(row))), ""), [0, 4, 8]);
    assert_eq!(starts("odour,x\na,1\na,3\nb,2\nb,1\n", "--trial-column odour"), [0, 2]);
    assert_eq!(starts("x,y\n1,1\n0,3\n2,2\n0,1\n", "--trial-length 2"), [0, 2]);
    refused(series("x,y\n1,1\n0,3\n2,2\n0,1\n", "--trial-length 3"), &["--trial-length"]);
    refused(series("trial,x\n1,1\n2,3\n1,2\n2,1\n", ""), &["sort"]);

    let joined = |second: &str| crate::joined(&[("one", "x,y\n1,2\n0,1\n".into()), ("two", second.into())], "");
    let found = joined("y,x\n7,8\n5,6\n").unwrap();
    assert_eq!((found.column(0), &found.trial_starts), (&[1.0, 0.0, 8.0, 6.0][..], &vec![0, 2]));
    refused(joined("x,z\n7,8\n5,6\n"), &["y, z", "--select"]);
}

#[test]
fn a_table_that_looks_transposed_needs_the_option() {
    let line = |start: String, cell: &dyn Fn(usize) -> String| start + &Vec::from_iter((0..1296).map(cell)).join(",");
    let values = |row: usize| line(String::new(), &|step| wobble(step * (row + 1)).to_string());
    for header in [String::new(), line(String::new(), &|step| format!("c{step}")) + "\n"] {
        let text = table(&header, 10, values);
        refused(series(&text, ""), &["10 rows by 1296 columns looks transposed", "--transpose"]);
        assert_eq!(series(&text, "--transpose").unwrap().values.shape(), (1296, 10));
        assert_eq!(series(&text, "--axes time,variable").unwrap().values.shape(), (10, 1296));
    }
    let genes = table(&(line("gene,".into(), &|step| (5 * step).to_string()) + "\n"), 2, |row| {
        format!("g{row},{}", values(row))
    });
    refused(series(&genes, ""), &["--transpose"]);
    let found = series(&genes, "--transpose").unwrap();
    assert_eq!((&found.names, found.interval, found.values[(7, 1)]), (&names("g0 g1"), Some(5.0), wobble(14)));
}

#[test]
fn columns_in_memory_follow_the_rules_of_a_file() {
    let values = Matrix::from_fn(12, 4, |row, column| {
        [(row / 6) as f64, (row % 6) as f64 / 4.0, wobble(row), wobble(2 * row)][column]
    });
    let text =
        table("trial,time,x,y\n", 12, |row| Vec::from_iter(values.row(row).iter().map(f64::to_string)).join(","));
    let given =
        |names, values, line| reslink_read::Sources::Given(vec![Given::Matrix(names, values)]).joined(&options(line));
    let in_memory = |values, line| given(Some(names("trial time x y")), values, line).unwrap();
    let in_file = |line| Series { notes: in_memory(values.clone(), line).notes, ..series(&text, line).unwrap() };
    assert_eq!(in_memory(values.clone(), "--select y,x"), in_file("--select y,x"));
    assert_eq!(in_memory(values.transpose(), "--transpose"), in_file(""));
    refused(given(None, values.transpose(), ""), &["--transpose"]);
    refused(given(None, Matrix::zeros(1, 100_001), "--axes time,variable"), &["limit"]);
}

#[test]
fn a_fault_deep_in_a_long_file_has_its_line() {
    let text = table("x,y,note\r\n", 60_000, |row| {
        format!("{},{},{}\r", wobble(row), row % 7, if row % 999 == 0 { "\"a\r\nb\"" } else { "" })
    });
    let found = series(&text, "").unwrap();
    assert!(found.rows() == 60_000 && (0..60_000).all(|row| found.values[(row, 0)] == wobble(row)));
    let line = format!("line {}", text.lines().count() + 1);
    refused(series(text.clone() + "0.5", ""), &[&line, "1 cells"]);
    refused(series(text + "0.5,1,\"cut", ""), &[&line, "never closed"]);
}

#[test]
fn plain_and_awkward_lines_mix_across_blocks_on_any_number_of_threads() {
    const ROWS: usize = 90_000;
    let awkward = |row: usize| {
        [("NA", f64::NAN), ("null", f64::NAN), ("\"7\n\"", 7.0), ("1 234", 1234.0)].get(row % 977).copied()
    };
    let wanted = Matrix::from_fn(ROWS, 2, |row, column| match awkward(row) {
        Some((_, value)) if column == 1 => value,
        _ => wobble(row + column),
    });
    for (threads, mark) in [(1, "."), (3, "."), (3, ",")] {
        let number = |row: usize| format!("{:.17e}", wobble(row)).replace('.', mark);
        let second = |row: usize| awkward(row).map_or(number(row + 1), |(text, _)| text.to_owned());
        let text = table("a;b\n", ROWS, |row| format!("{};{}", number(row), second(row)));
        let found = reslink_numerics::Pool::new(threads).enter(|| series(&text, "")).unwrap().values;
        assert!(found.zip_fold(&wanted, true, |same, a, b| same && (a == b || a.is_nan() && b.is_nan())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_doubles_come_back_exactly(
        rows in prop::collection::vec([prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL; 3], 3..1500),
        (separator, mark) in prop::sample::select(&[(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("  ", "."), (", ", ".")][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut text = ["a", "b", "c"].join(separator);
        for row in &rows {
            write!(text, "{line_end}{}", row.map(|value| format!("{value:e}").replace('.', mark)).join(separator)).unwrap();
        }
        prop_assert_eq!(series(text, "").unwrap().values, Matrix::from_row_slice(rows.len(), 3, rows.as_flattened()));
    }
}
