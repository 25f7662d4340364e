//! Stand-ins for drivers that were not recorded.
//!
//! A hidden driver or a shared artefact moves many variables at once, so it shows as a leading principal component of
//! their innovations. The same mixture of their values then follows it better than any one of them does. The loadings
//! must come from the innovations: fitted to lagged effects, they would chase real links.

use super::features::{BEND, Features, VALUE};
use super::terms::{JITTER, Term};
use super::window::Window;
use reslink_common::Matrix;
use reslink_numerics::vectors::subtract;
use reslink_numerics::{Cholesky, MatRef, gram, product, symmetric_eigen, view};
use std::ops::Range;

const MOST_FACTORS: usize = 3;
/// With fewer, a factor cannot be told from a link or two.
const VARIABLES_PER_FACTOR: usize = 4;
const POWER_STEPS: usize = 40;
/// A factor's past enters at these lags, and from the last on as a sum that keeps this share from row to row.
const LAGS: [(usize, f64); 4] = [(1, 0.0), (2, 0.0), (3, 0.0), (4, 0.7)];
/// The mean correlation of the innovations from which the first factor counts as noise that all share.
const SHARED_CORRELATION: f64 = 0.2;

pub(super) struct Factors {
    /// Variable by factor, for the standardised values.
    weights: Matrix,
    /// Row by factor.
    levels: Matrix,
    /// If noise is shared: each variable's part in the first factor of the innovations, and their sum.
    shared_noise: Option<(Matrix, Vec<f64>)>,
}

impl Factors {
    pub fn find(features: &Features, window: &Window) -> Option<Self> {
        let (variables, rows) = (features.variables(), window.age.len());
        let count = MOST_FACTORS.min(variables / VARIABLES_PER_FACTOR);
        if count == 0 {
            return None;
        }
        let (mut innovations, mut sizes) = (Matrix::zeros(rows, variables), Vec::new());
        for (variable, mut column) in innovations.column_iter_mut().enumerate() {
            column.copy_from(&innovation(variable, features, window)?);
            sizes.push(column.try_normalize_mut(0.0).unwrap_or(1.0));
        }
        let (largest, loadings) = leading_components(&innovations, count)?;
        let weights =
            Matrix::from_fn(variables, count, |variable, factor| loadings[(variable, factor)] / sizes[variable]);
        let values =
            (0..variables).flat_map(|variable| features.column(variable, VALUE.start)).map(|&value| f64::from(value));
        let levels = product(view(&Matrix::from_iterator(rows, variables, values)), view(&weights));
        let shared_noise = ((largest - 1.0) / (variables - 1) as f64 >= SHARED_CORRELATION).then(|| {
            innovations.column_iter_mut().zip(&loadings).for_each(|(mut column, &loading)| column *= loading);
            let sum = innovations.column_sum().data.into();
            (innovations, sum)
        });
        Some(Self { weights, levels, shared_noise })
    }

    /// For each factor, the columns that stand for it in a model of `node`, as the other variables show it.
    pub fn columns(&self, node: &Range<usize>, features: &Features, window: &Window) -> Vec<Vec<Vec<f64>>> {
        let of_factor = |factor: usize| {
            let mut level = self.levels.column(factor).as_slice().to_vec();
            for variable in node.clone() {
                let (weight, values) = (self.weights[(variable, factor)], features.column(variable, VALUE.start));
                level.iter_mut().zip(values).for_each(|(level, &value)| *level -= weight * f64::from(value));
            }
            LAGS.map(|(lag, kept)| {
                let step = |sum: &mut f64, (row, &age): (usize, &usize)| {
                    *sum = if age >= lag { kept * *sum + level[row - lag] } else { 0.0 };
                    Some(*sum)
                };
                window.age.iter().enumerate().scan(0.0, step).collect()
            })
            .into()
        };
        (0..self.levels.ncols()).map(of_factor).collect()
    }

    /// The present value of the noise that all share, if there is any, as the variables outside `node` show it.
    pub fn shared_noise(&self, node: &Range<usize>) -> Option<Vec<f64>> {
        let (parts, sum) = self.shared_noise.as_ref()?;
        let mut others = sum.clone();
        node.clone().for_each(|variable| subtract(&mut others, 1.0, parts.column(variable).as_slice()));
        Some(others)
    }
}

/// The largest eigenvalue of the columns' Gram matrix and its leading eigenvectors, by subspace iteration, whose cost
/// is linear in the data.
fn leading_components(columns: &Matrix, count: usize) -> Option<(f64, Matrix)> {
    let variables = columns.ncols();
    let small = (variables <= 4 * POWER_STEPS * count).then(|| gram(view(columns)));
    let apply = |axes: &Matrix| match &small {
        Some(gram) => product(view(gram), view(axes)),
        None => product(view(columns).transpose(), view(&product(view(columns), view(axes)))),
    };
    let mut axes = Matrix::from_fn(variables, (2 * count).min(variables), |variable, axis| {
        ((1 + variable) as f64 * (1 + axis) as f64).sin()
    });
    for _ in 0..POWER_STEPS {
        axes = apply(&axes).qr().q();
    }
    let (values, turn) = symmetric_eigen(view(&axes.tr_mul(&apply(&axes))))?;
    Some((*values.last()?, axes * turn.select_columns(&Vec::from_iter((0..values.len()).rev().take(count)))))
}

/// What a variable's own past leaves unexplained.
fn innovation(variable: usize, features: &Features, window: &Window) -> Option<Matrix> {
    let fitted = window.mask(window.reach);
    let mut columns = fitted.clone();
    let past = (1..=window.own).map(|lag| (lag, VALUE)).chain([(1, BEND), (0, VALUE)]);
    past.for_each(|(lag, of)| Term::new(variable, lag, of).append_to(&mut columns, &fitted, features, &window.age));
    let present = columns.split_off(columns.len() - fitted.len());
    let present = Matrix::from_vec(fitted.len(), 1, present);
    let past = MatRef::from_column_major_slice(&columns, fitted.len(), columns.len() / fitted.len());
    let jitter = Matrix::from_diagonal_element(past.ncols(), past.ncols(), JITTER * fitted.len() as f64);
    let coefficients = Cholesky::new(gram(past) + jitter).ok()?.solve(product(past.transpose(), view(&present)));
    Some(present - product(past, view(&coefficients)))
}
