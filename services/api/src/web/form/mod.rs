//! Forms that edit a run's options. Each field is bound to one place in their JSON.

pub mod settings;

use askama::Template;
use assay_contracts::plan::Policy;
use assay_contracts::spec::RunOptions;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use crate::problem::Kind;

/// A form as it was sent. A name may repeat.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Entries(Vec<(String, String)>);

impl Entries {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(sent, _)| sent == name).map(|(_, value)| value.as_str())
    }

    /// Empty if it was not sent.
    pub fn one<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().unwrap_or_default()
    }
}

pub type Words = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy)]
pub enum Control {
    /// The first stands for the default. A value that is JSON, such as `true`, is read as that.
    OneOf(Words),
    SomeOf(Words),
    Column,
    Columns,
    Text,
    /// One value on each line.
    Lines,
    Whole,
    Amount,
    Policy,
}

pub struct Setting {
    /// A JSON pointer, which is also the field's name.
    pub place: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    /// Messages name the command line's flag, so the field does too.
    pub flag: &'static str,
    pub control: Control,
}

#[derive(Template)]
#[template(path = "web/field.html")]
pub struct Field {
    setting: &'static Setting,
    text: String,
    choices: Vec<Choice>,
}

pub struct Choice {
    pub value: String,
    pub words: String,
    pub is_chosen: bool,
}

impl Choice {
    pub fn new(value: impl Into<String>, words: impl Into<String>, is_chosen: bool) -> Self {
        Self { value: value.into(), words: words.into(), is_chosen }
    }
}

impl Setting {
    /// Filled in as `sent` was, or else from `current`.
    pub fn field(&'static self, current: &Value, sent: Option<&Entries>, columns: &[String]) -> Field {
        let values = match sent {
            Some(sent) => sent.all(self.place).map(str::to_owned).collect(),
            None => spelled(current.pointer(self.place).unwrap_or(&Value::Null)),
        };
        let mut offered: Vec<(&str, &str)> = match self.control {
            Control::OneOf(words) | Control::SomeOf(words) => words.to_vec(),
            Control::Column | Control::Columns => columns.iter().map(|name| (name.as_str(), name.as_str())).collect(),
            _ => return Field { setting: self, text: values.join("\n"), choices: Vec::new() },
        };
        if matches!(self.control, Control::Column) {
            offered.insert(0, ("", settings::AUTOMATIC));
        }
        // A value that was set elsewhere must survive the form.
        for value in &values {
            if offered.iter().all(|(known, _)| known != value) {
                offered.push((value, value));
            }
        }
        let choice = |(value, words): (&str, &str)| Choice::new(value, words, values.iter().any(|one| one == value));
        Field { setting: self, text: String::new(), choices: offered.into_iter().map(choice).collect() }
    }

    /// None leaves it at its default.
    fn read(&self, sent: &Entries) -> Result<Option<Value>, &'static str> {
        let text = sent.one(self.place);
        let value = match self.control {
            Control::SomeOf(_) | Control::Columns => Value::from_iter(sent.all(self.place)),
            _ if text.is_empty() => return Ok(None),
            Control::OneOf(_) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
            Control::Column => json!(text),
            _ if text.trim().is_empty() => return Ok(None),
            Control::Text => json!(text.trim()),
            Control::Lines => Value::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty())),
            Control::Whole => json!(text.trim().parse::<u32>().map_err(|_| "must be a whole number")?),
            Control::Amount => json!(amount(text).ok_or("must be a number, such as 2.50")?),
            Control::Policy => json!(policy(text).ok_or("must look like 200, 10% or 5:1")?),
        };
        Ok(Some(value))
    }
}

fn amount(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|amount: &f64| amount.is_finite())
}

fn policy(text: &str) -> Option<Policy> {
    Some(match (text.trim().strip_suffix('%'), text.split_once(':')) {
        (Some(percent), _) => Policy::Share { share: amount(percent)? / 100.0 },
        (_, Some((miss, false_alarm))) => Policy::Costs { miss: amount(miss)?, false_alarm: amount(false_alarm)? },
        _ => Policy::Capacity { rows: text.trim().parse().ok()? },
    })
}

fn spelled(value: &Value) -> Vec<String> {
    match (value, Policy::deserialize(value)) {
        (Value::Null, _) => Vec::new(),
        (Value::Array(items), _) => items.iter().flat_map(spelled).collect(),
        (Value::String(text), _) => vec![text.clone()],
        (_, Ok(Policy::Capacity { rows })) => vec![rows.to_string()],
        (_, Ok(Policy::Share { share })) => vec![format!("{}%", (share * 1e12).round() / 1e10)],
        (_, Ok(Policy::Costs { miss, false_alarm })) => vec![format!("{miss}:{false_alarm}")],
        (other, _) => vec![other.to_string()],
    }
}

/// `current`, with each of `settings` as it was sent. Whatever they do not cover stays as it is.
pub fn apply<'a, T>(current: &T, settings: impl IntoIterator<Item = &'a Setting>, sent: &Entries) -> Page<T>
where
    T: Default + serde::Serialize + serde::de::DeserializeOwned,
{
    let (mut edited, defaults) = (json!(current), json!(T::default()));
    for setting in settings {
        let given = setting.read(sent).map_err(|why| Kind::Invalid.because(format!("“{}” {why}", setting.label)))?;
        if let Some(value) = given.or_else(|| defaults.pointer(setting.place).cloned()) {
            *setting.place.split('/').skip(1).fold(&mut edited, |within, name| &mut within[name]) = value;
        }
    }
    serde_json::from_value(edited).map_err(|error| Kind::Invalid.because(error.to_string()))
}

/// Fields under one heading.
pub struct Group {
    pub title: &'static str,
    pub fields: Vec<Field>,
}

pub fn groups(
    of: &[(&'static str, &'static [Setting])],
    options: &RunOptions,
    sent: Option<&Entries>,
    columns: &[String],
) -> Vec<Group> {
    let current = json!(options);
    let fields = |settings: &'static [Setting]| settings.iter().map(|one| one.field(&current, sent, columns)).collect();
    of.iter().map(|(title, settings)| Group { title, fields: fields(settings) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_setting() -> impl Iterator<Item = &'static Setting> {
        [settings::ANALYSIS, settings::COLUMNS, settings::LIMITS, settings::LANGUAGE_MODEL, settings::READING]
            .into_iter()
            .flatten()
    }

    /// What a browser sends for a form that nobody touched.
    fn untouched(options: &RunOptions) -> Entries {
        let mut sent = Vec::new();
        for setting in every_setting() {
            let Field { text, choices, .. } = setting.field(&json!(options), None, &["a".to_owned(), "7".to_owned()]);
            let chosen = Vec::from_iter(choices.iter().filter(|one| one.is_chosen).map(|one| one.value.clone()));
            let values = match setting.control {
                Control::SomeOf(_) | Control::Columns => chosen,
                Control::OneOf(_) | Control::Column => vec![chosen.first().unwrap_or(&choices[0].value).clone()],
                _ => vec![text],
            };
            sent.extend(values.into_iter().map(|value| (setting.place.to_owned(), value)));
        }
        Entries(sent)
    }

    #[test]
    fn a_form_that_is_not_touched_changes_no_option() {
        let full = json!({
            "target": "7", "exclude": ["a", "NOT LISTED"], "task": "binary", "positive": "true", "horizon": 3,
            "policy": {"type": "share", "share": 0.07}, "max_cost_usd": 1.5, "privacy": "schema", "seed": 4,
            "pauses": ["plan", "model"], "joining": {"on": ["a.b=c.d"]},
            "reading": {"delimiter": "\t", "missing": ["-", "n/a"], "columns": {"a": {"type": "text"}}},
        });
        for options in [RunOptions::default(), serde_json::from_value(full).unwrap()] {
            assert_eq!(apply(&options, every_setting(), &untouched(&options)).unwrap(), options);
        }
    }

    #[test]
    fn a_flag_is_explained_by_its_field_and_by_no_other() {
        let legend = settings::legend("Raise --time-budget, or see --help.");
        assert_eq!(legend, "Among the options, --time-budget is “Seconds to search for a model”.");
        assert_eq!(settings::legend("The file is empty."), "");
    }

    #[test]
    fn an_emptied_field_goes_back_to_its_default() {
        let set = RunOptions { target: Some("a".into()), time_budget_seconds: 3, ..RunOptions::default() };
        assert_eq!(apply(&set, every_setting(), &Entries::default()).unwrap(), RunOptions::default());
    }

    #[test]
    fn a_value_that_cannot_be_read_names_its_field() {
        for (place, text, label) in
            [("/horizon", "-1", "Periods"), ("/policy", "5:", "act"), ("/max_cost_usd", "NaN", "spend")]
        {
            let sent = Entries(vec![(place.to_owned(), text.to_owned())]);
            let refusal = apply(&RunOptions::default(), every_setting(), &sent).unwrap_err();
            assert!(refusal.detail.contains(label), "{}", refusal.detail);
        }
    }
}
