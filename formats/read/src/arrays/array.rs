//! An array of numbers: its shape at once, and its values on demand.

use crate::error::Problem;
use crate::limits;

type Load = Box<dyn Fn() -> Result<Vec<f64>, Problem>>;

/// An array whose values are read only when they are wanted.
pub(crate) struct Array {
    /// As the program that wrote it shows it.
    pub shape: Vec<usize>,
    /// As in MATLAB and Fortran. Otherwise the last index is the fastest.
    pub first_fastest: bool,
    load: Load,
}

/// An axis that is longer than 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Extent {
    pub length: usize,
    /// The distance between neighbours in [`Array::values`].
    pub stride: usize,
}

pub(super) fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

impl Array {
    pub(super) fn new(
        shape: Vec<usize>,
        first_fastest: bool,
        load: impl Fn() -> Result<Vec<f64>, Problem> + 'static,
    ) -> Self {
        Self { shape, first_fastest, load: Box::new(load) }
    }

    pub fn count(&self) -> usize {
        count(&self.shape)
    }

    /// The axes that are longer than 1. An empty array has none.
    pub fn extents(&self) -> Vec<Extent> {
        let extent = |(axis, &length): (usize, &usize)| Extent {
            length,
            stride: count(if self.first_fastest { &self.shape[..axis] } else { &self.shape[axis + 1..] }),
        };
        self.shape.iter().enumerate().map(extent).filter(|extent| extent.length > 1 && self.count() > 0).collect()
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.extents().iter().map(|extent| extent.length).collect()
    }

    pub fn values(&self) -> Result<Vec<f64>, Problem> {
        let count = limits::VALUES.check(self.count())?;
        let values = (self.load)()?;
        if values.len() != count {
            return Err(Problem::corrupt(
                "an array",
                format!("it has {} values, but its shape needs {count}", values.len()),
            ));
        }
        Ok(values)
    }
}
