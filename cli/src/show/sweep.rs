use reslink_job::sweep::{Metric, Point, Studied, Swept};
use reslink_write::sweep::{short, text};

/// Of each study's table on the screen.
const MOST_LINES: usize = 60;

pub(super) fn swept(swept: &Swept) -> String {
    swept.studies.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(study: &Studied) -> String {
    let mut metrics = study.shown();
    if let Some(at) = metrics.iter().position(|&metric| metric == Metric::FalseLinks) {
        metrics.insert(at + 1, Metric::ChanceFalseLinks);
    }
    let names =
        study.axes.iter().map(String::as_str).chain(["method"]).chain(metrics.iter().map(|metric| metric.name()));
    let row = |point: &Point| -> Vec<String> {
        let cell =
            |&metric: &Metric| match point.summary(metric).map(|summary| (summary.mean, summary.standard_error())) {
                Some((mean, Some(error))) if error > 0.0 => format!("{} ± {}", short(mean, 3), short(error, 2)),
                Some((mean, _)) => short(mean, 3),
                None => "-".to_owned(),
            };
        point.values.iter().map(text).chain([point.method.clone()]).chain(metrics.iter().map(cell)).collect()
    };
    let rows: Vec<Vec<String>> =
        [names.map(str::to_owned).collect()].into_iter().chain(study.points.iter().take(MOST_LINES).map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let repeats = study.points.first().map_or(0, |point| point.runs.len());
    let mut out = format!("{}: mean ± standard error, repeats: {repeats}\n", study.name);
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column)));
        out = out + cells.collect::<String>().trim_end() + "\n";
    }
    if study.points.len() > MOST_LINES {
        out += &format!("  and {} more in means.csv\n", study.points.len() - MOST_LINES);
    }
    out
}
