//! One task: every link into one node.

use super::constants::CONSTANTS;
use super::features::{BEND, VALUE};
use super::flips::{self, LinkTest, MOST_BLOCKS, Test};
use super::ground::Ground;
use super::model::{Model, Probed};
use super::pool::Residuals;
use super::size::Size;
use super::skill::Skill;
use super::sweep::BlockSums;
use super::terms::{Factor, Term};
use super::window::FEWEST_ROWS;
use crate::significance::Measurement;
use crate::{Evidence, Result, Study};
use reslink_numerics::vectors::sum;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What was found about one target node. It is empty if the node has too few recorded rows.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Part {
    /// One for each other node, in order.
    pub links: Vec<Incoming>,
    /// One for each of the node's variables.
    pub skills: Vec<Skill>,
    /// For each of them too: the weighted residuals of its model, with 0 in the rows that were not fitted.
    pub innovations: Vec<Vec<f32>>,
    /// The same without weights, if the study compares rows.
    pub residuals: Vec<Vec<f32>>,
    pub noise_is_shared: bool,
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
    /// The -log p of how much the source improves the prediction. Where noise is shared, it is the geometric mean of
    /// those with and without it.
    pub prediction: f64,
    /// The same from the recorded past alone.
    pub plain: f64,
    /// That of the source's running mean, through which a path by hidden nodes shows best. It only ranks, since slow
    /// series resemble each other by chance.
    pub slow: f64,
    /// With or without the shared noise, whichever is less.
    pub size: Size,
    pub strength: f64,
    pub interval: Option<[f64; 2]>,
    pub lag: usize,
    /// The fitted rows in which the source was recorded.
    pub rows: usize,
}

impl Measured {
    /// The -log p by which the pair is ranked. The reciprocals of its two p-values are added.
    pub fn evidence(&self) -> f64 {
        let (one, other) = (self.prediction, self.slow + CONSTANTS.slow_share.ln());
        one.max(other) + (-(one - other).abs()).exp().ln_1p()
    }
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
    let (mut skills, mut innovations, mut residuals) = (Vec::new(), Vec::new(), Vec::new());
    for variable in nodes[target].variables.clone() {
        let (model, probed) = Model::build(ground, variable, nodes[target].variables.clone(), blocks)?;
        let whole = NullModel::whole(&model, probed)?;
        for ((&source, link), effect) in sources.iter().zip(&mut tests).zip(&mut effects) {
            let source = &nodes[source].variables;
            let is_parent = model.terms.iter().any(|term| term.factor_in(source).is_some());
            let without = is_parent.then(|| NullModel::without(&model, source)).transpose()?;
            for variable in source.clone().filter(|&variable| ground.usable[variable]) {
                let measured =
                    without.as_ref().unwrap_or(&whole).measure(variable, source.len() * model.node.len(), link)?;
                let size = if measured.size.z >= effect.size.z { measured.size } else { effect.size };
                *effect = Measured { size, ..if measured.prediction > effect.prediction { measured } else { *effect } };
            }
        }
        innovations.push(whole.plain.residuals.values.iter().map(|&value| value as f32).collect());
        residuals.extend(study.compares.then(|| model.pool.unweighted(&whole.plain.residuals)));
        skills.push(Skill::of(&model)?);
    }
    let evidence = flips::evidence(&tests, blocks, study)?;
    let links = sources.into_iter().zip(effects).zip(evidence);
    let links = links.map(|((source, effect), evidence)| Incoming { source, effect, evidence });
    Ok(Part { links: links.collect(), skills, innovations, residuals, noise_is_shared: ground.shared_noise.is_some() })
}

/// A target's model without one node.
struct NullModel<'a> {
    model: &'a Model<'a>,
    terms: Vec<&'a Term>,
    /// From the recorded past alone, for the plain test of prediction.
    plain: Probed,
    /// With the shared noise taken out.
    without_noise: Option<Probed>,
    /// For a source that the model uses: with all the terms that were considered.
    widest: Option<Residuals>,
}

impl<'a> NullModel<'a> {
    /// For all the nodes that the model does not use.
    fn whole(model: &'a Model, probed: Probed) -> Result<Self> {
        let (plain, without_noise) = match model.shared_noise.is_empty() {
            true => (probed, None),
            false => (model.probe(model.fit(&model.terms, &[])?, 0..model.ground.features.variables()), Some(probed)),
        };
        Ok(Self::new(model, model.terms.iter().collect(), plain, without_noise))
    }

    fn without(model: &'a Model, node: &Range<usize>) -> Result<Self> {
        let terms: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(node).is_none()).collect();
        let probe = |others| model.fit(terms.iter().copied(), others).map(|fit| model.probe(fit, node.clone()));
        let (plain, without_noise) =
            (probe(&[])?, (!model.shared_noise.is_empty()).then(|| probe(&model.shared_noise)).transpose()?);
        Ok(Self {
            widest: Some(model.pool.residuals(model.widest_fit(node)?)),
            ..Self::new(model, terms, plain, without_noise)
        })
    }

    fn new(model: &'a Model, terms: Vec<&'a Term>, plain: Probed, without_noise: Option<Probed>) -> Self {
        Self {
            model,
            terms,
            plain: model.guard(plain),
            without_noise: without_noise.map(|probed| model.guard(probed)),
            widest: None,
        }
    }

    /// Measures the effect of the variable `source`, and adds its tests to `link`, whose nodes have so many
    /// `variable_pairs`.
    fn measure(&self, source: usize, variable_pairs: usize, link: &mut LinkTest) -> Result<Measured> {
        let (model, only) = (self.model, source..source + 1);
        let used: Vec<&Term> = model.terms.iter().filter(|term| term.factor_in(&only).is_some()).collect();
        let tests = self.tests(&self.plain, source, &used);
        tests.iter().for_each(|test| link.add(test));
        let plain = self.neg_log_p(&self.plain, &tests, &used);
        let adjust = |probed| self.neg_log_p(probed, &self.tests(probed, source, &used), &used);
        let adjusted = self.without_noise.as_ref().map_or(plain, adjust);
        // The noise is known from other nodes, so holding it fixed can create an effect as well as remove one.
        let (prediction, size) = ((plain * adjusted).sqrt(), Size::new(plain.min(adjusted), model.pool.rows));
        let Probed { residuals, sums, .. } = self.without_noise.as_ref().unwrap_or(&self.plain);
        let lag = match used.is_empty() {
            true => model.ground.window.first + sums.best_lag(source, model.ground.window.near),
            false => self.earliest_notable_lag(&used, &only)?,
        };
        let column = |factor| self.columns(&[Term(factor, None)]);
        let slope = model.pool.slope(residuals, column(Factor::new(source, lag, VALUE)));
        let slope = slope.map(|slope| self.widened(slope, || column(Factor::new(source, lag, VALUE))));
        let choices = model.ground.window.near * variable_pairs;
        let (strength, interval) = (slope.map_or(0.0, |slope| slope.value), slope.map(|slope| slope.interval(choices)));
        let running_mean =
            Factor { span: CONSTANTS.slow_span, ..Factor::new(source, model.ground.window.first, VALUE) };
        let slow = model.pool.neg_log_p_of_slope(residuals, &column(running_mean));
        Ok(Measured { prediction, slow, plain, size, strength, interval, lag, rows: self.rows_with(source, lag) })
    }

    /// Other rows would have chosen other terms. How far the slope moves with all of them adds to its error.
    fn widened(&self, slope: Measurement, column: impl FnOnce() -> Vec<f64>) -> Measurement {
        let wide = self.widest.as_ref().and_then(|widest| self.model.pool.slope(widest, column()));
        Measurement { error: slope.error.hypot(wide.map_or(0.0, |wide| wide.value - slope.value)), ..slope }
    }

    /// Of a source that has these `tests`, and the terms `used` in the whole model.
    fn neg_log_p(&self, probed: &Probed, tests: &[Test], used: &[&Term]) -> f64 {
        let (pool, mut neg_log_p) = (&self.model.pool, flips::pooled_neg_log_p(tests));
        if !used.is_empty() {
            // Sign flips cannot tell a strong link from an overwhelming one. The likelihood ratio can.
            let ratio = pool.neg_log_p_of_adding(&probed.residuals.fit, &[pool.places(used.iter().copied())]);
            neg_log_p = neg_log_p.max(ratio[0]);
        }
        neg_log_p
    }

    fn rows_with(&self, source: usize, lag: usize) -> usize {
        let (pool, gaps) = (&self.model.pool, self.model.ground.gaps);
        let is_lost = |&row: &usize| pool.weights[row] > 0.0 && gaps.is_missing(source, row - lag);
        pool.rows - if gaps.in_variable(source) { (lag..pool.weights.len()).filter(is_lost).count() } else { 0 }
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
            [&all[..1], &all]
                .map(|probes| Test::new(&sums, even.as_ref(), 0, probes, leverage, CONSTANTS.other_share / 2.0))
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
        let fit = self.model.fit(self.terms.iter().chain(used).copied(), &self.model.shared_noise)?;
        let neg_log_ps = fit.neg_log_p_of_dropping(&places);
        let bar = CONSTANTS.notable_lag * neg_log_ps.iter().copied().fold(0.0, f64::max);
        Ok(lag_of(groups[neg_log_ps.iter().position(|&neg_log_p| neg_log_p >= bar).unwrap_or(0)][0]))
    }

    fn columns(&self, terms: &[Term]) -> Vec<f64> {
        let (ground, weights, mut values) = (self.model.ground, &self.model.pool.weights, Vec::new());
        terms.iter().for_each(|term| term.append_to(&mut values, weights, ground.features, &ground.window.age));
        values
    }
}
