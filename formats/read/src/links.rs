//! Tables of scored links, ours or another tool's.

use crate::cell::number::Value;
use crate::error::{Problem, quote};
use crate::network::List;
use crate::table::{Row, key};

/// One row of a table of scored links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScoredLink {
    pub source: String,
    pub target: String,
    /// Higher is likelier. A table that has only p-values gives their negatives.
    pub score: Option<f64>,
    pub significant: Option<bool>,
}

const SCORE: [&str; 9] =
    ["score", "weight", "importance", "edgeweight", "confidence", "te", "statistic", "value", "probability"];
const P_VALUE: [&str; 6] = ["p", "pvalue", "pval", "q", "qvalue", "padj"];

pub(crate) fn from_rows(rows: &[Row]) -> Result<Vec<ScoredLink>, Problem> {
    let list = List::headed(rows).unwrap_or_else(|| List::bare(rows));
    let has_third = list.header.is_none()
        && list.rows.first().is_some_and(|row| row.width() == 3 && Value::of(row.cell(2), None).is_number());
    let higher = list.find(&SCORE).or(has_third.then_some(2)).map(|column| (column, 1.0));
    let Some((column, sign)) = higher.or_else(|| list.find(&P_VALUE).map(|column| (column, -1.0))) else {
        return Err(Problem::unsuitable("a table of links needs the columns source, target, and score, weight or p"));
    };
    let (mark, significant) = (list.mark(&[Some(column)]), list.find(&["significant"]));
    let link = |row: &&Row| {
        let (source, target) = list.ends(row)?;
        let score = match Value::of(row.cell(column), mark) {
            Value::Doubtful => {
                return Err(Problem::line(
                    row.line,
                    format!(
                        "the comma in {} may mark decimals or thousands; write it with a point",
                        quote(row.cell(column))
                    ),
                ));
            }
            // An infinite statistic is the best of scores, not a missing one.
            Value::Gap => row
                .cell(column)
                .parse::<f64>()
                .ok()
                .filter(|score| score.is_infinite())
                .map(|score| score.clamp(f64::MIN, f64::MAX)),
            _ => row.number(column, mark, "")?,
        };
        let significant = significant.map(|column| verdict(row, column)).transpose()?.flatten();
        Ok(ScoredLink {
            source: source.into(),
            target: target.into(),
            score: score.map(|score| sign * score),
            significant,
        })
    };
    list.rows.iter().map(link).collect()
}

pub(crate) fn pairs(rows: &[Row]) -> Result<Vec<(String, String)>, Problem> {
    let list = List::headed(rows).unwrap_or_else(|| List::bare(rows));
    if list.header.is_none() && list.rows.is_empty() {
        return Err(Problem::unsuitable("there are no pairs; they need the columns source and target"));
    }
    list.rows.iter().map(|row| list.ends(row).map(|(source, target)| (source.to_owned(), target.to_owned()))).collect()
}

fn verdict(row: &Row, column: usize) -> Result<Option<bool>, Problem> {
    match key(row.cell(column)).as_str() {
        "yes" | "y" | "t" => Ok(Some(true)),
        "no" | "n" | "f" => Ok(Some(false)),
        _ => match Value::of(row.cell(column), None) {
            Value::Number(number) => Ok(Some(number != 0.0)),
            Value::Gap => Ok(None),
            _ => Err(Problem::line(row.line, format!("{} is neither true nor false", quote(row.cell(column))))),
        },
    }
}
