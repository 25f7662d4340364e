use crate::support::{Scratch, driven_by, noise};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// One stage: [`TASKS`] tasks of a few milliseconds, so that there is time to break something in the middle.
pub const JOB: &str = "series.csv --method jacobian --ensemble 100 --units 150 --surrogates 0 --unadjusted";
pub const TASKS: usize = 100;
/// Tasks of two kinds, which share work.
pub const TESTED_JOB: &str = "series.csv --method jacobian --units 40 --surrogates 300";
pub const SWEEP: &str = "repeats = 3\n[simulate]\nsystem = 'var'\nnodes = 4\nrows = [200, 400]\n[method.granger]\n";

/// Polls, with a limit that only a hang reaches.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2).max(began.elapsed() / 50).min(Duration::from_millis(20)));
    }
}

/// A scratch folder with `series.csv`.
pub struct Site(Scratch);

impl Deref for Site {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Site {
    pub fn new() -> Self {
        let (scratch, a) = (Scratch::new(), noise(1000, 1));
        let b = driven_by(&a, 1.0, 2);
        scratch.write_columns("series.csv", &[("c", driven_by(&b, 0.5, 3)), ("d", noise(1000, 4)), ("a", a), ("b", b)]);
        Self(scratch)
    }

    pub fn start(&self, line: &str) -> Process {
        self.spawn(self.command(line))
    }

    /// Starts reslink through another program, such as `taskset`.
    pub fn start_under(&self, wrapper: &[&str], line: &str) -> Process {
        let (inner, mut command) = (self.command(line), Command::new(wrapper[0]));
        command.args(&wrapper[1..]).arg(inner.get_program()).args(inner.get_args()).current_dir(self.path(""));
        self.spawn(command)
    }

    pub fn spawn(&self, mut command: Command) -> Process {
        let log = tempfile::Builder::new().prefix("log-").tempfile_in(self.path("")).unwrap().keep().unwrap();
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.0).spawn().unwrap();
        Process { child, log: log.1 }
    }

    /// Returns once it listens. Its folder is `state`.
    pub fn coordinator(&self, options: &str) -> Process {
        let coordinator = self.start(&format!("coordinator --state state {options}"));
        coordinator.await_log("listening");
        coordinator
    }

    pub fn worker(&self) -> Process {
        self.start("worker --connect state --threads 1")
    }

    pub fn submit(&self, job: &str) -> String {
        self.run(&format!("submit {job} --connect state")).0.trim().to_owned()
    }

    pub fn status(&self, id: &str) -> Value {
        serde_json::from_str(&self.run(&format!("status {id} --connect state --json")).0).unwrap()
    }

    /// The journal segments anywhere under a folder.
    pub fn segments(&self, folder: &str) -> Vec<PathBuf> {
        fn under(path: &Path) -> Vec<PathBuf> {
            match fs::read_dir(path) {
                Ok(entries) => entries.flatten().flat_map(|entry| under(&entry.path())).collect(),
                Err(_) => Vec::from_iter(path.extension().filter(|&kind| kind == "journal").map(|_| path.to_owned())),
            }
        }
        under(&self.path(folder))
    }

    /// How many records the journals under a folder hold.
    pub fn journaled(&self, folder: &str) -> usize {
        self.journaled_in(folder, "")
    }

    /// The same in the segments whose names have `part`.
    pub fn journaled_in(&self, folder: &str, part: &str) -> usize {
        let marks = |bytes: Vec<u8>| bytes.windows(4).filter(|window| window == b"\xF7rec").count();
        self.segments(folder)
            .into_iter()
            .filter(|path| path.to_string_lossy().contains(part))
            .filter_map(|path| fs::read(path).ok())
            .map(marks)
            .sum()
    }

    #[track_caller]
    pub fn await_journaled(&self, folder: &str, tasks: usize) {
        until(&format!("{tasks} tasks are journaled"), || self.journaled(folder) >= tasks);
    }

    /// Waits for a submitted [`JOB`], and requires the right result.
    #[track_caller]
    pub fn finish(&self, id: &str) {
        let mut fetch = self.start(&format!("fetch {id} --connect state --wait --out fetched"));
        assert_eq!(fetch.exit_code(), Some(0), "{}", fetch.log());
        self.assert_right("fetched");
    }

    /// Requires that a folder holds what one thread makes of [`JOB`].
    #[track_caller]
    pub fn assert_right(&self, folder: &str) {
        static RIGHT: OnceLock<Results> = OnceLock::new();
        assert!(self.results(folder) == *RIGHT.get_or_init(|| Self::new().on_one_thread(JOB)), "{folder} differs");
    }

    pub fn on_one_thread(&self, job: &str) -> Results {
        let command = if job.contains(".toml") { "sweep" } else { "infer" };
        self.run(&format!("{command} {job} --threads 1 --out reference --force"));
        self.results("reference")
    }

    /// Every file that the summary lists.
    pub fn results(&self, folder: &str) -> Results {
        let names = self.summary(folder)["files"].as_array().unwrap().clone();
        assert!(names.len() > 2);
        names.iter().map(|name| fs::read(self.path(folder).join(name.as_str().unwrap())).unwrap()).collect()
    }
}

pub type Results = Vec<Vec<u8>>;

/// Killed when dropped. If the test is failing, it shows its log then.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        send(self.id(), signal);
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_log(&self, words: &str) {
        until(&format!("the log says {words:?}"), || self.log().contains(words));
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        until("the process exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    pub fn children(&self) -> Vec<u32> {
        let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        ids.filter(|&id| living_parent(id) == Some(self.id())).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            eprintln!("--- process {}\n{}", self.id(), self.log());
        }
    }
}

pub fn send(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
}

/// The parent of a process that has not exited.
pub fn living_parent(id: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|&state| state != "Z").and(fields.next())?.parse().ok()
}

/// Overwrites bytes from this share of a file's length with zeros, as a crashed file server can.
pub fn zero(path: &Path, from: f64, count: usize) {
    let mut bytes = fs::read(path).unwrap();
    let start = (from * bytes.len() as f64) as usize;
    bytes.iter_mut().skip(start).take(count).for_each(|byte| *byte = 0);
    fs::write(path, bytes).unwrap();
}

/// Keeps this share of a file.
pub fn cut(path: &Path, share: f64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len((share * file.metadata().unwrap().len() as f64) as u64).unwrap();
}

/// Runs a system tool, requires success, and returns its output.
#[track_caller]
pub fn tool(line: &str) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    output_of(Command::new(words[0]).args(&words[1..]))
}

#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
