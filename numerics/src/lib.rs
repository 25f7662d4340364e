//! SIMD and matrix kernels whose results do not depend on the number of threads.
//!
//! Matrices are owned as nalgebra's and computed on by faer, through zero-copy [`view`]s. Large kernels split into
//! tiles of a fixed size, and each tile is computed by one thread, so the order of every sum is fixed.

mod cholesky;
mod correlator;
mod matrix;
mod memory;
mod products;
mod simd;
pub mod tall;
mod tanh;
mod threads;
pub mod vectors;

pub use cholesky::{Cholesky, NotPositiveDefinite};
pub use correlator::{Correlator, Spectra};
pub use faer::{MatMut, MatRef};
pub use memory::{keep_freed_memory, prefer_huge_pages, release_freed_memory};
pub use products::{PANEL, add_gram, add_product, gram, product, set_product, symmetric_eigen, view, view_mut};
pub use simd::with_simd;
pub use tanh::tanh_in_place;
pub use threads::{Pool, for_each, map};
