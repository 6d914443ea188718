//! Finds a text file's encoding, and streams it as UTF-8.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

const CHUNK_BYTES: u64 = 1 << 18;
/// Lines with bytes beyond ASCII are shown to the detector until it has seen this much.
const DETECTOR_BYTES: usize = 1 << 16;
/// With fewer such bytes than this, the detector cannot tell Latin code pages apart.
const TELLING_BYTES: usize = 64;

/// `head` is the start of the file.
pub(super) fn detect(path: &Path, head: &[u8]) -> io::Result<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Ok(encoding);
    }
    let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    if even.max(odd) * 8 > head.len() && even.min(odd) * 8 < even.max(odd) {
        return Ok(if odd > even { UTF_16LE } else { UTF_16BE });
    }
    let sample = lines_beyond_ascii(path)?;
    let (mut valid, mut invalid) = (0, 0);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    // Legacy text is seldom valid UTF-8 by chance, so this is UTF-8 with, at worst, a few damaged bytes.
    if valid >= invalid * 4 {
        return Ok(UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    let guess = detector.guess(None, Utf8Detection::Deny);
    let beyond_ascii = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let in_runs = sample.windows(3).any(|run| run.iter().all(|byte| !byte.is_ascii()));
    Ok(if beyond_ascii < TELLING_BYTES && guess.is_single_byte() && !in_runs { WINDOWS_1252 } else { guess })
}

/// The first accent may come on the last line, so this looks through the whole file if it must.
fn lines_beyond_ascii(path: &Path) -> io::Result<Vec<u8>> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let (mut file, mut sample, mut chunk) = (File::open(path)?, Vec::new(), Vec::new());
    while sample.len() < DETECTOR_BYTES {
        let ended = (&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0;
        let whole = if ended { chunk.len() } else { chunk.iter().rposition(is_break).map_or(chunk.len(), |at| at + 1) };
        if !chunk[..whole].is_ascii() {
            let lines = chunk[..whole].split_inclusive(is_break).filter(|line| !line.is_ascii());
            sample.extend(lines.flatten());
        }
        chunk.drain(..whole);
        if ended {
            break;
        }
    }
    Ok(sample)
}

pub(super) struct TextStream {
    file: File,
    decoder: Decoder,
    pub ended: bool,
    /// Some bytes were not valid in the encoding.
    pub damaged: bool,
}

impl TextStream {
    pub fn open(path: &Path, encoding: &'static Encoding) -> io::Result<Self> {
        Ok(Self { file: File::open(path)?, decoder: encoding.new_decoder(), ended: false, damaged: false })
    }

    /// Appends the next chunk of the file to `text`.
    pub fn extend(&mut self, text: &mut String) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.ended = ((&mut self.file).take(CHUNK_BYTES).read_to_end(&mut bytes)? as u64) < CHUNK_BYTES;
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).expect("a chunk is small"));
        self.damaged |= self.decoder.decode_to_string(&bytes, text, self.ended).2;
        Ok(())
    }
}
