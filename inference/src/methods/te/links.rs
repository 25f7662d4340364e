use super::continuous::Continuous;
use super::discrete::Discrete;
use super::measure::{Data, Measure};
use super::settings::{Conditioning, Estimator, Settings};
use crate::bits::Bits;
use crate::lagged::{Samples, Term, terms};
use crate::linear::{OWN_ORDER, TOO_MANY_GAPS, needed_terms};
use crate::significance::{Null, SourceSurrogates};
use crate::{Error, Estimate, Estimates, Evidence, Result, Study};
use reslink_common::{Matrix, Table};
use reslink_tasks::{Cost, Fault, MOST_TASKS, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

/// Links share a task until it takes about this long, and a link's surrogates are split when they take over that.
const SHORT_TASK_SECONDS: f64 = 0.5;
const LONG_TASK_SECONDS: f64 = 60.0;
/// For the targets that share a source's surrogates.
const MEASURES_BYTES: u64 = 256 << 20;
const SMALLEST_BATCH: usize = 100;

pub(super) struct Te {
    pub study: Study,
    pub null: Null,
    pub settings: Settings,
    pub samples: Samples,
    pub data: Box<dyn Data>,
    /// Whether the first column is two-valued and counted, which the costs take to hold for all.
    pub binary: bool,
    /// Whether a task has links from one source, and draws each surrogate once for all of them.
    pub by_source: bool,
    pub links_per_task: usize,
    pub batches: Vec<Range<usize>>,
    /// Of the tasks of one target, which hold for all.
    pub costs: OnceLock<Vec<Cost>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    links: Vec<Estimate>,
    parents: Vec<Parent>,
}

/// A node at one lag.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Parent {
    pub source: usize,
    pub lag: usize,
}

struct Task {
    /// The target of its links, or their source if they share its surrogates.
    node: usize,
    /// Places among the other nodes.
    links: Range<usize>,
    batch: Range<usize>,
}

impl Stage for Te {
    type Part = Part;
    type Output = Estimates;

    fn task_count(&self) -> usize {
        self.study.recording.nodes.len() * self.tasks_per_target()
    }

    fn cost(&self, task: usize) -> Cost {
        let costs = self.costs.get_or_init(|| {
            let (plain_share, bytes) = (self.pilot(), self.task_bytes() * self.sharers() as u64);
            let cost = |Task { links, batch, .. }| Cost {
                seconds: self.seconds(links.len(), links.len() as f64 * plain_share, batch.len()),
                bytes,
            };
            (0..self.tasks_per_target()).map(|task| cost(self.task(task))).collect()
        });
        costs[task % costs.len()]
    }

    fn shared_bytes(&self) -> u64 {
        size_of_val(self.study.recording.values.as_slice()) as u64
    }

    fn run(&self, task: usize) -> Result<Part, Fault> {
        let Task { node: target, links, batch } = self.task(task);
        if self.by_source {
            return Ok(Part {
                links: self.links_from(target, &self.sources(target)[links], batch)?,
                parents: Vec::new(),
            });
        }
        let parents = match self.settings.conditioning {
            Conditioning::Parents { most } => self.parents(target, most),
            Conditioning::Nodes { .. } => Vec::new(),
        };
        // Sources with the same conditions share a measure.
        let mut sources: Vec<_> =
            self.sources(target)[links].iter().map(|&s| (self.conditions(s, target, &parents), s)).collect();
        sources.sort_by_key(|(conditions, _)| conditions.len());
        let mut links = Vec::new();
        for alike in sources.chunk_by(|a, b| a.0 == b.0) {
            let measure = self.measure(target, &alike[0].0);
            for &(_, source) in alike {
                let link = links.push_mut(self.link(&measure, source, target));
                if let (Ok(measure), Some(score), false) = (&measure, link.score, batch.is_empty()) {
                    let null = self.null(&**measure, source, self.settings.lags.clone());
                    link.evidence = self.test(&[score], batch.clone(), |index, _| vec![null(index)])?.remove(0);
                }
            }
        }
        Ok(Part { links, parents })
    }

    fn combine(&self, parts: Parts<Part>) -> Result<Estimates, Fault> {
        let parts = parts.all()?;
        let name = |node: usize| self.study.recording.nodes[node].name.as_str().into();
        let (mut links, mut parents) = (Vec::<Estimate>::new(), Table::new("parents", &["source", "target", "lag"]));
        for (task, part) in parts.into_iter().enumerate() {
            let Task { node: target, batch, .. } = self.task(task);
            parents
                .rows
                .extend(part.parents.iter().map(|parent| vec![name(parent.source), name(target), parent.lag.into()]));
            if batch.start == 0 {
                links.extend(part.links);
                continue;
            }
            for (link, more) in links.iter_mut().rev().zip(part.links.into_iter().rev()) {
                if let (Evidence::Surrogates(tally), Evidence::Surrogates(more)) = (&mut link.evidence, more.evidence) {
                    tally.append(more);
                }
            }
        }
        let tables = matches!(self.settings.conditioning, Conditioning::Parents { .. }).then_some(parents);
        Ok(Estimates {
            links,
            tables: tables.into_iter().collect(),
            warnings: self.remarks(),
            account: self.account(),
            ..Estimates::default()
        })
    }
}

impl Te {
    pub fn new(study: Study, null: Null, settings: Settings) -> Result<Self> {
        let (recording, samples) = (study.recording.clone(), Samples::new(&study.recording, settings.depth()));
        let needed = settings.samples_needed(&recording);
        if samples.count() < needed {
            return Err(Error::TooShort { found: samples.count(), needed, purpose: "transfer entropy" });
        }
        let discrete = settings.estimator == Estimator::Discrete;
        let binary = discrete && Bits::of_two_values(recording.column(0)).is_some();
        let (sources, whole) = (recording.nodes.len() - 1, 0..study.testing.surrogates);
        let data: Box<dyn Data> = match discrete {
            true => Box::new(Discrete::new(recording, settings.history)),
            false => Box::new(Continuous::new(study.clone(), settings.clone())),
        };
        let (batches, costs) = (vec![whole], OnceLock::new());
        let mut te = Self {
            study,
            null,
            settings,
            samples,
            data,
            binary,
            by_source: false,
            links_per_task: sources,
            batches,
            costs,
        };
        // Parents are chosen among all of a target's sources, so that work does not split.
        if let Conditioning::Nodes { .. } = te.settings.conditioning {
            let link = te.seconds(1, 0.0, te.study.testing.surrogates);
            te.links_per_task = ((SHORT_TASK_SECONDS / link) as usize).clamp(1, sources);
            te.by_source = null != Null::Conditional && te.study.testing.surrogates > 0;
            if te.by_source {
                te.links_per_task = (MEASURES_BYTES / te.task_bytes()).clamp(1, sources as u64) as usize;
            }
            if te.study.testing.surrogates > 0 {
                // A sequential test stops early only within a batch.
                let longest =
                    if te.by_source && !te.study.testing.sequential { SHORT_TASK_SECONDS } else { LONG_TASK_SECONDS };
                let size = (longest / te.surrogate_seconds() / te.sharers() as f64) as usize;
                te.batches = te.study.testing.batches(size.max(SMALLEST_BATCH));
            }
        }
        if te.task_count() > MOST_TASKS {
            let (links, most) = (te.study.recording.link_count(), te.study.testing.surrogates);
            return Err(Error::Unsuitable(format!(
                "transfer entropy on {links} links, with up to {most} surrogates each, would take {} tasks, and the limit \
                 is {MOST_TASKS}. Ask for fewer --surrogates, --select fewer nodes, or use the default method",
                te.task_count()
            )));
        }
        Ok(te)
    }

    /// The links for which a surrogate is drawn.
    pub fn sharers(&self) -> usize {
        if self.by_source { self.links_per_task } else { 1 }
    }

    fn tasks_per_target(&self) -> usize {
        (self.study.recording.nodes.len() - 1).div_ceil(self.links_per_task) * self.batches.len()
    }

    fn task(&self, task: usize) -> Task {
        let (node, rest) = (task / self.tasks_per_target(), task % self.tasks_per_target());
        let first = rest / self.batches.len() * self.links_per_task;
        let links = first..(first + self.links_per_task).min(self.study.recording.nodes.len() - 1);
        Task { node, links, batch: self.batches[rest % self.batches.len()].clone() }
    }

    pub fn sources(&self, target: usize) -> Vec<usize> {
        (0..self.study.recording.nodes.len()).filter(|&source| source != target).collect()
    }

    pub fn source_terms(&self, source: usize, lag: usize) -> Vec<Term> {
        self.settings.source_terms(&self.study.recording, source, lag)
    }

    /// Given the target's past, the fixed conditions and `others`. If gaps leave too few samples, their number.
    pub fn measure(&self, target: usize, others: &[Term]) -> Result<Box<dyn Measure + '_>, usize> {
        let (Study { recording, gaps, .. }, history) = (&self.study, self.settings.history);
        let variables = &recording.nodes[target].variables;
        let (present, mut given) = (terms(variables, 0..=0), terms(variables, 1..=history));
        let fixed = self.settings.fixed.iter().filter(|term| !given.contains(term) && !others.contains(term));
        let others: Vec<Term> = others.iter().chain(fixed).copied().collect();
        // The null is conditioned on the target's older past too.
        let mut candidates = terms(variables, history + 1..=OWN_ORDER);
        // A condition may matter in ways that a linear selection misses, so all count unless that costs most rows.
        let own = self.samples.recorded(gaps, &[&present[..], &given].concat());
        let affordable = 2 * own.recorded(gaps, &others).count() >= own.count();
        if affordable { &mut given } else { &mut candidates }.extend(&others);
        let samples =
            own.recorded(gaps, &needed_terms(&own, gaps, || self.data.values(), [&present, &given, &candidates]));
        if samples.count() < self.settings.samples_needed(recording) {
            return Err(samples.count());
        }
        Ok(self.data.measure(target, &others, samples))
    }

    /// What one link is conditioned on besides the target's past and the fixed conditions.
    pub fn conditions(&self, source: usize, target: usize, parents: &[Parent]) -> Vec<Term> {
        match &self.settings.conditioning {
            Conditioning::Nodes { nodes, lags } => {
                let others = nodes
                    .iter()
                    .filter(|&&node| node != source && node != target && !self.study.forbidden.has(node, target));
                others.flat_map(|&node| terms(&self.study.recording.nodes[node].variables, lags.clone())).collect()
            }
            Conditioning::Parents { .. } => {
                self.parent_terms(&parents.iter().copied().filter(|parent| parent.source != source).collect::<Vec<_>>())
            }
        }
    }

    fn links_from(&self, source: usize, targets: &[usize], batch: Range<usize>) -> Result<Vec<Estimate>> {
        let measures =
            Vec::from_iter(targets.iter().map(|&target| self.measure(target, &self.conditions(source, target, &[]))));
        let mut links =
            Vec::from_iter(targets.iter().zip(&measures).map(|(&target, measure)| self.link(measure, source, target)));
        let scored = links
            .iter_mut()
            .zip(&measures)
            .filter_map(|(link, measure)| Some((link.score?, (link, measure.as_ref().ok()?))));
        let (scores, tested): (Vec<f64>, Vec<_>) = scored.unzip();
        let surrogates = SourceSurrogates::new(&self.study.recording, source, self.null, self.study.seed);
        let evidence = self.test(&scores, batch, |index, open| {
            let drawn = surrogates.draw(self.data.values(), index);
            open.iter()
                .map(|&link| self.replaced(&**tested[link].1, source, self.settings.lags.clone(), &drawn))
                .collect()
        })?;
        tested.into_iter().zip(evidence).for_each(|((link, _), evidence)| link.evidence = evidence);
        Ok(links)
    }

    /// `nats` gives one surrogate's information for each of the links that are still open.
    fn test(
        &self,
        scores: &[f64],
        batch: Range<usize>,
        nats: impl Fn(usize, &[usize]) -> Vec<f64>,
    ) -> Result<Vec<Evidence>> {
        let sample = |indices: Range<usize>, open: &[usize]| {
            Ok(Matrix::from_vec(1, open.len(), nats(indices.start, open)) * self.settings.unit())
        };
        Ok(self.study.testing.draw(scores, batch, 1, sample)?.into_iter().map(Evidence::Surrogates).collect())
    }

    /// It is not tested yet.
    fn link(&self, measure: &Result<Box<dyn Measure + '_>, usize>, source: usize, target: usize) -> Estimate {
        let measure = match measure {
            _ if self.study.forbidden.has(source, target) => return Estimate { source, target, ..Estimate::default() },
            Ok(measure) => &**measure,
            Err(rows) => {
                let evidence = Evidence::Untestable(TOO_MANY_GAPS.to_owned());
                return Estimate { source, target, rows: Some(*rows), evidence, ..Estimate::default() };
            }
        };
        let (lag, nats) = self.best_lag(measure, source);
        let terms = self.source_terms(source, lag);
        let (strength, rows) = (measure.strength(&terms), measure.samples().recorded(&self.study.gaps, &terms).count());
        Estimate {
            source,
            target,
            score: Some(self.settings.unit() * nats),
            strength: strength.map(|strength| strength.value),
            interval: strength.map(|strength| strength.interval(self.settings.lags.clone().count())),
            lag: Some(lag),
            rows: Some(rows),
            ..Estimate::default()
        }
    }

    /// The most informative lag, and its information.
    pub fn best_lag(&self, measure: &dyn Measure, source: usize) -> (usize, f64) {
        let scores = self.settings.lags.clone().map(|lag| measure.recorded(&self.source_terms(source, lag)));
        let (best, score) = first_largest(scores).expect("there is a lag");
        (self.settings.lags.start() + best, score)
    }

    /// A surrogate's largest information over `lags`, from its index. All lags see the same surrogate.
    pub fn null<'a>(
        &'a self,
        measure: &'a dyn Measure,
        source: usize,
        lags: RangeInclusive<usize>,
    ) -> Box<dyn Fn(usize) -> f64 + 'a> {
        let Study { recording, seed, .. } = &self.study;
        if self.null == Null::Conditional {
            let samplers: Vec<_> = lags.map(|lag| measure.conditional_null(&self.source_terms(source, lag))).collect();
            return Box::new(move |index| {
                let stream = seed.stream("te surrogate", &[source, index]);
                samplers.iter().map(|sampler| sampler(stream.clone())).fold(f64::NEG_INFINITY, f64::max)
            });
        }
        let surrogates = SourceSurrogates::new(recording, source, self.null, *seed);
        Box::new(move |index| self.replaced(measure, source, lags.clone(), &surrogates.draw(self.data.values(), index)))
    }

    /// The largest information over `lags`, with the columns `drawn` in the place of the source's.
    fn replaced(&self, measure: &dyn Measure, source: usize, lags: RangeInclusive<usize>, drawn: &Matrix) -> f64 {
        let first = self.study.recording.nodes[source].variables.start;
        let information = |terms: Vec<Term>| {
            let own = Vec::from_iter(terms.iter().map(|&term| Term { variable: term.variable - first, ..term }));
            measure.replaced(&terms, measure.samples().columns(drawn, &own))
        };
        lags.map(|lag| information(self.source_terms(source, lag))).fold(f64::NEG_INFINITY, f64::max)
    }
}

pub(super) fn first_largest(scores: impl Iterator<Item = f64>) -> Option<(usize, f64)> {
    scores.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best })
}
