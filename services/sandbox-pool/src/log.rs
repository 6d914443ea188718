//! A job's log: streamed line by line, and kept as a head and a tail within the cap.

use std::collections::VecDeque;

const CUT: &str = "\n[... the log is cut here ...]\n";
const MAX_STREAMED_LINE: usize = 8192;

pub(crate) struct Log<F> {
    cap: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    overflowed: bool,
    /// How much of the head has been passed to `on_line`.
    streamed: usize,
    on_line: F,
}

impl<F: Fn(&str)> Log<F> {
    pub fn new(cap: usize, on_line: F) -> Self {
        Self { cap, head: Vec::new(), tail: VecDeque::new(), overflowed: false, streamed: 0, on_line }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (early, late) = bytes.split_at(bytes.len().min(self.cap - self.head.len()));
        self.head.extend(early);
        self.stream(!late.is_empty());
        if !late.is_empty() && !std::mem::replace(&mut self.overflowed, true) {
            (self.on_line)(CUT.trim());
        }
        self.tail.extend(late);
        self.tail.drain(..self.tail.len().saturating_sub(self.cap));
    }

    /// The text to store, which ends with `reason`.
    pub fn finish(mut self, reason: Option<&str>) -> String {
        self.stream(true);
        self.head.extend(&self.tail);
        let mut text = String::from_utf8_lossy(&self.head).into_owned();
        if let Some(reason) = reason {
            (self.on_line)(reason);
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.extend([reason, "\n"]);
        }
        if text.len() > self.cap {
            let half = self.cap.saturating_sub(CUT.len()) / 2;
            text.replace_range(text.floor_char_boundary(half)..text.ceil_char_boundary(text.len() - half), CUT);
        }
        text
    }

    fn stream(&mut self, to_the_end: bool) {
        for line in self.head[self.streamed..].split_inclusive(|&byte| byte == b'\n') {
            if to_the_end || line.ends_with(b"\n") || line.len() > MAX_STREAMED_LINE {
                (self.on_line)(String::from_utf8_lossy(line).trim_end_matches(['\n', '\r']));
                self.streamed += line.len();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn a_character_split_between_reads_is_streamed_whole() {
        let lines = RefCell::new(Vec::new());
        let mut log = Log::new(1024, |line: &str| lines.borrow_mut().push(line.to_owned()));
        "né\nlast".bytes().for_each(|byte| log.push(&[byte]));
        assert_eq!(log.finish(Some("why")), "né\nlast\nwhy\n");
        assert_eq!(*lines.borrow(), ["né", "last", "why"]);
    }

    #[test]
    fn any_log_keeps_both_ends_within_the_cap() {
        for filler in ["x".as_bytes(), "é".as_bytes(), b"\xff", b"\n"] {
            for repeats in [0, 300, 1015, 1024, 1500, 2048, 9000] {
                let mut log = Log::new(1024, |_: &str| {});
                [b"first", &filler.repeat(repeats)[..], b"last"].concat().chunks(77).for_each(|chunk| log.push(chunk));
                let text = log.finish(Some("why"));
                assert!(text.len() <= 1024 && text.starts_with("first") && text.ends_with("last\nwhy\n"), "{text}");
                assert_eq!(text.contains(CUT), repeats > 300, "{text}");
            }
        }
    }
}
