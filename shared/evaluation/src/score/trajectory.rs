//! How a trial got to its outcome: what the gates turned down, and where the playbook had to take over.

use std::collections::BTreeMap;

use assay_contracts::answer::TurnStatus;
use assay_contracts::record::Proposer;

use super::Sheet;
use crate::measure::Measure;
use crate::observe::Observed;
use crate::record::Aspect;

pub(super) fn mark(sheet: &mut Sheet, observed: &Observed, has_model: bool) {
    if let Some(answer) = &observed.answer {
        sheet.measure(Measure::Steps, observed.prompts.len() as f64 + f64::from(answer.usage.executions));
        if has_model {
            let is_plain = answer.status == TurnStatus::Answered && answer.writer == Some(Proposer::Playbook);
            sheet.measure(Measure::Fallbacks, f64::from(is_plain));
        }
    }
    if let Some(run) = &observed.run {
        let rejections = observed.steps.iter().filter(|(_, step)| step.rejection.is_some());
        sheet.measure(Measure::Steps, observed.steps.len() as f64);
        sheet.measure(Measure::Rejections, rejections.count() as f64);
        sheet.measure(Measure::Reroutes, run.stages.iter().filter(|line| line.outcome == "sent_back").count() as f64);
        if has_model {
            mark_own_work(sheet, observed);
        }
    }
}

/// The playbooks rescue any run, so a right outcome says nothing of a model that they took over from.
pub(super) fn mark_own_work(sheet: &mut Sheet, observed: &Observed) {
    let mut tried = BTreeMap::new();
    // A name with a colon is a note on a part of a step.
    let proposed = observed.steps.iter().filter(|(_, it)| it.proposer == Proposer::Model && !it.name.contains(':'));
    for (stage, step) in proposed {
        let reasons: &mut Vec<_> = tried.entry((stage, &step.name)).or_default();
        reasons.push(step.rejection.as_deref());
    }
    let lost = Vec::from_iter(tried.iter().filter(|(_, reasons)| reasons.iter().all(Option::is_some)));
    let fault = lost.first().filter(|_| lost.len() * 2 > tried.len()).map(|((_, step), reasons)| {
        let reason = reasons[0].and_then(|reason| reason.trim_end().lines().last()).unwrap_or_default();
        format!("the model failed {} of its {} steps, first {step:?}: {reason}", lost.len(), tried.len())
    });
    sheet.check(Aspect::OwnWork, fault.or(tried.is_empty().then(|| "the model was given no step".to_owned())));
    sheet.measure(Measure::Fallbacks, lost.len() as f64);
}
