//! The one interface through which the systems run.

use reslink_common::Stream;

/// A running system.
pub(crate) trait Dynamics {
    /// One step.
    fn advance(&mut self, stream: &mut Stream);

    /// The first variable of all nodes, then the next.
    fn read(&self, variables: &mut [f64]);
}
