//! The built-in recipe, written out as a script that a reader can follow.

use std::collections::BTreeMap;

use assay_agent::python_literal;
use assay_contracts::profile::ColumnType;

use crate::craft::{Design, Step};

const BODY: &str = r#"

def fit(table):
    return {name: cleaning.learn_spellings(table[name]) for name in CATEGORIES}


def apply(table, state):
    for name in CATEGORIES:
        table[name] = cleaning.unify_spellings(table[name], state[name])
    for name in TEXTS:
        table[name] = cleaning.tidy(table[name])
    return table


cleaning.run(fit, apply)
"#;

pub(crate) fn recipe(columns: &[String], kinds: &BTreeMap<String, ColumnType>) -> (Design, String) {
    let of = |kind| columns.iter().filter(|name| kinds[*name] == kind).cloned().collect::<Vec<_>>();
    let groups = [
        ("CATEGORIES", of(ColumnType::Category), "Give each category its commonest spelling."),
        ("TEXTS", of(ColumnType::Text), "Remove spaces from both ends, and undo garbled encoding."),
    ];
    let mut code = "\"\"\"Cleans the inputs: learnt from the training rows, then applied to each row alone.\"\"\"\n\n\
                    from assaykit import cleaning\n\n"
        .to_owned();
    let mut steps = Vec::new();
    for (constant, columns, repair) in groups {
        code += &format!("# {repair}\n{constant} = {}\n", python_literal(&columns));
        if !columns.is_empty() {
            steps.push(Step { columns, repair: repair.to_owned() });
        }
    }
    (Design { steps }, code + BODY)
}
