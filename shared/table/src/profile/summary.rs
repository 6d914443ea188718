//! Summarises one column's typed values.

use assay_contracts::profile::Range;

use super::distinct::Distinct;
use crate::typing::cell::{self, Absence, Value};

/// Larger numbers are added up in units of this, so that their sum cannot overflow.
const ENORMOUS: f64 = 1e200;

/// What does not depend on the order of the rows.
pub(super) struct Summary {
    pub present: u64,
    pub unreadable: u64,
    pub shape: TextShape,
    distinct: Distinct,
    /// The least and the greatest of the values that have a position.
    ends: Option<[(f64, Value<'static>); 2]>,
    finite: u64,
    sum: f64,
    enormous_sum: f64,
    key: String,
}

#[derive(Default)]
pub(super) struct TextShape {
    pub bytes: u64,
    pub with_space: u64,
    /// Cells such as `AB-1234`: a letter first and a digit last.
    pub coded: u64,
}

impl Summary {
    pub fn new(exact_distinct: usize) -> Self {
        let (shape, distinct, key) = (TextShape::default(), Distinct::new(exact_distinct), String::new());
        Self { present: 0, unreadable: 0, shape, distinct, ends: None, finite: 0, sum: 0.0, enormous_sum: 0.0, key }
    }

    #[inline(always)]
    pub fn observe(&mut self, read: Result<Value, Absence>, times: u64) {
        let value = match read {
            Err(absence) => return self.unreadable += times * u64::from(absence == Absence::Unreadable),
            Ok(Value::Text(text)) => return self.observe_text(text, times),
            Ok(Value::Number { value, whole, altered }) => Value::Number { value, whole, altered },
            Ok(Value::Boolean(value)) => Value::Boolean(value),
            Ok(Value::Date(date)) => Value::Date(date),
            Ok(Value::Datetime(moment)) => Value::Datetime(moment),
            Ok(Value::Time(time)) => Value::Time(time),
        };
        self.present += times;
        let Some(position) = value.position() else { return self.distinct.insert(value.key()) };
        self.distinct.insert((position + 0.0).to_bits());
        let [least, greatest] = self.ends.get_or_insert([(position, value); 2]);
        if position < least.0 {
            *least = (position, value);
        } else if position > greatest.0 {
            *greatest = (position, value);
        }
        self.finite += times;
        if position.abs() < ENORMOUS {
            self.sum += position * times as f64;
        } else {
            self.enormous_sum += position / ENORMOUS * times as f64;
        }
    }

    fn observe_text(&mut self, text: &str, times: u64) {
        self.present += times;
        cell::write_text_key(text, &mut self.key);
        self.distinct.insert(&self.key);
        let coded = text.starts_with(char::is_alphabetic) && text.bytes().rev().take(3).all(|b| b.is_ascii_digit());
        self.shape.bytes += times * text.len() as u64;
        self.shape.with_space += times * u64::from(text.contains(' '));
        self.shape.coded += times * u64::from(coded);
    }

    pub fn distinct(&self) -> u64 {
        self.distinct.count().min(self.present)
    }

    pub fn span(&self) -> Option<f64> {
        self.ends.map(|[least, greatest]| greatest.0 - least.0)
    }

    pub fn range(&self) -> Option<Range> {
        let [(low, least), (high, greatest)] = self.ends?;
        let count = self.finite as f64;
        let mean = (self.sum / count + self.enormous_sum / count * ENORMOUS).clamp(low, high);
        let mean = matches!(least, Value::Number { .. }).then_some(mean);
        Some(Range { min: least.render(), max: greatest.render(), mean })
    }
}

/// How the values move from row to row.
#[derive(Default)]
pub(super) struct Steps {
    last: Option<f64>,
    pub rises: u64,
    pub falls: u64,
    /// Rises by exactly one.
    pub increments: u64,
}

impl Steps {
    #[inline]
    pub fn observe(&mut self, position: Option<f64>) {
        if let Some(position) = position
            && let Some(last) = self.last.replace(position)
        {
            self.rises += u64::from(position > last);
            self.falls += u64::from(position < last);
            self.increments += u64::from(position == last + 1.0);
        }
    }

    /// A few steps back are allowed: late entries, or several series one after another.
    pub fn are_sorted(&self) -> bool {
        self.rises.min(self.falls) * 50 < self.rises.max(self.falls)
    }
}
