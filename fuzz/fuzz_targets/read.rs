//! Offers any bytes to every reader. The file's content picks the parser, so the corpus decides which one is fuzzed.
#![no_main]

use reslink_read::{Axis, End, Form, NetworkOptions, Reading, Role, SeriesOptions};

/// libFuzzer's hook aborts, even at a panic that the readers would turn into an error.
fn spare_guarded_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !reslink_read::is_guarding() {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: spare_guarded_panics(), |bytes: &[u8]| {
    let path = std::env::temp_dir().join(format!("reslink-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    // Options follow from the length, so a finding is an ordinary file.
    let pick = bytes.len();
    let series = SeriesOptions {
        transpose: pick % 5 == 1,
        axes: if pick % 5 == 2 { vec![Axis::Trial, Axis::Variable, Axis::Time] } else { Vec::new() },
        header: [None, None, None, None, None, Some(true), Some(false)][pick % 7],
        variable: [None, None, Some("traces{:}"), Some("deltaFOverF_bc{2}")][pick % 4]
            .filter(|_| bytes.contains(&0))
            .map(Into::into),
        select: if pick % 11 == 0 { vec!["y,*".into()] } else { Vec::new() },
        long: if pick % 13 == 0 && !bytes.contains(&0) { ["0", "1", "2"].map(Into::into).into() } else { Vec::new() },
        events: if pick % 13 == 1 && !bytes.contains(&0) { ["0", "1"].map(Into::into).into() } else { Vec::new() },
        // So wide that no count of bins is large.
        bin: "1e300".parse().ok().filter(|_| pick % 13 == 1 && !bytes.contains(&0)),
        ..SeriesOptions::default()
    };
    let network = NetworkOptions {
        truth_rows: (pick % 2 == 0).then_some(End::Target),
        truth_form: [None, None, None, Some(Form::List), Some(Form::Matrix)][pick % 5],
        ..NetworkOptions::default()
    };

    let role = (pick % 3 > 0).then_some(Role::Series);
    if let Ok(inspection) = reslink_read::inspect(&path, role, &series, &NetworkOptions::default())
        && let Reading::Series(series) = inspection.reading
    {
        assert_eq!(series.names.len(), series.values.ncols());
        assert_eq!(series.trial_starts[0], 0);
        for rows in [&series.trial_starts, &series.jumps] {
            assert!(rows.is_sorted_by(|a, b| a < b) && rows.iter().all(|&row| row < series.rows()));
        }
    }
    if let Ok(network) = reslink_read::network(&path, &["x", "y", "z"].map(String::from)[..pick % 4], &network) {
        assert!(network.edges.iter().all(|edge| edge.source.max(edge.target) < network.nodes.len()));
    }
    if !bytes.contains(&0) {
        let _ = (reslink_read::groups(&path), reslink_read::scored_links(&path));
    }
    std::fs::remove_file(&path).unwrap();
});
