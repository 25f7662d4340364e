//! Where one trial ends and the next begins, and where the time is broken.

use super::clock::Clock;
use super::columns::Columns;
use super::options::SeriesOptions;
use super::roles::{Rank, Roles};
use super::spacing::{Spacing, step};
use crate::error::Problem;
use crate::{limits, memory};
use reslink_common::{Matrix, Series, Span};

/// Fewer times stay near a straight line by chance.
const FEWEST_STAMPS: usize = 50;

pub(super) struct Seams {
    trial_starts: Vec<usize>,
    spacing: Spacing,
    /// Rows with neither a time nor a value. The times around them say whether anything is missing.
    void_rows: Vec<usize>,
}

impl Seams {
    pub fn find(columns: &Columns, roles: &mut Roles, options: &SeriesOptions) -> Result<Self, Problem> {
        let rows = columns.values.nrows();
        let marked = roles.trial_starts.is_some() || !columns.trial_starts.is_empty() || options.trial_length.is_some();
        let mut trial_starts =
            [&[0], &columns.trial_starts[..], roles.trial_starts.as_deref().unwrap_or_default()].concat();
        trial_starts.sort_unstable();
        let (mut spacing, mut void_rows) =
            (Spacing { interval: columns.interval, step: columns.step, ..Spacing::default() }, Vec::new());
        if let Some((_, column, clock)) = roles.clocks.first() {
            spacing = timed(columns, roles, &trial_starts);
            if marked { &mut spacing.jumps } else { &mut trial_starts }.extend(&clock.restarts);
            let is_void =
                |&row: &usize| [*column].iter().chain(&roles.variables).all(|&at| columns.values[(row, at)].is_nan());
            void_rows = (0..rows).filter(is_void).collect();
        } else if let Some(line) =
            columns.blank_lines.first().filter(|_| !marked && 2 * columns.blank_lines.len() < rows)
        {
            roles.warnings.push(format!("blank or comment lines, first line {line}, are skipped; if they end trials, give --trial-length or add a trial column"));
        }
        if let Some(given) = options.interval {
            (spacing.interval, spacing.step) = (Some(given.seconds()), Some(given));
        }
        if let Some(length) = options.trial_length {
            let length =
                length.rows(spacing.step).map_err(|cause| Problem::unsuitable(format!("--trial-length: {cause}")))?;
            if rows.checked_rem(length) != Some(0) {
                return Err(Problem::unsuitable(format!(
                    "{rows} rows do not divide into trials of {length} (--trial-length)"
                )));
            }
            trial_starts.extend((0..rows).step_by(length));
        }
        trial_starts.sort_unstable();
        trial_starts.dedup();
        spacing.jumps.extend(&columns.jumps);
        spacing.jumps.retain(|row| trial_starts.binary_search(row).is_err());
        spacing.lost.retain(|(row, _)| trial_starts.binary_search(row).is_err());
        spacing.jumps.sort_unstable();
        if let Some(first) = spacing.jumps.first() {
            let (count, row) = (spacing.jumps.len(), first + 1);
            let fault = spacing.interval.map_or("pauses".into(), |interval| {
                format!("does not advance by {}", spacing.step.unwrap_or(Span::new(interval, None)))
            });
            roles
                .warnings
                .push(format!("the time {fault} at {count} of {rows} rows, first at row {row}; each is a gap"));
        }
        if spacing.interval.is_none() || !spacing.lost.is_empty() { &mut roles.warnings } else { &mut roles.notes }
            .extend(spacing.note.take());
        Ok(Self { trial_starts, spacing, void_rows })
    }

    pub fn apply(self, mut series: Series) -> Result<Series, Problem> {
        let Spacing { interval, step, mut jumps, lost, .. } = self.spacing;
        let mut trial_starts = self.trial_starts;
        if !self.void_rows.is_empty() || !lost.is_empty() {
            // For each new row the old one, and for each old row the first new one from it on.
            let (mut sources, mut places) = (Vec::new(), Vec::new());
            for row in 0..series.rows() {
                let empty = lost.binary_search_by_key(&row, |(row, _)| *row).map_or(0, |at| lost[at].1);
                sources.extend(std::iter::repeat_n(None, empty));
                places.push(sources.len());
                sources.extend(self.void_rows.binary_search(&row).is_err().then_some(Some(row)));
            }
            let mut values = memory::with_capacity(limits::VALUES.check(sources.len() * series.names.len())?)?;
            for column in (0..series.names.len()).map(|column| series.column(column)) {
                values.extend(sources.iter().map(|row| row.map_or(f64::NAN, |row| column[row])));
            }
            series.values = Matrix::from_vec(sources.len(), series.names.len(), values);
            for rows in [&mut trial_starts, &mut jumps] {
                *rows = rows.iter().map(|&row| places[row]).filter(|&row| row < sources.len()).collect();
            }
        }
        trial_starts.dedup();
        jumps.dedup();
        Ok(Series { trial_starts, jumps, interval, step, ..series })
    }
}

/// By the best clock. Timestamps that jitter about a steady pace give only that pace.
fn timed(columns: &Columns, roles: &Roles, trial_starts: &[usize]) -> Spacing {
    let heading = |column: usize| (!columns.dated.contains(&column)).then_some(columns.names[column].as_str());
    let spacing = |(_, column, clock): &(Rank, usize, Clock)| {
        let jumps = clock.jumps.iter().copied().filter(|row| trial_starts.binary_search(row).is_err()).collect();
        Spacing::of(columns.column(*column), clock, jumps, heading(*column))
    };
    let (mut best, (rank, column, clock)) = (spacing(&roles.clocks[0]), &roles.clocks[0]);
    // Stamps may be up to a step off, or come in bursts if a counter shows that no row is lost.
    let is_counter =
        |(_, column, counter): &&(Rank, usize, Clock)| counter.restarts.is_empty() && !columns.index.contains(column);
    let (counter, times) = (roles.clocks[1..].iter().find(is_counter), columns.column(*column));
    let pace = Span::new((times[times.len() - 1] - times[0]) / (times.len() - 1) as f64, None).size;
    let slack = pace * if counter.is_some() { 0.01 * times.len() as f64 } else { 1.0 };
    let keeps_pace = || times.iter().enumerate().all(|(row, time)| (time - times[0] - pace * row as f64).abs() < slack);
    if best.interval.is_none() && clock.restarts.is_empty() && times.len() > FEWEST_STAMPS && keeps_pace() {
        let rows = counter.map(spacing).unwrap_or_default();
        return Spacing { interval: Some(pace), step: Some(step(times, pace, heading(*column))), ..rows };
    }
    // A count of rows is no time.
    if *rank >= Rank::Count && best.interval == Some(1.0) {
        (best.interval, best.step) =
            (best.interval.filter(|_| !columns.index.contains(column)).or(columns.interval), columns.step);
    }
    best
}
