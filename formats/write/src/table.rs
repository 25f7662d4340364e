use reslink_common::spreadsheet::guard;
use reslink_common::{Cell, Table};

pub(crate) const ROWS_AT_ONCE: usize = 4096;

/// Numbers get the shortest text that reads back exactly.
pub fn table_csv(table: &Table) -> Vec<u8> {
    let header = [Vec::from_iter(table.columns.iter().map(|name| name.as_str().into()))];
    reslink_numerics::map([&header[..]].into_iter().chain(table.rows.chunks(ROWS_AT_ONCE)), lines).concat()
}

fn lines(rows: &[Vec<Cell>]) -> Vec<u8> {
    let (mut out, mut record) = (csv::Writer::from_writer(Vec::new()), csv::ByteRecord::new());
    let (mut count, mut number) = (itoa::Buffer::new(), zmij::Buffer::new());
    for row in rows {
        record.clear();
        for cell in row {
            match cell {
                Cell::Empty => record.push_field(b""),
                Cell::Flag(flag) => record.push_field(if *flag { b"true" } else { b"false" }),
                Cell::Count(value) => record.push_field(count.format(*value).as_bytes()),
                Cell::Number(value) => record.push_field(number.format(*value).as_bytes()),
                Cell::Text(text) => record.push_field(guard(text).as_bytes()),
            }
        }
        out.write_byte_record(&record).expect("every row of a table has one cell for each column");
    }
    out.into_inner().expect("memory takes any bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        let mut table = Table::new("t", &["name", "value"]);
        table.rows = vec![vec!["=1+1".into(), (-0.5).into()], vec!["a,\"b\"".into(), f64::NAN.into()]];
        assert_eq!(table_csv(&table), b"name,value\n'=1+1,-0.5\n\"a,\"\"b\"\"\",\n");
    }

    #[test]
    fn a_long_table_keeps_every_row_in_order() {
        let (mut table, rows) = (Table::new("t", &["row"]), 0..17 * ROWS_AT_ONCE + 1);
        table.rows = rows.clone().map(|row| vec![row.into()]).collect();
        let wanted = rows.fold("row\n".to_owned(), |text, row| text + &format!("{row}\n"));
        assert!(table_csv(&table) == wanted.as_bytes());
    }
}
