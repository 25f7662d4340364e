//! From every target's results to the links, the same-step pairs, and what was allowed for.

use super::association::of_nodes;
use super::constants::CONSTANTS;
use super::effects::Effects;
use super::ranking::{evidence, hub_terms, inflation, likeness};
use super::rivals::{Rival, Rivals, Verdict};
use super::same_step::{Dependence, Pair};
use super::size::Size;
use super::target::{Incoming, Part};
use crate::{Direct, Estimate, Evidence, Lags, Result, SameStep, Study};
use reslink_common::{Matrix, Recording};
use std::sync::Arc;

/// A rival is reported as present when it accounts for a pair with a smaller predictive p-value than this.
const NOTABLE_P: f64 = 1e-4;

pub(super) struct Verdicts {
    pub links: Vec<Estimate>,
    pub same_step: Vec<SameStep>,
    pub inflation: f64,
    /// For each of [`Rival::ALL`].
    pub deviations: Vec<f64>,
    pub present: Vec<Rival>,
    /// Source by target.
    pub variances: Matrix,
    pub hub_terms: Matrix,
    pub effects: Arc<Effects>,
}

impl Verdicts {
    pub fn new(study: &Study, parts: &[Part], correlation: &Matrix, association: &Matrix) -> Result<Self> {
        let nodes = parts.len();
        let dependence = Dependence::new(&study.recording, innovations(&study.recording, parts))?;
        let effects =
            Arc::new(effects(parts, &dependence, of_nodes(correlation, &study.recording.nodes), association.clone()));
        let (rivals, mut unexplained) = (Rivals::fit(&effects), Vec::new());
        let (mut links, mut variances, mut present) = (Vec::new(), Matrix::from_element(nodes, nodes, 1.0), Vec::new());
        for (target, part) in parts.iter().enumerate() {
            let sources = (0..nodes).filter(|&source| source != target && part.links.is_empty());
            links.extend(sources.map(|source| unrecorded(source, target)));
            for link in &part.links {
                if study.forbidden.has(link.source, target) {
                    links.push(Estimate { source: link.source, target, ..Estimate::default() });
                    continue;
                }
                let verdict = rivals.judge(link.source, target);
                variances[(link.source, target)] = verdict.variance;
                if verdict.p > CONSTANTS.likely_link {
                    unexplained.push(link.effect.plain / verdict.variance_through_drivers);
                }
                let is_notable = link.evidence.p().is_some_and(|p| p < NOTABLE_P) && verdict.p > study.testing.fdr;
                if is_notable && !present.contains(&verdict.likeliest.0) {
                    present.push(verdict.likeliest.0);
                }
                links.push(estimate(study, link, target, &verdict));
            }
        }

        let (inflation, mut weighed) = (inflation(unexplained), Matrix::zeros(nodes, nodes));
        for link in &links {
            let at = (link.source, link.target);
            weighed[at] = evidence(link.score.unwrap_or_default() / variances[at], inflation);
        }
        let hub_terms = hub_terms(&weighed);
        for link in links.iter_mut().filter(|link| link.score.is_some()) {
            let (at, same_step) = ((link.source, link.target), effects.pair(link.source, link.target));
            link.score = Some(weighed[at] + hub_terms[at] + likeness(association[at], same_step.partial.r));
        }

        let deviations = rivals.deviations().into();
        let mut verdicts = Self {
            links,
            same_step: Vec::new(),
            inflation,
            deviations,
            present,
            variances,
            hub_terms,
            effects: effects.clone(),
        };
        if study.testing.surrogates > 0 {
            verdicts.add_same_step(study, &dependence, &effects, &Vec::from_iter(modelled_pairs(parts)));
        }
        Ok(verdicts)
    }

    fn add_same_step(&mut self, study: &Study, dependence: &Dependence, effects: &Effects, pairs: &[(usize, usize)]) {
        let (testing, nodes) = (&study.testing, study.recording.nodes.len());
        let p: Vec<f64> = pairs.iter().map(|&(a, b)| dependence.p(a, b)).collect();
        let place = |source: usize, target: usize| target * (nodes - 1) + source - usize::from(source > target);
        for ((&(a, b), &p), q) in pairs.iter().zip(&p).zip(testing.correction.adjust(&p)) {
            let mut pair = SameStep {
                a,
                b,
                strength: effects.pair(a, b).partial.r,
                p,
                q,
                significant: q <= testing.fdr,
                driver: None,
            };
            if let Some((driver, opposite)) = pair.significant.then(|| driver(study, dependence, a, b)).flatten() {
                pair.driver = Some(driver);
                let (link, p) = (&mut self.links[place(driver, a + b - driver)], p.max(opposite));
                let lagged = link
                    .evidence
                    .p()
                    .zip(link.direct.as_ref())
                    .map_or(1.0, |(predictive, direct)| predictive.max(direct.p));
                if matches!(study.lags, Some(Lags::Range { first: 0, .. })) && p < lagged {
                    link.score = link.score.map(|lagged| lagged + evidence(-p.ln(), self.inflation));
                    (link.direct, link.lag, link.strength) =
                        (Some(Direct { p, rival: None, same_step: true }), Some(0), Some(pair.strength));
                    link.interval = Some(effects.pair(a, b).partial.interval());
                }
            }
            self.same_step.push(pair);
        }
        let rank = |pair: &SameStep| (pair.significant, pair.p < 1.0, pair.strength.abs());
        self.same_step.sort_by(|one, other| rank(other).partial_cmp(&rank(one)).unwrap_or(std::cmp::Ordering::Equal));
    }
}

/// Which of a same-step pair drives, and the p-value of the opposite. Where one way is forbidden it is the other, unless
/// the data speak against that.
fn driver(study: &Study, dependence: &Dependence, a: usize, b: usize) -> Option<(usize, f64)> {
    let allowed = Vec::from_iter([a, b].into_iter().filter(|&source| !study.forbidden.has(source, a + b - source)));
    match (dependence.driver(a, b), &allowed[..]) {
        (Some((driver, _)), _) if !allowed.contains(&driver) => None,
        (_, &[only]) => Some((only, 0.0)),
        (found, _) => found,
    }
}

/// Row by variable of the nodes.
fn innovations(recording: &Recording, parts: &[Part]) -> Matrix {
    let mut innovations = Matrix::zeros(recording.rows(), recording.covariates().start);
    for (node, part) in recording.nodes.iter().zip(parts) {
        for (variable, values) in node.variables.clone().zip(&part.innovations) {
            innovations.column_mut(variable).iter_mut().zip(values).for_each(|(cell, &value)| *cell = value.into());
        }
    }
    innovations
}

/// The unordered pairs of nodes that both have a model.
fn modelled_pairs(parts: &[Part]) -> impl Iterator<Item = (usize, usize)> {
    let pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    pairs.filter(|&(a, b)| !parts[a].links.is_empty() && !parts[b].links.is_empty())
}

fn effects(parts: &[Part], dependence: &Dependence, correlations: Matrix, association: Matrix) -> Effects {
    let nodes = parts.len();
    let (mut sizes, mut same_step) = (vec![Size::default(); nodes * nodes], vec![Pair::default(); nodes * nodes]);
    let mut prediction = Matrix::zeros(nodes, nodes);
    for (target, part) in parts.iter().enumerate() {
        for Incoming { source, effect, .. } in &part.links {
            (sizes[source * nodes + target], prediction[(*source, target)]) = (effect.size, effect.evidence());
        }
    }
    for (a, b) in modelled_pairs(parts) {
        same_step[a * nodes + b] = dependence.pair(a, b);
        same_step[b * nodes + a] = same_step[a * nodes + b];
    }
    Effects { nodes, sizes, same_step, correlations, prediction, association }
}

fn unrecorded(source: usize, target: usize) -> Estimate {
    let evidence = Evidence::Untestable("untestable: the target has too few rows without a gap".to_owned());
    Estimate { source, target, rows: Some(0), evidence, ..Estimate::default() }
}

/// Its score is as yet the -log p of prediction.
fn estimate(study: &Study, link: &Incoming, target: usize, verdict: &Verdict) -> Estimate {
    let (source, effect) = (link.source, link.effect);
    let in_words = || verdict.in_words(|node| &study.recording.nodes[node].name);
    let direct =
        |predictive| Direct { p: verdict.p, rival: (predictive <= study.testing.fdr).then(in_words), same_step: false };
    Estimate {
        source,
        target,
        score: Some(effect.evidence()),
        strength: Some(effect.strength),
        interval: effect.interval,
        lag: Some(effect.lag),
        rows: Some(effect.rows),
        direct: link.evidence.p().map(direct),
        evidence: link.evidence.clone(),
    }
}
