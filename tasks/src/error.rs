use crate::fault::Fault;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "{} holds the progress of another job: the input or the options differ. Choose another --out, or discard \
         that progress with --force",
        .0.display()
    )]
    AnotherJob(PathBuf),
    #[error("{} has format version {version}, which needs a later reslink", .path.display())]
    Newer { path: PathBuf, version: u64 },
    #[error("{}: the stored job is damaged ({cause})", .folder.display())]
    Damaged { folder: PathBuf, cause: String },
    /// The text says how far the job came.
    #[error("interrupted {0}")]
    Interrupted(String),
    #[error("drained {0}")]
    Drained(String),
    /// `shards` lists them as `1,4-6`, which is how job arrays take them.
    #[error("missing or unfinished shards: {shards}. Run shard with each as --index, and --of {of}")]
    MissingShards { shards: String, of: u32 },
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}
