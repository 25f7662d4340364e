//! Each format's series as [`Columns`]. Text is read row by row. Any other format describes a `frame`, which loads
//! only the columns that are wanted.

mod array;
mod arrow;
mod edf;
mod eeglab;
mod frame;
mod given;
mod layout;
mod netcdf;
mod nwb;
mod pandas;
mod tabular;
mod tiles;

pub use given::{Cells, Given, Variable};

use super::columns::Columns;
use super::options::SeriesOptions;
use crate::arrays::Catalog;
use crate::error::{Problem, quote};
use crate::source::Content;
use crate::text::Reader;
use reslink_common::list_names;
use std::path::Path;

/// Other files of the recording may lie beside `path`.
pub(super) fn columns(content: Content, path: &Path, options: &SeriesOptions) -> Result<Columns, Problem> {
    options.check(matches!(content, Content::Arrays(_)))?;
    match content {
        Content::Arrays(catalog) => {
            let known = [nwb::columns, pandas::columns, netcdf::columns].iter().map(|read| read(&catalog, options));
            let known = [eeglab::columns(&catalog, path, options)].into_iter().chain(known).find_map(Result::transpose);
            known.unwrap_or_else(|| array::columns(&catalog, options))
        }
        Content::Sheets(workbook) => {
            let several = workbook.0.iter().filter(|sheet| !sheet.rows.is_empty()).count() > 1;
            let sheet = workbook.choose(options.variable.as_deref(), "--variable SHEET")?;
            let mut columns = tabular::from_rows_of_text(sheet.rows, options)?;
            let said = if several && options.variable.is_none() { &mut columns.warnings } else { &mut columns.notes };
            said.insert(0, format!("the sheet {} is read; --variable picks another", quote(&sheet.name)));
            Ok(columns)
        }
        Content::GraphMl(_) => Err(Problem::unsuitable("the file is XML or HTML, not a series")),
        _ if options.variable.is_some() => {
            Err(Problem::unsuitable("the file has no arrays for --variable to pick; --select picks columns"))
        }
        Content::Text(bytes) => tabular::from_text(Reader::new(bytes, options.separator)?, options),
        Content::Edf(disk) => edf::columns(&disk, options),
        Content::Parquet(disk) => arrow::parquet::columns(&disk, options),
        Content::Arrow(disk) => arrow::ipc::columns(&disk, options),
    }
}

/// Which of the groups whose names start with `prefixes` is meant: the one that `--variable` names or lies in, or the
/// only one. `None` if there are none, or if something else is named.
fn chosen_group<'a>(
    catalog: &Catalog,
    prefixes: &[&'a str],
    options: &SeriesOptions,
) -> Result<Option<&'a str>, Problem> {
    let mut meant = prefixes.to_vec();
    if let Some(name) = &options.variable {
        let (inside, ending) = (catalog.find(name, "").unwrap_or_default(), format!("/{}/", name.trim_matches('/')));
        meant.retain(|prefix| {
            format!("/{prefix}").ends_with(&ending) || matches!(inside[..], [entry] if entry.name.starts_with(prefix))
        });
    }
    match Vec::from_iter(meant.iter().map(|prefix| prefix.trim_end_matches('/')))[..] {
        [] | [_] => Ok(meant.pop()),
        ref names => Err(Problem::ambiguous(
            format!("the file has several series: {}", list_names(names)),
            format!("pick one, as with --variable '{}'", names[0]),
        )),
    }
}
