use super::truth::{TruthArgs, grouping};
use crate::error::{Error, ErrorKind, Result};
use crate::finished::Output;
use reslink_common::Network;
use reslink_inference::evaluation::{Evaluation, LinkTable};
use reslink_tasks::Observer;
use reslink_write::{Folder, Kind, evaluation_bundle};
use std::path::{Path, PathBuf};

/// Scores links against a known network.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Evaluate {
    /// For a table whose nodes are groups: how the truth's names fold into them
    #[arg(long, value_name = "FILE|left-right")]
    groups: Option<PathBuf>,
    #[command(flatten)]
    truth: TruthArgs,
}

pub enum Links {
    /// A result folder, or a table.
    Stored(PathBuf),
    Given(LinkTable),
}

impl Evaluate {
    /// `truth` serves if the request names no file. With an `output`, the evaluation is stored there.
    pub fn run(
        &self,
        links: Links,
        truth: Option<Network>,
        output: Option<&Output>,
        observer: &dyn Observer,
    ) -> Result<Evaluation> {
        let (table, scored) = match links {
            Links::Stored(path) => (link_table(&path)?, path),
            Links::Given(table) => (table, PathBuf::new()),
        };
        let truth = self.truth.network(&table.nodes)?.or(truth);
        let truth = truth.ok_or_else(|| Error::new(ErrorKind::Option, "a truth is needed"))?;
        let evaluation = table.evaluate(&truth, &grouping(self.groups.as_deref())?, self.truth.unnamed);
        let evaluation = evaluation.map_err(|error| self.truth.blame(error))?;
        evaluation.warnings.iter().for_each(|warning| observer.warn(warning));
        if let Some(output) = output {
            let digest = blake3::hash(format!("{table:?}{truth:?}").as_bytes()).to_string();
            let inputs: Vec<PathBuf> =
                [&scored].into_iter().chain(&self.groups).chain(&self.truth.truth).cloned().collect();
            let claim = output.claim_for(Kind::Evaluation, &[digest], &inputs);
            let warnings = Folder::store_evaluation(&output.folder, claim, &scored, evaluation_bundle(&evaluation))?;
            warnings.iter().for_each(|warning| observer.warn(warning));
        }
        Ok(evaluation)
    }
}

/// The links of a result folder, or of a table.
fn link_table(path: &Path) -> Result<LinkTable> {
    let (mut file, mut nodes) = (path.to_owned(), Vec::new());
    if path.is_dir() {
        let mut summary = reslink_write::read_summary(path).map_err(|error| Error::new(ErrorKind::Input, error))?;
        nodes = serde_json::from_value(summary.remove("nodes").unwrap_or_default())
            .map_err(|_| Error::new(ErrorKind::Input, format!("{} is not a result of infer", path.display())))?;
        file.push("links.csv");
    }
    let rows = reslink_read::scored_links(&file)?.into_iter();
    Ok(LinkTable { nodes, rows: rows.map(|row| (row.source, row.target, row.score, row.significant)).collect() })
}
