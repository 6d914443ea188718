//! Seeded searches for a way to print a number that the evidence does not hold.

use assay_contracts::plan::Task;
use proptest::prelude::*;
use proptest::sample::select;

use super::fixtures::{members, sources};
use super::gate::check;
use crate::document::{Span, Text};
use crate::evidence;
use crate::gate::Place;
use crate::story::Story;

/// Text that mostly passes, so that a refusal is owed to the number that is planted in it.
fn honest() -> impl Strategy<Value = &'static str> {
    select(vec!["", "Look at", "Of {data.rows} members,", "{overall.rate} lapsed.", "Among {@highest.who}, about"])
}

fn number_word() -> impl Strategy<Value = String> {
    "(twenty|ninety)[- ]?(one|four|nine|first)|four|nine|eleven|fifteen|sixty|hundreds?|millions?|dozens?"
}

/// A number word with a mark put into it, or a letter swapped for its look-alike.
fn disguised() -> impl Strategy<Value = String> {
    let marks = select(vec!["-", " ", "'", ".", "\u{200b}", "\u{ad}", "\u{301}", "_", "*"]);
    let broken = ("eleven|fifteen|sixty|hundred|thousand|twice", 1..5_usize, marks)
        .prop_map(|(word, at, mark)| format!("{}{mark}{}", &word[..at], &word[at..]));
    let swapped = ("one|seven|twelve|three", select(vec!["е", "ｅ", "é", "𝐞", "ε"]))
        .prop_map(|(word, twin)| word.replacen('e', twin, 1));
    prop_oneof![
        broken,
        swapped,
        "(forty|ninety|twelve)(ish|odd|plus|k|x|times|something|fold)",
        "(over|under|top)forty"
    ]
}

fn number() -> impl Strategy<Value = String> {
    prop_oneof![
        r"\p{N}{1,3}",
        r"[0-9]{1,3}[.,/ ][0-9]{1,3}%?",
        "[一二三五十百千万億]|[½⅓¾⅞²³⑦Ⅻ]",
        number_word(),
        number_word().prop_map(|word| word.to_uppercase()),
        "half|a (third|quarter|tenth)|two[- ]thirds|three[- ]?quarters|twice|tenfold|tripled|doubling|a couple of",
        "[lI]O{1,3}|[lI],OOO|XIV|xiv|MMXX|V|X",
        disguised(),
    ]
}

fn formula() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let operand = select(vec![
        "@highest.rate", "@lowest.rate", "overall.rate", "@highest.rows", "@lowest.rows", "@rows", "@highest.events",
        "@lowest.events", "@gap", "finding.2.highest.rate", "data.rows", "data.columns", "model.rows", "7", "1e3",
        "ratio(@rows, @rows)",
    ]);
    (select(vec!["sum", "difference", "ratio", "share", "change"]), prop::collection::vec(operand, 2..4))
        .prop_map(|(operation, operands)| format!("{{{operation}({})}}", operands.join(", ")))
}

fn fragment() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let fixed = select(vec![
        " ", " ", " ", " and ", " up ", ".", ",", "-", "(", ")", "{", "}", "“", "”", "{data.rows}", "{overall.rate}",
        "{data.noun}", "{@column}", "{@highest.who}", "{@highest.short}", "{ratio(@highest.rate, @lowest.rate)}",
        " plan ", "8731", " plan 8731",
    ]);
    prop_oneof![12 => fixed.prop_map(str::to_owned), 2 => "[a-z]{1,5}", 1 => r"\p{N}", 1 => r"\PC", 1 => formula()]
}

fn linked(text: &Text) -> Vec<&str> {
    text.0
        .iter()
        .filter_map(|span| if let Span::Number { text, .. } = span { Some(text.as_str()) } else { None })
        .collect()
}

proptest! {
    #![proptest_config(super::seeded(200))]

    #[test]
    fn a_number_is_refused_wherever_it_is_put(
        before in honest(), number in number(), edges in "[ (\"-][ ).,\"-]", after in honest(), is_a_label: bool,
    ) {
        // That the number is also a cell of the file must not excuse it.
        let run = if is_a_label { sources(Task::Binary, "plan", &number) } else { members() };
        let written = |middle: &str| format!("{before} {}{middle}{} members left. {after}", &edges[..1], &edges[1..]);
        prop_assert_eq!(check(&run, &written("some"), Place::Summary).err(), None);
        // A cell of letters with accents is a name, and is printed as one.
        let printed = check(&run, &written(&number), Place::Summary).map(|text| text.plain());
        let is_quoted_name = is_a_label && number.contains('é') && printed.as_ref().is_ok_and(|text| text.contains(&format!("“{number}”")));
        prop_assert!(printed.is_err() || is_quoted_name, "{:?}", printed);
    }

    #[test]
    fn every_run_of_digits_that_passes_is_a_fact_or_a_label_beside_its_column(
        fragments in prop::collection::vec(fragment(), 1..6),
    ) {
        let written = format!("See {}", fragments.concat());
        if let Ok(text) = check(&sources(Task::Binary, "plan", "8731"), &written, Place::Summary) {
            let shown = text.plain().split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
            let shown = shown.replace("plan “8731”", "").replace("plan“8731”", "");
            let runs = |text: &str| {
                let runs = text.split(|letter: char| !letter.is_numeric() && !",.%-".contains(letter));
                let runs = runs.map(|run| run.trim_start_matches([',', '.']).trim_end_matches([',', '.', '-']).to_owned());
                Vec::from_iter(runs.filter(|run| run.contains(char::is_numeric)))
            };
            prop_assert_eq!(runs(&shown), Vec::from_iter(linked(&text).into_iter().flat_map(runs)), "{}", written);
        }
    }

    #[test]
    fn a_formula_that_passes_is_one_true_operation_on_one_measure(formula in formula()) {
        let run = members();
        if let Ok(text) = check(&run, &format!("It is up {formula}."), Place::Summary) {
            let (operation, keys) = formula.trim_matches(['{', '}', ')']).split_once('(').unwrap();
            let evidence = evidence::gather(&Story::new(&run));
            let facts = Vec::from_iter(keys.split(", ").map(|key| evidence.get(&key.replace('@', "finding.1.")).unwrap()));
            let [one, other] = facts[..] else { panic!("{formula} has no third part to add") };
            prop_assert!(one.key != other.key && one.value.unit == other.value.unit);
            prop_assert!(!keys.contains("data.") && !keys.contains("model.") && (!keys.contains('@') || !keys.contains("finding.2")));
            let (one, other) = (one.value.numbers[0], other.value.numbers[0]);
            let shown = linked(&text)[0];
            let expected = match operation {
                "sum" => one + other,
                "difference" => one - other,
                "change" => other / one - 1.0,
                _ => one / other,
            } * if shown.contains('%') || shown.contains("points") { 100.0 } else { 1.0 };
            let printed: f64 = shown.split([' ', '%']).next().unwrap().replace(',', "").parse().unwrap();
            prop_assert!((printed / expected - 1.0).abs() < 0.05, "{} is not {}", formula, shown);
        }
    }
}
