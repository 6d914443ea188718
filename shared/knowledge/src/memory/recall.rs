//! Choosing the memories that bear on a run or a question.

use anyhow::Result;
use assay_contracts::MemoryId;
use assay_contracts::memory::{ColumnCorrection, Importance, MemoryKind, MemoryScope, Recalled, layout_of};
use assay_contracts::spec::RunOptions;
use assay_db::entities::memory::{Column, Entity};
use assay_sources::{Dialect, mentions, terms};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{Held, Memories, Shelf, place};
use crate::search::{self, Vector};

const MOST_RECALLED: usize = 10;
/// As much as a word that few memories share.
const NAMES_A_COLUMN: f64 = 0.5;

pub struct Topic<'a> {
    pub words: &'a str,
    pub vector: Option<Vector>,
    /// A definition that names one of them bears on the topic.
    pub columns: &'a [String],
    /// A query bears on it only if it reads one of them.
    pub tables: &'a [String],
}

impl Held {
    /// Whether a language model could be told it. A correction is only ever offered to a person.
    pub fn can_be_told(&self, tables: &[String]) -> bool {
        let reads_one = |sql: &String| tables.iter().any(|table| mentions(sql, Dialect::Sqlite, table));
        !self.memory.faded
            && self.memory.kind != MemoryKind::Correction
            && self.memory.sql.as_ref().is_none_or(reads_one)
    }
}

impl Shelf {
    /// The corrections to tables with these columns: those that the options have made, and those that they could.
    pub fn corrections(&self, columns: &[String], options: &RunOptions) -> (Vec<MemoryId>, Vec<Recalled>) {
        let (layout, given) = (Some(layout_of(columns)), ColumnCorrection::all_in(options));
        let mut theirs =
            Vec::from_iter(self.held.iter().filter(|held| !held.memory.faded && held.content.layout == layout));
        // A person's own wins over the team's.
        theirs.sort_by_key(|held| held.memory.scope == MemoryScope::Team);
        let (mut made, mut offers, mut taken) = (Vec::new(), Vec::new(), options.clone());
        for Held { memory, .. } in theirs {
            let Some(old) = &memory.correction else { continue };
            let Some(column) = columns.iter().find(|column| old.is_about(column)) else { continue };
            let correction = ColumnCorrection { column: column.clone(), ..old.clone() };
            if given.iter().any(|given| given.means(&correction)) {
                made.push(memory.id.clone());
            } else if correction.fits(&taken) {
                correction.apply_to(&mut taken);
                offers.push(Recalled { correction: Some(correction), ..memory.clone().into() });
            }
        }
        offers.sort_by_key(Recalled::words);
        (made, offers)
    }
}

impl Memories<'_> {
    /// The likeliest to matter first.
    pub fn choose(&self, shelf: &Shelf, topic: &Topic<'_>) -> Vec<Recalled> {
        let candidates = Vec::from_iter(shelf.held.iter().filter(|held| held.can_be_told(topic.tables)));
        let texts = Vec::from_iter(candidates.iter().map(|held| held.memory.text.clone()));
        let mut ranked = Vec::new();
        for (Held { memory, vector, .. }, by_words) in candidates.into_iter().zip(search::by_words(topic.words, &texts))
        {
            let similarity = vector.as_ref().zip(topic.vector.as_ref()).and_then(|(own, asked)| own.similarity(asked));
            let by_meaning = similarity.filter(|cosine| *cosine >= self.settings.least_similarity).unwrap_or(0.0);
            let own = terms(&memory.text);
            let names_one = topic.columns.iter().any(|column| search::names(&own, column));
            let is_always = memory.importance == Importance::Pinned && memory.kind == MemoryKind::Definition;
            let relevance = by_words + by_meaning + if names_one || is_always { NAMES_A_COLUMN } else { 0.0 };
            // Strength settles close calls, and never makes up for saying nothing of the topic.
            ranked.extend((relevance > 0.0).then(|| (is_always, relevance * memory.strength.powf(0.25), memory)));
        }
        ranked.sort_by(|one, other| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
        ranked.into_iter().take(MOST_RECALLED).map(|(.., memory)| memory.clone().into()).collect()
    }

    pub async fn mark_used(&self, ids: &[MemoryId]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let rows = Entity::update_many()
            .filter(self.within_reach())
            .filter(Column::Id.is_in(ids.iter().map(MemoryId::as_str)));
        let used =
            rows.col_expr(Column::UsedAt, Expr::value(self.now)).col_expr(Column::Uses, Expr::col(Column::Uses).add(1));
        used.exec(&**self.database).await?;
        Ok(())
    }

    /// It is not stored if the memory has changed since it was read.
    pub async fn keep_vector(&self, held: &mut Held, vector: Vector) -> Result<()> {
        let sealed = held.key.seal(&place(&held.row, "vector"), &serde_json::to_string(&vector)?)?;
        let row = Entity::update_many().filter(self.within_reach()).filter(Column::Id.eq(&held.row.id));
        let unchanged = row.filter(Column::Sealed.eq(&held.row.sealed));
        unchanged.col_expr(Column::SealedVector, Expr::value(sealed)).exec(&**self.database).await?;
        held.vector = Some(vector);
        Ok(())
    }
}
