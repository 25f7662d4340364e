//! The pieces that a target's model is built from.

use super::features::Features;
use reslink_numerics::with_simd;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Added to the diagonal of unit-length columns, so that copies and empty columns do no harm.
pub(super) const JITTER: f64 = 1e-12;

/// Some features of one variable, `lag` rows before the predicted one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Factor {
    pub variable: usize,
    pub lag: usize,
    pub features: Range<usize>,
    /// If above 1, the features pass through leaky units that remember about this many rows.
    pub span: usize,
}

/// A factor's features, or their products with those of a second. It enters and leaves a model whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term(pub Factor, pub Option<Factor>);

impl Factor {
    pub fn new(variable: usize, lag: usize, features: Range<usize>) -> Self {
        Self { variable, lag, features, span: 1 }
    }

    /// The product, which is the same term whichever factor comes first.
    pub fn times(self, other: Self) -> Term {
        if self.variable < other.variable { Term(self, Some(other)) } else { Term(other, Some(self)) }
    }

    /// Multiplies `column` by one feature, and zeroes the rows from which the lag would cross a seam.
    pub fn scale(&self, column: &mut [f64], feature: usize, features: &Features, age: &[usize]) {
        let (early, rest) = column.split_at_mut(self.lag);
        early.fill(0.0);
        let rows = rest.iter_mut().zip(features.column(self.variable, feature)).zip(&age[self.lag..]);
        let values = rows.map(|((entry, &value), &age)| (entry, f64::from(value), age >= self.lag));
        if self.span == 1 {
            return with_simd(
                #[inline(always)]
                || {
                    for (entry, value, within) in values {
                        *entry *= if within { value } else { 0.0 };
                    }
                },
            );
        }
        let (mut state, kept) = (0.0, 1.0 - (self.span as f64).recip());
        for (entry, value, within) in values {
            state = if within { kept * state + value } else { 0.0 };
            *entry *= state;
        }
    }
}

impl Term {
    pub fn new(variable: usize, lag: usize, features: Range<usize>) -> Self {
        Self(Factor::new(variable, lag, features), None)
    }

    pub fn factors(&self) -> impl Iterator<Item = &Factor> {
        [&self.0].into_iter().chain(&self.1)
    }

    pub fn width(&self) -> usize {
        self.factors().map(|factor| factor.features.len()).product()
    }

    /// Its factor among `variables`, if it has one.
    pub fn factor_in(&self, variables: &Range<usize>) -> Option<&Factor> {
        self.factors().find(|factor| variables.contains(&factor.variable))
    }

    /// Appends its columns, each row times its weight.
    pub fn append_to(&self, columns: &mut Vec<f64>, weights: &[f64], features: &Features, age: &[usize]) {
        for index in 0..self.width() {
            let (start, mut rest) = (columns.len(), index);
            columns.extend_from_slice(weights);
            for factor in self.factors() {
                let feature = factor.features.start + rest % factor.features.len();
                factor.scale(&mut columns[start..], feature, features, age);
                rest /= factor.features.len();
            }
        }
    }
}

/// The kinds of effect that a source is tested for. Each includes the source's latest value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Effect {
    Linear,
    /// Through the other near lags.
    Lagged,
    Bent,
    /// In proportion to the target's level.
    Scaled,
    /// Depending on the target's state in any smooth way.
    Gated,
    /// In proportion to the level of another parent.
    Joint,
}

impl Effect {
    pub const ALL: [Self; 6] = [Self::Linear, Self::Lagged, Self::Bent, Self::Scaled, Self::Gated, Self::Joint];
}
