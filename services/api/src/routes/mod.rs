//! Every route under `/v1` that needs a key.

pub mod approvals;
mod audit;
pub mod channels;
pub mod conversations;
pub mod datasets;
pub mod decisions;
pub mod erasures;
pub mod events;
pub mod evidence;
pub mod files;
pub mod forks;
pub mod memories;
mod oversight;
pub mod policy;
pub mod predictions;
pub mod publications;
pub mod quotas;
pub mod runs;
pub mod search;
pub mod sources;
pub mod tables;
pub mod team;
pub mod tools;
pub mod usage;

use assay_contracts::api::{CreateRun, Dataset, Identity, Log, Page, Run, Step};
use assay_contracts::approval::AuditEntry;
use assay_contracts::control::RunEvent;
use assay_contracts::lineage::LineageEntry;
use assay_contracts::result::RunResult;
use assay_contracts::team::Role;
use assay_contracts::usage::Warned;
use axum::Json;
use serde_json::json;

use crate::auth::Caller;
use crate::extract::Paging;
use crate::openapi::{Operation, Routes};
use crate::problem::Kind;

pub(crate) fn all() -> Routes {
    let me = Operation::get(Role::Viewer, "/v1/me", "getIdentity", "Say whose key this is.")
        .gives::<Identity>(200, "Its tenant, user and role");
    let routes = Routes::new().add(me, async |caller: Caller| Json(caller.identity));
    let groups = [
        datasets,
        runs,
        oversight::routes,
        evidence,
        files,
        forks::routes,
        conversations::routes,
        predictions::routes,
        search::routes,
        sources::routes,
        memories::routes,
        tools::routes,
        erasures::routes,
        usage::routes,
        quotas::routes,
        team::routes,
    ];
    groups.into_iter().fold(routes, |routes, add| add(routes))
}

fn datasets(routes: Routes) -> Routes {
    let upload =
        "Upload a table. The body is the file itself, not a form. It is first read as a table when a run profiles it.";
    routes
        .add(
            Operation::post(Role::Analyst, "/v1/datasets", "uploadDataset", upload)
                .query::<datasets::Upload>()
                .idempotent()
                .takes_a_file()
                .gives::<Warned<Dataset>>(201, "The dataset")
                .may(Kind::Conflict)
                .may(Kind::OverQuota),
            datasets::upload,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/datasets", "listDatasets", "List datasets, newest first.")
                .query::<Paging<String>>()
                .gives::<Page<Dataset>>(200, "One page"),
            datasets::list,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/datasets/{dataset}", "getDataset", "Describe a dataset.")
                .gives::<Dataset>(200, "The dataset"),
            datasets::get,
        )
}

fn runs(routes: Routes) -> Routes {
    let create = "Start a run. A file or a goal that cannot be used ends it as `failed`, with the reason in `error`.";
    let follow = "Follow a run, as server-sent events. Each `transition` is a RunEvent with an id, and all are sent, from \
                  the first. `progress` and `log` are live only, and have no id. The stream ends when the run does.";
    let cancel = "End a run for good. Cancelling twice is no error; a run that is signed or has ended is a conflict.";
    let events = Operation::get(Role::Viewer, "/v1/runs/{run}/events", "followRun", follow)
        .header(events::LAST_EVENT_ID, "Resumes after this transition.")
        .gives_bytes("text/event-stream", "The stream")
        .or_nothing("The run has ended, and you have every event");
    routes
        .add(
            Operation::post(Role::Analyst, "/v1/runs", "createRun", create)
                .idempotent()
                .takes::<CreateRun>()
                .example(json!({"dataset": "{dataset}", "goal": "Which members renewed, and why?"}))
                .gives::<Warned<Run>>(201, "The run")
                .may(Kind::OverQuota)
                .may(Kind::Gone)
                .may(Kind::NotFound)
                .may(Kind::Conflict),
            runs::create,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/runs", "listRuns", "List runs, newest first.")
                .query::<runs::Filter>()
                .gives::<Page<Run>>(200, "One page"),
            runs::list,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/runs/{run}", "getRun", "Say where a run stands.")
                .gives::<Run>(200, "The run"),
            runs::get,
        )
        .add(events, events::follow)
        .mention::<RunEvent>()
        .add(
            Operation::post(Role::Analyst, "/v1/runs/{run}/cancel", "cancelRun", cancel)
                .gives::<Run>(200, "The run")
                .may(Kind::Conflict),
            runs::cancel,
        )
}

fn evidence(routes: Routes) -> Routes {
    let list = |path, id, description| Operation::get(Role::Viewer, path, id, description).query::<Paging<String>>();
    routes
        .add(
            list("/v1/runs/{run}/steps", "listSteps", "List the finished attempts, oldest first.")
                .gives::<Page<Step>>(200, "One page"),
            evidence::steps,
        )
        .add(
            list("/v1/runs/{run}/logs", "listLogs", "List what the finished attempts' jobs printed.")
                .gives::<Page<Log>>(200, "One page"),
            evidence::logs,
        )
        .add(
            list(
                "/v1/runs/{run}/lineage",
                "listLineage",
                "List the run's artifacts, each with those it was made from.",
            )
            .gives::<Page<LineageEntry>>(200, "One page"),
            evidence::lineage,
        )
        .add(
            list("/v1/runs/{run}/audit", "listAudit", "List who decided what, oldest first.")
                .gives::<Page<AuditEntry>>(200, "One page"),
            evidence::audit,
        )
}

fn files(routes: Routes) -> Routes {
    let file = "Fetch a file of the draft, or of the published version once there is one. The names are `report.html`, \
                `report.md`, `cleaned.parquet`, `changes.csv` and, by task, `model-card.md`, `scored.csv`, \
                `forecast.csv`, `segments.csv` and `breakdown.csv`.";
    routes
        .add(
            Operation::get(Role::Viewer, "/v1/runs/{run}/result", "getResult", "Fetch the result as it stands.")
                .gives::<RunResult>(200, "The result"),
            files::result,
        )
        .add(
            Operation::get(
                Role::Viewer,
                "/v1/runs/{run}/report",
                "getReport",
                "Fetch the published report. A draft is never served here, nor a report that was withdrawn. A superseded one comes with the headers `Assay-Standing` and `Link`.",
            )
            .gives_bytes("text/html", "The signed report")
            .may(Kind::Conflict),
            files::report,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/runs/{run}/files/{name}", "getFile", file).gives_bytes("*/*", "The file"),
            files::file,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/artifacts/{digest}", "getArtifact", "Fetch an artifact by its SHA-256.")
                .gives_bytes("application/octet-stream", "Its bytes"),
            files::artifact,
        )
}
