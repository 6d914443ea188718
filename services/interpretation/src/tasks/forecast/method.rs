//! A forecast's methods and tests, for the analyst.

use assay_contracts::exploration::Interval;
use assay_contracts::forecasting::{Forecast, History};

use super::sections::name;
use crate::document::{Block, Heading, Part, Table};
use crate::format::{amount, capitalised, p_value, significant, span};

pub fn methods(forecast: &Forecast) -> Part {
    let rows = forecast.methods.iter().map(|method| {
        let chosen = if method.name == forecast.chosen { " (chosen)" } else { "" };
        let absent = if method.failed { "failed" } else { "not scored" };
        [format!("{}{chosen}", method.name), method.rmse.map_or(absent.to_owned(), |rmse| significant(rmse, 4))]
    });
    let table = Table::new([Heading::text("Method"), Heading::number("RMSE in backtests")], rows);
    let mut text = "Lower is better. The combination is halfway between the mean and the median of the fitted \
        methods. It is used unless one method clearly beats it in the backtests."
        .to_owned();
    if let Some(trial) = &forecast.trial {
        let show = |gain: Option<Interval>| {
            gain.map_or("unknown, for want of periods".to_owned(), |[low, high]| span(&amount(low), &amount(high)))
        };
        text += &format!(
            " On the held-back periods the RMSE was {}, against {} for the baseline. The paired 95% interval of the \
            gain in squared error, allowing for autocorrelation, is {}; across all tests it is {}.",
            amount(trial.held_back.rmse),
            amount(trial.held_back.baseline_rmse),
            show(trial.gain),
            show(trial.gain_throughout)
        );
    }
    Part::titled("Forecasting methods", vec![Block::Table(table), Block::Paragraph(text.into())])
}

pub fn tests(history: &History) -> Option<Part> {
    let rows = history.patterns.iter().filter_map(|pattern| {
        let test = pattern.test.as_ref()?;
        Some([capitalised(&name(&pattern.shape)), test.method.clone(), p_value(test.p_value), p_value(test.p_adjusted)])
    });
    let [p, adjusted] = ["p", "Adjusted p"].map(Heading::number);
    let table = Table::new([Heading::text("Pattern"), Heading::text("Test"), p, adjusted], rows);
    let note = "Holm's correction, at 5%, spans every test in this list. The choice of method reads none of them.";
    (!table.rows.is_empty()).then(|| Part::titled("Tests", vec![Block::Paragraph(note.into()), Block::Table(table)]))
}
