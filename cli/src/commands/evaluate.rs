use super::infer::grouping;
use crate::{Cause, Console, Failure, Result, show};
use reslink_common::{Group, Network};
use reslink_inference::evaluation::{LinkTable, Unnamed};
use reslink_read::NetworkOptions;
use reslink_write::{Claim, Folder, Kind};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "Examples:
  reslink evaluate result --truth connectome.csv
  reslink evaluate other_tool.csv --truth truth.csv --out scored";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("truth", |truth| truth.required(true)))]
pub struct Args {
    /// A result folder, or a table with the columns source, target and score (or p)
    #[arg(value_name = "DIR|FILE")]
    result: PathBuf,
    /// For a table whose nodes are groups: how the truth's names fold into them
    #[arg(long, value_name = "FILE|left-right")]
    groups: Option<PathBuf>,
    /// Also write summary.json and roc.csv to this folder. The result's own folder gains them, and loses nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace an earlier evaluation in that folder
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    truth: TruthArgs,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Evaluation")]
pub struct TruthArgs {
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

impl TruthArgs {
    /// A file that gives only positions takes the names of `nodes`.
    pub fn network(&self, nodes: &[Group]) -> Result<Option<Network>> {
        let names: Vec<String> = nodes.iter().map(|node| node.name.clone()).collect();
        Ok(self.truth.as_ref().map(|path| reslink_read::network(path, &names, &self.reading)).transpose()?)
    }

    pub(super) fn blame(&self, error: reslink_inference::Error) -> Failure {
        Failure::from(error).in_files(&self.truth.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
    }
}

impl Args {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let table = link_table(&self.result)?;
        let truth = self.truth.network(&table.nodes)?.unwrap_or_default();
        let evaluation = table.evaluate(&truth, &grouping(self.groups.as_deref())?, self.truth.unnamed);
        let evaluation = evaluation.map_err(|error| self.truth.blame(error))?;
        evaluation.warnings.iter().for_each(|warning| console.warn(warning));
        let bundle = reslink_write::evaluation_bundle(&evaluation);
        let summary = bundle.summary.clone().into();
        if let Some(out) = &self.out {
            let job = blake3::hash(format!("{table:?}{truth:?}").as_bytes());
            let inputs = [&self.result].into_iter().chain(&self.groups).chain(&self.truth.truth).cloned().collect();
            let claim = Claim { kind: Kind::Evaluation, digests: vec![job.to_string()], inputs, force: self.force };
            Folder::store_evaluation(out, claim, &self.result, bundle)?
                .iter()
                .for_each(|warning| console.warn(warning));
        }
        console.result(&summary, show::evaluation(&evaluation));
        Ok(())
    }
}

/// The links of a result folder, or of a table.
pub fn link_table(path: &Path) -> Result<LinkTable> {
    let (mut file, mut nodes) = (path.to_owned(), Vec::new());
    if path.is_dir() {
        let mut summary = reslink_write::read_summary(path).map_err(|error| Failure::new(Cause::Input, error))?;
        nodes = serde_json::from_value(summary.remove("nodes").unwrap_or_default())
            .map_err(|_| Failure::new(Cause::Input, format!("{} is not a result of infer", path.display())))?;
        file.push("links.csv");
    }
    let rows = reslink_read::scored_links(&file)?.into_iter();
    Ok(LinkTable { nodes, rows: rows.map(|row| (row.source, row.target, row.score, row.significant)).collect() })
}
