//! Jobs as stages of pure tasks. Nothing here knows what a task computes, or where it runs.
//!
//! - A [`Stage`] is a list of tasks and one way to combine their results. A [`Plan`] chains stages.
//! - A [`Collector`] takes a plan through its stages. It hands tasks to a [`Runner`], keeps their results in a
//!   [`Journal`], and reports to an [`Observer`].
//! - A [`Store`] keeps a job itself on disk, for whoever has to go on with it.
//!
//! ```
//! use reslink_tasks::{Cost, Fault, Parts, Plan, Stage};
//!
//! /// The sum of the first so many squares.
//! struct Squares(usize);
//!
//! impl Stage for Squares {
//!     type Part = usize;
//!     type Output = usize;
//!
//!     fn task_count(&self) -> usize {
//!         self.0
//!     }
//!     fn cost(&self, _task: usize) -> Cost {
//!         Cost::default()
//!     }
//!     fn run(&self, task: usize) -> Result<usize, Fault> {
//!         Ok(task * task)
//!     }
//!     fn combine(&self, parts: Parts<usize>) -> Result<usize, Fault> {
//!         Ok(parts.all()?.into_iter().sum())
//!     }
//! }
//!
//! // The second stage has as many tasks as the first one's sum, which is guessed to be 10.
//! let plan = Plan::new(Squares(3)).then(&Plan::new(Squares(10)), |sum| Ok(Plan::new(Squares(sum))));
//! assert_eq!(plan.run_here()?, 30);
//! # Ok::<(), Fault>(())
//! ```

mod collect;
mod demand;
mod error;
mod fault;
pub mod files;
mod journal;
mod ledger;
mod observer;
mod parcel;
mod plan;
mod results;
mod runner;
mod shards;
mod stage;
mod store;
mod threads;

pub use collect::{Collector, GRACE, POLL};
pub use demand::{Cost, Demand};
pub use error::{Error, Result};
pub use fault::{Fault, FaultKind};
pub use journal::Journal;
pub use observer::{Observer, Standing, Wish};
pub use parcel::{Blob, JobId, Loader, Parcel};
pub use plan::{MOST_TASKS, Next, Plan, Tasks};
pub use results::{Parts, Results};
pub use runner::{Batch, Event, Runner, Stop};
pub use shards::Shard;
pub use stage::Stage;
pub use store::{End, Record, Store};
pub use threads::Threads;
