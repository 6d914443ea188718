//! Tables with several rows for a key.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn summaries_pass_up_a_chain_and_leave_personal_data_behind() {
    let items =
        csv("order_id,price,courier email", 180, |n| format!("A{},{}.5,c{}@post.example", n % 90, n / 90, n % 3));
    let done = joined([customers(), orders(), ("items.csv", items)]);
    assert_eq!(done.cells("number of orders")[0], "3");
    assert_eq!(done.cells("total price in items, summed over orders")[0], "6");
    assert!(
        !done.names().iter().any(|name| name.contains("courier") || name.contains("order_id")),
        "{:?}",
        done.names()
    );
}

#[test]
fn a_history_with_no_date_to_end_it_is_a_caveat() {
    let members = csv("member_id,joined", 30, |n| format!("m{n},2024-01-{:02}", n + 1));
    let visits = csv("member_id,day,kind", 90, |n| {
        format!("m{},2024-01-{:02},{}", n % 30, n / 3 + 1, ["swim", "gym"][n % 4 / 3])
    });
    let files = Files::new([("members.csv", members), ("visits.csv", visits)]);
    let done = files.with_flags(&[]).unwrap();
    assert!(done.warns("\"number of visits\""));
    assert_eq!(done.cells("latest day in visits")[0], "2024-01-21");
    assert_eq!(done.cells("share of visits with kind gym")[..2], ["0", "0.33333333333333"]);
    let limited = files.with_flags(&["visits.day<members.joined"]).unwrap();
    assert_eq!((limited.cells("number of earlier visits")[29].as_str(), limited.view.caveats.len()), ("2", 0));
}

#[test]
fn events_see_only_what_came_before_them() {
    let loans = csv("client_id,granted,sum", 60, |n| format!("c{},2024-0{}-15,{n}.5", n % 30, 2 + n / 30));
    let calls = csv("client_id,when", 90, |n| format!("c{},2024-0{}-15", n % 30, 1 + n / 30));
    let files = Files::new([("loans.csv", loans), ("calls.csv", calls)]);
    let done = files.with_flags(&[]).unwrap();
    assert_eq!(done.cells("number of earlier calls")[29..31], ["1", "2"]);
    assert_eq!(done.cells("days since latest when in calls")[29..31], ["31", "29"]);
    assert_eq!(files.with_flags(&["calls.when<any"]).unwrap().cells("number of calls")[0], "3");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_rows_stay_and_summaries_equal_a_naive_count(
        base in prop::collection::vec((prop::option::weighted(0.9, 0..8_u8), 1..28_u8), 0..40),
        child in prop::collection::vec((prop::option::weighted(0.9, 0..10_u8), 1..28_u8, prop::option::of(-50..50_i32)), 0..80),
    ) {
        // These rows make sure that there is a key in common, and an amount that varies.
        let base = [vec![(Some(0), 9), (Some(1), 9)], base].concat();
        let child = [(1..4).map(|n| (Some(0), n, Some(n.into()))).collect(), child].concat();
        let key = |key: Option<u8>| key.map_or(String::new(), |key| format!("key{key}"));
        let left = csv("row,who,until", base.len(), |n| format!("r{n},{},2024-02-{:02}", key(base[n].0), base[n].1));
        let right = csv("owner,on,paid", child.len(), |n| {
            let paid = child[n].2.map_or(String::new(), |paid| format!("{paid}.0"));
            format!("{},2024-02-{:02},{paid}", key(child[n].0).to_uppercase(), child[n].1)
        });
        let done = Files::new([("a.csv", left), ("b.csv", right)]).with_flags(&["a.who=b.owner", "b.on<a.until"]).unwrap();

        prop_assert_eq!(done.cells("row"), (0..base.len()).map(|n| format!("r{n}")).collect::<Vec<_>>());
        let measures = ["number of", "total paid in", "average paid in", "lowest paid in", "highest paid in"];
        let found = measures.map(|measure| done.cells(&format!("{measure} earlier b")));
        for (row, (who, until)) in base.iter().enumerate() {
            let own: Vec<_> = child.iter().filter(|(owner, on, _)| owner == who && on < until).collect();
            let paid = || own.iter().filter_map(|(_, _, paid)| paid.map(f64::from));
            let (sum, count) = (paid().sum::<f64>(), paid().count() as f64);
            let mean = (count > 0.0).then(|| sum / count);
            let naive = [Some(own.len() as f64), Some(sum), mean, paid().reduce(f64::min), paid().reduce(f64::max)];
            for (cells, naive) in found.iter().zip(naive) {
                let rounded = |value: f64| (value * 1e6).round();
                prop_assert_eq!(cells[row].parse().ok().map(rounded), naive.filter(|_| who.is_some()).map(rounded));
            }
        }
    }
}
