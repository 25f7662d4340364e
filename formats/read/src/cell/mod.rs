//! What the text of one cell is worth.

pub(crate) mod date;
pub(crate) mod number;
