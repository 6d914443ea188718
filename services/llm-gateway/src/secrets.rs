//! Keeps credentials out of whatever a provider sends back.

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};

use crate::target::Target;

const HIDDEN: &str = "[key]";
const SHORTEST: usize = 4;

/// Longest first, so that no part of a longer one is left.
pub struct Secrets(Vec<String>);

impl Secrets {
    /// `headers` are the request's, where credentials from the address appear encoded.
    pub fn of(target: &Target, headers: &HeaderMap) -> Self {
        let url = &target.url;
        let sent = headers.get_all(AUTHORIZATION).iter().filter_map(|value| value.to_str().ok()?.split_once(' '));
        let in_query = url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|it| it.split_once('='));
        let in_url = url.password().or(Some(url.username())).into_iter().chain(in_query.map(|(_, value)| value));
        let mut secrets: Vec<String> = (target.key.iter().cloned())
            .chain(sent.map(|(_, credentials)| credentials.to_owned()))
            .chain(in_url.flat_map(|secret| [secret.to_owned(), decoded(secret)]))
            .filter(|secret| secret.len() >= SHORTEST)
            // A reply is JSON, which may escape a slash.
            .flat_map(|secret| [secret.replace('/', r"\/"), secret])
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.dedup();
        Self(secrets)
    }

    pub fn hide_in_error(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }

    /// A local server's key is often a word such as "placeholder", which must not be cut out of code and prose.
    pub fn hide_in_reply(&self, text: String) -> String {
        let is_wordlike = |secret: &str| {
            let is_plain = |kind: fn(&u8) -> bool| secret.bytes().all(|byte| kind(&byte) || byte == b'-');
            secret.len() < 8
                || (secret.len() < 16 && (is_plain(u8::is_ascii_lowercase) || is_plain(u8::is_ascii_digit)))
        };
        self.0.iter().filter(|secret| !is_wordlike(secret)).fold(text, |text, secret| text.replace(secret, HIDDEN))
    }
}

fn decoded(part: &str) -> String {
    let url = Url::parse(&format!("x:?x={}", part.replace('+', "%2B").replace('&', "%26")));
    url.ok().and_then(|url| Some(url.query_pairs().next()?.1.into_owned())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::tests::resolved;

    #[test]
    fn every_credential_is_hidden_and_a_stand_in_key_spoils_no_reply() {
        let url = "http://me:p%40ss+w0rd@host/v1?token=ab/cd1234";
        let target = resolved("openai/m", &[("OPENAI_BASE_URL", url), ("OPENAI_API_KEY", "placeholder")]).unwrap();
        let secrets = Secrets::of(&target, &HeaderMap::new());
        let echo = r"p%40ss+w0rd p@ss+w0rd ab\/cd1234 placeholder";
        assert_eq!(secrets.hide_in_error(echo), "[key] [key] [key] [key]");
        assert_eq!(secrets.hide_in_reply(echo.to_owned()), "[key] [key] [key] placeholder");
    }
}
