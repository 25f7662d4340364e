//! The results of one stage so far, and which of them the journal has.

use crate::demand::Cost;
use crate::error::Result;
use crate::journal::{Journal, Place};
use crate::results::{Kept, Results};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How much work the loss of the machine can cost. A run that is shorter never waits for the disk.
const SYNC_PERIOD: Duration = Duration::from_secs(5);
/// Of results in memory. Further ones are dropped as soon as they are safely in the journal.
const HELD_BYTES: usize = 64 << 20;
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
    results: Vec<Option<Kept>>,
    /// How many more bytes of them may stay in memory.
    room: usize,
    pub whole: Amount,
    pub done: Amount,
    /// Tasks whose results may not be on disk. The first of them have been `appended` to the journal's file.
    unsynced: Vec<u32>,
    appended: Vec<Place>,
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
            appended: Vec::new(),
            room: HELD_BYTES,
            last_attempt: Instant::now(),
            trouble: None,
            stage,
            costs,
            tasks,
        }
    }

    /// Takes the results that `journal` holds. Returns warnings.
    pub fn replay(&mut self, journal: &Journal, own_part: bool) -> Result<Vec<String>> {
        journal.replay(self.stage, own_part, |task, result, place| {
            if self.enter(task, result) {
                self.settle(task, place);
            }
        })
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
    pub fn into_results(self) -> Results {
        Results(self.results.into_iter().flatten().collect())
    }

    /// Whether the result is wanted and new.
    fn enter(&mut self, task: u32, result: Vec<u8>) -> bool {
        let place = (task as usize).checked_sub(self.tasks.start).and_then(|place| self.results.get_mut(place));
        let Some(place @ None) = place else { return false };
        *place = Some(Kept::InMemory(result));
        self.done = self.done.plus(Amount { tasks: 1, seconds: self.costs[task as usize].seconds });
        true
    }

    /// The result lies safely at `place`.
    fn settle(&mut self, task: u32, place: Place) {
        match self.room.checked_sub(place.length) {
            Some(room) => self.room = room,
            None => self.results[task as usize - self.tasks.start] = Some(Kept::InJournal(place)),
        }
    }

    fn write(&mut self, journal: &mut Journal, sync: bool) -> Result<()> {
        if self.unsynced.is_empty() {
            return Ok(());
        }
        let record = |&task: &u32| match &self.results[task as usize - self.tasks.start] {
            Some(Kept::InMemory(result)) => Some((task, &result[..])),
            _ => None,
        };
        let fresh = &self.unsynced[self.appended.len()..];
        let appended =
            if fresh.is_empty() { Ok(Vec::new()) } else { journal.append(self.stage, fresh.iter().filter_map(record)) };
        let written = appended
            .map(|places| self.appended.extend(places))
            .and_then(|()| if sync { journal.sync() } else { Ok(()) });
        if sync || written.is_err() {
            self.last_attempt = Instant::now();
            // A network file system may report a failed write only at the sync, so all since the last is written again.
            let places = std::mem::take(&mut self.appended);
            if written.is_ok() {
                std::mem::take(&mut self.unsynced)
                    .into_iter()
                    .zip(places)
                    .for_each(|(task, place)| self.settle(task, place));
            }
        }
        self.trouble = written.as_ref().err().map(ToString::to_string);
        written
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Parts;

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
        assert_eq!(Parts::<u8>::new(resumed.into_results()).all(), Ok(vec![3, 5]));
    }

    #[test]
    fn results_beyond_the_room_are_read_from_the_journal() {
        let scratch = tempfile::tempdir().unwrap();
        let mut journal = Journal::new(scratch.path(), &["job".to_owned()], "build");
        let new = || Ledger { room: 3, ..Ledger::new(0, vec![Cost::default(); 4].into(), 0..4) };
        let (mut ledger, mut resumed) = (new(), new());
        for task in [2, 0, 3, 1] {
            ledger.add(task, vec![task as u8, 7]);
            ledger.keep_up(&mut journal);
        }
        let held =
            |ledger: &Ledger| ledger.results.iter().filter(|kept| matches!(kept, Some(Kept::InMemory(_)))).count();
        assert_eq!(held(&ledger), 4, "none is synced yet");
        ledger.save(&mut journal).unwrap();
        resumed.replay(&journal, false).unwrap();
        assert_eq!([held(&ledger), held(&resumed)], [1, 1]);

        let [own, resumed] = [ledger, resumed].map(|ledger| Parts::<[u8; 2]>::new(ledger.into_results()));
        assert!((0..4).all(|task| [own.get(task), resumed.get(task)] == [Ok([task as u8, 7]), Ok([task as u8, 7])]));
        let segment = std::fs::read_dir(scratch.path()).unwrap().next().unwrap().unwrap().path();
        let mut bytes = std::fs::read(&segment).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&segment, bytes).unwrap();
        assert!(resumed.get(1).is_err_and(|fault| fault.message.contains("damaged")));
        std::fs::remove_file(segment).unwrap();
        assert_eq!(own.get(3), Ok([3, 7]), "a run keeps what it wrote itself");
    }
}
