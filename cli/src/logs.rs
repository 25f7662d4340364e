use crate::console::Console;
use std::io::stderr;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Sends the services' events to stderr, as JSON lines under `--json`. Those of libraries are left out, since they
/// may quote headers, and with them the secret.
pub(crate) fn start(console: &Console) {
    let own = Targets::new().with_target("reslink", if console.quiet { Level::ERROR } else { Level::INFO });
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_ansi(false).with_target(false);
    let lines = lines.log_internal_errors(false);
    let lines = if console.json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    // It fails only if logging has started already.
    let _ = tracing_subscriber::registry().with(lines).with(own).try_init();
}
