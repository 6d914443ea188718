//! Each way in which a column can give the target away, and how sure that is.

use assay_contracts::modeling::Problem;
use assay_contracts::wording::thousands;

use super::measured::{Duration, Form, Mark, Measured, Measurements, Side};

// A column's error when it is used alone, as a share of the error with no column: a copy whatever the other columns
// do, a copy if they are all far weaker, and doubtful if it leads them.
const FOR_CLASS: [f64; 3] = [0.02, 0.04, 0.25];
const FOR_NUMBER: [f64; 3] = [0.001, 0.01, 0.12];
const FAR_WEAKER_FROM: f64 = 0.4;
/// Columns whose error is within this multiple of the least are the leaders.
const LEAD_OVER_NEXT: f64 = 4.0;
/// With more suspects of one kind than this, the target is simply easy to tell.
const MOST_LEADERS: usize = 2;
/// Fewer independent rows against a pattern than this, and it may be chance.
const ENOUGH_ROWS: f64 = 15.0;
/// The other classes' rows among some rows, as a share of what chance would put there.
const ONE_OUTCOME: f64 = 0.05;
const NEARLY_ONE_OUTCOME: f64 = 0.1;
// How much of the class such rows must cover. A gap often has an innocent cause, so it must cover more.
const FILLED_COVERAGE: f64 = 0.1;
const EMPTY_COVERAGE: f64 = 0.5;
const MARK_COVERAGE: f64 = 0.4;
const RARE_CLASS: f64 = 0.25;
const AMONG_STRONGEST: f64 = 0.75;
const MATCHING: f64 = 0.95;
const MOSTLY_EQUAL: f64 = 0.5;
const TILES_UP_TO: f64 = 2.0;
const TELLING_COUNTER: f64 = 0.5;
const EXACT_SHIFT: f64 = 1e-3;
const OWN_AVERAGE: f64 = 0.5;
const BEYOND_CHANCE: f64 = 1e-4;

pub enum Verdict {
    Proven(String),
    Doubtful(String),
}

impl Verdict {
    fn new(proven: bool, seen: String) -> Self {
        if proven { Self::Proven(seen) } else { Self::Doubtful(seen) }
    }
}

pub struct Rules<'a> {
    pub measurements: &'a Measurements,
    pub problem: &'a Problem,
}

impl Rules<'_> {
    /// Columns that give the target together, and what was seen.
    pub fn parts(&self) -> Option<(Vec<String>, String)> {
        let (target, all) = (&self.problem.target, self.measurements.rows);
        if let Some(flags) = &self.measurements.flags {
            let is_rare = (flags.mark.class_rows as f64) < RARE_CLASS * all as f64;
            let seen = self.counts(&flags.mark, &format!("any of {} is set", flags.columns.join(", ")));
            let gives = flags.mark.error_share(all) <= 1.0 - MATCHING && self.is_enough(flags.mark.of_class as f64);
            return (is_rare && gives).then(|| (flags.columns.clone(), seen));
        }
        let formula = self.measurements.formula.as_ref()?;
        let (last, rest) = formula.columns.split_last()?;
        let form = match formula.form {
            Form::Sum => "the sum or difference",
            Form::WeightedSum => "a weighted sum",
            Form::Product => "a product or ratio",
        };
        let seen =
            format!("{target} is {form} of {} and {last} in {}.", rest.join(", "), self.of_all(formula.matching));
        let matches = formula.matching as f64 >= MATCHING * formula.rows as f64;
        (matches && self.is_enough(formula.matching as f64)).then(|| (formula.columns.clone(), seen))
    }

    /// The gravest verdict on one column. A trend lets the time column give the target honestly, so it is only ever
    /// doubtful, unless the target is computed from it.
    pub fn judge(&self, measured: &Measured) -> Option<Verdict> {
        if let Some(seen) = self.ends_duration(measured) {
            return Some(Verdict::Proven(seen));
        }
        let sides = measured.sides.iter().map(|side| self.one_outcome(&measured.column, side));
        let rules =
            [Self::counter, Self::computed, Self::copy, Self::bands, Self::words, Self::mark, Self::accumulates];
        let verdicts = sides.chain(rules.map(|rule| rule(self, measured))).flatten();
        match verdicts.min_by_key(|verdict| matches!(verdict, Verdict::Doubtful(_)))? {
            Verdict::Proven(seen) if self.problem.time.as_ref() == Some(&measured.column) => {
                Some(Verdict::Doubtful(seen))
            }
            verdict => Some(verdict),
        }
    }

    fn is_enough(&self, rows: f64) -> bool {
        rows * self.measurements.independent_rows as f64 / self.measurements.rows as f64 >= ENOUGH_ROWS
    }

    fn of_all(&self, rows: u64) -> String {
        format!("{} of {} training rows", thousands(rows), thousands(self.measurements.rows))
    }

    fn counts(&self, mark: &Mark, condition: &str) -> String {
        format!(
            "{} is \"{}\" in {} of the {} training rows where {condition}, and in {} of the other {}.",
            self.problem.target,
            mark.class,
            thousands(mark.of_class),
            thousands(mark.rows),
            thousands(mark.class_rows - mark.of_class),
            thousands(self.measurements.rows - mark.rows),
        )
    }

    fn is_pure(&self, mark: &Mark, strays: f64) -> bool {
        let others_by_chance = mark.rows as f64 * (1.0 - mark.class_rows as f64 / self.measurements.rows as f64);
        (mark.rows - mark.of_class) as f64 <= strays * others_by_chance && self.is_enough(others_by_chance)
    }

    fn copy(&self, measured: &Measured) -> Option<Verdict> {
        let (Measured { column, lookup, .. }, target) = (measured, &self.problem.target);
        let (rows, share, classes) = (self.measurements.rows, lookup.share(), !self.problem.classes.is_empty());
        let ([exact, near, doubtful], support, seen) = if classes {
            let right = self.of_all(rows - lookup.error as u64);
            (FOR_CLASS, lookup.baseline, format!("{column} alone gives {target} in {right}."))
        } else {
            let order = if share <= FOR_NUMBER[1] { "almost the exact order" } else { "much the order" };
            let seen = format!("{column} alone puts {} training rows in {order} of {target}.", thousands(rows));
            (FOR_NUMBER, rows as f64 / 2.0, seen)
        };
        let shares = || self.measurements.columns.iter().map(|other| other.lookup.share().min(1.0));
        if share <= near {
            // A good instrument follows a number this closely, so there only an exact order is proof.
            let is_alone = classes && shares().all(|other| other <= near || other >= FAR_WEAKER_FROM);
            return Some(Verdict::new((share <= exact || is_alone) && self.is_enough(support), seen));
        }
        let leaders = shares().filter(|other| *other < LEAD_OVER_NEXT * share).count();
        let leads = leaders == 1 || leaders <= MOST_LEADERS && shares().count() >= 3 * leaders;
        (share <= doubtful && leads && self.is_enough(support)).then_some(Verdict::Doubtful(seen))
    }

    /// The earlier date is known in time, so it stays.
    fn ends_duration(&self, measured: &Measured) -> Option<String> {
        let Duration { since, matching, rows } = measured.duration.as_ref()?;
        let (column, target) = (&measured.column, &self.problem.target);
        let seen = format!("{target} is the time from {since} to {column} in {}.", self.of_all(*matching));
        (*matching as f64 >= MATCHING * *rows as f64 && self.is_enough(*matching as f64)).then_some(seen)
    }

    fn counter(&self, measured: &Measured) -> Option<Verdict> {
        let (column, target, share) = (&measured.column, &self.problem.target, measured.lookup.share());
        let seen = format!("{column} only counts the rows, and the file is in the order of {target}, or close to it.");
        let is_sorted = matches!(self.copy(measured), Some(Verdict::Proven(_)));
        (measured.counts_rows && share <= TELLING_COUNTER).then(|| Verdict::new(is_sorted, seen))
    }

    fn computed(&self, measured: &Measured) -> Option<Verdict> {
        let (column, target) = (&measured.column, &self.problem.target);
        let seen = if measured.equal.is_some_and(|equal| equal >= MOSTLY_EQUAL) {
            // A list price is often the price paid, and last month's figure often this month's.
            let is_copy = measured.equal >= Some(MATCHING);
            return Some(Verdict::new(is_copy, format!("{column} equals {target} in most training rows.")));
        } else if measured.shifted.is_some_and(|left| left <= EXACT_SHIFT) {
            format!("{column} is computed from {target} in neighbouring rows, including the row's own or later ones.")
        } else if measured.average.is_some_and(|own| own.ratio <= OWN_AVERAGE && own.p_value <= BEYOND_CHANCE) {
            format!("{column} is the average of {target} over a group of rows that includes the row itself.")
        } else if measured.total >= MATCHING {
            format!("{column} is the total of {target} over the row's own entity or moment, the row included.")
        } else {
            return None;
        };
        Some(Verdict::Proven(seen))
    }

    fn bands(&self, measured: &Measured) -> Option<Verdict> {
        let bands = measured.bands?;
        let right = self.of_all(self.measurements.rows - bands.lookup.error as u64);
        let (column, target) = (&measured.column, &self.problem.target);
        let seen = format!("{column}, or whether it is filled in, follows from {target} in {right}.");
        let follows = bands.lookup.share() <= FOR_CLASS[1] && self.is_enough(bands.lookup.baseline);
        follows.then(|| Verdict::new(bands.valley <= TILES_UP_TO, seen))
    }

    fn one_outcome(&self, column: &str, Side { filled, mark }: &Side) -> Option<Verdict> {
        let (state, coverage) = if *filled { ("filled in", FILLED_COVERAGE) } else { ("empty", EMPTY_COVERAGE) };
        let seen = self.counts(mark, &format!("{column} is {state}"));
        self.is_pure(mark, ONE_OUTCOME).then(|| Verdict::new(mark.coverage() >= coverage, seen))
    }

    // Neither the words nor the values are quoted: they may be personal, and feedback reaches a language model.
    fn words(&self, measured: &Measured) -> Option<Verdict> {
        let mark = measured.words.as_ref().filter(|mark| self.is_telling(mark))?;
        let seen = self.counts(mark, &format!("{} holds one of at most three words", measured.column));
        Some(Verdict::new(mark.error_share(self.measurements.rows) <= FOR_CLASS[1], seen))
    }

    fn mark(&self, measured: &Measured) -> Option<Verdict> {
        let mark = measured.mark.as_ref().filter(|mark| self.is_telling(mark))?;
        let marks = self.measurements.columns.iter().filter_map(|other| other.mark.as_ref());
        let seen = self.counts(mark, &format!("{} takes certain values", measured.column));
        (marks.filter(|mark| self.is_telling(mark)).count() <= MOST_LEADERS).then_some(Verdict::Doubtful(seen))
    }

    fn is_telling(&self, mark: &Mark) -> bool {
        mark.coverage() >= MARK_COVERAGE && self.is_pure(mark, ONE_OUTCOME)
    }

    /// A leading column without which the rarer class hardly happens may have built up while the outcome was decided.
    fn accumulates(&self, measured: &Measured) -> Option<Verdict> {
        let floor = measured.floor.as_ref().filter(|floor| self.is_pure(floor, NEARLY_ONE_OUTCOME))?;
        let columns = || self.measurements.columns.iter();
        let leads = columns().all(|other| measured.strength >= AMONG_STRONGEST * other.strength);
        let peers = columns().filter(|other| other.strength >= AMONG_STRONGEST * measured.strength);
        let is_singular = peers.filter(|other| other.floor.is_some()).count() == 1;
        let counts = self.counts(floor, &format!("{} is nearest zero", measured.column));
        let seen = format!("{counts} An amount that builds up while the outcome is decided looks like this.");
        (leads && is_singular).then_some(Verdict::Doubtful(seen))
    }
}
