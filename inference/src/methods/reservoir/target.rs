//! One task: every link into one node.

use super::features::{BEND, VALUE};
use super::flips::{self, LinkTest, MOST_BLOCKS, Test};
use super::ground::Ground;
use super::model::{Model, Probed};
use super::pool::Residuals;
use super::size::Size;
use super::skill::Skill;
use super::sweep::BlockSums;
use super::terms::Term;
use super::window::FEWEST_ROWS;
use crate::{Evidence, Result, Study};
use reslink_numerics::vectors::{dot, subtract, sum};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The share of a link's level that all delays have together.
const DELAY_SHARE: f64 = 0.1;
/// A link's lag is the earliest that matters at least this much beside the one that matters most.
const NOTABLE: f64 = 0.25;

/// What was found about one target node. It is empty if the node has too few recorded rows.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Part {
    /// One for each other node, in order.
    pub links: Vec<Incoming>,
    /// One for each of the node's variables.
    pub skills: Vec<Skill>,
    /// For each of them too: the weighted residuals of its model, with 0 in the rows that were not fitted.
    pub innovations: Vec<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Incoming {
    pub source: usize,
    pub effect: Measured,
    pub evidence: Evidence,
}

/// The effect of one variable on another.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Measured {
    /// The -log p of how much the source improves the prediction, with or without the factors.
    pub prediction: f64,
    /// The same without them.
    pub plain: f64,
    /// With or without the factors, whichever is less.
    pub size: Size,
    pub strength: f64,
    pub lag: usize,
    /// The fitted rows in which the source was recorded.
    pub rows: usize,
}

pub(super) fn examine(ground: &Ground, study: &Study, target: usize) -> Result<Part> {
    let (nodes, window) = (&study.recording.nodes, ground.window);
    let rows = |variable| sum(&ground.fitted_rows(variable, window.last.max(window.reach))) as usize;
    let blocks = nodes[target].variables.clone().map(rows).fold(MOST_BLOCKS, usize::min);
    if blocks < FEWEST_ROWS {
        return Ok(Part::default());
    }
    let sources: Vec<usize> = (0..nodes.len()).filter(|&source| source != target).collect();
    let mut tests: Vec<LinkTest> = sources.iter().map(|_| LinkTest::new()).collect();
    let mut effects = vec![Measured { prediction: f64::NEG_INFINITY, ..Measured::default() }; sources.len()];
    let (mut skills, mut innovations) = (Vec::new(), Vec::new());
    for variable in nodes[target].variables.clone() {
        let (model, probed) = Model::build(ground, variable, nodes[target].variables.clone(), blocks)?;
        let whole = NullModel::whole(&model, probed)?;
        for ((&source, link), effect) in sources.iter().zip(&mut tests).zip(&mut effects) {
            let source = &nodes[source].variables;
            let is_parent = model.terms.iter().any(|term| term.factor_in(source).is_some());
            let without = is_parent.then(|| NullModel::without(&model, source)).transpose()?;
            for variable in source.clone() {
                let measured = without.as_ref().unwrap_or(&whole).measure(variable, link)?;
                let size = if measured.size.z >= effect.size.z { measured.size } else { effect.size };
                *effect = Measured { size, ..if measured.prediction > effect.prediction { measured } else { *effect } };
            }
        }
        innovations.push(whole.plain.residuals.values.iter().map(|&value| value as f32).collect());
        skills.push(Skill::of(&model)?);
    }
    let evidence = flips::evidence(&tests, blocks, study)?;
    let links = sources.into_iter().zip(effects).zip(evidence);
    let links = links.map(|((source, effect), evidence)| Incoming { source, effect, evidence });
    Ok(Part { links: links.collect(), skills, innovations })
}

/// A target's model without one node.
struct NullModel<'a> {
    model: &'a Model<'a>,
    terms: Vec<&'a Term>,
    /// From the recorded past alone, for the plain test of prediction.
    plain: Probed,
    /// With the stand-ins for hidden drivers too.
    with_factors: Option<Probed>,
}

impl<'a> NullModel<'a> {
    /// For all the nodes that the model does not use.
    fn whole(model: &'a Model, probed: Probed) -> Result<Self> {
        let (plain, with_factors) = match model.factors.is_empty() {
            true => (probed, None),
            false => (model.probe(model.fit(&model.terms, &[])?, 0..model.ground.features.variables()), Some(probed)),
        };
        Ok(Self::new(model, model.terms.iter().collect(), plain, with_factors))
    }

    fn without(model: &'a Model, node: &Range<usize>) -> Result<Self> {
        let terms: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(node).is_none()).collect();
        let probe = |factors| model.fit(terms.iter().copied(), factors).map(|fit| model.probe(fit, node.clone()));
        let (plain, with_factors) =
            (probe(&[])?, (!model.factors.is_empty()).then(|| probe(&model.factors)).transpose()?);
        Ok(Self::new(model, terms, plain, with_factors))
    }

    fn new(model: &'a Model, terms: Vec<&'a Term>, plain: Probed, with_factors: Option<Probed>) -> Self {
        Self { model, terms, plain: model.guard(plain), with_factors: with_factors.map(|probed| model.guard(probed)) }
    }

    /// Measures the effect of the variable `source`, and adds its tests to `link`.
    fn measure(&self, source: usize, link: &mut LinkTest) -> Result<Measured> {
        let (model, only) = (self.model, source..source + 1);
        let used: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(&only).is_some()).collect();
        let tests = self.tests(&self.plain, source, &used);
        tests.iter().for_each(|test| link.add(test));
        let (plain, mut size) = self.evidence(&self.plain, &tests, &used)?;
        let mut prediction = plain;
        if let Some(probed) = &self.with_factors {
            let (adjusted, adjusted_size) = self.evidence(probed, &self.tests(probed, source, &used), &used)?;
            // A factor is made of other nodes, so holding it fixed can create an effect as well as remove one.
            (prediction, size) =
                (prediction.max(adjusted), if adjusted_size.z < size.z { adjusted_size } else { size });
        }
        let Probed { residuals, sums, .. } = self.with_factors.as_ref().unwrap_or(&self.plain);
        let lag = match used.is_empty() {
            true => model.ground.window.first + sums.best_lag(source, model.ground.window.near),
            false => self.earliest_notable_lag(&used, &only)?,
        };
        let strength = model.pool.slope(residuals, &self.columns(&[Term::new(source, lag, VALUE)]));
        Ok(Measured { prediction, plain, size, strength, lag, rows: self.rows_with(source, lag) })
    }

    /// The -log p and the size of a source that has these `tests`, and the terms `used` in the whole model.
    fn evidence(&self, probed: &Probed, tests: &[Test], used: &[&Term]) -> Result<(f64, Size)> {
        let (pool, neg_log_p) = (&self.model.pool, flips::pooled_neg_log_p(tests));
        let size = Size::of_test(neg_log_p, pool.rows);
        if used.is_empty() {
            return Ok((neg_log_p, size));
        }
        // Sign flips cannot tell a strong link from an overwhelming one. The likelihood ratio can.
        let places = [pool.places(used.iter().copied())];
        let ratio = pool.neg_log_p_of_adding(&probed.residuals.fit, &places)[0];
        let wald = self.robust_wald(&places[0], &probed.residuals)? - (places[0].len() - 1) as f64;
        Ok((neg_log_p.max(ratio), size.with_fit(ratio, wald, pool.rows)))
    }

    fn rows_with(&self, source: usize, lag: usize) -> usize {
        let (pool, gaps) = (&self.model.pool, self.model.ground.gaps);
        let is_lost = |&row: &usize| pool.weights[row] > 0.0 && gaps.is_missing(source, row - lag);
        pool.rows - if gaps.in_variable(source) { (lag..pool.weights.len()).filter(is_lost).count() } else { 0 }
    }

    /// The Wald statistic of the columns `added`, with the variance taken from blocks of the full model's residuals.
    fn robust_wald(&self, added: &[usize], without: &Residuals) -> Result<f64> {
        let model = self.model;
        let left = model.pool.residuals(model.pool.fit([&without.fit.columns, added].concat())?).values;
        let mut explained = without.values.clone();
        subtract(&mut explained, 1.0, &left);
        let variance: f64 =
            model.blocks.iter().map(|rows| dot(&explained[rows.clone()], &left[rows.clone()]).powi(2)).sum();
        Ok(dot(&explained, &explained).powi(2) / variance.max(f64::MIN_POSITIVE))
    }

    /// For each kind of effect, and for each delay at which the model has the source.
    fn tests(&self, probed: &Probed, source: usize, used: &[&Term]) -> Vec<Test> {
        let (model, residuals) = (self.model, &probed.residuals);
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
        let delayed = tests.map(|test| test.picked_among(model.ground.window.searched().count()));
        model.tests(probed, source).into_iter().chain(delayed).collect()
    }

    fn earliest_notable_lag(&self, used: &[&Term], source: &Range<usize>) -> Result<usize> {
        let lag_of = |term: &Term| term.factor_in(source).map_or(0, |factor| factor.lag);
        let mut by_lag = used.to_vec();
        by_lag.sort_by_key(|term| lag_of(term));
        let groups: Vec<&[&Term]> = by_lag.chunk_by(|a, b| lag_of(a) == lag_of(b)).collect();
        let places: Vec<_> = groups.iter().map(|terms| self.model.pool.places(terms.iter().copied())).collect();
        let fit = self.model.fit(self.terms.iter().chain(used).copied(), &self.model.factors)?;
        let neg_log_ps = fit.neg_log_p_of_dropping(&places);
        let bar = NOTABLE * neg_log_ps.iter().copied().fold(0.0, f64::max);
        Ok(lag_of(groups[neg_log_ps.iter().position(|&neg_log_p| neg_log_p >= bar).unwrap_or(0)][0]))
    }

    fn columns(&self, terms: &[Term]) -> Vec<f64> {
        let (ground, weights, mut values) = (self.model.ground, &self.model.pool.weights, Vec::new());
        terms.iter().for_each(|term| term.append_to(&mut values, weights, ground.features, &ground.window.age));
        values
    }
}
