use crate::dependence::{Defect, find_defects};
use crate::{Error, Result};
use reslink_common::{Gaps, Group, Grouping, Matrix, Recording, Series, list_names};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// A result holds every ordered pair, so its size grows with the square of this.
pub const MOST_NODES: usize = 5_000;
const FEWEST_ROWS: usize = 10;

/// A series made ready for any method: grouped, cut at its seams, and rid of the columns that would break a test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dataset {
    /// The testable nodes, sorted by name. Its gaps are not filled.
    pub recording: Arc<Recording>,
    /// All nodes, in the order of the file.
    pub nodes: Vec<Group>,
    /// For each of `nodes`, why it is not in `recording`.
    pub untestable: Vec<Option<String>>,
    pub rows_read: usize,
    pub warnings: Vec<String>,
    /// BLAKE3 of the names, values and seams as read, so it is the same for any file format that holds them.
    pub digest: [u8; 32],
}

impl Dataset {
    pub fn new(series: &Series, grouping: &Grouping) -> Result<Self> {
        let mut nodes = grouping.apply(&series.names)?;
        if nodes.len() > MOST_NODES {
            return Err(Error::Unsuitable(format!("{} nodes are more than the limit of {MOST_NODES}", nodes.len())));
        }
        let mut dropped: HashMap<&str, String> = (series.names.iter().enumerate())
            .filter_map(|(column, name)| Some((name.as_str(), format!("{name} {}", no_signal(series.column(column))?))))
            .collect();
        let mut recording = record(series, &nodes, &dropped)?;
        let mut warnings = series.warnings.clone();
        // Of dependent columns the last in the file goes, which is the one that a user would see as the copy.
        let column_of: HashMap<&String, usize> = recording.variables.iter().zip(0..).collect();
        let (names, order): (Vec<&str>, Vec<usize>) =
            series.names.iter().filter_map(|name| Some((name.as_str(), *column_of.get(name)?))).unzip();
        let defects = find_defects(&without_gaps(&recording), &order);
        for (position, defect) in &defects {
            let name = names[*position];
            let reason = match defect {
                Defect::Constant => format!("{name} is constant in the rows used"),
                Defect::Follows(others) => {
                    let others = list_names(&others.iter().map(|&other| names[other]).collect::<Vec<_>>());
                    format!("{name} is a linear function of {others}, so their links cannot be told from its own")
                }
            };
            dropped.insert(name, reason);
        }
        if !defects.is_empty() {
            recording = record(series, &nodes, &dropped)?;
        }
        warnings.extend(left_out(series, &dropped).iter().map(|reason| format!("{reason}; it is left out")));
        if recording.rows() < series.rows() {
            warnings.push(format!("{} of {} rows are used; the rest are empty", recording.rows(), series.rows()));
        }
        if let missing @ 1.. = Gaps::of(&recording).count() {
            let cells = recording.values.len();
            warnings.push(format!("{missing} of {cells} cells are gaps; the column rows says what each link rests on"));
        }
        let place: HashMap<&String, usize> = series.names.iter().zip(0..).collect();
        nodes.sort_by_cached_key(|node| node.variables.iter().map(|variable| place[variable]).min());
        let reason = |node: &Group| {
            let reasons = node.variables.iter().map(|variable| dropped.get(variable.as_str()).map(String::as_str));
            Some(format!("untestable: {}", reasons.collect::<Option<Vec<_>>>()?.join("; ")))
        };
        let untestable = nodes.iter().map(reason).collect();
        let digest = digest(&recording, &nodes);
        Ok(Self { recording: recording.into(), nodes, untestable, rows_read: series.rows(), warnings, digest })
    }
}

/// An exact dependence shows only in complete rows. If there are too few of those, the gaps are filled.
fn without_gaps(recording: &Recording) -> Cow<'_, Recording> {
    let (gaps, variables) = (Gaps::of(recording), recording.variables.len());
    let gappy: Vec<usize> = (0..variables).filter(|&variable| gaps.in_variable(variable)).collect();
    if gappy.is_empty() {
        return Cow::Borrowed(recording);
    }
    let is_complete = |row: &usize| gappy.iter().all(|&variable| !gaps.is_missing(variable, *row));
    let (complete, mut whole): (Vec<usize>, _) =
        ((0..recording.rows()).filter(is_complete).collect(), recording.clone());
    if complete.len() >= (2 * variables).max(recording.rows() / 10) {
        whole.values = recording.values.select_rows(&complete);
    } else {
        gaps.fill(&mut whole);
    }
    Cow::Owned(whole)
}

fn digest(recording: &Recording, groups: &[Group]) -> [u8; 32] {
    let Recording { values, variables, nodes, segments, interval } = recording;
    digest_of(values, &(variables, nodes, segments, interval, groups))
}

/// BLAKE3 of some values, and of what describes them.
pub fn digest_of(values: &Matrix, description: &impl Serialize) -> [u8; 32] {
    let (mut hasher, mut bytes) = (blake3::Hasher::new(), Vec::new());
    // The values come first, since BLAKE3 is quick only on pieces that start at a round place.
    for chunk in values.as_slice().chunks(1 << 13) {
        bytes.clear();
        bytes.extend(chunk.iter().map(|value| value.to_le_bytes()));
        hasher.update(bytes.as_flattened());
    }
    hasher.update(&postcard::to_stdvec(description).expect("names and numbers have an encoding")).finalize().into()
}

fn no_signal(column: &[f64]) -> Option<&'static str> {
    let mut values = column.iter().filter(|value| value.is_finite());
    match values.next() {
        None => Some("has no values"),
        Some(first) => values.all(|value| value == first).then_some("is constant"),
    }
}

/// The reasons in the file's order.
fn left_out<'a>(series: &Series, dropped: &'a HashMap<&str, String>) -> Vec<&'a String> {
    series.names.iter().filter_map(|name| dropped.get(name.as_str())).collect()
}

fn record(series: &Series, nodes: &[Group], dropped: &HashMap<&str, String>) -> Result<Recording> {
    let mut kept = nodes.to_vec();
    kept.iter_mut().for_each(|node| node.variables.retain(|variable| !dropped.contains_key(variable.as_str())));
    kept.retain(|node| !node.variables.is_empty());
    let recording = Recording::new(series, &kept)?;
    if recording.rows() < FEWEST_ROWS {
        return Err(Error::TooShort { found: recording.rows(), needed: FEWEST_ROWS, purpose: "any analysis" });
    }
    if nodes.len() < 2 {
        return Err(Error::Unsuitable(format!("a link needs two nodes, and the series has {}", nodes.len())));
    }
    Ok(recording)
}
