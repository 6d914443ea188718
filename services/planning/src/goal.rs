//! What can be told from the wording of a goal, without a language model. It knows English only.

use assay_table::words;

use crate::outcome::{self, Term};
use crate::vocabulary::{self, Sense};

pub(crate) const FILLER: &str = "a an the of to for in on at is are was be been has have had it its we our us i my me do does \
    did will would can could what which who why how and or that this their each most likely";
/// What follows these describes the inputs, not the outcome.
pub(crate) const BEFORE_INPUTS: &str = "from using given based by with across per without except excluding ignoring";
/// Plurals that follow "which" without naming the rows.
const NOT_ROWS: &str = "factors features variables columns things drivers attributes reasons inputs characteristics \
    traits ones is has was does its this us as drives makes causes affects predicts explains matters influences";
const ROW_NOUNS: &str = "people customers clients users members subscribers patients employees students applicants \
    shoppers passengers guests buyers accounts orders loans transactions claims products machines stores visitors";
/// The noun after one of these is the row.
pub(crate) const BEFORE_ROW: &str = "each every per";
const MODIFIERS: &str = "new single individual given particular typical used";
const AUXILIARIES: &str = "will would does did can could should might";
/// `t` is what is left of "n't".
const NEGATIONS: &str = "not never t unlikely least";
/// A negation reaches this many meaningful words: "not going to churn".
const NEGATED_WORDS: usize = 2;

#[derive(Debug)]
pub(crate) struct Goal {
    pub text: String,
    pub words: Vec<String>,
    /// The words that may describe the outcome.
    pub terms: Vec<Term>,
    /// The known words and phrases among `terms`.
    pub senses: Vec<Sense>,
    /// The stems of those terms that carry meaning.
    pub outcome: Vec<String>,
    /// The stems that the goal uses only after a negation.
    pub negated: Vec<String>,
    /// A plural for the rows that the goal wants ranked.
    ranked_noun: Option<String>,
}

pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

/// Crude, but the same for a goal and a column's name: `churned`, `churning` and `churns` all give `churn`.
pub(crate) fn stem(word: &str) -> String {
    let cut = |word: &'_ str, endings: &[&str]| {
        let shorter = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= 3));
        shorter.unwrap_or(word).to_owned()
    };
    let singular = if word.ends_with("ss") { word.to_owned() } else { cut(word, &["ies", "s"]) };
    // A rating is no rate, and the "y" of "delay" stays in "delayed".
    if singular == "rating" || ["ay", "ey", "oy"].iter().any(|ending| singular.ends_with(ending)) {
        return singular;
    }
    let mut root = cut(&singular, &["ing", "ied", "ed", "al", "e", "y"]);
    if root.len() > 3 && ["ll", "pp", "tt", "nn", "rr"].iter().any(|ending| root.ends_with(ending)) {
        root.pop();
    }
    root
}

/// The stems of the words that carry meaning.
pub(crate) fn stems<'a>(words: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    words.into_iter().filter(|word| !lists(FILLER, word)).map(|word| stem(word)).collect()
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if noun == "person" => "people".to_owned(),
        Some(root) if !root.ends_with(['a', 'e', 'o', 'u']) => format!("{root}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|ending| noun.ends_with(ending)) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

pub(crate) fn without_modifiers(mut words: Vec<String>) -> Vec<String> {
    let mut previous = String::new();
    words.retain(|word| {
        let describes_row = lists(MODIFIERS, word) && (lists(BEFORE_ROW, &previous) || lists("a an", &previous));
        previous.clone_from(word);
        !describes_row
    });
    words
}

fn negated_stems(text: &str) -> Vec<String> {
    let (mut negated, mut affirmed) = (Vec::new(), Vec::new());
    for clause in text.split(['.', ',', ';', '?', '!']).map(words) {
        let mut reach = 0_usize;
        for (at, word) in clause.iter().enumerate() {
            // "Whether or not" and "at least" deny nothing.
            if lists(NEGATIONS, word) && !(at > 0 && lists("or at", &clause[at - 1])) {
                reach = NEGATED_WORDS;
            } else if lists("and but or", word) {
                reach = 0;
            } else if !lists(FILLER, word) {
                if reach > 0 { &mut negated } else { &mut affirmed }.push(stem(word));
                reach = reach.saturating_sub(1);
            }
        }
    }
    negated.retain(|stem| !affirmed.contains(stem));
    negated
}

impl Goal {
    pub fn read(text: &str) -> Self {
        let all = words(text);
        let is_plural = |word: &&String| (word.ends_with('s') && !word.ends_with("ss")) || *word == "people";
        let after_which = all.iter().position(|word| word == "which").map(|at| &all[at + 1..]);
        let ranked_noun = after_which
            .and_then(|rest| rest.iter().filter(|word| !lists("of our the my these", word)).take(2).find(is_plural))
            .filter(|noun| !lists(NOT_ROWS, noun))
            // "Which species is it?" asks for a class.
            .filter(|noun| !all.windows(2).any(|pair| pair[0] == **noun && lists("is does was", &pair[1])))
            .cloned();
        let terms = outcome::terms(text, ranked_noun.as_ref());
        let senses = vocabulary::senses(&terms.iter().map(|term| term.stem.clone()).collect::<Vec<_>>());
        let outcome = stems(terms.iter().map(|term| &term.word).filter(|word| !word.is_empty()));
        Self { text: text.to_owned(), words: all, terms, senses, outcome, negated: negated_stems(text), ranked_noun }
    }

    /// Whether any of these phrases occurs, as whole words.
    pub fn says(&self, phrases: &[&str]) -> bool {
        let spaced = format!(" {} ", self.words.join(" "));
        phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
    }

    pub fn ranks_rows(&self) -> bool {
        self.ranked_noun.is_some() || self.says(&["who", "whom", "which ones", "rank", "prioritise", "prioritize"])
    }

    pub fn row_noun(&self) -> String {
        let common = || self.words.iter().find(|word| lists(ROW_NOUNS, word));
        let singular = || self.words.iter().map(|word| plural(word)).find(|word| lists(ROW_NOUNS, word));
        let named = self.ranked_noun.as_ref().or_else(common).cloned();
        named.or_else(|| self.subject()).or_else(singular).unwrap_or_else(|| "rows".to_owned())
    }

    /// The plural of the noun in "will a flat fetch": it is sure only when just a verb follows it.
    fn subject(&self) -> Option<String> {
        self.text.split(['.', ',', ';', '?', '!']).map(words).map(without_modifiers).find_map(|clause| {
            let opens = |pair: &[String]| lists(AUXILIARIES, &pair[0]) && lists("a an each every", &pair[1]);
            let rest = &clause[clause.windows(2).position(opens)? + 2..];
            let ends = |word: &String| lists(FILLER, word) || lists(BEFORE_INPUTS, word) || word == "next";
            match rest.split(ends).next()? {
                [noun, _verb] => Some(plural(noun)),
                _ => None,
            }
        })
    }

    pub fn asks_for_amount(&self) -> bool {
        self.says(&["how much", "how many", "how long", "estimate", "amount", "number of", "sell for", "worth"])
    }

    pub fn asks_for_yes_or_no(&self) -> bool {
        self.ranks_rows() || self.says(&["whether", "likely", "risk", "chance", "probability"])
    }
}
