use indicatif::HumanDuration;
use reslink_tasks::{Observer, Standing, Wish};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Puts a job's progress into words, with the time left.
#[derive(Default)]
pub struct Pace {
    /// When the first report came, and the share that was already done then.
    start: OnceLock<(Instant, f64)>,
}

impl Pace {
    pub fn describe(&self, standing: &Standing) -> String {
        let Standing { tasks, tasks_done, share, .. } = *standing;
        let (began, share_before) = *self.start.get_or_init(|| (Instant::now(), share));
        let left = Duration::try_from_secs_f64(began.elapsed().as_secs_f64() * (1.0 - share) / (share - share_before));
        let left = left.map_or_else(|_| String::new(), |left| format!(", {} left", HumanDuration(left)));
        format!("{:.0}%, {tasks_done} of {tasks} tasks{left}", 100.0 * share)
    }
}

/// Hears nothing, and lets the job run to its end.
pub struct Silent;

impl Observer for Silent {
    fn wish(&self) -> Wish {
        Wish::Continue
    }

    fn progress(&self, _: &Standing) {}

    fn note(&self, _: &str) {}

    fn warn(&self, _: &str) {}
}
