//! Time as people keep it.

use crate::{date, gaps, refused, series, table, wobble};
use reslink_common::Series;

/// A table with these times, whose variables are `wobble` of the row.
fn timed(header: &str, times: &[String]) -> String {
    table(&format!("{header},x,y\n"), times.len(), |row| format!("{},{},{}", times[row], wobble(row), wobble(3 * row)))
}

fn texts<T: ToString>(times: impl Iterator<Item = T>) -> Vec<String> {
    times.map(|time| time.to_string()).collect()
}

fn step(series: &Series) -> String {
    series.step.map(|step| step.to_string()).unwrap_or_default()
}

#[test]
fn business_days_follow_one_another_over_weekends_and_holidays() {
    // Two weekends of two days, and one of one.
    for closed in [&[3, 4][..], &[2, 3], &[4]] {
        let is_open =
            |day: &usize| !closed.contains(&(day % 7)) && ![20, 57, 58].contains(day) && !(140..170).contains(day);
        let found = series(timed("date", &texts((0..300).filter(is_open).map(date))), "").unwrap();
        let serial = series(timed("date", &texts((0..300).filter(is_open).map(|day| 43_831 + day))), "").unwrap();
        assert_eq!(serial, found);
        assert_eq!((step(&found), &found.jumps), ("1 business day".into(), &vec![(0..140).filter(is_open).count()]));
    }
}

#[test]
fn months_are_read_however_they_are_written() {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    type Form = fn(i16, usize) -> String;
    let forms: [(&str, Form); 8] = [
        ("date", |year, month| jiff::civil::date(year, month as i8, 1).last_of_month().to_string()),
        ("date", |year, month| format!("{month}/1/{year}")),
        ("date", |year, month| format!("1.{month}.{year}")),
        ("when", |year, month| format!("{year}-{month:02}")),
        ("date", |year, month| format!("{year}{month:02}")),
        ("time", |year, month| format!("{year}{month:02}15")),
        ("year,month", |year, month| format!("{year},{month}")),
        ("Month,Year", |year, month| format!("{},{year}", MONTHS[month - 1])),
    ];
    for (header, form) in forms {
        let times = texts((0..100).filter(|&at| at != 40).map(|at| form(1990 + at as i16 / 12, at % 12 + 1)));
        let found = series(timed(header, &times), "").unwrap();
        assert_eq!((found.names.len(), step(&found), &found.jumps), (2, "1 month".into(), &vec![40]), "{}", times[0]);
    }
    let quarters = timed("year,quarter", &texts((0..40).map(|at| format!("{},Q{}", 1990 + at / 4, at % 4 + 1))));
    assert_eq!(step(&series(&quarters, "").unwrap()), "3 months");
    assert_eq!(series(&quarters, "--select x,year").unwrap().names, ["x", "year"]);
}

#[test]
fn rows_are_put_in_the_order_of_their_times() {
    for times in [texts((0..60).map(date)), texts((0..60).map(|row| 0.5 * f64::from(row)))] {
        let text = timed("Time", &times);
        let (wanted, lines) = (series(&text, "").unwrap(), Vec::from_iter(text.lines()));
        for order in [|row: usize| 60 - row, |row: usize| 1 + row * 29 % 60] {
            let found = series(table("Time,x,y\n", 60, |row| lines[order(row)].into()), "").unwrap();
            assert_eq!((&found.values, found.interval), (&wanted.values, wanted.interval));
        }
    }
    let newest_first = timed("Date", &texts((0..60).rev().map(date)));
    assert_eq!(series(newest_first, "--time-column none").unwrap().values[0], wobble(59));
    // Times that were measured give no order.
    let reactions = timed("time", &texts((0..60).map(|row| (3.0 * wobble(row)).exp())));
    assert_eq!(series(reactions, "").unwrap().values[7], wobble(7));
}

#[test]
fn uneven_steps_are_used_and_only_a_pause_is_a_seam() {
    let schedule = texts((0..60).map(|row| [0, 1, 2, 4, 8, 24][row % 6]));
    for header in ["time", "hour"] {
        let found = series(timed(header, &schedule), "").unwrap();
        assert_eq!((found.names.len(), found.trial_starts.len(), found.jumps.len(), found.interval), (2, 10, 0, None));
    }
    let irregular =
        (0..200).scan(0.0, |time, row| Some((*time += if row == 120 { 500.0 } else { 1.1 + wobble(row) }, *time).1));
    assert_eq!(series(timed("time", &texts(irregular)), "").unwrap().jumps, [120]);
}

#[test]
fn rows_that_are_often_lost_become_gaps() {
    let found = series(timed("time", &texts((0..200).filter(|row| row % 10 != 4))), "").unwrap();
    assert_eq!((found.rows(), found.jumps.len(), gaps(&found, 0)), (200, 0, Vec::from_iter((4..200).step_by(10))));
}

#[test]
fn short_stretches_that_start_at_any_time_have_seams() {
    let times = (0..200).map(|row| f64::from(row) + 3.5 * f64::from(row / 20));
    let found = series(timed("time", &texts(times)), "").unwrap();
    assert_eq!((found.interval, found.jumps), (Some(1.0), Vec::from_iter((20..200).step_by(20))));
}

#[test]
fn a_population_is_no_unix_time() {
    let people = texts((0..40).map(|year| 1.1e9 + 1e7 * (f64::from(year) + 0.4 * wobble(year as usize))));
    assert_eq!(series(timed("population", &people), "").unwrap().names.len(), 3);
}

#[test]
fn a_counter_that_runs_over_makes_no_trials() {
    let line = |row: usize| {
        format!("{}, {}, {}, {}", row % 256, wobble(row), wobble(3 * row), 1_600_000_000_000 + 4 * row + row % 3)
    };
    for rows in [1000, 1024] {
        let found = series(table("%Sample Rate = 250 Hz\n", rows, line), "").unwrap();
        assert_eq!((found.names.len(), found.trial_starts.len(), found.jumps.len()), (2, 1, 0));
        assert!((found.step.unwrap().seconds() - 0.004).abs() < 1e-5);
    }
    let counted = |rows| {
        series(timed("Sample Index", &texts((0..rows).filter(|&row| row != 511).map(|row| row % 256))), "").unwrap()
    };
    assert_eq!((counted(900).trial_starts, counted(900).jumps), (vec![0], vec![511]));
    let whole = series(timed("sample", &texts((0..768).map(|row| row % 256))), "").unwrap();
    assert_eq!(whole.trial_starts, [0, 256, 512]);
}

#[test]
fn headings_and_options_give_the_unit() {
    let times = texts((0..60).map(|row| 4 * row));
    for (header, line, wanted) in [
        ("time_ms", "", "4 ms"),
        ("Time [min]", "", "4 min"),
        ("time", "", "4"),
        ("time", "--interval 30Hz", "33.33 ms"),
    ] {
        assert_eq!(step(&series(timed(header, &times), line).unwrap()), wanted);
    }
    assert_eq!(series(timed("time_ms", &times), "--trial-length 0.08s").unwrap().trial_starts, [0, 20, 40]);
    refused(series(timed("frame", &texts(0..60)), "--trial-length 2s"), &["--trial-length", "--interval"]);
}
