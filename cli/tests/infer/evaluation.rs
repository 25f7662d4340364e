use crate::support::{Scratch, pair};
use serde_json::Value;

fn evaluate(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.run(&format!("evaluate {arguments} --json")).0).unwrap()
}

#[test]
fn a_finished_result_evaluates_as_it_did_in_the_run() {
    let scratch = Scratch::new();
    scratch.run("simulate var --nodes 6 --links 8 --rows 60 --out in");
    scratch.run("infer in/series.csv --method jacobian --truth in/truth.csv --out out");
    let (later, during) = (evaluate(&scratch, "out --truth in/truth.csv --out scored"), scratch.summary("out"));
    for field in ["auroc", "auroc_interval", "auprc", "confusion"] {
        assert!(!later[field].is_null() && later[field] == during[field], "{field}");
    }
    assert_eq!(scratch.read("scored/roc.csv"), scratch.read("out/roc.csv"));
}

#[test]
fn another_tools_table_may_list_only_its_links() {
    let scratch = Scratch::new();
    scratch.write("theirs.csv", "source,target,score\nA,B,3\nC,A,2\nB,C,1\nB,C,0.5\n");
    scratch.write("truth.csv", "source,target\nAL,B\nB,C\nAR,AL\n");
    // Of 2 x 4 comparisons between a link and a non-link, only B to C against C to A goes wrong.
    assert_eq!(evaluate(&scratch, "theirs.csv --truth truth.csv --groups left-right")["auroc"], 7.0 / 8.0);
    scratch.write("truth.csv", "source,target\nA,B\nB,C\nC,D\n");
    assert_eq!(evaluate(&scratch, "theirs.csv --truth truth.csv")["true_links"], 3, "D was missed altogether");
}

#[test]
fn a_truth_that_cannot_rank_or_looks_transposed_says_so() {
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", &pair());
    scratch.run("infer series.csv --out out");
    for (links, auroc, reason) in
        [("", None, "no link"), ("x,y\ny,x", None, "every pair"), ("y,x", Some(0.0), "transposed")]
    {
        scratch.write("truth.csv", format!("source,target\n{links}\n"));
        let result = evaluate(&scratch, "out --truth truth.csv");
        assert!(result["auroc"].as_f64() == auroc && result["warnings"].to_string().contains(reason), "{result}");
    }
}

#[test]
fn a_compact_result_counts_the_pairs_that_it_does_not_list() {
    let scratch = Scratch::new();
    scratch.run("simulate var --nodes 30 --rows 500 --coupling 0.15 --out sim");
    scratch.write("forbid.csv", "source,target\nn00,*\n");
    let line = "infer sim/series.csv --truth sim/truth.csv --forbid forbid.csv";
    scratch.run(&format!("{line} --out whole"));
    let (said, _) = scratch.run(&format!("{line} --compact --out compact"));
    let (whole, compact) = (scratch.summary("whole"), scratch.summary("compact"));
    for field in ["links", "links_tested", "links_significant", "true_links", "non_links", "confusion"] {
        assert_eq!(whole[field], compact[field], "{field}");
    }
    assert_eq!(compact["links_listed"], scratch.rows("compact/links.csv").len());
    assert!((compact["auroc"].as_f64().unwrap() - whole["auroc"].as_f64().unwrap()).abs() < 0.15);
    assert!(said.contains("not tested: 29 of 870 links"), "{said}");
    assert!(said.contains("pairs.parquet") && scratch.path("compact/pairs.parquet").exists());
    for (option, cause) in
        [("--method te", "the method te"), ("--surrogates 99", "number of surrogates"), ("--spectrum", "spectra")]
    {
        scratch.refuse(&format!("{line} --compact {option} --out refused"), 2, &["--compact", cause]);
    }
}
