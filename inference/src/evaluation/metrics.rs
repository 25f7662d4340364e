use super::curve::{Area, Curve, Point};
use super::matching::{Matched, Unnamed};
use crate::{AllPairs, Link};
use reslink_common::{Group, Network};
use serde::{Deserialize, Serialize};

/// How much better the reversed truth must fit before we suspect its orientation.
const TRANSPOSE_MARGIN: f64 = 0.15;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// For each link, in order: whether the truth has it, if the truth covers both its nodes.
    pub labels: Vec<Option<bool>>,
    /// The numbers of linked and unlinked pairs that a compact result does not list. They rank last.
    #[serde(default)]
    pub unlisted: (usize, usize),
    pub auroc: Option<Area>,
    /// Average precision.
    pub auprc: Option<Area>,
    pub curve: Vec<Point>,
    /// Of the `significant` flags, if there are any.
    pub confusion: Option<Confusion>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    pub true_positives: usize,
    pub false_positives: usize,
    pub false_negatives: usize,
    pub true_negatives: usize,
}

impl Evaluation {
    /// Matches `truth` to `nodes` by the names of the nodes or of their variables. Unscored links rank last.
    pub fn new(
        nodes: &[Group],
        links: &[Link],
        all_pairs: Option<&AllPairs>,
        truth: &Network,
        unnamed: Option<Unnamed>,
    ) -> Self {
        let matched = Matched::new(nodes, truth, unnamed);
        let labels: Vec<_> = links.iter().map(|link| matched.label(link.source, link.target)).collect();
        let reversed: Vec<_> = links.iter().map(|link| matched.label(link.target, link.source)).collect();
        let (all, mut warnings) = (matched.class_sizes(), matched.warnings.clone());
        let beyond = |labels: &[Option<bool>]| (all.0 - count(labels, true), all.1 - count(labels, false));
        let curve_of = |labels: &[Option<bool>]| {
            Curve::new(
                links.iter().zip(labels).filter_map(|(link, label)| Some((link.rank(), (*label)?))).collect(),
                beyond(labels),
            )
        };
        let (curve, unlisted) = (curve_of(&labels), beyond(&labels));
        match (&curve, curve_of(&reversed)) {
            (Err(reason), _) => warnings.push(format!("no AUROC: {reason}")),
            (Ok(curve), Ok(reversed)) => {
                let (given, reversed) = (curve.auroc(), reversed.auroc());
                if reversed.value > (given.value + TRANSPOSE_MARGIN).max(0.5 + TRANSPOSE_MARGIN) {
                    warnings.push(format!(
                        "the transposed truth fits far better (AUROC {:.3} against {:.3}); check which of its axes \
                         or columns is the source",
                        reversed.value, given.value
                    ));
                }
            }
            (Ok(_), Err(_)) => {}
        }
        let curve = curve.ok();
        Self {
            auroc: curve.as_ref().map(Curve::auroc),
            auprc: curve.as_ref().map(Curve::auprc),
            curve: curve.map_or_else(Vec::new, |curve| curve.points),
            confusion: confusion(links, all_pairs, &matched),
            unlisted,
            labels,
            warnings,
        }
    }

    /// The numbers of pairs that the truth calls linked and unlinked.
    pub fn class_sizes(&self) -> (usize, usize) {
        (count(&self.labels, true) + self.unlisted.0, count(&self.labels, false) + self.unlisted.1)
    }
}

fn count(labels: &[Option<bool>], class: bool) -> usize {
    labels.iter().filter(|&&label| label == Some(class)).count()
}

/// Untestable links are left out: they were called neither present nor absent.
fn confusion(links: &[Link], all_pairs: Option<&AllPairs>, matched: &Matched) -> Option<Confusion> {
    let classes = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
        let labels = pairs.filter_map(|(source, target)| matched.label(source, target));
        labels.fold((0, 0), |(real, unreal), label| (real + usize::from(label), unreal + usize::from(!label)))
    };
    let listed =
        |wanted: fn(&&Link) -> bool| classes(&mut links.iter().filter(wanted).map(|link| (link.source, link.target)));
    let (true_positives, false_positives) = listed(|link| link.significant == Some(true));
    let (real, unreal) =
        all_pairs.map_or_else(|| listed(|link| link.significant.is_some()), |all| classes(&mut all.tested()));
    let (false_negatives, true_negatives) = (real - true_positives, unreal - false_positives);
    (real + unreal > 0).then_some(Confusion { true_positives, false_positives, false_negatives, true_negatives })
}

#[cfg(test)]
mod tests {
    use super::*;
    use reslink_common::{Edge, Grouping};

    /// Scores 1 for the pairs in `found` and 0 for the rest.
    fn evaluate(variables: &[&str], found: &[(usize, usize)], names: &[&str], edges: &[(usize, usize)]) -> Evaluation {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
        let nodes = Grouping::LeftRight.apply(&owned(variables)).unwrap();
        let pairs = (0..nodes.len()).flat_map(|source| (0..nodes.len()).map(move |target| (source, target)));
        let link = |(source, target)| {
            let hit = found.contains(&(source, target));
            Link { source, target, score: Some(f64::from(hit)), significant: Some(hit), ..Link::default() }
        };
        let links: Vec<Link> = pairs.filter(|(source, target)| source != target).map(link).collect();
        let edges = edges.iter().map(|&(source, target)| Edge::new(source, target)).collect();
        Evaluation::new(
            &nodes,
            &links,
            None,
            &Network { nodes: owned(names), edges, lists_isolated_nodes: false },
            None,
        )
    }

    #[test]
    fn the_truth_is_matched_by_name_and_folded() {
        let result = evaluate(&["AL", "AR", "B", "C"], &[(0, 1)], &["X", "B", "AR", "AL"], &[(2, 1), (0, 1), (2, 3)]);
        assert_eq!(result.auroc.unwrap().value, 1.0);
        assert_eq!(result.confusion, Some(Confusion { true_positives: 1, true_negatives: 5, ..Confusion::default() }));
        assert!(result.warnings[0].ends_with(": X") && result.warnings[1].ends_with(": C"), "{:?}", result.warnings);
    }

    #[test]
    fn nodes_that_an_atlas_does_not_name_are_left_out() {
        let result = evaluate(&["A", "B", "n3"], &[(0, 1)], &["A", "B", "X", "Y", "Z"], &[(0, 1), (2, 3), (3, 4)]);
        assert_eq!(result.class_sizes(), (1, 1));
    }

    #[test]
    fn a_transposed_truth_is_noticed() {
        let result = evaluate(&["A", "B", "C"], &[(0, 1), (1, 2)], &["A", "B", "C"], &[(1, 0), (2, 1)]);
        assert!(result.warnings[0].contains("transposed"));
    }

    #[test]
    fn one_class_gives_no_area_and_says_why() {
        for (edges, reason) in [(&[][..], "no link"), (&[(0, 1), (1, 0)][..], "every pair")] {
            let result = evaluate(&["A", "B"], &[(0, 1)], &["A", "B"], edges);
            assert!(result.auroc.is_none() && result.warnings[0].contains(reason), "{:?}", result.warnings);
        }
    }
}
