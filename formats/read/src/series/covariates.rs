//! Turns covariates that hold labels into indicator columns.

use super::labels::is_label;
use super::select::select;
use crate::error::{Problem, quote};
use reslink_common::{Matrix, Series};

/// Each level but one is a further condition in every model.
const MOST_LEVELS: usize = 32;

/// The series with numbers in place of labels, and the names of its covariates' columns.
pub(crate) fn encode(series: Series, lists: &[String]) -> Result<(Series, Vec<String>), Problem> {
    let Some(picks) = select(&series.names, lists, false)? else { return Ok((series, Vec::new())) };
    let mut columns = Vec::from_iter(picks.iter().map(|pick| pick.column));
    // As with nodes, no order of the file's or the user's changes the result.
    columns.sort_by_key(|&column| &series.names[column]);
    let (mut names, mut values, mut warnings) = (Vec::new(), Vec::new(), series.warnings.clone());
    for column in (0..series.names.len()).filter(|column| !columns.contains(column)) {
        names.push(series.names[column].clone());
        values.extend(series.column(column));
    }
    let first = names.len();
    for column in columns {
        let (name, cells) = (&series.names[column], series.column(column));
        if !cells.iter().copied().any(is_label) {
            names.push(name.clone());
            values.extend(cells);
            continue;
        }
        let levels = levels(name, cells)?;
        let mut sizes = [0; MOST_LEVELS];
        levels.iter().for_each(|&level| sizes[level] += 1);
        if let Some(row) = levels.iter().position(|&level| sizes[level] == 1) {
            warnings.push(format!("the label of {} in row {} occurs only once; is it misspelt?", quote(name), row + 1));
        }
        // The first level is the reference. If it is the only one, a constant column gets it reported.
        let count = levels.iter().max().map_or(0, |last| last + 1);
        for level in usize::from(count > 1)..count {
            names.push(if count > 2 { format!("{name}#{}", level + 1) } else { name.clone() });
            values.extend(levels.iter().map(|&own| f64::from(own == level)));
        }
    }
    let (covariates, values) = (names[first..].to_vec(), Matrix::from_vec(series.rows(), names.len(), values));
    let Series { names, values, .. } = Series::new(names, values)?;
    Ok((Series { names, values, warnings, ..series }, covariates))
}

/// Each row's level, in the order of first appearance. A blank is a level too: it often means that nothing happened.
fn levels(name: &str, cells: &[f64]) -> Result<Vec<usize>, Problem> {
    let mut seen = Vec::new();
    let level = |&cell: &f64| {
        let key = (cell.is_finite() || is_label(cell)).then_some(cell.to_bits());
        seen.extend((!seen.contains(&key)).then_some(key));
        seen.iter().take(MOST_LEVELS).position(|known| *known == key)
    };
    cells.iter().map(level).collect::<Option<_>>().ok_or_else(|| {
        Problem::unsuitable(format!(
            "the covariate {} has more than {MOST_LEVELS} different labels; merge some, or give it as numbers. \
             Labels of subjects or sessions belong in --trial-column",
            quote(name)
        ))
    })
}
