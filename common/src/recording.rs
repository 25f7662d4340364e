use crate::{DataError, Group, Matrix, Series, Values};
use reslink_numerics::vectors::sum_of;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A stretch in which nothing was recorded is a seam if it has more rows than this.
const LONGEST_BRIDGED: usize = 10;

/// A series with a node's variables side by side, and its rows in segments without a seam.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Time by variable. NaN is a gap, until [`Gaps::fill`](crate::Gaps::fill) has been at it.
    pub values: Values,
    /// Those of the nodes, and then the covariates.
    pub variables: Vec<String>,
    pub nodes: Vec<Node>,
    /// Consecutive, and together all the rows. No lag, state or surrogate may cross from one into the next.
    pub segments: Vec<Segment>,
    /// The time between rows, where it is known.
    pub interval: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    /// Its columns of [`Recording::values`].
    pub variables: Range<usize>,
}

/// Rows that follow one another without a seam.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub rows: Range<usize>,
    pub trial: usize,
}

impl Recording {
    /// Takes the variables of `groups` from `series`, without the long stretches in which none of them was recorded.
    pub fn new(series: &Series, groups: &[Group]) -> Result<Self, DataError> {
        Self::with_covariates(series, groups, &[])
    }

    /// The same with further columns that belong to no node. They are still in step with the nodes, until
    /// [`advance_covariates`](Self::advance_covariates).
    pub fn with_covariates(series: &Series, groups: &[Group], covariates: &[String]) -> Result<Self, DataError> {
        let variables = Vec::from_iter(groups.iter().flat_map(|group| &group.variables).chain(covariates).cloned());
        let columns: Vec<&[f64]> =
            variables.iter().map(|name| Ok(series.column(series.position(name)?))).collect::<Result<_, _>>()?;
        let kept = kept_rows(series, &columns[..columns.len() - covariates.len()]);
        let segments = segments(series, &kept);
        let rows = segments.last().map_or(0, |segment| segment.rows.end);
        let mut values = Vec::with_capacity(rows * columns.len());
        let runs: Vec<&[bool]> = kept.chunk_by(|a, b| a == b).collect();
        for mut column in columns.iter().copied() {
            for run in &runs {
                let piece = column.split_off(..run.len()).filter(|_| run[0]);
                values.extend(
                    piece.unwrap_or_default().iter().map(|&value| if value.is_finite() { value } else { f64::NAN }),
                );
            }
        }
        let mut end = 0;
        let nodes = groups.iter().map(|group| {
            end += group.variables.len();
            Node { name: group.name.clone(), variables: end - group.variables.len()..end }
        });
        let values = Matrix::from_vec(rows, columns.len(), values).into();
        Ok(Self { values, variables, nodes: nodes.collect(), segments, interval: series.interval })
    }

    /// The same with other values.
    pub fn with_values(&self, values: impl Into<Values>) -> Self {
        let (variables, nodes, segments) = (self.variables.clone(), self.nodes.clone(), self.segments.clone());
        Self { values: values.into(), variables, nodes, segments, interval: self.interval }
    }

    /// For each row, which one it is in the `series` that this was made of.
    pub fn origins(&self, series: &Series) -> Vec<usize> {
        let places = self.variables[..self.covariates().start].iter().filter_map(|name| series.position(name).ok());
        let kept = kept_rows(series, &Vec::from_iter(places.map(|place| series.column(place))));
        (0..kept.len()).filter(|&row| kept[row]).collect()
    }

    pub fn rows(&self) -> usize {
        self.values.shape().0
    }

    pub fn column(&self, variable: usize) -> &[f64] {
        &self.values.as_slice()[variable * self.rows()..][..self.rows()]
    }

    /// The variables that belong to no node. Methods condition on them, and never test them. They run one row ahead,
    /// so that at lag 1 they are what was measured in the predicted row.
    pub fn covariates(&self) -> Range<usize> {
        self.nodes.last().map_or(0, |node| node.variables.end)..self.variables.len()
    }

    /// Moves the covariates one row ahead. That leaves a gap in the last row of each segment, which predicts nothing.
    pub fn advance_covariates(&mut self) {
        let (rows, first) = (self.rows(), self.covariates().start);
        for column in self.values.as_mut_slice().chunks_mut(rows.max(1)).skip(first) {
            for Segment { rows, .. } in &self.segments {
                column[rows.start] = f64::NAN;
                column[rows.clone()].rotate_left(1);
            }
        }
    }

    /// Ordered pairs of different nodes.
    pub fn link_count(&self) -> usize {
        self.nodes.len() * self.nodes.len().saturating_sub(1)
    }

    /// The rows that have `before` earlier rows and `after` later ones in their own segment, as non-empty runs.
    pub fn interior(&self, before: usize, after: usize) -> Vec<Range<usize>> {
        let trim =
            |segment: &Segment| segment.rows.start.saturating_add(before)..segment.rows.end.saturating_sub(after);
        self.segments.iter().map(trim).filter(|rows| !rows.is_empty()).collect()
    }

    /// The values with each variable at mean 0 and population deviation 1. A constant variable becomes 0.
    pub fn standardised(&self) -> Matrix {
        let mut values = Vec::with_capacity(self.values.as_slice().len());
        (0..)
            .zip(self.spreads())
            .for_each(|(variable, spread)| values.extend(spread.standardise(self.column(variable))));
        Matrix::from_vec(self.rows(), self.variables.len(), values)
    }

    /// For each variable.
    pub fn spreads(&self) -> Vec<Spread> {
        reslink_numerics::map(0..self.variables.len(), |variable| Spread::of(self.column(variable)))
    }

    pub fn standardised_column(&self, variable: usize) -> Vec<f64> {
        Spread::of(self.column(variable)).standardise(self.column(variable)).collect()
    }

    /// The place of a variable's node. For a covariate it is one past the last.
    pub fn node_of(&self, variable: usize) -> usize {
        self.nodes.partition_point(|node| node.variables.end <= variable)
    }

    /// A variable's population deviation.
    pub fn deviation(&self, variable: usize) -> f64 {
        let spread = Spread::of(self.column(variable));
        spread.deviation / spread.unit
    }
}

/// The moments of `(value - origin) * unit`. That keeps the digits of a signal that an offset dwarfs, and the squares
/// of huge and tiny values in range.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spread {
    origin: f64,
    unit: f64,
    mean: f64,
    deviation: f64,
}

impl Spread {
    pub fn of(column: &[f64]) -> Self {
        let (origin, count) = (column.first().copied().unwrap_or_default(), column.len() as f64);
        let unit =
            (sum_of(column, column, move |value, _| (value - origin).abs()) / count).max(f64::MIN_POSITIVE).recip();
        let mean = sum_of(column, column, move |value, _| (value - origin) * unit) / count;
        let variance = sum_of(column, column, move |value, _| ((value - origin) * unit - mean).powi(2)) / count;
        Self { origin, unit, mean, deviation: variance.sqrt() }
    }

    pub fn standardise(self, values: &[f64]) -> impl Iterator<Item = f64> {
        let Self { origin, unit, mean, deviation } = self;
        let gain = if deviation > 0.0 { deviation.recip() } else { 0.0 };
        values.iter().map(move |value| ((value - origin) * unit - mean) * gain)
    }
}

fn kept_rows(series: &Series, columns: &[&[f64]]) -> Vec<bool> {
    let mut kept = Vec::from_iter((0..series.rows()).map(|row| columns.iter().any(|column| column[row].is_finite())));
    let is_seam = |row: usize| row == series.rows() || series.trial_starts.binary_search(&row).is_ok();
    let mut start = 0;
    for run in kept.chunk_by_mut(|a, b| a == b) {
        if !run[0] && run.len() <= LONGEST_BRIDGED && !(start..=start + run.len()).any(is_seam) {
            run.fill(true);
        }
        start += run.len();
    }
    kept
}

fn segments(series: &Series, is_kept: &[bool]) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for (kept, row) in (0..is_kept.len()).filter(|&row| is_kept[row]).enumerate() {
        let trial = series.trial_starts.partition_point(|&start| start <= row).saturating_sub(1);
        match segments.last_mut() {
            Some(last) if last.trial == trial && is_kept[row - 1] && series.jumps.binary_search(&row).is_err() => {
                last.rows.end += 1;
            }
            _ => segments.push(Segment { rows: kept..kept + 1, trial }),
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Grouping;

    fn recording(series: &Series) -> Recording {
        Recording::new(series, &Grouping::None.apply(&series.names).unwrap()).unwrap()
    }

    #[test]
    fn trials_jumps_and_long_blanks_cut_segments() {
        let is_missing = |row, column| (row, column) == (1, 1) || [2, 5].contains(&row) || (10..21).contains(&row);
        let values = Matrix::from_fn(23, 2, |row, column| if is_missing(row, column) { f64::NAN } else { row as f64 });
        let series = Series::new(vec!["a".into(), "b".into()], values).unwrap();
        let recording = recording(&Series { trial_starts: vec![0, 5], jumps: vec![8], ..series });
        let segments: Vec<_> = recording.segments.iter().map(|s| (s.rows.clone(), s.trial)).collect();
        assert_eq!(segments, [(0..5, 0), (5..7, 1), (7..9, 1), (9..11, 1)]);
        assert_eq!(recording.column(0)[3..], [3.0, 4.0, 6.0, 7.0, 8.0, 9.0, 21.0, 22.0]);
        assert_eq!(recording.interior(1, 1).into_iter().flatten().collect::<Vec<_>>(), [1, 2, 3]);
    }

    #[test]
    fn standardising_ignores_scale_and_offset() {
        let moved = |x: f64, column| [x, x * 1e-200, x * 1e200, x + 1e9][column];
        let values = Matrix::from_fn(4, 4, |row, column| moved([1.0, 1.0, 3.0, 3.0][row], column));
        let series = Series::new(["a", "b", "c", "d"].map(String::from).into(), values).unwrap();
        for column in recording(&series).standardised().column_iter() {
            assert!(column.iter().zip([-1.0, -1.0, 1.0, 1.0]).all(|(found, wanted)| (found - wanted).abs() < 1e-12));
        }
    }
}
