//! The JSON Schemas in `schemas/`, generated from the types.

use schemars::{Schema, schema_for};

use crate::envelope::Envelope;
use crate::{approval, cleaning, control, feedback, job, joining, llm};
use crate::{notice, outputs, plan, record, report, result, spec, stage};

/// Each schema with its path below `schemas/`, less the `.json`.
pub fn all() -> Vec<(&'static str, Schema)> {
    vec![
        ("manifest", schema_for!(crate::folder::Manifest)),
        ("result", schema_for!(result::RunResult)),
        ("audit-entry", schema_for!(crate::audit::AuditEntry)),
        ("tool-manifest", schema_for!(crate::tool::ToolManifest)),
        ("webhook", schema_for!(crate::channel::Notification)),
        ("artifacts/answer", schema_for!(plan::Answer)),
        ("artifacts/attempt-record", schema_for!(record::AttemptRecord)),
        ("artifacts/cleaned", schema_for!(cleaning::Cleaned)),
        ("artifacts/conversation-spec", schema_for!(crate::conversation::ConversationSpec)),
        ("artifacts/turn-answer", schema_for!(crate::answer::TurnAnswer)),
        ("artifacts/turn-spec", schema_for!(crate::conversation::TurnSpec)),
        ("artifacts/draft", schema_for!(report::Draft)),
        ("artifacts/explored", schema_for!(outputs::Examined)),
        ("artifacts/feedback", schema_for!(feedback::Feedback)),
        ("artifacts/built", schema_for!(outputs::Built)),
        ("artifacts/journal", schema_for!(crate::journal::Journal)),
        ("artifacts/lookup", schema_for!(crate::library::Lookup)),
        ("artifacts/plan", schema_for!(plan::Plan)),
        ("artifacts/profiled", schema_for!(joining::Profiled)),
        ("artifacts/prompt", schema_for!(llm::Prompt)),
        ("artifacts/publication", schema_for!(report::Publication)),
        ("artifacts/question", schema_for!(plan::Question)),
        ("artifacts/run-spec", schema_for!(spec::RunSpec)),
        ("messages/command", schema_for!(Envelope<control::Command>)),
        ("messages/command-reply", schema_for!(control::CommandReply)),
        ("messages/desk", schema_for!(Envelope<crate::conversation::Desk>)),
        ("messages/desk-reply", schema_for!(crate::conversation::DeskReply)),
        ("messages/turn-task", schema_for!(Envelope<crate::conversation::TurnTask>)),
        ("messages/embedding", schema_for!(Envelope<llm::EmbeddingRequest>)),
        ("messages/embedding-reply", schema_for!(llm::EmbeddingResult)),
        ("messages/lookup", schema_for!(Envelope<crate::library::LookupRequest>)),
        ("messages/lookup-reply", schema_for!(crate::library::LookupResult)),
        ("messages/job", schema_for!(Envelope<job::JobRequest>)),
        ("messages/job-reply", schema_for!(job::JobResult)),
        ("messages/llm", schema_for!(Envelope<llm::LlmRequest>)),
        ("messages/llm-reply", schema_for!(llm::LlmResult)),
        ("messages/notice", schema_for!(notice::Notice)),
        ("messages/oversight", schema_for!(Envelope<approval::Oversight>)),
        ("messages/review", schema_for!(Envelope<approval::Review>)),
        ("messages/review-reply", schema_for!(approval::ReviewReply)),
        ("messages/signal", schema_for!(Envelope<control::Signal>)),
        ("messages/signal-reply", schema_for!(control::SignalReply)),
        ("messages/stage-task", schema_for!(Envelope<stage::StageTask>)),
    ]
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn the_committed_schemas_match_the_types() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas");
        for (name, schema) in super::all() {
            let path = folder.join(format!("{name}.json"));
            let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
            if std::env::var_os("UPDATE_SCHEMAS").is_some() {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(&path, &generated).unwrap();
            }
            let committed = fs::read_to_string(&path).unwrap_or_default();
            assert!(committed == generated, "{name} is out of date: run `UPDATE_SCHEMAS=1 cargo test schemas`");
        }
    }
}
