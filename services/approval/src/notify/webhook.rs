//! Posting to a tenant's URL, signed as Standard Webhooks describes.

use std::net::SocketAddr;
use std::time::Duration;

use assay_contracts::Millis;
use assay_db::Sealer;
use assay_db::entities::channel;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::CONTENT_TYPE;
use reqwest::{StatusCode, redirect};
use ring::hmac;
use url::{Host, Url};

use super::Setback;
use super::guard::Guard;

/// How long a rotated secret still signs, beside the new one.
const OVERLAP: Millis = 86_400_000;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Endpoint {
    url: Url,
    /// Those that sign now. Slack has none.
    secrets: Vec<String>,
}

impl Endpoint {
    /// None if the key does not open it.
    pub fn of(channel: &channel::Model, sealer: Option<&Sealer>, now: Millis) -> Option<Self> {
        let open = |sealed: &String| sealer?.open(&channel.seal_context(), sealed).ok();
        let old = channel.old_secret.iter().filter(|_| channel.rotated_at.is_some_and(|at| now < at + OVERLAP));
        let secrets = channel.secret.iter().chain(old).map(open).collect::<Option<_>>()?;
        Some(Self { url: Url::parse(&open(channel.url.as_ref()?)?).ok()?, secrets })
    }

    /// A URL can be a secret, so no error quotes it.
    pub async fn post(self, guard: &Guard, id: &str, body: String, now: Millis) -> Result<(), Setback> {
        let Self { url, secrets } = self;
        let addresses = resolve(&url).await?;
        for address in &addresses {
            guard.check(address.ip(), url.scheme() == "https").map_err(|why| Setback::Passing(why.to_owned()))?;
        }
        // The connection goes to the addresses that were checked: no second look-up, proxy or redirect can move it.
        let client = reqwest::Client::builder()
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses)
            .no_proxy()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("Assay/", env!("CARGO_PKG_VERSION")))
            .build();
        let failed =
            |error: reqwest::Error| Setback::Passing(anyhow::Error::from(error.without_url()).root_cause().to_string());
        let mut request = client.map_err(failed)?.post(url).header(CONTENT_TYPE, "application/json");
        if !secrets.is_empty() {
            let signatures = secrets.iter().filter_map(|secret| sign(secret, id, now / 1000, &body));
            request = request
                .header("webhook-id", id)
                .header("webhook-timestamp", now / 1000)
                .header("webhook-signature", Vec::from_iter(signatures).join(" "));
        }
        match request.body(body).send().await.map_err(failed)?.status() {
            status if status.is_success() => Ok(()),
            StatusCode::GONE => Err(Setback::Gone),
            status if status.is_redirection() => {
                Err(Setback::Passing(format!("it answered {status}, and redirects are not followed")))
            }
            status => Err(Setback::Passing(format!("it answered {status}"))),
        }
    }
}

async fn resolve(url: &Url) -> Result<Vec<SocketAddr>, Setback> {
    let port = url.port_or_known_default().unwrap_or_default();
    let addresses = match url.host() {
        Some(Host::Ipv4(address)) => vec![(address, port).into()],
        Some(Host::Ipv6(address)) => vec![(address, port).into()],
        Some(Host::Domain(name)) => tokio::net::lookup_host((name, port)).await.map(Vec::from_iter).unwrap_or_default(),
        None => Vec::new(),
    };
    if addresses.is_empty() { Err(Setback::Passing("its host was not found".to_owned())) } else { Ok(addresses) }
}

fn sign(secret: &str, id: &str, seconds: i64, body: &str) -> Option<String> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?);
    Some(format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(&key, format!("{id}.{seconds}.{body}").as_bytes()))))
}

#[cfg(test)]
mod tests {
    /// The example that the specification's libraries test with.
    #[test]
    fn a_signature_is_the_standards() {
        let (secret, id) = ("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek");
        let signature = super::sign(secret, id, 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signature.unwrap(), "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
