//! What a column of times says: the sampling interval, where it is broken, and where trials begin.

use reslink_common::Unit;

/// A step within this share of the usual one is regular. A dropped frame is a whole step off.
pub(super) const JITTER: f64 = 0.5;
const COUNTER_TOPS: [f64; 2] = [255.0, 65_535.0];

#[derive(Debug)]
pub(super) struct Clock {
    pub interval: f64,
    /// Rows at which the time goes back.
    pub restarts: Vec<usize>,
    /// Other rows that are not one interval after the row before.
    pub jumps: Vec<usize>,
    /// Rows at which a counter of 8 or 16 bits runs over.
    wraps: Vec<usize>,
}

/// Whether nearly all steps of `times` go up (`sign` 1) or down (-1). Noise, which does so half the time, does not.
pub(super) fn runs(times: &[f64], sign: f64) -> bool {
    const SAMPLE: usize = 10_000;
    let known: Vec<f64> = times.iter().copied().filter(|time| time.is_finite()).take(SAMPLE).collect();
    let along = known.windows(2).filter(|pair| sign * (pair[1] - pair[0]) > 0.0).count();
    along > 0 && 3 * along >= 2 * (known.len() - 1)
}

/// Whether a column never falls, and stays within the years 2001 to 2033 as seconds from 1970, or thousandths of them
/// and so on.
pub(super) fn is_unix_time(times: &[f64]) -> bool {
    let (first, last) = (times[0], times[times.len() - 1]);
    unix_unit(first).is_some()
        && unix_unit(first) == unix_unit(last)
        && first < last
        && times.len() > 20
        && times.is_sorted()
}

pub(super) fn unix_unit(time: f64) -> Option<Unit> {
    [Unit::Second, Unit::Millisecond, Unit::Microsecond, Unit::Nanosecond]
        .into_iter()
        .find(|unit| (1e9..2e9).contains(&(time * unit.seconds())))
}

/// Trials of 256 rows start again as a counter does, but they are all whole.
fn wraps_round(times: &[f64], restarts: &[usize]) -> bool {
    const LOST_ROWS: f64 = 16.0;
    let wraps_at = |top: f64| {
        restarts.iter().all(|&row| (top - LOST_ROWS..=top).contains(&times[row - 1]) && times[row] < LOST_ROWS)
            && times.contains(&top)
            && (times[0], times[times.len() - 1]) != (0.0, top)
    };
    !restarts.is_empty() && COUNTER_TOPS.into_iter().any(wraps_at)
}

impl Clock {
    /// `None` unless the column mostly rises.
    pub fn read(times: &[f64]) -> Option<Self> {
        if !runs(times, 1.0) {
            return None;
        }
        let known = || times.iter().copied().enumerate().filter(|(_, time)| time.is_finite());
        let steps = || known().zip(known().skip(1)).map(|((_, before), (row, time))| (row, time - before));
        let mut rises: Vec<f64> = steps().map(|(_, step)| step).filter(|&step| step > 0.0).collect();
        let middle = (rises.len() - 1) / 2;
        let usual = *rises.select_nth_unstable_by(middle, f64::total_cmp).1;
        let (mut restarts, mut jumps, mut sum, mut regular) = (Vec::new(), Vec::new(), 0.0, 0.0);
        for (row, step) in steps() {
            if (step - usual).abs() < JITTER * usual {
                (sum, regular) = (sum + step, regular + 1.0);
            } else {
                if step < 0.0 { &mut restarts } else { &mut jumps }.push(row);
            }
        }
        // Times written in decimals leave noise in the last digits.
        let interval = format!("{:.9e}", sum / regular).parse().ok().filter(|mean: &f64| mean.is_finite())?;
        let wraps =
            if interval == 1.0 && wraps_round(times, &restarts) { std::mem::take(&mut restarts) } else { Vec::new() };
        // Rows were lost where the counter does not go from its top to 0.
        jumps.extend(wraps.iter().filter(|&&row| times[row] != 0.0 || !COUNTER_TOPS.contains(&times[row - 1])));
        jumps.sort_unstable();
        Some(Self { interval, restarts, jumps, wraps })
    }

    /// Whether `times` is straight between its breaks. A phase also rises steadily, but it wanders. `leading` is
    /// the table's first column, where times are expected and may have been rounded.
    pub fn is_exact(&self, times: &[f64], leading: bool) -> bool {
        const FEWEST_ROWS: usize = 5;
        /// Over fewer rows, any smooth variable is nearly straight.
        const LONG_RUN: usize = 20;
        let mut breaks = [&[0], &self.restarts[..], &self.jumps, &self.wraps, &[times.len()]].concat();
        breaks.sort_unstable();
        let run_rows = times.iter().filter(|time| time.is_finite()).count() / (breaks.len() - 1);
        let allowed_steps = match (leading, run_rows) {
            (true, LONG_RUN..) => 0.1,
            (true, _) => 1e-3,
            (false, _) => 1e-6,
        };
        let is_straight = |run: &[f64]| {
            let known = || run.iter().filter(|time| time.is_finite());
            let Some(start) = known().next() else { return true };
            known()
                .enumerate()
                .all(|(step, time)| ((time - start) / self.interval - step as f64).abs() <= allowed_steps)
        };
        run_rows >= FEWEST_ROWS && breaks.windows(2).all(|run| is_straight(&times[run[0]..run[1]]))
    }
}
