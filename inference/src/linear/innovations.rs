//! What a variable's own past leaves unexplained.

use reslink_common::{Matrix, Segment};
use reslink_numerics::{Cholesky, gram, product, view};

/// A share of the diagonal that is added to it, so that a sinusoid or a variable with two values can be fitted.
const JITTER: f64 = 1e-12;

/// The residuals of a regression on the last `lags` values and their powers up to `degree`. They are 0 in the rows that
/// have a gap or too few rows before them. `values` are of about unit size.
pub(crate) fn innovations(values: &[f64], segments: &[Segment], lags: usize, degree: usize) -> Vec<f64> {
    let rows = segments.iter().flat_map(|segment| segment.rows.clone().skip(lags));
    let rows = Vec::from_iter(rows.filter(|&row| !values[row - lags..=row].iter().any(|value| value.is_nan())));
    let earlier = |lag: usize| rows.iter().map(move |row| values[row - lag]);
    let mut past = vec![1.0; rows.len()];
    (1..=lags).for_each(|lag| past.extend(earlier(lag)));
    for power in 2..=degree as i32 {
        (1..=lags).for_each(|lag| past.extend(earlier(lag).map(|value| value.powi(power))));
    }
    let past = Matrix::from_vec(rows.len(), 1 + lags * degree, past);
    let present = Matrix::from_iterator(rows.len(), 1, earlier(0));
    let mut products = gram(view(&past));
    products.set_diagonal(&products.map_diagonal(|square| square * (1.0 + JITTER) + JITTER));
    let mut innovations = vec![0.0; values.len()];
    if let Ok(factor) = Cholesky::new(products) {
        let fitted = product(view(&past), view(&factor.solve(product(view(&past).transpose(), view(&present)))));
        rows.iter().zip(&fitted).for_each(|(&row, fitted)| innovations[row] = values[row] - fitted);
    }
    innovations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logistic_map_is_exact_from_degree_two_on_across_gaps_and_seams() {
        let orbit = |start: f64| std::iter::successors(Some(start), |x| Some(3.9 * x * (1.0 - x))).take(100);
        let mut values = Vec::from_iter(orbit(0.3).chain(orbit(0.6)));
        values[50] = f64::NAN;
        let segments = [Segment { rows: 0..100, trial: 0 }, Segment { rows: 100..200, trial: 1 }];
        let largest = |degree| innovations(&values, &segments, 1, degree).iter().fold(0.0, |most, e| e.abs().max(most));
        assert!(largest(1) > 0.1 && largest(2) < 1e-8);
    }
}
