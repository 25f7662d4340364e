//! Arrays whose numbers lie at regular distances, in a file or in memory.

use super::array::{Array, Tiles, count, strides};
use super::scalar::{Kind, Scalar};
use crate::disk::Store;
use crate::error::Problem;
use crate::memory;
use std::ops::Range;
use std::sync::Arc;

/// It is quicker to read a gap of this size than to seek past it.
const SHORT_GAP_BYTES: usize = 4096;
const READ_BYTES: usize = 1 << 18;

pub(crate) struct Flat {
    pub store: Arc<Store>,
    pub start: u64,
    pub scalar: Scalar,
    /// For each axis, the bytes between neighbours.
    pub strides: Vec<usize>,
}

impl Flat {
    /// With nothing between the numbers.
    pub fn packed(store: Store, start: u64, scalar: Scalar, shape: Vec<usize>, first_fastest: bool) -> Array {
        let strides = strides(&shape, first_fastest).iter().map(|stride| stride.saturating_mul(scalar.size)).collect();
        Array::tiled(shape, first_fastest, Self { store: store.into(), start, scalar, strides }.tiles(first_fastest))
    }

    pub fn in_memory(values: Vec<f64>, shape: &[usize], first_fastest: bool) -> Tiles {
        let strides =
            strides(shape, first_fastest).iter().map(|stride| stride.saturating_mul(size_of::<f64>())).collect();
        let scalar = Scalar::native(Kind::Float, size_of::<f64>()).expect("doubles are numbers");
        Self { store: Store::Numbers(values).into(), start: 0, scalar, strides }.tiles(first_fastest)
    }

    pub fn tiles(self, first_fastest: bool) -> Tiles {
        let read = move |ranges: &[Range<usize>]| {
            let start: usize = ranges.iter().zip(&self.strides).map(|(range, stride)| range.start * stride).sum();
            let mut axes = Vec::from_iter(ranges.iter().map(Range::len).zip(self.strides.iter().copied()));
            if first_fastest {
                axes.reverse();
            }
            let mut values = memory::with_capacity(count(&Vec::from_iter(ranges.iter().map(Range::len))))?;
            // The fastest axes make one run of bytes, as far as they leave no gap.
            let mut run = self.scalar.size;
            while let Some((length, _)) = axes.pop_if(|&mut (length, stride)| length == 1 || stride == run) {
                run *= length;
            }
            self.gather(self.start + start as u64, &axes, run, &mut values).map(|()| values)
        };
        Tiles { chunk: None, read: Arc::new(read) }
    }

    /// Appends the runs along `axes`, which have a length and a stride and come slowest first.
    fn gather(&self, start: u64, axes: &[(usize, usize)], run: usize, values: &mut Vec<f64>) -> Result<(), Problem> {
        match *axes {
            [] => (0..run).step_by(READ_BYTES).try_for_each(|done| {
                self.store
                    .read(start + done as u64, READ_BYTES.min(run - done))
                    .map(|bytes| self.scalar.decode(&bytes, values))
            }),
            [(length, stride)] if (run..run + SHORT_GAP_BYTES).contains(&stride) && stride <= READ_BYTES => {
                (0..length).step_by(READ_BYTES / stride).try_for_each(|first| {
                    let runs = (READ_BYTES / stride).min(length - first);
                    let bytes = self.store.read(start + (first * stride) as u64, (runs - 1) * stride + run)?;
                    bytes.chunks(stride).for_each(|part| self.scalar.decode(&part[..run], values));
                    Ok(())
                })
            }
            [(length, stride), ref faster @ ..] => {
                (0..length).try_for_each(|at| self.gather(start + (at * stride) as u64, faster, run, values))
            }
        }
    }
}
