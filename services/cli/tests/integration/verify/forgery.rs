//! A copy of a run folder, changed by someone who takes care to fix every digest afterwards.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use assay_contracts::Digest;
use assay_contracts::folder::Manifest;
use assay_contracts::journal::Journal;
use serde_json::Value;

use crate::support::Site;

pub struct Forgery {
    /// Another machine: an empty home, and no model.
    pub site: Site,
    pub manifest: Manifest,
    /// By the digest that each had at first.
    artifacts: BTreeMap<Digest, Vec<u8>>,
}

impl Forgery {
    pub fn of(original: &Site) -> Self {
        let manifest = original.manifest("out");
        let read = |digest: &Digest| fs::read(original.path(&format!("out/artifacts/{digest}"))).unwrap();
        let artifacts = manifest.artifacts.iter().map(|entry| (entry.digest.clone(), read(&entry.digest))).collect();
        Self { site: Site::without_servers(), manifest, artifacts }
    }

    pub fn journals(&self) -> Vec<(Digest, Journal)> {
        let digests = self.manifest.history.iter().filter_map(|done| done.journal.clone());
        digests.map(|digest| (digest.clone(), serde_json::from_slice(&self.artifacts[&digest]).unwrap())).collect()
    }

    pub fn content(&mut self, digest: &Digest) -> &mut Vec<u8> {
        self.artifacts.get_mut(digest).unwrap()
    }

    /// In the artifacts with these labels.
    pub fn replace(&mut self, labels: &[&str], from: &str, to: &str) -> &mut Self {
        let mut is_changed = false;
        for entry in self.manifest.artifacts.iter().filter(|entry| labels.contains(&entry.label.as_str())) {
            let text = String::from_utf8(self.artifacts[&entry.digest].clone()).unwrap();
            is_changed |= text.contains(from);
            self.artifacts.insert(entry.digest.clone(), text.replace(from, to).into_bytes());
        }
        assert!(is_changed, "no {labels:?} holds {from}");
        self
    }

    /// Writes the folder `copy`, with every digest that names a changed artifact put right.
    pub fn write(&self) -> PathBuf {
        let folder = self.site.path("copy");
        fs::create_dir_all(folder.join("artifacts")).unwrap();
        let mut written = BTreeMap::new();
        let manifest = self.with_new_digests(&serde_json::to_vec(&self.manifest).unwrap(), &mut written);
        fs::write(folder.join("manifest.json"), manifest).unwrap();
        for (name, digest) in &self.manifest.files {
            fs::copy(folder.join("artifacts").join(written[digest].as_str()), folder.join(name)).unwrap();
        }
        folder
    }

    fn with_new_digests(&self, content: &[u8], written: &mut BTreeMap<Digest, Digest>) -> Vec<u8> {
        let mut fixed = Vec::new();
        for run in content.chunk_by(|one, next| one.is_ascii_hexdigit() == next.is_ascii_hexdigit()) {
            let named = (run.len() == 64).then(|| str::from_utf8(run).ok()?.parse::<Digest>().ok()).flatten();
            let Some(old) = named.filter(|digest| self.artifacts.contains_key(digest)) else {
                fixed.extend(run);
                continue;
            };
            if !written.contains_key(&old) {
                let content = self.with_new_digests(&self.artifacts[&old], written);
                let new = Digest::of(&content);
                fs::write(self.site.path(&format!("copy/artifacts/{new}")), content).unwrap();
                written.insert(old.clone(), new);
            }
            fixed.extend(written[&old].as_str().as_bytes());
        }
        fixed
    }

    /// Asserts that `check` is the one to fail, and returns what differs.
    #[track_caller]
    pub fn fails(&self, check: &str) -> Value {
        let mut found = self.site.assay(&["verify", "copy", "--json"]).fails(1, "does not verify").json();
        let last = found["checks"].as_array().unwrap().last().unwrap();
        assert!(found["verdict"] == "failed" && last["name"] == check && last["passed"] == false, "{found:#}");
        found["differences"].take()
    }

    #[track_caller]
    pub fn is_caught_by(&self, check: &str) -> String {
        self.write();
        self.fails(check).to_string()
    }
}
