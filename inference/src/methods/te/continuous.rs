//! The estimators for real values, and their conditional null: a surrogate source is what the conditions predict of
//! the real one, plus the rest at other times.

use super::flips::Flips;
use super::ksg::Ksg;
use super::measure::{Data, Measure, Sampler};
use super::rearrangement::pieces;
use super::settings::{Estimator, Settings};
use super::symbols::{Counts, Symbols, quantile_edges};
use crate::Study;
use crate::lagged::{Samples, Term, covariate_terms, standardise, terms};
use crate::linear::{self, Basis, Persistence, Tall, UNEXPLAINED, blocks_within, information_from_products, own_order};
use crate::significance::Measurement;
use rand::RngExt;
use reslink_common::{Matrix, Stream};
use reslink_numerics::vectors::{order_statistics, update};
use reslink_numerics::with_simd;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

/// The noise that breaks ties for KSG, in standard deviations.
const JITTER: f64 = 1e-8;
/// Where the prediction of the source may bend along each condition, in standard deviations.
const KNOTS: [f64; 7] = [-1.6, -1.0, -0.5, 0.0, 0.5, 1.0, 1.6];
const SAMPLES_PER_PREDICTOR: usize = 10;

pub(super) struct Continuous {
    study: Study,
    settings: Settings,
    values: OnceLock<Arc<Matrix>>,
    persistence: OnceLock<Persistence>,
    /// For each variable.
    has_ties: Vec<OnceLock<bool>>,
    edges: Vec<OnceLock<Vec<f64>>>,
    binned: Vec<OnceLock<Symbols>>,
}

enum Kernel {
    Ksg(Box<Ksg>),
    /// A constant and the conditions, and an orthonormal basis of what they leave of the target.
    Gaussian(Basis, Tall),
    Binned(Counts),
}

struct Conditioned<'a> {
    data: &'a Continuous,
    samples: Samples,
    target: usize,
    conditions: Vec<Term>,
    kernel: Kernel,
    predictors: OnceCell<Basis>,
    /// A link's score, strength and null all ask for what the Gaussian conditions leave of its source.
    latest: RefCell<Option<(Vec<Term>, Tall)>>,
}

impl Continuous {
    pub fn new(study: Study, settings: Settings) -> Self {
        let count = study.recording.variables.len();
        let (has_ties, edges) = (vec![OnceLock::new(); count], vec![OnceLock::new(); count]);
        Self {
            study,
            settings,
            persistence: OnceLock::new(),
            values: OnceLock::new(),
            has_ties,
            edges,
            binned: vec![OnceLock::new(); count],
        }
    }

    fn shared_values(&self) -> &Arc<Matrix> {
        self.values.get_or_init(|| self.study.recording.standardised().into())
    }

    /// A constant and the `terms`, of which the first `bent` also bring a linear spline.
    fn design(&self, samples: &Samples, terms: &[Term], bent: usize) -> Basis {
        let width = 1 + terms.len() + bent * KNOTS.len();
        Basis::new(Tall::lagged(samples, self.shared_values(), terms).map(width, move |plain| {
            let mut all = Vec::with_capacity(width * plain.nrows());
            all.resize(plain.nrows(), 1.0);
            all.extend_from_slice(plain.as_slice());
            with_simd(
                #[inline(always)]
                || {
                    for (column, knot) in
                        linear::columns(&plain).take(bent).flat_map(|column| KNOTS.map(|knot| (column, knot)))
                    {
                        all.extend(column.iter().map(|&value| if value > knot { value - knot } else { 0.0 }));
                    }
                },
            );
            Matrix::from_vec(plain.nrows(), width, all)
        }))
    }

    fn variable(&self, variable: usize) -> &[f64] {
        &self.values().as_slice()[variable * self.study.recording.rows()..][..self.study.recording.rows()]
    }

    /// Columns without ties get no noise, so their estimates do not depend on the seed.
    fn points(&self, terms: &[Term], columns: Matrix) -> Matrix {
        let mut columns = standardise(columns);
        for (&Term { variable, lag }, mut column) in terms.iter().zip(columns.column_iter_mut()) {
            if *self.has_ties[variable].get_or_init(|| sorted(self.variable(variable)).windows(2).any(|w| w[0] == w[1]))
            {
                let mut stream = self.study.seed.stream("te ties", &[variable, lag]);
                column.iter_mut().for_each(|value| *value += JITTER * (stream.random::<f64>() - 0.5));
            }
        }
        columns
    }

    fn edges(&self, variable: usize) -> &[f64] {
        self.edges[variable].get_or_init(|| quantile_edges(self.variable(variable), self.settings.bins))
    }

    /// The bins that `values` would have as those of `variable`.
    fn bins(&self, variable: usize, values: &[f64]) -> Symbols {
        Symbols::binned(values, self.edges(variable))
    }

    fn recorded_bins(&self, samples: &Samples, terms: &[Term]) -> Symbols {
        Symbols::joint(terms.iter().map(|&Term { variable, lag }| {
            self.binned[variable].get_or_init(|| self.bins(variable, self.variable(variable))).delayed(samples, lag)
        }))
    }
}

impl Data for Continuous {
    fn values(&self) -> &Matrix {
        self.shared_values()
    }

    fn measure<'a>(&'a self, target: usize, others: &[Term], samples: Samples) -> Box<dyn Measure + 'a> {
        let (variables, settings) = (&self.study.recording.nodes[target].variables, &self.settings);
        let (present, conditions) =
            (terms(variables, 0..=0), [&terms(variables, 1..=settings.history), others].concat());
        let columns = |terms: &[Term]| samples.columns(self.values(), terms);
        let kernel = match settings.estimator {
            Estimator::Ksg => {
                let (y, z) = (self.points(&present, columns(&present)), self.points(&conditions, columns(&conditions)));
                Kernel::Ksg(Ksg::new(&y, &z, settings.neighbours, settings.theiler).into())
            }
            Estimator::Gaussian => {
                let z = self.design(&samples, &conditions, 0);
                let y = Basis::new(z.residual(Tall::lagged(&samples, self.shared_values(), &present)));
                Kernel::Gaussian(z, y.directions().held())
            }
            _ => Kernel::Binned(Counts::new(
                &self.recorded_bins(&samples, &present),
                self.recorded_bins(&samples, &conditions),
            )),
        };
        Box::new(Conditioned {
            data: self,
            samples,
            target,
            conditions,
            kernel,
            predictors: OnceCell::new(),
            latest: RefCell::default(),
        })
    }
}

impl Conditioned<'_> {
    fn columns(&self, terms: &[Term]) -> Matrix {
        self.samples.columns(self.data.values(), terms)
    }

    fn tall(&self, terms: &[Term]) -> Tall {
        Tall::lagged(&self.samples, self.data.shared_values(), terms)
    }

    fn left_of(&self, source: &[Term], conditions: &Basis) -> Tall {
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|(terms, _)| terms != source);
        latest.get_or_insert_with(|| (source.to_vec(), conditions.residual(self.tall(source)).cached())).1.clone()
    }

    /// What the source is predicted from: a linear spline of each condition, and the target's past as far back as
    /// its memory reaches. A source that the target drives recalls that older past, and would seem to drive it.
    fn predictors(&self) -> Basis {
        let (Continuous { study, settings, .. }, samples) = (self.data, &self.samples);
        let memory = own_order(study, self.data.values(), self.target);
        let mut older = terms(&study.recording.nodes[self.target].variables, settings.history + 1..=memory);
        older.extend(
            covariate_terms(&study.recording, memory).into_iter().filter(|term| !self.conditions.contains(term)),
        );
        let width = self.conditions.len();
        let affordable = (KNOTS.len() + 1) * width * SAMPLES_PER_PREDICTOR <= samples.count();
        self.data.design(samples, &[&self.conditions[..], &older].concat(), if affordable { width } else { 0 })
    }

    /// By what factor persistence inflates the information of `source` when it has none.
    fn inflation(&self, source: &[Term]) -> f64 {
        let own = source[0].variable..source[source.len() - 1].variable + 1;
        let model: BTreeSet<usize> = self.conditions.iter().chain(source).map(|term| term.variable).collect();
        let persistence = self.data.persistence.get_or_init(|| Persistence::new(&self.data.study.recording));
        persistence.inflation(&own, model.into_iter(), self.samples.count())
    }
}

impl Measure for Conditioned<'_> {
    fn samples(&self) -> &Samples {
        &self.samples
    }

    fn recorded(&self, source: &[Term]) -> f64 {
        match &self.kernel {
            Kernel::Binned(counts) => counts.information(&self.data.recorded_bins(&self.samples, source)),
            Kernel::Gaussian(conditions, target) => {
                let (squares, products) = self.left_of(source, conditions).gram_and_inner(target);
                information_from_products(&squares, &products, target.rows())
            }
            Kernel::Ksg(_) => self.replaced(source, self.columns(source)),
        }
    }

    fn replaced(&self, source: &[Term], columns: Matrix) -> f64 {
        match &self.kernel {
            Kernel::Ksg(ksg) => ksg.information(&self.data.points(source, columns)),
            Kernel::Binned(counts) => {
                let columns = source.iter().zip(linear::columns(&columns));
                counts.information(&Symbols::joint(columns.map(|(term, values)| self.data.bins(term.variable, values))))
            }
            Kernel::Gaussian(conditions, target) => {
                // The conditions explain little of a surrogate, so subtracting their part from its sums loses no digits.
                let columns = Tall::from(columns).cached();
                let ((squares, products), explained) = (columns.gram_and_inner(target), conditions.loadings(&columns));
                information_from_products(&(squares - explained.tr_mul(&explained)), &products, target.rows())
            }
        }
    }

    fn conditional_null<'a>(&'a self, source: &[Term]) -> Sampler<'a> {
        let (recorded, source, samples) = (self.tall(source), source.to_vec(), &self.samples);
        let rest = self.predictors.get_or_init(|| self.predictors()).residual(recorded.clone());
        if let Kernel::Gaussian(conditions, target) = &self.kernel {
            // Signs are enough to cut a linear tie, and they keep the times at which all noise is strong.
            // They break up what is slower than a block, and with it the chance likeness of slow series.
            let flips = Flips::new(&self.left_of(&source, conditions), &rest, conditions, target);
            let inflation = self.inflation(&source);
            return Box::new(move |stream| inflation * flips.information(stream));
        }
        let (recorded, rest) = (recorded.to_matrix(), rest.to_matrix());
        let (mut predicted, rows) = (&recorded - &rest, samples.count());
        // So small a slope only breaks ties.
        predicted
            .iter_mut()
            .zip((0..rows).cycle())
            .for_each(|(value, row)| *value += JITTER * row as f64 / rows as f64);
        let draw = move |mut stream: Stream| {
            let (pieces, mut surrogate) = (pieces(samples, &mut stream), predicted.clone());
            for (mut column, rest) in surrogate.as_mut_slice().chunks_mut(rows).zip(linear::columns(&rest)) {
                for piece in &pieces {
                    update(column.split_off_mut(..piece.len()).unwrap_or_default(), &rest[piece.clone()], |a, b| a + b);
                }
            }
            surrogate
        };
        if let Kernel::Binned(counts) = &self.kernel {
            let sizes = source.iter().map(|&term| self.data.recorded_bins(samples, &[term]).sizes());
            let sizes = Vec::from_iter(sizes);
            return Box::new(move |stream| {
                let surrogate = draw(stream);
                counts.information(&Symbols::joint(linear::columns(&surrogate).zip(&sizes).map(in_bins_of_sizes)))
            });
        }
        let amplitudes: Vec<Vec<f64>> = linear::columns(&recorded).map(sorted).collect();
        Box::new(move |stream| {
            let mut surrogate = draw(stream);
            surrogate.as_mut_slice().chunks_mut(rows).zip(&amplitudes).for_each(|(column, own)| restore(column, own));
            self.replaced(&source, surrogate)
        })
    }

    /// The partial correlation, between single columns.
    fn strength(&self, source: &[Term]) -> Option<Measurement> {
        let Kernel::Gaussian(conditions, target) = &self.kernel else { return None };
        if source.len() * target.width() != 1 {
            return None;
        }
        let (added, rows) = (self.left_of(source, conditions), target.rows());
        let blocks = Vec::from_iter(Measurement::blocks(rows, rows));
        let mut sums = vec![[0.0; 3]; blocks.len()];
        for (at, chunk) in added.layout() {
            Measurement::add_blocks(
                &mut sums,
                blocks_within(&blocks, chunk),
                added.chunk(at).as_slice(),
                target.chunk(at).as_slice(),
            );
        }
        let size =
            Some(sums.iter().map(|block| block[0]).sum::<f64>()).filter(|size| *size > UNEXPLAINED * rows as f64)?;
        let slope =
            Measurement::slope_of_blocks(&sums, (conditions.rank() - 1) as f64 / rows as f64)?.times(size.sqrt());
        // A correlation's error falls further than a slope's as it nears 1.
        Some(Measurement { error: slope.error * (1.0 - slope.value.powi(2)).max(0.0).sqrt(), ..slope })
    }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// Gives `column` the ascending `amplitudes` in its own rank order, so that ties, bounds and skew are the source's.
fn restore(column: &mut [f64], amplitudes: &[f64]) {
    // One word holds a value's leading bits, in an order that integers share, and its place.
    let key = |(place, value): (usize, &f64)| {
        let bits = value.to_bits();
        (bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)) >> 32 << 32 | place as u64
    };
    let mut keys: Vec<u64> = column.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.iter().zip(amplitudes).for_each(|(&key, &amplitude)| column[key as u32 as usize] = amplitude);
}

/// The bins that a column would have once it is [`restore`]d.
fn in_bins_of_sizes((column, sizes): (&[f64], &Vec<usize>)) -> Symbols {
    let ends = sizes.iter().scan(0, |end, size| Some(*end + size).inspect(|&next| *end = next));
    let last_ranks = Vec::from_iter(ends.filter(|&end| 0 < end && end < column.len()).map(|end| end - 1));
    Symbols::binned(column, &order_statistics(column, &last_ranks))
}

#[cfg(test)]
mod tests {
    #[test]
    fn amplitudes_are_restored_in_rank_order() {
        let mut column = [0.5, -3.0, 7.0, -0.25, 0.0];
        super::restore(&mut column, &[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(column, [4.0, 1.0, 5.0, 2.0, 3.0]);
        assert_eq!(super::in_bins_of_sizes((&column, &vec![0, 2, 0, 1, 2])).codes, [3, 0, 3, 0, 2]);
    }
}
