use crate::support::{Scratch, driven_by, noise, pair};
use reslink_inference::methods::MethodName;
use reslink_inference::{Analysis, Dataset, Options, SameStep};
use reslink_job::Inferred;
use reslink_simulation::{System, simulate};
use serde_json::{Value, json};
use std::process::Command;

/// Opens a report in headless Chromium, works its controls with one reader of `report.js`, and returns what that saw.
fn browse(scratch: &Scratch, page: &str, reader: &str) -> Value {
    scratch.write("driven.html", format!("{page}<script>{}\nleave({reader});</script>", include_str!("report.js")));
    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--virtual-time-budget=5000"]);
    // Chromium will not start as root with its sandbox.
    if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", scratch.path("profile").display())).arg(scratch.path("driven.html"));
    let dom = String::from_utf8(browser.output().expect("chromium must be on PATH").stdout).unwrap();
    let seen = dom.split("<script id=\"seen\" type=\"application/json\">").nth(1).expect("the page's script failed");
    serde_json::from_str(seen.split("</script>").next().unwrap()).unwrap()
}

#[test]
#[ignore = "needs a browser"]
fn the_report_draws_filters_sorts_and_saves() {
    let scratch = Scratch::new();
    let (x, y) = (pair()[0].1.clone(), pair()[1].1.clone());
    let hostile = "</script><img src=x>";
    let columns =
        [(hostile, driven_by(&y, -0.3, 3)), ("x", x), ("y", y), ("z", noise(1000, 4)), ("flat", vec![0.0; 1000])];
    scratch.write_columns("series.csv", &columns);
    scratch.write("truth.csv", format!("source,target\nx,y\ny,{hostile}\n"));
    scratch.run("infer series.csv --truth truth.csv --fdr 0.02 --out out");
    let wanted = json!({
        "figures": ["network", "matrix", "null", "histogram", "roc", "precision"],
        "nodes": 5,
        "images": 0,
        "at_first": {"rows": ["x>y", format!("y>{hostile}")], "arrows": 2},
        "loosened": 12,
        "all": 20,
        "first_by_source": hostile,
        "searched": ["z>y"],
        "chosen": "z → y",
        "saved": ["network.svg", "svg", 5],
    });
    assert_eq!(browse(&scratch, &scratch.read("out/report.html"), "useControls"), wanted);
}

#[test]
#[ignore = "needs a browser"]
fn the_report_tells_of_allowances_rivals_and_same_step_pairs() {
    let three = reslink_simulation::Options { nodes: Some(3), ..Default::default() };
    let simulated = simulate(System::Var, &three, None).unwrap();
    let data = Dataset::new(&simulated.series, &simulated.grouping).unwrap();
    let options = Options { method: Some(MethodName::Granger), ..Options::default() };
    let mut findings = Analysis::new(data.into(), &options).unwrap().plan.run_here().unwrap();
    findings.nodes[2].name = "<img src=x>".to_owned();
    findings.allowances = vec!["<img src=x> drifts".to_owned(), "a cycle is shared".to_owned()];
    findings.account.paragraph = "It seems that a cycle is shared.".to_owned();
    for (link, (source, p)) in findings.links.iter_mut().zip([(0, 0.5), (2, 0.01)]) {
        (link.source, link.target, link.surrogates, link.rows) = (source, 1, Some(99), Some(2500));
        (link.p, link.q, link.p_predictive) = (Some(p), Some(2.0 * p), Some(0.01));
    }
    findings.links[0].explained_by = Some("a path through <img src=x>".to_owned());
    let pair = |a, b, significant, driver| SameStep { a, b, strength: 0.4, p: 0.01, q: 0.02, significant, driver };
    findings.same_step = vec![pair(0, 2, true, Some(2)), pair(0, 1, true, None), pair(1, 2, false, None)];
    let inferred = Inferred { findings, evaluation: None, inputs: Vec::new(), input_digest: String::new() };
    let files = reslink_write::inferred_bundle(&inferred).files;
    let (_, page) = files.iter().find(|(name, _)| name == "report.html").unwrap();

    let mut seen = browse(&Scratch::new(), str::from_utf8(page).unwrap(), "readFindings");
    let methods = seen["methods"].take().to_string();
    assert!(inferred.findings.allowances.iter().all(|clause| methods.matches(clause).count() == 1), "{methods}");
    assert!(methods.contains("none of the rival explanations"), "{methods}");
    let wanted = json!({
        "remarks": [
            "Found and allowed for: <img src=x> drifts",
            "Found and allowed for: a cycle is shared",
            "1 more pair is predictive, but is explained without a direct link: 1 by a path through <img src=x>",
            "2 pairs move together within a row, through a fast link, crosstalk or a common cause",
        ],
        "same_step": ["n00|<img src=x>|0.4|0.01|0.02|<img src=x> → n00", "n00|n01|0.4|0.01|0.02|unknown"],
        "chosen": [
            "n00 → n01: as a direct link, p = 0.5, q = 1. As a predictor, p = 0.01, from 99 surrogates. It is \
             explained by a path through <img src=x>. It rests on 2500 rows. The plot shows the test as a predictor.",
            "<img src=x> → n01: p = 0.01, q = 0.02, from 99 surrogates. It rests on 2500 rows.",
        ],
        "images": 0,
        "methods": null,
    });
    assert_eq!(seen, wanted);
}
