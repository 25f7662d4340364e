//! The real coordinator and the real worker, on tasks that compute nothing. `scaling.py` runs it.
//!
//!     load coordinator DIR WORKERS TASKS MILLISECONDS    waits for the workers, runs one job, and prints JSON
//!     load workers DIR WORKERS                           that many one-thread workers, each with its own connection

use reslink_coordinator::{Dispatcher, Queue, Server};
use reslink_proto::Connection;
use reslink_proto::wire::job_status::State;
use reslink_proto::wire::jobs_client::JobsClient;
use reslink_proto::wire::{Chunk, Query, Submission, Upload, upload};
use reslink_tasks::{Cost, Fault, Loader, Parts, Plan, Stage};
use reslink_worker::{Coordinator, Worker};
use std::path::Path;
use std::time::{Duration, Instant};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const BUILD: &str = "load";
const LONGEST: Duration = Duration::from_secs(600);

/// Each task sleeps, and returns 64 bytes that name it.
struct Naps {
    tasks: usize,
    length: Duration,
}

fn result_of(task: usize) -> Vec<u8> {
    (task as u64).to_le_bytes().repeat(8)
}

impl Stage for Naps {
    type Part = Vec<u8>;
    type Output = Vec<u8>;

    fn task_count(&self) -> usize {
        self.tasks
    }

    fn cost(&self, _: usize) -> Cost {
        Cost { seconds: self.length.as_secs_f64(), bytes: 0 }
    }

    fn run(&self, task: usize) -> std::result::Result<Vec<u8>, Fault> {
        std::thread::sleep(self.length);
        Ok(result_of(task))
    }

    fn combine(&self, results: Parts<Vec<u8>>) -> std::result::Result<Vec<u8>, Fault> {
        let right = results.all()?.into_iter().eq((0..self.tasks).map(result_of));
        if right { Ok(b"{}".to_vec()) } else { Err(Fault::run("a result is wrong or missing")) }
    }
}

fn loader() -> Loader {
    Loader::new(|parcel| {
        let (tasks, milliseconds) = serde_json::from_slice(&parcel.spec.content).map_err(Fault::run)?;
        Ok(Plan::new(Naps { tasks, length: Duration::from_millis(milliseconds) }))
    })
}

fn main() -> Result {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["coordinator", folder, workers, tasks, milliseconds] => {
            coordinate(Path::new(folder), workers.parse()?, (tasks.parse()?, milliseconds.parse()?))
        }
        ["workers", folder, workers] => work(Path::new(folder), workers.parse()?),
        _ => {
            eprintln!("Run this through python -m bench.cluster");
            Ok(())
        }
    }
}

fn coordinate(folder: &Path, workers: usize, job: (usize, u64)) -> Result {
    let mut server = Server::kept_in(folder, ([127, 0, 0, 1], 0).into(), &[])?;
    let dispatcher = Dispatcher::new(BUILD, Duration::from_secs(60));
    server.serve(&dispatcher, Some(&Queue::open(folder, dispatcher.clone(), loader())?))?;
    let started = Instant::now();
    while dispatcher.workers().len() < workers && started.elapsed() < LONGEST {
        std::thread::sleep(Duration::from_millis(20));
    }
    let (joining, began, cpu_before) = (started.elapsed().as_secs_f64(), Instant::now(), cpu_seconds()?);
    runtime()?.block_on(submit_and_wait(server.connection(), serde_json::to_vec(&job)?))?;
    let (seconds, cpu, workers) =
        (began.elapsed().as_secs_f64(), cpu_seconds()? - cpu_before, dispatcher.workers().len());
    println!("{}", serde_json::json!({"workers": workers, "joining": joining, "seconds": seconds, "cpu": cpu}));
    dispatcher.dismiss_workers();
    Ok(())
}

async fn submit_and_wait(connection: &Connection, spec: Vec<u8>) -> Result {
    let mut client = JobsClient::new(connection.dial().await?);
    let (build, digest) = (BUILD.to_owned(), "0".repeat(64));
    let submission = Submission { build, digest, spec_bytes: spec.len() as u64, ..Submission::default() };
    let kinds = [upload::Kind::Submission(submission), upload::Kind::Chunk(Chunk { content: spec.into() })];
    let job = client.submit(tokio_stream::iter(kinds.map(|kind| Upload { kind: Some(kind) }))).await?.get_ref().job;
    let status = client.watch(Query { job, wait_milliseconds: LONGEST.as_millis() as u32 }).await?.into_inner();
    if status.state() == State::Done { Ok(()) } else { Err(format!("{status:?}").into()) }
}

fn work(folder: &Path, count: usize) -> Result {
    let workers = (0..count).map(|_| Worker {
        coordinator: Coordinator::File(folder.to_owned()),
        build: BUILD.to_owned(),
        loader: loader(),
        known_data: None,
        threads: 1,
        memory: u64::MAX,
        patience: Duration::from_secs(60),
        grace: Duration::ZERO,
    });
    runtime()?.block_on(async {
        let running: tokio::task::JoinSet<_> = workers.map(|worker| worker.run(std::future::pending())).collect();
        Ok(running.join_all().await.into_iter().collect::<std::result::Result<(), _>>()?)
    })
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

/// Of all this process's threads. Linux counts them in hundredths.
fn cpu_seconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let ticks = stat.split_whitespace().skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? / 100.0)
}
