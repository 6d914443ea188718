//! Decides, from measurements on the training rows, which columns give the target away. See docs/methods.md.

use assay_contracts::wording::thousands;
use serde::Deserialize;

// A column's error when it is used alone, as a share of the error with no column.
const COPY_OF_CLASS: f64 = 0.04;
const COPY_OF_NUMBER: f64 = 0.01;
const DOUBTFUL_FOR_CLASS: f64 = 0.25;
const DOUBTFUL_FOR_NUMBER: f64 = 0.05;
/// A strong column is doubtful only if no other comes near it.
const LEAD_OVER_NEXT: f64 = 4.0;
/// Fewer independent rows against a pattern than this, and it may be chance.
const ENOUGH_ROWS: f64 = 15.0;
/// The other classes' rows among filled (or empty) cells, as a share of what chance would put there.
const ONE_OUTCOME: f64 = 0.05;
// How much of the class such cells must cover. A gap often has an innocent cause, so it must cover more.
const FILLED_COVERAGE: f64 = 0.1;
const EMPTY_COVERAGE: f64 = 0.5;
const MATCHING_SUM: f64 = 0.95;

#[derive(Deserialize)]
pub struct Measurements {
    rows: u64,
    /// Fewer than `rows` when there are copies or repeated entities.
    independent_rows: u64,
    columns: Vec<Measured>,
    sum: Option<Sum>,
}

#[derive(Deserialize)]
struct Measured {
    column: String,
    /// Guessing the target from the column.
    lookup: Lookup,
    /// Guessing the column's few values from a numeric target.
    bands: Option<Lookup>,
    sides: Vec<Side>,
}

/// Cross-validated: rows wrong, or a sum of squares of ranks.
#[derive(Clone, Copy, Deserialize)]
struct Lookup {
    error: f64,
    baseline: f64,
}

/// The rows where a column is filled in, or those where it is empty, and their commonest class.
#[derive(Deserialize)]
struct Side {
    filled: bool,
    rows: u64,
    class: String,
    of_class: u64,
    class_rows: u64,
}

#[derive(Deserialize)]
struct Sum {
    columns: Vec<String>,
    matching: u64,
}

#[derive(Debug, PartialEq)]
pub struct Suspect {
    pub columns: Vec<String>,
    /// One sentence or more.
    pub seen: String,
    /// It shows only in the rows as they were before a model's recipe.
    pub before_recipe: bool,
}

enum Verdict {
    Proven(String),
    Doubtful(String),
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

impl Lookup {
    fn share(self) -> f64 {
        if self.baseline > 0.0 { self.error / self.baseline } else { 1.0 }
    }
}

/// The proven leaks, and the columns that only deserve a warning. No column is named twice.
pub fn suspects(measurements: &Measurements, target: &str, classes: bool) -> (Vec<Suspect>, Vec<Suspect>) {
    let gate = Gate { measurements, target, classes };
    let (mut proven, mut doubtful) = (Vec::from_iter(gate.parts()), Vec::new());
    let parts = proven.first().map(|parts| parts.columns.clone()).unwrap_or_default();
    for measured in measurements.columns.iter().filter(|measured| !parts.contains(&measured.column)) {
        let sides = measured.sides.iter().map(|side| gate.one_outcome(&measured.column, side));
        let verdicts = sides.chain([gate.copy(measured), gate.bands(measured)]).flatten();
        let columns = vec![measured.column.clone()];
        match verdicts.min_by_key(|verdict| matches!(verdict, Verdict::Doubtful(_))) {
            Some(Verdict::Proven(seen)) => proven.push(Suspect { columns, seen, before_recipe: false }),
            Some(Verdict::Doubtful(seen)) => doubtful.push(Suspect { columns, seen, before_recipe: false }),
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

struct Gate<'a> {
    measurements: &'a Measurements,
    target: &'a str,
    classes: bool,
}

impl Gate<'_> {
    fn is_enough(&self, rows: f64) -> bool {
        rows * self.measurements.independent_rows as f64 / self.measurements.rows as f64 >= ENOUGH_ROWS
    }

    fn of_all(&self, rows: u64) -> String {
        format!("{} of {} training rows", thousands(rows), thousands(self.measurements.rows))
    }

    fn parts(&self) -> Option<Suspect> {
        let Sum { columns, matching } = self.measurements.sum.as_ref()?;
        let (last, rest) = columns.split_last()?;
        let adds_up = *matching as f64 >= MATCHING_SUM * self.measurements.rows as f64;
        (adds_up && self.is_enough(*matching as f64)).then(|| Suspect {
            columns: columns.clone(),
            before_recipe: false,
            seen: format!(
                "{} is the sum or difference of {} and {last} in {}.",
                self.target,
                rest.join(", "),
                self.of_all(*matching)
            ),
        })
    }

    fn copy(&self, measured: &Measured) -> Option<Verdict> {
        let (Measured { column, lookup, .. }, target, rows) = (measured, self.target, self.measurements.rows);
        let (copy, doubtful, support, seen) = if self.classes {
            let right = self.of_all(rows - lookup.error as u64);
            (COPY_OF_CLASS, DOUBTFUL_FOR_CLASS, lookup.baseline, format!("{column} alone gives {target} in {right}."))
        } else {
            let rows_seen = thousands(rows);
            let seen = format!("{column} alone puts {rows_seen} training rows in almost the exact order of {target}.");
            (COPY_OF_NUMBER, DOUBTFUL_FOR_NUMBER, rows as f64 / 2.0, seen)
        };
        if lookup.share() <= copy {
            return Some(if self.is_enough(support) { Verdict::Proven(seen) } else { Verdict::Doubtful(seen) });
        }
        let mut others = self.measurements.columns.iter().filter(|other| other.column != *column);
        let stands_alone = others.all(|other| other.lookup.share().min(1.0) >= LEAD_OVER_NEXT * lookup.share());
        (lookup.share() <= doubtful && stands_alone && self.is_enough(support)).then_some(Verdict::Doubtful(seen))
    }

    fn bands(&self, measured: &Measured) -> Option<Verdict> {
        let bands = measured.bands.filter(|bands| bands.share() <= COPY_OF_CLASS && self.is_enough(bands.baseline))?;
        let right = self.of_all(self.measurements.rows - bands.error as u64);
        let (column, target) = (&measured.column, self.target);
        Some(Verdict::Proven(format!("{column}, or whether it is filled in, follows from {target} in {right}.")))
    }

    fn one_outcome(&self, column: &str, side: &Side) -> Option<Verdict> {
        let others_by_chance = side.rows as f64 * (1.0 - side.class_rows as f64 / self.measurements.rows as f64);
        if (side.rows - side.of_class) as f64 > ONE_OUTCOME * others_by_chance || !self.is_enough(others_by_chance) {
            return None;
        }
        let (state, coverage) = if side.filled { ("filled in", FILLED_COVERAGE) } else { ("empty", EMPTY_COVERAGE) };
        let seen = format!(
            "{} is \"{}\" in {} of the {} training rows where {column} is {state}, and in {} of the other {}.",
            self.target,
            side.class,
            thousands(side.of_class),
            thousands(side.rows),
            thousands(side.class_rows - side.of_class),
            thousands(self.measurements.rows - side.rows),
        );
        let covers = side.of_class as f64 >= coverage * side.class_rows as f64;
        Some(if covers { Verdict::Proven(seen) } else { Verdict::Doubtful(seen) })
    }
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
        let (proven, doubtful) = suspects(&serde_json::from_value(fields).unwrap(), "result", classes);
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
            let columns = json!([column("a", 2.0), column("b", 300.0)]);
            json!({"columns": columns, "sum": {"columns": ["a", "b"], "matching": matching}})
        };
        assert_eq!(check(false, measured(990)), [vec!["a", "b"], vec![]]);
        assert_eq!(check(false, measured(500)), [vec!["a"], vec![]]);
    }

    #[test]
    fn bands_of_a_numeric_target_are_a_leak() {
        let mut tier = column("tier", 60.0);
        tier["bands"] = json!({"error": 3, "baseline": 700});
        assert_eq!(check(false, json!({"columns": [tier]})), [vec!["tier"], vec![]]);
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
