//! The names of the systems, and their usual settings.

use crate::coupling::absolute_radius;
use clap::ValueEnum;
use reslink_common::Network;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum System {
    /// Lorenz oscillators, each x driven by differences of y
    Lorenz,
    /// Lorenz oscillators, each x driven by a weighted sum of y
    LorenzWeighted,
    /// Optoelectronic oscillators with delayed links
    Delay,
    /// Coupled tent maps
    Tent,
    /// Nodes that are 0 or 1 at random, and raise each other's chance of a 1
    Boolean,
    /// The Lorenz-96 ring
    Lorenz96,
    /// A linear vector autoregression
    Var,
    /// Phase oscillators
    Kuramoto,
    /// Rate neurons seen through a calcium signal
    Neurons,
}

/// A system's variables and defaults. It has no setting for what is `None`.
pub(crate) struct Usual {
    pub variables: &'static [&'static str],
    /// How many of them, from the first, are recorded.
    pub observed: usize,
    /// `None` in discrete time.
    pub step: Option<f64>,
    pub interval: f64,
    pub delay: usize,
    pub noise: Option<f64>,
    pub heterogeneity: Option<f64>,
}

impl System {
    pub(crate) fn usual(self) -> Usual {
        let map = |noise| Usual {
            variables: &["x"],
            observed: 1,
            step: None,
            interval: 1.0,
            delay: 1,
            noise,
            heterogeneity: None,
        };
        let flow =
            |variables, step, interval, noise| Usual { variables, step: Some(step), interval, ..map(Some(noise)) };
        let lorenz = |h| Usual { observed: 3, heterogeneity: Some(h), ..flow(&["x", "y", "z"], 0.02, 0.02, 0.0) };
        match self {
            Self::Lorenz => lorenz(0.06),
            Self::LorenzWeighted => lorenz(0.9),
            Self::Delay => Usual { delay: 34, ..map(Some(1e-3)) },
            Self::Tent => map(Some(1e-4)),
            Self::Boolean => map(None),
            Self::Lorenz96 => flow(&["x"], 0.01, 0.1, 0.0),
            Self::Var => map(Some(1.0)),
            Self::Kuramoto => Usual { heterogeneity: Some(0.5), ..flow(&["sin", "cos"], 0.1, 0.2, 0.02) },
            Self::Neurons => flow(&["calcium", "potential"], 0.25, 0.5, 0.5),
        }
    }

    /// A coupling at which the system is lively and stays bounded, whatever units the weights are in.
    pub(crate) fn usual_coupling(self, network: &Network, memory: f64) -> f64 {
        let sizes = || network.edges.iter().map(|edge| edge.weight.abs());
        let Some(largest) = sizes().reduce(f64::max).filter(|&largest| largest > 0.0) else { return 1.0 };
        match self {
            Self::Lorenz | Self::Kuramoto => 0.3 / largest,
            Self::Delay => 0.6 / largest,
            Self::Tent => 0.05 / largest,
            Self::LorenzWeighted | Self::Boolean | Self::Lorenz96 => 1.0,
            // Below this bound the process is stationary for any signs and delays.
            Self::Var => (0.3 / largest).min(0.9 * (1.0 - memory.abs()) / absolute_radius(network)),
            // The edge of chaos of a random network.
            Self::Neurons => (network.nodes.len() as f64 / sizes().map(|size| size * size).sum::<f64>()).sqrt(),
        }
    }

    /// An outside force of size 1: one that shows plainly, and leaves the system its own dynamics.
    pub(crate) fn unit_force(self) -> Option<f64> {
        match self {
            Self::Lorenz | Self::LorenzWeighted => Some(20.0),
            Self::Lorenz96 => Some(10.0),
            Self::Kuramoto | Self::Neurons | Self::Var => Some(1.0),
            Self::Delay => Some(0.5),
            Self::Tent => Some(0.2),
            Self::Boolean => None,
        }
    }

    /// What to change when it diverges.
    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::Boolean => "a probability left the range 0 to 1, so lower --epsilon or --coupling",
            Self::Var => "lower --coupling or --memory",
            Self::Delay | Self::Tent => "lower --coupling",
            _ => "lower --step, --coupling or --noise",
        }
    }
}

impl std::fmt::Display for System {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| out.write_str(value.get_name()))
    }
}

impl std::str::FromStr for System {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Self::value_variants().iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        ValueEnum::from_str(text, false).map_err(|_| format!("no system is named \"{text}\"; there are {}", names()))
    }
}
