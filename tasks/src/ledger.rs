//! The results of one stage so far, and which of them the journal has.

use crate::demand::Cost;
use crate::error::Result;
use crate::journal::Journal;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How much work the loss of the machine can cost. A run that is shorter never waits for the disk.
const SYNC_PERIOD: Duration = Duration::from_secs(5);
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// A number of tasks, and their estimated cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amount {
    pub tasks: usize,
    pub seconds: f64,
}

impl Amount {
    pub fn of(costs: &[Cost]) -> Self {
        Self { tasks: costs.len(), seconds: costs.iter().map(|cost| cost.seconds).sum() }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { tasks: self.tasks + other.tasks, seconds: self.seconds + other.seconds }
    }
}

pub(crate) struct Ledger {
    stage: usize,
    costs: Arc<[Cost]>,
    /// The tasks to collect: all of the stage's, or those of one shard.
    tasks: Range<usize>,
    results: Vec<Option<Vec<u8>>>,
    pub whole: Amount,
    pub done: Amount,
    /// Tasks whose results may not be on disk. The first `appended` of them are in the journal's file.
    unsynced: Vec<u32>,
    appended: usize,
    last_attempt: Instant,
    /// Why the journal cannot be written. Results are then kept in memory, and written once it can.
    pub trouble: Option<String>,
}

impl Ledger {
    pub fn new(stage: usize, costs: Arc<[Cost]>, tasks: Range<usize>) -> Self {
        Self {
            results: vec![None; tasks.len()],
            whole: Amount::of(&costs[tasks.clone()]),
            done: Amount::default(),
            unsynced: Vec::new(),
            appended: 0,
            last_attempt: Instant::now(),
            trouble: None,
            stage,
            costs,
            tasks,
        }
    }

    /// Takes the results that `journal` holds. Returns warnings.
    pub fn replay(&mut self, journal: &Journal, own_part: bool) -> Result<Vec<String>> {
        journal.replay(self.stage, own_part, |task, result| _ = self.enter(task, result.to_vec()))
    }

    /// Takes a result that has just been computed.
    pub fn add(&mut self, task: u32, result: Vec<u8>) {
        if self.enter(task, result) {
            self.unsynced.push(task);
        }
    }

    pub fn missing(&self) -> Vec<u32> {
        let numbered = (self.tasks.start as u32..).zip(&self.results);
        numbered.filter_map(|(task, result)| result.is_none().then_some(task)).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.done.tasks == self.whole.tasks
    }

    /// Writes what is new, and syncs when that is due. A failure is kept as `trouble`: stopping would lose more.
    pub fn keep_up(&mut self, journal: &mut Journal) {
        let waited = self.last_attempt.elapsed();
        let _ = match self.trouble {
            None => self.write(journal, waited >= SYNC_PERIOD),
            Some(_) if waited >= RETRY_PERIOD => self.write(journal, true),
            Some(_) => Ok(()),
        };
    }

    /// Puts every result so far safely on disk.
    pub fn save(&mut self, journal: &mut Journal) -> Result<()> {
        self.write(journal, true)
    }

    /// The results in task order. The ledger must be complete.
    pub fn into_results(self) -> Vec<Vec<u8>> {
        self.results.into_iter().flatten().collect()
    }

    /// Whether the result is wanted and new.
    fn enter(&mut self, task: u32, result: Vec<u8>) -> bool {
        let place = (task as usize).checked_sub(self.tasks.start).and_then(|place| self.results.get_mut(place));
        let Some(place @ None) = place else { return false };
        *place = Some(result);
        self.done = self.done.plus(Amount { tasks: 1, seconds: self.costs[task as usize].seconds });
        true
    }

    fn write(&mut self, journal: &mut Journal, sync: bool) -> Result<()> {
        if self.unsynced.is_empty() {
            return Ok(());
        }
        let record = |&task: &u32| Some((task, self.results[task as usize - self.tasks.start].as_deref()?));
        let fresh = &self.unsynced[self.appended..];
        let appended =
            if fresh.is_empty() { Ok(()) } else { journal.append(self.stage, fresh.iter().filter_map(record)) };
        let written = appended.and_then(|()| if sync { journal.sync() } else { Ok(()) });
        if sync || written.is_err() {
            self.last_attempt = Instant::now();
        }
        if sync && written.is_ok() {
            self.unsynced.clear();
        }
        // A network file system may report a failed write only at the sync, so all since the last is written again.
        self.appended = if written.is_ok() { self.unsynced.len() } else { 0 };
        self.trouble = written.as_ref().err().map(ToString::to_string);
        written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_outlast_a_journal_that_cannot_be_written() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("journal");
        let mut journal = Journal::new(&folder, &["job".to_owned()], "build");
        let new = || Ledger::new(0, vec![Cost { seconds: 1.0, bytes: 0 }; 6].into(), 2..6);
        let mut ledger = new();
        std::fs::write(&folder, "in the way").unwrap();
        [3, 0, 5, 3].into_iter().for_each(|task| ledger.add(task, vec![task as u8]));
        ledger.keep_up(&mut journal);
        assert!(ledger.trouble.is_some() && ledger.save(&mut journal).is_err());
        std::fs::remove_file(&folder).unwrap();
        ledger.save(&mut journal).unwrap();
        assert_eq!(ledger.trouble, None);
        let mut resumed = new();
        resumed.replay(&journal, false).unwrap();
        assert_eq!((resumed.missing(), resumed.done.seconds), (vec![2, 4], 2.0));
        assert_eq!(resumed.into_results(), [[3], [5]]);
    }
}
