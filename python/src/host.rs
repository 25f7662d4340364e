//! What Python does for a running job: exceptions, warnings, progress and Ctrl-C.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use reslink_common::printable;
use reslink_engine::{Error, ErrorKind, Observer, Pace, Standing, Wish};
use std::collections::HashSet;
use std::ffi::{CString, OsString};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(50);
/// After Ctrl-C, how long the job gets to stop its workers and close its journal before Python goes on.
const GRACE: Duration = Duration::from_secs(2);

mod errors {
    pyo3::import_exception!(reslink._errors, Error);
    pyo3::import_exception!(reslink._errors, OptionError);
    pyo3::import_exception!(reslink._errors, InputError);
    pyo3::import_exception!(reslink._errors, OutputError);
    pyo3::import_exception!(reslink._errors, ClusterError);
    pyo3::import_exception!(reslink._errors, ReslinkWarning);
}

pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string().split('\n').map(printable).collect::<Vec<_>>().join("\n");
    match error.kind {
        ErrorKind::Run | ErrorKind::Unfinished => errors::Error::new_err(message),
        ErrorKind::Option => errors::OptionError::new_err(message),
        ErrorKind::Input => errors::InputError::new_err(message),
        ErrorKind::Output => errors::OutputError::new_err(message),
        ErrorKind::Connection => errors::ClusterError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
    }
}

/// Keyword arguments, sent as a JSON object, as the options `A`.
pub fn options<A: clap::Args>(settings: &str) -> PyResult<A> {
    let table = serde_json::from_str(settings).map_err(|cause| raise(Error::new(ErrorKind::Option, cause)))?;
    reslink_engine::parse_settings(&table).map_err(raise)
}

/// The words that run a module in this interpreter. `-P` keeps a folder named reslink from standing in for it.
pub fn program(py: Python, module: &str) -> PyResult<Vec<OsString>> {
    Ok(vec![py.import("sys")?.getattr("executable")?.extract()?, "-P".into(), "-m".into(), module.into()])
}

/// Holds what a job reports until the thread that has the GIL passes it on.
#[derive(Default)]
struct Mailbox {
    news: Mutex<News>,
    pace: Pace,
    interrupted: AtomicBool,
}

#[derive(Default)]
struct News {
    progress: Option<(f64, String)>,
    notes: Vec<String>,
    warnings: Vec<String>,
    warned: HashSet<String>,
}

impl Mailbox {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, py: Python, progress: Option<&Bound<PyAny>>, say: Option<&Bound<PyAny>>) -> PyResult<()> {
        let notes = std::mem::take(&mut self.news().notes);
        notes
            .iter()
            .zip(say.into_iter().cycle())
            .try_for_each(|(note, say)| say.call1((printable(note),)).map(drop))?;
        let warnings = std::mem::take(&mut self.news().warnings);
        for warning in warnings {
            // At level 2 is the caller of the module's public function.
            PyErr::warn(py, &py.get_type::<errors::ReslinkWarning>(), &CString::new(&*printable(&warning))?, 2)?;
        }
        let latest = self.news().progress.take();
        progress.zip(latest).map_or(Ok(()), |(progress, latest)| progress.call1(latest).map(drop))
    }
}

impl Observer for Mailbox {
    fn wish(&self) -> Wish {
        if self.interrupted.load(Relaxed) { Wish::Stop } else { Wish::Continue }
    }

    fn progress(&self, standing: &Standing) {
        self.news().progress = Some((standing.share, self.pace.describe(standing)));
    }

    fn note(&self, text: &str) {
        self.news().notes.push(text.to_owned());
    }

    fn warn(&self, text: &str) {
        let mut news = self.news();
        if news.warned.insert(text.to_owned()) {
            news.warnings.push(text.to_owned());
        }
    }
}

/// Runs `work` on a thread of its own, without the GIL. This one passes on its news and watches for signals.
pub fn attend<T: Send + 'static>(
    py: Python,
    progress: Option<&Bound<PyAny>>,
    work: impl FnOnce(&dyn Observer) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    attend_saying(py, progress, None, work)
}

/// The same, and `say` gets each note.
pub fn attend_saying<T: Send + 'static>(
    py: Python,
    progress: Option<&Bound<PyAny>>,
    say: Option<&Bound<PyAny>>,
    work: impl FnOnce(&dyn Observer) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (mailbox, (finish, finished)) = (Arc::<Mailbox>::default(), mpsc::channel());
    let observer = mailbox.clone();
    std::thread::spawn(move || finish.send(work(&*observer)).is_ok());
    let finished = Mutex::new(finished);
    let wait = |time| py.detach(|| finished.lock().expect("only this thread waits").recv_timeout(time));
    loop {
        let outcome = wait(POLL);
        if let Err(error) = py.check_signals().and_then(|()| mailbox.deliver(py, progress, say)) {
            mailbox.interrupted.store(true, Relaxed);
            drop(wait(GRACE));
            return Err(error);
        }
        match outcome {
            Ok(result) => return result.map_err(raise),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(raise(Error::new(ErrorKind::Run, "the job crashed")));
            }
        }
    }
}
