use crate::demand::Demand;
use crate::fault::{Fault, FaultKind};
use crate::results::{Parts, Results, unreadable};
use crate::stage::Stage;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

/// In one stage.
pub const MOST_TASKS: usize = 10_000_000;

type Shared<Argument, T> = Arc<dyn Fn(Argument) -> Result<T, Fault> + Send + Sync>;

/// What is left to do of a job that ends in a `T`: a stage that is ready to run, and whatever follows from its results.
/// Results are bytes here, so that they can be journaled and sent.
pub struct Plan<T> {
    tasks: Tasks,
    finish: Shared<Results, Next<T>>,
    /// Of this stage, and then as expected of each later one. Workers never ask, and so never pay for an estimate.
    demands: Vec<Shared<(), Demand>>,
}

pub enum Next<T> {
    Stage(Plan<T>),
    Done(T),
}

/// The tasks of one stage.
#[derive(Clone)]
pub struct Tasks {
    count: usize,
    run: Shared<usize, Vec<u8>>,
}

impl Tasks {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn run(&self, task: usize) -> Result<Vec<u8>, Fault> {
        guarded(|| (self.run)(task))
    }
}

impl<T: 'static> Plan<T> {
    /// A plan of one stage.
    pub fn new(stage: impl Stage<Output = T>) -> Self {
        let (count, stage, known) = (stage.task_count(), Arc::new(stage), OnceLock::new());
        let (running, finishing) = (stage.clone(), stage.clone());
        let run = move |task| {
            let mut bytes = postcard::to_stdvec(&running.run(task)?).map_err(unreadable)?;
            bytes.shrink_to_fit();
            Ok(bytes)
        };
        let finish = move |results| {
            finishing.release();
            finishing.combine(Parts::new(results)).map(Next::Done)
        };
        let demand = move |()| {
            if count > MOST_TASKS {
                let message = format!("the job has {count} tasks, and the limit is {MOST_TASKS}");
                return Err(Fault::new(FaultKind::Input, message));
            }
            let costs = || (0..count).map(|task| stage.cost(task)).collect();
            Ok(known.get_or_init(|| Demand { costs: costs(), shared_bytes: stage.shared_bytes() }).clone())
        };
        Self { tasks: Tasks { count, run: Arc::new(run) }, finish: Arc::new(finish), demands: vec![Arc::new(demand)] }
    }

    /// A plan without tasks.
    pub fn ready(output: T) -> Self
    where
        T: Clone + Send + Sync,
    {
        let tasks = Tasks { count: 0, run: Arc::new(|task| Err(Fault::run(format!("there is no task {task}")))) };
        let finish = Arc::new(move |_| Ok(Next::Done(output.clone())));
        Self { tasks, finish, demands: vec![Arc::new(|()| Ok(Demand::default()))] }
    }

    /// Goes on with the plan that `next` makes of this one's output. Until that is known, `expected` stands in for it
    /// in estimates. The two must have equally many stages.
    pub fn then<U: 'static>(
        self,
        expected: &Plan<U>,
        next: impl Fn(T) -> Result<Plan<U>, Fault> + Send + Sync + 'static,
    ) -> Plan<U> {
        self.chain(expected.demands.clone(), Arc::new(move |output| next(output).map(Next::Stage)))
    }

    pub fn map<U: 'static>(self, convert: impl Fn(T) -> Result<U, Fault> + Send + Sync + 'static) -> Plan<U> {
        self.chain(Vec::new(), Arc::new(move |output| convert(output).map(Next::Done)))
    }

    fn chain<U: 'static>(self, later: Vec<Shared<(), Demand>>, next: Shared<T, Next<U>>) -> Plan<U> {
        let demands = [self.demands, later.clone()].concat();
        let finish = move |results| match (self.finish)(results)? {
            Next::Stage(rest) => Ok(Next::Stage(rest.chain(later.clone(), next.clone()))),
            Next::Done(output) => next(output),
        };
        Plan { tasks: self.tasks, finish: Arc::new(finish), demands }
    }

    /// Independent plans side by side. Each stage has the tasks of all that have not ended yet.
    pub fn all(plans: Vec<Self>) -> Plan<Vec<Arc<T>>>
    where
        T: Send + Sync,
    {
        Self::together(Vec::from_iter(plans.into_iter().enumerate()).into(), Vec::new())
    }

    /// Each running plan and each output comes with its place among all.
    fn together(running: Arc<[(usize, Self)]>, done: Vec<(usize, Arc<T>)>) -> Plan<Vec<Arc<T>>>
    where
        T: Send + Sync,
    {
        let stage = |stage: usize| {
            let parts = Vec::from_iter(running.iter().filter_map(|(_, plan)| plan.demands.get(stage).cloned()));
            Arc::new(move |()| parts.iter().map(|part| part(())).sum()) as _
        };
        let demands = (0..running.iter().map(|(_, plan)| plan.stage_count()).max().unwrap_or(1)).map(stage).collect();
        let mut count = 0;
        let starts = Vec::from_iter(running.iter().map(|(_, plan)| (count, count += plan.tasks.count).0));
        let plans = running.clone();
        let run = move |task| {
            let at = starts.partition_point(|&start| start <= task) - 1;
            plans[at].1.tasks.run(task - starts[at])
        };
        let finish = move |results: Results| {
            let (mut results, mut rest, mut done) = (results.0.into_iter(), Vec::new(), done.clone());
            for (place, plan) in running.iter() {
                match plan.finish(Results(results.by_ref().take(plan.tasks.count).collect()))? {
                    Next::Stage(plan) => rest.push((*place, plan)),
                    Next::Done(output) => done.push((*place, Arc::new(output))),
                }
            }
            done.sort_by_key(|(place, _)| *place);
            Ok(match rest.is_empty() {
                true => Next::Done(done.into_iter().map(|(_, output)| output).collect()),
                false => Next::Stage(Self::together(rest.into(), done)),
            })
        };
        Plan { tasks: Tasks { count, run: Arc::new(run) }, finish: Arc::new(finish), demands }
    }

    /// Adds memory that each process holds throughout, such as that of the data.
    pub fn holding(self, bytes: u64) -> Self {
        self.each_stage(Arc::new(move |plan: Self| {
            let more =
                move |demand: Demand| Demand { shared_bytes: demand.shared_bytes.saturating_add(bytes), ..demand };
            let demands =
                plan.demands.into_iter().map(|demand| Arc::new(move |()| demand(()).map(more)) as _).collect();
            Self { demands, ..plan }
        }))
    }

    /// Has `enter` call each task and each combination, so that it can prepare the thread for them.
    pub fn within(self, enter: impl Fn(&mut dyn FnMut()) + Clone + Send + Sync + 'static) -> Self {
        fn wrap<A: 'static, R: 'static>(
            inner: Shared<A, R>,
            enter: impl Fn(&mut dyn FnMut()) + Send + Sync + 'static,
        ) -> Shared<A, R> {
            Arc::new(move |argument| {
                let (mut argument, mut result) = (Some(argument), None);
                enter(&mut || result = argument.take().map(&*inner));
                result.expect("the work is called once")
            })
        }
        self.each_stage(Arc::new(move |plan: Self| Self {
            tasks: Tasks { run: wrap(plan.tasks.run, enter.clone()), ..plan.tasks },
            finish: wrap(plan.finish, enter.clone()),
            ..plan
        }))
    }

    fn each_stage(self, change: Arc<dyn Fn(Self) -> Self + Send + Sync>) -> Self {
        let Self { tasks, finish, demands } = change(self);
        let finish = move |results| match finish(results)? {
            Next::Stage(rest) => Ok(Next::Stage(rest.each_stage(change.clone()))),
            done => Ok(done),
        };
        Self { tasks, finish: Arc::new(finish), demands }
    }

    /// Those of the stage that is ready to run.
    pub fn tasks(&self) -> &Tasks {
        &self.tasks
    }

    pub fn stage_count(&self) -> usize {
        self.demands.len()
    }

    /// What the stage that is ready needs, and then what each later one is expected to.
    pub fn demands(&self) -> Result<Vec<Demand>, Fault> {
        self.demands.iter().map(|demand| guarded(|| demand(()))).collect()
    }

    /// `results` holds the bytes of each of [`tasks`](Self::tasks), in order.
    pub fn finish(&self, results: Results) -> Result<Next<T>, Fault> {
        guarded(|| (self.finish)(results))
    }

    /// All of the plan, on this thread.
    pub fn run_here(&self) -> Result<T, Fault> {
        let mut plan = self.clone();
        loop {
            match plan.finish((0..plan.tasks.count).map(|task| plan.tasks.run(task)).collect::<Result<_, _>>()?)? {
                Next::Stage(rest) => plan = rest,
                Next::Done(output) => return Ok(output),
            }
        }
    }
}

impl<T> Clone for Plan<T> {
    fn clone(&self) -> Self {
        Self { tasks: self.tasks.clone(), finish: self.finish.clone(), demands: self.demands.clone() }
    }
}

/// A panic fails its job. Left alone it would end one thread, and the job would wait for ever.
pub(crate) fn guarded<T>(compute: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(compute)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Fault::run(format!("the job met a bug in reslink: {}", text.unwrap_or("no details"))))
    })
}
