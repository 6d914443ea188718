//! `fork`.

use std::fs;

use anyhow::Result;
use assay_client::corrected;
use assay_contracts::api::NO_MODEL;
use assay_contracts::fork::{Ancestor, Edit};
use assay_contracts::request::Reuse;
use assay_contracts::spec::{RunOptions, RunSpec};
use serde_json::json;

use super::analyse::{Job, Offers};
use super::inspect;
use crate::args::ForkArgs;
use crate::failure::unusable;
use crate::input::Input;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, args: ForkArgs) -> Result<()> {
    let (parent, before) = session::with(settings, Needs::Desk, async |session| {
        let parent = inspect::find(session.client(), &args.run).await?;
        let spec: RunSpec = session.client().document(&parent.spec).await?;
        Ok((parent, spec.as_asked()))
    })
    .await?;
    let goal = args.goal.unwrap_or_else(|| before.goal.clone());
    let given = args.choices.options();
    let is_new = goal != before.goal || given.target.is_some() && given.target != before.options.target;
    let mut options =
        args.choices.over(&corrected(&before.options, &json!(given), Some(&json!(RunOptions::default())), is_new)?);

    if args.remembered {
        options =
            session::with(settings, Needs::Desk, async |it| it.client().take_offers(&parent, options).await).await?;
    }
    let parent = parent.id;

    let mut edits = before.edits.clone();
    for (step, file) in args.code {
        edits.retain(|edit| edit.step != step);
        if let Some(file) = file {
            let code = fs::read_to_string(&file);
            let code = code.map_err(|error| unusable(format!("cannot read {}: {}", file.display(), error.kind())))?;
            edits.push(Edit { step, code });
        }
    }
    // A default in the settings must not send a run's data to a provider that it never used.
    let model = match &settings.model {
        _ if args.no_model => None,
        None if args.with_model => return Err(unusable("--with-model needs a model: set --model or ASSAY_MODEL")),
        named if args.with_model => named.clone(),
        Some(named) if before.model.as_ref() != Some(named) => {
            terminal::note(format_args!("The fork keeps the run's choice of model; --with-model uses {named}."));
            before.model.clone()
        }
        _ => before.model.clone(),
    };
    // On a server, no model at all would mean the server's default.
    let model = model.or_else(|| settings.server.as_ref().map(|_| NO_MODEL.to_owned()));
    let job = Job {
        files: if args.file.is_empty() { Vec::new() } else { Input::open_all(&args.file)? },
        stored: before.files(),
        goal: &goal,
        options,
        model,
        supersedes: Some(Ancestor::new(parent)),
        edits,
        prompts: before.prompts.clone(),
        reuse: Reuse::Always,
        stop_after: None,
    };
    job.run_to_report(settings, args.out, args.yes, Offers::Leave).await
}
