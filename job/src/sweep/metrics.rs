//! How a method's answer compares with the truth.

use super::Summary;
use super::answer::Answer;
use reslink_common::{Edge, Matrix, Network};
use reslink_inference::Link;
use reslink_inference::evaluation::Evaluation;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The level at which `false_positive_rate` counts uncorrected p-values.
const LEVEL: f64 = 0.05;

macro_rules! metrics {
    ($($metric:ident $name:literal $title:literal,)+) => {
        /// A number that describes one run. Journals store its position, so new ones go at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Metric {
            $(#[doc = $title] $metric,)+
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$metric,)+];

            /// In tables and sweep files.
            pub fn name(self) -> &'static str {
                match self { $(Self::$metric => $name,)+ }
            }

            /// On plots.
            pub fn title(self) -> &'static str {
                match self { $(Self::$metric => $title,)+ }
            }
        }
    };
}

metrics! {
    TrueLinks "true_links" "True links",
    SynchronisationError "synchronisation_error" "Synchronisation error",
    Dimension "dimension" "Kaplan-Yorke dimension",
    Auroc "auroc" "AUROC",
    Auprc "auprc" "AUPRC",
    FalseLinks "false_links" "False links among the top L",
    ChanceFalseLinks "chance_false_links" "False links by chance",
    Power "power" "Power",
    FalseDiscoveryRate "false_discovery_rate" "False discovery rate",
    FalsePositiveRate "false_positive_rate" "Non-links with p ≤ 0.05",
    LagsRight "lags_right" "Links with the right lag",
    WeightError "weight_error" "Relative weight error",
    WeightCorrelation "weight_correlation" "Correlation with the weights",
    LinkErrorMean "link_error_mean" "Mean error of links' weights",
    LinkErrorSd "link_error_sd" "Deviation of links' weight errors",
    LinkScoreMean "link_score_mean" "Mean score of links",
    LinkScoreSd "link_score_sd" "Deviation of links' scores",
    UnscoredPairs "unscored_pairs" "Pairs without a score",
    AveragedLinkError "averaged_link_error" "RMS error of averaged weights",
}

impl Metric {
    /// `None` for one that only describes.
    pub fn higher_is_better(self) -> Option<bool> {
        match self {
            Self::Auroc | Self::Auprc | Self::Power | Self::LagsRight | Self::WeightCorrelation => Some(true),
            Self::FalseLinks | Self::FalseDiscoveryRate | Self::FalsePositiveRate | Self::UnscoredPairs => Some(false),
            Self::WeightError | Self::LinkErrorSd | Self::AveragedLinkError => Some(false),
            _ => None,
        }
    }

    /// Whether it is the same for every method.
    pub fn is_of_the_simulation(self) -> bool {
        matches!(self, Self::TrueLinks | Self::SynchronisationError | Self::Dimension | Self::ChanceFalseLinks)
    }
}

/// An ordered pair of nodes, as the method saw it and as it is.
pub(super) struct Pair<'a> {
    pub link: &'a Link,
    /// One for each delay at which the pair is linked.
    edges: Vec<&'a Edge>,
}

impl Pair<'_> {
    pub fn is_link(&self) -> bool {
        !self.edges.is_empty()
    }

    pub fn weight(&self) -> f64 {
        self.edges.iter().map(|edge| edge.weight).sum()
    }

    /// A pair without an estimate counts as estimated to be unlinked.
    pub fn estimate(&self) -> f64 {
        self.link.strength.unwrap_or_default()
    }
}

/// Best first.
pub(super) fn pairs<'a>(answer: &'a Answer, truth: &'a Network) -> Vec<Pair<'a>> {
    let mut edges: HashMap<[&String; 2], Vec<&Edge>> = HashMap::new();
    for edge in &truth.edges {
        edges.entry([edge.source, edge.target].map(|node| &truth.nodes[node])).or_default().push(edge);
    }
    let pair = |link: &'a Link| {
        let names = [link.source, link.target].map(|node| &answer.nodes[node].name);
        Pair { link, edges: edges.remove(&names).unwrap_or_default() }
    };
    let mut pairs: Vec<Pair> = answer.links.iter().map(pair).collect();
    pairs.sort_by(|a, b| b.link.rank().total_cmp(&a.link.rank()));
    pairs
}

/// What is undefined for this answer is left out.
pub(super) fn measure(answer: &Answer, pairs: &[Pair], truth: &Network) -> Vec<(Metric, f64)> {
    let count = |counted: fn(&Pair) -> bool| pairs.iter().filter(|pair| counted(pair)).count() as f64;
    let links = || pairs.iter().filter(|pair| pair.is_link());
    let (all, real, unscored) =
        (pairs.len() as f64, count(|pair| pair.is_link()), count(|pair| pair.link.score.is_none()));
    let evaluation = Evaluation::new(&answer.nodes, &answer.links, None, truth, None);
    // A run in which no pair can be scored is at chance. Leaving it out would flatter the mean.
    let blind = unscored == all && 0.0 < real && real < all;
    let tested = pairs.iter().any(|pair| pair.link.p.is_some());
    let called = count(|pair| pair.link.significant == Some(true));
    let found = count(|pair| pair.is_link() && pair.link.significant == Some(true));
    let low_p = count(|pair| !pair.is_link() && pair.link.p.is_some_and(|p| p <= LEVEL));
    let timed = count(|pair| pair.edges.iter().any(|edge| edge.lag.is_some()));
    let on_time = count(|pair| pair.edges.iter().any(|edge| edge.lag.is_some() && edge.lag == pair.link.lag));
    let scores = Summary::of(links().filter_map(|pair| pair.link.score));
    let errors = Summary::of(links().map(|pair| pair.estimate() - pair.weight())).filter(|_| answer.weighs);
    let (weight_error, correlation) = compare_weights(pairs);
    let metrics = [
        (Metric::Auroc, evaluation.auroc.map(|area| area.value).or(blind.then_some(0.5))),
        (Metric::Auprc, evaluation.auprc.map(|area| area.value).or(blind.then_some(real / all))),
        (Metric::FalseLinks, Some(false_links(pairs, real))),
        (Metric::ChanceFalseLinks, Some(real * (1.0 - real / all))),
        (Metric::Power, (tested || blind && answer.tests).then_some(found / real)),
        (Metric::FalseDiscoveryRate, tested.then_some((called - found) / called.max(1.0))),
        (Metric::FalsePositiveRate, Some(low_p / count(|pair| !pair.is_link() && pair.link.p.is_some()))),
        (Metric::LagsRight, pairs.iter().any(|pair| pair.link.lag.is_some()).then_some(on_time / timed)),
        (Metric::WeightError, answer.weighs.then_some(weight_error)),
        (Metric::WeightCorrelation, Some(correlation)),
        (Metric::LinkErrorMean, errors.map(|errors| errors.mean)),
        (Metric::LinkErrorSd, errors.and_then(|errors| errors.sd)),
        (Metric::LinkScoreMean, scores.map(|scores| scores.mean)),
        (Metric::LinkScoreSd, scores.and_then(|scores| scores.sd)),
        (Metric::UnscoredPairs, Some(unscored)),
    ];
    metrics.into_iter().filter_map(|(metric, value)| Some((metric, value.filter(|value| value.is_finite())?))).collect()
}

/// The non-links among the `top` best pairs. A tie at the cut counts as it would on average if broken at random.
fn false_links(pairs: &[Pair], top: f64) -> f64 {
    let (mut room, mut wrong) = (top, 0.0);
    for tied in pairs.chunk_by(|a, b| a.link.rank() == b.link.rank()) {
        let taken = room.min(tied.len() as f64);
        wrong += taken * tied.iter().filter(|pair| !pair.is_link()).count() as f64 / tied.len() as f64;
        room -= taken;
    }
    wrong
}

/// The Frobenius error over that of the true weights shuffled, and the correlation with them. A shuffle's mean
/// squared error is twice the variance.
fn compare_weights(pairs: &[Pair]) -> (f64, f64) {
    let mean = |of: &dyn Fn(&Pair) -> f64| pairs.iter().map(of).sum::<f64>() / pairs.len() as f64;
    let square = |of: &dyn Fn(&Pair) -> f64| mean(&|pair| of(pair) * of(pair));
    let (weight, estimate) = (mean(&|pair| pair.weight()), mean(&|pair| pair.estimate()));
    let variance = square(&|pair| pair.weight() - weight);
    let covariance = mean(&|pair| (pair.weight() - weight) * (pair.estimate() - estimate));
    let error = (square(&|pair| pair.estimate() - pair.weight()) / (2.0 * variance)).sqrt();
    (error, covariance / (variance * square(&|pair| pair.estimate() - estimate)).sqrt())
}

/// The root mean square error of the links' weights once they are averaged over the repeats, which leaves what is
/// systematic. Each repeat gives its true and its estimated weights, and all must have the same truth.
pub(super) fn averaged_link_error(repeats: &[&[Matrix; 2]]) -> Option<f64> {
    let [truth, _] = repeats.first().filter(|first| repeats.iter().all(|other| other[0] == first[0]))?;
    let mean = repeats.iter().map(|[_, estimate]| estimate).sum::<Matrix>() / repeats.len() as f64;
    let errors = mean.iter().zip(truth).filter(|(_, weight)| **weight != 0.0).map(|(mean, weight)| mean - weight);
    Summary::of(errors.map(|error| error * error)).map(|squares| squares.mean.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use reslink_common::Grouping;

    /// The truth is c -> a with weight 2 and a -> b with weight 1. The links are ab, ac, ba, bc, ca, cb.
    fn measured(link: impl Fn(usize) -> Link) -> HashMap<&'static str, f64> {
        let names = ["c", "a", "b"].map(String::from).to_vec();
        let edges =
            vec![Edge { weight: 2.0, lag: Some(3), ..Edge::new(0, 1) }, Edge { lag: Some(1), ..Edge::new(1, 2) }];
        let ends = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)].into_iter().enumerate();
        let links = ends.map(|(index, (source, target))| Link { source, target, ..link(index) }).collect();
        let nodes = Grouping::None.apply(&names).unwrap();
        let answer = Answer { nodes, links, weighs: true, tests: true, warnings: Vec::new() };
        let truth = Network { nodes: names, edges, lists_isolated_nodes: true };
        let metrics = measure(&answer, &pairs(&answer, &truth), &truth);
        metrics.into_iter().map(|(metric, value)| (metric.name(), value)).collect()
    }

    #[test]
    fn metrics_match_a_count_by_hand() {
        let found = measured(|index| Link {
            score: Some([5.0, 3.0, 3.0, 1.0, 3.0, 0.0][index]),
            strength: Some([1.0, 0.0, 1.0, 0.0, 1.0, 0.0][index]),
            p: Some([0.001, 0.01, 0.04, 0.5, 0.2, 0.9][index]),
            significant: Some(index < 2),
            lag: Some(1),
            ..Link::default()
        });
        let wanted = [
            ("auroc", 7.0 / 8.0),
            ("false_links", 2.0 / 3.0),
            ("chance_false_links", 4.0 / 3.0),
            ("power", 0.5),
            ("false_discovery_rate", 0.5),
            ("false_positive_rate", 0.5),
            ("lags_right", 0.5),
            ("weight_error", (2.0f64 / 7.0).sqrt()),
            ("weight_correlation", 1.5 / (3.5f64 * 1.5).sqrt()),
            ("link_error_mean", -0.5),
            ("link_score_sd", 2.0f64.sqrt()),
        ];
        for (name, value) in wanted {
            assert!((found[name] - value).abs() < 1e-12, "{name}: {} is not {value}", found[name]);
        }
    }

    #[test]
    fn an_answer_without_scores_is_at_chance() {
        let found = measured(|_| Link::default());
        assert_eq!((found["auroc"], found["power"], found["unscored_pairs"]), (0.5, 0.0, 6.0));
        assert!((found["false_links"] - found["chance_false_links"]).abs() < 1e-12);
    }
}
