//! The scripts of `deploy/`, on a real three-node Slurm in a network namespace. Each node has two CPUs.

use crate::harness::*;
use crate::support::shared_data;
use rustix::process::Signal;
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Over at once.
const TINY: &str = "series.csv --method jacobian --ensemble 6 --units 20 --surrogates 0";
/// Long enough to be caught in the middle.
const LONG: &str = "series.csv --method jacobian --ensemble 100 --units 400 --surrogates 0 --unadjusted";

/// Stands between the scripts and reslink, steered by files beside it, so that tests need not race with jobs.
/// It notes each call in a job. A command waits while `hold-COMMAND` exists, and fails if `fail-COMMAND` does.
const WRAPPER: &str = r#"#!/bin/bash
here=${0%/*}
if [[ $* != *--dry-run* ]]; then
  echo "$SLURMD_NODENAME $*" >>"$here/calls"
  echo $$ >"$here/$1$SLURM_ARRAY_TASK_ID.pid"
  while [ -e "$here/hold-$1" ]; do sleep 0.1; done
  [ ! -e "$here/fail-$1" ] || exit 1
fi
exec "$here/real" "$@"
"#;

/// Stopped when dropped.
struct Slurm<'a> {
    site: &'a Site,
    folder: tempfile::TempDir,
    namespace: String,
}

impl<'a> Slurm<'a> {
    fn start(site: &'a Site) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let namespace = format!("reslink-slurm-{}-{}", std::process::id(), STARTED.fetch_add(1, Relaxed));
        let slurm = Self { site, folder: tempfile::tempdir().unwrap(), namespace };
        slurm.install("reslink", WRAPPER);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_reslink"), slurm.file("real")).unwrap();
        output_of(&mut slurm.script("up.sh"));
        slurm.until("three nodes are idle", || slurm.ask("sinfo --noheader --Node --format=%t") == "idle\nidle\nidle");
        slurm
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn install(&self, name: &str, script: &str) {
        // It may be a link to the real binary.
        let _ = fs::remove_file(self.file(name));
        fs::write(self.file(name), script).unwrap();
        fs::set_permissions(self.file(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Sets or clears one of the [`WRAPPER`]'s switches.
    fn switch(&self, name: &str, on: bool) {
        if on { fs::write(self.file(name), "") } else { fs::remove_file(self.file(name)) }.unwrap();
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(shared_data().join("../slurm").join(name)).env("D", self.folder.path()).env("NS", &self.namespace);
        command
    }

    fn inside(&self, line: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net=/run/netns/{}", self.namespace)).current_dir(self.site.path(""));
        command.env("SLURM_CONF", self.file("slurm.conf")).env("RESLINK", self.file("reslink"));
        command.args(line.split_whitespace());
        command
    }

    #[track_caller]
    fn ask(&self, line: &str) -> String {
        output_of(&mut self.inside(line))
    }

    /// Polls gently, for conditions that start processes.
    #[track_caller]
    fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        until(what, || {
            std::thread::sleep(Duration::from_millis(150));
            holds()
        });
    }

    /// `line` is a script of `deploy/` with its options, and `under` what starts it, if anything.
    fn command(&self, under: &str, line: &str, job: &str, out: &str) -> Command {
        let (script, options) = line.split_once(' ').unwrap();
        let mut command = self.inside(under);
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(script));
        command.args(format!("{options} --time 10 -- infer {job} --out").split_whitespace()).arg(out);
        command
    }

    /// Returns the ids of the Slurm jobs.
    #[track_caller]
    fn deploy(&self, line: &str, job: &str, out: &str) -> Vec<String> {
        output_of(&mut self.command("", line, job, out)).lines().map(str::to_owned).collect()
    }

    /// The calls of a reslink command that wrote or read `out`, each as its node and its arguments.
    fn calls(&self, command: &str, out: &str) -> Vec<String> {
        let calls = fs::read_to_string(self.file("calls")).unwrap_or_default();
        let wanted = |call: &&str| call.split(' ').nth(1) == Some(command) && call.contains(out);
        calls.lines().filter(wanted).map(str::to_owned).collect()
    }

    #[track_caller]
    fn await_calls(&self, command: &str, out: &str, count: usize) -> Vec<String> {
        self.tend(&format!("{command} was called {count} times"), || self.calls(command, out).len() >= count);
        self.calls(command, out)
    }

    /// Waits, and meanwhile cuts short the two minutes for which Slurm holds a requeued job back.
    #[track_caller]
    fn tend(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let mut hurried = HashSet::new();
        self.until(what, || {
            let queue = self.ask("squeue --noheader --array --states=PENDING --format=%i,%V,%r");
            for held in queue.lines().filter_map(|line| line.strip_suffix(",BeginTime")) {
                // Each requeueing has its own time of submission. Any later update wakes the scheduler.
                let change = if hurried.insert(held.to_owned()) { "StartTime=now+1" } else { "Comment=due" };
                let id = held.split(',').next().unwrap();
                self.inside(&format!("scontrol update jobid={id} {change}")).output().unwrap();
            }
            holds()
        });
    }

    #[track_caller]
    fn await_empty_queue(&self) {
        self.tend("the queue is empty", || self.ask("squeue --noheader").is_empty());
    }

    /// How a job ended, and how often it was requeued, such as `COMPLETED 1`.
    fn fate(&self, id: &str) -> String {
        let fate = self.ask(&format!("squeue --noheader --states=all --jobs={id} --Format=State,RestartCnt"));
        fate.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn pid(&self, name: &str) -> u32 {
        fs::read_to_string(self.file(&format!("{name}.pid"))).unwrap().trim().parse().unwrap()
    }

    /// Sends the wall time's signal. The `process`, such as `infer` or `shard1`, is stopped until the signal has reached
    /// it, so that it cannot finish first.
    fn drain(&self, id: &str, process: &str) {
        let pid = self.pid(process);
        send(pid, Signal::STOP);
        self.ask(&format!("scancel --batch --signal=USR1 {id}"));
        until("USR1 is pending", || {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
            let pending = status.lines().find_map(|line| line.strip_prefix("ShdPnd:")).unwrap();
            u64::from_str_radix(pending.trim(), 16).unwrap() >> (Signal::USR1.as_raw() - 1) & 1 == 1
        });
        send(pid, Signal::CONT);
    }

    /// Slurm takes the node from its jobs, as it does with one that has been silent for long.
    fn lose(&self, node: &str) {
        // Its daemon still answers, so without the drain it would be back at once.
        for state in ["drain", "down"] {
            self.ask(&format!("scontrol update nodename={node} state={state} reason=test"));
        }
        let is_step = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(node);
        until("its steps are gone", || !fs::read_dir(self.file("spool").join(node)).unwrap().flatten().any(is_step));
    }

    fn logs(&self, out: &str) -> String {
        let files = fs::read_dir(self.site.path(out)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let logs = files.filter(|path| path.extension().is_some_and(|kind| kind == "log"));
        logs.map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    /// Runs a job until its workers have joined, cancels it, and gives their threads and MiB in rising order.
    #[track_caller]
    fn shares(&self, under: &str, options: &str, more: &str, out: &str, workers: usize) -> Vec<(u64, u64)> {
        // Many short tasks, so that it neither ends first nor takes long to drain.
        let job =
            format!("series.csv --method jacobian --ensemble 1000 --units 300 --surrogates 0 --unadjusted {more}");
        let id = output_of(&mut self.command(under, &format!("slurm.sh {options}"), &job, out));
        let share = |line: &str| {
            let (threads, memory) = line.split_once("joined the coordinator threads=")?.1.split_once(" memory=")?;
            Some((threads.parse().ok()?, memory.parse::<u64>().ok()? >> 20))
        };
        let mut shares = Vec::new();
        until(&format!("{workers} workers joined in {out}"), || {
            shares = self.logs(out).lines().filter_map(share).collect();
            shares.len() >= workers
        });
        self.ask(&format!("scancel {id}"));
        self.await_empty_queue();
        assert_eq!(self.fate(&id), "CANCELLED 0");
        shares.sort();
        shares
    }
}

impl Drop for Slurm<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.file("log/slurmctld.log")).unwrap_or_default());
            for entry in fs::read_dir(self.site.path("")).into_iter().flatten().flatten() {
                let out = entry.file_name().to_string_lossy().into_owned();
                eprintln!("--- {out}\n{}", self.logs(&out));
            }
        }
        let _ = self.script("down.sh").status();
    }
}

/// Names that a careless script would split or expand.
const ALLOCATION: &str = "one 100%j $(x)";
const ARRAY: &str = "many; 'shards' *";

type Case = fn(&Site, &Slurm);

/// The cases mostly wait for Slurm, so they run side by side. Each has its own, since they take nodes down.
#[test]
#[ignore = "needs root, Slurm (.ci/cluster installs it) and ../shared/slurm"]
fn the_scripts_work_on_slurm() {
    let cases: [(&str, Case); 7] = [
        ("allocation", an_allocation_outlasts_a_drain_and_the_loss_of_either_node),
        ("silent node", a_node_that_died_unnoticed_costs_a_requeue),
        ("failures", failures_do_not_loop),
        ("shares", workers_get_their_share_from_any_environment),
        ("options", the_users_options_are_honoured_or_refused),
        ("array", an_array_outlasts_a_drain_and_lost_nodes),
        ("stages", arrays_follow_each_other_stage_by_stage),
    ];
    std::thread::scope(|scope| {
        for (name, case) in cases {
            let run = move || {
                let site = Site::new();
                case(&site, &Slurm::start(&site));
            };
            std::thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn an_allocation_outlasts_a_drain_and_the_loss_of_either_node(site: &Site, slurm: &Slurm) {
    let expected = site.on_one_thread(LONG);
    let id = &slurm.deploy("slurm.sh --nodes 1-2", LONG, ALLOCATION)[0];
    site.await_journaled(ALLOCATION, 3);
    slurm.switch("hold-worker", true);
    slurm.drain(id, "infer");

    for (run, lost) in [(2, 0), (3, 1)] {
        slurm.tend("it runs again", || slurm.logs(ALLOCATION).matches("listening").count() == run);
        let nodes = slurm.ask(&format!("squeue --noheader --jobs={id} --format=%N"));
        let node = slurm.ask(&format!("scontrol show hostnames {nodes}")).lines().nth(lost).unwrap().to_owned();
        slurm.lose(&node);
        slurm.until("the job is requeued", || slurm.fate(id) == format!("PENDING {run}"));
    }
    slurm.switch("hold-worker", false);
    slurm.await_empty_queue();
    assert_eq!(slurm.fate(id), "COMPLETED 3");
    assert!(["drained after", "Resuming"].iter().all(|words| slurm.logs(ALLOCATION).contains(words)));
    assert!(site.results(ALLOCATION) == expected);
}

fn a_node_that_died_unnoticed_costs_a_requeue(site: &Site, slurm: &Slurm) {
    slurm.switch("hold-worker", true);
    send(slurm.pid("run/slurmd-n2"), Signal::KILL);
    let id = &slurm.deploy("slurm.sh --nodes 2", TINY, "out")[0];
    slurm.until("srun gives up", || slurm.logs("out").contains("drained after"));
    slurm.until("the run is over", || slurm.fate(id) != "RUNNING 0");
    // Slurm restarts the job as soon as the node is down, and within the same second finds its credential revoked.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    slurm.lose("n2");
    slurm.switch("hold-worker", false);
    slurm.await_empty_queue();
    assert_eq!(slurm.fate(id), "COMPLETED 1");
    assert!(site.results("out") == site.on_one_thread(TINY));
}

fn failures_do_not_loop(_: &Site, slurm: &Slurm) {
    let fate = |under: &str, out: &str| {
        let id = output_of(&mut slurm.command(under, "slurm.sh --nodes 1", TINY, out));
        slurm.await_empty_queue();
        slurm.fate(&id)
    };
    assert_eq!(fate("env SLURM_MPI_TYPE=unknown", "no-step"), "FAILED 1");
    slurm.switch("fail-worker", true);
    assert_eq!(fate("", "no-worker"), "FAILED 0");
    slurm.switch("fail-infer", true);
    assert_eq!(fate("", "no-coordinator"), "FAILED 0");
}

fn workers_get_their_share_from_any_environment(_: &Site, slurm: &Slurm) {
    let uneven = slurm.shares("", "--nodes 2 --ntasks 3 --mem 1000 --export=NONE", "", "uneven", 3);
    assert_eq!(uneven, [(1, 450), (1, 450), (1, 900)]);
    let nested = slurm.shares("srun --ntasks 1 --mem 100", "--ntasks 4 --mem-per-cpu 200", "", "nested", 4);
    assert_eq!(nested, [(1, 180); 4]);
    let under = "env SBATCH_EXPORT=NONE salloc --quiet --ntasks 1 --mem-per-cpu 100";
    assert_eq!(slurm.shares(under, "--nodes 2 --exclusive --mem 500", "", "whole", 2), [(2, 450); 2]);
}

fn the_users_options_are_honoured_or_refused(site: &Site, slurm: &Slurm) {
    fs::write(site.path("job.toml"), "threads = 3\nlisten = '0.0.0.0:7123'").unwrap();
    let asked = slurm.shares("", "--nodes 2 --cpus-per-task 2 --mem-per-cpu 100", "--config job.toml", "asked", 2);
    assert_eq!(asked, [(3, 180); 2]);
    assert!(["127.0.0.1:7123", "--threads 3 is more"].iter().all(|words| slurm.logs("asked").contains(words)));

    for (line, more, out, words) in [
        ("slurm.sh --nodes 2", "--listen 127.0.0.1:7123", "refused", "cannot reach"),
        ("slurm.sh -N1-2", "--listen ::1", "refused", "cannot reach"),
        ("slurm.sh --nodes 2", "--listen 192.0.2.1", "refused", "one node's address"),
        ("array.sh 2", "--config job.toml", "refused", "no coordinator"),
        ("array.sh 2", "", "back\\slash", "backslash"),
    ] {
        let output = slurm.command("", line, &format!("{TINY} {more}"), out).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(words) && !site.path(out).exists(), "{line}: {said}");
    }
}

fn an_array_outlasts_a_drain_and_lost_nodes(site: &Site, slurm: &Slurm) {
    let expected = site.on_one_thread(LONG);
    slurm.switch("hold-merge", true);
    let ids = slurm.deploy("array.sh 2 --export=NONE", LONG, ARRAY);
    let [.., array, merge] = &ids[..] else { panic!("{ids:?}") };
    // The last task has the array's own id, so it is the one that could requeue the others.
    let of_last_shard = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().contains("_1of2");
    until("the last shard has begun", || site.segments(ARRAY).iter().any(of_last_shard));
    slurm.switch("hold-shard", true);
    slurm.drain(&format!("{array}_1"), "shard1");
    let calls = slurm.await_calls("shard", ARRAY, 3);
    assert!(calls.iter().all(|call| call.contains("--threads=1")), "{calls:?}");
    slurm.lose(&calls[2][..2]);
    slurm.until("the shard is requeued", || slurm.fate(&format!("{array}_1")) == "PENDING 2");
    slurm.switch("hold-shard", false);

    slurm.lose(&slurm.await_calls("merge", ARRAY, 1)[0][..2]);
    slurm.until("the merge is requeued", || slurm.fate(merge) == "PENDING 1");
    slurm.switch("hold-merge", false);
    slurm.await_empty_queue();
    assert_eq!(slurm.logs(ARRAY).matches("Requeueing").count(), 1);
    assert!(site.results(ARRAY) == expected);
}

fn arrays_follow_each_other_stage_by_stage(site: &Site, slurm: &Slurm) {
    const STAGED: &str = "series.csv --method te --estimator gaussian --lags auto --unadjusted";
    let earlier = slurm.ask("sbatch --parsable --hold --wrap=true");
    let ids = slurm.deploy(&format!("array.sh 3 --array=0,2 --dependency=afterany:{earlier}"), STAGED, "out");
    assert_eq!(ids.len(), 3);
    for (id, before) in ids.iter().zip([&earlier].into_iter().chain(&ids)) {
        let waits_for = slurm.ask(&format!("squeue --noheader --jobs={id} --format=%E"));
        assert_eq!(waits_for.replace("_*", ""), format!("afterany:{before}(unfulfilled)"));
    }
    slurm.ask(&format!("scancel {earlier}"));
    slurm.await_empty_queue();
    let stage = |call: &String| call.split_once("--stage ").unwrap().1[..1].to_owned();
    assert_eq!(Vec::from_iter(slurm.calls("shard", "out").iter().map(stage)), ["1", "1", "2", "2"]);
    assert!(slurm.logs("out").contains("unfinished shards: 1."));

    slurm.deploy("array.sh 3 --array=1", &format!("{STAGED} --threads 3"), "out");
    slurm.await_empty_queue();
    let repeated = slurm.calls("shard", "out").split_off(4);
    assert!(repeated.len() == 2 && repeated.iter().all(|call| call.contains("--index=1 --threads=3")), "{repeated:?}");
    assert!(site.results("out") == site.on_one_thread(STAGED));
}
