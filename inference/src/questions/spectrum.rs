//! Each link's influence by frequency, and its test in each band.

use super::Examined;
use super::asked::{Band, Questions};
use super::autoregression::{Fitted, Moments};
use crate::Study;
use crate::lagged::affordable_depth;
use crate::linear::best_order;
use crate::methods::granger::GEWEKE;
use crate::significance::chi_squared::neg_log_p;
use reslink_common::{Matrix, Table};
use reslink_numerics::{symmetric_eigen, view};
use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(super) const FEWEST_FREQUENCIES: usize = 128;
const FREQUENCIES_PER_LAG: usize = 4;
const FREQUENCIES_PER_BAND: usize = 32;
/// For a method that has no order of its own, orders are searched as far as this many coefficients.
const SEARCHED_COEFFICIENTS: usize = 600;
const HIGHEST_ORDER: usize = 50;

const CITATIONS: [&str; 2] = [GEWEKE, "L. Barnett and A. Seth, Physical Review E 91, 040101 (2015)"];

/// One task for each source. Each process fits the model once.
struct Spectrum {
    study: Study,
    bands: Vec<Band>,
    rate: Option<f64>,
    known: Option<Arc<Examined>>,
    moments: OnceLock<Moments>,
    whole: OnceLock<Fitted>,
}

/// One link.
#[derive(Serialize, Deserialize)]
struct Influence {
    by_frequency: Vec<f64>,
    /// The mean and the p-value in each band.
    by_band: Vec<(f64, f64)>,
}

pub(super) fn plan(study: &Study, questions: &Questions, known: Option<Arc<Examined>>) -> Plan<Option<Examined>> {
    let (study, bands, (moments, whole)) = (study.clone(), questions.bands.clone(), Default::default());
    Plan::new(Spectrum { study, bands, rate: questions.rate, known, moments, whole })
}

/// The middles of equal steps, whose plain mean is the mean over the range.
fn midpoints(range: Range<f64>, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |at| range.start + (range.end - range.start) * (at as f64 + 0.5) / count as f64)
}

/// Lag by sequence: the filters of this length that have most of their power in a band (Slepian, 1978), and at least one.
fn concentrated(band: &Range<f64>, order: usize) -> Option<Matrix> {
    let power = |apart: f64| match apart {
        0.0 => 2.0 * (band.end - band.start),
        _ => ((TAU * band.end * apart).sin() - (TAU * band.start * apart).sin()) / (PI * apart),
    };
    let (shares, sequences) =
        symmetric_eigen(view(&Matrix::from_fn(order, order, |a, b| power(a.abs_diff(b) as f64))))?;
    let least = shares.iter().copied().reduce(f64::max)?.min(0.5);
    Some(sequences.select_columns(&Vec::from_iter((0..order).filter(|&at| shares[at] >= least))))
}

impl Spectrum {
    fn searched_order(&self) -> usize {
        (SEARCHED_COEFFICIENTS / self.study.recording.variables.len()).clamp(3, HIGHEST_ORDER)
    }

    fn moments(&self, known: &Examined) -> &Moments {
        self.moments.get_or_init(|| {
            let (recording, values) = (&self.study.recording, self.study.recording.standardised());
            let order = known.workings.order.unwrap_or_else(|| {
                let delay = longest_delay(known).min(HIGHEST_ORDER);
                let searched = best_order(&self.study, &values, &recording.nodes, self.searched_order());
                searched.max(affordable_depth(recording, recording.variables.len(), delay))
            });
            Moments::new(&self.study, &values, order)
        })
    }

    fn in_cycles(&self, band: &Band) -> Range<f64> {
        let rate = self.rate.unwrap_or(1.0);
        band.low / rate..(band.high / rate).min(0.5)
    }

    /// Of one source on some targets, all as variables of the model.
    fn influences(
        &self,
        fitted: &Fitted,
        order: usize,
        source: &Range<usize>,
        targets: &[Range<usize>],
    ) -> Vec<Option<Influence>> {
        let Some(reduced) = fitted.var.without(source) else { return targets.iter().map(|_| None).collect() };
        let at = |range, count| reduced.influence(targets, &Vec::from_iter(midpoints(range, count)));
        let (spectrum, bands) = (at(0.0..0.5, frequencies(order)), self.bands.iter().map(|band| self.in_cycles(band)));
        let bands =
            Vec::from_iter(bands.map(|band| (at(band.clone(), FREQUENCIES_PER_BAND), concentrated(&band, order))));
        let influence = |(place, target): (usize, &Range<usize>)| {
            let p = |filters: &Matrix| {
                let freedom = filters.ncols() * source.len() * target.len();
                Some((-neg_log_p(fitted.wald(source, target, filters)?, freedom)).exp())
            };
            let by_band = bands
                .iter()
                .map(|(within, filters)| (within.column(place).mean(), filters.as_ref().and_then(p).unwrap_or(1.0)));
            Some(Influence { by_frequency: spectrum.column(place).as_slice().to_vec(), by_band: by_band.collect() })
        };
        targets.iter().enumerate().map(influence).collect()
    }
}

fn frequencies(order: usize) -> usize {
    FEWEST_FREQUENCIES.max(FREQUENCIES_PER_LAG * order)
}

fn longest_delay(known: &Examined) -> usize {
    known
        .findings
        .links
        .iter()
        .filter(|link| link.significant == Some(true))
        .filter_map(|link| link.lag)
        .fold(1, usize::max)
}

impl Stage for Spectrum {
    /// The order, and the influence on each other node.
    type Part = (usize, Vec<Option<Influence>>);
    type Output = Option<Examined>;

    fn task_count(&self) -> usize {
        self.study.recording.nodes.len()
    }

    fn cost(&self, _: usize) -> Cost {
        let (rows, variables) = self.study.recording.values.shape();
        let (size, variables) = ((variables * (1 + self.searched_order())) as f64, variables as f64);
        let fitting = 2.0 * (rows as f64 + 10.0 * size) * size * size / Cost::FLOPS / self.task_count() as f64;
        let seconds = fitting + 3.0 * variables.powi(3) / Cost::FLOPS + 1e-4 * variables;
        Cost { seconds, bytes: (64.0 * variables * variables) as u64 }
    }

    fn shared_bytes(&self) -> u64 {
        let size = self.study.recording.variables.len() * (1 + self.searched_order());
        8 * (self.study.recording.values.as_slice().len() + 5 * size * size) as u64
    }

    fn run(&self, source: usize) -> Result<Self::Part, Fault> {
        let Some(known) = &self.known else { return Ok(Default::default()) };
        let (moments, nodes) = (self.moments(known), &self.study.recording.nodes);
        let (own, others) = (&nodes[source].variables, (0..nodes.len()).filter(|&target| target != source));
        let influences = if known.workings.pairwise {
            let pair = |target: usize| {
                let variables = Vec::from_iter(own.clone().chain(nodes[target].variables.clone()));
                let (fitted, target) = (moments.fit(&variables, |_, _| false), own.len()..variables.len());
                self.influences(&fitted, moments.order, &(0..own.len()), &[target])
            };
            others.flat_map(pair).collect()
        } else {
            let node_of =
                Vec::from_iter(nodes.iter().enumerate().flat_map(|(at, node)| node.variables.clone().map(move |_| at)));
            let is_absent = |from: usize, to: usize| self.study.forbidden.has(node_of[from], node_of[to]);
            let fitted = self.whole.get_or_init(|| moments.fit(&Vec::from_iter(0..node_of.len()), is_absent));
            self.influences(
                fitted,
                moments.order,
                own,
                &Vec::from_iter(others.map(|target| nodes[target].variables.clone())),
            )
        };
        Ok((moments.order, influences))
    }

    fn combine(&self, parts: Parts<Self::Part>) -> Result<Self::Output, Fault> {
        let parts = parts.all()?;
        let Some(mut known) = self.known.as_deref().cloned() else { return Ok(None) };
        let (order, delay, places, findings) = (parts[0].0, longest_delay(&known), known.places(), &mut known.findings);
        let (mut table, mut tests) =
            (Table::new("spectrum", &["source", "target", "frequency", "influence"]), Vec::new());
        for link in findings.links.iter().filter(|link| link.score.is_some()) {
            let (Some(source), Some(target)) = (places[link.source], places[link.target]) else { continue };
            let Some(influence) = &parts[source].1[target - usize::from(target > source)] else { continue };
            let ends = findings.ends(link);
            for (frequency, &value) in
                midpoints(0.0..self.rate.unwrap_or(1.0) / 2.0, frequencies(order)).zip(&influence.by_frequency)
            {
                table.rows.push(vec![ends[0].clone(), ends[1].clone(), frequency.into(), value.into()]);
            }
            // A link that is absent is so at every frequency, and so a band is never surer than its link.
            for (Band { name, low, high }, &(mean, p)) in self.bands.iter().zip(&influence.by_band) {
                let cells = [&ends[..], &[name.as_str().into(), (*low).into(), (*high).into(), mean.into()]].concat();
                tests.extend(link.p.map(|whole| (cells, whole.max(p))));
            }
        }
        findings.tables.push(table);
        let unit = if self.rate.is_some() { "Hz" } else { "cycles a row" };
        let mut answer =
            format!("Influence by frequency, in {unit} and from a model of order {order}, is in spectrum.csv");
        let kind = if known.workings.pairwise { "measure for each pair alone" } else { "conditional measure" };
        let mut method = format!(
            "Influence by frequency is the {kind} of Geweke (1984), from a single autoregression of order {order} (Barnett and Seth 2015)."
        );
        if !self.bands.is_empty() {
            let passed = findings.add_tests("bands", &["source", "target", "band", "from", "to", "influence"], tests);
            answer += &format!("; {passed} tests of a link in a band pass, in bands.csv");
            method += " A band's p-value is the larger of its link's and that of a Wald test on the combinations of lags that are concentrated in the band.";
        }
        findings.warnings.extend((delay > order).then(|| {
            format!("the spectrum's model has {order} lags, and so misses links with delays of up to {delay}")
        }));
        findings.add_answer(answer, &method, &CITATIONS);
        Ok(Some(known))
    }
}
