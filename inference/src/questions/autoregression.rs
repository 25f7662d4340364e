//! Vector autoregressions of any of a recording's variables, from one pass over its rows.

use super::geweke::Var;
use crate::Study;
use crate::lagged::{Samples, Term, covariate_depth, covariate_terms, terms};
use crate::linear::Whitening;
use reslink_common::Matrix;
use reslink_numerics::{product, view};
use std::ops::Range;

/// The mean products of an intercept, the covariates' terms, and the nodes' variables at the lags from 0 to `order`.
pub(super) struct Moments {
    products: Matrix,
    /// The intercept and the covariates' terms.
    given: usize,
    variables: usize,
    pub order: usize,
    rows: usize,
}

pub(super) struct Fitted {
    pub var: Var,
    /// Times its transpose, and the noise of a target, this is the covariance of that target's coefficients.
    pub root_covariance: Matrix,
}

impl Moments {
    /// `values` is the standardised recording.
    pub fn new(study: &Study, values: &Matrix, order: usize) -> Self {
        let (recording, nodes) = (&study.recording, 0..study.recording.covariates().start);
        let all = Samples::new(recording, covariate_depth(recording, order));
        let given = [&[Term { variable: 0, lag: 0 }][..], &covariate_terms(recording, order)].concat();
        let columns = [&given[..], &terms(&nodes, 0..=order)].concat();
        // Values that were filled in are smoother than real ones, so they are used only if too few rows have none.
        let samples =
            Some(all.recorded(&study.gaps, &columns)).filter(|whole| 4 * whole.count() >= all.count()).unwrap_or(all);
        let products = samples.mean_products(values, &columns, 0);
        Self { products, given: given.len(), variables: nodes.len(), order, rows: samples.count() }
    }

    /// Of these `variables` alone. `is_absent` says of a source and a target among them whether that link is left out.
    pub fn fit(&self, variables: &[usize], is_absent: impl Fn(usize, usize) -> bool) -> Fitted {
        let at = |lag: usize| variables.iter().map(move |variable| self.given + lag * self.variables + variable);
        let (present, past) =
            (Vec::from_iter(at(0)), Vec::from_iter((0..self.given).chain((1..=self.order).flat_map(at))));
        let products = |rows: &[usize], columns: &[usize]| self.products.select_columns(columns).select_rows(rows);
        let (within, across) = (products(&past, &past), products(&past, &present));
        let solve = |within: &Matrix, across: &Matrix| {
            let weights = Whitening::new(view(within), 1).weights;
            (product(view(&weights), view(&product(view(&weights).transpose(), view(across)))), weights)
        };
        let (mut coefficients, weights) = solve(&within, &across);
        for target in 0..variables.len() {
            let is_used = |&row: &usize| row < self.given || !is_absent((row - self.given) % variables.len(), target);
            let used = Vec::from_iter((0..past.len()).filter(is_used));
            if used.len() < past.len() {
                let own = solve(
                    &within.select_columns(&used).select_rows(&used),
                    &across.columns(target, 1).select_rows(&used),
                )
                .0;
                coefficients.column_mut(target).fill(0.0);
                used.iter().zip(&own).for_each(|(&row, &value)| coefficients[(row, target)] = value);
            }
        }
        let explained = product(view(&coefficients).transpose(), view(&across));
        let fitted = product(view(&coefficients).transpose(), view(&product(view(&within), view(&coefficients))));
        let noise = products(&present, &present) - &explained - explained.transpose() + fitted;
        let freedom = self.rows.saturating_sub(weights.ncols()).max(1) as f64;
        let var = Var { coefficients: coefficients.rows_range(self.given..).transpose(), noise };
        Fitted { var, root_covariance: weights.rows_range(self.given..) / freedom.sqrt() }
    }
}

impl Fitted {
    /// Wald's statistic for some `combinations` of the lags of `source` having no effect on `target`.
    pub fn wald(&self, source: &Range<usize>, target: &Range<usize>, combinations: &Matrix) -> Option<f64> {
        let (lags, combinations) =
            (self.var.lags_of(source), combinations.kronecker(&Matrix::identity(source.len(), source.len())));
        let effects = self.var.coefficients.rows_range(target.clone()).select_columns(&lags) * &combinations;
        let root = combinations.tr_mul(&self.root_covariance.select_rows(&lags));
        let whitening = |covariance: Matrix| {
            Whitening::new(view(&(&covariance / covariance.amax())), 1).weights / covariance.amax().sqrt()
        };
        let noise = self.var.noise.view_range(target.clone(), target.clone()).into_owned();
        Some((whitening(noise).tr_mul(&effects) * whitening(&root * root.transpose())).norm_squared())
            .filter(|wald| wald.is_finite())
    }
}
