//! The publish stage: stamps the signature on the draft that was signed, and changes nothing else.

use anyhow::Context as _;
use assay_agent::{Agent, Attempt, Conclusion, StageError};
use assay_bus::now;
use assay_contracts::Digest;
use assay_contracts::approval::{RequestKind, Ruling};
use assay_contracts::channel::Happening;
use assay_contracts::control::RunStatus;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::record::Proposer;
use assay_contracts::report::{Draft, Publication};
use assay_contracts::result::{RESULT_FILE, RunResult, Signature, StageLine};
use assay_contracts::stage::Stage;
use assay_db::audit::{self, Act};
use assay_db::entities::publication::{ActiveModel, Entity};
use assay_db::{Database, oversight};
use chrono::{DateTime, SecondsFormat};
use sea_orm::{EntityTrait, Set, TryInsertResult};

use crate::requests;

pub struct Publisher {
    pub database: Database,
}

impl Agent for Publisher {
    type Output = Publication;

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Publication>, StageError> {
        let signature = self.signature(attempt).await?;
        let draft: Draft = attempt.artifacts.get_json(&signature.draft).await?;
        let mut files = draft.attachments;
        for (name, page) in &draft.pages {
            let signed = signature.stamp(&attempt.artifacts.get_text(page).await?).ok_or_else(|| {
                StageError::Rejected("a page of the draft has no single place for the signature".to_owned())
            })?;
            files.insert(name.clone(), attempt.recorder.bytes(ArtifactKind::Report, name, signed, &[page]).await?);
        }

        let mut result =
            RunResult::new(attempt.run_id().clone(), RunStatus::Published, draft.analysis, &attempt.task.history);
        let number = 1 + result.stages.iter().filter(|line| line.stage == Stage::Publish).count() as u32;
        result.stages.push(StageLine {
            stage: Stage::Publish,
            attempt: number,
            proposer: Proposer::Playbook,
            outcome: "passed".to_owned(),
            inherited: false,
        });
        result.signature = Some(signature.clone());
        let result =
            attempt.recorder.bytes(ArtifactKind::Report, RESULT_FILE, result.to_json(), &[&signature.draft]).await?;
        files.insert(RESULT_FILE.to_owned(), result);

        let publication = Publication { draft: signature.draft.clone(), signature, files };
        let standing = self.register(attempt, &attempt.artifacts.put_json(&publication).await?).await?;
        let publication: Publication = attempt.artifacts.get_json(&standing).await?;
        // If an earlier attempt published, its result is the one that counts.
        attempt.recorder.note(
            publication.files[RESULT_FILE].clone(),
            ArtifactKind::Report,
            RESULT_FILE,
            &[&publication.draft],
        );
        Ok(Conclusion::Passed(publication))
    }
}

impl Publisher {
    /// From this service's own records: the orchestrator's word is not enough.
    async fn signature(&self, attempt: &Attempt) -> Result<Signature, StageError> {
        let unsigned = || StageError::Rejected("nobody has signed this draft, so it cannot be published".to_owned());
        let request =
            requests::latest(&*self.database, attempt.tenant(), attempt.run_id()).await?.ok_or_else(unsigned)?;
        let decision = requests::decision_of(&request)?.ok_or_else(unsigned)?;
        let is_signed =
            decision.ruling == Ruling::Approved && request.kind == serde_json::to_string(&RequestKind::SignOff)?;
        if !is_signed || attempt.task.inputs.get(&Stage::Interpret) != Some(&decision.subject) {
            return Err(unsigned());
        }
        let at = request.decided_at.and_then(DateTime::from_timestamp_millis).context("the decision has no time")?;
        Ok(Signature {
            by: decision.by,
            at: at.to_rfc3339_opts(SecondsFormat::Secs, true),
            automatic: decision.automatic,
            draft: decision.subject,
        })
    }

    /// A run is published once. Returns the publication that stands.
    async fn register(&self, attempt: &Attempt, publication: &Digest) -> anyhow::Result<Digest> {
        let (tenant, run) = (attempt.tenant(), attempt.run_id());
        let row = ActiveModel {
            run: Set(run.to_string()),
            tenant: Set(tenant.to_string()),
            digest: Set(publication.to_string()),
            at: Set(now()),
        };
        let transaction = audit::begin(&self.database, tenant).await?;
        if let TryInsertResult::Inserted(1) =
            Entity::insert(row).on_conflict_do_nothing().exec_without_returning(&transaction).await?
        {
            audit::append(&transaction, tenant, Act::new("published").of(run).about(publication.as_str())).await?;
            oversight::announce(&transaction, tenant, Happening::Published, run, None).await?;
        }
        let standing =
            Entity::find_by_id(run.as_str()).one(&transaction).await?.context("the publication was not stored")?;
        transaction.commit().await?;
        Ok(standing.digest.parse()?)
    }
}
