//! The change log. Rust names each change from what happened to the cell, so a recipe cannot misdescribe its work.

use std::collections::BTreeMap;

use assay_contracts::cleaning::{Change, Repair};
use assay_contracts::profile::{ColumnProfile, ColumnType, ROW_ID};
use assay_table::{Absence, CellChange, Frame, plain_form};

const LONGEST_EXAMPLE: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    OnlySpaces,
    Marker,
    Unreadable,
    Infinite,
    Placeholder,
    Spacing,
    Variant,
    Corrected,
    Filled,
    OtherLabel,
}

impl Rule {
    pub fn of(change: &CellChange, kind: ColumnType) -> Self {
        match (change.before.as_deref(), change.after.as_deref()) {
            (None, _) => Self::Filled,
            (Some("inf" | "-inf"), None) if kind.is_number() => Self::Infinite,
            (Some(_), None) => Self::Placeholder,
            _ if !kind.is_text() => Self::Corrected,
            (Some(before), Some(after)) if before.split_whitespace().eq(after.split_whitespace()) => Self::Spacing,
            (Some(before), Some(after)) if fold(before) == fold(after) => Self::Variant,
            _ => Self::Corrected,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::OnlySpaces => "nothing but spaces, read as missing",
            Self::Marker => "marker for a missing value",
            Self::Unreadable => "does not fit the column's type, read as missing",
            Self::Infinite => "infinite value, read as missing",
            Self::Placeholder => "placeholder for a missing value",
            Self::Spacing => "stray spaces",
            Self::Variant => "another spelling of the same value",
            Self::Corrected => "corrected value",
            Self::Filled => "filled in",
            Self::OtherLabel => "label other than the two that are compared",
        }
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

/// Drops case and what joins words. A sign at either end (`A-`) stays.
fn fold(text: &str) -> String {
    let spaceless: Vec<char> =
        plain_form(text).chars().filter(|c| !c.is_whitespace() && !c.is_control() && *c != '_').collect();
    let kept = spaceless.iter().enumerate().filter(|(at, c)| **c != '-' || *at == 0 || at + 1 == spaceless.len());
    kept.map(|(_, c)| c).collect::<String>().to_lowercase()
}

/// Changes by column and rule. A change's `row` is a row id.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeLog(BTreeMap<String, BTreeMap<Rule, Vec<CellChange>>>);

impl ChangeLog {
    pub fn add(&mut self, column: &str, rule: Rule, change: CellChange) {
        self.0.entry(column.to_owned()).or_default().entry(rule).or_default().push(change);
    }

    pub fn count(&self, column: &str, rule: Rule) -> u64 {
        self.0.get(column).and_then(|rules| rules.get(&rule)).map_or(0, |changes| changes.len() as u64)
    }

    fn in_order<'a>(
        &'a self,
        columns: &'a [ColumnProfile],
    ) -> impl Iterator<Item = (&'a ColumnProfile, Rule, &'a [CellChange])> {
        columns.iter().flat_map(|column| {
            self.0.get(&column.name).into_iter().flatten().map(move |(rule, changes)| (column, *rule, &changes[..]))
        })
    }

    pub fn repairs(&self, columns: &[ColumnProfile]) -> Vec<Repair> {
        let repair = |(column, rule, changes): (&ColumnProfile, Rule, &[CellChange])| Repair {
            column: column.name.clone(),
            rule: rule.words().to_owned(),
            cells: changes.len() as u64,
            example: (changes.iter().find(|change| may_show(column, rule, change)))
                .map(|change| Change { before: change.before.clone(), after: change.after.clone() }),
        };
        self.in_order(columns).map(repair).collect()
    }

    /// Personal values are left out.
    pub fn to_frame(&self, columns: &[ColumnProfile]) -> assay_table::Result<Frame> {
        let cells: Vec<_> = (self.in_order(columns))
            .flat_map(|(column, rule, changes)| changes.iter().map(move |change| (column, rule, change)))
            .collect();
        let side = |pick: fn(&CellChange) -> Option<&str>| -> Vec<Option<&str>> {
            cells.iter().map(|(column, _, change)| pick(change).filter(|_| column.personal.is_none())).collect()
        };
        Frame::new()
            .with(ROW_ID, cells.iter().map(|(.., change)| change.row as i64).collect::<Vec<_>>())?
            .with("column", cells.iter().map(|(column, ..)| column.name.as_str()).collect::<Vec<_>>())?
            .with("rule", cells.iter().map(|(_, rule, _)| rule.words()).collect::<Vec<_>>())?
            .with("before", side(|change| change.before.as_deref()))?
            .with("after", side(|change| change.after.as_deref()))
    }
}

/// Examples reach the report. Free text, and stray text in a typed column, may be personal without being detected.
fn may_show(column: &ColumnProfile, rule: Rule, change: &CellChange) -> bool {
    let before = change.before.as_deref().unwrap_or_default();
    let harmless = match rule {
        Rule::Unreadable => {
            let has_name = before.split_whitespace().skip(1).any(|word| word.starts_with(char::is_uppercase));
            !has_name && !before.contains('@') && before.matches(char::is_numeric).count() < 7
        }
        Rule::Spacing | Rule::Variant | Rule::Corrected => column.kind != ColumnType::Text,
        _ => true,
    };
    column.personal.is_none() && harmless && before.len() <= LONGEST_EXAMPLE
}

#[cfg(test)]
mod tests {
    use assay_contracts::profile::Personal;

    use super::*;

    fn change(before: &str, after: Option<&str>) -> CellChange {
        CellChange { row: 0, before: Some(before.into()), after: after.map(String::from) }
    }

    #[test]
    fn a_change_is_named_by_what_happened() {
        let cases = [
            (" a  b", Some("a b"), Rule::Spacing),
            ("part_time", Some("Part-time"), Rule::Variant),
            ("A-", Some("A"), Rule::Corrected),
            ("unknown", None, Rule::Placeholder),
        ];
        for (before, after, rule) in cases {
            assert_eq!(Rule::of(&change(before, after), ColumnType::Category), rule, "{before}");
        }
        assert_eq!(Rule::of(&change("-inf", None), ColumnType::Float), Rule::Infinite);
    }

    #[test]
    fn no_personal_value_is_an_example() {
        let columns = [
            ColumnProfile { name: "who".into(), personal: Some(Personal::Name), ..ColumnProfile::default() },
            ColumnProfile { name: "size".into(), kind: ColumnType::Float, ..ColumnProfile::default() },
        ];
        let mut log = ChangeLog::default();
        log.add("who", Rule::Spacing, change(" Tarn", Some("Tarn")));
        log.add("size", Rule::Unreadable, change("ask tarn@post.example", None));
        log.add("size", Rule::Unreadable, change("pending", None));
        let examples: Vec<_> = log.repairs(&columns).into_iter().map(|repair| repair.example?.before).collect();
        assert_eq!(examples, [None, Some("pending".to_owned())]);
        assert_eq!(log.to_frame(&columns).unwrap().texts("before").unwrap()[0], None);
    }
}
