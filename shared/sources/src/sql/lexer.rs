//! Splits SQL where the engines split it.
//!
//! The parser's own tokenizer disagrees with PostgreSQL about continued strings and Unicode spaces, and a function call
//! could hide in the difference. This one also never fails: what is malformed is the engine's to report.

use std::ops::Range;

use crate::Dialect;

const OPERATOR_BYTES: &[u8] = b"+-*/<>=~!@#%^&|`?";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A keyword or a bare name.
    Word,
    QuotedName,
    Text,
    Number,
    Operator,
    Punctuation,
    Comment,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    pub class: Class,
    /// A word in lower case, a name without its quotes, and anything else as written.
    pub text: String,
    pub span: Range<usize>,
}

impl Token {
    /// Whether it is this keyword, in lower case, or this sign.
    pub fn is(&self, text: &str) -> bool {
        self.class != Class::QuotedName && self.text == text
    }

    pub fn is_name(&self) -> bool {
        matches!(self.class, Class::Word | Class::QuotedName)
    }

    pub fn names(&self, name: &str) -> bool {
        self.is_name() && self.text.eq_ignore_ascii_case(name)
    }
}

pub(crate) fn tokens(sql: &str, dialect: Dialect) -> Vec<Token> {
    with_comments(sql, dialect).into_iter().filter(|token| token.class != Class::Comment).collect()
}

pub(crate) fn with_comments(sql: &str, dialect: Dialect) -> Vec<Token> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    loop {
        start += run(&sql.as_bytes()[start..], is_space);
        if start == sql.len() {
            return tokens;
        }
        let (class, length) = next(&sql.as_bytes()[start..], dialect == Dialect::Sqlite);
        let written = &sql[start..start + length];
        let text = match class {
            Class::Word => written.to_ascii_lowercase(),
            Class::QuotedName => unquoted(written),
            _ => written.to_owned(),
        };
        tokens.push(Token { class, text, span: start..start + length });
        start += length;
    }
}

/// The class and length of the token that `rest` starts with.
fn next(rest: &[u8], is_sqlite: bool) -> (Class, usize) {
    match rest {
        [b'-', b'-', ..] => (Class::Comment, run(rest, |byte| byte != b'\n' && (is_sqlite || byte != b'\r'))),
        [b'/', b'*', ..] => (Class::Comment, block_comment(rest, !is_sqlite)),
        [b'\'', ..] => (Class::Text, quoted(rest, false)),
        [b'e' | b'E', b'\'', ..] if !is_sqlite => (Class::Text, 1 + escaped_string(&rest[1..])),
        [b'"', ..] => (Class::QuotedName, quoted(rest, false)),
        [b'`', ..] if is_sqlite => (Class::QuotedName, quoted(rest, false)),
        [b'[', ..] if is_sqlite => (Class::QuotedName, (run(rest, |byte| byte != b']') + 1).min(rest.len())),
        [b'$', ..] if !is_sqlite => dollar_string(rest).map_or((Class::Punctuation, 1), |length| (Class::Text, length)),
        [b'0'..=b'9', ..] => (Class::Number, number(rest)),
        [first, ..] if is_letter(*first) => (Class::Word, run(rest, |byte| is_letter(byte) || byte == b'$')),
        [first, ..] if !is_sqlite && OPERATOR_BYTES.contains(first) => {
            let goes_on = |at: &usize| OPERATOR_BYTES.contains(&rest[*at]) && !starts_a_comment(&rest[*at..]);
            (Class::Operator, (0..rest.len()).take_while(goes_on).count())
        }
        _ => (Class::Punctuation, 1),
    }
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| belongs(**byte)).count()
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// Digits too, and every character beyond ASCII.
fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn starts_a_comment(rest: &[u8]) -> bool {
    rest.starts_with(b"--") || rest.starts_with(b"/*")
}

fn block_comment(rest: &[u8], nests: bool) -> usize {
    let (mut at, mut depth) = (2, 1);
    while at < rest.len() && depth > 0 {
        match rest[at..] {
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            [b'/', b'*', ..] if nests => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    at
}

/// Up to the quote that it opens with. A doubled one does not end it.
fn quoted(rest: &[u8], backslash_escapes: bool) -> usize {
    let (quote, mut at) = (rest[0], 1);
    while let Some(&byte) = rest.get(at) {
        if byte == quote && rest.get(at + 1) != Some(&quote) {
            return at + 1;
        }
        at += if byte == quote || (backslash_escapes && byte == b'\\') { 2 } else { 1 };
    }
    rest.len()
}

/// A string on a later line continues it, escapes and all.
fn escaped_string(rest: &[u8]) -> usize {
    let mut end = quoted(rest, true);
    loop {
        let mut at = end + run(&rest[end..], is_space);
        while rest[at..].starts_with(b"--") {
            at += next(&rest[at..], false).1;
            at += run(&rest[at..], is_space);
        }
        if rest.get(at) != Some(&b'\'') || !rest[end..at].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
            return end;
        }
        end = at + quoted(&rest[at..], true);
    }
}

fn dollar_string(rest: &[u8]) -> Option<usize> {
    let tag =
        rest.get(..run(&rest[1..], is_letter) + 2).filter(|tag| tag.ends_with(b"$") && !tag[1].is_ascii_digit())?;
    let body = rest[tag.len()..].windows(tag.len()).position(|window| window == tag);
    Some(body.map_or(rest.len(), |body| body + 2 * tag.len()))
}

fn number(rest: &[u8]) -> usize {
    let digits_from = |at: usize| at + run(&rest[at..], |byte| byte.is_ascii_digit());
    let whole = digits_from(0);
    let end = if rest.get(whole) == Some(&b'.') { digits_from(whole + 1) } else { whole };
    match rest[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_from(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(end + 2),
        _ => end,
    }
}

fn unquoted(written: &str) -> String {
    let (opening, inner) = written.split_at(1);
    let closing = if opening == "[" { "]" } else { opening };
    inner.strip_suffix(closing).unwrap_or(inner).replace(&closing.repeat(2), closing)
}
