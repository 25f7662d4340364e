//! Keeps a fault in another library's parser from ending the process.

use crate::error::Problem;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `parse`, and reports its error or its panic as corruption at `place`.
pub(crate) fn guarded<T, E: ToString>(place: &str, parse: impl FnOnce() -> Result<T, E>) -> Result<T, Problem> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                report(panic);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    GUARDED.set(outer);
    match outcome {
        Ok(result) => result.map_err(|cause| Problem::corrupt(place, cause.to_string())),
        Err(_) => Err(Problem::corrupt(place, "its structure contradicts itself")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_place() {
        let problem = guarded("sheet 2", || -> Result<(), String> { panic!("index out of bounds") }).unwrap_err();
        assert!(matches!(problem, Problem::Corrupt { place, .. } if place == "sheet 2"));
    }
}
