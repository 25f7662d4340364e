//! The ridge regression of the targets on the reservoir's states.

use super::echo::{Block, Echo};
use super::samples::Samples;
use reslink_common::Matrix;
use reslink_numerics::{Cholesky, NotPositiveDefinite, add_gram, add_product, product, set_product, view, view_mut};
use std::ops::Range;

type Fitted<T> = Result<T, NotPositiveDefinite>;

/// A reservoir with the data that drive it and the targets that it is to predict.
#[derive(Clone, Copy)]
pub(super) struct Training<'a> {
    pub echo: &'a Echo,
    /// Variable by time.
    pub inputs: &'a Matrix,
    pub samples: &'a Samples,
    /// Sample by output.
    pub targets: &'a Matrix,
}

pub(super) struct Readout {
    /// Unit by output.
    pub weights: Matrix,
    pub ridge: f64,
    /// Of the units' Gram matrix plus the ridge, or in the dual form of the samples'.
    factor: Cholesky,
    /// Unit by sample, kept in the dual form, where they are hardly larger than the factor.
    dual_states: Option<Matrix>,
}

/// Sums over samples, for the primal form.
struct Moments {
    gram: Matrix,
    cross: Matrix,
}

impl Moments {
    fn new(training: Training) -> Self {
        let units = training.echo.units();
        Self { gram: Matrix::zeros(units, units), cross: Matrix::zeros(units, training.targets.ncols()) }
    }

    fn add(&mut self, training: Training, block: &Block, samples: Range<usize>) {
        let states = block.states.subcols(samples.start - block.samples.start, samples.len());
        add_gram(view_mut(&mut self.gram), states.transpose(), 1.0);
        add_product(view_mut(&mut self.cross), states, view(training.targets).get(samples, ..), 1.0);
    }
}

fn factorise(mut gram: Matrix, ridge: f64) -> Fitted<Cholesky> {
    (0..gram.nrows()).for_each(|index| gram[(index, index)] += ridge);
    Cholesky::new(gram)
}

impl Training<'_> {
    pub fn for_each_block(self, visit: impl FnMut(&Block)) {
        self.echo.run(self.inputs, self.samples, 0, visit);
    }

    /// Without a `ridge`, one is chosen from held-out error.
    pub fn fit(self, ridge: Option<f64>) -> Fitted<Readout> {
        match ridge {
            None => self.fit_tuned(),
            Some(ridge) if self.samples.count() < self.echo.units() => self.fit_dual(ridge),
            Some(ridge) => self.fit_primal(ridge),
        }
    }

    pub fn fit_primal(self, ridge: f64) -> Fitted<Readout> {
        let mut moments = Moments::new(self);
        self.for_each_block(|block| moments.add(self, block, block.samples.clone()));
        Readout::primal(moments, ridge)
    }

    pub fn fit_dual(self, ridge: f64) -> Fitted<Readout> {
        let count = self.samples.count();
        let (mut states, mut gram) = (Matrix::zeros(self.echo.units(), count), Matrix::zeros(count, count));
        self.for_each_block(|block| view_mut(&mut states).get_mut(.., block.samples.clone()).copy_from(block.states));
        add_gram(view_mut(&mut gram), view(&states), 1.0);
        let factor = factorise(gram, ridge)?;
        let weights = product(view(&states), view(&factor.solve(self.targets.clone())));
        Ok(Readout { weights, ridge, factor, dual_states: Some(states) })
    }

    /// Holds out every fourth of sixteen stretches of time. Single rows would be predicted by their neighbours.
    fn fit_tuned(self) -> Fitted<Readout> {
        let count = self.samples.count();
        let stretch = count.div_ceil(16);
        let is_held_out = |sample: usize| sample / stretch % 4 == 2;
        let (mut kept, mut held_out) = (Moments::new(self), Moments::new(self));
        self.for_each_block(|block| {
            for piece in split_at_multiples(block.samples.clone(), stretch) {
                if is_held_out(piece.start) { &mut held_out } else { &mut kept }.add(self, block, piece);
            }
        });
        held_out.gram.fill_upper_triangle_with_lower_triangle();
        let energy = |target: &[f64]| (0..count).filter(|&s| is_held_out(s)).map(|s| target[s].powi(2)).sum();
        let energies: Vec<f64> =
            self.targets.as_slice().chunks(count).take(self.samples.node_outputs).map(energy).collect();
        // Logarithms, so that a target which is easy to predict counts as much as a hard one.
        let loss = |ridge: f64| -> Fitted<f64> {
            let weights = factorise(kept.gram.clone(), ridge)?.solve(kept.cross.clone());
            let slack = product(view(&held_out.gram), view(&weights)) - 2.0 * &held_out.cross;
            let errors = energies.iter().enumerate().map(|(output, energy)| {
                (energy + weights.column(output).dot(&slack.column(output))).max(1e-12 * energy + f64::MIN_POSITIVE)
            });
            Ok(errors.map(f64::ln).sum())
        };
        let candidates = (0..18).map(|step| count as f64 * 16.0 / f64::from(1 << step).powi(2));
        let losses = candidates.map_while(|ridge| Some((ridge, loss(ridge).ok()?)));
        let (ridge, _) = losses.min_by(|a, b| a.1.total_cmp(&b.1)).ok_or(NotPositiveDefinite)?;
        Readout::primal(Moments { gram: kept.gram + held_out.gram, cross: kept.cross + held_out.cross }, ridge)
    }

    /// Sample by output.
    pub fn predictions(self, readout: &Readout) -> Matrix {
        let mut predicted = Matrix::zeros(self.targets.nrows(), self.targets.ncols());
        self.for_each_block(|block| readout.predict(block, &mut predicted));
        predicted
    }

    /// The fitted values, and the residuals enlarged to undo each sample's pull on the fit. Both sample by output.
    pub fn fit_and_residuals(self, ridge: f64) -> Fitted<(Matrix, Matrix)> {
        // Leverages cost a third as much in the dual form, so it pays a little past square.
        let dual = 5 * self.samples.count() < 6 * self.echo.units();
        let readout = if dual { self.fit_dual(ridge) } else { self.fit_primal(ridge) }?;
        let mut fitted = Matrix::zeros(self.targets.nrows(), self.targets.ncols());
        // One minus each sample's leverage.
        let mut freedom: Vec<f64> = Vec::new();
        if let Some(states) = &readout.dual_states {
            set_product(view_mut(&mut fitted), view(states).transpose(), view(&readout.weights));
            freedom.extend(readout.factor.inverse_diagonal().iter().map(|entry| ridge * entry));
        } else {
            let mut whitened = Matrix::zeros(0, 0);
            self.for_each_block(|block| {
                readout.predict(block, &mut fitted);
                whitened.resize_mut(block.states.nrows(), block.states.ncols(), 0.0);
                view_mut(&mut whitened).copy_from(block.states);
                readout.factor.solve_lower(view_mut(&mut whitened));
                freedom.extend(whitened.column_iter().map(|state| 1.0 - state.norm_squared()));
            });
        }
        drop(readout);
        let mut residuals = self.targets - &fitted;
        for mut column in residuals.column_iter_mut() {
            column.iter_mut().zip(&freedom).for_each(|(residual, free)| *residual /= free.max(f64::EPSILON).sqrt());
        }
        Ok((fitted, residuals))
    }
}

impl Readout {
    fn primal(moments: Moments, ridge: f64) -> Fitted<Self> {
        let factor = factorise(moments.gram, ridge)?;
        Ok(Self { weights: factor.solve(moments.cross), ridge, factor, dual_states: None })
    }

    /// Writes a block's rows of `out`, which is sample by output.
    fn predict(&self, block: &Block, out: &mut Matrix) {
        set_product(view_mut(out).get_mut(block.samples.clone(), ..), block.states.transpose(), view(&self.weights));
    }

    /// A function that gives, unit by sample, how the weights of `units` depend on the targets of a block.
    pub fn influence(&self, units: Range<usize>) -> impl Fn(&Block) -> Matrix {
        let solved = self.factor.solve(match &self.dual_states {
            Some(states) => states.rows_range(units).transpose(),
            None => Matrix::from_fn(self.weights.nrows(), units.len(), |row, at| f64::from(row == units.start + at)),
        });
        let dual = self.dual_states.is_some();
        move |block| match dual {
            true => solved.rows_range(block.samples.clone()).transpose(),
            false => product(view(&solved).transpose(), block.states),
        }
    }
}

/// The pieces of `range` between the multiples of `step`.
pub(super) fn split_at_multiples(range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let pieces = range.start / step..range.end.div_ceil(step);
    pieces.map(move |piece| range.start.max(piece * step)..range.end.min((piece + 1) * step))
}
