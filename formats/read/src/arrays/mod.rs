//! Files of named arrays. Each format's reader builds a tree of nodes, which is flattened into a [`Catalog`].

mod array;
mod catalog;
pub(crate) mod hdf5;
pub(crate) mod mat5;
mod node;
pub(crate) mod npy;
mod scalar;

pub(crate) use array::{Array, Extent};
pub(crate) use catalog::{Catalog, Entry};
