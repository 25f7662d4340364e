//! One link's test: the source and the target, each less what the model without the source explains.

use crate::Evidence;
use crate::linear::{Basis, Tall, Whitening, blocks_within, columns, combinations, information, subtract_combinations};
use crate::significance::{Measurement, fill_signs, flip_ranges};
use reslink_common::{Matrix, Stream};
use reslink_numerics::vectors::{dot, update};
use reslink_numerics::{product, view};
use statrs::function::beta::beta_reg;
use std::borrow::Cow;

/// Variance counts as changing with the source when its inflation is this many standard errors above 1.
const PLAIN_INFLATION: f64 = 2.0;

/// What a source adds to a model.
#[derive(Clone)]
pub(super) struct Added {
    pub basis: Basis,
    directions: Tall,
    /// Direction by term: the vector whose product with a target is the term's coefficient.
    duals: Matrix,
}

impl Added {
    /// From what the rest of the model leaves of its terms.
    pub fn of_columns(columns: Tall) -> Self {
        let basis = Basis::new(columns);
        Self { directions: basis.directions().cached(), duals: basis.weights.transpose(), basis }
    }

    /// From its terms' duals in the whole model, of a length that is the number of rows.
    pub fn of_duals(duals: Tall) -> Self {
        let duals = duals.cached();
        let added = Self::of_columns(duals.clone());
        Self { duals: added.basis.loadings(&duals) / duals.rows() as f64, ..added }
    }
}

pub(super) struct Contrast {
    pub added: Added,
    /// Direction of the source by variable of the target.
    pub effect: Matrix,
    /// In the model with the source: its terms by the variables of the target, all standardised.
    pub coefficients: Matrix,
    /// Of the model that was fitted, and whether that has the source.
    residual: Tall,
    has_source: bool,
    /// Makes the residual of the model without the source orthonormal.
    whitening: Matrix,
}

impl Contrast {
    /// From the `residual` of a model without the source, and its `squares`.
    pub fn beyond(added: Added, residual: Tall, squares: &Matrix) -> Self {
        let effect = added.basis.loadings(&residual);
        Self::new(added, effect, residual, false, squares)
    }

    /// From those of a model with the source.
    pub fn within(added: Added, target: &Tall, residual: Tall, squares: &Matrix) -> Self {
        let effect = added.basis.loadings(target);
        let without = squares + effect.tr_mul(&effect);
        Self::new(added, effect, residual, true, &without)
    }

    fn new(added: Added, effect: Matrix, residual: Tall, has_source: bool, without: &Matrix) -> Self {
        let whitening = Whitening::new(view(without), residual.rows()).weights;
        Self { coefficients: added.duals.tr_mul(&effect), added, effect, residual, has_source, whitening }
    }

    /// Of what the source adds.
    pub fn rank(&self) -> usize {
        self.effect.nrows()
    }

    /// Geweke's measure: the log of the residual variance without the source over that with it.
    pub fn causality(&self) -> f64 {
        self.causality_of(&self.effect)
    }

    /// That of any orthonormal directions with this `effect`.
    pub fn causality_of(&self, effect: &Matrix) -> f64 {
        2.0 * information((effect * &self.whitening).as_slice(), effect.nrows())
    }

    /// The part of the causality that is due to the levels of the source's `variables`, which is that of the sums of
    /// their coefficients. The rest is due to their changes, which are not persistent.
    pub fn level_causality(&self, variables: usize) -> f64 {
        let (duals, rows) = (&self.added.duals, self.residual.rows());
        let sums: Matrix =
            (0..duals.ncols()).step_by(variables).map(|first| duals.columns(first, variables) * rows as f64).sum();
        let levels = &sums * Whitening::new(view(&sums.tr_mul(&sums)), rows).weights;
        self.causality_of(&levels.tr_mul(&self.effect))
    }

    /// `freedom` is the full model's. For a target of several variables this is Rao's F for Wilks' lambda.
    pub fn f_test(&self, causality: f64, freedom: usize) -> FTest {
        let (sources, targets) = (self.rank() as f64, self.whitening.ncols().max(1) as f64);
        let (df1, squares) = (sources * targets, sources * sources + targets * targets);
        let root = if squares > 5.0 { ((df1 * df1 - 4.0) / (squares - 5.0)).sqrt() } else { 1.0 };
        let df2 = (freedom as f64 - (targets - sources + 1.0) / 2.0) * root - (df1 - 2.0) / 2.0;
        FTest { f: (causality / root).exp_m1() * df2 / df1, df1, df2 }
    }

    /// One pass over the rows, for the coefficient of one term and one variable of the target.
    pub fn sums(&self, (term, variable): (usize, usize), with_flips: bool) -> Sums {
        let (rows, ranks) = (self.residual.rows(), [self.rank(), self.whitening.ncols()]);
        let (blocks, flipped) = (Vec::from_iter(Measurement::blocks(rows, rows)), flip_ranges(rows));
        let (mut slope, mut energies) = (vec![[0.0; 3]; blocks.len()], [0.0; 3]);
        let mut flips = Matrix::zeros(if with_flips { ranks[0] * ranks[1] } else { 0 }, flipped.len());
        let dual = self.added.duals.columns(term, 1).into_owned();
        let effect = if self.has_source { -&self.effect } else { self.effect.clone() };
        for (at, chunk) in self.residual.layout() {
            let (source, fitted) = (self.added.directions.chunk(at), self.residual.chunk(at));
            let mut other = Cow::into_owned(fitted.clone());
            subtract_combinations(&mut other, &source, &effect);
            let (with, without) = if self.has_source { (&*fitted, &other) } else { (&other, &*fitted) };
            let (regressor, target) = (combinations(&source, &dual), combinations(without, &self.whitening));
            let residuals = &with.as_slice()[variable * chunk.len()..];
            Measurement::add_blocks(&mut slope, blocks_within(&blocks, chunk.clone()), regressor.as_slice(), residuals);
            let (x, y) = (energy(&source), energy(&target));
            energies = [energies[0] + dot(&x, &x), energies[1] + dot(&y, &y), energies[2] + dot(&x, &y)];
            for (block, rows) in blocks_within(&flipped, chunk).filter(|_| with_flips) {
                let pairs = columns(&target).flat_map(|y| columns(&source).map(move |x| (x, y)));
                let products = pairs.map(|(x, y)| dot(&x[rows.clone()], &y[rows.clone()]));
                flips.column_mut(block).iter_mut().zip(products).for_each(|(sum, product)| *sum += product);
            }
        }
        Sums { rows, ranks, coefficient: self.coefficients[(term, variable)], slope, energies, flips }
    }
}

/// Each sample's squared length in some directions.
fn energy(directions: &Matrix) -> Vec<f64> {
    let mut energy = vec![0.0; directions.nrows()];
    columns(directions).for_each(|direction| update(&mut energy, direction, |sum, value| sum + value * value));
    energy
}

/// What a link's interval and tests need beyond inner products.
pub(super) struct Sums {
    rows: usize,
    /// Of the source and of the target.
    ranks: [usize; 2],
    coefficient: f64,
    /// See [`Measurement::slope_of_blocks`].
    slope: Vec<[f64; 3]>,
    /// Of the samples' energy in the source with itself, of that in the target with itself, and of the two.
    energies: [f64; 3],
    /// A column for each block, with the products of the source's directions and the target's.
    flips: Matrix,
}

impl Sums {
    /// `freedom` is the full model's.
    pub fn coefficient(&self, freedom: usize) -> Option<Measurement> {
        let slope = Measurement::slope_of_blocks(&self.slope, 1.0 - freedom as f64 / self.rows as f64)?;
        Some(Measurement { value: self.coefficient, ..slope.times(self.slope.iter().map(|block| block[0]).sum()) })
    }

    /// By what factor F is too large because the target's noise is strongest when the source is, if it plainly is.
    pub fn inflation(&self, causality: f64) -> Option<f64> {
        let (rows, [sources, targets]) = (self.rows as f64, self.ranks.map(|rank| rank as f64));
        // Of the energies at a mean of 1.
        let covariance = |at: usize, ranks: f64| self.energies[at] * rows / ranks - 1.0;
        // A real effect of the source makes the two energies agree too, by this much if the series are Gaussian.
        let effect = -2.0 * (-causality).exp_m1() / (sources * targets);
        let excess = covariance(2, sources * targets) - effect;
        let error = (covariance(0, sources * sources) * covariance(1, targets * targets) / rows).sqrt();
        (excess > PLAIN_INFLATION * error).then_some(1.0 + excess)
    }

    /// Draws the causality of targets whose residuals change sign at random, in blocks of time.
    pub fn sign_flips(&self, mut stream: Stream) -> impl FnMut(usize) -> Vec<f64> {
        let (size, blocks) = self.flips.shape();
        move |count| {
            let mut signs = Matrix::zeros(blocks, count);
            signs.as_mut_slice().chunks_mut(blocks).for_each(|signs| fill_signs(signs, &mut stream));
            let flipped = product(view(&self.flips), view(&signs));
            (0..count)
                .map(|index| 2.0 * information(&flipped.as_slice()[index * size..][..size], self.ranks[0]))
                .collect()
        }
    }
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct FTest {
    f: f64,
    df1: f64,
    df2: f64,
}

impl FTest {
    pub fn evidence(self, inflation: f64) -> Evidence {
        let (f, Self { df1, df2, .. }) = (self.f.max(0.0) / inflation, self);
        let mean = df2 / (df2 - 2.0);
        Evidence::Analytic {
            statistic: f,
            p: beta_reg(df2 / 2.0, df1 / 2.0, df2 / (df2 + df1 * f)),
            null_mean: (df2 > 2.0).then_some(mean),
            null_sd: (df2 > 4.0).then(|| mean * (2.0 * (df1 + df2 - 2.0) / (df1 * (df2 - 4.0))).sqrt()),
        }
    }
}
