//! Linear regression on lagged columns, which several methods share.

mod basis;
mod innovations;
mod order;
mod persistence;
mod products;
mod selection;
mod tall;

pub(crate) use basis::{Basis, UNEXPLAINED, Whitening, information, information_from_products};
pub(crate) use innovations::innovations;
pub(crate) use order::{OWN_ORDER, best_order, is_smooth, own_order};
pub(crate) use persistence::Persistence;
pub(crate) use products::{columns, combinations, inner, subtract_combinations};
pub(crate) use selection::{TOO_MANY_GAPS, needed_terms};
pub(crate) use tall::{Tall, blocks_within};
