//! Granger causality, transfer entropy and the Jacobian on persistent series, with gaps and with covariates.

use clap::Parser;
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Grouping, Matrix, Seed, Series};
use reslink_inference::{Analysis, Dataset, Error, Findings, Link, Options};
use std::sync::Arc;

const JACOBIAN: &str = "jacobian --units 60 --ensemble 1";

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

/// A source, a target, a lag and a weight.
type Effect = (usize, usize, usize, f64);

fn autoregression(rows: usize, columns: usize, memory: f64, effects: &[Effect], seed: u64) -> Matrix {
    const BURN_IN: usize = 500;
    let mut stream = Seed(seed).stream("test", &[]);
    let mut values = Matrix::from_fn(BURN_IN + rows, columns, |_, _| stream.sample(StandardNormal));
    for row in 5..BURN_IN + rows {
        (0..columns).for_each(|column| values[(row, column)] += memory * values[(row - 1, column)]);
        for &(source, target, lag, weight) in effects {
            values[(row, target)] += weight * values[(row - lag, source)];
        }
    }
    values.rows(BURN_IN, rows).into_owned()
}

fn with_gaps(values: &Matrix, share: f64) -> Matrix {
    let mut stream = Seed(0).stream("gaps", &[]);
    values.map(|value| if stream.random_bool(share) { f64::NAN } else { value })
}

fn dataset(values: &Matrix) -> Dataset {
    let names = (0..values.ncols()).map(|column| format!("v{column:02}")).collect();
    Dataset::new(&Series::new(names, values.clone()).unwrap(), &Grouping::None).unwrap()
}

/// The last column becomes a covariate, which runs one row ahead.
fn with_covariate(values: &Matrix) -> Dataset {
    let (mut values, last) = (values.clone(), values.ncols() - 1);
    (1..values.nrows()).for_each(|row| values[(row - 1, last)] = values[(row, last)]);
    let mut dataset = dataset(&values);
    Arc::make_mut(&mut dataset.recording).nodes.pop();
    dataset.nodes.pop();
    dataset.untestable.pop();
    dataset
}

fn try_infer(dataset: Dataset, method: &str) -> Result<Findings, Error> {
    let Command { options } = Command::parse_from(["infer", "--method"].into_iter().chain(method.split_whitespace()));
    Ok(Analysis::new(dataset.into(), &options)?.plan.run_here().unwrap())
}

fn infer(values: &Matrix, method: &str) -> Findings {
    try_infer(dataset(values), method).unwrap()
}

fn link(findings: &Findings, source: usize, target: usize) -> &Link {
    findings.links.iter().find(|link| (link.source, link.target) == (source, target)).unwrap()
}

fn significant(findings: &Findings) -> Vec<(usize, usize)> {
    let links = findings.links.iter().filter(|link| link.significant == Some(true));
    let mut pairs: Vec<_> = links.map(|link| (link.source, link.target)).collect();
    pairs.sort_unstable();
    pairs
}

/// The share of p-values up to 0.05 among six independent series.
fn false_positives(method: &str, memory: f64, draws: u64) -> f64 {
    let links = (0..draws).flat_map(|seed| infer(&autoregression(500, 6, memory, &[], seed), method).links);
    links.filter(|link| link.p.unwrap() <= 0.05).count() as f64 / (30 * draws) as f64
}

#[test]
fn persistent_series_are_not_linked() {
    assert!(false_positives("granger --null f-test --lags 1", 0.995, 30) > 0.11);
    for (method, memory) in [
        ("granger", 0.995),
        ("granger --lags 1..2", 1.0),
        ("granger --pairwise", 0.995),
        ("granger --null residual --surrogates 19", 0.995),
        ("granger --null shift --surrogates 19", 0.97),
        ("te --estimator gaussian --surrogates 19", 0.995),
        (&format!("{JACOBIAN} --surrogates 19"), 0.995),
    ] {
        let share = false_positives(method, memory, 30);
        assert!(share < 0.075, "{method}: {share}");
    }
    assert!(false_positives("te --estimator ksg --surrogates 19", 0.995, 6) < 0.075);
}

#[test]
fn a_link_between_persistent_series_is_found() {
    let values = autoregression(1000, 3, 0.97, &[(0, 1, 1, 0.1)], 1);
    for method in ["granger", "granger --pairwise", "te --estimator gaussian"] {
        assert_eq!(significant(&infer(&values, &format!("{method} --fdr 0.01"))), [(0, 1)], "{method}");
    }
}

#[test]
fn ordinary_series_get_the_plain_test() {
    let findings = infer(&autoregression(1000, 6, 0.6, &[(0, 1, 1, 0.3)], 1), "granger");
    assert_eq!(findings.account.settings["links_corrected_for_persistence"], 0);
    assert!(findings.links.iter().all(|link| link.p.is_some() && link.rows == Some(findings.account.rows_fitted)));
}

#[test]
fn every_shift_is_drawn_once() {
    let findings = infer(&autoregression(200, 2, 0.0, &[(0, 1, 1, 1.0)], 1), "granger --null shift");
    assert_eq!((link(&findings, 0, 1).surrogates, link(&findings, 0, 1).p), (Some(199), Some(1.0 / 200.0)));
}

#[test]
fn granger_says_that_a_filter_hides_the_direction() {
    let mut values = autoregression(2000, 4, 0.5, &[(0, 1, 1, 0.5), (2, 3, 1, 0.5)], 1);
    // A binomial filter without delay, on the first pair.
    for _ in 0..4 {
        let old = values.clone();
        for (row, column) in (1..1999).flat_map(|row| [(row, 0), (row, 1)]) {
            values[(row, column)] = (old[(row - 1, column)] + 2.0 * old[(row, column)] + old[(row + 1, column)]) / 4.0;
        }
    }
    let findings = infer(&values.rows(10, 1980).into_owned(), "granger");
    assert_eq!(significant(&findings), [(2, 3)]);
    assert!(link(&findings, 1, 0).note.as_ref().unwrap().contains("filter"));
    assert!(findings.warnings.iter().any(|warning| warning.contains("v00, v01") && warning.contains("hides")));
}

#[test]
fn a_copy_of_the_source_leaves_it_no_information() {
    let mut values = autoregression(400, 3, 0.0, &[(0, 1, 1, 1.0)], 1).map(f64::signum);
    values.set_column(2, &values.column(0).into_owned());
    for estimator in ["discrete", "gaussian", "binned", "ksg"] {
        let findings = infer(&values, &format!("te --estimator {estimator} --condition-on v02"));
        let copied = link(&findings, 0, 1);
        assert!(copied.score.unwrap().abs() < 1e-9 && copied.significant == Some(false), "{estimator}: {copied:?}");
    }
}

#[test]
fn filled_cells_make_no_links() {
    // Where the middle of the chain is filled in, its driver and its follower know better.
    let values = with_gaps(&autoregression(4000, 3, 0.7, &[(0, 1, 1, 1.0), (1, 2, 1, 1.0)], 1), 0.1);
    for method in ["granger", "granger --lags 1..3", "te --estimator gaussian --conditional --lags 1..2", JACOBIAN] {
        assert_eq!(significant(&infer(&values, &format!("{method} --fdr 0.01"))), [(0, 1), (1, 2)], "{method}");
    }
    let pair = values.view((0, 0), (1500, 2)).into_owned();
    for method in ["granger --pairwise", "te --estimator gaussian", "te --estimator binned", "te --surrogates 199"] {
        assert_eq!(significant(&infer(&pair, &format!("{method} --fdr 0.01"))), [(0, 1)], "{method}");
    }
    let symbols =
        with_gaps(&autoregression(3000, 2, 0.0, &[(0, 1, 1, 1.0)], 1).map(|value| f64::from(value > 0.0)), 0.1);
    assert_eq!(significant(&infer(&symbols, "te --estimator discrete")), [(0, 1)]);
}

#[test]
fn scattered_gaps_cost_few_rows() {
    let values = with_gaps(&autoregression(1000, 30, 0.5, &[(0, 1, 1, 0.3)], 1), 0.05);
    for method in ["granger", "te --estimator gaussian --conditional", "jacobian --units 120 --ensemble 1"] {
        let findings = infer(&values, &format!("{method} --surrogates 0"));
        assert_eq!((findings.links[0].source, findings.links[0].target), (0, 1), "{method}");
        assert!(findings.links.iter().all(|link| (750..900).contains(&link.rows.unwrap())), "{method}");
    }
}

#[test]
fn a_late_column_costs_only_its_own_links() {
    for (recorded, testable) in [(100, true), (4, false)] {
        let mut values = autoregression(600, 3, 0.5, &[(0, 1, 1, 0.5)], 1);
        values.view_mut((0, 2), (600 - recorded, 1)).fill(f64::NAN);
        for method in ["granger", "te --estimator gaussian --conditional", JACOBIAN] {
            let findings = infer(&values, &format!("{method} --fdr 0.01"));
            assert_eq!(significant(&findings), [(0, 1)], "{method}");
            assert_eq!(link(&findings, 0, 1).rows, Some(findings.account.rows_fitted), "{method}");
            assert_eq!([(0, 2), (2, 0)].map(|(a, b)| link(&findings, a, b).rows), [Some(recorded - 1); 2], "{method}");
            assert_eq!(link(&findings, 0, 2).p.is_some(), testable, "{method}");
        }
    }
}

#[test]
fn a_covariate_accounts_for_what_it_drives() {
    // The driver reaches the first node within the row, and the second a row later.
    let mut values = autoregression(800, 4, 0.0, &[(3, 1, 1, 1.0), (1, 2, 1, 1.0)], 1);
    values.set_column(0, &(values.column(0) + values.column(3)));
    assert_eq!(significant(&infer(&values.columns(0, 3).into_owned(), "granger")), [(0, 1), (1, 2)]);
    let te = ["ksg", "gaussian", "binned --bins 3"].into_iter().flat_map(|estimator| {
        ["", "--conditional", "--multivariate"]
            .map(|mode| format!("te --estimator {estimator} {mode} --surrogates 199"))
    });
    for method in ["granger", "granger --pairwise --lags 1", JACOBIAN].map(String::from).into_iter().chain(te) {
        let findings = try_infer(with_covariate(&values), &method).unwrap();
        assert!(link(&findings, 0, 1).p > Some(0.02) && link(&findings, 1, 2).p < Some(0.02), "{method}");
        assert_eq!(findings.links.len(), 6);
        assert!(findings.variable_links.iter().all(|link| link.source.max(link.target) < 3));
    }
}

#[test]
fn symbols_take_a_covariate_of_symbols_and_refuse_one_of_real_values() {
    let mut values = autoregression(2000, 3, 0.0, &[], 1);
    let driver = values.column(2).map(f64::signum);
    (1..2000).for_each(|row| values[(row, 0)] += driver[row]);
    (1..2000).for_each(|row| values[(row, 1)] += driver[row - 1]);
    let mut symbols = values.map(f64::signum);
    assert_eq!(significant(&infer(&symbols.columns(0, 2).into_owned(), "te")), [(0, 1)]);
    assert_eq!(significant(&try_infer(with_covariate(&symbols), "te").unwrap()), []);
    symbols.set_column(2, &values.column(2));
    let refusal = try_infer(with_covariate(&symbols), "te --estimator discrete").unwrap_err().to_string();
    assert!(refusal.contains("v02") && refusal.contains("binned"), "{refusal}");
}
