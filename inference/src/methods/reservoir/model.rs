//! Builds the model of one target variable: its own past first, then whatever else earns a place.

use super::delays;
use super::features::{BEND, FINE, FINE_MEMORY, MEMORY, VALUE};
use super::flips::{Test, blocks};
use super::ground::Ground;
use super::noise::{evened_if_skewed, inverse_variance_weights};
use super::pool::{CONSTANT, Fit, Pool, Residuals};
use super::probes::Effect;
use super::sweep::{BlockSums, Sweep};
use super::terms::{Factor, Term};
use crate::Result;
use rand::RngExt;
use reslink_numerics::vectors::times;
use std::ops::Range;

/// The chance that a useless term is let in: for each term of the target's own node, over all sources for each
/// effect, and over all sources and lags for a delay.
const OWN_LEVEL: f64 = 0.01;
const SOURCE_LEVEL: f64 = 0.05;
const DELAY_LEVEL: f64 = 0.005;
/// A term stays while it is significant at this level, for each lag that it could have had.
const STAYING_LEVEL: f64 = 0.01;
/// What a sweep or a search must show for a term to be looked at closely.
const SHORTLIST_LEVEL: f64 = 0.01;
const DELAY_SHORTLIST_LEVEL: f64 = 0.1;
const SHORTLIST: usize = 8;
/// A filter can shift the peak of a cross-correlation, so lags this far to either side are tried too.
const DELAY_SLACK: usize = 2;
/// A parent whose terms enter with this -log p may have finer structure worth modelling.
const STRONG: f64 = 30.0;
/// A delayed effect often passes through a filter, whose tail leaky units of these spans can follow.
const ECHO_SPANS: [usize; 4] = [1, 2, 8, 32];
const GATING_PARENTS: usize = 3;
const MOST_ROUNDS: usize = 5;
const ROWS_PER_COLUMN: usize = 4;
const MOST_COLUMNS: usize = 250;
/// Noise of this size is added to the target, so that an exact law leaves noise to test against, not rounding.
const DITHER: f64 = 2e-5;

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
    /// The pool's columns that stand for hidden drivers, if the model needs them.
    pub factors: Vec<usize>,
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
        // They come last, since a factor may also be the echo of a parent of all.
        if !model.lacks_history() && model.admit_factors()? {
            probed = model.grow()?;
        }
        Ok((model, probed))
    }

    /// Takes the hidden drivers' stand-ins in if any of them keeps its place against the model's terms. The terms that
    /// they make redundant stay all the same, since the plain test of prediction needs them.
    fn admit_factors(&mut self) -> Result<bool> {
        let Ground { factors: Some(factors), features, window, .. } = self.ground else { return Ok(false) };
        let (columns, terms) = (factors.columns(&self.node, features, window), self.terms.clone());
        let width = columns.iter().map(Vec::len).chain(terms.iter().map(Term::width)).sum::<usize>();
        if width > self.pool.rows / ROWS_PER_COLUMN {
            return Ok(false);
        }
        let places: Vec<Vec<usize>> = columns.iter().map(|columns| self.pool.add_series(columns)).collect();
        self.factors = places.concat();
        self.drop_terms()?;
        let kept = self.fit(&self.terms, &self.factors)?.neg_log_p_of_dropping(&places);
        self.terms = terms;
        if kept.into_iter().all(|neg_log_p| neg_log_p <= -STAYING_LEVEL.ln()) {
            self.factors.clear();
        }
        // Shared noise hides weak parents, so it is taken out too.
        self.factors
            .extend(factors.shared_noise(&self.node).into_iter().flat_map(|noise| self.pool.add_series(&[noise])));
        if !self.factors.is_empty() {
            self.fixed = self.terms.len();
        }
        Ok(!self.factors.is_empty())
    }

    fn from_own_past(
        ground: &'a Ground,
        target: usize,
        node: Range<usize>,
        block_count: usize,
        reach: usize,
    ) -> Result<Self> {
        let mut stream = ground.seed.stream("reservoir dither", &[target]);
        let values = ground.features.column(target, VALUE.start).iter();
        let values: Vec<f64> = values.map(|&value| f64::from(value) + stream.random_range(-DITHER..DITHER)).collect();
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
            factors: Vec::new(),
            fixed,
            offers,
            reach,
        };
        let mut offers: Vec<_> = [BEND, FINE, MEMORY, FINE_MEMORY].map(|of| vec![Term::new(target, 1, of)]).into();
        for sibling in model.node.clone().filter(|&variable| variable != target) {
            let past: Vec<Term> = (1..=window.own.min(3)).map(|lag| Term::new(sibling, lag, VALUE)).collect();
            offers.extend([past[..1].to_vec(), past]);
        }
        model.offer(offers)?;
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
        for round in 1..=MOST_ROUNDS {
            self.shortlist_sources(&probed, if round == 1 { SHORTLIST } else { 2 * SHORTLIST })?;
            // Where delays are expected they compete from the start. Elsewhere one search at the end is enough.
            let expects_delays = self.reach >= self.ground.window.last;
            if expects_delays {
                self.shortlist_delays(&probed.residuals)?;
            }
            let mut changed = self.select()?;
            if !expects_delays && (!changed || round == MOST_ROUNDS) && self.shortlist_delays(&probed.residuals)? {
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
        let fit = self.fit(&self.terms, &self.factors)?;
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
        parents.truncate(GATING_PARENTS);
        parents
    }

    /// One test for each of [`Effect::ALL`].
    pub fn tests(&self, probed: &Probed, source: usize) -> [Test; 6] {
        let (parents, leverage) = (self.sweep.parents.len(), self.leverage(&probed.residuals));
        Effect::ALL.map(|effect| {
            Test::new(&probed.sums, probed.even.as_ref(), source, &effect.probes(parents), leverage, effect.share())
        })
    }

    pub fn leverage(&self, model: &Residuals) -> f64 {
        model.fit.columns.len() as f64 / self.pool.rows as f64
    }

    fn shortlist_sources(&mut self, probed: &Probed, most: usize) -> Result<()> {
        let mut shortlist: Vec<(f64, Vec<Vec<Term>>)> = Vec::new();
        for source in (0..self.ground.features.variables()).filter(|&source| source != self.target) {
            let (mut best, mut offers) = (f64::NEG_INFINITY, Vec::new());
            for (effect, test) in Effect::ALL.into_iter().zip(self.tests(probed, source)) {
                if test.neg_log_p() > -SHORTLIST_LEVEL.ln() {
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
        self.offer(shortlist.into_iter().take(most).flat_map(|(_, offers)| offers).collect())
    }

    /// Whether any delay looks promising.
    fn shortlist_delays(&mut self, model: &Residuals) -> Result<bool> {
        let searched = self.ground.window.searched();
        let bar = (self.delay_choices() / DELAY_SHORTLIST_LEVEL).ln();
        let found = delays::search(self.ground, &times(&model.values, &self.pool.weights));
        let mut offers = Vec::new();
        for delay in found.into_iter().take(SHORTLIST).filter(|delay| delay.neg_log_p > bar) {
            let around = delay.lag.saturating_sub(DELAY_SLACK)..=delay.lag + DELAY_SLACK;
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
        let most = MOST_COLUMNS.min(self.pool.rows / ROWS_PER_COLUMN);
        loop {
            let fit = self.fit(&self.terms, &self.factors)?;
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
            if margin > STRONG {
                self.offer(terms.iter().flat_map(|term| self.refinements(term)).collect())?;
            }
        }
    }

    /// The -log p that a term needs to enter.
    fn entry_bar(&self, term: &Term) -> f64 {
        if self.is_delayed(term) {
            (self.delay_choices() / DELAY_LEVEL).ln()
        } else if term.factors().all(|factor| self.node.contains(&factor.variable)) {
            -OWN_LEVEL.ln()
        } else {
            (self.ground.features.variables() as f64 / SOURCE_LEVEL).ln()
        }
    }

    /// What a strong parent's effect may be more exactly. Left out, it would be credited to that parent's neighbours.
    fn refinements(&self, term: &Term) -> Vec<Vec<Term>> {
        let (window, target, mut offers) = (self.ground.window, self.target, Vec::new());
        let alone = |factor| vec![Term(factor, None)];
        if self.is_delayed(term) {
            let lags = [term.0.lag - 1, term.0.lag + 1].into_iter().filter(|lag| window.searched().contains(lag));
            offers.extend(lags.map(|lag| alone(Factor { lag, ..term.0.clone() })));
            offers.extend(ECHO_SPANS.map(|span| alone(Factor { span, ..term.0.clone() })));
        }
        for factor in term.factors() {
            let with = |features| alone(Factor { features, ..factor.clone() });
            offers.extend((factor.features == BEND).then(|| with(FINE)));
            if factor.lag == window.first && factor.variable != target {
                let parents = self.gating_parents();
                offers.extend(
                    Effect::ALL.iter().flat_map(|effect| effect.terms(factor.variable, target, &parents, window)),
                );
                offers.extend((window.near > 2).then(|| with(MEMORY)));
            }
        }
        offers
    }

    fn drop_terms(&mut self) -> Result<()> {
        loop {
            let free = &self.terms[self.fixed..];
            let places: Vec<_> = free.iter().map(|term| self.pool.places([term])).collect();
            let neg_log_ps = self.fit(&self.terms, &self.factors)?.neg_log_p_of_dropping(&places);
            let choices = |term| if self.is_delayed(term) { self.delay_choices() } else { 1.0 };
            let margins = free.iter().zip(neg_log_ps).map(|(term, kept)| kept - (choices(term) / STAYING_LEVEL).ln());
            match margins.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((weakest, margin)) if margin < 0.0 => self.terms.remove(self.fixed + weakest),
                _ => return Ok(()),
            };
        }
    }

    pub fn fit<'t>(&self, terms: impl IntoIterator<Item = &'t Term>, factors: &[usize]) -> Result<Fit> {
        self.pool.fit([CONSTANT].into_iter().chain(factors.iter().copied()).chain(self.pool.places(terms)).collect())
    }
}
