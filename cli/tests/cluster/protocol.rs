//! A coordinator and a worker in this process, with work that no real job offers.

use reslink_coordinator::{Dispatcher, Server};
use reslink_engine::Silent;
use reslink_tasks::{Collector, Cost, Fault, FaultKind, JobId, Loader, Parcel, Parts, Plan, Stage};
use reslink_worker::{Coordinator, Error, Worker};
use std::time::Duration;

const LONG: Duration = Duration::from_secs(60);

/// Its one task returns its bytes, or fails if there are none.
struct Echo(Vec<u8>);

impl Stage for Echo {
    type Part = Vec<u8>;
    type Output = Vec<u8>;

    fn task_count(&self) -> usize {
        1
    }

    fn cost(&self, _: usize) -> Cost {
        Cost::default()
    }

    fn run(&self, _: usize) -> Result<Vec<u8>, Fault> {
        if self.0.is_empty() { Err(Fault::new(FaultKind::Input, "unsuitable")) } else { Ok(self.0.clone()) }
    }

    fn combine(&self, parts: Parts<Vec<u8>>) -> Result<Vec<u8>, Fault> {
        Ok(parts.all()?.concat())
    }
}

fn echo_twice(parcel: &Parcel) -> Result<Plan<Vec<u8>>, Fault> {
    let first = Plan::new(Echo(parcel.data.content.to_vec()));
    Ok(first.clone().then(&first, |echoed| Ok(Plan::new(Echo(echoed)))))
}

fn serve() -> (Server, Dispatcher) {
    let (mut server, dispatcher) = (Server::private().unwrap(), Dispatcher::new("0.1.0+ours", LONG));
    server.serve(&dispatcher, None).unwrap();
    (server, dispatcher)
}

fn worker(server: &Server, build: &str) -> std::thread::JoinHandle<Result<(), Error>> {
    let worker = Worker {
        known_data: None,
        coordinator: Coordinator::Given(server.connection().clone()),
        build: build.to_owned(),
        loader: Loader::new(echo_twice),
        threads: 1,
        memory: u64::MAX,
        patience: LONG,
        grace: LONG,
    };
    std::thread::spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(worker.run(std::future::pending())))
}

#[test]
fn data_and_results_larger_than_a_message_and_faults_arrive_whole() {
    let (server, dispatcher) = serve();
    let data: Vec<u8> = (0..9_000_001u32).map(|at| (at % 251) as u8).collect();
    let worker = worker(&server, "0.1.0+ours");
    let run = |id, data: Vec<u8>| {
        let parcel = Parcel::new("spec", data);
        let (plan, mut run) = (echo_twice(&parcel).unwrap(), dispatcher.run(JobId(id), parcel).unwrap());
        Collector::new(&mut run, &Silent, Vec::new()).complete(plan)
    };
    assert!(run(0, data.clone()).unwrap() == data);
    assert!(matches!(run(1, Vec::new()), Err(reslink_tasks::Error::Fault(Fault { kind: FaultKind::Input, .. }))));
    dispatcher.dismiss_workers();
    worker.join().unwrap().unwrap();
}

#[test]
fn a_worker_of_another_build_is_refused_at_once() {
    let (server, _dispatcher) = serve();
    let message = worker(&server, "0.1.0+theirs").join().unwrap().unwrap_err().to_string();
    assert!(message.starts_with("this worker is reslink 0.1.0+theirs, and the coordinator is 0.1.0+ours"), "{message}");
}
