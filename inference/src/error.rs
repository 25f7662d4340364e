use reslink_common::DataError;
use reslink_numerics::NotPositiveDefinite;
use reslink_tasks::{Fault, FaultKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an analysis cannot run. Every one of these would recur on a retry.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option is out of range, or contradicts another or the data.
    #[error("--{option}: {reason}")]
    Setting { option: &'static str, reason: String },
    #[error(
        "the series is too short: {found} usable rows, where {purpose} needs {needed}. \
         A row is not usable if it has a gap, or is too near the edge of a trial or gap for the lags"
    )]
    TooShort { found: usize, needed: usize, purpose: &'static str },
    /// The data are not of a kind that the analysis can take.
    #[error("{0}")]
    Unsuitable(String),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("a model outgrew the estimate of its memory: {} MiB more could not be had. Give it fewer --threads or more memory", .bytes >> 20)]
    Memory { bytes: usize },
    #[error(transparent)]
    Singular(#[from] NotPositiveDefinite),
}

impl Error {
    pub fn setting(option: &'static str, reason: impl Into<String>) -> Self {
        Self::Setting { option, reason: reason.into() }
    }

    /// Names the subject whose data are at fault.
    pub(crate) fn of_subject(self, name: &str) -> Self {
        match self {
            Self::TooShort { .. } | Self::Unsuitable(_) | Self::Data(_) => {
                Self::Unsuitable(format!("subject {name}: {self}"))
            }
            other => other,
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Setting { .. } => FaultKind::Option,
            Error::TooShort { .. } | Error::Unsuitable(_) | Error::Data(_) => FaultKind::Input,
            Error::Memory { .. } | Error::Singular(_) => FaultKind::Run,
        };
        Self::new(kind, error)
    }
}
