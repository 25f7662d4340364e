//! One target variable's model: which of the terms on offer enter it, and which leave again.

use super::delays::delay_bar;
use super::pool::{CONSTANT, Pool};
use super::stepwise::{Backward, Forward};
use super::weights::Weighting;
use crate::Result;
use crate::methods::reservoir::constants::CONSTANTS;
use crate::methods::reservoir::excerpt::Ground;
use crate::methods::reservoir::features::{BEND, VALUE, fine, fine_memory, memory};
use crate::methods::reservoir::terms::{Factor, Term};
use std::collections::HashSet;

pub struct Selection<'a> {
    pub ground: &'a Ground<'a>,
    pub target: usize,
    pub pool: Pool<'a>,
    pub terms: Vec<Term>,
    /// The pool's column of the noise that all variables share, once the model has it.
    pub shared_noise: Option<usize>,
    /// How many of `terms` may not be dropped.
    fixed: usize,
    /// Sets of terms that may enter together.
    offers: Vec<Vec<Offered>>,
    offered: HashSet<Vec<Term>>,
}

struct Offered {
    term: Term,
    places: Vec<usize>,
    /// The -log p that it needs to enter.
    bar: f64,
}

impl<'a> Selection<'a> {
    /// The best model from the target's own past, in the rows that have `reach` earlier ones, and its weights' rule.
    pub fn from_own_past(ground: &'a Ground, target: usize, reach: usize) -> Result<(Self, Weighting)> {
        let terms = Vec::from_iter((1..=ground.window.own).map(|lag| Term::new(target, lag, VALUE)));
        let mut pool = Pool::new(ground, target, ground.fitted_rows(target, reach));
        pool.add(&terms);
        let (fixed, (offers, offered)) = (terms.len(), Default::default());
        let mut model = Self { ground, target, pool, terms, shared_noise: None, fixed, offers, offered };
        let lags = 1..=ground.window.own.min(CONSTANTS.nonlinear_lags);
        let bends = lags.clone().map(|lag| (lag, BEND));
        let memories = [(1, memory()), (1, fine_memory()), (*lags.end(), memory())];
        model.offer(bends.chain(memories).map(|(lag, features)| vec![Term::new(target, lag, features)]).collect());
        model.add_terms()?;

        let (in_residual, residuals) = model.pool.residuals(&model.places(false))?;
        let (weighting, weights) = Weighting::fit(model.terms.clone(), in_residual, &residuals, &model.pool.weights);
        model.pool = Pool::new(ground, target, weights);
        // In the same order, so that they have the same places.
        model.pool.add(model.terms[..fixed].iter().chain(model.offers.iter().flatten().map(|offered| &offered.term)));
        model.select()?;
        Ok((model, weighting))
    }

    /// Shared noise hides weak parents. The terms that it makes redundant stay, for the plain test of prediction.
    pub fn add_shared_noise(&mut self, weighted: Vec<f32>) {
        (self.shared_noise, self.fixed) = (Some(self.pool.add_column(weighted)), self.terms.len());
    }

    /// In the pool: of the constant, then of any shared noise if that is wanted, and then of the terms.
    pub fn places(&self, with_noise: bool) -> Vec<usize> {
        let leading = [CONSTANT].into_iter().chain(self.shared_noise.filter(|_| with_noise));
        leading.chain(self.pool.places(&self.terms)).collect()
    }

    /// The most columns that the rows allow.
    pub fn room(&self) -> usize {
        CONSTANTS.most_columns.min(self.pool.rows / CONSTANTS.rows_per_column)
    }

    /// Every term that has been on offer, perhaps more than once.
    pub fn considered(&self) -> impl Iterator<Item = &Term> {
        self.offers.iter().flatten().map(|offered| &offered.term)
    }

    pub fn is_offered(&self, offer: &Vec<Term>) -> bool {
        self.offered.contains(offer)
    }

    pub fn offer(&mut self, mut offers: Vec<Vec<Term>>) {
        offers.retain(|offer| self.offered.insert(offer.clone()));
        self.pool.add(offers.iter().flatten());
        for offer in offers {
            let offered = |term| Offered { places: self.pool.places([&term]), bar: self.entry_bar(&term), term };
            let offer = Vec::from_iter(offer.into_iter().map(offered));
            self.pool.relate(&Vec::from_iter(offer.iter().flat_map(|offered| offered.places.iter().copied())));
            self.offers.push(offer);
        }
    }

    /// Whether the model changed.
    pub fn select(&mut self) -> Result<bool> {
        let before = self.terms.clone();
        self.add_terms()?;
        self.drop_terms()?;
        Ok(self.terms.len() != before.len() || self.terms.iter().any(|term| !before.contains(term)))
    }

    fn add_terms(&mut self) -> Result<()> {
        self.pool.hold(&self.places(true));
        let (mut fit, mut places, mut room) = (Forward::new(&self.pool, &self.places(true))?, Vec::new(), Vec::new());
        let is_fresh =
            |offered: &Offered, fit: &Forward| offered.places.first().is_some_and(|&first| !fit.holds(first));
        loop {
            let mut best = (0.0, None);
            for (at, offer) in self.offers.iter().enumerate() {
                let mut bar = 0f64;
                places.clear();
                for offered in offer.iter().filter(|offered| is_fresh(offered, &fit)) {
                    places.extend_from_slice(&offered.places);
                    bar = bar.max(offered.bar);
                }
                if !places.is_empty() && fit.size() + places.len() <= self.room() {
                    let margin = fit.neg_log_p_of_adding(&self.pool, &places, &mut room) - bar;
                    best = if margin > 0.0 && margin >= best.0 { (margin, Some(at)) } else { best };
                }
            }
            let (margin, Some(at)) = best else { return Ok(()) };
            let first = self.terms.len();
            self.pool.hold(&self.pool.places(self.offers[at].iter().map(|offered| &offered.term)));
            for offered in &self.offers[at] {
                if is_fresh(offered, &fit) {
                    offered.places.iter().for_each(|&place| fit.add(&self.pool, place));
                    self.terms.push(offered.term.clone());
                }
            }
            if margin > CONSTANTS.strong_parent {
                self.offer(self.terms[first..].iter().flat_map(|term| self.refinements(term)).collect());
            }
        }
    }

    fn entry_bar(&self, term: &Term) -> f64 {
        let Ground { node, window, usable, .. } = self.ground;
        if term.is_delayed(node, window) || term.is_within(node) {
            self.staying_bar(term)
        } else {
            (usable.len() as f64 / CONSTANTS.source_level).ln()
        }
    }

    fn staying_bar(&self, term: &Term) -> f64 {
        let Ground { node, window, usable, .. } = self.ground;
        if term.is_delayed(node, window) { delay_bar(window, usable.len()) } else { -CONSTANTS.term_level.ln() }
    }

    /// What a strong parent's effect may be more exactly. Left out, it would be credited to that parent's neighbours.
    fn refinements(&self, term: &Term) -> Vec<Vec<Term>> {
        let (window, target, mut offers) = (self.ground.window, self.target, Vec::new());
        let alone = |factor| vec![Term(factor, None)];
        if term.is_delayed(&self.ground.node, window) {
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
        let places = self.places(true);
        let (mut fit, mut room) = (Backward::new(&self.pool, &places)?, Vec::new());
        let mut end = places.len() - self.terms[self.fixed..].iter().map(Term::width).sum::<usize>();
        let positions = |term: &Term| (Vec::from_iter(end..end + term.width()), end += term.width()).0;
        let mut free = Vec::from_iter(self.terms[self.fixed..].iter().map(positions));
        loop {
            let margin = |(columns, term): (&Vec<usize>, &Term)| {
                fit.neg_log_p_of_dropping(columns, &mut room) - self.staying_bar(term)
            };
            let margins = free.iter().zip(&self.terms[self.fixed..]).map(margin).enumerate();
            let Some((weakest, _)) = margins.filter(|margin| margin.1 < 0.0).min_by(|a, b| a.1.total_cmp(&b.1)) else {
                return Ok(());
            };
            fit.drop(&free.remove(weakest));
            self.terms.remove(self.fixed + weakest);
        }
    }
}
