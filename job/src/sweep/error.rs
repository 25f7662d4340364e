use reslink_tasks::{Fault, FaultKind};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    /// `place` is the study, case or method that is at fault.
    #[error("{place}: {reason}")]
    Setting { place: String, reason: String },
    #[error("every run of the sweep failed, the first because {0}")]
    AllFailed(String),
}

/// Blames `place` for an error.
pub(super) fn at<E: std::fmt::Display>(place: &str) -> impl FnOnce(E) -> Error {
    move |reason| Error::Setting { place: place.to_owned(), reason: reason.to_string() }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(FaultKind::Input, error)
    }
}
