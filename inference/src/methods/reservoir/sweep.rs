//! Tries every source against a model at once, by matrix products over the probes that all targets share.

use super::features::{GATE, LEVEL};
use super::ground::Ground;
use super::pool::{Fit, Pool};
use super::probes::{LATEST, STORED_LEVEL, STORED_MOTION, UNGATED};
use super::terms::Factor;
use reslink_common::Matrix;
use reslink_numerics::vectors::{dot, inline_sum_of, times};
use reslink_numerics::{MatRef, add_product, product, view, view_mut, with_simd};
use std::collections::HashMap;
use std::ops::Range;

const LANES: usize = 8;

/// The inner products of every source's probes with the columns of one target's pool, kept as its model grows.
pub(super) struct Sweep<'a> {
    ground: &'a Ground<'a>,
    /// No gate, the target's gates, then one for each of `parents`.
    gates: Vec<Gate>,
    pub parents: Vec<usize>,
}

struct Gate {
    /// Times the rows' weights.
    values: Vec<f64>,
    /// The stored features that it multiplies.
    features: Range<usize>,
    /// By place in the pool: the products with each feature and variable.
    products: HashMap<usize, Vec<f64>>,
}

/// Block by probe and variable: the sums of probe times residual, once the model is taken out of the probe.
pub(super) struct BlockSums {
    sums: Matrix,
    /// The squared length of each column of `sums` before the model was taken out.
    scales: Vec<f64>,
    pub variables: Range<usize>,
}

impl Gate {
    fn new(ground: &Ground, pool: &Pool, by: Option<Factor>, features: Range<usize>) -> Self {
        let mut values = pool.weights.clone();
        if let Some(factor) = by {
            factor.scale(&mut values, factor.features.start, ground.features, &ground.window.age);
        }
        Self { values, features, products: HashMap::new() }
    }
}

impl<'a> Sweep<'a> {
    pub fn new(ground: &'a Ground, pool: &Pool, target: usize) -> Self {
        let own = GATE.map(|feature| (Some(Factor::new(target, 1, feature..feature + 1)), STORED_MOTION));
        let gates =
            [(None, UNGATED)].into_iter().chain(own).map(|(by, features)| Gate::new(ground, pool, by, features));
        Self { ground, gates: gates.collect(), parents: Vec::new() }
    }

    /// Makes ready for models that have these `parents` and any of the pool's columns at `places`.
    pub fn cover(&mut self, pool: &Pool, parents: Vec<usize>, places: &[usize]) {
        let ground = self.ground;
        let former = self.gates.split_off(self.gates.len() - self.parents.len());
        let mut former: HashMap<usize, Gate> = self.parents.iter().copied().zip(former).collect();
        self.gates.extend(parents.iter().map(|&parent| {
            let level = Factor::new(parent, ground.window.first, LEVEL);
            former.remove(&parent).unwrap_or_else(|| Gate::new(ground, pool, Some(level), STORED_LEVEL))
        }));
        self.parents = parents;

        let mut gated = Vec::new();
        for gate in &mut self.gates {
            let new: Vec<usize> = places.iter().copied().filter(|place| !gate.products.contains_key(place)).collect();
            gated.clear();
            with_simd(
                #[inline(always)]
                || {
                    for &place in &new {
                        gated.extend(pool.column(place).iter().zip(&gate.values).map(|(value, gate)| value * gate));
                    }
                },
            );
            let gated = MatRef::from_column_major_slice(&gated, gate.values.len(), new.len());
            let products = product(ground.probes.stored(gate.features.clone()), gated);
            gate.products.extend(new.into_iter().zip(products.as_slice().chunks(products.nrows()).map(Vec::from)));
        }
    }

    pub fn block_sums(
        &self,
        pool: &Pool,
        fit: &Fit,
        residuals: &[f64],
        variables: Range<usize>,
        blocks: &[Range<usize>],
    ) -> BlockSums {
        let (probes, places) = (self.ground.probes, &fit.columns);
        // With all variables asked for, a gate's features lie in one run.
        let runs = |gate: &Gate| -> Vec<Range<usize>> {
            let run =
                |feature| feature * probes.variables + variables.start..feature * probes.variables + variables.end;
            let whole = 0..gate.features.len() * probes.variables;
            if variables.len() == probes.variables { vec![whole] } else { (0..gate.features.len()).map(run).collect() }
        };
        let runs: Vec<_> = self.gates.iter().map(|gate| (gate, runs(gate), times(&gate.values, residuals))).collect();
        let count = variables.len() * self.gates.iter().map(|gate| gate.features.len()).sum::<usize>();

        let mut sums = Matrix::zeros(blocks.len(), count);
        let height = probes.values.nrows();
        with_simd(
            #[inline(always)]
            || {
                for (index, block) in blocks.iter().enumerate() {
                    let stored = &probes.values.as_slice()[block.start * height..block.end * height];
                    let mut out = sums.as_mut_slice()[index..].iter_mut().step_by(blocks.len());
                    for (gate, runs, residuals) in &runs {
                        let (offset, residuals) = (gate.features.start * probes.variables, &residuals[block.clone()]);
                        for run in runs {
                            let lanes_end = run.end - run.len() % LANES;
                            for first in (run.start..lanes_end).step_by(LANES) {
                                let lanes: [f64; LANES] = weighted_sums(stored, height, offset + first, residuals);
                                lanes.into_iter().zip(&mut out).for_each(|(sum, out)| *out = sum);
                            }
                            for (first, out) in (lanes_end..run.end).zip(&mut out) {
                                [*out] = weighted_sums(stored, height, offset + first, residuals);
                            }
                        }
                    }
                }
            },
        );
        let scales = sums.as_slice().chunks(blocks.len()).map(|column| dot(column, column)).collect();

        let mut products = Vec::with_capacity(count * places.len());
        for place in places {
            for (gate, runs, _) in &runs {
                runs.iter().for_each(|run| products.extend_from_slice(&gate.products[place][run.clone()]));
            }
        }
        let products = MatRef::from_column_major_slice(&products, count, places.len());
        let shares = sum_blocks(places.iter().map(|&place| pool.column(place)), residuals, blocks);
        let explained = fit.factor.solve(shares.transpose());
        add_product(view_mut(&mut sums), view(&explained).transpose(), products.transpose(), -1.0);
        BlockSums { sums, scales, variables }
    }
}

/// `N` entries from `first` on of each column of `height` values, summed with a weight for each column.
#[inline(always)]
fn weighted_sums<const N: usize>(columns: &[f64], height: usize, first: usize, weights: &[f64]) -> [f64; N] {
    let mut sums = [0.0; N];
    for (index, weight) in weights.iter().enumerate() {
        let values = &columns[index * height + first..][..N];
        for lane in 0..N {
            sums[lane] += values[lane] * weight;
        }
    }
    sums
}

impl BlockSums {
    /// For any weighted columns, as the probes of a single variable 0. `left` is what the model leaves of them.
    pub fn of_columns(columns: &[f64], left: &[f64], residuals: &[f64], blocks: &[Range<usize>]) -> Self {
        let sum = |columns: &[f64]| sum_blocks(columns.chunks(residuals.len()), residuals, blocks);
        let scales = sum(columns).column_iter().map(|column| column.norm_squared()).collect();
        Self { sums: sum(left), scales, variables: 0..1 }
    }

    /// One probe's sums, and the squared length beside which what is left of them counts as rounding or not.
    pub fn get(&self, variable: usize, probe: usize) -> (&[f64], f64) {
        let (column, blocks) = (probe * self.variables.len() + variable - self.variables.start, self.sums.nrows());
        (&self.sums.as_slice()[column * blocks..][..blocks], self.scales[column])
    }

    /// Which near lag, counted from the first, agrees best with the residual by itself.
    pub fn best_lag(&self, variable: usize, near: usize) -> usize {
        let agreement = |&back: &usize| {
            let (sums, _) = self.get(variable, LATEST - back);
            sums.iter().sum::<f64>().powi(2) / dot(sums, sums).max(f64::MIN_POSITIVE)
        };
        (0..near).rev().max_by(|a, b| agreement(a).total_cmp(&agreement(b))).unwrap_or(0)
    }
}

/// Block by column: the sums of column times residual.
fn sum_blocks<'c>(columns: impl Iterator<Item = &'c [f64]>, residuals: &[f64], blocks: &[Range<usize>]) -> Matrix {
    let mut sums = Vec::new();
    with_simd(
        #[inline(always)]
        || {
            for column in columns {
                for block in blocks {
                    sums.push(inline_sum_of(&column[block.clone()], &residuals[block.clone()], |a, b| a * b));
                }
            }
        },
    );
    Matrix::from_vec(blocks.len(), sums.len() / blocks.len(), sums)
}
