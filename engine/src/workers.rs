use crate::build::BUILD;
use crate::error::Result;
use crate::local_workers::{Briefing, LocalWorkers};
use crate::prepared::{Prepared, peak_bytes};
use crate::resources::Resources;
use crate::shared_data::SharedData;
use indicatif::BinaryBytes;
use reslink_coordinator::{Dispatcher, Obstacle, Run, Server};
use reslink_tasks::{Batch, Event, Fault, Observer, Results, Runner};
use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::Instant;

/// Workers that are all too small for the job are kept for this many leases, in case a larger one comes.
const LEASES_TO_WAIT: u32 = 5;

/// Runs tasks on worker processes: local ones, those that dial in, or both.
pub(crate) struct Workers {
    local: LocalWorkers,
    /// It holds their data.
    _shared: Option<File>,
    run: Run,
    dispatcher: Dispatcher,
    unhindered: Instant,
    listening: bool,
    server: Server,
}

impl Workers {
    /// `state` is where the connection file goes, if other machines are to join.
    pub fn new(job: &Prepared, resources: &Resources, state: Option<PathBuf>, observer: &dyn Observer) -> Result<Self> {
        let listening = &resources.listening;
        let server = match listening.listen.zip(state) {
            None => Server::private()?,
            Some((address, state)) => Server::kept_in(&state, address, &listening.advertise)?,
        };
        let (parcel, budget) = (job.job.pack()?, resources.memory_here());
        let wanted = resources.workers.map_or(0, usize::from);
        let (data, shared) =
            (wanted > 0).then(|| SharedData::offer(&job.job, parcel.data.digest.into())).flatten().unzip();
        let each = peak_bytes(&job.demands()?, 1).saturating_add(parcel.bytes());
        let count = wanted.min((budget / each).max(1).try_into().unwrap_or(wanted));
        if count < wanted {
            observer
                .warn(&format!("{} of memory is enough for {count} of {wanted} workers at once", BinaryBytes(budget)));
        }
        let (threads, memory) = (resources.threads_per_worker(), each.max(budget / count.max(1) as u64));
        let briefing = Briefing { connection: server.connection().clone(), threads, memory, data };
        let local = LocalWorkers::new(resources.worker_command.clone(), count, briefing);

        let dispatcher = Dispatcher::new(BUILD, listening.lease());
        let run = dispatcher.run(job.job.id(job.planned.digest, BUILD), parcel)?;
        Ok(Self {
            local,
            _shared: shared,
            run,
            dispatcher,
            unhindered: Instant::now(),
            listening: listening.listen.is_some(),
            server,
        })
    }
}

impl Runner for Workers {
    /// Workers are let in only now, so that those who outlived an earlier run find their job and keep it.
    fn start(&mut self, batch: Batch, observer: &dyn Observer) -> Result<Receiver<Event>, Fault> {
        self.local.start_for(batch.missing.len())?;
        let events = self.run.start(batch, observer)?;
        self.server.serve(&self.dispatcher, None).map_err(Fault::run)?;
        Ok(events)
    }

    fn stage_finished(&mut self, results: &Results) -> Result<(), Fault> {
        self.run.stage_finished(results)
    }

    fn drain(&mut self) {
        self.run.drain();
    }

    fn tend(&mut self, observer: &dyn Observer) -> Result<Option<String>, Fault> {
        match self.run.obstacle() {
            Some(obstacle @ Obstacle::Memory { .. })
                if self.unhindered.elapsed() > LEASES_TO_WAIT * self.dispatcher.lease =>
            {
                return Err(Fault::run(obstacle));
            }
            Some(obstacle @ Obstacle::Memory { .. }) => observer.warn(&obstacle.to_string()),
            Some(Obstacle::NoWorker) | None => self.unhindered = Instant::now(),
        }
        self.local.replace_dead().map(|()| None)
    }

    fn dismiss(&mut self) {
        self.local.kill();
        if self.listening {
            self.dispatcher.dismiss_workers();
        }
        self.run.dismiss();
    }
}
