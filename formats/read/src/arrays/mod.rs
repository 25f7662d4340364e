//! Files of named arrays. Each format's reader builds a tree of nodes, which is flattened into a [`Catalog`].

mod array;
mod catalog;
mod encoding;
mod flat;
pub(crate) mod hdf5;
pub(crate) mod mat5;
pub(crate) mod netcdf3;
mod node;
pub(crate) mod npy;
mod records;
mod scalar;

pub(crate) use array::{Array, Extent, count, strides};
pub(crate) use catalog::{Catalog, Entry};
pub(crate) use encoding::{Attribute, Encoding};
pub(crate) use flat::Flat;
pub(crate) use node::{Leaf, Node};
pub(crate) use scalar::{Kind, Scalar};
