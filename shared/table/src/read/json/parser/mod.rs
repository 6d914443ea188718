//! A pull parser that can start anywhere in a file.
//!
//! `serde_json` rejects the `NaN` that Python writes and rounds long numbers; here a number stays as it is spelled.

mod string;

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use crate::read::spool::MAX_CELL_BYTES;
use crate::read::unusable;
use crate::{Error, Result};

pub(super) const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub offset: u64,
    pub line: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Null,
    Boolean,
    Number,
    Text,
}

/// Reads a file at an offset of its own, so that many can share it.
pub(super) struct At<'a>(&'a File, u64);

impl Read for At<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(buffer, self.1).inspect(|length| self.1 += *length as u64)
    }
}

pub(super) type Cursor<'a> = Parser<At<'a>>;

pub(super) struct Parser<R> {
    input: R,
    buffer: Vec<u8>,
    at: usize,
    end: usize,
    /// Of the buffer's start.
    offset: u64,
    line: u64,
    depth: usize,
    /// No entry of the innermost list or object has been started.
    fresh: bool,
    bytes: Vec<u8>,
    /// The last key or scalar.
    pub text: String,
    /// Where the record in hand starts.
    pub record_line: Option<u64>,
    /// Some text was not UTF-8, and was read as Windows-1252.
    pub legacy_text: bool,
    pub has_comments: bool,
}

impl<'a> Cursor<'a> {
    pub fn at(file: &'a File, start: Position, buffer_bytes: usize) -> Self {
        Self::new(At(file, start.offset), start, buffer_bytes)
    }
}

impl<R: Read> Parser<R> {
    pub fn new(input: R, Position { offset, line }: Position, buffer_bytes: usize) -> Self {
        let (at, end, depth, fresh, bytes, text, record_line, legacy_text, has_comments) = Default::default();
        let buffer = vec![0; buffer_bytes];
        Self { input, buffer, at, end, offset, line, depth, fresh, bytes, text, record_line, legacy_text, has_comments }
    }

    pub fn position(&self) -> Position {
        Position { offset: self.offset + self.at as u64, line: self.line }
    }

    fn byte(&mut self) -> Result<Option<u8>> {
        if self.at == self.end {
            self.offset += self.end as u64;
            (self.at, self.end) = (0, self.input.read(&mut self.buffer)?);
        }
        Ok(if self.at < self.end { Some(self.buffer[self.at]) } else { None })
    }

    /// The next byte that is not white space, a comment or a Markdown fence.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.byte()? {
                Some(b'\n') => self.line += 1,
                // The last is the separator of JSON text sequences.
                Some(b' ' | b'\t' | b'\r' | 0x1e) => {}
                Some(b'/' | b'#' | b'`') => {
                    self.comment()?;
                    continue;
                }
                other => return Ok(other),
            }
            self.at += 1;
        }
    }

    fn comment(&mut self) -> Result<()> {
        self.has_comments = true;
        let end: &[u8] = match (self.take()?, self.byte()?) {
            (Some(b'/'), Some(b'*')) => b"*/",
            (Some(b'/'), Some(b'/')) | (Some(b'`'), Some(b'`')) | (Some(b'#'), _) => b"\n",
            _ => return Err(self.fault("a value is expected")),
        };
        let mut last = [0; 2];
        while !last.ends_with(end) {
            match self.take()? {
                Some(byte) => last = [last[1], byte],
                None if end == b"\n" => break,
                None => return Err(self.fault("a comment has no end")),
            }
            self.line += u64::from(last[1] == b'\n');
        }
        Ok(())
    }

    pub fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == Some(byte);
        self.at += usize::from(found);
        Ok(found)
    }

    /// Steps into the list or object that [`Self::peek`] has shown.
    pub fn enter(&mut self) -> Result<()> {
        if self.peek()?.is_none_or(|byte| byte != b'[' && byte != b'{') {
            return Err(self.fault("a list or an object is expected"));
        }
        if self.depth == MAX_DEPTH {
            let line = self.line;
            return Err(unusable(format!("is nested more than {MAX_DEPTH} deep, on line {line}. Flatten it.")));
        }
        (self.at, self.depth, self.fresh) = (self.at + 1, self.depth + 1, true);
        Ok(())
    }

    /// False once the list has ended.
    pub fn next_element(&mut self) -> Result<bool> {
        self.next_before(b']')
    }

    /// Puts the next key in `text`; false once the object has ended.
    pub fn next_key(&mut self) -> Result<bool> {
        if !self.next_before(b'}')? {
            return Ok(false);
        }
        if !self.eat(b'"')? {
            return Err(self.fault("a key in double quotes is expected"));
        }
        self.string()?;
        if self.eat(b':')? { Ok(true) } else { Err(self.fault("a colon is expected")) }
    }

    /// A comma after the last entry is let through: it can mean nothing else.
    fn next_before(&mut self, close: u8) -> Result<bool> {
        let separated = std::mem::take(&mut self.fresh) || self.eat(b',')?;
        if self.eat(close)? {
            self.depth -= 1;
            Ok(false)
        } else if separated {
            Ok(true)
        } else {
            Err(self.fault(&format!("a comma or {} is expected", char::from(close))))
        }
    }

    /// Puts the value in `text`.
    pub fn scalar(&mut self) -> Result<Scalar> {
        if self.eat(b'"')? {
            return self.string().map(|()| Scalar::Text);
        }
        self.text.clear();
        while let Some(byte @ (b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'-' | b'.')) = self.byte()?
            && self.text.len() <= MAX_CELL_BYTES
        {
            self.text.push(char::from(byte));
            self.at += 1;
        }
        match self.text.as_str() {
            "null" | "NaN" => Ok(Scalar::Null),
            "true" | "false" => Ok(Scalar::Boolean),
            "Infinity" | "-Infinity" => {
                self.text = self.text.replace("Infinity", "inf");
                Ok(Scalar::Number)
            }
            text if text.ends_with(|last: char| last.is_ascii_digit()) && text.parse::<f64>().is_ok() => {
                Ok(Scalar::Number)
            }
            _ => Err(self.fault("a value is expected")),
        }
    }

    fn take(&mut self) -> Result<Option<u8>> {
        let byte = self.byte()?;
        self.at += usize::from(byte.is_some());
        Ok(byte)
    }

    pub fn skip(&mut self) -> Result<()> {
        let Some(open @ (b'[' | b'{')) = self.peek()? else { return self.scalar().map(drop) };
        self.enter()?;
        while if open == b'[' { self.next_element()? } else { self.next_key()? } {
            self.skip()?;
        }
        Ok(())
    }

    /// Appends the next value to `json`, without white space.
    pub fn copy(&mut self, json: &mut String) -> Result<()> {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        if let Some(open @ (b'[' | b'{')) = self.peek()? {
            self.enter()?;
            json.push(char::from(open));
            let empty = json.len();
            while if open == b'[' { self.next_element()? } else { self.next_key()? } {
                json.push_str(if json.len() > empty { "," } else { "" });
                if open == b'{' {
                    json.extend([&quoted(&self.text), ":"]);
                }
                self.copy(json)?;
            }
            json.push(if open == b'[' { ']' } else { '}' });
        } else if self.scalar()? == Scalar::Text {
            json.push_str(&quoted(&self.text));
        } else {
            json.push_str(&self.text);
        }
        if json.len() > MAX_CELL_BYTES { Err(self.too_long()) } else { Ok(()) }
    }

    fn too_long(&self) -> Error {
        let (most, line) = (MAX_CELL_BYTES >> 20, self.line);
        unusable(format!("has a text or a list of more than {most} MB in one cell, on line {line}. Shorten it."))
    }

    pub fn fault(&mut self, what: &str) -> Error {
        let start = self.record_line.filter(|start| *start != self.line);
        let record = start.map_or(String::new(), |start| format!(", in the record that starts on line {start}"));
        let line = self.line;
        unusable(match self.byte() {
            Ok(None) => format!("is JSON that is cut short on line {line}{record}. Export it again, or mend its end."),
            _ => format!("is not valid JSON: {what} on line {line}{record}. Mend or remove that part."),
        })
    }
}
