//! What a request uses, and what that costs.

use assay_contracts::llm::Price;

use crate::settings::ModelSettings;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Includes the next two.
    pub input: u32,
    pub cached: u32,
    pub written_to_cache: u32,
    /// Includes reasoning.
    pub output: u32,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prices {
    pub input: f64,
    pub cached: f64,
    pub cache_write: f64,
    pub output: f64,
}

/// What counts against a budget, beside the request itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    pub nanodollars: i64,
    pub tokens: i64,
}

pub fn nanodollars(usd: f64) -> i64 {
    (usd * 1e9).round() as i64
}

pub fn dollars(nanodollars: i64) -> f64 {
    nanodollars as f64 / 1e9
}

impl Prices {
    /// No discount is assumed for cached input.
    pub fn of(model: &ModelSettings, cache_write_markup: f64) -> Option<Self> {
        let (input, output) = model.input_usd_per_million.zip(model.output_usd_per_million)?;
        let cached = model.cached_input_usd_per_million.unwrap_or(input);
        let cache_write = model.cache_write_usd_per_million.unwrap_or(input * cache_write_markup);
        Some(Self { input, cached, cache_write, output })
    }

    pub fn headline(self) -> Price {
        Price { input_usd_per_million: self.input, output_usd_per_million: self.output }
    }

    pub fn charge(self, tokens: Tokens) -> Charge {
        let cached = tokens.cached.min(tokens.input);
        let written = tokens.written_to_cache.min(tokens.input - cached);
        let parts = [
            (self.input, tokens.input - cached - written),
            (self.cached, cached),
            (self.cache_write, written),
            (self.output, tokens.output),
        ];
        let usd: f64 = parts.into_iter().map(|(price, count)| price * f64::from(count) / 1e6).sum();
        Charge { nanodollars: nanodollars(usd), tokens: i64::from(tokens.input) + i64::from(tokens.output) }
    }

    /// However the provider's cache divides the input.
    pub fn most(self, input: u32, output: u32) -> Charge {
        let dearest = Self { input: self.input.max(self.cached).max(self.cache_write), ..self };
        dearest.charge(Tokens { input, output, ..Tokens::default() })
    }
}
