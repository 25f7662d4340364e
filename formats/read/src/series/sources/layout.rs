//! Finds the header and the first row of values among a table's titles, comments and units.

use crate::cell::number::Value;
use crate::error::Problem;
use crate::series::words;
use crate::table::{Row, usual};
use std::collections::HashSet;

pub(super) struct Layout {
    pub header: Option<Row>,
    /// The position in the head of the first row of values.
    pub body: usize,
    pub width: usize,
    /// The header is a row of whole numbers, which might be values.
    pub numeric_header: bool,
}

/// How a row fills the columns that hold numbers further down.
#[derive(Clone, Copy)]
struct Profile {
    numbers: usize,
    texts: usize,
}

impl Layout {
    /// `head` is the table's first rows. `spaced` tables have no empty cells, so a comment sign is not one.
    pub fn find(head: &[Row], has_header: Option<bool>, spaced: bool) -> Result<Self, Problem> {
        let rows: Vec<usize> = (0..head.len()).filter(|&at| head[at].filled() > 0).collect();
        let uncommented: Vec<&Row> = rows.iter().map(|&at| &head[at]).filter(|row| !row.is_comment()).collect();
        let later = &uncommented[uncommented.len() / 2..];
        let width = usual(later.iter().map(|row| row.cells.len()));
        let value = |row: &Row, column| Value::of(row.cell(column), None);
        let mut balance = vec![0_isize; width];
        for row in later {
            for (column, balance) in balance.iter_mut().enumerate().take(row.cells.len()) {
                let value = value(row, column);
                *balance += isize::from(value.is_number()) - isize::from(value == Value::Text);
            }
        }
        let profile = |row: &Row| {
            let numeric = (0..width.min(row.cells.len())).filter(|&column| balance[column] >= 0);
            let values: Vec<Value> = numeric.map(|column| value(row, column)).collect();
            let texts = values.iter().filter(|&&value| value == Value::Text).count();
            Profile { numbers: values.iter().filter(|value| value.is_number()).count(), texts }
        };
        let is_dated =
            |column| 2 * later.iter().filter(|row| value(row, column) == Value::Moment).count() > later.len();
        let has_date = |row: &Row| (0..width).any(|column| value(row, column) == Value::Moment && is_dated(column));
        // A list of events may have only dates and names.
        let has_numbers = balance.iter().any(|&balance| balance > 0);
        // A wide row may lack its last cell, which a trailing separator adds to the others.
        let is_values = |row: &Row| {
            let Profile { numbers, texts } = profile(row);
            !row.is_comment()
                && (numbers > 0 || (!has_numbers && row.filled() > 1 && has_date(row)))
                && texts == 0
                && row.cells.len() + usize::from(width > 2) >= width
        };
        let Some(first) = rows.iter().position(|&at| is_values(&head[at])) else {
            let cause = if rows.is_empty() { "the file is empty" } else { "there are no rows of numbers" };
            return Err(Problem::unsuitable(cause));
        };
        let (above, below) = rows.split_at(first);
        let used = later.iter().map(|row| row.width()).max().unwrap_or(0).min(width);

        // R leaves out the heading of its row names, which are text or a count.
        let has_row_names = later.iter().all(|row| value(row, 0) == Value::Text || row.cell(0).parse::<u64>().is_ok())
            && later.windows(2).all(|pair| pair[0].cell(0) != pair[1].cell(0));
        let heading = |&at: &usize| {
            let mut row = head[at].uncommented(spaced);
            if has_row_names && row.cells.len() + 1 == used && profile(&row).texts > 0 {
                row.cells.insert(0, String::new());
            }
            row
        };
        let spans = |row: &Row| 2 * row.filled() > used || (row.width() >= used && row.filled() > 0);
        let is_names = |at: &usize| {
            let row = heading(at);
            let Profile { numbers, texts } = profile(&row);
            // Prose splits at its spaces too, so there only a name for each column makes a header.
            spans(&row)
                && texts > numbers
                && !has_date(&row)
                && (row.width() == used || !(spaced || head[*at].is_comment()))
        };
        // Among lines of prose, one may have a word for each column by chance. Names stand last, or above their units.
        let is_prose = |&last: &usize| {
            let is_other = |&at: &usize| !head[at].uncommented(spaced).cells.iter().all(|cell| is_unit(cell));
            spaced && head[above[last]].is_comment() && above[last + 1..].iter().any(is_other)
        };
        let mut named = above.iter().rposition(is_names).filter(|last| !is_prose(last));
        let mut after = named.map(|last| {
            let units = above[last + 1..].iter().take_while(|&&at| head[at].cells.iter().all(|cell| is_unit(cell)));
            units.last().unwrap_or(&above[last]) + 1
        });
        while let Some(last) =
            named.filter(|&last| last > 0 && is_units(&head[above[last]]) && is_names(&above[last - 1]))
        {
            named = Some(last - 1);
        }
        // Such as `time,0.5,1.5` or `cell,1,2,3`.
        let partly_named = |at: &usize| {
            spans(&heading(at))
                && profile(&head[*at]).numbers > 0
                && head[*at].width() == used
                && (words::is_time(head[*at].cell(0)) || distinct_whole_numbers(&heading(at)).is_some())
        };
        if named.is_none() && above.last().is_some_and(|at| !head[*at].is_comment() && partly_named(at)) {
            (named, after) = (Some(first - 1), Some(below[0]));
        }
        // A row with one bad cell is values, and must be reported rather than skipped as a title.
        let spoilt = |at: &&usize| {
            !head[**at].is_comment()
                && head[**at].cells.len() == width
                && profile(&head[**at]).numbers > 0
                && spans(&head[**at])
        };
        let start = *above.iter().rev().take_while(spoilt).last().unwrap_or(&below[0]);

        let numbered = named.is_none() && has_header.is_none() && is_numbering(head, below);
        let (header, body) = match (has_header, named.zip(after)) {
            (Some(false), _) => (None, start),
            (_, Some((named, after))) => (Some(heading(&above[named])), after),
            (Some(true), None) => (Some(heading(&start)), start + 1),
            (None, None) if numbered => (Some(heading(&below[0])), below[0] + 1),
            (None, None) => (None, start),
        };
        Ok(Self { header, body, width, numeric_header: numbered })
    }
}

fn is_unit(cell: &str) -> bool {
    const UNITS: &str = "s ms sec min h Hz V mV uV µV μV A mA nA pA a.u. au AU % dF/F mm cm deg rad K °C";
    // The US Geological Survey gives each column's width and type, as `15s`.
    let is_type = cell.strip_suffix(['s', 'd', 'n']).is_some_and(|width| width.parse::<u8>().is_ok());
    is_type
        || cell.starts_with(['(', '['])
        || cell.bytes().all(|byte| byte == b'-')
        || UNITS.split(' ').any(|unit| unit == cell)
}

/// A row such as `s,mV,mV` or `[s],[V]` under the names.
fn is_units(row: &Row) -> bool {
    let distinct: HashSet<&String> = row.cells.iter().filter(|cell| !cell.is_empty()).collect();
    distinct.len() < row.filled() || distinct.iter().all(|cell| is_unit(cell))
}

/// The row's numbers, if they are all written as whole ones and none repeats.
fn distinct_whole_numbers(row: &Row) -> Option<Vec<u64>> {
    let numbers = row.cells.iter().filter(|cell| Value::of(cell, None).is_number());
    let numbers: Vec<u64> = numbers.map(|cell| cell.parse().ok()).collect::<Option<_>>()?;
    (numbers.iter().collect::<HashSet<_>>().len() == numbers.len()).then_some(numbers)
}

/// Whether the first of `rows` numbers the columns, as pandas' `0,1,2` and the numbers of gauges do, and is unlike the
/// values under it.
fn is_numbering(head: &[Row], rows: &[usize]) -> bool {
    /// To show a column's range.
    const FEWEST_VALUES: usize = 10;
    /// So many columns of fractions do not all start with different whole numbers by chance.
    const FEWEST_FRACTIONAL: usize = 4;
    let first = &head[rows[0]];
    let Some(numbers) = distinct_whole_numbers(first).filter(|numbers| numbers.len() > 1) else { return false };
    let labelled = first.cell(0).is_empty();
    // For each column under a number: whether that lies far outside its values, and whether most of those have fractions.
    let (mut outside, mut fractional, mut fractions, mut largest) = (0, 0, false, f64::NEG_INFINITY);
    let headed = (0..first.width()).filter(|&column| Value::of(first.cell(column), None).is_number());
    for (column, &number) in headed.zip(&numbers) {
        let cells = rows[1..].iter().map(|&at| head[at].cell(column));
        let values = Vec::from_iter(cells.filter_map(|cell| match Value::of(cell, None) {
            Value::Number(value) => Some((value, cell.contains(['.', ',']))),
            _ => None,
        }));
        let (least, most) =
            values.iter().fold((f64::MAX, f64::MIN), |(least, most), (value, _)| (least.min(*value), most.max(*value)));
        let with_fractions = values.iter().filter(|(_, has)| *has).count();
        outside += usize::from(
            values.len() >= FEWEST_VALUES && !(2.0 * least - most..=2.0 * most - least).contains(&(number as f64)),
        );
        fractional += usize::from(2 * with_fractions > values.len());
        (fractions, largest) = (fractions || with_fractions > 0, largest.max(most));
    }
    let counting = numbers[0] <= 1 && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let beyond = |number: &u64| *number as f64 > largest;
    if counting {
        fractions || labelled || numbers.iter().any(beyond)
    } else {
        (fractions && (labelled || numbers.iter().all(beyond)))
            || outside == numbers.len()
            || fractional >= FEWEST_FRACTIONAL
    }
}
