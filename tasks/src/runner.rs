use crate::demand::Demand;
use crate::fault::Fault;
use crate::observer::Observer;
use crate::plan::Tasks;
use crate::results::Results;
use std::sync::mpsc::Receiver;

/// What computes tasks: threads, or workers.
pub trait Runner {
    /// Starts on some tasks of a stage, in the place of any earlier ones.
    fn start(&mut self, batch: Batch, observer: &dyn Observer) -> Result<Receiver<Event>, Fault>;

    /// Gives the results of each stage but the last, in turn, also if none of its tasks had to run.
    fn stage_finished(&mut self, _results: &Results) -> Result<(), Fault> {
        Ok(())
    }

    /// Starts no more tasks. The events end once the running ones are in.
    fn drain(&mut self);

    /// Called now and then. Returns what holds the tasks up.
    fn tend(&mut self, _observer: &dyn Observer) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// No more tasks will ever come.
    fn dismiss(&mut self) {}
}

pub struct Batch<'a> {
    pub tasks: &'a Tasks,
    pub demand: &'a Demand,
    /// The tasks to run.
    pub missing: Vec<u32>,
}

/// What a runner tells the collector.
pub enum Event {
    Finished { task: u32, result: Vec<u8> },
    Stopped(Stop),
}

/// Why no more results will come.
#[derive(Debug)]
pub enum Stop {
    /// A task failed, and always will.
    Failed(Fault),
    /// A task keeps killing its workers. Others may fare better.
    GaveUp(Fault),
    /// Nothing is computing any longer.
    Drained,
}
