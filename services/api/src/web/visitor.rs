//! The signed-in person behind a request, and their forms.

use std::sync::Arc;
use std::time::Duration;

use assay_contracts::Digest;
use assay_contracts::team::Role;
use axum::body::{Body, Bytes};
use axum::extract::{Form, FromRequest, FromRequestParts, Request};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Page, Sessions, cookies};
use crate::App;
use crate::auth::Caller;
use crate::extract::BODY_SILENCE;
use crate::problem::{ApiError, Kind};

/// The field of every form that proves it came from one of these pages.
pub const TOKEN_FIELD: &str = "csrf";
const LONGEST_FORM: usize = 1 << 20;
const SESSION_POLL: Duration = Duration::from_secs(5);

pub struct Visitor {
    pub caller: Caller,
    pub(super) secret: String,
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Page<Self> {
        Self::of(app, &parts.headers).await
    }
}

impl Visitor {
    pub(super) async fn of(app: &Arc<App>, headers: &HeaderMap) -> Page<Self> {
        let (sessions, signed_out) = (Sessions(&app.api.database), || Kind::Unauthenticated.because("sign in first"));
        let secret = cookies::secret(headers).ok_or_else(signed_out)?;
        let holder = sessions.find(&secret).await?.ok_or_else(signed_out)?;
        let caller = Caller::for_user(app, &holder.tenant, &holder.user, holder.key.as_deref()).await;
        if caller.as_ref().is_err_and(|refusal| refusal.kind == Kind::Unauthenticated) {
            sessions.close(&secret).await?;
        }
        Ok(Self { caller: caller?, secret })
    }

    pub fn may(&self, role: Role) -> bool {
        self.caller.identity.role >= role
    }

    pub fn must(&self, role: Role) -> Page<()> {
        self.caller.require(role)
    }

    /// Resolves once the session has ended.
    pub async fn signed_out(self) {
        while matches!(Sessions(self.caller.database()).find(&self.secret).await, Ok(Some(_))) {
            tokio::time::sleep(SESSION_POLL).await;
        }
    }

    /// Only whoever holds the cookie can work it out, and it does not give the cookie away.
    pub(super) fn token(&self) -> Digest {
        Digest::of_parts([TOKEN_FIELD, &self.secret])
    }

    pub(super) fn check_token(&self, sent: &[u8]) -> Page<()> {
        // Hashed again, so that the time taken says nothing of the token.
        if Digest::of(sent) != Digest::of(self.token().as_str()) {
            let why = "this form is from an earlier session, so nothing was changed; reload its page and send it again";
            return Err(Kind::Forbidden.because(why));
        }
        Ok(())
    }
}

/// A form that a signed-in person sent from one of these pages.
pub struct Posted<T>(pub Visitor, pub T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Posted<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Page<Self> {
        #[derive(Deserialize)]
        struct Proof {
            #[serde(default)]
            csrf: String,
        }

        let (parts, body) = request.into_parts();
        let visitor = Visitor::of(app, &parts.headers).await?;
        let bytes = read(body).await?;
        visitor.check_token(parse::<Proof>(&parts, &bytes).await?.csrf.as_bytes())?;
        Ok(Self(visitor, parse(&parts, &bytes).await?))
    }
}

/// The form that signs someone in, and so has no session to prove.
pub(super) struct Anonymous<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Anonymous<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &Arc<App>) -> Page<Self> {
        let (parts, body) = request.into_parts();
        let bytes = read(body).await?;
        Ok(Self(parse(&parts, &bytes).await?))
    }
}

async fn read(body: Body) -> Page<Bytes> {
    match tokio::time::timeout(BODY_SILENCE, axum::body::to_bytes(body, LONGEST_FORM)).await {
        // A browser sends each line break as two characters.
        Ok(Ok(bytes)) => Ok(String::from_utf8_lossy(&bytes).replace("%0D%0A", "%0A").into()),
        _ => Err(Kind::Malformed.because("the form is too long, or did not arrive whole; go back and send it again")),
    }
}

async fn parse<T: DeserializeOwned>(parts: &Parts, bytes: &Bytes) -> Page<T> {
    let form = Form::from_request(Request::from_parts(parts.clone(), bytes.clone().into()), &()).await;
    form.map(|Form(form)| form).map_err(|rejection| Kind::Malformed.because(rejection.body_text()))
}
