use crate::cell::number::Number;
use crate::limits;

/// What stands between the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Separator {
    Tab,
    Semicolon,
    Bar,
    Comma,
    /// Any run of spaces and tabs
    Space,
}

/// The cells of one record, which may span lines inside quotes.
pub(super) struct Record {
    pub cells: Vec<String>,
    /// With the line end.
    pub bytes: usize,
    pub lines: usize,
}

/// The length of the line end that `text` starts with.
pub(super) fn line_end(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

pub(super) fn count_lines(text: &[u8]) -> usize {
    (0..text.len()).filter(|&at| line_end(&text[at..]) == 1).count()
}

impl Separator {
    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }

    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Tab => "tabs",
            Self::Semicolon => "semicolons",
            Self::Bar => "bars",
            Self::Comma => "commas",
            Self::Space => "spaces",
        }
    }

    /// The first separator that splits most of `sample` cleanly. Commas and spaces come last, as cells hold them too.
    pub(super) fn detect(sample: &str) -> Self {
        const SAMPLE_BYTES: usize = 1 << 16;
        let sample = &sample[..sample.floor_char_boundary(SAMPLE_BYTES)];
        let splits = |separator: &Self| {
            let rows = separator.sample_rows(sample);
            let clean = |rows: &[Vec<String>]| {
                (2 * rows.iter().filter(|cells| cells.len() > 1 && !separator.splits_badly(cells)).count())
                    .cmp(&rows.len())
            };
            // Titles come first, so the later half is the table. The rest only breaks a tie.
            clean(&rows[rows.len() / 2..]).then_with(|| clean(&rows)).is_gt()
        };
        [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Space]
            .into_iter()
            .find(splits)
            .unwrap_or(Self::Comma)
    }

    fn sample_rows(self, mut sample: &str) -> Vec<Vec<String>> {
        const ROWS: usize = 200;
        let mut rows = Vec::new();
        while !sample.is_empty() && rows.len() < ROWS {
            let Some(record) = self.split(sample) else { break };
            if !sample.starts_with('#') && record.cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(record.cells);
            }
            sample = &sample[record.bytes..];
        }
        rows
    }

    /// Whether the cells show that this is only padding, or a decimal mark, beside the real separator.
    fn splits_badly(self, cells: &[String]) -> bool {
        let holds_numbers = |cell: &String| {
            let is_number = |word| Number::parse(word).is_some();
            cell.contains(' ') && !is_number(cell) && cell.split_whitespace().all(is_number)
        };
        let padding = cells[..cells.len() - 1].iter().all(|cell| cell.ends_with([',', ';']));
        let decimal_commas = self == Self::Comma && cells.len() > 2 && {
            let digits = |cell: &String| cell.contains(' ') && cell.starts_with(|c: char| c.is_ascii_digit());
            cells[1..cells.len() - 1].iter().all(digits)
        };
        let only_ends_lines = self != Self::Comma && cells[1..].iter().all(String::is_empty);
        padding || decimal_commas || only_ends_lines || cells.iter().any(holds_numbers)
    }

    /// The record that `text` starts with, or `None` if it ends inside quotes. Padding around cells is dropped.
    pub(super) fn split(self, text: &str) -> Option<Record> {
        let bytes = text.as_bytes();
        let separates = |byte: u8| byte == self.byte() || (self == Self::Space && byte == b'\t');
        let pads = |byte: u8| byte == b' ' || (byte == b'\t' && self != Self::Tab);
        let until = |from: usize, stop: &dyn Fn(u8) -> bool| {
            bytes[from..].iter().position(|&byte| stop(byte)).map_or(bytes.len(), |length| from + length)
        };
        let (mut cells, mut at, mut lines) = (Vec::new(), 0, 1);
        loop {
            at = until(at, &|byte| !pads(byte));
            let mut cell = String::new();
            let quoted = bytes.get(at) == Some(&b'"');
            while bytes.get(at) == Some(&b'"') {
                let close = at + 1 + memchr::memchr(b'"', &bytes[at + 1..])?;
                lines += count_lines(&bytes[at..close]);
                let doubled = bytes.get(close + 1) == Some(&b'"');
                cell.push_str(&text[at + 1..close + usize::from(doubled)]);
                at = close + 1;
            }
            let end = until(at, &|byte| separates(byte) || matches!(byte, b'\n' | b'\r'));
            cell.push_str(&text[at..end]);
            if (self != Self::Space || quoted || end > at) && cells.len() <= limits::LINE_CELLS.most {
                cells.push(crate::table::tidy(cell));
            }
            if !bytes.get(end).is_some_and(|&byte| separates(byte)) {
                return Some(Record { cells, bytes: end + line_end(&bytes[end..]), lines });
            }
            at = end + 1;
        }
    }
}
