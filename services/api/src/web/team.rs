//! An admin's page: who is in the team, their roles, their keys, and links that sign them in.

use std::sync::Arc;

use askama::Template;
use assay_contracts::team::{NewKey, NewUser, Role, User, UserChange};
use assay_db::audit::{self, Act};
use axum::Router;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use serde::Deserialize;

use super::form::Choice;
use super::words::{self, Markup};
use super::{Frame, Holder, Page, Posted, Section, Sessions, Visitor, cookies, render_form};
use crate::App;
use crate::auth::Caller;
use crate::problem::Kind;
use crate::routes::team;

pub fn routes() -> Router<Arc<App>> {
    let page = async |visitor: Visitor| show(&visitor, Sent::default(), Ok(None)).await;
    Router::new().route("/team", get(page).post(act))
}

#[derive(Template)]
#[template(path = "web/team.html")]
struct TeamPage {
    frame: Frame,
    members: Vec<Member>,
    keys: Vec<KeyLine>,
    roles: Vec<Choice>,
    sent: Sent,
    secret: Option<Secret>,
    fault: Option<String>,
}

struct Member {
    user: User,
    roles: Vec<Choice>,
    is_me: bool,
}

struct KeyLine {
    id: String,
    user: String,
    label: String,
    role: Role,
    made: Markup,
    is_this_sessions: bool,
}

/// It is shown this once.
struct Secret {
    title: String,
    value: String,
    advice: &'static str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sent {
    action: String,
    user: String,
    role: Option<Role>,
    name: String,
    email: String,
    label: String,
    key: String,
}

fn roles(chosen: Role) -> Vec<Choice> {
    Role::ALL.map(|role| Choice::new(role.name(), words::capital(role.name()), role == chosen)).into()
}

async fn show(visitor: &Visitor, sent: Sent, outcome: Result<Option<Secret>, String>) -> Page {
    let (caller, me) = (&visitor.caller, &visitor.caller.identity);
    let member = |user: User| Member { roles: roles(user.role), is_me: user.name == me.name, user };
    let members = team::users(caller).await?.into_iter().map(member).collect();
    let live = team::keys(caller).await?.into_iter().filter(|key| key.revoked_at.is_none());
    let keys = live.map(|key| KeyLine {
        is_this_sessions: me.key.as_ref() == Some(&key.id),
        id: key.id,
        user: key.name,
        label: key.label.unwrap_or_default(),
        role: key.role,
        made: words::when(key.created_at),
    });
    let page = TeamPage {
        frame: visitor.frame(Section::Team, "Team").await,
        members,
        keys: keys.collect(),
        roles: roles(sent.role.filter(|_| sent.action == "add").unwrap_or(Role::Analyst)),
        sent,
        fault: outcome.as_ref().err().cloned(),
        secret: outcome.ok().flatten(),
    };
    render_form(&page, page.fault.is_some())
}

async fn act(headers: HeaderMap, Posted(visitor, sent): Posted<Sent>) -> Page {
    visitor.must(Role::Admin)?;
    match carry_out(&visitor.caller, &sent, &headers).await {
        Ok(None) => Ok(Redirect::to("/team").into_response()),
        Ok(secret) => show(&visitor, Sent::default(), Ok(secret)).await,
        Err(refusal) => show(&visitor, sent, Err(refusal.mendable()?)).await,
    }
}

async fn carry_out(caller: &Caller, sent: &Sent, headers: &HeaderMap) -> Page<Option<Secret>> {
    let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let change = match sent.action.as_str() {
        "role" => UserChange { role: sent.role, ..UserChange::default() },
        "disable" | "enable" => UserChange { disabled: Some(sent.action == "disable"), ..UserChange::default() },
        "link" => return invite(caller, &sent.user, headers).await.map(Some),
        "add" => {
            let role = sent.role.unwrap_or(Role::Viewer);
            let user = NewUser { name: sent.name.trim().to_owned(), email: given(&sent.email), role };
            return invite(caller, &team::add_user(caller, &user).await?.name, headers).await.map(Some);
        }
        "key" => {
            let key = NewKey { user: sent.user.clone(), role: None, label: given(&sent.label) };
            let (title, value) = (format!("A new key for {}", sent.user), team::create_key(caller, &key).await?.key);
            return Ok(Some(Secret { title, value, advice: "Copy it now, since it cannot be shown again." }));
        }
        "revoke" => return team::revoke_key(caller, &sent.key).await.map(|_| None),
        _ => return Err(Kind::Malformed.because("the form does not say what to do")),
    };
    team::change_user(caller, &sent.user, &change).await.map(|_| None)
}

/// Whoever opens the link acts in that user's name, so the audit trail says who made it.
async fn invite(caller: &Caller, name: &str, headers: &HeaderMap) -> Page<Secret> {
    let user = team::users(caller).await?.into_iter().find(|user| user.name == name && !user.disabled);
    let user = user.ok_or_else(|| Kind::Conflict.because(format!("{name:?} is not an enabled user")))?.name;
    let transaction = audit::begin(caller.database(), caller.tenant()).await?;
    let person = audit::person(&transaction, caller.tenant(), &user).await?;
    let act = Act::new("sign_in_link_created").about(&person).by(&caller.identity.name);
    audit::append(&transaction, caller.tenant(), act).await?;
    transaction.commit().await?;

    let path = Sessions(caller.database()).invite(Holder { tenant: caller.tenant().clone(), user, key: None }).await?;
    Ok(Secret {
        title: format!("A sign-in link for {name}"),
        // The address by which the admin's own browser reached this server.
        value: format!("{}{path}", cookies::text(headers, "origin").unwrap_or_default()),
        advice: "Send it to them alone. It works once, within a day, and cannot be shown again.",
    })
}
