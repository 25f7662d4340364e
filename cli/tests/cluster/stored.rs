//! What released versions stored must open. The files under `tests/stored` were written by those releases.

use crate::harness::*;
use std::path::Path;

const JOB: &str = "series.csv --method granger --truth truth.csv";

fn version_1() -> Site {
    let (site, stored) = (Site::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/version-1/."));
    output_of(std::process::Command::new("cp").arg("-r").arg(stored).arg(site.path("")));
    site
}

/// Later versions may add columns on the right.
#[track_caller]
fn assert_holds(site: &Site, new: &str, old: &str) {
    let (new, old) = (site.read(new), site.read(old));
    assert_eq!(new.lines().count(), old.lines().count());
    assert!(new.lines().zip(old.lines()).all(|(new, old)| new.starts_with(old)), "{new}\n{old}");
}

#[test]
fn a_result_is_read_and_its_folder_still_belongs_to_its_job() {
    let site = version_1();
    let evaluated: serde_json::Value =
        serde_json::from_str(&site.run("evaluate finished --truth truth.csv --json").0).unwrap();
    assert_eq!(evaluated["auroc"], site.summary("finished")["auroc"]);
    site.run("simulate var --nodes 3 --links 2 --rows 80 --out simulated");
    for folder in ["finished", "unfinished"] {
        site.refuse(&format!("infer {JOB} --seed 1 --out {folder}"), 4, &["another job"]);
        assert!(site.run(&format!("infer {JOB} --out {folder}")).1.contains("kept but not used"));
    }
    assert_eq!(site.read("finished/links.csv"), site.read("unfinished/links.csv"));
}

#[test]
fn shards_merge_from_the_job_that_they_stored() {
    let site = version_1();
    site.run(&format!("infer {JOB} --out fresh"));
    std::fs::remove_file(site.path("series.csv")).unwrap();
    assert!(site.run("merge shards").1.contains("computed again"));
    assert_eq!(site.read("shards/links.csv"), site.read("fresh/links.csv"));
}

#[test]
fn a_services_jobs_are_fetched_or_finished() {
    let site = version_1();
    let (_coordinator, _worker) = (site.coordinator(""), site.worker());
    let fetch = |id: &str| site.run(&format!("fetch {id} --connect state --wait --out {id}"));
    let [inference, sweep, unfinished] = ["63d6a89587e1", "b6fb10cd3348", "9c5a987544c6"];
    let _ = [inference, sweep, unfinished].map(fetch);
    for file in ["links.csv", "roc.csv", "variable_links.csv"] {
        assert_holds(&site, &format!("{inference}/{file}"), &format!("fetched/{file}"));
    }
    for file in ["runs.csv", "means.csv", "scores.csv"] {
        assert_holds(&site, &format!("{sweep}/{file}"), &format!("swept/{file}"));
    }
    site.run(&format!("infer {JOB} --out fresh"));
    assert_eq!(site.read(&format!("{unfinished}/links.csv")), site.read("fresh/links.csv"));
    site.refuse("fetch ff168593faeb --connect state --out failed", 2, &["--ridge: too small"]);
    assert_eq!(site.status("393115b2237e")["state"], "cancelled");
}
