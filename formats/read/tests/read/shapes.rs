//! Panels, long tables, events, and files side by side.

use crate::{date, gaps, joined, names, refused, series, table, wobble};
use reslink_common::Matrix;

fn wide() -> Matrix {
    Matrix::from_fn(30, 3, |row, column| wobble(row * (column + 2)))
}

/// With the cells of [`wide`] in the order that `place` gives.
fn long(stations: [&str; 3], place: fn(usize) -> (usize, usize)) -> String {
    table("date,station,value\n", 90, |at| {
        format!("{},{},{}", date(place(at).0), stations[place(at).1], wide()[place(at)])
    })
}

#[test]
fn a_column_that_changes_only_where_time_starts_again_marks_units() {
    for (heading, unit) in [("id", "7"), ("firm", "100"), ("country", "no")] {
        let line = |row: usize| {
            format!("{},{},{unit}{},{},{}", wobble(row), wobble(3 * row), row / 20, row / 40, 2000 + row % 20)
        };
        let found = series(table(&format!("a,b,{heading},region,year\n"), 80, line), "--exclude region").unwrap();
        assert_eq!((found.names, found.trial_starts), (names("a b"), vec![0, 20, 40, 60]));
    }
}

#[test]
fn a_long_table_is_named_and_read_in_any_order() {
    let orders: [fn(usize) -> (usize, usize); 3] =
        [|at| (at % 30, at / 30), |at| (at / 3, at % 3), |at| (29 - at / 3, at % 3)];
    for (stations, place) in
        [["A", "NA", "C"], ["0100", "0175", "1000"]].into_iter().flat_map(|one| orders.map(|place| (one, place)))
    {
        let text = long(stations, place);
        if stations[1] != "NA" {
            refused(series(&text, ""), &["--long date,station,value"]);
        }
        let found = series(&text, "--long date,station,value").unwrap();
        assert_eq!(
            (found.names, found.values, found.interval),
            (stations.map(String::from).into(), wide(), Some(86_400.0))
        );
    }
}

#[test]
fn a_long_table_may_have_gaps_and_trials_but_no_two_values_for_a_cell() {
    let text = long(["time", "trial", "c"], |at| (at / 3, at % 3));
    let lacking = text.replace(&format!("{},trial,", date(4)), "#");
    let found = series(lacking, "--long date,station,value --exclude c").unwrap();
    assert_eq!((&found.names, gaps(&found, 1)), (&names("time trial"), vec![4]));
    refused(series(format!("{text}{},c,7\n", date(2)), "--long date,station,value"), &["\"c\"", "two values", "row 3"]);
    refused(series(&text, "--long date,site,value"), &["\"site\""]);
    refused(series(&text, "--long date,station"), &["3 columns"]);

    let trials = table("trial,t,roi,f\n", 40, |at| format!("{},{},{},{}", at % 2, at / 4, at / 2 % 2, wobble(at)));
    let found = series(trials, "--long t,roi,f").unwrap();
    assert_eq!((found.values.shape(), &found.trial_starts, found.values[(11, 1)]), ((20, 2), &vec![0, 10], wobble(7)));
}

#[test]
fn events_are_counted_in_bins() {
    let spikes = "time,unit\n0.3,10\n0.1,2\n0.19,2\n0.45,2\n";
    for (time, bin) in [("time", "100ms"), ("time", "0.1"), ("time_min", "6s")] {
        let found = series(spikes.replace("time", time), &format!("--events {time},unit --bin {bin}")).unwrap();
        assert_eq!(
            (&found.names, found.values.as_slice()),
            (&names("2 10"), &[2.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0][..])
        );
    }
    let alarms = "at,alarm,trial\n2020-01-01 10:00:30,pump,1\n2020-01-01 10:02:00,fan,1\n2020-01-01 10:01:00,pump,2\n";
    let found = series(alarms, "--events at,alarm --bin 1min --select pump").unwrap();
    assert_eq!(
        (found.column(0), &found.trial_starts, found.interval),
        (&[1.0, 0.0, 0.0, 1.0][..], &vec![0, 3], Some(60.0))
    );
    assert_eq!(
        series(
            alarms.replace(",trial", "").replace(",1\n", "\n").replace(",2\n", "\n"),
            "--events at,alarm --bin 1min"
        )
        .unwrap()
        .rows(),
        3
    );
    refused(series(spikes, "--events time,unit --bin 1ns"), &["limit", "--bin"]);
    refused(series(spikes, "--bin 1ms"), &["--events"]);
}

#[test]
fn files_with_other_columns_are_joined_by_their_time() {
    let file = |heading: &str, column: usize, rows: std::ops::Range<usize>| {
        table(&format!("date,{heading}\n"), rows.len(), |at| {
            format!("{},{}", date(rows.start + at), wide()[(rows.start + at, column)])
        })
    };
    for (headings, wanted) in [(["x", "y"], "x y"), (["flow", "flow"], "elbe saale")] {
        let found =
            joined(&[("elbe.csv", file(headings[0], 0, 3..30)), ("saale.csv", file(headings[1], 1, 0..28))], "")
                .unwrap();
        assert_eq!((&found.names, gaps(&found, 0), gaps(&found, 1)), (&names(wanted), vec![0, 1, 2], vec![28, 29]));
        assert_eq!(found.values.rows(3, 25), wide().view((3, 0), (25, 2)));
    }
    let both = table("date,flow,level\n", 30, |row| format!("{},{},{}", date(row), wobble(row), wobble(2 * row)));
    let stations = [("elbe.csv", both.clone()), ("saale.csv", both)];
    assert!(joined(&stations, "").unwrap().warnings[0].contains("--select one column"));
    assert_eq!(joined(&stations, "--select flow").unwrap().names, ["elbe", "saale"]);
    let three = [("a", file("x", 0, 0..30)), ("b", file("y", 1, 0..30)), ("c", file("rain", 2, 0..30))];
    assert_eq!(joined(&three, "--select y,x").unwrap().names, ["y", "x"]);
    assert_eq!(joined(&three, "--exclude x").unwrap().names, ["y", "rain"]);
    refused(joined(&three, "--exclude z"), &["\"z\""]);
    refused(joined(&[three[0].clone(), three[1].clone(), ("d", file("x", 2, 0..30))], ""), &["\"x\" has two values"]);

    let months = |heading: &str, form: fn(jiff::civil::Date) -> String| {
        table(&format!("date,{heading}\n"), 24, |at| {
            format!("{},{}", form(date(0) + jiff::Span::new().months(at as i64)), wobble(at))
        })
    };
    let (starts, ends) =
        (("a", months("x", |day| day.to_string())), ("b", months("y", |day| day.last_of_month().to_string())));
    let found = joined(&[starts.clone(), ends], "").unwrap();
    assert_eq!(
        (found.rows(), found.column(0), found.step.unwrap().to_string()),
        (24, found.column(1), "1 month".into())
    );
    refused(joined(&[starts, three[1].clone()], ""), &["1 month", "1 day", "resample"]);
}
