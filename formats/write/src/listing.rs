//! A result's table of pairs, as figures and pages use it. They read the very cells of the CSV file, so they agree with it.

use crate::figure::scale::short;
use reslink_common::Table;
use serde::Serialize;
use std::collections::HashMap;
use std::fmt;

/// All the pairs of 316 nodes. Of more, the best half by score and the best half by p are kept.
const MOST_PAIRS: usize = 100_000;

pub(crate) struct Listing<'a> {
    pub table: &'a Table,
    pub names: &'a [&'a str],
    pub words: Words,
    /// In the order of the table, which is best first.
    pub pairs: Vec<Pair>,
    pub threshold: Threshold,
    /// Of all pairs, those too that are not kept.
    pub total: usize,
    pub passing: usize,
    /// For each criterion, the best value among the pairs that are not kept.
    pub beyond: [Option<f64>; 3],
}

/// What a figure calls things.
#[derive(Clone, Default)]
pub(crate) struct Words {
    pub title: String,
    /// For each of [`Sign::ALL`].
    pub signs: [String; 3],
    /// What a line's width shows, and what the score is.
    pub size: String,
    pub score: String,
}

pub(crate) struct Pair {
    pub row: usize,
    pub ends: [usize; 2],
    pub is_directed: bool,
    pub sign: Sign,
    /// The absolute strength, or else the score.
    pub size: f64,
    pub score: Option<f64>,
    /// Infinite if it was not tested.
    pub p: f64,
    pub passes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Positive,
    Negative,
    /// It has no strength, or one whose interval holds 0.
    Open,
}

impl Sign {
    pub const ALL: [Self; 3] = [Self::Positive, Self::Negative, Self::Open];
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "by", content = "at", rename_all = "lowercase")]
pub(crate) enum Threshold {
    Q(f64),
    /// For a result without tests.
    Score(f64),
}

impl Threshold {
    /// A round score that about as many pairs reach as there are nodes, and at most half. `scores` are best first.
    pub fn among_scores(scores: &[f64], nodes: usize) -> Self {
        let last = nodes.min(scores.len() / 2).saturating_sub(1);
        let Some(&[reached, missed, ..]) = scores.get(last..) else { return Self::Score(0.0) };
        let mut roundings = (1..17).filter_map(|digits| short((reached + missed) / 2.0, digits).parse().ok());
        Self::Score(roundings.find(|&bar| missed < bar && bar <= reached).unwrap_or(reached.next_up()))
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Q(most) => write!(out, "q ≤ {}", short(most, 17)),
            Self::Score(least) => write!(out, "score ≥ {}", short(least, 17)),
        }
    }
}

/// The first column that has one of these names.
pub(crate) fn column(table: &Table, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| table.columns.iter().position(|own| own == name))
}

impl<'a> Listing<'a> {
    /// The first two columns of `table` hold `names`.
    pub fn new(table: &'a Table, names: &'a [&'a str], threshold: Threshold, words: Words) -> Self {
        let rows = &table.rows;
        let numbers = |names: &[&str]| {
            let at = column(table, names);
            move |row: usize| rows[row][at?].number()
        };
        let (score, strength) = (numbers(&["score", "weight"]), numbers(&["strength", "difference", "weight"]));
        let [p, q, low, high] = ["p", "q", "low", "high"].map(|name| numbers(&[name]));
        let passes = |row: usize| match threshold {
            Threshold::Q(most) => q(row).is_some_and(|q| q <= most),
            Threshold::Score(least) => score(row).is_some_and(|score| score >= least),
        };
        let mut all_p = Vec::from_iter((0..rows.len()).map(|row| p(row).unwrap_or(f64::INFINITY)));
        let least_left =
            (rows.len() > MOST_PAIRS).then(|| *all_p.select_nth_unstable_by(MOST_PAIRS / 2, f64::total_cmp).1);
        let is_kept =
            |&row: &usize| least_left.is_none_or(|least| row < MOST_PAIRS / 2 || p(row).is_some_and(|p| p < least));
        let left = || (0..rows.len()).filter(|row| !is_kept(row));
        let beyond =
            [left().filter_map(q).reduce(f64::min), left().filter_map(p).reduce(f64::min), left().find_map(score)];

        let (places, direction): (HashMap<&str, usize>, _) =
            (names.iter().copied().zip(0..).collect(), column(table, &["direction"]));
        let pair = |row: usize| {
            let [a, b] = [0, 1].map(|end| places[rows[row][end].text().unwrap_or_default()]);
            let direction = direction.map_or(Some("a_to_b"), |at| rows[row][at].text());
            let is_open = low(row).zip(high(row)).is_some_and(|(low, high)| low <= 0.0 && 0.0 <= high);
            let sign = strength(row)
                .filter(|_| !is_open)
                .map(|strength| if strength < 0.0 { Sign::Negative } else { Sign::Positive });
            Pair {
                row,
                ends: if direction == Some("b_to_a") { [b, a] } else { [a, b] },
                is_directed: direction.is_some(),
                sign: sign.unwrap_or(Sign::Open),
                size: strength(row).map(f64::abs).or(score(row)).unwrap_or_default(),
                score: score(row),
                p: p(row).unwrap_or(f64::INFINITY),
                passes: passes(row),
            }
        };
        let (pairs, passing) =
            ((0..rows.len()).filter(is_kept).map(pair).collect(), (0..rows.len()).filter(|&row| passes(row)).count());
        Self { table, names, words, pairs, threshold, total: rows.len(), passing, beyond }
    }

    /// For a table that lists only the likelier of `total` pairs, and all that pass.
    pub fn among(self, total: usize) -> Self {
        let Threshold::Q(fdr) = self.threshold else { return Self { total, ..self } };
        let q = self.beyond[0].map_or(fdr.next_up(), |q| q.min(fdr.next_up()));
        if total > self.total { Self { total, beyond: [Some(q), Some(0.0), Some(f64::MAX)], ..self } } else { self }
    }

    pub fn name(&self) -> &str {
        &self.table.name
    }
}
