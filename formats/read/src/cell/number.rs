//! Numbers as people and programs write them.

use super::date::{self, Order};
use crate::error::quote;

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

/// What a cell is worth under each decimal mark. `1,234` has two values, `0,5` one, and `12` the same one twice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let numeral = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '−' | '–' | '.' | ',');
        if !text.starts_with(numeral) {
            return None;
        }
        let (point, comma) = (with_mark(text, '.', ','), with_mark(text, ',', '.'));
        point.or(comma).map(|_| Self { point, comma })
    }

    /// `None` if the value depends on a mark that is not known. Without one, `1.234` is what nearly everyone means.
    fn value(self, mark: Option<Decimal>) -> Option<f64> {
        match (self.point, self.comma, mark) {
            (_, Some(comma), Some(Decimal::Comma)) => Some(comma),
            (Some(point), Some(comma), None) if point.abs() > comma.abs() => None,
            (point, comma, _) => point.or(comma),
        }
    }
}

/// Reads `text` with `mark` as the decimal mark. Thousands may be set off by `other`, spaces or apostrophes.
fn with_mark(text: &str, mark: char, other: char) -> Option<f64> {
    let groups = |c: char| c == other || matches!(c, ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}');
    let digits = text.trim_start_matches(['+', '-', '−', '–']);
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    if whole.contains(groups) {
        let mut parts = whole.split(groups);
        let leading = parts.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
        let threes = parts.all(|part| part.len() == 3 && part.bytes().all(|byte| byte.is_ascii_digit()));
        (leading && threes).then_some(())?;
    }
    if fraction.contains(groups) {
        return None;
    }
    let plain = |c: char| match c {
        '−' | '–' => '-',
        // Fortran's exponent.
        'D' | 'd' => 'e',
        _ if c == mark => '.',
        _ => c,
    };
    // Nothing that is a number needs more room, and a cell is read without allocating.
    let (mut buffer, mut length) = ([0; 400], 0);
    for c in text.chars().filter(|&c| !groups(c)) {
        *buffer.get_mut(length)? = u8::try_from(plain(c)).ok()?;
        length += 1;
    }
    fast_float2::parse(&buffer[..length]).ok()
}

/// `number` as a position or a count, if it is one.
pub(crate) fn whole(number: f64) -> Option<usize> {
    ((0.0..1e15).contains(&number) && number.fract() == 0.0).then_some(number as usize)
}

/// Writes a number that was stored in binary so that it reads the same under either decimal mark.
pub(crate) fn unmistakable(number: f64) -> String {
    let text = number.to_string();
    if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) { text + "0" } else { text }
}

impl Decimal {
    /// The mark that these cells show, if some can be read only one way and they agree.
    pub(crate) fn detect<'a>(cells: impl Iterator<Item = &'a String>) -> Option<Self> {
        let (mut point, mut comma) = (false, false);
        for number in cells.filter_map(|cell| Number::parse(cell)) {
            point |= number.comma.is_none();
            comma |= number.point.is_none();
        }
        (point != comma).then_some(if point { Self::Point } else { Self::Comma })
    }
}

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    /// In the form of a date or a time of day.
    Moment,
    Gap,
    /// A number such as `1,234`, in a file that does not show its decimal mark.
    Doubtful,
    Text,
}

/// How spreadsheets, R, pandas, MATLAB, databases and people mark a missing value.
const GAPS: [&str; 24] = [
    "", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "missing", "-", "--", "–", "—", ".",
    "?", "inf", "infinity", "#div/0!", "#num!", "#value!", "\\n",
];

impl Value {
    pub fn of(cell: &str, mark: Option<Decimal>) -> Self {
        let is = |word: &&str| cell.eq_ignore_ascii_case(word);
        if mark != Some(Decimal::Comma)
            && let Ok(value) = fast_float2::parse::<f64, _>(cell)
        {
            return Self::finite(value);
        }
        match Number::parse(cell) {
            Some(number) => number.value(mark).map_or(Self::Doubtful, Self::finite),
            None if GAPS.iter().any(is) => Self::Gap,
            None if is(&"true") || is(&"false") => Self::Number(f64::from(is(&"true"))),
            None if [Order::DayFirst, Order::MonthFirst].iter().any(|&order| date::seconds(cell, order).is_some()) => {
                Self::Moment
            }
            None => Self::Text,
        }
    }

    fn finite(value: f64) -> Self {
        if value.is_finite() { Self::Number(value) } else { Self::Gap }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::Doubtful)
    }

    /// Why `cell`, which has this value, cannot be used as a number. `option` sets the decimal mark.
    pub fn complaint(self, cell: &str, option: &str) -> String {
        match self {
            Self::Doubtful => {
                format!(
                    "the comma in {} may mark decimals or thousands; give {option} comma or {option} point",
                    quote(cell)
                )
            }
            Self::Moment => format!("{} is a date of a form that is not expected there", quote(cell)),
            _ => format!("{} is not a number", quote(cell)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_can_be_read_one_way_need_no_mark() {
        let cases = [
            ("0,5", 0.5),
            ("-1,5E-3", -0.0015),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1 234,5", 1234.5),
            ("1'234", 1234.0),
            ("1,234,567", 1_234_567.0),
            ("−2.5", -2.5),
            ("1.5D+02", 150.0),
            ("TRUE", 1.0),
        ];
        for (cell, value) in cases {
            for mark in [None, Some(Decimal::Point), Some(Decimal::Comma)] {
                assert_eq!(Value::of(cell, mark), Value::Number(value), "{cell}");
            }
        }
    }

    #[test]
    fn three_digits_after_a_mark_follow_the_file() {
        assert_eq!(Value::of("1,234", None), Value::Doubtful);
        assert_eq!(Value::of("1,234", Some(Decimal::Comma)), Value::Number(1.234));
        assert_eq!(Value::of("1,234", Some(Decimal::Point)), Value::Number(1234.0));
        assert_eq!(Value::of("1.234", Some(Decimal::Comma)), Value::Number(1234.0));
        assert_eq!(Value::of("1.234", None), Value::Number(1.234));
    }

    #[test]
    fn near_misses_are_text() {
        for cell in ["1,2,3", "1.2.3", "1 2", "12abc", "1e", "0x10", "--1"] {
            assert_eq!(Value::of(cell, None), Value::Text, "{cell}");
        }
    }
}
