//! Intervals, subjects, contrasts, windows and spectra.

use crate::support::{Row, Scratch, driven_by, noise, shared_data};
use crate::{link, number, significant};

/// y follows x with the gain that each row has, and z follows y throughout.
fn chain(rows: usize, seed: u64, gain: impl Fn(usize) -> f64) -> Vec<(&'static str, Vec<f64>)> {
    let x = noise(rows, 3 * seed);
    let y = driven_by(&Vec::from_iter(x.iter().enumerate().map(|(row, x)| gain(row + 1) * x)), 1.0, 3 * seed + 1);
    let z = driven_by(&y, 0.6, 3 * seed + 2);
    vec![("x", x), ("y", y), ("z", z)]
}

fn table(columns: &[(&str, Vec<f64>)], heading: &str, label: impl Fn(usize) -> String) -> String {
    let header = Vec::from_iter(columns.iter().map(|(name, _)| *name)).join(",");
    let line = |row: usize| {
        format!(
            "{},{}\n",
            Vec::from_iter(columns.iter().map(|(_, values)| values[row].to_string())).join(","),
            label(row)
        )
    };
    format!("{header},{heading}\n{}", (0..columns[0].1.len()).map(line).collect::<String>())
}

fn covers(row: &Row, value: f64) -> bool {
    number(row, "low") < value && value < number(row, "high")
}

#[test]
fn intervals_hold_the_true_strength_in_about_95_of_100_cases() {
    // Each node follows the one before, so with the noise of `driven_by` all have a variance of 1/3.
    let scratch = Scratch::new();
    let mut columns = vec![("n00".to_owned(), driven_by(&noise(1000, 0), 12f64.sqrt().recip(), 100))];
    for node in 1..30 {
        columns.push((format!("n{node:02}"), driven_by(&columns[node - 1].1, 0.5, node as u64)));
    }
    scratch.write_columns("series.csv", &columns);
    for method in [
        "reservoir",
        "granger --lags 1..2",
        "granger --pairwise --lags 1",
        "te --estimator gaussian --conditional --lags 1",
    ] {
        scratch.run(&format!("infer series.csv --method {method} --surrogates 0 --out out --force"));
        let links = scratch.rows("out/links.csv");
        let apart = |row: &Row| row["target"][1..].parse::<i32>().unwrap() - row["source"][1..].parse::<i32>().unwrap();
        let (real, others): (Vec<&Row>, Vec<&Row>) = links.iter().partition(|row| apart(row) == 1);
        assert!(
            real.iter().filter(|row| covers(row, 0.5)).count() >= 25 && real.iter().all(|row| !covers(row, 0.35)),
            "{method}"
        );
        let share = others.iter().filter(|row| covers(row, 0.0)).count() as f64 / others.len() as f64;
        assert!((0.92..0.98).contains(&share), "{method}: {share}");
    }
}

#[test]
fn a_contrast_finds_the_link_that_turns_and_not_the_series_that_is_louder() {
    let scratch = Scratch::new();
    let is_rest = |row: usize| (row / 150).is_multiple_of(3);
    let mut columns = chain(3000, 1, |row| if is_rest(row) { 0.4 } else { -0.2 });
    columns[2].1.iter_mut().enumerate().filter(|(row, _)| is_rest(*row)).for_each(|(_, value)| *value *= 4.0);
    let label = |row: usize| if is_rest(row) { "rest".into() } else { format!("run {}", row % 2) };
    scratch.write("series.csv", table(&columns, "state", label));
    for method in ["reservoir", "granger", "te"] {
        let (said, _) = scratch.run(&format!(
            "infer series.csv --method {method} --by state --contrast rest,run* --fdr 0.01 --out out --force"
        ));
        let rows = scratch.rows("out/contrast.csv");
        assert_eq!(significant(&rows), ["x>y"], "{method}");
        // In deviations of x and y, the link falls by 0.6 / 0.57.
        assert!(covers(&rows[0], 1.05) && !covers(&rows[0], 0.8) && said.contains("1 of 6 links differ"), "{said}");
    }
    scratch.run("infer series.csv --by state --contrast rest,run* --covariates state --out both");
    assert_eq!(scratch.summary("both")["allowed_for"][0], "state is a covariate");
    scratch.refuse(
        "infer series.csv --by state --contrast run*,rest --covariates state --out both",
        4,
        &["another job"],
    );
    assert!(
        scratch.run("infer series.csv --by state --contrast rest,run*1 --out some").1.contains("rows labelled run 0")
    );
    scratch.refuse("infer series.csv --by state --contrast rest,walk --out no", 2, &["walk", "rest, run 0, run 1"]);
    scratch.refuse("infer series.csv --by state --contrast rest,r* --out no", 2, &["both sides"]);
    scratch.refuse("infer series.csv --by state --contrast rest --out no", 2, &["two labels"]);
    scratch.refuse("infer series.csv --by mood --contrast a,b --out no", 3, &["series.csv", "mood"]);
    scratch.refuse("infer series.csv --by state --contrast rest,run* --surrogates 0 --out no", 2, &["p-values"]);
}

#[test]
fn conditions_that_only_evoke_different_responses_do_not_differ() {
    let scratch = Scratch::new();
    let (mut columns, is_odd) = (chain(6000, 2, |_| 0.4), |row: usize| (row / 50).is_multiple_of(5));
    for (delay, (_, values)) in columns.iter_mut().enumerate() {
        let response = |row: usize| 3.0 * (-((row % 50) as f64 - 20.0 - delay as f64).powi(2) / 8.0).exp();
        values.iter_mut().enumerate().filter(|(row, _)| is_odd(*row)).for_each(|(row, value)| *value += response(row));
    }
    scratch.write("series.csv", table(&columns, "odd", |row| u8::from(is_odd(row)).to_string()));
    scratch.run("infer series.csv --trial-length 50 --by odd --contrast 1,0 --out out");
    let rows = scratch.rows("out/contrast.csv");
    assert_eq!((rows.len(), significant(&rows).len()), (6, 0));
}

#[test]
fn windows_follow_a_link_through_time_and_through_the_trial() {
    let scratch = Scratch::new();
    scratch.write_columns("once.csv", &chain(2000, 1, |row| if row < 1000 { 0.0 } else { 0.5 }));
    scratch.write_columns("often.csv", &chain(2000, 1, |row| if row % 40 < 20 { 0.0 } else { 0.5 }));
    for (job, half) in
        [("once.csv --interval 10ms --window 2.5s --step 125", 1000), ("often.csv --trial-length 40 --window 10", 20)]
    {
        scratch.run(&format!("infer {job} --fdr 0.01 --out out --force"));
        assert_eq!(significant(&scratch.rows("out/changes.csv")), ["x>y"], "{job}");
        let windows = scratch.rows("out/windows.csv");
        assert_eq!(windows.len(), 6 * if half == 20 { 4 } else { 15 });
        for row in windows.iter().filter(|row| row["source"] == "x" && row["target"] == "y") {
            let (is_before, is_after) =
                (number(row, "end") <= f64::from(half), number(row, "start") >= f64::from(half));
            assert!(!is_before || (row["significant"] == "false" && number(row, "strength").abs() < 0.2), "{row:?}");
            assert!(
                !is_after || (row["significant"] == "true" && (number(row, "strength") - 0.82).abs() < 0.2),
                "{row:?}"
            );
        }
        assert_eq!(windows[0]["end_time"], if half == 20 { "" } else { "2500.0" });
    }
    scratch.refuse("infer once.csv --window 1001 --out no", 2, &["--window", "two windows"]);
    scratch.refuse("infer once.csv --window 10 --out no", 2, &["--window", "needs 30"]);
    scratch.refuse("infer once.csv --window 100 --step 1 --out no", 2, &["limit is 1000"]);
    scratch.refuse("infer once.csv --window 1s --out no", 2, &["--window", "--interval"]);
    scratch.run("infer once.csv --method jacobian --window 500 --surrogates 0 --out jacobian");
    assert!(
        scratch.read("jacobian/summary.json").contains("\"window\": 500")
            && !scratch.path("jacobian/windows.csv").exists()
    );
}

#[test]
fn slow_series_that_drift_together_in_a_window_show_no_change() {
    let scratch = Scratch::new();
    let walk =
        |seed| noise(2000, seed).into_iter().scan(0.0, |sum, step| Some(*sum + step).inspect(|&next| *sum = next));
    scratch
        .write_columns("series.csv", &Vec::from_iter((0..15).map(|node| (format!("n{node}"), walk(node).collect()))));
    scratch.run("infer series.csv --window 100 --out out");
    let changes = scratch.rows("out/changes.csv");
    assert!(changes.len() == 210 && changes.iter().filter(|row| number(row, "p") <= 0.05).count() <= 15);
}

#[test]
fn a_spectrum_shows_the_band_that_a_link_passes() {
    // y gets the sum of two rows of white x, whose influence is ln(1 + 4 cos^2(pi f)) at f cycles a row.
    let (scratch, x) = (Scratch::new(), noise(20_000, 1));
    let y = driven_by(&Vec::from_iter(x.iter().zip([0.0].iter().chain(&x)).map(|(now, before)| now + before)), 0.5, 2);
    scratch.write_columns("series.csv", &[("z", driven_by(&y, 0.01, 3)), ("x", x), ("y", y)]);
    for method in ["reservoir", "granger", "granger --pairwise"] {
        scratch.run(&format!("infer series.csv --method {method} --interval 200Hz --bands slow=0..20,fast=98..100 --fdr 0.001 --out out --force"));
        let spectrum = scratch.rows("out/spectrum.csv");
        assert_eq!(spectrum.len(), 6 * 128);
        for row in spectrum.iter().filter(|row| row["source"] != "z" && row["target"] != "z") {
            let passed = 4.0 * (std::f64::consts::PI * number(row, "frequency") / 200.0).cos().powi(2);
            let wanted = if row["source"] == "x" { passed.ln_1p() } else { 0.0 };
            assert!((number(row, "influence") - wanted).abs() < 0.06, "{method} {row:?}");
        }
        let bands = scratch.rows("out/bands.csv");
        assert_eq!((significant(&bands), &*bands[0]["band"]), (vec!["x>y".to_owned()], "slow"), "{method}");
    }
    scratch.refuse("infer series.csv --bands alpha=8..12 --out no", 2, &["alpha", "--interval"]);
    scratch.refuse("infer series.csv --bands alpha=12..8 --out no", 2, &["rising range"]);
}

/// Eight animals that name their cells differently. Only the first has a link from x to w, and only half have y follow x.
fn animals(scratch: &Scratch) -> String {
    for animal in 0..8 {
        let mut columns = chain(500, animal, |_| if animal % 2 == 0 { 0.7 } else { 0.2 });
        columns[2].0 = ["zL", "zR"][animal as usize / 4];
        let own = driven_by(&columns[0].1, f64::from(animal == 0), 100 + animal);
        columns.push((if animal < 7 { "w" } else { "v" }, own));
        let strain = |_| ["wild", "mutant"][animal as usize % 2].to_owned();
        scratch.write(&format!("a{animal}.csv"), table(&columns, "strain", strain));
    }
    Vec::from_iter((0..8).map(|animal| format!("a{animal}.csv"))).join(" ")
}

#[test]
fn a_group_has_the_links_that_its_subjects_share() {
    let scratch = Scratch::new();
    let job = format!("{} --subjects --groups left-right --by strain --contrast wild,mutant", animals(&scratch));
    for method in ["granger", "reservoir"] {
        scratch.run(&format!("infer {job} --method {method} --out out --force"));
        let links = scratch.rows("out/links.csv");
        assert_eq!(significant(&links), ["x>y", "y>z"], "{method}");
        let support = |source, target| {
            ["subjects", "subjects_significant"].map(|name| number(link(&links, source, target), name))
        };
        assert_eq!([support("y", "z"), support("x", "w"), support("v", "w")], [[8.0, 8.0], [7.0, 1.0], [0.0, 0.0]]);
        assert!(link(&links, "y", "z")["sign_agreement"] == "1.0" && covers(link(&links, "x", "w"), 0.0));
        assert!(link(&links, "x", "v")["note"].contains("only one subject") && link(&links, "x", "v")["p"].is_empty());
        assert_eq!(significant(&scratch.rows("out/contrast.csv")), ["x>y"], "{method}");
    }
    scratch.run("infer a3.csv --out alone");
    let own = |row: &Row| ["score", "strength", "p"].map(|name| row[name].clone());
    let kept =
        Vec::from_iter(scratch.rows("out/subject_links.csv").iter().filter(|row| row["subject"] == "a3").map(own));
    assert_eq!(kept, Vec::from_iter(scratch.rows("alone/links.csv").iter().map(own)));

    let (_, warned) = scratch.run("infer a0.csv a1.csv --subjects --out few");
    assert!(warned.contains("2 subjects are too few") && warned.contains("no link can pass,"), "{warned}");
    scratch.refuse("infer a0.csv a1.csv a0.csv --subjects --out no", 2, &["a0.csv is given twice"]);
    scratch.refuse("infer a0.csv --subjects --out no", 2, &["only one subject"]);
    scratch.refuse(
        "infer a0.csv a1.csv a2.csv --subjects --by strain --contrast wild,mutant --out no",
        2,
        &["two of each"],
    );
    scratch.write("short.csv", "x,y\n1,2\n2,1\n4,4\n");
    scratch.refuse("infer a0.csv short.csv --subjects --out no", 3, &["subject short", "too short"]);
}

#[test]
fn subjects_in_one_table_are_compared_with_themselves() {
    let scratch = Scratch::new();
    let columns = chain(3600, 1, |row| if row % 600 < 300 { 0.5 } else { 0.0 });
    let label = |row: usize| format!("mouse {},{}", row / 600, if row % 600 < 300 { "awake" } else { "asleep" });
    scratch.write("series.csv", table(&columns, "mouse,state", label));
    let (said, _) =
        scratch.run("infer series.csv --subject-column mouse --by state --contrast awake,asleep --fdr 0.005 --out out");
    assert_eq!(significant(&scratch.rows("out/contrast.csv")), ["x>y"], "{said}");
    assert_eq!(scratch.summary("out")["subjects"][5]["name"], "mouse 5");
    assert_eq!(scratch.rows("out/subject_contrast.csv").len(), 36);
}

#[test]
fn subjects_that_agree_too_well_do_not_make_chance_a_difference() {
    let scratch = Scratch::new();
    let files = Vec::from_iter((0..8).map(|at| format!("{}{at}.csv", ["wt", "ko"][at % 2])));
    for (at, file) in files.iter().enumerate() {
        scratch.write_columns(file, &chain(500 + at, at as u64 % 2, |_| 0.5));
    }
    scratch.run(&format!("infer {} --subjects --by file --contrast wt*,ko* --out out", files.join(" ")));
    let rows = scratch.rows("out/contrast.csv");
    assert!(rows.len() == 6 && rows.iter().all(|row| number(row, "p") > 0.001), "{rows:?}");
}

#[test]
fn the_names_of_files_serve_as_labels() {
    let scratch = Scratch::new();
    let files = Vec::from_iter((0..10).map(|at| format!("{}{at}.csv", ["wt", "ko"][at % 2])));
    for (file, seed) in files.iter().zip(0..) {
        scratch.write_columns(file, &chain(300, seed, |_| if seed % 2 == 0 { 0.5 } else { 0.0 }));
    }
    for unit in ["--subjects", ""] {
        scratch.run(&format!(
            "infer {} {unit} --by file --contrast wt*,ko* --fdr 0.01 --out out --force",
            files.join(" ")
        ));
        let rows = scratch.rows("out/contrast.csv");
        assert!(significant(&rows) == ["x>y"] && number(&rows[0], "low") > 0.5, "{unit}");
    }
}

#[test]
fn workers_and_shards_give_a_study_the_same_bytes() {
    let scratch = Scratch::new();
    let job =
        format!("{} --subjects --by strain --contrast wild,mutant --window 100 --bands low=0..0.1", animals(&scratch));
    assert!(!scratch.run(&format!("infer {job} --dry-run")).0.is_empty());
    scratch.run(&format!("infer {job} --threads 1 --out here"));
    scratch.run(&format!("infer {job} --workers 2 --out workers"));
    scratch.run(&format!("shard {job} --index 0 --of 1 --out shards"));
    scratch.run("merge shards");
    for file in ["links", "contrast", "subject_windows", "subject_changes", "subject_bands", "subject_spectrum"] {
        let read = |folder| scratch.read(&format!("{folder}/{file}.csv"));
        assert!(
            read("here").lines().count() > 10 && read("here") == read("workers") && read("here") == read("shards"),
            "{file}"
        );
    }
}

#[test]
fn a_sweep_shows_what_more_subjects_gain() {
    let scratch = Scratch::new();
    let sweep = "repeats = 1\n[simulate]\nsystem = 'var'\nnodes = 6\nrows = 300\ntrials = [2, 12]\n[method.granger]\nsubjects = true\n";
    scratch.write("sweep.toml", sweep);
    scratch.run("sweep sweep.toml --out out");
    let power = Vec::from_iter(scratch.rows("out/runs.csv").iter().map(|row| number(row, "power")));
    assert!(power[0] == 0.0 && power[1] > 0.8, "{power:?}");
}

#[test]
#[ignore = "needs the shared data"]
fn fifty_subjects_of_netsim_rank_their_links() {
    let (scratch, data) = (Scratch::new(), shared_data().join("benchmarks"));
    scratch.write("series.csv", std::fs::read(data.join("netsim3.csv")).unwrap());
    scratch.write("truth.csv", std::fs::read(data.join("netsim3_truth.csv")).unwrap());
    scratch.run("infer series.csv --subjects --truth truth.csv --out out");
    assert!(scratch.summary("out")["auroc"].as_f64().unwrap() >= 0.97);
}
