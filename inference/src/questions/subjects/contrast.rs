//! Contrasts in which the subject is the unit: two conditions within each, or two groups of them.

use super::Subject;
use super::network::Members;
use crate::questions::asked::FEWEST_ROWS;
use crate::questions::contrast::Difference;
use crate::significance::Measurement;
use crate::{Error, Findings, Link, Result};
use reslink_common::list_names;
use reslink_numerics::vectors::dot;
use std::ops::Range;

/// The width of a 95% interval, in standard errors.
const ERRORS_IN_INTERVAL: f64 = 3.92;

pub(super) struct Design {
    labels: Vec<String>,
    /// For each subject, whether it has enough rows of each label.
    has: Vec<[bool; 2]>,
    /// Whether subjects are compared with themselves.
    paired: bool,
}

impl Design {
    pub fn of(subjects: &[Subject]) -> Result<Option<Self>> {
        let labels = Vec::from_iter(subjects[0].context.questions.conditions.iter().map(|(label, _)| label.clone()));
        if labels.is_empty() {
            return Ok(None);
        }
        let rows = |subject: &Subject, side: usize| {
            subject.context.questions.conditions[side].1.iter().map(Range::len).sum::<usize>()
        };
        let has = Vec::from_iter(subjects.iter().map(|subject| [0, 1].map(|side| rows(subject, side) >= FEWEST_ROWS)));
        let count = |kind: [bool; 2]| has.iter().filter(|&&has| has == kind).count();
        let (both, first, second) = (count([true, true]), count([true, false]), count([false, true]));
        if both < 2 && first.min(second) < 2 {
            return Err(Error::setting(
                "contrast",
                format!(
                    "it needs two subjects with {FEWEST_ROWS} rows of both labels, or two of each; {both} have both, {first} only \"{}\" and {second} only \"{}\"",
                    labels[0], labels[1]
                ),
            ));
        }
        Ok(Some(Self { labels, has, paired: both >= first.min(second).max(2) }))
    }

    fn takes_part(&self, subject: usize) -> bool {
        let [first, second] = self.has[subject];
        if self.paired { first && second } else { first != second }
    }

    pub fn warning(&self, names: &[String]) -> Option<String> {
        let left_out = Vec::from_iter(
            (0..names.len()).filter(|&subject| !self.takes_part(subject)).map(|subject| &names[subject]),
        );
        let kind = if self.paired {
            "within subjects that have both labels"
        } else {
            "between subjects that have one label each"
        };
        (!left_out.is_empty()).then(|| format!("the contrast is {kind}, and leaves out {}", list_names(&left_out)))
    }

    pub fn compare(&self, group: &Members, findings: &mut Findings) {
        let loudness = Vec::from_iter(group.subjects.iter().map(|own| {
            let (recording, places) = (&own.study.recording, own.places());
            let of_node = |place: usize| {
                let variables = recording.nodes[place].variables.clone();
                variables.clone().map(|variable| recording.deviation(variable).ln()).sum::<f64>()
                    / variables.len() as f64
            };
            Vec::from_iter(places.into_iter().map(|place| place.map_or(0.0, of_node)))
        }));
        let scalings = |link| if self.paired { self.within(group, link) } else { self.between(group, link, &loudness) };
        let differences = Vec::from_iter(
            findings.links.iter().map(|link| Some(Difference { scalings: scalings(link)?, choices: 1 })),
        );
        let [first, second] = [0, 1].map(|side| &self.labels[side]);
        let method = match self.paired {
            true => format!(
                "The subjects' differences between \"{first}\" and \"{second}\" were compared with 0 by a t test."
            ),
            false => format!(
                "The strengths of the groups \"{first}\" and \"{second}\" were compared by Welch's t test, with variances no smaller than those \
                 of the subjects' own estimates. A difference had to show both in each subject's own deviations and after undoing the groups' difference in those."
            ),
        };
        findings.add_contrast(&differences, &self.labels, &method, &[]);
    }

    fn within(&self, group: &Members, link: &Link) -> Option<[Measurement; 2]> {
        let own = Vec::from_iter(
            group.having(link).iter().filter_map(|&(subject, at)| *group.subjects[subject].differences.get(at)?),
        );
        let mean =
            |scaling: usize| Measurement::mean(&Vec::from_iter(own.iter().map(|found| found.scalings[scaling].value)));
        Some([mean(0)?, mean(1)?])
    }

    /// `loudness` has the log of each node's deviation in each subject.
    fn between(&self, group: &Members, link: &Link, loudness: &[Vec<f64>]) -> Option<[Measurement; 2]> {
        let side = |side: usize| {
            let members =
                group.having(link).iter().filter(|&&(subject, _)| self.takes_part(subject) && self.has[subject][side]);
            let own = |&(subject, at): &(usize, usize)| {
                let link: &Link = &group.subjects[subject].findings.links[at];
                // A method without signs has only its score to compare.
                let ratio = loudness[subject][link.target] - loudness[subject][link.source];
                let error = link.interval.map_or(0.0, |[low, high]| (high - low) / ERRORS_IN_INTERVAL);
                Some((link.strength.or(link.score)?, ratio, error))
            };
            let (strengths, ratios, errors): (Vec<f64>, Vec<f64>, Vec<f64>) = members.filter_map(own).collect();
            // A few subjects can agree by chance more closely than they were measured, and then make any difference pass.
            let (mean, least) = (Measurement::mean(&strengths)?, dot(&errors, &errors).sqrt() / errors.len() as f64);
            Some((Measurement { error: mean.error.max(least), ..mean }, Measurement::mean(&ratios)?))
        };
        let ((first, first_ratio), (second, second_ratio)) = (side(0)?, side(1)?);
        let factor = ((first_ratio.value - second_ratio.value) / 2.0).exp();
        Some([first.times(factor).minus(second.times(factor.recip())), first.minus(second)])
    }
}
