//! What is taken out of a recording before any method runs, what must stay in, and covariates.

use crate::significant;
use crate::support::{Scratch, driven_by, noise};
use std::f64::consts::TAU;

type Columns = Vec<(String, Vec<f64>)>;

const ROWS: usize = 2000;
const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn remembering(mut values: Vec<f64>, memory: f64) -> Vec<f64> {
    (1..values.len()).for_each(|row| values[row] += memory * values[row - 1]);
    values
}

fn named(column: impl Fn(u64) -> Vec<f64>) -> Columns {
    NAMES.iter().zip(0..).map(|(&name, at)| (name.to_owned(), column(at))).collect()
}

/// Four series in which a drives b, each plus `added(column, row)`.
fn recorded(added: impl Fn(f64, f64) -> f64) -> Columns {
    let own = |at| remembering(noise(ROWS, 40 + at), 0.5);
    named(|at| {
        let values = if at == 1 { remembering(driven_by(&own(0), 0.4, 50), 0.5) } else { own(at) };
        values.iter().zip(0..).map(|(value, row)| value + added(at as f64, f64::from(row))).collect()
    })
}

fn in_trials(mut columns: Columns, length: usize) -> Columns {
    columns.push(("trial".into(), (0..ROWS).map(|row| (row / length) as f64).collect()));
    columns
}

/// The same value throughout a trial of 100 rows, and another in each trial and column.
fn of_trial(column: f64, row: f64) -> f64 {
    noise(1, column as u64 * 100 + row as u64 / 100)[0]
}

fn holding(columns: &Columns) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", columns);
    scratch
}

/// Runs into `out`, and returns what was allowed for.
fn allowed(scratch: &Scratch, options: &str) -> String {
    scratch.run(&format!("infer series.csv --fdr 0.01 {options} --out out --force"));
    scratch.summary("out")["allowed_for"].to_string()
}

/// Also with a cell in twenty missing.
#[track_caller]
fn assert_taken_out(mut columns: Columns, clause: &str) {
    for method in ["reservoir", "granger"] {
        let scratch = holding(&columns);
        let said = allowed(&scratch, &format!("--method {method}"));
        assert!(said.contains(clause), "{said}");
        assert_eq!(significant(&scratch.rows("out/links.csv")), ["a>b"], "{method}");
    }
    for ((_, values), seed) in columns[..4].iter_mut().zip(60..) {
        values
            .iter_mut()
            .zip(noise(ROWS, seed))
            .filter(|(_, draw)| *draw > 1.65)
            .for_each(|(cell, _)| *cell = f64::NAN);
    }
    let said = allowed(&holding(&columns), "--method granger");
    assert!(said.contains(clause), "with gaps: {said}");
}

#[test]
fn a_season_goes_with_its_harmonic() {
    let season = |column: f64, row: f64| 3.0 * (TAU * row / 12.0 + column).sin() + (TAU * row / 6.0 - column).sin();
    assert_taken_out(recorded(season), "a cycle of 12 rows, with a harmonic, is shared by all nodes");
    for pace in [0.3, 0.52, 1.7, 2.9] {
        let said = allowed(&holding(&recorded(|column, row| 500.0 * (pace * row + column).sin())), "--method granger");
        assert!(said.contains("is shared by all nodes"), "{pace}: {said}");
    }
}

#[test]
fn hum_goes_though_its_phase_differs_by_trial() {
    let hum = |column: f64, row: f64| 2.0 * (TAU * row / 5.0 + column + 9.0 * of_trial(0.0, row)).sin();
    let mut columns = in_trials(recorded(hum), 100);
    columns.push(("time".into(), (0..ROWS).map(|row| row as f64 / 250.0).collect()));
    assert_taken_out(columns, "a cycle of 5 rows (0.02 units of time) is shared by all nodes");
}

/// [`recorded`], and four more series without links.
fn eight(added: impl Fn(f64, f64) -> f64) -> Columns {
    let more = (4..8).map(|at| {
        let own = remembering(noise(ROWS, 40 + at), 0.5).into_iter().zip(0..);
        (format!("e{at}"), own.map(|(value, row)| value + added(at as f64, f64::from(row))).collect())
    });
    recorded(&added).into_iter().chain(more).collect()
}

#[test]
fn a_rhythm_goes_though_its_phase_wanders() {
    let wandering = remembering(noise(ROWS, 9), 1.0);
    let columns = eight(|column, row| 2.0 * (0.3 * row + 0.05 * wandering[row as usize] + column).sin());
    let scratch = holding(&columns);
    allowed(&scratch, "--method granger --unadjusted");
    assert!(significant(&scratch.rows("out/links.csv")).len() > 10);
    assert_taken_out(columns, "whose phase wanders, is shared by all nodes");
}

#[test]
fn a_resonance_that_spreads_through_links_stays() {
    let mut ringing = noise(ROWS, 9);
    (2..ROWS).for_each(|row| ringing[row] += 1.41 * ringing[row - 1] - 0.995 * ringing[row - 2]);
    let mut columns = Vec::from_iter((0..5).map(|at| (format!("e{at}"), driven_by(&ringing, 0.5, at))));
    columns.push(("a".into(), ringing));
    assert_eq!(allowed(&holding(&columns), "--method granger"), "[]");
}

#[test]
fn an_evoked_response_goes() {
    let bump = |column: f64, row: f64| 5.0 * (-((row % 50.0 - 15.0 - 3.0 * column) / 3.0).powi(2)).exp();
    assert_taken_out(in_trials(recorded(bump), 50), "the trials share an evoked response in all nodes");
}

#[test]
fn baselines_go() {
    assert_taken_out(in_trials(recorded(|column, row| 3.0 * of_trial(column, row)), 100), "baselines");
}

#[test]
fn trends_and_bleaching_go() {
    assert_taken_out(recorded(|column, row| (column - 1.4) * row / 100.0), "a slow drift in all nodes");
    assert_taken_out(recorded(|column, row| 100.0 * (-row / (400.0 + 200.0 * column)).exp()), "a slow drift");
}

#[test]
fn a_drift_may_start_again_without_a_mark() {
    assert_taken_out(recorded(|_, row| 20.0 * (-(row % 1000.0) / 400.0).exp()), "change at once at row 1001");
}

#[test]
fn a_simulated_systems_regimes_and_rhythms_stay() {
    let scratch = Scratch::new();
    for system in ["lorenz --nodes 12 --links 18 --rows 1000 --observe x --lyapunov-time 0", "kuramoto --rows 2000"] {
        for seed in 1..=3 {
            scratch.run(&format!("simulate {system} --seed {seed} --out in --force"));
            scratch.write("series.csv", scratch.read("in/series.csv"));
            assert_eq!(allowed(&scratch, "--method granger --lags 1"), "[]", "{system} {seed}");
        }
    }
}

#[test]
fn wild_values_become_gaps() {
    let glitch = |column: f64, row: f64| match (column as u8, row as u16) {
        (0, 0) => 1e6,
        (0, 700) => -25.0,
        (1, 1200) => 1e3,
        _ => 0.0,
    };
    assert_taken_out(recorded(glitch), "3 wild values in a, b are taken as gaps");
}

#[test]
fn the_systems_own_behaviour_stays_to_the_bit() {
    let wandering = remembering(noise(ROWS, 9), 1.0);
    let oscillator = |at| {
        let wave = |(row, own): (usize, f64)| (0.3 * row as f64 + 0.05 * wandering[row] + at as f64).sin() + 0.1 * own;
        noise(ROWS, at).into_iter().enumerate().map(wave).collect()
    };
    let heavy = |at| Vec::from_iter(noise(ROWS, at).iter().zip(noise(ROWS, at + 9)).map(|(x, y)| x / y.abs().sqrt()));
    let rare = Vec::from_iter(noise(ROWS, 7).iter().zip(noise(ROWS, 8)).map(|(x, y)| y + 50.0 * f64::from(*x > 2.6)));
    let spikes =
        |at| noise(ROWS, at).iter().zip(0..).map(|(x, row)| f64::from(*x > f64::from(row % 12) / 4.0)).collect();
    let relaxing = |at| {
        let curves = noise(ROWS, at).into_iter().zip(0..).map(|(own, row)| (own, f64::from(row)));
        curves
            .map(|(own, row)| 0.1 * own + (2.0 + of_trial(at as f64, 5.0 * row)) * (-(row % 20.0) / 8.0).exp())
            .collect()
    };
    for (name, columns) in [
        ("plain", recorded(|_, _| 0.0)),
        ("plain trials", in_trials(recorded(|_, _| 0.0), 50)),
        ("walks", named(|at| remembering(noise(ROWS, at), 1.0))),
        ("slow trials", in_trials(named(|at| remembering(noise(ROWS, at), 0.98)), 50)),
        ("locked oscillators", named(oscillator)),
        ("heavy tails", named(|at| if at == 1 { driven_by(&heavy(0), 1.0, 5) } else { heavy(at) })),
        ("rare spikes that spread", vec![("b".into(), driven_by(&rare, 1.0, 5)), ("a".into(), rare)]),
        ("symbols", named(spikes)),
        ("relaxation", in_trials(named(relaxing), 20)),
    ] {
        let scratch = holding(&columns);
        assert_eq!(allowed(&scratch, "--method granger"), "[]", "{name}");
        scratch.run("infer series.csv --fdr 0.01 --method granger --unadjusted --out plain");
        assert_eq!(scratch.read("out/links.csv"), scratch.read("plain/links.csv"), "{name}");
    }
}

#[test]
fn every_process_adjusts_alike_unless_it_is_told_not_to() {
    let scratch = holding(&recorded(|column, row| 3.0 * (row + column).sin() + row / 100.0));
    let said = allowed(&scratch, "--threads 1");
    assert!(said.contains("cycle") && said.contains("drift"), "{said}");
    scratch.run("infer series.csv --fdr 0.01 --workers 2 --threads 2 --out workers");
    for index in 0..2 {
        scratch.run(&format!("shard series.csv --fdr 0.01 --index {index} --of 2 --out shards"));
    }
    scratch.run("merge shards");
    for folder in ["workers", "shards"] {
        assert_eq!(scratch.read(&format!("{folder}/links.csv")), scratch.read("out/links.csv"));
    }
    scratch.refuse("infer series.csv --fdr 0.01 --unadjusted --out out", 4, &["another job"]);
    for options in ["--method granger --unadjusted", "--preset worm --units 40 --surrogates 0"] {
        assert_eq!(allowed(&scratch, options), "[]");
    }
}

/// [`recorded`] with further columns, whose cells are text.
fn with_cells(header: &str, cells: impl Fn(usize, &str) -> String) -> Scratch {
    let scratch = holding(&recorded(|_, _| 0.0));
    let text = scratch.read("series.csv");
    let rows = text.lines().skip(1).enumerate().map(|(row, line)| format!("{line},{}\n", cells(row, line)));
    scratch.write("series.csv", format!("a,b,c,d,{header}\n{}", String::from_iter(rows)));
    scratch
}

#[test]
fn covariates_are_named_and_never_tested() {
    let draws = noise(ROWS, 3);
    let sky = |row: usize| {
        if row == 9 { "Rain" } else { ["sun", "rain", "", "fog"][(draws[row].abs() * 100.0) as usize % 4] }
    };
    let scratch = with_cells("sky,hour,flat,copy", |row, line| {
        let hour = if row == 7 { String::new() } else { (row % 24).to_string() };
        format!("{},{hour},one,{}", sky(row), line.rsplit(',').next().unwrap())
    });
    let (_, warnings) = scratch.run("infer series.csv --method granger --covariates sky,hour,flat,copy --out out");
    assert!(warnings.contains("flat is constant") && warnings.contains("d is a linear function of copy"), "{warnings}");
    assert!(warnings.contains("\"sky\" in row 10 occurs only once"), "{warnings}");
    assert_eq!(scratch.summary("out")["allowed_for"][0], "copy, hour, sky are covariates");
    assert_eq!((scratch.rows("out/links.csv").len(), scratch.summary("out")["trials"].as_u64()), (12, Some(1)));
    scratch
        .write("job.toml", "series = 'series.csv'\nmethod = 'granger'\ncovariates = ['copy', 'flat', 'h*', 'sky']\n");
    assert!(scratch.run("infer --config job.toml --out out").1.contains("Resuming"));
    scratch.refuse(
        "infer series.csv --method granger --select a,b,c,d --covariates copy,sky --out out",
        4,
        &["another"],
    );
}

#[test]
fn unusable_covariates_are_refused() {
    let scratch = with_cells("id,rain", |row, _| format!("n{row},{}", if row == 5 { "l.5" } else { "1.5" }));
    let refuse = |name: &str, words: &[&str]| {
        scratch.refuse(&format!("infer series.csv --select a,b --covariates {name} --out out"), 3, words);
    };
    refuse("id", &["\"id\"", "more than 32"]);
    refuse("rain", &["line 7", "l.5"]);
    refuse("snow", &["no column is named \"snow\""]);
}
