//! Every link's slope in each of several sets of rows.
//!
//! All rows together have shown which sources drive a target, and how. So a set of rows needs only a small regression,
//! on the target's own past and on those drivers, and far fewer rows than an analysis of its own would.

use super::Examined;
use super::asked::{FEWEST_ROWS, Rows};
use crate::lagged::{Samples, Term, affordable_depth, covariate_terms, standardise, terms};
use crate::linear::{Basis, Persistence, columns, needed_terms, own_order};
use crate::significance::Measurement;
use crate::significance::chi_squared::neg_log_p;
use crate::{Lags, Study};
use reslink_common::Matrix;
use reslink_numerics::vectors::dot;
use reslink_tasks::{Cost, Fault, Stage};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

/// A source is held fixed for the others if it predicts the target with a smaller p-value than this.
const DRIVER_P: f64 = 0.01;
/// Any other source is tried at so many lags.
const NEAR_LAGS: usize = 3;
/// A link that saturates has less slope where its source is louder, even if the bend is too slight for a model to take up.
const BENDS: [fn(f64) -> f64; 3] = [|x| x / (1.0 + x.abs()), |x| x / (0.3 + x.abs()), |x| x.hypot(1.0)];
const ROWS_PER_COLUMN: usize = 4;
/// With so many trials, the mean course of a trial is taken out of each set of rows.
const MANY_TRIALS: usize = 8;

/// One task for each target.
pub(super) struct Refit {
    study: Study,
    sets: Vec<Rows>,
    known: Option<Arc<Examined>>,
    /// For each target of the recording, its links among the findings, each with its source.
    incoming: Vec<Vec<(usize, usize)>>,
    values: OnceLock<Matrix>,
    persistence: OnceLock<Persistence>,
}

/// One link through all sets of rows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Course {
    pub lag: usize,
    /// The lags and pairs of variables of which this was the plainest.
    pub choices: usize,
    /// None for a set that has too few rows.
    pub slopes: Vec<Option<Slopes>>,
}

/// A series that is louder in some rows may have been driven harder, or recorded with a higher gain. Each of the two
/// slopes is blind to one of these, and so a link has changed only if both have.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Slopes {
    /// In the deviations of all rows, and with the nonlinear effects that all rows show held fixed.
    pub common: Measurement,
    /// In the deviations of these rows.
    pub own: Measurement,
    pub rows: usize,
}

impl Refit {
    pub fn new(study: &Study, sets: Vec<Rows>, known: Option<Arc<Examined>>) -> Self {
        let mut incoming = vec![Vec::new(); study.recording.nodes.len()];
        if let Some((known, places)) = known.as_ref().map(|known| (known, known.places())) {
            for (at, link) in known.findings.links.iter().enumerate().filter(|(_, link)| link.p.is_some()) {
                if let (Some(source), Some(target)) = (places[link.source], places[link.target]) {
                    incoming[target].push((at, source));
                }
            }
        }
        Self { study: study.clone(), sets, known, incoming, values: OnceLock::new(), persistence: OnceLock::new() }
    }

    fn values(&self) -> &Matrix {
        self.values.get_or_init(|| self.study.recording.standardised())
    }

    fn near_lags(&self) -> RangeInclusive<usize> {
        match self.study.lags {
            Some(Lags::Range { first, last }) => first.max(1)..=last.min(first.max(1) + NEAR_LAGS - 1),
            _ => 1..=affordable_depth(&self.study.recording, 1, NEAR_LAGS),
        }
    }

    /// The courses of the links into one variable of `target`.
    fn courses(&self, known: &Examined, target: usize, variable: usize) -> Vec<Course> {
        let (Study { recording, gaps, .. }, values, near) = (&self.study, self.values(), self.near_lags());
        let node = &recording.nodes[target].variables;
        let order = own_order(&self.study, values, target).max(affordable_depth(recording, 1, NEAR_LAGS));
        let mut held = [terms(node, 1..=order), covariate_terms(recording, *near.end())].concat();
        let (mut all_effects, mut drivers, mut offers) = (held.clone(), Vec::new(), Vec::new());
        for &(at, source) in &self.incoming[target] {
            let (link, variables) = (&known.findings.links[at], &recording.nodes[source].variables);
            let lag = link.lag.filter(|&lag| lag > 0 && link.p_predictive.is_some_and(|p| p < DRIVER_P));
            offers.push(terms(variables, lag.map_or(near.clone(), |lag| lag..=lag)));
            if let Some(lag) = lag {
                held.extend(terms(variables, lag..=lag));
                drivers.extend(terms(variables, lag..=lag));
                all_effects.extend(terms(variables, 1..=known.workings.order.unwrap_or_default().max(*near.end())));
                all_effects.extend(terms(variables, lag..=lag));
            }
        }
        let present = [Term { variable, lag: 0 }];
        let modelled = known.workings.residuals.get(variable).filter(|residuals| !residuals.is_empty());
        let samples = Samples::new(recording, all_effects.iter().map(|term| term.lag).fold(*near.end(), usize::max));
        let samples = samples.filtered(|row| modelled.is_none_or(|residuals| !residuals[row].is_nan()));
        let samples =
            samples.recorded(gaps, &needed_terms(&samples, gaps, values, [&present, &terms(node, 1..=1), &held]));
        if samples.count() < FEWEST_ROWS {
            return Vec::new();
        }
        let subsets = Vec::from_iter(self.sets.iter().map(|rows| samples.within(rows)));
        let fewest = subsets.iter().map(Samples::count).filter(|&count| count >= FEWEST_ROWS).min();
        let most_columns = fewest.unwrap_or(FEWEST_ROWS) / ROWS_PER_COLUMN;
        held.truncate(most_columns);
        all_effects.truncate(samples.count() / ROWS_PER_COLUMN);

        // The target, and the same with only the linear effects of the held terms.
        let mut outcomes = Matrix::from_columns(&[values.column(variable); 2]);
        let (rows, y) = (samples.runs().iter().cloned().flatten(), centred(samples.columns(values, &present)));
        let left = match modelled {
            Some(residuals) => Matrix::from_iterator(y.len(), 1, rows.clone().map(|row| f64::from(residuals[row]))),
            None => y.clone(),
        };
        drivers.truncate(samples.count() / ROWS_PER_COLUMN / BENDS.len());
        let mut effects = Vec::from(samples.columns(values, &all_effects).data);
        for driver in columns(&samples.columns(values, &drivers)) {
            effects.extend(BENDS.iter().flat_map(|bend| driver.iter().copied().map(bend)));
        }
        let effects = standardise(Matrix::from_vec(y.len(), effects.len() / y.len(), effects));
        let mut linear = Basis::new(&effects).residual(centred(left));
        Basis::new(&samples.standardised(values, &held)).add_projection(&mut linear, &y);
        rows.zip(&linear).for_each(|(row, &value)| outcomes[(row, 1)] = value);

        let tried = offers.concat();
        loop {
            let slopes = Vec::from_iter(subsets.iter().map(|subset| self.slopes(subset, &outcomes, &held, &tried)));
            let evidence = |at: &usize| {
                let measured = || slopes.iter().filter_map(|set| set[*at]);
                neg_log_p(measured().map(|slopes| slopes.common.chi_squared()).sum(), measured().count())
            };
            let evidence = Vec::from_iter((0..tried.len()).map(|at| evidence(&at)));
            let plainest =
                |among: &mut dyn Iterator<Item = usize>| among.max_by(|&a, &b| evidence[a].total_cmp(&evidence[b]));
            // A link that turns its sign hides in the rows as a whole. Left out, it would seem to change its neighbours.
            let hidden = plainest(&mut (0..tried.len()).filter(|&at| !held.contains(&tried[at])));
            match hidden.filter(|&at| evidence[at] > (tried.len() as f64 / DRIVER_P).ln() && held.len() < most_columns)
            {
                Some(at) => held.push(tried[at]),
                None => {
                    let mut end = 0;
                    let course = |offer: &Vec<Term>| {
                        end += offer.len();
                        let at = plainest(&mut (end - offer.len()..end)).expect("a source has a lag");
                        let choices = offer.len() * node.len();
                        Course { lag: tried[at].lag, choices, slopes: slopes.iter().map(|set| set[at]).collect() }
                    };
                    return offers.iter().map(course).collect();
                }
            }
        }
    }

    /// Of each of the `tried` terms in one set of rows, given those that are `held`.
    fn slopes(&self, samples: &Samples, outcomes: &Matrix, held: &[Term], tried: &[Term]) -> Vec<Option<Slopes>> {
        let rows = samples.count();
        if rows < FEWEST_ROWS {
            return vec![None; tried.len()];
        }
        let (positions, spent) = self.positions(samples);
        let prepared = |values: &Matrix, terms: &[Term]| less_means(samples.columns(values, terms), &positions);
        let outcomes = prepared(outcomes, &terms(&(0..2), 0..=0));
        let basis = Basis::new(&standardise(prepared(self.values(), held)));
        let (dual, residuals) = (basis.dual(), basis.residual(outcomes.clone()));
        let leverage = (spent + basis.rank()) as f64 / rows as f64;
        let [y, linear, y_left, linear_left] = [(&outcomes, 0), (&outcomes, 1), (&residuals, 0), (&residuals, 1)]
            .map(|(matrix, column)| &matrix.as_slice()[column * rows..][..rows]);
        let measure = |x: &[f64], partial: &[f64]| {
            let (size, x_size, y_size) = (dot(partial, partial), dot(x, x), dot(y, y));
            if size <= 1e-10 * x_size {
                return None;
            }
            let common = Measurement::slope(partial, linear_left, leverage)?;
            let slope = dot(partial, y) / size;
            // The two deviations are estimated too.
            let share = |of: &[f64], whole: f64| dot(of, of) / whole;
            let of_deviations =
                |block: Range<usize>| slope * (share(&x[block.clone()], x_size) - share(&y[block], y_size)) / 2.0;
            let own =
                Measurement { value: slope, ..Measurement::slope_with(partial, y_left, leverage, of_deviations)? };
            let common = Measurement { value: dot(partial, linear) / size, ..common };
            (y_size > 0.0).then(|| Slopes { common, own: own.times((x_size / y_size).sqrt()), rows })
        };
        // Slow series resemble each other by chance, and the more so the fewer the rows.
        let persistence = self.persistence.get_or_init(|| Persistence::new(&self.study.recording));
        let model = BTreeSet::from_iter(held.iter().map(|term| term.variable));
        let widened = |slopes: Slopes, &Term { variable, .. }: &Term| {
            let model = model.iter().copied().filter(|&other| other != variable).chain([variable]);
            let factor = persistence.inflation(&(variable..variable + 1), model, rows).sqrt();
            let [common, own] =
                [slopes.common, slopes.own].map(|slope| Measurement { error: factor * slope.error, ..slope });
            Slopes { common, own, rows }
        };
        let mut found = Vec::new();
        for several in tried.chunks(32) {
            let sources = prepared(self.values(), several);
            let mut partials = basis.residual(sources.clone());
            for (at, term) in several.iter().enumerate() {
                if let Some(dual) = held.iter().position(|other| other == term).map(|place| dual.column(place)) {
                    let deviation = sources.column(at).norm() / (rows as f64).sqrt();
                    partials.set_column(at, &(dual * (deviation / dual.norm_squared())));
                }
            }
            let measured = columns(&sources).zip(columns(&partials)).map(|(x, partial)| measure(x, partial));
            found.extend(measured.zip(several).map(|(slopes, term)| Some(widened(slopes?, term))));
        }
        found
    }

    /// For each sample, the place in the trial whose mean is taken from it, and how many such means there are. Two
    /// conditions may evoke different responses, which drive all nodes alike.
    fn positions(&self, samples: &Samples) -> (Vec<usize>, usize) {
        let trials = self.study.recording.segments.chunk_by(|a, b| a.trial == b.trial);
        let starts = Vec::from_iter(trials.map(|trial| trial[0].rows.start));
        let position = |row: usize| row - starts[starts.partition_point(|&start| start <= row) - 1];
        let mut positions = Vec::from_iter(samples.runs().iter().cloned().flatten().map(position));
        let mut distinct = positions.clone();
        distinct.sort_unstable();
        distinct.dedup();
        if MANY_TRIALS * distinct.len() > positions.len() {
            return (vec![0; positions.len()], 1);
        }
        positions.iter_mut().for_each(|position| *position -= distinct[0]);
        (positions, distinct.len())
    }
}

fn centred(column: Matrix) -> Matrix {
    column.add_scalar(-column.mean())
}

/// Each column less its mean over the rows of the same group.
fn less_means(mut values: Matrix, groups: &[usize]) -> Matrix {
    let mut sizes = vec![0.0; groups.iter().max().map_or(0, |last| last + 1)];
    groups.iter().for_each(|&group| sizes[group] += 1.0);
    for column in values.as_mut_slice().chunks_mut(groups.len()) {
        let mut means = vec![0.0; sizes.len()];
        column.iter().zip(groups).for_each(|(value, &group)| means[group] += value);
        means.iter_mut().zip(&sizes).for_each(|(mean, size)| *mean /= size);
        column.iter_mut().zip(groups).for_each(|(value, &group)| *value -= means[group]);
    }
    values
}

impl Stage for Refit {
    type Part = Vec<Course>;
    /// The findings, and a course for each of their links.
    type Output = Option<(Examined, Vec<Option<Course>>)>;

    fn task_count(&self) -> usize {
        self.study.recording.nodes.len()
    }

    fn cost(&self, target: usize) -> Cost {
        let recording = &self.study.recording;
        let rows: usize = self.sets.iter().flatten().map(Range::len).sum();
        let tried = NEAR_LAGS * recording.variables.len() * recording.nodes[target].variables.len();
        let seconds = tried as f64 * (1e-8 * rows as f64 + 3e-6 * self.sets.len() as f64);
        Cost { seconds, bytes: (1500 * recording.rows() + 64 * tried * self.sets.len()) as u64 }
    }

    fn shared_bytes(&self) -> u64 {
        3 * size_of_val(self.study.recording.values.as_slice()) as u64 / 2
    }

    fn run(&self, target: usize) -> Result<Vec<Course>, Fault> {
        let Some(known) = self.known.as_ref().filter(|_| !self.incoming[target].is_empty()) else {
            return Ok(Vec::new());
        };
        let size =
            |course: &Course| course.slopes.iter().flatten().map(|slopes| slopes.common.t().powi(2)).sum::<f64>();
        let plainer = |(one, other): (Course, Course)| if size(&other) > size(&one) { other } else { one };
        let of_variables =
            self.study.recording.nodes[target].variables.clone().map(|variable| self.courses(known, target, variable));
        let best = of_variables
            .filter(|courses| !courses.is_empty())
            .reduce(|a, b| a.into_iter().zip(b).map(plainer).collect());
        Ok(best.unwrap_or_default())
    }

    fn combine(&self, parts: Vec<Vec<Course>>) -> Result<Self::Output, Fault> {
        Ok(self.known.as_deref().cloned().map(|mut known| {
            let mut courses = vec![None; known.findings.links.len()];
            for (&(at, _), course) in self.incoming.iter().zip(parts).flat_map(|(links, part)| links.iter().zip(part)) {
                courses[at] = Some(course);
            }
            let wanted = self.sets.len() * self.incoming.iter().map(Vec::len).sum::<usize>();
            let lacking = wanted - courses.iter().flatten().flat_map(|course: &Course| course.slopes.iter().flatten()).count();
            known.findings.warnings.extend((lacking > 0).then(|| {
                format!("{lacking} of {wanted} slopes in conditions or windows are left out, for a constant series or for fewer than {FEWEST_ROWS} rows that have their lags and no gap")
            }));
            (known, courses)
        }))
    }
}
