//! The brief of every pair. Those of a large network outweigh all else, so they stay among the tasks' results, and
//! each pass over them reads a few targets at a time.

use super::target::{Brief, Part};
use reslink_numerics::map;
use reslink_tasks::{Fault, Parts};

/// For each of a few targets, one for each source. A target without a model has none.
type Batch = Vec<Vec<Brief>>;

pub struct Briefs {
    /// The targets in a batch.
    together: usize,
    read: Box<dyn Fn(usize) -> Result<Batch, Fault> + Sync>,
}

impl Briefs {
    /// Also returns the parts, without their briefs. Each of the `tasks` but the last has so many targets `together`.
    pub fn of_tasks(results: Parts<Vec<Part>>, tasks: usize, together: usize) -> Result<(Vec<Part>, Self), Fault> {
        let mut parts = Vec::new();
        for task in 0..tasks {
            parts.extend(results.get(task)?.into_iter().map(|part| Part { effects: Vec::new(), ..part }));
        }
        let read = move |task| Ok(results.get(task)?.into_iter().map(|part| part.effects).collect());
        Ok((parts, Self { together, read: Box::new(read) }))
    }

    /// The same for a few nodes, whose parts are in memory.
    pub fn of_parts(mut parts: Vec<Part>) -> (Vec<Part>, Self) {
        let all = Vec::from_iter(parts.iter_mut().map(|part| std::mem::take(&mut part.effects)));
        (parts, Self { together: 1, read: Box::new(move |target| Ok(vec![all[target].clone()])) })
    }

    /// `work` gets each target, its part and its briefs.
    pub fn map<R: Send>(
        &self,
        parts: &mut [Part],
        work: impl Fn(usize, &mut Part, &[Brief]) -> R + Sync,
    ) -> Result<Vec<R>, Fault> {
        let batches = map(parts.chunks_mut(self.together).enumerate(), |(batch, parts)| {
            let targets = (batch * self.together..).zip(parts).zip((self.read)(batch)?);
            Ok(Vec::from_iter(targets.map(|((target, part), briefs)| work(target, part, &briefs))))
        });
        Ok(batches.into_iter().collect::<Result<Vec<_>, Fault>>()?.into_iter().flatten().collect())
    }
}
