//! Simulated networks with a known truth. No I/O and no async.
//!
//! ```
//! use reslink_simulation::{Options, System, simulate};
//!
//! let options = Options { nodes: Some(5), links: Some(6), rows: Some(200), ..Options::default() };
//! let lorenz = simulate(System::Lorenz, &options, None)?;
//! assert_eq!(lorenz.series.values.shape(), (200, 15));
//! assert_eq!(lorenz.truth.edges.len(), 6);
//! assert!(lorenz.diagnostics.dimension.is_some_and(|dimension| dimension > 2.0));
//! # Ok::<(), reslink_simulation::Error>(())
//! ```

mod conditions;
mod coupling;
mod draws;
mod dynamics;
mod error;
mod flow;
mod forcing;
mod lyapunov;
mod options;
mod sensors;
mod settings;
mod simulator;
mod system;
mod systems;
#[cfg(test)]
mod tests;
mod wiring;

pub use conditions::Conditions;
pub use error::{Error, Result};
pub use options::{Options, Span, Topology};
pub use settings::Settings;
pub use simulator::{Diagnostics, Simulated, Simulator};
pub use system::System;

/// Runs one simulation. `file` is the network of the file that [`Options::network`] names, if it names one.
pub fn simulate(system: System, options: &Options, file: Option<&reslink_common::Network>) -> Result<Simulated> {
    Simulator::new(system, options, file)?.run()
}
