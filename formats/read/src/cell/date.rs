//! Dates and times of day as seconds.

use jiff::civil::Date;

const EPOCH: Date = Date::constant(1970, 1, 1);

/// Text in the form of a date, on a day that its month does not have.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("its month has only {days_in_month} days")]
pub(crate) struct NoSuchDay {
    days_in_month: i8,
}

/// How to read `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    /// The order under which all of `cells` are dates, and whether it is the only one. If both will do, the wrong
    /// one swaps days and months, so the one with fewer odd steps is taken, and then the one that spans less time.
    pub fn detect(cells: &[&str]) -> (Self, bool) {
        let read = |order| {
            let times: Vec<_> = cells.iter().map(|cell| seconds(cell, order)).collect::<Option<_>>()?;
            Some(Vec::from_iter(times.into_iter().flatten()))
        };
        let travel = |times: &[f64]| {
            let mut steps =
                Vec::from_iter(times.windows(2).map(|pair| (pair[1] - pair[0]).abs()).filter(|&step| step > 0.0));
            steps.sort_by(f64::total_cmp);
            // A long weekend is not odd.
            (steps.iter().filter(|&&step| step > 5.0 * steps[steps.len() / 2]).count(), steps.iter().sum::<f64>())
        };
        match (read(Self::DayFirst), read(Self::MonthFirst)) {
            (Some(days), Some(months)) if travel(&months) < travel(&days) => (Self::MonthFirst, false),
            (Some(days), Some(months)) => (Self::DayFirst, days == months),
            (None, Some(_)) => (Self::MonthFirst, true),
            (_, None) => (Self::DayFirst, true),
        }
    }
}

/// Seconds for `2024-03-01T12:30:05.25+01:00`, `01/03/2024 12:30`, `1 Mar 2024` or `12:30:05`, and `None` for
/// text of any other form.
pub(crate) fn seconds(text: &str, order: Order) -> Option<Result<f64, NoSuchDay>> {
    if let Some(month) = month(text) {
        return Some(Ok(month));
    }
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let Some(colon) = text.find(':') else { return midnight(text, order) };
    match text[..colon].rfind(['T', ' ']) {
        Some(end) => {
            let (midnight, time) = (midnight(text[..end].trim_end(), order)?, zoned_time(&text[end + 1..])?);
            Some(midnight.map(|midnight| midnight + time))
        }
        None => time_of_day(text).map(Ok),
    }
}

/// The start of `2024-03`, `2024M03`, `03/2024`, `Mar 2024`, `2024Q1` or `2024-Q1`.
fn month(text: &str) -> Option<f64> {
    let is_year = |part: &str| part.len() == 4 && part.bytes().all(|byte| byte.is_ascii_digit());
    let (year, rest) = match (text.split_at_checked(4), text.rsplit_once([' ', '/', '-'])) {
        (Some((year, rest)), _) if is_year(year) && rest.starts_with(['-', '/', ' ', 'M', 'm', 'Q', 'q']) => {
            (year, rest.trim_start_matches(['-', '/', ' ']))
        }
        (_, Some((rest, year))) if is_year(year) => (year, rest),
        _ => return None,
    };
    let month = month_named(rest).or_else(|| rest.trim_start_matches(['M', 'm']).parse().ok())?;
    day(year.parse().ok().filter(|&year| year >= 1000)?, month, 1)
}

/// The number of a month such as `Mar`, or of the first in a quarter such as `Q2`.
pub(crate) fn month_named(name: &str) -> Option<i16> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    if let Some(quarter) = name.strip_prefix(['Q', 'q']) {
        return quarter.parse().ok().filter(|quarter| (1..=4).contains(quarter)).map(|quarter: i16| 3 * quarter - 2);
    }
    let name = name.trim_end_matches('.');
    let begins =
        |month: &str| name.len() >= 3 && month.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    (1..).zip(MONTHS).find_map(|(number, month)| begins(month).then_some(number))
}

/// Seconds from 1970 to the start of a day, if the calendar has it.
pub(crate) fn day(year: i16, month: i16, day: i16) -> Option<f64> {
    Some(Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?.duration_since(EPOCH).as_secs_f64())
}

/// The months from the year 0 to a time.
pub(crate) fn months(seconds: f64) -> Option<f64> {
    let date = EPOCH.checked_add(jiff::SignedDuration::try_from_secs_f64(seconds).ok()?).ok()?;
    Some(12.0 * f64::from(date.year()) + f64::from(date.month()))
}

/// Seconds from 1970 to the start of `date`.
fn midnight(date: &str, order: Order) -> Option<Result<f64, NoSuchDay>> {
    let number = |part: &str| part.parse::<i16>().ok();
    let named = |part: &str| month_named(part.get(..3)?);
    let [first, second, third] = Vec::from_iter(date.splitn(3, ['-', '/', '.', ' ']))[..] else { return None };
    let (year, month, day) = match (number(first)?, number(second), number(third)?) {
        (year @ 1000.., month, day) => (year, month.or(named(second))?, day),
        (day, None, year) => (year, named(second)?, day),
        (month, Some(day), year) if order == Order::MonthFirst => (year, month, day),
        (day, Some(month), year) => (year, month, day),
    };
    if year < 1000 || !(1..=31).contains(&day) {
        return None;
    }
    let first = Date::new(year, month.try_into().ok()?, 1).ok()?;
    Some(match Date::new(year, first.month(), day as i8) {
        Ok(date) => Ok(date.duration_since(EPOCH).as_secs_f64()),
        Err(_) => Err(NoSuchDay { days_in_month: first.days_in_month() }),
    })
}

fn zoned_time(text: &str) -> Option<f64> {
    let text = text.trim_end_matches("UTC").trim_end_matches('Z').trim_end();
    let Some(sign) = text.find(['+', '-']) else { return time_of_day(text) };
    let zone = text[sign + 1..].replace(':', "");
    let zone = f64::from(format!("{zone:0<4}").parse::<u16>().ok()?);
    let offset = (zone / 100.0).floor() * 3600.0 + zone % 100.0 * 60.0;
    Some(time_of_day(text[..sign].trim_end())? + if text[sign..].starts_with('+') { -offset } else { offset })
}

/// Not a clock's time but the time elapsed, so the hours may pass 24.
fn time_of_day(text: &str) -> Option<f64> {
    let parts: Vec<f64> = text.split(':').map(|part| part.replace(',', ".").parse().ok()).collect::<Option<_>>()?;
    match parts[..] {
        [minutes, seconds] if text.contains(['.', ',']) => Some(60.0 * minutes + seconds),
        [hours, minutes] => Some(3600.0 * hours + 60.0 * minutes),
        [hours, minutes, seconds] => Some(3600.0 * hours + 60.0 * minutes + seconds),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Order::{self, DayFirst, MonthFirst};
    use super::{NoSuchDay, seconds};

    #[test]
    fn dates_agree_with_unix_time() {
        assert_eq!(seconds("1970-01-01", DayFirst), Some(Ok(0.0)));
        assert_eq!(seconds("2024-02-29T12:30:05.25Z", DayFirst), Some(Ok(1_709_209_805.25)));
        for first_of_march in ["2024/03/01 01:00:00+01:00", "01.03.2024", "1 Mar 2024 00:00", "01-MAR-2024"] {
            assert_eq!(seconds(first_of_march, DayFirst), Some(Ok(1_709_251_200.0)), "{first_of_march}");
        }
        for april in
            ["2024-04", "2024M04", "2024m4", "04/2024", "Apr 2024", "2024Q2", "2024-Q2", "Q2 2024", "2024 April"]
        {
            assert_eq!(seconds(april, DayFirst), seconds("2024-04-01", DayFirst), "{april}");
        }
        assert!(["2024-13", "Marker 2024", "2024Q5"].iter().all(|text| seconds(text, DayFirst).is_none()));
        assert_eq!(seconds("00:01:02.5", DayFirst), Some(Ok(62.5)));
        assert_eq!(seconds("2024-13-01", DayFirst), None);
    }

    #[test]
    fn a_day_past_the_end_of_its_month_is_no_date() {
        let cases = [("2024-02-31", 29), ("29.02.2023 12:00", 28), ("29 Feb 1900", 28), ("2024/04/31T00:00Z", 30)];
        for (text, days_in_month) in cases {
            assert_eq!(seconds(text, DayFirst), Some(Err(NoSuchDay { days_in_month })), "{text}");
        }
        assert_eq!(seconds("02/29/2000", MonthFirst), Some(Ok(951_782_400.0)));
    }

    #[test]
    fn the_column_shows_whether_days_or_months_come_first() {
        assert_eq!(Order::detect(&["01/12/2024", "01/13/2024"]), (MonthFirst, true));
        assert_eq!(Order::detect(&["01/02/2024", "01/03/2024"]), (MonthFirst, false));
        assert_eq!(Order::detect(&["01/02/2024", "02/02/2024"]), (DayFirst, false));
        assert_eq!(Order::detect(&["10/1/2024", "11/1/2024", "12/1/2024", "1/1/2025"]), (MonthFirst, false));
        assert_eq!(Order::detect(&["2024-01-02"]), (DayFirst, true));
    }
}
