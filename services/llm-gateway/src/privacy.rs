//! The second line against personal data: whatever masking the table missed, or the goal itself holds.

use std::collections::HashMap;

use assay_contracts::llm::Prompt;
use assay_contracts::profile::Personal;
use assay_table::personal_identifiers;
use serde::de::IgnoredAny;
use serde_json::Value;

/// None if there is nothing to hide.
pub fn masked(prompt: &Prompt) -> serde_json::Result<Option<Prompt>> {
    let mut masker = Masker::default();
    let system = masker.text(&prompt.system);
    let schema = masker.json(&prompt.schema.to_string())?;
    let is_json = serde_json::from_str::<IgnoredAny>(&prompt.user).is_ok();
    let user = if is_json { masker.json(&prompt.user)? } else { masker.text(&prompt.user) };
    if masker.numbers.is_empty() {
        return Ok(None);
    }
    Ok(Some(Prompt {
        system: system.unwrap_or_else(|| prompt.system.clone()),
        user: user.unwrap_or_else(|| prompt.user.clone()),
        schema: schema.map_or_else(|| Ok(prompt.schema.clone()), |schema| serde_json::from_str(&schema))?,
    }))
}

pub fn masked_text(text: String) -> String {
    Masker::default().text(&text).unwrap_or(text)
}

/// Each method gives None for a text that it leaves as it is.
#[derive(Default)]
struct Masker {
    /// In order of appearance, so that prompts which start alike still do.
    numbers: HashMap<String, usize>,
}

impl Masker {
    fn text(&mut self, text: &str) -> Option<String> {
        let (mut masked, mut copied) = (String::new(), 0);
        for (span, kind) in personal_identifiers(text) {
            let next = self.numbers.len() + 1;
            let number = *self.numbers.entry(text[span.clone()].to_owned()).or_insert(next);
            // Not the table's own form of token, which would be taken for one of its people.
            masked += &format!("{}[hidden {} {number}]", &text[copied..span.start], noun(kind));
            copied = span.end;
        }
        (copied > 0).then(|| masked + &text[copied..])
    }

    /// Strings are searched with their escapes undone. Everything else in the valid `document` keeps its bytes.
    fn json(&mut self, document: &str) -> serde_json::Result<Option<String>> {
        let (mut masked, mut copied, mut end) = (String::new(), 0, 0);
        while let Some(skipped) = document[end..].find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
            let start = end + skipped;
            end = start + literal_length(&document[start..]);
            let replacement = match &document[start..end] {
                escaped if escaped.contains('\\') => self.text(&serde_json::from_str::<String>(escaped)?),
                string if string.starts_with('"') => self.text(&string[1..string.len() - 1]),
                whole if whole.bytes().all(|byte| byte.is_ascii_digit()) => self.text(whole),
                _ => None,
            };
            if let Some(replacement) = replacement {
                masked += &format!("{}{}", &document[copied..start], Value::String(replacement));
                copied = end;
            }
        }
        Ok((copied > 0).then(|| masked + &document[copied..]))
    }
}

/// Of the string or the number that `json` starts with.
fn literal_length(json: &str) -> usize {
    if !json.starts_with('"') {
        return json.find(|c: char| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E')).unwrap_or(json.len());
    }
    let mut is_escaped = true;
    let closing = json.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    closing.map_or(json.len(), |at| at + 1)
}

fn noun(kind: Personal) -> &'static str {
    match kind {
        Personal::Email => "e-mail",
        Personal::Phone => "phone",
        Personal::Card => "card",
        Personal::NationalId => "national id",
        Personal::Name | Personal::Address | Personal::Other => "value",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sent(user: Value) -> Option<Value> {
        let prompt = Prompt { system: "Answer.".to_owned(), user: user.to_string(), schema: json!({}) };
        masked(&prompt).unwrap().map(|sent| serde_json::from_str(&sent.user).unwrap())
    }

    #[test]
    fn identifiers_are_hidden_in_strings_keys_and_numbers() {
        let user = json!({
            "kim@mail.example": ["a \"b\" \\", "first\nkim@mail.example\t078-05-1120", 4_111_111_111_111_111_u64, 0.5],
            "note": "ring +44 20 7946 0958 or 202.555.0142 about GB82 WEST 1234 5698 7654 32",
            "code": "import re\nrows = rows[rows.to == 'lee@mail.example']",
        });
        let expected = json!({
            "[hidden e-mail 1]": ["a \"b\" \\", "first\n[hidden e-mail 1]\t[hidden national id 2]", "[hidden card 3]", 0.5],
            "note": "ring [hidden phone 4] or [hidden phone 5] about [hidden card 6]",
            "code": "import re\nrows = rows[rows.to == '[hidden e-mail 7]']",
        });
        assert_eq!(sent(user), Some(expected));
    }

    #[test]
    fn a_long_list_is_hidden_to_its_end() {
        let list: String = (0..500).map(|number| format!("person{number}@mail.example ")).collect();
        assert!(!sent(json!([list])).unwrap().to_string().contains('@'));
    }

    #[test]
    fn figures_dates_and_code_are_untouched() {
        let figures = [0.411_111_111_111_111_1, 4_111_111_111_111_111.0, -2_025_550_142.5, 1.7e300];
        let printed = "123 456.7890 +0.1234 0.56789 1e+05 12345678 01/05/2024 1030 10:30:00+01:00";
        let code =
            "import numpy as np\n@functools.cache\ndef f(rows):\n    return rows@model.weights + a@np.linalg.inv(b)";
        // Some of these pass a card's check.
        let dates = Vec::from_iter((10..30).map(|day| format!("2024-01-05 2024-02-{day}, 2020 2021 2022 20{day}")));
        assert_eq!(sent(json!([figures, printed, code, dates, 1_704_067_200_000_u64])), None);
    }
}
