use crate::fault::Fault;
use crate::observer::Observer;
use crate::plan::Tasks;
use crate::results::Results;
use crate::runner::{Batch, Event, Runner, Stop};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};

/// Runs tasks on threads of this process. They are not joined, so that Ctrl-C need not wait for a long task.
pub struct Threads {
    count: usize,
    memory: u64,
    backlog: Option<Arc<Backlog>>,
}

struct Backlog {
    tasks: Tasks,
    missing: Vec<u32>,
    next: AtomicUsize,
}

impl Threads {
    /// Up to `count` tasks run at once, as far as they fit in `memory` bytes.
    pub fn new(count: usize, memory: u64) -> Self {
        Self { count, memory, backlog: None }
    }
}

impl Runner for Threads {
    fn start(&mut self, batch: Batch, observer: &dyn Observer) -> Result<Receiver<Event>, Fault> {
        let wanted = self.count.min(batch.missing.len());
        let count = (1..=wanted).rev().find(|&count| batch.demand.peak_bytes(count) <= self.memory);
        let count = count.ok_or_else(|| {
            let (need, limit) = (batch.demand.peak_bytes(1).div_ceil(1 << 20), self.memory >> 20);
            Fault::run(format!("the job's next stage needs about {need} MiB of memory, and the limit is {limit} MiB"))
        })?;
        if count < wanted {
            observer
                .warn(&format!("{} MiB of memory is enough for {count} of {wanted} tasks at once", self.memory >> 20));
        }
        let backlog = Backlog { tasks: batch.tasks.clone(), missing: batch.missing, next: 0.into() };
        let (backlog, (sender, events)) = (self.backlog.insert(backlog.into()), channel());
        for (sender, backlog) in std::iter::repeat_n((sender, backlog.clone()), count) {
            let thread = std::thread::Builder::new().name("task".into()).spawn(move || backlog.work_off(&sender));
            thread.map_err(|cause| Fault::run(format!("cannot start a thread: {cause}")))?;
        }
        Ok(events)
    }

    fn stage_finished(&mut self, _: &Results) -> Result<(), Fault> {
        self.dismiss();
        Ok(())
    }

    fn drain(&mut self) {
        self.backlog.iter().for_each(|backlog| backlog.next.store(backlog.missing.len(), Relaxed));
    }

    fn dismiss(&mut self) {
        self.drain();
        self.backlog = None;
    }
}

impl Backlog {
    fn work_off(&self, events: &Sender<Event>) {
        while let Some(&task) = self.missing.get(self.next.fetch_add(1, Relaxed)) {
            let event = match self.tasks.run(task as usize) {
                Ok(result) => Event::Finished { task, result },
                Err(fault) => Event::Stopped(Stop::Failed(fault)),
            };
            if events.send(event).is_err() {
                return;
            }
        }
    }
}
