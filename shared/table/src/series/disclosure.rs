//! The caveats for what it took to make the series regular.

use std::collections::BTreeSet;

use assay_contracts::caveat::CaveatKind;
use assay_contracts::plan::Aggregate;
use assay_contracts::wording::{counted, thousands};

use super::lines::Rule;
use super::{Layout, Series};

impl Series {
    pub(super) fn disclose_rows(&mut self, layout: &Layout, undated: usize, strays: usize) {
        let time = layout.time;
        if undated > 0 {
            let rows = counted(undated as u64, "row");
            let text = format!("The series leaves out {rows} with no usable {time}, so some periods may be too low.");
            self.note(CaveatKind::MissingValues, time, text);
        }
        if strays > 0 {
            let rows = counted(strays as u64, "row");
            let text =
                format!("The series leaves out {rows} whose {time} lies far from all the others. Check the dates.");
            self.note(CaveatKind::DataQuality, time, text);
        }
    }

    pub(super) fn disclose_ends(&mut self, layout: &Layout, partial: [bool; 2], start: i64) {
        let unit = self.unit();
        if partial[1] {
            let text = format!(
                "The rows stop partway through the last {unit} ({}). It would look like a drop, so it was set aside, \
                and the forecast starts with it.",
                self.moment(self.total.len()).label
            );
            self.note(CaveatKind::MissingValues, layout.time, text);
        }
        if start < self.first_slot {
            let text = format!("Only the latest {} were used.", self.units(self.total.len()));
            self.note(CaveatKind::Sampling, layout.time, text);
        } else if partial[0] {
            let label = self.grid.moment(start - 1).label;
            let text = format!("The rows start partway through the first {unit} ({label}), so it was set aside.");
            self.note(CaveatKind::DataQuality, layout.time, text);
        }
        if self.grid.skips_closed() {
            let text = format!(
                "Nothing is ever recorded at some times of the week. The series and the forecast skip those, and \
                count {unit}s."
            );
            self.note(CaveatKind::Assumption, layout.time, text);
        }
    }

    pub(super) fn disclose_gaps(&mut self, layout: &Layout, rule: Rule, occupied: &[bool]) {
        let are_events = matches!(rule, Rule::SumOfEvents);
        let is_gap = |at: &usize| if are_events { !occupied[*at] } else { self.total[*at].is_none() };
        let gaps: Vec<usize> = (0..self.total.len()).filter(is_gap).collect();
        let Some(first) = gaps.first() else { return };
        let are_closing_times = |season: &usize| {
            let closed: BTreeSet<usize> = gaps.iter().map(|at| at % season).collect();
            occupied.len() >= 3 * season
                && (0..occupied.len()).all(|at| occupied[at] != closed.contains(&(at % season)))
        };
        if are_events && self.seasons().iter().any(are_closing_times) {
            let text = format!(
                "There are never rows at some points of the cycle (first in {}). These count as closed, at zero.",
                self.moment(*first).label
            );
            self.note(CaveatKind::Assumption, layout.time, text);
            return;
        }
        let which = format!(
            "{} of the {} (first in {})",
            thousands(gaps.len() as u64),
            self.units(self.total.len()),
            self.moment(*first).label
        );
        let text = if are_events {
            format!(
                "There are no rows for {which}. The rows look like single events, so these count as zero. If records \
                were lost instead, the forecast is too low."
            )
        } else {
            format!(
                "Readings are missing for {which}. These count as unknown, not as zero: they were estimated from \
                their neighbours for fitting, and no test scores them."
            )
        };
        let column = if layout.aggregate == Aggregate::Count { layout.time } else { layout.target };
        self.note(CaveatKind::MissingValues, column, text);
    }

    pub(super) fn disclose_short(&mut self, layout: &Layout, periods: &BTreeSet<usize>) {
        let Some(first) = periods.first() else { return };
        let text = format!(
            "Up to a quarter of the usual readings are missing in {} (first in {}). Those totals were used as they are, \
            so they and the forecast may be too low.",
            self.units(periods.len()),
            self.moment(*first).label
        );
        self.note(CaveatKind::MissingValues, layout.target, text);
    }
}
