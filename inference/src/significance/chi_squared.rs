//! The tail of the chi-squared distribution, on a scale that does not underflow.

use statrs::function::gamma::{gamma_ur, ln_gamma};

/// Minus the logarithm of the chance of a statistic as large.
pub(crate) fn neg_log_p(statistic: f64, freedom: usize) -> f64 {
    let (shape, x) = (freedom as f64 / 2.0, statistic / 2.0);
    if freedom == 0 || x.is_nan() || x < 1e-12 {
        0.0
    } else if x < 500.0 + 2.0 * shape {
        -gamma_ur(shape, x).max(f64::MIN_POSITIVE).ln()
    } else {
        x - shape * x.ln() + (x + 1.0 - shape).ln() + ln_gamma(shape)
    }
}

/// The square root of the statistic that is exceeded with a small `chance`, by Wilson and Hilferty's cube root.
pub(crate) fn root_quantile(chance: f64, freedom: usize) -> f64 {
    let normal = statrs::function::erf::erfc_inv(2.0 * chance) * std::f64::consts::SQRT_2;
    let variance = 2.0 / (9.0 * freedom as f64);
    (freedom as f64 * (1.0 - variance + normal * variance.sqrt()).powi(3)).sqrt()
}

/// The z whose two tails have this -log p.
pub(crate) fn normal_deviate(neg_log_p: f64) -> f64 {
    if neg_log_p < 500.0 {
        statrs::function::erf::erfc_inv((-neg_log_p.max(0.0)).exp()) * std::f64::consts::SQRT_2
    } else {
        (2.0 * neg_log_p - (std::f64::consts::PI * neg_log_p).ln()).sqrt()
    }
}

/// The chance that a standard normal is further from 0 than `z`.
pub(crate) fn two_tails(z: f64) -> f64 {
    statrs::function::erf::erfc(z / std::f64::consts::SQRT_2).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_closed_forms_on_both_sides_of_the_switch() {
        for statistic in [0.5, 30.0, 990.0, 1020.0, 1e6] {
            let half: f64 = statistic / 2.0;
            assert!((neg_log_p(statistic, 2) - half).abs() < 1e-6);
            assert!((neg_log_p(statistic, 4) - (half - half.ln_1p())).abs() < 1e-4);
        }
    }

    #[test]
    fn deviates_invert_the_tail_on_both_sides_of_the_switch() {
        for z in [0.0, 1.96, 8.0, 31.0, 32.0, 500f64] {
            assert!((normal_deviate(neg_log_p(z * z, 1)) - z).abs() < 1e-3, "{z}");
        }
        assert!((two_tails(1.959_964) - 0.05).abs() < 1e-7);
    }

    #[test]
    fn quantiles_invert_the_tail_roughly() {
        for freedom in [1, 3, 9] {
            assert!((neg_log_p(root_quantile(1e-3, freedom).powi(2), freedom) - 1e3f64.ln()).abs() < 0.2);
        }
    }
}
