//! Tells a slip of the hand from a different label that merely looks alike.

/// Longer text is prose, not a label.
const LONGEST: usize = 400;
/// Shorter words are often one letter from another real word.
const TELLING_WORD: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slip {
    /// Two letters swapped, or a letter doubled or undoubled. That seldom makes another real word.
    Mechanical,
    /// One character added, dropped or replaced, or one wrong character in several places (a stuck key, a scanner).
    Stray,
}

/// How `wrong` could be a mistyping of `right`. Both are keys, so case and spacing play no part.
pub(super) fn slip(wrong: &str, right: &str) -> Option<Slip> {
    if wrong == right || right.len() > LONGEST || wrong.len().abs_diff(right.len()) > right.len() / 2 + 1 {
        return None;
    }
    let found = edit(&Vec::from_iter(wrong.chars()), &Vec::from_iter(right.chars()))?;
    (!differs_in_meaning(wrong, right)).then_some(found)
}

/// A slip that shows without help from another column: in a real word, with every digit intact.
pub(super) fn slip_in_word(wrong: &str, right: &str) -> Option<Slip> {
    let found = slip(wrong, right)?;
    let letters: Vec<char> = right.chars().collect();
    let at = wrong.chars().zip(&letters).take_while(|(one, other)| one == *other).count();
    let (before, after) = (letters[..at].iter().rev(), letters[at..].iter());
    let word = before.take_while(|c| c.is_alphabetic()).count() + after.take_while(|c| c.is_alphabetic()).count();
    // In scripts without case, such as Chinese, one character is a whole word.
    let is_spelled = letters.iter().all(|c| !c.is_alphabetic() || c.is_lowercase());
    let is_long = word >= TELLING_WORD && (found == Slip::Mechanical || letters.len() > TELLING_WORD);
    (is_long && is_spelled && wrong.matches(char::is_numeric).eq(right.matches(char::is_numeric))).then_some(found)
}

fn edit(wrong: &[char], right: &[char]) -> Option<Slip> {
    let start = wrong.iter().zip(right).take_while(|(one, other)| one == other).count();
    let ends = wrong[start..].iter().rev().zip(right[start..].iter().rev());
    let end = ends.take_while(|(one, other)| one == other).count();
    match (&wrong[start..wrong.len() - end], &right[start..right.len() - end]) {
        _ if right.len() < 2 => None,
        ([a, b], [c, d]) if a == d && b == c => Some(Slip::Mechanical),
        // A prefix makes another word: typical, atypical.
        ([_], []) | ([], [_]) if start == 0 => None,
        ([letter], []) | ([], [letter]) if right[start - 1] == *letter => Some(Slip::Mechanical),
        ([_], []) | ([], [_]) => Some(Slip::Stray),
        (written, meant) if written.len() == meant.len() => {
            let strays: Vec<_> = written.iter().zip(meant).filter(|(one, other)| one != other).collect();
            let is_one_character = strays.iter().all(|(stray, _)| *stray == strays[0].0);
            (is_one_character && 2 * strays.len() <= right.len()).then_some(Slip::Stray)
        }
        _ => None,
    }
}

/// Another number, sign or grade: `room 12` and `room 13`, `aa` and `aa+`, `type i` and `type ii`, `xl` and `xxl`.
fn differs_in_meaning(one: &str, other: &str) -> bool {
    let wording = |text: &str| text.replace(|c: char| c.is_numeric() || "+-.,<>=".contains(c), "");
    let is_grade = |word: &str| {
        let word = word.to_lowercase();
        let is_size = word.starts_with('x') && ["s", "l"].contains(&word.trim_start_matches('x'));
        word.chars().all(char::is_alphabetic)
            && (word.chars().count() <= 1 || is_size || word.chars().all(|c| "ivx".contains(c)))
    };
    let [ones, others] = [one, other].map(|text| Vec::from_iter(text.split(|c: char| !c.is_alphanumeric())));
    let only_grades_differ = ones.iter().zip(&others).all(|(a, b)| a == b || (is_grade(a) && is_grade(b)));
    wording(one) == wording(other) || (ones.len() == others.len() && only_grades_differ)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_other_labels() {
        for (wrong, right) in [("glod", "gold"), ("shiped", "shipped"), ("b#n#n#", "banana"), ("4o721", "40721")] {
            assert!(slip(wrong, right).is_some(), "{wrong}");
        }
        let different = [
            ("type ii", "type i"),
            ("plan b", "plan a"),
            ("xxl", "xl"),
            ("room 13", "room 12"),
            ("aa+", "aa"),
            ("atypical", "typical"),
            ("south bay", "north bay"),
            ("f", "m"),
        ];
        for (one, other) in different {
            assert_eq!((slip(one, other), slip(other, one)), (None, None), "{one}");
        }
        assert_eq!([slip_in_word("iraq", "iran"), slip_in_word("red cap", "red car")], [None, None]);
    }
}
