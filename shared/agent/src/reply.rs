//! Finding the typed value in what a model wrote.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// With no `$ref`, which some servers mishandle.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Reads the first JSON object, past any reasoning tag, fence or chatter. The error is for the model to read.
pub(crate) fn parse<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let reply = reply.trim_start();
    let answer = match reply.split_once("</think>") {
        Some((_, answer)) if !reply.starts_with('{') => answer,
        _ => reply,
    };
    let start = answer.find('{').ok_or("the reply holds no JSON object")?;
    match serde_json::Deserializer::from_str(&answer[start..]).into_iter::<T>().next() {
        Some(Ok(value)) => Ok(value),
        Some(Err(error)) => Err(format!("the reply does not fit the schema: {error}")),
        None => Err("the reply holds no JSON object".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Note {
        text: String,
    }

    #[test]
    fn a_cut_or_padded_reply_is_refused() {
        for reply in ["", "Sure!", r#"{"text": "a"#, r#"{"text": "a", "publish": true}"#] {
            assert!(parse::<Note>(reply).is_err(), "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_object_is_found_whatever_surrounds_it(text in ".*", thought in "[^<]*", before in "[^{<]*", after in ".*") {
            let note = Note { text };
            let json = serde_json::to_string(&note).unwrap();
            prop_assert_eq!(&parse::<Note>(&json).unwrap(), &note);
            prop_assert_eq!(parse::<Note>(&format!("<think>{thought}</think>{before}```json\n{json}\n```{after}")).unwrap(), note);
        }
    }
}
