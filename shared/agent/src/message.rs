//! What one call tells a model, cut to fit. It is built from artifacts each time, and is never a transcript.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// The most characters in a text and items in a list, from the mildest cut to the hardest.
const CUTS: [(usize, usize); 9] =
    [(12_000, 600), (8000, 300), (4000, 150), (2000, 80), (1000, 40), (500, 20), (250, 10), (120, 5), (60, 2)];
/// Of each list in a column's summary, when the whole summaries do not fit.
const FEW_VALUES: usize = 2;
/// The parts of a column's summary that hold none of its values.
const VALUELESS: [&str; 6] = ["name", "type", "missing", "distinct", "hints", "personal"];

pub struct Message<'a> {
    /// The same for every call of a step. It comes first, so that a provider can cache it.
    pub context: &'a Value,
    /// As in [`crate::Brief::columns`].
    pub columns: &'a [Value],
    /// An object whose fields follow the context.
    pub task: Value,
}

impl Message<'_> {
    /// The document, within `bytes`.
    pub fn fitted(&self, bytes: usize) -> String {
        // With columns, the context's share is fixed, so that a longer task does not change the cached prefix.
        let for_task = if self.columns.is_empty() { size(&self.task).min(bytes * 2 / 5) } else { bytes * 2 / 5 };
        let room = bytes - for_task;
        let mut context = shortened(self.context, if self.columns.is_empty() { room } else { room / 2 });
        if !self.columns.is_empty() {
            let columns = fit_columns(self.columns, room.saturating_sub(size(&context)));
            context.as_object_mut().into_iter().for_each(|context| context.extend(columns.clone()));
        }
        let task = shortened(&self.task, bytes.saturating_sub(size(&context) + size(&json!({"context": 0}))));
        let mut document = Map::from_iter([("context".to_owned(), context)]);
        document.extend(task.as_object().into_iter().flatten().map(|(name, field)| (name.clone(), field.clone())));
        document.retain(|_, field| !field.is_null());
        Value::Object(document).to_string()
    }
}

pub(crate) fn without_values(column: &Value) -> Value {
    VALUELESS.iter().filter_map(|field| Some(((*field).to_owned(), column.get(field)?.clone()))).collect()
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

fn shortened(value: &Value, bytes: usize) -> Value {
    let mut shorter = value.clone();
    for (characters, items) in CUTS {
        if size(&shorter) <= bytes {
            break;
        }
        shorter = cut(value, characters, items);
    }
    shorter
}

fn cut(value: &Value, characters: usize, items: usize) -> Value {
    match value {
        Value::String(text) => keep_ends(text, characters).into(),
        Value::Array(all) => {
            // A short list is a record, such as a value with its count.
            let kept = if all.len() <= 4 { all.len() } else { items };
            let more = (all.len() > kept).then(|| format!("[{} more]", all.len() - kept).into());
            all.iter().take(kept).map(|item| cut(item, characters, items)).chain(more).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), cut(field, characters, items))).collect()
        }
        other => other.clone(),
    }
}

/// A traceback says most at its end, and a script at its start.
pub fn keep_ends(text: &str, characters: usize) -> String {
    let all: Vec<char> = text.chars().collect();
    if all.len() <= characters {
        return text.to_owned();
    }
    let (start, end) = (&all[..characters / 2], &all[all.len() - characters / 2..]);
    format!("{}[...]{}", String::from_iter(start), String::from_iter(end))
}

/// Whole summaries, else short ones, else short ones for the first columns and names for the rest.
fn fit_columns(columns: &[Value], bytes: usize) -> Map<String, Value> {
    let whole = Map::from_iter([("columns".to_owned(), json!(columns))]);
    if size(&json!(whole)) <= bytes {
        return whole;
    }
    let short: Vec<Value> = columns.iter().map(in_short).collect();
    let listing = |described: usize, named: usize| {
        let mut names: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for column in &columns[described..named] {
            names.entry(column["type"].as_str().unwrap_or_default()).or_default().push(&column["name"]);
        }
        let mut listing = Map::from_iter([("columns".to_owned(), json!(short[..described]))]);
        listing.extend((!names.is_empty()).then(|| ("other_columns_by_type".to_owned(), json!(names))));
        listing
            .extend((named < columns.len()).then(|| ("columns_not_listed".to_owned(), json!(columns.len() - named))));
        listing
    };
    let most = |fits: &dyn Fn(usize) -> bool| Vec::from_iter(1..=columns.len()).partition_point(|count| fits(*count));
    // However many names there are, some room is kept to describe the leading columns.
    let named = most(&|named| size(&json!(listing(0, named))) <= bytes * 3 / 4);
    listing(most(&|described| described <= named && size(&json!(listing(described, named))) <= bytes), named)
}

fn in_short(column: &Value) -> Value {
    let mut column = column.clone();
    let lists = column.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_array_mut);
    lists.for_each(|list| list.truncate(FEW_VALUES));
    column
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(count: usize) -> Vec<Value> {
        let values: Vec<Value> = (0..30).map(|at| json!([format!("{at} {}", "long cell ".repeat(4)), at])).collect();
        let column = |at| json!({"name": format!("measurement_{at}"), "type": "category", "commonest": values});
        (0..count).map(column).collect()
    }

    fn told(columns: &[Value], task: Value, bytes: usize) -> Value {
        let text = Message { context: &json!({"goal": "Why?"}), columns, task }.fitted(bytes);
        assert!(text.len() <= bytes, "{} bytes of {bytes}", text.len());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn every_column_of_a_wide_table_is_named_and_the_first_are_described() {
        let message = told(&columns(420), json!({"rejected": {"reason": "x".repeat(90_000) + "KeyError"}}), 20_000);
        let context = &message["context"];
        let described = context["columns"].as_array().unwrap().len();
        assert!(described > 10 && context["columns"][0]["name"] == "measurement_0");
        assert_eq!(context["other_columns_by_type"]["category"].as_array().unwrap().len(), 420 - described);
        assert!(message["rejected"]["reason"].as_str().unwrap().ends_with("KeyError"));
    }

    #[test]
    fn what_does_not_fit_is_counted_and_what_fits_is_whole() {
        let context = told(&columns(5000), json!({}), 6000)["context"].take();
        assert!(context["columns_not_listed"].as_u64() > Some(4000) && context["columns"][2].is_object());
        assert_eq!(told(&columns(3), json!({}), 20_000)["context"]["columns"], json!(columns(3)));
    }

    #[test]
    fn the_context_does_not_change_with_the_task() {
        let context = |task| told(&columns(200), task, 20_000)["context"].take();
        assert_eq!(context(json!({})), context(json!({"rejected": "y".repeat(50_000)})));
    }

    #[test]
    fn a_summary_without_values_keeps_only_names_types_and_counts() {
        let column = json!({"name": "town", "type": "category", "missing": 2, "range": [1, 9], "new_field": "Leeds"});
        assert_eq!(without_values(&column), json!({"name": "town", "type": "category", "missing": 2}));
    }
}
