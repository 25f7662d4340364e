//! The first stage of an analysis, which looks at each variable of the nodes.

use super::constants::CONSTANTS;
use super::cycles::{self, Periodogram};
use super::evoked;
use super::trace::Trace;
use super::trends::Trend;
use super::verdict::{Signs, Verdict};
use super::wild::Jumps;
use reslink_common::Recording;
use reslink_tasks::{Cost, Fault, Parts, Stage};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

const CELLS_PER_TASK: usize = 30_000;
const LONG_ROWS: usize = 500_000;
const SECONDS_PER_CELL: f64 = 5e-8;
const BYTES_PER_ROW: usize = 130;

/// A variable of a long recording is two tasks. The trend is looked for at once, and again only if a cycle or a response
/// has to be taken out first.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Trend,
    Rest,
}

pub(crate) struct Survey {
    /// Its gaps are not filled.
    recording: Arc<Recording>,
    periodogram: OnceLock<Option<Periodogram>>,
}

impl Survey {
    pub fn new(recording: Arc<Recording>) -> Self {
        Self { recording, periodogram: OnceLock::new() }
    }

    fn periodogram(&self) -> Option<&Periodogram> {
        self.periodogram.get_or_init(|| Periodogram::new(&self.recording.segments)).as_ref()
    }

    fn variable_count(&self) -> usize {
        self.recording.covariates().start
    }

    fn variables_per_task(&self) -> usize {
        CELLS_PER_TASK.div_ceil(self.recording.rows())
    }

    fn halves(&self) -> &[Option<Half>] {
        if self.recording.rows() > LONG_ROWS { &[Some(Half::Rest), Some(Half::Trend)] } else { &[None] }
    }

    fn variables(&self, task: usize) -> Range<usize> {
        let task = task / self.halves().len();
        task * self.variables_per_task()..self.variable_count().min((task + 1) * self.variables_per_task())
    }

    /// Whatever is found is taken out before the next search, which it would mislead.
    fn examine(&self, variable: usize, half: Option<Half>) -> Signs {
        let (mut column, segments) = (self.recording.column(variable).to_vec(), &self.recording.segments);
        let (jumps, count) = (Jumps::find(&column, segments), self.variable_count() as f64);
        jumps.wild.iter().for_each(|&row| column[row] = f64::NAN);
        let Some(mut trace) = Trace::new(&column, segments) else { return Signs { jumps, ..Signs::default() } };
        drop(column);
        let trend = |trace: &Trace| Some(Trend::find(trace, &jumps.resets, CONSTANTS.finding_level / count));
        if half == Some(Half::Trend) {
            return Signs { trend: trend(&trace), ..Signs::default() };
        }
        let lines = self.periodogram().map(|all| all.lines(&trace, CONSTANTS.line_level / count)).unwrap_or_default();
        cycles::remove(&mut trace, &Vec::from_iter(lines.iter().filter(|line| !line.own).map(|line| line.frequency)));
        let evoked = evoked::is_shown(&trace, CONSTANTS.finding_level / count);
        if evoked {
            evoked::remove(&mut trace);
        }
        let is_wanted = half.is_none() || evoked || lines.iter().any(|line| !line.own);
        Signs { trend: is_wanted.then(|| trend(&trace)).flatten(), jumps, lines, evoked }
    }
}

impl Stage for Survey {
    type Part = Vec<Signs>;
    type Output = Verdict;

    fn task_count(&self) -> usize {
        self.variable_count().div_ceil(self.variables_per_task()) * self.halves().len()
    }

    fn cost(&self, task: usize) -> Cost {
        let rows = self.recording.rows();
        Cost {
            seconds: (self.variables(task).len() * rows) as f64 * SECONDS_PER_CELL / self.halves().len() as f64,
            bytes: (rows * BYTES_PER_ROW) as u64,
        }
    }

    fn run(&self, task: usize) -> Result<Vec<Signs>, Fault> {
        Ok(self
            .variables(task)
            .map(|variable| self.examine(variable, self.halves()[task % self.halves().len()]))
            .collect())
    }

    fn combine(&self, parts: Parts<Vec<Signs>>) -> Result<Verdict, Fault> {
        let (mut signs, mut all) = (parts.all()?.into_iter().flatten(), Vec::new());
        while let Some(own) = signs.next() {
            let apart = (self.halves().len() > 1).then(|| signs.next()?.trend).flatten();
            all.push(Signs { trend: own.trend.or(apart), ..own });
        }
        Ok(Verdict::new(&all, self.periodogram()))
    }
}
