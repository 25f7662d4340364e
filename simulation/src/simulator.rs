use crate::error::{Error, Result, require};
use crate::forcing::Forcing;
use crate::options::Options;
use crate::settings::Settings;
use crate::system::System;
use crate::systems::{self, Lorenz};
use crate::{lyapunov, sensors, wiring};
use rand::RngExt;
use rand::seq::index;
use reslink_common::{Edge, Grouping, Matrix, Network, Seed, Series, list_names};
use reslink_tasks::Cost;
use serde::{Deserialize, Serialize};

/// No system comes near this while it is stable.
const RUNAWAY: f64 = 1e12;

/// A simulation that is checked and wired. Making one is quick.
#[derive(Clone, Debug)]
pub struct Simulator {
    settings: Settings,
    /// With the hidden nodes, the coupling in the weights, and delays in steps.
    network: Network,
    /// The nodes that are recorded, ascending.
    recorded: Vec<usize>,
}

/// A recording and what made it.
#[derive(Clone, Debug)]
pub struct Simulated {
    pub series: Series,
    /// The links among the recorded nodes. A weight includes the coupling; a lag is given where it is whole in rows.
    pub truth: Network,
    pub grouping: Grouping,
    pub settings: Settings,
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    /// The spread between nodes over the whole spread of their first variable, before the sensors: 0 when they
    /// move as one, and about 1 when they are independent.
    pub synchronisation_error: f64,
    /// The Kaplan-Yorke dimension of a Lorenz network without its noise and outside forces.
    pub dimension: Option<f64>,
    /// Largest first.
    pub lyapunov_exponents: Vec<f64>,
}

impl Simulator {
    /// `file` is the network of the file that [`Options::network`] names, if it names one.
    pub fn new(system: System, options: &Options, file: Option<&Network>) -> Result<Self> {
        let mut network = wiring::build(system, options, file)?;
        let settings = Settings::new(system, options, &network)?;
        network.edges.iter_mut().for_each(|edge| edge.weight *= settings.coupling);
        network.edges.retain(|edge| edge.weight != 0.0);
        let recorded = recorded(&network.nodes, options, Seed(settings.network_seed))?;
        Ok(Self { settings, network, recorded })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Text that tells this simulation from every other.
    pub fn identity(&self) -> String {
        // Folders written before there were conditions must still belong to their simulations.
        format!("{self:?}").replacen(", conditions: None", "", 1)
    }

    /// Rough, for the time left and for memory budgets.
    pub fn cost(&self) -> Cost {
        let Settings { rows, trials, nodes, links, steps_per_row, transient_steps, step, .. } = self.settings;
        let usual = self.settings.system.usual();
        let size = nodes * usual.variables.len();
        let step_seconds = if usual.step.is_some() { 4e-9 } else { 1e-9 } * (2 * size + links / 2) as f64;
        let tangent_steps = self.settings.lyapunov_time.unwrap_or_default() / step * size as f64 / 2.0;
        let steps = (trials * (transient_steps + rows * steps_per_row)) as f64 + tangent_steps;
        // Mixing the sensors takes a copy of the recording.
        let copies = if self.settings.conditions.is_some() { 2 } else { 1 };
        Cost { seconds: steps * step_seconds, bytes: 8 * (copies * rows * trials * size) as u64 }
    }

    pub fn recorded_nodes(&self) -> usize {
        self.recorded.len()
    }

    /// Noise in the shape of the recording, for checking and costing an analysis without simulating.
    pub fn stand_in(&self) -> Result<(Series, Grouping)> {
        let mut stream = Seed::default().stream("stand-in", &[]);
        let (rows, columns) = (self.settings.rows * self.settings.trials, self.columns().count());
        let of_its_kind = |draw: f64| if self.settings.system == System::Boolean { draw.round() } else { draw };
        self.labelled(Matrix::from_fn(rows, columns, |_, _| of_its_kind(stream.random())))
    }

    pub fn run(&self) -> Result<Simulated> {
        let settings = &self.settings;
        let nodes = settings.nodes;
        let positions: Vec<usize> = self.columns().map(|(node, variable)| variable * nodes + node).collect();
        let mut values = Matrix::zeros(settings.rows * settings.trials, positions.len());
        let (mut state, mut spread) = (vec![0.0; settings.system.usual().variables.len() * nodes], Spread::default());
        for trial in 0..settings.trials {
            self.run_trial(trial, &mut state, |row, state| {
                spread.add(&state[..nodes]);
                let row = trial * settings.rows + row;
                positions.iter().enumerate().for_each(|(column, &position)| values[(row, column)] = state[position]);
            })?;
        }
        sensors::measure(&mut values, settings);
        let (series, grouping) = self.labelled(values)?;
        let lyapunov_exponents = self.lyapunov_exponents(&state);
        let diagnostics = Diagnostics {
            synchronisation_error: spread.share_between_nodes(),
            dimension: (!lyapunov_exponents.is_empty()).then(|| lyapunov::dimension(&lyapunov_exponents)),
            lyapunov_exponents,
        };
        Ok(Simulated { series, truth: self.truth(), grouping, settings: settings.clone(), diagnostics })
    }

    /// The node and the variable of each column.
    fn columns(&self) -> impl Iterator<Item = (usize, usize)> {
        let variables = self.settings.system.usual().variables;
        let observed = (0..variables.len()).filter(|&variable| self.settings.observe.contains(&variables[variable]));
        self.recorded.iter().flat_map(move |&node| observed.clone().map(move |variable| (node, variable)))
    }

    fn labelled(&self, values: Matrix) -> Result<(Series, Grouping)> {
        let Settings { system, rows, trials, interval, ref observe, .. } = self.settings;
        let named = self.columns().map(|(node, variable)| {
            let (node, variable) = (&self.network.nodes[node], system.usual().variables[variable]);
            (if observe.len() > 1 { format!("{node}.{variable}") } else { node.clone() }, node.clone())
        });
        let named: Vec<(String, String)> = named.collect();
        let mut series = Series::new(named.iter().map(|(name, _)| name.clone()).collect(), values)?;
        (series.trial_starts, series.interval) = ((0..trials).map(|trial| trial * rows).collect(), Some(interval));
        Ok((series, if observe.len() > 1 { Grouping::Listed(named) } else { Grouping::None }))
    }

    fn run_trial(&self, trial: usize, state: &mut [f64], mut record: impl FnMut(usize, &[f64])) -> Result<()> {
        let settings = &self.settings;
        let mut stream = Seed(settings.seed).stream("trial", &[trial]);
        let mut dynamics = systems::start(settings, &self.network, &mut stream);
        let mut forcing = Forcing::new(settings, trial);
        for row in 0..settings.rows {
            let steps = if row == 0 { settings.transient_steps } else { settings.steps_per_row };
            (0..steps).for_each(|_| dynamics.advance(forcing.advance(), &mut stream));
            dynamics.read(state);
            if !state.iter().all(|value| value.abs() < RUNAWAY) {
                let time = (settings.transient_steps + row * settings.steps_per_row) as f64 * settings.step;
                return Err(Error::Diverged { time, trial: trial + 1, advice: settings.system.advice() });
            }
            record(row, state);
        }
        Ok(())
    }

    fn lyapunov_exponents(&self, state: &[f64]) -> Vec<f64> {
        let Some(time) = self.settings.lyapunov_time.filter(|&time| time > 0.0) else { return Vec::new() };
        let mut tangent = Lorenz::new(&self.settings, &self.network).tangent(&self.network);
        let exponents = lyapunov::exponents(&mut tangent, state, self.settings.step, time);
        if exponents.iter().all(|exponent| exponent.is_finite()) { exponents } else { Vec::new() }
    }

    fn truth(&self) -> Network {
        let per_row = self.settings.steps_per_row;
        let seen = |edge: &Edge| {
            Some(Edge {
                source: self.recorded.binary_search(&edge.source).ok()?,
                target: self.recorded.binary_search(&edge.target).ok()?,
                weight: edge.weight,
                lag: edge.lag.filter(|lag| lag % per_row == 0).map(|lag| lag / per_row),
            })
        };
        Network {
            nodes: self.recorded.iter().map(|&node| self.network.nodes[node].clone()).collect(),
            edges: self.network.edges.iter().filter_map(seen).collect(),
            lists_isolated_nodes: true,
        }
    }
}

fn recorded(names: &[String], options: &Options, seed: Seed) -> Result<Vec<usize>> {
    let unknown: Vec<&String> = options.record.iter().filter(|name| !names.contains(name)).collect();
    let complaint = format!("the network lacks {}; it has {}", list_names(&unknown), list_names(names));
    require(unknown.is_empty(), "record", complaint)?;
    let (option, mut recorded) = if options.record.is_empty() {
        let kept = names.len().saturating_sub(options.hidden.unwrap_or_default());
        ("hidden", index::sample(&mut seed.stream("hidden nodes", &[]), names.len(), kept).into_vec())
    } else {
        ("record", (0..names.len()).filter(|&node| options.record.contains(&names[node])).collect())
    };
    require(recorded.len() >= 2, option, format!("at least 2 of the {} nodes must be recorded", names.len()))?;
    recorded.sort_unstable();
    Ok(recorded)
}

/// Sums over time of the mean of the nodes, of its square, and of the variance between them.
#[derive(Default)]
struct Spread {
    rows: f64,
    mean: f64,
    square: f64,
    between: f64,
    /// The part of the variance of the mean that is owed to `between`.
    owed: f64,
}

impl Spread {
    fn add(&mut self, nodes: &[f64]) {
        let count = nodes.len() as f64;
        let mean = nodes.iter().sum::<f64>() / count;
        let between = nodes.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (count - 1.0);
        self.rows += 1.0;
        self.mean += mean;
        self.square += mean * mean;
        self.between += between;
        self.owed += between / count;
    }

    fn share_between_nodes(&self) -> f64 {
        let whole = self.between - self.owed + (self.square - self.mean * self.mean / self.rows).max(0.0);
        if whole > 0.0 { (self.between / whole).sqrt() } else { 0.0 }
    }
}
