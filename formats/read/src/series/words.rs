//! The headings that say what a column is.

use crate::table::key;
use reslink_common::Unit;

const TRIAL: &str = "trial trials trialid trialno trialnum trialnumber trialindex";
/// These could be variables too, so they mark trials only if each value fills one block of rows.
const LIKE_TRIAL: &str = "subject subjectid session run replicate experiment episode epoch epochs id participant patient animal member realization";
const TIME: &str =
    "time times timems timesec timeseconds timemin timeh timestamp timestamps timepoint timestep date datetime seconds";
/// These could be variables too, so they count only if they rise.
const LIKE_TIME: &str = "t ts tms sec ms hour day year month week";
const COUNT: &str = "unnamed0 index idx frame sample sampleindex step row";
/// A column of these names the rows of a table that has time along its columns.
const VARIABLE: &str = "gene genes geneid genename symbol probe probeid neuron channel roi node variable";
/// The parts of a date, from the largest.
pub(super) const DATE_PARTS: [&str; 8] =
    ["year yr yyyy", "quarter qtr", "month mon mo", "doy dayofyear", "day dy dd", "hour hr hh", "minute", "second"];

pub(super) fn is_among(heading: &str, words: &str) -> bool {
    let key = key(heading);
    words.split(' ').any(|word| word == key)
}

pub(super) fn is_trial(heading: &str) -> bool {
    is_among(heading, TRIAL)
}

pub(super) fn may_be_trial(heading: &str) -> bool {
    is_trial(heading) || is_among(heading, LIKE_TRIAL)
}

pub(super) fn is_time(heading: &str) -> bool {
    is_among(heading, TIME)
}

/// `T` is likelier a temperature.
pub(super) fn is_like_time(heading: &str) -> bool {
    is_among(heading, LIKE_TIME) && heading != "T"
}

/// pandas calls its index `Unnamed: 0`, and we an unidentified first variable `unnamed_0`.
pub(super) fn is_count(heading: &str) -> bool {
    is_among(heading, COUNT) && heading != "unnamed_0"
}

/// A population or an economy may be as large as a Unix time, but has another name.
pub(super) fn may_be_stamp(heading: &str) -> bool {
    let key = key(heading);
    !key.contains(char::is_alphabetic)
        || ["time", "stamp", "unix", "utc", "clock"].iter().any(|word| key.contains(word))
}

pub(super) fn names_variables(heading: &str) -> bool {
    is_among(heading, VARIABLE)
}

/// Whether the column may say which trial or time a row has.
pub(super) fn has_role(heading: &str) -> bool {
    let key = key(heading);
    [TRIAL, LIKE_TRIAL, TIME, LIKE_TIME, COUNT]
        .iter()
        .chain(&DATE_PARTS)
        .flat_map(|words| words.split(' '))
        .any(|word| word == key)
}

/// As in `Time (s)`, `time_ms` or `year`.
pub(super) fn unit(heading: &str) -> Option<Unit> {
    Unit::named(heading.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?)
}
