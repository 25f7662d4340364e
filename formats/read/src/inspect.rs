//! What a file holds, and how it would be read.

use crate::error::Problem;
use crate::groups;
use crate::network::{self, NetworkOptions};
use crate::series::{self, Part, SeriesOptions};
use crate::source::{Content, Source};
use crate::table::Row;
use crate::text::Reader;
use reslink_common::{Grouping, Network, Series};
use std::path::Path;

/// What to read a file as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    Series,
    Network,
    Groups,
}

pub struct Inspection {
    pub format: String,
    /// The name and a description of each array or sheet.
    pub variables: Vec<(String, String)>,
    /// What was seen from the file: its separator, its header, its column of times.
    pub notes: Vec<String>,
    pub reading: Reading,
}

pub enum Reading {
    Series(Series),
    Network(Network),
    Groups(Grouping),
    /// The file is sound, but an option must say what to read, or it holds nothing to read.
    Undecided(Problem),
}

pub(crate) fn inspect(
    path: &Path,
    role: Option<Role>,
    series: &SeriesOptions,
    network: &NetworkOptions,
) -> Result<Inspection, Problem> {
    let source = Source::open(path)?;
    let role_unsaid = role.is_none();
    let role = role.or((*network != NetworkOptions::default()).then_some(Role::Network));
    let role = role.unwrap_or_else(|| likely_role(&source.content, path, series));
    let (format, variables, mut notes) = (source.format.clone(), variables(&source.content), Vec::new());
    let reading = match role {
        Role::Series => series::read(source.content, path, series).map(|Part { series, .. }| {
            notes = series.notes.clone();
            let is_position = |value: &f64| *value >= 0.0 && value.fract() == 0.0;
            if role_unsaid
                && series.names.len() <= 3
                && series.names[0] == "0"
                && series.values.columns(0, 1).iter().all(is_position)
            {
                notes.push("if these rows are links, give --as network".into());
            }
            Reading::Series(series)
        }),
        Role::Network => {
            let network = NetworkOptions {
                truth_variable: network.truth_variable.clone().or(series.variable.clone()),
                ..network.clone()
            };
            network::read(source.content, &[], &network, &mut notes).map(Reading::Network)
        }
        Role::Groups => source.rows().and_then(|rows| groups::from_rows(&rows)).map(Reading::Groups),
    };
    let reading = reading.or_else(|problem| match problem {
        Problem::Ambiguous { .. } | Problem::Absent(_) => Ok(Reading::Undecided(problem)),
        _ => Err(problem),
    })?;
    Ok(Inspection { format, variables, notes, reading })
}

fn variables(content: &Content) -> Vec<(String, String)> {
    match content {
        Content::Arrays(catalog) => catalog.0.iter().map(|entry| (entry.name.clone(), entry.description())).collect(),
        Content::Sheets(workbook) => {
            let size =
                |rows: &[Row]| format!("{} x {} cells", rows.len(), rows.first().map_or(0, |row| row.cells.len()));
            workbook.0.iter().map(|sheet| (sheet.name.clone(), size(&sheet.rows))).collect()
        }
        _ => Vec::new(),
    }
}

fn likely_role(content: &Content, path: &Path, options: &SeriesOptions) -> Role {
    const HEAD_CELLS: usize = 2000;
    let of_table = |head: &[Row]| match head {
        _ if network::is_table_of_links(head) => Role::Network,
        _ if groups::header(head).is_some() => Role::Groups,
        _ => Role::Series,
    };
    match content {
        Content::GraphMl(_) => Role::Network,
        Content::Arrays(catalog) if options.variable.is_none() && network::has_only_squares(catalog) => Role::Network,
        Content::Sheets(workbook) => {
            let sheets =
                workbook.0.iter().filter(|sheet| options.variable.as_ref().is_none_or(|name| *name == sheet.name));
            sheets.max_by_key(|sheet| sheet.rows.len()).map_or(Role::Series, |sheet| of_table(&sheet.rows))
        }
        // This opens the file again, which a pipe does not allow.
        Content::Text(_) if path.is_file() => match Source::open(path).map(|source| source.content) {
            Ok(Content::Text(bytes)) => {
                let head = Reader::new(bytes, options.separator).and_then(|reader| reader.filled_rows(HEAD_CELLS));
                head.map_or(Role::Series, |head| of_table(&head))
            }
            _ => Role::Series,
        },
        _ => Role::Series,
    }
}
