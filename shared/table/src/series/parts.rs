//! Several series: the largest one by one, the rest pooled, and their total.

use assay_contracts::caveat::CaveatKind;
use assay_contracts::wording::thousands;

use super::lines::{Rule, Sum, closed, has_stopped};
use super::{Layout, Part, Series};

const MOST_PARTS: usize = 10;
const NAMED: usize = 3;

/// A series' name, and the period and value of each of its rows.
type Member<'a> = (String, &'a Vec<(usize, f64)>);

impl Series {
    pub(super) fn fill(&mut self, layout: &Layout, rule: Rule, periods: usize, mut members: Vec<Member>) {
        members.retain(|(_, cells)| !cells.is_empty());
        let pooled =
            |members: &[Member]| rule.values(members.iter().flat_map(|(_, cells)| cells.iter().copied()), periods);
        let Some(group) = layout.group.filter(|_| members.len() > 1) else {
            self.total = pooled(&members);
            return;
        };
        let is_mean = matches!(rule, Rule::Mean);
        let recent_size = |(_, cells): &Member| -> f64 {
            let recent = cells.iter().filter(|(period, _)| *period >= periods * 3 / 4);
            recent.map(|(_, value)| if is_mean { 1.0 } else { value.abs() }).sum()
        };
        let mut sized: Vec<_> = members.into_iter().map(|member| (recent_size(&member), member)).collect();
        sized.sort_by(|left, right| right.0.total_cmp(&left.0).then_with(|| left.1.0.cmp(&right.1.0)));
        let members: Vec<Member> = sized.into_iter().map(|(_, member)| member).collect();
        let alone = if members.len() > MOST_PARTS { MOST_PARTS - 1 } else { members.len() };

        let (mut total, mut rest) = (Sum::new(periods), Sum::new(periods));
        let (mut late, mut stopped) = (Vec::new(), Vec::new());
        // Pooled events and means come straight from the rows, so very many series cost no more than a few.
        let of_readings = matches!(rule, Rule::SumOfReadings);
        for (at, (name, cells)) in members.iter().enumerate().take(if of_readings { members.len() } else { alone }) {
            let values = rule.values(cells.iter().copied(), periods);
            let has_ended = if is_mean {
                has_stopped(&Vec::from_iter(values.iter().map(|value| value.and(Some(1.0)))))
            } else {
                has_stopped(&values)
            };
            stopped.extend(has_ended.then_some(name.as_str()));
            late.extend((cells[0].0 > periods / 10).then_some(name.as_str()));
            let values = if is_mean { values } else { closed(values) };
            total.add(&values);
            if at >= alone {
                rest.add(&values);
            } else if !(is_mean && has_ended) {
                self.parts.push(Part { name: name.clone(), values });
            }
        }
        self.total = if of_readings { total.values() } else { pooled(&members) };

        if alone < members.len() {
            let others = thousands((members.len() - alone) as u64);
            let values = if of_readings { rest.values() } else { pooled(&members[alone..]) };
            self.parts.push(Part { name: format!("All {others} others"), values });
            let text = format!(
                "The {alone} largest series of {group} are forecast one by one, and the other {others} as one."
            );
            self.note(CaveatKind::Sampling, group, text);
        }
        if !stopped.is_empty() {
            let fate = if is_mean { "get no forecast" } else { "are taken to stay at zero" };
            let text = format!("Series of {group} that have stopped {fate}: {}.", some_of(&stopped));
            self.note(CaveatKind::DataQuality, group, text);
        }
        if !late.is_empty() {
            let text = format!(
                "Some series of {group} start late ({}), so part of the overall change is their arrival.",
                some_of(&late)
            );
            self.note(CaveatKind::DataQuality, group, text);
        }
        if of_readings && total.bridged() > 0 {
            let text = format!(
                "In {}, a small part of the total was missing, and the last value of that {group} stands in for it.",
                self.units(total.bridged())
            );
            self.note(CaveatKind::MissingValues, group, text);
        }
    }
}

fn some_of(names: &[&str]) -> String {
    let named = names[..names.len().min(NAMED)].join(", ");
    if names.len() > NAMED { format!("{named} and {} more", thousands((names.len() - NAMED) as u64)) } else { named }
}
