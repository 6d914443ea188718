//! A breakdown's facts: `answer.*` for the whole table, and `answer.N.*` for each segment.

use assay_contracts::breakdown::{Amounts, Slice, Sought};
use assay_contracts::stage::Stage;

use super::{Account, Topic};
use crate::evidence::{Entries, Evidence, Unit, Value};
use crate::{format, wording};

impl Account<'_> {
    pub(super) fn measure(&self) -> String {
        let name = wording::target(self.sources.plan.subject());
        if self.of_counts().is_some() {
            return format!("the number of {name}");
        }
        if self.is_mean() { format!("average {name}") } else { name }
    }

    pub(super) fn add_facts(&self, evidence: &mut Evidence) {
        let (found, noun, measure) = (self.found, &self.sources.plan.row_noun, self.measure());
        let artifact = &self.sources.outputs[&Stage::Explore];
        let mut all = evidence.under("answer", artifact, found.whole.rows);
        all.add("measure", Value::words(&measure), "what is broken down");
        all.add("dimensions", Value::count(found.dimensions.len() as u64), "columns that it was broken down by");
        all.add("compared", Value::count(found.compared), "segments compared");
        if let Some([earlier, later]) = &found.periods {
            all.add("earlier", Value::words(earlier), "the earlier period");
            all.add("later", Value::words(later), "the later period");
        }
        let unit = format!("{}s", found.period_unit.as_deref().unwrap_or("period"));
        all.add("period_unit", Value::words(unit), "what the file's dates were divided into, as a plural");
        self.add_amounts(&mut all, &found.whole, &found.whole, &format!("all {noun}"));
        for topic in self.topics() {
            self.add_topic(&mut evidence.under(&topic.key, artifact, topic.slice.amounts.rows), &topic);
        }
    }

    /// `rival` is what it will be read against, which decides how many digits it needs.
    fn add_amounts(&self, entries: &mut Entries, own: &Amounts, rival: &Amounts, who: &str) {
        let measure = self.measure();
        let against = own.shift.as_ref().map_or(rival.value, |shift| shift.before);
        entries.add("rows", Value::count(own.rows), format!("number of {who}"));
        if let Some(value) = own.value {
            let when = self.found.periods.as_ref().map(|[_, later]| format!(", in {later}")).unwrap_or_default();
            entries.add("value", apart(value, against), format!("{measure} of {who}{when}"));
        }
        entries.add("size", Value::amount(own.contribution.abs()), format!("contribution of {who}, without its sign"));
        entries.add("losses", Value::amount(own.losses.abs()), format!("total lost by those below zero, among {who}"));
        entries.add("losing", Value::count(own.losing_rows), format!("those below zero, among {who}"));
        let (Some(shift), Some([earlier, later])) = (&own.shift, &self.found.periods) else { return };
        if let Some(before) = shift.before {
            entries.add("before", apart(before, own.value), format!("{measure} of {who}, in {earlier}"));
        }
        entries.add("moved", Value::words(if own.contribution < 0.0 { "fell" } else { "rose" }), "which way it went");
        entries.add("change", signed(own.contribution), format!("what {who} add to the change"));
        entries.add("mix", signed(shift.mix), format!("the part from the number of {who}"));
        entries.add("rate", signed(shift.rate), format!("the part from the amount per row, among {who}"));
        entries.add("rows_before", Value::count(shift.rows[0]), format!("number of {who}, in {earlier}"));
        entries.add("rows_after", Value::count(shift.rows[1]), format!("number of {who}, in {later}"));
    }

    fn add_topic(&self, entries: &mut Entries, topic: &Topic) {
        let Slice { conditions, amounts, others, ceded_rows, within, persistence, .. } = topic.slice;
        let (whole, noun, measure) = (&self.found.whole, &self.sources.plan.row_noun, self.measure());
        let columns = &self.sources.profile.columns;
        let conditions = wording::conditions(conditions, columns);
        let who = format!("{}{noun} where {conditions}", if *ceded_rows > 0 { "other " } else { "" });
        entries.add("who", Value::words(&who), "the segment, as a noun phrase");
        self.add_amounts(entries, amounts, others, &who);
        entries.add("row_share", Value::fraction(amounts.rows, whole.rows), format!("share of all {noun}: {who}"));
        let (share, of) = match self.found.sought {
            Sought::Loss => (amounts.losses / whole.losses, "all losses"),
            Sought::Change => (amounts.contribution / whole.contribution, "the change"),
            _ if self.is_mean() || whole.contribution <= 0.0 => (f64::NAN, ""),
            _ => (amounts.contribution / whole.contribution, "the total"),
        };
        if (0.0..=1.0 + 1e-9).contains(&share) {
            entries.add("share", Value::share(share.min(1.0)), format!("share of {of}: {who}"));
        }
        if let (Some(own), Some(rest)) = (amounts.value, others.value) {
            entries.add("others", apart(rest, Some(own)), format!("{measure} of all but {who}"));
            if !self.is_mean() && self.found.periods.is_none() {
                let [own, rest] = [own / amounts.rows as f64, rest / others.rows as f64];
                entries.add("each", apart(own, Some(rest)), format!("{measure} per row, among {who}"));
                if own < 0.0 {
                    entries.add("loss_each", Value::amount(-own), format!("average loss per row, among {who}"));
                }
                entries.add("others_each", apart(rest, Some(own)), format!("{measure} per row, among all but {who}"));
            }
        }
        if self.found.periods.is_some() {
            entries.add("others_change", signed(others.contribution), format!("what all but {who} add to the change"));
        }
        if *ceded_rows > 0 {
            entries.add("ceded", Value::count(*ceded_rows), format!("{noun} that an earlier segment counts"));
        }
        if let Some(within) = within {
            let column = &within.column;
            entries.add(
                "rival",
                Value::words(wording::column(column)),
                "the other factor that the gap was checked against",
            );
            let alike = wording::alike_in(column, columns.iter().find(|profile| profile.name == *column));
            entries.add(
                "alike",
                Value::words(alike),
                "the rows that the gap was measured again among, to follow a noun",
            );
            if within.kept > 0.0 {
                entries.add("kept", Value::share(within.kept), format!("gap that remains within {column}: {who}"));
            }
        }
        if let Some([holding, periods]) = *persistence {
            entries.add("holding", Value::count(holding.into()), format!("periods that show the same: {who}"));
            entries.add("periods", Value::count(periods.into()), format!("periods that have {who}"));
        }
    }
}

fn apart(value: f64, other: Option<f64>) -> Value {
    Value::number(Unit::Amount, value, format::amount_apart(value, value - other.unwrap_or(value)))
}

fn signed(value: f64) -> Value {
    Value::number(Unit::Amount, value, with_sign(value, format::amount(value)))
}

pub fn with_sign(value: f64, text: String) -> String {
    if value > 0.0 { format!("+{text}") } else { text }
}
