use crate::console::Console;
use crate::show;
use reslink_engine::request::Inspect;
use reslink_engine::{Observer, Result};
use reslink_read::Reading;

const EXAMPLES: &str = "Examples:
  reslink inspect recording.csv
  reslink inspect WT_NoStim.mat --variable 'deltaFOverF_bc{5}'
  reslink inspect fmri.npy --axes trial,variable,time
  reslink inspect NeuronConnect.xls --truth-type chemical";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    request: Inspect,
}

impl Args {
    pub fn run(self, console: &Console) -> Result<()> {
        let inspection = self.request.run()?;
        if let Reading::Series(series) = &inspection.reading {
            series.warnings.iter().for_each(|warning| console.warn(warning));
        }
        let (data, text) = show::inspection(&self.request.file, inspection);
        console.result(&data, &text);
        Ok(())
    }
}
