use super::contrast::{Contrast, FTest, Sums};
use super::model::{Model, Shared};
use crate::lagged::{Samples, Term, covariate_terms, terms};
use crate::linear::{Persistence, TOO_MANY_GAPS, Tall, is_smooth, needed_terms};
use crate::method::Workings;
use crate::significance::{Null, SourceSurrogates, USUAL_PARENTS, drawing_seconds, expected_surrogates, flip_blocks};
use crate::{Caution, Error, Estimate, Estimates, Evidence, Result, Study};
use reslink_common::{Matrix, Table};
use reslink_tasks::{Cost, Fault, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

pub(super) const MOST_COEFFICIENTS: usize = 10_000;
const SPARE_ROWS: usize = 3;
const DEPENDENT: &str = "untestable: the source's past is a linear function of the other lags in the model";
const SMOOTH: &str = "untestable: one end is so smooth that a filter may hide the direction";

pub(super) struct Granger {
    pub study: Study,
    pub null: Null,
    pub pairwise: bool,
    /// Whether tests allow for persistent and smooth series, and the F test for variance that two nodes share.
    pub guarded: bool,
    /// The highest order searched, if BIC chose it.
    pub searched: Option<usize>,
    /// The source's lags that are tested. The last is the model's order.
    pub lags: RangeInclusive<usize>,
    /// For each node, how many of its own lags its model has.
    pub own_orders: Vec<usize>,
    pub values: Arc<Matrix>,
    pub samples: Samples,
    /// For the targets that have all the samples.
    pub shared: OnceLock<Shared>,
    pub persistence: OnceLock<Persistence>,
    /// For each node.
    pub smooth: Vec<OnceLock<bool>>,
}

/// One target's links.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    links: Vec<Tested>,
    /// Of the model with a source of full rank.
    freedom: usize,
    smooth: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Tested {
    estimate: Estimate,
    /// The F test, and its inflation if that is plain.
    f_test: Option<(FTest, Option<f64>)>,
    /// Whether the test allowed for a persistent source.
    persistent: bool,
}

impl Stage for Granger {
    type Part = Part;
    type Output = Estimates;

    fn task_count(&self) -> usize {
        self.study.recording.nodes.len()
    }

    fn cost(&self, target: usize) -> Cost {
        let (rows, nodes) = (self.samples.count() as f64, self.task_count() as f64);
        let width = (self.values.ncols() * self.lags.clone().count()) as f64 / nodes;
        let (shared, own) = (self.shared_terms(None).len() as f64, self.own_terms(target).len() as f64);
        let targets = self.variables(target).len() as f64;
        // With gaps, a target may have samples of its own, and so a factorisation.
        let gappy = (0..self.values.ncols()).any(|variable| self.study.gaps.in_variable(variable));
        let is_apart = gappy || !self.study.forbidden.sources(target).is_empty();
        let (sharers, held) = if is_apart { (1.0, self.factorisation_bytes()) } else { (nodes, 0) };
        let filling = 5e-10 * self.factorisation_bytes() as f64;
        let factorising = ((3.0 * rows + 10.0 * shared) * shared * shared / Cost::FLOPS + filling) / sharers;
        let cached = Tall::cached_rows(self.samples.count()) as f64;
        let fitting = 4e-10 * rows * shared * (1.0 + own / 4.0);
        let link = 4e-6 + 1e-9 * rows * (width + targets) * (1.0 + (width + own) / 10.0);
        let surrogate = match self.null {
            Null::FTest => 0.0,
            Null::Residual => 2e-8 + 6e-10 * flip_blocks(self.samples.count()) as f64 * (1.0 + width * targets / 8.0),
            null => link + 2.5e-10 * rows * shared * width + drawing_seconds(null, rows),
        };
        let surrogates = expected_surrogates(&self.study.testing, nodes - 1.0, USUAL_PARENTS);
        Cost {
            seconds: factorising + fitting + link * (nodes - 1.0) + surrogate * surrogates,
            bytes: held + (8.0 * (rows + 3.0 * cached) * (own + width + targets)) as u64,
        }
    }

    fn shared_bytes(&self) -> u64 {
        size_of_val(self.values.as_slice()) as u64 + self.factorisation_bytes()
    }

    fn run(&self, target: usize) -> Result<Part, Fault> {
        let (samples, sources) = (self.samples_of(target), (0..self.task_count()).filter(|&source| source != target));
        let mut part = Part { links: Vec::new(), freedom: 0, smooth: self.is_smooth(target) };
        if samples.count() < self.samples_needed(target) {
            let (evidence, rows) = (Evidence::Untestable(TOO_MANY_GAPS.to_owned()), Some(samples.count()));
            let estimate =
                |source| Estimate { source, target, rows, evidence: evidence.clone(), ..Estimate::default() };
            part.links.extend(sources.map(|source| Tested { estimate: estimate(source), ..Tested::default() }));
            return Ok(part);
        }
        let columns = |terms: &[Term]| Tall::lagged(&samples, &self.values, terms).standardised();
        let apart = OnceLock::new();
        let (shared, targets) =
            if samples.count() == self.samples.count() && self.study.forbidden.sources(target).is_empty() {
                (&self.shared, self.node_variables())
            } else {
                (&apart, self.variables(target).clone())
            };
        let factorise = || Shared::new(columns, self.shared_terms(Some(target)), &targets);
        let shared = (!self.pairwise).then(|| shared.get_or_init(factorise));
        let model = Model::new(
            shared,
            columns(&self.own_terms(target)),
            columns(&terms(self.variables(target), 0..=0)),
            self.variables(target).start,
        );
        part.freedom = model.freedom(None);
        for source in sources {
            if self.study.forbidden.has(source, target) {
                part.links
                    .push(Tested { estimate: Estimate { source, target, ..Estimate::default() }, ..Tested::default() });
                continue;
            }
            let lagged = terms(self.variables(source), self.lags.clone());
            let contrast = model.contrast(&lagged, || columns(&lagged));
            let mut tested =
                Tested { estimate: Estimate { source, target, ..Estimate::default() }, ..Tested::default() };
            let estimate = &mut tested.estimate;
            if contrast.rank() == 0 {
                (estimate.evidence, estimate.rows) =
                    (Evidence::Untestable(DEPENDENT.to_owned()), Some(samples.count()));
            } else {
                let largest = contrast.coefficients.iamax_full();
                let lag = lagged[largest.0].lag;
                (estimate.lag, estimate.strength) = (Some(lag), Some(contrast.coefficients[largest]));
                let choices = contrast.coefficients.len();
                let (sums, freedom) =
                    (contrast.sums(largest, self.null == Null::Residual), model.freedom(Some(&contrast)));
                estimate.interval = sums.coefficient(freedom).map(|found| found.interval(choices));
                estimate.score = Some(contrast.causality());
                let recorded = samples.recorded(&self.study.gaps, &terms(self.variables(source), lag..=lag));
                (estimate.rows, part.freedom) = (Some(recorded.count()), freedom);
                if self.study.testing.surrogates > 0 {
                    self.test(&samples, &model, &contrast, &sums, &mut tested)?;
                }
            }
            part.links.push(tested);
        }
        Ok(part)
    }

    fn combine(&self, parts: Parts<Part>) -> Result<Estimates, Fault> {
        let parts = parts.all()?;
        let inflation =
            |source: usize, target: usize| parts[target].links[source - usize::from(source > target)].f_test?.1;
        let (mut links, mut deflated) = (Vec::new(), 0);
        for Tested { estimate, f_test, .. } in parts.iter().flat_map(|part| &part.links) {
            let mut estimate = estimate.clone();
            if let Some((f_test, forward)) = *f_test {
                // Shared variance inflates both directions. In one alone, it is itself an effect of the source.
                let shared = forward.filter(|_| inflation(estimate.target, estimate.source).is_some());
                deflated += usize::from(shared.is_some());
                estimate.evidence = f_test.evidence(shared.unwrap_or(1.0));
            }
            links.push(estimate);
        }
        let mut models = Table::new("models", &["target", "order", "own_lags", "residual_df"]);
        for ((node, part), &own) in self.study.recording.nodes.iter().zip(&parts).zip(&self.own_orders) {
            models.rows.push(vec![node.name.as_str().into(), self.order().into(), own.into(), part.freedom.into()]);
        }
        let persistent = parts.iter().flat_map(|part| &part.links).filter(|link| link.persistent).count();
        let smooth = self.study.recording.nodes.iter().zip(&parts).filter(|(_, part)| part.smooth);
        let smooth = Vec::from_iter(smooth.map(|(node, _)| &node.name));
        let filtered =
            |node: &&String| Caution::of(node, "looks low-pass filtered, which hides the direction of links");
        Ok(Estimates {
            links,
            tables: vec![models],
            warnings: self.remarks(&smooth),
            cautions: smooth.iter().map(filtered).collect(),
            account: self.account(deflated, persistent),
            workings: Workings { order: Some(self.order()), pairwise: self.pairwise, ..Workings::default() },
            ..Estimates::default()
        })
    }
}

impl Granger {
    pub fn order(&self) -> usize {
        *self.lags.end()
    }

    fn variables(&self, node: usize) -> &Range<usize> {
        &self.study.recording.nodes[node].variables
    }

    fn node_variables(&self) -> Range<usize> {
        0..self.study.recording.covariates().start
    }

    fn shared_order(&self) -> usize {
        if self.pairwise { 0 } else { self.order() }
    }

    /// Without the sources that are forbidden to `target`.
    fn shared_terms(&self, target: Option<usize>) -> Vec<Term> {
        if self.pairwise {
            return Vec::new();
        }
        // Covariates come first, so that a source that repeats one is what counts as dependent.
        let mut all =
            [covariate_terms(&self.study.recording, self.order()), terms(&self.node_variables(), 1..=self.order())]
                .concat();
        if let Some(usable) = target.map(|target| self.study.forbidden.usable(&self.study.recording, target)) {
            all.retain(|term| usable[term.variable]);
        }
        all
    }

    fn factorisation_bytes(&self) -> u64 {
        let (shared, rows) = (self.shared_terms(None).len(), self.samples.count());
        let residuals = if self.pairwise { 0 } else { self.values.len() };
        8 * (residuals + shared * (rows + 3 * Tall::cached_rows(rows) + 3 * shared)) as u64
    }

    fn own_terms(&self, target: usize) -> Vec<Term> {
        let mut own = covariate_terms(&self.study.recording, self.own_orders[target]);
        own.retain(|term| self.pairwise || term.lag > self.order() + 1);
        own.extend(terms(self.variables(target), self.shared_order() + 1..=self.own_orders[target]));
        own
    }

    /// Those in which the target and its real predictors were recorded.
    fn samples_of(&self, target: usize) -> Samples {
        let [present, last] = [0, 1].map(|lag| terms(self.variables(target), lag..=lag));
        let (gaps, candidates) = (&self.study.gaps, [self.shared_terms(Some(target)), self.own_terms(target)].concat());
        self.samples.recorded(gaps, &needed_terms(&self.samples, gaps, || &self.values, [&present, &last, &candidates]))
    }

    fn widest(&self) -> usize {
        (0..self.task_count()).map(|node| self.variables(node).len()).max().unwrap_or(1)
    }

    fn coefficients(&self, target: usize) -> usize {
        let (own, covariates) = (self.own_orders[target], self.study.recording.covariates().len());
        let sources = match self.pairwise {
            true => self.widest() * self.lags.clone().count(),
            false => self.node_variables().len() * self.order(),
        };
        1 + sources + self.variables(target).len() * (own - self.shared_order()) + covariates * (own + 1)
    }

    fn samples_needed(&self, target: usize) -> usize {
        self.coefficients(target) + self.widest() + SPARE_ROWS
    }

    pub fn check_size(&self) -> Result<()> {
        let largest = (0..self.task_count()).max_by_key(|&target| self.coefficients(target)).unwrap_or(0);
        let (coefficients, found, needed) =
            (self.coefficients(largest), self.samples.count(), self.samples_needed(largest));
        if found < needed {
            let purpose = if self.pairwise { "Granger causality" } else { "Granger causality without --pairwise" };
            return Err(Error::TooShort { found, needed, purpose });
        }
        if coefficients > MOST_COEFFICIENTS {
            let reason =
                format!("the model would have {coefficients} coefficients, and the limit is {MOST_COEFFICIENTS}");
            return Err(Error::setting("lags", reason));
        }
        Ok(())
    }

    fn is_smooth(&self, node: usize) -> bool {
        let matters = self.guarded && self.study.testing.surrogates > 0;
        matters && *self.smooth[node].get_or_init(|| is_smooth(&self.study, &self.values, node))
    }

    /// By what factor persistence inflates the evidence from the source's level.
    fn level_inflation(&self, source: usize, target: usize, rows: usize) -> f64 {
        let (recording, own) = (&self.study.recording, self.variables(source));
        let model = match self.pairwise {
            true => vec![own.clone(), self.variables(target).clone(), recording.covariates()],
            false => vec![self.node_variables(), recording.covariates()],
        };
        self.persistence.get_or_init(|| Persistence::new(recording)).inflation(own, model.into_iter().flatten(), rows)
    }

    fn test(
        &self,
        samples: &Samples,
        model: &Model,
        contrast: &Contrast,
        sums: &Sums,
        tested: &mut Tested,
    ) -> Result<()> {
        let Estimate { source, target, .. } = tested.estimate;
        if self.is_smooth(source) || self.is_smooth(target) {
            tested.estimate.evidence = Evidence::Untestable(SMOOTH.to_owned());
            return Ok(());
        }
        let score = tested.estimate.score.unwrap_or_default();
        let (mut causality, factor) = (score, self.level_inflation(source, target, samples.count()));
        tested.persistent = self.guarded && factor > 1.0;
        if tested.persistent {
            causality -= (1.0 - factor.recip()) * contrast.level_causality(self.variables(source).len());
        }
        if self.null == Null::FTest {
            let inflation = self.guarded.then(|| sums.inflation(score)).flatten();
            tested.f_test = Some((contrast.f_test(causality, model.freedom(Some(contrast))), inflation));
        } else {
            tested.estimate.evidence = self.against_surrogates(samples, model, contrast, sums, source, causality)?;
        }
        Ok(())
    }

    fn against_surrogates(
        &self,
        samples: &Samples,
        model: &Model,
        contrast: &Contrast,
        sums: &Sums,
        source: usize,
        score: f64,
    ) -> Result<Evidence> {
        let Study { recording, testing, seed, .. } = &self.study;
        let mut sample: Box<dyn FnMut(Range<usize>) -> Vec<f64>> = if self.null == Null::Residual {
            // Every link gets the same signs, which keeps their dependence for the max-statistic correction.
            let mut flips = sums.sign_flips(seed.stream("granger signs", &[]));
            Box::new(move |indices| flips(indices.len()))
        } else {
            let surrogates = SourceSurrogates::new(recording, source, self.null, *seed);
            let terms = terms(&(0..self.variables(source).len()), self.lags.clone());
            let causality = move |index| {
                let columns = Tall::lagged(samples, &surrogates.draw(&self.values, index).into(), &terms);
                model.substitute(contrast, columns.standardised())
            };
            Box::new(move |indices| indices.map(&causality).collect())
        };
        let sample = |indices: Range<usize>, _: &[usize]| Ok(Matrix::from_vec(indices.len(), 1, sample(indices)));
        Ok(Evidence::Surrogates(testing.draw(&[score], 0..testing.surrogates, 256, sample)?.remove(0)))
    }
}
