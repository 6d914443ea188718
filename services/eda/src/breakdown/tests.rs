//! Generated tables whose truth is known.

use assay_contracts::caveat::CaveatKind;
use assay_contracts::condition::all_of;

use super::*;

const ROWS: usize = 2000;

/// Uniform from 0 to 1, and fixed by the row and the stream.
fn draw(row: usize, stream: u64) -> f64 {
    let mix = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mix(mix(mix((stream << 32) + row as u64 + 1))) >> 11) as f64 / (1u64 << 53) as f64
}

fn pick(row: usize, stream: u64, labels: &[&'static str]) -> &'static str {
    labels[(draw(row, stream) * labels.len() as f64) as usize]
}

fn region(row: usize) -> &'static str {
    pick(row, 1, &["north", "south", "east", "west"])
}

fn item(row: usize) -> &'static str {
    pick(row, 2, &["desk", "sofa", "pen", "ink", "disk", "cable"])
}

fn each<T>(cell: impl Fn(usize) -> T) -> Vec<T> {
    (0..ROWS).map(cell).collect()
}

fn table(measure: impl Fn(usize) -> f64) -> Frame {
    let family = |row| match item(row) {
        "desk" | "sofa" => "furniture",
        "pen" | "ink" => "office",
        _ => "devices",
    };
    let table = Frame::new().with("amount", each(measure)).unwrap().with("region", each(region)).unwrap();
    let table = table.with("item", each(item)).unwrap().with("family", each(family)).unwrap();
    table.with("weight", each(|row| draw(row, 3))).unwrap().with("year", each(|row| 2022.0 + (row % 2) as f64)).unwrap()
}

fn explain(table: &Frame, aggregate: Aggregate, focus: Focus) -> Breakdown {
    answer(table, aggregate, focus, "")
}

fn answer(table: &Frame, aggregate: Aggregate, focus: Focus, goal: &str) -> Breakdown {
    let kind = |name| if table.column(name).unwrap().is_numeric() { ColumnType::Float } else { ColumnType::Category };
    let request = Request {
        measure: "amount".into(),
        aggregate,
        focus,
        time: Some("year".into()),
        inputs: table.names()[1..].iter().map(|name| (name.to_string(), kind(name))).collect(),
        included: Vec::new(),
        goal: goal.into(),
    };
    break_down(table, &request).unwrap().0
}

fn leaders(found: &Breakdown) -> Vec<String> {
    found.leaders.iter().map(|slice| all_of(&slice.conditions)).collect()
}

#[test]
fn a_planted_loss_is_found_whole_and_its_parts_are_no_dimensions() {
    let is_planted = |row| region(row) == "west" && item(row) == "desk";
    let sales = |row| 100.0 + 100.0 * draw(row, 4);
    let cost = |row| 100.0 + 60.0 * draw(row, 5) + if is_planted(row) { 300.0 } else { 0.0 };
    let table =
        table(|row| sales(row) - cost(row)).with("sales", each(sales)).unwrap().with("cost", each(cost)).unwrap();
    let found = explain(&table, Aggregate::Sum, Focus::Low);
    assert_eq!((found.sought, leaders(&found)), (Sought::Loss, vec!["item is “desk” and region is “west”".to_owned()]));
    let loss: f64 = (0..ROWS).filter(|row| is_planted(*row)).map(|row| sales(row) - cost(row)).sum();
    let first = &found.leaders[0];
    assert!((first.amounts.contribution - loss).abs() < 1e-6 && first.stands_out && !first.rests_on_few);
    assert_eq!(first.persistence, Some([2, 2]));
    assert_eq!(Vec::from_iter(found.unused.iter().map(|left| &left.column)), ["sales", "cost"]);
}

#[test]
fn a_category_is_merged_into_the_part_of_it_that_matters() {
    let found = explain(&table(|row| draw(row, 4) + f64::from(item(row) == "sofa")), Aggregate::Sum, Focus::High);
    assert_eq!(leaders(&found), ["item is “sofa”"]);
    assert_eq!((found.views.len(), found.views[0].merged.as_slice()), (1, &["family".to_owned()][..]));
}

#[test]
fn noise_rarely_stands_out_even_when_skewed() {
    for (aggregate, focus) in
        [(Aggregate::Sum, Focus::High), (Aggregate::Mean, Focus::Low), (Aggregate::Sum, Focus::Change)]
    {
        let stands_out = |stream: &u64| {
            let found = explain(&table(|row| draw(row, *stream).ln().powi(2)), aggregate, focus);
            found.leaders.iter().any(|slice| slice.stands_out)
        };
        let alarms = (10..30).filter(stands_out).count();
        assert!(alarms <= 1, "{alarms} of 20 for {focus:?}");
    }
}

#[test]
fn a_gap_that_reverses_within_another_factor_is_flagged() {
    let is_hard = |row| draw(row, 6) < if region(row) == "north" { 0.8 } else { 0.2 };
    let score = |row| draw(row, 4) - 5.0 * f64::from(is_hard(row)) + f64::from(region(row) == "north");
    let found = explain(
        &table(score).with("case", each(|row| if is_hard(row) { "hard" } else { "easy" })).unwrap(),
        Aggregate::Mean,
        Focus::Low,
    );
    let north = found.views.iter().find(|view| view.column == "region").unwrap();
    assert!(north.lead.within.as_ref().is_some_and(|within| within.column == "case" && within.reverses()));
    assert!(
        found
            .caveats
            .iter()
            .any(|caveat| caveat.kind == CaveatKind::Confounding && caveat.columns == ["region", "case"])
    );
    assert!((found.whole.value.unwrap() - each(score).iter().sum::<f64>() / ROWS as f64).abs() < 1e-9);
}

#[test]
fn a_change_is_split_into_mix_and_rate() {
    let is_hit = |row: usize| row % 2 == 1 && region(row) == "east";
    let cheaper = table(|row| 10.0 + draw(row, 4) - 4.0 * f64::from(is_hit(row)));
    let kept = Vec::from_iter((0..ROWS).filter(|row| !is_hit(*row) || row % 8 == 1));
    let fewer = table(|row| 10.0 + draw(row, 4)).take(&kept).unwrap();
    for (table, aggregate, is_mix) in
        [(&cheaper, Aggregate::Sum, false), (&cheaper, Aggregate::Mean, false), (&fewer, Aggregate::Sum, true)]
    {
        let found = explain(table, aggregate, Focus::Change);
        assert_eq!(leaders(&found)[0], "region is “east”");
        let shift = found.leaders[0].amounts.shift.as_ref().unwrap();
        assert_eq!(shift.mix.abs() > shift.rate.abs(), is_mix);
        let moved = found.whole.value.unwrap() - found.whole.shift.unwrap().before.unwrap();
        assert!(moved < 0.0 && (found.whole.contribution - moved).abs() < 1e-6);
    }
}

#[test]
fn one_huge_row_is_not_a_pattern() {
    let found = explain(&table(|row| if row == 7 { -1e6 } else { draw(row, 4) }), Aggregate::Sum, Focus::Low);
    assert!(!found.leaders[0].stands_out && found.leaders[0].rests_on_few);
    assert!(found.caveats.iter().any(|caveat| caveat.text.contains("largest rows")));
}

#[test]
fn counted_rows_are_set_against_an_even_spread() {
    let all = table(|row| draw(row, 4));
    assert!(explain(&all, Aggregate::Count, Focus::High).leaders.iter().all(|slice| !slice.stands_out));
    let kept = Vec::from_iter((0..ROWS).filter(|row| region(*row) == "west" || draw(*row, 5) < 0.4));
    let found = explain(&all.take(&kept).unwrap(), Aggregate::Count, Focus::High);
    assert_eq!(leaders(&found), ["region is “west”"]);
    let (first, in_west) = (&found.leaders[0], (0..ROWS).filter(|row| region(*row) == "west").count());
    assert_eq!((first.amounts.value, first.stands_out, first.persistence), (Some(in_west as f64), true, Some([2, 2])));
    assert_eq!(found.unused[0].column, "weight");

    let kept = Vec::from_iter((0..ROWS).filter(|row| row % 2 == 0 || region(*row) != "east" || row % 8 == 1));
    let found = explain(&all.take(&kept).unwrap(), Aggregate::Count, Focus::Change);
    assert_eq!(
        (leaders(&found)[0].as_str(), found.whole.contribution),
        ("region is “east”", kept.len() as f64 - ROWS as f64)
    );
}

#[test]
fn the_column_that_the_goal_asks_by_is_always_shown() {
    let table = table(|row| draw(row, 4) + f64::from(item(row) == "sofa"));
    let found = answer(&table, Aggregate::Sum, Focus::High, "Break down the amount by region");
    assert_eq!(Vec::from_iter(found.views.iter().map(|view| &view.column)), ["item", "region"]);
}
