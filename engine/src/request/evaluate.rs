use super::truth::{Known, TruthArgs, grouping};
use crate::error::{Error, ErrorKind, Result};
use crate::finished::Output;
use reslink_common::Group;
use reslink_inference::evaluation::{Evaluation, LinkTable};
use reslink_read::ScoredLink;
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
    /// Rows of cells under a header, which are read as a file's are.
    Table(Vec<Vec<String>>),
}

impl Evaluate {
    /// `truth` serves if the request names no file. With an `output`, the evaluation is stored there.
    pub fn run(
        &self,
        links: Links,
        truth: Option<Known>,
        output: Option<&Output>,
        observer: &dyn Observer,
    ) -> Result<Evaluation> {
        let (table, file) = match links {
            Links::Stored(path) => (link_table(&path)?, path),
            Links::Table(rows) => (scored(Vec::new(), reslink_read::scored_links_from(rows)?), PathBuf::new()),
            Links::Given(table) => (table, PathBuf::new()),
        };
        let truth = self.truth.network(truth, &table.nodes)?;
        let truth = truth.ok_or_else(|| Error::new(ErrorKind::Option, "a truth is needed"))?;
        let evaluation = table.evaluate(&truth, &grouping(self.groups.as_deref())?, self.truth.unnamed);
        let evaluation = evaluation.map_err(|error| self.truth.blame(error))?;
        evaluation.warnings.iter().for_each(|warning| observer.warn(warning));
        if let Some(output) = output {
            let digest = blake3::hash(format!("{table:?}{truth:?}").as_bytes()).to_string();
            let inputs: Vec<PathBuf> =
                [&file].into_iter().chain(&self.groups).chain(&self.truth.truth).cloned().collect();
            let claim = output.claim_for(Kind::Evaluation, &[digest], &inputs);
            let warnings = Folder::store_evaluation(&output.folder, claim, &file, evaluation_bundle(&evaluation))?;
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
    Ok(scored(nodes, reslink_read::scored_links(&file)?))
}

fn scored(nodes: Vec<Group>, links: Vec<ScoredLink>) -> LinkTable {
    LinkTable {
        nodes,
        rows: links.into_iter().map(|row| (row.source, row.target, row.score, row.significant)).collect(),
    }
}
