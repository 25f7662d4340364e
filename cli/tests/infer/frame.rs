//! What holds for every job: its identity, its limits, and that users' text stays text.

use crate::support::{Scratch, noise, pair};
use std::process::Command;

fn with_pair() -> Scratch {
    let scratch = Scratch::new();
    scratch.write_columns("pair.csv", &pair());
    scratch
}

#[test]
fn spelling_out_a_default_resumes_the_same_job() {
    let scratch = with_pair();
    let cases = [
        (
            "",
            "--method reservoir --lags auto --null residual --surrogates auto --correction bh --fdr 0.05 --seed 0",
            "--lags 1..3",
        ),
        ("--method te", "--estimator ksg --history 1 --neighbours 4 --lags 1 --null conditional", "--history 2"),
        ("--method granger", "--lags auto --max-order 50", "--null f-test"),
        ("--method jacobian --surrogates 0", "--ensemble 4 --lags 1 --standardise true", "--lags auto"),
    ];
    for (at, (job, same, other)) in cases.into_iter().enumerate() {
        let line = |more: &str| format!("infer pair.csv {job} {more} --out {at}");
        scratch.run(&line(""));
        assert!(scratch.run(&line(same)).1.contains("Resuming"), "{same}");
        scratch.refuse(&line(other), 4, &["another job"]);
    }
}

#[test]
fn a_list_for_an_option_of_one_value_is_refused_with_the_spelling_that_works() {
    let scratch = with_pair();
    scratch.write("job.toml", "series = ['pair.csv']\nselect = ['x', 'y']\nlags = [1, 5]\n");
    scratch.refuse("infer --config job.toml --out out", 2, &["job.toml", "lags = \"1..5\""]);
    scratch.write("job.toml", scratch.read("job.toml").replace("[1, 5]", "\"1..5\""));
    scratch.run("infer --config job.toml --out out");
}

#[test]
fn an_option_that_picks_the_method_says_so() {
    let scratch = Scratch::new();
    scratch.write_columns("three.csv", &[("x", noise(200, 1)), ("y", noise(200, 2)), ("z", noise(200, 3))]);
    let warnings = |more: &str| scratch.run(&format!("infer three.csv --condition-on z {more} --dry-run")).1;
    assert!(warnings("").contains("--condition-on belongs to the method te"));
    assert!(!warnings("--method te").contains("warning"));
}

#[test]
fn names_cannot_steer_the_terminal_pad_the_table_or_break_the_xml() {
    let scratch = Scratch::new();
    let long = "long name ".repeat(2000) + "end";
    let names = ["a\x1b[2J", "b\u{9b}31m", "c\u{ffff}", "c\u{fffe}", &long];
    let mut columns = Vec::from_iter(names.iter().zip(1..).map(|(&name, seed)| (name, noise(200, seed))));
    columns.push(("flat\x1b]0;", vec![1.0; 200]));
    scratch.write_columns("odd.csv", &columns);
    scratch.write("truth.csv", "source,target\na\x1b[2J,b\u{9b}31m\nx\x1b[1m,c\u{ffff}\n");
    for line in ["infer odd.csv --truth truth.csv --out out", "evaluate out --truth truth.csv", "inspect odd.csv"] {
        for form in ["", "--json"] {
            let (stdout, stderr) = scratch.run(&format!("{line} {form}"));
            assert!(
                !(stdout + &stderr).contains(|letter: char| letter.is_control() && letter != '\n'),
                "{line} {form}"
            );
        }
    }
    assert!(scratch.run("infer odd.csv --truth truth.csv --out out").0.len() < 3000);
    let graph = scratch.read("out/network.graphml");
    assert!(
        !graph.contains(['\x1b', '\u{ffff}', '\u{fffe}'])
            && graph.contains(r"c\u{ffff}")
            && graph.contains(r"c\u{fffe}")
    );
}

#[test]
fn a_job_that_cannot_fit_is_refused_before_it_starts() {
    let scratch = with_pair();
    const LARGE: &str = "infer pair.csv --method jacobian --units 20000 --out out";
    scratch.refuse(&format!("{LARGE} --memory 1G"), 3, &["needs about", "the limit is 1.00 GiB"]);
    for limit in ["-v", "-d"] {
        let limited = |line: &str| {
            let (inner, mut shell) = (scratch.command(line), Command::new("sh"));
            shell.args(["-c", &format!("ulimit {limit} 500000; exec \"$@\""), "sh"]).current_dir(scratch.path(""));
            shell.arg(inner.get_program()).args(inner.get_args()).output().unwrap()
        };
        let refused = limited(LARGE);
        assert!(refused.status.code() == Some(3) && str::from_utf8(&refused.stderr).unwrap().contains("needs about"));
        assert!(!scratch.path("out").exists() && limited("infer pair.csv --out small").status.success());
    }
}

#[test]
fn a_job_of_too_many_tasks_is_refused_with_what_to_change() {
    let scratch = Scratch::new();
    scratch.write_columns("wide.csv", &Vec::from_iter((0..1400).map(|node| (format!("n{node}"), noise(3000, node)))));
    scratch.refuse("infer wide.csv --method te --dry-run", 3, &["1958600 links", "--surrogates"]);
    scratch.run("infer wide.csv --method te --surrogates 99 --dry-run");
}
