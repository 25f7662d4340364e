//! `--select`, `--exclude` and `--covariates`.

use super::columns::Columns;
use super::options::SeriesOptions;
use crate::error::Problem;
use reslink_common::{DataError, matches};
use std::collections::{HashMap, HashSet};

pub(super) struct Pick {
    pub column: usize,
    /// Rather than by a pattern.
    pub by_name: bool,
}

/// What the options say of a table's columns.
pub(super) struct Picks {
    /// In the order that was asked for.
    pub wanted: Vec<usize>,
    /// For each of those, whether it was picked by its name.
    named: HashMap<usize, bool>,
    pub covariates: Vec<usize>,
}

impl Picks {
    pub fn of(columns: &Columns, options: &SeriesOptions) -> Result<Self, Problem> {
        let mut picks = Self::among(&[&columns.names[..], &columns.unread].concat(), options)?;
        picks.wanted.retain(|&column| column < columns.names.len());
        picks.covariates.retain(|&column| column < columns.names.len());
        Ok(picks)
    }

    /// Before a long table or a list of events is reshaped, the options name none of its columns.
    pub fn among(names: &[String], options: &SeriesOptions) -> Result<Self, Problem> {
        let pick = |lists| select(names, if options.name_column().is_some() { &[] } else { lists }, options.partial);
        let columns = |picks: Option<Vec<Pick>>| Vec::from_iter(picks.into_iter().flatten().map(|pick| pick.column));
        let covariates = columns(pick(&options.covariates)?);
        let others: HashSet<usize> = columns(pick(&options.exclude)?).into_iter().chain(covariates.clone()).collect();
        let all = || (0..names.len()).map(|column| Pick { column, by_name: false }).collect();
        let mut picks =
            pick(&options.select)?.filter(|picks| !picks.is_empty() || !options.partial).unwrap_or_else(all);
        picks.retain(|pick| !others.contains(&pick.column));
        let named = picks.iter().map(|pick| (pick.column, pick.by_name)).collect();
        Ok(Self { wanted: columns(Some(picks)), named, covariates })
    }

    pub fn is_wanted(&self, column: usize) -> bool {
        self.named.contains_key(&column)
    }

    /// Such a column is a variable, whatever it looks like.
    pub fn is_named(&self, column: usize) -> bool {
        self.named.get(&column) == Some(&true)
    }
}

pub(super) fn position(names: &[String], name: &str) -> Result<usize, DataError> {
    let unknown = || DataError::UnknownVariable { name: name.to_owned(), known: names.to_vec() };
    names.iter().position(|known| known == name).ok_or_else(unknown)
}

/// The columns that `lists` asks for, or `None` if it is empty. A list that is itself a name is not split.
/// A `partial` table may lack some of them.
pub(super) fn select(names: &[String], lists: &[String], partial: bool) -> Result<Option<Vec<Pick>>, Problem> {
    let (mut picks, mut seen) = (Vec::new(), HashSet::new());
    for list in &Vec::from_iter(lists.iter().cloned().map(crate::table::tidy)) {
        let items = if names.contains(list) { vec![list.as_str()] } else { list.split(',').map(str::trim).collect() };
        for item in items.into_iter().filter(|item| !item.is_empty()) {
            let by_name = names.iter().any(|name| name == item);
            let fits = |&column: &usize| if by_name { names[column] == item } else { matches(item, &names[column]) };
            let found: Vec<usize> = (0..names.len()).filter(fits).collect();
            if found.is_empty() && !partial {
                position(names, item)?;
            }
            picks
                .extend(found.into_iter().filter(|&column| seen.insert(column)).map(|column| Pick { column, by_name }));
        }
    }
    Ok((!lists.is_empty()).then_some(picks))
}
