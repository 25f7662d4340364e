//! The greedy choice of a target's parents, after Lizier and Rubinov, and Novelli and others.

use super::links::{Parent, Te, first_largest};
use super::measure::Measure;
use crate::lagged::Term;

/// A step passes at the level 0.05 if at most one of this many surrogates reaches its best candidate.
pub(super) const SELECTION_SURROGATES: usize = 39;
/// Selection numbers its surrogates from here, so that no link is tested against those that chose it.
const FIRST_INDEX: usize = 1 << 31;

impl Te {
    /// Adds the most informative candidate while it beats the best of the surrogates, then drops any parent that the
    /// later ones made redundant.
    pub(super) fn parents(&self, target: usize, most: usize) -> Vec<Parent> {
        let sources = self.sources(target).into_iter().filter(|&source| !self.study.forbidden.has(source, target));
        let mut candidates: Vec<Parent> =
            sources.flat_map(|source| self.settings.lags.clone().map(move |lag| Parent { source, lag })).collect();
        let mut parents = Vec::new();
        while parents.len() < most {
            let Ok(measure) = self.measure(target, &self.parent_terms(&parents)) else { break };
            let Some(best) = self.best_if_significant(&*measure, &candidates, parents.len()) else { break };
            parents.push(candidates.remove(best));
        }
        // The last one has just passed given all the others.
        for parent in parents.clone().into_iter().rev().skip(1) {
            let others: Vec<Parent> = parents.iter().copied().filter(|&other| other != parent).collect();
            let Ok(measure) = self.measure(target, &self.parent_terms(&others)) else { continue };
            if self.best_if_significant(&*measure, &[parent], most).is_none() {
                parents = others;
            }
        }
        parents
    }

    pub(super) fn parent_terms(&self, parents: &[Parent]) -> Vec<Term> {
        let mut terms: Vec<Term> =
            parents.iter().flat_map(|parent| self.source_terms(parent.source, parent.lag)).collect();
        // The histories of a source at neighbouring lags overlap.
        terms.sort_by_key(|term| (term.variable, term.lag));
        terms.dedup();
        terms
    }

    fn best_if_significant(&self, measure: &dyn Measure, candidates: &[Parent], step: usize) -> Option<usize> {
        let scores = candidates.iter().map(|parent| measure.recorded(&self.source_terms(parent.source, parent.lag)));
        let (best, score) = first_largest(scores)?;
        let nulls: Vec<_> =
            candidates.iter().map(|&Parent { source, lag }| self.null(measure, source, lag..=lag)).collect();
        let indices = (0..SELECTION_SURROGATES).map(|index| FIRST_INDEX + step * SELECTION_SURROGATES + index);
        let mut reached = indices.filter(|&index| nulls.iter().any(|null| null(index) >= score));
        reached.nth(1).is_none().then_some(best)
    }
}
