//! Dates and times of day as seconds.

/// How to read `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    /// The order under which all of `cells` are dates, and whether it is the only one. If both will do, the wrong
    /// one turns days into months, so the one that spans less time is taken.
    pub fn detect(cells: &[&str]) -> (Self, bool) {
        let read = |order| cells.iter().map(|cell| seconds(cell, order)).collect::<Option<Vec<f64>>>();
        let travel = |times: &[f64]| times.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>();
        match (read(Self::DayFirst), read(Self::MonthFirst)) {
            (Some(days), Some(months)) if travel(&months) < travel(&days) => (Self::MonthFirst, false),
            (Some(days), Some(months)) => (Self::DayFirst, days == months),
            (None, Some(_)) => (Self::MonthFirst, true),
            (_, None) => (Self::DayFirst, true),
        }
    }
}

/// Seconds for `2024-03-01T12:30:05.25+01:00`, `01/03/2024 12:30`, `1 Mar 2024` or `12:30:05`.
pub(crate) fn seconds(text: &str, order: Order) -> Option<f64> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let Some(colon) = text.find(':') else { return Some(days(text, order)? * 86_400.0) };
    match text[..colon].rfind(['T', ' ']) {
        Some(end) => Some(days(text[..end].trim_end(), order)? * 86_400.0 + zoned_time(&text[end + 1..])?),
        None => time_of_day(text),
    }
}

/// Days since 1970 in the Gregorian calendar.
fn days(date: &str, order: Order) -> Option<f64> {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let number = |part: &str| part.parse::<u16>().ok().map(i64::from);
    let named = |part: &str| {
        (1..).zip(MONTHS).find_map(|(month, name)| part.get(..3)?.eq_ignore_ascii_case(name).then_some(month))
    };
    let [first, second, third] = Vec::from_iter(date.splitn(3, ['-', '/', '.', ' ']))[..] else { return None };
    let (year, month, day) = match (number(first)?, number(second), number(third)?) {
        (year @ 1000.., month, day) => (year, month.or(named(second))?, day),
        (day, None, year) => (year, named(second)?, day),
        (month, Some(day), year) if order == Order::MonthFirst => (year, month, day),
        (day, Some(month), year) => (year, month, day),
    };
    if year < 1000 || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return None;
    }
    // Counting from March puts the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    Some((365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469) as f64)
}

fn zoned_time(text: &str) -> Option<f64> {
    let text = text.trim_end_matches("UTC").trim_end_matches('Z').trim_end();
    let Some(sign) = text.find(['+', '-']) else { return time_of_day(text) };
    let zone = text[sign + 1..].replace(':', "");
    let zone = f64::from(format!("{zone:0<4}").parse::<u16>().ok()?);
    let offset = (zone / 100.0).floor() * 3600.0 + zone % 100.0 * 60.0;
    Some(time_of_day(text[..sign].trim_end())? + if text[sign..].starts_with('+') { -offset } else { offset })
}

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
    use super::seconds;

    #[test]
    fn dates_agree_with_unix_time() {
        assert_eq!(seconds("1970-01-01", DayFirst), Some(0.0));
        assert_eq!(seconds("2024-02-29T12:30:05.25Z", DayFirst), Some(1_709_209_805.25));
        for first_of_march in ["2024/03/01 01:00:00+01:00", "01.03.2024", "1 Mar 2024 00:00", "01-MAR-2024"] {
            assert_eq!(seconds(first_of_march, DayFirst), Some(1_709_251_200.0), "{first_of_march}");
        }
        assert_eq!(seconds("00:01:02.5", DayFirst), Some(62.5));
        assert_eq!(seconds("2024-13-01", DayFirst), None);
    }

    #[test]
    fn the_column_shows_whether_days_or_months_come_first() {
        assert_eq!(Order::detect(&["01/12/2024", "01/13/2024"]), (MonthFirst, true));
        assert_eq!(Order::detect(&["01/02/2024", "01/03/2024"]), (MonthFirst, false));
        assert_eq!(Order::detect(&["01/02/2024", "02/02/2024"]), (DayFirst, false));
        assert_eq!(Order::detect(&["2024-01-02"]), (DayFirst, true));
    }
}
