//! The sizes that a coordinator accepts. A single message is held to gRPC's usual 4 MiB.

/// Anything larger travels in pieces of this size.
pub const CHUNK_BYTES: usize = 1 << 20;
/// Of a job's settings and data together, and of one task's result.
pub const MOST_BYTES: u64 = 4 << 30;
/// Unfinished at one time.
pub const MOST_JOBS: usize = 256;
/// Of the name of a job or a worker, in characters. Longer names are cut.
pub const LONGEST_NAME: usize = 100;

/// A peer's name for itself or its job, fit for a log or a terminal.
pub fn tidy_name(name: &str) -> String {
    name.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect()
}
