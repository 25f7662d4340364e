//! What clients and services both need before they talk.

use crate::error::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};
use tokio::runtime::Runtime;

pub(crate) fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::new(ErrorKind::Run, format!("cannot start networking: {cause}")))
}

/// A cluster's nodes share the home folder, so with this default nothing needs to be copied or named.
pub(crate) fn default_state() -> Result<PathBuf> {
    let home =
        std::env::home_dir().ok_or_else(|| Error::new(ErrorKind::Option, "there is no home folder to default to"))?;
    Ok(home.join(reslink_proto::STATE_FOLDER))
}

/// Where to look for the connection file.
pub(crate) fn place(connect: Option<&Path>) -> Result<PathBuf> {
    let from_environment = || std::env::var_os("RESLINK_CONNECT").map(PathBuf::from);
    connect.map(Path::to_owned).or_else(from_environment).map_or_else(default_state, Ok)
}
