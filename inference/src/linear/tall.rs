//! Matrices with a row for each sample. A long one is never held: each pass makes it again, a chunk of rows at a time.
//! Work then stays in the processor's cache, and memory does not follow the rows.

use super::products::{columns, combinations, gram, inner, subtract_combinations};
use crate::lagged::{Samples, Scaling, Term};
use reslink_common::Matrix;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// Not a power of two, or a chunk's columns would compete for the same lines of the cache.
const CHUNK_ROWS: usize = 4000;
/// With up to so many rows it is quicker to keep what is read more than once.
const KEPT_ROWS: usize = 32_768;

#[derive(Clone)]
pub(crate) struct Tall {
    rows: usize,
    width: usize,
    chunks: Chunks,
}

#[derive(Clone)]
enum Chunks {
    Held(Arc<[Matrix]>),
    Made(Arc<dyn Fn(usize) -> Matrix + Send + Sync>),
}

impl Tall {
    fn new(rows: usize, width: usize, make: impl Fn(usize) -> Matrix + Send + Sync + 'static) -> Self {
        Self { rows, width, chunks: Chunks::Made(Arc::new(make)) }
    }

    /// A column for each term.
    pub fn lagged(samples: &Samples, values: &Arc<Matrix>, terms: &[Term]) -> Self {
        let (parts, values, terms) = (samples.parts(CHUNK_ROWS), values.clone(), terms.to_vec());
        Self::new(samples.count(), terms.len(), move |at| parts[at].columns(&values, &terms))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Each chunk's number and rows. They are the same in all matrices of this height.
    pub fn layout(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let rows = self.rows;
        (0..rows).step_by(CHUNK_ROWS).map(move |first| first..rows.min(first + CHUNK_ROWS)).enumerate()
    }

    pub fn chunk(&self, at: usize) -> Cow<'_, Matrix> {
        match &self.chunks {
            Chunks::Held(all) => Cow::Borrowed(&all[at]),
            Chunks::Made(make) => Cow::Owned(make(at)),
        }
    }

    fn chunks(&self) -> impl Iterator<Item = Cow<'_, Matrix>> {
        self.layout().map(|(at, _)| self.chunk(at))
    }

    /// For what costs much more to make than to read.
    pub fn held(self) -> Self {
        match self.chunks {
            Chunks::Held(_) => self,
            Chunks::Made(_) => Self { chunks: Chunks::Held(self.chunks().map(Cow::into_owned).collect()), ..self },
        }
    }

    /// For what is read more than once.
    pub fn cached(self) -> Self {
        if self.rows <= KEPT_ROWS { self.held() } else { self }
    }

    /// The rows of a [`cached`](Self::cached) matrix that are in memory at once.
    pub fn cached_rows(rows: usize) -> usize {
        if rows <= KEPT_ROWS { rows } else { CHUNK_ROWS }
    }

    pub fn to_matrix(&self) -> Matrix {
        let mut whole = Matrix::zeros(self.rows, self.width);
        for (at, rows) in self.layout() {
            for (out, column) in whole.as_mut_slice().chunks_mut(self.rows).zip(columns(&self.chunk(at))) {
                out[rows.clone()].copy_from_slice(column);
            }
        }
        whole
    }

    /// `change` gives `width` columns for the same rows.
    pub fn map(self, width: usize, change: impl Fn(Cow<Matrix>) -> Matrix + Send + Sync + 'static) -> Self {
        Self::new(self.rows, width, move |at| change(self.chunk(at)))
    }

    pub fn select(self, places: Vec<usize>) -> Self {
        self.map(places.len(), move |chunk| {
            let chosen =
                Vec::from_iter(places.iter().map(|place| &chunk.as_slice()[place * chunk.nrows()..][..chunk.nrows()]));
            Matrix::from_vec(chunk.nrows(), chosen.len(), chosen.concat())
        })
    }

    pub fn standardised(self) -> Self {
        let (width, own) = (self.width, self.cached());
        let scaling = Scaling::of(own.chunks());
        own.map(width, move |chunk| scaling.apply(chunk.into_owned()))
    }

    /// `self weights`
    pub fn times(self, weights: Matrix) -> Self {
        self.map(weights.ncols(), move |chunk| combinations(&chunk, &weights))
    }

    /// `self - other weights`
    pub fn less(self, other: Self, weights: Matrix) -> Self {
        if weights.is_empty() {
            return self;
        }
        Self::new(self.rows, self.width, move |at| {
            let mut left = self.chunk(at).into_owned();
            subtract_combinations(&mut left, &other.chunk(at), &weights);
            left
        })
    }

    /// `self' other`
    pub fn inner(&self, other: &Self) -> Matrix {
        let mut products = Matrix::zeros(self.width, other.width);
        if !products.is_empty() {
            self.chunks().zip(other.chunks()).for_each(|(own, other)| products += inner(&own, &other));
        }
        products
    }

    /// `self' self`
    pub fn gram(&self) -> Matrix {
        self.chunks().map(|chunk| gram(&chunk)).reduce(|sum, next| sum + next).unwrap_or_default()
    }

    /// Both of those, from one pass.
    pub fn gram_and_inner(&self, other: &Self) -> (Matrix, Matrix) {
        let both = self.chunks().zip(other.chunks()).map(|(own, other)| (gram(&own), inner(&own, &other)));
        both.reduce(|sums, next| (sums.0 + next.0, sums.1 + next.1)).unwrap_or_default()
    }
}

impl From<Matrix> for Tall {
    fn from(whole: Matrix) -> Self {
        let (rows, width) = whole.shape();
        if rows <= CHUNK_ROWS {
            return Self { rows, width, chunks: Chunks::Held([whole].into()) };
        }
        Self::new(rows, width, move |at| {
            let own = at * CHUNK_ROWS..rows.min((at + 1) * CHUNK_ROWS);
            Matrix::from_vec(
                own.len(),
                width,
                Vec::from_iter(columns(&whole).map(|column| &column[own.clone()])).concat(),
            )
        })
    }
}

/// The `blocks` that have rows in a `chunk`: each one's place, and those rows as the chunk counts them.
pub(crate) fn blocks_within(
    blocks: &[Range<usize>],
    chunk: Range<usize>,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    let first = blocks.partition_point(|block| block.end <= chunk.start);
    let within = (first..).zip(&blocks[first..]).take_while(move |(_, block)| block.start < chunk.end);
    within.map(move |(at, block)| (at, block.start.saturating_sub(chunk.start)..block.end.min(chunk.end) - chunk.start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lagged::{standardise, terms};
    use rand::RngExt;
    use reslink_common::Seed;

    #[test]
    fn chunks_give_what_the_whole_matrix_does() {
        for rows in [30, CHUNK_ROWS, 2 * CHUNK_ROWS + 77] {
            let mut stream = Seed(1).stream("test", &[rows]);
            let values = Arc::new(Matrix::from_fn(rows + 4, 2, |row, _| stream.random::<f64>() + row as f64 / 1e3));
            let (samples, terms) = (Samples::of_runs([2..12, 14..rows + 4], 2), terms(&(0..2), 1..=2));
            let (whole, tall) = (samples.columns(&values, &terms), Tall::lagged(&samples, &values, &terms));
            let weights = Matrix::from_fn(4, 2, |_, _| stream.random());
            let wanted = whole.select_columns(&[3, 0]) - standardise(whole.clone()) * &weights;
            let found = Tall::from(whole.clone()).select(vec![3, 0]).less(tall.clone().standardised(), weights);
            assert!((found.clone().held().to_matrix() - &wanted).amax() < 1e-11);
            let (squares, products) = found.gram_and_inner(&tall);
            assert!(
                (&squares - wanted.tr_mul(&wanted)).amax() < 1e-7 && (&products - wanted.tr_mul(&whole)).amax() < 1e-7
            );
            assert_eq!((squares, products), (found.gram(), found.inner(&tall)));
        }
    }

    #[test]
    fn blocks_are_cut_at_the_ends_of_a_chunk() {
        let found = Vec::from_iter(blocks_within(&[0..3, 3..6, 6..9, 9..12, 12..15], 4..10));
        assert_eq!(found, [(1, 0..2), (2, 2..5), (3, 5..6)]);
    }
}
