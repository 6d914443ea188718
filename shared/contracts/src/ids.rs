//! Identifiers. Each is checked when parsed, so it is safe in a path or a NATS subject.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid {kind}")]
pub struct InvalidId {
    kind: &'static str,
    text: String,
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_slug(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'-'))
}

fn random_hex() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident, $kind:literal, $valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidId;

            fn try_from(text: String) -> Result<Self, InvalidId> {
                if $valid(&text) { Ok(Self(text)) } else { Err(InvalidId { kind: $kind, text }) }
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}

identifier!(
    /// The SHA-256 of an artifact's bytes, in lowercase hex.
    Digest, "digest", |text| is_hex(text, 64)
);
identifier!(
    /// The owner of runs and artifacts.
    TenantId, "tenant name", is_slug
);
identifier!(
    /// One analysis, from dataset to report.
    RunId, "run id", is_slug
);
identifier!(
    /// A registered database: up to 64 lowercase letters, digits and hyphens.
    SourceName, "source name (lowercase letters, digits and hyphens)", is_slug
);
identifier!(
    /// Something that a person asked Assay to keep.
    MemoryId, "memory id", |text| is_hex(text, 12)
);
identifier!(
    /// One message. Sending again on purpose needs a new one, because JetStream drops repeats.
    MessageId, "message id", |text| is_hex(text, 32)
);
identifier!(
    /// A W3C trace id; a run has one.
    TraceId, "trace id", |text| is_hex(text, 32)
);
identifier!(
    /// Names a request by what is asked, so asking twice does the work once.
    CallId, "call id", |text| is_hex(text, 64)
);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from_hasher(Sha256::new_with_prefix(bytes))
    }

    pub fn from_hasher(hasher: Sha256) -> Self {
        Self(hex::encode(hasher.finalize()))
    }

    /// Hashes a sequence; moving a byte from one part to the next changes the result.
    pub fn of_parts<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self::from_hasher(hasher)
    }

    /// Enough of the digest for a person to compare.
    pub fn short(&self) -> &str {
        &self.0[..12]
    }
}

impl TenantId {
    /// The tenant of commands that run without a server.
    pub fn local() -> Self {
        Self("local".to_owned())
    }
}

impl RunId {
    pub fn random() -> Self {
        // Hashed, because a UUID's version digits are not random.
        Self(Digest::of(random_hex()).0[..16].to_owned())
    }
}

impl MemoryId {
    pub fn random() -> Self {
        Self(Digest::of(random_hex()).short().to_owned())
    }
}

impl MessageId {
    pub fn random() -> Self {
        Self(random_hex())
    }
}

impl TraceId {
    pub fn random() -> Self {
        Self(random_hex())
    }
}

impl CallId {
    pub fn derive<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        Self(Digest::of_parts(parts).0)
    }

    pub fn random() -> Self {
        Self::derive([random_hex()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_sha256() {
        assert_eq!(Digest::of("abc").as_str(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    }

    #[test]
    fn parts_keep_their_boundaries() {
        assert_ne!(Digest::of_parts(["ab", "c"]), Digest::of_parts(["a", "bc"]));
    }

    #[test]
    fn ids_cannot_leave_a_folder_or_widen_a_subject() {
        for text in ["", "..", "a/b", "a.b", "*", ">", "a b", "A"] {
            assert!(text.parse::<TenantId>().is_err(), "{text}");
            assert!(serde_json::from_value::<RunId>(text.into()).is_err(), "{text}");
            assert!(text.parse::<Digest>().is_err(), "{text}");
        }
    }
}
