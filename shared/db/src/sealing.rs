//! Encrypts the secrets that a row holds, with AES-256-GCM.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

const FORMAT: &str = "v1:";

/// Cheap to clone.
#[derive(Clone)]
pub struct Sealer {
    /// The first seals, and any opens, so that a key can be replaced.
    keys: Arc<[LessSafeKey]>,
}

impl Sealer {
    /// One or more keys of 64 hex digits, separated by commas.
    pub fn from_keys(keys: &str) -> Result<Self> {
        let key = |text: &str| UnboundKey::new(&AES_256_GCM, &hex::decode(text.trim()).ok()?).ok();
        let keys: Option<_> = keys.split(',').map(|text| key(text).map(LessSafeKey::new)).collect();
        Ok(Self { keys: keys.context("a key is 64 hex digits, as `openssl rand -hex 32` prints")? })
    }

    /// In the form that [`Self::from_keys`] takes.
    pub fn new_key() -> Result<String> {
        Ok(hex::encode(random::<32>()?))
    }

    /// Generates the key if the file has none. Safe beside other processes that do the same.
    pub fn from_file(path: &Path) -> Result<Self> {
        let read = || {
            let mut file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
            file.lock()?;
            let mut keys = String::new();
            if file.read_to_string(&mut keys)? == 0 {
                keys = Self::new_key()? + "\n";
                file.write_all(keys.as_bytes())?;
                file.sync_all()?;
                path.parent().map(|folder| File::open(folder)?.sync_all()).transpose()?;
            }
            Self::from_keys(&keys)
        };
        read().with_context(|| format!("cannot use the key in {}", path.display()))
    }

    /// `context` says whose secret this is, such as its table, tenant and name. Copied to another row, it will not open.
    pub fn seal(&self, context: &[&str], secret: &str) -> Result<String> {
        let (nonce, mut sealed) = (random::<NONCE_LEN>()?, secret.as_bytes().to_vec());
        self.keys[0]
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), bound_to(context), &mut sealed)
            .map_err(|_| anyhow!("the secret is too long to encrypt"))?;
        Ok(format!("{FORMAT}{}{}", hex::encode(nonce), hex::encode(sealed)))
    }

    pub fn open(&self, context: &[&str], sealed: &str) -> Result<String> {
        let bytes = sealed.strip_prefix(FORMAT).and_then(|digits| hex::decode(digits).ok()).unwrap_or_default();
        let open = |key: &LessSafeKey| {
            let (nonce, sealed) = bytes.split_first_chunk::<NONCE_LEN>()?;
            let mut buffer = sealed.to_vec();
            let secret =
                key.open_in_place(Nonce::assume_unique_for_key(*nonce), bound_to(context), &mut buffer).ok()?;
            String::from_utf8(secret.to_vec()).ok()
        };
        self.keys.iter().find_map(open).context("it was encrypted under another key, or has been altered")
    }
}

fn bound_to(context: &[&str]) -> Aad<String> {
    Aad::from(serde_json::json!(context).to_string())
}

fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    SystemRandom::new().fill(&mut bytes).map_err(|_| anyhow!("the system gave no random numbers"))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_with_its_key_in_its_own_place() {
        let (old, new) = ("ab".repeat(32), "cd".repeat(32));
        let sealer = Sealer::from_keys(&old).unwrap();
        let sealed = sealer.seal(&["acme", "shop"], "pässword").unwrap();
        assert_ne!(sealed, sealer.seal(&["acme", "shop"], "pässword").unwrap());
        assert!(!sealed.contains(&hex::encode("ssword")));
        assert_eq!(sealer.open(&["acme", "shop"], &sealed).unwrap(), "pässword");

        for context in [["other", "shop"], ["acme", "other"], ["acmes", "hop"]] {
            assert!(sealer.open(&context, &sealed).is_err());
        }
        for damaged in [&sealed[..sealed.len() - 2], "v1:", "plain"] {
            assert!(sealer.open(&["acme", "shop"], damaged).is_err());
        }
        assert!(Sealer::from_keys(&new).unwrap().open(&["acme", "shop"], &sealed).is_err());
        assert!(Sealer::from_keys(&format!("{new}, {old}")).unwrap().open(&["acme", "shop"], &sealed).is_ok());
        assert!(Sealer::from_keys("").is_err() && Sealer::from_keys("abcd").is_err());
    }
}
