use std::time::Duration;

use super::*;
use crate::testing::sqlite;
use crate::{Index, Limits, Source};

pub(crate) const ORDERS: &str = "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, city TEXT, buyer TEXT, freight INTEGER);
    INSERT INTO orders VALUES (1, 'New York', 'Ode Quill', 10), (2, 'Oslo', 'Bo Wren', 10), (3, 'Oslo', 'Bo Wren', 5);
    CREATE TABLE lines (order_id INTEGER, item TEXT, units INTEGER);
    INSERT INTO lines VALUES (1, 'pen', 1), (1, 'ink', 2), (2, 'pen', 3);";

/// Run on PostgreSQL too.
pub(crate) async fn probes_tell_true_faults_from_false_alarms(source: &Source) {
    let mut catalogue = source.catalogue(Duration::from_secs(600)).await.unwrap();
    catalogue.screen(|name, _, _| name == "buyer");
    let index = Index::new(&catalogue);
    let evidence = async |probes: Vec<Probe>, disclosure| {
        let mut found = Vec::new();
        for probe in probes {
            let rows = source.query(&probe.sql, &[], &Limits::default()).await.expect(&probe.sql);
            found.extend(probe.evidence(&rows, disclosure));
        }
        found.join(" ")
    };

    let joined = "FROM orders o JOIN lines l ON l.order_id = o.id";
    for (sql, expected) in [
        (format!("SELECT sum(freight) {joined}"), "orders: sum(freight) reads 2 of them as 3"),
        (format!("SELECT city AS c, avg(o.freight) {joined} GROUP BY 1 HAVING count(*) > 9"), "reads 2 of them as 3"),
        (format!("WITH s AS (SELECT sum(freight) AS f {joined}) SELECT f FROM s"), "reads 2 of them as 3"),
        (
            "WITH o AS (SELECT id, freight FROM orders) SELECT sum(freight) FROM lines, o".to_owned(),
            "reads 3 of them as 9",
        ),
        (format!("SELECT sum(units), count(DISTINCT o.id), max(freight), sum(units * freight) {joined}"), ""),
        (format!("SELECT item, sum(freight) {joined} GROUP BY item"), ""),
        (format!("SELECT sum(freight) {joined} WHERE item = 'pen'"), ""),
        ("SELECT sum(units) FROM orders LEFT JOIN lines ON order_id = id".to_owned(), ""),
    ] {
        let found = evidence(index.join_probes(&sql), Disclosure::Schema).await;
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{sql}: {found}");
    }

    for (filter, disclosure, expected) in [
        ("city = 'new york'", Disclosure::Masked, "No row has 'new york' in orders.city. It has 'New York'."),
        ("city IN ('Oslo', 'Osloo')", Disclosure::Masked, "No row has 'Osloo' in orders.city. It has 'Oslo'."),
        ("city = 'NY'", Disclosure::Schema, "No row has 'NY' in orders.city."),
        ("buyer = 'ode quill'", Disclosure::Masked, "only in case, accents, spaces or punctuation."),
        ("buyer = 'Quill'", Disclosure::Masked, "but the column is private."),
        ("buyer = 'Quill'", Disclosure::Full, "It has 'Ode Quill'."),
        ("item = 'it''s'", Disclosure::Full, "for example, 'pen', 'ink'."),
        ("city LIKE 'New%' AND item = 'pen'", Disclosure::Full, ""),
    ] {
        let found = evidence(index.spelling_probes(&format!("SELECT 1 {joined} WHERE {filter}")), disclosure).await;
        assert!(found.ends_with(expected) && found.is_empty() == expected.is_empty(), "{filter}: {found}");
    }
}

#[tokio::test]
async fn on_sqlite() {
    let (_folder, source) = sqlite(ORDERS);
    probes_tell_true_faults_from_false_alarms(&source).await;
}
