/// Whoever waits for a job: a terminal, Python or a coordinator's queue.
pub trait Observer {
    /// Asked many times a second.
    fn wish(&self) -> Wish;

    fn progress(&self, standing: &Standing);

    /// News of the run.
    fn note(&self, text: &str);

    /// The same warning may come again.
    fn warn(&self, text: &str);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Continue,
    /// Start no more tasks, and stop when the running ones are in.
    Drain,
    /// Stop at once.
    Stop,
}

/// How far a job is. What concerns later stages is an estimate.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub tasks: usize,
    pub tasks_done: usize,
    /// The part of the estimated cost that is done.
    pub share: f64,
    /// What holds the job up.
    pub obstacle: Option<String>,
}
