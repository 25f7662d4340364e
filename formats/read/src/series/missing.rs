//! Numbers that stand for a missing value.

use super::options::SeriesOptions;
use crate::cell::number::Value;
use reslink_common::{Series, list_names};
use reslink_numerics::{map, with_simd};

/// Besides nines and huge round numbers: the ends of the number types, netCDF's default and that of well logs.
const CODES: [f64; 9] =
    [32_767.0, 32_768.0, 65_535.0, 2_147_483_647.0, 2_147_483_648.0, f32::MAX as f64, f64::MAX, 9.969_21e36, 999.25];
const HUGE: f64 = 1e20;
/// A code that occurs so often need not lie as far from the values.
const OFTEN: usize = 3;

/// Makes gaps of the codes that `--missing` gives, and of those that are plain in any variable.
pub(super) fn blank(series: &mut Series, options: &SeriesOptions) {
    let given = options
        .missing
        .iter()
        .filter_map(|text| if let Value::Number(code) = Value::of(text, None) { Some(code) } else { None });
    for code in given {
        replace(series, code, |_| true);
    }
    // A code may hide another, as -9999 does -999.
    while !options.missing.iter().any(|text| text == "none") {
        let found = map(series.values.as_slice().chunks(series.rows().max(1)), plain_code);
        let Some(code) = found.into_iter().flatten().next() else { return };
        // Where values lie on both sides of it, it is one of them.
        let is_extreme = |column: &[f64]| range(column).into_iter().any(|end| is_same(end, code));
        let counts = replace(series, code, is_extreme);
        let names =
            Vec::from_iter(series.names.iter().zip(&counts).filter(|(_, count)| **count > 0).map(|(name, _)| name));
        let (count, shown) = (
            counts.iter().sum::<usize>(),
            if code.abs() < HUGE { (code as f32).to_string() } else { format!("{:e}", code as f32) },
        );
        let warning = format!(
            "{shown} is taken as a code for a missing value, {count} times in {}; if it is a value, give --missing none",
            list_names(&names)
        );
        series.warnings.push(warning);
    }
}

/// Returns the count in each column.
fn replace(series: &mut Series, code: f64, applies: impl Fn(&[f64]) -> bool + Sync) -> Vec<usize> {
    let rows = series.rows().max(1);
    map(series.values.as_mut_slice().chunks_mut(rows), |column| match applies(column) {
        true => column.iter_mut().filter(|value| is_same(**value, code)).map(|value| *value = f64::NAN).count(),
        false => 0,
    })
}

/// The file may have held it as a single.
fn is_same(value: f64, code: f64) -> bool {
    value == code || value == f64::from(code as f32)
}

/// The least and the greatest value.
fn range(column: &[f64]) -> [f64; 2] {
    const LANES: usize = 16;
    with_simd(
        #[inline(always)]
        || {
            let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            let (whole, rest) = column.as_chunks::<LANES>();
            let mut last = [f64::NAN; LANES];
            last[..rest.len()].copy_from_slice(rest);
            for part in [whole, &[last]] {
                for values in part {
                    for lane in 0..LANES {
                        let value = values[lane];
                        least[lane] = if value < least[lane] { value } else { least[lane] };
                        most[lane] = if value > most[lane] { value } else { most[lane] };
                    }
                }
            }
            [least.into_iter().fold(f64::INFINITY, f64::min), most.into_iter().fold(f64::NEG_INFINITY, f64::max)]
        },
    )
}

/// An extreme that looks like a code and lies apart from the other values.
fn plain_code(column: &[f64]) -> Option<f64> {
    range(column).into_iter().filter(|&end| looks_like_code(end)).find(|&code| {
        let rest = Vec::from_iter(
            column.iter().copied().filter(|&value| !looks_like_code(value) || value.abs() < code.abs() / 1e3),
        );
        let [least, most] = range(&rest);
        let (spread, distance) = (most - least, (least - code).max(code - most));
        let is_frequent = || column.iter().filter(|&&value| value == code).count() >= OFTEN;
        // Values that are all huge are no codes, and neither is one of just two values.
        spread > 0.0
            && (distance > spread || (code < 0.0 && least >= 0.0) || (distance > spread / 4.0 && is_frequent()))
    })
}

fn looks_like_code(value: f64) -> bool {
    let size = value.abs();
    // Few values are this close to a power of ten, and only those are spelt out.
    let is_round = || size >= HUGE / 2.0 || (0.989..1.0).contains(&(size / 10_f64.powf(size.log10().ceil())));
    let is_spelt_so = || {
        let digits = format!("{:e}", size as f32).split('e').next().unwrap_or_default().replace('.', "");
        // 99, -999, 99.99 and 1e30, but not 9.
        if digits.len() == 1 { size > HUGE / 2.0 } else { digits.bytes().all(|digit| digit == b'9') }
    };
    size > 9.9
        && size.is_finite()
        && (CODES.iter().any(|code| (size / code - 1.0).abs() < 1e-6) || (is_round() && is_spelt_so()))
}
