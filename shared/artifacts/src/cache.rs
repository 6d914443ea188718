//! Which local copies to keep. A copy that is being read is never removed, so the bound can be passed by those alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Keeps a copy on disk for as long as it lives.
pub(crate) type Pin = Arc<()>;

#[derive(Debug)]
pub(crate) struct Cache {
    capacity: u64,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    entries: HashMap<PathBuf, Entry>,
    bytes: u64,
    clock: u64,
    /// Copies that were in use when they were to be forgotten.
    unwanted: Vec<PathBuf>,
}

#[derive(Debug, Default)]
struct Entry {
    bytes: u64,
    last_used: u64,
    pin: Pin,
}

impl Cache {
    pub fn new(capacity: u64) -> Self {
        Self { capacity, state: Mutex::default() }
    }

    /// Take it before the file is read or written.
    pub fn pin(&self, path: &Path) -> Pin {
        let state = &mut *self.state.lock().expect("no holder panics");
        state.clock += 1;
        let entry = state.entries.entry(path.to_owned()).or_default();
        entry.last_used = state.clock;
        entry.pin.clone()
    }

    /// Records the size of a pinned file, and removes the least recently used until all fit.
    pub fn admit(&self, path: &Path, bytes: u64) {
        let state = &mut *self.state.lock().expect("no holder panics");
        // Even an empty file takes a block, which also bounds the number of entries.
        let bytes = bytes.max(4096);
        let before = std::mem::replace(&mut state.entries.entry(path.to_owned()).or_default().bytes, bytes);
        state.bytes = state.bytes - before + bytes;
        self.shrink(state);
    }

    /// For when a pin has been dropped.
    pub fn trim(&self) {
        self.shrink(&mut self.state.lock().expect("no holder panics"));
    }

    /// Removes every copy below `folder`, each as soon as nobody reads it.
    pub fn forget(&self, folder: &Path) {
        let state = &mut *self.state.lock().expect("no holder panics");
        state.unwanted.extend(state.entries.keys().filter(|path| path.starts_with(folder)).cloned());
        self.shrink(state);
    }

    fn shrink(&self, state: &mut State) {
        for path in std::mem::take(&mut state.unwanted) {
            if state.entries.get(&path).is_some_and(|entry| Arc::strong_count(&entry.pin) > 1) {
                state.unwanted.push(path);
            } else {
                state.remove(&path);
            }
        }
        if state.bytes <= self.capacity {
            return;
        }
        let idle = state.entries.iter().filter(|(_, entry)| Arc::strong_count(&entry.pin) == 1);
        let mut idle: Vec<_> = idle.map(|(path, entry)| (entry.last_used, path.clone())).collect();
        idle.sort();
        // A tenth lower, so that a full cache is not sorted for every artifact.
        for (_, path) in idle {
            if state.bytes <= self.capacity - self.capacity / 10 {
                break;
            }
            state.remove(&path);
        }
    }
}

impl State {
    fn remove(&mut self, path: &Path) {
        self.bytes -= self.entries.remove(path).map_or(0, |entry| entry.bytes);
        let _ = std::fs::remove_file(path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_copy_goes_first_and_one_in_use_stays() {
        let (folder, cache) = (tempfile::tempdir().unwrap(), Cache::new(35_000));
        let add = |name: &str| {
            let path = folder.path().join(name);
            let pin = cache.pin(&path);
            std::fs::write(&path, "").unwrap();
            cache.admit(&path, 10_000);
            pin
        };
        let in_use = add("a");
        for name in ["b", "c", "b", "d"] {
            add(name);
        }
        assert_eq!(["a", "b", "c", "d"].map(|name| folder.path().join(name).exists()), [true, true, false, true]);

        cache.forget(folder.path());
        assert_eq!(["a", "b", "d"].map(|name| folder.path().join(name).exists()), [true, false, false]);
        drop(in_use);
        cache.trim();
        assert!(!folder.path().join("a").exists());
    }
}
