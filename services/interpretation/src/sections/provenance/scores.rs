//! The held-back scores in full, for the analyst.

use assay_contracts::appraisal::Band;
use assay_contracts::exploration::Interval;
use assay_contracts::modeling::{Evaluation, EvaluationDetail, Modeled};
use assay_contracts::plan::Metric;

use crate::document::{Block, Heading, Part, Table};
use crate::format::{amount, count, list_some, share, significant, span};
use crate::sections::Report;

fn ends(interval: Interval, show: impl Fn(f64) -> String) -> String {
    span(&show(interval[0]), &show(interval[1]))
}

fn loss(value: f64) -> String {
    significant(value, 3)
}

impl Report<'_> {
    pub(super) fn held_back_scores(&self, modeled: &Modeled) -> Vec<Part> {
        let evaluation = &modeled.evaluation;
        let rule = evaluation.rule().filter(|_| evaluation.beats_baseline).and_then(|rule| self.spelled_out(rule));
        let parts = [
            Some(comparison(modeled)),
            rule.map(|rule| Part::titled("The best one-column rule", vec![rule])),
            reliability(evaluation),
        ];
        parts.into_iter().flatten().collect()
    }
}

fn comparison(modeled: &Modeled) -> Part {
    let (evaluation, metric) = (&modeled.evaluation, if modeled.metric == Metric::Rmse { "RMSE" } else { "Log loss" });
    let mut rows = vec![["The chosen model".to_owned(), loss(evaluation.holdout), String::new()]];
    rows.extend(evaluation.rivals.iter().map(|rival| {
        let name = rival
            .method
            .column()
            .map_or("The recent level".to_owned(), |column| format!("The best one-column rule: {column}"));
        [name, loss(rival.holdout), ends(rival.gain, loss)]
    }));
    rows.push([
        "The baseline, which ignores every input".to_owned(),
        loss(evaluation.baseline),
        ends(evaluation.gain, loss),
    ]);
    let columns =
        [Heading::text("Predictor"), Heading::number(metric), Heading::number("The model's gain, paired 95% interval")];

    let mut text = format!(
        "Lower is better. The 95% interval of the model's own score is {}.",
        ends(evaluation.holdout_interval, loss)
    );
    if let EvaluationDetail::Binary { auc, auc_interval, .. } = evaluation.detail {
        text += &format!(" Its AUC was {} (95% interval {}).", loss(auc), ends(auc_interval, loss));
    }
    text += &match evaluation.drift.inputs.as_slice() {
        [] => " No input clearly differs between the training and the held-back rows.".to_owned(),
        shifts => {
            let names = list_some(shifts.iter().map(|shift| &shift.column), 12);
            format!(" The training and the held-back rows clearly differ in {names}.")
        }
    };
    Part::titled("Held-back scores", vec![Block::Table(Table::new(columns, rows)), Block::Paragraph(text.into())])
}

fn reliability(evaluation: &Evaluation) -> Option<Part> {
    if let EvaluationDetail::Regression { fifths, spreads, .. } = &evaluation.detail {
        let rows = fifths.iter().zip(spreads).map(|(band, spread)| {
            let held = spread.coverage;
            [
                amount(band.predicted),
                amount(spread.miss),
                share(held.value),
                ends(held.interval, share),
                count(spread.rows),
            ]
        });
        let columns = ["Average estimate", "Average miss", "Inside the 90% range", "95% interval", "Rows"];
        return Some(Part::titled(
            "Coverage, by fifth of the estimates",
            vec![Block::Table(Table::new(columns.map(Heading::number), rows))],
        ));
    }
    let row = |band: &Band| [share(band.predicted), share(band.actual), ends(band.interval, share), count(band.rows)];
    let columns = ["Predicted chance", "Came true", "95% interval", "Rows"].map(Heading::number);
    let table = Table::new(columns, evaluation.calibration.as_ref()?.bands.iter().map(row));
    Some(Part::titled("Calibration", vec![Block::Table(table)]))
}
