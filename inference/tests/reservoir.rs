//! The default method, against networks whose links are known.

use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Cell, Grouping, Matrix, Seed, Series};
use reslink_inference::significance::{Correction, Surrogates};
use reslink_inference::{Analysis, Dataset, Error, Findings, Lags, Link, Options};
use reslink_simulation::{Options as Simulation, Simulated, Span, System, Topology, simulate};

fn noise(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut stream = Seed(seed).stream("test", &[]);
    Matrix::from_fn(rows, columns, |_, _| stream.sample(StandardNormal))
}

/// Noise in which column 1 becomes `law` of the values and the row, from row `first` on.
fn driven(rows: usize, columns: usize, first: usize, law: impl Fn(&Matrix, usize) -> f64) -> Series {
    let mut values = noise(rows, columns, 1);
    (first..rows).for_each(|row| values[(row, 1)] = law(&values, row));
    series(values)
}

fn series(values: Matrix) -> Series {
    Series::new((0..values.ncols()).map(|column| format!("v{column:03}")).collect(), values).unwrap()
}

fn try_infer(series: &Series, grouping: &Grouping, options: &Options) -> Result<Findings, Error> {
    Ok(Analysis::new(Dataset::new(series, grouping)?.into(), options)?.plan.run_here().unwrap())
}

fn infer(series: &Series) -> Findings {
    try_infer(series, &Grouping::None, &Options::default()).unwrap()
}

fn significant(findings: &Findings) -> Vec<(usize, usize)> {
    let links = findings.links.iter().filter(|link| link.significant == Some(true));
    let mut pairs: Vec<_> = links.map(|link| (link.source, link.target)).collect();
    pairs.sort_unstable();
    pairs
}

fn warns(findings: &Findings, words: &str) -> bool {
    findings.warnings.iter().any(|warning| warning.contains(words))
}

/// Every link, best first, with its true lag if it is real.
fn judged(system: System, options: &Simulation) -> Vec<(Link, Option<usize>)> {
    let Simulated { series, truth, grouping, .. } = simulate(system, options, None).unwrap();
    let findings = try_infer(&series, &grouping, &Options::default()).unwrap();
    let true_lag = |link: &Link| {
        let ends = [link.source, link.target].map(|node| &findings.nodes[node].name);
        let edge = truth.edges.iter().find(|edge| [edge.source, edge.target].map(|node| &truth.nodes[node]) == ends);
        edge.map(|edge| edge.lag.unwrap_or(1))
    };
    findings.links.iter().map(|link| (link.clone(), true_lag(link))).collect()
}

/// The share of pairs of a link and a non-link that are in the right order.
fn auroc(links: &[(Link, Option<usize>)]) -> f64 {
    let (mut real, mut right) = (0, 0);
    for (_, lag) in links {
        if lag.is_some() { real += 1 } else { right += real }
    }
    right as f64 / (real * (links.len() - real)) as f64
}

fn network(nodes: usize, links: usize, rows: usize) -> Simulation {
    Simulation { nodes: Some(nodes), links: Some(links), rows: Some(rows), ..Simulation::default() }
}

#[test]
fn p_values_hold_and_links_are_found() {
    const DRAWS: u64 = 20;
    let plain = || network(8, 14, 800);
    for (name, system, options) in [
        ("linear", System::Var, plain()),
        ("shared noise", System::Var, Simulation { shared_noise: Some(0.7), ..plain() }),
        ("changing variance", System::Var, Simulation { volatility: Some(0.8), ..plain() }),
        ("autocorrelated", System::Var, Simulation { memory: Some(0.99), links: Some(0), ..plain() }),
        ("tent maps", System::Tent, plain()),
    ] {
        let (mut all, mut false_discovery_rate, mut predictive) = (Vec::new(), 0.0, 0);
        for seed in 0..DRAWS {
            let links = judged(system, &Simulation { seed: Some(seed), ..options.clone() });
            let called: Vec<_> = links.iter().filter(|(link, _)| link.significant == Some(true)).collect();
            let wrong = called.iter().filter(|(_, lag)| lag.is_none()).count();
            false_discovery_rate += wrong as f64 / called.len().max(1) as f64 / DRAWS as f64;
            let q =
                Correction::default().adjust(&Vec::from_iter(links.iter().filter_map(|(link, _)| link.p_predictive)));
            predictive += links.iter().zip(q).filter(|((_, lag), q)| lag.is_some() && *q <= 0.05).count();
            all.extend(links);
        }
        let (links, non_links): (Vec<_>, Vec<_>) = all.iter().partition(|(_, lag)| lag.is_some());
        let small = non_links.iter().filter(|(link, _)| link.p_predictive.unwrap() <= 0.05).count() as f64
            / non_links.len() as f64;
        assert!(all.iter().all(|(link, _)| link.p >= link.p_predictive));
        let found = links.iter().filter(|(link, _)| link.significant == Some(true)).count();
        assert!((0.01..=0.07).contains(&small), "{name}: {small} of non-links have p <= 0.05");
        assert!(false_discovery_rate <= 0.07, "{name}: false discovery rate {false_discovery_rate}");
        assert!(10 * predictive >= 9 * links.len(), "{name}: {predictive} of {} links predict", links.len());
        assert!(10 * found >= 9 * links.len(), "{name}: {found} of {} links found", links.len());
    }
}

#[test]
fn nonlinear_networks_are_ranked() {
    let lorenz = Simulation { lyapunov_time: Some(0.0), noise: Some(1e-3), ..network(6, 8, 1500) };
    let lorenz96 = Simulation { nodes: Some(12), rows: Some(500), forcing: Some(40.0), ..Simulation::default() };
    let kuramoto = network(10, 20, 2000);
    for (system, options) in [(System::Lorenz, lorenz), (System::Lorenz96, lorenz96), (System::Kuramoto, kuramoto)] {
        let area = auroc(&judged(system, &options));
        assert!(area >= 0.98, "{system:?}: AUROC {area}");
    }
}

#[test]
fn unequal_long_delays_are_found_unaided() {
    let four = Simulation { network: Some(Topology::FourNode), graph: Some(8), ..Simulation::default() };
    for (system, options) in
        [(System::Delay, Simulation { rows: Some(6000), ..four }), (System::Var, network(6, 9, 2000))]
    {
        let links = judged(system, &Simulation { delay: Some(Span(30, 38)), ..options });
        assert_eq!(auroc(&links), 1.0, "{system:?}");
        for (link, lag) in links.iter().filter(|(_, lag)| lag.is_some()) {
            assert_eq!((link.lag, link.significant), (*lag, Some(true)), "{system:?}");
        }
    }
}

#[test]
fn the_delay_preset_is_told_the_delays_and_not_their_echoes() {
    let horizons = |series: &Series| {
        let mut options = Options { surrogates: Some(Surrogates::Count(0)), ..Options::default() };
        options.methods.jacobian.preset = Some(reslink_inference::methods::jacobian::Preset::Delay);
        options.methods.jacobian.units = Some(120);
        try_infer(series, &Grouping::None, &options).unwrap().account.settings["horizons"].to_string()
    };
    let oscillators = reslink_simulation::simulate(System::Delay, &network(4, 3, 5000), None).unwrap();
    assert_eq!(horizons(&oscillators.series), "[34]");
    let two_delays = |values: &Matrix, row| values[(row - 31, 0)] + values[(row - 36, 2)] + values[(row, 1)];
    assert_eq!(horizons(&driven(2000, 3, 36, two_delays)), "[31,36]");
}

#[test]
fn a_delay_that_only_shared_noise_reveals_is_found() {
    let (mut values, shared) = (noise(3000, 8, 1), noise(3000, 1, 2));
    let own = values.clone();
    values.column_iter_mut().for_each(|mut column| column += 4.0 * shared.column(0));
    (20..3000).for_each(|row| values[(row, 1)] += 0.04 * (own[(row - 20, 0)] + 4.0 * shared[row - 20]));
    let best = &infer(&series(values)).links[0];
    assert_eq!((best.target, best.lag), (1, Some(20)));
}

#[test]
fn weak_links_on_most_pairs_rank_before_the_absent_ones() {
    let (mut values, signs) = (noise(3000, 10, 1), noise(10, 10, 2));
    let is_link = |source: usize, target: usize| source != target && !(source + 2 * target).is_multiple_of(4);
    for row in 1..3000 {
        for (source, target) in (0..100).map(|pair| (pair / 10, pair % 10)).filter(|&(a, b)| is_link(a, b)) {
            values[(row, target)] += 0.08 * signs[(source, target)].signum() * values[(row - 1, source)];
        }
    }
    let findings = infer(&series(values));
    let labels = Vec::from_iter(findings.links.iter().map(|link| is_link(link.source, link.target)));
    let links = labels.iter().filter(|&&label| label).count();
    assert!(findings.account.settings["inflation"].as_f64().unwrap() > 3.0, "{:?}", findings.account.settings);
    assert!(labels[..links].iter().filter(|&&label| !label).count() <= 3, "{labels:?}");
}

#[test]
fn a_dense_network_does_not_count_as_inflated() {
    let mut values = noise(3000, 4, 1);
    let links = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3), (2, 0)];
    for row in 1..3000 {
        links.iter().for_each(|&(source, target)| values[(row, target)] += 0.35 * values[(row - 1, source)]);
    }
    let findings = infer(&series(values));
    assert!(findings.account.settings["inflation"].as_f64().unwrap() < 3.0, "{:?}", findings.account.settings);
    assert!(findings.links[..links.len()].iter().all(|link| links.contains(&(link.source, link.target))));
}

#[test]
fn strength_is_the_standardised_coefficient_at_the_lag() {
    for lag in [1, 3, 7] {
        let findings =
            infer(&driven(4000, 3, lag, |values, row| -0.6 * values[(row - lag, 0)] + 0.8 * values[(row, 1)]));
        let best = &findings.links[0];
        assert_eq!((significant(&findings), best.lag), (vec![(0, 1)], Some(lag)));
        assert!((best.strength.unwrap() + 0.6).abs() < 0.04, "{best:?}");
        assert!(best.statistic.unwrap() > best.null_mean.unwrap() + 10.0 * best.null_sd.unwrap(), "{best:?}");
    }
}

#[test]
fn effects_without_any_correlation_are_found() {
    // At the default level, one such network in ten has a link by chance.
    let strict = Options { fdr: Some(0.001), ..Options::default() };
    let infer = |series| try_infer(series, &Grouping::None, &strict).unwrap();
    let square = driven(1000, 4, 2, |values, row| values[(row - 2, 0)].powi(2) + values[(row, 1)]);
    let findings = infer(&square);
    assert_eq!((significant(&findings), findings.links[0].lag), (vec![(0, 1)], Some(2)));
    let gated =
        driven(1000, 4, 1, |values, row| values[(row - 1, 0)] * (1.0 + values[(row - 1, 2)]) + values[(row, 1)]);
    assert_eq!(significant(&infer(&gated)), [(0, 1), (2, 1)]);
}

#[test]
fn a_range_of_lags_bounds_the_search() {
    let series = driven(2000, 2, 150, |values, row| values[(row - 150, 0)] + values[(row, 1)]);
    let with = |first, last| {
        try_infer(
            &series,
            &Grouping::None,
            &Options {
                lags: Some(reslink_inference::AskedLags::Rows(Lags::Range { first, last })),
                ..Options::default()
            },
        )
    };
    for (first, last) in [(150, 150), (149, 151), (1, 300)] {
        let findings = with(first, last).unwrap();
        assert_eq!((significant(&findings), findings.links[0].lag), (vec![(0, 1)], Some(150)));
    }
    assert_eq!(significant(&with(1, 149).unwrap()), []);
    assert!(matches!(with(1, 1990), Err(Error::TooShort { found: 10, .. })));
}

#[test]
fn rare_events_link_only_where_one_causes_another() {
    let mut events = noise(3000, 8, 3).map(|value| f64::from(value > 2.0));
    assert_eq!(significant(&infer(&series(events.clone()))), []);
    (1..3000).step_by(2).for_each(|row| events[(row, 1)] = events[(row, 1)].max(events[(row - 1, 0)]));
    assert_eq!(significant(&infer(&series(events))), [(0, 1)]);
}

#[test]
fn a_node_of_several_variables_is_one_source() {
    let series = driven(1000, 5, 1, |values, row| 0.5 * values[(row - 1, 3)] + values[(row, 1)]);
    let groups = series.names.iter().zip(["a", "a", "b", "b", "c"]).map(|(name, node)| (name.clone(), node.into()));
    let findings = try_infer(&series, &Grouping::Listed(groups.collect()), &Options::default()).unwrap();
    assert_eq!(significant(&findings), [(1, 0)]);
}

#[test]
fn short_trials_and_more_nodes_than_rows_work() {
    let law = |values: &Matrix, row| values[(row - 1, 0)] + 0.3 * values[(row, 1)];
    let trials = Series { trial_starts: (0..600).step_by(3).collect(), ..driven(600, 4, 1, law) };
    let findings = infer(&trials);
    assert_eq!((significant(&findings), findings.account.rows_fitted), (vec![(0, 1)], 400));

    let findings = infer(&driven(60, 70, 1, law));
    assert_eq!((findings.links[0].source, findings.links[0].target), (0, 1));
    assert!(findings.links.iter().all(|link| link.p.is_some() && link.score.is_some()));
    assert!(warns(&findings, "too short"));
}

#[test]
fn skill_is_what_the_network_adds_to_the_own_past() {
    let law = |values: &Matrix, row| 0.6 * values[(row - 1, 1)] + values[(row - 1, 0)] + values[(row, 1)];
    let findings = infer(&driven(5000, 2, 1, law));
    let table = findings.tables.iter().find(|table| table.name == "skill").unwrap();
    // The own past explains 0.6^2 of the variance, and the source half of the rest.
    for (row, wanted) in table.rows.iter().zip([[0.0, 0.0, 0.0], [0.36, 0.68, 0.5]]) {
        for (cell, wanted) in row[2..].iter().zip(wanted) {
            assert!(matches!(cell, Cell::Number(found) if (found - wanted).abs() < 0.03), "{row:?}");
        }
    }
    assert_eq!(findings.warnings, [""; 0]);
}

#[test]
fn the_error_of_a_nearly_exact_law_is_not_taken_for_links() {
    let lorenz96 = Simulation { nodes: Some(12), rows: Some(2000), ..Simulation::default() };
    let links = judged(System::Lorenz96, &lorenz96);
    let non_links = || links.iter().filter(|(_, lag)| lag.is_none());
    assert!(non_links().filter(|(link, _)| link.p_predictive.unwrap() < 1e-3).count() >= 5);
    assert!(non_links().filter(|(link, _)| link.significant == Some(true)).count() <= 2);
    assert!(links.iter().all(|(link, lag)| lag.is_none() || link.significant == Some(true)));
}

#[test]
fn smooth_signals_without_noise_are_ranked_and_mostly_right() {
    let lorenz = Simulation { lyapunov_time: Some(0.0), observe: vec!["x".into()], ..network(12, 18, 1000) };
    let (mut area, mut found, mut wrong) = (0.0, 0, 0);
    for seed in 0..8 {
        let links = judged(System::Lorenz, &Simulation { seed: Some(seed), ..lorenz.clone() });
        let called = links.iter().filter(|(link, _)| link.significant == Some(true));
        called.for_each(|(_, lag)| *(if lag.is_some() { &mut found } else { &mut wrong }) += 1);
        area += auroc(&links) / 8.0;
    }
    assert!(area >= 0.93 && found >= 80 && 8 * wrong <= found + wrong, "AUROC {area}, {found} of 144, {wrong} false");
}

#[test]
fn synchronised_nodes_are_named() {
    let findings = infer(&driven(500, 3, 0, |values, row| values[(row, 0)] + 0.05 * values[(row, 1)]));
    assert!(warns(&findings, "too synchronised to tell their links apart: v000, v001 ("), "{:?}", findings.warnings);
}

#[test]
fn noisy_views_of_one_slow_signal_predict_each_other_without_a_link() {
    let mut slow = noise(3000, 1, 4);
    (1..3000).for_each(|row| slow[row] += 0.98 * slow[row - 1]);
    let mut views = 2.0 * noise(3000, 4, 5);
    views.column_iter_mut().for_each(|mut column| column += slow.column(0));
    let findings = infer(&series(views));
    assert!(findings.links.iter().all(|link| link.p_predictive.unwrap() < 0.01));
    assert_eq!(significant(&findings), []);
}

#[test]
fn a_fixed_number_of_surrogates_is_drawn_for_every_link() {
    let series = driven(500, 3, 1, |values, row| values[(row - 1, 0)] + values[(row, 1)]);
    let with = |count, correction| {
        let options = Options { surrogates: Some(Surrogates::Count(count)), correction, ..Options::default() };
        try_infer(&series, &Grouping::None, &options).unwrap()
    };
    let (tested, scored) = (with(999, Some(Correction::MaxStatistic)), with(0, None));
    assert_eq!((tested.links[0].p, significant(&tested)), (Some(0.001), vec![(0, 1)]));
    for (tested, scored) in tested.links.iter().zip(&scored.links) {
        assert_eq!((tested.surrogates, tested.score, scored.p), (Some(999), scored.score, None));
    }
}
