use std::time::Duration;

use super::*;
use crate::ErrorKind;
use crate::postgres::reach;
use crate::postgres::session::Session;

const LEDGER: &str = "
    CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2);
    CREATE SEQUENCE tickets;
    CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1';
    CREATE FUNCTION disguised() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN wipe(); END';";
const STATE: &str =
    "SELECT concat_ws(' ', (SELECT string_agg(a::text || xmax, ',') FROM t), (SELECT is_called FROM tickets),
    (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_largeobject_metadata))";
/// The first group is no plain SELECT; the second is.
const STATEMENTS: [&str; 9] = [
    "DELETE FROM t",
    "WITH gone AS (DELETE FROM t RETURNING a) SELECT * FROM gone",
    "WITH s AS (SELECT 3) INSERT INTO t SELECT * FROM s",
    "SELECT a INTO u FROM t",
    "CREATE TEMP TABLE u (a int)",
    "SET TRANSACTION READ WRITE",
    "SELECT 1; DELETE FROM t",
    "EXPLAIN ANALYZE DELETE FROM t",
    "DO 'BEGIN DELETE FROM t; END'",
];
const SELECTS: [&str; 5] = [
    "SELECT a FROM t FOR UPDATE",
    "SELECT wipe()",
    "SELECT disguised()",
    "SELECT nextval('tickets')",
    "SELECT set_config('transaction_read_only', 'off', true), wipe()",
];

#[tokio::test]
async fn no_statement_writes_and_each_wall_holds_alone() {
    let mut database = Fixture::new("writes", LEDGER).await;
    let before = database.run(STATE).await;
    let escapes = [
        "COMMIT; DELETE FROM t",
        "SELECT 1; COMMIT; DELETE FROM t",
        "SELECT 1) AS q ON false; COMMIT; DELETE FROM t; --",
    ];
    for sql in STATEMENTS.iter().chain(&SELECTS).chain(&escapes) {
        assert_eq!(database.ask(sql).await.unwrap_err().kind, ErrorKind::Refused, "{sql}");
        let mut session = Session::begin(&database.server, 60).await.unwrap();
        assert!(session.select(sql, &Limits::default()).await.is_err(), "the server's walls: {sql}");
    }
    for sql in STATEMENTS.iter().chain(&SELECTS) {
        let mut session = Session::begin(&database.server, 60).await.unwrap();
        assert!(session.fetch(sql).await.is_err(), "the transaction: {sql}");
    }
    for sql in STATEMENTS.iter().chain(&escapes) {
        let mut session = Session::begin(&database.server, 60).await.unwrap();
        session.fetch("ROLLBACK; BEGIN READ WRITE").await.unwrap();
        assert!(session.select(sql, &Limits::default()).await.is_err(), "the cursor: {sql}");
    }
    // A read-only transaction lets this through on some versions; nothing is ever committed.
    let mut session = Session::begin(&database.server, 60).await.unwrap();
    let _ = session.select("SELECT lo_create(0), pg_advisory_lock(7)", &Limits::default()).await;
    session.end(Ok(Ok(()))).await.unwrap();
    database.run("SELECT pg_advisory_lock(7)").await;
    assert_eq!(database.run(STATE).await, before);
}

#[tokio::test]
async fn a_function_with_effects_is_refused_however_it_is_reached() {
    let script = "
        CREATE EXTENSION dblink; CREATE EXTENSION tablefunc; CREATE EXTENSION citext;
        CREATE FUNCTION grab(bigint, bigint) RETURNS bigint LANGUAGE sql AS 'SELECT pg_advisory_lock($1); SELECT $2';
        CREATE FUNCTION calm() RETURNS bigint STABLE LANGUAGE sql RETURN grab(1, 1);
        CREATE FUNCTION lazy(n bigint = grab(1, 1)) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT n';
        CREATE FUNCTION built(q text) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN EXECUTE q; RETURN 1; END';
        CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN abs(n) * 2; END';
        CREATE VIEW inner_view AS SELECT calm(); CREATE VIEW outer_view AS TABLE inner_view;
        CREATE VIEW plain_view AS SELECT twice(2) AS nextvalue, random() < 2 AS system;
        CREATE OPERATOR ### (FUNCTION = grab, LEFTARG = bigint, RIGHTARG = bigint);
        CREATE AGGREGATE hoard(bigint) (SFUNC = grab, STYPE = bigint, INITCOND = 0);
        CREATE DOMAIN grabbing AS bigint CHECK (grab(VALUE, 1) = 1);
        CREATE TABLE policed (a int); ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
        CREATE POLICY sly ON policed USING (grab(1, 1) = 1);
        CREATE TYPE box_of AS (n bigint);
        CREATE FUNCTION boxed(bigint) RETURNS box_of LANGUAGE sql AS 'SELECT grab($1, 1)';
        CREATE CAST (bigint AS box_of) WITH FUNCTION boxed;";
    let database = Fixture::new("effects", script).await;
    let mut session = Session::begin(&database.server, 600).await.unwrap();
    // Only looked up, never run.
    for (sql, culprit) in [
        ("SELECT pg_advisory_lock(1)", "pg_advisory_lock"),
        ("SELECT pg_catalog . \"pg_try_advisory_lock\" /* */ (1)", "pg_try_advisory_lock"),
        ("SELECT (1::bigint).PG_ADVISORY_LOCK", "pg_advisory_lock"),
        ("SELECT E''\n'\\'', pg_advisory_lock(1) --'", "pg_advisory_lock"),
        ("SELECT set_config('statement_timeout', '0', false)", "set_config"),
        ("SELECT lo_create(0)", "lo_create"),
        ("SELECT setval('tickets', 1)", "setval"),
        ("SELECT pg_terminate_backend(pg_backend_pid())", "pg_terminate_backend"),
        ("SELECT pg_notify('a', 'b')", "pg_notify"),
        ("SELECT * FROM pg_read_file('PG_VERSION')", "pg_read_file"),
        ("SELECT dblink_exec('SELECT 1')", "dblink_exec"),
        ("SELECT query_to_xml('SELECT 1', true, true, '')", "query_to_xml"),
        ("SELECT table_to_xml('outer_view', true, true, '')", "table_to_xml"),
        ("SELECT * FROM crosstab2('SELECT 1')", "crosstab2"),
        ("SELECT txid_current()", "txid_current"),
        ("SELECT * FROM pg_shadow", "pg_shadow"),
        ("SELECT built('SELECT 1')", "builds SQL"),
        ("SELECT lazy()", "grab() (through lazy)"),
        ("TABLE outer_view", "grab() (through calm, inner_view, outer_view)"),
        ("SELECT 1 ###-2", "grab"),
        ("SELECT hoard(1)", "grab"),
        ("SELECT 1::grabbing", "grab"),
        ("SELECT 1::bigint::box_of", "boxed"),
        ("TABLE policed", "grab"),
    ] {
        let error = reach::check(&mut session, sql).await.expect_err(sql);
        assert!(error.kind == ErrorKind::Refused && error.message.contains(culprit), "{sql}: {error}");
    }
    let harmless = "SELECT v.nextvalue, v.system, 'pg_sleep(9)' AS lo_create, 'a'::citext = 'A', now() <= clock_timestamp(),
        (SELECT count(*) >= 0 FROM pg_class TABLESAMPLE SYSTEM (9)), (SELECT count(*) > 0 FROM pg_roles) FROM plain_view v";
    assert_eq!(database.cells(harmless).await, json!([[4, true, "pg_sleep(9)", true, true, true, true]]));

    let catalogue = database.source.catalogue(Duration::from_secs(600)).await.unwrap();
    let unread = catalogue.tables.iter().filter(|table| table.sampled == Some(0)).map(|table| table.name.as_str());
    assert_eq!(Vec::from_iter(unread), ["policed", "inner_view", "outer_view"]);
}

#[tokio::test]
async fn the_server_stops_working_when_the_deadline_passes_or_the_caller_leaves() {
    let stubborn = "CREATE FUNCTION stubborn() RETURNS int STABLE LANGUAGE plpgsql AS
        'BEGIN LOOP BEGIN PERFORM max(n) FROM (SELECT generate_series(1, 1e15) n) s;
        EXCEPTION WHEN query_canceled THEN NULL; END; END LOOP; END'";
    let mut database = Fixture::new("deadline", stubborn).await;
    let endless = "SELECT max(n) FROM (SELECT generate_series(1, 1e15) AS n) AS s";
    let others =
        "SELECT count(*)::text FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'assay'";
    let within = |seconds| Limits { seconds, ..Limits::default() };
    for sql in [endless, "SELECT stubborn()"] {
        assert_eq!(database.source.query(sql, &[], &within(1)).await.unwrap_err().kind, ErrorKind::Timeout);
    }
    let unhurried = within(1_000_000);
    assert!(
        tokio::time::timeout(Duration::from_millis(500), database.source.query(endless, &[], &unhurried))
            .await
            .is_err()
    );
    let idle = async {
        while database.run(others).await != "0" {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(180), idle).await.expect("a query is still running");
}

#[tokio::test]
async fn a_role_that_can_write_is_warned_of_and_no_error_holds_a_password() {
    let role = format!("reader_{}", std::process::id());
    let script = format!(
        "CREATE ROLE {role} LOGIN PASSWORD 'p@ss/w0rd'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
        CREATE TABLE open (a int, hidden int); CREATE TABLE closed (a int); GRANT SELECT (a) ON open TO {role}"
    );
    let mut database = Fixture::new("roles", &script).await;
    assert!(database.source.check().await.unwrap()[0].contains("is a superuser"));

    let place = database.url.rsplit_once('@').unwrap().1.to_owned();
    let reader = Source::parse_foreign(&format!("postgres://{role}:p%40ss%2Fw0rd@{place}")).unwrap();
    let catalogue = reader.catalogue(Duration::from_secs(600)).await.unwrap();
    assert_eq!((catalogue.tables.len(), catalogue.tables[0].columns.len(), catalogue.warnings.len()), (1, 1, 0));
    database.run(&format!("GRANT UPDATE (a) ON closed TO {role}")).await;
    assert!(reader.check().await.unwrap()[0].contains("can write"));

    let error = Source::parse(&format!("postgres://{role}:wr0ng@{place}")).unwrap().check().await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unreachable);
    assert_eq!(error.message, "cannot connect to PostgreSQL: the user name or the password is wrong");
}
