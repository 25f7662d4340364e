//! Delimited text: bytes to rows of cells.

mod plain;
mod reader;
mod separator;

pub(crate) use plain::Plain;
pub(crate) use reader::{Reader, decoded};
pub use separator::Separator;
