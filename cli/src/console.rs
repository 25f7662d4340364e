//! Results go to stdout; progress, warnings and errors to stderr. A closed pipe is not an error, and nothing that is
//! printed can steer the terminal.

use crate::exit;
use crate::signals::Signals;
use indicatif::{ProgressBar, ProgressStyle};
use reslink_common::{is_unprintable, printable};
use reslink_engine::{Error, Observer, Pace, Standing, Wish};
use serde_json::{Value, json};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::time::{Duration, Instant};

/// How often progress is written when stderr is a log and not a terminal.
const LOG_PERIOD: Duration = Duration::from_secs(30);
const BAR_STEPS: u64 = 10_000;

/// How a command meets its user.
pub(crate) struct Console {
    pub json: bool,
    pub quiet: bool,
    /// The words that start reslink again.
    pub program: Vec<OsString>,
    /// Watched from when a job first asks. Until then there is nothing to save, and they end the process.
    signals: OnceCell<Signals>,
    warned: RefCell<HashSet<String>>,
    pace: Pace,
    bar: RefCell<Option<ProgressBar>>,
    logged: Cell<Instant>,
}

impl Console {
    pub fn new(program: Vec<OsString>) -> Self {
        let (signals, warned, pace, bar) = Default::default();
        Self { json: false, quiet: false, program, signals, warned, pace, bar, logged: Instant::now().into() }
    }

    pub fn watch_signals(&self) -> &Signals {
        self.signals.get_or_init(Signals::watch)
    }

    /// A command's result: `data` under `--json`, and otherwise `text`.
    pub fn result(&self, data: &Value, text: &str) {
        self.bar.take();
        let _ = writeln!(stdout(), "{}", if self.json { printable_json(data) } else { printable_lines(text) });
    }

    /// Returns the exit code.
    pub fn fail(&self, error: &Error) -> u8 {
        self.say(&format!("error: {}", printable_lines(&error.to_string())));
        if self.json {
            self.result(&json!({"error": error.to_string(), "exit_code": exit::code(error.kind)}), "");
        }
        exit::code(error.kind)
    }

    /// The bar clears itself when it is dropped, and comes back with the next progress.
    fn say(&self, line: &str) {
        self.bar.take();
        let _ = writeln!(stderr(), "{line}");
    }
}

impl Observer for Console {
    fn wish(&self) -> Wish {
        self.watch_signals().wish()
    }

    fn progress(&self, standing: &Standing) {
        let line = self.pace.describe(standing);
        if !self.quiet && stderr().is_terminal() {
            let style = || ProgressStyle::with_template("{bar:40} {msg}").expect("the template is valid");
            let mut bar = self.bar.borrow_mut();
            let bar = bar.get_or_insert_with(|| ProgressBar::new(BAR_STEPS).with_style(style()));
            bar.set_position((standing.share * BAR_STEPS as f64) as u64);
            bar.set_message(line);
        } else if self.logged.get().elapsed() >= LOG_PERIOD {
            self.logged.set(Instant::now());
            self.note(&line);
        }
    }

    fn note(&self, text: &str) {
        if !self.quiet {
            self.say(&printable(text));
        }
    }

    /// Each warning is shown once, so what was said before a run is not repeated after it.
    fn warn(&self, text: &str) {
        if self.warned.borrow_mut().insert(text.to_owned()) {
            self.say(&format!("warning: {}", printable(text)));
        }
    }
}

fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// JSON itself escapes only the control characters below the space.
fn printable_json(data: &Value) -> String {
    let mut text = String::new();
    for letter in format!("{data:#}").chars() {
        match letter != '\n' && is_unprintable(letter) {
            true => text += &format!("\\u{:04x}", u32::from(letter)),
            false => text.push(letter),
        }
    }
    text
}
