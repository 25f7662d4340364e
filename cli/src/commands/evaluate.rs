use crate::console::Console;
use crate::show;
use reslink_engine::request::{Evaluate, Links};
use reslink_engine::{Output, Result};
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  reslink evaluate result --truth connectome.csv
  reslink evaluate other_tool.csv --truth truth.csv --out scored";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("truth", |truth| truth.required(true)))]
pub struct Args {
    /// A result folder, or a table with the columns source, target and score (or p)
    #[arg(value_name = "DIR|FILE")]
    result: PathBuf,
    /// Also write summary.json and roc.csv to this folder. The result's own folder gains them, and loses nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace an earlier evaluation in that folder
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    request: Evaluate,
}

impl Args {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.out.map(|folder| Output { folder, force: self.force });
        let evaluation = self.request.run(Links::Stored(self.result), None, output.as_ref(), console)?;
        console.result(&reslink_write::evaluation_fields(&evaluation), &show::evaluation(&evaluation));
        Ok(())
    }
}
