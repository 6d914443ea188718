//! The held-back scores in full, for the analyst.

use assay_contracts::appraisal::Band;
use assay_contracts::modeling::{Evaluation, EvaluationDetail, Modeled};
use assay_contracts::plan::Metric;

use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::evidence::Origin;
use crate::format::{amount, list_some, share, significant};
use crate::sections::Report;

fn loss(value: f64) -> String {
    significant(value, 3)
}

impl Report<'_> {
    pub(in crate::sections) fn held_back_scores(&self, modeled: &Modeled) -> Vec<Part> {
        let evaluation = &modeled.evaluation;
        let rule = evaluation.rule().filter(|_| evaluation.beats_baseline).and_then(|rule| self.spelled_out(rule));
        let parts = [
            Some(comparison(modeled)),
            rule.map(|rule| Part::titled("The best one-column rule", vec![rule])),
            reliability(evaluation),
        ];
        parts.into_iter().flatten().map(|part| part.traced_to(Origin::Evaluation)).collect()
    }
}

fn comparison(modeled: &Modeled) -> Part {
    let (evaluation, metric) = (&modeled.evaluation, if modeled.metric == Metric::Rmse { "RMSE" } else { "Log loss" });
    let mut rows = vec![Row::named("The chosen model").number(evaluation.holdout, loss).cell("")];
    rows.extend(evaluation.rivals.iter().map(|rival| {
        let name = rival
            .method
            .column()
            .map_or("The recent level".to_owned(), |column| format!("The best one-column rule: {column}"));
        Row::named(name).number(rival.holdout, loss).interval(rival.gain, loss)
    }));
    let baseline = Row::named("The baseline, which ignores every input").number(evaluation.baseline, loss);
    rows.push(baseline.interval(evaluation.gain, loss));
    let columns =
        [Heading::text("Predictor"), Heading::number(metric), Heading::number("The model's gain, paired 95% interval")];

    let mut text = Text::from("Lower is better. The 95% interval of the model's own score is")
        .and(Text::interval(evaluation.holdout_interval, loss))
        .then(".");
    if let EvaluationDetail::Binary { auc, auc_interval, .. } = evaluation.detail {
        text = text.and("Its AUC was").and(Text::number(auc, loss));
        text = text.and("(95% interval").and(Text::interval(auc_interval, loss)).then(").");
    }
    let drift = match evaluation.drift.inputs.as_slice() {
        [] => " No input clearly differs between the training and the held-back rows.".to_owned(),
        shifts => {
            let names = list_some(shifts.iter().map(|shift| &shift.column), 12);
            format!(" The training and the held-back rows clearly differ in {names}.")
        }
    };
    Part::titled("Held-back scores", vec![Block::Table(Table::new(columns, rows)), Block::Paragraph(text.then(drift))])
}

fn reliability(evaluation: &Evaluation) -> Option<Part> {
    if let EvaluationDetail::Regression { fifths, spreads, .. } = &evaluation.detail {
        let rows = fifths.iter().zip(spreads).map(|(band, spread)| {
            let row = Row::default().number(band.predicted, amount).number(spread.miss, amount);
            row.number(spread.coverage.value, share).interval(spread.coverage.interval, share).rows(spread.rows)
        });
        let columns = ["Average estimate", "Average miss", "Inside the 90% range", "95% interval", "Rows"];
        return Some(Part::titled(
            "Coverage, by fifth of the estimates",
            vec![Block::Table(Table::new(columns.map(Heading::number), rows))],
        ));
    }
    let row = |band: &Band| {
        Row::default()
            .number(band.predicted, share)
            .number(band.actual, share)
            .interval(band.interval, share)
            .rows(band.rows)
    };
    let columns = ["Predicted chance", "Came true", "95% interval", "Rows"].map(Heading::number);
    let table = Table::new(columns, evaluation.calibration.as_ref()?.bands.iter().map(row));
    Some(Part::titled("Calibration", vec![Block::Table(table)]))
}
