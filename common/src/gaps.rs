//! Cells without a value.

use crate::recording::Recording;

/// Which cells of a recording are missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gaps {
    /// For each variable, a flag for each row, or none at all if it has no gap.
    missing: Vec<Vec<bool>>,
}

impl Gaps {
    /// The cells that hold NaN.
    pub fn of(recording: &Recording) -> Self {
        let flags = |column: &[f64]| match column.iter().fold(false, |any, value| any | value.is_nan()) {
            true => column.iter().map(|value| value.is_nan()).collect(),
            false => Vec::new(),
        };
        Self { missing: (0..recording.variables.len()).map(|variable| flags(recording.column(variable))).collect() }
    }

    pub fn is_missing(&self, variable: usize, row: usize) -> bool {
        self.missing.get(variable).and_then(|flags| flags.get(row)) == Some(&true)
    }

    pub fn in_variable(&self, variable: usize) -> bool {
        self.missing.get(variable).is_some_and(|flags| !flags.is_empty())
    }

    pub fn count(&self) -> usize {
        self.missing.iter().flatten().filter(|&&missing| missing).count()
    }

    /// Puts a forecast from the variable's own past into each gap. Interpolation would be closer, but it carries later
    /// values back in time, and so makes effects seem to precede their causes.
    pub fn fill(&self, recording: &mut Recording) {
        let (rows, Recording { values, segments, .. }) = (recording.rows(), recording);
        for (column, missing) in values.as_mut_slice().chunks_mut(rows.max(1)).zip(&self.missing) {
            let known = || column.iter().zip(missing).filter(|(_, missing)| !**missing).map(|(value, _)| *value);
            let Some(first) = known().next() else { continue };
            let mean = first + known().map(|value| value - first).sum::<f64>() / known().count() as f64;
            let scale = known().fold(f64::MIN_POSITIVE, |most, value| most.max((value - mean).abs()));
            let (mut shared, mut total) = (0.0, f64::MIN_POSITIVE);
            for row in segments.iter().flat_map(|segment| segment.rows.clone().skip(1)) {
                if !missing[row] && !missing[row - 1] {
                    let [now, before] = [row, row - 1].map(|row| (column[row] - mean) / scale);
                    (shared, total) = (shared + now * before, total + (now * now + before * before) / 2.0);
                }
            }
            // Whole numbers may be symbols, and a forecast must then be one too.
            let whole = known().all(|value| value.fract() == 0.0);
            for segment in segments.iter() {
                let mut forecast = mean;
                for row in segment.rows.clone() {
                    forecast = if missing[row] { mean + shared / total * (forecast - mean) } else { column[row] };
                    column[row] = if whole { forecast.round() } else { forecast };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Grouping, Matrix, Series};

    #[test]
    fn a_gap_fades_from_the_last_value_to_the_mean() {
        let value = |row: usize, column| match (column, row) {
            (0, 0 | 1003..1100) => f64::NAN,
            _ => 5.0 + (row as f64).cos(),
        };
        let series = Series::new(vec!["a".into(), "b".into()], Matrix::from_fn(4000, 2, value)).unwrap();
        let mut recording = Recording::new(&series, &Grouping::None.apply(&series.names).unwrap()).unwrap();
        let gaps = Gaps::of(&recording);
        gaps.fill(&mut recording);
        assert_eq!((gaps.count(), gaps.in_variable(1), recording.column(1)), (98, false, series.column(1)));
        // A cosine's autocorrelation at lag 1 is the cosine of its step.
        for (row, wanted) in
            [(0, 0.0), (1003, 1002f64.cos() * 1f64.cos()), (1004, 1002f64.cos() * 1f64.cos().powi(2)), (1099, 0.0)]
        {
            assert!((recording.column(0)[row] - 5.0 - wanted).abs() < 2e-3, "row {row}");
        }
    }
}
