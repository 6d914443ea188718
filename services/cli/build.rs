//! Fingerprints the sources, so that `verify` can tell a folder of this very build from one of another, and lists the
//! prompts.

use std::fs;
use std::path::{Path, PathBuf};

const SOURCE_FOLDERS: [&str; 6] = ["src", "prompts", "jobs", "templates", "python", "assaykit"];

fn main() {
    let root = Path::new("../..");
    let folders = crates(root).flat_map(|folder| SOURCE_FOLDERS.map(|name| folder.join(name)));
    let mut pending = Vec::from_iter(folders.chain([root.join("Cargo.lock")]).filter(|path| path.exists()));
    pending.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    // FNV-1a: it tells builds apart, and is no defence against anyone.
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
            continue;
        }
        let content = fs::read(&path).expect("a source file can be read");
        for byte in path.as_os_str().as_encoded_bytes().iter().chain(&content) {
            hash = (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
    println!("cargo::rustc-env=ASSAY_FINGERPRINT={hash:016x}");
    list_prompts(root);
}

fn list_prompts(root: &Path) {
    let mut list = String::new();
    for folder in crates(root).filter(|folder| folder.join("prompts").is_dir()) {
        for file in entries(&folder.join("prompts")) {
            let name = Path::new(folder.file_name().expect("a name")).join(file.file_name().expect("a name"));
            list += &format!("({name:?}, include_str!({:?})),", file.canonicalize().expect("it exists"));
        }
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("prompts.rs"), format!("&[{list}]")).expect("the build folder can be written");
}

fn crates(root: &Path) -> impl Iterator<Item = PathBuf> {
    ["services", "shared"].into_iter().flat_map(|group| entries(&root.join(group)))
}

/// Sorted, without hidden files and Python's caches.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let is_source = |entry: &fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && name != "__pycache__")
    };
    let all = fs::read_dir(folder).expect("a source folder can be listed").flatten();
    let mut paths = Vec::from_iter(all.filter(is_source).map(|entry| entry.path()));
    paths.sort();
    paths
}
