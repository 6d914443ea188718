//! Finds a text file's encoding.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::unusable;
use crate::Result;

/// The detector is shown up to this much of the lines that have bytes beyond ASCII,
const DETECTOR_BYTES: usize = 1 << 16;
/// from this much of the file.
const SEARCHED_BYTES: u64 = 8 << 20;
/// With fewer bytes beyond ASCII than this, the detector cannot tell Latin code pages apart,
const TELLING_BYTES: usize = 64;
/// and with fewer than this, not even scripts.
const SCRIPT_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Charset {
    Standard(&'static Encoding),
    /// The Encoding Standard leaves it out.
    Utf32 {
        big_endian: bool,
    },
}

impl Charset {
    pub const UTF_8: Self = Self::Standard(UTF_8);

    /// A byte order mark in `head` settles the order that a label leaves open.
    pub fn named(label: &str, head: &[u8]) -> Result<Self> {
        let plain = label.trim().to_lowercase().replace(['-', '_', ' '], "");
        let known = match plain.as_str() {
            "utf16" | "utf32" => {
                let default =
                    if plain == "utf16" { Self::Standard(UTF_16LE) } else { Self::Utf32 { big_endian: false } };
                return Ok(Self::of_head(head).filter(|found| *found != Self::UTF_8).unwrap_or(default));
            }
            "utf32le" | "utf32be" => return Ok(Self::Utf32 { big_endian: plain.ends_with("be") }),
            // What Python and Windows call them.
            "utf8sig" | "utf8bom" => "utf-8",
            "utf16le" => "utf-16le",
            "utf16be" => "utf-16be",
            "cp932" | "shiftjis" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            "macroman" => "macintosh",
            _ => label,
        };
        let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        find(known).or_else(|| find(&plain)).map(Self::Standard).ok_or_else(|| {
            unusable(format!(
                "cannot be read with --encoding {label:?}. Name one such as utf-8, utf-16, windows-1252, gbk or shift_jis."
            ))
        })
    }

    pub fn name(self) -> String {
        match self {
            Self::Standard(encoding) => encoding.name().to_lowercase(),
            Self::Utf32 { big_endian } => if big_endian { "utf-32be" } else { "utf-32le" }.to_owned(),
        }
    }

    /// What a byte order mark or the zero bytes show. None for an encoding that extends ASCII and has no mark.
    pub fn of_head(head: &[u8]) -> Option<Self> {
        for big_endian in [false, true] {
            let mut units = head.as_chunks().0.iter().map(|unit| utf32(*unit, big_endian));
            if units.next().flatten().is_some_and(|first| first != '\0') && units.all(|unit| unit.is_some()) {
                return Some(Self::Utf32 { big_endian });
            }
        }
        if let Some((encoding, _)) = Encoding::for_bom(head) {
            return Some(Self::Standard(encoding));
        }
        let count = |test: &dyn Fn(&[u8; 2]) -> bool| head.as_chunks().0.iter().filter(|unit| test(unit)).count();
        let line_feeds = memchr::memchr_iter(b'\n', head).count();
        [(UTF_16LE, 0, 1), (UTF_16BE, 1, 0)].into_iter().find_map(|(encoding, low, high)| {
            let (zeros, misplaced) = (count(&|unit| unit[high] == 0), count(&|unit| unit[low] == 0));
            // Chinese or Russian text has few zeros, but one beside each line feed.
            let wide_line_feeds = count(&|unit| unit[low] == b'\n' && unit[high] == 0);
            let by_lines = wide_line_feeds > 1 && wide_line_feeds * 2 > line_feeds && zeros > wide_line_feeds;
            ((zeros * 8 > head.len() && misplaced * 8 < zeros) || (by_lines && misplaced * 2 < zeros))
                .then_some(Self::Standard(encoding))
        })
    }
}

pub(super) fn utf32(unit: [u8; 4], big_endian: bool) -> Option<char> {
    char::from_u32(if big_endian { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) })
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Guess {
    pub charset: Charset,
    /// An uncommon encoding was chosen on a few bytes.
    pub doubtful: bool,
}

/// The file is ASCII up to `offset`.
pub(super) fn guess_from(path: &Path, offset: u64) -> io::Result<Guess> {
    let (mut file, mut bytes, mut sample) = (File::open(path)?, Vec::new(), Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.take(SEARCHED_BYTES).read_to_end(&mut bytes)?;
    let mut rest = &bytes[..];
    while sample.len() < DETECTOR_BYTES && !rest.is_ascii() {
        let first = Encoding::ascii_valid_up_to(rest);
        let start = memchr::memrchr2(b'\n', b'\r', &rest[..first]).unwrap_or(0).max(first.saturating_sub(256));
        let length = memchr::memchr2(b'\n', b'\r', &rest[first..]).unwrap_or(rest.len() - first);
        let end = first + length.min(DETECTOR_BYTES);
        sample.extend_from_slice(&rest[start..end]);
        sample.push(b'\n');
        rest = &rest[end..];
    }
    let beyond_ascii = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let encoding = guess(&sample, beyond_ascii);
    let doubtful = beyond_ascii < SCRIPT_BYTES && ![UTF_8, WINDOWS_1252].contains(&encoding);
    Ok(Guess { charset: Charset::Standard(encoding), doubtful })
}

fn guess(sample: &[u8], beyond_ascii: usize) -> &'static Encoding {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    // Legacy text is seldom valid UTF-8 by chance, so this is UTF-8 with, at worst, a few damaged bytes.
    if valid >= invalid * 4 || (valid > invalid && valid >= 8) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let detected = detector.guess(None, Utf8Detection::Deny);
    // A column that repeats one word shows no more than the word does.
    let words = sample.split(|byte| byte.is_ascii() && *byte < b'@').filter(|word| !word.is_ascii());
    let words: std::collections::BTreeSet<&[u8]> = words.collect();
    let telling = words.iter().copied().flatten().filter(|byte| !byte.is_ascii()).count().min(beyond_ascii);
    if telling < SCRIPT_BYTES {
        if is_everyday(sample, |lead, trail| matches!((lead, trail), (0x81..=0x98, 0x40..=0x7e | 0x80..=0xfc))) {
            return SHIFT_JIS;
        }
        if is_everyday(sample, |lead, trail| matches!((lead, trail), (0xa1..=0xa3 | 0xb0..=0xd7, 0xa1..=0xfe))) {
            return GBK;
        }
    }
    let in_runs = sample.windows(3).any(|run| run.iter().all(|byte| !byte.is_ascii()));
    let western = !in_runs && (telling < SCRIPT_BYTES || detected.is_single_byte()) && reads_as_western(sample);
    if telling < TELLING_BYTES && western { WINDOWS_1252 } else { detected }
}

/// Whether all that is not ASCII is pairs of bytes that `is_common` accepts, mostly away from Latin letters.
fn is_everyday(sample: &[u8], is_common: fn(u8, u8) -> bool) -> bool {
    let (mut at, mut pairs, mut in_words, mut after_letter) = (0, 0, 0, false);
    while let Some(&byte) = sample.get(at) {
        if byte.is_ascii() {
            (at, after_letter) = (at + 1, byte.is_ascii_alphabetic());
        } else if sample.get(at + 1).is_some_and(|trail| is_common(byte, *trail)) {
            at += 2;
            pairs += 1;
            in_words += usize::from(after_letter || sample.get(at).is_some_and(u8::is_ascii_alphabetic));
            after_letter = false;
        } else {
            return false;
        }
    }
    in_words * 2 <= pairs
}

/// Not if a byte is unassigned in Windows-1252, or a sign such as `³` stands inside a word, as Polish `ł` would.
fn reads_as_western(sample: &[u8]) -> bool {
    let is_sign_in_word = |run: &[u8]| {
        matches!(run[1], 0xa3 | 0xa5 | 0xb1 | 0xb3 | 0xb6 | 0xb9 | 0xbc | 0xbe | 0xbf)
            && run[0].is_ascii_lowercase()
            && run[2].is_ascii_lowercase()
    };
    !sample.iter().any(|byte| matches!(byte, 0x81 | 0x8d | 0x8f | 0x90 | 0x9d))
        && !sample.windows(3).any(is_sign_in_word)
}
