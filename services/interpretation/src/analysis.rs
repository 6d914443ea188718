//! The report's part of `result.json`.

use anyhow::Result;
use assay_contracts::result::{Analysis, FindingLine, FirstScreen, ModelDetails, ModelLine};

use crate::document::Text;
use crate::narrative::GOAL_MISSED;
use crate::playbook;
use crate::sections::Report;

pub fn of(report: &Report) -> Result<Analysis> {
    let (sources, prose) = (report.story.sources, report.prose);
    let answer = FirstScreen {
        headline: prose.headline.plain(),
        trust: report.trust()?.plain(),
        next_steps: prose.next_steps.iter().map(Text::plain).collect(),
        unanswered: sources.plan.unanswered.clone().or_else(|| prose.misses_goal.then(|| GOAL_MISSED.to_owned())),
    };
    let model = sources.modeled.as_ref().map(|modeled| ModelLine {
        metric: modeled.metric,
        holdout: modeled.evaluation.holdout,
        baseline: modeled.evaluation.baseline,
        beats_baseline: modeled.evaluation.beats_baseline,
        inputs: modeled.inputs.clone(),
        split: sources.cleaned.split.kind,
        details: Some(ModelDetails {
            beats_rule: modeled.evaluation.rule().map(|rule| rule.beaten),
            evaluation: modeled.evaluation.clone(),
            importance: report.story.skilled().map(|modeled| modeled.importance.clone()).unwrap_or_default(),
        }),
    });
    let mut analysis = Analysis {
        supersedes: sources.spec.supersedes.as_ref().map(|ancestor| ancestor.run.clone()),
        plan: Some(sources.plan.clone()),
        answer: Some(answer),
        columns: sources.cleaned.columns.clone(),
        findings: findings(report)?,
        model,
        forecast: None,
        caveats: report.caveats(),
    };
    report.story.telling.iter().try_for_each(|telling| telling.complete(report, &mut analysis))?;
    analysis.findings.extend(report.figure_lines());
    Ok(analysis)
}

fn findings(report: &Report) -> Result<Vec<FindingLine>> {
    let (sources, evidence) = (report.story.sources, report.evidence);
    let mut lines = Vec::new();
    for (at, numbered) in report.story.all_findings().enumerate() {
        let finding = numbered.finding;
        let mut text = match report.prose.findings.get(at) {
            Some((_, text)) => text.plain(),
            None => evidence.fill(&playbook::finding(numbered, evidence).text)?.plain(),
        };
        if let Some(adjustment) = playbook::adjustment(numbered).filter(|_| !finding.stands()) {
            text = format!("{text} {}", evidence.fill(&adjustment)?.plain());
        }
        lines.push(FindingLine {
            columns: sources.source_columns(&finding.columns).into_iter().chain(sources.plan.target.clone()).collect(),
            text,
            status: finding.status,
            effect: finding.effect,
            interval: Some(finding.interval),
            rows: finding.rows,
        });
    }
    Ok(lines)
}
