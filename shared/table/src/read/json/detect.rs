//! Tells JSON, even damaged, from delimited text that starts with a bracket.

use std::sync::LazyLock;

use regex::Regex;

use super::parser::{Parser, Position};

/// `text` is the start of a file.
pub(in crate::read) fn is_json(text: &str) -> bool {
    static UNMISTAKABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([\[\s]*\{\s*("[^"\n]*"|'[^'\n]*')\s*:|\[\s*\[\s*["\[\d-]|[\[{]\s*\n)"#).expect("it is valid")
    });
    let mut parser = Parser::new(text.as_bytes(), Position { offset: 0, line: 1 }, 1 << 12);
    if !matches!(parser.peek(), Ok(Some(b'[' | b'{'))) {
        return false;
    }
    let start = &text[parser.position().offset as usize..];
    let parsed = parser.skip().is_ok();
    let rest = text.get(parser.position().offset as usize..).unwrap_or_default();
    if !parsed {
        return rest.is_empty() || UNMISTAKABLE.is_match(start);
    }
    if matches!(parser.peek(), Ok(None)) {
        return true;
    }
    let (same_line, below) = rest.split_once('\n').unwrap_or((rest, ""));
    let opens = |line: &str| line.trim_start_matches([' ', '\t', '\u{1e}']).starts_with(['[', '{']);
    match same_line.trim() {
        "" => {
            let lines: Vec<&str> = below.lines().filter(|line| !line.trim().is_empty()).take(5).collect();
            lines.first().is_none_or(|line| opens(line))
                || (UNMISTAKABLE.is_match(start) && (lines.len() == 1 || lines.iter().any(|line| opens(line))))
        }
        "," => opens(below),
        // Anything else on the line is the next cell, unless it is the next record.
        more => opens(more) || UNMISTAKABLE.is_match(more.trim_start_matches(',').trim_start()),
    }
}

/// A list at the top is one table, and so is an object with another after it.
pub(in crate::read) fn may_wrap_tables(text: &str) -> bool {
    let mut parser = Parser::new(text.as_bytes(), Position { offset: 0, line: 1 }, 1 << 12);
    matches!(parser.peek(), Ok(Some(b'{'))) && !(parser.skip().is_ok() && matches!(parser.peek(), Ok(Some(_))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_alone_does_not_make_json() {
        for text in ["[id],[name]\n1,a", "[1],[2]\n3,4", "{a},b\n1,2", "{\"a\":1},x\n", "[2024]\na,b\n1,2", "[\"a\"];b"]
        {
            assert!(!is_json(text), "{text}");
        }
        for text in ["[]", " [1, 2]", "[1,2]\n[3,4]", "{\"a\":1,,}", "{\"a\":1}\noops\n{}", "[{'a': 1}]", "[1, 2, "] {
            assert!(is_json(text), "{text}");
        }
    }
}
