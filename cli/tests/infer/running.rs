use crate::support::{Scratch, pair};
use crate::{infer, link, number, significant};

#[test]
fn the_demo_finds_its_network_and_leaves_its_input() {
    let scratch = Scratch::new();
    let (text, _) = scratch.run("demo");
    assert!(text.contains("significant") && text.contains("AUROC"), "{text}");
    assert!(scratch.summary("reslink-demo")["auroc"].as_f64().unwrap() > 0.95);
    scratch.run("infer reslink-demo/input/series.csv --groups reslink-demo/input/groups.csv --out again");
    assert_eq!(scratch.read("again/links.csv"), scratch.read("reslink-demo/links.csv"));
}

/// The links of each way to run a job, which must be the same bytes.
fn run_every_way(scratch: &Scratch, job: &str, ways: &[&str]) {
    scratch.run(&format!("infer {job} --threads 1 --out out"));
    for (index, way) in ways.iter().enumerate() {
        scratch.run(&format!("infer {job} {way} --out out{index}"));
        assert!(scratch.read(&format!("out{index}/links.csv")) == scratch.read("out/links.csv"), "{job} {way}");
    }
}

#[test]
fn threads_and_workers_give_the_same_bytes() {
    for options in ["", "--preset lorenz --units 900 --ensemble 2 --surrogates 99"] {
        let scratch = Scratch::new();
        scratch.run("simulate lorenz --nodes 3 --links 2 --rows 1200 --noise 0.01 --out in");
        let job = format!("in/series.csv --groups in/groups.csv {options}");
        run_every_way(&scratch, &job, &["--threads 2", "--workers 1", "--workers 2", "--workers 3 --threads 2"]);
    }
}

#[test]
#[ignore = "needs the shared data"]
fn the_worm_preset_matches_the_paper() {
    let scratch = Scratch::new();
    let job = "$DATA/worm/worm5_16.csv --method jacobian --preset worm --groups left-right \
               --truth $DATA/worm/truth_folded8.csv --surrogates 999";
    run_every_way(&scratch, job, &["--workers 2"]);
    assert!(scratch.summary("out")["auroc"].as_f64().unwrap() >= 0.75);
    assert_eq!(scratch.rows("out/links.csv").len(), 56);
}

#[test]
fn scores_alone_leave_the_test_columns_empty() {
    let (links, _) = infer(&pair(), "--method jacobian --surrogates 0");
    assert!(links.iter().all(|link| ["p", "q", "significant"].iter().all(|&column| link[column].is_empty())));
    assert!((number(link(&links, "x", "y"), "strength") - 1.0).abs() < 0.1);
}

#[test]
fn every_null_and_correction_finds_the_pair() {
    let mut columns = pair();
    columns.push(("trial".into(), (0..1000).map(|row| f64::from(row / 100)).collect()));
    let nulls = ["shift", "block", "trial", "phase", "aaft", "iaaft"].map(|null| format!("--null {null}"));
    let corrections = ["by", "holm", "max-statistic"].map(|correction| format!("--correction {correction}"));
    for option in nulls.iter().chain(&corrections) {
        let (links, _) = infer(&columns, &format!("--units 20 --ensemble 2 --surrogates 99 --lags 1..2 {option}"));
        assert!(link(&links, "x", "y")["p"] == "0.01" && link(&links, "x", "y")["significant"] == "true", "{option}");
        // A classical null also cuts y from the past of x, which the reservoir remembers, so it can call y to x.
        assert!(option.starts_with("--null") || significant(&links) == ["x>y"], "{option}");
    }
}

#[test]
fn no_more_shifts_are_drawn_than_exist() {
    let (links, warnings) = infer(&pair(), "--method granger --null shift --surrogates 5000");
    assert!(warnings.contains("only 999 shifts"), "{warnings}");
    assert_eq!(number(link(&links, "x", "y"), "p"), 1.0 / 1000.0);
}

#[test]
fn a_job_file_gives_options_and_the_command_line_wins() {
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", &pair());
    scratch.write("job.toml", "series = 'series.csv'\nout = 'out'\nseed = 4\ninput_scale = 0.2\nsurrogates = 0\n");
    scratch.run("infer --config job.toml --seed 5");
    let summary = scratch.summary("out");
    assert_eq!((&summary["seed"], &summary["settings"]["input_scale"]), (&5.into(), &0.2.into()));
    scratch.write("job.toml", "seed = = 4\n");
    scratch.refuse("infer --config job.toml", 3, &["job.toml", "line 1"]);
}

#[test]
fn another_jobs_results_are_replaced_only_when_asked() {
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", &pair());
    let (printed, _) = scratch.run("infer series.csv --out out --json");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap(), scratch.summary("out"));
    let first = scratch.read("out/links.csv");
    scratch.run("infer series.csv --out out");
    scratch.refuse("infer series.csv --out out --seed 1", 4, &["another job", "--force"]);
    assert_eq!(scratch.read("out/links.csv"), first);
    scratch.run("infer series.csv --out out --seed 1 --force");
    assert_eq!(scratch.summary("out")["seed"], 1);
}

#[test]
fn bad_input_gets_a_cause_an_exit_code_and_no_result() {
    let scratch = Scratch::new();
    scratch.write_columns("pair.csv", &pair());
    scratch.write_columns("one.csv", &pair()[..1]);
    scratch.write("short.csv", "x,y\n1,2\n3,1\n2,5\n");
    scratch.write("other.csv", "source,target\na,b\n");
    for (arguments, code, words) in [
        ("absent.csv", 3, &["absent.csv"][..]),
        ("one.csv", 3, &["one.csv", "two nodes"]),
        ("short.csv", 3, &["short.csv", "too short"]),
        ("pair.csv --truth other.csv", 3, &["other.csv", "a, b", "x, y"]),
        ("pair.csv --method jacobian --lags 990", 3, &["pair.csv", "too short"]),
        ("pair.csv --fdr 1.5", 2, &["--fdr"]),
        ("pair.csv --lags 3..1", 2, &["--lags"]),
        ("pair.csv --units 1", 2, &["--units"]),
        ("pair.csv --ridge nan", 2, &["--ridge"]),
        ("pair.csv --method granger --preset worm", 2, &["jacobian", "granger"]),
        ("pair.csv --method jacobian --null f-test", 2, &["--null", "residual"]),
    ] {
        scratch.refuse(&format!("infer {arguments} --out out"), code, words);
        assert!(!scratch.path("out").exists(), "{arguments}");
    }
    scratch.refuse("infer pair.csv --out pair.csv/out", 4, &["pair.csv/out"]);
}

#[test]
fn completions_cover_the_options() {
    assert!(Scratch::new().run("completions bash").0.contains("--surrogates"));
}
