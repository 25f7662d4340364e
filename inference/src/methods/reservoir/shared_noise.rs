//! Noise that moves all variables within a row. It shows as the first principal component of their innovations.

use super::constants::CONSTANTS;
use crate::linear::{combinations, inner, innovations};
use reslink_common::{Matrix, Recording};
use reslink_numerics::vectors::subtract;
use std::ops::Range;

/// With fewer, shared noise cannot be told from a fast link or two.
const FEWEST_VARIABLES: usize = 4;
/// A component that counts is far larger than the next, and so is found quickly.
const POWER_STEPS: usize = 12;

pub(super) struct SharedNoise {
    /// Row by variable: each one's part in the component.
    parts: Matrix,
    sum: Vec<f64>,
}

impl SharedNoise {
    /// The innovations are what so many `lags` leave.
    pub fn find(recording: &Recording, lags: usize) -> Option<Self> {
        let (rows, variables) = recording.values.shape();
        if variables < FEWEST_VARIABLES {
            return None;
        }
        let mut parts = Matrix::zeros(rows, variables);
        for (variable, mut part) in parts.column_iter_mut().enumerate() {
            part.copy_from_slice(&innovations(&recording.standardised_column(variable), &recording.segments, lags, 1));
            part.try_normalize_mut(0.0);
        }
        let mut loadings = Matrix::from_fn(variables, 1, |variable, _| 1.0 + (variable as f64).sin());
        for _ in 0..POWER_STEPS {
            loadings = inner(&parts, &combinations(&parts, &loadings));
            loadings.try_normalize_mut(0.0)?;
        }
        let sum = combinations(&parts, &loadings);
        parts.column_iter_mut().zip(&loadings).for_each(|(mut part, &loading)| part *= loading);
        let correlation = (sum.norm_squared() - 1.0) / (variables - 1) as f64;
        (correlation >= CONSTANTS.shared_correlation).then(|| Self { parts, sum: sum.data.into() })
    }

    /// Its present value, as the variables outside `node` show it.
    pub fn outside(&self, node: &Range<usize>) -> Vec<f64> {
        let mut others = self.sum.clone();
        node.clone().for_each(|variable| subtract(&mut others, 1.0, self.parts.column(variable).as_slice()));
        others
    }
}
