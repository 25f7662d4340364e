//! Copies an array into columns, a tile at a time and on several threads, so that it is never held twice.

use super::frame::Outputs;
use crate::arrays::{Array, Encoding, count, strides};
use crate::error::Problem;
use std::ops::Range;

/// A tile fits a core's cache, unless its chunks are larger or it would have fewer rows than this.
const TILE_VALUES: usize = 1 << 15;
const FEWEST_ROWS: usize = 64;
const ROWS_AT_ONCE: usize = 32;
/// Of rows up to this long, all is read even for a few columns. Seeking would take longer.
const SHORT_ROW_VALUES: usize = 2048;

/// Places in an array's shape. Any other axis has length 1.
#[derive(Clone, Default)]
pub(super) struct Axes {
    pub time: usize,
    pub trial: Option<usize>,
    /// Variables are counted along the last of these first.
    pub variables: Vec<usize>,
}

impl Axes {
    pub fn rows(&self, array: &Array) -> usize {
        array.shape[self.time].saturating_mul(self.trials(array))
    }

    pub fn trials(&self, array: &Array) -> usize {
        self.trial.map_or(1, |axis| array.shape[axis])
    }

    pub fn width(&self, array: &Array) -> usize {
        count(&Vec::from_iter(self.variables.iter().map(|&axis| array.shape[axis])))
    }

    /// The first row of each trial, if there are several.
    pub fn trial_starts(&self, array: &Array) -> Vec<usize> {
        (1..self.trials(array)).map(|trial| trial * array.shape[self.time]).collect()
    }
}

/// A box of the array, and for each variable and trial in it the cells that it fills.
struct Tile<'a> {
    ranges: Vec<Range<usize>>,
    strips: Vec<(usize, usize, &'a mut [f64])>,
}

/// There is an encoding for each variable, or one for all. Columns that are longer than the array repeat it.
pub(super) fn fill(array: &Array, axes: &Axes, mut outputs: Outputs, encodings: &[Encoding]) -> Result<(), Problem> {
    let (source, shape, first_fastest) = (array.tiles()?, &array.shape, array.first_fastest);
    let rows = axes.rows(array);
    let once = outputs.iter_mut().map(|(variable, cells)| (*variable, &mut cells[..rows])).collect();
    let results =
        reslink_numerics::map(tiles(array, axes, source.chunk.as_deref(), once), |Tile { ranges, mut strips }| {
            let lengths = Vec::from_iter(ranges.iter().map(Range::len));
            let (values, strides) = ((source.read)(&ranges)?, strides(&lengths, first_fastest));
            if values.len() != count(&lengths) {
                return Err(Problem::corrupt("an array", "it has fewer values than its shape needs"));
            }
            let start = |&(variable, trial, _): &(usize, usize, _)| {
                let offset = |axis: usize, at: usize| (at - ranges[axis].start) * strides[axis];
                let (mut start, mut rest) = (axes.trial.map_or(0, |axis| offset(axis, trial)), variable);
                for &axis in axes.variables.iter().rev() {
                    (start, rest) = (start + offset(axis, rest % shape[axis]), rest / shape[axis]);
                }
                start
            };
            let (starts, stride, length) =
                (Vec::from_iter(strips.iter().map(start)), strides[axes.time], lengths[axes.time]);
            // Rows are turned into columns a few at a time, so that they stay in the nearest cache meanwhile.
            let at_once = if stride == 1 { length } else { ROWS_AT_ONCE };
            for first in (0..length).step_by(at_once) {
                for ((.., cells), start) in strips.iter_mut().zip(&starts) {
                    let (cells, values) =
                        (&mut cells[first..length.min(first + at_once)], &values[start + first * stride..]);
                    match stride {
                        1 => cells.copy_from_slice(&values[..cells.len()]),
                        _ => cells.iter_mut().enumerate().for_each(|(row, cell)| *cell = values[row * stride]),
                    }
                }
            }
            strips.into_iter().for_each(|(variable, _, cells)| encodings[variable % encodings.len()].decode(cells));
            Ok(())
        });
    for (_, cells) in outputs {
        (rows..cells.len()).step_by(rows).for_each(|start| cells.copy_within(..rows, start));
    }
    results.into_iter().collect()
}

fn tiles<'a>(array: &Array, axes: &Axes, chunk: Option<&[usize]>, outputs: Outputs<'a>) -> Vec<Tile<'a>> {
    let (shape, strides) = (&array.shape, strides(&array.shape, array.first_fastest));
    // The least that is worth reading along an axis: a chunk, or all that lies between two time steps.
    let grain = |axis: usize| match chunk {
        Some(chunk) => chunk[axis].clamp(1, shape[axis]),
        None if strides[axis] < strides[axes.time] => shape[axis],
        None => 1,
    };
    let (outer, length) = (axes.variables.first().copied(), shape[axes.time]);
    let (outer_grain, inner) = outer.map_or((1, 1), |axis| (grain(axis), axes.width(array) / shape[axis]));
    let (trial_grain, row) = (axes.trial.map_or(1, grain), outer_grain * inner);
    let time_step = (TILE_VALUES / (row * trial_grain)).max(FEWEST_ROWS).next_multiple_of(grain(axes.time)).min(length);
    let trial_step = (TILE_VALUES / (row * time_step)).max(1).next_multiple_of(trial_grain);

    let (mut tiles, mut outputs) = (Vec::<Tile>::new(), outputs.into_iter().peekable());
    while let Some(&(first, _)) = outputs.peek() {
        let group =
            Vec::from_iter(std::iter::from_fn(|| outputs.next_if(|(variable, _)| variable / row == first / row)));
        let across = match row <= SHORT_ROW_VALUES {
            true => first / row * outer_grain..(first / row + 1) * outer_grain,
            false => first / inner..group[group.len() - 1].0 / inner + 1,
        };
        let before = tiles.len();
        for trial in (0..axes.trials(array)).step_by(trial_step) {
            for start in (0..length).step_by(time_step) {
                let mut ranges = Vec::from_iter(shape.iter().map(|&length| 0..length));
                for (axis, range) in [
                    (Some(axes.time), start..start + time_step),
                    (axes.trial, trial..trial + trial_step),
                    (outer, across.clone()),
                ] {
                    axis.into_iter().for_each(|axis| ranges[axis] = range.start..range.end.min(shape[axis]));
                }
                tiles.push(Tile { ranges, strips: Vec::new() });
            }
        }
        for (variable, cells) in group {
            for (trial, cells) in cells.chunks_mut(length).enumerate() {
                let own = &mut tiles[before + trial / trial_step * length.div_ceil(time_step)..];
                own.iter_mut()
                    .zip(cells.chunks_mut(time_step))
                    .for_each(|(tile, cells)| tile.strips.push((variable, trial, cells)));
            }
        }
    }
    // Threads then begin far apart in the columns, and do not wait for the same fresh page.
    let half = tiles.len().div_ceil(2);
    let mut ordered = Vec::from_iter(tiles.into_iter().enumerate());
    ordered.sort_by_key(|(at, _)| at % half);
    ordered.into_iter().map(|(_, tile)| tile).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arrays::Flat;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_cell_comes_from_its_place(
            (time, others) in (1..400_usize, [1..9_usize, 1..60, 1..60]),
            order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
            chunk in prop::option::of([1..70_usize, 1..70, 1..70, 1..70]),
            (first_fastest, every) in (any::<bool>(), 1..40_usize),
        ) {
            let mut shape = vec![0; 4];
            [time.min(300_000 / count(&others)), others[0], others[1], others[2]].iter().zip(&order).for_each(|(&length, &axis)| shape[axis] = length);
            let mut source = Flat::in_memory((0..count(&shape)).map(|at| at as f64).collect(), &shape, first_fastest);
            source.chunk = chunk.map(Vec::from);
            let array = Array::tiled(shape.clone(), first_fastest, source);
            let axes = Axes { time: order[0], trial: Some(order[1]), variables: order[2..].to_vec() };
            let mut columns = Vec::from_iter((0..axes.width(&array)).step_by(every).map(|at| (at, vec![-1.0; axes.rows(&array)])));
            fill(&array, &axes, columns.iter_mut().map(|(at, cells)| (*at, &mut cells[..])).collect(), &[Encoding::default()]).unwrap();
            let (strides, time) = (strides(&shape, first_fastest), shape[order[0]]);
            for (variable, cells) in columns {
                let place = |row: usize| [row % time, row / time, variable / others[2], variable % others[2]];
                let wanted = |row| place(row).iter().zip(&order).map(|(at, &axis)| at * strides[axis]).sum::<usize>() as f64;
                prop_assert!(cells.iter().enumerate().all(|(row, &cell)| cell == wanted(row)));
            }
        }
    }
}
