use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    static CURRENT: RefCell<Pool> = const { RefCell::new(Pool(None)) };
}

/// Threads that help with large kernels.
///
/// Tasks must run on threads of their own and [`enter`](Self::enter) the pool. They wait for shared work behind
/// locks, and a pool thread that stole a task while holding such a lock would wait for itself.
#[derive(Clone)]
pub struct Pool(Option<Arc<rayon::ThreadPool>>);

impl Pool {
    /// If the system refuses the threads, kernels run on the caller, with the same results.
    pub fn new(threads: usize) -> Self {
        let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok());
        Self(pool.flatten().map(Arc::new))
    }

    /// Runs `task` on this thread, with the pool behind its calls of [`for_each`].
    pub fn enter<R>(&self, task: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self.clone());
        let result = task();
        CURRENT.set(outer);
        result
    }
}

/// Works through `items` on the entered pool, or here if there is none. `work` must not wait for a lock.
pub fn for_each<T: Send>(items: Vec<T>, work: impl Fn(T) + Sync) {
    match CURRENT.with_borrow(|pool| pool.0.clone()) {
        Some(pool) if items.len() > 1 => pool.install(|| items.into_iter().par_bridge().for_each(&work)),
        _ => items.into_iter().for_each(work),
    }
}

/// The same, with the results in the order of the items.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items = Vec::from_iter(items);
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    for_each(items.into_iter().zip(&mut results).collect(), |(item, result)| *result = Some(work(item)));
    results.into_iter().flatten().collect()
}
