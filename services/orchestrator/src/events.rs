//! Each run's log of transitions, which clients can follow from any point.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::RunId;
use assay_contracts::control::{RunEvent, RunView, Signal};
use assay_contracts::stage::{AttemptSummary, StageReport};
use assay_db::Database;
use assay_db::entities::event::{Column, Entity, Model};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};

use crate::machine::Event;

const PAGE: u64 = 200;

/// `event` is None for the submission.
pub fn entry(event: Option<&Event>, after: &RunView, ended: Option<&AttemptSummary>) -> Result<Model> {
    let summary = RunEvent {
        sequence: after.sequence,
        at: now(),
        cause: event.map_or("submitted", cause).to_owned(),
        status: after.status,
        stage: after.stage,
        waiting_on: after.waiting_on.clone(),
        ended: ended.cloned(),
    };
    let event = event.map(|event| match event {
        // Lineage has its own tables.
        Event::Signal(Signal::Finished { report }) => {
            Event::Signal(Signal::Finished { report: StageReport { lineage: Vec::new(), ..report.clone() } })
        }
        other => other.clone(),
    });
    Ok(Model {
        run: after.id.to_string(),
        sequence: after.sequence as i64,
        event: event.as_ref().map(serde_json::to_string).transpose()?,
        summary: serde_json::to_string(&summary)?,
    })
}

pub async fn log(transaction: &DatabaseTransaction, entries: &[Model]) -> Result<()> {
    Entity::insert_many(entries.iter().cloned().map(Model::into_active_model))
        .exec_without_returning(transaction)
        .await?;
    Ok(())
}

fn cause(event: &Event) -> &'static str {
    match event {
        Event::Dispatch => "dispatched",
        Event::Tick => "overdue",
        Event::Resume => "resumed",
        Event::Cancel => "cancelled",
        Event::Signal(Signal::Working { .. }) => "picked_up",
        Event::Signal(Signal::Finished { .. }) => "finished",
        Event::Signal(Signal::Opened { .. }) => "opened",
        Event::Signal(Signal::Decided { .. }) => "decided",
    }
}

pub async fn page(database: &Database, run: &RunId, after: Option<u64>) -> Result<Vec<RunEvent>> {
    let rows = Entity::find()
        .filter(Column::Run.eq(run.as_str()))
        .apply_if(after, |query, after| query.filter(Column::Sequence.gt(i64::try_from(after).unwrap_or(i64::MAX))))
        .order_by_asc(Column::Sequence)
        .limit(PAGE);
    rows.all(&**database).await?.iter().map(|row| Ok(serde_json::from_str(&row.summary)?)).collect()
}
