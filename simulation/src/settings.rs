use crate::conditions::Conditions;
use crate::error::{Result, require};
use crate::options::{Options, Topology};
use crate::system::System;
use reslink_common::Network;
use serde::Serialize;

/// A recording is held in memory whole.
const MOST_VALUES: f64 = 1e8;
const MOST_STEPS: f64 = 1e10;

/// Every setting of a simulation, with the defaults filled in. What the system does not have is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    pub system: System,
    pub network: Topology,
    pub nodes: usize,
    pub links: usize,
    pub coupling: f64,
    pub noise: Option<f64>,
    pub heterogeneity: Option<f64>,
    pub forcing: Option<f64>,
    pub epsilon: Option<f64>,
    pub memory: Option<f64>,
    pub shared_noise: Option<f64>,
    pub volatility: Option<f64>,
    pub calcium_decay: Option<f64>,
    pub lyapunov_time: Option<f64>,
    /// The delay of an optoelectronic oscillator's own loop.
    pub loop_delay: Option<usize>,
    pub step: f64,
    pub steps_per_row: usize,
    pub transient_steps: usize,
    pub interval: f64,
    pub rows: usize,
    pub trials: usize,
    pub observation_noise: f64,
    pub observe: Vec<&'static str>,
    pub seed: u64,
    pub network_seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
}

impl Settings {
    pub(crate) fn new(system: System, options: &Options, network: &Network) -> Result<Self> {
        use System::{Boolean, Delay, Lorenz, Lorenz96, LorenzWeighted, Neurons, Var};
        let usual = system.usual();
        let nodes = network.nodes.len();
        // A parameter is refused where the system has no default for it, since it would be ignored.
        let parameter = |option, given: Option<f64>, default: Option<f64>, low: f64, high: f64| -> Result<_> {
            require(given.is_none() || default.is_some(), option, format!("{system} has no such setting"))?;
            let fits = given.is_none_or(|value| (low..=high).contains(&value));
            require(fits, option, format!("expected a number from {low:?} to {high:?}"))?;
            Ok(given.or(default))
        };
        let only = |owner, default| (system == owner).then_some(default);
        let number = |option, given, default, low, high| {
            parameter(option, given, Some(default), low, high).map(Option::unwrap_or_default)
        };

        let longest_step = parameter("step", options.step, usual.step, 1e-9, 1e3)?;
        let interval = number("interval", options.interval, usual.interval, 1e-9, 1e9)?;
        require(longest_step.is_some() || interval.fract() == 0.0, "interval", "expected a whole number of steps")?;
        // The step shrinks to the next that divides the interval, so any frame rate can be asked for.
        let steps_per_row = (interval / longest_step.unwrap_or(1.0) * (1.0 - 1e-12)).ceil();
        let step = interval / steps_per_row;
        let transient = number("transient", options.transient, 2000.0 * usual.step.unwrap_or(1.0), 0.0, 1e9)?;
        let duration = parameter("duration", options.duration, options.duration, 0.0, 1e18)?;
        let rows = duration.map_or(options.rows.unwrap_or(3000), |duration| (duration / interval).round() as usize);
        let length = if duration.is_some() { "duration" } else { "rows" };
        require(rows >= 2, length, "a trial needs at least 2 rows")?;
        let trials = options.trials.unwrap_or(1);
        require(trials >= 1, "trials", "expected at least 1")?;
        let values = rows as f64 * trials as f64 * (nodes * usual.variables.len()) as f64;
        require(values <= MOST_VALUES, length, format!("{values:.1e} values are over the limit of {MOST_VALUES:e}"))?;
        let steps = (transient / step + rows as f64 * steps_per_row) * trials as f64;
        require(steps <= MOST_STEPS, "step", format!("{steps:.1e} steps are over the limit of {MOST_STEPS:e}"))?;

        let known = |name: &String| usual.variables.contains(&name.as_str());
        require(options.observe.iter().all(known), "observe", format!("{system} has {}", usual.variables.join(", ")))?;
        let asked = |&(position, name): &(usize, &&str)| match options.observe.as_slice() {
            [] => position < usual.observed,
            names => names.iter().any(|asked| asked == name),
        };
        let memory = parameter("memory", options.memory, only(Var, 0.5), -1.0, 1.0)?;
        let lyapunov_time = matches!(system, Lorenz | LorenzWeighted).then_some(match nodes {
            0..=30 => 200.0,
            31..=100 => 20.0,
            _ => 0.0,
        });
        let lyapunov_time = parameter("lyapunov-time", options.lyapunov_time, lyapunov_time, 0.0, 1e6)?;
        require(nodes <= 1000 || lyapunov_time.unwrap_or(0.0) == 0.0, "lyapunov-time", "it takes up to 1000 nodes")?;
        let steps = lyapunov_time.unwrap_or_default() / step * (3 * nodes) as f64;
        require(steps <= MOST_STEPS, "lyapunov-time", "it takes too many steps; shorten it, or give 0")?;
        let coupling = system.usual_coupling(network, memory.unwrap_or_default());
        require(system != Lorenz96 || options.coupling.is_none(), "coupling", "lorenz96 has no such setting")?;
        let seed = options.seed.unwrap_or_default();
        Ok(Self {
            system,
            network: options.network.clone().unwrap_or(if system == Lorenz96 {
                Topology::Ring
            } else {
                Topology::Random
            }),
            nodes,
            links: network.edges.len(),
            coupling: number("coupling", options.coupling, coupling, -1e6, 1e6)?,
            noise: parameter("noise", options.noise, usual.noise, 0.0, 1e12)?,
            heterogeneity: parameter("heterogeneity", options.heterogeneity, usual.heterogeneity, 0.0, 1.0)?,
            forcing: parameter("forcing", options.forcing, only(Lorenz96, 10.0), -1e6, 1e6)?,
            epsilon: parameter("epsilon", options.epsilon, only(Boolean, 0.05), 0.0, 1.0)?,
            memory,
            shared_noise: parameter("shared-noise", options.shared_noise, only(Var, 0.0), 0.0, 1.0)?,
            volatility: parameter("volatility", options.volatility, only(Var, 0.0), 0.0, 3.0)?,
            calcium_decay: parameter("calcium-decay", options.calcium_decay, only(Neurons, 2.0), 1e-3, 1e6)?,
            lyapunov_time,
            loop_delay: (system == Delay).then(|| options.delay.map_or(usual.delay, |span| span.0.midpoint(span.1))),
            step,
            steps_per_row: steps_per_row as usize,
            transient_steps: (transient / step).round() as usize,
            interval,
            rows,
            trials,
            observation_noise: number("observation-noise", options.observation_noise, 0.0, 0.0, 1e12)?,
            observe: usual.variables.iter().enumerate().filter(asked).map(|(_, name)| *name).collect(),
            seed,
            network_seed: options.network_seed.unwrap_or(seed),
            conditions: options.conditions.resolved(system, trials)?,
        })
    }
}
