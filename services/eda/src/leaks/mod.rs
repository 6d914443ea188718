//! Decides, from the training rows, which columns give the target away. See docs/methods/gates.md.

mod measured;
mod rules;

use assay_contracts::modeling::Problem;

pub use measured::Measurements;
use rules::{Rules, Verdict};

#[derive(Debug, PartialEq)]
pub struct Suspect {
    pub columns: Vec<String>,
    /// One sentence or more.
    pub seen: String,
    /// It shows only in the rows as they were before a model's recipe.
    pub before_recipe: bool,
}

impl Suspect {
    pub fn merge(suspects: Vec<Self>) -> Option<Self> {
        suspects.into_iter().reduce(|mut all, next| {
            all.columns.extend(next.columns);
            all.seen = format!("{} {}", all.seen, next.seen);
            all.before_recipe |= next.before_recipe;
            all
        })
    }
}

/// The proven leaks, and the columns that only deserve a warning. No column is named twice.
pub fn suspects(measurements: &Measurements, problem: &Problem) -> (Vec<Suspect>, Vec<Suspect>) {
    let rules = Rules { measurements, problem };
    let suspect = |columns, seen| Suspect { columns, seen, before_recipe: false };
    let (mut proven, mut doubtful) =
        (Vec::from_iter(rules.parts().map(|(parts, seen)| suspect(parts, seen))), Vec::new());
    let parts = proven.first().map(|parts| parts.columns.clone()).unwrap_or_default();
    for measured in measurements.columns.iter().filter(|measured| !parts.contains(&measured.column)) {
        match rules.judge(measured) {
            Some(Verdict::Proven(seen)) => proven.push(suspect(vec![measured.column.clone()], seen)),
            Some(Verdict::Doubtful(seen)) => doubtful.push(suspect(vec![measured.column.clone()], seen)),
            None => {}
        }
    }
    (proven, doubtful)
}

/// Adds the suspects that a model's recipe hid. A column keeps the graver of its two verdicts.
pub fn add_hidden(proven: &mut Vec<Suspect>, doubtful: &mut Vec<Suspect>, before: (Vec<Suspect>, Vec<Suspect>)) {
    let unnamed = |mut suspect: Suspect, named: &[Suspect]| {
        suspect.columns.retain(|column| !named.iter().any(|other| other.columns.contains(column)));
        (!suspect.columns.is_empty()).then_some(suspect)
    };
    let hidden = |Suspect { columns, seen, .. }| Suspect {
        columns,
        seen: format!("Before the language model's cleaning, {seen}"),
        before_recipe: true,
    };
    for (found, all) in [(before.0, &mut *proven), (before.1, &mut *doubtful)] {
        let new: Vec<_> = found.into_iter().filter_map(|suspect| unnamed(hidden(suspect), all)).collect();
        all.extend(new);
    }
    *doubtful = doubtful.drain(..).filter_map(|suspect| unnamed(suspect, proven)).collect();
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn column(name: &str, error: f64) -> Value {
        json!({"column": name, "lookup": {"error": error, "baseline": 400}, "sides": []})
    }

    fn with_side(filled: bool, rows: u64, of_class: u64) -> Value {
        let mut measured = column("gappy", 400.0);
        measured["sides"] =
            json!([{"filled": filled, "rows": rows, "class": "lost", "of_class": of_class, "class_rows": 600}]);
        measured
    }

    /// The proven and the doubtful columns among a thousand rows.
    fn check(classes: bool, changes: Value) -> [Vec<String>; 2] {
        let mut fields = json!({"rows": 1000, "independent_rows": 1000});
        fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let mut problem = Problem { time: Some("day".into()), ..crate::hypothesis::tests::problem() };
        problem.classes.retain(|_| classes);
        let (proven, doubtful) = suspects(&serde_json::from_value(fields).unwrap(), &problem);
        [proven, doubtful].map(|found| found.into_iter().flat_map(|suspect| suspect.columns).collect())
    }

    #[test]
    fn a_near_copy_is_proven_and_a_strong_column_is_not() {
        let columns = json!([column("copy", 6.0), column("strong", 130.0), column("noise", 480.0)]);
        assert_eq!(check(true, json!({"columns": columns})), [vec!["copy"], vec![]]);
    }

    #[test]
    fn a_very_strong_column_is_doubtful_only_when_it_stands_alone() {
        let alone = json!({"columns": [column("first", 40.0), column("noise", 480.0)]});
        assert_eq!(check(true, alone), [vec![], vec!["first"]]);
        let with_peer = json!({"columns": [column("first", 40.0), column("second", 90.0)]});
        assert!(check(true, with_peer).concat().is_empty());
    }

    #[test]
    fn a_copy_among_few_entities_is_only_doubtful() {
        let measured = json!({"independent_rows": 20, "columns": [column("copy", 0.0)]});
        assert_eq!(check(true, measured), [vec![], vec!["copy"]]);
    }

    #[test]
    fn cells_filled_for_one_outcome_are_a_leak() {
        let verdict = |side| check(true, json!({"columns": [side]}));
        assert_eq!(verdict(with_side(true, 100, 99)), [vec!["gappy"], vec![]]);
        assert_eq!(verdict(with_side(false, 100, 100)), [vec![], vec!["gappy"]]);
        assert_eq!(verdict(with_side(false, 590, 590)), [vec!["gappy"], vec![]]);
        assert!(verdict(with_side(true, 100, 85)).concat().is_empty());
        assert!(verdict(with_side(true, 12, 12)).concat().is_empty());
    }

    #[test]
    fn parts_are_named_once_and_only_when_they_add_up() {
        let measured = |matching: u64| {
            let columns = json!([column("a", 0.2), column("b", 300.0)]);
            json!({"columns": columns, "formula": {"columns": ["a", "b"], "form": "product", "matching": matching, "rows": 1000}})
        };
        assert_eq!(check(false, measured(990)), [vec!["a", "b"], vec![]]);
        assert_eq!(check(false, measured(500)), [vec!["a"], vec![]]);
    }

    /// The verdict on a weak column with these further measurements, beside a weaker one.
    fn verdict(classes: bool, more: Value) -> &'static str {
        let mut measured = column("it", 300.0);
        measured.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        match check(classes, json!({"columns": [measured, column("noise", 480.0)]})).map(|found| found.len()) {
            [1, 0] => "proven",
            [0, 1] => "doubtful",
            _ => "clear",
        }
    }

    #[test]
    fn for_a_number_only_what_is_computed_from_it_is_proven() {
        let lookup = |error: f64| json!({"error": error, "baseline": 700});
        for (more, expected) in [
            (json!({"bands": {"lookup": lookup(3.0), "valley": 0.9}}), "proven"),
            (json!({"bands": {"lookup": lookup(0.0), "valley": 9}}), "doubtful"),
            (json!({"lookup": lookup(0.1)}), "proven"),
            (json!({"lookup": lookup(0.1), "column": "day"}), "doubtful"),
            (json!({"duration": {"since": "a", "matching": 990, "rows": 1000}, "column": "day"}), "proven"),
            (json!({"duration": {"since": "a", "matching": 700, "rows": 1000}}), "clear"),
            (json!({"lookup": lookup(4.0)}), "doubtful"),
            (json!({"equal": 0.97}), "proven"),
            (json!({"equal": 0.6}), "doubtful"),
            (json!({"shifted": 1e-6}), "proven"),
            (json!({"shifted": 0.2}), "clear"),
            (json!({"average": {"ratio": 0.2, "p_value": 1e-9}}), "proven"),
            (json!({"average": {"ratio": 0.4, "p_value": 0.03}}), "clear"),
            (json!({"total": 1}), "proven"),
            (json!({"counts_rows": true, "lookup": lookup(200.0)}), "doubtful"),
        ] {
            assert_eq!(verdict(false, more.clone()), expected, "{more}");
        }
    }

    #[test]
    fn marks_of_a_class_are_proven_only_when_they_give_it() {
        let mark = |rows: u64, all: u64| json!({"rows": rows, "class": "lost", "of_class": rows, "class_rows": all});
        for (more, expected) in [
            (json!({"words": mark(198, 200)}), "proven"),
            (json!({"words": mark(120, 200)}), "doubtful"),
            (json!({"mark": mark(120, 200)}), "doubtful"),
            (json!({"mark": mark(30, 200)}), "clear"),
            (json!({"floor": mark(100, 800), "strength": 0.2}), "doubtful"),
        ] {
            assert_eq!(verdict(true, more.clone()), expected, "{more}");
        }
        let flags = |rows| json!({"columns": [], "flags": {"columns": ["a", "b"], "mark": mark(rows, 100)}});
        assert_eq!(check(true, flags(98)), [vec!["a", "b"], vec![]]);
        assert!(check(true, flags(60)).concat().is_empty());
    }

    #[test]
    fn a_leak_that_a_recipe_blurred_is_still_proven() {
        let suspect = |name: &str| Suspect { columns: vec![name.into()], seen: String::new(), before_recipe: false };
        let (mut proven, mut doubtful) = (vec![suspect("plain")], vec![suspect("blurred")]);
        add_hidden(&mut proven, &mut doubtful, (vec![suspect("plain"), suspect("blurred")], vec![suspect("faint")]));
        let names = |found: &[Suspect]| found.iter().flat_map(|suspect| suspect.columns.clone()).collect::<Vec<_>>();
        assert_eq!([names(&proven), names(&doubtful)], [vec!["plain", "blurred"], vec!["faint"]]);
    }
}
