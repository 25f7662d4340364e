//! Builds the model of one target variable: its own past first, then whatever else earns a place.

use super::constants::CONSTANTS;
use super::delays;
use super::features::{BEND, VALUE, fine, fine_memory, memory};
use super::flips::{Test, blocks};
use super::ground::Ground;
use super::noise::{evened_if_skewed, inverse_variance_weights};
use super::pool::{CONSTANT, Fit, Pool, Residuals};
use super::sweep::{BlockSums, Sweep};
use super::terms::{Effect, Factor, Term};
use crate::Result;
use reslink_numerics::vectors::times;
use std::ops::Range;

pub(super) struct Model<'a> {
    pub ground: &'a Ground<'a>,
    pub target: usize,
    /// The variables of the target's node.
    pub node: Range<usize>,
    pub pool: Pool<'a>,
    sweep: Sweep<'a>,
    pub blocks: Vec<Range<usize>>,
    pub terms: Vec<Term>,
    /// The best model from the target's node alone.
    pub own_terms: Vec<Term>,
    /// The pool's column of the noise that all variables share, if there is any.
    pub shared_noise: Vec<usize>,
    /// How many of `terms` may not be dropped.
    fixed: usize,
    /// Sets of terms that may enter together.
    offers: Vec<Vec<Term>>,
    reach: usize,
}

/// A fit, and how the probes of some variables agree with what it leaves.
pub(super) struct Probed {
    pub residuals: Residuals,
    pub sums: BlockSums,
    /// The sums for residuals of even size, where the real ones are skewed. See [`Test::new`].
    pub even: Option<BlockSums>,
}

impl<'a> Model<'a> {
    /// The finished model, probed with all variables.
    pub fn build(ground: &'a Ground, target: usize, node: Range<usize>, block_count: usize) -> Result<(Self, Probed)> {
        let (model, probed) = Self::within(ground, target, node.clone(), block_count, ground.window.reach)?;
        if model.lacks_history() {
            Self::within(ground, target, node, block_count, ground.window.last)
        } else {
            Ok((model, probed))
        }
    }

    /// The same, from the rows that have `reach` earlier ones. It stops short once it finds a longer delay.
    fn within(
        ground: &'a Ground,
        target: usize,
        node: Range<usize>,
        block_count: usize,
        reach: usize,
    ) -> Result<(Self, Probed)> {
        let mut model = Self::from_own_past(ground, target, node.clone(), block_count, reach)?;
        let mut probed = model.grow()?;
        // Shared noise hides weak parents. The terms that it makes redundant stay, for the plain test of prediction.
        if let Some(noise) = ground.shared_noise.filter(|_| !model.lacks_history()) {
            (model.shared_noise, model.fixed) = (model.pool.add_series(&[noise.outside(&node)]), model.terms.len());
            probed = model.grow()?;
        }
        Ok((model, probed))
    }

    fn from_own_past(
        ground: &'a Ground,
        target: usize,
        node: Range<usize>,
        block_count: usize,
        reach: usize,
    ) -> Result<Self> {
        let values = Vec::from_iter(ground.features.column(target, VALUE.start).iter().map(|&value| f64::from(value)));
        let window = ground.window;
        let mut pool = Pool::new(ground, &values, ground.fitted_rows(target, reach));
        let terms: Vec<Term> = (1..=window.own).map(|lag| Term::new(target, lag, VALUE)).collect();
        pool.add(&terms)?;
        let (blocks, fixed) = (blocks(&pool.weights, block_count), terms.len());
        let (own_terms, offers, sweep) = (Vec::new(), Vec::new(), Sweep::new(ground, &pool, target));
        let mut model = Self {
            ground,
            target,
            node,
            pool,
            sweep,
            blocks,
            terms,
            own_terms,
            shared_noise: Vec::new(),
            fixed,
            offers,
            reach,
        };
        let lags = 1..=window.own.min(CONSTANTS.nonlinear_lags);
        let bends = lags.clone().map(|lag| (lag, BEND));
        let memories = [(1, memory()), (1, fine_memory()), (*lags.end(), memory())];
        model.offer(bends.chain(memories).map(|(lag, features)| vec![Term::new(target, lag, features)]).collect())?;
        model.add_terms()?;

        let residuals = model.pool.residuals(model.fit(&model.terms, &[])?);
        model.pool = Pool::new(ground, &values, inverse_variance_weights(&residuals.values, &model.pool.weights));
        model.sweep = Sweep::new(ground, &model.pool, target);
        model.pool.add(model.terms.iter().chain(model.offers.iter().flatten()))?;
        model.select()?;
        model.own_terms = model.terms.clone();
        Ok(model)
    }

    /// Alternates between shortlisting sources and selecting among them, until the model stands.
    fn grow(&mut self) -> Result<Probed> {
        let mut probed = self.probe_all()?;
        for round in 1..=CONSTANTS.rounds {
            self.shortlist_sources(&probed)?;
            let mut changed = self.select()?;
            if (!changed || round == CONSTANTS.rounds) && self.shortlist_delays(&probed.residuals)? {
                changed |= self.select()?;
            }
            if !changed || self.lacks_history() {
                break;
            }
            probed = self.probe_all()?;
        }
        Ok(probed)
    }

    fn probe_all(&mut self) -> Result<Probed> {
        let fit = self.fit(&self.terms, &self.shared_noise)?;
        self.sweep.cover(&self.pool, self.gating_parents(), &fit.columns);
        Ok(self.probe(fit, 0..self.ground.features.variables()))
    }

    /// `fit` may have any of the model's columns.
    pub fn probe(&self, fit: Fit, variables: Range<usize>) -> Probed {
        let residuals = self.pool.residuals(fit);
        let sums = self.sweep.block_sums(&self.pool, &residuals.fit, &residuals.values, variables, &self.blocks);
        Probed { residuals, sums, even: None }
    }

    /// Readies `probed` for p-values, which shortlists can do without.
    pub fn guard(&self, probed: Probed) -> Probed {
        let (fit, variables) = (&probed.residuals.fit, probed.sums.variables.clone());
        let even = self.even_residuals(&probed.residuals);
        let even = even.map(|values| self.sweep.block_sums(&self.pool, fit, &values, variables, &self.blocks));
        Probed { even, ..probed }
    }

    pub fn even_residuals(&self, residuals: &Residuals) -> Option<Vec<f64>> {
        evened_if_skewed(&residuals.values, &self.pool.weights, self.ground.seed)
    }

    /// Whether a delay was found that some of the fitted rows are too early for.
    fn lacks_history(&self) -> bool {
        self.terms.iter().any(|term| term.0.lag > self.reach)
    }

    fn gating_parents(&self) -> Vec<usize> {
        let mut parents = Vec::new();
        for factor in self.terms.iter().flat_map(Term::factors) {
            if factor.variable != self.target && !parents.contains(&factor.variable) {
                parents.push(factor.variable);
            }
        }
        parents.truncate(CONSTANTS.gating_parents);
        parents
    }

    /// One test for each kind of effect.
    pub fn tests(&self, probed: &Probed, source: usize) -> Vec<Test> {
        let (parents, leverage) = (self.sweep.parents.len(), self.leverage(&probed.residuals));
        let test = |effect: &Effect| {
            Test::new(&probed.sums, probed.even.as_ref(), source, &effect.probes(parents), leverage, effect.share())
        };
        CONSTANTS.effects.iter().map(test).collect()
    }

    pub fn leverage(&self, model: &Residuals) -> f64 {
        model.fit.columns.len() as f64 / self.pool.rows as f64
    }

    fn shortlist_sources(&mut self, probed: &Probed) -> Result<()> {
        let mut shortlist: Vec<(f64, Vec<Vec<Term>>)> = Vec::new();
        for source in
            (0..self.ground.features.variables()).filter(|&source| source != self.target && self.ground.usable[source])
        {
            let (mut best, mut offers) = (f64::NEG_INFINITY, Vec::new());
            for (effect, test) in CONSTANTS.effects.iter().zip(self.tests(probed, source)) {
                if test.neg_log_p() > -CONSTANTS.term_level.ln() {
                    let terms = effect.terms(source, self.target, &self.sweep.parents, self.ground.window);
                    offers.extend(terms.into_iter().filter(|offer| !self.offers.contains(offer)));
                    best = best.max(test.evidence());
                }
            }
            if !offers.is_empty() {
                shortlist.push((best, offers));
            }
        }
        shortlist.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.offer(shortlist.into_iter().take(CONSTANTS.shortlist).flat_map(|(_, offers)| offers).collect())
    }

    /// Whether any delay looks promising.
    fn shortlist_delays(&mut self, model: &Residuals) -> Result<bool> {
        let searched = self.ground.window.searched();
        let bar = (self.delay_choices() / CONSTANTS.term_level).ln();
        let found = delays::search(self.ground, &times(&model.values, &self.pool.weights));
        let mut offers = Vec::new();
        for delay in found.into_iter().take(CONSTANTS.shortlist).filter(|delay| delay.neg_log_p > bar) {
            let around = delay.lag.saturating_sub(CONSTANTS.delay_slack)..=delay.lag + CONSTANTS.delay_slack;
            for lag in around.filter(|lag| searched.contains(lag)) {
                let [value, bend] = [VALUE, BEND].map(|features| Term::new(delay.variable, lag, features));
                offers.extend([vec![value.clone()], vec![value, bend]]);
            }
        }
        let promising = !offers.is_empty();
        self.offer(offers).map(|()| promising)
    }

    fn delay_choices(&self) -> f64 {
        (self.ground.features.variables() * self.ground.window.searched().count().max(1)) as f64
    }

    /// Whether only the search for delays could have brought up this term.
    pub fn is_delayed(&self, term: &Term) -> bool {
        let (window, factor) = (self.ground.window, &term.0);
        let is_own = self.node.contains(&factor.variable) && factor.lag <= window.own;
        let routine_lags = if factor.features == VALUE { window.near } else { 1 };
        term.1.is_none() && !is_own && factor.lag >= window.first + routine_lags
    }

    fn offer(&mut self, offers: Vec<Vec<Term>>) -> Result<()> {
        self.pool.add(offers.iter().flatten())?;
        for offer in offers {
            if !self.offers.contains(&offer) {
                self.offers.push(offer);
            }
        }
        Ok(())
    }

    /// Whether the model changed.
    fn select(&mut self) -> Result<bool> {
        let before = self.terms.clone();
        self.add_terms()?;
        self.drop_terms()?;
        Ok(self.terms.len() != before.len() || self.terms.iter().any(|term| !before.contains(term)))
    }

    fn add_terms(&mut self) -> Result<()> {
        let most = CONSTANTS.most_columns.min(self.pool.rows / CONSTANTS.rows_per_column);
        loop {
            let fit = self.fit(&self.terms, &self.shared_noise)?;
            let width = |terms: &[&Term]| terms.iter().map(|term| term.width()).sum::<usize>();
            let fresh: Vec<Vec<&Term>> = (self.offers.iter())
                .map(|offer| offer.iter().filter(|term| !self.terms.contains(term)).collect::<Vec<_>>())
                .filter(|terms| !terms.is_empty() && fit.columns.len() + width(terms) <= most)
                .collect();
            let places: Vec<_> = fresh.iter().map(|terms| self.pool.places(terms.iter().copied())).collect();
            let bar = |terms: &[&Term]| terms.iter().map(|term| self.entry_bar(term)).fold(0.0, f64::max);
            let neg_log_ps = self.pool.neg_log_p_of_adding(&fit, &places);
            let margins = fresh.iter().zip(neg_log_ps).map(|(terms, neg_log_p)| (neg_log_p - bar(terms), terms));
            let Some((margin, terms)) = margins.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > 0.0) else {
                return Ok(());
            };
            let terms: Vec<Term> = terms.iter().map(|&term| term.clone()).collect();
            self.terms.extend_from_slice(&terms);
            if margin > CONSTANTS.strong_parent {
                self.offer(terms.iter().flat_map(|term| self.refinements(term)).collect())?;
            }
        }
    }

    /// The -log p that a term needs to enter.
    fn entry_bar(&self, term: &Term) -> f64 {
        if self.is_delayed(term) {
            (self.delay_choices() / CONSTANTS.term_level).ln()
        } else if term.factors().all(|factor| self.node.contains(&factor.variable)) {
            -CONSTANTS.term_level.ln()
        } else {
            (self.ground.features.variables() as f64 / CONSTANTS.source_level).ln()
        }
    }

    /// What a strong parent's effect may be more exactly. Left out, it would be credited to that parent's neighbours.
    fn refinements(&self, term: &Term) -> Vec<Vec<Term>> {
        let (window, target, mut offers) = (self.ground.window, self.target, Vec::new());
        let alone = |factor| vec![Term(factor, None)];
        if self.is_delayed(term) {
            offers.extend(CONSTANTS.echo_spans.iter().map(|&span| alone(Factor { span, ..term.0.clone() })));
        }
        for factor in term.factors() {
            let with = |features| alone(Factor { features, ..factor.clone() });
            offers.extend((factor.features == BEND).then(|| with(fine())));
            let is_latest = factor.lag == window.first && factor.variable != target;
            offers.extend((is_latest && window.near > 2).then(|| with(memory())));
        }
        offers
    }

    fn drop_terms(&mut self) -> Result<()> {
        loop {
            let free = &self.terms[self.fixed..];
            let places: Vec<_> = free.iter().map(|term| self.pool.places([term])).collect();
            let neg_log_ps = self.fit(&self.terms, &self.shared_noise)?.neg_log_p_of_dropping(&places);
            let choices = |term| if self.is_delayed(term) { self.delay_choices() } else { 1.0 };
            let margins =
                free.iter().zip(neg_log_ps).map(|(term, kept)| kept - (choices(term) / CONSTANTS.term_level).ln());
            match margins.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((weakest, margin)) if margin < 0.0 => self.terms.remove(self.fixed + weakest),
                _ => return Ok(()),
            };
        }
    }

    /// The model without `node`, and with as many of the terms that were considered as the rows allow.
    pub fn widest_fit(&self, node: &Range<usize>) -> Result<Fit> {
        let (mut terms, mut room) =
            (Vec::new(), CONSTANTS.most_columns.min(self.pool.rows / CONSTANTS.rows_per_column));
        for term in self.terms.iter().chain(self.offers.iter().flatten()).filter(|term| term.factor_in(node).is_none())
        {
            if !terms.contains(&term) && term.width() <= room {
                room -= term.width();
                terms.push(term);
            }
        }
        self.fit(terms, &self.shared_noise)
    }

    pub fn fit<'t>(&self, terms: impl IntoIterator<Item = &'t Term>, others: &[usize]) -> Result<Fit> {
        self.pool.fit([CONSTANT].into_iter().chain(others.iter().copied()).chain(self.pool.places(terms)).collect())
    }
}
