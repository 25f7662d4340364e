use crate::AskedLags;
use crate::methods::{MethodName, MethodOptions};
use crate::significance::{Correction, Null, Surrogates};
use serde::{Deserialize, Serialize};

/// What the user asked of an analysis. The command line, job files, sweeps and Python all parse into this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "Analysis")]
pub struct Options {
    /// How links are scored [default: reservoir, or the method whose options are given]
    #[arg(long)]
    pub method: Option<MethodName>,
    /// Delays to consider, in rows or in time: one (2), a range with both ends (1..5, 10..50ms), or auto. 0..5 adds same-step links
    #[arg(long, value_name = "A..B|auto")]
    pub lags: Option<AskedLags>,
    /// Surrogates for each link. 0 gives scores only; auto stops early on links that are plainly absent [default: auto]
    #[arg(long, value_name = "N|auto")]
    pub surrogates: Option<Surrogates>,
    /// The null model behind the p-values [default: the method's own]
    #[arg(long)]
    pub null: Option<Null>,
    /// The correction for testing many links [default: bh]
    #[arg(long)]
    pub correction: Option<Correction>,
    /// A link is significant when its corrected p-value, q, is at most this [default: 0.05]
    #[arg(long, value_name = "LEVEL")]
    pub fdr: Option<f64>,
    /// Take the recording as it is: leave in shared cycles, evoked responses, baselines, drifts and wild values
    #[arg(long)]
    pub unadjusted: bool,
    /// The seed of all randomness [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub methods: MethodOptions,
}
