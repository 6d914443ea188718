//! `steps`: what each stage did, with its code and what a language model was told.

use anyhow::Result;
use assay_client::Client;
use assay_contracts::control::RunView;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::Prompt;
use assay_contracts::record::{AttemptRecord, StepRecord};
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use super::inspect;
use crate::failure::unusable;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, run: &str, step: Option<&str>, prompts: bool) -> Result<()> {
    session::with(settings, Needs::Desk, async |session| {
        let client = session.client();
        let run = inspect::find(client, run).await?;
        let mut steps = Vec::new();
        for (stage, record) in run.history.iter().filter_map(|done| Some((done.stage, done.record.as_ref()?))) {
            let record: AttemptRecord = client.document(record).await?;
            steps.extend(record.steps.into_iter().map(|step| (stage, step)));
        }
        if let Some(name) = step {
            steps.retain(|(_, step)| step.name == name);
            if steps.is_empty() {
                return Err(unusable(format!("the run has no step {name:?}; `assay steps {}` lists them", run.id)));
            }
        }
        match step {
            _ if prompts => print_exchanges(settings, client, &run, step).await,
            Some(name) => print_code(settings, client, name, &steps).await,
            None => print_list(settings, steps),
        }
    })
    .await
}

fn print_list(settings: &Settings, mut steps: Vec<(Stage, StepRecord)>) -> Result<()> {
    if settings.json {
        let line = |(stage, step): &(Stage, StepRecord)| json!({"stage": stage, "step": step.name, "proposer": step.proposer, "code": step.code, "rejection": step.rejection});
        return terminal::print_json(&Vec::from_iter(steps.iter().map(line)));
    }
    steps.dedup();
    let row = |(stage, step): (Stage, StepRecord)| {
        let code = step.code.map(|code| code.short().to_owned()).unwrap_or_default();
        let outcome = step.rejection.map_or_else(|| "passed".to_owned(), |reason| terminal::gist(&reason, 70));
        [stage.to_string(), step.name, terminal::word(step.proposer), code, outcome]
    };
    terminal::print_table(["Stage", "Step", "Proposer", "Code", "Outcome"], steps.into_iter().map(row))
}

async fn print_code(settings: &Settings, client: &dyn Client, name: &str, steps: &[(Stage, StepRecord)]) -> Result<()> {
    // The last that passed, else the last that ran.
    let coded = steps.iter().filter_map(|(_, step)| Some((step.rejection.is_none(), step.code.as_ref()?)));
    let Some((_, code)) = coded.max_by_key(|(passed, _)| *passed) else {
        return Err(unusable(format!("the step {name:?} ran no code; --prompts shows what a model was told")));
    };
    let source = String::from_utf8_lossy(&client.artifact(code).await?).into_owned();
    if settings.json { terminal::print_json(&json!({"code": source})) } else { print_lines(&source) }
}

async fn print_exchanges(settings: &Settings, client: &dyn Client, run: &RunView, step: Option<&str>) -> Result<()> {
    let lineage = client.lineage(&run.id).await?;
    let is_wanted = |label: &str| step.is_none_or(|step| label.split(':').next() == Some(step));
    let mut asked =
        Vec::from_iter(lineage.iter().filter(|entry| entry.kind == ArtifactKind::Prompt && is_wanted(&entry.label)));
    asked.sort_by_key(|entry| &entry.label);
    let mut exchanges = Vec::new();
    for entry in asked {
        let (prompt, mut replies): (Prompt, _) = (client.document(&entry.digest).await?, Vec::new());
        for reply in
            lineage.iter().filter(|reply| reply.kind == ArtifactKind::Reply && reply.parents.contains(&entry.digest))
        {
            replies.push(String::from_utf8_lossy(&client.artifact(&reply.digest).await?).into_owned());
        }
        exchanges.push((entry, prompt, replies));
    }
    if settings.json {
        let each = exchanges.iter().map(|(entry, prompt, replies)| {
            json!({"call": entry.label, "digest": entry.digest, "prompt": prompt, "replies": replies})
        });
        return terminal::print_json(&Value::from_iter(each));
    }
    if exchanges.is_empty() {
        return terminal::print("No language model was asked.");
    }
    exchanges.iter().try_for_each(|(entry, Prompt { system, user, .. }, replies)| {
        let replies = replies.join("\n--- Reply\n");
        print_lines(&format!("=== {}\n{system}\n--- Message\n{user}\n--- Reply\n{replies}\n", entry.label))
    })
}

fn print_lines(text: &str) -> Result<()> {
    text.lines().try_for_each(|line| terminal::print(terminal::plain(line)))
}
