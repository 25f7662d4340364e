//! A known network, and how names fold into nodes.

use crate::error::{Error, Result};
use reslink_common::{Group, Grouping, Network};
use reslink_inference::evaluation::Unnamed;
use reslink_read::NetworkOptions;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Evaluation")]
pub(super) struct TruthArgs {
    /// A known network to evaluate against, matched by name
    #[arg(long, value_name = "FILE")]
    pub truth: Option<PathBuf>,
    /// What holds for a node that the truth does not name [default: unlinked for an edge list of these nodes; unknown
    /// for a matrix, or for a truth that is mostly about other nodes]
    #[arg(long)]
    pub unnamed: Option<Unnamed>,
    #[command(flatten)]
    pub reading: NetworkOptions,
}

/// A truth that a caller holds in memory.
pub enum Known {
    Network(Network),
    /// Rows of cells under a header, which are read as a file's are.
    Table(Vec<Vec<String>>),
}

impl TruthArgs {
    /// From the file, or else the `given` one. A table that gives only positions takes the names of `nodes`.
    pub fn network(&self, given: Option<Known>, nodes: &[Group]) -> Result<Option<Network>> {
        let names: Vec<String> = nodes.iter().map(|node| node.name.clone()).collect();
        Ok(match (&self.truth, given) {
            (Some(path), _) => Some(reslink_read::network(path, &names, &self.reading)?),
            (None, Some(Known::Table(rows))) => Some(reslink_read::network_from(rows, &names, &self.reading)?),
            (None, Some(Known::Network(network))) => Some(network),
            (None, None) => None,
        })
    }

    pub fn blame(&self, error: reslink_inference::Error) -> Error {
        Error::from(error).in_files(&self.truth.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
    }
}

/// The value of `--groups`.
pub(super) fn grouping(groups: Option<&Path>) -> Result<Grouping> {
    Ok(match groups {
        None => Grouping::None,
        Some(word) if word == Path::new("left-right") => Grouping::LeftRight,
        Some(file) => reslink_read::groups(file)?,
    })
}
