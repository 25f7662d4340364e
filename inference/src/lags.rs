use crate::Error;
use reslink_common::Span;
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

/// Delays as the user gives them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum AskedLags {
    Rows(Lags),
    Time { first: Span, last: Span },
}

const LONGEST: usize = 100_000;

impl AskedLags {
    /// Each end is the nearest row, where those are `step` apart. Only a time of 0 is the same row.
    pub(crate) fn in_rows(self, step: Option<Span>, option: &'static str) -> crate::Result<Lags> {
        let (first, last) = match self {
            Self::Rows(lags) => return Ok(lags),
            Self::Time { first, last } => (first, last),
        };
        let rows = |span: Span| span.rows(step).map_err(|cause| Error::setting(option, cause));
        match (rows(last)?, rows(first)?.max(usize::from(first.size > 0.0))) {
            (last @ 1..=LONGEST, first) => Ok(Lags::Range { first, last }),
            (rows, _) => {
                Err(Error::setting(option, format!("{last} is {rows} rows, and a lag has from 1 to {LONGEST}")))
            }
        }
    }
}

impl FromStr for AskedLags {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" {
            return Ok(Self::Rows(Lags::Auto));
        }
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        if let (Ok(first), Ok(last)) = (first.parse(), last.parse())
            && first <= last
            && (1..=LONGEST).contains(&last)
        {
            return Ok(Self::Rows(Lags::Range { first, last }));
        }
        if let (Ok(first), Ok(last @ Span { unit: Some(_), .. })) = (first.parse::<Span>(), last.parse()) {
            let first = Span { unit: first.unit.or(last.unit), ..first };
            if first.seconds() <= last.seconds() {
                return Ok(Self::Time { first, last });
            }
        }
        Err(format!("expected a lag from 1 to {LONGEST}, a rising range such as 1..5, 0..3 or 10..50ms, or auto"))
    }
}
