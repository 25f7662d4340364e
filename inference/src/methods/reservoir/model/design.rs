//! From a finished model to the design by which it is measured.

use super::Model;
use super::pool::TARGET;
use super::selection::Selection;
use crate::Result;
use crate::methods::reservoir::features::VALUE;
use crate::methods::reservoir::measure::{Design, Source};
use crate::methods::reservoir::regression::Regression;
use crate::methods::reservoir::terms::Term;
use std::collections::HashSet;
use std::ops::Range;

impl Model<'_> {
    /// For measuring the effects of these `nodes`, each given by its variables.
    pub fn design(&mut self, nodes: &[Range<usize>]) -> Result<Design> {
        let Selection { ground, target, terms, shared_noise, .. } = &self.selection;
        let later_own = terms.iter().filter(|term| term.is_within(&ground.node) && !self.own_terms.contains(term));
        let sources = nodes.iter().flat_map(|node| node.clone().map(|variable| Source::new(variable, node.clone())));
        let mut design = Design {
            target: *target,
            node: ground.node.clone(),
            reach: self.reach,
            weighting: self.weighting.clone(),
            terms: terms.clone(),
            own_terms: self.own_terms.iter().chain(later_own).cloned().collect(),
            gating: self.gating_parents(),
            shares_noise: shared_noise.is_some(),
            sources: sources.filter(|source| ground.usable[source.variable]).collect(),
        };
        self.describe_parents(&mut design)?;
        Ok(design)
    }

    /// Other rows would have chosen other terms. How far a parent's slope moves with all that were considered, or with
    /// as many as the rows allow, adds to its error.
    fn describe_parents(&mut self, design: &mut Design) -> Result<()> {
        let selection = &mut self.selection;
        let (places, mut seen) = (selection.places(true), HashSet::<&Term>::from_iter(&selection.terms));
        let mut room = selection.room().saturating_sub(places.len());
        let mut further = Vec::new();
        for term in selection.considered() {
            if term.width() <= room && seen.insert(term) {
                room -= term.width();
                further.push(term.clone());
            }
        }
        let widest = [places.clone(), selection.pool.places(&further)].concat();
        selection.pool.relate(&widest);
        let (narrow, wide) = (selection.pool.regression(&places)?, selection.pool.regression(&widest)?);
        let lags = Vec::from_iter(design.sources.iter().map(|source| design.notable_lag(source, &narrow)));
        let value = |(source, lag): (&Source, &Option<usize>)| lag.map(|lag| Term::new(source.variable, lag, VALUE));
        let values = Vec::from_iter(design.sources.iter().zip(&lags).map(value));
        selection.pool.add(values.iter().flatten());
        selection.pool.multiply(&widest, &selection.pool.places(values.iter().flatten()));
        for (at, value) in values.iter().enumerate().filter_map(|(at, value)| Some((at, value.as_ref()?))) {
            let (pool, node, column) = (&selection.pool, &design.sources[at].node, selection.pool.places([value]));
            let slope = |regression: &Regression, places: &[usize], terms: &[Term]| {
                let reduced = regression.without(
                    &design.places_of(design.terms.iter().chain(terms), |term| term.factor_in(node).is_some()),
                );
                let coordinates = reduced.project(regression.coordinates(pool.products(places, &column)));
                let known = pool.products(&[column[0], TARGET], &column);
                reduced.slope(coordinates.as_slice(), known[0], known[1]).map(|slope| slope.0)
            };
            let shift = slope(&wide, &widest, &further).zip(slope(&narrow, &places, &[]));
            (design.sources[at].lag, design.sources[at].shift) =
                (lags[at], shift.map_or(0.0, |(wide, own)| wide - own));
        }
        Ok(())
    }
}
