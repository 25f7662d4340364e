use super::answer::Answer;
use super::error::{Error, at};
use super::file::{self, Case, Study};
use super::histogram::thin;
use super::metrics::{self, Pair};
use super::{Histogram, Metric, Plot, Point, Run, Studied, Swept};
use reslink_common::{Matrix, Network};
use reslink_inference::Dataset;
use reslink_simulation::{Options, Simulated, Simulator, System};
use reslink_tasks::{Cost, Fault, FaultKind, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// A task returns the weight of every pair only for a network up to this size.
const MOST_WEIGHED_NODES: usize = 300;
const AVERAGED: Plot = Plot::Metric(Metric::AveragedLinkError);

/// The one stage of a sweep.
pub(super) struct Runs {
    settings: String,
    networks: BTreeMap<String, Network>,
    studies: Vec<Study>,
    tasks: Vec<Task>,
    pub warnings: Vec<String>,
}

struct Task {
    study: usize,
    case: usize,
    repeat: usize,
    cost: Cost,
}

/// A task returns one for each method.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    run: Run,
    /// Of links and of non-links.
    scores: [Vec<f32>; 2],
    weights: Option<[Matrix; 2]>,
}

impl Runs {
    /// Checks every case against every method, so that a wrong setting shows before any work is spent.
    pub fn new(settings: String, networks: BTreeMap<String, Network>) -> Result<Self, Error> {
        let studies = file::studies(&settings)?;
        let (mut tasks, mut warnings) = (Vec::new(), Vec::new());
        for (index, study) in studies.iter().enumerate() {
            let mut rehearsed = HashMap::new();
            for (position, case) in study.cases.iter().enumerate() {
                let simulator = simulator(&networks, study, case, 0).map_err(at(&case.place))?;
                let (settings, mut cost) = (simulator.settings(), simulator.cost());
                for contender in &study.contenders {
                    contender.check(settings).map_err(at(&format!("{}, {}", case.place, contender.label)))?;
                }
                let shape =
                    (case.system, settings.rows, settings.trials, simulator.recorded_nodes(), settings.observe.len());
                let methods = match rehearsed.get(&shape) {
                    Some(&known) => known,
                    None => *rehearsed.entry(shape).or_insert(rehearse(study, case, &simulator, &mut warnings)?),
                };
                cost = Cost { seconds: cost.seconds + methods.seconds, bytes: 2 * cost.bytes + methods.bytes };
                tasks.extend((0..study.repeats).map(|repeat| Task { study: index, case: position, repeat, cost }));
            }
        }
        Ok(Self { settings, networks, studies, tasks, warnings })
    }

    fn warnings_of(&self, studies: &[Studied]) -> Result<Vec<String>, Error> {
        let runs = || studies.iter().flat_map(|study| &study.points).flat_map(|point| &point.runs);
        let (mut warnings, all) = (self.warnings.clone(), runs().count());
        let errors: Vec<&String> = runs().filter_map(|run| run.error.as_ref()).collect();
        match errors.first() {
            Some(&first) if errors.len() == all => return Err(Error::AllFailed(first.clone())),
            Some(first) => warnings.push(format!(
                "{} of {all} runs failed and are left out of the means; runs.csv says why. The first: {first}",
                errors.len()
            )),
            None => {}
        }
        let warned = runs().filter(|run| run.warning.is_some()).count();
        warnings.extend((warned > 0).then(|| format!("{warned} of {all} runs have a warning, in runs.csv")));
        Ok(warnings)
    }
}

/// What the study's methods cost on a recording of this simulator's shape.
fn rehearse(study: &Study, case: &Case, simulator: &Simulator, warnings: &mut Vec<String>) -> Result<Cost, Error> {
    let mut total = Cost::default();
    if study.contenders.is_empty() {
        return Ok(total);
    }
    let (series, grouping) = simulator.stand_in().map_err(at(&case.place))?;
    let data = Dataset::new(&series, &grouping).map_err(at(&case.place))?;
    let data = Arc::new(Dataset { warnings: Vec::new(), ..data });
    for contender in &study.contenders {
        match contender.rehearse(&data) {
            Ok((cost, said)) => {
                total = Cost { seconds: total.seconds + cost.seconds, bytes: total.bytes.max(cost.bytes) };
                warnings.extend(
                    said.iter()
                        .map(|said| format!("{}: {said}", contender.label))
                        .find(|said| !warnings.contains(said)),
                );
            }
            Err(error) if error.kind == FaultKind::Option => {
                return Err(at(&format!("{}, {}", case.place, contender.label))(error));
            }
            // That a method cannot take so short a recording is one of the things that a sweep is run to learn.
            Err(_) => {}
        }
    }
    Ok(total)
}

/// Gathers the repeats of one method on one case.
fn point(plots: &[Plot], case: &Case, method: &str, parts: &[&Part]) -> Point {
    let pooled = |class: usize| parts.iter().flat_map(|part| &part.scores[class]).copied().collect::<Vec<_>>();
    let mut runs: Vec<Run> = parts.iter().map(|part| part.run.clone()).collect();
    if plots.contains(&AVERAGED) {
        let weights: Vec<_> = parts.iter().filter_map(|part| part.weights.as_ref()).collect();
        let error = metrics::averaged_link_error(&weights).map(|error| (Metric::AveragedLinkError, error));
        runs.iter_mut().filter(|run| run.error.is_none()).for_each(|run| run.metrics.extend(error));
    }
    Point {
        values: case.values.clone(),
        method: method.to_owned(),
        runs,
        histogram: Histogram::new(&pooled(0), &pooled(1)),
        weights: parts.first().filter(|_| plots.contains(&Plot::Weights)).and_then(|part| part.weights.clone()),
    }
}

fn simulator(
    networks: &BTreeMap<String, Network>,
    study: &Study,
    case: &Case,
    repeat: usize,
) -> reslink_simulation::Result<Simulator> {
    let mut options = Options { seed: Some(case.seed(repeat)), ..case.options.clone() };
    // The dimension can cost more than the inference, so it is measured only where it is wanted.
    if matches!(case.system, System::Lorenz | System::LorenzWeighted)
        && !study.plots.contains(&Plot::Metric(Metric::Dimension))
    {
        options.lyapunov_time.get_or_insert(0.0);
    }
    Simulator::new(case.system, &options, options.network_file().and_then(|name| networks.get(name)))
}

impl Case {
    /// Every case has the same seeds, so that two differ by their settings and not by their draws.
    fn seed(&self, repeat: usize) -> u64 {
        self.options.seed.unwrap_or_default().wrapping_add(repeat as u64)
    }
}

impl Stage for Runs {
    type Part = Vec<Part>;
    type Output = Swept;

    fn task_count(&self) -> usize {
        self.tasks.len()
    }

    fn cost(&self, task: usize) -> Cost {
        self.tasks[task].cost
    }

    fn run(&self, task: usize) -> Result<Vec<Part>, Fault> {
        let Task { study, case, repeat, .. } = self.tasks[task];
        let (study, case) = (&self.studies[study], &self.studies[study].cases[case]);
        let simulated = simulator(&self.networks, study, case, repeat).and_then(|simulator| simulator.run());
        let blank = || Part::new(case.seed(repeat), &simulated);
        Ok(match &simulated {
            Ok(simulated) if !study.contenders.is_empty() => {
                let data = Dataset::new(&simulated.series, &simulated.grouping).map(Arc::new);
                let answers = study.contenders.iter().map(|contender| {
                    let data = data.as_ref().map_err(ToString::to_string)?;
                    contender.answer(simulated, data, repeat).map_err(|error| error.to_string())
                });
                answers.map(|answer| blank().with(answer, &simulated.truth, &study.plots, repeat)).collect()
            }
            _ => (0..study.contenders.len().max(1)).map(|_| blank()).collect(),
        })
    }

    fn combine(&self, results: Parts<Vec<Part>>) -> Result<Swept, Fault> {
        let results = results.all()?;
        let mut results = results.into_iter();
        let mut studies = Vec::new();
        for study in &self.studies {
            let mut methods: Vec<String> = study.contenders.iter().map(|contender| contender.label.clone()).collect();
            methods.resize(methods.len().max(1), String::new());
            let mut points = Vec::new();
            for case in &study.cases {
                let repeats: Vec<Vec<Part>> = results.by_ref().take(study.repeats).collect();
                points.extend(methods.iter().enumerate().map(|(position, method)| {
                    let parts: Vec<&Part> = repeats.iter().filter_map(|parts| parts.get(position)).collect();
                    point(&study.plots, case, method, &parts)
                }));
            }
            let (name, plots, axes) = (study.name.clone(), study.plots.clone(), study.axes.clone());
            studies.push(Studied { name, plots, axes, methods, points });
        }
        let settings = serde_json::json!(self.settings.parse::<toml::Table>().map_err(Error::from)?);
        Ok(Swept { settings, warnings: self.warnings_of(&studies)?, studies })
    }
}

impl Part {
    /// What the simulation alone gives.
    fn new(seed: u64, simulated: &reslink_simulation::Result<Simulated>) -> Self {
        let mut run = Run { seed, metrics: Vec::new(), error: None, warning: None };
        match simulated {
            Ok(Simulated { truth, diagnostics, .. }) => {
                run.metrics.push((Metric::TrueLinks, truth.edges.len() as f64));
                run.metrics.push((Metric::SynchronisationError, diagnostics.synchronisation_error));
                run.metrics.extend(diagnostics.dimension.map(|dimension| (Metric::Dimension, dimension)));
            }
            Err(error) => run.error = Some(error.to_string()),
        }
        Self { run, scores: Default::default(), weights: None }
    }

    fn with(mut self, answer: Result<Answer, String>, truth: &Network, plots: &[Plot], repeat: usize) -> Self {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => return Self { run: Run { error: Some(error), ..self.run }, ..self },
        };
        let pairs = metrics::pairs(&answer, truth);
        self.run.metrics.extend(metrics::measure(&answer, &pairs, truth));
        self.run.warning = answer.warnings.first().cloned();
        if plots.contains(&Plot::Scores) {
            let class = |linked| pairs.iter().filter(move |pair| pair.is_link() == linked);
            self.scores =
                [true, false].map(|linked| thin(&class(linked).filter_map(|pair| pair.link.score).collect::<Vec<_>>()));
        }
        let nodes = answer.nodes.len();
        let wanted = plots.contains(&Plot::Weights) && repeat == 0 || plots.contains(&AVERAGED);
        if wanted && answer.weighs && nodes <= MOST_WEIGHED_NODES {
            let matrix = |of: fn(&Pair) -> f64| {
                let mut matrix = Matrix::zeros(nodes, nodes);
                pairs.iter().for_each(|pair| matrix[(pair.link.source, pair.link.target)] = of(pair));
                matrix
            };
            self.weights = Some([matrix(|pair| pair.weight()), matrix(|pair| pair.estimate())]);
        }
        self
    }
}
