use super::flips::blocks;
use super::model::Model;
use super::pool::{CONSTANT, TARGET};
use super::terms::{JITTER, Term};
use crate::Result;
use reslink_common::Matrix;
use reslink_numerics::{Cholesky, gram, view};
use serde::{Deserialize, Serialize};

const FOLDS: usize = 5;

/// How well one variable is predicted in stretches that the coefficients were not fitted to.
#[derive(Serialize, Deserialize)]
pub(super) struct Skill {
    /// Mean squared errors, as shares of that of a constant.
    pub own_error: f64,
    pub network_error: f64,
    pub columns: usize,
    pub rows: usize,
    pub longest_lag: usize,
}

impl Skill {
    pub fn of(model: &Model) -> Result<Self> {
        let is_own = |term: &&Term| term.factors().all(|factor| model.node.contains(&factor.variable));
        let later_own = model.terms.iter().filter(is_own).filter(|term| !model.own_terms.contains(term));
        let own: Vec<&Term> = model.own_terms.iter().chain(later_own).collect();
        let constant = held_out_error(model, [])?.max(f64::MIN_POSITIVE);
        Ok(Self {
            own_error: held_out_error(model, own)? / constant,
            network_error: held_out_error(model, &model.terms)? / constant,
            columns: model.terms.iter().map(Term::width).sum(),
            rows: model.pool.rows,
            longest_lag: model.terms.iter().flat_map(Term::factors).map(|factor| factor.lag).max().unwrap_or(0),
        })
    }

    /// The share of the error of the own past that the network removes.
    pub fn gain(&self) -> f64 {
        1.0 - self.network_error / self.own_error
    }
}

fn held_out_error<'t>(model: &Model, terms: impl IntoIterator<Item = &'t Term>) -> Result<f64> {
    let places = [vec![TARGET, CONSTANT], model.pool.places(terms)].concat();
    let (columns, size) = (model.pool.gather(&places), places.len() - 1);
    let folds: Vec<Matrix> = (blocks(&model.pool.weights, FOLDS).into_iter())
        .map(|rows| gram(view(&columns).subrows(rows.start, rows.len())))
        .collect();
    let all = folds.iter().fold(Matrix::from_diagonal_element(size + 1, size + 1, JITTER), |sum, fold| sum + fold);
    let mut error = 0.0;
    for fold in &folds {
        let rest = &all - fold;
        let factor = Cholesky::new(rest.view((1, 1), (size, size)).into_owned())?;
        let miss = factor.solve(rest.view((1, 0), (size, 1)).into_owned()).insert_row(0, -1.0);
        error += miss.dot(&(fold * &miss)).max(0.0);
    }
    Ok(error)
}
