//! Columns that are lined up with spaces, whose cells may be empty or hold spaces themselves.

use super::Span;

const MIN_LINES: usize = 3;
const MAX_LINE_BYTES: usize = 4096;

/// Where each column but the first starts, if strips of spaces run down all of `lines`.
pub(super) fn column_starts(lines: &[&str]) -> Option<Vec<usize>> {
    if lines.len() < MIN_LINES || lines.iter().any(|line| line.len() > MAX_LINE_BYTES || line.contains('\t')) {
        return None;
    }
    let lines: Vec<Vec<bool>> = lines.iter().map(|line| line.chars().map(|c| c != ' ').collect()).collect();
    let inked = |line: &[bool], at: usize| line.get(at) == Some(&true);
    let length = lines.iter().map(Vec::len).max()?;
    let used: Vec<bool> = (0..length).map(|at| lines.iter().any(|line| inked(line, at))).collect();
    let mut starts = Vec::new();
    for at in (used.iter().position(|used| *used)? + 2..length).filter(|at| used[*at] && !used[at - 1]) {
        let end = at + used[at..].iter().take_while(|used| **used).count();
        let is_named = (at..end).any(|at| inked(&lines[0], at));
        let has_values = lines[1..].iter().any(|line| (at..end).any(|at| inked(line, at)));
        // One space between words that merely happen to line up, as a date and its time do, is no gap.
        if is_named && has_values {
            starts.push(at);
        }
    }
    let is_padded = |line: &&Vec<bool>| line.windows(3).any(|run| run == [false, false, true]);
    (!starts.is_empty() && lines.iter().filter(is_padded).count() * 2 > lines.len()).then_some(starts)
}

/// Cuts the line at `from`, and returns where it ends. A word goes whole to the column that holds its middle.
pub(super) fn cut(starts: &[usize], text: &str, from: usize, spans: &mut Vec<Span>) -> usize {
    let end = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[from..]).map_or(text.len(), |length| from + length);
    let line = &text[from..end];
    let mut gaps = line.chars().enumerate().filter(|(at, _)| starts.binary_search(&(at + 1)).is_ok());
    // A title or a remark runs across the gaps.
    if !line.trim().contains("  ") && gaps.any(|(_, character)| character != ' ') {
        spans.push((from as u32, end as u32));
        return end;
    }
    spans.resize(starts.len() + 1, (0, 0));
    let (mut at, mut position) = (from, 0);
    for word in line.split(' ') {
        let length = word.chars().count();
        if length > 0 {
            let span = &mut spans[starts.partition_point(|start| *start <= position + length / 2)];
            *span = (if span.1 == 0 { at as u32 } else { span.0 }, (at + word.len()) as u32);
        }
        at += word.len() + 1;
        position += length + 1;
    }
    end
}
