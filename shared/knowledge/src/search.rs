//! How well a text answers a search: by its words, or by its embedding.

use assay_contracts::Digest;
use assay_sources::terms;
use serde::{Deserialize, Serialize};

/// For each text, from 0, with no term in common, towards 1. A term that fewer of the texts have counts for more.
pub fn by_words(search: &str, texts: &[String]) -> Vec<f64> {
    let (wanted, texts) = (terms(search), Vec::from_iter(texts.iter().map(|text| terms(text))));
    let holders = |term: &String| texts.iter().filter(|own| own.binary_search(term).is_ok()).count();
    let weights = Vec::from_iter(wanted.iter().map(|term| 1.0 / (holders(term).max(1) as f64).sqrt()));
    let score = |own: &Vec<String>| {
        let shared = wanted.iter().zip(&weights).filter(|(term, _)| own.binary_search(term).is_ok());
        1.0 - 0.5f64.powf(shared.map(|(_, weight)| weight).sum())
    };
    texts.iter().map(score).collect()
}

/// Best first, without those that share no word with the search. With no search, all as they are.
pub fn matching<T>(search: Option<&str>, items: Vec<T>, text: impl Fn(&T) -> String) -> Vec<T> {
    let Some(search) = search else { return items };
    let scores = by_words(search, &Vec::from_iter(items.iter().map(text)));
    let mut ranked = Vec::from_iter(scores.into_iter().zip(items).filter(|(score, _)| *score > 0.0));
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    ranked.into_iter().map(|(_, item)| item).collect()
}

/// Whether `text` holds every word of the name.
pub fn names(text: &[String], name: &str) -> bool {
    let words = terms(name);
    !words.is_empty() && words.iter().all(|word| text.contains(word))
}

/// A byte for each dimension, which is enough to compare directions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vector {
    pub space: Digest,
    hex: String,
}

impl Vector {
    pub fn new(space: &Digest, values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let bytes = values.iter().map(|value| ((value / largest * 127.0).round() as i8).cast_unsigned());
        Self { space: space.clone(), hex: hex::encode(Vec::from_iter(bytes)) }
    }

    /// The cosine. None if they cannot be compared.
    pub fn similarity(&self, other: &Self) -> Option<f64> {
        let (one, two) = (hex::decode(&self.hex).ok()?, hex::decode(&other.hex).ok()?);
        let dot = |one: &[u8], two: &[u8]| -> f64 {
            one.iter().zip(two).map(|(a, b)| f64::from(a.cast_signed()) * f64::from(b.cast_signed())).sum()
        };
        let cosine = dot(&one, &two) / (dot(&one, &one) * dot(&two, &two)).sqrt();
        (self.space == other.space && one.len() == two.len() && cosine.is_finite()).then_some(cosine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_word_counts_for_more_in_any_of_its_forms() {
        let texts = ["Revenue excludes refunds", "Revenue is in euros", "退货不算收入", "The year starts in April"];
        let scores = by_words("What was the refunded revenue? 收入", &texts.map(String::from));
        assert!(scores[0] > scores[2] && scores[2] > scores[1] && scores[1] > 0.0 && scores[3] == 0.0, "{scores:?}");
    }

    #[test]
    fn only_vectors_of_one_space_are_compared() {
        let vector = |space, values: &[f32]| Vector::new(&Digest::of(space), values);
        let north = vector("a", &[0.0, 0.02]);
        assert!((north.similarity(&vector("a", &[3.0, -4.0])).unwrap() + 0.8).abs() < 0.01);
        for other in [vector("b", &[0.0, 1.0]), vector("a", &[1.0]), vector("a", &[0.0, 0.0])] {
            assert_eq!(north.similarity(&other), None);
        }
    }
}
