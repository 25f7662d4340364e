//! Reads the rows of a text file or a sheet as columns of numbers.

use super::layout::Layout;
use crate::cell::date::{self, Order};
use crate::cell::number::{Decimal, Value};
use crate::error::{Problem, quote};
use crate::series::columns::{Columns, from_rows};
use crate::series::labels::label;
use crate::series::options::SeriesOptions;
use crate::series::words;
use crate::table::{Row, is_total};
use crate::text::{Plain, Reader, Separator};
use crate::{limits, memory};
use reslink_common::Matrix;

/// The layout and the decimal mark are judged on this much of the table.
const HEAD_ROWS: usize = 1000;
const HEAD_CELLS: usize = 5000;
const FEWEST_HEAD_ROWS: usize = 12;

pub(super) fn from_text(mut reader: Reader, options: &SeriesOptions) -> Result<Columns, Problem> {
    let spaced = reader.separator == Separator::Space;
    let mut loader = Loader::start(|| reader.next_row(), spaced, options)?;
    loader.columns.notes.insert(0, format!("cells are separated by {}", reader.separator.plural()));
    let decimal_comma = loader.mark == Some(Decimal::Comma);
    let plain = Plain { separator: reader.separator.byte(), width: loader.width, decimal_comma };
    let may_be_plain = loader.row_names.is_none()
        && loader.name_column.is_none()
        && !(decimal_comma && reader.separator == Separator::Comma);
    loop {
        if may_be_plain && loader.is_in_step() {
            reader.plain_rows(plain, &mut loader.values)?;
            limits::VALUES.check(loader.values.len())?;
        }
        match reader.next_row()? {
            Some(row) => loader.push(&cleared(row, options))?,
            None => return loader.finish(),
        }
    }
}

pub(super) fn from_rows_of_text(rows: Vec<Row>, options: &SeriesOptions) -> Result<Columns, Problem> {
    let mut rows = rows.into_iter();
    let mut loader = Loader::start(|| Ok(rows.next()), false, options)?;
    rows.try_for_each(|row| loader.push(&cleared(row, options)))?;
    loader.finish()
}

/// Without the cells that `--missing` names.
fn cleared(mut row: Row, options: &SeriesOptions) -> Row {
    let is_code = |cell: &&mut String| options.missing.contains(cell) && !Value::of(cell, None).is_number();
    row.cells.iter_mut().filter(is_code).for_each(String::clear);
    row
}

struct Loader {
    columns: Columns,
    header: Option<Row>,
    width: usize,
    mark: Option<Decimal>,
    order: Order,
    /// Rows are variables.
    transposed: bool,
    /// Row after row.
    values: Vec<f64>,
    /// The first cell of each row, when rows are variables.
    row_names: Option<Vec<String>>,
    /// The column of a long table or a list of events that holds names, however they look.
    name_column: Option<usize>,
    /// The first column holds times, so a word there labels a row that is no time step.
    starts_with_time: bool,
    /// Rows without values. What they mean depends on whether values follow.
    held: Held,
}

#[derive(Default)]
struct Held {
    blank_line: Option<usize>,
    empty_rows: usize,
    /// A line of text, which is a footnote if it comes last.
    remark: Option<Problem>,
}

impl Loader {
    /// Takes the head of the table from `next`.
    fn start(
        mut next: impl FnMut() -> Result<Option<Row>, Problem>,
        spaced: bool,
        options: &SeriesOptions,
    ) -> Result<Self, Problem> {
        let (mut head, mut rows, mut cells) = (Vec::new(), 0, 0);
        while rows < FEWEST_HEAD_ROWS || (rows < HEAD_ROWS && cells < HEAD_CELLS) {
            let Some(row) = next()? else { break };
            rows += usize::from(row.filled() > 0 && !row.is_comment());
            cells = limits::CELLS.check(cells + row.cells.len().max(1))?;
            if head.len() == limits::VARIABLES.most {
                break;
            }
            head.push(cleared(row, options));
        }
        let Layout { header, body, width, numeric_header } = Layout::find(&head, options.header, spaced)?;
        let transposed = options.time_along_columns();
        // With time along the columns, a header of numbers is a row of times like any other.
        let (header, body) = match header {
            Some(row) if transposed && (1..row.width()).all(|at| is_timelike(row.cell(at))) => {
                (None, head.iter().position(|other| other.line == row.line).unwrap_or(body))
            }
            header => (header, body),
        };
        let mark = options.decimal.or_else(|| Decimal::detect(head[body..].iter().flat_map(|row| &row.cells)));
        let is_named = |row: &Row| !row.is_comment() && Value::of(row.cell(0), mark) == Value::Text;
        let row_names = (transposed && head[body..].iter().any(is_named)).then(Vec::new);
        let width = width.max(header.as_ref().map_or(0, Row::width));

        if !transposed && let Err(over) = limits::VARIABLES.check(width) {
            return Err(Problem::unsuitable(format!("{over}; if time runs along the columns, give --transpose")));
        }

        let mut columns = Columns::default();
        columns.notes.push(
            header.as_ref().map_or("there is no header".into(), |row| format!("line {} is the header", row.line)),
        );
        columns.notes.extend((mark == Some(Decimal::Comma)).then(|| "the decimal mark is a comma".into()));
        if let Some(row) = header.as_ref().filter(|_| numeric_header) {
            columns.warnings.push(format!(
                "the numbers on line {} are taken as names; if they are values, give --header no",
                row.line
            ));
        }
        let cells = head[body..].iter().flat_map(|row| &row.cells).map(String::as_str);
        let dates = Vec::from_iter(cells.filter(|cell| Value::of(cell, None) == Value::Moment));
        let order = columns.date_order(&dates);
        if let Some(title) = head[..body].iter().rfind(|row| header.is_none() && row.filled() > 1 && !row.is_comment())
        {
            columns
                .warnings
                .push(format!("line {} is skipped, as it does not have a name for each column", title.line));
        }
        let header_row = header.as_ref().filter(|_| !transposed);
        let name_column = options.name_column().and_then(|name| match header_row {
            Some(header) => (0..width).find(|&column| header.name(column) == name),
            None => name.parse().ok(),
        });
        let first_values = Vec::from_iter(head[body..].iter().map(|row| Value::of(row.cell(0), mark)));
        let mostly = |is: fn(&&Value) -> bool| 2 * first_values.iter().filter(is).count() > first_values.len();
        let is_timed =
            header_row.is_some_and(|header| words::has_role(header.name(0)) && !words::may_be_trial(header.name(0)));
        let starts_with_time =
            mostly(|value| **value == Value::Moment) || (is_timed && mostly(|value| value.is_number()));
        let mut loader = Self {
            columns,
            header,
            width,
            mark,
            order,
            transposed,
            values: Vec::new(),
            row_names,
            name_column,
            starts_with_time,
            held: Held::default(),
        };
        head[body..].iter().try_for_each(|row| loader.push(row))?;
        Ok(loader)
    }

    /// Whether rows of values may be appended without a look at what came before.
    fn is_in_step(&self) -> bool {
        self.held.blank_line.is_none() && self.held.empty_rows == 0 && self.held.remark.is_none()
    }

    fn push(&mut self, row: &Row) -> Result<(), Problem> {
        if row.cells.is_empty() || row.is_comment() {
            self.held.blank_line.get_or_insert(row.line);
            return Ok(());
        }
        if row.filled() == 0 {
            self.held.empty_rows += 1;
            return Ok(());
        }
        if row.width() == 1
            && self.width > 1
            && self.row_names.is_none()
            && Value::of(row.cell(0), self.mark) == Value::Text
        {
            let cause = format!("{} stands between rows of values", quote(row.cell(0)));
            self.held.remark.get_or_insert(Problem::line(row.line, cause));
            return Ok(());
        }
        if self.is_labelled(row) {
            let label = quote(row.cell(0));
            self.columns
                .warnings
                .push(format!("line {}, which starts with {label}, is no time step and is skipped", row.line));
            if !self.values.is_empty() {
                self.held
                    .remark
                    .get_or_insert(Problem::line(row.line, format!("{label} stands between rows of values")));
            }
            return Ok(());
        }
        self.release_held()?;
        let needed = self.header.as_ref().map_or(self.width, |header| header.width().max(self.width - 1));
        // Text past the last column is a remark, such as LabChart's `#* stimulus`.
        let has_remark = Value::of(row.cell(self.width), self.mark) == Value::Text;
        if (row.width() > self.width && !has_remark) || row.cells.len() < needed {
            let (found, width) = (row.cells.len(), self.width);
            return Err(Problem::line(
                row.line,
                format!("the row has {found} cells, but the table has {width} columns"),
            ));
        }
        let named = usize::from(self.row_names.is_some());
        self.row_names.iter_mut().for_each(|names| names.push(row.name(0).to_owned()));
        memory::grow(&mut self.values, self.width, 0)?;
        for column in named..self.width {
            let value = self.value(row, column);
            self.values.push(value);
        }
        limits::VALUES.check(self.values.len()).map(drop)
    }

    /// Such as a total, or a row of codes under the header.
    fn is_labelled(&self, row: &Row) -> bool {
        let first = row.cell(0);
        let is_word = || !first.contains(char::is_numeric) && Value::of(first, None) == Value::Text;
        self.name_column != Some(0)
            && (is_total(first) || (!self.transposed && (self.starts_with_time || first.ends_with(':')) && is_word()))
    }

    /// Values follow, so a row of empty cells was a gap and a remark was no footnote.
    fn release_held(&mut self) -> Result<(), Problem> {
        let Held { blank_line, empty_rows, remark } = std::mem::take(&mut self.held);
        if !self.values.is_empty() && self.row_names.is_none() {
            self.columns.blank_lines.extend(blank_line);
            let length =
                limits::VALUES.check(self.values.len().saturating_add(empty_rows.saturating_mul(self.width)))?;
            memory::grow(&mut self.values, empty_rows * self.width, 0)?;
            self.values.resize(length, f64::NAN);
        }
        remark.map_or(Ok(()), Err)
    }

    fn value(&mut self, row: &Row, column: usize) -> f64 {
        let cell = row.cell(column);
        let steps = self.width - usize::from(self.row_names.is_some());
        let variable = if self.transposed { self.values.len() / steps } else { column };
        match Value::of(cell, self.mark) {
            // pandas writes a whole number as 12.0 if its column has a gap.
            Value::Number(_) if self.name_column == Some(column) => {
                self.columns.labels.of(cell.strip_suffix(".0").unwrap_or(cell))
            }
            _ if self.name_column == Some(column) => self.columns.labels.of(row.name(column)),
            Value::Number(number) => number,
            Value::Gap => f64::NAN,
            Value::Moment if let Some(seconds) = date::seconds(cell, self.order) => {
                self.columns.dated.insert(variable);
                seconds.unwrap_or_else(|cause| {
                    let complaint = || format!("column {}: {} is not a date: {cause}", column + 1, quote(cell));
                    self.columns.false_dates.entry(variable).or_insert_with(|| Problem::line(row.line, complaint()));
                    label(cell)
                })
            }
            stray => {
                let complaint = || format!("column {}: {}", column + 1, stray.complaint(cell, "--decimal"));
                self.columns.strays.entry(variable).or_insert_with(|| Problem::line(row.line, complaint()));
                // A doubtful number must not pass for a column of text, which would be left out.
                if stray == Value::Doubtful { 0.0 } else { self.columns.labels.of_few(cell) }
            }
        }
    }

    fn finish(self) -> Result<Columns, Problem> {
        let Self { mut columns, header, width, transposed, values, row_names, .. } = self;
        if transposed {
            if row_names.is_none()
                && let Some((_, stray)) = columns.strays.pop_first()
            {
                return Err(stray);
            }
            let steps = width - usize::from(row_names.is_some());
            columns.values = Matrix::from_vec(steps, values.len() / steps.max(1), values);
            return Ok(Columns { names: row_names.unwrap_or_default(), ..columns });
        }
        columns.values = from_rows(values, width)?;
        columns.names =
            header.iter().flat_map(|header| (0..width).map(|column| header.name(column).to_owned())).collect();
        Ok(columns)
    }
}

fn is_timelike(cell: &str) -> bool {
    matches!(Value::of(cell, None), Value::Number(_) | Value::Moment | Value::Doubtful)
}
