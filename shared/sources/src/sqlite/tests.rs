use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;
use crate::testing::{rows, sqlite};
use crate::{ErrorKind, Kind, Place, Source, Truncation};

const SHOP: &str = r#"
    CREATE TABLE t (a INTEGER PRIMARY KEY, "名 Name" TEXT);
    INSERT INTO t VALUES (1, '北京'), (2, 'Oslo'), (3, NULL);"#;
const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

async fn ask(source: &Source, sql: &str) -> Result<Rows> {
    source.query(sql, &[], &Limits::default()).await
}

async fn cells(source: &Source, sql: &str) -> Value {
    json!(ask(source, sql).await.unwrap().rows)
}

fn file(source: &Source) -> &Path {
    let Place::File(path) = source.place() else { unreachable!() };
    path
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[tokio::test]
async fn each_value_has_its_form_and_names_may_repeat() {
    let (_folder, source) = sqlite(SHOP);
    let sql = "SELECT 9223372036854775807 a, 0.1 a, -9e999, x'00ff', NULL, date('2024-02-29'), CAST(x'41ff' AS TEXT)";
    let result = ask(&source, sql).await.unwrap();
    assert_eq!(json!(result.rows), json!([[i64::MAX, 0.1, "-Infinity", "\\x00ff", null, "2024-02-29", "A\u{fffd}"]]));
    assert_eq!([&result.columns[0].name, &result.columns[1].name], ["a", "a"]);
    assert!(result.warnings[0].contains("not valid UTF-8"));

    let mixed = ask(&source, "VALUES (1, 1, '2024-01-01'), (2.5, 'x', 'x')").await.unwrap();
    assert_eq!(
        mixed.columns.iter().map(|field| field.kind).collect::<Vec<_>>(),
        [Kind::Float, Kind::Mixed, Kind::Text]
    );
    assert_eq!(ask(&source, "SELECT a FROM t WHERE 0").await.unwrap().columns[0].kind, Kind::Integer);
}

#[tokio::test]
async fn what_other_builds_of_sqlite_answer_is_answered() {
    let modules = "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('late parcel');
        CREATE VIRTUAL TABLE boxes USING rtree(id, low, high); INSERT INTO boxes VALUES (1, 0, 5);
        CREATE VIEW roots AS SELECT sqrt(a * a) AS root FROM t;";
    let (_folder, source) = sqlite(&format!("{SHOP} {modules}"));
    for (sql, row) in [
        (
            "SELECT floor(-1.5), ceil(7), pow('2', 10), log(2, 8), ln(0), sqrt(-1), exp('x')",
            json!([-2.0, 7, 1024.0, 3.0, null, null, null]),
        ),
        ("SELECT max(root) FROM roots", json!([3.0])),
        ("SELECT body FROM notes WHERE notes MATCH 'late'", json!(["late parcel"])),
        ("SELECT id FROM boxes WHERE low < 1", json!([1])),
        ("SELECT sum(value) FROM json_each('[1, 2]')", json!([3])),
        ("SELECT count(*) FROM pragma_table_info('t')", json!([2])),
        ("SELECT [名 name] FROM `t` WHERE a IS NOT 2 LIMIT 0, 1; -- the first", json!(["北京"])),
    ] {
        assert_eq!(cells(&source, sql).await[0], row, "{sql}");
    }
    let quoted = ask(&source, r#"SELECT a FROM t WHERE "名 Name" = "Oslo""#).await.unwrap();
    assert_eq!(json!(quoted.rows), json!([[2]]));
    assert!(quoted.warnings[0].starts_with("\"Oslo\" is no column"));
}

#[tokio::test]
async fn each_wall_alone_stops_every_write() {
    let (folder, source) = sqlite(SHOP);
    let (before, beside) = (contents(folder.path()), folder.path().join("beside.db").display().to_string());
    let writes = [
        "DELETE FROM t".to_owned(),
        "WITH s AS (SELECT 1) DELETE FROM t".to_owned(),
        "SELECT 1; DROP TABLE t".to_owned(),
        "PRAGMA user_version = 7".to_owned(),
        format!("VACUUM INTO '{beside}'"),
        format!("ATTACH '{beside}' AS other"),
    ];
    for sql in &writes {
        assert_eq!(ask(&source, sql).await.unwrap_err().kind, ErrorKind::Refused, "the guard: {sql}");
        assert!(query(file(&source), sql, &[], &Limits::default()).await.is_err(), "all but the guard: {sql}");

        let mut writable = Connection::open(file(&source)).unwrap();
        writable.authorizer(Some(authorize)).unwrap();
        assert!(writable.execute_batch(sql).is_err(), "the authorizer: {sql}");
        let read_only =
            open::reading(file(&source), |connection| Ok(connection.execute_batch(&format!("COMMIT; {sql}"))));
        assert!(read_only.unwrap().is_err(), "the connection: {sql}");
    }
    for sql in ["SELECT load_extension('absent')", "SELECT file FROM pragma_database_list"] {
        assert_eq!(ask(&source, sql).await.unwrap_err().kind, ErrorKind::Refused, "{sql}");
    }
    assert!(contents(folder.path()) == before);
}

#[tokio::test]
async fn a_file_in_wal_mode_is_read_whole_and_left_as_it_was() {
    let (folder, source) = sqlite(&format!("PRAGMA journal_mode = WAL; {SHOP}"));
    let count_without_a_trace = async || {
        let before = contents(folder.path());
        let count = cells(&source, "SELECT count(*) FROM t").await[0][0].take();
        source.catalogue(Duration::from_secs(60)).await.unwrap();
        assert!(contents(folder.path()) == before);
        count
    };
    assert_eq!(count_without_a_trace().await, 3);

    let writer = Connection::open(file(&source)).unwrap();
    writer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    writer.execute_batch("INSERT INTO t VALUES (4, 'only in the log')").unwrap();
    assert_eq!(cells(&source, "SELECT count(*) FROM t").await, json!([[4]]));
    drop(writer);
    assert_eq!(count_without_a_trace().await, 4);
    fs::remove_file(format!("{}-shm", file(&source).display())).unwrap();
    assert_eq!(count_without_a_trace().await, 4);
}

#[tokio::test]
async fn caps_and_the_deadline_are_stated() {
    let (_folder, source) = sqlite(SHOP);
    let limits = Limits { seconds: 60, rows: 3, bytes: 100 };
    assert_eq!(source.query("SELECT a FROM t", &[], &limits).await.unwrap().truncated, None);
    let long = source.query(&format!("{ENDLESS} SELECT i FROM n"), &[], &limits).await.unwrap();
    assert_eq!((long.rows.len(), long.truncated), (3, Some(Truncation::Rows)));
    assert_eq!(long.warnings, ["The result was cut to its first 3 rows, by the cap of 3 rows."]);
    let wide = source.query("SELECT hex(zeroblob(20)) FROM t", &[], &limits).await.unwrap();
    assert_eq!((wide.rows.len(), wide.truncated), (2, Some(Truncation::Bytes)));

    let endless = format!("{ENDLESS} SELECT count(*) FROM n");
    let stopped = source.query(&endless, &[], &Limits { seconds: 0, ..limits }).await;
    assert_eq!(stopped.unwrap_err().kind, ErrorKind::Timeout);
    // The runtime waits for its threads, so this test would never end if the dropped query went on.
    let unhurried = Limits { seconds: 1_000_000, ..limits };
    assert!(tokio::time::timeout(Duration::from_millis(50), source.query(&endless, &[], &unhurried)).await.is_err());
}

#[tokio::test]
async fn an_earlier_result_joins_to_the_file() {
    let (_folder, source) = sqlite(SHOP);
    let fields = [("a", Kind::Integer), ("a", Kind::Decimal), ("it's", Kind::Text), ("at", Kind::Instant)];
    let mut earlier = rows(&fields, json!([[2, "1.50", "'); --", "2024-01-02T03:04:05Z"], [9, null, null, null]]));
    earlier.truncated = Some(Truncation::Rows);
    let sql = r#"SELECT "名 Name", a_2 * 2, "it's", at FROM turn_1 JOIN t USING (a)"#;
    let joined = source.query(sql, &[("turn_1", &earlier), ("turn_2", &earlier)], &Limits::default()).await.unwrap();
    assert_eq!(json!(joined.rows), json!([["Oslo", 3.0, "'); --", "2024-01-02 03:04:05"]]));
    assert_eq!(joined.warnings, ["This reads turn_1, which holds only its first 2 rows."]);
}

#[tokio::test]
async fn errors_name_the_fault_and_can_leave_out_the_data() {
    let (folder, source) = sqlite(SHOP);
    assert_eq!(ask(&source, "SELECT b FROM t").await.unwrap_err().without_data(), "no such column: b");
    let quoting = ask(&source, r#"SELECT json_extract('{}', "名 Name") FROM t WHERE a = 2"#).await.unwrap_err();
    assert!(quoting.message.contains("Oslo") && !quoting.without_data().contains("Oslo"), "{quoting}");

    fs::write(file(&source), "name,size\n".repeat(99)).unwrap();
    assert!(source.check().await.unwrap_err().message.contains("not a SQLite database"));
    fs::remove_file(file(&source)).unwrap();
    assert_eq!(source.check().await.unwrap_err().kind, ErrorKind::Unreachable);
    assert!(contents(folder.path()).is_empty());
}

#[tokio::test]
async fn the_catalogue_has_comments_keys_and_a_sample_from_all_over() {
    let (_folder, source) = sqlite(&format!(
        "CREATE TABLE Customers ( -- Who buys
            id INTEGER PRIMARY KEY, -- From the till
            -- In euros
            credit NUMERIC(9, 2)
        );
        INSERT INTO Customers VALUES (1, 9), (2, 10.5), (3, NULL);
        CREATE TABLE visits (n, buyer REFERENCES customers, billing_customer_id, customer_id, lost REFERENCES gone);
        INSERT INTO visits {ENDLESS} SELECT i, 1, 1 + i % 2, 77, NULL FROM n LIMIT 30000;
        CREATE VIEW broken AS SELECT * FROM gone;"
    ));
    let catalogue = source.catalogue(Duration::from_secs(600)).await.unwrap();
    let [customers, visits, broken] = &catalogue.tables[..] else { panic!("{:?}", catalogue.tables.len()) };
    let comments = [&customers.comment, &customers.columns[0].comment, &customers.columns[1].comment];
    assert_eq!(json!(comments), json!(["Who buys", "From the till", "In euros"]));
    let credit = &customers.columns[1];
    assert_eq!(
        json!([credit.missing, credit.least, credit.greatest, customers.sampled]),
        json!([1, "9", "10.5", null])
    );

    let links: Vec<_> =
        visits.links.iter().map(|link| json!([link.from, link.table, link.to, link.declared])).collect();
    assert_eq!(
        links,
        [json!([["buyer"], "Customers", ["id"], true]), json!([["billing_customer_id"], "Customers", ["id"], false])]
    );
    assert_eq!(json!([visits.rows, visits.sampled, visits.columns[0].greatest]), json!([30000, 20000, "29500"]));
    assert!(broken.is_view && catalogue.warnings[0].contains("1 of the 3"));

    let hurried = source.catalogue(Duration::ZERO).await.unwrap();
    assert_eq!((hurried.tables[0].columns.len(), hurried.tables[0].sampled), (2, Some(0)));
}
