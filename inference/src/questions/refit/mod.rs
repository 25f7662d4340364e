//! Every link's slope in each of several sets of rows.
//!
//! All rows together have shown which sources drive a target, and how. So a set of rows needs only a small regression,
//! on the target's own past and on those drivers, and far fewer rows than an analysis of its own would.

mod design;
mod slopes;

pub(super) use slopes::Slopes;

use super::Examined;
use super::asked::{FEWEST_ROWS, Rows};
use crate::Study;
use crate::lagged::{Samples, Term};
use crate::linear::Persistence;
use crate::significance::chi_squared::neg_log_p;
use design::{DRIVER_P, Design, NEAR_LAGS, ROWS_PER_COLUMN};
use reslink_common::Matrix;
use reslink_tasks::{Cost, Fault, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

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

    /// The courses of the links into one variable of `target`.
    fn courses(&self, known: &Examined, target: usize, variable: usize) -> Vec<Course> {
        let mut design = Design::new(&self.study, self.values(), known, target, &self.incoming[target]);
        let residuals = known.workings.residuals.get(variable).filter(|residuals| !residuals.is_empty());
        let samples = design.samples(variable, residuals);
        if samples.count() < FEWEST_ROWS {
            return Vec::new();
        }
        let subsets = Vec::from_iter(self.sets.iter().map(|rows| samples.within(rows)));
        let fewest = subsets.iter().map(Samples::count).filter(|&count| count >= FEWEST_ROWS).min();
        let most_columns = fewest.unwrap_or(FEWEST_ROWS) / ROWS_PER_COLUMN;
        design.held.truncate(most_columns);
        let outcomes = design.outcomes(&samples, variable, residuals);
        let Design { mut held, offers, node, .. } = design;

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

    fn combine(&self, parts: Parts<Vec<Course>>) -> Result<Self::Output, Fault> {
        let parts = parts.all()?;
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
