//! `run`, `demo` and `plan`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use assay_artifacts::write_atomically;
use assay_client::Refusal;
use assay_contracts::TenantId;
use assay_contracts::budget::Estimate;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::fork::{Ancestor, Edit};
use assay_contracts::plan::{Aggregate, Focus, Plan, Role, Task, Topic};
use assay_contracts::request::{NewRun, Reuse};
use assay_contracts::spec::{NamedDataset, Prompts, RunOptions, RunSpec};
use assay_contracts::stage::Stage;
use assay_contracts::wording::{counted, thousands};
use assay_db::rollouts;
use serde_json::json;

use super::ask::as_inputs;
use super::follow::{Follower, SERVED, failure_of, login_name};
use crate::args::{Analysis, RunArgs};
use crate::failure::unusable;
use crate::input::Input;
use crate::session::{self, Needs, Session};
use crate::settings::Settings;
use crate::terminal::{self, summary};
use crate::{demo_data, prompts, run_folder};

const LOCK_POLL: Duration = Duration::from_millis(200);
/// Of those that a join adds; the table of columns has them all.
const NAMED_COLUMNS: usize = 5;

pub struct Job<'a> {
    pub files: Vec<Input>,
    /// Uploaded before, and used when there are no `files`.
    pub stored: Vec<NamedDataset>,
    pub goal: &'a str,
    pub options: RunOptions,
    pub model: Option<String>,
    pub supersedes: Option<Ancestor>,
    pub edits: Vec<Edit>,
    pub prompts: Prompts,
    pub reuse: Reuse,
    pub stop_after: Option<Stage>,
}

/// What to do about remembered corrections, once the plan offers some.
#[derive(Clone, Copy, PartialEq)]
pub enum Offers {
    /// The report then has a caveat, and the summary says how to take them.
    Leave,
    Ask,
    Take,
}

pub async fn run(settings: &Settings, RunArgs { analysis, out, yes, again, remembered }: RunArgs) -> Result<()> {
    let reuse = if again { Reuse::Unfinished } else { Reuse::Always };
    // Never with --yes alone, or one command would give other results as memories come and go.
    let offers = match remembered {
        true => Offers::Take,
        false if !yes && terminal::can_ask() => Offers::Ask,
        false => Offers::Leave,
    };
    Job { reuse, ..Job::of(settings, &analysis).await? }.run_to_report(settings, out, yes, offers).await
}

pub async fn demo(settings: &Settings, out: &Path) -> Result<()> {
    run_folder::check_destination(out)?;
    let (file, mut table) = (out.join("demo-customers.csv"), Vec::new());
    demo_data::write(&mut table)?;
    let written = fs::create_dir_all(out).and_then(|()| write_atomically(&file, table.as_slice()));
    written.with_context(|| format!("cannot write to {}", out.display()))?;
    terminal::note(format_args!(
        "Generated a messy customer table. One of its columns gives the answer away; watch for it.\n\
         The same as: assay run {} --goal {:?} --yes\n",
        file.display(),
        demo_data::GOAL,
    ));
    let job = Job::new(settings, vec![Input::open(&file)?], demo_data::GOAL, RunOptions::default());
    job.run_to_report(settings, Some(out.to_owned()), true, Offers::Leave).await
}

pub async fn plan(settings: &Settings, analysis: Analysis) -> Result<()> {
    let job = Job { stop_after: Some(Stage::Plan), ..Job::of(settings, &analysis).await? };
    job.check(settings)?;
    let (plan, question) = session::with(settings, Needs::Planning, async |session| {
        let follower = Follower::new(session, PathBuf::new(), None, false);
        let run = follower.follow(job.start(session, job.reuse).await?, None).await?;
        if let Some(failure) = failure_of(session.client(), &run).await? {
            return Err(failure);
        }
        Ok((session.client().output::<Plan>(&run).await?, session.client().question(&run).await?))
    })
    .await?;

    if settings.json {
        let mut document = plan.map_or_else(|| json!({"task": null, "target": null}), |plan| json!(plan));
        document["question"] = json!(question);
        return terminal::print_json(&document);
    }
    if let Some(question) = question {
        let flag = match question.topic {
            Topic::Target => "--target",
            Topic::Task => "--task (a prediction is binary, multiclass or regression)",
            Topic::Time => "--time",
            Topic::Budget => "--max-cost, --max-tokens or --max-calls",
        };
        terminal::print(format_args!("{}Say which with {flag}.", summary::question(&question)))?;
    }
    plan.map_or(Ok(()), print_plan)
}

async fn are_taken(plan: &Plan, offers: Offers) -> Result<bool> {
    terminal::show(summary::offers(&plan.offers).trim_end());
    if offers == Offers::Take {
        terminal::note("Starting again with that, because of --remembered.\n");
        return Ok(true);
    }
    let answer = terminal::ask("Do the same now? [y/N]").await?.unwrap_or_default();
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

fn heading(plan: &Plan) -> String {
    let target = plan.target_name();
    let measure = match plan.aggregate {
        Some(Aggregate::Count) => format!("the number of {}", plan.row_noun),
        Some(Aggregate::Mean) => format!("the mean of {target:?}"),
        _ => format!("the total of {target:?}"),
    };
    match (plan.task, plan.horizon) {
        (Task::Forecast, Some(horizon)) => {
            let ahead = counted(horizon.periods.into(), &terminal::word(horizon.period));
            let each = plan.group.as_ref().map(|name| format!(", for each {name:?}")).unwrap_or_default();
            format!("Forecast {measure}, {ahead} ahead{each}.")
        }
        (Task::Segmentation, _) => {
            let count = plan.segments.map(|count| format!("{count} ")).unwrap_or_default();
            format!("Divide the {} into {count}segments.", plan.row_noun)
        }
        (Task::Explain, _) => match plan.focus {
            Some(Focus::Low) => format!("Break down {measure}, lowest first."),
            Some(Focus::Change) => format!("Break down the change in {measure}."),
            Some(Focus::High) | None => format!("Break down {measure}, highest first."),
        },
        _ => {
            let event = plan.positive.as_ref().map(|label| format!(", counting {label:?} as the event"));
            let (task, split) = (terminal::word(plan.task), terminal::word(plan.split));
            format!("Predict {target:?} ({task}{}), with a {split} split.", event.unwrap_or_default())
        }
    }
}

fn print_plan(plan: Plan) -> Result<()> {
    terminal::print("")?;
    let unanswered = plan.unanswered.as_ref().map(|text| format!("Not answered: {text}"));
    for line in [heading(&plan)].into_iter().chain(plan.assumptions.clone()).chain(unanswered) {
        terminal::print(terminal::plain(line))?;
    }
    for join in plan.joining.iter().flat_map(|joining| joining.joins.iter().rev()) {
        terminal::print(format_args!("\n{}", terminal::plain(join.action())))?;
        for line in [join.rates(), join.additions(NAMED_COLUMNS), format!("To override, change {}", join.flags)] {
            terminal::print(format_args!("  {}", terminal::plain(line)))?;
        }
    }
    let notes = plan.joining.into_iter().flat_map(|joining| joining.notes);
    for note in notes.filter(|note| !plan.caveats.iter().any(|caveat| caveat.text.contains(note))) {
        terminal::print(format_args!("\n{}", terminal::plain(note)))?;
    }
    for caveat in plan.caveats.iter().filter(|caveat| !plan.assumptions.contains(&caveat.text)) {
        terminal::print(format_args!("\nCaveat: {}", terminal::plain(&caveat.text)))?;
    }
    if let Some(Estimate { calls, tokens, cost_usd }) = plan.estimate {
        let [least, most] = tokens.map(|tokens| thousands(tokens.next_multiple_of(1000)));
        let cost = match cost_usd {
            Some([least, most]) => format!("about ${least:.2} to ${most:.2}"),
            None => "set its price in assay.toml to see the cost".to_owned(),
        };
        terminal::print(format_args!(
            "\nA run should make {} to {} requests of the language model, with {least} to {most} tokens: {cost}.",
            calls[0], calls[1]
        ))?;
    }
    terminal::print("")?;
    let row = |role: Role, name, reason: Option<String>| [name, terminal::word(role), reason.unwrap_or_default()];
    terminal::print_table(
        ["Column", "Role", "Why"],
        plan.columns.into_iter().map(|column| row(column.role, column.name, column.reason)),
    )
}

impl<'a> Job<'a> {
    fn new(settings: &Settings, files: Vec<Input>, goal: &'a str, options: RunOptions) -> Self {
        let (model, reuse) = (settings.model.clone(), Reuse::Unfinished);
        Self {
            files,
            stored: Vec::new(),
            goal,
            options,
            model,
            supersedes: None,
            edits: Vec::new(),
            prompts: Prompts::new(),
            reuse,
            stop_after: None,
        }
    }

    async fn of(settings: &Settings, analysis: &'a Analysis) -> Result<Self> {
        let prompts = prompts::for_command(settings, analysis.prompts.as_deref())?;
        let files = as_inputs(settings, &analysis.files).await?;
        Ok(Self { prompts, ..Self::new(settings, files, &analysis.goal, analysis.choices.options()) })
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        // In a deployment the gateway has the keys, and this command need not.
        if let (Some(model), true) = (&self.model, settings.is_standalone()) {
            settings
                .gateway
                .check_run(&TenantId::local(), &login_name(), model, &self.options)
                .map_err(|error| unusable(format!("{error:#}")))?;
        }
        Ok(())
    }

    pub async fn run_to_report(
        mut self,
        settings: &Settings,
        out: Option<PathBuf>,
        yes: bool,
        offers: Offers,
    ) -> Result<()> {
        self.check(settings)?;
        run_folder::check_destination(out.as_deref().unwrap_or(Path::new("assay-out/new")))?;
        session::with(settings, Needs::Everything, async |session| {
            let name = self.files.first().map_or_else(|| self.stored[0].name.clone(), Input::short_name);
            let follower_of = |run: &RunView| {
                let folder = out.clone().unwrap_or_else(|| run_folder::default_for(&name, &run.id));
                session.home.remember_folder(&run.id, &folder).map(|()| Follower::new(session, folder, None, yes))
            };
            // A published run's plan knows nothing of what has been remembered since.
            let mut run =
                self.start(session, if offers == Offers::Take { Reuse::Unfinished } else { self.reuse }).await?;
            // A run that is continued past its plan has had this question.
            if offers == Offers::Take || offers == Offers::Ask && !run.outputs.contains_key(&Stage::Clean) {
                let follower = follower_of(&run)?.until_offers();
                run = follower.follow(run, None).await?;
                let Some(plan) = session.client().output::<Plan>(&run).await?.filter(|plan| !plan.offers.is_empty())
                else {
                    return follower.conclude(&run).await;
                };
                if are_taken(&plan, offers).await? {
                    if !run.status.has_ended() {
                        session.client().cancel(&run.id).await?;
                    }
                    self.options = plan.with_offers_taken(self.options.clone());
                    run = self.start(session, self.reuse).await?;
                }
            }
            let follower = follower_of(&run)?;
            follower.conclude(&follower.follow(run, None).await?).await
        })
        .await
    }

    /// Submits the run, or finds the one to continue, and takes charge of it.
    async fn start(&self, session: &Session<'_>, reuse: Reuse) -> Result<RunView> {
        let client = session.client();
        let place = session.settings.server.clone().unwrap_or_else(|| session.home.path().display().to_string());
        let mut related = if self.files.is_empty() { self.stored.clone() } else { Vec::new() };
        for input in &self.files {
            let name = input.short_name();
            let uploaded = client.upload(&input.file.path, &name).await;
            let dataset = uploaded.with_context(|| format!("cannot copy {} to {place}", input.file.name))?;
            related.push(NamedDataset { dataset, name });
        }
        let names = related.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
        let NamedDataset { dataset, name: dataset_name } = related.remove(0);
        let mut spec = RunSpec {
            dataset,
            dataset_name,
            related,
            goal: self.goal.to_owned(),
            options: self.options.clone(),
            model: self.model.clone(),
            user: Some(login_name()),
            supersedes: self.supersedes.clone(),
            edits: self.edits.clone(),
            prompts: self.prompts.clone(),
            rollout: None,
        };
        // A server does this itself, and a bare broker's client may have no database.
        let settings = session.settings;
        if settings.is_standalone() || settings.server.is_none() && settings.database_url.is_some() {
            let (parent, asked) = (client.parent_of(&spec).await?, spec.clone());
            let may_use = |model: &str| settings.gateway.admits(&TenantId::local(), &asked, model);
            rollouts::enrol(&*session.backends.database().await?, &mut spec, parent.as_ref(), may_use).await?;
        }
        let run = client.start(&NewRun { spec, reuse, stop_after: self.stop_after }).await?;

        let RunSpec { model, rollout, supersedes, .. } = client.document(&run.spec).await?;
        let by = model.as_deref().unwrap_or("the built-in playbooks; no language model");
        let by = rollout.map_or(by.to_owned(), |rollout| format!("{by}, in the rollout {}", rollout.name));
        terminal::note(match (run.status, run.history.last()) {
            (RunStatus::Published, _) if self.supersedes.is_some() => {
                format!("Run {} has made this correction already.", run.id)
            }
            (RunStatus::Published, _) => format!("Run {} has already answered this; --again starts a new one.", run.id),
            (_, Some(last)) if last.inherited => {
                format!("Run {} reuses the work up to and including the {} stage ({by})", run.id, last.stage)
            }
            (_, Some(last)) => format!("Continuing run {} after its {} stage.", run.id, last.stage),
            (_, None) => format!("Run {} on {names} ({by})", run.id),
        });
        let mut corrections = supersedes.into_iter().flat_map(|parent| parent.corrections);
        if settings.is_standalone() && corrections.any(|correction| !correction.is_empty()) {
            terminal::note("The correction will be offered again for these columns; `assay memory` can forget it.");
        }
        if !run.status.has_ended() && !session.try_take(&run.id).await? {
            if session.home.is_served(&run.id)? {
                return Err(Refusal::Conflict(format!("run {} {SERVED}", run.id)).into());
            }
            terminal::note("Another command is running it; waiting for that one.");
            while !session.try_take(&run.id).await? {
                tokio::time::sleep(LOCK_POLL).await;
            }
        }
        Ok(run)
    }
}
