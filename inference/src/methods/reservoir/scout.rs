//! The lags at which links act, for a method that must be told where to look.
//!
//! Peaks of the cross-correlation will not do: echoes and common drivers make peaks as high as links do.

use super::set_up::{Fitted, SetUp};
use super::target::{self, Measured};
use crate::Study;
use crate::significance::Testing;
use reslink_common::{Recording, Segment};
use reslink_tasks::{Cost, Fault, Plan, Stage};

/// A sample is enough to find the usual lags.
const MOST_ROWS: usize = 10_000;
const MOST_TARGETS: usize = 8;
const MOST_LAGS: usize = 6;
/// A link counts from this -log p on, and from this share of the largest.
const PLAIN: f64 = 12.0;
const SHARE_OF_LARGEST: f64 = 0.1;

/// The lags are ascending, and there is at least one. A recording that is too short for a plan has no room for delays.
pub(crate) fn scout_lags(study: &Study) -> Option<Plan<Vec<usize>>> {
    let (recording, testing) = (head(&study.recording).into(), Testing { surrogates: 0, ..study.testing });
    let set_up = SetUp::new(Study { recording, lags: None, null: None, testing, ..study.clone() }).ok()?;
    let expected = Plan::new(Scout(set_up.fitted(Vec::new())));
    Some(Plan::new(set_up).then(&expected, |fitted| Ok(Plan::new(Scout(fitted)))))
}

/// A task is one of a few targets.
struct Scout(Fitted);

impl Scout {
    fn stride(&self) -> usize {
        self.0.set_up.study.recording.nodes.len().div_ceil(MOST_TARGETS)
    }
}

impl Stage for Scout {
    type Part = Vec<Measured>;
    type Output = Vec<usize>;

    fn task_count(&self) -> usize {
        self.0.set_up.study.recording.nodes.len().div_ceil(self.stride())
    }

    fn cost(&self, task: usize) -> Cost {
        self.0.target_cost(task * self.stride())
    }

    fn shared_bytes(&self) -> u64 {
        self.0.shared_bytes()
    }

    /// A target that cannot be modelled says nothing about lags, and need not stop the method that asked.
    fn run(&self, task: usize) -> Result<Vec<Measured>, Fault> {
        let part = target::examine(&self.0.ground(task * self.stride()), &self.0.set_up.study, task * self.stride());
        Ok(part.into_iter().flat_map(|part| part.links).map(|link| link.effect).collect())
    }

    fn combine(&self, parts: Vec<Vec<Measured>>) -> Result<Vec<usize>, Fault> {
        let mut effects = parts.concat();
        effects.sort_by(|a, b| b.prediction.total_cmp(&a.prediction));
        let bar = effects.first().map_or(PLAIN, |largest| PLAIN.max(SHARE_OF_LARGEST * largest.prediction));
        let mut lags = Vec::new();
        for effect in effects.iter().filter(|effect| effect.prediction >= bar) {
            if lags.len() < MOST_LAGS && !lags.contains(&effect.lag) {
                lags.push(effect.lag);
            }
        }
        lags.sort_unstable();
        Ok(if lags.is_empty() { vec![1] } else { lags })
    }
}

fn head(recording: &Recording) -> Recording {
    let rows = recording.rows().min(MOST_ROWS);
    let cut =
        |segment: &Segment| Segment { rows: segment.rows.start..segment.rows.end.min(rows), trial: segment.trial };
    Recording {
        values: recording.values.rows(0, rows).into_owned(),
        segments: recording.segments.iter().map(cut).take_while(|segment| !segment.rows.is_empty()).collect(),
        variables: recording.variables.clone(),
        nodes: recording.nodes.clone(),
        interval: recording.interval,
    }
}
