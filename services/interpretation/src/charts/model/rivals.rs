//! The model beside simpler ways to predict, and its error over time.

use anyhow::Result;
use assay_contracts::appraisal::{Gain, Rival};
use assay_contracts::modeling::{Evaluation, EvaluationDetail};

use crate::charts::spec::canvas::{Canvas, RIGHT, Tone};
use crate::charts::spec::{self, Bar};
use crate::document::{Figure, Heading, Table};
use crate::evidence::Evidence;
use crate::format::{amount, count, share, significant};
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
    let bar = |label: String, value: f64| Bar { label, value, shown: show(value), ..Bar::default() };
    let mut bars = vec![Bar { interval: Some(*interval), accent: true, ..bar("The model".into(), *own) }];
    bars.extend(evaluation.rivals.iter().map(|rival| bar(name(rival), rival.score)));
    bars.push(bar("A plain guess".into(), *plain));
    let rows = bars.iter().map(|bar| [bar.label.clone(), bar.shown.clone()]);
    Ok(Some(Figure {
        title: title.into(),
        key: "All on the same held-back rows. The thin line is a 95% interval.",
        table: Table::new([Heading::text("Method"), Heading::number("Result")], rows),
        spec: spec::bars(&bars, None),
        svg: None,
    }))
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
    let rows = gains.iter().map(|gain| {
        let lift = format!("{}×", significant(gain.model / gain.share, 2));
        [share(gain.share), share(gain.model), lift, gain.rule.map(share).unwrap_or_default()]
    });
    Ok(Some(Figure {
        title: evidence.fill("The top fifth of its ranking holds {model.top.share_of_cases} of {event.cases}")?,
        key: "The share of all held-back cases found so far. Higher is better.",
        table: Table::new(["Top", "Found", "Lift", "Found by the rule"].map(Heading::number), rows),
        spec: canvas.spec(),
        svg: None,
    }))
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
        ..Bar::default()
    }));
    let rows =
        bars.iter().zip(&drift.periods).map(|(bar, period)| [bar.label.clone(), bar.shown.clone(), count(period.rows)]);
    let trend = if drift.worsens { "they grew" } else { "no clear rise" };
    (bars.len() > 1).then(|| Figure {
        title: format!("Errors over the held-back period: {trend}").into(),
        key: "The share of wrong calls, or the average miss. Thin lines are 95% intervals.",
        table: Table::new([Heading::text("Period"), Heading::number(what), Heading::number("Rows")], rows),
        spec: spec::bars(&bars, None),
        svg: None,
    })
}
