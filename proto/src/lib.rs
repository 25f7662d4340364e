//! The protocol between a coordinator, its workers and its clients: the messages of `reslink.proto`, and how a
//! [`Connection`] is made.

mod chunks;
mod connection;
pub mod limits;
pub mod wire;

pub use bytes::Bytes;
pub use chunks::{chunks, gather};
pub use connection::{Connection, Error, Link, SERVER_NAME, STATE_FOLDER, explain, is_transient, read_private};
