//! The readers, on text written here, on the files that `fixtures/make.py` wrote, and on published data.

mod arrays;
mod codes;
mod damage;
mod layouts;
#[cfg(target_os = "linux")]
mod memory;
mod networks;
mod published;
mod series;
mod shapes;
mod time;

use clap::{Args, FromArgMatches};
use reslink_common::{Network, Series};
use reslink_read::Result;
use std::path::{Path, PathBuf};

/// `line` as a user would type it.
fn options<A: Args + FromArgMatches>(line: &str) -> A {
    let command = A::augment_args(clap::Command::new("test").no_binary_name(true));
    A::from_arg_matches(&command.try_get_matches_from(line.split_whitespace()).unwrap()).unwrap()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn with_file<T>(content: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.dat");
    std::fs::write(&path, content).unwrap();
    read(&path)
}

fn series_in(path: &Path, line: &str) -> Result<Series> {
    reslink_read::series(&[path.into()], &options(line))
}

fn series(content: impl AsRef<[u8]>, line: &str) -> Result<Series> {
    with_file(content, |path| series_in(path, line))
}

/// `header`, then a line for each of `rows`.
fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(header.to_owned(), |text, row| text + &line(row) + "\n")
}

/// Numbers that neither rise nor repeat.
fn wobble(row: usize) -> f64 {
    (row as f64 * 2.4).sin()
}

fn names(spaced: &str) -> Vec<String> {
    spaced.split_whitespace().map(String::from).collect()
}

/// Several files, with these names and contents.
fn joined(files: &[(&str, String)], line: &str) -> Result<Series> {
    let folder = tempfile::tempdir().unwrap();
    let write = |(name, content): &(&str, String)| {
        std::fs::write(folder.path().join(name), content).map(|()| folder.path().join(name))
    };
    reslink_read::series(&files.iter().map(write).collect::<std::io::Result<Vec<_>>>().unwrap(), &options(line))
}

/// A date so many days after Wednesday 1 January 2020.
fn date(days: usize) -> jiff::civil::Date {
    jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(days as i64)
}

fn gaps(series: &Series, column: usize) -> Vec<usize> {
    (0..series.rows()).filter(|&row| series.column(column)[row].is_nan()).collect()
}

fn network_in(path: &Path, nodes: &str, line: &str) -> Result<Network> {
    reslink_read::network(path, &names(nodes), &options(line))
}

/// Sorted, as `x>y:2 y>z:0.5@3`, where 3 is a lag.
fn links(network: &Network) -> String {
    let link = |edge: &reslink_common::Edge| {
        let lag = edge.lag.map(|lag| format!("@{lag}")).unwrap_or_default();
        format!("{}>{}:{}{lag}", network.nodes[edge.source], network.nodes[edge.target], edge.weight)
    };
    let mut links = Vec::from_iter(network.edges.iter().map(link));
    links.sort();
    links.join(" ")
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
