//! The regression in one set of rows.

use super::Refit;
use crate::lagged::{Samples, Term, standardise, terms};
use crate::linear::{Basis, Persistence, columns};
use crate::questions::asked::FEWEST_ROWS;
use crate::significance::Measurement;
use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, sum};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

/// With so many trials, the mean course of a trial is taken out of each set of rows.
const MANY_TRIALS: usize = 8;
/// A term of which the others leave less than this share has no slope of its own.
const DEPENDENT: f64 = 1e-10;
const TERMS_AT_ONCE: usize = 32;

/// A series that is louder in some rows may have been driven harder, or recorded with a higher gain. Each of the two
/// slopes is blind to one of these, and so a link has changed only if both have.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::questions) struct Slopes {
    /// In the deviations of all rows, and with the nonlinear effects that all rows show held fixed.
    pub common: Measurement,
    /// In the deviations of these rows.
    pub own: Measurement,
    pub rows: usize,
}

impl Refit {
    /// Of each of the `tried` terms in one set of rows, given those that are `held`.
    pub(super) fn slopes(
        &self,
        samples: &Samples,
        outcomes: &Matrix,
        held: &[Term],
        tried: &[Term],
    ) -> Vec<Option<Slopes>> {
        let rows = samples.count();
        if rows < FEWEST_ROWS {
            return vec![None; tried.len()];
        }
        let (positions, spent) = self.positions(samples);
        let prepared = |values: &Matrix, terms: &[Term]| less_means(samples.columns(values, terms), &positions);
        let outcomes = prepared(outcomes, &terms(&(0..2), 0..=0));
        let basis = Basis::new(standardise(prepared(self.values(), held)).into());
        let (dual, residuals) = (basis.dual(1.0).to_matrix(), basis.residual(outcomes.clone().into()).to_matrix());
        let leverage = (spent + basis.rank()) as f64 / rows as f64;
        let [y, linear, y_left, linear_left] = [(&outcomes, 0), (&outcomes, 1), (&residuals, 0), (&residuals, 1)]
            .map(|(matrix, column)| &matrix.as_slice()[column * rows..][..rows]);
        let measure = |x: &[f64], partial: &[f64]| {
            let (size, x_size, y_size) = (dot(partial, partial), dot(x, x), dot(y, y));
            if size <= DEPENDENT * x_size {
                return None;
            }
            let common = Measurement::slope(partial, linear_left, leverage)?;
            let slope = dot(partial, y) / size;
            // The two deviations are estimated too.
            let share = |of: &[f64], whole: f64| dot(of, of) / whole;
            let of_deviations =
                |block: Range<usize>| slope * (share(&x[block.clone()], x_size) - share(&y[block], y_size)) / 2.0;
            let own =
                Measurement { value: slope, ..Measurement::slope_with(partial, y_left, leverage, of_deviations)? };
            let common = Measurement { value: dot(partial, linear) / size, ..common };
            (y_size > 0.0).then(|| Slopes { common, own: own.times((x_size / y_size).sqrt()), rows })
        };
        // Slow series resemble each other by chance, and the more so the fewer the rows.
        let persistence = self.persistence.get_or_init(|| Persistence::new(&self.study.recording));
        let model = BTreeSet::from_iter(held.iter().map(|term| term.variable));
        let widened = |slopes: Slopes, &Term { variable, .. }: &Term| {
            let model = model.iter().copied().filter(|&other| other != variable).chain([variable]);
            let factor = persistence.inflation(&(variable..variable + 1), model, rows).sqrt();
            let [common, own] =
                [slopes.common, slopes.own].map(|slope| Measurement { error: factor * slope.error, ..slope });
            Slopes { common, own, rows }
        };
        let mut found = Vec::new();
        for several in tried.chunks(TERMS_AT_ONCE) {
            let sources = prepared(self.values(), several);
            let mut partials = basis.residual(sources.clone().into()).to_matrix();
            for (at, term) in several.iter().enumerate() {
                if let Some(dual) = held.iter().position(|other| other == term).map(|place| dual.column(place)) {
                    let deviation = sources.column(at).norm() / (rows as f64).sqrt();
                    partials.set_column(at, &(dual * (deviation / dual.norm_squared())));
                }
            }
            let measured = columns(&sources).zip(columns(&partials)).map(|(x, partial)| measure(x, partial));
            found.extend(measured.zip(several).map(|(slopes, term)| Some(widened(slopes?, term))));
        }
        found
    }

    /// For each sample, the place in the trial whose mean is taken from it, and how many such means there are. Two
    /// conditions may evoke different responses, which drive all nodes alike.
    fn positions(&self, samples: &Samples) -> (Vec<usize>, usize) {
        let trials = self.study.recording.segments.chunk_by(|a, b| a.trial == b.trial);
        let starts = Vec::from_iter(trials.map(|trial| trial[0].rows.start));
        let position = |row: usize| row - starts[starts.partition_point(|&start| start <= row) - 1];
        let mut positions = Vec::from_iter(samples.runs().iter().cloned().flatten().map(position));
        let mut distinct = positions.clone();
        distinct.sort_unstable();
        distinct.dedup();
        if MANY_TRIALS * distinct.len() > positions.len() {
            return (vec![0; positions.len()], 1);
        }
        positions.iter_mut().for_each(|position| *position -= distinct[0]);
        (positions, distinct.len())
    }
}

/// Each column less its mean over the rows of the same group.
fn less_means(mut values: Matrix, groups: &[usize]) -> Matrix {
    let mut sizes = vec![0.0; groups.iter().max().map_or(0, |last| last + 1)];
    groups.iter().for_each(|&group| sizes[group] += 1.0);
    for column in values.as_mut_slice().chunks_mut(groups.len()) {
        if sizes.len() == 1 {
            let mean = sum(column) / sizes[0];
            column.iter_mut().for_each(|value| *value -= mean);
            continue;
        }
        let mut means = vec![0.0; sizes.len()];
        column.iter().zip(groups).for_each(|(value, &group)| means[group] += value);
        means.iter_mut().zip(&sizes).for_each(|(mean, size)| *mean /= size);
        column.iter_mut().zip(groups).for_each(|(value, &group)| *value -= means[group]);
    }
    values
}
