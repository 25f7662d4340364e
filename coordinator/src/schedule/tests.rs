use super::*;
use proptest::prelude::*;
use proptest::sample::Index;
use reslink_tasks::Cost;
use std::collections::{BTreeSet, VecDeque};

const LEASE: Duration = Duration::from_secs(60);
const PLENTY: u64 = 1000;

/// A worker as the actions alone describe it.
#[derive(Default)]
struct Model {
    threads: usize,
    memory: u64,
    /// With the stage that each is open at.
    jobs: BTreeMap<JobId, u32>,
    tasks: VecDeque<TaskId>,
}

/// A schedule, and the world around it. Every event is followed by a check that the two agree.
struct World {
    schedule: Schedule,
    now: Instant,
    sessions: u64,
    workers: BTreeMap<WorkerId, Model>,
    /// Workers that live on without a session.
    cut_off: Vec<Model>,
    /// For each stage so far.
    demands: BTreeMap<JobId, Vec<Demand>>,
    counted: BTreeMap<TaskId, usize>,
    given_up: Vec<TaskId>,
}

impl World {
    fn new() -> Self {
        let (workers, cut_off, demands, counted, given_up) = Default::default();
        let schedule = Schedule::new(LEASE);
        Self { schedule, now: Instant::now(), sessions: 0, workers, cut_off, demands, counted, given_up }
    }

    fn add_job(&mut self, tasks: usize, seconds: f64, bytes: u64, shared_bytes: u64) -> JobId {
        let id = JobId(self.demands.len() as u64);
        self.add_stage(id, tasks, Cost { seconds, bytes }, shared_bytes);
        id
    }

    fn add_stage(&mut self, job: JobId, tasks: usize, cost: Cost, shared_bytes: u64) {
        self.demands.entry(job).or_default().push(Demand { costs: vec![cost; tasks].into(), shared_bytes });
        self.resume(job);
    }

    fn stage(&self, job: JobId) -> u32 {
        self.demands[&job].len() as u32 - 1
    }

    fn demand(&self, job: JobId) -> &Demand {
        self.demands[&job].last().unwrap()
    }

    fn resume(&mut self, job: JobId) {
        let missing = self.missing(job);
        let (stage, demand) = (self.stage(job), self.demand(job).clone());
        self.schedule.stage_began(job, stage, &demand, missing, self.now);
        self.settle();
    }

    fn missing(&self, job: JobId) -> Vec<u32> {
        let all = 0..self.demand(job).costs.len() as u32;
        all.filter(|&index| !self.counted.contains_key(&TaskId { job, stage: self.stage(job), index })).collect()
    }

    fn join(&mut self, threads: usize, memory: u64) -> WorkerId {
        self.rejoin(Model { threads, memory, ..Model::default() })
    }

    fn rejoin(&mut self, model: Model) -> WorkerId {
        self.sessions += 1;
        let (id, Model { threads, memory, .. }) = (WorkerId(self.sessions), &model);
        let (jobs, tasks) = (model.jobs.keys().copied().collect(), model.tasks.clone().into());
        self.schedule.worker_joined(id, Offer { threads: *threads, memory: *memory, jobs, tasks }, self.now);
        self.workers.insert(id, model);
        self.settle();
        id
    }

    /// The worker hands in its oldest task, unstarted if its job was closed.
    fn finish(&mut self, id: WorkerId) -> Option<TaskId> {
        let worker = self.workers.get_mut(&id)?;
        let task = worker.tasks.pop_front()?;
        let seconds = (worker.jobs.get(&task.job) == Some(&task.stage))
            .then(|| self.demands[&task.job][task.stage as usize].costs[0].seconds);
        assert!(self.schedule.worker_heard(id, self.now));
        if self.schedule.task_returned(id, task, seconds, self.now) {
            *self.counted.entry(task).or_default() += 1;
        }
        self.settle();
        Some(task)
    }

    fn kill(&mut self, id: WorkerId) -> Model {
        let model = self.workers.remove(&id).unwrap();
        self.schedule.worker_left(id, self.now);
        self.settle();
        model
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.schedule.time_passed(self.now);
        self.settle();
    }

    fn held(&self, id: WorkerId) -> Vec<u32> {
        self.workers[&id].tasks.iter().map(|task| task.index).collect()
    }

    fn settle(&mut self) {
        for action in std::mem::take(&mut self.schedule.actions) {
            match action {
                Action::Open(id, job) => {
                    let stage = self.stage(job);
                    self.workers.get_mut(&id).unwrap().jobs.insert(job, stage);
                }
                Action::Close(id, job) => assert!(self.workers.get_mut(&id).unwrap().jobs.remove(&job).is_some()),
                Action::Expel(id) => self.cut_off.push(self.workers.remove(&id).unwrap()),
                Action::GiveUp(_, task) => self.given_up.push(task),
                Action::Assign(id, task) => {
                    let worker = self.workers.get_mut(&id).unwrap();
                    assert!(worker.jobs.get(&task.job) == Some(&task.stage) && !worker.tasks.contains(&task));
                    assert!(!self.counted.contains_key(&task), "a finished task was assigned");
                    worker.tasks.push_back(task);
                    let shared: u64 =
                        worker.jobs.keys().map(|job| self.demands[job].last().unwrap().shared_bytes).sum();
                    let open = worker.tasks.iter().filter(|task| {
                        self.schedule.jobs.get(&task.job).is_some_and(|job| job.stage == task.stage)
                            && worker.jobs.contains_key(&task.job)
                    });
                    let own: u64 = open.map(|task| self.demands[&task.job][task.stage as usize].costs[0].bytes).sum();
                    assert!(shared + own <= worker.memory, "a worker was given more than its memory holds");
                }
            }
        }
        self.check();
    }

    fn check(&self) {
        assert!(self.counted.values().all(|&count| count == 1), "a task counted twice");
        assert!(self.schedule.workers.keys().eq(self.workers.keys()));
        for (id, worker) in &self.schedule.workers {
            assert!(worker.leases.keys().eq(self.workers[id].tasks.iter().collect::<BTreeSet<_>>()));
            assert!(worker.jobs.keys().eq(self.workers[id].jobs.keys()));
        }
        for (&id, job) in &self.schedule.jobs {
            for (index, state) in (0..).zip(&job.tasks) {
                let task = TaskId { job: id, stage: job.stage, index };
                let holders = self.workers.values().filter(|worker| worker.tasks.contains(&task)).count();
                assert_eq!((state.done, state.leases as usize), (self.counted.contains_key(&task), holders));
                assert!(!state.is_waiting() || job.queue.contains(&index), "a task was forgotten");
            }
        }
    }
}

#[derive(Clone, Debug)]
enum Event {
    Submit { tasks: usize, short: bool, bytes: u64, shared: u64 },
    NextStage { tasks: usize, bytes: u64, shared: u64 },
    CancelOrResume(Index),
    Join { threads: usize, memory: u64 },
    Finish(Index),
    Kill(Index),
    Disconnect(Index),
    Leave(Index),
    Reconnect,
    Wait(u64),
    Restart,
}

fn event() -> impl Strategy<Value = Event> {
    let submit = (0..12usize, any::<bool>(), 0..40u64, 0..40u64);
    prop_oneof![
        2 => submit.prop_map(|(tasks, short, bytes, shared)| Event::Submit { tasks, short, bytes, shared }),
        4 => (0..6usize, 0..40u64, 0..80u64).prop_map(|(tasks, bytes, shared)| Event::NextStage { tasks, bytes, shared }),
        1 => any::<Index>().prop_map(Event::CancelOrResume),
        4 => (1..4usize, 30..200u64).prop_map(|(threads, memory)| Event::Join { threads, memory }),
        10 => any::<Index>().prop_map(Event::Finish),
        2 => any::<Index>().prop_map(Event::Kill),
        1 => any::<Index>().prop_map(Event::Disconnect),
        1 => any::<Index>().prop_map(Event::Leave),
        3 => Just(Event::Reconnect),
        2 => (1..50u64).prop_map(Event::Wait),
        1 => Just(Event::Restart),
    ]
}

fn happen(world: &mut World, event: Event) {
    let workers: Vec<WorkerId> = world.workers.keys().copied().collect();
    match event {
        Event::Submit { tasks, short, bytes, shared } => {
            world.add_job(tasks, if short { 1e-4 } else { 1.0 }, bytes, shared);
        }
        Event::NextStage { tasks, bytes, shared } => {
            let finished = world.schedule.jobs.keys().copied().find(|&job| world.missing(job).is_empty());
            finished.into_iter().for_each(|job| world.add_stage(job, tasks, Cost { seconds: 1.0, bytes }, shared));
        }
        Event::Join { threads, memory } => drop(world.join(threads, memory)),
        Event::Wait(seconds) => world.wait(seconds),
        Event::Reconnect => drop(world.cut_off.pop().map(|model| world.rejoin(model))),
        Event::Restart => {
            let old = std::mem::replace(&mut world.schedule, Schedule::new(LEASE));
            world.cut_off.extend(std::mem::take(&mut world.workers).into_values());
            old.jobs.into_keys().for_each(|job| world.resume(job));
        }
        Event::CancelOrResume(pick) if !world.demands.is_empty() => {
            let job = JobId(pick.index(world.demands.len()) as u64);
            if world.schedule.jobs.contains_key(&job) {
                world.schedule.job_removed(job, world.now);
                world.settle();
            } else {
                world.resume(job);
            }
        }
        _ if workers.is_empty() => {}
        Event::Finish(pick) => drop(world.finish(*pick.get(&workers))),
        Event::Kill(pick) => drop(world.kill(*pick.get(&workers))),
        Event::Leave(pick) => world.schedule.worker_leaving(*pick.get(&workers)),
        Event::Disconnect(pick) => {
            let model = world.kill(*pick.get(&workers));
            world.cut_off.push(model);
        }
        Event::CancelOrResume(_) => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_task_counts_exactly_once(events in prop::collection::vec(event(), 0..120)) {
        let mut world = World::new();
        events.into_iter().for_each(|event| happen(&mut world, event));
        // Whatever happened, one sound worker finishes every job that is left, while the others stay silent.
        world.wait(LEASE.as_secs() + 1);
        let sound = world.join(2, 100 * PLENTY);
        while world.finish(sound).is_some() {}
        for &job in world.schedule.jobs.keys() {
            prop_assert!(world.missing(job).is_empty());
        }
    }
}

#[test]
fn a_late_job_gets_an_equal_share_of_the_time() {
    let mut world = World::new();
    let long = world.add_job(100, 4.0, 0, 0);
    let worker = world.join(1, PLENTY);
    (0..20).for_each(|_| _ = world.finish(worker));
    world.add_job(100, 1.0, 0, 0);
    let turns = (0..50).filter(|_| world.finish(worker).unwrap().job == long).count();
    assert_eq!(turns, 10);
}

#[test]
fn only_the_task_that_kills_its_workers_is_given_up() {
    let mut world = World::new();
    let deadly = TaskId { job: world.add_job(8, 1.0, 0, 0), stage: 0, index: 2 };
    let bystander = world.add_job(8, 1.0, 0, 0);
    let (mut worker, mut deaths) = (world.join(8, PLENTY), 0);
    while !world.held(worker).is_empty() {
        if world.workers[&worker].tasks.contains(&deadly) {
            world.kill(worker);
            (worker, deaths) = (world.join(8, PLENTY), deaths + 1);
        } else {
            world.finish(worker);
        }
    }
    assert_eq!((deaths, &world.given_up[..]), (MOST_LOSSES, &[deadly][..]));
    assert!(world.missing(bystander).is_empty());
}

#[test]
fn a_task_is_not_blamed_for_broken_links_silence_or_a_planned_exit() {
    let mut world = World::new();
    world.add_job(1, 1.0, 0, 0);
    for _ in 0..3 * MOST_LOSSES {
        let worker = world.join(1, PLENTY);
        let model = world.kill(worker);
        let worker = world.rejoin(model);
        assert_eq!(world.held(worker), [0]);
        world.schedule.worker_leaving(worker);
        world.kill(worker);
        world.join(1, PLENTY);
        world.wait(LEASE.as_secs() + 1);
    }
    assert_eq!(world.given_up, []);
}

#[test]
fn a_straggler_is_copied_once_and_its_first_result_counts() {
    let mut world = World::new();
    world.add_job(2, 5.0, 0, 0);
    let [slow, quick, spare] = [(); 3].map(|()| world.join(1, PLENTY));
    world.finish(quick);
    world.wait(9);
    assert!(world.held(quick).is_empty());
    world.wait(2);
    world.wait(20);
    assert_eq!([slow, quick, spare].map(|id| world.held(id)), [vec![0], vec![0], vec![]]);
    world.finish(quick);
    assert!(!world.schedule.is_busy());
    world.finish(slow);
    assert_eq!(world.counted.len(), 2);
}

#[test]
fn only_tasks_that_proved_short_are_sent_ahead() {
    for (seconds, held) in [(1.0, 1), (0.003, 4)] {
        let mut world = World::new();
        world.add_job(50, seconds, 0, 0);
        let worker = world.join(1, PLENTY);
        assert_eq!(world.held(worker).len(), 1);
        world.finish(worker);
        assert_eq!(world.held(worker).len(), held);
    }
}

#[test]
fn memory_limits_the_tasks_at_once() {
    let mut world = World::new();
    world.add_job(20, 1.0, 30, 40);
    let workers = [69, 70, 135, PLENTY].map(|memory| world.join(4, memory));
    assert_eq!(workers.map(|id| world.held(id).len()), [0, 1, 3, 4]);
}

#[test]
fn a_worker_keeps_a_job_through_its_stages_while_it_fits() {
    let mut world = World::new();
    let job = world.add_job(2, 1.0, 0, 10);
    let workers = [50, PLENTY].map(|memory| world.join(1, memory));
    let _ = workers.map(|id| world.finish(id));
    world.add_stage(job, 2, Cost::default(), 60);
    assert_eq!(workers.map(|id| world.workers[&id].jobs.get(&job).copied()), [None, Some(1)]);
}

#[test]
fn draining_hands_out_nothing_more() {
    let mut world = World::new();
    world.add_job(5, 1.0, 0, 0);
    let worker = world.join(1, PLENTY);
    world.schedule.drain();
    assert!(world.schedule.is_busy());
    world.finish(worker);
    assert!(world.held(worker).is_empty() && !world.schedule.is_busy());
}
