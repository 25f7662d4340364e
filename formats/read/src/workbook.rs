//! Excel workbooks, as rows of text that are then read like any other table.

use crate::archive::Archive;
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::table::{Row, TEXT_BYTES, tidy};
use crate::{limits, memory};
use calamine::{Data, Reader, Xls, Xlsx, XlsxError};
use reslink_common::list_names;
use std::io::{self, Cursor, Read};

pub(crate) struct Workbook(pub Vec<Sheet>);

pub(crate) struct Sheet {
    pub name: String,
    /// From the first row and column in use to the last, all of one length.
    pub rows: Vec<Row>,
}

/// Generous guesses at the memory that calamine takes for a byte of the workbook's shared strings, and for one of an `.xls` file.
const XML_GROWTH: usize = 5;
const XLS_GROWTH: usize = 20;

/// A row, a column and the text there.
type Cell = (usize, usize, String);

pub(crate) fn xlsx(mut archive: Archive) -> Result<Workbook, Problem> {
    // The sizes in the directory are within the limit. This holds the parts to them, and to their checksums.
    for index in 0..archive.len() {
        guarded(&format!("part {} of the workbook", index + 1), || {
            let part = archive.by_index(index)?;
            let size = part.size();
            let unpacked = io::copy(&mut part.take(size.saturating_add(1)), &mut io::sink())?;
            if unpacked == size { Ok(()) } else { Err(io::Error::other("its size is not the stated one")) }
        })?;
    }
    if let Ok(strings) = archive.by_name("xl/sharedStrings.xml") {
        memory::probe(XML_GROWTH * strings.size() as usize)?;
    }
    let mut book = guarded("the list of sheets", || Xlsx::new(archive.into_inner()))?;
    let mut total = 0;
    let sheets = book.sheet_names().into_iter().map(|name| {
        let cells = guarded(&format!("sheet {}", quote(&name)), || {
            let mut reader = match book.worksheet_cells_reader(&name) {
                Err(XlsxError::NotAWorksheet(_)) => return Ok(Ok(Vec::new())),
                reader => reader?,
            };
            let mut cells = Vec::new();
            while let Some(cell) = reader.next_cell()?.filter(|_| cells.len() <= limits::CELLS.most) {
                if let Err(full) = memory::grow(&mut cells, 1, TEXT_BYTES) {
                    return Ok(Err(full));
                }
                let (row, column) = cell.get_position();
                cells.extend(text(&cell.get_value().clone().into()).map(|text| (row as usize, column as usize, text)));
            }
            Ok::<_, XlsxError>(Ok(cells))
        })??;
        Sheet::new(name, cells, &mut total)
    });
    sheets.collect::<Result<_, _>>().map(Workbook)
}

pub(crate) fn xls(bytes: &[u8]) -> Result<Workbook, Problem> {
    memory::probe(XLS_GROWTH * bytes.len())?;
    let mut book = guarded("the workbook's records", || Xls::new(Cursor::new(bytes)))?;
    let mut total = 0;
    let sheets = book.sheet_names().into_iter().map(|name| {
        let range = guarded(&format!("sheet {}", quote(&name)), || book.worksheet_range(&name))?;
        let top = range.start().map_or(0, |(row, _)| row as usize);
        let cells = range.used_cells().filter_map(|(row, column, data)| Some((top + row, column, text(data)?)));
        Sheet::new(name, cells.collect(), &mut total)
    });
    sheets.collect::<Result<_, _>>().map(Workbook)
}

fn text(data: &Data) -> Option<String> {
    let text = match data {
        Data::Float(number) => crate::cell::number::unmistakable(*number),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => format!("{:.6}", time.as_f64() * 86_400.0),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        Data::Error(_) => "#N/A".into(),
        other => tidy(other.to_string()),
    };
    (!text.is_empty()).then_some(text)
}

impl Sheet {
    /// `total` counts the cells of the whole workbook, empty ones included.
    fn new(name: String, cells: Vec<Cell>, total: &mut usize) -> Result<Self, Problem> {
        let span = |of: fn(&Cell) -> usize| {
            cells.iter().map(of).min().unwrap_or(0)..cells.iter().map(of).max().map_or(0, |last| last + 1)
        };
        let (down, across) = (span(|cell| cell.0), span(|cell| cell.1));
        *total = limits::CELLS.check(total.saturating_add(down.len().saturating_mul(across.len()).max(cells.len())))?;
        memory::probe(down.len() * (size_of::<Row>() + TEXT_BYTES + across.len() * size_of::<String>()))?;
        let empty = |row: usize| Row { line: row + 1, cells: vec![String::new(); across.len()] };
        let mut rows: Vec<Row> = down.clone().map(empty).collect();
        for (row, column, text) in cells {
            rows[row - down.start].cells[column - across.start] = text;
        }
        Ok(Self { name, rows })
    }

    pub fn filled_rows(self) -> Vec<Row> {
        self.rows.into_iter().filter(|row| row.filled() > 0).collect()
    }

    /// Its filled cells, without titles and lines of prose.
    fn bulk(&self) -> usize {
        self.rows.iter().map(Row::filled).filter(|&filled| filled > 1).sum()
    }
}

impl Workbook {
    /// The named sheet, or the only one that is more than a page of notes. `option` is how to name one.
    pub fn choose(mut self, name: Option<&str>, option: &str) -> Result<Sheet, Problem> {
        const TABLE_TO_NOTES: usize = 20;
        let listed = |sheets: &[Sheet]| list_names(&Vec::from_iter(sheets.iter().map(|sheet| quote(&sheet.name))));
        if let Some(name) = name {
            let unknown =
                Problem::unsuitable(format!("no sheet is named {}; the sheets are {}", quote(name), listed(&self.0)));
            return self.0.into_iter().find(|sheet| sheet.name.trim() == name.trim()).ok_or(unknown);
        }
        let largest = self.0.iter().map(Sheet::bulk).max().unwrap_or(0);
        self.0.retain(|sheet| !sheet.rows.is_empty() && TABLE_TO_NOTES * sheet.bulk() >= largest);
        if self.0.len() > 1 {
            return Err(Problem::ambiguous(
                format!("several sheets hold tables: {}", listed(&self.0)),
                format!("give {option}"),
            ));
        }
        self.0.pop().ok_or_else(|| Problem::unsuitable("the workbook is empty"))
    }
}
