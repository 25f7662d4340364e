//! The estimator for many samples of one source, one target and one condition.
//!
//! The samples are cut into slabs by the condition, each slab into strips by the target, and each strip is sorted by the
//! source. A sample's nearest neighbours then lie in a few blocks, however many samples there are.

use super::ranks::{Ranked, count_within};
use super::{Around, Column, Ksg, UNROLL, USUAL, WIDEST};
use pulp::{Arch, Simd, WithSimd};
use std::ops::Range;

pub(super) struct Slabs {
    /// The samples in a strip, and the strips in a slab.
    strip_size: usize,
    strips: usize,
    /// For each strip, its least and its greatest target.
    bounds: Vec<[f64; 2]>,
    /// In the order of time: the target and the condition.
    in_time: [Vec<f64>; 2],
    /// In the order of the condition.
    strip_of: Vec<u32>,
    ranked_target: Ranked,
    ranked_condition: Ranked,
}

impl Slabs {
    pub fn new(ksg: &Ksg) -> Self {
        let count = ksg.sample_at.len();
        let (target, condition) = (&ksg.target[0].values()[..count], &ksg.conditions[0].values()[..count]);
        // Each cut is about twice as wide as a neighbourhood.
        let strips = ((count / ksg.neighbours) as f64).cbrt() as usize / 2 + 1;
        let strip_size = count.div_ceil(strips * strips).next_multiple_of(UNROLL * WIDEST);
        let (ranked_target, slab_size) = (Ranked::new(target), strip_size * strips);
        let by_target = ranked_target.sorted_within(slab_size, |place| place / slab_size);
        let (mut strip_of, mut bounds) = (vec![0; count], Vec::new());
        for (strip, places) in (0..).zip(by_target.chunks(strip_size)) {
            places.iter().for_each(|&place| strip_of[place as usize] = strip);
            bounds.push([0, places.len() - 1].map(|end| target[places[end] as usize]));
        }
        let in_time = [target, condition].map(|values| ksg.place_of.iter().map(|&place| values[place]).collect());
        Self { strip_size, strips, bounds, in_time, strip_of, ranked_target, ranked_condition: Ranked::new(condition) }
    }

    /// `source` is in the order of time.
    pub fn information(&self, ksg: &Ksg, source: &[f64]) -> f64 {
        let (in_time, values) = (source, Vec::from_iter(ksg.sample_at.iter().map(|&sample| source[sample])));
        let source = Ranked::new(&values);
        let from = source.sorted_within(self.strip_size, |place| self.strip_of[place] as usize);
        let radii = Arch::new().dispatch(Radii { slabs: self, ksg, source: &values, from: &from });
        let [places, of_source, of_target] =
            [&self.ranked_condition, &source, &self.ranked_target].map(|own| own.within(&radii));
        let columns = [(&source.ranks[..], &of_source[..]), (&self.ranked_target.ranks, &of_target)];
        let term = |(place, [with_source, with_target]): (usize, [u32; 2])| {
            let (sample, mut counts) = (ksg.sample_at[place], [places[place].len() as u32, with_source, with_target]);
            let near = |values: &[f64], other: usize| (values[other] - values[sample]).abs() < radii[place];
            for other in ksg.excluded(sample) {
                let alone = near(&self.in_time[1], other);
                let within = [alone, alone & near(in_time, other), alone & near(&self.in_time[0], other)];
                counts = [0, 1, 2].map(|space| counts[space] - u32::from(within[space]));
            }
            ksg.term(counts.map(|count| count as usize))
        };
        count_within(&places, columns).into_iter().enumerate().map(term).sum::<f64>() / radii.len() as f64
    }
}

/// Each sample's distance to its last neighbour, in the order of the condition.
struct Radii<'a> {
    slabs: &'a Slabs,
    ksg: &'a Ksg,
    source: &'a [f64],
    /// For each place in the strips, that in the order of the condition.
    from: &'a [u32],
}

impl WithSimd for Radii<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        match (self.ksg.neighbours, simd.splat_f64s(0.0)) {
            (USUAL, zero) => self.find(simd, &mut [zero; USUAL], &mut [zero; USUAL]),
            (count, zero) => self.find(simd, &mut vec![zero; count], &mut vec![zero; count]),
        }
    }
}

impl Radii<'_> {
    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, nearest: &mut [S::f64s], spare: &mut [S::f64s]) -> Vec<f64> {
        let (Self { slabs, ksg, from, .. }, block) = (self, UNROLL * S::F64_LANES);
        let (count, sorted, slab_size) = (from.len(), ksg.conditions[0].values(), slabs.strip_size * slabs.strips);
        let in_strips = |values: &[f64]| Column::new(from.iter().map(|&place| values[place as usize]));
        let [source, target, mut condition] = [self.source, ksg.target[0].values(), sorted].map(in_strips);
        let (mut places, mut radii, per_strip) = (vec![0; count], vec![0.0; count], slabs.strip_size / block);
        from.iter().zip(0u32..).for_each(|(&place, here)| places[ksg.sample_at[place as usize]] = here);
        let sources = source.values()[..count].chunks(block);
        let extents = Vec::from_iter(sources.map(|own| [own[0], own[own.len() - 1]]));
        for (here, &place) in from.iter().enumerate() {
            let (place, start) = (place as usize, condition.used.start);
            let (excluded, [x, y, z]) =
                (ksg.excluded(ksg.sample_at[place]), [&source, &target, &condition].map(|own| own.values()[here]));
            places[excluded.clone()].iter().for_each(|&other| condition.memory[start + other as usize] = f64::INFINITY);
            let spaces = [&[source.axis()][..], &[target.axis()], &[]];
            let (around, home) = (Around { simd, place: here, first: (condition.axis(), z), spaces }, here / block);
            nearest.fill(simd.splat_f64s(f64::INFINITY));
            around.keep_nearest(home..home + 1, nearest);
            spare.copy_from_slice(nearest);
            let (own, mut radius) = (here / slab_size, around.last_neighbour(spare));
            for apart in 0.. {
                let below =
                    own.checked_sub(apart).filter(|slab| apart == 0 || z - sorted[(slab + 1) * slab_size - 1] < radius);
                let above = Some(own + apart)
                    .filter(|slab| apart > 0 && slab * slab_size < count && sorted[slab * slab_size] - z < radius);
                if below.or(above).is_none() {
                    break;
                }
                let mut has_more = false;
                for slab in below.into_iter().chain(above) {
                    for strip in within(&slabs.bounds, slab * slabs.strips, slabs.strips, y, radius) {
                        for other in
                            within(&extents, strip * per_strip, per_strip, x, radius).filter(|&other| other != home)
                        {
                            around.keep_nearest(other..other + 1, nearest);
                            has_more = true;
                        }
                    }
                }
                if has_more {
                    spare.copy_from_slice(nearest);
                    radius = around.last_neighbour(spare);
                }
            }
            radii[place] = radius;
            let restored = places[excluded.clone()].iter().zip(&slabs.in_time[1][excluded]);
            restored.for_each(|(&other, &value)| condition.memory[start + other as usize] = value);
        }
        radii
    }
}

/// Of up to `count` ascending `intervals` from the `first` on, those that come nearer to `centre` than `radius`.
#[inline(always)]
fn within(intervals: &[[f64; 2]], first: usize, count: usize, centre: f64, radius: f64) -> Range<usize> {
    let (mut start, mut end) = (first, first);
    for [low, high] in &intervals[first..intervals.len().min(first + count)] {
        start += usize::from(centre - high >= radius);
        end += usize::from(low - centre < radius);
    }
    start..end
}
