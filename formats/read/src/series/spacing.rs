//! What the irregular steps of a clock mean: a calendar, lost rows, a schedule of its own, or breaks.

use super::clock::{Clock, JITTER, unix_unit};
use super::words;
use reslink_common::{DAY, MONTH, Span, Unit};

/// A market that is shut for more weekdays than this has a break, and no holiday.
const LONGEST_HOLIDAY: usize = 5;
/// Lost rows become gaps if seams would leave stretches shorter than this, and there are no more in a row than the second.
const SHORT_STRETCH: usize = 50;
const MOST_LOST: usize = 10;
/// Among uneven steps, a pause is this many times the usual step and both of those beside it.
const PAUSE: f64 = 10.0;

#[derive(Default)]
pub(super) struct Spacing {
    /// `None` if the steps are uneven.
    pub interval: Option<f64>,
    pub step: Option<Span>,
    pub jumps: Vec<usize>,
    /// Rows, each with the number of empty ones that go before it.
    pub lost: Vec<(usize, usize)>,
    pub note: Option<String>,
}

impl Spacing {
    /// `heading` is `None` for a column of dates. `jumps` are those of the clock that lie within trials.
    pub fn of(times: &[f64], clock: &Clock, jumps: Vec<usize>, heading: Option<&str>) -> Self {
        let before = |row: usize| times[..row].iter().rfind(|time| time.is_finite()).copied().unwrap_or(f64::NAN);
        let steps = |row: usize| (times[row] - before(row)) / clock.interval;
        let even = Self {
            interval: Some(clock.interval),
            step: Some(step(times, clock.interval, heading)),
            ..Self::default()
        };
        if jumps.len() <= 2 {
            return Self { jumps, ..even };
        }
        if heading.is_none()
            && (clock.interval / DAY - 1.0).abs() < 0.01
            && let Some(open) = open_weekdays(times)
        {
            let skipped = |row: usize| {
                (day(before(row)) + 1..day(times[row]))
                    .filter(|day| open[day.rem_euclid(7) as usize])
                    .take(LONGEST_HOLIDAY + 1)
                    .count()
            };
            let jumps =
                jumps.into_iter().filter(|&row| steps(row) < JITTER || skipped(row) > LONGEST_HOLIDAY).collect();
            let note = Some("the rows are business days, and follow one another over weekends and holidays".into());
            return Self { step: Some(Span::new(1.0, Some(Unit::BusinessDay))), jumps, note, ..even };
        }
        let count = times.len() - clock.restarts.len();
        let is_whole = |&row: &usize| steps(row) > 1.0 && (steps(row) - steps(row).round()).abs() < JITTER / 2.0;
        if SHORT_STRETCH * jumps.len() < count {
            Self { jumps, ..even }
        } else if 3 * jumps.len() <= count
            && 10 * jumps.iter().filter(|&&row| steps(row) > 2.0 - JITTER / 2.0).count() >= 9 * jumps.len()
        {
            // Most steps are the usual one, and the others skip ahead.
            let lacking = |row: usize| (steps(row).round() as usize).saturating_sub(1);
            let (lost, jumps): (Vec<usize>, _) =
                jumps.iter().partition(|row| is_whole(row) && lacking(**row) <= MOST_LOST);
            let lost = Vec::from_iter(lost.into_iter().map(|row| (row, lacking(row))));
            let note = (!lost.is_empty()).then(|| {
                format!(
                    "{} times have no row, and are taken as gaps",
                    lost.iter().map(|(_, count)| count).sum::<usize>()
                )
            });
            Self { jumps, lost, note, ..even }
        } else {
            let beside = |row: usize| [row - 1, row + 1].into_iter().filter(|&other| other < times.len()).map(steps);
            let is_pause = |&row: &usize| steps(row) > PAUSE * beside(row).fold(1.0, f64::max);
            let note =
                Some("the steps of the time are uneven; each row follows the one before, and lags count rows".into());
            Self { jumps: jumps.into_iter().filter(is_pause).collect(), note, ..Self::default() }
        }
    }
}

/// An interval with its unit. Steps of 28 to 31 days are calendar months.
pub(super) fn step(times: &[f64], interval: f64, heading: Option<&str>) -> Span {
    let (months, first) =
        ((interval / MONTH).round(), times.iter().copied().find(|time| time.is_finite()).unwrap_or(0.0));
    match heading {
        None if months > 0.0 && (interval / MONTH / months - 1.0).abs() < 0.015 && !is_constant(times, interval) => {
            Span::of_seconds(months * MONTH)
        }
        // A change of the clocks makes one day longer, and the mean a little off.
        None if (interval / DAY).round() > 0.0 && (interval / DAY - (interval / DAY).round()).abs() < 0.005 => {
            Span::of_seconds((interval / DAY).round() * DAY)
        }
        None => Span::of_seconds(interval),
        Some(heading) => match words::unit(heading).or(unix_unit(first)) {
            Some(unit) => Span::of_seconds(interval * unit.seconds()),
            None => Span::new(interval, None),
        },
    }
}

/// Models' calendars have months of exactly 30 days and years of 365, but so has a schedule that counts days.
fn is_constant(times: &[f64], interval: f64) -> bool {
    interval < 300.0 * DAY && times.windows(2).all(|pair| pair[1] - pair[0] == interval)
}

/// The day of a time. Midnight in summer may be an hour early.
pub(super) fn day(seconds: f64) -> i64 {
    ((seconds + DAY / 8.0) / DAY).floor() as i64
}

/// For each day of the week whether it has rows, if one or two have next to none.
fn open_weekdays(times: &[f64]) -> Option<[bool; 7]> {
    let mut counts = [0; 7];
    times.iter().filter(|time| time.is_finite()).for_each(|&time| counts[day(time).rem_euclid(7) as usize] += 1);
    let open = counts.map(|count: usize| 100 * count > times.len());
    matches!(open.iter().filter(|&&open| open).count(), 5 | 6).then_some(open)
}
