//! The one interface through which the systems run.

use reslink_common::Stream;

/// A running system.
pub(crate) trait Dynamics {
    /// One step. `force` is the input from outside to each node, or empty.
    fn advance(&mut self, force: &[f64], stream: &mut Stream);

    /// The first variable of all nodes, then the next.
    fn read(&self, variables: &mut [f64]);
}

/// Applies a force for some time to the first values, one for each node.
pub(crate) fn add_force(values: &mut [f64], force: &[f64], time: f64) {
    values.iter_mut().zip(force).for_each(|(value, force)| *value += time * force);
}
