//! Keys, lookups and stacks.

use assay_contracts::joining::JoinKind;
use assay_contracts::profile::{Hint, Personal};

use super::*;

#[test]
fn a_lookup_keeps_the_rows_and_what_each_column_is() {
    let done = joined([orders(), customers()]);
    assert_eq!(done.names(), ["order_id", "customer_id", "amount", "tier", "email"]);
    assert_eq!((done.frame.len(), &done.cells("tier")[29..32]), (90, &["tin", "gold", "tin"].map(String::from)[..]));
    assert_eq!(done.joining().joins[0].flags, "--join \"orders.customer_id=customers.id\"");
    assert!(done.column("customer_id").has(Hint::Entity) && done.column("customer_id").has(Hint::Identifier));
    assert_eq!((done.column("email").personal, done.column("email").levels.len()), (Some(Personal::Email), 0));
    assert!(done.view.caveats.is_empty());
}

#[test]
fn keys_are_compared_by_meaning_where_that_is_safe() {
    let found = |own: &[&str], other: &[&str]| {
        let sales = csv("shop_id,n", own.len() * 2, |n| format!("{},{n}.5", own[n % own.len()]));
        let shops = csv("shop_id,town", other.len(), |n| format!("{},town {n}", other[n]));
        joined([("sales.csv", sales), ("shops.csv", shops)]).cells("town")[..own.len()].join("|")
    };
    assert_eq!(found(&["7", "8.0", ""], &["007", "008", ""]), "town 0|town 1|");
    assert_eq!(found(&["7", "007"], &["007", "7"]), "town 1|town 0");
    assert_eq!(found(&[" ab  1", "CD 2"], &["AB 1", "cd 2"]), "town 0|town 1");
    assert_eq!(found(&["xaB", "xAb"], &["xAb", "xaB"]), "town 1|town 0");
}

#[test]
fn chance_overlaps_are_no_keys() {
    let one = csv("id,age,stars,open", 40, |n| format!("{n},{},{},{}", 20 + n % 25, n % 5, n % 2));
    let other = csv("id,weight,age,stars,open,shade", 40, |n| format!("{n},{n}.5,{},{},{},red", 59 - n, n % 5, n % 2));
    let files = Files::new([("cats.csv", one), ("boats.csv", other)]);
    let done = files.with_flags(&[]).unwrap();
    assert!(done.joining().joins.is_empty() && done.warns("--join \"cats.id=boats.id\""), "{:?}", done.view);
    let forced = files.with_flags(&["cats.id=boats.csv.ID"]).unwrap();
    assert_eq!(forced.names()[4..6], ["weight", "boats.age"]);
    for (flag, fault) in
        [("cats.id", "not of the form"), ("cats.id=dogs.id", "\"boats\""), ("cats.id=boats.shade", "no row")]
    {
        assert!(files.with_flags(&[flag]).unwrap_err().to_string().contains(fault), "{flag}");
    }
}

#[test]
fn codes_link_by_their_values_and_a_table_can_play_two_parts() {
    let ports = ["OSL", "LIM", "ACC", "HAN", "PER"];
    let trips = csv("start,end,hours", 30, |n| format!("{},{},{n}.5", ports[n % 5], ports[(n + 1) % 5]));
    let done = joined([("trips.csv", trips), ("ports.csv", csv("iata,height", 5, |n| format!("{},{n}0", ports[n])))]);
    assert_eq!([&done.cells("start height")[1], &done.cells("end height")[1]], ["10", "20"]);
    assert!(done.column("start").hints.is_empty());
}

#[test]
fn a_key_can_be_a_store_and_a_date_in_two_spellings() {
    let sales = csv("store,date,dept,sold", 60, |n| format!("{},2024-03-{},d{},{n}.5", n % 3, 13 + n / 6, n % 2));
    let weather = csv("Store,Date,rain", 30, |n| format!("{},{}/03/2024,{n}.25", n % 3, 13 + n / 3));
    let done = joined([("sales.csv", sales), ("weather.csv", weather)]);
    assert_eq!((done.joining().joins[0].keys.len(), done.cells("rain")[7].as_str()), (2, "4.25"));
}

#[test]
fn copies_are_harmless_and_conflicts_and_poor_matches_are_told() {
    let (name, table) = customers();
    let done = joined([orders(), (name, table + "1,gold,p0@post.example\n2,lead,p1@post.example\n")]);
    assert_eq!((done.frame.len(), done.cells("tier")[..3].join("|")), (90, "gold||gold".to_owned()));
    assert!(done.warns("disagree on \"tier\""));
    let few = csv("id,tier", 20, |n| format!("{},t{}", n + 1, n % 2));
    assert!(joined([orders(), (name, few)]).warns("60 of 90 (67%)"));
}

#[test]
fn a_list_of_some_keys_is_a_flag() {
    let done = joined([orders(), ("returns.csv", csv("Returned,Order ID", 12, |n| format!("Yes,A{}", n / 2 * 2)))]);
    assert_eq!(
        (done.joining().joins[0].kind, done.cells("Returned")[..2].join("|")),
        (JoinKind::Flag, "Yes|No".into())
    );
    assert!(done.view.caveats.is_empty());
}

#[test]
fn a_chain_is_followed_and_alike_lookups_are_not_stacked() {
    let shops = csv("shop,region_id,brand_id", 30, |n| format!("s{n},{},{}", n % 3, n % 2));
    let names = |kind: &str| csv("id,label", 3, |n| format!("{n},{kind} {n}"));
    let sales = csv("shop,sold", 60, |n| format!("s{},{n}.5", n % 30));
    let done = joined([
        ("sales.csv", sales),
        ("shops.csv", shops),
        ("regions.csv", names("land")),
        ("brands.csv", names("make")),
    ]);
    assert_eq!([&done.cells("regions.label")[5], &done.cells("brands.label")[5]], ["land 2", "make 1"]);
    assert!(!done.column("region_id").has(Hint::Entity));
}

#[test]
fn alike_tables_are_stacked_in_one_spelling_and_an_extract_is_not() {
    let may = |rows| csv("day,sold", rows, |n| format!("{}/05/2024,{n}.5", 13 + n));
    let june = csv("Sold;Day", 15, |n| format!("{n},25;06/{}/2024", 13 + n));
    let done = joined([("sales_05.csv", may(15)), ("sales_06.csv", june), ("best.csv", may(5))]);
    assert_eq!((done.joining().rows_of.as_str(), done.view.profile.rows), ("sales", 30));
    assert_eq!(
        ["day", "sold", "source table"].map(|name| done.cells(name)[16].clone()),
        ["2024-06-14", "1.25", "sales_06"]
    );
    assert_eq!(done.joining().left_out, ["best"]);
}

#[test]
fn stacked_amounts_keep_their_units() {
    let weights = |unit: &str| csv("parcel,weight", 15, |n| format!("{unit}{n},{n}.5 {unit}"));
    let done = joined([("north.csv", weights("kg")), ("south.csv", weights("lb"))]);
    assert_eq!([&done.cells("weight")[0], &done.cells("weight")[15]], ["0.5 kg", "0.5 lb"]);
}

#[test]
fn a_target_settles_the_rows_and_a_lone_table_is_not_joined() {
    let files = Files::new([orders(), customers()]);
    let bases = |target| {
        let (main, others) = files.joiner().views(&JoinOptions::default(), target).unwrap();
        [main].into_iter().chain(others).map(|view| view.joining.unwrap().rows_of).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([None, Some("Tier"), Some("orders.amount")].map(bases), ["orders customers", "customers", "orders"]);
    assert!(joined([orders()]).view.joining.is_none());
}
