//! Deleting a dataset or a run, with all that derives from it.

use assay_contracts::erasure::{Erasable, Tombstone};
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use assay_db::erasure::Subject;
use axum::Json;
use axum::http::StatusCode;

use super::datasets;
use crate::auth::Caller;
use crate::extract::Ids;
use crate::janitor::Janitor;
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

pub fn routes(routes: Routes) -> Routes {
    let of_dataset = "Erase a dataset, and every run and conversation that read it. Runs are cancelled first, and \
                      published reports go too. Send it again to see whether it has finished.";
    let of_run = "Erase a run, and the conversations about it. Its datasets and its forks stay. Send it again to see \
                  whether it has finished.";
    let erasure = |path, id, description| {
        Operation::delete(Role::Admin, path, id, description)
            .gives::<Tombstone>(200, "It is erased")
            .gives::<Tombstone>(202, "It can no longer be reached, and its bytes are being removed")
    };
    routes
        .add(
            erasure("/v1/datasets/{dataset}", "eraseDataset", of_dataset),
            async |caller: Caller, Ids(id): Ids<Digest>| dataset(&caller, &id).await.map(with_status),
        )
        .add(erasure("/v1/runs/{run}", "eraseRun", of_run), async |caller: Caller, Ids(id): Ids<RunId>| {
            run(&caller, &id).await.map(with_status)
        })
}

pub(super) fn with_status(tombstone: Tombstone) -> (StatusCode, Json<Tombstone>) {
    (if tombstone.finished_at.is_some() { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(tombstone))
}

pub async fn dataset(caller: &Caller, id: &Digest) -> Reply<Tombstone> {
    caller.require(Role::Admin)?;
    let subject = Subject::new(caller.tenant(), Erasable::Dataset, id);
    // A local command's file is known only by the runs that read it.
    let exists = datasets::find(caller, id).await?.is_some() || !subject.owners(&**caller.database()).await?.is_empty();
    erase(caller, &subject, exists).await
}

pub async fn run(caller: &Caller, id: &RunId) -> Reply<Tombstone> {
    caller.require(Role::Admin)?;
    let subject = Subject::new(caller.tenant(), Erasable::Run, id);
    erase(caller, &subject, subject.is_an_owner(&**caller.database()).await?).await
}

async fn erase(caller: &Caller, subject: &Subject, exists: bool) -> Reply<Tombstone> {
    if exists {
        Janitor(&caller.app.api).erase(subject, &caller.identity.name).await?;
    }
    let unknown = || Kind::NotFound.because(format!("there is no {} {}", subject.kind.name(), subject.id));
    subject.tombstone(&**caller.database()).await?.ok_or_else(unknown)
}
