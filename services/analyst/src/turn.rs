//! One turn, from what was asked to its answer.

use assay_agent::StageError;
use assay_contracts::answer::TurnAnswer;
use assay_contracts::conversation::{Activity, Utterance};
use assay_contracts::wording::has_word;
use assay_sources::Index;

use crate::data::{Data, Effort};
use crate::inquiry;
use crate::result::Computed;
use crate::work::{Outcome, Work};

const NO_TABLE: &str = "The query reads no table, so its result says nothing about the data.";

pub async fn answer(work: &Work<'_>) -> Outcome<TurnAnswer> {
    work.is_now(Activity::Reading).await?;
    let data = Data::open(work).await?;
    match (&work.spec.asked, &work.spec.model) {
        (Utterance::Sql(sql), _) => run_as_given(work, &data, sql).await,
        (Utterance::Question(question), Some(model)) => inquiry::answer(work, &data, question, model).await,
        (Utterance::Question(_), None) => Err(StageError::BadInput("the question needs a language model".to_owned())),
    }
}

/// A person's own SQL. The schema is read only if a join could have multiplied what the query adds up.
async fn run_as_given(work: &Work<'_>, data: &Data<'_>, sql: &str) -> Outcome<TurnAnswer> {
    work.is_now(Activity::Computing).await?;
    let rows = match data.query(sql, &work.limits()).await? {
        Ok(rows) => rows,
        Err(error) => return Err(StageError::BadInput(format!("{error}{}", data.table_names()))),
    };
    let mut computed = Computed::of_sql(sql, rows);
    if has_word(sql, "join") && ["sum", "avg", "total"].iter().any(|word| has_word(sql, word)) {
        let catalogue = data.catalogue(Effort::Brief).await?;
        let found = data.probe(Index::new(&catalogue).join_probes(sql)).await?;
        computed.caveats.extend(found.into_iter().map(|found| found.for_reader));
    }
    if inquiry::reads_no_table(sql, data.dialect()) {
        computed.caveats.push(NO_TABLE.to_owned());
    }
    computed.into_answer(work, data, None).await
}
