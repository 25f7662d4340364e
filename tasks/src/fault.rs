use serde::{Deserialize, Serialize};
use std::fmt::Display;

/// Why a job cannot finish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// An option is out of range, or contradicts another or the data.
    Option,
    /// The data do not suit the job.
    Input,
    /// Anything else, which may be the machine's doing.
    Run,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn run(message: impl Display) -> Self {
        Self::new(FaultKind::Run, message)
    }
}
