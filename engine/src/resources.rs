//! What a job may use: threads, workers and memory.

use crate::memory;
use std::ffi::OsString;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::Duration;

/// Far more than any machine has, so that a slip of the finger starts nothing.
const MOST_THREADS: usize = 4096;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
pub struct Resources {
    /// Threads in each process [default: the available cores, shared among the workers]
    #[arg(long, value_name = "N", value_parser = count)]
    pub threads: Option<NonZeroUsize>,
    /// Run on this many local worker processes, and not on threads
    #[arg(long, value_name = "N", value_parser = count)]
    pub workers: Option<NonZeroUsize>,
    /// The memory that the job may fill on this machine, such as 8G [default: 90% of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<u64>,
    /// The words that start a process which calls [`work_attached`](crate::service::work_attached).
    #[arg(skip)]
    pub worker_command: Vec<OsString>,
    #[command(flatten)]
    pub listening: Listening,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None, next_help_heading = "Coordinating")]
pub struct Listening {
    /// Take workers at this address; 0.0.0.0 is every interface. They join with: reslink worker --connect DIR
    #[arg(long, value_name = "IP[:PORT]", value_parser = address)]
    pub listen: Option<SocketAddr>,
    /// A further address for workers to try, such as a gateway's
    #[arg(long, value_name = "HOST[:PORT]")]
    pub advertise: Vec<String>,
    /// A worker that is silent for this long loses its tasks to others [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub lease: Option<Duration>,
}

impl Resources {
    pub(crate) fn use_workers(&self) -> bool {
        self.workers.is_some() || self.listening.listen.is_some()
    }

    pub(crate) fn threads_here(&self) -> usize {
        threads_or_cores(self.threads)
    }

    pub(crate) fn memory_here(&self) -> u64 {
        self.memory.unwrap_or_else(|| memory::budget(self.threads_here()))
    }

    pub(crate) fn threads_per_worker(&self) -> usize {
        let shared = || (threads_or_cores(None) / self.workers.map_or(1, usize::from)).max(1);
        self.threads.map_or_else(shared, usize::from)
    }
}

impl Listening {
    pub(crate) fn lease(&self) -> Duration {
        self.lease.unwrap_or(Duration::from_secs(60))
    }
}

/// Runs `read` with threads behind it. One thread fetches the text, and keeps no more than a few others busy.
pub(crate) fn reading<T>(threads: Option<NonZeroUsize>, read: impl FnOnce() -> T) -> T {
    reslink_numerics::Pool::new(threads_or_cores(threads).min(8)).enter(read)
}

/// The cores are those that the CPU mask and the control group allow, and that the address space has room for.
pub(crate) fn threads_or_cores(threads: Option<NonZeroUsize>) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from).min(memory::most_threads());
    threads.map_or_else(cores, usize::from)
}

pub fn count(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("expected a number from 1 to {MOST_THREADS}"))
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=1e7).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, from 0.1 to 10000000")
}

/// A bare number is refused, since Slurm would read it as megabytes and others as bytes.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let size = [("K", 10), ("M", 20), ("G", 30), ("T", 40)].into_iter().find_map(|(unit, power)| {
        let number: f64 = text.trim_end_matches('B').strip_suffix(unit)?.parse().ok()?;
        Some((number * 2f64.powi(power)) as u64)
    });
    size.filter(|&size| size > 0).ok_or("expected a size with its unit, such as 500M or 1.5G")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.parse().or_else(|_| text.parse::<IpAddr>().map(|ip| (ip, 0).into()));
    address.map_err(|_| "expected an IP address with or without a port, such as 0.0.0.0 or 127.0.0.1:7000")
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_need_a_unit() {
        assert_eq!(["500M", "1.5gb", "2K"].map(super::bytes), [Ok(500 << 20), Ok(3 << 29), Ok(2048)]);
        assert!(["4000", "4000B", "-1G", "nanG", "G"].map(super::bytes).iter().all(Result::is_err));
    }
}
