//! What the SOURCE of `assay ask` names.

use std::path::Path;

use anyhow::{Context, Result};
use assay_client::Refusal;
use assay_contracts::conversation::{Conversation, ConversationSpec, ID_PREFIX, NewConversation, Subject, TurnSpec};
use assay_contracts::reading::ReadOptions;
use assay_contracts::result::RESULT_FILE;
use assay_contracts::spec::NamedDataset;
use assay_contracts::{RunId, SourceName, TenantId};
use assay_sources::Source;

use crate::args::AskArgs;
use crate::backends::Backends;
use crate::commands::follow::login_name;
use crate::commands::inspect;
use crate::failure::unusable;
use crate::input::Input;
use crate::session::{self, Needs, Session};
use crate::settings::Settings;

/// How far back an interrupted conversation is looked for.
const RECENT: u32 = 20;

pub enum Target {
    Files(Vec<Input>),
    /// A URL, or the path of a SQLite file.
    Address(String),
    Registered(SourceName),
    /// The start of its id.
    Run(String),
    Conversation(Box<Conversation>),
}

impl Target {
    pub async fn find(settings: &Settings, args: &AskArgs) -> Result<Self> {
        let target = Self::named(settings, args).await?;
        if !matches!(target, Self::Files(_))
            && (!args.with.is_empty() || args.reading.options() != ReadOptions::default())
        {
            return Err(unusable(
                "--with, and the flags that say how a file is read, are only for a new conversation about files",
            ));
        }
        if let Self::Conversation(conversation) = &target
            && args.privacy.is_some_and(|wanted| wanted < conversation.privacy)
        {
            return Err(unusable("this conversation began under a looser --privacy; start a new one"));
        }
        Ok(target)
    }

    async fn named(settings: &Settings, args: &AskArgs) -> Result<Self> {
        let (path, text) = (&args.source, args.source.to_string_lossy());
        // A pipe can be read only once, so it is not sniffed.
        if (path.is_file() || !path.exists()) && Source::is_address(&text) {
            return match &settings.server {
                None => Ok(Self::Address(text.into_owned())),
                Some(_) => Err(unusable(
                    "a server opens no database that a request names. An admin registers it with `assay sources add`; \
                     then give its name",
                )),
            };
        }
        if path.join(RESULT_FILE).is_file() {
            return run_of(path).map(Self::Run);
        }
        if path.exists() || text == "-" || text.parse::<RunId>().is_err() {
            return Input::open_all(&[std::slice::from_ref(path), &args.with].concat()).map(Self::Files);
        }
        if text.starts_with(ID_PREFIX) {
            let find = async |session: &Session<'_>| super::find(session.client(), &text).await;
            return Ok(Self::Conversation(
                session::with(settings, Needs::Asking { python: false }, find).await?.into(),
            ));
        }
        if let (Ok(name), None) = (text.parse(), &settings.server)
            && Backends::new(settings)?.registry().await?.find(&TenantId::local(), &name).await?.is_some()
        {
            return Ok(Self::Registered(name));
        }
        Ok(Self::Run(text.into_owned()))
    }

    /// Files are read by DuckDB in the sandbox, and an interrupted turn may have been in the middle of anything.
    pub fn needs_python(&self) -> bool {
        match self {
            Self::Address(_) | Self::Registered(_) => false,
            Self::Conversation(known) => known.is_working || !matches!(known.subject, Subject::Database { .. }),
            Self::Files(_) | Self::Run(_) => true,
        }
    }

    /// The conversation to ask in: the one that was named, one that the same command left unfinished, or a new one.
    pub async fn open(&self, session: &Session<'_>, args: &AskArgs, first: Option<&TurnSpec>) -> Result<Conversation> {
        let (client, user, mut label) = (session.client(), login_name(), None);
        let subject = match self {
            Self::Conversation(conversation) => return client.conversation(&conversation.id).await,
            Self::Registered(source) => Subject::Database { source: source.clone() },
            Self::Address(address) => {
                label = Some(Source::parse(address).map_err(|error| unusable(error.to_string()))?.label());
                let registry = session.backends.registry().await?;
                Subject::Database { source: registry.remember(&TenantId::local(), address, &user).await? }
            }
            Self::Run(text) => match (inspect::find(client, text).await, text.parse()) {
                (Ok(run), _) => Subject::Run { run: run.id },
                (Err(error), _) if !matches!(error.downcast_ref(), Some(Refusal::NotFound(_))) => return Err(error),
                (Err(_), Ok(source)) if session.settings.server.is_some() => Subject::Database { source },
                (Err(_), _) if args.source.is_dir() => {
                    let table = args.source.join("cleaned.parquet");
                    return Err(unusable(format!("run {text} was made elsewhere; ask about {}", table.display())));
                }
                (Err(_), _) => return Err(unusable(format!("there is no file, run or registered database {text:?}"))),
            },
            Self::Files(inputs) => {
                let mut files = Vec::new();
                for input in inputs {
                    let name = input.short_name();
                    let uploaded = client.upload(&input.file.path, &name).await;
                    files
                        .push(NamedDataset { dataset: uploaded.with_context(|| format!("cannot copy {name}"))?, name });
                }
                Subject::Files { files }
            }
        };
        let request = NewConversation { subject, label, reading: args.reading.options(), privacy: args.privacy, user };
        if let Some(first) = first {
            let is_same = |other: &Conversation| {
                other.is_working && other.turns == 1 && other.title.as_deref() == Some(first.asked.text())
            };
            for other in client.conversations(None, RECENT).await?.into_iter().filter(is_same) {
                if client.document::<ConversationSpec>(&other.spec).await?.request == request {
                    return Ok(other);
                }
            }
        }
        client.open(&request).await
    }
}

fn run_of(folder: &Path) -> Result<String> {
    let result = std::fs::read(folder.join(RESULT_FILE)).ok();
    let result: Option<serde_json::Value> = result.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let run = result.and_then(|result| Some(result["run_id"].as_str()?.to_owned()));
    run.ok_or_else(|| unusable(format!("{} is a folder, but not a run's; name a file in it", folder.display())))
}
