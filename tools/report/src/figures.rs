//! Numbers and tables for people.

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let separator =
        |position: usize| (position > 0 && (digits.len() - position).is_multiple_of(3)).then_some(',');
    digits
        .chars()
        .enumerate()
        .flat_map(|(position, digit)| separator(position).into_iter().chain([digit]))
        .collect()
}

/// Three significant digits, with `k` or `M` if it is large.
pub fn rounded(number: f64) -> String {
    let (scaled, unit) = match number {
        999_500.0.. => (number / 1e6, " M"),
        999.5.. => (number / 1e3, " k"),
        _ => (number, ""),
    };
    let places = (2.0 - (scaled * 1.0005).log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{scaled:.places$}{unit}")
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Rows in aligned columns. `alignment` has `<` or `>` for each column.
pub fn table(alignment: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(alignment.chars()).enumerate().map(|(column, (cell, side))| match side {
            '<' => format!("  {cell:<0$}", width(column)),
            _ => format!("  {cell:>0$}", width(column)),
        });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

#[test]
fn figures_read_naturally() {
    assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
    assert_eq!(
        [0.05, 48.23, 999.7, 190_114.0, 7_630_000.0].map(rounded),
        ["0.0500", "48.2", "1.00 k", "190 k", "7.63 M"]
    );
}
