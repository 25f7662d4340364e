//! Nodes that move together within a row: the dependence among the innovations that their models leave.

use super::triangle::Triangle;
use crate::Result;
use crate::methods::reservoir::constants::CONSTANTS;
use crate::methods::reservoir::measure::MOST_BLOCKS;
use crate::methods::reservoir::regression::reciprocal_root;
use crate::significance::Measurement;
use crate::significance::chi_squared::{tail, two_tails};
use nalgebra::{Matrix2, Vector2};
use reslink_common::{Matrix, Recording};
use reslink_numerics::vectors::{dot, sum, times, update};
use reslink_numerics::{Cholesky, MatRef, for_each, gram, map, product, set_product, tanh_in_place, view, view_mut};

/// Keeps innovations that are nearly dependent, as under a common reference, invertible.
const LEAST_RIDGE: f64 = 1e-4;
const FEWEST_BLOCK_ROWS: usize = 4;
/// So many variables by as many keep their sums in the cache.
const TILE: usize = 96;

/// A correlation, and its distance from 0 in standard errors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Correlation {
    r: f32,
    z: f32,
}

impl Correlation {
    pub fn new(r: f64, z: f64) -> Self {
        Self { r: r as f32, z: z as f32 }
    }

    pub fn r(self) -> f64 {
        self.r.into()
    }

    pub fn z(self) -> f64 {
        self.z.into()
    }

    /// Its size, less what chance alone would give.
    pub fn beyond_chance(self) -> f64 {
        if self.z > 1.0 { self.r().abs() * (1.0 - self.z().powi(-2)).sqrt() } else { 0.0 }
    }

    pub fn interval(self) -> [f64; 2] {
        let error = self.r().abs() / self.z();
        Measurement { value: self.r(), error, freedom: MOST_BLOCKS as f64 }.interval(1).map(|end| end.clamp(-1.0, 1.0))
    }
}

/// For two nodes, each of the pair of their variables in which it is plainest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub marginal: Correlation,
    /// Given the innovations of all other variables.
    pub partial: Correlation,
}

pub struct Dependence<'a> {
    recording: &'a Recording,
    /// Row by variable, of unit length.
    innovations: Matrix,
    /// For each pair of variables.
    marginal: Triangle<Correlation>,
    partial: Triangle<Correlation>,
}

impl<'a> Dependence<'a> {
    /// A variable that has no model has innovations of 0.
    pub fn new(recording: &'a Recording, mut innovations: Matrix) -> Result<Self> {
        to_unit_length(&mut innovations);
        let (rows, variables) = innovations.shape();
        let (marginal, leverage) = (correlations(&innovations, 1.0, 0.0), variables as f64 / rows as f64);
        // With fewer than two rows for each variable, the others can be held fixed only in part.
        let ridge = if leverage < 0.5 { LEAST_RIDGE } else { leverage };
        // Each variable's residual on all the others. Their correlations are the partial ones, negated.
        let mut residuals = if variables <= rows {
            product(view(&innovations), view(&with_ridge(view(&innovations), ridge)?.inverse()))
        } else {
            with_ridge(view(&innovations).transpose(), ridge)?.solve(innovations.clone())
        };
        to_unit_length(&mut residuals);
        Ok(Self { recording, innovations, marginal, partial: correlations(&residuals, -1.0, leverage.min(0.5)) })
    }

    pub fn pair(&self, a: usize, b: usize) -> Pair {
        let plainest = |of: &Triangle<Correlation>| {
            let all = self.variable_pairs(a, b).map(|(a, b)| of.get(a, b));
            all.max_by(|one, other| one.z.total_cmp(&other.z)).unwrap_or_default()
        };
        Pair { marginal: plainest(&self.marginal), partial: plainest(&self.partial) }
    }

    /// That the two are independent. Two causes of one effect have a partial correlation, and two effects of one cause
    /// a marginal one, so a pair must show both, with one sign.
    pub fn p(&self, a: usize, b: usize) -> f64 {
        let both = |(a, b)| match (self.marginal.get(a, b), self.partial.get(a, b)) {
            (marginal, partial) if marginal.r * partial.r > 0.0 => two_tails(marginal.z().min(partial.z())),
            _ => 1.0,
        };
        (self.variable_pairs(a, b).map(both).fold(1.0, f64::min) * self.variable_pairs(a, b).count() as f64).min(1.0)
    }

    /// The node whose innovation drives the other's, and the p-value of the opposite. Unless they are Gaussian, a
    /// regression leaves a residual that is independent of its regressor only if that is the cause (Shimizu and others,
    /// 2006). A common cause fails both ways.
    pub fn driver(&self, a: usize, b: usize) -> Option<(usize, f64)> {
        let z = |(a, b): (usize, usize)| self.partial.get(a, b).z;
        let (of_a, of_b) = self.variable_pairs(a, b).max_by(|&one, &other| z(one).total_cmp(&z(other)))?;
        let rows = self.innovations.nrows();
        let columns = [of_a, of_b].map(|variable| &self.innovations.as_slice()[variable * rows..][..rows]);
        let fitted = || columns[0].iter().zip(columns[1]).filter(|(x, y)| **x != 0.0 && **y != 0.0);
        let (x, y): (Vec<f64>, Vec<f64>) = fitted().unzip();
        let [passes, fails] = CONSTANTS.direction_levels;
        match (linearity(&x, &y), linearity(&y, &x)) {
            (forward, backward) if forward > passes && backward < fails => Some((a, backward)),
            (forward, backward) if backward > passes && forward < fails => Some((b, forward)),
            _ => None,
        }
    }

    fn variable_pairs(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, usize)> {
        let [a, b] = [a, b].map(|node| self.recording.nodes[node].variables.clone());
        a.flat_map(move |one| b.clone().map(move |other| (one, other)))
    }
}

fn to_unit_length(columns: &mut Matrix) {
    let rows = columns.nrows();
    for_each(columns.as_mut_slice().chunks_mut(rows).collect(), |column| {
        let scale = reciprocal_root(dot(column, column));
        column.iter_mut().for_each(|value| *value *= scale);
    });
}

fn with_ridge(columns: MatRef<f64>, ridge: f64) -> Result<Cholesky> {
    let mut products = gram(columns);
    products.set_diagonal(&products.diagonal().add_scalar(ridge));
    Ok(Cholesky::new(products)?)
}

/// Of columns of unit length, times a `sign`. Variances come from sums over blocks of rows, so that shared changes of
/// variance and autocorrelation do not pass for correlation. `leverage` is the share of the rows that was spent on fitting.
fn correlations(columns: &Matrix, sign: f64, leverage: f64) -> Triangle<Correlation> {
    let (rows, size) = columns.shape();
    let blocks = (rows / FEWEST_BLOCK_ROWS).clamp(1, MOST_BLOCKS);
    let with_earlier = |first: usize| {
        let later = view(columns).subcols(first, TILE.min(size - first)).transpose();
        // A copy makes the products quicker, which repays its room only if several tiles use it.
        let copy = (first > 0).then(|| later.to_owned());
        let later = copy.as_ref().map_or(later, |copy| copy.as_ref());
        let mut found = Vec::from_iter((first..first + later.nrows()).map(Vec::with_capacity));
        for start in (0..=first).step_by(TILE) {
            let earlier = view(columns).subcols(start, TILE.min(size - start));
            let mut products = Matrix::zeros(later.nrows(), earlier.ncols());
            let [mut sums, mut squares] = [products.clone(), products.clone()];
            for block in (0..blocks).map(|block| block * rows / blocks..(block + 1) * rows / blocks) {
                set_product(view_mut(&mut products), later.get(.., block.clone()), earlier.get(block, ..));
                update(sums.as_mut_slice(), products.as_slice(), |sum, product| sum + product);
                update(squares.as_mut_slice(), products.as_slice(), |sum, product| sum + product * product);
            }
            for (b, found) in found.iter_mut().enumerate() {
                let deviate = |a| sums[(b, a)].abs() * (1.0 - leverage).sqrt() * reciprocal_root(squares[(b, a)]);
                let before = 0..earlier.ncols().min(first + b - start);
                found.extend(before.map(|a| Correlation::new(sign * sums[(b, a)], deviate(a))));
            }
        }
        found
    };
    Triangle(map((0..size).step_by(TILE), with_earlier).into_iter().flatten().collect())
}

/// The p-value of `y` being linear in `x`, against one odd and one even bend.
fn linearity(x: &[f64], y: &[f64]) -> f64 {
    let (rows, scale) = (x.len(), (x.len() as f64 / dot(x, x)).sqrt());
    let x = Vec::from_iter(x.iter().map(|value| value * scale));
    let mut bends = Vec::from_iter(x.iter().copied().chain(x.iter().map(|value| value * value / 4.0)));
    tanh_in_place(&mut bends);
    // This is exp(-x^2 / 2).
    bends[rows..].iter_mut().for_each(|value| *value = (1.0 - *value) / (1.0 + *value));
    let (mut left, mean) = ([y, &bends].concat(), |values: &[f64]| sum(values) / rows as f64);
    let centre = mean(&x);
    let x = Vec::from_iter(x.iter().map(|value| value - centre));
    for column in left.chunks_mut(rows.max(1)) {
        let (centre, slope) = (mean(column), dot(column, &x) / dot(&x, &x));
        update(column, &x, move |value, x| value - centre - slope * x);
    }
    let [odd, even] = [1, 2].map(|bend| times(&left[bend * rows..][..rows], &left[..rows]));
    let (totals, across) = (Vector2::new(sum(&odd), sum(&even)), dot(&odd, &even));
    let covariance = Matrix2::new(dot(&odd, &odd), across, across, dot(&even, &even));
    covariance.try_inverse().filter(|_| rows >= 4).map_or(1.0, |inverse| tail((inverse * totals).dot(&totals), 2))
}
