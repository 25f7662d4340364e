//! Each command: its arguments, one call of the engine, and what is shown of the answer.

pub mod demo;
pub mod evaluate;
pub mod inspect;
pub mod jobs;
pub mod run;
pub mod services;
pub mod shards;
pub mod simulate;
