//! How the conditional null moves samples in time.

use crate::lagged::Samples;
use rand::RngExt;
use rand::seq::SliceRandom;
use reslink_common::Stream;
use std::ops::Range;

/// A rotation alone keeps all the autocorrelation, but there are only as many as rows, too few for the small p-values
/// that a correction needs. So the recording is also cut into about this many pieces.
pub(super) const PIECES: usize = 8;

/// The samples in a new order, as ranges. Each segment is rotated, cut at random and shuffled within itself.
pub(super) fn pieces(samples: &Samples, stream: &mut Stream) -> Vec<Range<usize>> {
    let (mut pieces, mut first) = (Vec::new(), 0);
    for length in samples.segment_counts() {
        let count = (PIECES * length).div_ceil(samples.count());
        let mut cuts: Vec<usize> = (1..count).map(|_| stream.random_range(0..length)).chain([0, length]).collect();
        cuts.sort_unstable();
        let mut arcs: Vec<&[usize]> = cuts.windows(2).collect();
        arcs.shuffle(stream);
        let turn = stream.random_range(0..length);
        for arc in arcs {
            let (start, end) = (arc[0] + turn, arc[1] + turn);
            let sides = [start.min(length)..end.min(length), start.saturating_sub(length)..end.saturating_sub(length)];
            pieces.extend(
                sides.into_iter().filter(|side| !side.is_empty()).map(|side| first + side.start..first + side.end),
            );
        }
        first += length;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use reslink_common::{Recording, Seed, Segment};

    #[test]
    fn every_sample_stays_in_its_run() {
        let segments = [0..101, 101..103, 103..124].map(|rows| Segment { rows, trial: 0 }).into();
        let samples = Samples::new(&Recording { segments, ..Recording::default() }, 1);
        for seed in 0..50 {
            let mut order: Vec<usize> =
                pieces(&samples, &mut Seed(seed).stream("test", &[])).into_iter().flatten().collect();
            assert!(!order.is_sorted());
            order[..100].sort_unstable();
            order[101..].sort_unstable();
            assert!(order.into_iter().eq(0..121));
        }
    }
}
