//! How much too large a regression's statistics are on persistent series.
//!
//! Slow series resemble one another by chance, as in a spurious regression. The squared t statistic of a source's
//! level then has a mean above 1, which rises with the memories of the model's series to about 2 for random walks.
//! Dividing by that mean costs at most half the evidence for a link. Lag augmentation would cost nearly all.

use reslink_common::Recording;
use reslink_numerics::vectors::sum_of;
use std::ops::Range;

/// Up to this memory, series are ordinary and their tests are left alone.
const SHORT_MEMORY: f64 = 5.0;
/// Both are fitted to independent AR(1) series: how many more times the source's own memory counts, and the limit.
const SOURCE_WEIGHT: f64 = 3.0;
const LARGEST_INFLATION: f64 = 2.0;

/// Each variable's memory in rows: 1 / (1 - r), where r is its autocorrelation at lag 1.
pub(crate) struct Persistence(Vec<f64>);

impl Persistence {
    pub fn new(recording: &Recording) -> Self {
        let runs = recording.interior(1, 0);
        let steps: usize = runs.iter().map(Range::len).sum();
        let memory = |variable| {
            let column = recording.standardised_column(variable);
            let squares = |run: &Range<usize>| {
                sum_of(&column[run.start - 1..run.end - 1], &column[run.clone()], |before, now| (now - before).powi(2))
            };
            2.0 * steps as f64 / runs.iter().map(squares).sum::<f64>().max(f64::EPSILON)
        };
        Self((0..recording.variables.len()).map(memory).collect())
    }

    pub fn longest_memory(&self, variables: Range<usize>) -> f64 {
        self.0[variables].iter().copied().fold(1.0, f64::max)
    }

    /// For a `source` in a regression on `rows` samples, whose `model` has these variables, the source's among them.
    pub fn inflation(&self, source: &Range<usize>, model: impl Iterator<Item = usize>, rows: usize) -> f64 {
        let own = self.longest_memory(source.clone());
        if own <= SHORT_MEMORY {
            return 1.0;
        }
        // Degrees of freedom already allow for a memory of one row.
        let shared: f64 = model.map(|variable| self.0[variable].clamp(1.0, own) - 1.0).sum();
        (1.0 + (shared + SOURCE_WEIGHT * (own - 1.0)) / rows as f64).min(LARGEST_INFLATION)
    }
}
