//! Recalling memories, by meaning where the gateway has an embedding model, and always by their words.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_bus::Bus;
use assay_contracts::CallId;
use assay_contracts::envelope::Context;
use assay_contracts::library::{Asker, Recollection};
use assay_contracts::llm::{Embedded, EmbeddingRequest};
use assay_contracts::memory::{ColumnCorrection, Recalled};
use assay_contracts::record::Usage;
use assay_contracts::spec::RunOptions;
use assay_db::Sealer;
use assay_knowledge::memory::{Memories, Shelf, Topic};
use assay_knowledge::search::Vector;

/// Keeps a provider's reply under the gateway's limit.
const TEXTS_IN_A_REQUEST: usize = 32;
/// Any further memories are embedded by later lookups, and found by their words meanwhile.
const MOST_REQUESTS: usize = 4;

pub struct Recall<'a> {
    pub bus: &'a Bus,
    pub artifacts: &'a Artifacts,
    pub context: &'a Context,
    pub asker: &'a Asker,
    pub memories: &'a Memories<'a>,
    pub usage: &'a mut Usage,
}

impl Recall<'_> {
    pub async fn for_run(
        &mut self,
        goal: &str,
        columns: &[String],
        target: Option<String>,
        given: &[ColumnCorrection],
    ) -> Result<Recollection> {
        let (mut shelf, mut options) = (self.shelf().await?, RunOptions::default());
        given.iter().for_each(|correction| correction.apply_to(&mut options));
        let (made, offers) = shelf.corrections(columns, &RunOptions { target, ..options });
        // An offer that is never taken fades.
        self.memories.mark_used(&made).await?;
        let memories = self.choose(&mut shelf, Topic { words: goal, vector: None, columns, tables: &[] }).await?;
        Ok(Recollection { memories, offers, is_incomplete: shelf.unreadable > 0 })
    }

    pub async fn for_question(&mut self, words: &str, tables: &[String]) -> Result<Recollection> {
        let mut shelf = self.shelf().await?;
        let memories = self.choose(&mut shelf, Topic { words, vector: None, columns: &[], tables }).await?;
        Ok(Recollection { memories, offers: Vec::new(), is_incomplete: shelf.unreadable > 0 })
    }

    async fn shelf(&self) -> Result<Shelf> {
        let shelf = self.memories.shelf(&**self.memories.database).await?;
        if shelf.unreadable > 0 {
            tracing::warn!(count = shelf.unreadable, "memories cannot be decrypted; check ASSAY_SECRET_KEY");
        }
        Ok(shelf)
    }

    async fn choose(&mut self, shelf: &mut Shelf, mut topic: Topic<'_>) -> Result<Vec<Recalled>> {
        let mut candidates = Vec::from_iter(shelf.held.iter_mut().filter(|held| held.can_be_told(topic.tables)));
        if self.asker.model.is_none() || candidates.is_empty() {
            return Ok(Vec::new());
        }
        topic.vector = self.embed(&[topic.words]).await?.pop();
        if let Some(Vector { space, .. }) = &topic.vector {
            candidates.retain(|held| held.vector.as_ref().is_none_or(|own| own.space != *space));
            for batch in candidates.chunks_mut(TEXTS_IN_A_REQUEST).take(MOST_REQUESTS) {
                let vectors = self.embed(&Vec::from_iter(batch.iter().map(|held| held.memory.text.as_str()))).await?;
                for (held, vector) in batch.iter_mut().zip(vectors) {
                    self.memories.keep_vector(held, vector).await?;
                }
            }
        }
        let chosen = self.memories.choose(shelf, &topic);
        self.memories.mark_used(&Vec::from_iter(chosen.iter().map(|memory| memory.id.clone()))).await?;
        Ok(chosen)
    }

    /// Empty if the gateway has no embedding model for the asker, or that did not answer.
    async fn embed(&mut self, texts: &[&str]) -> Result<Vec<Vector>> {
        let key = Sealer::new_key()?;
        let sealer = Sealer::from_keys(&key)?;
        let texts = self.artifacts.put(sealer.seal(&[], &serde_json::to_string(texts)?)?).await?;
        let request = EmbeddingRequest { texts, key, asker: self.asker.clone() };
        let result = self.bus.call(self.context, &CallId::random(), request).await?;
        *self.usage += Usage { llm_calls: result.requests, executions: 0, cost_usd: result.cost_usd };
        let Some(Embedded { space, vectors }) = result.embedded else { return Ok(Vec::new()) };
        let vectors: Vec<Vec<f32>> =
            serde_json::from_str(&sealer.open(&[], &self.artifacts.get_text(&vectors).await?)?)?;
        Ok(vectors.iter().map(|values| Vector::new(&space, values)).collect())
    }
}
