//! From every target's results to the links, the same-step pairs, and what was allowed for.
//!
//! The `size` of each effect and the `same_step` dependence of the residuals make the `effects`, from which each pair's
//! `rivals` are weighed. The `ranking` adds plain `association`.

mod association;
mod effects;
mod ranking;
mod rivals;
mod same_step;
mod size;
mod triangle;

pub(crate) use effects::{Effects, Share, judge_group};
pub use rivals::Rival;
pub use size::Size;

use super::briefs::Briefs;
use super::constants::CONSTANTS;
use super::target::{Brief, Listed, Part};
use super::window::Window;
use crate::{AllPairs, Direct, Estimate, Evidence, Lags, SameStep, Study};
use association::{Association, Square};
use ranking::{Hubs, discount, evidence, inflation, likeness};
use reslink_common::{Cell, Matrix, Recording, Table};
use reslink_numerics::map;
use reslink_tasks::Fault;
use rivals::{Rivals, Verdict, sampling_stride};
use same_step::Dependence;
use std::sync::Arc;
use triangle::Triangle;

/// A rival is reported as present when it accounts for a pair with a smaller predictive p-value than this.
const NOTABLE_P: f64 = 1e-4;

pub struct Verdicts {
    pub links: Vec<Estimate>,
    pub all_pairs: Option<AllPairs>,
    /// The parts of each link's score.
    pub evidence: Table,
    pub same_step: Vec<SameStep>,
    pub inflation: f64,
    pub discount: f64,
    /// For each of [`Rival::ALL`].
    pub deviations: Vec<f64>,
    pub present: Vec<Rival>,
    /// See [`Association`].
    pub closest: Vec<f64>,
    /// For a group of subjects, of which a compact result cannot be one.
    pub effects: Option<Arc<Effects>>,
}

/// The pairs of one target, weighed against their rivals.
#[derive(Default)]
struct Weighed {
    /// Each with its -log p, and the variance of its deviate if it is no link. Their scores are not known yet.
    links: Vec<(Estimate, f32, f64)>,
    /// For each source in a compact study: the strength, and the p-value of a direct link.
    pairs: Vec<[f32; 2]>,
    /// For each source, its -log p over that variance.
    evidence: Vec<f32>,
    /// The same from the plain test, for some of the pairs that are unlikely to be links.
    unexplained: Vec<f64>,
    present: Vec<Rival>,
}

impl Verdicts {
    pub fn new(study: &Study, window: &Window, mut parts: Vec<Part>, briefs: Briefs) -> Result<Self, Fault> {
        let (recording, nodes) = (&study.recording, parts.len());
        let Association { sum: association, correlations, closest } = Association::new(recording, window.first)?;
        let dependence = Dependence::new(recording, innovations(recording, &mut parts))?;
        let same_step = if study.testing.surrogates > 0 { same_step(study, &dependence, &parts) } else { Vec::new() };
        let pairs = Triangle::from_fn(nodes, |a, b| dependence.pair(a, b));
        drop(dependence);
        let size = if study.compact { 0 } else { nodes };
        let of_target = |_, part: &mut Part, briefs: &[Brief]| {
            (sizes(part, briefs, nodes), Vec::from_iter((0..size).map(|source| brief(briefs, source).evidence)))
        };
        let (sizes, prediction): (_, Vec<_>) = briefs.map(&mut parts, of_target)?.into_iter().unzip();
        let prediction = Square::from_iterator(size, size, prediction.into_iter().flatten());
        let effects = Effects { sizes, same_step: pairs, correlations, prediction, association };

        let rivals = Rivals::fit(&effects);
        let mut weighed = briefs.map(&mut parts, |target, part, briefs| weigh(study, &rivals, target, part, briefs))?;
        drop((parts, briefs));
        let inflation = inflation(weighed.iter().flat_map(|own| &own.unexplained).copied().collect());
        let discount = discount(inflation, &effects);
        let present =
            Rival::ALL.into_iter().filter(|rival| weighed.iter().any(|own| own.present.contains(rival))).collect();
        let trusted = map(&mut weighed, |own| {
            let mut all = std::mem::take(&mut own.evidence);
            all.iter_mut().for_each(|pair| *pair = evidence((*pair).into(), discount) as f32);
            all
        });
        let hubs = Hubs::new(&trusted);
        let score = |source: usize, target: usize| {
            let (own, association) = (trusted[target][source].into(), effects.association[(source, target)].into());
            own + hubs.term(source, own) + likeness(association, effects.pair(source, target).partial.r())
        };

        let columns = ["source", "target", "prediction", "association", "z", "effect", "null_variance", "hub"];
        let (mut links, mut table) = (Vec::new(), Table::new("evidence", &columns));
        let names = Vec::from_iter(recording.nodes.iter().map(|node| Cell::from(node.name.as_str())));
        for (mut link, prediction, variance) in weighed.iter_mut().flat_map(|own| std::mem::take(&mut own.links)) {
            let (source, target, size) = (link.source, link.target, effects.size(link.source, link.target));
            if size.variance > 0.0 {
                let association = effects.association[(source, target)];
                let hub = hubs.term(source, trusted[target][source].into());
                let numbers = [prediction.into(), association.into(), size.z, size.f, variance, hub].map(Cell::from);
                table.rows.push([source, target].map(|node| names[node].clone()).into_iter().chain(numbers).collect());
                link.score = Some(score(source, target));
            }
            links.push(link);
        }
        let of_target = |(target, own): (usize, Weighed)| {
            let pair = |(source, [strength, p]): (usize, [f32; 2])| match effects.size(source, target).variance > 0.0 {
                true => [score(source, target) as f32, strength, p],
                false => [f32::NAN; 3],
            };
            Vec::from_iter(own.pairs.into_iter().enumerate().map(pair))
        };
        let all_pairs = study.compact.then(|| AllPairs::new(map(weighed.into_iter().enumerate(), of_target)));
        if matches!(study.lags, Some(Lags::Range { first: 0, .. })) {
            same_step.iter().for_each(|(pair, p)| link_within_row(&mut links, pair, *p, &effects, discount));
        }
        Ok(Self {
            links,
            all_pairs,
            evidence: table,
            same_step: same_step.into_iter().map(|(pair, _)| pair).collect(),
            inflation,
            discount,
            deviations: rivals.deviations().into(),
            present,
            closest,
            effects: (!study.compact).then(|| effects.into()),
        })
    }
}

fn brief(briefs: &[Brief], source: usize) -> Brief {
    briefs.get(source).copied().unwrap_or_default()
}

fn sizes(part: &Part, briefs: &[Brief], nodes: usize) -> Vec<[f32; 2]> {
    let rows = part.skills.iter().map(|skill| skill.rows).max().unwrap_or(1);
    (0..nodes).map(|source| Size::packed(brief(briefs, source).z, rows)).collect()
}

fn weigh(study: &Study, rivals: &Rivals, target: usize, part: &mut Part, briefs: &[Brief]) -> Weighed {
    let nodes = study.recording.nodes.len();
    let pairs = vec![[f32::NAN; 2]; if study.compact { nodes } else { 0 }];
    let mut weighed = Weighed { evidence: vec![0.0; nodes], pairs, ..Weighed::default() };
    if briefs.is_empty() && !study.compact {
        weighed
            .links
            .extend((0..nodes).filter(|&source| source != target).map(|source| (unrecorded(source, target), 0.0, 1.0)));
    }
    let mut listed = std::mem::take(&mut part.listed).into_iter().peekable();
    for (source, effect) in briefs.iter().enumerate().filter(|(_, effect)| effect.z > 0.0) {
        let verdict = rivals.judge(source, target);
        weighed.evidence[source] = effect.evidence / verdict.variance as f32;
        if let Some(pair) = weighed.pairs.get_mut(source) {
            *pair =
                [effect.strength, if study.testing.surrogates > 0 { effect.p.max(verdict.p as f32) } else { f32::NAN }];
        }
        if verdict.p > CONSTANTS.likely_link && (source + target).is_multiple_of(sampling_stride(nodes)) {
            weighed.unexplained.push(f64::from(effect.plain) / verdict.variance_through_drivers);
        }
        if let Some(link) = listed.next_if(|link| link.source == source) {
            let is_notable = link.evidence.p().is_some_and(|p| p < NOTABLE_P) && verdict.p > study.testing.fdr;
            weighed.present.extend(is_notable.then(|| verdict.likeliest()).flatten());
            weighed.links.push((
                estimate(study, link, effect.strength, target, &verdict),
                effect.evidence,
                verdict.variance,
            ));
        }
    }
    weighed
}

/// Best first, each with the p-value of its direction if it has one.
fn same_step(study: &Study, dependence: &Dependence, parts: &[Part]) -> Vec<(SameStep, f64)> {
    let (testing, modelled) =
        (&study.testing, Vec::from_iter((0..parts.len()).filter(|&node| !parts[node].skills.is_empty())));
    let level = if study.compact { CONSTANTS.confirmed_by_chance / parts.len() as f64 } else { 1.0 };
    let with_earlier = |(at, &b): (usize, &usize)| {
        Vec::from_iter(modelled[..at].iter().map(|&a| (a, b, dependence.p(a, b))).filter(|pair| pair.2 <= level))
    };
    let pairs = map(modelled.iter().enumerate(), with_earlier).concat();
    let tests = modelled.len() * modelled.len().saturating_sub(1) / 2;
    let q = testing.correction.adjust_among(&Vec::from_iter(pairs.iter().map(|pair| pair.2)), tests);
    let pair = |(&(a, b, p), q)| {
        let (strength, significant) = (dependence.pair(a, b).partial.r(), q <= testing.fdr);
        (SameStep { a, b, strength, p, q, significant, driver: None }, 1.0)
    };
    let mut pairs = Vec::from_iter(pairs.iter().zip(q).map(pair));
    map(pairs.iter_mut().filter(|pair| pair.0.significant), |(pair, p)| {
        if let Some((driver, opposite)) = driver(study, dependence, pair.a, pair.b) {
            (pair.driver, *p) = (Some(driver), pair.p.max(opposite));
        }
    });
    let rank = |(pair, _): &(SameStep, f64)| (pair.significant, pair.p < 1.0, pair.strength.abs());
    pairs.sort_by(|one, other| rank(other).partial_cmp(&rank(one)).unwrap_or(std::cmp::Ordering::Equal));
    pairs
}

/// Makes a link at lag 0 of a pair whose direction has the p-value `p`, unless its lagged link is surer. `links` are in
/// the order of their targets and sources.
fn link_within_row(links: &mut Vec<Estimate>, pair: &SameStep, p: f64, effects: &Effects, discount: f64) {
    let Some((source, target)) = pair.driver.map(|driver| (driver, pair.a + pair.b - driver)) else { return };
    let at = links.binary_search_by_key(&(target, source), |link| (link.target, link.source)).unwrap_or_else(|at| {
        links.insert(at, Estimate { source, target, score: Some(0.0), ..Estimate::default() });
        at
    });
    let link = &mut links[at];
    if p < link.evidence.p().zip(link.direct.as_ref()).map_or(1.0, |(predictive, direct)| predictive.max(direct.p)) {
        link.score = link.score.map(|lagged| lagged + evidence(-p.ln(), discount));
        (link.direct, link.lag, link.strength) =
            (Some(Direct { p, rivals: Vec::new(), same_step: true }), Some(0), Some(pair.strength));
        link.interval = Some(effects.pair(source, target).partial.interval());
    }
}

/// Which of a same-step pair drives, and the p-value of the opposite. Where one way is forbidden it is the other, unless
/// the data speak against that.
fn driver(study: &Study, dependence: &Dependence, a: usize, b: usize) -> Option<(usize, f64)> {
    let allowed = Vec::from_iter([a, b].into_iter().filter(|&source| !study.forbidden.has(source, a + b - source)));
    match (dependence.driver(a, b), &allowed[..]) {
        (Some((driver, _)), _) if !allowed.contains(&driver) => None,
        (_, &[only]) => Some((only, 0.0)),
        (found, _) => found,
    }
}

/// Row by variable of the nodes.
fn innovations(recording: &Recording, parts: &mut [Part]) -> Matrix {
    let mut innovations = Matrix::zeros(recording.rows(), recording.covariates().start);
    for (node, part) in recording.nodes.iter().zip(parts) {
        for (variable, values) in node.variables.clone().zip(std::mem::take(&mut part.innovations)) {
            let column = &mut innovations.as_mut_slice()[variable * values.len()..];
            column.iter_mut().zip(values).for_each(|(cell, value)| *cell = value.into());
        }
    }
    innovations
}

fn unrecorded(source: usize, target: usize) -> Estimate {
    let evidence = Evidence::Untestable("untestable: the target has too few rows without a gap".to_owned());
    Estimate { source, target, rows: Some(0), evidence, ..Estimate::default() }
}

fn estimate(study: &Study, link: Listed, strength: f32, target: usize, verdict: &Verdict) -> Estimate {
    let in_words = || verdict.in_words(|node| &study.recording.nodes[node].name);
    let rivals = |predictive| if predictive <= study.testing.fdr { in_words() } else { Vec::new() };
    let direct = |predictive| Direct { p: verdict.p, rivals: rivals(predictive), same_step: false };
    Estimate {
        source: link.source,
        target,
        score: None,
        strength: Some(strength.into()),
        interval: link.interval.map(|ends| ends.map(f64::from)),
        lag: Some(link.lag),
        rows: Some(link.rows),
        direct: link.evidence.p().map(direct),
        evidence: link.evidence,
    }
}
