use crate::{Error, Result};
use reslink_common::{Matrix, Recording};
use std::ops::Range;

pub(super) const FEWEST: usize = 20;

/// The rows whose states are fitted, and what each state predicts. Samples are numbered through all segments.
///
/// An *output* is one variable at one horizon, numbered `variable * horizons + horizon`, so a node's are adjacent.
pub(super) struct Samples {
    /// The fitted rows of each segment. Its reservoir starts from rest `washout` rows earlier.
    pub runs: Vec<Range<usize>>,
    pub washout: usize,
    pub horizons: Vec<usize>,
    /// The outputs of the nodes. Those of the covariates follow, and only make the Jacobian square.
    pub node_outputs: usize,
    /// The samples over which the Jacobian is averaged.
    pub window: Range<usize>,
}

impl Samples {
    /// `horizons` is ascending. A `window` of 0 means all.
    pub fn new(recording: &Recording, horizons: Vec<usize>, washout: usize, window: usize) -> Result<Self> {
        let runs = recording.interior(washout, horizons[horizons.len() - 1]);
        let count: usize = runs.iter().map(Range::len).sum();
        if count < FEWEST {
            return Err(Error::TooShort { found: count, needed: FEWEST, purpose: "a reservoir's readout" });
        }
        let first = if window == 0 { 0 } else { count.saturating_sub(window) };
        let node_outputs = recording.covariates().start * horizons.len();
        Ok(Self { runs, washout, horizons, node_outputs, window: first..count })
    }

    pub fn count(&self) -> usize {
        self.window.end
    }

    /// The row of each sample's input.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().cloned().flatten()
    }

    pub fn outputs_of(&self, variables: &Range<usize>) -> Range<usize> {
        variables.start * self.horizons.len()..variables.end * self.horizons.len()
    }

    /// Sample by output, from `inputs`, which is variable by time.
    pub fn targets(&self, inputs: &Matrix) -> Matrix {
        let (rows, horizons): (Vec<usize>, _) = (self.rows().collect(), self.horizons.len());
        let mut targets = Matrix::zeros(rows.len(), inputs.nrows() * horizons);
        for (sample, row) in rows.into_iter().enumerate() {
            for output in 0..targets.ncols() {
                targets[(sample, output)] = inputs[(output / horizons, row + self.horizons[output % horizons])];
            }
        }
        targets
    }
}
