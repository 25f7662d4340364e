use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} holds the results of another job. Choose another --out, or replace them with --force", .0.display())]
    AnotherJob(PathBuf),
    #[error(
        "{} holds {what} from another job. Choose another --out. With --force, only the files that this command \
         writes are replaced, and summary.json is one of them",
        .path.display()
    )]
    AnotherKind { path: PathBuf, what: &'static str },
    #[error("{} holds the links of another analysis than the one that was evaluated. Choose another --out", .0.display())]
    AnotherAnalysis(PathBuf),
    #[error("{} has been evaluated in another way. Choose another --out, or replace that evaluation with --force", .0.display())]
    Evaluated(PathBuf),
    #[error("{} exists and is not this job's. Choose another --out, or replace it with --force", .0.display())]
    ForeignFile(PathBuf),
    #[error("{} is an input of this command, which would replace it. Choose another --out", .0.display())]
    Input(PathBuf),
    #[error("{}: not a reslink summary: {cause}", .path.display())]
    Summary { path: PathBuf, cause: serde_json::Error },
    #[error("{} has format version {version}, which needs a later reslink", .path.display())]
    Newer { path: PathBuf, version: u64 },
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    move |cause| Error::Io { path, cause }
}
