//! `tools`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use assay_api::routes::tools;
use assay_client::Method;
use assay_contracts::TenantId;
use assay_contracts::tool::{NewTool, Tool};

use crate::args::improving::ToolsCommand;
use crate::failure::unusable;
use crate::office::{self, Office, outcome};
use crate::services::Service;
use crate::settings::Settings;
use crate::terminal;

const MANIFEST: &str = "tool.json";
const CODE: &str = "tool.py";
const STARTER: [(&str, &str); 2] =
    [(MANIFEST, include_str!("../../../starter/tool.json")), (CODE, include_str!("../../../starter/tool.py"))];
const LARGEST_FILE: u64 = 1 << 20;
const DESCRIPTION_WIDTH: usize = 50;

pub async fn run(settings: &Settings, command: ToolsCommand, tenant: Option<&TenantId>) -> Result<()> {
    let switch = async |id: &str, is_on: bool| {
        let action = if is_on { "enable" } else { "disable" };
        office::with(settings, tenant, async |office| match office {
            Office::Server(server) => server.write(Method::POST, &["tools", id, action], &()).await,
            Office::Here(caller) => outcome(tools::set_enabled(caller, id, is_on).await),
        })
        .await
    };
    let (tool, said): (Tool, _) = match command {
        ToolsCommand::New { dir } => return start(settings, &dir),
        ToolsCommand::List { words } => return list(settings, tenant, words.as_deref()).await,
        ToolsCommand::Publish { dir } => {
            let new = read(&dir)?;
            let published = office::beside(settings, tenant, &[Service::SandboxPool], async |office| match office {
                Office::Server(server) => server.write(Method::POST, &["tools"], &new).await,
                Office::Here(caller) => outcome(tools::publish(caller, &new).await),
            });
            let id = new.manifest.id();
            (
                published.await?,
                format!("Its examples hold, and {id} is published. An admin enables it: assay tools enable {id}"),
            )
        }
        ToolsCommand::Show { tool: id } => {
            let found = office::with(settings, tenant, async |office| match office {
                Office::Server(server) => server.fetch(&["tools", &id]).await,
                Office::Here(caller) => outcome(tools::get(caller, &id).await),
            });
            let tool: Tool = found.await?;
            let text = format!("{:#}\n\n{}", serde_json::json!(tool.manifest), tool.code.trim_end());
            (tool, text)
        }
        ToolsCommand::Enable { tool: id } => (switch(&id, true).await?, format!("Agents can now find and call {id}.")),
        ToolsCommand::Disable { tool: id } => (switch(&id, false).await?, format!("Agents can no longer call {id}.")),
        ToolsCommand::Remove { tool: id } => {
            let removed = office::with(settings, tenant, async |office| match office {
                Office::Server(server) => server.delete(&["tools", &id]).await,
                Office::Here(caller) => outcome(tools::remove(caller, &id).await),
            });
            (removed.await?, format!("{id} is removed."))
        }
    };
    terminal::report(settings.json, &tool, said)
}

fn start(settings: &Settings, folder: &Path) -> Result<()> {
    let paths = STARTER.map(|(name, _)| folder.join(name));
    if let Some(path) = paths.iter().find(|path| path.exists()) {
        return Err(unusable(format!("{} would be replaced; choose another folder", path.display())));
    }
    let written = fs::create_dir_all(folder)
        .and_then(|()| STARTER.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    let folder = folder.display();
    written.with_context(|| format!("cannot write to {folder}"))?;
    terminal::report(
        settings.json,
        &paths,
        format_args!("Wrote {MANIFEST} and {CODE}. Make them your own, then: assay tools publish {folder}"),
    )
}

fn read(folder: &Path) -> Result<NewTool> {
    let problem =
        |name, why: &dyn std::fmt::Display| unusable(format!("cannot use {}: {why}", folder.join(name).display()));
    let text = |name| match fs::metadata(folder.join(name)) {
        Ok(about) if about.len() > LARGEST_FILE => Err(problem(name, &"it is over a megabyte")),
        Ok(_) => fs::read_to_string(folder.join(name)).map_err(|error| problem(name, &error.kind())),
        Err(error) => Err(problem(name, &format_args!("{}; `assay tools new DIR` writes one", error.kind()))),
    };
    let manifest = serde_json::from_str(text(MANIFEST)?.trim_start_matches('\u{feff}'));
    Ok(NewTool { manifest: manifest.map_err(|error| problem(MANIFEST, &error))?, code: text(CODE)? })
}

async fn list(settings: &Settings, tenant: Option<&TenantId>, words: Option<&str>) -> Result<()> {
    let found: Vec<Tool> = office::with(settings, tenant, async |office| match office {
        Office::Server(server) => server.search("tools", words).await,
        Office::Here(caller) => outcome(tools::list(caller, words).await),
    })
    .await?;
    if settings.json {
        return terminal::print_json(&found);
    }
    if found.is_empty() {
        return terminal::print("No tools found. `assay tools new DIR` writes one to start from.");
    }
    let row = |Tool { id, state, manifest, meter, .. }| {
        let [calls, failed, refused] = [meter.calls, meter.failures, meter.refusals].map(|count| count.to_string());
        let about = terminal::gist(&manifest.description.replace('\n', " "), DESCRIPTION_WIDTH);
        [id, terminal::word(state), calls, failed, refused, format!("{:.1}", meter.seconds), about]
    };
    terminal::print_table(
        ["Tool", "State", "Calls", "Failed", "Refused", "Seconds", "Does"],
        found.into_iter().map(row),
    )
}
