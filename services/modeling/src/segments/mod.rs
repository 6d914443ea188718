//! Finds groups of similar rows, and checks that they are stable.

mod agreement;
mod caveats;
mod choice;
mod jobs;
mod portrait;
mod rule;

use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::breakdown::Unused;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::modeling::{Input, Problem};
use assay_contracts::plan::{Plan, Role};
use assay_contracts::profile::ROW_ID;
use assay_contracts::segmentation::{Grouping, Segment, Segments};
use assay_contracts::wording::counted;
use assay_table::Frame;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::agreement::Agreement;
use self::jobs::Settled;
pub use self::jobs::assign;
use self::portrait::Attribute;
use crate::jobs::{read_table, write_table};

/// Separation takes the distance between every two rows, of the table and of each null table.
const SEARCH_ROWS: usize = 1200;
const FIT_ROWS: usize = 50_000;
const FEWEST_ROWS: usize = 16;
const ROWS_A_SEGMENT: usize = 5;
const MOST_SEGMENTS: usize = 8;

pub async fn run(attempt: &Attempt) -> Result<Segments, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let (tables, seed) = (&cleaned.tables, attempt.spec.options.seed);
    let counts = counts(cleaned.split.train_rows as usize, plan.segments)?;
    let (inputs, mut unused) = inputs(&plan, &cleaned);

    attempt.progress("comparing ways to group the rows").await;
    let train = read_table(attempt, &tables.train).await?;
    let searched = store(attempt, &train, &inputs, &sample(train.len(), SEARCH_ROWS, seed), &tables.train).await?;
    let known = store(attempt, &train, &inputs, &sample(train.len(), FIT_ROWS, seed), &tables.train).await?;
    drop(train);
    let search = jobs::search(attempt, &searched, &inputs, &counts).await?;
    unused.extend(search.unused.iter().cloned());
    let candidates: Vec<Grouping> = search.candidates.iter().map(choice::judge).collect();
    let chosen = choice::choose(&candidates).ok_or_else(|| nothing_to_group_by(&unused, plan.segments))?;
    let grouping = &candidates[chosen];
    let is_idle = |name: &&String| !grouping.columns.contains(name) && unused.iter().all(|left| left.column != **name);
    let reason = "it shows no sign of groups, and would only blur them";
    let idle = inputs.iter().map(|input| &input.name).filter(is_idle);
    unused.extend(Vec::from_iter(idle.map(|name| Unused { column: name.clone(), reason: reason.to_owned() })));

    attempt.progress("checking that the segments are stable").await;
    let held_back = read_table(attempt, &tables.holdout_inputs).await?;
    let unseen =
        store(attempt, &held_back, &inputs, &sample(held_back.len(), FIT_ROWS, seed), &tables.holdout_inputs).await?;
    let table = read_table(attempt, &tables.labelled).await?;
    let fitted_rows = sample(table.len(), FIT_ROWS, seed);
    let everyone = store(attempt, &table, &inputs, &fitted_rows, &tables.labelled).await?;
    let (saved_model, settled) = jobs::settle(attempt, &search, chosen, [&known, &unseen, &everyone]).await?;
    let labels = assign(attempt, &saved_model, &tables.labelled, settled.count).await?;
    if labels.len() != table.len() || !fitted_rows.iter().map(|row| &labels[*row]).eq(&settled.everyone) {
        return Err(StageError::Rejected("the saved segments assign rows differently once reloaded".to_owned()));
    }

    let identifier = cleaned.with_role(Role::Identifier).next().map(|column| column.name.clone());
    let (export, used) = (attempt.artifacts.file(&tables.export).await?, grouping.columns.clone());
    let stability = Agreement::mean(&settled.labels, &settled.refits, settled.count);
    let replication = settled.replica.as_ref().map(|[own, replica]| Agreement::of(own, replica, settled.count));
    let overall = (stability.overall, replication.as_ref().map(|agreement| agreement.overall));
    let (segments, membership) = blocking(move || {
        let attributes = Attribute::read_all(&table, &inputs, &used)?;
        let segments = describe(&attributes, &labels, &settled, &stability, replication.as_ref());
        let identifiers = identifier.map(|name| Frame::read_columns(&export, &[name])).transpose()?;
        let membership = membership(&table.row_ids()?, identifiers, &labels, &segments)?;
        Ok((segments, membership))
    })
    .await?;
    let parents = [&tables.export, &saved_model];
    let membership = attempt.recorder.bytes(ArtifactKind::Report, "segment of each row", membership, &parents).await?;

    let kind = if grouping.distinct { "distinct segment" } else { "convenient slice" };
    attempt.progress(counted(segments.len() as u64, kind)).await;
    let mut found = Segments {
        segments,
        candidates,
        chosen,
        stability: overall.0,
        replication: overall.1,
        unused,
        saved_model,
        membership,
        caveats: Vec::new(),
    };
    found.caveats = caveats::about(&found, &cleaned, plan.segments);
    Ok(found)
}

async fn store(
    attempt: &Attempt,
    table: &Frame,
    inputs: &[Input],
    rows: &[usize],
    parent: &Digest,
) -> Result<Digest, StageError> {
    let names = Vec::from_iter([ROW_ID].into_iter().chain(inputs.iter().map(|input| input.name.as_str())));
    write_table(attempt, "rows to segment", &table.select(&names)?.take(rows)?, parent).await
}

fn counts(rows: usize, asked: Option<u32>) -> Result<Vec<usize>, StageError> {
    let most = rows / ROWS_A_SEGMENT;
    match asked.map(|count| count as usize) {
        _ if rows < FEWEST_ROWS => Err(StageError::BadInput(format!(
            "Finding segments takes at least {FEWEST_ROWS} rows besides those held back, and this table has {rows}. \
             Give it more rows."
        ))),
        Some(count) if !(2..=most.min(SEARCH_ROWS / ROWS_A_SEGMENT)).contains(&count) => {
            Err(StageError::BadInput(format!(
                "This table cannot be divided into {}. Ask for 2 to {}, or for no particular number.",
                counted(count as u64, "segment"),
                most.min(SEARCH_ROWS / ROWS_A_SEGMENT)
            )))
        }
        Some(count) => Ok(vec![count]),
        None => Ok((2..=most.min(MOST_SEGMENTS)).collect()),
    }
}

/// Tokens stand for people, and say nothing of what they are like.
fn inputs(plan: &Plan, cleaned: &Cleaned) -> (Vec<Input>, Vec<Unused>) {
    let is_masked = |input: &Input| cleaned.recipe.masking.iter().any(|masks| masks.columns.contains_key(&input.name));
    let (masked, inputs): (Vec<_>, Vec<_>) = Problem::new(plan, cleaned, 0).inputs.into_iter().partition(is_masked);
    let unused = |input: Input| Unused { column: input.name, reason: "it holds personal data".to_owned() };
    (inputs, masked.into_iter().map(unused).collect())
}

fn nothing_to_group_by(unused: &[Unused], asked: Option<u32>) -> StageError {
    let reasons = unused.iter().take(5).map(|left| format!(" \"{}\" is not used: {}.", left.column, left.reason));
    let wanted = asked.map_or("segments".to_owned(), |count| counted(count.into(), "segment"));
    StageError::BadInput(format!(
        "The rows do not differ enough in numbers or categories to form {wanted}.{} Add such a column, or keep one \
         that was left out with --include.",
        String::from_iter(reasons)
    ))
}

/// Rising positions of at most `most` rows.
fn sample(rows: usize, most: usize, seed: u32) -> Vec<usize> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed.into());
    let mut positions = rand::seq::index::sample(&mut rng, rows, most.min(rows)).into_vec();
    positions.sort_unstable();
    positions
}

fn describe(
    attributes: &[Attribute],
    labels: &[usize],
    settled: &Settled,
    stability: &Agreement,
    replication: Option<&Agreement>,
) -> Vec<Segment> {
    let traits = portrait::traits(attributes, labels, settled.count);
    let names = portrait::names(&traits);
    let rules = rule::rules(attributes, labels, settled.count);
    let parts = names.into_iter().zip(traits).zip(rules).enumerate();
    let segments = parts.map(|(at, ((name, traits), rule))| Segment {
        name,
        rows: labels.iter().filter(|label| **label == at).count() as u64,
        traits,
        rule,
        stability: stability.each[at].unwrap_or_default(),
        replication: replication.and_then(|agreement| agreement.each[at]),
    });
    segments.collect()
}

/// `identifiers` has one column, in which a row's position is its id.
fn membership(
    ids: &[i64],
    identifiers: Option<Frame>,
    labels: &[usize],
    segments: &[Segment],
) -> assay_table::Result<Vec<u8>> {
    let mut table = match identifiers {
        Some(column) => column.take(&Vec::from_iter(ids.iter().map(|id| *id as usize)))?,
        None => Frame::new().with("row", Vec::from_iter(ids.iter().map(|id| id + 1)))?,
    };
    let [number, name] =
        ["segment", "segment_name"].map(|own| if table.has(own) { format!("{own}_") } else { own.into() });
    table = table.with(&number, Vec::from_iter(labels.iter().map(|label| *label as i64 + 1)))?;
    table = table.with(&name, Vec::from_iter(labels.iter().map(|label| segments[*label].name.as_str())))?;
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes)?;
    Ok(bytes)
}
