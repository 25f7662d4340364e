//! An array of numbers: its shape at once, and its values on demand.

use super::encoding::Attributes;
use super::flat::Flat;
use crate::error::Problem;
use crate::limits;
use std::ops::Range;
use std::sync::Arc;

/// An array whose values are read only when they are wanted.
pub(crate) struct Array {
    /// As the program that wrote it shows it.
    pub shape: Vec<usize>,
    /// As in MATLAB and Fortran. Otherwise the last index is the fastest.
    pub first_fastest: bool,
    /// The names of its axes, in formats that have them.
    pub dimensions: Vec<String>,
    pub attributes: Attributes,
    storage: Storage,
}

enum Storage {
    /// It can be read only as a whole.
    Whole(Box<dyn Fn() -> Result<Vec<f64>, Problem>>),
    Tiled(Tiles),
}

/// Reads any box of an array, on any thread.
#[derive(Clone)]
pub(crate) struct Tiles {
    /// The shape of the chunks that it is stored in, if it has any.
    pub chunk: Option<Vec<usize>>,
    /// From a range along each axis to the values within them, in the array's own order.
    pub read: Arc<ReadBox>,
}

type ReadBox = dyn Fn(&[Range<usize>]) -> Result<Vec<f64>, Problem> + Send + Sync;

/// An axis that is longer than 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Extent {
    /// Its place in [`Array::shape`].
    pub axis: usize,
    pub length: usize,
    /// The distance between neighbours in [`Array::values`].
    pub stride: usize,
}

pub(crate) fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

/// For each axis, the distance between neighbours where the values lie side by side.
pub(crate) fn strides(shape: &[usize], first_fastest: bool) -> Vec<usize> {
    (0..shape.len()).map(|axis| count(if first_fastest { &shape[..axis] } else { &shape[axis + 1..] })).collect()
}

impl Array {
    pub fn new(shape: Vec<usize>, first_fastest: bool, load: impl Fn() -> Result<Vec<f64>, Problem> + 'static) -> Self {
        Self::stored(shape, first_fastest, Storage::Whole(Box::new(load)))
    }

    pub fn tiled(shape: Vec<usize>, first_fastest: bool, tiles: Tiles) -> Self {
        Self::stored(shape, first_fastest, Storage::Tiled(tiles))
    }

    fn stored(shape: Vec<usize>, first_fastest: bool, storage: Storage) -> Self {
        Self { shape, first_fastest, dimensions: Vec::new(), attributes: Attributes::default(), storage }
    }

    pub fn count(&self) -> usize {
        count(&self.shape)
    }

    /// The axes that are longer than 1. An empty array has none.
    pub fn extents(&self) -> Vec<Extent> {
        let extents = self.shape.iter().zip(strides(&self.shape, self.first_fastest)).enumerate();
        let extents = extents.map(|(axis, (&length, stride))| Extent { axis, length, stride });
        extents.filter(|extent| extent.length > 1 && self.count() > 0).collect()
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.extents().iter().map(|extent| extent.length).collect()
    }

    /// As they are stored, with no regard for the attributes.
    pub fn values(&self) -> Result<Vec<f64>, Problem> {
        let count = limits::VALUES.check(self.count())?;
        let values = match &self.storage {
            Storage::Whole(load) => load()?,
            Storage::Tiled(_) if count == 0 => Vec::new(),
            Storage::Tiled(tiles) => (tiles.read)(&Vec::from_iter(self.shape.iter().map(|&length| 0..length)))?,
        };
        if values.len() != count {
            return Err(Problem::corrupt(
                "an array",
                format!("it has {} values, but its shape needs {count}", values.len()),
            ));
        }
        Ok(values)
    }

    /// Its value, if it has just one.
    pub fn number(&self) -> Option<f64> {
        (self.count() == 1).then(|| self.values().ok()?.pop())?
    }

    /// An array that can be read only as a whole is read now.
    pub fn tiles(&self) -> Result<Tiles, Problem> {
        match &self.storage {
            Storage::Tiled(tiles) => Ok(tiles.clone()),
            Storage::Whole(_) => Ok(Flat::in_memory(self.values()?, &self.shape, self.first_fastest)),
        }
    }
}
