use crate::demand::Cost;
use crate::fault::Fault;
use crate::results::Parts;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A list of tasks that can run in any order and anywhere, and the one way to combine their results.
///
/// Every process of a job builds the stage, so that must be quick. So must `combine`, unless the stage is the last.
/// Whatever takes long belongs in a task.
pub trait Stage: Send + Sync + 'static {
    /// One task's result.
    type Part: Serialize + DeserializeOwned;
    type Output: 'static;

    /// There may be none.
    fn task_count(&self) -> usize;

    fn cost(&self, task: usize) -> Cost;

    /// Memory that each process holds once for all its tasks.
    fn shared_bytes(&self) -> u64 {
        0
    }

    /// The same result wherever and whenever it runs.
    fn run(&self, task: usize) -> Result<Self::Part, Fault>;

    /// Frees what only the tasks needed. It comes before their results are decoded, which takes room of its own.
    fn release(&self) {}

    /// `parts` is in task order. Where they may outgrow the memory, take them one at a time.
    fn combine(&self, parts: Parts<Self::Part>) -> Result<Self::Output, Fault>;
}
