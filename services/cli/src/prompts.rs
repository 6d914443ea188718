//! The built-in prompts as a folder, and a changed folder as a run's own prompts.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use assay_contracts::spec::Prompts;

use crate::failure::unusable;
use crate::settings::Settings;

/// Every file in a `prompts/` folder of the workspace, as `CRATE/FILE`.
pub const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/prompts.rs"));
const LONGEST: u64 = 60_000;

pub fn export(folder: &Path) -> Result<()> {
    let is_edited =
        |(name, text): &&(&str, &str)| fs::read(folder.join(name)).is_ok_and(|held| held != text.as_bytes());
    if let Some((name, _)) = BUILT_IN.iter().find(is_edited) {
        return Err(unusable(format!("{} would be replaced; choose another folder", folder.join(name).display())));
    }
    for (name, text) in BUILT_IN {
        let path = folder.join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// For `--prompts` on a command that asks a model itself.
pub fn for_command(settings: &Settings, folder: Option<&Path>) -> Result<Prompts> {
    match folder {
        None => Ok(Prompts::new()),
        Some(_) if settings.server.is_some() => {
            Err(unusable("on a server only its operator changes prompts, with `assay rollout`; drop --prompts"))
        }
        Some(folder) => read(folder),
    }
}

/// Those that differ from the built-in ones. A file may be left out.
pub fn read(folder: &Path) -> Result<Prompts> {
    let unreadable =
        |path: &Path, error: std::io::Error| unusable(format!("cannot read {}: {}", path.display(), error.kind()));
    let (mut pending, mut prompts, mut found) = (vec![folder.to_owned()], Prompts::new(), 0);
    while let Some(place) = pending.pop() {
        for entry in fs::read_dir(&place).map_err(|error| unreadable(&place, error))? {
            let (path, kind) =
                entry.and_then(|it| Ok((it.path(), it.file_type()?))).map_err(|it| unreadable(&place, it))?;
            let name = path.strip_prefix(folder)?.to_string_lossy().into_owned();
            if name.split('/').any(|part| part.starts_with('.')) {
                continue;
            } else if kind.is_dir() {
                pending.push(path);
                continue;
            } else if !name.ends_with(".md") || name == "README.md" {
                continue;
            }
            let unknown = || {
                unusable(format!("{} is not a prompt of Assay's; `assay prompts export` writes them", path.display()))
            };
            let (_, built_in) = BUILT_IN.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
            if !(1..=LONGEST).contains(&fs::metadata(&path).map_err(|error| unreadable(&path, error))?.len()) {
                return Err(unusable(format!("{} must hold from 1 to {LONGEST} bytes", path.display())));
            }
            let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
            prompts.extend((text != *built_in).then_some((name, text)));
            found += 1;
        }
    }
    if found == 0 {
        return Err(unusable(format!("{} holds no prompt; `assay prompts export` writes them", folder.display())));
    }
    Ok(prompts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_prompts_are_read_and_none_is_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        assert!(read(folder).unwrap_err().to_string().contains("holds no prompt"));
        export(folder).unwrap();
        fs::write(folder.join("planning/plan.md"), "Plan well.").unwrap();
        assert_eq!(read(folder).unwrap(), Prompts::from([("planning/plan.md".into(), "Plan well.".into())]));
        assert!(export(folder).unwrap_err().to_string().contains("would be replaced"));
        fs::write(folder.join("planning/plna.md"), "Plan well.").unwrap();
        assert!(read(folder).unwrap_err().to_string().contains("plna.md is not a prompt"));
    }

    #[test]
    fn no_prompt_is_part_of_another_so_each_can_be_replaced_alone() {
        for (name, text) in BUILT_IN {
            assert_eq!(BUILT_IN.iter().filter(|(_, other)| other.contains(text)).count(), 1, "{name}");
        }
    }
}
