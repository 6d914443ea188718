//! A forecast's methods and tests, for the analyst.

use assay_contracts::exploration::Interval;
use assay_contracts::forecasting::{Forecast, History};

use super::sections::name;
use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::evidence::Origin;
use crate::format::{amount, capitalised, p_value, significant};

pub fn methods(forecast: &Forecast) -> Part {
    let rows = forecast.methods.iter().map(|method| {
        let chosen = if method.name == forecast.chosen { " (chosen)" } else { "" };
        let absent = if method.failed { "failed" } else { "not scored" };
        Row::named(format!("{}{chosen}", method.name)).number_or(method.rmse, |rmse| significant(rmse, 4), absent)
    });
    let table = Table::new([Heading::text("Method"), Heading::number("RMSE in backtests")], rows);
    let mut text = Text::from(
        "Lower is better. The combination is halfway between the mean and the median of the fitted methods. It is used \
        unless one method clearly beats it in the backtests.",
    );
    if let Some(trial) = &forecast.trial {
        let show = |gain: Option<Interval>| {
            gain.map_or("unknown, for want of periods".into(), |gain| Text::interval(gain, amount))
        };
        text = text
            .and("On the held-back periods the RMSE was")
            .and(Text::number(trial.held_back.rmse, amount))
            .then(", against")
            .and(Text::number(trial.held_back.baseline_rmse, amount))
            .and("for the baseline. The paired 95% interval of the gain in squared error, allowing for autocorrelation, is")
            .and(show(trial.gain))
            .then("; across all tests it is")
            .and(show(trial.gain_throughout))
            .then(".");
    }
    Part::titled("Forecasting methods", vec![Block::Table(table), Block::Paragraph(text)]).traced_to(Origin::Forecast)
}

pub fn tests(history: &History) -> Option<Part> {
    let rows = history.patterns.iter().filter_map(|pattern| {
        let test = pattern.test.as_ref()?;
        let row = Row::named(capitalised(&name(&pattern.shape))).cell(test.method.as_str());
        Some(row.number(test.p_value, p_value).number(test.p_adjusted, p_value))
    });
    let [p, adjusted] = ["p", "Adjusted p"].map(Heading::number);
    let table = Table::new([Heading::text("Pattern"), Heading::text("Test"), p, adjusted], rows);
    let note = "Holm's correction, at 5%, spans every test in this list. The choice of method reads none of them.";
    (!table.rows.is_empty()).then(|| {
        Part::titled("Tests", vec![Block::Paragraph(note.into()), Block::Table(table)]).traced_to(Origin::History)
    })
}
