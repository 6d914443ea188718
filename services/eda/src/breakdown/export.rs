//! `breakdown.csv`: the leading segments, and every level of every dimension.

use assay_contracts::breakdown::{Amounts, Shift, Slice, Sought};
use assay_contracts::condition::all_of;
use assay_contracts::plan::Aggregate;
use assay_table::Frame;

use super::study::Study;
use super::views;

/// The lines that share a `by` add up to the first line.
pub fn csv(study: &Study, leaders: &[Slice], rest: &Amounts, whole: &Amounts) -> assay_table::Result<Vec<u8>> {
    const LEADERS: &str = "(leading segments)";
    let mut lines = vec![("(all)", "all rows".to_owned(), whole.clone())];
    for slice in leaders {
        let remark = if slice.ceded_rows > 0 { ", less the rows above" } else { "" };
        lines.push((LEADERS, format!("{}{remark}", all_of(&slice.conditions)), slice.amounts.clone()));
    }
    lines.push((LEADERS, "the rest".to_owned(), rest.clone()));
    for (at, dimension) in study.dimensions.iter().enumerate() {
        for (level, tally) in views::levels(study, at) {
            lines.push((dimension.name.as_str(), dimension.levels[level].to_string(), study.lens.amounts(&tally)));
        }
    }

    // Twelve digits hide the noise that adding floats leaves.
    let tidy = |value: f64| format!("{value:.11e}").parse().map_or(value, |value: f64| value + 0.0);
    let column =
        |read: &dyn Fn(&Amounts) -> Option<f64>| Vec::from_iter(lines.iter().map(|line| read(&line.2).map(tidy)));
    let shift = |read: fn(&Shift) -> Option<f64>| column(&|amounts| read(amounts.shift.as_ref()?));
    let value = if study.lens.aggregate == Aggregate::Sum { "total" } else { "mean" };
    let table = Frame::new().with("by", Vec::from_iter(lines.iter().map(|line| line.0)))?;
    let table = table.with("segment", Vec::from_iter(lines.iter().map(|line| line.1.as_str())))?;
    let table = if study.spreads_rows() {
        let table = table.with("rows", column(&|amounts| Some(amounts.rows as f64)))?;
        table.with("share", column(&|amounts| Some(amounts.rows as f64 / whole.rows as f64)))?
    } else if study.counts {
        table
            .with("rows_before", shift(|shift| Some(shift.rows[0] as f64)))?
            .with("rows_after", shift(|shift| Some(shift.rows[1] as f64)))?
            .with("contribution", column(&|amounts| Some(amounts.contribution)))?
    } else if study.lens.sought == Sought::Change {
        table
            .with("rows_before", shift(|shift| Some(shift.rows[0] as f64)))?
            .with("rows_after", shift(|shift| Some(shift.rows[1] as f64)))?
            .with(&format!("{value}_before"), shift(|shift| shift.before))?
            .with(&format!("{value}_after"), column(&|amounts| amounts.value))?
            .with("contribution", column(&|amounts| Some(amounts.contribution)))?
            .with("mix", shift(|shift| Some(shift.mix)))?
            .with("rate", shift(|shift| Some(shift.rate)))?
    } else {
        let table = table.with("rows", column(&|amounts| Some(amounts.rows as f64)))?;
        let table = table.with(value, column(&|amounts| amounts.value))?;
        match study.lens.aggregate {
            Aggregate::Mean => table.with("pull_on_mean", column(&|amounts| Some(amounts.contribution)))?,
            Aggregate::Sum | Aggregate::Count => table
                .with("rows_below_zero", column(&|amounts| Some(amounts.losing_rows as f64)))?
                .with("total_below_zero", column(&|amounts| Some(amounts.losses)))?,
        }
    };
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes)?;
    Ok(bytes)
}
