//! People's names, told from titles and common given names.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::lists;

const TITLES: &str = "Mr Mrs Ms Mx Miss Dr Prof Sir Dame Rev Herr Frau Mme Mlle Monsieur Madame Sr Sra Señor Señora";
/// The lowercase words after which two capitalised ones are a person, whatever they are.
const CUES: &str = "dear named called phoned emailed e-mailed met contacted regards sincerely attn signed \
    customer client patient caller";
const PARTICLES: &str = "van von der den de del da di dos du la le bin al";
/// After a given name, these make a place or a business.
const NOT_SURNAMES: &str = "Street St Road Rd Avenue Ave Park County City Heights Hills Beach Island Lake River Valley \
    Bay Falls Springs Airport Station Hospital University College School Hotel Center Centre Inc Ltd LLC Co Group";
/// Common in the larger languages, and seldom ordinary words.
const GIVEN_NAMES: &str = "aaron abdul adam ahmad ahmed aisha alan albert alejandro alessandro alex alexander \
    alexandra ali alice amanda amit amy ana andre andrea andreas andrew andy angela anil ann anna anne anthony antonio \
    arthur ashley barbara ben benjamin betty bob brandon brenda brian bruce bruno carl carlos carmen carol caroline \
    catherine charles charlotte chen chloe chris christian christina christine christopher claire claudia craig \
    cynthia dan daniel daniela dave david deborah deepak denise dennis diana diane diego dmitri donald donna dorothy \
    douglas edward elena elizabeth emily emma eric erik eva fatima felix fernando francesca francesco francisco frank \
    gabriel gary george giovanni giulia giuseppe greg gregory hannah hans harold harry hassan heather helen henry \
    hiroshi hugo ian ibrahim igor irina isabel isabella ivan jack jacob jacques james jane janet jason javier jean \
    jeff jeffrey jennifer jeremy jerry jessica jim joan joao joe john jonathan jorge jose josé joseph joshua joyce juan \
    judith julia julie justin karen karl kate katherine kathleen keith kelly ken kenji kenneth kevin kimberly klaus \
    kyle larry laura lauren li liam linda lisa luca lucas lucia lucy luis luke manuel marco margaret maria maría marie \
    mario mark marta martha martin mary matt matthew megan mehmet melissa michael michel michelle miguel mike ming \
    mohamed mohammed monica muhammad mustafa nancy natalia nathan nicholas nick nicolas nicole nina noah oliver olga \
    olivia omar pablo pamela patricia patrick paul paula pedro peter philip pierre pooja priya rachel rafael rahul raj \
    ralph raymond rebecca ricardo richard robert roberto roger ronald ruth ryan sam samantha samuel sandra sanjay sara \
    sarah scott sean sergei sergio sharon simon sofia sophia sophie stefan stephanie stephen steve steven susan \
    takashi teresa thomas tim timothy tina tom tony tyler valentina victor vincent walter wei william yuki yusuf zoe";
const LONGEST_WORDS: usize = 4;

fn is_given_name(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| GIVEN_NAMES.split_whitespace().collect());
    KNOWN.contains(word.to_lowercase().as_str())
}

/// `Voss`, `McKay` or `O'Neill`, but not `PDF`.
fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().any(char::is_lowercase)
}

/// Where each run of letters stands. A hyphen or an apostrophe before a capital joins two.
pub(super) fn word_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, letter) in text.char_indices().filter(|(_, character)| character.is_alphabetic()) {
        let joins = |gap: &str| gap.is_empty() || (["-", "'", "’"].contains(&gap) && letter.is_uppercase());
        match spans.last_mut() {
            Some(last) if joins(&text[last.end..at]) => last.end = at + letter.len_utf8(),
            _ => spans.push(at..at + letter.len_utf8()),
        }
    }
    spans
}

/// The whole cell is a name: `Maria Voss`, `VOSS, MARIA` or `Voss, Mrs. Tarn (Ode Okoro)`.
pub(super) fn is_full_name(cell: &str) -> bool {
    if cell.len() > 90 || !cell.starts_with(char::is_uppercase) || !cell.contains(' ') {
        return false;
    }
    let words = || cell.split([' ', '.', ',']).filter(|word| !word.is_empty());
    let given = cell.split_once(", ").map_or(cell, |(_, given)| given).split([' ', '.']).next().unwrap_or_default();
    lists(TITLES, given)
        || (words().count() <= LONGEST_WORDS
            && is_given_name(given)
            && words().all(|word| word.starts_with(char::is_uppercase) || lists(PARTICLES, word))
            && !words().any(|word| lists(NOT_SURNAMES, word)))
}

/// The names in a sentence. A title in capitals, such as a product's, is no sentence.
pub(super) fn in_prose(text: &str) -> Vec<Range<usize>> {
    let mut later_words = text.split(' ').skip(1);
    if !later_words.any(|word| word.starts_with(char::is_uppercase)) && !text.starts_with(char::is_uppercase) {
        return Vec::new();
    }
    let spans = word_spans(text);
    let word = |at: usize| &text[spans[at].clone()];
    let follows = |at: usize| {
        let abbreviated = word(at - 1).len() == 1 || lists(TITLES, word(at - 1));
        let gap = &text[spans[at - 1].end..spans[at].start];
        gap == " " || (abbreviated && (gap == ". " || gap == "."))
    };
    // The position after the last capitalised word of the name that starts at `first`.
    let end_of = |first: usize| {
        let fits = |at: &usize| word(*at).starts_with(char::is_uppercase) || lists(PARTICLES, word(*at));
        let run = (first + 1..spans.len()).take(LONGEST_WORDS - 1).take_while(|at| follows(*at) && fits(at));
        run.filter(|at| is_capitalised(word(*at))).last().unwrap_or(first) + 1
    };
    let is_sentence =
        (0..spans.len()).filter(|at| word(*at).starts_with(char::is_lowercase)).count() * 3 >= spans.len();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < spans.len() {
        if is_capitalised(word(at)) {
            let end = end_of(at);
            let cued = at > 0 && lists(CUES, &word(at - 1).to_lowercase());
            let is_name = match end - at {
                1 => cued && is_given_name(word(at)),
                _ => lists(TITLES, word(at)) || (is_sentence && (is_given_name(word(at)) || cued)),
            };
            if is_name && !(at..end).any(|at| lists(NOT_SURNAMES, word(at))) {
                found.push(spans[at].start..spans[end - 1].end);
                at = end;
                continue;
            }
        }
        at += 1;
    }
    found
}
