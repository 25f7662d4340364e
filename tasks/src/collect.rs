//! The one loop that waits for results. It journals them, reports progress, and heeds the observer's wishes.

use crate::demand::Demand;
use crate::error::{Error, Result};
use crate::fault::{Fault, FaultKind};
use crate::journal::Journal;
use crate::ledger::{Amount, Ledger};
use crate::observer::{Observer, Standing, Wish};
use crate::plan::{Next, Plan};
use crate::results::Results;
use crate::runner::{Batch, Event, Runner, Stop};
use crate::shards::{self, Shard};
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long running tasks get to finish in a drain. Slurm kills 30 s after its TERM, unless a site changes that.
pub const GRACE: Duration = Duration::from_secs(25);
/// How often to ask the observer.
pub const POLL: Duration = Duration::from_millis(50);
/// While more than `FLOOD` results are due they gather for this long, since waking and writing for each would cost as
/// much as receiving it.
const GATHER: Duration = Duration::from_millis(5);
const FLOOD: usize = 1000;
/// So that a flood of results does not keep the loop from its other duties.
const MOST_AT_ONCE: usize = 10_000;
/// The longest wait for space on a full disk, once a stage is computed.
const LONGEST_DISK_WAIT: Duration = Duration::from_secs(3600);

pub struct Collector<'a> {
    runner: &'a mut dyn Runner,
    observer: &'a dyn Observer,
    /// All are read, and the first is written.
    journals: Vec<Journal>,
    stage: usize,
    /// The stages before and after the present one.
    earlier: Amount,
    later: Amount,
    /// Whether any task has been started.
    started: bool,
}

impl<'a> Collector<'a> {
    /// Results are taken from all `journals`, and new ones go to the first. There may be none.
    pub fn new(runner: &'a mut dyn Runner, observer: &'a dyn Observer, journals: Vec<Journal>) -> Self {
        let (earlier, later) = Default::default();
        Self { runner, observer, journals, stage: 0, earlier, later, started: false }
    }

    /// Computes whatever the journals lack.
    pub fn complete<T: 'static>(self, plan: Plan<T>) -> Result<T> {
        self.through_stages(plan, Self::fill)
    }

    /// Computes nothing, and names the shards whose results the journals lack.
    pub fn merge<T: 'static>(self, plan: Plan<T>, shards: u32) -> Result<T> {
        self.through_stages(plan, |_, ledger, _, demand| match ledger.is_complete() {
            true => Ok(()),
            false => Err(shards::blame(&ledger.missing(), &demand.costs, shards)),
        })
    }

    /// Computes a shard's share of each stage, or `only` of one, counted from 0. What it needs of earlier stages and
    /// does not find, it computes too. Returns the number of tasks in its share.
    pub fn shard<T: 'static>(mut self, mut plan: Plan<T>, shard: Shard, only: Option<usize>) -> Result<usize> {
        let (last, mut share) = (only.unwrap_or(plan.stage_count() - 1), 0);
        loop {
            let demand = plan.demands()?.swap_remove(0);
            let mut ranges = Vec::new();
            // Its own share comes first, since other shards may finish theirs meanwhile.
            ranges.extend((only.is_none() || self.stage == last).then(|| shard.tasks(&demand.costs)));
            share += ranges.iter().map(Range::len).sum::<usize>();
            ranges.extend((self.stage < last).then_some(0..demand.costs.len()));
            let mut results = Results::default();
            for tasks in ranges {
                let mut ledger = self.open(&demand, tasks, self.stage == last)?;
                self.fill(&mut ledger, &plan, &demand)?;
                self.save(&mut ledger)?;
                results = ledger.into_results();
            }
            match (self.stage < last).then(|| self.finish(&plan, results)).transpose()? {
                Some(Next::Stage(rest)) => plan = rest,
                _ => return Ok(share),
            }
        }
    }

    fn through_stages<T: 'static>(
        mut self,
        mut plan: Plan<T>,
        fill: impl Fn(&mut Self, &mut Ledger, &Plan<T>, &Demand) -> Result<()>,
    ) -> Result<T> {
        loop {
            let demands = plan.demands().map_err(|fault| self.abandon(fault))?;
            self.later =
                demands[1..].iter().map(|demand| Amount::of(&demand.costs)).fold(Amount::default(), Amount::plus);
            let mut ledger = self.open(&demands[0], 0..demands[0].costs.len(), false)?;
            fill(&mut self, &mut ledger, &plan, &demands[0])?;
            if plan.stage_count() == 1 {
                self.observer.progress(&self.standing(&ledger, None));
            }
            self.earlier = self.earlier.plus(ledger.whole);
            match self.finish(&plan, ledger.into_results())? {
                Next::Stage(rest) => plan = rest,
                Next::Done(output) => return Ok(output),
            }
        }
    }

    fn open(&self, demand: &Demand, tasks: Range<usize>, own_part: bool) -> Result<Ledger> {
        let mut ledger = Ledger::new(self.stage, demand.costs.clone(), tasks);
        for journal in &self.journals {
            ledger.replay(journal, own_part)?.iter().for_each(|warning| self.observer.warn(warning));
        }
        Ok(ledger)
    }

    fn finish<T: 'static>(&mut self, plan: &Plan<T>, results: Results) -> Result<Next<T>> {
        match plan.stage_count() {
            1 => self.runner.dismiss(),
            _ => self.runner.stage_finished(&results).map_err(|fault| self.abandon(fault))?,
        }
        self.stage += 1;
        plan.finish(results).map_err(|fault| self.abandon(fault))
    }

    /// Returns `Ok` once the ledger is complete.
    fn fill<T: 'static>(&mut self, ledger: &mut Ledger, plan: &Plan<T>, demand: &Demand) -> Result<()> {
        let Standing { tasks, tasks_done, .. } = self.standing(ledger, None);
        if !self.started && tasks_done > 0 && (!ledger.is_complete() || plan.stage_count() == 1) {
            self.observer.note(&format!("Resuming: {tasks_done} of {tasks} tasks are done"));
        }
        if ledger.is_complete() {
            return Ok(());
        }
        match self.observer.wish() {
            Wish::Continue => self.started = true,
            Wish::Drain => return Err(Error::Drained(self.stop_early(ledger))),
            Wish::Stop => return Err(Error::Interrupted(self.stop_early(ledger))),
        }
        let events =
            self.runner.start(Batch { tasks: plan.tasks(), demand, missing: ledger.missing() }, self.observer)?;
        let (mut tended, mut deadline, mut sound) = (None::<Instant>, None, Instant::now());
        while !ledger.is_complete() {
            let draining = match self.observer.wish() {
                Wish::Stop => return Err(Error::Interrupted(self.stop_early(ledger))),
                wish => wish == Wish::Drain,
            };
            if tended.is_none_or(|tended| tended.elapsed() >= POLL) {
                let obstacle = if draining {
                    self.runner.drain();
                    None
                } else {
                    self.runner.tend(self.observer)?
                };
                self.observer.progress(&self.standing(ledger, obstacle));
                tended = Some(Instant::now());
            }
            let late = draining && Instant::now() > *deadline.get_or_insert_with(|| Instant::now() + GRACE);
            let was_sound = ledger.trouble.is_none();
            let taken = if late { Err(Stop::Drained) } else { take_in(ledger, &events) };
            self.journals.iter_mut().take(1).for_each(|journal| ledger.keep_up(journal));
            match taken {
                Err(Stop::Drained) if !ledger.is_complete() => return Err(Error::Drained(self.stop_early(ledger))),
                Ok(()) | Err(Stop::Drained) => {}
                Err(Stop::GaveUp(fault)) => return Err(fault.into()),
                Err(Stop::Failed(fault)) => return Err(self.abandon(fault)),
            }
            match &ledger.trouble {
                None => sound = Instant::now(),
                Some(trouble) if was_sound => {
                    self.observer
                        .warn(&format!("the journal cannot be written, so progress is kept in memory: {trouble}"));
                }
                Some(_) => {}
            }
        }
        // The outcome would not fit on that disk either. Waiting is worth as long as computing again would take.
        self.await_disk(ledger, sound.elapsed().min(LONGEST_DISK_WAIT))
    }

    fn await_disk(&mut self, ledger: &mut Ledger, patience: Duration) -> Result<()> {
        let (began, mut warned) = (Instant::now(), false);
        while ledger.trouble.is_some() && self.save(ledger).is_err() && began.elapsed() < patience {
            if !std::mem::replace(&mut warned, true) {
                self.observer.warn("the tasks are computed, and the job waits for its folder to become writable");
            }
            if self.observer.wish() != Wish::Continue {
                return Err(Error::Interrupted(self.stop_early(ledger)));
            }
            std::thread::sleep(4 * POLL);
        }
        Ok(())
    }

    fn save(&mut self, ledger: &mut Ledger) -> Result<()> {
        self.journals.first_mut().map_or(Ok(()), |journal| ledger.save(journal))
    }

    /// After a bad option or input the user's next command will differ, and this one's progress must not stand in its
    /// way. Any other fault may be the machine's, so the progress stays.
    fn abandon(&mut self, fault: Fault) -> Error {
        self.runner.dismiss();
        if fault.kind != FaultKind::Run {
            self.journals.iter_mut().for_each(Journal::discard);
        }
        fault.into()
    }

    /// Saves the progress, and says how far it goes.
    fn stop_early(&mut self, ledger: &mut Ledger) -> String {
        let standing = self.standing(ledger, None);
        self.observer.progress(&standing);
        let next = match self.save(ledger) {
            Ok(()) if self.journals.is_empty() => String::new(),
            Ok(()) => "; the same command continues the job".to_owned(),
            Err(error) => format!(", of which the latest could not be saved: {error}"),
        };
        format!("after {} of {} tasks{next}", standing.tasks_done, standing.tasks)
    }

    fn standing(&self, ledger: &Ledger, obstacle: Option<String>) -> Standing {
        let (done, whole) = (self.earlier.plus(ledger.done), self.earlier.plus(ledger.whole).plus(self.later));
        let share = if done.tasks == whole.tasks { 1.0 } else { done.seconds / whole.seconds.max(f64::MIN_POSITIVE) };
        let trouble = ledger.trouble.as_ref().map(|trouble| format!("the journal cannot be written: {trouble}"));
        Standing { tasks: whole.tasks, tasks_done: done.tasks, share: share.min(1.0), obstacle: trouble.or(obstacle) }
    }
}

/// Waits briefly for an event, and takes in all that have come.
fn take_in(ledger: &mut Ledger, events: &Receiver<Event>) -> Result<(), Stop> {
    if ledger.whole.tasks - ledger.done.tasks > FLOOD {
        std::thread::sleep(GATHER);
    }
    let first = match events.recv_timeout(POLL) {
        Ok(event) => Some(event),
        Err(RecvTimeoutError::Timeout) => None,
        Err(RecvTimeoutError::Disconnected) => return Err(Stop::Drained),
    };
    for event in first.into_iter().chain(events.try_iter().take(MOST_AT_ONCE)) {
        match event {
            Event::Stopped(stop) => return Err(stop),
            Event::Finished { task, result } => ledger.add(task, result),
        }
    }
    Ok(())
}
