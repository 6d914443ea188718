//! Adding and changing users.

use anyhow::Result;
use assay_bus::now;
use assay_client::{Refusal, checks};
use assay_contracts::team::{NewUser, Role, User, UserChange};
use assay_db::entities::user::{ActiveModel, Column, Entity};
use assay_db::people;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Set};

use super::Team;

const LONGEST_ADDRESS: usize = 254;

impl Team<'_> {
    /// By name, the disabled ones too.
    pub async fn users(&self) -> Result<Vec<User>> {
        self.users_in(&**self.database).await
    }

    pub async fn user(&self, name: &str) -> Result<User> {
        Ok(named(&self.users().await?, name)?.clone())
    }

    pub(super) async fn users_in(&self, connection: &impl ConnectionTrait) -> Result<Vec<User>> {
        let mut rows = Entity::find().filter(Column::Tenant.eq(self.tenant.as_str())).all(connection).await?;
        // Here, because the two databases order text differently.
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        rows.into_iter().map(people::describe).collect()
    }

    pub async fn add_user(&self, NewUser { name, email, role }: &NewUser) -> Result<User> {
        check_name(name)?;
        let (email, transaction) = (address(email.as_deref())?, self.change().await?);
        if let Some(twin) = self.users_in(&transaction).await?.iter().find(|user| folded(&user.name) == folded(name)) {
            return Err(Refusal::Conflict(format!("there is already a user {:?}", twin.name)).into());
        }
        let row = ActiveModel {
            tenant: Set(self.tenant.to_string()),
            name: Set(name.clone()),
            email: Set(email),
            role: Set(role.to_string()),
            created_at: Set(now()),
            disabled_at: Set(None),
        };
        let user = people::describe(Entity::insert(row).exec_with_returning(&transaction).await?)?;
        self.record_about(&transaction, "user_added", &user).await?;
        transaction.commit().await?;
        Ok(user)
    }

    /// Takes effect on their next request, in every replica.
    pub async fn change_user(&self, name: &str, change: &UserChange) -> Result<User> {
        let transaction = self.change().await?;
        let users = self.users_in(&transaction).await?;
        let before = named(&users, name)?;
        let after = User {
            role: change.role.unwrap_or(before.role),
            email: address(change.email.as_deref().or(before.email.as_deref()))?,
            disabled: change.disabled.unwrap_or(before.disabled),
            ..before.clone()
        };
        let is_admin = |user: &User| user.role == Role::Admin && !user.disabled;
        if is_admin(before) && !is_admin(&after) && !users.iter().any(|user| user.name != name && is_admin(user)) {
            return Err(
                Refusal::Conflict(format!("{name:?} is the last admin; make another user an admin first")).into()
            );
        }
        let mut changes =
            ActiveModel { role: Set(after.role.to_string()), email: Set(after.email.clone()), ..Default::default() };
        if after.disabled != before.disabled {
            changes.disabled_at = Set(after.disabled.then(now));
        }
        let row = Entity::update_many().filter(Column::Tenant.eq(self.tenant.as_str())).filter(Column::Name.eq(name));
        row.set(changes).exec(&transaction).await?;
        let acts = [
            (after.role != before.role, "role_changed"),
            (after.email != before.email, "address_changed"),
            (after.disabled != before.disabled, if after.disabled { "user_disabled" } else { "user_enabled" }),
        ];
        for (_, action) in acts.into_iter().filter(|(happened, _)| *happened) {
            self.record_about(&transaction, action, &after).await?;
        }
        transaction.commit().await?;
        if after.disabled {
            crate::Sessions(self.database).close_all(self.tenant, name).await?;
        }
        Ok(after)
    }
}

pub(super) fn named<'a>(users: &'a [User], name: &str) -> Result<&'a User, Refusal> {
    users.iter().find(|user| user.name == name).ok_or_else(|| Refusal::NotFound(format!("there is no user {name:?}")))
}

/// Names that a reader of a signature would take for the same are the same.
fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

fn check_name(name: &str) -> Result<(), Refusal> {
    checks::name("the user's name", name)?;
    let is_unseen = |letter| matches!(letter, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    let fault = match name {
        _ if name.trim() != name => "starts or ends with a space",
        _ if name.contains(is_unseen) => "holds an invisible character",
        // It is a segment of a URL's path, and a key of the settings, where `*` is everyone.
        "." | ".." | "*" => "has no letter or digit",
        _ if name.contains('/') => "holds a slash",
        _ => return Ok(()),
    };
    Err(Refusal::Invalid(format!("the user's name {fault}")))
}

/// None for empty text. Only the mail server can tell whether it is real; this keeps it to one plain address.
fn address(text: Option<&str>) -> Result<Option<String>, Refusal> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    let is_plain = |part: &str| {
        let is_special =
            |letter: char| letter.is_whitespace() || letter.is_control() || "@<>()[],;:\\\"".contains(letter);
        !part.contains(is_special) && part.split('.').all(|word| !word.is_empty())
    };
    match text.split_once('@') {
        Some((name, host)) if is_plain(name) && is_plain(host) && text.len() <= LONGEST_ADDRESS => {
            Ok(Some(text.to_owned()))
        }
        _ => Err(Refusal::Invalid("the e-mail address must be one plain address, such as kim@example.com".to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_can_be_told_from_every_other() {
        for name in ["kim", "Zoë O'Neil", "kim@example.com", "李"] {
            assert!(check_name(name).is_ok(), "{name}");
        }
        for name in ["", " kim", "kim ", "k\u{200b}im", "a/b", "..", "*", "a\nb"] {
            assert!(check_name(name).is_err(), "{name:?}");
        }
        assert_eq!(folded("Kim  LEE"), folded("kim lee"));
    }

    #[test]
    fn an_address_is_one_plain_address() {
        assert_eq!(address(Some(" kim+x@example.com ")).unwrap().as_deref(), Some("kim+x@example.com"));
        assert_eq!(address(Some("")).unwrap(), None);
        for text in ["kim", "@x", "a@", "a@b@c", "a@b.c, d@e.f", "Kim <a@b.c>", "a@b.c\r\nBcc: x", "a..b@c"] {
            assert!(address(Some(text)).is_err(), "{text}");
        }
    }
}
