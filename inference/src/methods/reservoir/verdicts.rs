//! From every target's results to the links, the same-step pairs, and what was allowed for.

use super::ranking::{inflation, score};
use super::rivals::{Effects, Rival, Rivals};
use super::same_step::{Dependence, Pair};
use super::size::Size;
use super::target::Part;
use crate::{Direct, Estimate, Evidence, Lags, Result, SameStep, Study};
use reslink_common::Matrix;

/// A rival is reported as present when it accounts for a pair with a smaller predictive p-value than this.
const NOTABLE_P: f64 = 1e-4;
/// Pairs with a smaller direct p-value stay out of the inflation, or the median of a dense network would be a link.
const LIKELY_LINK_P: f64 = 0.01;

pub(super) struct Verdicts {
    pub links: Vec<Estimate>,
    pub same_step: Vec<SameStep>,
    pub inflation: f64,
    /// For each of [`Rival::ALL`].
    pub deviations: Vec<f64>,
    pub present: Vec<Rival>,
    /// Source by target.
    pub variances: Matrix,
}

impl Verdicts {
    pub fn new(study: &Study, parts: &[Part], correlation: &Matrix, association: &Matrix) -> Result<Self> {
        let (recording, nodes) = (&study.recording, parts.len());
        let mut innovations = Matrix::zeros(recording.rows(), recording.covariates().start);
        let of_nodes = |pair: usize| {
            let [a, b] = [pair / nodes, pair % nodes].map(|node| recording.nodes[node].variables.clone());
            let block = correlation.view_range(a, b);
            block.iter().map(|r| r.abs()).sum::<f64>() / block.len() as f64
        };
        let mut effects = Effects {
            correlations: (0..nodes * nodes).map(of_nodes).collect(),
            nodes,
            sizes: vec![Size::default(); nodes * nodes],
            same_step: vec![Pair::default(); nodes * nodes],
        };
        for (target, part) in parts.iter().enumerate() {
            part.links.iter().for_each(|link| effects.sizes[link.source * nodes + target] = link.effect.size);
            for (variable, values) in recording.nodes[target].variables.clone().zip(&part.innovations) {
                innovations.column_mut(variable).iter_mut().zip(values).for_each(|(cell, &value)| *cell = value.into());
            }
        }
        let dependence = Dependence::new(recording, innovations)?;
        let unordered = || {
            (0..nodes)
                .flat_map(|b| (0..b).map(move |a| (a, b)))
                .filter(|&(a, b)| !parts[a].links.is_empty() && !parts[b].links.is_empty())
        };
        for (a, b) in unordered() {
            effects.same_step[a * nodes + b] = dependence.pair(a, b);
            effects.same_step[b * nodes + a] = effects.same_step[a * nodes + b];
        }

        let (rivals, mut unexplained) = (Rivals::fit(&effects), Vec::new());
        let (mut links, mut variances, mut present) = (Vec::new(), Matrix::from_element(nodes, nodes, 1.0), Vec::new());
        for (target, part) in parts.iter().enumerate() {
            let unrecorded = Evidence::Untestable("untestable: the target has too few rows without a gap".to_owned());
            let sources = (0..nodes).filter(|&source| source != target && part.links.is_empty());
            links.extend(sources.map(|source| Estimate {
                source,
                target,
                rows: Some(0),
                evidence: unrecorded.clone(),
                ..Estimate::default()
            }));
            for link in &part.links {
                let (source, effect, verdict) = (link.source, link.effect, rivals.judge(link.source, target));
                variances[(source, target)] = verdict.variance;
                unexplained
                    .extend((verdict.p > LIKELY_LINK_P).then(|| effect.plain / verdict.variance_through_drivers));
                // If the pair is weak even before any rival's variance, it is the factors that took its effect.
                let by_factors =
                    part.skills.iter().any(|skill| skill.has_factors) && effect.size.z.powi(2) < effect.plain;
                let (rival, through) = if by_factors { (Rival::Background, None) } else { verdict.likeliest };
                let direct = link.evidence.p().map(|predictive| {
                    if predictive < NOTABLE_P && verdict.p > study.testing.fdr && !present.contains(&rival) {
                        present.push(rival);
                    }
                    let through = through.map_or("", |node| &recording.nodes[node].name);
                    Direct {
                        p: verdict.p,
                        rival: (predictive <= study.testing.fdr).then(|| in_words(rival, through)),
                        same_step: false,
                    }
                });
                let (strength, lag, rows) = (Some(effect.strength), Some(effect.lag), Some(effect.rows));
                links.push(Estimate {
                    source,
                    target,
                    score: Some(effect.prediction),
                    strength,
                    lag,
                    rows,
                    evidence: link.evidence.clone(),
                    direct,
                });
            }
        }
        let inflation = inflation(unexplained);
        for Estimate { source, target, score: evidence, .. } in &mut links {
            let (at, same_step) = ((*source, *target), effects.same_step[*source * nodes + *target].partial.r);
            *evidence = evidence.map(|evidence| score(evidence / variances[at], inflation, association[at], same_step));
        }

        let mut verdicts = Self {
            links,
            same_step: Vec::new(),
            inflation,
            deviations: rivals.deviations().into(),
            present,
            variances,
        };
        if study.testing.surrogates > 0 {
            verdicts.add_same_step(study, &dependence, &unordered().collect::<Vec<_>>());
        }
        Ok(verdicts)
    }

    fn add_same_step(&mut self, study: &Study, dependence: &Dependence, pairs: &[(usize, usize)]) {
        let (testing, nodes) = (&study.testing, study.recording.nodes.len());
        let p: Vec<f64> = pairs.iter().map(|&(a, b)| dependence.p(a, b)).collect();
        let place = |source: usize, target: usize| target * (nodes - 1) + source - usize::from(source > target);
        for ((&(a, b), &p), q) in pairs.iter().zip(&p).zip(testing.correction.adjust(&p)) {
            let mut pair = SameStep {
                a,
                b,
                strength: dependence.pair(a, b).partial.r,
                p,
                q,
                significant: q <= testing.fdr,
                driver: None,
            };
            if let Some((driver, opposite)) = pair.significant.then(|| dependence.driver(a, b)).flatten() {
                pair.driver = Some(driver);
                let (link, p) = (&mut self.links[place(driver, a + b - driver)], p.max(opposite));
                let lagged = link
                    .evidence
                    .p()
                    .zip(link.direct.as_ref())
                    .map_or(1.0, |(predictive, direct)| predictive.max(direct.p));
                if matches!(study.lags, Some(Lags::Range { first: 0, .. })) && p < lagged {
                    link.score = link.score.map(|lagged| lagged + score(-p.ln(), self.inflation, 0.0, 0.0));
                    (link.direct, link.lag, link.strength) =
                        (Some(Direct { p, rival: None, same_step: true }), Some(0), Some(pair.strength));
                }
            }
            self.same_step.push(pair);
        }
        let rank = |pair: &SameStep| (pair.significant, pair.p < 1.0, pair.strength.abs());
        self.same_step.sort_by(|one, other| rank(other).partial_cmp(&rank(one)).unwrap_or(std::cmp::Ordering::Equal));
    }
}

fn in_words(rival: Rival, through: &str) -> String {
    match rival {
        Rival::Neighbour => format!("the source's link with {through}"),
        Rival::Resemblance => format!("the source's resemblance to {through}"),
        Rival::SourceMixing => format!("crosstalk or a fast link between the source and {through}"),
        Rival::TargetMixing => format!("a path through {through} within one row, or crosstalk with it"),
        Rival::Reverse => "the opposite link, seen through measurement noise".to_owned(),
        Rival::CommonCause => "a common cause or crosstalk".to_owned(),
        Rival::ModelError => format!("the error in the fitted effect of {through}"),
        Rival::Background => "hidden drivers or noise that all nodes share".to_owned(),
    }
}
