//! Decides what each column is: a variable, the time, the trial, or nothing that is used.

use super::clock::{Clock, is_unix_time};
use super::columns::Columns;
use super::labels::is_label;
use super::options::SeriesOptions;
use super::select::{Picks, position};
use super::{long, words};
use crate::error::{Problem, quote};
use reslink_common::list_names;
use std::collections::HashSet;

#[derive(Default)]
pub(super) struct Roles {
    /// The covariates come last.
    pub variables: Vec<usize>,
    /// The columns that keep time, the best first.
    pub clocks: Vec<(Rank, usize, Clock)>,
    /// Rows at which a column of trials changes.
    pub trial_starts: Option<Vec<usize>>,
    /// The columns that have no role yet.
    open: Vec<usize>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Why a column is taken for a clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Chosen,
    Time,
    Count,
    LooksLikeOne,
}

impl Roles {
    pub fn assign(columns: &mut Columns, options: &SeriesOptions) -> Result<Self, Problem> {
        let picks = Picks::of(columns, options)?;
        let is_open = |column: &usize| !picks.is_named(*column) && !columns.date_parts.contains(column);
        let mut roles = Self { open: (0..columns.names.len()).filter(is_open).collect(), ..Self::default() };
        let given = |option: &Option<String>| option.clone().filter(|name| !columns.served.contains(name));
        let (trial, time) = (given(&options.trial_column), given(&options.time_column));
        roles.find_trials(columns, trial.as_deref(), &picks)?;
        // A covariate such as the hour or a dose may look like a clock, but is one only if it is called so.
        let is_time = |name: &String| words::is_time(name) || time.as_ref() == Some(name);
        roles.open.retain(|column| !picks.covariates.contains(column) || is_time(&columns.names[*column]));
        roles.find_clocks(columns, time.as_deref())?;
        let units = if trial.is_none() { roles.find_units(columns) } else { None };
        roles.open.retain(|column| !columns.index.contains(column));
        roles.find_variables(columns, &picks, options.partial)?;
        if let (Some(unit), [value], Some((_, time, _))) = (units, &roles.variables[..], roles.clocks.first()) {
            return Err(long::advice(&columns.names, [*time, unit, *value]));
        }
        for &column in &picks.covariates {
            // Text among numbers is likelier a mistake than a label.
            let has_numbers = columns.column(column).iter().any(|value| value.is_finite());
            if let Some(stray) = columns.strays.remove(&column).filter(|_| has_numbers) {
                return Err(stray);
            }
            roles.variables.push(column);
        }
        if roles.variables.len() == picks.covariates.len() && !options.partial {
            return Err(Problem::unsuitable("no column holds a variable"));
        }
        Ok(roles)
    }

    /// An empty column of a `partial` table may have values in another.
    fn find_variables(&mut self, columns: &mut Columns, picks: &Picks, partial: bool) -> Result<(), Problem> {
        let open: HashSet<usize> = self.open.iter().copied().collect();
        let (mut textual, mut empty) = (Vec::new(), Vec::new());
        for &column in picks.wanted.iter().filter(|&column| open.contains(column) || picks.is_named(*column)) {
            let has_numbers = columns.column(column).iter().any(|value| value.is_finite());
            let (name, by_name) = (&columns.names[column], picks.is_named(column));
            if by_name && let Some(false_date) = columns.false_dates.remove(&column) {
                return Err(false_date);
            }
            match columns.strays.remove(&column) {
                Some(stray) if has_numbers || by_name => return Err(stray),
                Some(_) => textual.push(column),
                None if columns.dated.contains(&column) && !by_name => textual.push(column),
                None if has_numbers && name.is_empty() => {
                    return Err(Problem::unsuitable(format!(
                        "column {} has no name; name it, or leave it out with --select",
                        column + 1
                    )));
                }
                None if has_numbers => self.variables.push(column),
                None if name.is_empty() => {}
                None if partial => self.variables.push(column),
                None => empty.push(column),
            }
        }
        let listed = |found: &[usize]| list_names(&Vec::from_iter(found.iter().map(|&column| columns.title(column))));
        if !textual.is_empty() {
            let remedy = match textual[0] == 0 && self.clocks.is_empty() && columns.names_its_rows() {
                true => "if the first names the variables, give --transpose",
                false => "--trial-column takes one as the trial",
            };
            self.warnings.push(format!("columns of text are left out ({remedy}): {}", listed(&textual)));
        }
        self.warnings
            .extend((!empty.is_empty()).then(|| format!("columns without values are left out: {}", listed(&empty))));
        Ok(())
    }

    fn find_trials(&mut self, columns: &Columns, chosen: Option<&str>, picks: &Picks) -> Result<(), Problem> {
        let names = &columns.names;
        let marks_trials = |&column: &usize| {
            let (name, values) = (&names[column], columns.column(column));
            match columns.index.contains(&column) {
                in_index if words::is_trial(name) => in_index || !columns.declared,
                // The levels of an index go from the outermost to the time.
                true if words::is_time(name) || words::is_like_time(name) || columns.dated.contains(&column) => false,
                true => {
                    is_in_blocks(values)
                        || (columns.index.last() > Some(&column) && 2 * changes(values).len() < values.len())
                }
                false => !columns.declared && words::may_be_trial(name) && is_in_blocks(values),
            }
        };
        let found: Vec<usize> = match chosen {
            Some("none") => Vec::new(),
            Some(name) => vec![position(names, name)?],
            None => self.open.iter().copied().filter(marks_trials).collect(),
        };
        for column in found {
            let starts = changes(columns.column(column));
            if 2 * starts.len() > columns.values.nrows().max(2) {
                let name = quote(&names[column]);
                let cause = format!("{name} changes on most rows; sort the rows by trial, or give --trial-column none");
                return Err(Problem::Unsuitable(cause));
            }
            let is_guess = chosen.is_none() && !words::is_trial(&names[column]) && !picks.covariates.contains(&column);
            self.mark_trials(columns, column, starts, is_guess);
        }
        Ok(())
    }

    fn mark_trials(&mut self, columns: &Columns, column: usize, starts: Vec<usize>, is_guess: bool) {
        let name = columns.title(column);
        if is_guess && !columns.index.contains(&column) {
            self.warnings
                .push(format!("{name} is taken to mark trials; if it is a variable, give --trial-column none"));
        }
        self.notes.push(format!("{name} marks the trials"));
        self.trial_starts.get_or_insert_default().extend(starts);
        self.open.retain(|&other| other != column);
    }

    /// Whatever its name, a column marks the units of a panel if it changes only where the time starts again. Returns
    /// the one that changes most, unless something else marks trials.
    fn find_units(&mut self, columns: &Columns) -> Option<usize> {
        let (_, _, clock) =
            self.clocks.first().filter(|(.., clock)| !clock.restarts.is_empty() && !columns.declared)?;
        let breaks: HashSet<usize> = clock.restarts.iter().chain(&clock.jumps).copied().collect();
        let is_steady = |&column: &usize| changes_lazily(columns.column(column)).all(|row| breaks.contains(&row));
        let units = self.open.iter().copied().filter(is_steady).map(|column| (changes(columns.column(column)), column));
        let is_marked = self.trial_starts.is_some() || !columns.trial_starts.is_empty();
        let units = Vec::from_iter(units.filter(|(starts, _)| !starts.is_empty() && !is_marked));
        let finest = units.iter().max_by_key(|(starts, _)| starts.len()).map(|(_, column)| *column);
        let restarts = clock.restarts.clone();
        units
            .into_iter()
            .for_each(|(starts, column)| self.mark_trials(columns, column, [starts, restarts.clone()].concat(), true));
        finest
    }

    fn find_clocks(&mut self, columns: &mut Columns, chosen: Option<&str>) -> Result<(), Problem> {
        let chosen = match chosen {
            Some("none") => return Ok(()),
            name => name.map(|name| position(&columns.names, name)).transpose()?,
        };
        let first = self.open.first().copied();
        for column in std::mem::take(&mut self.open) {
            if columns.declared && !columns.index.contains(&column) && chosen != Some(column) {
                self.open.push(column);
                continue;
            }
            if chosen.is_none_or(|chosen| chosen == column)
                && let Some(false_date) = columns.false_dates.remove(&column)
            {
                return Err(false_date);
            }
            let (times, heading, name) = (columns.column(column), &columns.names[column], columns.title(column));
            let is_time = chosen == Some(column) || words::is_time(heading) || columns.dated.contains(&column);
            let in_index = columns.index.contains(&column);
            let is_count = words::is_count(heading) || (column == 0 && heading.is_empty());
            let clock = Clock::read(times);
            let is_steady = |clock: &Clock| 4 * clock.jumps.len() < times.len();
            // A variable may climb, but it does not start again from the very same value.
            let starts_alike = |clock: &Clock| clock.restarts.iter().all(|&row| times[row] == times[0]);
            let looks_like_one = |clock: &Clock| {
                (Some(column) == first || clock.restarts.is_empty()) && clock.is_exact(times, Some(column) == first)
            };
            let rank = match &clock {
                Some(_) if chosen == Some(column) => Rank::Chosen,
                Some(_) if is_time => Rank::Time,
                Some(clock) if words::is_like_time(heading) && (is_steady(clock) || starts_alike(clock)) => Rank::Time,
                Some(clock) if in_index || (is_count && is_steady(clock)) => Rank::Count,
                _ if chosen.is_none() && words::may_be_stamp(heading) && is_unix_time(times) => {
                    self.warnings
                        .push(format!("{name} is taken as a Unix time; if it is a variable, give --time-column none"));
                    Rank::Time
                }
                Some(clock) if chosen.is_none() && looks_like_one(clock) => {
                    self.warnings.push(format!("{name} rises in equal steps, so it is taken as the time; if it is a variable, give --time-column none"));
                    Rank::LooksLikeOne
                }
                _ if is_time || in_index || (is_count && column == 0 && !columns.names_its_rows()) => {
                    if times.iter().any(|&time| time.is_finite() || (is_time && is_label(time))) {
                        self.warnings.push(format!(
                            "{name} is left out, and does not read as rising times; rows are taken as evenly spaced"
                        ));
                    }
                    continue;
                }
                _ => {
                    self.open.push(column);
                    continue;
                }
            };
            if let Some(stray) = columns.strays.remove(&column) {
                return Err(stray);
            }
            self.clocks.extend(clock.map(|clock| (rank, column, clock)));
        }
        self.clocks.sort_by_key(|&(rank, ..)| rank);
        for (order, (rank, column, clock)) in self.clocks.iter().enumerate() {
            let role = if order == 0 && (*rank != Rank::Count || clock.interval != 1.0) {
                "is the time"
            } else {
                "counts rows, and is left out"
            };
            let is_plain_index = *rank == Rank::Count && clock.interval == 1.0 && columns.index.contains(column);
            self.notes.extend((!is_plain_index).then(|| format!("{} {role}", columns.title(*column))));
        }
        Ok(())
    }
}

/// The rows at which a new value begins. An empty cell continues the one above, as merged cells do.
pub(super) fn changes(values: &[f64]) -> Vec<usize> {
    changes_lazily(values).collect()
}

fn changes_lazily(values: &[f64]) -> impl Iterator<Item = usize> {
    let known = || values.iter().enumerate().filter(|&(_, &value)| value.is_finite() || is_label(value));
    let pairs = known().zip(known().skip(1));
    pairs.filter(|((_, before), (_, value))| before.to_bits() != value.to_bits()).map(|(_, (row, _))| row)
}

fn is_in_blocks(values: &[f64]) -> bool {
    let starts = changes(values);
    let mut seen = HashSet::new();
    2 * starts.len() < values.len() && [0].iter().chain(&starts).all(|&row| seen.insert(values[row].to_bits()))
}
