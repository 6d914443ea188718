use std::time::Duration;

use super::*;
use crate::probes::tests::{ORDERS, probes_tell_true_faults_from_false_alarms};
use crate::testing::rows;
use crate::{Disclosure, Index, Kind, Truncation};

const SHOP: &str = r#"
    CREATE SCHEMA "Sales";
    CREATE TABLE "Sales"."Order Lines" ("Id" int PRIMARY KEY, "城市" text, user_name text);
    INSERT INTO "Sales"."Order Lines" VALUES (1, '北京', 'a'), (2, 'Oslo', 'b');
    COMMENT ON COLUMN "Sales"."Order Lines"."城市" IS 'Where it went';"#;

#[tokio::test]
async fn every_type_has_its_form_and_comes_back_as_an_earlier_result() {
    let types = "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN score AS int; CREATE TYPE pair AS (a int, b text);
        DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET standard_conforming_strings = off', current_database()); END $$";
    let database = Fixture::new("types", types).await;
    let cases = [
        ("true", Kind::Boolean, json!(true)),
        ("9223372036854775807", Kind::Integer, json!(i64::MAX)),
        ("7::score", Kind::Integer, json!(7)),
        ("123456789012345678901234567890.50", Kind::Decimal, json!("123456789012345678901234567890.50")),
        ("'NaN'::numeric", Kind::Decimal, json!("NaN")),
        ("0.1::float4", Kind::Float, json!(0.1)),
        ("0.1::float8 + 0.2", Kind::Float, json!(0.1 + 0.2)),
        ("'NaN'::float8", Kind::Float, json!("NaN")),
        ("'-inf'::float8", Kind::Float, json!("-Infinity")),
        (r"'a\''b'", Kind::Text, json!(r"a\'b")),
        ("'a'::char(3)", Kind::Text, json!("a  ")),
        (r"'\x00ff'::bytea", Kind::Bytes, json!(r"\x00ff")),
        ("date '2024-02-29'", Kind::Date, json!("2024-02-29")),
        ("date '0044-03-15 BC'", Kind::Date, json!("0044-03-15 BC")),
        ("time '01:02:03.5'", Kind::Time, json!("01:02:03.5")),
        ("timetz '01:02:03+05:30'", Kind::Text, json!("01:02:03+05:30")),
        ("timestamp '2024-01-02 03:04:05.678'", Kind::Timestamp, json!("2024-01-02T03:04:05.678")),
        ("timestamptz '2024-01-01 01:00+02'", Kind::Instant, json!("2023-12-31T23:00:00Z")),
        ("timestamptz 'infinity'", Kind::Instant, json!("infinity")),
        ("interval '14 months 3 days 04:00:06.5'", Kind::Interval, json!("P1Y2M3DT4H6.5S")),
        ("-interval '10 minutes 0.25 seconds'", Kind::Interval, json!("PT-10M-0.25S")),
        (r#"'{"a": 1.10}'::jsonb"#, Kind::Json, json!(r#"{"a": 1.10}"#)),
        ("'null'::json", Kind::Json, json!("null")),
        ("'glad'::mood", Kind::Text, json!("glad")),
        ("int4range(1, 5)", Kind::Text, json!("[1,5)")),
        ("'{[1,2), [5,7)}'::int4multirange", Kind::Text, json!("{[1,2),[5,7)}")),
        ("B'101'", Kind::Text, json!("101")),
        ("1.5::money", Kind::Text, json!("$1.50")),
        ("'192.0.2.1'::inet", Kind::Text, json!("192.0.2.1")),
        ("(1, 'a b')::pair", Kind::Text, json!(r#"(1,"a b")"#)),
        ("ROW(1, 2)", Kind::Text, json!("(1,2)")),
        ("ARRAY[[1.5, NULL], [2, 3]]", Kind::Nested, json!([["1.5", null], ["2", "3"]])),
        (r#"ARRAY['NULL', '', 'a,"b}\', NULL]"#, Kind::Nested, json!(["NULL", "", r#"a,"b}\"#, null])),
        ("'[0:1]={1,2}'::score[]", Kind::Nested, json!([1, 2])),
        ("ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)']", Kind::Nested, json!(["(1,1),(0,0)", "(2,2),(0,0)"])),
        ("'{}'::mood[]", Kind::Nested, json!([])),
        ("NULL::uuid", Kind::Text, json!(null)),
    ];
    let select: Vec<_> = cases.iter().map(|case| format!("{} AS a", case.0)).collect();
    let result = database.ask(&format!("SELECT {}", select.join(", "))).await.unwrap();
    for ((sql, kind, value), (field, cell)) in cases.iter().zip(result.columns.iter().zip(&result.rows[0])) {
        assert_eq!((field.name.as_str(), field.kind, cell), ("a", *kind, value), "{sql}");
    }
    assert!(result.to_parquet().is_ok());
    let again = database.source.query("TABLE turn_1", &[("turn_1", &result)], &Limits::default()).await.unwrap();
    assert_eq!(again.rows, result.rows);
}

#[tokio::test]
async fn queries_run_as_written_and_build_on_earlier_results() {
    let database = Fixture::new("queries", SHOP).await;
    let lines = r#""Sales"."Order Lines""#;
    let named =
        format!(r#"WITH "订单" AS (SELECT * FROM {lines}) SELECT "城市", "Id" FROM 订单 ORDER BY 2 USING >; -- all"#);
    assert_eq!(database.cells(&named).await, json!([["Oslo", 2], ["北京", 1]]));
    let empty = database.ask(&format!("SELECT * FROM {lines} WHERE false")).await.unwrap();
    assert_eq!((empty.columns[0].name.as_str(), empty.columns[0].kind, empty.rows.len()), ("Id", Kind::Integer, 0));

    let mut computed = rows(&[("Id", Kind::Integer), ("no\"te", Kind::Text)], json!([[2, "'); --\\"], [9, null]]));
    (computed.dialect, computed.columns[1].native) = (crate::Dialect::Postgres, "text), wipe(".to_owned());
    let earlier = [("turn_1", &computed), ("turn_2", &empty)];
    for (sql, expected) in [
        (format!(r#"SELECT "城市", "no""te" FROM turn_1 JOIN {lines} USING ("Id")"#), json!([["Oslo", "'); --\\"]])),
        (r#"/* a */ WITH RECURSIVE n(i) AS (SELECT min("Id") FROM Turn_1 UNION SELECT i + 1 FROM n WHERE i < 3) TABLE n"#.to_owned(), json!([[2], [3]])),
        ("WITH n AS (TABLE turn_2) SELECT count(*) FROM n".to_owned(), json!([[0]])),
        ("WITH turn_1 AS (SELECT 5) TABLE turn_1".to_owned(), json!([[5]])),
    ] {
        assert_eq!(json!(database.source.query(&sql, &earlier, &Limits::default()).await.expect(&sql).rows), expected);
    }

    let limits = Limits { seconds: 60, rows: 5100, bytes: 100_000 };
    for (sql, kept, truncated) in [
        ("SELECT generate_series(1, 5100)", 5100, None),
        ("SELECT generate_series(1, 1e15)", 5100, Some(Truncation::Rows)),
        ("SELECT repeat('x', 30000) FROM generate_series(1, 99)", 3, Some(Truncation::Bytes)),
    ] {
        let result = database.source.query(sql, &[], &limits).await.unwrap();
        assert_eq!((result.rows.len(), result.truncated), (kept, truncated), "{sql}");
    }

    let unknown = database.ask(&format!("SELECT user_nam FROM {lines}")).await.unwrap_err().without_data();
    assert!(unknown.contains("at: user_nam FROM") && unknown.contains("Perhaps you meant"), "{unknown}");
    let uncast = database.ask(&format!(r#"SELECT "城市"::int FROM {lines}"#)).await.unwrap_err();
    assert!(uncast.message.contains("北京") && !uncast.without_data().contains("北京"), "{uncast}");
    assert!(uncast.without_data().contains("invalid input syntax for type integer"));
}

#[tokio::test]
async fn the_catalogue_spans_schemas_and_samples_big_tables() {
    let more = r#"
        CREATE TABLE events (n int, line int REFERENCES "Sales"."Order Lines", tags text[], raw bytea) PARTITION BY RANGE (n);
        CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (30000);
        CREATE TABLE late PARTITION OF events DEFAULT;
        INSERT INTO events SELECT n, 1, '{a}', 'x' FROM generate_series(1, 60000) n; ANALYZE events;
        CREATE VIEW failing AS SELECT 1 / (n - n) FROM events;
        CREATE VIEW working AS SELECT 1 AS one;"#;
    let database = Fixture::new("catalogue", &format!("{SHOP} {more}")).await;
    let catalogue = database.source.catalogue(Duration::from_secs(600)).await.unwrap();
    let [_, events, failing, working] = &catalogue.tables[..] else { panic!("{}", catalogue.tables.len()) };
    let greatest: u32 = events.columns[0].greatest.as_ref().unwrap().parse().unwrap();
    assert!(events.rows == Some(60000) && events.sampled.is_some_and(|rows| rows > 9999) && greatest > 45000);
    assert_eq!((failing.sampled, working.sampled, working.rows), (Some(0), None, Some(1)));

    let index = Index::new(&catalogue);
    let text = index.render(&index.retrieve("events in 北京", &[], 2), Disclosure::Full, 2000);
    for part in
        [r#"line integer -> "Sales"."Order Lines"."Id""#, r#""城市" text; values: 'Oslo', '北京' -- Where it went"#]
    {
        assert!(
            text.contains(&part.replace("line integer", &format!("{} integer", catalogue.dialect.spell("line")))),
            "{text}"
        );
    }
}

#[tokio::test]
async fn probes_run_on_postgresql() {
    probes_tell_true_faults_from_false_alarms(&Fixture::new("probes", ORDERS).await.source).await;
}
