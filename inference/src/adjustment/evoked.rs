//! The response that trials share: the mean over trials at each position.

use super::constants::CONSTANTS;
use super::trace::{Trace, autocorrelation, centre, is_significant, prewhitened, recorded};
use reslink_common::Segment;
use std::ops::Range;

/// An analysis of variance by position, after prewhitening.
pub(super) fn is_shown(trace: &Trace, level: f64) -> bool {
    let trials = aligned(trace.segments);
    if trials.len() < CONSTANTS.fewest_trials {
        return false;
    }
    let mut rest = trace.values.clone();
    trace.segments.iter().for_each(|segment| centre(&mut rest[segment.rows.clone()]));
    subtract(&mut rest, &trials);
    let mut rest = prewhitened(&trace.values, trace.segments, autocorrelation(&rest, trace.segments, 1));
    let (explained, positions) = subtract(&mut rest, &trials);
    let freedom = (recorded(&rest).count() as f64 - (positions + trace.segments.len()) as f64).max(0.0);
    let ratio = explained / positions as f64 / (recorded(&rest).map(|value| value * value).sum::<f64>() / freedom);
    // Satterthwaite's correction, without which any oscillation would pass for a response.
    let overlap = 1.0
        + 2.0 * (1..=CONSTANTS.evoked_lags).map(|lag| autocorrelation(&rest, trace.segments, lag).powi(2)).sum::<f64>();
    is_significant(ratio, positions as f64 / overlap, freedom / overlap, level)
}

pub(super) fn remove(trace: &mut Trace) {
    subtract(&mut trace.values, &aligned(trace.segments));
}

/// The first segment of each trial. After a seam the position is unknown.
fn aligned(segments: &[Segment]) -> Vec<Range<usize>> {
    segments.chunk_by(|a, b| a.trial == b.trial).map(|trial| trial[0].rows.clone()).collect()
}

/// Returns the sum of squares that went, and the number of positions that enough trials reach.
fn subtract(values: &mut [f64], trials: &[Range<usize>]) -> (f64, usize) {
    let mut sums = vec![(0.0, 0); trials.iter().map(Range::len).max().unwrap_or_default()];
    for rows in trials {
        for ((sum, count), value) in sums.iter_mut().zip(&values[rows.clone()]).filter(|(_, value)| !value.is_nan()) {
            (*sum, *count) = (*sum + value, *count + 1);
        }
    }
    // Gaps may thin a position out, but only the ends of trials make it too rare.
    let mut lengths = Vec::from_iter(trials.iter().map(Range::len));
    lengths.sort_unstable();
    sums.truncate(lengths.iter().rev().nth(CONSTANTS.fewest_trials - 1).copied().unwrap_or_default());
    for rows in trials {
        for (value, &(sum, count)) in values[rows.clone()].iter_mut().zip(&sums) {
            *value -= sum / f64::from(count);
        }
    }
    let known = || sums.iter().filter(|(_, count)| *count > 0);
    (known().map(|&(sum, count)| sum * sum / f64::from(count)).sum(), known().count())
}
