//! The lags at which links act, for a method that must be told where to look.
//!
//! Peaks of the cross-correlation will not do: echoes and common drivers make peaks as high as links do.

use super::links::Modelling;
use super::set_up::SetUp;
use super::target;
use crate::Study;
use crate::significance::Testing;
use reslink_common::{Recording, Segment};
use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
use std::ops::Range;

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
    let expected = Plan::new(Scout(Modelling::new(&set_up.fitted(Vec::new()))));
    Some(Plan::new(set_up).then(&expected, |fitted| Ok(Plan::new(Scout(Modelling::new(&fitted))))))
}

/// A task is one of a few targets.
struct Scout(Modelling);

impl Scout {
    fn stride(&self) -> usize {
        self.0.fitted.set_up.study.recording.nodes.len().div_ceil(MOST_TARGETS)
    }

    fn target(&self, task: usize) -> Range<usize> {
        task * self.stride()..task * self.stride() + 1
    }
}

impl Stage for Scout {
    /// The -log p and the lag of each link.
    type Part = Vec<(f64, usize)>;
    type Output = Vec<usize>;

    fn task_count(&self) -> usize {
        self.0.fitted.set_up.study.recording.nodes.len().div_ceil(self.stride())
    }

    fn cost(&self, task: usize) -> Cost {
        self.0.cost(self.target(task))
    }

    fn shared_bytes(&self) -> u64 {
        self.0.fitted.set_up.excerpt_bytes()
    }

    /// A target that cannot be modelled says nothing about lags, and need not stop the method that asked.
    fn run(&self, task: usize) -> Result<Vec<(f64, usize)>, Fault> {
        let parts = target::examine(&self.0.sample(), self.target(task), &self.0.signs).unwrap_or_default();
        let links = parts.iter().flat_map(|part| part.listed.iter().map(|link| (part.effects[link.source], link.lag)));
        Ok(links.map(|(effect, lag)| (effect.plain.into(), lag)).collect())
    }

    fn combine(&self, parts: Parts<Vec<(f64, usize)>>) -> Result<Vec<usize>, Fault> {
        let mut effects = parts.all()?.concat();
        effects.sort_by(|a, b| b.0.total_cmp(&a.0));
        let bar = effects.first().map_or(PLAIN, |largest| PLAIN.max(SHARE_OF_LARGEST * largest.0));
        let mut lags = Vec::new();
        for (_, lag) in effects.into_iter().filter(|effect| effect.0 >= bar) {
            if lags.len() < MOST_LAGS && !lags.contains(&lag) {
                lags.push(lag);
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
    let segments = recording.segments.iter().map(cut).take_while(|segment| !segment.rows.is_empty()).collect();
    Recording { segments, ..recording.with_values(recording.values.view().rows(0, rows).into_owned()) }
}
