//! Data that go wrong in this field, through every method.

use crate::support::{Scratch, driven_by, noise, pair};
use crate::{METHODS, infer, link, number, significant};

fn for_each_method(check: impl Fn(&str)) {
    for method in METHODS {
        println!("{method}");
        check(&format!("--method {method}"));
    }
}

fn pair_and(extra: impl IntoIterator<Item = (String, Vec<f64>)>) -> Vec<(String, Vec<f64>)> {
    pair().into_iter().chain(extra).collect()
}

fn noise_columns(count: u64) -> impl Iterator<Item = (String, Vec<f64>)> {
    (0..count).map(|index| (format!("n{index}"), noise(1000, 10 + index)))
}

#[test]
fn the_pair_gives_x_to_y_only_at_any_scale() {
    for_each_method(|method| {
        for (factor, offset) in [(1.0, 0.0), (1e-15, 0.0), (1.0, 1e9)] {
            let mut columns = pair();
            columns.iter_mut().flat_map(|column| &mut column.1).for_each(|value| *value = *value * factor + offset);
            let (links, _) = infer(&columns, method);
            assert_eq!(significant(&links), ["x>y"]);
            assert_eq!((links.len(), &*links[0]["source"], &*links[0]["lag"]), (2, "x", "1"));
        }
    });
}

#[test]
fn ninety_nine_surrogates_give_one_in_a_hundred() {
    for_each_method(|method| {
        let null = if method.ends_with("granger") { "--null shift" } else { "" };
        assert_eq!(link(&infer(&pair(), &format!("{method} --surrogates 99 {null}")).0, "x", "y")["p"], "0.01");
    });
}

#[test]
fn an_all_zero_source_is_untestable() {
    let mut columns = pair();
    columns[0].1.fill(0.0);
    for_each_method(|method| {
        let (links, _) = infer(&columns, method);
        assert!(links.len() == 2 && links.iter().all(|link| link["p"].is_empty() && link["significant"].is_empty()));
        assert!(link(&links, "x", "y")["note"].contains("x is constant"));
    });
}

#[test]
fn a_lone_link_among_twenty_nodes_passes() {
    let columns = pair_and(noise_columns(18));
    // Nearest neighbours would take a minute over 380 links; the statistics are the same for any estimator.
    for_each_method(|method| {
        let estimator = if method.ends_with("te") { "--estimator gaussian" } else { "" };
        let found = significant(&infer(&columns, &format!("{method} {estimator}")).0);
        assert!(found.contains(&"x>y".to_owned()) && found.len() <= 2, "{found:?}");
    });
    let scratch = Scratch::new();
    scratch.write_columns("series.csv", &columns);
    let (_, before_the_run) = scratch.run("infer series.csv --surrogates 200 --dry-run");
    assert!(before_the_run.contains("cannot pass") && before_the_run.contains("--surrogates 7600"));
}

#[test]
fn column_order_changes_nothing_and_q_is_benjamini_hochberg() {
    let mut columns = pair_and(noise_columns(1));
    columns.push(("u".into(), driven_by(&columns[1].1, 0.8, 3)));
    columns.push(("v".into(), driven_by(&columns[2].1, -0.8, 4)));
    let reversed: Vec<_> = columns.iter().rev().cloned().collect();
    for_each_method(|method| {
        let options = format!("{method} --fdr 0.02");
        let (links, _) = infer(&columns, &options);
        assert_eq!(significant(&links), ["n0>v", "x>y", "y>u"]);
        assert_eq!(links, infer(&reversed, &options).0);
        let p: Vec<f64> = links.iter().map(|link| number(link, "p")).collect();
        let scaled = |at: f64| at * p.len() as f64 / p.iter().filter(|&&other| other <= at).count() as f64;
        for link in &links {
            let wanted = p.iter().filter(|&&at| at >= number(link, "p")).map(|&at| scaled(at)).fold(1.0, f64::min);
            assert!((number(link, "q") - wanted).abs() < 1e-12);
        }
    });
}

#[test]
fn nothing_crosses_the_seam_between_trials() {
    let (x, mut y) = (noise(1000, 5), noise(1000, 6));
    (5..1000).step_by(5).for_each(|row| y[row] = 5.0 * x[row - 1]);
    let trial = (0..1000).map(|row| f64::from(row / 5)).collect();
    let columns = [("trial".into(), trial), ("x".into(), x), ("y".into(), y)];
    for_each_method(|method| {
        assert_eq!(significant(&infer(&columns, method).0), [""; 0]);
        assert_eq!(significant(&infer(&columns[1..], method).0), ["x>y"], "without the seams, it is a link");
    });
}

#[test]
fn a_constant_column_is_named_and_left_out_of_the_correction() {
    for_each_method(|method| {
        let (links, warnings) = infer(&pair_and([("flat".into(), vec![3.0; 1000])]), method);
        assert!(warnings.contains("flat is constant"));
        assert_eq!(links[..2], infer(&pair(), method).0);
        assert!(
            links.len() == 6 && links[2..].iter().all(|link| link["q"].is_empty() && link["note"].contains("flat"))
        );
    });
}

#[test]
fn dependent_columns_are_named_and_hide_no_link() {
    let (x, y) = (pair()[0].1.clone(), pair()[1].1.clone());
    let rest: Vec<f64> = x.iter().zip(&y).map(|(x, y)| -x - y).collect();
    for_each_method(|method| {
        for (z, named) in [(&x, "z is a linear function of x,"), (&rest, "z is a linear function of x, y,")] {
            let (links, warnings) = infer(&pair_and([("z".into(), z.clone())]), method);
            assert!(warnings.contains(named), "{warnings}");
            assert_eq!(significant(&links), ["x>y"]);
            assert_eq!(link(&links, "z", "y")["significant"], "");
        }
    });
}

#[test]
fn an_exact_delayed_copy_is_a_link() {
    let mut columns = pair();
    columns[1].1 = [&[0.0], &columns[0].1[..999]].concat();
    for_each_method(|method| {
        let (links, _) = infer(&columns, method);
        assert_eq!(significant(&links), ["x>y"]);
        assert!(links.iter().all(|link| number(link, "score").is_finite()));
    });
}

#[test]
fn gaps_keep_their_rows_and_count_only_in_selected_columns() {
    let mut columns = pair_and([("holes".into(), noise(1000, 7))]);
    (0..1000).step_by(2).for_each(|row| columns[2].1[row] = f64::NAN);
    [100, 101, 640].into_iter().for_each(|row| columns[0].1[row] = f64::NAN);
    for_each_method(|method| {
        let (links, warnings) = infer(&columns, &format!("{method} --select x,y"));
        assert!(warnings.contains("3 of 2000 cells are gaps") && !warnings.contains("rows are used"), "{warnings}");
        assert_eq!(significant(&links), ["x>y"]);
    });
}

#[test]
fn more_trial_shuffles_than_orders_are_refused() {
    let scratch = Scratch::new();
    let mut columns = pair_and([("trial".into(), (0..1000).map(|row| f64::from(row / 333)).collect())]);
    columns.iter_mut().for_each(|column| column.1.truncate(999));
    scratch.write_columns("series.csv", &columns);
    for method in &METHODS[1..] {
        let line = format!("infer series.csv --method {method} --null trial --surrogates 1000 --out out");
        scratch.refuse(&line, 2, &["only 6 orders"]);
    }
}

#[test]
fn awkward_names_stay_text_and_isolated_nodes_stay_in() {
    let scratch = Scratch::new();
    let names = ["<script>", "=1+1", "a,\"b\""];
    let columns: Vec<_> = names.into_iter().zip(pair_and(noise_columns(1))).map(|(name, old)| (name, old.1)).collect();
    scratch.write_columns("series.csv", &columns);
    scratch.write("truth.csv", "source,target\n<script>,=1+1\n");
    scratch.run("infer series.csv --truth truth.csv --out out");
    let links = scratch.rows("out/links.csv");
    assert_eq!(significant(&links), ["<script>>'=1+1"]);
    assert_eq!(links.iter().filter(|link| link["source"] == names[2]).count(), 2);
    let graph = scratch.read("out/network.graphml");
    assert!(graph.contains(r#"<node id="a,&quot;b&quot;"/>"#), "{graph}");
    assert!(graph.contains(r#"<edge source="&lt;script&gt;" target="=1+1">"#) && graph.matches("<edge").count() == 1);
    assert_eq!(scratch.read("out/report.html").matches("<script").count(), 2);
    assert!(scratch.run("evaluate out --truth truth.csv").0.contains("AUROC 1.000"));
}
