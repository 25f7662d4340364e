//! Kernels for vectors too short or too scattered for a matrix product. Sums are taken in a fixed number of lanes, so
//! they vectorise and still give the same bits on every CPU.

use crate::with_simd;

pub const LANES: usize = 16;

/// The sum of `term` over pairs of values.
#[inline(always)]
pub fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    with_simd(
        #[inline(always)]
        || inline_sum_of(a, b, term),
    )
}

/// [`sum_of`], for use inside another SIMD kernel.
#[inline(always)]
pub fn inline_sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f64>();
    if a.is_empty() { rest } else { rest + fold(sums) }
}

/// In pairs, so that the additions need not wait for each other.
#[inline(always)]
fn fold(mut sums: [f64; LANES]) -> f64 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0]
}

/// The largest `term` of any value, or minus infinity.
#[inline(always)]
pub fn largest_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let larger = |most: f64, other: f64| if other > most { other } else { most };
    with_simd(
        #[inline(always)]
        || {
            let ((whole, rest), mut most) = (values.as_chunks::<LANES>(), [f64::NEG_INFINITY; LANES]);
            for values in whole {
                for lane in 0..LANES {
                    most[lane] = larger(most[lane], term(values[lane]));
                }
            }
            most.into_iter().chain(rest.iter().map(|&value| term(value))).fold(f64::NEG_INFINITY, larger)
        },
    )
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| a * b)
}

pub fn sum(values: &[f64]) -> f64 {
    inline_sum_of(values, values, |value, _| value)
}

/// Replaces each value of `out` by `update` of it and the value of `other`.
#[inline(always)]
pub fn update(out: &mut [f64], other: &[f64], update: impl Fn(f64, f64) -> f64) {
    with_simd(
        #[inline(always)]
        || out.iter_mut().zip(other).for_each(|(out, &other)| *out = update(*out, other)),
    );
}

/// `values -= factor other`
pub fn subtract(values: &mut [f64], factor: f64, other: &[f64]) {
    update(values, other, move |value, other| value - factor * other);
}

pub fn times(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The value below which `share` of `values` lie.
pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = (share * (values.len() - 1) as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// What sorting would put at the ascending `ranks`. No value may be NaN.
///
/// A histogram finds the few values that lie around each rank, and only those are compared.
pub fn order_statistics(values: &[f64], ranks: &[usize]) -> Vec<f64> {
    // Adding this rounds a number to a whole one, which then stands in the low bits.
    const ROUNDING: f64 = (1u64 << 52) as f64;
    let (last, low) = ((values.len() / 16).min(4095), -largest_of(values, |value| -value));
    let scale = Some(last as f64 / (largest_of(values, |value| value) - low)).filter(|scale| scale.is_finite());
    let (scale, mut buckets) = (scale.unwrap_or_default(), vec![0; values.len()]);
    with_simd(
        #[inline(always)]
        || {
            for (bucket, value) in buckets.iter_mut().zip(values) {
                *bucket = (((value - low) * scale + ROUNDING).to_bits() as u16).min(last as u16);
            }
        },
    );
    let (mut sizes, mut is_wanted, mut places) = (vec![0; last + 1], vec![false; last + 1], Vec::new());
    buckets.iter().for_each(|&bucket| sizes[usize::from(bucket)] += 1);
    let (mut end, mut passed_over) = (0, 0);
    for (size, is_wanted) in sizes.into_iter().zip(&mut is_wanted) {
        let known = places.len();
        end += size;
        places.extend(ranks[known..].iter().take_while(|&&rank| rank < end).map(|rank| rank - passed_over));
        *is_wanted = places.len() > known;
        passed_over += if *is_wanted { 0 } else { size };
    }
    let near = values.iter().zip(&buckets).filter(|(_, bucket)| is_wanted[usize::from(**bucket)]);
    let (mut near, mut start) = (Vec::from_iter(near.map(|(&value, _)| value)), 0);
    let select = |place: usize| {
        let skipped = std::mem::replace(&mut start, place);
        *near[skipped..].select_nth_unstable_by(place - skipped, f64::total_cmp).1
    };
    places.into_iter().map(select).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_statistics_are_those_of_a_sort() {
        let shapes: [fn(f64) -> f64; 5] =
            [|x| x, |x| (3.0 * x).round(), |x| (30.0 * x).exp(), |_| 2.0, |x| x * f64::MAX];
        for (rows, shape) in [1, 2, 40, 5000].into_iter().flat_map(|rows| shapes.map(|shape| (rows, shape))) {
            let mut values = Vec::from(crate::matrix::random_matrix(rows, 1, 1).map(shape).data);
            let ranks = [0, rows / 3, rows / 3, rows / 2, rows - 1];
            let found = order_statistics(&values, &ranks);
            values.sort_by(f64::total_cmp);
            assert_eq!(found, ranks.map(|rank| values[rank]));
        }
    }

    #[test]
    fn sums_of_any_length_match_their_closed_forms() {
        for n in 0..70 {
            let counting: Vec<f64> = (1..=n).map(f64::from).collect();
            assert_eq!(sum(&counting), f64::from(n * (n + 1) / 2));
            assert_eq!(dot(&counting, &counting), f64::from(n * (n + 1) * (2 * n + 1) / 6));
        }
    }
}
