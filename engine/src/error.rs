use reslink_tasks::{Fault, FaultKind};
use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An option is unknown, out of range, or contradicts another.
    Option,
    /// An input is missing, unreadable or unsuitable.
    Input,
    /// The output cannot be written, or belongs to another job.
    Output,
    /// The coordinator cannot be reached, or refused.
    Connection,
    /// The job failed or was cancelled.
    Run,
    /// The job is not finished yet.
    Unfinished,
    Interrupted,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Names the files in a complaint about data that came from them.
    pub(crate) fn in_files(self, names: &[String]) -> Self {
        if self.kind != ErrorKind::Input || names.is_empty() {
            return self;
        }
        Self::new(self.kind, format!("{}: {}", reslink_common::list_names(names), self.message))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = match fault.kind {
            FaultKind::Option => ErrorKind::Option,
            FaultKind::Input => ErrorKind::Input,
            FaultKind::Run => ErrorKind::Run,
        };
        Self::new(kind, fault)
    }
}

impl From<reslink_read::Error> for Error {
    fn from(error: reslink_read::Error) -> Self {
        Self::new(ErrorKind::Input, error)
    }
}

impl From<reslink_write::Error> for Error {
    fn from(error: reslink_write::Error) -> Self {
        Self::new(ErrorKind::Output, error)
    }
}

impl From<reslink_job::settings::Error> for Error {
    fn from(error: reslink_job::settings::Error) -> Self {
        Self::new(ErrorKind::Option, error)
    }
}

impl From<reslink_job::sweep::Error> for Error {
    fn from(error: reslink_job::sweep::Error) -> Self {
        Fault::from(error).into()
    }
}

impl From<reslink_inference::Error> for Error {
    fn from(error: reslink_inference::Error) -> Self {
        Fault::from(error).into()
    }
}

impl From<reslink_simulation::Error> for Error {
    fn from(error: reslink_simulation::Error) -> Self {
        use reslink_simulation::Error::{Diverged, Names, Setting};
        let kind = match error {
            Setting { .. } => ErrorKind::Option,
            Names(_) => ErrorKind::Input,
            Diverged { .. } => ErrorKind::Run,
        };
        Self::new(kind, error)
    }
}

impl From<reslink_tasks::Error> for Error {
    fn from(error: reslink_tasks::Error) -> Self {
        use reslink_tasks::Error as E;
        let kind = match error {
            E::Fault(fault) => return fault.into(),
            E::Io { .. } | E::AnotherJob(_) | E::Newer { .. } => ErrorKind::Output,
            E::Damaged { .. } => ErrorKind::Input,
            E::Interrupted(_) => ErrorKind::Interrupted,
            E::Drained(_) | E::MissingShards { .. } => ErrorKind::Unfinished,
        };
        Self::new(kind, error)
    }
}

impl From<reslink_coordinator::Error> for Error {
    fn from(error: reslink_coordinator::Error) -> Self {
        use reslink_coordinator::Error as E;
        let kind = match error {
            E::Job(error) => return error.into(),
            E::AlreadyRunning(_) => ErrorKind::Output,
            E::Listen { .. } | E::Connection(_) => ErrorKind::Connection,
            E::TooLarge(_) => ErrorKind::Input,
            E::Start(_) | E::TooManyJobs => ErrorKind::Run,
        };
        Self::new(kind, error)
    }
}
