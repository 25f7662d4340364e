//! Counts of events in bins of time.

use super::columns::Columns;
use super::options::SeriesOptions;
use super::select::Picks;
use crate::error::Problem;
use crate::{limits, memory};
use reslink_common::Matrix;

/// Trials and names are counted from 0.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub trial: usize,
    pub time: f64,
    pub name: usize,
}

/// Each trial runs from the bin of its first event to that of its last. Also returns the start of the first bin.
pub(super) fn count(
    events: &[Event],
    names: Vec<String>,
    width: f64,
    options: &SeriesOptions,
) -> Result<(Columns, f64), Problem> {
    // An event on an edge belongs to the later bin, though rounding may put it just before.
    let bin = |event: &Event| (event.time / width + 1e-6).floor();
    let mut spans = vec![(f64::MAX, f64::MIN); events.iter().map(|event| event.trial + 1).max().unwrap_or(0)];
    for event in events {
        let (first, last) = &mut spans[event.trial];
        (*first, *last) = (first.min(bin(event)), last.max(bin(event)));
    }
    let mut starts = vec![0];
    spans.iter().for_each(|(first, last)| {
        starts.push(((last - first + 1.0) as usize).saturating_add(starts[starts.len() - 1]))
    });
    let (rows, picks) = (starts.pop().unwrap_or(0), Picks::among(&names, options)?);
    let (read, unread): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|name| picks.is_wanted(*name) || picks.covariates.contains(name));
    limits::check_series(rows, read.len()).map_err(|over| {
        Problem::unsuitable(format!("{rows} bins for {} names are {over}; give a wider --bin", read.len()))
    })?;
    let mut counts = memory::zeros(rows * read.len())?;
    for event in events.iter().filter(|event| bin(event).is_finite()) {
        if let Ok(column) = read.binary_search(&event.name) {
            counts[column * rows + starts[event.trial] + (bin(event) - spans[event.trial].0) as usize] += 1.0;
        }
    }
    let [names, unread] = [&read, &unread].map(|list| Vec::from_iter(list.iter().map(|&name| names[name].clone())));
    let values = Matrix::from_vec(rows, names.len(), counts);
    let trial_starts = starts.into_iter().skip(1).collect();
    let columns = Columns {
        names,
        unread,
        values,
        trial_starts,
        oriented: true,
        declared: true,
        binned: true,
        ..Columns::default()
    };
    Ok((columns, spans.first().map_or(0.0, |(first, _)| first * width)))
}
