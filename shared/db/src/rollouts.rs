//! Sending a share of runs to an operator's candidate prompts or model.

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::spec::{Enrolment, RunSpec};
use sea_orm::sea_query::ExprTrait;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
    Statement,
};
use serde::Serialize;

use crate::Database;
pub use crate::entities::rollout::Model as Rollout;
use crate::entities::rollout::{Column, Entity};
use crate::entities::run;

/// There is at most one.
pub async fn active(connection: &impl ConnectionTrait) -> Result<Option<Rollout>> {
    Ok(Entity::find().filter(Column::RolledBackAt.is_null()).one(connection).await?)
}

/// Returns what is in the way: the active rollout, or an earlier one of this name.
pub async fn start(database: &Database, rollout: &Rollout) -> Result<Option<Rollout>> {
    let transaction = database.write_alone("rollouts").await?;
    let obstacle = active(&transaction).await?.or(Entity::find_by_id(&rollout.name).one(&transaction).await?);
    if obstacle.is_none() {
        Entity::insert(rollout.clone().into_active_model()).exec_without_returning(&transaction).await?;
    }
    transaction.commit().await?;
    Ok(obstacle)
}

/// Changes the active rollout, if there is one.
pub async fn change(database: &Database, change: impl FnOnce(&mut Rollout)) -> Result<Option<Rollout>> {
    let transaction = database.write_alone("rollouts").await?;
    let Some(mut rollout) = active(&transaction).await? else { return Ok(None) };
    change(&mut rollout);
    rollout.clone().into_active_model().reset_all().update(&transaction).await?;
    transaction.commit().await?;
    Ok(Some(rollout))
}

/// Gives the run to the active rollout, if it falls in that one's share. A fork goes where its parent went, so that it
/// can inherit stages. `may_use` says whether the run's tenant and budget allow a model.
pub async fn enrol(
    connection: &impl ConnectionTrait,
    spec: &mut RunSpec,
    parent: Option<&RunSpec>,
    may_use: impl Fn(&str) -> bool,
) -> Result<()> {
    let Some(asked_for) = spec.model.clone().filter(|_| spec.prompts.is_empty() && spec.options.replay.is_empty())
    else {
        return Ok(());
    };
    let Some(rollout) = active(connection).await? else { return Ok(()) };
    let is_drawn = match parent {
        Some(parent) => parent.rollout.as_ref().is_some_and(|theirs| theirs.name == rollout.name),
        None => lot(&rollout.name, spec) < rollout.share,
    };
    let applies = rollout.instead_of.is_none_or(|replaced| replaced == asked_for);
    if is_drawn && applies && rollout.model.as_deref().is_none_or(may_use) {
        spec.model = rollout.model.or(spec.model.take());
        spec.prompts = serde_json::from_str(&rollout.prompts)?;
        spec.rollout = Some(Enrolment { name: rollout.name, asked_for });
    }
    Ok(())
}

/// From 0 to 1. The same request always draws the same, so it continues its run, and a larger share only adds runs.
fn lot(rollout: &str, spec: &RunSpec) -> f64 {
    let drawn = Digest::of_parts([rollout, spec.identity().as_str()]);
    f64::from(u32::from_str_radix(&drawn.as_str()[..8], 16).unwrap_or_default()) / 2f64.powi(32)
}

/// Of every tenant, oldest first: the tenant and the run. A model's runs include those with other prompts.
pub async fn runs_of(connection: &impl ConnectionTrait, edition: &str) -> Result<Vec<(String, String)>> {
    let runs = run::Entity::find()
        .filter(run::Column::Edition.eq(edition).or(run::Column::Model.eq(edition)))
        .order_by_asc(run::Column::CreatedAt);
    Ok(runs.select_only().columns([run::Column::Tenant, run::Column::Id]).into_tuple().all(connection).await?)
}

#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub edition: String,
    pub runs: i64,
    pub unfinished: i64,
    pub published: i64,
    pub retracted: i64,
    pub cost_usd: f64,
}

/// What each edition has produced, by name.
pub async fn tallies(connection: &impl ConnectionTrait) -> Result<Vec<Tally>> {
    let sql = "SELECT edition, COUNT(*), COUNT(CASE WHEN phase <> 'ended' THEN 1 END), COUNT(published.run), \
         COUNT(retracted.run), SUM(spent.usd) FROM runs \
         LEFT JOIN publications published ON published.run = runs.id \
         LEFT JOIN retractions retracted ON retracted.run = runs.id \
         LEFT JOIN (SELECT run, SUM(cost_usd) AS usd FROM ledger GROUP BY run) spent ON spent.run = runs.id \
         WHERE edition IS NOT NULL GROUP BY edition ORDER BY edition";
    let rows = connection.query_all_raw(Statement::from_string(connection.get_database_backend(), sql)).await?;
    let tally = |row: sea_orm::QueryResult| {
        let (edition, runs, unfinished, published, retracted, cost): (_, _, _, _, _, Option<f64>) =
            row.try_get_many_by_index()?;
        Ok(Tally { edition, runs, unfinished, published, retracted, cost_usd: cost.unwrap_or_default() })
    };
    rows.into_iter().map(tally).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(goal: usize, model: Option<&str>) -> RunSpec {
        let (dataset, goal) = (Digest::of("a"), goal.to_string());
        let spec = json!({"dataset": dataset, "dataset_name": "a", "goal": goal, "options": {}, "model": model});
        serde_json::from_value(spec).unwrap()
    }

    #[tokio::test]
    async fn a_rollout_takes_its_share_of_the_runs_that_ask_for_the_model_that_it_replaces() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::sqlite(&folder.path().join("test.db")).await.unwrap();
        let row = Rollout {
            name: "next".into(),
            instead_of: Some("a/old".into()),
            model: Some("a/new".into()),
            prompts: "{}".into(),
            share: 0.25,
            started_at: 0,
            rolled_back_at: None,
        };
        assert_eq!(start(&database, &row).await.unwrap(), None);
        let enrolled = async |mut spec: RunSpec, parent: Option<&RunSpec>, is_allowed: bool| {
            enrol(&*database, &mut spec, parent, |_| is_allowed).await.unwrap();
            spec
        };
        let mut drawn = Vec::new();
        for goal in 0..400 {
            drawn.extend(Some(enrolled(spec(goal, Some("a/old")), None, true).await).filter(|it| it.rollout.is_some()));
        }
        assert!((75..=125).contains(&drawn.len()), "{}", drawn.len());
        let (one, asked) = (&drawn[0], drawn[0].clone().as_asked());
        assert_eq!(
            (one.model.as_deref(), one.edition(), asked.edition()),
            (Some("a/new"), "next".into(), "a/old".into())
        );

        assert_eq!(enrolled(asked.clone(), None, false).await, asked, "the tenant may not use the candidate");
        assert_eq!(enrolled(asked.clone(), Some(&asked), true).await, asked, "a fork stays with its parent");
        for (model, edition) in [(Some("a/old"), "next"), (Some("b/other"), "b/other"), (None, "playbooks")] {
            assert_eq!(enrolled(spec(999, model), Some(one), true).await.edition(), edition);
        }
    }
}
