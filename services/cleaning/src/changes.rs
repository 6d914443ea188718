//! The change log. Rust names each change from what it did or saw, so a recipe cannot misdescribe its work.

use std::collections::{BTreeMap, HashMap};

use assay_contracts::cleaning::{Change, Repair, Strategy};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};
use assay_table::{Absence, Column, Frame, Result, spelling_key};

const LONGEST_EXAMPLE: usize = 60;

/// Declared in the order in which they can touch a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    OnlySpaces,
    Marker,
    Unreadable,
    Unit,
    Infinite,
    Placeholder,
    ImpossibleZero,
    Spilt,
    DeterminedTypo,
    Determined,
    Typo,
    Spacing,
    Variant,
    Blanked,
    Corrected,
    Filled,
    OtherLabel,
    Imputed(Strategy),
}

impl Rule {
    /// Names a change that a recipe made.
    pub fn of(before: Option<&str>, after: Option<&str>, kind: ColumnType) -> Self {
        match (before, after) {
            (None, _) => Self::Filled,
            (Some(_), None) => Self::Blanked,
            _ if !kind.is_text() => Self::Corrected,
            (Some(before), Some(after)) if before.split_whitespace().eq(after.split_whitespace()) => Self::Spacing,
            (Some(before), Some(after)) if spelling_key(before) == spelling_key(after) => Self::Variant,
            _ => Self::Corrected,
        }
    }

    /// Sorts `rows` by the rule that `name` gives their change. It is asked once for each different change.
    pub fn sort(
        rows: &[usize],
        before: &Column,
        after: &Column,
        name: impl Fn(Option<&str>, Option<&str>) -> Self,
    ) -> Result<BTreeMap<Self, Vec<usize>>> {
        let changes = Changes::new(rows, before, after)?;
        let (mut sorted, mut named) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for (row, old, new) in changes.cells() {
            sorted.entry(*named.entry((old, new)).or_insert_with(|| name(old, new))).or_default().push(row);
        }
        Ok(sorted)
    }

    /// It comes with giving the column its type.
    pub fn is_reading(self) -> bool {
        self <= Self::Infinite
    }

    /// It can give an unreadable cell the value that was meant.
    pub fn mends_text(self) -> bool {
        matches!(self, Self::DeterminedTypo | Self::Determined)
    }

    fn words(self) -> String {
        let words = match self {
            Self::OnlySpaces => "nothing but spaces, read as missing",
            Self::Marker => "marker for a missing value",
            Self::Unreadable => "does not fit the column's type, read as missing",
            Self::Unit => "brought to the column's unit, without any remark",
            Self::Infinite => "infinite value, read as missing",
            Self::Placeholder => "placeholder for a missing value",
            Self::ImpossibleZero => "impossible zero, read as missing",
            Self::Spilt => "value that had spilt into the next column",
            Self::DeterminedTypo => "typo, in a value that another column determines",
            Self::Determined => "gap, in a value that another column determines",
            Self::Typo => "typo of a common value",
            Self::Spacing => "stray spaces",
            Self::Variant => "another spelling of the same value",
            Self::Blanked => "blanked by the recipe",
            Self::Corrected => "rewritten by the recipe",
            Self::Filled => "filled in by the recipe",
            Self::OtherLabel => "label other than the two that are compared",
            Self::Imputed(strategy) => return format!("imputed: {}", strategy.words()),
        };
        words.to_owned()
    }
}

impl From<Absence> for Rule {
    fn from(absence: Absence) -> Self {
        match absence {
            Absence::Blank => Self::OnlySpaces,
            Absence::Marker => Self::Marker,
            Absence::Unreadable => Self::Unreadable,
        }
    }
}

/// Changed cells of one column, with their text before and after.
#[derive(Clone, Debug)]
struct Changes {
    rows: Vec<usize>,
    before: Column,
    after: Column,
}

impl Changes {
    fn new(rows: &[usize], before: &Column, after: &Column) -> Result<Self> {
        Ok(Self { rows: rows.to_vec(), before: before.spelled(rows)?, after: after.spelled(rows)? })
    }

    fn cells(&self) -> impl Iterator<Item = (usize, Option<&str>, Option<&str>)> {
        let [before, after] = [&self.before, &self.after].map(|side| side.strs().into_iter().flatten());
        self.rows.iter().zip(before.zip(after)).map(|(row, (before, after))| (*row, before, after))
    }
}

/// Changes by column and rule. Their rows are row ids.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeLog(BTreeMap<String, BTreeMap<Rule, Changes>>);

impl ChangeLog {
    /// `before` and `after` are whole columns.
    pub fn add(&mut self, column: &str, rule: Rule, rows: &[usize], before: &Column, after: &Column) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let (mut changes, rules) = (Changes::new(rows, before, after)?, self.0.entry(column.to_owned()).or_default());
        if let Some(earlier) = rules.remove(&rule) {
            let (before, after) = (earlier.before.chain(&changes.before)?, earlier.after.chain(&changes.after)?);
            changes = Changes { rows: [earlier.rows, changes.rows].concat(), before, after };
        }
        rules.insert(rule, changes);
        Ok(())
    }

    /// Forgets what `rule` did to these rising rows.
    pub fn retract(&mut self, column: &str, rule: Rule, rows: &[usize]) -> Result<()> {
        let Some(rules) = self.0.get_mut(column) else { return Ok(()) };
        let Some(all) = rules.remove(&rule) else { return Ok(()) };
        let kept: Vec<usize> = (0..all.rows.len()).filter(|at| rows.binary_search(&all.rows[*at]).is_err()).collect();
        if !kept.is_empty() {
            let rows = kept.iter().map(|at| all.rows[*at]).collect();
            rules.insert(rule, Changes { rows, ..Changes::new(&kept, &all.before, &all.after)? });
        }
        Ok(())
    }

    pub fn count(&self, column: &str, rule: Rule) -> u64 {
        self.count_where(column, |other| other == rule)
    }

    pub fn count_where(&self, column: &str, test: impl Fn(Rule) -> bool) -> u64 {
        let rules = self.0.get(column).into_iter().flatten();
        rules.filter(|(rule, _)| test(**rule)).map(|(_, changes)| changes.rows.len() as u64).sum()
    }

    fn in_order<'a>(
        &'a self,
        columns: &'a [ColumnProfile],
    ) -> impl Iterator<Item = (&'a ColumnProfile, Rule, &'a Changes)> {
        columns.iter().flat_map(|column| {
            self.0.get(&column.name).into_iter().flatten().map(move |(rule, changes)| (column, *rule, changes))
        })
    }

    /// `keep_prevents` says whether `--keep` would stop a rule in a column.
    pub fn repairs(&self, columns: &[ColumnProfile], keep_prevents: impl Fn(&str, Rule) -> bool) -> Vec<Repair> {
        let repair = |(column, rule, changes): (&ColumnProfile, Rule, &Changes)| Repair {
            column: column.name.clone(),
            rule: rule.words(),
            cells: changes.rows.len() as u64,
            example: (changes.cells().find(|(_, before, _)| may_show(column, rule, before.unwrap_or_default())))
                .map(|(_, before, after)| Change { before: before.map(String::from), after: after.map(String::from) }),
            prevented_by: keep_prevents(&column.name, rule).then(|| format!("--keep \"{}\"", column.name)),
        };
        self.in_order(columns).map(repair).collect()
    }

    /// Rows are counted from 1, as a reader would. Personal values are left out.
    pub fn to_frame(&self, columns: &[ColumnProfile]) -> Result<Frame> {
        let (mut rows, mut parts) = (Vec::new(), [const { Vec::new() }; 4]);
        for (column, rule, changes) in self.in_order(columns) {
            rows.extend(changes.rows.iter().map(|row| *row as i64 + 1));
            let repeated = |text: Option<&str>| Column::from(vec![text; changes.rows.len()]);
            let shown = |side: &Column| if is_private(column) { repeated(None) } else { side.clone() };
            let (name, rule) = (repeated(Some(&column.name)), repeated(Some(&rule.words())));
            let cells = [name, rule, shown(&changes.before), shown(&changes.after)];
            parts.iter_mut().zip(cells).for_each(|(part, cells)| part.push(cells));
        }
        let mut named = ["column", "rule", "before", "after"].into_iter().zip(parts);
        named.try_fold(Frame::new().with("row", rows)?, |log, (name, part)| log.with(name, Column::of_texts(&part)?))
    }
}

fn is_private(column: &ColumnProfile) -> bool {
    column.personal.is_some() || column.has(Hint::MentionsPeople)
}

/// Examples reach the report. Free text, and stray text in a typed column, may be personal without being detected.
fn may_show(column: &ColumnProfile, rule: Rule, before: &str) -> bool {
    let harmless = match column.kind {
        ColumnType::Category => true,
        ColumnType::Text => rule.is_reading() || rule == Rule::Placeholder,
        _ if matches!(rule, Rule::Unreadable | Rule::Unit) || rule.mends_text() => {
            let has_name = before.split_whitespace().skip(1).any(|word| word.starts_with(char::is_uppercase));
            !has_name && !before.contains('@') && before.matches(char::is_numeric).count() < 7
        }
        _ => true,
    };
    !is_private(column) && harmless && before.len() <= LONGEST_EXAMPLE
}

#[cfg(test)]
mod tests {
    use assay_contracts::profile::Personal;

    use super::*;

    #[test]
    fn a_change_is_named_by_what_happened() {
        let cases = [
            (" a  b", Some("a b"), Rule::Spacing),
            ("part_time", Some("Part-time"), Rule::Variant),
            ("A-", Some("A"), Rule::Corrected),
            ("unknown", None, Rule::Blanked),
        ];
        for (before, after, rule) in cases {
            assert_eq!(Rule::of(Some(before), after, ColumnType::Category), rule, "{before}");
        }
    }

    #[test]
    fn no_personal_value_is_an_example() {
        let columns = [
            ColumnProfile { name: "who".into(), personal: Some(Personal::Name), ..ColumnProfile::default() },
            ColumnProfile { name: "size".into(), kind: ColumnType::Float, ..ColumnProfile::default() },
        ];
        let mut log = ChangeLog::default();
        log.add("who", Rule::Spacing, &[0], &vec![" Tarn"].into(), &vec!["Tarn"].into()).unwrap();
        let (texts, gaps) = (vec!["ask tarn@post.example", "pending"], vec![None::<f64>; 2]);
        log.add("size", Rule::Unreadable, &[0, 1], &texts.into(), &gaps.into()).unwrap();
        let examples = log.repairs(&columns, |_, _| true).into_iter().map(|repair| repair.example?.before);
        assert_eq!(Vec::from_iter(examples), [None, Some("pending".to_owned())]);
        assert_eq!(log.to_frame(&columns).unwrap().texts("before").unwrap()[0], None);
    }
}
