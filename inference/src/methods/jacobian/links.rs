use super::echo::Echo;
use super::readout::{Readout, Training};
use super::residual::{Flips, Terms};
use super::samples::Samples;
use super::scores::Scores;
use super::settings::Settings;
use super::unknown::Unknown;
use crate::linear::Persistence;
use crate::significance::{Null, SourceSurrogates, Tally};
use crate::{Error, Estimates, Result, Study};
use reslink_common::Matrix;
use reslink_numerics::NotPositiveDefinite;
use reslink_tasks::{Cost, Fault, Parts, Stage};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

/// Residual surrogates that are scored together.
const STEP: usize = 192;

pub(super) struct Jacobian {
    pub study: Study,
    pub settings: Settings,
    pub samples: Samples,
    pub flips: Flips,
    pub batches: Vec<Range<usize>>,
    /// The inputs, variable by time, and the targets, sample by output.
    pub data: OnceLock<(Matrix, Matrix)>,
    unknown: OnceLock<Unknown>,
    persistence: OnceLock<Persistence>,
    pub members: Vec<OnceLock<Result<Member, NotPositiveDefinite>>>,
}

pub(super) struct Member {
    echo: Echo,
    readout: Readout,
    /// With its predictions for the unknown ones, if there are any.
    targets: Option<Matrix>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Part {
    Member {
        scores: Scores,
        ridge: f64,
    },
    /// A tally for each other node, in order.
    Batch {
        source: usize,
        tallies: Vec<Tally>,
    },
}

impl Stage for Jacobian {
    type Part = Part;
    type Output = Estimates;

    fn task_count(&self) -> usize {
        self.members.len() + self.study.recording.nodes.len() * self.batches.len()
    }

    fn cost(&self, task: usize) -> Cost {
        let work = self.work();
        self.batch_of(task).map_or_else(|| work.member(), |(_, batch)| work.batch(batch.len()))
    }

    fn shared_bytes(&self) -> u64 {
        self.work().shared_bytes()
    }

    fn run(&self, task: usize) -> Result<Part, Fault> {
        let part = match self.batch_of(task) {
            // Without surrogates no other task needs the member, so its memory is not kept.
            None if self.batches.is_empty() => self.train(task).map(|member| self.score(&member)).map_err(Error::from),
            None => self.member(task).map(|member| self.score(member)),
            Some((source, batch)) => match self.study.null {
                Some(Null::Residual) | None => self.test_by_residuals(source, batch),
                Some(null) => self.test_by_refitting(source, batch, null),
            }
            .map(|tallies| Part::Batch { source, tallies }),
        };
        part.map_err(|error| match error {
            Error::Singular(_) => {
                Error::setting("ridge", "too small for these data: the readout has no solution").into()
            }
            other => other.into(),
        })
    }

    fn combine(&self, parts: Parts<Part>) -> Result<Estimates, Fault> {
        let parts = parts.all()?;
        Ok(self.estimates(parts))
    }
}

impl Jacobian {
    /// `horizons` is ascending.
    pub fn new(study: Study, settings: Settings, horizons: Vec<usize>, flip_block: Option<usize>) -> Result<Self> {
        let longest = horizons[horizons.len() - 1];
        let samples = Samples::new(&study.recording, horizons, settings.washout, settings.window)?;
        let flips = Flips::new(samples.count(), longest, flip_block);
        if flip_block.is_some_and(|length| length == 0 || flips.count < 20) {
            return Err(Error::setting("flip-block", "must be from 1 to a twentieth of the rows"));
        }
        let members = (0..settings.ensemble).map(|_| OnceLock::new()).collect();
        let (data, unknown, persistence) = Default::default();
        let mut method =
            Self { study, settings, samples, flips, batches: Vec::new(), data, unknown, persistence, members };
        method.batches = method.study.testing.batches(method.work().batch_size());
        Ok(method)
    }

    /// The source and surrogates of a task, unless it is a member's.
    fn batch_of(&self, task: usize) -> Option<(usize, Range<usize>)> {
        let index = task.checked_sub(self.members.len())?;
        Some((index / self.batches.len(), self.batches[index % self.batches.len()].clone()))
    }

    pub fn targets_of(&self, source: usize) -> Vec<usize> {
        (0..self.study.recording.nodes.len()).filter(|&target| target != source).collect()
    }

    fn data(&self) -> &(Matrix, Matrix) {
        self.data.get_or_init(|| {
            let recording = &self.study.recording;
            let standardised = self.settings.standardise.then(|| recording.standardised());
            let inputs = standardised.as_ref().map_or_else(|| recording.values.view().transpose(), Matrix::transpose);
            let targets = self.samples.targets(&inputs);
            (inputs, targets)
        })
    }

    pub fn unknown(&self) -> &Unknown {
        self.unknown.get_or_init(|| Unknown::new(&self.study, &self.samples))
    }

    /// Blocks of signs break up the chance likeness of slow series, so surrogates need that much more variance.
    fn inflation(&self, source: &Range<usize>) -> f64 {
        let recording = &self.study.recording;
        let persistence = self.persistence.get_or_init(|| Persistence::new(recording));
        persistence.inflation(source, 0..recording.variables.len(), self.samples.count())
    }

    fn training<'a>(&'a self, echo: &'a Echo) -> Training<'a> {
        let (inputs, targets) = self.data();
        Training { echo, inputs, samples: &self.samples, targets }
    }

    fn train(&self, member: usize) -> Result<Member, NotPositiveDefinite> {
        let mut stream = self.study.seed.stream("jacobian reservoir", &[member]);
        let echo = Echo::random(&self.settings, self.study.recording.variables.len(), &mut stream);
        let (readout, targets) = self.unknown().fit(self.training(&echo), self.settings.ridge)?;
        Ok(Member { echo, readout, targets })
    }

    fn member(&self, member: usize) -> Result<&Member> {
        self.members[member].get_or_init(|| self.train(member)).as_ref().map_err(|&error| error.into())
    }

    fn all_members(&self) -> Result<Vec<&Member>> {
        (0..self.members.len()).map(|member| self.member(member)).collect()
    }

    fn score(&self, Member { echo, readout, .. }: &Member) -> Part {
        let scores = Scores::new(self.training(echo), &readout.weights, self.settings.form);
        Part::Member { scores, ridge: readout.ridge }
    }

    fn test_by_residuals(&self, source: usize, batch: Range<usize>) -> Result<Vec<Tally>> {
        let (nodes, targets) = (&self.study.recording.nodes, self.targets_of(source));
        let own = &nodes[source].variables;
        let prepare = |Member { echo, readout, targets }: &Member| {
            let training = Training { targets: targets.as_ref().unwrap_or(&self.data().1), ..self.training(echo) };
            Terms::new(training, readout, own, self.flips, self.inflation(own), self.unknown().cells())
        };
        let members: Vec<Terms> = self.all_members()?.into_iter().map(prepare).collect::<Result<_, _>>()?;
        let horizons = self.samples.horizons.len();
        // Like the score, the statistic is that of the best horizon, so the p-value allows for the choice.
        let statistics = |mix: &Matrix, open: &[usize]| {
            let mut statistics = Matrix::zeros(mix.ncols(), open.len());
            for (best, &link) in statistics.as_mut_slice().chunks_mut(mix.ncols()).zip(open) {
                let variables = &nodes[targets[link]].variables;
                for horizon in 0..horizons {
                    let mut sums = vec![0.0; mix.ncols()];
                    for output in self.samples.outputs_of(variables).skip(horizon).step_by(horizons) {
                        members.iter().for_each(|terms| terms.add_scores(output, mix, &mut sums));
                    }
                    let count = (variables.len() * members.len()) as f64;
                    best.iter_mut().zip(sums).for_each(|(best, sum)| *best = best.max(sum / count));
                }
            }
            statistics
        };
        let observed = statistics(&self.flips.observed(), &(0..targets.len()).collect::<Vec<_>>());
        self.study.testing.draw(observed.as_slice(), batch, STEP, |indices, open| {
            Ok(statistics(&self.flips.surrogates(self.study.seed, source, indices), open))
        })
    }

    fn test_by_refitting(&self, source: usize, batch: Range<usize>, null: Null) -> Result<Vec<Tally>> {
        let (recording, targets, members) = (&self.study.recording, self.targets_of(source), self.all_members()?);
        let (own, form) = (&recording.nodes[source].variables, self.settings.form);
        let link_scores = |members: &[Scores]| -> Vec<f64> {
            let scores = Scores::mean(members);
            targets.iter().map(|&target| scores.best(own, &recording.nodes[target].variables).1).collect()
        };
        let score = |member: &&Member| Scores::new(self.training(&member.echo), &member.readout.weights, form);
        let observed = link_scores(&members.iter().map(score).collect::<Vec<_>>());
        let surrogates = SourceSurrogates::new(recording, source, null, self.study.seed);
        let mut inputs = self.data().0.clone();
        let values = inputs.transpose();
        self.study.testing.draw(&observed, batch, 1, |indices, open| {
            inputs.rows_range_mut(own.clone()).tr_copy_from(&surrogates.draw(&values, indices.start));
            let targets = self.samples.targets(&inputs);
            let refit = |Member { echo, readout, .. }: &Member| {
                let training = Training { echo, inputs: &inputs, samples: &self.samples, targets: &targets };
                let (refitted, _) = self.unknown().fit(training, Some(readout.ridge))?;
                Ok(Scores::new(training, &refitted.weights, form))
            };
            let scores = link_scores(&members.iter().map(|member| refit(member)).collect::<Result<Vec<_>>>()?);
            Ok(Matrix::from_iterator(1, open.len(), open.iter().map(|&link| scores[link])))
        })
    }
}
