use crate::conditions::Conditions;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// What the user asked of a simulation. The command line, sweeps and Python all parse into this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(about = None, long_about = None, allow_negative_numbers = true)]
pub struct Options {
    /// random, barabasi-albert, ring, four-node, or a network file [default: random]
    #[arg(long, value_name = "KIND|FILE", help_heading = "Network")]
    pub network: Option<Topology>,
    /// [default: 20]
    #[arg(long, value_name = "N", help_heading = "Network")]
    pub nodes: Option<usize>,
    /// [default: 2.5 for each node; 1 on a ring]
    #[arg(long, value_name = "N", help_heading = "Network")]
    pub links: Option<usize>,
    /// Which of the 199 connected four-node networks, from 1 [default: the next for each seed]
    #[arg(long, value_name = "N", help_heading = "Network")]
    pub graph: Option<usize>,
    /// Reverse every link
    #[arg(long, help_heading = "Network")]
    pub transpose: bool,
    /// Give each link this weight, or one drawn from this range [default: the file's, or 1]
    #[arg(long, value_name = "W|A..B", allow_hyphen_values = true, help_heading = "Network")]
    pub weights: Option<Span<f64>>,
    /// The share of nodes whose outgoing weights change sign [default: 0; 0.5 for var and neurons unless a weight is
    /// negative]
    #[arg(long, value_name = "SHARE", help_heading = "Network")]
    pub inhibitory: Option<f64>,
    /// Give each link this delay in steps, or one drawn from this range [default: the file's, or 34 for delay, or 1]
    #[arg(long, value_name = "D|A..B", help_heading = "Network")]
    pub delay: Option<Span<usize>>,
    /// Draw this many networks, which act at the delays 1, 2 and so on
    #[arg(long, value_name = "M", conflicts_with = "delay", help_heading = "Network")]
    pub layers: Option<usize>,
    /// The seed of the network and of its nodes' parameters [default: --seed]
    #[arg(long, value_name = "N", help_heading = "Network")]
    pub network_seed: Option<u64>,

    /// What every weight is multiplied by [default: the system's own]
    #[arg(long, value_name = "C", help_heading = "Dynamics")]
    pub coupling: Option<f64>,
    /// The variance of the noise that drives the dynamics [default: the system's own]
    #[arg(long, value_name = "VARIANCE", help_heading = "Dynamics")]
    pub noise: Option<f64>,
    /// lorenz, kuramoto: how far nodes differ in their Rayleigh number or frequency, as a share [default: 0.06; 0.9
    /// for lorenz-weighted; 0.5 for kuramoto]
    #[arg(long, value_name = "H", help_heading = "Dynamics")]
    pub heterogeneity: Option<f64>,
    /// lorenz96: the forcing [default: 10]
    #[arg(long, value_name = "F", help_heading = "Dynamics")]
    pub forcing: Option<f64>,
    /// boolean: the probability of a 1 without input [default: 0.05]
    #[arg(long, value_name = "P", help_heading = "Dynamics")]
    pub epsilon: Option<f64>,
    /// var: the weight of a node's own last value [default: 0.5]
    #[arg(long, value_name = "A", help_heading = "Dynamics")]
    pub memory: Option<f64>,
    /// var: the share of the noise variance that all nodes have in common [default: 0]
    #[arg(long, value_name = "SHARE", help_heading = "Dynamics")]
    pub shared_noise: Option<f64>,
    /// var: the deviation of the logarithm of the noise's size, which drifts for all nodes together [default: 0]
    #[arg(long, value_name = "SD", help_heading = "Dynamics")]
    pub volatility: Option<f64>,
    /// neurons: the decay time of the calcium signal, in membrane time constants [default: 2]
    #[arg(long, value_name = "TIME", help_heading = "Dynamics")]
    pub calcium_decay: Option<f64>,
    /// The integration step of a system in continuous time [default: the system's own]
    #[arg(long, value_name = "TIME", help_heading = "Dynamics")]
    pub step: Option<f64>,
    /// The time that passes before each trial is recorded [default: 2000 steps]
    #[arg(long, value_name = "TIME", help_heading = "Dynamics")]
    pub transient: Option<f64>,
    /// lorenz: the time over which the attractor's dimension is measured; 0 skips it [default: 200 up to 30 nodes,
    /// 20 up to 100, then 0]
    #[arg(long, value_name = "TIME", help_heading = "Dynamics")]
    pub lyapunov_time: Option<f64>,

    /// Samples in each trial [default: 3000]
    #[arg(long, value_name = "N", help_heading = "Recording")]
    pub rows: Option<usize>,
    /// The length of each trial in the system's time, in place of --rows
    #[arg(long, value_name = "TIME", conflicts_with = "rows", help_heading = "Recording")]
    pub duration: Option<f64>,
    /// The time between samples; a number of steps for a system in discrete time [default: the system's own]
    #[arg(long, value_name = "TIME", help_heading = "Recording")]
    pub interval: Option<f64>,
    /// Runs of the same network from different starts [default: 1]
    #[arg(long, value_name = "N", help_heading = "Recording")]
    pub trials: Option<usize>,
    /// The variance of the noise that is added to each sample [default: 0]
    #[arg(long, value_name = "VARIANCE", help_heading = "Recording")]
    pub observation_noise: Option<f64>,
    /// The variables that are recorded at each node, such as x or x,z [default: the system's own]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Recording")]
    pub observe: Vec<String>,
    /// Leave this many nodes, drawn at random, out of the recording and the truth
    #[arg(long, value_name = "N", help_heading = "Recording")]
    pub hidden: Option<usize>,
    /// Record only these nodes, and hide the rest
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "hidden", help_heading = "Recording")]
    pub record: Vec<String>,
    /// The seed of all randomness [default: 0]
    #[arg(long, value_name = "N", help_heading = "Recording")]
    pub seed: Option<u64>,

    #[command(flatten)]
    pub conditions: Conditions,
}

/// Where the network comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    #[default]
    Random,
    BarabasiAlbert,
    Ring,
    FourNode,
    /// The caller reads it.
    File(String),
}

impl Options {
    /// The network file that the caller must read, if there is one.
    pub fn network_file(&self) -> Option<&str> {
        if let Some(Topology::File(name)) = &self.network { Some(name) } else { None }
    }
}

impl FromStr for Topology {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "random" => Self::Random,
            "barabasi-albert" => Self::BarabasiAlbert,
            "ring" => Self::Ring,
            "four-node" => Self::FourNode,
            file => Self::File(file.to_owned()),
        })
    }
}

/// One value, or a range with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span<T>(pub T, pub T);

impl<T: FromStr + PartialOrd> FromStr for Span<T> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        match (low.parse(), high.parse()) {
            (Ok(low), Ok(high)) if low <= high => Ok(Self(low, high)),
            _ => Err("expected one number, or a rising range such as 1..5"),
        }
    }
}
