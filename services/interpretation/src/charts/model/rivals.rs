//! The model beside simpler ways to predict, and its error over time.

use anyhow::Result;
use assay_contracts::appraisal::{Gain, Rival};
use assay_contracts::modeling::{Evaluation, EvaluationDetail};

use crate::charts::spec::canvas::{Canvas, RIGHT, Tone};
use crate::charts::spec::{self, Bar, FEWEST_POINTS, Tip};
use crate::document::{Figure, Heading, Row, Table, Text};
use crate::evidence::{Evidence, Origin};
use crate::format::{amount, share, significant};
use crate::levels;

fn name(rival: &Rival) -> String {
    rival.method.column().map_or("The recent level".to_owned(), |column| format!("{column} alone"))
}

pub fn rivals(evidence: &Evidence, evaluation: &Evaluation) -> Result<Option<Figure>> {
    let (title, own, interval, plain, show): (_, _, _, _, fn(f64) -> String) = match &evaluation.detail {
        EvaluationDetail::Binary { gains, .. } => return self::gains(evidence, evaluation, gains),
        EvaluationDetail::Multiclass { accuracy, accuracy_interval, baseline_accuracy, .. } => {
            ("Share named correctly: longer is better", accuracy, accuracy_interval, baseline_accuracy, share)
        }
        EvaluationDetail::Regression { typical_miss, typical_miss_interval, baseline_miss, .. } => {
            ("Average miss: shorter is better", typical_miss, typical_miss_interval, baseline_miss, amount)
        }
    };
    let bar = |label: String, value: f64| Bar {
        label,
        value,
        shown: show(value),
        rows: Some(evaluation.rows),
        ..Bar::default()
    };
    let mut bars = vec![Bar { interval: Some(*interval), accent: true, ..bar("The model".into(), *own) }];
    bars.extend(evaluation.rivals.iter().map(|rival| bar(name(rival), rival.score)));
    bars.push(bar("A plain guess".into(), *plain));
    let rows = bars.iter().map(|bar| Row::named(&bar.label).number(bar.value, show));
    Ok(Some(Figure::new(
        Origin::Evaluation,
        title,
        "All on the same held-back rows. The thin line is a 95% interval.",
        Table::new([Heading::text("Method"), Heading::number("Result")], rows),
        spec::bars(&bars, None),
    )))
}

fn gains(evidence: &Evidence, evaluation: &Evaluation, gains: &[Gain]) -> Result<Option<Figure>> {
    const LEFT: f64 = 42.0;
    const SIDE: f64 = 180.0;
    if gains.is_empty() {
        return Ok(None);
    }
    let place = |across: f64, up: f64| [LEFT + across * (RIGHT - LEFT - 2.0), 8.0 + (1.0 - up) * SIDE];
    let mut canvas = Canvas::new(SIDE as usize + 46);
    for (at, align) in [(0.0, "left"), (0.5, "center"), (1.0, "right")] {
        canvas.line(&[place(0.0, at), place(1.0, at)], Tone::Grid, false);
        canvas.text(&share(at), [LEFT - 6.0, place(0.0, at)[1]], "right", Tone::Muted, LEFT);
        canvas.text(&share(at), [place(at, 0.0)[0], SIDE + 20.0], align, Tone::Muted, LEFT);
    }
    canvas.text(
        "Share acted on, from the top of the ranking",
        [place(0.5, 0.0)[0], SIDE + 37.0],
        "center",
        Tone::Muted,
        RIGHT,
    );

    let mut series = vec![("The model".to_owned(), Tone::Accent, Vec::from_iter(gains.iter().map(|gain| gain.model)))];
    series.extend(
        evaluation.rule().map(|rule| (name(rule), Tone::Ink, gains.iter().filter_map(|gain| gain.rule).collect())),
    );
    series.push(("At random".to_owned(), Tone::Muted, gains.iter().map(|gain| gain.share).collect()));
    for (at, (label, tone, found)) in series.iter().enumerate().rev() {
        let points = gains.iter().zip(found).map(|(gain, found)| place(gain.share, *found));
        canvas.line(&Vec::from_iter([place(0.0, 0.0)].into_iter().chain(points)), *tone, *tone == Tone::Muted);
        // The lines may touch anywhere, so they are named in the corner that none of them enters.
        let [x, y] = place(0.44, 0.27 - 0.095 * at as f64);
        canvas.line(&[[x, y], [x + 18.0, y]], *tone, *tone == Tone::Muted);
        canvas.text(label, [x + 24.0, y], "left", *tone, RIGHT - x - 40.0);
    }
    for gain in gains {
        let tip = Tip::new(&format!("The top {}", share(gain.share))).value("Found by the model", gain.model);
        let tip = gain.rule.into_iter().fold(tip, |tip, rule| tip.value("Found by the rule", rule));
        let [x, y] = place(gain.share, gain.model);
        canvas.zone([x - 6.0, y - 6.0, x + 6.0, y + 6.0], tip);
    }
    let rows = gains.iter().map(|gain| {
        let lift = Text::number(gain.model / gain.share, |lift| format!("{}×", significant(lift, 2)));
        Row::named(share(gain.share)).number(gain.model, share).cell(lift).number_or(gain.rule, share, "")
    });
    Ok(Some(Figure::new(
        Origin::Evaluation,
        evidence.fill("The top fifth of its ranking holds {model.top.share_of_cases} of {event.cases}")?,
        "The share of all held-back cases found so far. Higher is better.",
        Table::new(["Top", "Found", "Lift", "Found by the rule"].map(Heading::number), rows).without_blanks(),
        canvas.spec(),
    )))
}

pub fn periods(evaluation: &Evaluation) -> Option<Figure> {
    let (show, what): (fn(f64) -> String, _) = match evaluation.detail {
        EvaluationDetail::Regression { .. } => (amount, "Average miss"),
        _ => (share, "Wrong calls"),
    };
    let drift = &evaluation.drift;
    let bars = Vec::from_iter(drift.periods.iter().map(|period| Bar {
        label: levels::label(&period.period),
        value: period.error.value,
        shown: show(period.error.value),
        interval: Some(period.error.interval.map(|end| end.max(0.0))),
        accent: drift.worsens,
        rows: Some(period.rows),
        ..Bar::default()
    }));
    let rows = bars
        .iter()
        .zip(&drift.periods)
        .map(|(bar, period)| Row::named(&bar.label).number(bar.value, show).rows(period.rows));
    let trend = if drift.worsens { "a clear rise" } else { "no clear rise" };
    let draw = if bars.len() >= FEWEST_POINTS { spec::timeline } else { spec::bars };
    (bars.len() > 1).then(|| {
        Figure::new(
            Origin::Evaluation,
            format!("{what} over the held-back period: {trend}"),
            "Thin lines are 95% intervals.",
            Table::new([Heading::text("Period"), Heading::number(what), Heading::number("Rows")], rows),
            draw(&bars, None),
        )
    })
}
