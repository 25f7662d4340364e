//! Columns of delayed values, none of which reaches across a seam.

use reslink_common::{Gaps, Matrix, Recording, Spread};
use reslink_numerics::vectors::{sum, sum_of};
use reslink_numerics::{PANEL, add_gram, map, view, view_mut, with_simd};
use serde::{Deserialize, Serialize};
use std::ops::{Deref, Range, RangeInclusive};

/// A variable, `lag` rows ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub variable: usize,
    pub lag: usize,
}

/// Every variable at the first lag, then every variable at the next.
pub(crate) fn terms(variables: &Range<usize>, lags: RangeInclusive<usize>) -> Vec<Term> {
    lags.flat_map(|lag| variables.clone().map(move |variable| Term { variable, lag })).collect()
}

/// The covariates from the predicted row back to `order` rows before it.
pub(crate) fn covariate_terms(recording: &Recording, order: usize) -> Vec<Term> {
    terms(&recording.covariates(), 1..=order + 1)
}

/// The depth of samples for `order` lags of the nodes and their [`covariate_terms`].
pub(crate) fn covariate_depth(recording: &Recording, order: usize) -> usize {
    order + usize::from(!recording.covariates().is_empty())
}

/// Rows that have some number of earlier ones, their depth, in their own segment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples {
    runs: Vec<Range<usize>>,
    /// For each run, the first row of its segment.
    origins: Vec<usize>,
    count: usize,
}

impl Samples {
    pub fn new(recording: &Recording, depth: usize) -> Self {
        Self::of_runs(recording.interior(depth, 0), depth)
    }

    /// Each of the `runs` has `depth` rows before it.
    pub fn of_runs(runs: impl IntoIterator<Item = Range<usize>>, depth: usize) -> Self {
        let mut samples = Self::default();
        runs.into_iter().for_each(|run| samples.push(run.start - depth, run));
        samples
    }

    fn push(&mut self, origin: usize, run: Range<usize>) {
        self.count += run.len();
        match self.runs.last_mut() {
            Some(last) if last.end == run.start && self.origins.last() == Some(&origin) => last.end = run.end,
            _ if run.is_empty() => {}
            _ => {
                self.runs.push(run);
                self.origins.push(origin);
            }
        }
    }

    fn with_origins(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.origins.iter().copied().zip(self.runs.iter().cloned())
    }

    /// Those in which none of `terms` was filled in.
    pub fn recorded(&self, gaps: &Gaps, terms: &[Term]) -> Self {
        let gappy: Vec<&Term> = terms.iter().filter(|term| gaps.in_variable(term.variable)).collect();
        if gappy.is_empty() {
            return self.clone();
        }
        let mut kept = Self::default();
        for (origin, run) in self.with_origins() {
            let is_filled = |row: usize, term: &Term| gaps.is_missing(term.variable, row - term.lag.min(row - origin));
            let rows = run.filter(|&row| !gappy.iter().any(|term| is_filled(row, term)));
            rows.for_each(|row| kept.push(origin, row..row + 1));
        }
        kept
    }

    /// Those in some ascending ranges of rows.
    pub fn within(&self, ranges: &[Range<usize>]) -> Self {
        let mut kept = Self::default();
        for (origin, run) in self.with_origins() {
            let first = ranges.partition_point(|range| range.end <= run.start);
            for range in ranges[first..].iter().take_while(|range| range.start < run.end) {
                kept.push(origin, range.start.max(run.start)..range.end.min(run.end));
            }
        }
        kept
    }

    pub fn filtered(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self::default();
        for (origin, run) in self.with_origins() {
            run.filter(|&row| is_kept(row)).for_each(|row| kept.push(origin, row..row + 1));
        }
        kept
    }

    /// How many samples each segment has, if it has any.
    pub fn segment_counts(&self) -> impl Iterator<Item = usize> {
        let mut runs = self.runs.iter();
        self.origins.chunk_by(usize::eq).map(move |same| runs.by_ref().take(same.len()).map(Range::len).sum())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// The same samples in parts of at most `size`. The last may be empty.
    pub fn parts(&self, size: usize) -> Vec<Self> {
        let (mut parts, mut part) = (Vec::new(), Self::default());
        for (origin, mut run) in self.with_origins() {
            while part.count + run.len() >= size {
                let end = run.start + size - part.count;
                part.push(origin, run.start..end);
                parts.push(std::mem::take(&mut part));
                run.start = end;
            }
            part.push(origin, run);
        }
        parts.push(part);
        parts
    }

    /// The sum of what `add` puts into a matrix of this shape, for a part of the samples at a time. Threads share the
    /// parts, unless the matrix is so wide that they share its products.
    pub fn sum_over_parts(&self, (height, width): (usize, usize), add: impl Fn(&mut Matrix, &Self) + Sync) -> Matrix {
        const PART_ROWS: usize = 1040;
        const PARTS_TOGETHER: usize = 16;
        const MOST_SUMS: usize = 64;
        let mut parts = self.parts(PART_ROWS);
        parts.truncate(self.count.div_ceil(PART_ROWS));
        let together = PARTS_TOGETHER.max(parts.len().div_ceil(if width > PANEL { 1 } else { MOST_SUMS }));
        let sums = map(parts.chunks(together), |some| {
            let mut sum = Matrix::zeros(height, width);
            some.iter().for_each(|part| add(&mut sum, part));
            sum
        });
        sums.into_iter().reduce(|sum, next| sum + next).unwrap_or_else(|| Matrix::zeros(height, width))
    }

    /// The mean products of all pairs of `terms`. A constant takes the place of the one at `intercept`.
    pub fn mean_products(&self, values: &Matrix, terms: &[Term], intercept: usize) -> Matrix {
        let mut products = self.sum_over_parts((terms.len(), terms.len()), |sum, part| {
            let mut block = part.columns(values, terms);
            block.column_mut(intercept).fill(1.0);
            add_gram(view_mut(sum), view(&block), 1.0 / self.count as f64);
        });
        products.fill_upper_triangle_with_lower_triangle();
        products
    }

    /// The variables `lag` rows before each sample, each standardised by its spread in all rows.
    pub fn variables(&self, recording: &Recording, spreads: &[Spread], lag: usize) -> Matrix {
        let (mut columns, mut own) = (Vec::with_capacity(self.count * spreads.len()), Vec::new());
        for (variable, spread) in spreads.iter().enumerate() {
            own.clear();
            self.extend(&mut own, recording.column(variable), lag);
            columns.extend(spread.standardise(&own));
        }
        Matrix::from_vec(self.count, spreads.len(), columns)
    }

    /// Appends `column` as it was `lag` rows before each sample. Past the depth, a segment's first row stands in for
    /// those that it lacks.
    pub fn extend<T: Copy>(&self, out: &mut Vec<T>, column: &[T], lag: usize) {
        for (origin, run) in self.with_origins() {
            let lacking = lag.saturating_sub(run.start - origin).min(run.len());
            out.extend(std::iter::repeat_n(column[origin], lacking));
            if lacking < run.len() {
                out.extend_from_slice(&column[run.start + lacking - lag..run.end - lag]);
            }
        }
    }

    /// A column for each term.
    pub fn columns(&self, values: &Matrix, terms: &[Term]) -> Matrix {
        let mut out = Vec::with_capacity(self.count * terms.len());
        for term in terms {
            self.extend(&mut out, &values.as_slice()[term.variable * values.nrows()..], term.lag);
        }
        Matrix::from_vec(self.count, terms.len(), out)
    }

    pub fn standardised(&self, values: &Matrix, terms: &[Term]) -> Matrix {
        standardise(self.columns(values, terms))
    }
}

/// Each column at mean 0 and deviation 1, or at 0 if it is constant. They must be of about that size already.
pub(crate) fn standardise(columns: Matrix) -> Matrix {
    Scaling::of([&columns]).apply(columns)
}

/// For each column, the mean and the factor that [`standardise`] it.
pub(crate) struct Scaling(Vec<(f64, f64)>);

impl Scaling {
    /// Of the matrix that has these `chunks` of rows.
    pub fn of(chunks: impl IntoIterator<Item = impl Deref<Target = Matrix>>) -> Self {
        const CONSTANT: f64 = 1e-24;
        // Each chunk's mean and squares about it are merged with those so far, so nothing cancels.
        let (mut before, mut moments) = (0.0, Vec::new());
        for chunk in chunks {
            let rows = chunk.nrows() as f64;
            moments.resize(chunk.ncols(), (0.0, 0.0));
            for ((mean, squares), column) in moments.iter_mut().zip(chunk.as_slice().chunks(chunk.nrows())) {
                let own = sum(column) / rows;
                let (shift, share) = (own - *mean, rows / (before + rows));
                *squares +=
                    sum_of(column, column, move |value, _| (value - own).powi(2)) + shift * shift * share * before;
                *mean += shift * share;
            }
            before += rows;
        }
        let factor = |variance: f64| if variance > CONSTANT { variance.sqrt().recip() } else { 0.0 };
        Self(moments.into_iter().map(|(mean, squares)| (mean, factor(squares / before))).collect())
    }

    pub fn apply(&self, mut columns: Matrix) -> Matrix {
        let rows = columns.nrows();
        with_simd(
            #[inline(always)]
            || {
                for (column, &(mean, factor)) in columns.as_mut_slice().chunks_mut(rows).zip(&self.0) {
                    column.iter_mut().for_each(|value| *value = (*value - mean) * factor);
                }
            },
        );
        columns
    }
}

/// The greatest depth up to `most` that costs at most a fifth of the samples, and leaves five of them for each
/// coefficient when every lag brings `width`.
pub(crate) fn affordable_depth(recording: &Recording, width: usize, most: usize) -> usize {
    let count = |depth: usize| recording.segments.iter().map(|s| s.rows.len().saturating_sub(depth)).sum::<usize>();
    let all = count(1);
    (2..=most).take_while(|&depth| 5 * count(depth) >= 4 * all && count(depth) >= 5 * width * depth).last().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use reslink_common::{Grouping, Series};

    #[test]
    fn lags_stay_inside_their_trial() {
        let values = Matrix::from_fn(9, 1, |row, _| row as f64);
        let series = Series { trial_starts: vec![0, 4, 5], ..Series::new(vec!["x".into()], values).unwrap() };
        let recording = Recording::new(&series, &Grouping::None.apply(&series.names).unwrap()).unwrap();
        let samples = Samples::new(&recording, 1);
        let at =
            |samples: &Samples, lag| samples.columns(&recording.values.view().into_owned(), &terms(&(0..1), lag..=lag));
        assert_eq!(at(&samples, 1).as_slice(), [0.0, 1.0, 2.0, 5.0, 6.0, 7.0]);
        assert_eq!(at(&samples, 2).as_slice(), [0.0, 0.0, 1.0, 5.0, 5.0, 6.0]);
        assert_eq!(at(&samples, 7).as_slice(), [0.0, 0.0, 0.0, 5.0, 5.0, 5.0]);
        let parts: Vec<Vec<f64>> = samples.parts(4).iter().map(|part| at(part, 0).as_slice().to_vec()).collect();
        assert_eq!(parts, [vec![1.0, 2.0, 3.0, 6.0], vec![7.0, 8.0]]);

        let mut gappy = recording.clone();
        gappy.values[(1, 0)] = f64::NAN;
        let kept = samples.recorded(&Gaps::of(&gappy), &terms(&(0..1), 0..=1));
        assert_eq!(at(&kept, 2).as_slice(), [1.0, 5.0, 5.0, 6.0]);
        assert_eq!(kept.segment_counts().collect::<Vec<_>>(), [1, 3]);
    }
}
