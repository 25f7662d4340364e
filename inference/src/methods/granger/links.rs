use super::contrast::{Contrast, FTest};
use super::model::{Model, Shared};
use crate::lagged::{Samples, Term, terms};
use crate::significance::{Null, SourceSurrogates, USUAL_PARENTS, drawing_seconds, expected_surrogates, flip_blocks};
use crate::{Error, Estimate, Estimates, Evidence, Result, Study};
use reslink_common::{Matrix, Table};
use reslink_tasks::{Cost, Fault, Stage};
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

pub(super) const MOST_COEFFICIENTS: usize = 10_000;
const SPARE_ROWS: usize = 3;

pub(super) struct Granger {
    pub study: Study,
    pub null: Null,
    pub pairwise: bool,
    /// Whether the F test allows for variance that two nodes share.
    pub guarded: bool,
    /// The highest order searched, if BIC chose it.
    pub searched: Option<usize>,
    /// The source's lags that are tested. The last is the model's order.
    pub lags: RangeInclusive<usize>,
    /// For each node, how many of its own lags its model has.
    pub own_orders: Vec<usize>,
    pub values: Arc<Matrix>,
    pub samples: Samples,
    pub shared: OnceLock<Shared>,
}

/// One target's links.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    links: Vec<Tested>,
    /// Of the model with a source of full rank.
    freedom: usize,
}

#[derive(Serialize, Deserialize)]
struct Tested {
    estimate: Estimate,
    /// The F test, and its inflation if that is plain.
    f_test: Option<(FTest, Option<f64>)>,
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
        let (shared, own) = (self.shared_terms().len() as f64, self.own_terms(target).len() as f64);
        let targets = self.variables(target).len() as f64;
        let factorising = (3.0 * rows + 10.0 * shared) * shared * shared / Cost::FLOPS / nodes;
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
            bytes: (8.0 * rows * 4.0 * (own + width + targets)) as u64,
        }
    }

    fn shared_bytes(&self) -> u64 {
        let shared = self.shared_terms().len();
        8 * (self.values.len() + 2 * shared * (self.samples.count() + shared)) as u64
    }

    fn run(&self, target: usize) -> Result<Part, Fault> {
        let columns = |terms: &[Term]| self.samples.standardised(&self.values, terms);
        let factorise = || Shared::new(&self.samples, &self.values, &self.shared_terms());
        let shared = (!self.pairwise).then(|| self.shared.get_or_init(factorise));
        let model =
            Model::new(shared, columns(&self.own_terms(target)), columns(&terms(self.variables(target), 0..=0)));
        let mut part = Part { links: Vec::new(), freedom: model.freedom(None) };
        for source in (0..self.task_count()).filter(|&source| source != target) {
            let terms = terms(self.variables(source), self.lags.clone());
            let contrast = model.contrast(&terms, || columns(&terms));
            let mut tested = Tested { estimate: Estimate { source, target, ..Estimate::default() }, f_test: None };
            if contrast.source.rank() == 0 {
                let reason = "untestable: the source's past is a linear function of the other lags in the model";
                tested.estimate.evidence = Evidence::Untestable(reason.to_owned());
            } else {
                let (estimate, score) = (&mut tested.estimate, contrast.causality(&contrast.source));
                let largest = contrast.coefficients.iamax_full();
                (estimate.lag, estimate.strength) = (Some(terms[largest.0].lag), Some(contrast.coefficients[largest]));
                estimate.score = Some(score);
                part.freedom = model.freedom(Some(&contrast.source));
                if self.study.testing.surrogates > 0 && self.null == Null::FTest {
                    let inflation = self.guarded.then(|| contrast.inflation(score)).flatten();
                    tested.f_test = Some((contrast.f_test(score, part.freedom), inflation));
                } else if self.study.testing.surrogates > 0 {
                    estimate.evidence = self.against_surrogates(&model, &contrast, source, score)?;
                }
            }
            part.links.push(tested);
        }
        Ok(part)
    }

    fn combine(&self, parts: Vec<Part>) -> Result<Estimates, Fault> {
        let inflation =
            |source: usize, target: usize| parts[target].links[source - usize::from(source > target)].f_test?.1;
        let (mut links, mut deflated) = (Vec::new(), 0);
        for Tested { estimate, f_test } in parts.iter().flat_map(|part| &part.links) {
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
        Ok(Estimates {
            links,
            tables: vec![models],
            warnings: self.remarks(),
            account: self.account(deflated),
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

    fn shared_order(&self) -> usize {
        if self.pairwise { 0 } else { self.order() }
    }

    fn shared_terms(&self) -> Vec<Term> {
        terms(&(0..self.values.ncols()), 1..=self.shared_order())
    }

    fn own_terms(&self, target: usize) -> Vec<Term> {
        terms(self.variables(target), self.shared_order() + 1..=self.own_orders[target])
    }

    pub fn check_size(&self) -> Result<()> {
        let widest = (0..self.task_count()).map(|node| self.variables(node).len()).max().unwrap_or(1);
        let sources =
            if self.pairwise { widest * self.lags.clone().count() } else { self.values.ncols() * self.order() };
        let own = |node: usize| self.variables(node).len() * (self.own_orders[node] - self.shared_order());
        let coefficients = 1 + sources + (0..self.task_count()).map(own).max().unwrap_or(0);
        let (found, needed) = (self.samples.count(), coefficients + widest + SPARE_ROWS);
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

    fn against_surrogates(&self, model: &Model, contrast: &Contrast, source: usize, score: f64) -> Result<Evidence> {
        let Study { recording, testing, seed, .. } = &self.study;
        let mut sample: Box<dyn FnMut(Range<usize>) -> Vec<f64>> = if self.null == Null::Residual {
            // Every link gets the same signs, which keeps their dependence for the max-statistic correction.
            let mut flips = contrast.sign_flips(seed.stream("granger signs", &[]));
            Box::new(move |indices| flips(indices.len()))
        } else {
            let surrogates = SourceSurrogates::new(recording, source, self.null, *seed);
            let terms = terms(&(0..self.variables(source).len()), self.lags.clone());
            let causality = move |index| {
                let columns = self.samples.standardised(&surrogates.draw(&self.values, index), &terms);
                contrast.causality(&model.substitute(contrast, columns))
            };
            Box::new(move |indices| indices.map(&causality).collect())
        };
        let sample = |indices: Range<usize>, _: &[usize]| Ok(Matrix::from_vec(indices.len(), 1, sample(indices)));
        Ok(Evidence::Surrogates(testing.draw(&[score], 0..testing.surrogates, 256, sample)?.remove(0)))
    }
}
