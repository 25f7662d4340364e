//! Workers, coordinators, shards and Slurm, as real processes. Whatever is done to them, a job must end with the
//! same bytes as on one thread.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod access;
mod faults;
mod harness;
mod local;
mod protocol;
mod service;
mod shards;
mod slurm;
mod stages;
mod stored;
mod system;
