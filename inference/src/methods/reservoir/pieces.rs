//! A long recording, whose models are chosen on a sample and then fitted and tested on all rows, a piece at a time.
//!
//! The first pass also looks for sources and delays that are too weak to show in the sample. A model that gains any has
//! that pass again. So a task's memory does not grow with the rows, and even a few nodes make many tasks.

use super::constants::CONSTANTS;
use super::excerpt::{Excerpt, Purpose};
use super::links::Modelling;
use super::measure::{Design, FOLDS, Layout, MOST_BLOCKS, Products, Signs, Solution, Sums};
use super::model::{Agreement, Delay, delay_bar};
use super::probes::JOINT;
use super::regression::Regression;
use super::set_up::Fitted;
use super::stretches::Stretches;
use super::target::{self, Part, Target};
use super::terms::Term;
use crate::Result;
use reslink_numerics::map;
use reslink_numerics::tall::{Precision, combinations, slices};
use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// Each run of pieces has a result for every pair, so many pairs make few runs.
const PAIRS_IN_ALL_RUNS: usize = 12_800;
const FEWEST_RUNS: usize = 8;
/// A piece has about so many rows, as long as it has a block of signs to itself.
const PIECE_ROWS: usize = 8192;
/// Each task runs the reservoirs again, which so many targets make worth while.
const TARGETS_TOGETHER: usize = 24;
const USUAL_REGRESSORS: usize = 16;
/// For the reservoirs and the leaky units to forget how a piece starts.
const SETTLING_ROWS: usize = 64;

pub fn plan(fitted: &Arc<Fitted>) -> Plan<Vec<Part>> {
    let all = fitted.set_up.study.recording.covariates().start;
    let (pass, own) = (|targets| Pass::new(fitted, targets), fitted.clone());
    let fitting = |searches, targets| Plan::new(Fitting { pass: pass(targets), searches, models: Vec::new() });
    let first = move |designs: Vec<Design>| {
        let pass = Pass::new(&own, designs.len());
        Ok(Plan::new(Fitting {
            pass,
            searches: true,
            models: designs.into_iter().map(|design| (design, None)).collect(),
        }))
    };
    let own = fitted.clone();
    let again = move |models: Vec<Candidate>| {
        let pass = Pass::new(&own, models.iter().filter(|model| model.1.is_none()).count());
        Ok(Plan::new(Fitting { pass, searches: false, models }))
    };
    let own = fitted.clone();
    let last = move |models: Vec<Candidate>| {
        let solutions = Vec::from_iter(models.into_iter().filter_map(|model| model.1));
        Ok(Plan::new(Summing { pass: Pass::new(&own, solutions.len()), solutions }))
    };
    Plan::new(Choosing(Modelling::new(fitted)))
        .then(&fitting(true, all), first)
        .then(&fitting(false, 0), again)
        .then(&Plan::new(Summing { pass: pass(all), solutions: Vec::new() }), last)
}

/// Each variable's design, with all other nodes as its sources.
struct Choosing(Modelling);

impl Stage for Choosing {
    type Part = Vec<Design>;
    type Output = Vec<Design>;

    fn task_count(&self) -> usize {
        self.0.task_count()
    }

    fn cost(&self, task: usize) -> Cost {
        self.0.cost(self.0.nodes(task))
    }

    fn shared_bytes(&self) -> u64 {
        self.0.fitted.set_up.excerpt_bytes()
    }

    fn run(&self, task: usize) -> Result<Vec<Design>, Fault> {
        let (sample, nodes, mut designs) = (self.0.sample(), &self.0.fitted.set_up.study.recording.nodes, Vec::new());
        let grounds = Vec::from_iter(self.0.nodes(task).map(|node| sample.ground(node)));
        for (ground, models) in grounds.iter().zip(target::models(&sample, &grounds)?) {
            let sources =
                Vec::from_iter(nodes.iter().map(|node| node.variables.clone()).filter(|node| *node != ground.node));
            for mut model in models {
                designs.push(model.design(&sources)?);
            }
        }
        Ok(designs)
    }

    fn release(&self) {
        self.0.drop_sample();
    }

    fn combine(&self, parts: Parts<Vec<Design>>) -> Result<Vec<Design>, Fault> {
        Ok(parts.all()?.concat())
    }
}

/// One pass over the rows. A task takes a group of the target variables through a run of the pieces.
struct Pass {
    fitted: Arc<Fitted>,
    targets: usize,
    groups: usize,
    pieces: usize,
    runs: usize,
}

impl Pass {
    fn new(fitted: &Arc<Fitted>, targets: usize) -> Self {
        let pieces = (fitted.set_up.study.recording.rows() / PIECE_ROWS).next_power_of_two().min(MOST_BLOCKS);
        let (groups, pairs) =
            (targets.div_ceil(TARGETS_TOGETHER), targets * fitted.set_up.study.recording.variables.len());
        let runs = (PAIRS_IN_ALL_RUNS / pairs.max(1)).max(FEWEST_RUNS).min(pieces);
        Self { fitted: fitted.clone(), targets, groups, pieces, runs }
    }

    /// Of the results of all tasks, as bytes and as numbers, and of the innovations while they are compared.
    fn result_bytes(&self) -> u64 {
        let (rows, variables) = self.fitted.set_up.study.recording.values.shape();
        (self.targets * (10_000 * variables * self.runs + 24 * rows)) as u64
    }

    fn targets(&self, task: usize) -> Range<usize> {
        share(self.targets, task / self.runs, self.groups)
    }

    /// Without `designs` it takes them to be of the usual size.
    fn cost(&self, task: usize, designs: &[&Design]) -> Cost {
        let (set_up, targets) = (&self.fitted.set_up, self.targets(task));
        let regressors =
            targets.clone().map(|at| designs.get(at).map_or(USUAL_REGRESSORS, |design| design.regressors())).sum();
        let one = set_up.piece_cost(set_up.study.recording.rows() / self.pieces, targets.len(), regressors);
        Cost { seconds: one.seconds * share(self.pieces, task % self.runs, self.runs).len() as f64, ..one }
    }

    /// For each of the task's `designs`: what `work` gives for its place, a piece and its layout there, joined in order.
    fn run<T>(
        &self,
        task: usize,
        purpose: Purpose,
        designs: &[&Design],
        work: impl Fn(usize, usize, &Layout) -> Result<T>,
        join: fn(&mut T, T),
    ) -> Result<Vec<T>> {
        let (recording, window, mut all) =
            (&self.fitted.set_up.study.recording, &self.fitted.set_up.window, Vec::new());
        for piece in share(self.pieces, task % self.runs, self.runs) {
            let rows = share(recording.rows(), piece, self.pieces);
            let lead_in = rows.start.min(window.depth() + SETTLING_ROWS);
            let stretches = Stretches::new(recording, Vec::from_iter(Some(rows.start - lead_in..rows.end)), lead_in);
            let excerpt = Excerpt::new(&self.fitted, stretches, purpose);
            for (at, place) in self.targets(task).enumerate() {
                let design = designs[place];
                let ground = excerpt.ground(recording.node_of(design.target));
                let weights = design.weighting.weights(&ground, design.target, design.reach);
                let found = work(place, piece, &design.lay_out(&ground, &weights))?;
                match all.get_mut(at) {
                    Some(known) => join(known, found),
                    None => all.push(found),
                }
            }
        }
        Ok(all)
    }

    /// For each target, from the results of all tasks.
    fn join<T>(&self, parts: Vec<Vec<T>>, join: fn(&mut T, T)) -> Vec<T> {
        let mut all = Vec::new();
        for (task, part) in parts.into_iter().enumerate() {
            match task % self.runs {
                0 => all.extend(part),
                _ => all[self.targets(task)].iter_mut().zip(part).for_each(|(known, more)| join(known, more)),
            }
        }
        all
    }
}

/// One of so many equal `parts` of a count.
fn share(count: usize, part: usize, parts: usize) -> Range<usize> {
    part * count / parts..(part + 1) * count / parts
}

/// A design, and its solution once that stands.
type Candidate = (Design, Option<Arc<Solution>>);

/// Solves the designs that have no solution yet.
struct Fitting {
    pass: Pass,
    /// Whether a design may gain terms, and so stay unsolved.
    searches: bool,
    models: Vec<Candidate>,
}

#[derive(Serialize, Deserialize)]
struct Gathered {
    products: Products,
    /// For each variable, with the residual of each piece's own fit, which has this variance.
    agreements: Vec<Agreement>,
    variance: f64,
}

impl Gathered {
    fn add(&mut self, other: Self) {
        self.products.add(other.products);
        self.variance += other.variance;
        let sums = self.agreements.iter_mut().flatten().flatten();
        sums.zip(other.agreements.iter().flatten().flatten()).for_each(|(sum, more)| *sum += more);
    }
}

impl Fitting {
    fn open(&self) -> Vec<&Design> {
        self.models.iter().filter(|model| model.1.is_none()).map(|model| &model.0).collect()
    }
}

impl Stage for Fitting {
    type Part = Vec<Gathered>;
    type Output = Vec<Candidate>;

    fn task_count(&self) -> usize {
        self.pass.groups * self.pass.runs
    }

    fn cost(&self, task: usize) -> Cost {
        self.pass.cost(task, &self.open())
    }

    fn shared_bytes(&self) -> u64 {
        self.pass.result_bytes()
    }

    fn run(&self, task: usize) -> Result<Vec<Gathered>, Fault> {
        let gather = |_, piece: usize, layout: &Layout| {
            let rows = |fold| if fold == piece * FOLDS / self.pass.pieces { 0..layout.weights.len() } else { 0..0 };
            let products = Products::of(layout, &Vec::from_iter((0..FOLDS).map(rows)));
            let fit = Regression::new(&products.gram(layout.design.regressors()), products.rows)?;
            let residuals =
                combinations(&slices(&layout.columns), &fit.without(&[]).residual_weights(), Precision::Double);
            let (Excerpt { delays, stretches, .. }, mut agreements) = (layout.ground.excerpt, Vec::new());
            let unexplained = [delays.unexplained(&residuals, layout.weights, stretches)];
            delays.search(&unexplained, |_, _, agreement| agreements.push(agreement.clone()));
            Ok(Gathered { products, agreements, variance: unexplained[0].variance })
        };
        let purpose = if self.searches { Purpose::SearchingDelays } else { Purpose::Measuring };
        Ok(self.pass.run(task, purpose, &self.open(), gather, Gathered::add)?)
    }

    fn combine(&self, parts: Parts<Vec<Gathered>>) -> Result<Vec<Candidate>, Fault> {
        let parts = parts.all()?;
        let mut models = self.models.clone();
        for (model, gathered) in
            models.iter_mut().filter(|model| model.1.is_none()).zip(self.pass.join(parts, Gathered::add))
        {
            let solution = Solution::new(model.0.clone(), &gathered.products)?;
            if !(self.searches && extend(&mut model.0, &solution, &gathered, &self.pass.fitted)) {
                model.1 = Some(solution.into());
            }
        }
        Ok(models)
    }
}

/// Adds each variable's plainest effect that the model lacks, if it has one. Returns whether any did.
fn extend(design: &mut Design, solution: &Solution, gathered: &Gathered, fitted: &Fitted) -> bool {
    let (study, window, variables) = (&fitted.set_up.study, &fitted.set_up.window, fitted.variables.len());
    let usable = study.forbidden.usable(&study.recording, study.recording.node_of(design.target));
    let (bar, mut found) = (((variables * JOINT.end) as f64 / CONSTANTS.term_level).ln(), Vec::new());
    for (source, against) in design.sources.iter().zip(&solution.sources).filter(|(source, _)| source.lag.is_none()) {
        for effect in CONSTANTS.effects.iter() {
            let slopes = effect
                .probes(design.gating.len(), window)
                .into_iter()
                .filter_map(|at| against[against.len() - 1].slopes[at]);
            let terms = || effect.terms(source.variable, design.target, &design.gating, window).concat();
            found.extend(
                slopes.reduce(f64::max).filter(|&most| most > bar).map(|most| (most, source.variable, terms())),
            );
        }
    }
    for (variable, agreement) in gathered.agreements.iter().enumerate() {
        let delay = Delay::find(variable, agreement, gathered.variance, window, delay_bar(window, variables));
        found.extend(
            delay.map(|delay| (delay.neg_log_p, variable, Delay::terms(vec![delay], &usable, window, 0).concat())),
        );
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (before, mut is_done) = (design.terms.len(), vec![false; variables]);
    for (_, variable, terms) in found.into_iter().filter(|found| !std::mem::replace(&mut is_done[found.1], true)) {
        for term in terms {
            if !design.terms.contains(&term) && design.regressors() + term.width() <= CONSTANTS.most_columns {
                let lag = |term: &Term| term.factor_in(&(variable..variable + 1)).map(|factor| factor.lag);
                let source = design.sources.iter_mut().find(|source| source.variable == variable);
                source.into_iter().for_each(|source| source.lag = source.lag.or(lag(&term)));
                design.reach = if term.0.lag > design.reach { window.last } else { design.reach };
                design.terms.push(term);
            }
        }
    }
    design.terms.len() > before
}

/// The last pass, and the tests.
struct Summing {
    pass: Pass,
    solutions: Vec<Arc<Solution>>,
}

impl Summing {
    fn designs(&self) -> Vec<&Design> {
        self.solutions.iter().map(|solution| &solution.design).collect()
    }
}

impl Stage for Summing {
    type Part = Vec<Sums>;
    type Output = Vec<Part>;

    fn task_count(&self) -> usize {
        self.pass.groups * self.pass.runs
    }

    fn cost(&self, task: usize) -> Cost {
        self.pass.cost(task, &self.designs())
    }

    fn shared_bytes(&self) -> u64 {
        self.pass.result_bytes()
    }

    fn run(&self, task: usize) -> Result<Vec<Sums>, Fault> {
        let sum = |place: usize, _, layout: &Layout| {
            Ok(Sums::of(layout, &self.solutions[place], MOST_BLOCKS / self.pass.pieces))
        };
        Ok(self.pass.run(task, Purpose::Measuring, &self.designs(), sum, Sums::append)?)
    }

    /// What the tasks' threads have kept for reuse would lie idle while all rows' innovations are compared.
    fn release(&self) {
        reslink_numerics::release_freed_memory();
    }

    fn combine(&self, parts: Parts<Vec<Sums>>) -> Result<Vec<Part>, Fault> {
        let parts = parts.all()?;
        let (set_up, sums) = (&self.pass.fitted.set_up, self.pass.join(parts, Sums::append));
        let mut by_node = Vec::from_iter(set_up.study.recording.nodes.iter().map(|_| (Vec::new(), Vec::new())));
        for (solution, sums) in self.solutions.iter().zip(sums) {
            let own = &mut by_node[set_up.study.recording.node_of(solution.design.target)];
            own.0.push(&**solution);
            own.1.push(sums);
        }
        let signs = Signs::new(set_up.study.seed);
        let conclude = |(node, (solutions, sums)): (usize, (Vec<_>, _))| match solutions.is_empty() {
            true => Ok(Part::default()),
            false => Target::new(set_up, node).conclude(&solutions, sums, MOST_BLOCKS, &signs),
        };
        Ok(map(by_node.into_iter().enumerate(), conclude).into_iter().collect::<Result<_>>()?)
    }
}
