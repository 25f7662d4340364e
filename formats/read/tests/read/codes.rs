//! Numbers and words that stand for a missing value.

use crate::{gaps, refused, series, table, wobble};

/// `x` has `code` in rows 5 and 9, and `y` in row 3.
fn coded(code: &str, usual: impl Fn(usize) -> f64) -> String {
    let cell = |row, rows: &[usize]| if rows.contains(&row) { code.to_owned() } else { usual(row).to_string() };
    table("x,y\n", 50, |row| format!("{},{}", cell(row, &[5, 9]), cell(row, &[3])))
}

#[test]
fn a_plain_code_is_a_gap_and_is_reported() {
    for code in ["-999", "9999", "-99.99", "999.9", "-32768", "1e20", "-9.99e8", "9.96921e36", "-999.25"] {
        let found = series(coded(code, |row| 15.0 + wobble(row)), "").unwrap();
        assert_eq!((gaps(&found, 0), gaps(&found, 1)), (vec![5, 9], vec![3]), "{code}");
        assert!(found.warnings[0].contains("3 times in x, y") && found.warnings[0].contains("--missing none"));
    }
    let rain = coded("-99", |row| 300.0 * wobble(row).max(0.0));
    assert_eq!(
        (gaps(&series(&rain, "").unwrap(), 0), gaps(&series(&rain, "--missing none").unwrap(), 0)),
        (vec![5, 9], vec![])
    );
    let both = coded("-999", |row| if row == 20 { -9999.0 } else { wobble(row) });
    assert_eq!(gaps(&series(both, "").unwrap(), 0), [5, 9, 20]);
}

#[test]
fn a_value_among_its_like_is_no_code() {
    type Values = fn(usize) -> f64;
    let cases: [(&str, Values); 5] = [
        ("99", |row| 50.0 + 45.0 * wobble(row)),
        ("-999", |row| 2000.0 * wobble(row)),
        ("32767", |row| 32_000.0 * wobble(row)),
        ("999", |_| 0.0),
        ("1000", wobble),
    ];
    for (code, usual) in cases {
        let found = series(coded(code, usual), "").unwrap();
        assert_eq!((gaps(&found, 0), found.warnings), (vec![], vec![]), "{code}");
    }
}

#[test]
fn any_code_can_be_given() {
    for code in ["-1", "0.125", "M", "***"] {
        assert_eq!(gaps(&series(coded(code, wobble), &format!("--missing {code} --missing 77")).unwrap(), 0), [5, 9]);
    }
    refused(series(coded("M", wobble), ""), &["line 7", "\"M\""]);
}
