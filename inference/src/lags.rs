use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// Delays between a source and its effect, in rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lags {
    Auto,
    /// Both ends included, and `first <= last`. Only the default method takes a `first` of 0.
    Range {
        first: usize,
        last: usize,
    },
}

impl FromStr for Lags {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: usize = 100_000;
        if text == "auto" {
            return Ok(Self::Auto);
        }
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        match (first.parse(), last.parse()) {
            (Ok(first), Ok(last)) if first <= last && (1..=LONGEST).contains(&last) => Ok(Self::Range { first, last }),
            _ => Err(format!("expected a lag from 1 to {LONGEST}, a rising range such as 1..5 or 0..3, or auto")),
        }
    }
}
