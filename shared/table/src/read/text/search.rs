//! Finds where cells end. Most are too short for `memchr` to pay, so these test many bytes at once, inline.

pub(super) const BLOCK: usize = 64;

/// A bit for each byte that is the delimiter or a line end, the first byte lowest.
#[inline]
pub(super) fn stops_in(block: &[u8; BLOCK], delimiter: u8) -> u64 {
    // The compiler vectorises the tests, and each product gathers eight of them into its top byte.
    let mut flags = [0; BLOCK];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((*byte == delimiter) | (*byte == b'\n') | (*byte == b'\r'));
    }
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |stops, flags| stops << 8 | gather(flags))
}

/// The next `one`, `other`, or control character up to a carriage return; or the end.
#[inline]
pub(super) fn next_stop(bytes: &[u8], mut at: usize, one: u8, other: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The lowest high bit that this sets marks the first byte below `bound`.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    while let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) {
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = (equal(one) | equal(other) | below(word, b'\r' + 1)) & (ONES << 7);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|byte| **byte > b'\r' && **byte != one && **byte != other).count()
}
