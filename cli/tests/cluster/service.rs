//! The coordinator and its clients, when nothing breaks.

use crate::harness::*;
use rustix::process::Signal;

#[test]
fn jobs_share_a_worker_and_their_data() {
    let site = Site::new();
    let _coordinator = site.coordinator("");
    let long = site.submit(&JOB.replace("--units 150", "--units 600"));
    let worker = site.worker();
    site.await_journaled("state", 1);
    site.finish(&site.submit(JOB));
    assert_eq!(site.status(&long)["state"], "running", "the later job had to wait for the earlier");
    assert_eq!((worker.log().matches("fetched=true").count(), worker.log().matches("fetched=false").count()), (1, 1));
}

#[test]
fn a_cancelled_job_stays_cancelled_until_it_is_submitted_again() {
    let site = Site::new();
    let (coordinator, worker) = (site.coordinator(""), site.worker());
    let id = site.submit(JOB);
    site.await_journaled("state", 1);
    worker.signal(Signal::STOP);
    assert_eq!(site.submit(JOB), id);
    site.refuse(&format!("fetch {id} --connect state --out out"), 75, &["not finished"]);
    assert!(site.run(&format!("cancel {id} --connect state")).0.contains("cancelled"));
    drop(coordinator);
    let _coordinator = site.coordinator("");
    site.refuse(&format!("fetch {id} --connect state --out out"), 1, &["was cancelled"]);
    assert_eq!(site.submit(JOB), id);
    assert_eq!(site.status(&id)["tasks_done"], site.journaled("state"));
    worker.signal(Signal::CONT);
    site.finish(&id);
}

#[test]
fn sweeps_and_jobs_without_tasks_can_be_submitted() {
    let site = Site::new();
    site.write("sweep.toml", SWEEP);
    site.write_columns("flat.csv", &[("a", vec![1.0; 50]), ("b", crate::support::noise(50, 1))]);
    site.write("job.toml", "series = 'flat.csv'\nseed = 3\n");
    let (_coordinator, _worker) = (site.coordinator(""), site.worker());
    for (job, same) in
        [("sweep.toml --repeats 2", "sweep.toml --repeats 2"), ("--config job.toml", "flat.csv --seed 3")]
    {
        site.run(&format!("submit {job} --connect state --wait --out out --force"));
        assert!(site.results("out") == site.on_one_thread(same), "{job}");
    }
    site.refuse("submit sweep.toml --seed 1 --connect state", 2, &["from its file"]);
}

#[test]
fn a_finished_job_is_fetched_after_a_restart_by_any_build() {
    let site = Site::new();
    let (mut coordinator, _worker) = (site.coordinator(""), site.worker());
    let id = site.submit(JOB);
    site.finish(&id);
    coordinator.signal(Signal::TERM);
    assert_eq!(coordinator.exit_code(), Some(0));
    let record = format!("state/jobs/{id}/job.json");
    assert!(site.read(&record).contains(reslink_engine::BUILD));
    site.write(&record, site.read(&record).replace(reslink_engine::BUILD, "0.0.1+earlier"));
    std::fs::remove_dir_all(site.path("fetched")).unwrap();
    let _coordinator = site.coordinator("");
    site.finish(&id);
}

#[test]
fn status_says_what_a_job_waits_for() {
    let site = Site::new();
    let _coordinator = site.coordinator("");
    let id = site.submit(JOB);
    assert_eq!(site.status(&id)["obstacle"], "waiting for a worker");
    let _small = site.start("worker --connect state --memory 10K");
    until("memory is the obstacle", || site.run("status --connect state").0.contains("needs a worker with"));
    assert_eq!(site.journaled("state"), 0);
    let _large = site.worker();
    site.finish(&id);
    site.refuse("status 0123456789ab --connect state", 3, &["no job 0123456789ab"]);
    site.refuse("cancel ../x --connect state", 2, &["job id"]);
}

#[test]
fn a_worker_keeps_to_its_cpu_mask_and_exits_when_its_coordinator_is_gone() {
    let site = Site::new();
    let coordinator = site.coordinator("--json");
    let own = std::fs::read_to_string("/proc/self/status").unwrap();
    let core = own.split_once("Cpus_allowed_list:").unwrap().1.trim().split(['-', ',', '\n']).next().unwrap();
    let mut worker = site.start_under(&["taskset", "-c", core], "worker --connect state --patience 0.3");
    coordinator.await_log("a worker joined");
    let joined: serde_json::Value = serde_json::from_str(coordinator.log().lines().last().unwrap()).unwrap();
    assert_eq!(joined["threads"], 1);
    drop(coordinator);
    assert_eq!(worker.exit_code(), Some(5));
    assert!(worker.log().contains("no coordinator for 0.3 s"));
}

#[test]
fn a_second_coordinator_on_the_same_folder_is_refused() {
    let site = Site::new();
    let _first = site.coordinator("");
    site.refuse("coordinator --state state", 4, &["running on state already"]);
    site.run("status --connect state");
}

#[test]
fn a_damaged_outcome_is_computed_again() {
    let site = Site::new();
    let (coordinator, _worker, id) = (site.coordinator(""), site.worker(), site.submit(JOB));
    let outcome = site.path(&format!("state/jobs/{id}/outcome.json"));
    site.finish(&id);
    zero(&outcome, 0.5, 100);
    site.finish(&id);
    drop(coordinator);
    cut(&outcome, 0.5);
    let _coordinator = site.coordinator("");
    until("the job is done again", || site.status(&id)["state"] == "done");
    site.run(&format!("fetch {id} --connect state --out again"));
    site.assert_right("again");
}
