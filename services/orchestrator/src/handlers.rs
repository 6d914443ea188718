//! Clients' commands and other services' signals.

use anyhow::Result;
use assay_bus::{Delivery, Handler};
use assay_contracts::control::{Command, CommandReply, RunStatus, RunView, Signal, SignalReply};
use assay_contracts::envelope::{Context, Envelope};

use crate::machine::Event;
use crate::{Orchestrator, events, lineage};

impl Handler<Command> for Orchestrator {
    async fn handle(&self, delivery: &Delivery<Command>) -> Result<Option<CommandReply>> {
        let Envelope { context, payload: command, .. } = &delivery.envelope;
        let mut reply = self.obey(context, command).await?;
        match &mut reply {
            Some(CommandReply::Run { run }) => self.mark_retracted(std::slice::from_mut(run)).await?,
            Some(CommandReply::Runs { runs }) => self.mark_retracted(runs).await?,
            _ => {}
        }
        Ok(reply)
    }
}

impl Orchestrator {
    /// A run that has ended never changes, so this is kept beside its publication.
    async fn mark_retracted(&self, runs: &mut [RunView]) -> Result<()> {
        let published = runs.iter().filter(|run| run.status == RunStatus::Published).map(|run| run.id.clone());
        let published: Vec<_> = published.collect();
        let mut retractions = assay_db::oversight::retractions(&*self.database, published).await?;
        runs.iter_mut().for_each(|run| run.retraction = retractions.remove(&run.id));
        Ok(())
    }

    async fn obey(&self, context: &Context, command: &Command) -> Result<Option<CommandReply>> {
        let found = match command {
            Command::List { prefix, before, limit } => {
                return Ok(Some(CommandReply::Runs {
                    runs: self.list(&context.tenant, prefix.as_deref(), before.as_ref(), *limit).await?,
                }));
            }
            Command::Submit(submission) => return self.submit(context, submission).await.map(Some),
            _ => self.find(&context.tenant, &context.run).await?,
        };
        let Some(run) = found else { return self.absence(&context.tenant, &context.run).await.map(Some) };
        let run = match command {
            Command::Lineage { after } => {
                return Ok(Some(CommandReply::Lineage {
                    entries: lineage::page(&self.database, &context.run, after.as_ref()).await?,
                }));
            }
            Command::Events { after } => {
                return Ok(Some(CommandReply::Events {
                    events: events::page(&self.database, &context.run, *after).await?,
                }));
            }
            Command::Resume => self.apply(run, &Event::Resume).await?,
            Command::Cancel => self.apply(run, &Event::Cancel).await?,
            Command::Get | Command::Submit(_) | Command::List { .. } => run,
        };
        run.reply().map(Some)
    }
}

impl Handler<Signal> for Orchestrator {
    async fn handle(&self, delivery: &Delivery<Signal>) -> Result<Option<SignalReply>> {
        let Envelope { context, payload: signal, .. } = &delivery.envelope;
        let is_open = match self.find(&context.tenant, &context.run).await? {
            Some(run) => self.apply(run, &Event::Signal(signal.clone())).await?.state.awaits(signal),
            None => false,
        };
        Ok(Some(if is_open { SignalReply::Accepted } else { SignalReply::Superseded }))
    }
}
