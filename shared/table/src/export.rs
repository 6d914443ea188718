//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Plain numbers stay as they are.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let risky = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if risky && !cell.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{cell}").into() } else { cell.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_formula_can_start() {
        for cell in ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "-inf"] {
            assert_eq!(spreadsheet_safe(cell), format!("'{cell}"));
        }
        for cell in ["-12.5", "-1e-3", "a=b", ""] {
            assert_eq!(spreadsheet_safe(cell), cell);
        }
    }
}
