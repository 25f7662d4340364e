use super::plain::{Plain, Run};
use super::separator::{Separator, count_lines, line_end};
use crate::error::Problem;
use crate::table::{Row, TEXT_BYTES};
use crate::{limits, memory};
use std::collections::VecDeque;
use std::io::Read;

/// The first block is small, as some callers want only the head of a file.
const FIRST_BYTES: usize = 1 << 18;
const BLOCK_BYTES: usize = 1 << 20;

/// UTF-8, or whatever a byte-order mark announces.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Streams the records of delimited text, holding a block of whole lines at a time.
pub(crate) struct Reader<'a> {
    input: Box<dyn Read + 'a>,
    pub separator: Separator,
    block: String,
    /// Where the next record starts in `block`.
    at: usize,
    /// The bytes after the block's last line end.
    partial: Vec<u8>,
    line: usize,
    /// What threads have read of the rest of the block.
    ahead: Option<VecDeque<Run>>,
    /// Their buffers, which would otherwise be fresh memory for each block.
    spare: Vec<Vec<f64>>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: impl Read + 'a, separator: Option<Separator>) -> Result<Self, Problem> {
        let input = Box::new(decoded(bytes));
        let (block, partial, spare) = Default::default();
        let mut reader =
            Self { input, separator: Separator::Comma, block, at: 0, partial, line: 1, ahead: None, spare };
        reader.extend()?;
        reader.separator = separator.unwrap_or_else(|| Separator::detect(&reader.block));
        Ok(reader)
    }

    /// The next record. A blank line has no cells.
    pub fn next_row(&mut self) -> Result<Option<Row>, Problem> {
        if self.at == self.block.len() && !self.extend()? {
            return Ok(None);
        }
        loop {
            if let Some(mut record) = self.separator.split(&self.block[self.at..]) {
                if record.cells == [""] {
                    record.cells.clear();
                }
                limits::LINE_CELLS.check(record.cells.len())?;
                let row = Row { line: self.line, cells: record.cells };
                self.at += record.bytes;
                self.line = limits::ROWS.check(self.line + record.lines)?;
                return Ok(Some(row));
            }
            if self.block.len() - self.at > limits::LINE_BYTES.most || !self.extend()? {
                return Err(Problem::line(self.line, "a quotation mark is never closed"));
            }
        }
    }

    /// The rows that are not blank, until there are `enough` cells.
    pub fn filled_rows(mut self, enough: usize) -> Result<Vec<Row>, Problem> {
        const FEWEST_ROWS: usize = 8;
        let (mut rows, mut cells) = (Vec::new(), 0);
        while let Some(row) = self.next_row()?.filter(|_| cells < enough || rows.len() < FEWEST_ROWS) {
            cells = limits::CELLS.check(cells + row.cells.len())?;
            memory::grow(&mut rows, 1, row.cells.capacity() * (size_of::<String>() + TEXT_BYTES))?;
            rows.extend((row.filled() > 0).then_some(row));
        }
        Ok(rows)
    }

    /// Appends lines to `values` for as long as they are `plain`. It stops at any other line, and at the end of a
    /// block; [`Self::next_row`] goes on from there.
    pub fn plain_rows(&mut self, plain: Plain, values: &mut Vec<f64>) -> Result<(), Problem> {
        let text = self.block.as_bytes();
        let ahead = self.ahead.get_or_insert_with(|| plain.runs(text, self.at, &mut self.spare).into());
        loop {
            while ahead.pop_front_if(|run| run.bytes.start < self.at).is_some() {}
            let run = ahead.pop_front_if(|run| run.bytes.start == self.at).unwrap_or_else(|| {
                let end = ahead.front().map_or(text.len(), |run| run.bytes.start);
                plain.run(text, self.at..end, self.spare.pop().unwrap_or_default())
            });
            memory::grow(values, run.values.len(), 0)?;
            values.extend_from_slice(&run.values);
            (self.at, self.line) = (run.bytes.end, self.line + run.values.len() / plain.width);
            self.spare.push(run.values);
            if run.bytes.is_empty() {
                return Ok(());
            }
        }
    }

    /// Drops what has been read and appends more whole lines. False at the end of the input.
    fn extend(&mut self) -> Result<bool, Problem> {
        self.ahead = None;
        self.block.drain(..std::mem::take(&mut self.at));
        let line = |block: &str, more: &[u8]| self.line + count_lines(block.as_bytes()) + count_lines(more);
        let whole = loop {
            let before = self.partial.len();
            let wanted = if self.line == 1 { FIRST_BYTES } else { BLOCK_BYTES }.max(self.block.len()) as u64;
            let read = self.input.by_ref().take(wanted).read_to_end(&mut self.partial);
            let read =
                read.map_err(|cause| Problem::reading(format!("line {}", line(&self.block, &self.partial)), cause))?;
            if read == 0 {
                break before;
            }
            // A carriage return at the very end may be half of a line end.
            let fresh = &self.partial[before..];
            match memchr::memrchr2(b'\n', b'\r', fresh.strip_suffix(b"\r").unwrap_or(fresh)) {
                Some(last) => break before + last + line_end(&fresh[last..]),
                None => limits::LINE_BYTES.check(self.partial.len())?,
            };
        };
        let bytes = &self.partial[..whole];
        let line_at = |at: usize| line(&self.block, &bytes[..at]);
        if let Some(at) = memchr::memchr(0, bytes) {
            let cause = "a zero byte; the file is damaged, or is neither UTF-8 text nor a format that reslink reads";
            return Err(Problem::line(line_at(at), cause));
        }
        let text = std::str::from_utf8(bytes).map_err(|error| Problem::not_utf8(line_at(error.valid_up_to())))?;
        self.block.push_str(text);
        self.partial.drain(..whole);
        Ok(whole > 0)
    }
}
