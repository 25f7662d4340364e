use crate::exit;
use reslink_engine::{ErrorKind, Wish};
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::flag;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Ctrl-C stops a job at once. TERM and USR1, which batch systems send before the wall time, drain it.
#[derive(Default)]
pub(crate) struct Signals {
    interrupted: Arc<AtomicBool>,
    draining: Arc<AtomicBool>,
}

impl Signals {
    /// A signal whose handler cannot be installed ends the process, which every job survives.
    pub fn watch() -> Self {
        let signals = Self::default();
        // A second Ctrl-C ends the process wherever it is.
        let _ = flag::register_conditional_shutdown(
            SIGINT,
            exit::code(ErrorKind::Interrupted).into(),
            signals.interrupted.clone(),
        );
        for (signal, raised) in
            [(SIGINT, &signals.interrupted), (SIGTERM, &signals.draining), (SIGUSR1, &signals.draining)]
        {
            let _ = flag::register(signal, raised.clone());
        }
        signals
    }

    pub fn wish(&self) -> Wish {
        match (self.interrupted.load(Relaxed), self.draining.load(Relaxed)) {
            (true, _) => Wish::Stop,
            (_, true) => Wish::Drain,
            _ => Wish::Continue,
        }
    }
}
