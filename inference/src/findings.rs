use crate::context::FORBIDDEN;
use crate::dataset::covariate_names;
use crate::methods::MethodName;
use crate::significance::{Correction, Null, Testing};
use crate::{
    Account, AllPairs, Caution, Context, Dataset, Direct, Estimate, Estimates, Evidence, Excerpt, Result, SameStep,
    Study, VariableLink,
};
use reslink_common::{Group, Seed, Span, Table, list_names};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The result of an analysis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// Every node, the untestable ones too, in the order of the file.
    pub nodes: Vec<Group>,
    /// The names of the testable variables.
    #[serde(default)]
    pub variables: Vec<String>,
    /// Every ordered pair of different nodes, best first. A compact result has only the likelier ones.
    pub links: Vec<Link>,
    /// Of a compact result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_pairs: Option<AllPairs>,
    /// Between single variables, if the method scores those.
    #[serde(default)]
    pub variable_links: Vec<VariableLink>,
    /// Best first.
    #[serde(default)]
    pub same_step: Vec<SameStep>,
    /// The measured drivers that every model was given.
    #[serde(default)]
    pub covariates: Vec<String>,
    /// What was found and taken out before the method ran, as clauses, if anything was looked for.
    #[serde(default)]
    pub adjustments: Option<Vec<String>>,
    /// What the method found and allowed for.
    #[serde(default)]
    pub allowances: Vec<String>,
    #[serde(default)]
    pub cautions: Vec<Caution>,
    /// Of `variables`. A group has none.
    #[serde(default)]
    pub excerpt: Option<Excerpt>,
    pub tables: Vec<Table>,
    pub warnings: Vec<String>,
    pub method: MethodName,
    pub null: Option<Null>,
    pub testing: Testing,
    pub seed: Seed,
    pub account: Account,
    pub rows_read: usize,
    /// Those that are not in a long empty stretch.
    pub rows_used: usize,
    pub trials: usize,
    pub interval: Option<f64>,
    /// The same with its unit, unless it only counts rows.
    #[serde(default)]
    pub step: Option<Span>,
    /// The links in each window of time, if those were asked for.
    #[serde(default)]
    pub windows: Vec<Window>,
    /// Each subject's name and own findings, if these are a group's.
    #[serde(default)]
    pub subjects: Vec<(String, Findings)>,
    /// The two that were compared, if any were.
    #[serde(default)]
    pub conditions: Vec<String>,
    /// A sentence on each further question that was asked.
    #[serde(default)]
    pub answers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// From the start of the trial.
    pub rows: Range<usize>,
    /// Best first.
    pub links: Vec<Link>,
}

/// A link between positions in [`Findings::nodes`]. What was not computed is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    /// Higher is likelier.
    pub score: Option<f64>,
    pub strength: Option<f64>,
    pub lag: Option<usize>,
    pub p: Option<f64>,
    pub q: Option<f64>,
    pub significant: Option<bool>,
    /// What was tested, and its mean and deviation under the null.
    pub statistic: Option<f64>,
    pub null_mean: Option<f64>,
    pub null_sd: Option<f64>,
    pub surrogates: Option<usize>,
    /// Why the link is untestable.
    pub note: Option<String>,
    /// The plain test of prediction, which is `p` itself for a method that weighs no rivals.
    pub p_predictive: Option<f64>,
    /// For a pair that is significant by that test alone, the rival that accounts for it.
    pub explained_by: Option<String>,
    /// For a pair that is significant by that test, the rivals that come nearest to accounting for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<String>,
    /// The rows that it rests on.
    pub rows: Option<usize>,
    /// Of the strength, at 95%.
    pub interval: Option<[f64; 2]>,
    /// In a network of several subjects.
    pub subjects: Option<Support>,
}

/// How far the subjects agree on a link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Support {
    /// Those in which the pair was scored.
    pub recorded: usize,
    pub significant: usize,
    /// The share of them whose strength has the commoner sign.
    pub sign_agreement: Option<f64>,
}

impl Findings {
    pub(crate) fn new(
        dataset: &Dataset,
        context: &Context,
        method: MethodName,
        study: &Study,
        mut estimates: Estimates,
    ) -> Result<Self> {
        estimates.links.retain(|link| !study.forbidden.has(link.source, link.target));
        let size = dataset.nodes.len();
        let mut position: Vec<usize> = (0..size).filter(|&node| dataset.untestable[node].is_none()).collect();
        position.sort_by_key(|&node| &dataset.nodes[node].name);
        let finite = |value: Option<f64>| value.filter(|value| value.is_finite());
        let (testing, listed) =
            (study.testing, estimates.links.iter().filter(|link| link.evidence.p().is_some()).count());
        let unlisted = estimates.all_pairs.as_ref().map_or(0, |all| all.tested().count().saturating_sub(listed));
        let predictive = testing.correct(estimates.links.iter().map(|link| &link.evidence), unlisted)?;
        // Surrogates cannot give the tiny p-values that Holm's method would need, so their own correction stands.
        let apart = testing.correction == Correction::MaxStatistic;
        let p_of = |link: &Estimate, both: bool| {
            let direct = link.direct.as_ref()?;
            Some(link.evidence.p().filter(|_| both && !direct.same_step).map_or(direct.p, |p| p.max(direct.p)))
        };
        let direct = Vec::from_iter(estimates.links.iter().filter_map(|link| p_of(link, !apart)));
        let mut direct = testing.correction.adjust_among(&direct, direct.len() + unlisted).into_iter();
        let (mut links, mut all_pairs) = (Vec::with_capacity(estimates.links.len()), estimates.all_pairs);
        for (estimate, predictive) in estimates.links.into_iter().zip(predictive) {
            let link = links.push_mut(Link {
                source: position[estimate.source],
                target: position[estimate.target],
                ..Link::default()
            });
            (link.score, link.strength, link.lag) = (finite(estimate.score), finite(estimate.strength), estimate.lag);
            link.interval = estimate.interval.filter(|ends| ends.iter().all(|end| end.is_finite()));
            (link.p_predictive, link.rows) =
                (estimate.evidence.p(), estimate.rows.or(Some(estimates.account.rows_fitted)));
            (link.p, link.q) = (link.p_predictive, predictive);
            if let (Some(p), Some(Direct { rivals, same_step, .. })) = (p_of(&estimate, true), estimate.direct) {
                let least = predictive.filter(|_| apart && !same_step).unwrap_or_default();
                (link.p, link.q) = (Some(p), direct.next().map(|q| q.max(least)));
                if predictive <= Some(testing.fdr) {
                    link.weigh(rivals, testing.fdr);
                }
            }
            link.significant = link.q.map(|q| q <= testing.fdr);
            all_pairs.iter_mut().for_each(|all| all.set(estimate.source, estimate.target, link));
            let (statistic, mean, sd) = match estimate.evidence {
                Evidence::None => continue,
                Evidence::Untestable(reason) => {
                    link.note = Some(reason);
                    continue;
                }
                Evidence::Surrogates(tally) => {
                    link.surrogates = Some(tally.drawn());
                    (tally.observed(), tally.null_mean(), tally.null_sd())
                }
                Evidence::Analytic { statistic, null_mean, null_sd, .. } => (statistic, null_mean, null_sd),
            };
            (link.statistic, link.null_mean, link.null_sd) = (finite(Some(statistic)), finite(mean), finite(sd));
        }
        match &mut all_pairs {
            Some(all) => (all.nodes, all.forbidden) = (position.clone(), study.forbidden.count()),
            None => links.extend(not_estimated(dataset, context, &links)),
        }
        sort_links(&mut links, &dataset.nodes);
        let recording = &dataset.recording;
        let same_step = estimates.same_step.into_iter().map(|pair| {
            let (a, b) = (position[pair.a].min(position[pair.b]), position[pair.a].max(position[pair.b]));
            SameStep { a, b, driver: pair.driver.map(|driver| position[driver]), ..pair }
        });
        Ok(Self {
            null: study.null.filter(|_| links.iter().any(|link| link.p.is_some())),
            nodes: dataset.nodes.clone(),
            variables: recording.variables.clone(),
            links,
            all_pairs,
            variable_links: estimates.variable_links,
            same_step: same_step.collect(),
            covariates: covariate_names(recording),
            adjustments: None,
            allowances: estimates.allowances,
            cautions: [dataset.cautions(), estimates.cautions].concat(),
            excerpt: Some(Excerpt::new(study)),
            tables: estimates.tables,
            warnings: estimates.warnings,
            method,
            testing: study.testing,
            seed: study.seed,
            account: estimates.account,
            rows_read: dataset.rows_read,
            rows_used: recording.rows(),
            trials: recording.segments.chunk_by(|a, b| a.trial == b.trial).count(),
            interval: recording.interval,
            step: context.step,
            windows: Vec::new(),
            subjects: Vec::new(),
            conditions: Vec::new(),
            answers: Vec::new(),
        })
    }

    /// The covariates, the adjustments and the method's allowances, each as a clause.
    pub fn allowed_for(&self) -> Vec<String> {
        let covariates = match &self.covariates[..] {
            [] => None,
            [name] => Some(format!("{name} is a covariate")),
            names => Some(format!("{} are covariates", list_names(names))),
        };
        covariates.into_iter().chain(self.adjustments.iter().flatten().chain(&self.allowances).cloned()).collect()
    }

    /// The pairs that have a p-value, whether they are listed or not.
    pub fn tested(&self) -> usize {
        self.all_pairs
            .as_ref()
            .map_or_else(|| self.links.iter().filter(|link| link.p.is_some()).count(), |all| all.tested().count())
    }

    /// The pairs that the user ruled out, likewise.
    pub fn forbidden(&self) -> usize {
        let listed = self.links.iter().filter(|link| link.is_forbidden()).count();
        self.all_pairs.as_ref().map_or(listed, |all| all.forbidden)
    }

    /// The links that pass, all of which are listed.
    pub fn significant(&self) -> usize {
        self.links.iter().filter(|link| link.significant == Some(true)).count()
    }

    /// A link's lag in the unit of [`step`](Self::step).
    pub fn lag_time(&self, link: &Link) -> Option<Span> {
        self.step.zip(link.lag).map(|(step, lag)| step.times(lag as f64))
    }
}

/// The pairs that are not among `links`, each with the reason if there is one.
fn not_estimated(dataset: &Dataset, context: &Context, links: &[Link]) -> Vec<Link> {
    let (size, forbidden) = (dataset.nodes.len(), context.forbidden_among(dataset.nodes.iter().map(|node| &node.name)));
    let mut is_known = vec![false; size * size];
    links.iter().for_each(|link| is_known[link.source * size + link.target] = true);
    let pairs = (0..size * size).filter(|&pair| !is_known[pair]).map(|pair| (pair / size, pair % size));
    let link = |(source, target): (usize, usize)| {
        let note = dataset.untestable[source].as_ref().or(dataset.untestable[target].as_ref()).cloned();
        let note = if forbidden.has(source, target) { Some(FORBIDDEN.to_owned()) } else { note };
        Link { source, target, note, ..Link::default() }
    };
    pairs.filter(|(source, target)| source != target).map(link).collect()
}

/// Best first, and then by name.
pub(crate) fn sort_links(links: &mut [Link], nodes: &[Group]) {
    // Links are large, so their ranks are sorted.
    let mut order = Vec::from_iter(links.iter().map(Link::rank).zip(0usize..));
    let names = |at: usize| (&nodes[links[at].source].name, &nodes[links[at].target].name);
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| names(a.1).cmp(&names(b.1))));
    // They follow the cycles of the order, since a second list of them would cost as much again in fresh memory.
    for start in 0..order.len() {
        let mut at = start;
        while let Some(from) = Some(std::mem::replace(&mut order[at].1, at)).filter(|&from| from != at && from != start)
        {
            links.swap(at, from);
            at = from;
        }
    }
}

impl Link {
    /// Records the rivals of a pair that passes the test of prediction.
    pub(crate) fn weigh(&mut self, rivals: Vec<String>, fdr: f64) {
        self.explained_by = rivals.first().filter(|_| self.q > Some(fdr)).cloned();
        self.rivals = rivals;
    }

    /// Whether the user ruled it out.
    pub fn is_forbidden(&self) -> bool {
        self.note.as_deref() == Some(FORBIDDEN)
    }

    /// Whether its interval leaves the sign of its strength open.
    pub fn lacks_sign(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low <= 0.0 && 0.0 <= high)
    }

    /// The score, with unscored links below all others.
    pub fn rank(&self) -> f64 {
        self.score.unwrap_or(f64::NEG_INFINITY)
    }
}
