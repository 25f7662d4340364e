//! Every link into one node: all sources are screened, and those with any promise are measured exactly.

use super::constants::CONSTANTS;
use super::excerpt::{Excerpt, Ground, blocks, count_fitted};
use super::measure::{self, FOLDS, LinkTest, MOST_BLOCKS, Measured, Products, Signs, Skill, Solution, Sums};
use super::model::{self, Model, Scorer};
use super::set_up::SetUp;
use super::verdict::Size;
use super::window::FEWEST_ROWS;
use crate::{Evidence, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What was found about one target node. It is empty if the node has too few recorded rows.
#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    /// One for each node, until they become [`Briefs`](super::briefs::Briefs).
    pub effects: Vec<Brief>,
    /// In the order of their sources: the links that the result lists.
    pub listed: Vec<Listed>,
    /// One for each of the node's variables.
    pub skills: Vec<Skill>,
    /// For each of them too, as in [`Sums`].
    pub innovations: Vec<Vec<f32>>,
    pub residuals: Vec<Vec<f32>>,
    pub noise_is_shared: bool,
}

/// What is kept of every pair. A large network has a hundred million of these.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Brief {
    /// See [`Measured`].
    pub evidence: f32,
    pub plain: f32,
    pub strength: f32,
    /// The deviate of the effect's size, and 0 only where nothing was measured.
    pub z: f32,
    /// Of the screen.
    pub p: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub source: usize,
    pub interval: Option<[f32; 2]>,
    pub lag: usize,
    /// The fitted rows in which the source was recorded.
    pub rows: usize,
    pub evidence: Evidence,
}

/// One source node, as the variables of a target node show it.
#[derive(Clone, Default)]
struct Incoming {
    /// Of the pair of variables that predicts best, and the largest [`Measured::least`] of any.
    effect: Option<Measured>,
    least: f64,
    /// The screen's statistic, and its p-value for the plain test of prediction.
    screened: Option<(f64, f64)>,
    /// Whether the screen's figures will do.
    is_hopeless: bool,
    evidence: Option<Evidence>,
}

/// The links into one node, as they become known.
pub struct Target<'a> {
    set_up: &'a SetUp,
    node: usize,
    incoming: Vec<Incoming>,
}

/// The parts of some target nodes, if the excerpt has all rows.
pub fn examine(excerpt: &Excerpt, nodes: Range<usize>, signs: &Signs) -> Result<Vec<Part>> {
    let (set_up, grounds) = (&excerpt.fitted.set_up, Vec::from_iter(nodes.clone().map(|node| excerpt.ground(node))));
    let examine = |((node, ground), mut models): ((usize, &Ground), Vec<Model>)| {
        if models.is_empty() {
            return Ok(Part::default());
        }
        let (mut target, count) = (Target::new(set_up, node), block_count(ground));
        let sources = target.screen(ground, &models);
        let measure = |model: &mut Model| {
            let design = model.design(&sources)?;
            let layout = design.lay_out(ground, model.weights());
            let solution = Solution::new(design.clone(), &Products::of(&layout, &blocks(layout.weights, FOLDS)))?;
            Ok((Sums::of(&layout, &solution, count), solution))
        };
        let (sums, solutions): (Vec<_>, Vec<_>) = models.iter_mut().map(measure).collect::<Result<_>>()?;
        target.conclude(&Vec::from_iter(&solutions), sums, count, signs)
    };
    nodes.zip(&grounds).zip(models(excerpt, &grounds)?).map(examine).collect()
}

/// For each node, those of its variables. A node with too few rows has none.
pub fn models<'a>(excerpt: &Excerpt, grounds: &'a [Ground<'a>]) -> Result<Vec<Vec<Model<'a>>>> {
    let count = |ground: &Ground| if block_count(ground) < FEWEST_ROWS { 0 } else { ground.node.len() };
    let counts = Vec::from_iter(grounds.iter().map(count));
    let variables =
        |(ground, &count): (&'a Ground<'a>, &usize)| ground.node.clone().take(count).map(move |at| (ground, at));
    let mut models =
        model::build(excerpt, &Vec::from_iter(grounds.iter().zip(&counts).flat_map(variables)))?.into_iter();
    Ok(counts.into_iter().map(|count| models.by_ref().take(count).collect()).collect())
}

fn block_count(ground: &Ground) -> usize {
    let rows = |variable| count_fitted(&ground.fitted_rows(variable, ground.window.depth()));
    ground.node.clone().map(rows).fold(MOST_BLOCKS, usize::min)
}

impl<'a> Target<'a> {
    pub fn new(set_up: &'a SetUp, node: usize) -> Self {
        Self { set_up, node, incoming: vec![Incoming::default(); set_up.study.recording.nodes.len()] }
    }

    /// Takes the screen's word for the hopeless sources. Returns the variables of each node that must be measured.
    /// Where very many sources predict, those are no more than a model could hold.
    fn screen(&mut self, ground: &Ground, models: &[Model]) -> Vec<Range<usize>> {
        let (nodes, testing) = (&self.set_up.study.recording.nodes, &self.set_up.study.testing);
        if self.set_up.hopeless_level() >= 1.0 {
            return nodes.iter().map(|node| node.variables.clone()).filter(|node| *node != ground.node).collect();
        }
        let mut is_parent = vec![false; ground.usable.len()];
        models.iter().flat_map(Model::variables).for_each(|variable| is_parent[variable] = true);
        let (level, mut scorer) = (self.set_up.hopeless_level(), Scorer::new(ground, models));
        let mut promising = Vec::new();
        for (source, incoming) in self.incoming.iter_mut().enumerate() {
            let variables = &nodes[source].variables;
            if source == self.node || !ground.usable[variables.start] {
                continue;
            }
            let (pairs, mut least) = (variables.len() * models.len(), 1f64);
            for (at, variable) in (0..models.len()).flat_map(|at| variables.clone().map(move |variable| (at, variable)))
            {
                let (effect, statistic, [plain, adjusted]) = scorer.score(at, variable, pairs);
                // A direct link has to show both with and without the shared noise.
                least =
                    if is_parent[variable] || effect.interval.is_none() { 0.0 } else { least.min(plain.max(adjusted)) };
                let before = incoming.screened.unwrap_or((f64::NEG_INFINITY, 1.0));
                incoming.screened = Some((statistic.max(before.0), (plain * pairs as f64).min(before.1)));
                incoming.add(effect);
            }
            incoming.is_hopeless = true;
            promising.extend((least <= level).then_some((
                least,
                !variables.clone().any(|variable| is_parent[variable]),
                source,
            )));
        }
        promising.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        promising
            .into_iter()
            .take(CONSTANTS.most_columns)
            .for_each(|(.., source)| self.incoming[source] = Incoming::default());
        // A number of surrogates that was asked for is drawn for every link.
        let is_measured = |incoming: &Incoming| !incoming.is_hopeless || !testing.sequential && testing.surrogates > 0;
        let measured = nodes.iter().zip(&self.incoming).filter(|(_, incoming)| is_measured(incoming));
        measured.map(|(node, _)| node.variables.clone()).filter(|node| *node != ground.node).collect()
    }

    /// From the solution and the sums of each of its variables, in so many `blocks`.
    pub fn conclude(mut self, solutions: &[&Solution], sums: Vec<Sums>, blocks: usize, signs: &Signs) -> Result<Part> {
        let SetUp { study, window, .. } = self.set_up;
        let (sources, mut first) = (&solutions[0].design.sources, 0);
        let (mut nodes, mut tests) = (Vec::new(), Vec::new());
        for variables in sources.chunk_by(|a, b| a.node == b.node) {
            let node = study.recording.node_of(variables[0].variable);
            let (incoming, mut test) = (&mut self.incoming[node], LinkTest::new());
            for (solution, sums) in solutions.iter().zip(&sums) {
                let effects = Vec::from_iter(
                    (first..first + variables.len()).map(|at| solution.measure(at, sums, window, &mut test)),
                );
                if !incoming.is_hopeless {
                    effects.into_iter().for_each(|effect| incoming.add(effect));
                }
            }
            nodes.push(node);
            tests.push(test);
            first += variables.len();
        }
        for (node, evidence) in nodes.into_iter().zip(measure::evidence(
            &tests,
            blocks,
            &study.testing,
            self.set_up.hopeless_level(),
            signs,
        )?) {
            self.incoming[node].evidence = Some(evidence);
        }
        let (innovations, mut residuals): (_, Vec<_>) =
            sums.into_iter().map(|sums| (sums.innovations, sums.residuals)).unzip();
        residuals.retain(|_| study.compares);
        let skills = Vec::from_iter(solutions.iter().map(|solution| solution.skill.clone()));
        let effects = self.incoming.iter().map(Incoming::brief).collect();
        let listed =
            self.incoming.into_iter().enumerate().filter(|(_, incoming)| !(study.compact && incoming.is_hopeless));
        let listed =
            listed.filter_map(|(source, incoming)| incoming.listed(source, study.testing.surrogates > 0)).collect();
        Ok(Part { effects, listed, skills, innovations, residuals, noise_is_shared: solutions[0].design.shares_noise })
    }
}

impl Incoming {
    fn add(&mut self, effect: Measured) {
        self.least = self.least.max(effect.least());
        if self.effect.is_none_or(|known| effect.prediction() > known.prediction()) {
            self.effect = Some(effect);
        }
    }

    fn brief(&self) -> Brief {
        self.effect.map_or(Brief::default(), |effect| Brief {
            evidence: effect.evidence() as f32,
            plain: effect.plain as f32,
            strength: effect.strength as f32,
            z: Size::deviate(self.least),
            p: self.screened.map_or(1.0, |screened| screened.1 as f32),
        })
    }

    fn listed(self, source: usize, is_tested: bool) -> Option<Listed> {
        let screened = |(statistic, p)| Evidence::approximate(statistic, p);
        let evidence = self.evidence.or(self.screened.filter(|_| is_tested).map(screened)).unwrap_or_default();
        let Measured { interval, lag, rows, rows_lost, .. } = self.effect?;
        let interval = interval.map(|ends| ends.map(|end| end as f32));
        Some(Listed { source, interval, lag, rows: rows - rows_lost, evidence })
    }
}
