//! The words of a goal that may name its outcome, as opposed to the rows, the inputs or the circumstances.

use assay_table::words;

use crate::goal::{BEFORE_INPUTS, BEFORE_ROW, FILLER, lists, stem, stems, without_modifiers};
use crate::policy;

/// What comes before these describes the inputs.
const AFTER_INPUTS: &str = "affect affects influence influences drive drives predict predicts explain explains \
    determine determines";
/// After a list of inputs, a clause that opens with one of these is about the outcome again.
const OPENINGS: &str = "predict estimate forecast classify tell find which who what why how can will is";
const RULING_OUT: &str = "ignore exclude use";
/// These say what to do, or how much, but not about what.
const NEUTRAL: &str = "predict predicting prediction estimate forecast classify classification detect identify find tell \
    know want need like understand explain model build determine whether if risk chance chances probability odds \
    likelihood level levels total number many much true actual expected future next soon again change changes trend \
    trends variation differences best highest lowest not going about get go make makes matter matters drive drives \
    where when there they them then so up down out rate rates analyse analyze look help please show rank spot flag \
    more less fewest high low fall rise drop ahead early overall average before after tomorrow today should might must factor factors \
    features variables drivers reasons predictors things important main key bring brings";
const PREPOSITIONS: &str = "among amongst for in at on during within before after when";
const UNITS: &str = "hour day week month quarter year";
const BEFORE_SUBJECT: &str = "will would does did is are was whether if";

/// A word of the goal. An empty one stands where words were dropped, so that no phrase spans the gap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Term {
    pub word: String,
    pub stem: String,
    /// In "the cost for smokers", the cost is the head, and the smokers are circumstance.
    pub is_head: bool,
}

impl Term {
    pub fn is_content(&self) -> bool {
        !self.word.is_empty()
            && !lists(FILLER, &self.word)
            && !lists(NEUTRAL, &self.word)
            && !lists(PREPOSITIONS, &self.word)
    }
}

pub(crate) fn terms(text: &str, ranked_noun: Option<&String>) -> Vec<Term> {
    let text = text.replace('’', "'").replace("n't", " not").replace("'s ", " ").replace(". ", ";");
    let mut terms = Vec::new();
    for sentence in text.split([';', '?', '!']) {
        let mut lists_inputs = false;
        for clause in sentence.split(", ").filter(|clause| !policy::is_about_acting(clause)) {
            let clause = without_modifiers(words(clause));
            let opens = clause.iter().find(|word| *word != "and").is_some_and(|word| lists(OPENINGS, word));
            if lists_inputs && !opens {
                continue;
            }
            let rules_out = |at: usize| {
                let orders = at == 0 || lists("not but and only please", &clause[at - 1]);
                (lists(RULING_OUT, &clause[at]) && orders && !clause[at..].iter().any(|word| word == "predict"))
                    || (clause[at] == "leave" && clause.get(at + 1).is_some_and(|word| word == "out"))
            };
            // "Miles per gallon" is one name.
            let turns = |at: &usize| (lists(BEFORE_INPUTS, &clause[*at]) && clause[*at] != "per") || rules_out(*at);
            let end = (0..clause.len()).find(turns).unwrap_or(clause.len());
            lists_inputs = end < clause.len();
            // In "using age predict the fee", the outcome follows the inputs.
            let resumes = clause[end..].iter().position(|word| lists("predict estimate forecast", word));
            for part in [&clause[..end], resumes.map_or(&[][..], |at| &clause[end + at..])] {
                let cut = part.iter().position(|word| lists(BEFORE_INPUTS, word) && word != "per");
                terms.extend(of_clause(&part[..cut.unwrap_or(part.len())], ranked_noun));
                terms.push(Term::default());
            }
        }
    }
    terms
}

fn of_clause(clause: &[String], ranked_noun: Option<&String>) -> Vec<Term> {
    let asks_effect = clause.iter().any(|word| lists("effect impact", word));
    // In "predict price and explain it", the first such verb is the one that counts.
    let turn = |word: &String| lists(AFTER_INPUTS, word) || (asks_effect && word == "on");
    let start = clause.iter().position(turn).filter(|at| {
        let joins = clause[..*at].last().is_some_and(|word| lists("and what", word))
            && clause[..*at].iter().any(|word| word == "and");
        !joins && !stems(&clause[at + 1..]).is_empty()
    });
    let word = |at: Option<usize>| at.and_then(|at| clause.get(at)).map_or("", String::as_str);
    let is_dated = clause.iter().any(|word| lists("next coming following last ahead this", word));
    let mut terms: Vec<Term> = Vec::new();
    let mut is_circumstance = false;
    for (at, own) in clause.iter().enumerate().skip(start.map_or(0, |at| at + 1)) {
        let (previous, next) = (word(at.checked_sub(1)), word(Some(at + 1)));
        let is_ranked = |word: &str| ranked_noun.is_some_and(|noun| noun == word);
        if is_ranked(own) || (lists(BEFORE_ROW, previous) && previous != "per") {
            terms.push(Term::default());
            continue;
        }
        is_circumstance |=
            (lists(PREPOSITIONS, own) || own == "per") && terms.iter().any(|term| term.is_head && term.is_content());
        is_circumstance &= own != "and";
        // "Will a student default?" is not about being a student.
        let is_subject =
            lists("a an this", previous) && lists(BEFORE_SUBJECT, word(at.checked_sub(2))) && !next.is_empty();
        let is_date = is_dated && lists(UNITS, own.trim_end_matches('s'));
        let is_head = !(is_circumstance || is_subject || is_date || is_ranked(next));
        terms.push(Term { word: own.clone(), stem: stem(own), is_head });
    }
    terms
}
