//! Refuses a query that could call a function with effects, which a read-only transaction would let through: advisory
//! locks, settings, large objects, signals, files, other connections.
//!
//! PostgreSQL marks such functions VOLATILE. The query's names are looked up in its catalogue, and followed through
//! views, row policies, domains, casts, operators, aggregates and the bodies of other functions.

use std::collections::BTreeSet;

use super::session::Session;
use crate::sql::lexer::{self, Class};
use crate::{Dialect, Error, Result};

const DEEPEST: usize = 30;
/// Built in and volatile, but only because their answers vary.
const HARMLESS: &str = "random random_normal array_sample array_shuffle gen_random_uuid uuidv4 uuidv7 clock_timestamp \
    timeofday system bernoulli current_query pg_is_in_recovery pg_relation_size pg_total_relation_size pg_table_size \
    pg_indexes_size pg_database_size pg_tablespace_size pg_partition_tree pg_partition_ancestors uuid_generate_v4";
/// Not marked volatile, though they use up transaction ids, or run SQL that they are given as text.
const HARMFUL: [&str; 8] = [
    "txid_current",
    "pg_current_xact_id",
    "table_to_xml",
    "schema_to_xml",
    "database_to_xml",
    "crosstab",
    "connectby",
    "xpath_table",
];
/// They hold passwords, or show the server's files.
const SECRET_RELATIONS: &str = "pg_authid pg_shadow pg_user_mapping pg_user_mappings user_mapping_options \
    _pg_user_mappings pg_subscription pg_hba_file_rules pg_ident_file_mappings pg_file_settings";

/// Gives rows of: name, language (none for what is no function), volatility, whether built in, and text to follow.
/// Objects from id 16384 on are the database's own.
const LOOK_UP: &str = "
    WITH given AS (SELECT $calls::name[] AS calls, $fields::name[] AS fields, $names::name[] AS names, $signs::text[] AS signs),
    named AS (
        SELECT p.oid FROM pg_proc p, given WHERE proname = ANY(calls)
            OR proname = ANY(fields) AND pronargs > 0 AND pronargs - pronargdefaults <= 1
        UNION SELECT oprcode FROM pg_operator o, given
            WHERE o.oid >= 16384 AND EXISTS (SELECT FROM unnest(signs) sign WHERE strpos(sign, oprname::text) > 0)
        UNION SELECT castfunc FROM pg_cast c JOIN pg_type t ON t.oid = casttarget, given
            WHERE c.oid >= 16384 AND typname = ANY(names)),
    called AS (
        SELECT oid FROM named
        UNION SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn])::oid
            FROM pg_aggregate WHERE aggfnoid::oid >= 16384 AND aggfnoid::oid IN (SELECT oid FROM named))
    SELECT proname::text, lanname::text, provolatile::text, p.oid < 16384,
        CASE WHEN p.oid >= 16384 THEN concat_ws(E'\\n', pg_get_function_arguments(p.oid), CASE
            WHEN lanname NOT IN ('sql', 'plpgsql') THEN '' WHEN prosrc = '' THEN pg_get_functiondef(p.oid) ELSE prosrc END) END
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE p.oid IN (SELECT oid FROM called) AND prokind <> 'p'
    UNION ALL SELECT relname, NULL, NULL, NULL, pg_get_viewdef(c.oid) FROM pg_class c, given
        WHERE relkind = 'v' AND c.oid >= 16384 AND relname = ANY(names)
    UNION ALL SELECT relname, NULL, NULL, NULL, pg_get_expr(polqual, polrelid)
        FROM pg_policy JOIN pg_class c ON c.oid = polrelid, given
        WHERE relrowsecurity AND polcmd IN ('r', '*') AND relname = ANY(names)
    UNION ALL SELECT typname, NULL, NULL, NULL, concat_ws(' ', format_type(typbasetype, NULL), pg_get_constraintdef(k.oid))
        FROM pg_type t LEFT JOIN pg_constraint k ON contypid = t.oid, given
        WHERE typtype = 'd' AND t.oid >= 16384 AND typname = ANY(names)
    ORDER BY 1, 5";

/// The names in some SQL, by how they are used.
#[derive(Default)]
struct Uses {
    calls: BTreeSet<String>,
    /// After a dot. `(x).f` calls `f(x)`.
    fields: BTreeSet<String>,
    names: BTreeSet<String>,
    signs: BTreeSet<String>,
}

impl Uses {
    fn add(&mut self, sql: &str) {
        let tokens = lexer::tokens(sql, Dialect::Postgres);
        for (at, token) in tokens.iter().enumerate() {
            if token.class == Class::Operator {
                self.signs.insert(token.text.replace("!=", "<>"));
            } else if token.is_name() {
                self.names.insert(token.text.clone());
                if tokens.get(at + 1).is_some_and(|next| next.is("(")) {
                    self.calls.insert(token.text.clone());
                } else if at > 0 && tokens[at - 1].is(".") {
                    self.fields.insert(token.text.clone());
                }
            }
        }
    }

    fn look_up(&self) -> String {
        let array = |names: &BTreeSet<String>| {
            format!("ARRAY[{}]", names.iter().map(|name| Dialect::Postgres.literal(name)).collect::<Vec<_>>().join(","))
        };
        // In one pass, because a name may itself look like a placeholder.
        let mut parts = LOOK_UP.split('$');
        let opening = parts.next().unwrap_or_default().to_owned();
        parts
            .zip([&self.calls, &self.fields, &self.names, &self.signs])
            .fold(opening, |sql, (part, names)| sql + &array(names) + part.trim_start_matches(char::is_alphabetic))
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| entry == name)
}

pub(super) async fn check(session: &mut Session, sql: &str) -> Result<()> {
    let (mut uses, mut followed, mut through) = (Uses::default(), BTreeSet::new(), BTreeSet::new());
    uses.add(sql);
    for _ in 0..DEEPEST {
        let route = if through.is_empty() {
            String::new()
        } else {
            format!(" (through {})", Vec::from_iter(through.clone()).join(", "))
        };
        if let Some(name) = uses.names.iter().find(|name| lists(SECRET_RELATIONS, name)) {
            return Err(Error::refused(format!("the query reads {name}{route}, which holds the server's secrets")));
        }
        let found = session.texts(&uses.look_up()).await?;
        uses = Uses::default();
        for row in &found {
            let [name, language, volatility, built_in, text] =
                std::array::from_fn(|at| row[at].as_deref().unwrap_or_default());
            if let Some(why) = objection(name, language, volatility == "v", built_in == "t", text) {
                return Err(Error::refused(format!("the query calls {name}(){route}, which {why}")));
            }
            if !text.is_empty() && followed.insert(text.to_owned()) {
                uses.add(text);
                through.extend((through.len() < 5).then(|| name.to_owned()));
            }
        }
        if uses.names.is_empty() {
            return Ok(());
        }
    }
    Err(Error::refused(format!("the query's views and functions nest more than {DEEPEST} deep")))
}

fn objection(name: &str, language: &str, is_volatile: bool, is_built_in: bool, body: &str) -> Option<&'static str> {
    let is_compiled = matches!(language, "c" | "internal");
    let builds_sql = || {
        let tokens = lexer::tokens(body, Dialect::Postgres);
        tokens.iter().any(|token| token.is("execute")) || tokens.windows(2).any(|two| two[0].is("u") && two[1].is("&"))
    };
    match language {
        "" => None,
        _ if (is_built_in || is_compiled) && lists(HARMLESS, name) => None,
        _ if is_compiled && HARMFUL.iter().any(|start| name.starts_with(start)) && name != "txid_current_snapshot" => {
            Some("can have effects that cannot be checked; use plain SQL")
        }
        _ if is_volatile && (is_built_in || is_compiled) => Some("can have effects beyond reading; leave it out"),
        _ if is_volatile => {
            Some("is VOLATILE, and so may have effects; if it only reads, its owner can declare it STABLE")
        }
        "plpgsql" if builds_sql() => Some("builds SQL as it runs, and so cannot be checked"),
        "c" | "internal" | "sql" | "plpgsql" => None,
        _ => Some("is written in a language that cannot be checked"),
    }
}
