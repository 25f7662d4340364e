//! Products of long columns, read where they lie. A general kernel first packs its operands, and that is most of its
//! time when the columns are few.

use crate::matrix::Matrix;
use crate::vectors::LANES;
use pulp::bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};
use std::marker::PhantomData;
use std::ops::Range;

/// Of each column at a time, so that a few fit in the first cache, and a panel of them in the second.
const CHUNK: usize = 1024;
const PANEL: usize = 96;

/// In which sums are taken. Single precision is quicker, and does for sums that do not cancel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

pub fn slices(columns: &[Vec<f32>]) -> Vec<&[f32]> {
    columns.iter().map(Vec::as_slice).collect()
}

/// `left' right`, summed in double precision.
pub fn inner_products<T: Float>(left: &[&[T]], right: &[&[T]]) -> Matrix {
    Arch::new().dispatch(Products { left, right, lower: false })
}

/// `columns' columns`
pub fn gram<T: Float>(columns: &[&[T]]) -> Matrix {
    let mut lower = Arch::new().dispatch(Products { left: columns, right: columns, lower: true });
    lower.fill_upper_triangle_with_lower_triangle();
    lower
}

/// The column's product with itself.
pub fn squares(column: &[f32]) -> f64 {
    crate::with_simd(
        #[inline(always)]
        || {
            let ((whole, rest), mut sums) = (column.as_chunks::<LANES>(), [0.0; LANES]);
            for values in whole {
                (0..LANES).for_each(|lane| sums[lane] += f64::from(values[lane]).powi(2));
            }
            sums.into_iter().chain(rest.iter().map(|&value| f64::from(value).powi(2))).sum()
        },
    )
}

/// Appends the products of two columns' values.
pub fn extend_with_products(out: &mut Vec<f32>, one: &[f32], other: &[f32]) {
    crate::with_simd(
        #[inline(always)]
        || out.extend(one.iter().zip(other).map(|(one, other)| one * other)),
    );
}

/// `columns weights`, one column after the other.
pub fn combinations<T: Float>(columns: &[&[T]], weights: &Matrix, precision: Precision) -> Vec<T> {
    let mut out = vec![T::zeroed(); columns.first().map_or(0, |column| column.len()) * weights.ncols()];
    match precision {
        Precision::Single => {
            Arch::new().dispatch(Combinations::<T, f32, false> { columns, weights, out: &mut out, sum: PhantomData })
        }
        Precision::Double => {
            Arch::new().dispatch(Combinations::<T, f64, false> { columns, weights, out: &mut out, sum: PhantomData })
        }
    }
    out
}

/// `out -= columns weights`
pub fn subtract_combinations(out: &mut [f64], columns: &[&[f64]], weights: &Matrix) {
    Arch::new().dispatch(Combinations::<f64, f64, true> { columns, weights, out, sum: PhantomData });
}

/// For each of the `others`, block by column: the sums of the column times it within each block of rows.
/// There are at least 16 rows.
pub fn block_products(columns: &[&[f32]], others: &[&[f32]], blocks: &[Range<usize>]) -> Vec<Matrix> {
    Arch::new().dispatch(BlockProducts { columns, others, blocks })
}

/// In which columns are stored, or sums are taken.
pub trait Float: Pod + Into<f64> {
    type Vector<S: Simd>: Pod;
    fn of(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn add_product<S: Simd>(simd: S, sum: &mut Self::Vector<S>, a: Self::Vector<S>, b: Self::Vector<S>);
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> f64;
}

macro_rules! float {
    ($kind:ty, $vector:ident, $splat:ident, $mul_add:ident, $reduce:ident) => {
        impl Float for $kind {
            type Vector<S: Simd> = S::$vector;
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }
            #[inline(always)]
            fn add_product<S: Simd>(simd: S, sum: &mut S::$vector, a: S::$vector, b: S::$vector) {
                *sum = simd.$mul_add(a, b, *sum);
            }
            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> f64 {
                simd.$reduce(vector).into()
            }
        }
    };
}
float!(f32, f32s, splat_f32s, mul_add_e_f32s, reduce_sum_f32s);
float!(f64, f64s, splat_f64s, mul_add_e_f64s, reduce_sum_f64s);

const fn lanes<S: Simd, Sum: Float>() -> usize {
    size_of::<Sum::Vector<S>>() / size_of::<Sum>()
}

/// Lanes beyond `values` are 0.
#[inline(always)]
fn load<S: Simd, Sum: Float>(values: &[impl Float]) -> Sum::Vector<S> {
    let mut vector = [Sum::Vector::<S>::zeroed()];
    for (lane, &value) in cast_slice_mut::<_, Sum>(&mut vector).iter_mut().zip(values) {
        *lane = Sum::of(value.into());
    }
    vector[0]
}

/// Asks for the cache line at `row`, which may lie beyond the end.
#[inline(always)]
fn prefetch<T>(column: &[T], row: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 has it.
    #[allow(unsafe_code)]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(column.as_ptr().wrapping_add(row).cast());
    }
}

/// Calls a kernel with a tile of sums that fills the registers, or with a narrower one for the last few `$columns`.
/// Gives the tile's width.
macro_rules! in_tile {
    ($simd:ty, $columns:expr, $this:ident.$kernel:ident $arguments:tt) => {
        match (<$simd>::REGISTER_COUNT >= 32, $columns) {
            (true, 6..) => ($this.$kernel::<$simd, 4, 6> $arguments, 6).1,
            (true, 4..) => ($this.$kernel::<$simd, 4, 4> $arguments, 4).1,
            (_, 3..) => ($this.$kernel::<$simd, 4, 3> $arguments, 3).1,
            (_, 2..) => ($this.$kernel::<$simd, 4, 2> $arguments, 2).1,
            _ => ($this.$kernel::<$simd, 4, 1> $arguments, 1).1,
        }
    };
}

struct Products<'a, T> {
    left: &'a [&'a [T]],
    right: &'a [&'a [T]],
    /// Whether to leave what lies above the diagonal undefined.
    lower: bool,
}

impl<T: Float> WithSimd for Products<'_, T> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let mut out = Matrix::zeros(self.left.len(), self.right.len());
        let (rows, step) = (self.left.first().map_or(0, |column| column.len()), CHUNK);
        // Equal chunks, so that none is too short to pay for its horizontal sums.
        let step = rows.div_ceil(rows.div_ceil(step).max(1)).next_multiple_of(16).max(1);
        for rows in (0..rows).step_by(step).map(|start| start..rows.min(start + step)) {
            for panel in (0..self.left.len()).step_by(PANEL) {
                let (end, mut first) = (self.left.len().min(panel + PANEL), 0);
                while first < self.right.len() {
                    let left = panel.max(if self.lower { first } else { 0 })..end;
                    first += in_tile!(S, self.right.len() - first, self.add(simd, &mut out, left, first, &rows));
                }
            }
        }
        out
    }
}

impl<T: Float> Products<'_, T> {
    /// For the `left` columns, and `WIDTH` right ones from `first` on.
    #[inline(always)]
    fn add<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        out: &mut Matrix,
        left: Range<usize>,
        first: usize,
        rows: &Range<usize>,
    ) {
        let (lanes, length) = (S::F64_LANES, rows.len());
        let mut right: [&[T]; WIDTH] = [&[]; WIDTH];
        (0..WIDTH).for_each(|at| right[at] = &self.right[first + at][rows.start..][..length]);
        for top in left.clone().step_by(HEIGHT) {
            let mut own: [&[T]; HEIGHT] = [&[]; HEIGHT];
            (0..HEIGHT).for_each(|at| own[at] = &self.left[(top + at).min(left.end - 1)][rows.start..][..length]);
            let mut sums = [[S::f64s::zeroed(); HEIGHT]; WIDTH];
            // The processor cannot foresee the jump to the next columns.
            let next: [&[T]; HEIGHT] = std::array::from_fn(|at| self.left[(top + HEIGHT + at).min(left.end - 1)]);
            for step in 0..length / lanes {
                prefetch(next[step % 2 * 2], rows.start + step * lanes);
                prefetch(next[step % 2 * 2 + 1], rows.start + step * lanes);
                Self::step(simd, &mut sums, &own, &right, step * lanes, lanes);
            }
            if length % lanes > 0 {
                Self::step(simd, &mut sums, &own, &right, length / lanes * lanes, length % lanes);
            }
            for (column, sums) in sums.into_iter().enumerate() {
                let start = (first + column) * self.left.len();
                let cells = &mut out.as_mut_slice()[start + top..start + left.end];
                for (at, sum) in sums.into_iter().enumerate() {
                    if let Some(cell) = cells.get_mut(at) {
                        *cell += f64::total(simd, sum);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn step<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        simd: S,
        sums: &mut [[S::f64s; HEIGHT]; WIDTH],
        left: &[&[T]; HEIGHT],
        right: &[&[T]; WIDTH],
        row: usize,
        count: usize,
    ) {
        let mut own = [S::f64s::zeroed(); HEIGHT];
        for at in 0..HEIGHT {
            own[at] = load::<S, f64>(&left[at][row..row + count]);
        }
        for column in 0..WIDTH {
            let other = load::<S, f64>(&right[column][row..row + count]);
            for at in 0..HEIGHT {
                f64::add_product(simd, &mut sums[column][at], own[at], other);
            }
        }
    }
}

struct Combinations<'a, T, Sum, const SUBTRACTS: bool> {
    out: &'a mut [T],
    columns: &'a [&'a [T]],
    weights: &'a Matrix,
    sum: PhantomData<Sum>,
}

impl<T: Float, Sum: Float, const SUBTRACTS: bool> WithSimd for Combinations<'_, T, Sum, SUBTRACTS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, count) = (self.columns.first().map_or(0, |column| column.len()), self.weights.ncols());
        let by_column = self.weights.transpose();
        let weights = Vec::from_iter(by_column.as_slice().iter().map(|&weight| Sum::of(weight)));
        let out = std::mem::take(&mut self.out);
        for part in (0..rows).step_by(CHUNK / 2).map(|start| start..rows.min(start + CHUNK / 2)) {
            let mut first = 0;
            while first < count {
                first +=
                    in_tile!(S, count - first, self.fill(simd, &mut out[first * rows..], &weights[first..], &part));
            }
        }
    }
}

impl<T: Float, Sum: Float, const SUBTRACTS: bool> Combinations<'_, T, Sum, SUBTRACTS> {
    /// Some rows of the first `WIDTH` columns of `out`.
    #[inline(always)]
    fn fill<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        out: &mut [T],
        weights: &[Sum],
        rows: &Range<usize>,
    ) {
        let (height, lanes, mut row) = (HEIGHT * lanes::<S, Sum>(), lanes::<S, Sum>(), rows.start);
        while row + height <= rows.end {
            self.tile::<S, HEIGHT, WIDTH>(simd, out, weights, row, lanes);
            row += height;
        }
        while row + lanes <= rows.end {
            self.tile::<S, 1, WIDTH>(simd, out, weights, row, lanes);
            row += lanes;
        }
        if row < rows.end {
            self.tile::<S, 1, WIDTH>(simd, out, weights, row, rows.end - row);
        }
    }

    /// `HEIGHT` vectors of `count` rows each.
    #[inline(always)]
    fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        out: &mut [T],
        weights: &[Sum],
        row: usize,
        count: usize,
    ) {
        let mut sums = [[Sum::Vector::<S>::zeroed(); HEIGHT]; WIDTH];
        for (column, weights) in self.columns.iter().zip(weights.chunks(self.weights.ncols())) {
            for line in 0..(HEIGHT * count).div_ceil(16) {
                prefetch(column, row + 2 * HEIGHT * count + 16 * line);
            }
            let (values, weights) = (&column[row..][..HEIGHT * count], &weights[..WIDTH]);
            let mut own = [Sum::Vector::<S>::zeroed(); HEIGHT];
            for at in 0..HEIGHT {
                own[at] = load::<S, Sum>(&values[at * count..][..count]);
            }
            for output in 0..WIDTH {
                for at in 0..HEIGHT {
                    Sum::add_product(simd, &mut sums[output][at], own[at], weights[output].splat(simd));
                }
            }
        }
        for (output, sums) in sums.into_iter().enumerate() {
            let cells = &mut out[output * self.columns[0].len() + row..][..HEIGHT * count];
            for (cell, &sum) in cells.iter_mut().zip(cast_slice::<_, Sum>(&sums)) {
                *cell = T::of(if SUBTRACTS { (*cell).into() - sum.into() } else { sum.into() });
            }
        }
    }
}

struct BlockProducts<'a> {
    columns: &'a [&'a [f32]],
    others: &'a [&'a [f32]],
    blocks: &'a [Range<usize>],
}

impl WithSimd for BlockProducts<'_> {
    type Output = Vec<Matrix>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Matrix> {
        const AT_ONCE: usize = 4;
        let (count, lanes) = (self.blocks.len(), S::F32_LANES);
        let rows = self.others.first().map_or(0, |other| other.len());
        // Each block in whole vectors that lie within the rows. One factor of 0 leaves out the rows of other blocks.
        let pieces = |block: &Range<usize>| {
            block.clone().step_by(lanes).map(move |first| first..block.end.min(first + lanes)).collect::<Vec<_>>()
        };
        let pieces = Vec::from_iter(self.blocks.iter().flat_map(pieces));
        let starts = Vec::from_iter(pieces.iter().map(|piece| piece.start.min(rows - lanes)));
        let padded = |other: &&[f32]| {
            let mut vectors = vec![S::f32s::zeroed(); pieces.len()];
            for ((vector, piece), start) in
                cast_slice_mut::<_, f32>(&mut vectors).chunks_mut(lanes).zip(&pieces).zip(&starts)
            {
                vector[piece.start - start..][..piece.len()].copy_from_slice(&other[piece.clone()]);
            }
            vectors
        };
        let others = Vec::from_iter(self.others.iter().map(padded));
        let mut all = Vec::from_iter(others.iter().map(|_| Vec::with_capacity(count * self.columns.len())));
        let mut found = vec![[0.0; AT_ONCE]; count];
        for some in self.columns.chunks(AT_ONCE) {
            let columns: [&[f32]; AT_ONCE] = std::array::from_fn(|at| &some[at.min(some.len() - 1)][..rows]);
            for (other, all) in others.iter().zip(&mut all) {
                let mut first = 0;
                for (found, block) in found.iter_mut().zip(self.blocks) {
                    let (mut sums, end) = ([S::f32s::zeroed(); AT_ONCE], first + block.len().div_ceil(lanes));
                    for (&other, &row) in other[first..end].iter().zip(&starts[first..end]) {
                        for at in 0..AT_ONCE {
                            f32::add_product(
                                simd,
                                &mut sums[at],
                                load::<S, f32>(&columns[at][row..row + lanes]),
                                other,
                            );
                        }
                    }
                    for at in 0..AT_ONCE {
                        found[at] = simd.reduce_sum_f32s(sums[at]);
                    }
                    first = end;
                }
                (0..some.len()).for_each(|at| all.extend(found.iter().map(|sums| f64::from(sums[at]))));
            }
        }
        all.into_iter().map(|sums| Matrix::from_vec(count, self.columns.len(), sums)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::random_matrix;
    use proptest::prelude::*;

    fn single(matrix: &Matrix) -> Vec<Vec<f32>> {
        matrix.column_iter().map(|column| column.iter().map(|&value| value as f32).collect()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn every_shape_matches_nalgebra(rows in prop_oneof![16..40usize, 1000..2100usize], wide in 1..110usize, narrow in 1..14usize) {
            let [a, b] = [wide, narrow].map(|columns| random_matrix(rows, columns, columns as u64).map(|value| f64::from(value as f32)));
            let (left, right, weights) = (single(&a), single(&b), random_matrix(wide, narrow, 0));
            let [left, right] = [slices(&left), slices(&right)];
            prop_assert!((inner_products(&left, &right) - a.tr_mul(&b)).amax() < 1e-11);
            prop_assert!((gram(&left) - a.tr_mul(&a)).amax() < 1e-10);
            prop_assert!((squares(left[0]) - a.column(0).norm_squared()).abs() < 1e-10);
            for precision in [Precision::Double, Precision::Single] {
                let combined = combinations(&left, &weights, precision);
                prop_assert!((&a * &weights).iter().zip(combined).all(|(wanted, found)| (wanted - f64::from(found)).abs() < 1e-4));
            }
            let blocks = [0..rows / 3, rows / 3..rows / 3, rows / 2..rows];
            let found = block_products(&left, &right, &blocks).remove(narrow - 1);
            for (at, block) in blocks.into_iter().enumerate() {
                let wanted = b.view_range(block.clone(), narrow - 1..narrow).tr_mul(&a.rows_range(block));
                prop_assert!((found.row(at) - wanted).amax() < 1e-3);
            }
        }
    }
}
