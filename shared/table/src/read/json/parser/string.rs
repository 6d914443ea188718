//! Texts in quotes, with their escapes.

use std::io::Read;

use encoding_rs::WINDOWS_1252;

use super::{MAX_CELL_BYTES, Parser};
use crate::Result;

impl<R: Read> Parser<R> {
    /// From just after the opening quote.
    pub(super) fn string(&mut self) -> Result<()> {
        self.bytes.clear();
        // Half of a character beyond 16 bits waits here for its other half.
        let mut units = Vec::new();
        loop {
            let Some(byte) = self.byte()?.filter(|byte| *byte != b'\n') else {
                return Err(self.fault("a text has no closing quote"));
            };
            if self.bytes.len() + units.len() > MAX_CELL_BYTES {
                return Err(self.too_long());
            }
            let mut escaped = None;
            if byte == b'\\' {
                self.at += 1;
                match self.escape()? {
                    unit @ 0x80.. => {
                        units.push(unit);
                        continue;
                    }
                    ascii => escaped = Some(ascii as u8),
                }
            }
            if !units.is_empty() {
                self.bytes.extend(String::from_utf16_lossy(&std::mem::take(&mut units)).bytes());
            }
            if let Some(escaped) = escaped {
                self.bytes.push(escaped);
            } else if byte == b'"' {
                self.at += 1;
                break;
            } else {
                let start = self.at;
                while self.at < self.end && !matches!(self.buffer[self.at], b'"' | b'\\' | b'\n') {
                    self.at += 1;
                }
                self.bytes.extend_from_slice(&self.buffer[start..self.at]);
            }
        }
        self.text.clear();
        match str::from_utf8(&self.bytes) {
            Ok(text) => self.text.push_str(text),
            Err(_) => {
                self.legacy_text = true;
                self.text.push_str(&WINDOWS_1252.decode_without_bom_handling(&self.bytes).0);
            }
        }
        Ok(())
    }

    /// From just after the backslash.
    fn escape(&mut self) -> Result<u16> {
        let unit = match self.take()? {
            Some(byte @ (b'"' | b'\\' | b'/' | b'\'')) => Some(u32::from(byte)),
            Some(b'n') => Some(0x0a),
            Some(b'r') => Some(0x0d),
            Some(b't') => Some(0x09),
            Some(b'b') => Some(0x08),
            Some(b'f') => Some(0x0c),
            Some(b'u') => [self.take()?, self.take()?, self.take()?, self.take()?]
                .into_iter()
                .try_fold(0, |unit, digit| Some(unit * 16 + char::from(digit?).to_digit(16)?)),
            _ => None,
        };
        unit.map(|unit| unit as u16).ok_or_else(|| self.fault("a backslash starts no valid escape"))
    }
}
