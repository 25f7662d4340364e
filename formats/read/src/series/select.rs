//! `--select`.

use crate::error::Problem;
use reslink_common::DataError;
use std::collections::HashSet;

pub(super) struct Pick {
    pub column: usize,
    /// Rather than by a pattern.
    pub by_name: bool,
}

pub(super) fn position(names: &[String], name: &str) -> Result<usize, DataError> {
    let unknown = || DataError::UnknownVariable { name: name.to_owned(), known: names.to_vec() };
    names.iter().position(|known| known == name).ok_or_else(unknown)
}

/// The columns that `lists` asks for, or `None` if it is empty. A list that is itself a name is not split.
pub(super) fn select(names: &[String], lists: &[String]) -> Result<Option<Vec<Pick>>, Problem> {
    let (mut picks, mut seen) = (Vec::new(), HashSet::new());
    for list in &Vec::from_iter(lists.iter().cloned().map(crate::table::tidy)) {
        let items = if names.contains(list) { vec![list.as_str()] } else { list.split(',').map(str::trim).collect() };
        for item in items.into_iter().filter(|item| !item.is_empty()) {
            let by_name = names.iter().any(|name| name == item);
            let fits = |&column: &usize| if by_name { names[column] == item } else { matches(item, &names[column]) };
            let found: Vec<usize> = (0..names.len()).filter(fits).collect();
            if found.is_empty() {
                position(names, item)?;
            }
            picks
                .extend(found.into_iter().filter(|&column| seen.insert(column)).map(|column| Pick { column, by_name }));
        }
    }
    Ok((!lists.is_empty()).then_some(picks))
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (Some(start), Some(end)) = (parts.next(), parts.next_back()) else { return false };
    let middle = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
