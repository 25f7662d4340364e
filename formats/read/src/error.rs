use reslink_common::DataError;
use std::fmt::Display;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Problem`], and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}{problem}", file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default())]
pub struct Error {
    /// `None` for values that were in memory.
    pub file: Option<String>,
    pub problem: Problem,
}

/// Why an input cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("the file is cut or corrupt at {place}: {cause}")]
    Corrupt { place: String, cause: String },
    #[error("line {line}: {cause}")]
    Line { line: usize, cause: String },
    /// The file is sound, but does not say which of its parts to read, or which way round.
    #[error("{doubt}; {remedy}")]
    Ambiguous { doubt: String, remedy: String },
    #[error("over the limit of {most} {unit}")]
    Limit { most: usize, unit: &'static str },
    #[error("reading it needs {} MB of memory in one piece, and that much is not available", bytes.div_ceil(1_000_000))]
    Memory { bytes: usize },
    /// None of the file's arrays is what was asked for.
    #[error("{0}")]
    Absent(String),
    /// What the file holds does not make a series, a network or a table of links.
    #[error("{0}")]
    Unsuitable(String),
    #[error(transparent)]
    Data(#[from] DataError),
}

impl Problem {
    pub(crate) fn corrupt(place: impl Display, cause: impl Display) -> Self {
        Self::Corrupt { place: place.to_string(), cause: cause.to_string() }
    }

    /// A stream fails when it is broken, or when it has grown past a limit or the memory.
    pub(crate) fn reading(place: impl Display, cause: std::io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| match cause.kind() {
            std::io::ErrorKind::OutOfMemory => Self::Io(cause),
            _ => Self::corrupt(place, cause),
        })
    }

    pub(crate) fn not_utf8(line: usize) -> Self {
        Self::line(line, "the text is not UTF-8; save it as UTF-8 (\"CSV UTF-8\" in Excel)")
    }

    pub(crate) fn line(line: usize, cause: impl Display) -> Self {
        Self::Line { line, cause: cause.to_string() }
    }

    pub(crate) fn ambiguous(doubt: impl Display, remedy: impl Display) -> Self {
        Self::Ambiguous { doubt: doubt.to_string(), remedy: remedy.to_string() }
    }

    pub(crate) fn unsuitable(cause: impl Display) -> Self {
        Self::Unsuitable(cause.to_string())
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error { file: Some(path.display().to_string()), problem: self }
    }
}

/// A cell's text for a message: quoted, and short whatever the file holds.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 40;
    let shown: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\"{shown}{}\"", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
