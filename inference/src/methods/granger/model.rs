//! The regression of one target, from which each source's contrast follows without another fit.

use super::contrast::{Added, Contrast};
use crate::lagged::Term;
use crate::linear::{Basis, Tall, Whitening};
use reslink_common::Matrix;
use reslink_numerics::view;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

/// The lags of every variable, factorised once for all conditional tests.
pub(super) struct Shared {
    basis: Basis,
    /// Its columns for a source span what that source adds to all the others.
    dual: Tall,
    /// The column of each variable and lag.
    places: HashMap<(usize, usize), usize>,
    /// By the place of its first term: what a source adds, for the targets that have no columns of their own.
    added: Vec<OnceLock<Added>>,
    /// What the lags leave of some variables, the first of which has this place.
    residuals: (usize, Tall),
}

impl Shared {
    /// It serves the `targets`, which are variables.
    pub fn new(columns: impl Fn(&[Term]) -> Tall, terms: Vec<Term>, targets: &Range<usize>) -> Self {
        let basis = Basis::new(columns(&terms));
        let places = terms.iter().map(|term| (term.variable, term.lag)).zip(0..).collect();
        let residuals = basis.residual(columns(&crate::lagged::terms(targets, 0..=0))).held();
        // This length brings the columns to the size that `Basis` expects.
        let (dual, added) =
            (basis.dual(residuals.rows() as f64).held(), terms.iter().map(|_| OnceLock::new()).collect());
        Self { basis, dual, places, added, residuals: (targets.start, residuals) }
    }
}

/// A target, regressed on the shared lags if there are any, and on further columns of its own.
pub(super) struct Model<'a> {
    shared: Option<&'a Shared>,
    own: Basis,
    /// Own direction by shared lag: what takes a lag's dual to the one that is orthogonal to the own columns too.
    overlaps: Matrix,
    target: Tall,
    residual: Tall,
    /// Of the residual.
    squares: Matrix,
}

impl<'a> Model<'a> {
    /// `first` is the place of the target's first variable.
    pub fn new(shared: Option<&'a Shared>, own_columns: Tall, target: Tall, first: usize) -> Self {
        let (own_columns, target) = (own_columns.cached(), target.cached());
        let (own, left) = match shared {
            Some(Shared { basis, residuals: (start, all), .. }) => {
                let places = Vec::from_iter((first - start..).take(target.width()));
                (basis.residual(own_columns.clone()).held(), all.clone().select(places))
            }
            None => (own_columns.clone(), target.clone()),
        };
        let own = Basis::new(own);
        let residual = own.residual(left).held();
        let overlaps = shared.map(|shared| own.weights.tr_mul(&own_columns.inner(&shared.dual))).unwrap_or_default();
        Self { shared, overlaps, own, target, squares: residual.gram(), residual }
    }

    /// The degrees of freedom that the model with the source leaves.
    pub fn freedom(&self, contrast: Option<&Contrast>) -> usize {
        let others = self.shared.map_or(contrast.map_or(0, Contrast::rank), |shared| shared.basis.rank());
        self.target.rows() - 1 - self.own.rank() - others
    }

    /// For the source of `terms`, whose `columns` only a pairwise model asks for.
    pub fn contrast(&self, terms: &[Term], columns: impl FnOnce() -> Tall) -> Contrast {
        let Some(shared) = self.shared else {
            let added = Added::of_columns(self.own.residual(columns()).held());
            return Contrast::beyond(added, self.residual.clone(), &self.squares);
        };
        let places = Vec::from_iter(terms.iter().map(|term| shared.places[&(term.variable, term.lag)]));
        let dual = shared.dual.clone().select(places.clone());
        let added = match self.own.rank() {
            0 => shared.added[places[0]].get_or_init(|| Added::of_duals(dual)).clone(),
            _ => Added::of_duals(self.own.subtract(dual, &self.overlaps.select_columns(&places)).held()),
        };
        Contrast::within(added, &self.target, self.residual.clone(), &self.squares)
    }

    /// The causality of other `columns` in the place of the source of `contrast`.
    pub fn substitute(&self, contrast: &Contrast, columns: Tall) -> f64 {
        let columns = columns.cached();
        let left = self.shared.map_or(columns.clone(), |shared| shared.basis.residual(columns.clone()));
        let (mut squares, mut products) = self.own.residual(left).gram_and_inner(&self.residual);
        if self.shared.is_some() {
            // What the real source explains of them is theirs again.
            let shared = contrast.added.basis.loadings(&columns);
            squares += shared.tr_mul(&shared);
            products += shared.tr_mul(&contrast.effect);
        }
        contrast.causality_of(&Whitening::new(view(&squares), columns.rows()).weights.tr_mul(&products))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lagged::{Samples, terms};
    use crate::significance::Measurement;
    use rand::RngExt;
    use reslink_common::Seed;
    use std::sync::Arc;

    #[test]
    fn a_contrast_in_chunks_is_that_of_two_whole_regressions() {
        let (rows, mut stream) = (40_000, Seed(1).stream("test", &[]));
        let mut values = Matrix::from_fn(rows + 3, 3, |_, _| stream.random_range(-1.0..1.0));
        (2..rows + 3).for_each(|row| values[(row, 0)] += 0.3 * values[(row - 2, 1)] + 0.5 * values[(row - 1, 0)]);
        let (values, samples) = (Arc::new(values), Samples::of_runs(Some(3..rows + 3), 3));
        let tall = |terms: &[Term]| Tall::lagged(&samples, &values, terms).standardised();
        let left = |of: &[Term], given: &[Term]| {
            let [y, x] = [of, given].map(|terms| samples.standardised(&values, terms));
            &y - &x * x.tr_mul(&x).lu().solve(&x.tr_mul(&y)).unwrap()
        };
        let (present, source) = (terms(&(0..1), 0..=0), terms(&(1..2), 1..=2));
        let shared = Shared::new(tall, terms(&(0..3), 1..=2), &(0..3));
        for (shared, own, others) in [(None, 1..=3, Vec::new()), (Some(&shared), 3..=3, terms(&(2..3), 1..=2))] {
            let model = Model::new(shared, tall(&terms(&(0..1), own)), tall(&present), 0);
            let (contrast, given) =
                (model.contrast(&source, || tall(&source)), [terms(&(0..1), 1..=3), others].concat());
            let (with, without) = (left(&present, &[&given[..], &source].concat()), left(&present, &given));
            let causality = (without.norm_squared() / with.norm_squared()).ln();
            assert!((contrast.causality() - causality).abs() < 1e-12);
            assert!((model.substitute(&contrast, tall(&source)) - causality).abs() < 1e-12);

            let (rest, freedom) = ([&given[..], &source[..1]].concat(), rows - 3 - given.len());
            let (regressor, leverage) = (left(&source[1..], &rest), 1.0 - freedom as f64 / rows as f64);
            let wanted = Measurement::slope(regressor.as_slice(), left(&present, &rest).as_slice(), leverage).unwrap();
            let found = contrast.sums((1, 0), false).coefficient(model.freedom(Some(&contrast))).unwrap();
            assert!((found.value - wanted.value).abs() < 1e-12 && (found.error / wanted.error - 1.0).abs() < 1e-9);
        }
    }
}
