//! The routes for decisions, policies, notifications and the audit trail.

use assay_contracts::api::{AnswerRequest, ApproveRequest, ChangesRequest, Page, RejectRequest, Run};
use assay_contracts::audit::{AuditCheck, AuditEntry};
use assay_contracts::channel::{Channel, Delivery, NewChannel, Notification};
use assay_contracts::correction::EditRequest;
use assay_contracts::oversight::{
    ApprovalPolicy, ApprovalRequest, InboxItem, LeaseRequest, Pending, ReleaseRequest, Standing, SupersedeRequest,
    WithdrawRequest,
};
use assay_contracts::team::Role::{Admin, Analyst, Approver, Viewer};
use axum::Json;
use axum::http::StatusCode;
use serde_json::json;

use super::{approvals, audit, channels, decisions, policy, publications};
use crate::auth::Caller;
use crate::extract::{Document, Ids, Paging, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::Kind;

pub(crate) fn routes(routes: Routes) -> Routes {
    [requests, decisions, publications, rules, channels].into_iter().fold(routes, |routes, add| add(routes))
}

fn requests(routes: Routes) -> Routes {
    let lease = |path, id, description| {
        Operation::post(Approver, path, id, description)
            .example(json!({"subject": "{digest}"}))
            .gives::<Pending>(200, "The request, with its lease")
            .may(Kind::Conflict)
    };
    let claim = "Claim the run's request. Until the lease ends, nobody else can decide. Claiming is optional.";
    routes
        .add(
            Operation::get(Viewer, "/v1/approvals", "listApprovals", "List what waits for a person, oldest first.")
                .query::<Paging<String>>()
                .gives::<Page<InboxItem>>(200, "One page"),
            approvals::list,
        )
        .add(
            Operation::get(Viewer, "/v1/runs/{run}/approval", "getApproval", "Summarise what the run waits on.")
                .gives::<Option<ApprovalRequest>>(200, "The request, or null if the run waits for nobody"),
            approvals::get,
        )
        .add(lease("/v1/runs/{run}/claim", "claimRequest", claim).takes::<LeaseRequest>(), approvals::claim)
        .add(
            lease("/v1/runs/{run}/renew", "renewClaim", "Extend your lease before it ends.").takes::<LeaseRequest>(),
            approvals::renew,
        )
        .add(
            lease("/v1/runs/{run}/release", "releaseClaim", "Give your lease up.").takes::<ReleaseRequest>(),
            approvals::release,
        )
}

fn decisions(routes: Routes) -> Routes {
    let decision = |role, path, id, description, example| {
        Operation::post(role, path, id, description)
            .example(example)
            .gives::<Run>(202, "The decision is durable, and the run will move on")
            .may(Kind::Conflict)
    };
    let seen = || json!({"subject": "{digest}"});
    let answer = "Answer the run's question. Raising a budget needs the role approver.";
    let approve = "Approve what the run waits on. At the report, that signs it in your name and publishes it. Sending the \
                   same decision again is no error.";
    let changes = "Send the run back to a stage, with a note for its language model.";
    let edit =
        "Correct the run. A fork with the corrections takes its place, and keeps the stages that they do not touch.";
    routes
        .add(
            decision(
                Analyst,
                "/v1/runs/{run}/answer",
                "answerQuestion",
                answer,
                json!({"subject": "{digest}", "choice": "1"}),
            )
            .takes::<AnswerRequest>(),
            decisions::answer,
        )
        .add(
            decision(Approver, "/v1/runs/{run}/approve", "approveDraft", approve, seen()).takes::<ApproveRequest>(),
            decisions::approve,
        )
        .add(
            decision(Approver, "/v1/runs/{run}/reject", "rejectDraft", "End the run unpublished.", seen())
                .takes::<RejectRequest>(),
            decisions::reject,
        )
        .add(
            decision(
                Approver,
                "/v1/runs/{run}/request-changes",
                "requestChanges",
                changes,
                json!({"subject": "{digest}", "note": "Shorter, please."}),
            )
            .takes::<ChangesRequest>(),
            decisions::request_changes,
        )
        .add(
            Operation::post(Approver, "/v1/runs/{run}/edit", "editRun", edit)
                .takes::<EditRequest>()
                .example(json!({"subject": "{digest}", "corrections": [{"type": "exclude", "column": "postcode"}]}))
                .gives::<Run>(201, "The run that takes its place")
                .may(Kind::Conflict)
                .may(Kind::OverQuota),
            decisions::edit,
        )
}

fn publications(routes: Routes) -> Routes {
    let standing = |operation: Operation| operation.gives::<Standing>(200, "How the report stands").may(Kind::Conflict);
    let withdraw = "Withdraw a published report, for good. Its bytes stay, and its model no longer predicts.";
    let supersede =
        "Mark a published report as superseded by another. Its bytes stay, and its model no longer predicts.";
    routes
        .add(
            standing(Operation::get(
                Viewer,
                "/v1/runs/{run}/publication",
                "getPublication",
                "Say whether a published report still stands.",
            )),
            publications::get,
        )
        .add(
            standing(Operation::post(Approver, "/v1/runs/{run}/withdraw", "withdrawReport", withdraw))
                .takes::<WithdrawRequest>()
                .example(json!({"reason": "The export was incomplete."})),
            publications::withdraw,
        )
        .add(
            standing(Operation::post(Approver, "/v1/runs/{run}/supersede", "supersedeReport", supersede))
                .takes::<SupersedeRequest>()
                .example(json!({"successor": "{run}", "reason": "There is newer data."})),
            publications::supersede,
        )
}

fn rules(routes: Routes) -> Routes {
    let check =
        "Check the audit trail's chain. Give the head of an earlier check to show that nothing up to it has changed.";
    routes
        .add(
            Operation::get(Viewer, "/v1/policy", "getPolicy", "Fetch the tenant's approval policy.")
                .gives::<ApprovalPolicy>(200, "The policy"),
            async |caller: Caller| policy::find(&caller).await.map(Json),
        )
        .add(
            Operation::put(Admin, "/v1/policy", "setPolicy", "Replace the tenant's approval policy.")
                .takes::<ApprovalPolicy>()
                .example(json!({"pauses": ["overspend", "report"], "lease_seconds": 600}))
                .gives::<ApprovalPolicy>(200, "The policy"),
            async |caller: Caller, Document(new): Document<ApprovalPolicy>| policy::set(&caller, new).await.map(Json),
        )
        .add(
            Operation::get(Admin, "/v1/audit", "exportAudit", "List the tenant's audit trail, oldest first.")
                .query::<Paging<String>>()
                .gives::<Page<AuditEntry>>(200, "One page"),
            audit::export,
        )
        .add(
            Operation::get(Admin, "/v1/audit/check", "checkAudit", check)
                .query::<audit::Recorded>()
                .gives::<AuditCheck>(200, "What was found"),
            audit::check,
        )
}

fn channels(routes: Routes) -> Routes {
    let create = "Add a webhook, a Slack channel or an e-mail address to notify. A webhook is sent each Notification.";
    let rotate = "Give a webhook a new secret. The old one signs too, for a day.";
    let test = "Queue a test message. A disabled channel is enabled again.";
    routes
        .add(
            Operation::post(Admin, "/v1/channels", "addChannel", create)
                .takes::<NewChannel>()
                .example(json!({"kind": "email", "address": "approvers@example.com"}))
                .gives::<Channel>(201, "The channel, with a webhook's secret")
                .may(Kind::Conflict),
            async |caller: Caller, Document(new): Document<NewChannel>| {
                channels::add(&caller, new).await.map(|channel| (StatusCode::CREATED, Json(channel)))
            },
        )
        .mention::<Notification>()
        .add(
            Operation::get(Admin, "/v1/channels", "listChannels", "List the channels, oldest first.")
                .gives::<Page<Channel>>(200, "All of them"),
            async |caller: Caller| channels::all(&caller).await.map(|items| Json(Page { items, next_cursor: None })),
        )
        .add(
            Operation::delete(
                Admin,
                "/v1/channels/{channel}",
                "removeChannel",
                "Remove a channel, and void its links.",
            )
            .gives::<Channel>(200, "The channel that was removed"),
            async |caller: Caller, Ids(id): Ids<String>| channels::remove(&caller, &id).await.map(Json),
        )
        .add(
            Operation::post(Admin, "/v1/channels/{channel}/rotate", "rotateSecret", rotate)
                .gives::<Channel>(200, "The channel, with its new secret")
                .may(Kind::Invalid)
                .may(Kind::Conflict),
            async |caller: Caller, Ids(id): Ids<String>| channels::rotate(&caller, &id).await.map(Json),
        )
        .add(
            Operation::post(Admin, "/v1/channels/{channel}/test", "testChannel", test)
                .gives::<Delivery>(202, "The message")
                .may(Kind::Conflict),
            async |caller: Caller, Ids(id): Ids<String>| {
                channels::test(&caller, &id).await.map(|queued| (StatusCode::ACCEPTED, Json(queued)))
            },
        )
        .add(
            Operation::get(
                Admin,
                "/v1/channels/{channel}/deliveries",
                "listDeliveries",
                "List a channel's messages, newest first.",
            )
            .query::<Paging<String>>()
            .gives::<Page<Delivery>>(200, "One page"),
            async |caller: Caller, Ids(id): Ids<String>, Parameters(paging): Parameters<Paging<String>>| {
                channels::deliveries(&caller, &id, paging.cursor, paging.limit).await.map(Json)
            },
        )
}
