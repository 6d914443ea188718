//! `eval`: runs a golden set, and says whether a model or a change of prompts is good enough.

use std::cell::Cell;
use std::num::NonZero;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use assay_agent::Workbench;
use assay_contracts::api::NO_MODEL;
use assay_contracts::envelope::Context;
use assay_contracts::spec::{Privacy, RunOptions};
use assay_contracts::stage::Stage;
use assay_contracts::{Digest, RunId, TenantId};
use assay_evaluation::{Case, Evaluation, Launcher, Suite, Trial, Verdict, built_in};
use rustix::fs::Access;
use serde_json::json;

use super::login_name;
use crate::args::EvalArgs;
use crate::backends::Backends;
use crate::failure::{Interrupted, unusable};
use crate::home::Home;
use crate::services::Service;
use crate::settings::{self, Settings};
use crate::terminal::{self, scores};
use crate::{prompts, session, setup};

/// Each case runs a broker and several Python jobs.
const MOST_JOBS_BY_DEFAULT: usize = 4;

pub async fn run(settings: &Settings, args: EvalArgs) -> Result<()> {
    if let Some(folder) = &args.export {
        built_in::export(folder).map_err(refusal)?;
        let words = format!("Wrote the built-in cases. Change them, then: assay eval {}", folder.display());
        return terminal::report(settings.json, &json!({"folder": folder}), words);
    }
    let evaluation = Box::pin(evaluate(settings, &args)).await.map_err(|error| match error.is::<Interrupted>() {
        true => error.context("Stopped. No scores were saved."),
        false => error,
    })?;
    if settings.json {
        terminal::print_json(&evaluation)?;
    } else {
        scores::print(&evaluation, args.baseline.is_some())?;
    }
    if let Some(file) = &args.save {
        let is_baseline = args.baseline.as_ref().is_some_and(|old| old.canonicalize().ok() == file.canonicalize().ok());
        if is_baseline && evaluation.verdict != Verdict::Passed {
            terminal::warning(format_args!("{} is left as it was: only a pass replaces its baseline", file.display()));
        } else {
            evaluation.save(file)?;
            terminal::note(format_args!("Saved the scores to {}.", file.display()));
        }
    }
    if evaluation.verdict != Verdict::Passed {
        bail!(scores::shortfall(&evaluation));
    }
    Ok(())
}

async fn evaluate(settings: &Settings, args: &EvalArgs) -> Result<Evaluation> {
    let model = settings.model.clone().filter(|model| model != NO_MODEL);
    check(settings, args, model.as_deref())?;
    let changed_prompts = args.prompts.as_deref().map(prompts::read).transpose()?.unwrap_or_default();
    let scratch = Home::open(&settings.home)?.scratch()?;
    let cases = cases(args, scratch.path())?;
    let baseline = args.baseline.as_deref().map(Evaluation::read).transpose().map_err(refusal)?;
    baseline.iter().try_for_each(|baseline| assay_evaluation::check_comparable(&cases, baseline)).map_err(refusal)?;

    // Here, so that a first installation is seen, and timed as part of no case.
    setup::NATS.ensure()?;
    setup::weakness(&setup::sandbox(settings.sandbox)?.1).iter().for_each(terminal::warning);
    let launcher = Launcher {
        program: std::env::current_exe()?,
        scratch: scratch.path().to_owned(),
        cache: assay_sandbox_pool::cache_folder(),
        model,
        prompts: args.prompts.as_ref().map(std::path::absolute).transpose()?,
        key_variables: settings.gateway.providers.values().filter_map(|it| it.key_variable.clone()).collect(),
    };
    settings::find_file(&settings.home).map_or(Ok(()), |file| launcher.share_settings(&file))?;

    let (start, started_at) = (Instant::now(), chrono::Local::now());
    let mut evaluation = run_suite(args, &cases, &launcher).await?;
    evaluation.prompts = changed_prompts.into_iter().map(|(name, text)| (name, Digest::of(text))).collect();
    if let Some(judge) = &args.judge {
        match ask_judge(settings, &mut evaluation, judge, args.max_cost).await {
            // The measured scores are paid for, and stand without it.
            Err(error) if !error.is::<Interrupted>() => evaluation.notes.push(format!("The judge failed: {error:#}")),
            outcome => outcome?,
        }
    }
    evaluation.seconds = start.elapsed().as_secs_f64();
    baseline.iter().for_each(|baseline| assay_evaluation::compare(&mut evaluation, baseline));
    let name = format!("eval-{}-{:.4}", started_at.format("%Y%m%d-%H%M"), RunId::random().as_str());
    assay_evaluation::keep_failures(&mut evaluation, &args.out.join(name));
    Ok(evaluation)
}

/// What would otherwise fail only after money was spent.
fn check(settings: &Settings, args: &EvalArgs, model: Option<&str>) -> Result<()> {
    if args.prompts.is_some() && model.is_none() {
        return Err(unusable("only a language model reads prompts; name one with --model, or drop --prompts"));
    }
    if let Some(model) = model {
        // The default level may be looser than a tenant allows; each case is checked at its own.
        let options = RunOptions { max_cost_usd: args.max_cost, privacy: Privacy::Schema, ..RunOptions::default() };
        settings.gateway.check_run(&TenantId::local(), &login_name(), model, &options).map_err(refusal)?;
    }
    if let Some(judge) = &args.judge {
        settings.gateway.resolve(judge, args.max_cost).map_err(|error| refusal(error.context("--judge")))?;
    }
    if let Some(file) = &args.save {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if file.is_dir() || !folder.is_dir() || rustix::fs::access(folder, Access::WRITE_OK).is_err() {
            return Err(unusable(format!("cannot save to {}; name a file in a folder of yours", file.display())));
        }
    }
    Ok(())
}

fn cases(args: &EvalArgs, scratch: &Path) -> Result<Vec<Case>> {
    let generated = scratch.join("cases");
    if args.cases.is_none() {
        built_in::export(&generated)?;
    }
    let all = assay_evaluation::load(args.cases.as_ref().unwrap_or(&generated)).map_err(refusal)?;
    assay_evaluation::choose(all, &args.case, args.short).map_err(refusal)
}

async fn run_suite(args: &EvalArgs, cases: &[Case], launcher: &Launcher) -> Result<Evaluation> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let jobs = args.jobs.map_or(cores.min(MOST_JOBS_BY_DEFAULT), |jobs| jobs as usize);
    terminal::note(scores::opening(cases.len(), args.repeat, launcher.model.as_deref(), args.max_cost));
    let ended = Cell::new(0);
    let progress = |case: &Case, trial: &Trial, total| {
        ended.set(ended.get() + 1);
        let outcome = if trial.has_failed() { "failed" } else { "passed" };
        terminal::note(format_args!("[{}/{total}] {} {outcome}", ended.get(), case.name));
    };
    let suite = Suite { cases, launcher, repeat: args.repeat, jobs, max_cost: args.max_cost, progress: &progress };
    session::unless_interrupted(suite.run()).await
}

/// Through a gateway of its own, which keeps it within the cap and masks what it is sent.
async fn ask_judge(settings: &Settings, evaluation: &mut Evaluation, model: &str, max_cost: Option<f64>) -> Result<()> {
    terminal::note(format_args!("Asking {model} to judge the reports."));
    let backends = Backends::throwaway(settings)?;
    let artifacts = backends.store().await?.tenant(&TenantId::local());
    let context = Context::outside_stage(TenantId::local(), RunId::random());
    session::privately(settings, &backends, &[Service::LlmGateway], async |bus, _| {
        let bench = Workbench::new(bus.clone(), artifacts, context, Stage::Interpret, 1);
        assay_evaluation::judge(evaluation, &bench, model, max_cost).await
    })
    .await
}

fn refusal(error: anyhow::Error) -> anyhow::Error {
    unusable(format!("{error:#}"))
}
