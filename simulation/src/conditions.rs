//! The recording conditions that can be asked for. Each has random streams of its own, so adding one leaves the draws
//! of the others as they are.

use crate::error::{Result, require};
use crate::system::System;
use serde::{Deserialize, Serialize};

const USUAL_PERIOD: f64 = 24.0;
const LARGEST_SIZE: f64 = 1e6;

/// What the world and the instrument do to a recording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Conditions {
    /// Link the first node to this share of the others
    #[arg(long, value_name = "SHARE", help_heading = "Network")]
    pub hub: Option<f64>,

    /// Two slow, unrecorded processes force every node. Sizes of forces are scaled to the system; start from 1
    #[arg(long, value_name = "SIZE", help_heading = "Outside forces")]
    pub hidden_drivers: Option<f64>,
    /// One sine wave forces every node, each at its own phase
    #[arg(long, value_name = "SIZE", help_heading = "Outside forces")]
    pub rhythm: Option<f64>,
    /// The period of that wave [default: 24]
    #[arg(long, value_name = "ROWS", help_heading = "Outside forces")]
    pub rhythm_period: Option<f64>,
    /// A stimulus forces every node, each at its own latency, alike in every trial
    #[arg(long, value_name = "SIZE", help_heading = "Outside forces")]
    pub evoked: Option<f64>,

    /// Each sensor is a low-pass filter with about this time constant
    #[arg(long, value_name = "ROWS", help_heading = "Sensors")]
    pub low_pass: Option<f64>,
    /// Each sensor picks up this share of the node before it and of the node after it
    #[arg(long, value_name = "SHARE", help_heading = "Sensors")]
    pub crosstalk: Option<f64>,
    /// Brief artefacts hit all sensors at once, in 1% of rows. This size and the next three are in standard
    /// deviations of each signal
    #[arg(long, value_name = "SIZE", help_heading = "Sensors")]
    pub artefacts: Option<f64>,
    /// Each sensor drifts slowly through each trial
    #[arg(long, value_name = "SIZE", help_heading = "Sensors")]
    pub drift: Option<f64>,
    /// Each sensor has another offset in each trial
    #[arg(long, value_name = "SIZE", help_heading = "Sensors")]
    pub baselines: Option<f64>,
    /// White measurement noise, in proportion to each signal
    #[arg(long, value_name = "SIZE", help_heading = "Sensors")]
    pub relative_noise: Option<f64>,
    /// Subtract this share of the nodes' mean from each; 1 is the average reference
    #[arg(long, value_name = "SHARE", help_heading = "Sensors")]
    pub common_reference: Option<f64>,
    /// This share of the cells is off by 10 to 20 standard deviations
    #[arg(long, value_name = "SHARE", help_heading = "Sensors")]
    pub outliers: Option<f64>,
    /// This share of the cells is empty
    #[arg(long, value_name = "SHARE", help_heading = "Sensors")]
    pub missing: Option<f64>,
}

impl Conditions {
    /// Checked, and with the defaults filled in. `None` if none is asked for. The wiring checks the hub.
    pub(crate) fn resolved(self, system: System, trials: usize) -> Result<Option<Self>> {
        let sizes = [
            ("hidden-drivers", self.hidden_drivers, LARGEST_SIZE),
            ("rhythm", self.rhythm, LARGEST_SIZE),
            ("evoked", self.evoked, LARGEST_SIZE),
            ("low-pass", self.low_pass, LARGEST_SIZE),
            ("crosstalk", self.crosstalk, 1.0),
            ("artefacts", self.artefacts, LARGEST_SIZE),
            ("drift", self.drift, LARGEST_SIZE),
            ("baselines", self.baselines, LARGEST_SIZE),
            ("relative-noise", self.relative_noise, LARGEST_SIZE),
            ("common-reference", self.common_reference, 1.0),
            ("outliers", self.outliers, 1.0),
            ("missing", self.missing, 1.0),
        ];
        for (option, size, largest) in sizes {
            let Some(size) = size else { continue };
            let applies = system != System::Boolean || option == "missing";
            require(applies, option, "it needs continuous values, and those of boolean are 0 or 1")?;
            require((0.0..=largest).contains(&size), option, format!("expected a number from 0 to {largest}"))?;
        }
        for (option, size) in [("evoked", self.evoked), ("baselines", self.baselines)] {
            require(size.is_none() || trials > 1, option, "it needs --trials 2 or more")?;
        }
        if let Some(period) = self.rhythm_period {
            require(self.rhythm.is_some(), "rhythm-period", "it needs --rhythm")?;
            require((2.0..=1e9).contains(&period), "rhythm-period", "expected 2 to 1e9 rows")?;
        }
        let rhythm_period = self.rhythm.map(|_| self.rhythm_period.unwrap_or(USUAL_PERIOD));
        Ok((self != Self::default()).then_some(Self { rhythm_period, ..self }))
    }
}
