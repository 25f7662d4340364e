//! Transfer entropy, Granger causality and weights, through the command.

mod support;

use rand::RngExt;
use reslink_common::Seed;
use support::{Row, Scratch, driven_by, noise, pair};

const REAL_METHODS: [&str; 5] =
    ["te --estimator ksg", "te --estimator gaussian", "te --estimator binned", "granger", "granger --pairwise"];

type Columns = Vec<(String, Vec<f64>)>;

fn named<const N: usize>(names: [&str; N], columns: [Vec<f64>; N]) -> Columns {
    names.map(String::from).into_iter().zip(columns).collect()
}

/// The rows of `links.csv` for `--method` and what follows it.
#[track_caller]
fn infer(columns: &Columns, method: &str) -> Vec<Row> {
    let scratch = Scratch::new();
    scratch.write_columns("s.csv", columns);
    scratch.run(&format!("infer s.csv --out r --method {method}"));
    scratch.rows("r/links.csv")
}

fn link<'a>(links: &'a [Row], source: &str, target: &str) -> &'a Row {
    links.iter().find(|row| row["source"] == source && row["target"] == target).unwrap()
}

#[track_caller]
fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn found(links: &[Row]) -> Vec<String> {
    let significant = links.iter().filter(|row| row["significant"] == "true");
    let mut names: Vec<String> = significant.map(|row| format!("{}>{}", row["source"], row["target"])).collect();
    names.sort();
    names
}

fn autoregressive(mut series: Vec<f64>, [first, second]: [f64; 2]) -> Vec<f64> {
    (2..series.len()).for_each(|row| series[row] += first * series[row - 1] + second * series[row - 2]);
    series
}

fn symbols(rows: usize, count: u32, seed: u64) -> Vec<f64> {
    let mut stream = Seed(seed).stream("symbols", &[]);
    (0..rows).map(|_| f64::from(stream.random_range(0..count))).collect()
}

fn later(column: &[f64], rows: usize) -> Vec<f64> {
    let mut moved = column.to_vec();
    moved.rotate_right(rows);
    moved
}

#[test]
#[ignore = "needs the shared reference values"]
fn the_reference_values_are_reproduced() {
    let scratch = Scratch::new();
    let expected = scratch.rows(support::shared_data().join("reference/expected.csv").to_str().unwrap());
    assert_eq!(expected.len(), 12);
    let run = |file: &str, options: &str| {
        scratch.run(&format!("infer $DATA/reference/{file}.csv --method {options} --out r --force"));
        scratch.rows("r/links.csv")
    };
    for (column, file, options) in [
        ("ksg_te_nats", "continuous", "--estimator ksg"),
        ("ksg_cond_te_nats", "continuous", "--estimator ksg --conditional"),
        ("gaussian_te_nats", "continuous", "--estimator gaussian"),
        ("discrete_te_bits", "discrete", "--estimator discrete --bits"),
    ] {
        let links = run(file, &format!("te {options} --surrogates 0"));
        for row in &expected {
            let error = number(link(&links, &row["source"], &row["target"]), "score") - number(row, column);
            assert!(error.abs() < 1e-9, "{column}: {error}");
        }
    }
    for (prefix, options) in [("granger", "--pairwise"), ("cond_granger", "")] {
        let links = run("continuous", &format!("granger --lags 1..2 --null f-test {options}"));
        for row in &expected {
            let (ours, theirs) =
                (link(&links, &row["source"], &row["target"]), |name| number(row, &format!("{prefix}_{name}")));
            assert!((number(ours, "statistic") / theirs("f") - 1.0).abs() < 1e-8, "{ours:?}");
            assert!((number(ours, "p") / theirs("p") - 1.0).abs() < 1e-6, "{ours:?}");
            assert!(scratch.rows("r/models.csv").iter().all(|model| number(model, "residual_df") == theirs("df2")));
        }
    }
}

#[test]
fn a_pair_has_one_link_at_any_scale() {
    let moved = |change: fn(f64) -> f64| -> Columns {
        pair().into_iter().map(|(name, column)| (name, column.into_iter().map(change).collect())).collect()
    };
    for method in REAL_METHODS {
        let links = infer(&pair(), &format!("{method} --surrogates 99"));
        let best = link(&links, "x", "y");
        assert_eq!(
            (found(&links), number(best, "p"), number(best, "lag")),
            (vec!["x>y".into()], 0.01, 1.0),
            "{method}"
        );
        assert!(number(best, "null_mean") < 0.3 * number(best, "score"), "{method}");
        for columns in [moved(|value| value * 1e-15), moved(|value| value + 1e9)] {
            let again = infer(&columns, &format!("{method} --surrogates 99"));
            assert_eq!(found(&again), ["x>y"], "{method}");
            assert!((number(&again[0], "score") - number(best, "score")).abs() < 1e-3, "{method}");
        }
    }
}

#[test]
fn scores_match_the_closed_form() {
    // The target's variance is 1.25 without the source and 0.25 with it.
    let (x, exact) = (noise(20_000, 1), 0.5 * 5f64.ln());
    let columns = named(["x", "y"], [x.clone(), driven_by(&x, -1.0, 2)]);
    for (method, wanted) in
        [("te --estimator ksg", exact), ("te --estimator gaussian --bits", exact / 2f64.ln()), ("granger", 2.0 * exact)]
    {
        let best = &infer(&columns, &format!("{method} --surrogates 0"))[0];
        assert!((number(best, "score") / wanted - 1.0).abs() < 0.03, "{method}: {best:?}");
        assert!(
            best["p"].is_empty()
                && (method.ends_with("ksg") || (number(best, "strength") + 0.8f64.sqrt()).abs() < 0.01)
        );
    }
}

#[test]
fn a_lone_link_among_noise_passes_by_default() {
    let mut columns = pair();
    columns.extend((0..18).map(|index| (format!("n{index}"), noise(1000, 10 + index))));
    for method in ["te --estimator gaussian", "te --estimator binned", "granger", "granger --null residual"] {
        assert_eq!(found(&infer(&columns, method)), ["x>y"], "{method}");
    }
}

#[test]
fn conditioning_removes_an_indirect_link() {
    let a = noise(700, 1);
    let b = driven_by(&a, 1.0, 2);
    let chain = named(["a", "b", "c", "d"], [a, b.clone(), driven_by(&b, 1.0, 3), noise(700, 4)]);
    let test = |method: &str| infer(&chain, &format!("{method} --lags 1..2 --surrogates 299 --fdr 0.02"));
    for estimator in ["ksg", "gaussian"] {
        let pairwise = test(&format!("te --estimator {estimator}"));
        assert_eq!(found(&pairwise), ["a>b", "a>c", "b>c"], "{estimator}");
        assert_eq!(link(&pairwise, "a", "c")["lag"], "2");
        for conditions in ["--condition-on b", "--multivariate"] {
            assert_eq!(
                found(&test(&format!("te --estimator {estimator} {conditions}"))),
                ["a>b", "b>c"],
                "{conditions}"
            );
        }
    }
    assert_eq!(found(&test("granger --pairwise")), ["a>b", "a>c", "b>c"]);
    for null in ["f-test", "residual", "block", "phase"] {
        assert_eq!(found(&test(&format!("granger --null {null}"))), ["a>b", "b>c"], "{null}");
    }
}

#[test]
fn the_greedy_search_lists_parents_with_their_lags() {
    let (scratch, a, b) = (Scratch::new(), noise(2000, 1), noise(2000, 2));
    let y = driven_by(&a, 1.0, 3).iter().zip(later(&b, 3)).map(|(a, b)| a + b).collect();
    scratch.write_columns("s.csv", &named(["a", "b", "y"], [a, b, y]));
    scratch.run("infer s.csv --estimator gaussian --multivariate --lags 1..3 --surrogates 0 --out r");
    let parents = scratch.rows("r/parents.csv").into_iter().filter(|row| row["target"] == "y");
    let mut parents: Vec<String> = parents.map(|row| format!("{}{}", row["source"], row["lag"])).collect();
    parents.sort();
    assert_eq!(parents, ["a1", "b3"]);
}

#[test]
fn bic_finds_the_order_and_a_long_delay() {
    let (scratch, x) = (Scratch::new(), noise(3000, 1));
    scratch.write_columns("s.csv", &named(["x", "y"], [x.clone(), later(&driven_by(&x, 1.0, 2), 11)]));
    scratch.run("infer s.csv --method granger --out r");
    assert_eq!(scratch.summary("r")["settings"]["order"], 12);
    scratch.run("infer s.csv --estimator gaussian --lags auto --out te");
    for links in [scratch.rows("r/links.csv"), scratch.rows("te/links.csv")] {
        assert_eq!((found(&links), number(&links[0], "lag")), (vec!["x>y".into()], 12.0));
    }
}

#[test]
fn a_follower_does_not_seem_to_drive_its_smooth_driver() {
    let mut columns = Vec::new();
    for pair in 0..12 {
        let driver = autoregressive(noise(500, pair), [1.6, -0.68]);
        columns.extend([(format!("f{pair}"), driven_by(&driver, 0.5, 100 + pair)), (format!("d{pair}"), driver)]);
    }
    for method in ["te --estimator gaussian --surrogates 99", "granger", "granger --pairwise"] {
        let links = infer(&columns, method);
        let small = |from: &str, to: &str| {
            (0..12)
                .filter(|pair| number(link(&links, &format!("{from}{pair}"), &format!("{to}{pair}")), "p") <= 0.05)
                .count()
        };
        assert!(small("d", "f") == 12 && small("f", "d") <= 2, "{method}: {}", small("f", "d"));
    }
}

#[test]
fn variance_that_nodes_share_makes_no_links() {
    let loud = |seed| {
        noise(1000, seed)
            .iter()
            .enumerate()
            .map(|(row, value)| if row / 50 % 5 == 0 { 5.0 * value } else { *value })
            .collect()
    };
    let columns: Columns = (0..15).map(|node| (format!("n{node}"), loud(node))).collect();
    let rate =
        |method: &str| infer(&columns, method).iter().filter(|row| number(row, "p") <= 0.05).count() as f64 / 210.0;
    assert!(rate("granger --null f-test") > 0.25);
    for method in ["granger", "granger --null residual", "te --estimator gaussian --surrogates 99"] {
        assert!(rate(method) < 0.1, "{method}: {}", rate(method));
    }
}

#[test]
fn nothing_crosses_a_seam() {
    let (x, mut y) = (noise(1000, 1), noise(1000, 2));
    (5..1000).step_by(5).for_each(|row| y[row] = 5.0 * x[row - 1]);
    let trial = (0..1000).map(|row| f64::from(row / 5)).collect();
    let columns = named(["trial", "x", "y"], [trial, x, y]);
    for method in REAL_METHODS {
        assert!(found(&infer(&columns, method)).is_empty(), "{method}");
        assert!(found(&infer(&columns[1..].to_vec(), method)).contains(&"x>y".into()), "{method}");
    }
}

#[test]
fn gaps_groups_and_an_exact_copy_leave_the_link() {
    let x = noise(400, 1);
    let exact = named(["x", "y", "z"], [x.clone(), later(&x, 1), noise(400, 2)]);
    let mut gaps = pair();
    (7..1000).step_by(40).for_each(|row| gaps[row % 2].1[row] = f64::NAN);
    let grouped = named(["aL", "aR", "bL", "bR"], [noise(400, 3), x.clone(), driven_by(&x, 1.0, 4), noise(400, 5)]);
    for method in REAL_METHODS.map(|method| format!("{method} --fdr 0.01").replace("binned", "binned --bins 2")) {
        for lags in ["", "--lags 1..3"] {
            let links = infer(&exact, &format!("{method} {lags}"));
            assert!(
                found(&links[..1]) == ["x>y"] && links.iter().all(|row| number(row, "p") > 0.0 || row == &links[0]),
                "{method} {lags}: {links:?}"
            );
        }
        assert_eq!(found(&infer(&gaps, &method)), ["x>y"], "{method}");
        assert_eq!(found(&infer(&grouped, &format!("{method} --groups left-right"))), ["a>b"], "{method}");
    }
}

#[test]
fn ties_are_broken_the_same_way_every_time() {
    let poisson = |seed| {
        Seed(seed).stream("counts", &[]).sample_iter(rand_distr::Poisson::new(1.0).unwrap()).take(1000).collect()
    };
    let columns = named(["x", "y"], [poisson(1), poisson(2)]);
    let links = infer(&columns, "te --estimator ksg --threads 1");
    assert!(found(&links).is_empty() && links.iter().all(|row| number(row, "score").abs() < 0.05), "{links:?}");
    assert_eq!(links, infer(&columns, "te --estimator ksg --threads 2"));
}

#[test]
fn the_coding_of_symbols_does_not_matter() {
    let x = symbols(3000, 2, 1);
    let y: Vec<f64> = later(&x, 1)
        .iter()
        .zip(symbols(3000, 4, 2))
        .map(|(x, fault)| if fault == 0.0 { 1.0 - x } else { *x })
        .collect();
    let coded = |code: fn(&f64) -> f64| named(["x", "y"], [&x, &y].map(|column| column.iter().map(code).collect()));
    let links = infer(&coded(|bit| *bit), "te --bits");
    assert_eq!(links, infer(&coded(|bit| 2.0 * bit - 1.0), "te --bits --estimator discrete"));
    let capacity = 1.0 + 0.25 * 0.25f64.log2() + 0.75 * 0.75f64.log2();
    assert!(found(&links) == ["x>y"] && (number(&links[0], "score") - capacity).abs() < 0.03, "{links:?}");
    assert_eq!(found(&infer(&coded(|bit| *bit), "te --null shift --surrogates 99")), ["x>y"]);
}

#[test]
fn the_null_mean_shows_the_bias_of_sparse_counts() {
    let columns = named(["x", "y"], [symbols(1000, 100, 1), symbols(1000, 100, 2)]);
    for (history, least) in [(1, 1.0), (4, 0.0)] {
        let links = infer(&columns, &format!("te --estimator discrete --history {history} --source-history 4"));
        let (score, null) = (number(&links[0], "score"), number(&links[0], "null_mean"));
        assert!(found(&links).is_empty() && score >= least && (score - null).abs() < 0.05, "{links:?}");
    }
}

#[test]
fn unfit_settings_are_refused() {
    let scratch = Scratch::new();
    scratch.write_columns("s.csv", &pair());
    for (options, code, word) in [
        ("--estimator discrete", 3, "--estimator binned"),
        ("--estimator gaussian --theiler 3", 2, "ksg"),
        ("--condition-on q", 2, "x, y"),
        ("--condition-lags 2", 2, "--conditional"),
        ("--method te --lags 999", 3, "too short"),
        ("--theiler 600", 3, "too short"),
        ("--history 2000", 2, "dimensions"),
        ("--method te --null f-test", 2, "conditional, shift"),
        ("--method te --null trial", 2, "orders"),
        ("--method granger --lags 1..400", 3, "too short"),
        ("--method granger --lags 1..100000", 3, "too short"),
        ("--max-order 3 --lags 1..2", 2, "fixes the order"),
    ] {
        scratch.refuse(&format!("infer s.csv --out r {options}"), code, &[word]);
    }
    scratch.refuse("weights s.csv --out r", 3, &["s.csv", "binary", "x has the value"]);
}

#[test]
fn against_the_exact_chain_the_error_falls_as_epsilon_and_then_as_its_square() {
    let one_layer = "a,b,1,1\nb,c,0.5,1\na,c,2,1\nd,c,1.5,1\nc,a,0.8,1\nb,d,0.3,1";
    // These have chains and forks that tie a pair at the lag of its own link, and at a lag without one.
    let three_layers = "a,b,1,1\nb,c,2,1\na,c,0.7,2\na,d,1.5,3\nb,d,0.6,2\nc,a,0.9,3\nd,c,1,2";
    for links in [one_layer, three_layers] {
        let scratch = Scratch::new();
        scratch.write("network.csv", format!("source,target,weight,lag\n{links}\n"));
        let truth = scratch.rows("network.csv");
        let worst = |eps: f64| {
            scratch.run(&format!("weights --exact network.csv --epsilon {eps} --out r --force"));
            ["leading", "corrected"].map(|column| {
                let error = |row: &Row| {
                    let same =
                        truth.iter().find(|link| ["source", "target", "lag"].iter().all(|&key| link[key] == row[key]));
                    (number(row, column) - same.map_or(0.0, |link| number(link, "weight"))).abs()
                };
                scratch.rows("r/weights.csv").iter().map(error).fold(0.0, f64::max)
            })
        };
        let (coarse, fine) = (worst(1e-3), worst(1e-4));
        for (place, order) in [1.0, 2.0].into_iter().enumerate() {
            assert!(((coarse[place] / fine[place]).log10() - order).abs() < 0.02, "{coarse:?} {fine:?}");
        }
    }
}

#[test]
fn simulated_weights_are_unbiased_and_inside_their_intervals() {
    let scratch = Scratch::new();
    scratch.run(
        "simulate boolean --nodes 14 --links 30 --layers 2 --weights 0.5..2 --epsilon 0.015 --rows 150000 --out s",
    );
    let (_, warnings) = scratch.run("weights s/series.csv --layers 2 --out r");
    assert!(warnings.is_empty(), "{warnings}");
    assert!((scratch.summary("r")["epsilon"].as_f64().unwrap() / 0.015 - 1.0).abs() < 0.02);
    let (truth, rows) = (scratch.rows("s/truth.csv"), scratch.rows("r/weights.csv"));
    let weight = |row: &Row| {
        let same = truth.iter().find(|link| ["source", "target", "lag"].iter().all(|&key| link[key] == row[key]));
        same.map_or(0.0, |link| number(link, "weight"))
    };
    for (present, tolerance) in [(true, 0.1), (false, 0.03)] {
        let rows: Vec<&Row> = rows.iter().filter(|row| (weight(row) > 0.0) == present).collect();
        let bias = rows.iter().map(|row| number(row, "corrected") - weight(row)).sum::<f64>() / rows.len() as f64;
        let covered = rows.iter().filter(|row| (number(row, "low")..=number(row, "high")).contains(&weight(row)));
        assert!(bias.abs() < tolerance && covered.count() as f64 > 0.87 * rows.len() as f64, "{bias}");
    }
}

#[test]
fn weights_say_when_the_model_does_not_hold() {
    let scratch = Scratch::new();
    scratch.write_columns("s.csv", &named(["x", "y", "z"], [symbols(500, 2, 1), symbols(500, 2, 2), vec![0.0; 500]]));
    let (_, warnings) = scratch.run("weights s.csv --out r");
    assert!(warnings.contains("too large for the expansion") && warnings.contains("unknown: z"), "{warnings}");
    assert!(link(&scratch.rows("r/weights.csv"), "z", "x")["weight"].is_empty());
    assert!(scratch.run("weights s.csv --eps 0.1 --out other").1.contains("suggests an epsilon of 0."));
    scratch.refuse("weights s.csv --eps 0.1 --out r", 4, &["another job"]);
    scratch.refuse("weights s.csv --eps 1.5 --out r", 2, &["epsilon"]);
    scratch.refuse("weights s.csv --layers 200 --out long", 3, &["too short"]);
}
