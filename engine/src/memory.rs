//! How much memory there is, and whether a job fits.

use crate::error::{Error, ErrorKind, Result};
use indicatif::BinaryBytes;
use rustix::process::{Resource, getrlimit};
use std::fs::read_to_string;
use std::path::Path;

/// What a process takes before it holds any job.
pub(crate) const PROCESS_BYTES: u64 = 26 << 20;
/// A task's thread and its helper in the pool each have a stack, and an arena of 64 MiB that glibc reserves. Those
/// count against `ulimit -v` though they fill no memory.
const ADDRESSES_PER_THREAD: u64 = 2 * (66 << 20);

/// The bytes that a process with so many threads may fill: nine tenths of the machine's memory, or of the limit on
/// its control group or its `ulimit`, which is how batch systems, containers and login nodes ration it.
pub(crate) fn budget(threads: usize) -> u64 {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    // An arena for which there is no room is not made, so they never take all.
    let addresses =
        getrlimit(Resource::As).current.map(|all| all - (threads as u64 * ADDRESSES_PER_THREAD).min(all / 2));
    let limits =
        [physical(), group_limit(Path::new("/sys/fs/cgroup"), &groups), addresses, getrlimit(Resource::Data).current];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX) / 10 * 9
}

/// So many that they take a quarter of the address space.
pub(crate) fn most_threads() -> usize {
    getrlimit(Resource::As).current.map_or(usize::MAX, |all| (all / 4 / ADDRESSES_PER_THREAD).max(1) as usize)
}

/// Refuses a job now that would otherwise abort after long work.
pub(crate) fn require(bytes: u64, budget: u64) -> Result<()> {
    let need = bytes.saturating_add(PROCESS_BYTES);
    if need <= budget {
        return Ok(());
    }
    let (need, budget) = (BinaryBytes(need), BinaryBytes(budget));
    let advice = "Use fewer nodes or rows, or a larger machine. If there is more memory than that, give it as --memory";
    Err(Error::new(
        ErrorKind::Input,
        format!("the job needs about {need} of memory, and the limit is {budget}. {advice}"),
    ))
}

/// What this process fills, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Used {
    pub now: u64,
    pub peak: u64,
}

pub(crate) fn used() -> Option<Used> {
    Some(Used { now: reported("/proc/self/status", "VmRSS:")?, peak: reported("/proc/self/status", "VmHWM:")? })
}

fn physical() -> Option<u64> {
    reported("/proc/meminfo", "MemTotal:")
}

fn reported(file: &str, field: &str) -> Option<u64> {
    let kibibytes: u64 = read_to_string(file).ok()?.split_once(field)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// The tightest limit on a group or any group above it, in either version of the hierarchy.
fn group_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit = |line: &str| {
        let (hierarchy, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("", "memory.max", group),
            ("memory", group) => ("memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        let read = |group: &Path| read_to_string(root.join(hierarchy).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_above_a_group_counts() {
        let root = tempfile::tempdir().unwrap();
        let limits = [
            ("slurm/memory.max", "9000\n"),
            ("slurm/job/memory.max", "5000\n"),
            ("slurm/job/step/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "3000\n"),
        ];
        for (file, limit) in limits {
            std::fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(file), limit).unwrap();
        }
        assert_eq!(group_limit(root.path(), "0::/slurm/job/step\n"), Some(5000));
        assert_eq!(group_limit(root.path(), "5:cpu:/slurm\n4:memory:/old\n0::/\n"), Some(3000));
        assert_eq!(group_limit(root.path(), "0::/elsewhere\n"), None);
    }
}
