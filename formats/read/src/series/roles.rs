//! Decides what each column is: a variable, the time, the trial, or nothing that is used.

use super::clock::{Clock, runs};
use super::columns::{Columns, is_label};
use super::options::SeriesOptions;
use super::select::{position, select};
use crate::error::{Problem, quote};
use crate::table::key;
use reslink_common::list_names;
use std::collections::HashSet;

const TRIAL: [&str; 7] = ["trial", "trials", "trialid", "trialno", "trialnum", "trialnumber", "trialindex"];
/// These could be variables too, so they mark trials only if each value fills one block of rows.
const LIKE_TRIAL: [&str; 8] = ["subject", "subjectid", "session", "run", "replicate", "experiment", "episode", "epoch"];
const TIME: [&str; 14] = [
    "time",
    "times",
    "timems",
    "timesec",
    "timeseconds",
    "timemin",
    "timeh",
    "timestamp",
    "timestamps",
    "timepoint",
    "timestep",
    "date",
    "datetime",
    "seconds",
];
/// These could be variables too, so they count only if they rise.
const LIKE_TIME: [&str; 8] = ["t", "ts", "tms", "sec", "ms", "hour", "day", "year"];
const INDEX: [&str; 8] = ["", "unnamed0", "index", "idx", "frame", "sample", "step", "row"];

#[derive(Default)]
pub(super) struct Roles {
    pub variables: Vec<usize>,
    /// The column of times, and what it says.
    pub clock: Option<(usize, Clock)>,
    /// Rows at which a column of trials changes.
    pub trial_starts: Option<Vec<usize>>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Roles {
    pub fn assign(columns: &mut Columns, names: &[String], options: &SeriesOptions) -> Result<Self, Problem> {
        let selected = select(names, &options.select)?;
        // A column that is asked for by name is a variable, whatever it looks like.
        let asked: HashSet<usize> =
            selected.iter().flatten().filter(|pick| pick.by_name).map(|pick| pick.column).collect();
        let mut open: Vec<usize> = (0..names.len()).filter(|column| !asked.contains(column)).collect();
        let mut roles = Self::default();
        roles.find_trials(columns, names, &mut open, options.trial_column.as_deref())?;
        // A covariate such as the hour or a dose may look like a clock, but is one only if it is called so.
        let covariates =
            Vec::from_iter(select(names, &options.covariates)?.into_iter().flatten().map(|pick| pick.column));
        let is_time = |name: &String| TIME.contains(&key(name).as_str()) || options.time_column.as_ref() == Some(name);
        open.retain(|column| !covariates.contains(column) || is_time(&names[*column]));
        roles.find_clock(columns, names, &mut open, options.time_column.as_deref())?;

        let open: HashSet<usize> = open.into_iter().collect();
        let mut wanted: Vec<usize> = selected
            .map_or_else(|| (0..names.len()).collect(), |picks| Vec::from_iter(picks.iter().map(|pick| pick.column)));
        wanted.retain(|column| !covariates.contains(column));
        let (mut textual, mut empty) = (Vec::new(), Vec::new());
        for column in wanted.into_iter().filter(|column| open.contains(column) || asked.contains(column)) {
            let has_numbers = columns.column(column).iter().any(|value| value.is_finite());
            let by_name = asked.contains(&column);
            if by_name && let Some(false_date) = columns.false_dates.remove(&column) {
                return Err(false_date);
            }
            match columns.strays.remove(&column) {
                Some(stray) if has_numbers || by_name => return Err(stray),
                Some(_) => textual.push(quote(&names[column])),
                None if columns.dated.contains(&column) && !by_name => textual.push(quote(&names[column])),
                None if has_numbers && names[column].is_empty() => {
                    return Err(Problem::unsuitable(format!(
                        "column {} has no name; name it, or leave it out with --select",
                        column + 1
                    )));
                }
                None if has_numbers => roles.variables.push(column),
                None if names[column].is_empty() => {}
                None => empty.push(quote(&names[column])),
            }
        }
        if !textual.is_empty() {
            let names = list_names(&textual);
            roles
                .warnings
                .push(format!("columns of text are left out (--trial-column takes one as the trial): {names}"));
        }
        if !empty.is_empty() {
            roles.warnings.push(format!("columns without values are left out: {}", list_names(&empty)));
        }
        if roles.variables.is_empty() {
            return Err(Problem::unsuitable("no column holds a variable"));
        }
        for column in covariates {
            // Text among numbers is likelier a mistake than a label.
            let has_numbers = columns.column(column).iter().any(|value| value.is_finite());
            if let Some(stray) = columns.strays.remove(&column).filter(|_| has_numbers) {
                return Err(stray);
            }
            roles.variables.push(column);
        }
        Ok(roles)
    }

    fn find_trials(
        &mut self,
        columns: &Columns,
        names: &[String],
        open: &mut Vec<usize>,
        chosen: Option<&str>,
    ) -> Result<(), Problem> {
        let marks_trials = |column: &usize| {
            let (key, values) = (key(&names[*column]), columns.column(*column));
            TRIAL.contains(&key.as_str()) || (LIKE_TRIAL.contains(&key.as_str()) && is_in_blocks(values))
        };
        let found: Vec<usize> = match chosen {
            Some("none") => Vec::new(),
            Some(name) => vec![position(names, name)?],
            None => open.iter().copied().filter(marks_trials).collect(),
        };
        open.retain(|column| !found.contains(column));
        for column in found {
            let (name, starts) = (quote(&names[column]), changes(columns.column(column)));
            if 2 * starts.len() > columns.values.nrows().max(2) {
                let cause = format!("{name} changes on most rows; sort the rows by trial, or give --trial-column none");
                return Err(Problem::Unsuitable(cause));
            }
            if chosen.is_none() && !TRIAL.contains(&key(&names[column]).as_str()) {
                self.warnings
                    .push(format!("{name} is taken to mark trials; if it is a variable, give --trial-column none"));
            }
            self.notes.push(format!("{name} marks the trials"));
            self.trial_starts.get_or_insert_default().extend(starts);
        }
        Ok(())
    }

    fn find_clock(
        &mut self,
        columns: &mut Columns,
        names: &[String],
        open: &mut Vec<usize>,
        chosen: Option<&str>,
    ) -> Result<(), Problem> {
        let chosen = match chosen {
            Some("none") => return Ok(()),
            name => name.map(|name| position(names, name)).transpose()?,
        };
        let first = open.first().copied();
        // A column of times is preferred to a row count, and either to a column that only looks like one.
        let mut clocks = Vec::new();
        for column in std::mem::take(open) {
            if chosen.is_none_or(|chosen| chosen == column)
                && let Some(false_date) = columns.false_dates.remove(&column)
            {
                return Err(false_date);
            }
            let (times, key, name) = (columns.column(column), key(&names[column]), quote(&names[column]));
            let is_time = chosen == Some(column) || TIME.contains(&key.as_str()) || columns.dated.contains(&column);
            let is_index = INDEX.contains(&key.as_str()) && (!key.is_empty() || (column == 0 && names[0].is_empty()));
            // `T` may be a temperature that climbs, but then it does not climb evenly.
            let is_like_time = LIKE_TIME.contains(&key.as_str()) && names[column] != "T";
            let clock = Clock::read(times);
            let looks_like_one = |clock: &Clock| {
                (Some(column) == first || clock.restarts.is_empty()) && clock.is_exact(times, Some(column) == first)
            };
            let rank = match &clock {
                Some(_) if chosen == Some(column) => 0,
                Some(_) if is_time => 1,
                Some(clock) if is_like_time && 4 * clock.jumps.len() < times.len() => 1,
                Some(clock) if is_index && 4 * clock.jumps.len() < times.len() => 2,
                Some(clock) if chosen.is_none() && looks_like_one(clock) => {
                    self.warnings.push(format!("column {name} rises in equal steps, so it is taken as the time; if it is a variable, give --time-column none"));
                    3
                }
                None if (is_time || is_like_time && Some(column) == first) && runs(times, -1.0) => {
                    return Err(Problem::unsuitable(format!(
                        "the times in {name} run backwards; sort the rows from first to last"
                    )));
                }
                _ if is_time || (is_index && column == 0) => {
                    if times.iter().any(|&time| time.is_finite() || (is_time && is_label(time))) {
                        self.warnings.push(format!(
                            "{name} is left out, and does not read as rising times; rows are taken as evenly spaced"
                        ));
                    }
                    continue;
                }
                _ => {
                    open.push(column);
                    continue;
                }
            };
            if let Some(stray) = columns.strays.remove(&column) {
                return Err(stray);
            }
            clocks.extend(clock.map(|clock| (rank, column, clock)));
        }
        clocks.sort_by_key(|&(rank, ..)| rank);
        for (order, (_, column, _)) in clocks.iter().enumerate() {
            let name =
                if names[*column].is_empty() { format!("column {}", column + 1) } else { quote(&names[*column]) };
            self.notes
                .push(format!("{name} {}", if order == 0 { "is the time" } else { "counts rows, and is left out" }));
        }
        self.clock = clocks.into_iter().next().map(|(_, column, clock)| (column, clock));
        Ok(())
    }
}

/// The rows at which a new value begins. An empty cell continues the one above, as merged cells do.
fn changes(values: &[f64]) -> Vec<usize> {
    let known = || values.iter().enumerate().filter(|&(_, &value)| value.is_finite() || is_label(value));
    let pairs = known().zip(known().skip(1));
    pairs.filter(|((_, before), (_, value))| before.to_bits() != value.to_bits()).map(|(_, (row, _))| row).collect()
}

fn is_in_blocks(values: &[f64]) -> bool {
    let starts = changes(values);
    let mut seen = HashSet::new();
    2 * starts.len() < values.len() && [0].iter().chain(&starts).all(|&row| seen.insert(values[row].to_bits()))
}
