//! What is being approved at each pause, in the reader's words. Every figure is read from the stage's own output.

use anyhow::{Context, Result};
use assay_contracts::caveat::Caveat;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::control::RunView;
use assay_contracts::modeling::{EvaluationDetail, Modeled};
use assay_contracts::outputs::Built;
use assay_contracts::oversight::{Fact, Pause, Summary};
use assay_contracts::plan::{Plan, Question, Role, SplitKind, Task};
use assay_contracts::record::{Proposer, Usage};
use assay_contracts::report::Draft;
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::Stage;
use assay_contracts::wording::{counted, in_words, thousands};

use crate::Client;

/// Of a list; the rest are counted.
const MOST_SHOWN: usize = 30;

#[derive(Default)]
struct Facts(Vec<Fact>);

impl Facts {
    fn add(&mut self, label: &str, text: impl Into<String>) {
        self.0.push(Fact { label: label.to_owned(), text: text.into() });
    }

    fn each<T: Into<String>>(&mut self, label: &str, texts: impl IntoIterator<Item = T>) {
        let mut texts = texts.into_iter();
        texts.by_ref().take(MOST_SHOWN).for_each(|text| self.add(label, text));
        if let more @ 1.. = texts.count() {
            self.add(label, format!("and {} more", thousands(more as u64)));
        }
    }
}

pub async fn of(
    client: &dyn Client,
    run: &RunView,
    spec: &RunSpec,
    pause: Option<Pause>,
    question: Option<&Question>,
) -> Result<Summary> {
    let (mut facts, plan) = (Facts::default(), client.output::<Plan>(run).await?);
    let missing = "the paused stage has no output";
    let (title, mut caveats): (String, Vec<Caveat>) = match pause {
        None | Some(Pause::Overspend) => {
            if pause.is_some() {
                let mut used = Usage::default();
                run.history.iter().for_each(|attempt| used += attempt.usage);
                facts.add(
                    "Used so far",
                    format!("{}, ${:.2}", counted(used.llm_calls.into(), "request"), used.cost_usd),
                );
            }
            (question.context("the run has asked nothing")?.text.clone(), Vec::new())
        }
        Some(Pause::Plan) => {
            let plan = plan.as_ref().context(missing)?;
            (planned(plan, &mut facts), plan.caveats.clone())
        }
        Some(Pause::Cleaning) => {
            let cleaned: Cleaned = client.output(run).await?.context(missing)?;
            (repaired(&cleaned, &mut facts), cleaned.caveats)
        }
        Some(Pause::Model) => built(client.output(run).await?.context(missing)?, &mut facts),
        Some(Pause::Report) => {
            let analysis = client.output::<Draft>(run).await?.context(missing)?.analysis;
            let answer = analysis.answer.context("the draft has no answer")?;
            facts.add("Trust", answer.trust);
            facts.each("Not answered", answer.unanswered);
            facts.each("Next step", answer.next_steps);
            (answer.headline, analysis.caveats)
        }
    };
    let stage = pause.and_then(Pause::stage);
    if let Some(made) = run.history.iter().rfind(|attempt| Some(attempt.stage) == stage) {
        let proposer = match made.proposer {
            Proposer::Playbook => "the built-in playbook",
            Proposer::Model => "the language model",
            Proposer::Person => "a person's own code",
        };
        facts.add("Proposed by", proposer);
    }
    if let Some(ancestor) = spec.supersedes.as_ref().filter(|ancestor| !ancestor.changed.is_empty()) {
        facts.add(
            "Corrects",
            format!("run {}; what changed: {}", ancestor.run, listed(&ancestor.changed).replace('_', " ")),
        );
    }
    caveats.sort_by_key(|caveat| caveat.kind);
    Ok(Summary {
        title,
        facts: facts.0,
        caveats: caveats.into_iter().map(|caveat| caveat.text).collect(),
        takes_notes: stage.is_some_and(|stage| why_no_notes(spec, plan.as_ref(), stage).is_none()),
    })
}

/// Only a language model can act on free text, and only where it proposes the work.
pub fn why_no_notes(spec: &RunSpec, plan: Option<&Plan>, stage: Stage) -> Option<&'static str> {
    let task = plan.map(|plan| plan.task);
    let has_own_code = !spec.edits_of(stage).is_empty();
    match stage {
        _ if spec.model.is_none() => Some("the run has no language model, and the playbooks cannot read one"),
        Stage::Model if matches!(task, Some(Task::Segmentation | Task::Explain)) => {
            Some("no language model takes part in it for this task")
        }
        _ if has_own_code && (stage == Stage::Clean || task == Some(Task::Forecast)) => {
            Some("it runs a person's own code")
        }
        _ => None,
    }
}

fn planned(plan: &Plan, facts: &mut Facts) -> String {
    facts.add("Task", in_words(plan.task));
    facts.each("Counts as the event", &plan.positive);
    facts.each("Time column", &plan.time);
    facts.each("Entity column", &plan.group);
    facts.each("Horizon", plan.horizon.map(|horizon| counted(horizon.periods.into(), &in_words(horizon.period))));
    facts.each("Values combine by", plan.aggregate.map(in_words));
    if plan.task.is_supervised() {
        facts.add("Rows are held back", split(plan.split));
    }
    let inputs = plan.columns.iter().filter(|column| column.role == Role::Feature);
    facts.add("Inputs", listed(inputs.map(|column| &column.name)));
    facts
        .each("Left out", plan.columns.iter().filter_map(|column| left_out(&column.name, column.role, &column.reason)));
    facts.each("Assumed", &plan.assumptions);
    facts.each("Not answered", &plan.unanswered);
    let cost = plan.estimate.and_then(|estimate| estimate.cost_usd);
    facts.each("Likely cost", cost.map(|[least, most]| format!("${least:.2} to ${most:.2}")));
    let verb = match plan.task {
        Task::Binary | Task::Multiclass => "predict",
        Task::Regression => "estimate",
        Task::Forecast => "forecast",
        Task::Segmentation => "segment",
        Task::Explain => "break down",
    };
    format!("The plan is to {verb} {}", plan.subject())
}

fn repaired(cleaned: &Cleaned, facts: &mut Facts) -> String {
    let (train, held) = (thousands(cleaned.split.train_rows), thousands(cleaned.split.holdout_rows));
    facts.add("Rows", format!("{train} to learn from, and {held} held back {}", split(cleaned.split.kind)));
    let unlabelled = cleaned.split.unlabelled_rows;
    facts.each("Rows", (unlabelled > 0).then(|| format!("{} with no target", thousands(unlabelled))));
    let repairs = cleaned.repairs.iter().map(|repair| {
        let cell = |value: &Option<String>| value.as_ref().map_or("missing".to_owned(), |value| format!("“{value}”"));
        let example =
            repair.example.as_ref().map(|it| format!(", such as {} to {}", cell(&it.before), cell(&it.after)));
        format!("{}: {} ({}{})", repair.column, repair.rule, counted(repair.cells, "cell"), example.unwrap_or_default())
    });
    facts.each("Repaired", repairs);
    let doubts =
        cleaned.doubts.iter().map(|it| format!("{}: {} ({})", it.column, it.reason, counted(it.cells, "cell")));
    facts.each("Doubtful, and left", doubts);
    let gaps =
        cleaned.gaps.iter().map(|it| format!("{} ({}): {}", it.column, counted(it.cells, "cell"), it.strategy.words()));
    facts.each("Missing", gaps);
    facts.each(
        "Left out",
        cleaned.columns.iter().filter_map(|column| left_out(&column.name, column.role, &column.reason)),
    );
    let changes = cleaned.repairs.iter().map(|repair| repair.cells).sum();
    format!("Cleaning made {} in {}", counted(changes, "repair"), counted(cleaned.rows_in, "row"))
}

fn built(built: Built, facts: &mut Facts) -> (String, Vec<Caveat>) {
    let verdict =
        |name: &str, beats| format!("{name} {} the baseline", if beats { "beats" } else { "does not clearly beat" });
    match built {
        Built::Predictor(modeled) => {
            scored(&modeled, facts);
            (verdict(&format!("The model ({})", modeled.chosen), modeled.evaluation.beats_baseline), modeled.caveats)
        }
        Built::Forecast(forecast) => {
            let (overall, name) = (forecast.total.overall, format!("The forecast ({})", forecast.chosen));
            facts.add("Ahead", counted(forecast.ahead.len() as u64, "period"));
            facts.add("Overall", format!("{} (90% range {})", figure(overall.value), range(overall.range)));
            facts.add("Methods tried", listed(forecast.methods.iter().map(|method| &method.name)));
            let Some(trial) = &forecast.trial else {
                return (format!("{name} is untested: the series is too short"), forecast.caveats);
            };
            let (miss, baseline) = (figure(trial.held_back.miss), figure(trial.held_back.baseline_miss));
            facts.add("Typical miss on held-back periods", format!("{miss}, against {baseline} for the baseline"));
            (verdict(&name, trial.beats_baseline), forecast.caveats)
        }
        Built::Segments(segments) => {
            let grouping = segments.grouping();
            facts.add("Formed from", listed(&grouping.columns));
            facts.add("Distinct groups", if grouping.distinct { "yes" } else { "no: these are slices of one mass" });
            facts.add(
                "Stability",
                format!("{}% of rows keep their segment on a resample", figure(100.0 * segments.stability)),
            );
            (format!("The rows fall into {}", counted(segments.segments.len() as u64, "segment")), segments.caveats)
        }
        Built::Nothing => ("A breakdown needs no model, so none was built".to_owned(), Vec::new()),
    }
}

fn scored(modeled: &Modeled, facts: &mut Facts) {
    let evaluation = &modeled.evaluation;
    facts.add("Tested on", format!("{} that were held back", counted(evaluation.rows, "row")));
    let against = |own: f64, interval, baseline: f64| {
        format!("{} (95% interval {}), against {} for the baseline", figure(own), range(interval), figure(baseline))
    };
    match evaluation.detail {
        EvaluationDetail::Binary { auc, auc_interval, .. } => facts.add("AUC", against(auc, auc_interval, 0.5)),
        EvaluationDetail::Multiclass { accuracy, accuracy_interval, baseline_accuracy, .. } => {
            facts.add("Accuracy", against(accuracy, accuracy_interval, baseline_accuracy))
        }
        EvaluationDetail::Regression { typical_miss, typical_miss_interval, baseline_miss, .. } => {
            facts.add("Typical miss", against(typical_miss, typical_miss_interval, baseline_miss))
        }
    }
    let loss = against(evaluation.holdout, evaluation.holdout_interval, evaluation.baseline);
    facts.add(&format!("Loss ({})", in_words(modeled.metric)), loss);
    facts.add("Reads", listed(&modeled.inputs));
    facts.add("Candidates", listed(modeled.candidates.iter().map(|candidate| &candidate.name)));
    facts.each("Code", modeled.holds_model_code.then_some("the saved model holds code that is not Assay's own"));
}

fn left_out(name: &str, role: Role, reason: &Option<String>) -> Option<String> {
    let is_used = matches!(role, Role::Feature | Role::Target | Role::Time | Role::Group);
    (!is_used).then(|| format!("{name}: {}", reason.clone().unwrap_or_else(|| in_words(role))))
}

fn split(kind: SplitKind) -> &'static str {
    match kind {
        SplitKind::Stratified => "at random within each class",
        SplitKind::Random => "at random",
        SplitKind::Group => "by entity",
        SplitKind::Time => "from the end in time",
    }
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(MOST_SHOWN).map(String::as_str)).join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown,
        more => format!("{shown} and {} more", thousands(more as u64)),
    }
}

fn range([low, high]: [f64; 2]) -> String {
    format!("{} to {}", figure(low), figure(high))
}

/// Three significant digits, or all that come before the point.
fn figure(value: f64) -> String {
    if value.abs() >= 1000.0 {
        return format!("{}{}", if value < 0.0 { "-" } else { "" }, thousands(value.abs().round() as u64));
    }
    let magnitude = if value == 0.0 { 2.0 } else { value.abs().log10().floor() };
    format!("{value:.*}", (2.0 - magnitude).clamp(0.0, 12.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_and_long_lists_count_what_they_leave_out() {
        assert_eq!(
            [0.0, 0.012345, 0.8456, -12.34, 1234567.8].map(figure),
            ["0", "0.0123", "0.846", "-12.3", "1,234,568"]
        );
        let names = Vec::from_iter((0..32).map(|number| number.to_string()));
        assert!(listed(&names).ends_with("28, 29 and 2 more"));
    }
}
