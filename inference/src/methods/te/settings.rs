//! The options of transfer entropy, and what they resolve to for one recording.

use crate::bits::Bits;
use crate::lagged::{Term, covariate_terms, terms};
use crate::linear::Persistence;
use crate::{AskedLags, Error, Lags, Result, Study};
use clap::value_parser;
use reslink_common::{Recording, list_names};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// Whole numbers are taken for symbols, unless an estimator is named, if no column has more than this many.
const FEW_SYMBOLS: usize = 8;
const FEWEST_SAMPLES: usize = 8;
/// From this memory on, in rows, ksg gets a Theiler window. That is at most so long, and such a part of the rows.
const LONG_MEMORY: f64 = 20.0;
const LONGEST_WINDOW: usize = 50;
const ROWS_PER_WINDOW: usize = 20;
const MOST_DIMENSIONS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "Method te")]
pub struct Options {
    /// How information is estimated [default: discrete if every column has at most 8 whole values, else ksg]
    #[arg(long)]
    pub estimator: Option<Estimator>,
    /// Past rows of the target that are conditioned on [default: 1]
    #[arg(long, value_name = "ROWS", value_parser = value_parser!(u16).range(1..))]
    pub history: Option<u16>,
    /// Rows of the source that are taken together, from each lag backwards [default: 1]
    #[arg(long, value_name = "ROWS", value_parser = value_parser!(u16).range(1..))]
    pub source_history: Option<u16>,
    /// Condition on all other nodes
    #[arg(long, conflicts_with_all = ["condition_on", "multivariate"])]
    pub conditional: bool,
    /// Condition on these nodes
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "multivariate")]
    pub condition_on: Vec<String>,
    /// The lags of the nodes that are conditioned on [default: those of the source]
    #[arg(long, value_name = "A..B")]
    pub condition_lags: Option<AskedLags>,
    /// Condition on each target's parents, chosen greedily among all nodes and lags
    #[arg(long)]
    pub multivariate: bool,
    /// The most pairs of node and lag that --multivariate chooses for a target [default: 10]
    #[arg(long, value_name = "N", requires = "multivariate", value_parser = value_parser!(u16).range(1..))]
    pub max_parents: Option<u16>,
    /// The k of ksg [default: 4]
    #[arg(long, value_name = "K", alias = "neighbors", value_parser = value_parser!(u16).range(1..))]
    pub neighbours: Option<u16>,
    /// For ksg, samples up to this many rows apart are not neighbours [default: 0, or up to 50 for persistent series]
    #[arg(long, value_name = "ROWS")]
    pub theiler: Option<u32>,
    /// The number of quantile bins of binned [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..))]
    pub bins: Option<u16>,
    /// Give information in bits, and not in nats
    #[arg(long)]
    pub bits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Estimator {
    /// Nearest neighbours (Kraskov, Stoegbauer and Grassberger)
    Ksg,
    /// Linear regression, which is exact for Gaussian series
    Gaussian,
    /// Counts of quantile bins
    Binned,
    /// Counts of symbols, which must be whole numbers
    Discrete,
}

crate::display_as_option_value!(Estimator);

/// What is conditioned on besides the target's past.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Conditioning {
    /// None of them, for pairwise transfer entropy.
    Nodes {
        nodes: Vec<usize>,
        lags: RangeInclusive<usize>,
    },
    Parents {
        most: usize,
    },
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Settings {
    pub estimator: Estimator,
    pub history: usize,
    pub source_history: usize,
    pub lags: RangeInclusive<usize>,
    pub conditioning: Conditioning,
    /// What every link is conditioned on, even those of the same variables: the covariates, and the originals of
    /// named conditions that were left out as copies.
    pub fixed: Vec<Term>,
    pub neighbours: usize,
    pub theiler: usize,
    pub bins: usize,
    pub bits: bool,
}

impl Settings {
    pub fn new(study: &Study, options: &Options, lags: RangeInclusive<usize>) -> Result<Self> {
        let recording = &study.recording;
        let number = |given: Option<u16>, default: usize| given.map_or(default, usize::from);
        let source_history = number(options.source_history, 1);
        let (history, oldest) = (number(options.history, 1), lags.end() + source_history - 1);
        let estimator = estimator(recording, options)?;
        let (conditioning, copies) = conditioning(study, options, *lags.start()..=oldest)?;
        let settings = Self {
            estimator,
            history,
            source_history,
            conditioning,
            fixed: [copies, covariate_terms(recording, history.max(oldest))].concat(),
            lags,
            neighbours: number(options.neighbours, 4),
            theiler: options.theiler.map_or_else(|| theiler_window(recording, estimator), |rows| rows as usize),
            bins: number(options.bins, 4),
            bits: options.bits,
        };
        let dimensions = settings.dimensions(recording);
        if dimensions > MOST_DIMENSIONS {
            let reason =
                format!("histories and conditions make {dimensions} dimensions, and the limit is {MOST_DIMENSIONS}");
            return Err(Error::setting("history", reason));
        }
        Ok(settings)
    }

    /// How many earlier rows a sample needs.
    pub fn depth(&self) -> usize {
        let conditions = match &self.conditioning {
            Conditioning::Nodes { nodes, lags } if !nodes.is_empty() => *lags.end(),
            _ => 0,
        };
        let fixed = self.fixed.iter().map(|term| term.lag);
        fixed.fold(self.history.max(self.lags.end() + self.source_history - 1).max(conditions), usize::max)
    }

    /// The columns of the widest estimate, without any parents.
    pub fn dimensions(&self, recording: &Recording) -> usize {
        let widest = recording.nodes.iter().map(|node| node.variables.len()).max().unwrap_or(1);
        let conditions = match &self.conditioning {
            Conditioning::Nodes { nodes, lags } => {
                let named = nodes.iter().take(recording.nodes.len() - 2);
                named.map(|&node| recording.nodes[node].variables.len()).sum::<usize>() * lags.clone().count()
            }
            Conditioning::Parents { .. } => 0,
        };
        widest * (1 + self.history + self.source_history) + conditions + self.fixed.len()
    }

    pub fn samples_needed(&self, recording: &Recording) -> usize {
        FEWEST_SAMPLES
            + match self.estimator {
                Estimator::Ksg => self.neighbours + 2 * self.theiler,
                Estimator::Gaussian => self.dimensions(recording),
                Estimator::Binned | Estimator::Discrete => 0,
            }
    }

    /// The columns that stand for a source at one lag.
    pub fn source_terms(&self, recording: &Recording, source: usize, lag: usize) -> Vec<Term> {
        terms(&recording.nodes[source].variables, lag..=lag + self.source_history - 1)
    }

    /// What nats are multiplied by.
    pub fn unit(&self) -> f64 {
        if self.bits { std::f64::consts::LOG2_E } else { 1.0 }
    }
}

fn estimator(recording: &Recording, options: &Options) -> Result<Estimator> {
    let owned = [
        ("neighbours", options.neighbours.is_some(), Estimator::Ksg),
        ("theiler", options.theiler.is_some(), Estimator::Ksg),
        ("bins", options.bins.is_some(), Estimator::Binned),
    ];
    let mut given = owned.into_iter().filter(|(_, given, _)| *given);
    let variables = 0..recording.variables.len();
    let symbolic = || variables.clone().all(|variable| has_few_symbols(recording.column(variable)));
    let named = options.estimator.or(given.clone().next().map(|(_, _, owner)| owner));
    let chosen = named.unwrap_or_else(|| if symbolic() { Estimator::Discrete } else { Estimator::Ksg });
    if let Some((option, _, owner)) = given.find(|(_, _, owner)| *owner != chosen) {
        return Err(Error::setting(option, format!("this is an option of the {owner} estimator, but {chosen} runs")));
    }
    for variable in variables.filter(|_| named == Some(Estimator::Discrete)) {
        if let Some(value) = first_fraction(recording.column(variable)) {
            return Err(Error::Unsuitable(format!(
                "the discrete estimator takes whole numbers, and {} has the value {value}. For real values use \
                 --estimator binned, or ksg",
                recording.variables[variable]
            )));
        }
    }
    Ok(chosen)
}

/// In persistent series a sample's nearest neighbours are those next to it in time, which no surrogate imitates.
fn theiler_window(recording: &Recording, estimator: Estimator) -> usize {
    if estimator != Estimator::Ksg {
        return 0;
    }
    let memory = Persistence::new(recording).longest_memory(0..recording.covariates().start);
    let longest = LONGEST_WINDOW.min(recording.rows() / recording.segments.len() / ROWS_PER_WINDOW);
    if memory < LONG_MEMORY { 0 } else { longest.min(memory as usize) }
}

fn first_fraction(column: &[f64]) -> Option<f64> {
    // Without an early exit the usual case vectorises.
    let whole = reslink_numerics::with_simd(
        #[inline(always)]
        || column.iter().fold(true, |whole, value| whole & (value.trunc() == *value)),
    );
    if whole { None } else { column.iter().copied().find(|value| value.trunc() != *value) }
}

fn has_few_symbols(column: &[f64]) -> bool {
    let mut seen = Vec::new();
    let few = |value: &f64| {
        if !seen.contains(value) {
            seen.push(*value);
        }
        seen.len() <= FEW_SYMBOLS
    };
    first_fraction(column).is_none() && (Bits::of_two_values(column).is_some() || column.iter().all(few))
}

/// The variable that a node was left out for copying.
fn original(study: &Study, name: &str) -> Option<usize> {
    let is_copied = |variable: &String| {
        let reason = format!("untestable: {name} is a linear function of {variable}, so ");
        study.left_out.iter().any(|left_out| left_out.starts_with(&reason))
    };
    study.recording.variables.iter().position(is_copied)
}

/// Also gives the terms that stand for named conditions that are copies.
fn conditioning(
    study: &Study,
    options: &Options,
    source_lags: RangeInclusive<usize>,
) -> Result<(Conditioning, Vec<Term>)> {
    let (recording, mut nodes, mut originals) = (&study.recording, Vec::new(), Vec::new());
    for name in &options.condition_on {
        match recording.nodes.iter().position(|node| node.name == *name) {
            Some(node) => nodes.push(node),
            None => originals.push(original(study, name).ok_or_else(|| {
                let known = list_names(&recording.nodes.iter().map(|node| &node.name).collect::<Vec<_>>());
                Error::setting("condition-on", format!("no testable node is named \"{name}\"; the nodes are {known}"))
            })?),
        }
    }
    nodes.extend((0..recording.nodes.len()).filter(|_| options.conditional));
    nodes.sort_unstable();
    nodes.dedup();
    let lags = match options.condition_lags.map(|lags| lags.in_rows(study.step, "condition-lags")).transpose()? {
        Some(_) if nodes.is_empty() && originals.is_empty() => {
            return Err(Error::setting("condition-lags", "needs --conditional or --condition-on"));
        }
        Some(Lags::Range { first, last }) => first..=last,
        None | Some(Lags::Auto) => source_lags,
    };
    let copies = originals.iter().flat_map(|&variable| terms(&(variable..variable + 1), lags.clone())).collect();
    let conditioning = match options.multivariate {
        true => Conditioning::Parents { most: options.max_parents.map_or(10, usize::from) },
        false => Conditioning::Nodes { nodes, lags },
    };
    Ok((conditioning, copies))
}
