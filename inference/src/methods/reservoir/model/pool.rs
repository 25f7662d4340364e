//! The columns that have been considered for one target.

use crate::Result;
use crate::methods::reservoir::constants::CONSTANTS;
use crate::methods::reservoir::excerpt::{Ground, count_fitted};
use crate::methods::reservoir::regression::{Regression, reciprocal_root};
use crate::methods::reservoir::terms::{Term, leading_columns};
use reslink_common::Matrix;
use reslink_numerics::tall::{Precision, combinations, gram, inner_products, squares};
use std::collections::HashMap;
use std::ops::Range;

pub const TARGET: usize = 0;
pub const CONSTANT: usize = 1;

/// Weighted columns with their inner products. Trying a model then costs no pass over the rows.
///
/// A small pool has the products of all pairs. In a large one most pairs never meet in a fit, so a new column is
/// multiplied only with those that a model has held.
pub struct Pool<'a> {
    ground: &'a Ground<'a>,
    /// Zero in the rows that are not fitted.
    pub weights: Vec<f32>,
    /// The number of rows that are fitted.
    pub rows: usize,
    columns: Vec<Vec<f32>>,
    /// For each column, its products with all, which are NaN until they are needed, and the reciprocal of its length.
    products: Vec<Vec<f64>>,
    scales: Vec<f64>,
    places: HashMap<Term, Range<usize>>,
    /// The columns that have their products with all others.
    held: Vec<usize>,
}

impl<'a> Pool<'a> {
    pub fn new(ground: &'a Ground, target: usize, weights: Vec<f32>) -> Self {
        let (columns, rows) = (leading_columns(target, &weights, ground), count_fitted(&weights));
        Self {
            ground,
            weights,
            rows,
            columns,
            products: Vec::new(),
            scales: Vec::new(),
            places: HashMap::new(),
            held: vec![TARGET, CONSTANT],
        }
    }

    /// Adds a weighted column that is no term, and returns its place.
    pub fn add_column(&mut self, column: Vec<f32>) -> usize {
        self.columns.push(column);
        self.add([]);
        self.hold(&[self.columns.len() - 1]);
        self.columns.len() - 1
    }

    /// Adds those of `terms` that are new.
    pub fn add<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        for term in terms {
            if !self.places.contains_key(term) {
                self.places.insert(term.clone(), self.columns.len()..self.columns.len() + term.width());
                self.columns.extend(term.columns(&self.weights, self.ground));
            }
        }
        let (old, size) = (self.size(), self.columns.len());
        self.products.resize(size, Vec::new());
        self.products.iter_mut().for_each(|known| known.resize(size, f64::NAN));
        let (all, new) = (Vec::from_iter(0..size), Vec::from_iter(old..size));
        let among_all = new.partition_point(|&place| place < CONSTANTS.most_columns);
        let (early, late) = new.split_at(among_all);
        self.enter(early, early, &gram(&self.columns(early)));
        self.multiply(&all[..old], early);
        self.multiply(&self.held.clone(), late);
        for &place in &new {
            let own = &mut self.products[place][place];
            *own = if own.is_nan() { squares(&self.columns[place]) } else { *own };
            self.scales.push(reciprocal_root(*own));
        }
    }

    /// Gives these columns their products with all others, as a model's need.
    pub fn hold(&mut self, places: &[usize]) {
        let fresh = Vec::from_iter(places.iter().copied().filter(|place| !self.held.contains(place)));
        self.multiply(&Vec::from_iter(0..self.size()), &fresh);
        self.held.extend(fresh);
    }

    /// Gives these columns their products with each other.
    pub fn relate(&mut self, places: &[usize]) {
        let unknown = |&(at, a): &(usize, &usize)| places[..at].iter().any(|&b| self.products[*a][b].is_nan());
        let later = Vec::from_iter(places.iter().enumerate().filter(unknown).map(|(_, &place)| place));
        self.multiply(places, &later);
    }

    /// Gives the `left` columns their products with the `right` ones.
    pub fn multiply(&mut self, left: &[usize], right: &[usize]) {
        let left = self.lacking(left, right);
        let right = self.lacking(right, &left);
        self.enter(&left, &right, &inner_products(&self.columns(&left), &self.columns(&right)));
    }

    /// Those of `places` that lack a product with any of the `others`.
    fn lacking(&self, places: &[usize], others: &[usize]) -> Vec<usize> {
        places.iter().copied().filter(|&a| others.iter().any(|&b| self.products[a][b].is_nan())).collect()
    }

    fn enter(&mut self, left: &[usize], right: &[usize], products: &Matrix) {
        let pairs = right.iter().flat_map(|&b| left.iter().map(move |&a| (a, b)));
        for ((a, b), &product) in pairs.zip(products.as_slice()) {
            (self.products[a][b], self.products[b][a]) = (product, product);
        }
    }

    pub fn size(&self) -> usize {
        self.scales.len()
    }

    pub fn places<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Vec<usize> {
        terms.into_iter().flat_map(|term| self.places[term].clone()).collect()
    }

    pub fn columns(&self, places: &[usize]) -> Vec<&[f32]> {
        places.iter().map(|&place| self.columns[place].as_slice()).collect()
    }

    pub fn products(&self, rows: &[usize], columns: &[usize]) -> Matrix {
        let mut products = Vec::with_capacity(rows.len() * columns.len());
        columns.iter().map(|&at| &self.products[at]).for_each(|all| products.extend(rows.iter().map(|&at| all[at])));
        Matrix::from_vec(rows.len(), columns.len(), products)
    }

    /// What the product of two columns would be at unit length.
    #[inline(always)]
    pub fn cosine(&self, a: usize, b: usize) -> f64 {
        debug_assert!(!self.products[a][b].is_nan());
        self.products[a][b] * self.scales[a] * self.scales[b]
    }

    /// Of the target on the columns at `places`.
    pub fn regression(&self, places: &[usize]) -> Result<Regression> {
        let all = [&[TARGET], places].concat();
        Regression::new(&self.products(&all, &all), self.rows)
    }

    /// The weights of the target and of those columns in the residual, and the residual.
    pub fn residuals(&self, places: &[usize]) -> Result<(Matrix, Vec<f32>)> {
        let weights = self.regression(places)?.without(&[]).residual_weights();
        let residuals = combinations(&self.columns(&[&[TARGET], places].concat()), &weights, Precision::Double);
        Ok((weights, residuals))
    }
}
