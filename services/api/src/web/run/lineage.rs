//! What was made from what. A run has hundreds of artifacts, so only its landmarks are drawn, joined wherever the
//! recorded lineage leads from one to another.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::outputs::Built;
use assay_contracts::stage::Stage;
use assay_contracts::{Digest, RunId};

use super::artifact::{self, Reference};
use super::graph::{self, Drawing, NODE_HEIGHT, NODE_WIDTH, Parents};
use super::{Heading, Opened, stages};
use crate::web::{Frame, Ids, Page, Visitor, render, words};

const LONGEST_NAME: usize = 17;

#[derive(Template)]
#[template(path = "web/run/lineage.html")]
struct LineagePage {
    frame: Frame,
    run: Heading,
    drawing: Drawing,
    node_size: (i32, i32),
    /// From top to bottom.
    nodes: Vec<Node>,
    all: Vec<Reference>,
}

struct Node {
    landmark: Landmark,
    /// What fits in its box.
    short_name: String,
    corner: (i32, i32),
    made_from: Vec<String>,
}

#[derive(Clone)]
struct Landmark {
    digest: Digest,
    name: String,
    about: String,
    /// `given` by a person, `made` on the way, a `stage`'s output, or a gate's `feedback`.
    class: &'static str,
}

async fn landmarks(opened: &Opened, lineage: &[LineageEntry]) -> Page<Vec<Landmark>> {
    let mut found: Vec<Landmark> = Vec::new();
    let mut add = |digest: &Digest, name: &str, about: &str, class| {
        if found.iter().all(|known| known.digest != *digest) && lineage.iter().any(|entry| entry.digest == *digest) {
            found.push(Landmark { digest: digest.clone(), name: name.to_owned(), about: about.to_owned(), class });
        }
    };
    opened.spec.files().iter().for_each(|file| add(&file.dataset, &file.name, "uploaded", "given"));
    add(&opened.view.spec, "Goal and options", "asked for", "given");
    for (stage, output) in &opened.view.outputs {
        let (name, about) = match stage {
            Stage::Profile => ("Profile", "what the file holds"),
            Stage::Plan => ("Plan", "how to answer"),
            Stage::Clean => ("Cleaning record", "tables and repairs"),
            Stage::Explore => ("Findings", "tested patterns"),
            Stage::Model => ("Model's results", "choice and scores"),
            Stage::Interpret => ("Draft report", "to be signed"),
            Stage::Publish => ("Published report", "signed"),
        };
        add(output, name, about, "stage");
    }
    if let Some(Cleaned { split, recipe, tables, .. }) = opened.output().await? {
        add(&split.assignment, "Split", "which rows to hold back", "made");
        add(&recipe.code, "Cleaning recipe", "code", "made");
        add(&tables.train, "Training rows", &words::counted(split.train_rows, "row"), "made");
        if split.holdout_rows > 0 {
            add(&tables.holdout_inputs, "Held-back rows", &words::counted(split.holdout_rows, "row"), "made");
        }
        add(&tables.labelled, "Labelled rows", "training and held-back", "made");
        add(&tables.export, "Cleaned table", "every row", "made");
    }
    if let Some(model) = opened.output().await?.and_then(Built::predictor) {
        add(&model.saved_model, "Saved model", "refitted, for new rows", "made");
    }
    for entry in lineage.iter().filter(|entry| entry.kind == ArtifactKind::Document) {
        match entry.label.as_str() {
            "answer" => add(&entry.digest, "Answer", "to a question", "given"),
            "feedback" => match opened.document::<Feedback>(&entry.digest).await?.kind {
                FeedbackKind::ChangesRequested => add(&entry.digest, "Note", "asking for changes", "given"),
                kind => add(&entry.digest, &words::capital(stages::reason(kind)), "sent the run back", "feedback"),
            },
            _ => {}
        }
    }
    Ok(found)
}

/// For each landmark, the nearest landmarks that it derives from.
fn between(landmarks: &[Landmark], lineage: &[LineageEntry]) -> Parents {
    let positions = BTreeMap::from_iter(landmarks.iter().map(|landmark| &landmark.digest).zip(0..));
    let parents = BTreeMap::from_iter(lineage.iter().map(|entry| (&entry.digest, &entry.parents)));
    let nearest = |landmark: &Landmark| {
        // What a person gave is drawn as a start, though it is recorded after what they were looking at.
        let mut pending = Vec::from_iter((landmark.class != "given").then_some(&landmark.digest));
        let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::new());
        while let Some(digest) = pending.pop() {
            for parent in
                parents.get(digest).copied().into_iter().flatten().filter(|parent| seen.insert((*parent).clone()))
            {
                match positions.get(parent) {
                    Some(position) => found.extend([*position]),
                    None => pending.push(parent),
                }
            }
        }
        found
    };
    landmarks.iter().map(nearest).collect()
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let (mut frame, run) = opened.top("Lineage", "Lineage").await?;
    frame.is_refreshing = opened.is_running();
    let lineage = opened.visitor.caller.client().lineage(&id).await?;
    let landmarks = landmarks(&opened, &lineage).await?;
    let parents = graph::simplified(&between(&landmarks, &lineage));
    let drawing = graph::draw(&parents);
    let node = |(position, landmark): (usize, &Landmark)| Node {
        landmark: landmark.clone(),
        short_name: words::clipped(&landmark.name, LONGEST_NAME),
        corner: drawing.corners[position],
        made_from: parents[position].iter().map(|parent| landmarks[*parent].name.clone()).collect(),
    };
    let mut nodes = Vec::from_iter(landmarks.iter().enumerate().map(node));
    nodes.sort_by_key(|node| (node.corner.1, node.corner.0));
    let all = artifact::references(&id, &lineage);
    render(&LineagePage { frame, run, drawing, node_size: (NODE_WIDTH, NODE_HEIGHT), nodes, all })
}
