//! A tenant's users and keys, for its admins.

use assay_contracts::api::Page;
use assay_contracts::team::{CreatedKey, Key, NewKey, NewUser, Role, User, UserChange};
use axum::Json;
use axum::http::StatusCode;
use serde_json::json;

use crate::auth::Caller;
use crate::directory::Team;
use crate::extract::{Document, Ids, Paging, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

pub fn routes(routes: Routes) -> Routes {
    let change = "Change a user's role or address, or disable them. It takes effect on their next request. The last \
                  admin can be neither lowered nor disabled.";
    routes
        .add(
            Operation::get(Role::Admin, "/v1/users", "listUsers", "List the tenant's users, by name.")
                .query::<Paging<String>>()
                .gives::<Page<User>>(200, "One page"),
            async |caller: Caller, Parameters(paging): Parameters<Paging<String>>| {
                paging.after(users(&caller).await?, |user| user.name.clone()).map(Json)
            },
        )
        .add(
            Operation::post(Role::Admin, "/v1/users", "addUser", "Add a user.")
                .takes::<NewUser>()
                .example(json!({"name": "kim", "email": "kim@example.com", "role": "analyst"}))
                .gives::<User>(201, "The user")
                .may(Kind::Conflict),
            async |caller: Caller, Document(user): Document<NewUser>| {
                Reply::Ok((StatusCode::CREATED, Json(add_user(&caller, &user).await?)))
            },
        )
        .add(
            Operation::get(Role::Admin, "/v1/users/{user}", "getUser", "Describe a user.")
                .gives::<User>(200, "The user"),
            async |caller: Caller, Ids(name): Ids<String>| Reply::Ok(Json(team(&caller)?.user(&name).await?)),
        )
        .add(
            Operation::patch(Role::Admin, "/v1/users/{user}", "changeUser", change)
                .takes::<UserChange>()
                .example(json!({"role": "approver"}))
                .gives::<User>(200, "The user")
                .may(Kind::Conflict),
            async |caller: Caller, Ids(name): Ids<String>, Document(change): Document<UserChange>| {
                change_user(&caller, &name, &change).await.map(Json)
            },
        )
        .add(
            Operation::get(Role::Admin, "/v1/keys", "listKeys", "List the tenant's keys, oldest first.")
                .query::<Paging<String>>()
                .gives::<Page<Key>>(200, "One page"),
            async |caller: Caller, Parameters(paging): Parameters<Paging<String>>| {
                paging.after(keys(&caller).await?, |key| key.id.clone()).map(Json)
            },
        )
        .add(
            Operation::post(Role::Admin, "/v1/keys", "createKey", "Make a key for a user. It is shown only this once.")
                .takes::<NewKey>()
                .example(json!({"user": "kim", "role": "viewer", "label": "dashboard"}))
                .gives::<CreatedKey>(201, "The key")
                .may(Kind::NotFound)
                .may(Kind::Conflict),
            async |caller: Caller, Document(key): Document<NewKey>| {
                Reply::Ok((StatusCode::CREATED, Json(create_key(&caller, &key).await?)))
            },
        )
        .add(
            Operation::delete(Role::Admin, "/v1/keys/{key}", "revokeKey", "Refuse a key from now on.")
                .gives::<Key>(200, "Its record"),
            async |caller: Caller, Ids(id): Ids<String>| revoke_key(&caller, &id).await.map(Json),
        )
}

fn team(caller: &Caller) -> Reply<Team<'_>> {
    caller.require(Role::Admin)?;
    Ok(Team { database: caller.database(), tenant: caller.tenant(), by: &caller.identity.name })
}

pub async fn users(caller: &Caller) -> Reply<Vec<User>> {
    Ok(team(caller)?.users().await?)
}

pub async fn add_user(caller: &Caller, user: &NewUser) -> Reply<User> {
    Ok(team(caller)?.add_user(user).await?)
}

pub async fn change_user(caller: &Caller, name: &str, change: &UserChange) -> Reply<User> {
    Ok(team(caller)?.change_user(name, change).await?)
}

pub async fn keys(caller: &Caller) -> Reply<Vec<Key>> {
    Ok(team(caller)?.keys().await?)
}

pub async fn create_key(caller: &Caller, key: &NewKey) -> Reply<CreatedKey> {
    Ok(team(caller)?.create_key(key).await?)
}

pub async fn revoke_key(caller: &Caller, id: &str) -> Reply<Key> {
    Ok(team(caller)?.revoke_key(id).await?)
}
