use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one call must not take every job down with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
