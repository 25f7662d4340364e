//! Each condition is recovered from a recording, by the system's equations or beside the same run without it.

use super::{assert_near, input, mean, run};
use reslink_common::Matrix;
use std::f64::consts::TAU;

const CONTINUOUS: [&str; 8] = [
    "lorenz --lyapunov-time 0",
    "lorenz-weighted --lyapunov-time 0",
    "lorenz96",
    "kuramoto",
    "neurons",
    "delay",
    "tent",
    "var",
];
const SIZED: [&str; 13] = [
    "hub",
    "hidden-drivers",
    "rhythm",
    "evoked",
    "low-pass",
    "crosstalk",
    "artefacts",
    "drift",
    "baselines",
    "relative-noise",
    "common-reference",
    "outliers",
    "missing",
];
/// Two variables a node, whose deviations differ several times over.
const NEURONS: &str = "neurons --nodes 4 --observe calcium,potential";

fn values(line: &str) -> Matrix {
    run(line).series.values
}

/// What a condition adds, in deviations of each signal.
fn added(line: &str, condition: &str) -> Matrix {
    let (clean, measured) = (values(line), values(&format!("{line} {condition}")));
    let deviations = clean.row_variance().map(f64::sqrt);
    (measured - clean).map_with_location(|_, column, value| value / deviations[column])
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    product(a, b) / (product(a, a) * product(b, b)).sqrt()
}

fn column(values: &Matrix, column: usize) -> &[f64] {
    &values.as_slice()[column * values.nrows()..][..values.nrows()]
}

/// What the equation of a linked autoregression without noise leaves unexplained. A trial's first row is 0.
fn force(options: &str) -> Matrix {
    let run = run(&format!("var --noise 0 {options}"));
    let x = &run.series.values;
    x.map_with_location(|t, k, value| match t % run.settings.rows {
        0 => 0.0,
        _ => value - 0.5 * x[(t - 1, k)] - input(&run, k, |l, _| x[(t - 1, l)]),
    })
}

#[test]
fn every_condition_changes_every_continuous_system_unless_its_size_is_0() {
    for system in CONTINUOUS {
        let line = format!("{system} --nodes 6 --rows 300 --trials 2 --transient 5");
        let clean = values(&line);
        for condition in SIZED.into_iter().filter(|&condition| (system, condition) != ("lorenz96", "hub")) {
            assert!(values(&format!("{line} --{condition} 0")) == clean, "{system}, {condition}");
            assert!(values(&format!("{line} --{condition} 0.8")) != clean, "{system}, {condition}");
        }
    }
}

#[test]
fn hidden_drivers_are_two_slow_processes_inside_the_equations() {
    let loaded = force("--nodes 400 --rows 2000 --hidden-drivers 2");
    assert_near(loaded.variance().sqrt(), 2.0, 0.3);
    let force = force("--nodes 6 --rows 40000 --hidden-drivers 2");
    assert_eq!((force.transpose() * &force).rank(1e-6), 2);
    let first = column(&force, 0);
    assert_near(correlation(first, &first[10..]), (-1.0f64).exp(), 0.04);
}

#[test]
fn a_rhythm_has_its_period_and_a_phase_for_each_node_and_trial() {
    let force = force("--nodes 30 --rows 121 --trials 2 --rhythm 2 --rhythm-period 12");
    for k in 0..30 {
        let wave = &column(&force, k)[1..121];
        // Only a sine wave of this period obeys this recurrence.
        wave.windows(3).for_each(|w| assert_near(w[0] + w[2], 2.0 * (TAU / 12.0).cos() * w[1], 1e-9));
        assert_near((2.0 * mean(wave.iter().map(|value| value * value))).sqrt(), 2.0, 1.0);
    }
    assert!((1..30).any(|k| correlation(column(&force, 0), column(&force, k)) < -0.8));
    assert!((force.row(1) - force.row(122)).amax() > 0.01);
}

/// `dv = -v + a sin(w t)` settles at the amplitude `a / sqrt(1 + w^2)`.
#[test]
fn a_flow_answers_a_rhythm_as_its_transfer_function_says() {
    let rhythm = "--nodes 3 --links 0 --noise 0 --rhythm 1 --rhythm-period 10 --rows 100";
    let force = values(&format!("var --memory 0 {rhythm}"));
    let potential = values(&format!("neurons --observe potential --interval 0.5 --step 0.002 --transient 20 {rhythm}"));
    for k in 0..3 {
        assert_near(potential.column(k).norm() / force.column(k).norm(), 1.0 / (TAU / 5.0).hypot(1.0), 0.002);
    }
}

/// The sine of each phase's advance in a row. A force changes an oscillator's speed, and not its mean.
fn phase_steps(line: &str) -> Matrix {
    let x = values(&format!("{line} --observe sin,cos"));
    let step = |t, k: usize| x[(t + 1, 2 * k)] * x[(t, 2 * k + 1)] - x[(t + 1, 2 * k + 1)] * x[(t, 2 * k)];
    Matrix::from_fn(x.nrows() - 1, x.ncols() / 2, step)
}

#[test]
fn a_force_of_size_1_shows_in_every_system() {
    for system in CONTINUOUS {
        let lines = ["", "--rhythm 1"].map(|rhythm| {
            let line = format!("{system} --nodes 8 --rows 4800 {rhythm}");
            let x = if system == "kuramoto" { phase_steps(&line) } else { values(&line) };
            // The share of each variance that the mean over cycles has; by chance it is 1 in 200.
            mean(x.column_iter().map(|x| {
                let cycle = Matrix::from_fn(24, 1, |phase, _| mean(x.iter().skip(phase).step_by(24).copied()));
                cycle.variance() / x.variance()
            }))
        });
        println!("{system}: the cycle has {:.3} of the variance, and {:.3} without the rhythm", lines[1], lines[0]);
        assert!(lines[1] > 0.02 && lines[1] > 3.0 * lines[0], "{system}: {lines:?}");
    }
}

#[test]
fn an_evoked_response_is_alike_in_every_trial_and_has_a_latency_for_each_node() {
    let force = force("--nodes 10 --rows 200 --trials 3 --evoked 2");
    assert!((force.rows(0, 200) - force.rows(400, 200)).amax() < 1e-9 && force.rows(0, 20).amax() < 1e-9);
    let peaks = Vec::from_iter((0..10).map(|k| force.rows(0, 200).column(k).argmax()));
    assert!(peaks.iter().all(|(row, peak)| (30..=70).contains(row) && (0.99..3.0).contains(peak)), "{peaks:?}");
    assert!(peaks.iter().any(|(row, _)| row.abs_diff(peaks[0].0) > 5));
}

#[test]
fn a_low_pass_filter_gives_white_noise_its_time_constant_and_stops_at_seams() {
    let white = "var --nodes 12 --links 0 --memory 0 --rows 20000 --trials 2";
    let (clean, filtered) = (values(white), values(&format!("{white} --low-pass 4")));
    let times = Vec::from_iter((0..12).map(|k| {
        let x = column(&filtered, k);
        let memory = correlation(x, &x[1..]);
        assert_near(filtered.column(k).variance() * (1.0 + memory) / (1.0 - memory), 1.0, 0.05);
        -1.0 / memory.ln()
    }));
    assert!(times.iter().all(|time| (1.8..6.5).contains(time)), "{times:?}");
    assert!(times.iter().any(|time| (time - times[0]).abs() > 1.0), "{times:?}");
    assert_eq!(filtered.row(20000), clean.row(20000));
}

#[test]
fn crosstalk_and_a_reference_mix_like_variables() {
    let clean = values(NEURONS);
    let neighbours = Matrix::from_fn(8, 8, |a, b| f64::from(a.abs_diff(b) == 2));
    let alike = Matrix::from_fn(8, 8, |a, b| f64::from(a % 2 == b % 2));
    for (condition, mixing) in [("--crosstalk 0.3", 0.3 * neighbours), ("--common-reference 0.6", -0.6 / 4.0 * alike)] {
        assert!((values(&format!("{NEURONS} {condition}")) - &clean - &clean * mixing).amax() < 1e-12, "{condition}");
    }
    let referenced = values(&format!("{NEURONS} --common-reference 1 --relative-noise 1 --observation-noise 1"));
    assert!(referenced.column_sum().amax() < 1e-12);
}

#[test]
fn artefacts_are_rare_and_hit_all_sensors_at_once() {
    let added = added(&format!("{NEURONS} --rows 30000"), "--artefacts 3");
    for k in 0..8 {
        assert_near(correlation(column(&added, 0), column(&added, k)), 1.0, 1e-9);
        let starts = column(&added, k).windows(2).map(|w| w[1] - 0.7 * w[0]).filter(|jump| jump.abs() > 1e-9);
        assert_near(starts.clone().count() as f64, 300.0, 55.0);
        assert_near(mean(starts.map(|jump| jump * jump)).sqrt(), 3.0, 1.7);
    }
}

#[test]
fn a_drift_is_slow_and_of_its_size() {
    let added = added(NEURONS, "--drift 2");
    for k in 0..8 {
        assert_near(added.column(k).variance().sqrt(), 2.0, 1e-9);
        assert!(column(&added, k).windows(2).all(|w| (w[1] - w[0]).abs() < 0.02));
    }
}

#[test]
fn baselines_are_constant_within_a_trial() {
    let added = added(&format!("{NEURONS} --rows 5 --trials 200 --transient 5"), "--baselines 2");
    assert!(added.as_slice().chunks(5).all(|trial| trial.iter().all(|value| (value - trial[0]).abs() < 1e-9)));
    added.column_iter().for_each(|column| assert_near(column.variance().sqrt(), 2.0, 0.35));
}

#[test]
fn relative_noise_is_white_and_in_proportion_to_each_filtered_signal() {
    let added = added(&format!("{NEURONS} --low-pass 10"), "--relative-noise 0.4");
    added.column_iter().for_each(|column| assert_near(column.variance().sqrt(), 0.4, 0.02));
    assert_near(correlation(added.as_slice(), &added.as_slice()[1..]), 0.0, 0.02);
}

#[test]
fn outliers_and_gaps_take_their_share_of_cells_and_leave_the_rest() {
    let wild = Vec::from_iter(added(NEURONS, "--outliers 0.02").iter().copied().filter(|&value| value != 0.0));
    assert_near(wild.len() as f64, 480.0, 70.0);
    assert!(wild.iter().all(|value| (10.0..20.0).contains(&value.abs())) && mean(wild.into_iter()).abs() < 2.5);
    for line in [NEURONS, "boolean --nodes 8"] {
        let added = added(line, "--missing 0.1");
        assert_near(mean(added.iter().map(|value| f64::from(value.is_nan()))), 0.1, 0.007);
        assert!(added.iter().all(|&value| value == 0.0 || value.is_nan()));
    }
}

#[test]
fn a_hub_adds_links_from_the_first_node_only() {
    let line = "var --nodes 21 --rows 2 --coupling 0.1 --weights 0.5..1 --inhibitory 0 --delay 1..4";
    let [plain, half, whole] = ["", "--hub 0.5", "--hub 1"].map(|hub| run(&format!("{line} {hub}")).truth.edges);
    assert!(whole.starts_with(&plain) && whole[plain.len()..].iter().all(|edge| edge.source == 0));
    let [plain, half, whole] = [plain, half, whole].map(|edges| edges.iter().filter(|edge| edge.source == 0).count());
    assert!(whole == 20 && (10..=10 + plain).contains(&half));
}
