//! What the tests and the search for parents need of an estimator.

use crate::lagged::{Samples, Term};
use crate::significance::Measurement;
use reslink_common::{Matrix, Stream};

/// A surrogate's information, from its random stream.
pub(super) type Sampler<'a> = Box<dyn Fn(Stream) -> f64 + 'a>;

/// The recording as one estimator sees it. What it derives from a column is kept for all tasks.
pub(super) trait Data: Send + Sync {
    /// The recording as this estimator takes it, from which classical surrogates are drawn.
    fn values(&self) -> &Matrix;

    /// Does all the work that does not depend on the source. `others` is conditioned on besides the target's past.
    fn measure<'a>(&'a self, target: usize, others: &[Term], samples: Samples) -> Box<dyn Measure + 'a>;
}

/// The information, in nats, that a source adds about one target under fixed conditions.
pub(super) trait Measure {
    fn samples(&self) -> &Samples;

    fn recorded(&self, source: &[Term]) -> f64;

    /// With `columns` of [`Data::values`] in the place of the source's own.
    fn replaced(&self, source: &[Term], columns: Matrix) -> f64;

    /// With the source's ties to the conditions kept, and any other tie to the target cut.
    fn conditional_null<'a>(&'a self, source: &[Term]) -> Sampler<'a>;

    /// A signed size of the effect, where the estimator has one.
    fn strength(&self, _source: &[Term]) -> Option<Measurement> {
        None
    }
}
