//! What a model may see of a result or an error.
//!
//! Code runs on the real values, since an answer must be exact. So whatever code that could have read a personal column
//! gives back is hidden, unless it is known to be something else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use assay_agent::{JobError, keep_ends};
use assay_contracts::spec::Privacy;
use assay_contracts::wording::has_word;
use assay_sources::{Catalogue, Error, Rows};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::work::Work;

const CELL_CHARACTERS: usize = 100;
const ERROR_CHARACTERS: usize = 1500;
/// Shorter whole numbers identify nobody.
const LEAST_PERSONAL_NUMBER: f64 = 1e6;

static DATE_OR_AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-?\d{1,6}(\.\d+)?|\d{4}-(\d\d(-\d\d([ T][\d:.]+Z?)?)?|Q\d))$").expect("a valid pattern")
});
/// `*` that selects columns, and other ways to read a whole row.
static WHOLE_ROWS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"(select|distinct|all|,|\.)\s*\*|(^|\()\s*(from|table|pivot|unpivot|summarize)\b|columns\s*\(|json|\bload\s*\(";
    Regex::new(&format!("(?i){forms}")).expect("a valid pattern")
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"'([^']*)'?|"([^"]*)"?"#).expect("a valid pattern"));

pub struct Veil<'a> {
    privacy: Privacy,
    catalogue: &'a Catalogue,
    /// Values of the columns that are not personal.
    open_values: BTreeSet<&'a str>,
    /// Earlier results whose code could have read a personal column, and whether one of numbers.
    exposed: Vec<(&'a str, Exposure)>,
    said: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exposure {
    None,
    Text,
    Numbers,
}

impl<'a> Veil<'a> {
    pub fn new(work: &'a Work<'_>, catalogue: &'a Catalogue) -> Self {
        let mut veil = Self::over(catalogue, work.conversation.privacy, work.said());
        for turn in work.results() {
            veil.exposed.push((&turn.name, veil.exposure(&turn.answer.code)));
        }
        veil
    }

    fn over(catalogue: &'a Catalogue, privacy: Privacy, said: String) -> Self {
        let open =
            catalogue.tables.iter().flat_map(|table| &table.columns).filter(|column| column.personal == Some(false));
        let open_values = open.flat_map(|column| &column.values).map(|(value, _)| value.as_str()).collect();
        Self { privacy, catalogue, open_values, exposed: Vec::new(), said }
    }

    fn exposure(&self, code: &str) -> Exposure {
        if self.privacy == Privacy::Full {
            return Exposure::None;
        }
        let takes_all = WHOLE_ROWS.is_match(code);
        let tables = self.catalogue.tables.iter().filter(|table| has_word(code, &table.name));
        let columns = tables.flat_map(|table| &table.columns).filter(|column| column.personal != Some(false));
        let read = columns.filter(|column| takes_all || has_word(code, &column.name));
        let own = read.map(|column| if column.kind.is_number() { Exposure::Numbers } else { Exposure::Text });
        let inherited = self.exposed.iter().filter(|(name, _)| has_word(code, name)).map(|(_, exposure)| *exposure);
        own.chain(inherited).max().unwrap_or(Exposure::None)
    }

    fn is_known(&self, text: &str, code: &str) -> bool {
        let is_written = |within: &str| has_word(within, text);
        text.is_empty()
            || DATE_OR_AMOUNT.is_match(text)
            || self.open_values.contains(text)
            || is_written(code)
            || is_written(&self.said)
    }

    /// Null where the model may see no value. Equal hidden values get equal tokens.
    pub fn rows<'r>(&self, code: &str, rows: impl Iterator<Item = &'r Vec<Value>>) -> Value {
        if self.privacy == Privacy::Schema {
            return Value::Null;
        }
        let (exposure, mut tokens) = (self.exposure(code), BTreeMap::new());
        let mut shown = |cell: &Value| {
            let is_hidden = match cell {
                Value::Null | Value::Bool(_) => false,
                Value::Number(number) => {
                    let is_long = |number: f64| number.fract() == 0.0 && number.abs() >= LEAST_PERSONAL_NUMBER;
                    exposure == Exposure::Numbers && number.as_f64().is_some_and(is_long)
                }
                Value::String(text) => exposure != Exposure::None && !self.is_known(text, code),
                Value::Array(_) | Value::Object(_) => exposure != Exposure::None && cell.to_string().contains('"'),
            };
            let next = tokens.len() + 1;
            match cell {
                _ if is_hidden => json!(format!("[personal {}]", tokens.entry(cell.to_string()).or_insert(next))),
                Value::String(text) => json!(keep_ends(text, CELL_CHARACTERS)),
                Value::Array(_) | Value::Object(_) => json!(keep_ends(&cell.to_string(), CELL_CHARACTERS)),
                _ => cell.clone(),
            }
        };
        rows.map(|row| Value::from_iter(row.iter().map(&mut shown))).collect()
    }

    pub fn preview(&self, code: &str, rows: &Rows, most: usize) -> Value {
        let first = self.rows(code, rows.rows.iter().take(most));
        json!({"columns": self.names(code, &rows.unique_names()), "row_count": rows.rows.len(), "has_more_rows": rows.truncated.is_some(), "first_rows": first})
    }

    /// A pivot names its columns after values, so a name too can be one that the model may not see.
    pub fn names(&self, code: &str, names: &[String]) -> Vec<String> {
        let columns = || self.catalogue.tables.iter().flat_map(|table| &table.columns);
        let private = columns().filter(|column| column.personal != Some(false)).flat_map(|column| &column.values);
        let private = BTreeSet::from_iter(private.map(|(value, _)| value.to_lowercase()));
        let is_shown = |name: &String| match self.privacy {
            _ if has_word(code, name) || columns().any(|column| column.name == *name) => true,
            Privacy::Schema => false,
            Privacy::Masked => self.exposure(code) == Exposure::None || !private.contains(&name.to_lowercase()),
            Privacy::Full => true,
        };
        names.iter().map(|name| if is_shown(name) { name.clone() } else { "[hidden]".to_owned() }).collect()
    }

    fn is_discreet(&self, code: &str) -> bool {
        self.privacy == Privacy::Schema || self.exposure(code) != Exposure::None
    }

    pub fn query_error(&self, sql: &str, error: &Error) -> String {
        keep_ends(&if self.is_discreet(sql) { error.without_data() } else { error.to_string() }, ERROR_CHARACTERS)
    }

    /// A library's message quotes the values that it speaks of, so it can be told without them. The script's own cannot.
    pub fn script_error(&self, code: &str, error: &JobError) -> String {
        if !self.is_discreet(code) {
            return error.to_string();
        }
        let speaks_itself = ["raise", "assert", "exit"].iter().any(|word| has_word(code, word));
        let message = error.log_tail.rsplit_once("Traceback (most recent call last):").map(|(_, traceback)| traceback);
        let message = message.and_then(|text| text.lines().find(|line| !line.is_empty() && !line.starts_with(' ')));
        let Some(message) = message.filter(|_| self.privacy == Privacy::Masked && !speaks_itself) else {
            return error.without_values();
        };
        let told = QUOTED.replace_all(message, |found: &Captures| {
            let text = found.get(1).or(found.get(2)).map_or("", |text| text.as_str());
            if self.is_known(text, code) { found[0].to_owned() } else { "'[personal]'".to_owned() }
        });
        format!("{}\n{}", error.without_values(), keep_ends(&told, ERROR_CHARACTERS))
    }
}

#[cfg(test)]
mod tests {
    use assay_contracts::Digest;
    use assay_contracts::job::JobFailure;
    use assay_sources::Table;

    use super::*;
    use crate::result::rows_for_test;

    fn people() -> Catalogue {
        let rows = rows_for_test(&["who", "town"], json!([["Tarn Okoro", "Leeds"], ["Ode Quill", "Leeds"]]));
        let mut catalogue = Catalogue::of_files(vec![Table::of_rows("people", &rows)]);
        catalogue.screen(|name, _, _| name == "who");
        catalogue
    }

    #[test]
    fn what_could_come_from_a_personal_column_is_hidden_however_it_is_dressed() {
        let (catalogue, rows) = (people(), [vec![json!("OROKO NRAT"), json!("Leeds"), json!(41)]]);
        let shown = |privacy, code| Veil::over(&catalogue, privacy, String::new()).rows(code, rows.iter());
        for code in
            ["SELECT reverse(upper(who)) AS town FROM people", "SELECT * FROM people", "result = load('people')"]
        {
            assert_eq!(shown(Privacy::Masked, code), json!([["[personal 1]", "Leeds", 41]]), "{code}");
            assert_eq!((shown(Privacy::Full, code), shown(Privacy::Schema, code)), (json!(rows), Value::Null));
        }
        assert_eq!(shown(Privacy::Masked, "SELECT upper(town), count(*) FROM people"), json!(rows));
    }

    #[test]
    fn a_column_that_is_named_after_a_hidden_value_is_hidden_too() {
        let (catalogue, names) = (people(), ["town", "Leeds", "Ode Quill"].map(String::from));
        let shown = |privacy| Veil::over(&catalogue, privacy, String::new()).names("load('people').pivot()", &names);
        assert_eq!(shown(Privacy::Masked), ["town", "Leeds", "[hidden]"]);
        assert_eq!(shown(Privacy::Schema), ["town", "[hidden]", "[hidden]"]);
    }

    #[test]
    fn a_traceback_keeps_its_message_but_no_value() {
        let log_tail = "Tarn Okoro\nTraceback (most recent call last):\n  File \"job.py\", line 3, in <module>\n    x\n\
                        ValueError: could not convert string to float: 'Ode Quill'\n";
        let error = JobError { code: Digest::of(""), failure: JobFailure::Exception, log_tail: log_tail.to_owned() };
        let catalogue = people();
        let told = Veil::over(&catalogue, Privacy::Masked, String::new()).script_error("load('people')", &error);
        assert!(told.contains("line 3") && told.contains("could not convert"), "{told}");
        assert!(!told.contains("Okoro") && !told.contains("Quill"), "{told}");
    }
}
