//! `--config FILE`: a job file's settings become arguments, ahead of the command line's own so that those win.

use reslink_engine::{Error, ErrorKind, Result, settings_as_arguments};
use std::ffi::OsString;
use std::path::Path;

pub(crate) fn expand(mut arguments: Vec<OsString>, commands: impl FnOnce() -> clap::Command) -> Result<Vec<OsString>> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let found = words.iter().enumerate().find_map(|(at, &word)| match word.strip_prefix("--config")? {
        "" => Some((Path::new(arguments.get(at + 1)?), Some(at + 1))),
        rest => Some((Path::new(rest.strip_prefix('=')?), None)),
    });
    let Some((path, value_at)) = found else { return Ok(arguments) };
    let Some(command) = (0..words.len()).find(|&at| !words[at].starts_with('-') && Some(at) != value_at) else {
        return Ok(arguments);
    };
    let commands = commands();
    let Some(options) = commands.find_subcommand(words[command]) else { return Ok(arguments) };
    let options = options.clone().args(commands.get_arguments());
    let bad = |cause: String| Error::new(ErrorKind::Input, format!("{}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|cause| bad(cause.to_string()))?;
    let mut table: toml::Table = text.parse().map_err(|cause: toml::de::Error| bad(cause.to_string()))?;
    let series: Vec<String> = match table.remove("series") {
        None => Vec::new(),
        Some(toml::Value::String(file)) => vec![file],
        Some(files) => files.try_into().map_err(|_| bad("series must be a file name or a list of them".into()))?,
    };
    let settings = settings_as_arguments(&table, &options);
    let settings = settings.map_err(|cause| Error::new(ErrorKind::Option, format!("{}: {cause}", path.display())))?;
    let from_file = series.iter().map(|file| format!("--config-series={file}")).chain(settings);
    arguments.splice(command + 1..command + 1, from_file.map(OsString::from));
    Ok(arguments)
}
