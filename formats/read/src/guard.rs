//! Keeps a fault in another library's parser from ending the process.

use crate::error::Problem;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would now come back as an error about a damaged file. A program's panic hook can ask,
/// and keep quiet.
pub fn is_guarding() -> bool {
    GUARDED.get()
}

/// Runs `parse`, and reports its error or its panic as corruption at `place`.
pub(crate) fn guarded<T, E: ToString>(place: &str, parse: impl FnOnce() -> Result<T, E>) -> Result<T, Problem> {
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

    #[test]
    fn the_guard_shows_only_while_a_parser_runs() {
        let nested = guarded("the workbook", || {
            guarded("sheet 2", || -> Result<(), String> { panic!("index out of bounds") }).unwrap_err();
            Ok::<_, String>(is_guarding())
        });
        assert!(nested.unwrap() && !is_guarding());
    }
}
