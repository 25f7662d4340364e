//! Linear regression on lagged columns, which Granger causality and transfer entropy share.

mod basis;
mod order;
mod tall;

pub(crate) use basis::{Basis, information};
pub(crate) use order::{OWN_ORDER, best_order, own_order};
pub(crate) use tall::{add_combinations, columns, inner};
