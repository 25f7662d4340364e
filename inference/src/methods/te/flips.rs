//! The Gaussian estimator on sources whose residual changes sign in blocks of time. The blocks' sums are enough for
//! that, so a surrogate takes no pass over the rows.

use crate::linear::{self, Basis, Tall, blocks_within, information_from_products, inner};
use crate::significance::{fill_signs, flip_ranges};
use reslink_common::{Matrix, Stream};
use reslink_numerics::vectors::{dot, subtract};

pub(super) struct Flips {
    /// A column for each block: its residual's products with the conditions, the target and
    /// the fixed part of the source, for one column of the source after the other.
    by_block: Matrix,
    /// What no sign changes: the source's products with itself, and with the target.
    squares: Matrix,
    loadings: Matrix,
    conditions: usize,
    rows: usize,
}

impl Flips {
    /// Of what the `conditions` have `left` of a source, the `rest` changes sign. The `target` is orthonormal, and
    /// orthogonal to the conditions.
    pub fn new(left: &Tall, rest: &Tall, conditions: &Basis, target: &Tall) -> Self {
        let (rows, sources, given, blocks) =
            (rest.rows(), rest.width(), conditions.directions(), flip_ranges(rest.rows()));
        let mut by_block = Matrix::zeros((given.width() + target.width() + sources) * sources, blocks.len());
        let (mut squares, mut loadings) = (Matrix::zeros(sources, sources), Matrix::zeros(target.width(), sources));
        for (at, chunk) in rest.layout() {
            let (given, target, rest, mut fixed) =
                (given.chunk(at), target.chunk(at), rest.chunk(at), left.chunk(at).into_owned());
            subtract(fixed.as_mut_slice(), 1.0, rest.as_slice());
            squares += inner(&fixed, &fixed) + inner(&rest, &rest);
            loadings += inner(&target, &fixed);
            let others = Vec::from_iter([&*given, &target, &fixed].into_iter().flat_map(linear::columns));
            for (block, rows) in blocks_within(&blocks, chunk) {
                let pairs = linear::columns(&rest).flat_map(|own| others.iter().map(move |other| (own, other)));
                let products = pairs.map(|(own, other)| dot(&own[rows.clone()], &other[rows.clone()]));
                by_block.column_mut(block).iter_mut().zip(products).for_each(|(sum, product)| *sum += product);
            }
        }
        Self { by_block, squares, loadings, conditions: conditions.rank(), rows }
    }

    pub fn information(&self, mut stream: Stream) -> f64 {
        let ((targets, sources), mut signs) = (self.loadings.shape(), Matrix::zeros(self.by_block.ncols(), 1));
        fill_signs(signs.as_mut_slice(), &mut stream);
        let sums = Matrix::from_column_slice(
            self.conditions + targets + sources,
            sources,
            (&self.by_block * signs).as_slice(),
        );
        let (explained, mixed) = (sums.rows(0, self.conditions), sums.rows(self.conditions + targets, sources));
        let squares = &self.squares + mixed + mixed.transpose() - explained.tr_mul(&explained);
        information_from_products(
            &squares,
            &(&self.loadings + sums.rows(self.conditions, targets)).transpose(),
            self.rows,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use reslink_common::Seed;

    #[test]
    fn sums_over_blocks_give_what_the_flipped_columns_do() {
        for (sources, targets, rows) in [(1, 1, 700), (3, 2, 9000)] {
            let mut stream = Seed(1).stream("test", &[sources]);
            let mut random = |columns| Matrix::from_fn(rows, columns, |_, _| stream.random_range(-1.0..1.0));
            let (given, rest) = (random(3), random(sources));
            let (predicted, conditions) = (random(sources) + given.columns(0, sources), Basis::new(given.into()));
            let beyond = |columns: Matrix| conditions.residual(columns.into());
            let (target, rest) = (Basis::new(beyond(random(targets))).directions(), beyond(rest));
            let (blocks, signing) = (flip_ranges(rows), || Seed(2).stream("test", &[]));
            let mut signs = vec![0.0; blocks.len()];
            fill_signs(&mut signs, &mut signing());
            let sign = |row| signs[blocks.iter().position(|block| block.contains(&row)).unwrap()];
            let flipped = rest.to_matrix().map_with_location(|row, _, value| sign(row) * value) + &predicted;
            let wanted = linear::information(Basis::new(beyond(flipped)).loadings(&target).as_slice(), sources);
            let found =
                Flips::new(&beyond(predicted + rest.to_matrix()), &rest, &conditions, &target).information(signing());
            assert!((found / wanted - 1.0).abs() < 1e-9, "{found} is not {wanted}");
        }
    }
}
