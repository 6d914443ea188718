//! E-mail, through the operator's SMTP server.

use anyhow::{Result, anyhow};
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, Message};
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};

use super::Setback;

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    pub fn new(url: &str, from: Option<&str>) -> Result<Self> {
        // The address may hold a password, so the error does not quote it.
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url).map_err(|_| {
            anyhow!(
                "ASSAY_SMTP_URL must be smtps://USER:PASSWORD@HOST, or smtp://HOST:PORT with ?tls=required for STARTTLS"
            )
        })?;
        let from = from.and_then(|from| from.parse().ok());
        let from =
            from.ok_or_else(|| anyhow!("e-mail needs ASSAY_MAIL_FROM, such as \"Assay <assay@example.com>\""))?;
        Ok(Self { transport: transport.build(), from })
    }

    /// `subject` is one line.
    pub async fn send(&self, to: &str, id: &str, subject: &str, body: String) -> Result<(), Setback> {
        let to: Address = to.parse().map_err(|_| Setback::Final("its address is not an e-mail address".to_owned()))?;
        let message = Message::builder()
            .from(self.from.clone())
            .to(to.into())
            .subject(subject)
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .body(body)
            .map_err(|error| Setback::Final(error.to_string()))?;
        // A server's own words may quote the message, and so its link.
        self.transport.send(message).await.map(drop).map_err(|error| match error.status() {
            Some(code) if error.is_permanent() => Setback::Final(format!("the mail server refused it with {code}")),
            Some(code) => Setback::Passing(format!("the mail server answered {code}")),
            None => Setback::Passing("the mail server cannot be reached".to_owned()),
        })
    }
}
