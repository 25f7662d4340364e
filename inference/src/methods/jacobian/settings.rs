use crate::{Error, Result};
use reslink_common::Recording;
use serde::{Deserialize, Serialize};

/// The Gram matrix of this many units takes 7.2 GB.
const MOST_UNITS: usize = 30_000;
const MOST_MEMBERS: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "Method jacobian (each option overrides the preset; --lags sets the horizon)")]
pub struct Options {
    /// The settings of a paper
    #[arg(long)]
    pub preset: Option<Preset>,
    /// Units in each reservoir, rounded down to a multiple of the variables
    #[arg(long, value_name = "N")]
    pub units: Option<usize>,
    /// Reservoirs to average
    #[arg(long, value_name = "N")]
    pub ensemble: Option<usize>,
    /// The mean number of connections into a unit
    #[arg(long, value_name = "X")]
    pub degree: Option<f64>,
    /// The range of those connections' weights
    #[arg(long)]
    pub entries: Option<Entries>,
    /// The spectral radius that they are scaled to
    #[arg(long, value_name = "X")]
    pub radius: Option<f64>,
    /// Input weights are uniform between minus and plus this
    #[arg(long, value_name = "X")]
    pub input_scale: Option<f64>,
    /// Biases are uniform between minus and plus this
    #[arg(long, value_name = "X")]
    pub bias: Option<f64>,
    /// The share of a unit's state that each step replaces
    #[arg(long, value_name = "X")]
    pub leak: Option<f64>,
    /// The readout's penalty [default without a preset: chosen from held-out error]
    #[arg(long, value_name = "X")]
    pub ridge: Option<f64>,
    /// Which estimate of the Jacobian is scored
    #[arg(long)]
    pub form: Option<Form>,
    /// States dropped at the start of each trial and after each gap
    #[arg(long, value_name = "ROWS")]
    pub washout: Option<usize>,
    /// Average the Jacobian over this many last rows; 0 means all. It comes from the `--window` that all methods share
    #[arg(skip)]
    pub window: Option<usize>,
    /// Bring each variable to mean 0 and deviation 1 [default: true without a preset]
    #[arg(long, value_name = "true|false")]
    pub standardise: Option<bool>,
    /// Rows that share a sign in a residual surrogate
    #[arg(long, value_name = "ROWS")]
    pub flip_block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Networks of Lorenz oscillators (Chaos, 2019)
    Lorenz,
    /// Delay-coupled optoelectronic oscillators (Physical Review X, 2021)
    Delay,
    /// Calcium imaging of C. elegans (PNAS, 2023)
    Worm,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Entries {
    /// From -1 to 1
    Signed,
    /// From 0 to 1
    Positive,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// W_out D W_in
    Direct,
    /// W_out D (W_in + A W_out+)
    Pinv,
    /// (I - W_out D A W_out+)^-1 W_out D W_in
    Implicit,
}

crate::display_as_option_value!(Form);

/// [`Options`] with every blank filled.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Settings {
    pub preset: Option<Preset>,
    pub units: usize,
    pub ensemble: usize,
    pub degree: f64,
    pub entries: Entries,
    pub radius: f64,
    pub input_scale: f64,
    pub bias: f64,
    pub leak: f64,
    /// `None` lets each member choose.
    pub ridge: Option<f64>,
    pub form: Form,
    pub washout: usize,
    pub window: usize,
    pub standardise: bool,
}

impl Settings {
    pub fn new(options: &Options, recording: &Recording) -> Result<Self> {
        let variables = recording.variables.len();
        let base = Self::of_preset(options.preset, variables);
        let units = options.units.unwrap_or(base.units.max(variables));
        let settings = Self {
            preset: options.preset,
            units: units - units % variables,
            ensemble: options.ensemble.unwrap_or(base.ensemble),
            degree: options.degree.unwrap_or(base.degree),
            entries: options.entries.unwrap_or(base.entries),
            radius: options.radius.unwrap_or(base.radius),
            input_scale: options.input_scale.unwrap_or(base.input_scale),
            bias: options.bias.unwrap_or(base.bias),
            leak: options.leak.unwrap_or(base.leak),
            ridge: options.ridge.or(base.ridge),
            form: options.form.unwrap_or(base.form),
            // Short trials cannot spare a long washout.
            washout: options.washout.unwrap_or(base.washout.min(recording.rows() / recording.segments.len() / 10)),
            window: options.window.unwrap_or(base.window),
            standardise: options.standardise.unwrap_or(base.standardise),
        };
        settings.check(variables)?;
        Ok(settings)
    }

    fn of_preset(preset: Option<Preset>, variables: usize) -> Self {
        let papers = Self {
            preset,
            units: 3000,
            ensemble: 1,
            degree: 3.0,
            entries: Entries::Positive,
            radius: 0.9,
            input_scale: 0.1,
            bias: 0.0,
            leak: 1.0,
            ridge: Some(1e-4),
            form: Form::Direct,
            washout: 100,
            window: 1000,
            standardise: false,
        };
        match preset {
            Some(Preset::Lorenz) => Self { units: 5000, entries: Entries::Signed, form: Form::Pinv, ..papers },
            Some(Preset::Delay) => Self { degree: 2.38, input_scale: 1.17, form: Form::Implicit, ..papers },
            Some(Preset::Worm) => {
                Self { degree: 5.0, input_scale: 0.4, ridge: Some(1e-3), washout: 0, window: 0, ..papers }
            }
            None => Self {
                units: (20 * variables).clamp(200, 600).max(4 * variables),
                ensemble: 4,
                entries: Entries::Signed,
                radius: 0.2,
                input_scale: 0.7,
                bias: 1.0,
                ridge: None,
                washout: 20,
                window: 0,
                standardise: true,
                ..papers
            },
        }
    }

    fn check(&self, variables: usize) -> Result<()> {
        let positive = |value: f64| value > 0.0 && value.is_finite();
        let checks = [
            (
                "units",
                (1..=MOST_UNITS).contains(&self.units),
                format!("from {variables} (the variables) to {MOST_UNITS}"),
            ),
            ("ensemble", (1..=MOST_MEMBERS).contains(&self.ensemble), format!("from 1 to {MOST_MEMBERS}")),
            ("degree", (0.0..=self.units.max(5) as f64).contains(&self.degree), "from 0 to the units".to_owned()),
            ("radius", self.radius == 0.0 || positive(self.radius), "0 or more".to_owned()),
            ("input-scale", positive(self.input_scale), "above 0".to_owned()),
            ("bias", self.bias == 0.0 || positive(self.bias), "0 or more".to_owned()),
            ("leak", self.leak > 0.0 && self.leak <= 1.0, "above 0 and at most 1".to_owned()),
            ("ridge", self.ridge.is_none_or(positive), "above 0".to_owned()),
        ];
        match checks.into_iter().find(|(_, holds, _)| !holds) {
            Some((option, _, range)) => Err(Error::setting(option, format!("must be {range}"))),
            None => Ok(()),
        }
    }
}
