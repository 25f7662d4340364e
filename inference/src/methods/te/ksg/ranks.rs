//! Counts the samples in many rectangles, in a time that does not depend on how many they hold.

use std::ops::Range;

const WORDS: usize = 16;
const GROUP: usize = 64 * WORDS;
const AT_ONCE: usize = 16;

/// A column's values in ascending order, and the rank of each.
pub(super) struct Ranked {
    sorted: Vec<f64>,
    /// Where each of those stood.
    order: Vec<u32>,
    pub ranks: Vec<u32>,
}

impl Ranked {
    pub fn new(values: &[f64]) -> Self {
        // Integers in the order of the numbers sort more quickly.
        let key = |value: &f64| value.to_bits() ^ ((value.to_bits() as i64 >> 63) as u64 | 1 << 63);
        let (mut order, mut ranks) = (Vec::from_iter(values.iter().map(key).zip(0u32..)), vec![0; values.len()]);
        order.sort_unstable_by_key(|entry| entry.0);
        order.iter().zip(0..).for_each(|(entry, rank)| ranks[entry.1 as usize] = rank);
        Self {
            sorted: order.iter().map(|entry| values[entry.1 as usize]).collect(),
            order: order.iter().map(|entry| entry.1).collect(),
            ranks,
        }
    }

    /// The values' places by their `group`, and then by rank. Each group but the last has this `size`.
    pub fn sorted_within(&self, size: usize, group: impl Fn(usize) -> usize) -> Vec<u32> {
        let (mut next, mut places) = (Vec::from_iter((0..self.order.len()).step_by(size)), vec![0; self.order.len()]);
        for &place in &self.order {
            let next = &mut next[group(place as usize)];
            places[*next] = place;
            *next += 1;
        }
        places
    }

    /// For each value, the ranks of those strictly within its radius.
    pub fn within(&self, radii: &[f64]) -> Vec<Range<u32>> {
        let mut found = Vec::with_capacity(radii.len());
        // Several searches go in step, so that none waits for the memory.
        for (ranks, radii) in self.ranks.chunks(AT_ONCE).zip(radii.chunks(AT_ONCE)) {
            let own =
                |at: usize| (self.sorted[ranks[at.min(ranks.len() - 1)] as usize], radii[at.min(ranks.len() - 1)]);
            let (own, mut ends, mut size) =
                (std::array::from_fn::<_, AT_ONCE, _>(own), [[0; 2]; AT_ONCE], self.sorted.len() + 1);
            while size > 1 {
                let half = size / 2;
                for ([low, high], (centre, radius)) in ends.iter_mut().zip(own) {
                    *low += std::hint::select_unpredictable(centre - self.sorted[*low + half - 1] >= radius, half, 0);
                    *high += std::hint::select_unpredictable(self.sorted[*high + half - 1] - centre < radius, half, 0);
                }
                size -= half;
            }
            found.extend(ends[..ranks.len()].iter().map(|&[low, high]| low as u32..high.max(low) as u32));
        }
        found
    }
}

/// For each sample and each of two columns: how many samples are in its range of `places` and in its range of that
/// column's ranks. The samples are in the order of their places.
pub(super) fn count_within(places: &[Range<u32>], columns: [(&[u32], &[Range<u32>]); 2]) -> Vec<[u32; 2]> {
    // A rectangle holds what has been entered by its end, less what had been by its start.
    let mut firsts = vec![0u32; places.len() + 3];
    places.iter().flat_map(|range| [range.start, range.end]).for_each(|edge| firsts[edge as usize + 2] += 1);
    (1..firsts.len()).for_each(|edge| firsts[edge] += firsts[edge - 1]);
    let mut edges = vec![(0, 0); 2 * places.len()];
    for (edge, event) in
        places.iter().zip(0u32..).flat_map(|(range, sample)| [(range.start, (sample, -1)), (range.end, (sample, 1))])
    {
        edges[firsts[edge as usize + 1] as usize] = event;
        firsts[edge as usize + 1] += 1;
    }
    let (mut counts, mut sets) = (vec![[0u32; 2]; places.len()], [(); 2].map(|()| Set::new(places.len())));
    reslink_numerics::with_simd(
        #[inline(always)]
        || {
            for place in 0..=places.len() {
                for &(sample, sign) in &edges[firsts[place] as usize..firsts[place + 1] as usize] {
                    for at in 0..2 {
                        let (range, count) = (&columns[at].1[sample as usize], &mut counts[sample as usize][at]);
                        *count = count.wrapping_add_signed(
                            sign * (sets[at].below(range.end) - sets[at].below(range.start)) as i32,
                        );
                    }
                }
                for at in (0..2).filter(|_| place < places.len()) {
                    sets[at].insert(columns[at].0[place]);
                }
            }
        },
    );
    counts
}

/// Ranks as bits, with the numbers of those before each group of words, and before each word in its group.
struct Set {
    bits: Vec<u64>,
    before_word: Vec<[u16; WORDS]>,
    before_group: Vec<u32>,
}

impl Set {
    fn new(size: usize) -> Self {
        let groups = size / GROUP + 1;
        Self {
            bits: vec![0; groups * WORDS],
            before_word: vec![[0; WORDS]; groups],
            before_group: vec![0; groups.next_multiple_of(32)],
        }
    }

    #[inline(always)]
    fn insert(&mut self, rank: u32) {
        let (word, group) = (rank as usize / 64, rank as usize / GROUP);
        self.bits[word] |= 1 << (rank % 64);
        self.before_word[group]
            .iter_mut()
            .zip(0u16..)
            .for_each(|(count, at)| *count += u16::from(at > (word % WORDS) as u16));
        self.before_group.iter_mut().zip(0u32..).for_each(|(count, at)| *count += u32::from(at > group as u32));
    }

    #[inline(always)]
    fn below(&self, rank: u32) -> u32 {
        let (word, group) = (rank as usize / 64, rank as usize / GROUP);
        let in_word = (self.bits[word] & ((1 << (rank % 64)) - 1)).count_ones();
        self.before_group[group] + u32::from(self.before_word[group][word % WORDS]) + in_word
    }
}
