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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_any_length_match_their_closed_forms() {
        for n in 0..70 {
            let counting: Vec<f64> = (1..=n).map(f64::from).collect();
            assert_eq!(sum(&counting), f64::from(n * (n + 1) / 2));
            assert_eq!(dot(&counting, &counting), f64::from(n * (n + 1) * (2 * n + 1) / 6));
        }
    }
}
