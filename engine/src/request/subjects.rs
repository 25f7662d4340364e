//! Which rows belong to which subject.

use super::infer::Infer;
use crate::error::{Error, ErrorKind, Result};
use reslink_common::{Labelled, Series, add_row};
use reslink_read::{Given, file_names};
use reslink_tasks::Observer;
use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

impl Infer {
    /// Each subject's name and series, without the variables that it did not record.
    pub(super) fn subjects(&self, given: Vec<Given>, observer: &dyn Observer) -> Result<Vec<(String, Series)>> {
        let (files, reading) = (if given.is_empty() { self.files() } else { &[] }, self.reading());
        let is_long = !(reading.long.is_empty() && reading.events.is_empty());
        if is_long && self.asked.subject_column.is_some() {
            let cause =
                "in a long table or a list of events, give --subjects, and the subjects' column as --trial-column";
            return Err(Error::new(ErrorKind::Option, format!("--subject-column: {cause}")));
        }
        let parts = self.sources(given)?.apart(&reading)?;
        let (titles, is_alone, mut subjects) = (titles(files, parts.len()), parts.len() == 1, Vec::new());
        for (title, mut series) in titles.into_iter().zip(parts) {
            let members = match &self.asked.subject_column {
                Some(column) => {
                    let labels = self
                        .take_labels(&mut series, column)
                        .map_err(|error| error.in_files(std::slice::from_ref(&title)))?;
                    rows_of_each(labels)
                }
                None if is_alone => {
                    series.trials().into_iter().zip(1..).map(|(rows, at)| (format!("{at}"), vec![rows])).collect()
                }
                None => {
                    subjects.push((title, series));
                    continue;
                }
            };
            series.warnings.iter().for_each(|warning| observer.warn(warning));
            for (name, rows) in members {
                let name = if is_alone { name } else { format!("{title}/{name}") };
                subjects.push((name, Series { notes: series.notes.clone(), ..series.part(&rows) }));
            }
        }
        let mut seen = HashSet::new();
        if let Some((twice, _)) = subjects.iter().find(|(name, _)| !seen.insert(name)) {
            return Err(Error::new(ErrorKind::Option, format!("the subject {twice} is given twice")));
        } else if subjects.len() < 2 {
            let cause = "there is only one subject; give a file for each, or name their column with --subject-column";
            return Err(Error::new(ErrorKind::Option, cause));
        }
        for (_, series) in &mut subjects {
            let is_blank = |&column: &usize| {
                let is_label = Some(&series.names[column]) == self.asked.by.as_ref();
                !is_label
                    && series
                        .column(column)
                        .iter()
                        .all(|cell| !cell.is_finite() && !series.texts.contains_key(&cell.to_bits()))
            };
            let blank = Vec::from_iter((0..series.names.len()).filter(is_blank));
            series.remove_columns(&blank);
        }
        Ok(subjects)
    }
}

/// Values from memory are numbered.
fn titles(files: &[PathBuf], count: usize) -> Vec<String> {
    match files {
        [] => (1..=count).map(|at| at.to_string()).collect(),
        _ => file_names(&Vec::from_iter(files.iter().map(|file| file.display().to_string()))),
    }
}

/// A blank continues the label above it, as merged cells do.
fn rows_of_each(Labelled { names, levels }: Labelled) -> Vec<(String, Vec<Range<usize>>)> {
    let (mut members, mut current) =
        (Vec::from_iter(names.into_iter().map(|name| (name, Vec::<Range<usize>>::new()))), None);
    for (row, level) in levels.into_iter().enumerate() {
        current = level.or(current);
        let Some((_, runs)) = members.get_mut(current.unwrap_or_default()) else { break };
        add_row(runs, row);
    }
    members
}
