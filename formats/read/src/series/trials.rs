//! Where one trial ends and the next begins, within a file and between files.

use super::columns::Columns;
use super::options::SeriesOptions;
use super::roles::Roles;
use crate::error::{Error, Problem};
use crate::{limits, memory};
use reslink_common::{Matrix, Series, list_names};
use std::path::PathBuf;

pub(super) struct Seams {
    trial_starts: Vec<usize>,
    jumps: Vec<usize>,
    interval: Option<f64>,
    /// Rows with neither a time nor a value. The times around them say whether anything is missing.
    void_rows: Vec<usize>,
}

impl Seams {
    pub fn find(columns: &Columns, roles: &mut Roles, options: &SeriesOptions) -> Result<Self, Problem> {
        let rows = columns.values.nrows();
        let marked = roles.trial_starts.is_some() || !columns.trial_starts.is_empty() || options.trial_length.is_some();
        let mut trial_starts =
            [&[0], &columns.trial_starts[..], roles.trial_starts.as_deref().unwrap_or_default()].concat();
        if let Some(length) = options.trial_length {
            if rows % length != 0 {
                return Err(Problem::unsuitable(format!(
                    "{rows} rows do not divide into trials of {length} (--trial-length)"
                )));
            }
            trial_starts.extend((0..rows).step_by(length.get()));
        }
        let (mut jumps, mut void_rows, mut interval) = (Vec::new(), Vec::new(), columns.interval);
        if let Some((column, clock)) = roles.clock.take() {
            interval = Some(clock.interval);
            jumps = clock.jumps;
            if marked { &mut jumps } else { &mut trial_starts }.extend(clock.restarts);
            let is_void =
                |&row: &usize| [column].iter().chain(&roles.variables).all(|&at| columns.values[(row, at)].is_nan());
            void_rows = (0..rows).filter(is_void).collect();
        } else if let Some(line) =
            columns.blank_lines.first().filter(|_| !marked && 2 * columns.blank_lines.len() < rows)
        {
            roles.warnings.push(format!("blank or comment lines, first line {line}, are skipped; if they end trials, give --trial-length or add a trial column"));
        }
        trial_starts.sort_unstable();
        trial_starts.dedup();
        jumps.retain(|row| trial_starts.binary_search(row).is_err());
        jumps.sort_unstable();
        if let (Some(first), Some(interval)) = (jumps.first(), interval) {
            let (count, row) = (jumps.len(), first + 1);
            roles.warnings.push(format!(
                "the time does not advance by {interval} at {count} of {rows} rows, first at row {row}; each is a gap"
            ));
        }
        Ok(Self { trial_starts, jumps, interval, void_rows })
    }

    pub fn apply(self, mut series: Series) -> Series {
        let (void, kept) = (&self.void_rows, series.rows() - self.void_rows.len());
        let renumber = |rows: &[usize]| {
            let mut rows: Vec<usize> = rows.iter().map(|row| row - void.partition_point(|void| void < row)).collect();
            rows.retain(|&row| row < kept);
            rows.dedup();
            rows
        };
        if !void.is_empty() {
            series.values = series
                .values
                .select_rows(&Vec::from_iter((0..series.rows()).filter(|row| void.binary_search(row).is_err())));
        }
        Series {
            trial_starts: renumber(&self.trial_starts),
            jumps: renumber(&self.jumps),
            interval: self.interval,
            ..series
        }
    }
}

/// One series from several files' own, with columns matched by name.
pub(crate) fn join(mut parts: Vec<Series>, paths: &[PathBuf]) -> Result<Series, Error> {
    const INTERVAL_TOLERANCE: f64 = 0.01;
    if parts.len() <= 1 {
        return parts.pop().ok_or_else(|| Error { file: None, problem: Problem::unsuitable("no series was given") });
    }
    let (names, interval) = (parts[0].names.clone(), parts.iter().find_map(|part| part.interval));
    let (mut rows, mut trial_starts, mut jumps, mut warnings) = (0, Vec::new(), Vec::new(), Vec::new());
    for (part, path) in parts.iter().zip(paths) {
        let lacking = |these: &[String], those: &[String]| {
            Vec::from_iter(these.iter().filter(|name| !those.contains(name)).cloned())
        };
        if part.names != names {
            let differing = [lacking(&names, &part.names), lacking(&part.names, &names)].concat();
            if !differing.is_empty() {
                let (first, differing) = (paths[0].display(), list_names(&differing));
                let cause = format!(
                    "its columns differ from those of {first} in {differing}; --select picks those that all files have"
                );
                return Err(Problem::Unsuitable(cause).in_file(path));
            }
        }
        if let Some((own, first)) =
            part.interval.zip(interval).filter(|(own, first)| (own / first - 1.0).abs() > INTERVAL_TOLERANCE)
        {
            warnings.push(format!(
                "{} is sampled every {own}, and an earlier file every {first}; lags count rows",
                path.display()
            ));
        }
        warnings.extend(part.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
        trial_starts.extend(part.trial_starts.iter().map(|row| rows + row));
        jumps.extend(part.jumps.iter().map(|row| rows + row));
        rows += part.rows();
        limits::ROWS
            .check(rows)
            .and_then(|rows| limits::VALUES.check(rows * names.len()))
            .map_err(|over| over.in_file(path))?;
    }
    let mut values = memory::with_capacity(rows * names.len()).map_err(|lack| lack.in_file(&paths[paths.len() - 1]))?;
    for name in &names {
        parts.iter().for_each(|part| values.extend(part.position(name).map_or(&[][..], |at| part.column(at))));
    }
    Ok(Series { values: Matrix::from_vec(rows, names.len(), values), names, trial_starts, jumps, interval, warnings })
}
