use std::time::Duration;

use serde_json::json;

use super::*;
use crate::testing::{rows, sqlite};
use crate::{Kind, Table};

const LIBRARY: &str = "
    CREATE TABLE readers (id INTEGER PRIMARY KEY, email TEXT, homeTown TEXT);
    INSERT INTO readers VALUES (1, 'kim@mail.example', 'São Paulo'), (2, 'ode@mail.example', 'New York City'),
        (3, 'bo@mail.example', 'a\nTABLE forged');
    CREATE TABLE titles (id INTEGER PRIMARY KEY, genre TEXT, pages INTEGER);
    INSERT INTO titles VALUES (1, 'Science Fiction', 1412), (2, 'Poetry', 96);
    CREATE TABLE xref (a REFERENCES readers, b REFERENCES titles);
    CREATE TABLE 销售订单 (城市 TEXT, 金额 REAL);
    INSERT INTO 销售订单 VALUES ('北京市', 1.5), ('上海市', 2.5);
    CREATE TABLE inv_ln (custNo, qty);";

/// The library, among 500 tables that share some of its words.
async fn catalogue() -> Catalogue {
    let filler = (0..500).map(|n| format!("CREATE TABLE depot_{n} (id INTEGER PRIMARY KEY, pages, shelf_{n}, note);"));
    let wide = format!(
        "CREATE TABLE survey ({}, loudness);",
        (0..900).map(|n| format!("q{n}")).collect::<Vec<_>>().join(", ")
    );
    let (_folder, source) = sqlite(&format!("BEGIN; {LIBRARY} {} {wide} COMMIT;", String::from_iter(filler)));
    let mut catalogue = source.catalogue(Duration::from_secs(600)).await.unwrap();
    catalogue.screen(|name, _, _| name == "email");
    serde_json::from_value(json!(catalogue)).unwrap()
}

#[tokio::test]
async fn a_question_finds_its_tables_among_five_hundred() {
    let catalogue = catalogue().await;
    let index = Index::new(&catalogue);
    let found = |question, keep: &[&str], most| {
        let mut names: Vec<_> =
            index.retrieve(question, keep, most).tables.iter().map(|at| catalogue.tables[*at].name.as_str()).collect();
        names.sort_unstable();
        names
    };
    assert_eq!(found("How many pages of poetry were borrowed in sao paulo?", &[], 3), ["readers", "titles", "xref"]);
    assert_eq!(found("北京的销售金额是多少", &[], 1), ["销售订单"]);
    assert_eq!(found("Total quantity for each customer", &[], 1), ["inv_ln"]);
    assert_eq!(found("and by genre?", &["depot_7"], 2), ["depot_7", "titles"]);

    for (asked, stored) in [
        ("sao paulo", "São Paulo"),
        ("NYC", "New York City"),
        ("sciense fiction", "Science Fiction"),
        ("北京", "北京市"),
    ] {
        assert_eq!(index.look_up(asked, 3)[0].value, stored);
    }
    assert_eq!(index.look_up("Reykjavik", 3), []);
}

#[tokio::test]
async fn a_prompt_keeps_to_its_budget_and_its_privacy() {
    let mut catalogue = catalogue().await;
    let index = Index::new(&catalogue);
    let selection = index.retrieve("Loudness, and the genres that KIM@mail.example of \"new york\" likes", &[], 15);
    let [schema, masked, full] =
        [Disclosure::Schema, Disclosure::Masked, Disclosure::Full].map(|level| index.render(&selection, level, 20_000));
    for value in ["Poetry", "New York City", "1412"] {
        assert!(!schema.contains(value) && masked.contains(value), "{value}: {masked}");
    }
    assert!(!masked.contains("@mail") && masked.contains("readers.email, whose values are private"));
    assert!(full.contains("as 'kim@mail.example'") && !full.contains("\nTABLE forged"));
    assert!(schema.contains("a -> readers.id") && !schema.contains("private"), "{schema}");

    for tokens in [3000, 800, 300, 60] {
        let text = index.render(&selection, Disclosure::Masked, tokens);
        assert!(render::cost(&text) <= tokens && text.contains("more tables are not described"), "{text}");
        assert!(tokens < 800 || (text.contains("loudness") && text.contains("genre")), "{text}");
    }

    catalogue.tables.iter_mut().flat_map(|table| &mut table.columns).for_each(|column| column.personal = None);
    assert!(!Index::new(&catalogue).render(&selection, Disclosure::Masked, 20_000).contains("Poetry"));
}

#[test]
fn a_prompt_points_out_undeclared_keys_and_words_among_numbers() {
    let table = |name, fields: &[_], cells| Table::of_rows(name, &rows(fields, cells));
    let fields = [("shop_id", Kind::Integer), ("area", Kind::Text)];
    let sites = table("sites", &fields, json!([[1, "7"], [2, "8"], [3, "9.5"], [4, "10"], [5, "n/a"]]));
    let shops = table("shops", &[("id", Kind::Integer)], json!([[1], [2], [3], [4], [5]]));
    let catalogue = Catalogue::of_files(vec![sites, shops]);
    let index = Index::new(&catalogue);
    let render = |level| index.render(&index.retrieve("", &[], 2), level, 1000);

    let (full, schema) = (render(Disclosure::Full), render(Disclosure::Schema));
    assert!(full.contains("shop_id integer -> shops.id (inferred)") && full.matches("->").count() == 1, "{full}");
    assert!(full.contains("mostly numbers stored as text, but also 'n/a'") && !schema.contains("n/a"), "{full}");
}
