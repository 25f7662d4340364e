//! The regression of one target, from which each source's contrast follows without another fit.

use super::contrast::Contrast;
use crate::lagged::{Samples, Term};
use crate::linear::{Basis, add_combinations, columns, inner};
use crate::significance::Measurement;
use reslink_common::Matrix;
use reslink_numerics::vectors::dot;
use std::collections::HashMap;

/// The lags of every variable, factorised once for all conditional tests.
pub(super) struct Shared {
    basis: Basis,
    /// Its columns for a source span what that source adds to all the others.
    dual: Matrix,
    /// The column of each variable and lag.
    places: HashMap<(usize, usize), usize>,
}

impl Shared {
    pub fn new(samples: &Samples, values: &Matrix, terms: Vec<Term>) -> Self {
        let basis = Basis::new(&samples.standardised(values, &terms));
        let places = terms.iter().map(|term| (term.variable, term.lag)).zip(0..).collect();
        // The factor brings the columns to the size that `Basis` expects.
        Self { dual: basis.dual() * samples.count() as f64, basis, places }
    }
}

/// A target, regressed on the shared lags if there are any, and on further columns of its own.
pub(super) struct Model<'a> {
    shared: Option<&'a Shared>,
    own_columns: Matrix,
    own: Basis,
    own_dual: Matrix,
    target: Matrix,
    residual: Matrix,
}

impl<'a> Model<'a> {
    pub fn new(shared: Option<&'a Shared>, own_columns: Matrix, target: Matrix) -> Self {
        let beyond_shared = |columns: Matrix| match shared {
            Some(shared) => shared.basis.residual(columns),
            None => columns,
        };
        let own = Basis::new(&beyond_shared(own_columns.clone()));
        let residual = own.residual(beyond_shared(target.clone()));
        Self { shared, own_columns, own_dual: own.dual(), own, target, residual }
    }

    /// The degrees of freedom that the model with the source leaves.
    pub fn freedom(&self, source: Option<&Basis>) -> usize {
        let others = self.shared.map_or(source.map_or(0, Basis::rank), |shared| shared.basis.rank());
        self.target.nrows() - 1 - self.own.rank() - others
    }

    /// For the source of `terms`, whose `columns` only a pairwise model asks for.
    pub fn contrast(&self, terms: &[Term], columns: impl FnOnce() -> Matrix) -> Contrast {
        let Some(shared) = self.shared else {
            let source = self.pairwise(columns());
            return Contrast {
                coefficients: source.coefficients(&self.residual),
                source,
                target: Basis::new(&self.residual),
                dual: None,
            };
        };
        let rows = self.target.nrows();
        let mut added = Vec::with_capacity(rows * terms.len());
        for term in terms {
            let place = shared.places[&(term.variable, term.lag)];
            added.extend_from_slice(&shared.dual.as_slice()[place * rows..][..rows]);
        }
        let mut added = Matrix::from_vec(rows, terms.len(), added);
        // The dual is orthogonal to the other shared lags, and this makes it so to the target's own.
        let overlaps = inner(&self.own_columns, &added);
        add_combinations(&mut added, &self.own_dual, &overlaps, -1.0);
        let (source, mut restricted) = (Basis::new(&added), self.residual.clone());
        source.add_projection(&mut restricted, &self.target);
        Contrast {
            source,
            target: Basis::new(&restricted),
            coefficients: inner(&added, &self.target) / rows as f64,
            dual: Some(added),
        }
    }

    /// The coefficient of `contrast` for one term and one variable of the target.
    pub fn coefficient(&self, contrast: &Contrast, (term, variable): (usize, usize)) -> Option<Measurement> {
        let rows = self.target.nrows();
        let pairwise;
        // The dual of the shared lags is `rows` times as long.
        let (dual, residual, scale) = match &contrast.dual {
            Some(dual) => (dual, &self.residual, rows as f64),
            None => {
                pairwise = (contrast.source.dual(), contrast.source.residual(self.residual.clone()));
                (&pairwise.0, &pairwise.1, 1.0)
            }
        };
        let (dual, residual) = (columns(dual).nth(term)?, columns(residual).nth(variable)?);
        let leverage = 1.0 - self.freedom(Some(&contrast.source)) as f64 / rows as f64;
        let slope = Measurement::slope(dual, residual, leverage)?.times(dot(dual, dual) / scale);
        Some(Measurement { value: contrast.coefficients[(term, variable)], ..slope })
    }

    fn pairwise(&self, columns: Matrix) -> Basis {
        Basis::new(&self.own.residual(columns))
    }

    /// What other `columns` would add in the place of the source of `contrast`.
    pub fn substitute(&self, contrast: &Contrast, columns: Matrix) -> Basis {
        let Some(shared) = self.shared else { return self.pairwise(columns) };
        let mut added = self.own.residual(shared.basis.residual(columns.clone()));
        contrast.source.add_projection(&mut added, &columns);
        Basis::new(&added)
    }
}
