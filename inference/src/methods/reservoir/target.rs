//! One task: every link into one node.

use super::features::{BEND, VALUE};
use super::flips::{self, LinkTest, Test};
use super::ground::Ground;
use super::model::{Model, Probed};
use super::skill::Skill;
use super::sweep::BlockSums;
use super::terms::Term;
use crate::{Evidence, Result, Study};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The share of a link's level that all delays have together.
const DELAY_SHARE: f64 = 0.1;
/// A link's lag is the earliest that matters at least this much beside the one that matters most.
const NOTABLE: f64 = 0.25;

/// What was found about one target node.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    /// One for each other node, in order.
    pub links: Vec<Incoming>,
    /// One for each of the node's variables.
    pub skills: Vec<Skill>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Incoming {
    pub source: usize,
    pub effect: Measured,
    pub evidence: Evidence,
}

/// The effect of one variable on another.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Measured {
    /// The surprise at how much the source improves the prediction.
    pub prediction: f64,
    pub strength: f64,
    pub lag: usize,
}

pub(super) fn examine(ground: &Ground, study: &Study, target: usize) -> Result<Part> {
    let nodes = &study.recording.nodes;
    let sources: Vec<usize> = (0..nodes.len()).filter(|&source| source != target).collect();
    let mut tests: Vec<LinkTest> = sources.iter().map(|_| LinkTest::new()).collect();
    let mut effects = vec![Measured { prediction: f64::NEG_INFINITY, strength: 0.0, lag: 0 }; sources.len()];
    let mut skills = Vec::new();
    for variable in nodes[target].variables.clone() {
        let (model, probed) = Model::build(ground, variable, nodes[target].variables.clone())?;
        let whole = Rivals::whole(&model, probed)?;
        for ((&source, link), effect) in sources.iter().zip(&mut tests).zip(&mut effects) {
            let source = &nodes[source].variables;
            let is_parent = model.terms.iter().any(|term| term.factor_in(source).is_some());
            let without = is_parent.then(|| Rivals::without(&model, source)).transpose()?;
            for variable in source.clone() {
                let measured = without.as_ref().unwrap_or(&whole).measure(variable, link)?;
                if measured.prediction > effect.prediction {
                    *effect = measured;
                }
            }
        }
        skills.push(Skill::of(&model)?);
    }
    let evidence = flips::evidence(&tests, ground.blocks, study)?;
    let links = sources.into_iter().zip(effects).zip(evidence).map(|((source, effect), evidence)| Incoming {
        source,
        effect,
        evidence,
    });
    Ok(Part { links: links.collect(), skills })
}

/// A target's model without one node: all the rival explanations that the node is judged against.
struct Rivals<'a> {
    model: &'a Model<'a>,
    terms: Vec<&'a Term>,
    /// From the past alone, which is what p-values rest on.
    plain: Probed,
    /// With the shared noise too. It is sharper, but other nodes' links leak into it, so it only ranks.
    denoised: Option<Probed>,
}

impl<'a> Rivals<'a> {
    /// For all the nodes that the model does not use.
    fn whole(model: &'a Model, probed: Probed) -> Result<Self> {
        let (plain, denoised) = match model.shared_noise {
            None => (probed, None),
            Some(_) => {
                (model.probe(model.fit(&model.terms, None)?, 0..model.ground.features.variables()), Some(probed))
            }
        };
        Ok(Self::new(model, model.terms.iter().collect(), plain, denoised))
    }

    fn without(model: &'a Model, node: &Range<usize>) -> Result<Self> {
        let terms: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(node).is_none()).collect();
        let probe = |noise| model.fit(terms.iter().copied(), noise).map(|fit| model.probe(fit, node.clone()));
        let (plain, denoised) = (probe(None)?, model.shared_noise.map(|column| probe(Some(column))).transpose()?);
        Ok(Self::new(model, terms, plain, denoised))
    }

    fn new(model: &'a Model, terms: Vec<&'a Term>, plain: Probed, denoised: Option<Probed>) -> Self {
        Self { model, terms, plain: model.guard(plain), denoised: denoised.map(|probed| model.guard(probed)) }
    }

    /// Measures the effect of the variable `source`, and adds its tests to `link`.
    fn measure(&self, source: usize, link: &mut LinkTest) -> Result<Measured> {
        let (model, only) = (self.model, source..source + 1);
        let used: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(&only).is_some()).collect();
        let mut tests = Vec::from(model.tests(&self.plain, source));
        tests.extend(self.delay_tests(&used));
        tests.iter().for_each(|test| link.add(test));
        let mut prediction = flips::pooled_surprise(&tests);
        if let Some(denoised) = &self.denoised {
            prediction = prediction.max(flips::pooled_surprise(&model.tests(denoised, source)));
        }

        let Probed { residuals, sums, .. } = self.denoised.as_ref().unwrap_or(&self.plain);
        let mut lag = model.ground.window.first + sums.best_lag(source, model.ground.window.near);
        if !used.is_empty() {
            // Sign flips cannot tell a strong link from an overwhelming one. The likelihood ratio can.
            let places = [model.pool.places(used.iter().copied())];
            for Probed { residuals, .. } in [&self.plain].into_iter().chain(&self.denoised) {
                prediction = prediction.max(model.pool.surprise_of_adding(&residuals.fit, &places)[0]);
            }
            lag = self.earliest_notable_lag(&used, &only)?;
        }
        let strength = model.pool.slope(residuals, &self.columns(&[Term::new(source, lag, VALUE)]));
        Ok(Measured { prediction, strength, lag })
    }

    fn delay_tests(&self, used: &[&Term]) -> Vec<Test> {
        let (model, residuals) = (self.model, &self.plain.residuals);
        let mut delays: Vec<_> =
            used.iter().filter(|term| model.is_delayed(term)).map(|term| (term.0.variable, term.0.lag)).collect();
        delays.sort_unstable();
        delays.dedup();
        let tests = delays.into_iter().flat_map(|(variable, lag)| {
            let columns = self.columns(&[VALUE, BEND].map(|features| Term::new(variable, lag, features)));
            let mut left = columns.clone();
            left.chunks_mut(residuals.values.len()).for_each(|column| model.pool.partial_out(&residuals.fit, column));
            let all: Vec<usize> = (0..VALUE.len() + BEND.len()).collect();
            let sum = |values: &[f64]| BlockSums::of_columns(&columns, &left, values, &model.blocks);
            let (sums, even) = (sum(&residuals.values), model.even_residuals(residuals).map(|values| sum(&values)));
            let leverage = model.leverage(residuals);
            [&all[..1], &all].map(|probes| Test::new(&sums, even.as_ref(), 0, probes, leverage, DELAY_SHARE / 2.0))
        });
        tests.map(|test| test.picked_among(model.ground.window.searched().count())).collect()
    }

    fn earliest_notable_lag(&self, used: &[&Term], source: &Range<usize>) -> Result<usize> {
        let lag_of = |term: &Term| term.factor_in(source).map_or(0, |factor| factor.lag);
        let mut by_lag = used.to_vec();
        by_lag.sort_by_key(|term| lag_of(term));
        let groups: Vec<&[&Term]> = by_lag.chunk_by(|a, b| lag_of(a) == lag_of(b)).collect();
        let places: Vec<_> = groups.iter().map(|terms| self.model.pool.places(terms.iter().copied())).collect();
        let fit = self.model.fit(self.terms.iter().chain(used).copied(), self.model.shared_noise)?;
        let surprises = fit.surprise_of_dropping(&places);
        let bar = NOTABLE * surprises.iter().copied().fold(0.0, f64::max);
        Ok(lag_of(groups[surprises.iter().position(|&surprise| surprise >= bar).unwrap_or(0)][0]))
    }

    fn columns(&self, terms: &[Term]) -> Vec<f64> {
        let (ground, weights, mut values) = (self.model.ground, &self.model.pool.weights, Vec::new());
        terms.iter().for_each(|term| term.append_to(&mut values, weights, ground.features, &ground.window.age));
        values
    }
}
