//! Which lags are looked at, and which rows have them.

use crate::{Error, Lags, Result};
use reslink_common::Recording;
use std::ops::RangeInclusive;

const MOST_OWN_LAGS: usize = 6;
const MOST_NEAR_LAGS: usize = 3;
const LONGEST_AUTO_LAG: usize = 100;
pub(super) const FEWEST_ROWS: usize = 16;
/// The shares of the rows that may be given up at the start of segments: for the target's own lags, and for a
/// second lag or a long delay, without which a link could be missed outright.
const SMALL_LOSS: f64 = 0.06;
const LARGE_LOSS: f64 = 0.25;

pub(super) struct Window {
    /// The target's own past is taken at lags 1 to this.
    pub own: usize,
    /// Every source is tested at the `near` lags from `first` on.
    pub first: usize,
    pub near: usize,
    /// Lags up to this are searched for delays.
    pub last: usize,
    /// The earlier rows that a row needs in its segment, unless a longer delay is found.
    pub reach: usize,
    /// For each row, how many come before it in its segment.
    pub age: Vec<usize>,
    pub trials: usize,
}

impl Window {
    pub fn new(recording: &Recording, lags: Lags) -> Result<Self> {
        let age: Vec<usize> = recording.segments.iter().flat_map(|segment| 0..segment.rows.len()).collect();
        let rows = |reach| recording.interior(reach, 0).iter().map(ExactSizeIterator::len).sum::<usize>();
        let affordable = |most: usize, loss: f64| {
            let needed = ((1.0 - loss) * rows(1) as f64).max(FEWEST_ROWS as f64);
            (2..=most).take_while(|&reach| rows(reach) as f64 >= needed).last().unwrap_or(1)
        };
        let own = affordable(MOST_OWN_LAGS, SMALL_LOSS).max(affordable(2, LARGE_LOSS));
        let (first, near, last, reach) = match lags {
            Lags::Auto => (1, own.min(MOST_NEAR_LAGS), affordable(LONGEST_AUTO_LAG, LARGE_LOSS), own),
            Lags::Range { first, last } => {
                // Lag 0 is a matter for the innovations, and not for the models.
                let first = first.max(1);
                (first, MOST_NEAR_LAGS.min(last + 1 - first), last, own.max(last))
            }
        };
        if rows(reach) < FEWEST_ROWS {
            return Err(Error::TooShort { found: rows(reach), needed: FEWEST_ROWS, purpose: "the reservoir method" });
        }
        let trials = recording.segments.chunk_by(|a, b| a.trial == b.trial).count();
        Ok(Self { own, first, near, last, reach, age, trials })
    }

    pub fn is_shortened(&self) -> bool {
        self.last < LONGEST_AUTO_LAG
    }

    /// The lags at which a source counts only if a search finds it there.
    pub fn searched(&self) -> RangeInclusive<usize> {
        self.first + 1..=self.last
    }

    /// 1 in the rows that have `reach` earlier ones in their segment, else 0.
    pub fn mask(&self, reach: usize) -> Vec<f64> {
        self.age.iter().map(|&age| f64::from(age >= reach)).collect()
    }

    pub fn rows_with(&self, reach: usize) -> usize {
        self.age.iter().filter(|&&age| age >= reach).count()
    }
}
