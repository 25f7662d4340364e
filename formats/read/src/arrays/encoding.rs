//! An array's attributes, and what they say of its numbers by the CF conventions: gaps, packing and dates.

use super::scalar::{Kind, Scalar};
use crate::cell::date::{self, Order};
use reslink_common::Unit;
use std::collections::HashMap;

#[derive(Clone, Debug)]
pub(crate) enum Attribute {
    Text(String),
    Whole(Vec<f64>),
    Floats(Vec<f64>),
}

#[derive(Clone, Default)]
pub(crate) struct Attributes(pub HashMap<String, Attribute>);

impl Attributes {
    pub fn text(&self, name: &str) -> Option<&str> {
        if let Attribute::Text(text) = self.0.get(name)? { Some(text.trim_end_matches('\0')) } else { None }
    }

    pub fn numbers(&self, name: &str) -> &[f64] {
        if let Some(Attribute::Whole(numbers) | Attribute::Floats(numbers)) = self.0.get(name) { numbers } else { &[] }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.numbers(name).first().copied()
    }

    pub fn set(&mut self, name: &str, value: Attribute) {
        self.0.insert(name.to_owned(), value);
    }

    /// Adds what the type of a netCDF variable implies: its default fill value, and the range of unsigned numbers.
    pub fn complete_for_netcdf(&mut self, scalar: Scalar) {
        let half = 2_f64.powi(8 * scalar.size as i32 - 1);
        let fill = match scalar.kind {
            Kind::Float => 9.969_209_968_386_869e36,
            Kind::Signed => 1.0 - half,
            Kind::Unsigned => 2.0 * half - 1.0,
        };
        // A byte has no value to spare.
        if scalar.size > 1 {
            self.0.entry("_FillValue".into()).or_insert(Attribute::Floats(vec![fill]));
        }
        if scalar.kind == Kind::Signed && self.text("_Unsigned").is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
            self.set(MODULUS, Attribute::Whole(vec![2.0 * half]));
        }
    }

    /// Adds what a type such as `datetime64[us]` or `m8[D]` implies. Without a unit it is in nanoseconds.
    pub fn complete_for_numpy_time(&mut self, dtype: &str) {
        let code = dtype.split(['[', ']', ',']).nth(1).unwrap_or("ns");
        let (multiple, code) = code.split_at(code.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let unit = [("M", "months"), ("m", "minutes")].iter().find(|unit| unit.0 == code).map_or(code, |unit| unit.1);
        self.set("units", Attribute::Text(format!("{unit} since 1970-01-01")));
        self.set("scale_factor", Attribute::Floats(vec![multiple.parse().unwrap_or(1.0)]));
        self.set("_FillValue", Attribute::Whole(vec![i64::MIN as f64]));
    }
}

const MODULUS: &str = "_Modulus";

/// How stored numbers become values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Encoding {
    missing: Vec<f64>,
    /// Added to negative numbers.
    modulus: f64,
    valid: [f64; 2],
    pub scale: f64,
    pub offset: f64,
    /// The values are seconds since 1970.
    pub dated: bool,
}

impl Default for Encoding {
    fn default() -> Self {
        let valid = [f64::NEG_INFINITY, f64::INFINITY];
        Self { missing: Vec::new(), modulus: 0.0, valid, scale: 1.0, offset: 0.0, dated: false }
    }
}

impl Encoding {
    pub fn of(attributes: &Attributes) -> Self {
        let codes = ["_FillValue", "missing_value"].iter().flat_map(|name| attributes.numbers(name)).copied();
        // A code may be a double, and the numbers singles.
        let mut missing =
            Vec::from_iter(codes.flat_map(|code| [code, f64::from(code as f32)]).filter(|code| code.is_finite()));
        missing.dedup();
        let (scale, offset) =
            (attributes.number("scale_factor").unwrap_or(1.0), attributes.number("add_offset").unwrap_or(0.0));
        let modulus = attributes.number(MODULUS).unwrap_or(0.0);
        let bound = |name: &str, at: usize| match attributes.0.get(name)? {
            Attribute::Whole(bounds) => bounds.get(at).map(|&bound| if bound < 0.0 { bound + modulus } else { bound }),
            // Of packed numbers, bounds in floating point are in the units of the values.
            Attribute::Floats(bounds) => bounds.get(at).filter(|_| scale > 0.0).map(|bound| (bound - offset) / scale),
            Attribute::Text(_) => None,
        };
        let valid = [
            bound("valid_range", 0).or(bound("valid_min", 0)).unwrap_or(f64::NEG_INFINITY),
            bound("valid_range", 1).or(bound("valid_max", 0)).unwrap_or(f64::INFINITY),
        ];
        let epoch = attributes.text("units").and_then(epoch);
        let (unit, origin) = epoch.unwrap_or((1.0, 0.0));
        Self { missing, modulus, valid, scale: scale * unit, offset: offset * unit + origin, dated: epoch.is_some() }
    }

    pub fn decode(&self, values: &mut [f64]) {
        for &code in &self.missing {
            values.iter_mut().for_each(|value| *value = if *value == code { f64::NAN } else { *value });
        }
        let Self { modulus, valid: [least, most], scale, offset, .. } = *self;
        if (modulus, least, most, scale, offset) != (0.0, f64::NEG_INFINITY, f64::INFINITY, 1.0, 0.0) {
            for value in values {
                let stored = if *value < 0.0 { *value + modulus } else { *value };
                *value = if stored < least || stored > most { f64::NAN } else { stored * scale + offset };
            }
        }
    }
}

/// The seconds in a unit such as `days since 2000-1-1 0:0:0`, and those from 1970 to its origin.
fn epoch(units: &str) -> Option<(f64, f64)> {
    let (unit, origin) = units.split_once(" since ")?;
    let unit = Unit::named(unit.trim())?;
    // Origins such as the year 1 only shift all times alike, so one that is not understood does no harm.
    let origin = date::seconds(origin.trim(), Order::DayFirst).and_then(Result::ok).unwrap_or(0.0);
    // Months are of the mean length, so they count from the middle of one.
    Some((
        unit.seconds(),
        origin + if unit.seconds() >= Unit::Month.seconds() { 14.0 * Unit::Day.seconds() } else { 0.0 },
    ))
}
