//! No command loses a user's file, and none leaves half a result for good.

use crate::support::Scratch;
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

/// Everything in a folder but the journal.
fn contents(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(scratch.path(folder)).into_iter().flatten().map(Result::unwrap);
    let named = entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path())));
    named.filter(|(name, _)| name != ".reslink").map(|(name, bytes)| (name, bytes.unwrap_or_default())).collect()
}

fn simulated() -> Scratch {
    let scratch = Scratch::new();
    scratch.run("simulate var --nodes 3 --links 2 --rows 200 --out a");
    scratch
}

#[test]
fn inferring_into_a_simulations_folder_keeps_the_simulation() {
    let scratch = simulated();
    let before = contents(&scratch, "a");
    scratch.refuse("infer a/series.csv --out a", 4, &["a simulation", "summary.json"]);
    assert_eq!(contents(&scratch, "a"), before);
    for seed in 0..2 {
        scratch.run(&format!("infer a/series.csv --seed {seed} --out a --force"));
        let after = contents(&scratch, "a");
        assert!(["series.csv", "truth.csv"].iter().all(|&name| after[name] == before[name]));
        assert!(after.contains_key("links.csv"));
    }
}

#[test]
fn another_programs_list_of_files_is_not_deleted() {
    let scratch = simulated();
    fs::create_dir(scratch.path("lab")).unwrap();
    scratch.write("lab/summary.json", r#"{"job": "x", "format_version": 1, "files": ["links.csv", "thesis.tex"]}"#);
    scratch.write("lab/thesis.tex", "mine");
    scratch.refuse("infer a/series.csv --out lab", 4, &["summary.json"]);
    scratch.run("infer a/series.csv --out lab --force");
    assert_eq!(scratch.read("lab/thesis.tex"), "mine");
}

#[test]
fn no_input_is_replaced_even_by_force() {
    let scratch = simulated();
    scratch.refuse("simulate var --network a/truth.csv --out a --force", 4, &["truth.csv is an input"]);
    fs::create_dir(scratch.path("r")).unwrap();
    for name in ["links.csv", "skill.csv"] {
        fs::copy(scratch.path("a/series.csv"), scratch.path("r").join(name)).unwrap();
        scratch.refuse(&format!("infer ./r/../r/{name} --out r --force"), 4, &[name, "is an input"]);
        assert_eq!(scratch.read(&format!("r/{name}")), scratch.read("a/series.csv"));
    }
    // A file of the earlier result is not swept away with it while it serves as an input.
    scratch.run("infer a/series.csv --out s");
    fs::copy(scratch.path("a/truth.csv"), scratch.path("s/skill.csv")).unwrap();
    scratch.run("infer a/series.csv --method granger --truth s/skill.csv --out s --force");
    assert_eq!(scratch.read("s/skill.csv"), scratch.read("a/truth.csv"));
}

#[test]
fn evaluating_into_a_results_folder_adds_to_it() {
    let scratch = simulated();
    scratch.run("infer a/series.csv --out r");
    scratch.run("infer a/series.csv --truth a/truth.csv --out whole");
    let mut before = contents(&scratch, "r");
    before.remove("summary.json");
    for force in ["", "", "--force"] {
        scratch.run(&format!("evaluate r --truth a/truth.csv --out r {force}"));
        let (after, mut summary) = (contents(&scratch, "r"), scratch.summary("r"));
        assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));
        assert_eq!(scratch.read("r/roc.csv"), scratch.read("whole/roc.csv"));
        summary.as_object_mut().unwrap().remove("evaluation_warnings");
        assert_eq!(summary, scratch.summary("whole"));
    }
    let links = scratch.rows("r/links.csv");
    scratch.write("worst.csv", format!("source,target\n{},{}\n", links[5]["source"], links[5]["target"]));
    scratch.refuse("evaluate whole --truth worst.csv --out whole", 4, &["--force"]);
    assert!(scratch.run("evaluate whole/links.csv --truth worst.csv --out whole --force").1.contains("report.html"));
    assert_eq!(scratch.summary("whole")["auroc"], 0.0);
    scratch.refuse("evaluate r --truth a/truth.csv --out whole --force", 4, &["another analysis"]);
}

/// Kills reslink on entering each call that changes the folder, in turn.
#[test]
#[ignore = "needs strace"]
fn after_a_kill_at_any_step_the_same_command_ends_with_a_whole_result() {
    const CALLS: [&str; 8] = ["mkdir", "openat", "write", "fdatasync", "rename", "unlink", "unlinkat", "rmdir"];
    const GRANGER: &str = "infer a/series.csv --method granger --threads 1 --out r";
    let scratch = simulated();
    let cases = [
        (None, GRANGER),
        (Some("infer a/series.csv --truth a/truth.csv --out r"), &format!("{GRANGER} --force")),
        (Some(GRANGER), "evaluate r --truth a/truth.csv --out r"),
    ];
    for (earlier, line) in cases {
        let prepare = || {
            let _ = fs::remove_dir_all(scratch.path("r"));
            earlier.map(|earlier| scratch.run(earlier));
        };
        prepare();
        let old = contents(&scratch, "r");
        scratch.run(line);
        let (whole, mut kills) = (contents(&scratch, "r"), 0);
        for call in CALLS {
            for step in 1.. {
                prepare();
                let (inner, mut traced) = (scratch.command(line), Command::new("strace"));
                traced.args(["-qq", "-o/dev/null", &format!("--inject={call}:signal=KILL:when={step}")]);
                traced.arg(inner.get_program()).args(inner.get_args()).current_dir(scratch.path(""));
                if traced.env_remove("LD_LIBRARY_PATH").output().unwrap().status.success() {
                    break;
                }
                kills += 1;
                let mut torn = contents(&scratch, "r");
                torn.retain(|name, _| !name.starts_with('.'));
                let claims_whole =
                    torn.get("summary.json").is_some_and(|text| str::from_utf8(text).unwrap().contains("files"));
                assert!(!claims_whole || torn == old || torn == whole, "{line}: {call} {step}");
                scratch.run(line);
                assert!(contents(&scratch, "r") == whole, "{line}: {call} {step}");
            }
        }
        assert!(kills > 30, "{line}: only {kills} kills");
    }
}
