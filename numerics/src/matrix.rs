pub(crate) type Matrix = nalgebra::DMatrix<f64>;

#[cfg(test)]
pub(crate) fn random_matrix(rows: usize, columns: usize, seed: u64) -> Matrix {
    use rand::{RngExt, SeedableRng};
    let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, columns, |_, _| stream.random_range(-1.0..1.0))
}
