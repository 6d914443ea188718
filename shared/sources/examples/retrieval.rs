//! Measures retrieval on a text-to-SQL set: `cargo run -p assay-sources --example retrieval -- FOLDER [TABLES]`.
//!
//! FOLDER holds `NAME.sqlite` files, and `questions.jsonl` with `db`, `question` and a list of `gold_sql`. All the
//! tables go into one index, and a question is told nothing of its database. Every gold query is also run.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use assay_sources::{Catalogue, Dialect, Index, Limits, Source, Table};
use serde::Deserialize;
use sqlparser::ast::visit_relations;
use sqlparser::dialect::SQLiteDialect;
use sqlparser::parser::Parser;

#[derive(Deserialize)]
struct Question {
    db: String,
    question: String,
    gold_sql: Vec<String>,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: retrieval FOLDER [TABLES]")?;
    let (folder, most) = (Path::new(&folder), arguments.next().map_or(Ok(15), |most| most.parse())?);
    let lines = std::fs::read_to_string(folder.join("questions.jsonl"))?;
    let questions: Vec<Question> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;

    let (mut sources, mut tables, mut homes) = (BTreeMap::new(), Vec::new(), Vec::new());
    for name in questions.iter().map(|question| question.db.as_str()).collect::<BTreeSet<_>>() {
        let source = Source::parse(&folder.join(format!("{name}.sqlite")).to_string_lossy())?;
        // A schema keeps tables of the same name apart. It is no word, so it gives nothing away.
        let schema = Some("_".repeat(sources.len() + 1));
        for mut table in source.catalogue(Duration::from_secs(600)).await?.tables {
            table.links.iter_mut().for_each(|link| link.schema = schema.clone());
            tables.push(Table { schema: schema.clone(), ..table });
            homes.push(name);
        }
        sources.insert(name, (sources.len() % 2, source));
    }
    let catalogue = Catalogue { dialect: Dialect::Sqlite, tables, warnings: Vec::new() };
    let index = Index::new(&catalogue);

    let (mut halves, mut ran, mut failed) = ([(0_u32, 0_u32); 2], 0, 0);
    for Question { db, question, gold_sql } in &questions {
        let (half, source) = &sources[db.as_str()];
        let read = relations(gold_sql.first().ok_or("a question has no gold query")?)?;
        let mut needed =
            (0..homes.len()).filter(|at| homes[*at] == db && read.contains(&catalogue.tables[*at].name.to_lowercase()));
        let retrieved = index.retrieve(question, &[], most).tables;
        halves[*half].0 += u32::from(needed.all(|table| retrieved.contains(&table)));
        halves[*half].1 += 1;
        for sql in gold_sql {
            match source.query(sql, &[], &Limits::default()).await {
                Ok(_) => ran += 1,
                Err(error) => {
                    failed += 1;
                    eprintln!("{db}: {error}: {sql}");
                }
            }
        }
    }

    println!("{} tables of {} databases; {ran} gold queries ran, and {failed} did not", homes.len(), sources.len());
    let whole = (halves[0].0 + halves[1].0, halves[0].1 + halves[1].1);
    for (part, (found, asked)) in
        [("databases 1, 3, 5...", halves[0]), ("databases 2, 4, 6...", halves[1]), ("all", whole)]
    {
        let share = 100.0 * f64::from(found) / f64::from(asked);
        println!("{part}: {most} tables hold all that are needed for {found} of {asked} questions ({share:.1}%)");
    }
    Ok(())
}

fn relations(sql: &str) -> Result<BTreeSet<String>, Box<dyn Error>> {
    let mut names = BTreeSet::new();
    let _ = visit_relations(&Parser::parse_sql(&SQLiteDialect {}, sql)?, |name| {
        names.extend(name.0.last().and_then(|part| part.as_ident()).map(|name| name.value.to_lowercase()));
        ControlFlow::<()>::Continue(())
    });
    Ok(names)
}
