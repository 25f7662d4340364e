//! What the user knows beside the values: the time between rows, and links that cannot be.

use crate::significant;
use crate::support::{Scratch, driven_by, noise};

const ROWS: usize = 1500;

fn holding(columns: &[(&str, Vec<f64>)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_columns(
        "series.csv",
        &Vec::from_iter(columns.iter().map(|(name, values)| (name.to_string(), values.clone()))),
    );
    scratch
}

#[test]
fn lags_are_given_and_reported_in_time() {
    let x = noise(ROWS, 1);
    let y = driven_by(&driven_by(&driven_by(&x, 1.0, 2), 1.0, 3), 1.0, 4);
    let scratch = holding(&[("time_ms", (0..ROWS).map(|row| 4.0 * row as f64).collect()), ("x", x), ("y", y)]);
    let (said, read) = scratch.run("infer series.csv --method granger --lags 8..20ms --out time");
    assert!(
        read.starts_with("Read 2 nodes (x, y) and 1500 rows in 1 trial, 4 ms apart\n")
            && read.contains("\"time_ms\" is the time")
    );
    assert!(said.contains("after 12 ms"), "{said}");
    assert_eq!(scratch.rows("time/links.csv")[0]["lag_time"], "12.0");
    assert!(scratch.run("infer series.csv --method granger --lags 2..5 --out time").1.contains("Resuming"));
    scratch.refuse("infer series.csv --lags 1ms --out short", 2, &["--lags", "0 rows"]);
    scratch.refuse("infer series.csv --time-column none --lags 1s --out unknown", 2, &["--lags", "--interval"]);
}

#[test]
fn forbidden_links_are_neither_tested_nor_used() {
    // In a chain, the first node drives the last unless a model may use the one between them.
    let a = noise(ROWS, 1);
    let b = driven_by(&a, 1.0, 2);
    let scratch = holding(&[("c", driven_by(&b, 1.0, 3)), ("b", b), ("a", a)]);
    scratch.write("forbid.csv", "source,target\nb,c\n*,a\n");
    for method in ["reservoir", "granger --lags 1..2", "te --conditional --lags 1..2", "te --multivariate --lags 1..2"]
    {
        scratch.run(&format!("infer series.csv --method {method} --fdr 0.01 --out all --force"));
        assert_eq!(significant(&scratch.rows("all/links.csv")), ["a>b", "b>c"], "{method}");
        let (said, _) = scratch.run(&format!(
            "infer series.csv --method {method} --fdr 0.01 --forbid forbid.csv --workers 2 --out some --force"
        ));
        let links = scratch.rows("some/links.csv");
        assert_eq!(significant(&links), ["a>b", "a>c"], "{method}");
        assert!(
            links[3..]
                .iter()
                .all(|link| link["note"] == "forbidden" && link["score"].is_empty() && link["p"].is_empty())
        );
        assert!(said.contains("2 of 3 links pass") && said.contains("3 of 6 links"), "{said}");
    }
    scratch.run("infer series.csv --method jacobian --forbid forbid.csv --out some --force");
    assert_eq!(scratch.summary("some")["links_tested"], 3);
    scratch.refuse("infer series.csv --method jacobian --out some", 4, &["another job"]);
    scratch.write("forbid.csv", "b\nc\n");
    scratch.refuse("infer series.csv --forbid forbid.csv --out none", 3, &["forbid.csv", "no pairs"]);
    scratch.write("forbid.csv", "source,target\nB,c\n");
    scratch.refuse("infer series.csv --forbid forbid.csv --out none", 3, &["forbid.csv", "\"B\""]);
}

#[test]
fn forbidding_one_way_orients_a_same_step_pair() {
    let rain = noise(ROWS, 1);
    let flow = rain.iter().zip(noise(ROWS, 2)).map(|(rain, own)| 0.6 * rain + own).collect();
    let scratch = holding(&[("flow", flow), ("rain", rain), ("other", noise(ROWS, 3))]);
    scratch.run("infer series.csv --lags 0..2 --fdr 0.01 --out open");
    assert!(scratch.rows("open/same_step.csv")[0]["direction"].is_empty());
    scratch.write("forbid.csv", "*,rain\n");
    scratch.run("infer series.csv --lags 0..2 --fdr 0.01 --forbid forbid.csv --out known");
    let links = scratch.rows("known/links.csv");
    assert_eq!((significant(&links), links[0]["lag"].as_str()), (vec!["rain>flow".to_owned()], "0"));
}

#[test]
fn spike_times_give_their_links_with_their_signs() {
    const BINS: usize = 40_000;
    let mut spikes = vec![vec![false; BINS]; 4];
    for (unit, push) in [(0, 0.0), (1, 1.0), (2, 0.0), (3, -3.0)] {
        for (bin, draw) in noise(BINS, unit as u64).into_iter().enumerate().skip(3) {
            let is_driven = unit % 2 == 1 && spikes[unit - 1][bin - 3..bin].contains(&true);
            spikes[unit][bin] = draw + push * f64::from(is_driven) > 1.8;
        }
    }
    let lines = (0..BINS).flat_map(|bin| (0..4).map(move |unit| (bin, unit))).filter(|&(bin, unit)| spikes[unit][bin]);
    let scratch = Scratch::new();
    scratch.write(
        "spikes.csv",
        lines.fold("time,unit\n".to_owned(), |text, (bin, unit)| {
            text + &format!("{},{unit}\n", 0.002 * (bin as f64 + 0.3))
        }),
    );
    scratch.refuse("infer spikes.csv --out out", 3, &["--events"]);
    scratch.run("infer spikes.csv --events time,unit --bin 2ms --fdr 0.01 --out out");
    let links = scratch.rows("out/links.csv");
    assert_eq!(significant(&links), ["0>1", "2>3"]);
    assert!(links[..2].iter().all(|link| link["strength"].starts_with('-') == (link["source"] == "2")));
}
