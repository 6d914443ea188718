//! Counts how often each spelling occurs in a column.

use foldhash::HashMap;

/// Up to 16 bytes and their number, which compare without a call or a pointer to follow.
type Short = (u64, u64, u8);

#[derive(Default)]
pub(super) struct Spellings {
    /// Both lead to a place in `seen`.
    short: HashMap<Short, u32>,
    long: HashMap<Box<str>, u32>,
    seen: Vec<Spelling>,
    pub bytes: usize,
}

pub(super) struct Spelling {
    text: Box<str>,
    pub times: u64,
    /// Under the guess at the column's type.
    pub position: Option<f64>,
}

/// The two ends overlap, and so cover every byte.
#[inline(always)]
fn short(text: &str) -> Option<Short> {
    let bytes = text.as_bytes();
    let (first, last) = match bytes.len() {
        8..=16 => (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?)),
        4..=7 => (u32::from_le_bytes(*bytes.first_chunk()?).into(), u32::from_le_bytes(*bytes.last_chunk()?).into()),
        length @ 1..=3 => (u16::from_le_bytes([bytes[0], bytes[length / 2]]).into(), bytes[length - 1].into()),
        _ => return None,
    };
    Some((first, last, bytes.len() as u8))
}

impl Spellings {
    #[inline(always)]
    pub fn get_mut(&mut self, text: &str) -> Option<&mut Spelling> {
        let place = match short(text) {
            Some(key) => self.short.get(&key),
            None => self.long.get(text),
        };
        self.seen.get_mut(*place? as usize)
    }

    /// For a spelling that is new.
    pub fn add(&mut self, text: &str, position: Option<f64>) {
        let place = self.seen.len() as u32;
        match short(text) {
            Some(key) => self.short.insert(key, place),
            None => self.long.insert(text.into(), place),
        };
        self.seen.push(Spelling { text: text.into(), times: 1, position });
        self.bytes += text.len();
    }

    pub fn len(&self) -> usize {
        self.seen.len()
    }

    pub fn into_sorted(self) -> Vec<(Box<str>, u64)> {
        let mut counts: Vec<_> = self.seen.into_iter().map(|spelling| (spelling.text, spelling.times)).collect();
        counts.sort_unstable();
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_differ_in_any_byte_are_told_apart() {
        let mut spellings = Spellings::default();
        for length in 1..20 {
            for odd in 0..=length {
                let text: String = (0..length).map(|at| if at == odd { 'b' } else { 'a' }).collect();
                assert!(spellings.get_mut(&text).is_none(), "{text}");
                spellings.add(&text, None);
                assert_eq!(spellings.get_mut(&text).map(|found| &*found.text), Some(text.as_str()));
            }
        }
    }
}
