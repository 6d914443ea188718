//! The session's cookie.

use axum::http::{HeaderMap, HeaderName, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};

use super::sessions::SESSION_LIFE;

/// With this prefix a browser takes the cookie only over https, and from no other host of the domain.
const SECURE_PREFIX: &str = "__Host-";

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The server has no TLS of its own, so the browser or a proxy must say.
pub fn is_https(headers: &HeaderMap) -> bool {
    text(headers, "origin").is_some_and(|origin| origin.starts_with("https://"))
        || text(headers, "x-forwarded-proto").is_some_and(|scheme| scheme.starts_with("https"))
}

/// A host's ports share their cookies, so two servers on one machine need two names.
fn name(headers: &HeaderMap) -> String {
    match text(headers, "host").and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok()) {
        Some(port) => format!("assay-session-{port}"),
        None => "assay-session".to_owned(),
    }
}

pub fn secret(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let sent = Vec::from_iter(lines.flat_map(Cookie::split_parse).flatten());
    let named = |name: &str| sent.iter().find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned());
    let plain = name(headers);
    named(&format!("{SECURE_PREFIX}{plain}")).or_else(|| named(&plain).filter(|_| !is_https(headers)))
}

/// None removes the cookie.
pub fn set(headers: &HeaderMap, secret: Option<String>) -> [(HeaderName, String); 1] {
    let is_secure = is_https(headers);
    let name = format!("{}{}", if is_secure { SECURE_PREFIX } else { "" }, name(headers));
    let life = Duration::milliseconds(if secret.is_some() { SESSION_LIFE } else { 0 });
    let cookie = Cookie::build((name, secret.unwrap_or_default())).path("/").max_age(life);
    // Lax, so that a link in an e-mail opens signed in. No GET changes anything.
    [(header::SET_COOKIE, cookie.http_only(true).same_site(SameSite::Lax).secure(is_secure).to_string())]
}
