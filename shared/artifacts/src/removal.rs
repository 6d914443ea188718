//! Listing and removing artifacts. Writing one again renews its time, which is how a writer keeps it from being removed.

use std::fs;
use std::io::{self, ErrorKind};
use std::time::SystemTime;

use assay_contracts::Digest;
use futures::FutureExt;

use crate::store::off_thread;
use crate::{Artifacts, Result, Store};

#[derive(Clone, Debug)]
pub struct Stored {
    pub digest: Digest,
    pub bytes: u64,
    pub written_at: SystemTime,
}

impl Artifacts {
    /// In no order.
    pub async fn list(&self) -> Result<Vec<Stored>> {
        if let Some((bucket, _)) = &self.backend.remote {
            return bucket.list(&format!("{}/", self.tenant())).boxed().await;
        }
        let folder = self.backend.folder.of_tenant(self.tenant());
        off_thread(move || {
            let mut found = Vec::new();
            for entry in if_present(fs::read_dir(folder))?.into_iter().flatten() {
                let entry = entry?;
                let digest = entry.file_name().to_str().and_then(|name| name.parse().ok());
                if let Some((digest, about)) = digest.zip(if_present(entry.metadata())?) {
                    found.push(Stored { digest, bytes: about.len(), written_at: about.modified()? });
                }
            }
            Ok(found)
        })
        .await
    }

    /// False if it was written again at `since` or later, and so is kept.
    pub async fn remove_unless_written(&self, digest: &Digest, since: SystemTime) -> Result<bool> {
        if let Some((bucket, _)) = &self.backend.remote {
            return bucket.remove_unless_written(&self.name(digest), since).boxed().await;
        }
        let (path, partial) = (self.backend.folder.path(self.tenant(), digest), self.backend.folder.partial());
        off_thread(move || {
            let is_new = |path| {
                if_present(fs::metadata(path).and_then(|about| about.modified())).map(|time| time >= Some(since))
            };
            if is_new(&path)? {
                return Ok(false);
            }
            // Moved aside first: a writer has then either renewed it already, or will find it missing.
            let aside = tempfile::NamedTempFile::new_in(partial)?.into_temp_path();
            let moved = aside.to_path_buf();
            if if_present(fs::rename(&path, &moved))?.is_some() && is_new(&moved)? {
                fs::rename(&moved, &path)?;
                return Ok(false);
            }
            Ok(true)
        })
        .await
    }

    /// Makes removals durable, and drops this process's copies of the tenant's objects.
    pub async fn settle_removals(&self) -> Result<()> {
        let (backend, folder) = (self.backend.clone(), self.backend.folder.of_tenant(self.tenant()));
        off_thread(move || {
            match &backend.remote {
                Some((_, cache)) => cache.forget(&folder),
                None => drop(if_present(fs::File::open(folder).and_then(|folder| folder.sync_all()))?),
            }
            Ok(())
        })
        .await
    }
}

impl Store {
    pub fn keeps_copies(&self) -> bool {
        self.backend.remote.is_some()
    }

    /// Drops this process's copies of every tenant's objects. One that is being read goes when its reader is done.
    pub fn forget_copies(&self) {
        self.backend.remote.iter().for_each(|(_, cache)| cache.forget(self.backend.folder.root()));
    }

    /// Removes the unfinished files of processes that died. If this one `is_alone` and idle, that is all of them.
    pub async fn clear_unfinished(&self, is_alone: bool) -> Result<()> {
        let backend = self.backend.clone();
        off_thread(move || Ok(backend.folder.clear_partial(is_alone)?)).await
    }
}

fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use assay_contracts::TenantId;

    use super::*;

    #[tokio::test]
    async fn writing_an_artifact_again_saves_it_from_a_removal_that_was_decided_earlier() {
        let root = tempfile::tempdir().unwrap();
        let artifacts = Store::folder(root.path()).unwrap().tenant(&TenantId::local());
        let hour = Duration::from_secs(3600);
        let [old, renewed] = [artifacts.put("old").await.unwrap(), artifacts.put("renewed").await.unwrap()];
        for digest in [&old, &renewed] {
            let file = fs::File::open(artifacts.file(digest).await.unwrap()).unwrap();
            file.set_modified(SystemTime::now() - 2 * hour).unwrap();
        }
        artifacts.put("renewed").await.unwrap();

        let since = SystemTime::now() - hour;
        assert!(artifacts.remove_unless_written(&old, since).await.unwrap());
        assert!(!artifacts.remove_unless_written(&renewed, since).await.unwrap());
        let left = artifacts.list().await.unwrap().into_iter().map(|stored| (stored.digest, stored.bytes));
        assert_eq!(Vec::from_iter(left), [(renewed, 7)]);
        assert_eq!(fs::read_dir(root.path().join(".partial")).unwrap().count(), 0);
    }
}
