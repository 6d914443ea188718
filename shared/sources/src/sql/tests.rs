use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Dialect::{DuckDb, Postgres, Sqlite};
use crate::ErrorKind;

const DIALECTS: [Dialect; 3] = [Sqlite, Postgres, DuckDb];
/// Words separated by single spaces, where any gap may go.
const WRITES: [&str; 20] = [
    "DELETE FROM t",
    "UPDATE t SET a = 1",
    "INSERT INTO t SELECT 1",
    "DROP TABLE t",
    "SET TRANSACTION READ WRITE",
    "PRAGMA user_version = 7",
    "VACUUM INTO 'copy'",
    "ATTACH 'other' AS other",
    "COPY t TO 'out'",
    "EXPLAIN ANALYZE DELETE FROM t",
    "SELECT 1 ; DROP TABLE t",
    "SELECT 1 ; SELECT 2",
    "SELECT a INTO u FROM t",
    "SELECT a FROM t FOR UPDATE",
    "SELECT * FROM ( SELECT a FROM t FOR NO KEY UPDATE ) AS s",
    "WITH s AS ( SELECT 1 ) DELETE FROM t",
    "WITH s AS ( SELECT 1 ) UPDATE t SET a = 1",
    "WITH s AS ( SELECT 1 ) REPLACE INTO t SELECT 1",
    "WITH s AS ( DELETE FROM t RETURNING a ) SELECT * FROM s",
    "WITH s AS ( INSERT INTO t VALUES ( 1 ) RETURNING a ) SELECT * FROM s",
];
const GAPS: [&str; 6] = [" ", "\n", "\t", "/* ; ' */", "/**/", " -- \" SELECT ;\n"];

#[test]
fn syntax_that_the_parser_does_not_know_is_left_to_the_engine() {
    for (dialect, sql) in [
        (Sqlite, "SELECT a FROM t WHERE a IS b COLLATE nocase AND NOT a NOT NULL LIMIT 1, 2 + + +3 ->> ANY"),
        (Postgres, "SELECT a FROM t ORDER BY a USING > FETCH FIRST (1 + 1) ROWS WITH TIES"),
        (Postgres, "SELECT xmlelement(name a, xmlattributes(b AS into), substring(c FOR 2))"),
        (DuckDb, "UNPIVOT t ON a, b INTO NAME month VALUE sales"),
        (DuckDb, "SUMMARIZE t"),
    ] {
        assert!(guard(sql, dialect).is_ok(), "{sql}");
    }
    let deep = format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000));
    assert!(Statement::read(&deep, Postgres).unwrap().tree.is_none());
    assert!(Statement::read(&format!("SELECT 1{}", "+1".repeat(100_000)), Sqlite).unwrap().tree.is_none());
}

#[test]
fn a_statement_ends_at_its_last_token() {
    assert_eq!(Statement::read("/* a */ SELECT ';' ; ; -- done", Sqlite).unwrap().text, "/* a */ SELECT ';'");
    for sql in ["", " ; ", "-- nothing", "SELECT '\0'"] {
        assert_eq!(guard(sql, Sqlite).unwrap_err().kind, ErrorKind::Invalid);
    }
}

#[test]
fn each_dialect_ends_its_strings_and_comments_in_its_own_way() {
    for (dialect, sql, is_code) in [
        (Postgres, "SELECT E''\n'\\'', f() --'", true),
        (Postgres, "SELECT E'' -- a\n '\\'', f() --'", true),
        (Postgres, "SELECT '\\', f() --'", true),
        (Postgres, "SELECT E'\\', f() --'", false),
        (Postgres, "SELECT 1 --\r, f()", true),
        (Sqlite, "SELECT 1 --\r, f()", false),
        (Postgres, "SELECT /* /* */ f() */ 1", false),
        (Sqlite, "SELECT /* /* */ f() */ 1", true),
        (Postgres, "SELECT $a$ $b$ f() $a$", false),
        (Postgres, "SELECT 1 AS a$b$, f() AS c$b$", true),
        (Postgres, "SELECT 1 AS \u{a0}$b$, f() AS c$b$", true),
        (Postgres, "SELECT 1 +/* ' */ f() --'", true),
        (Postgres, "SELECT a[f()]", true),
        (Sqlite, "SELECT [f()]", false),
    ] {
        assert_eq!(mentions(sql, dialect, "f"), is_code, "{dialect}: {sql}");
    }
    assert!(guard(r#"SELECT U&"\0066"()"#, Postgres).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn no_spacing_or_letter_case_lets_a_write_through(
        write in select(&WRITES[..]),
        dialect in select(&DIALECTS[..]),
        disguises in prop::collection::vec((select(&GAPS[..]), any::<bool>()), 24),
        unknown_syntax in select(&["", " ?? ]["][..]),
    ) {
        let words = write.split(' ').zip(disguises);
        let sql: String = words.map(|(word, (gap, lower))| gap.to_owned() + &if lower { word.to_lowercase() } else { word.to_owned() }).collect();
        let verdict = guard(&(sql.clone() + unknown_syntax), dialect);
        prop_assert_eq!(verdict.map_err(|error| error.kind), Err(ErrorKind::Refused), "{}", sql);
    }

    #[test]
    fn quoted_text_is_never_taken_for_code(
        parts in prop::collection::vec(select(&["'", "\"", "\\", ";", "--", "/*", "*/", "$$", "\n", "表", " DELETE FROM t ", " INTO "][..]), 1..9),
        dialect in select(&DIALECTS[..]),
    ) {
        let text = parts.concat();
        let sql = format!("SELECT {} AS {} FROM t", dialect.literal(&text), dialect.quote(&text));
        let statement = Statement::read(&sql, dialect).unwrap();
        prop_assert_eq!((statement.tokens.len(), &statement.tokens[3].text), (6, &text));
    }

    #[test]
    fn no_text_makes_the_guard_panic(text in r#"(SELECT )?[eEuU&'"`\[\]$\\/*;.\-+()0-9 \n\ré表]{0,24}"#, dialect in select(&DIALECTS[..])) {
        let spans: Vec<_> = lexer::with_comments(&text, dialect).into_iter().map(|token| token.span).collect();
        prop_assert!(spans.windows(2).all(|two| text[two[0].end..two[1].start].trim().is_empty()));
        prop_assert!(guard(&text, dialect).is_err() || text.starts_with("SELECT"));
    }
}
