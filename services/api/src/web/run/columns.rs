//! How a run read and used each column, and correcting one.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::joining::Profiled;
use assay_contracts::plan::{Plan, Role};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::reading::ColumnOptions;
use assay_contracts::spec::RunOptions;
use serde_json::json;

use super::{Absence, Heading, Opened, rerun};
use crate::problem::Kind;
use crate::web::form::{self, Choice, Entries, Field, Words, settings};
use crate::web::profile::Card;
use crate::web::words::{self, Markup};
use crate::web::{Frame, Ids, Page, Posted, Visitor, goal, names, render, render_form};

const USES: Words = &[
    ("", settings::AUTOMATIC),
    ("exclude", "Leave it out"),
    ("include", "Use it anyway"),
    ("target", "Make it the outcome"),
    ("time", "Order the rows by it"),
    ("group", "Group the rows by it"),
];

#[derive(Template)]
#[template(path = "web/run/columns.html")]
struct ColumnsPage {
    frame: Frame,
    run: Heading,
    found: Result<Vec<Column>, Absence>,
    may_correct: bool,
}

#[derive(Template)]
#[template(path = "web/run/column.html")]
struct ColumnPage {
    frame: Frame,
    run: Heading,
    column: Column,
    card: Card,
    uses: Vec<Choice>,
    is_kept: bool,
    fields: Vec<Field>,
    fault: Option<String>,
}

pub struct Column {
    pub profile: ColumnProfile,
    rows: u64,
    kind: &'static str,
    /// None until there is a plan.
    role: Option<Markup>,
    reason: Option<String>,
    missing: String,
}

/// As the latest stage to have seen them left them. Empty until the file is read.
pub async fn of(opened: &Opened) -> Page<Vec<Column>> {
    let Some(profiled) = opened.output::<Profiled>().await? else { return Ok(Vec::new()) };
    let (plan, cleaned) = (opened.output::<Plan>().await?, opened.output::<Cleaned>().await?);
    let profile = match &plan {
        Some(plan) => profiled.into_table(plan).1,
        None => profiled.main.profile,
    };
    let column = |(position, column): (usize, ColumnProfile)| {
        let planned = plan.as_ref().and_then(|plan| plan.columns.get(position)).map(|one| (one.role, &one.reason));
        let clean = cleaned.as_ref().and_then(|cleaned| cleaned.columns.get(position));
        let decided: Option<(Role, &Option<String>)> = clean.map(|one| (one.role, &one.reason)).or(planned);
        Column {
            rows: profile.rows,
            kind: names::column_type(clean.map_or(column.kind, |one| one.kind)),
            role: decided.map(|(role, _)| names::role(role)),
            reason: decided.and_then(|(_, reason)| reason.as_deref()).map(words::without_override),
            missing: words::count(clean.map_or(column.missing, |one| one.missing)),
            profile: column,
        }
    };
    Ok(profile.columns.iter().cloned().enumerate().map(column).collect())
}

pub async fn list(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let ((mut frame, run), columns) = (opened.top("Columns", "Columns").await?, of(&opened).await?);
    let absence = opened.absence("The list of columns", &mut frame);
    let found = if columns.is_empty() { Err(absence) } else { Ok(columns) };
    render(&ColumnsPage { frame, run, found, may_correct: opened.may_correct() })
}

async fn nth(opened: &Opened, number: usize) -> Page<Column> {
    opened.visitor.must(assay_contracts::team::Role::Analyst)?;
    let columns = of(opened).await?.into_iter();
    columns
        .zip(1..)
        .find(|(_, at)| *at == number)
        .map(|(column, _)| column)
        .ok_or_else(|| Kind::NotFound.because("the run has no such column"))
}

pub async fn show(visitor: Visitor, Ids((id, number)): Ids<(RunId, usize)>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    page(&opened, nth(&opened, number).await?, None).await
}

async fn page(opened: &Opened, column: Column, refused: Option<(&Entries, String)>) -> Page {
    let ((sent, fault), name) = (refused.unzip(), column.profile.name.as_str());
    let (frame, run) = opened.top("Columns", &format!("Correct {}", words::clipped(name, 40))).await?;
    let current = Correction::of(&opened.spec.options, name);
    let usage = sent.map_or(current.usage.as_str(), |sent| sent.one("use"));
    let page = ColumnPage {
        frame,
        run,
        card: Card::of(&column.profile, column.rows),
        uses: USES.iter().map(|(value, words)| Choice::new(*value, *words, *value == usage)).collect(),
        is_kept: sent.map_or(current.is_kept, |sent| !sent.one("keep").is_empty()),
        fields: settings::ONE_COLUMN.iter().map(|setting| setting.field(&json!(current.reading), sent, &[])).collect(),
        column,
        fault,
    };
    render_form(&page, page.fault.is_some())
}

pub async fn correct(Ids((id, number)): Ids<(RunId, usize)>, Posted(visitor, sent): Posted<Entries>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let column = nth(&opened, number).await?;
    let started = async {
        let reading = form::apply(&ColumnOptions::default(), settings::ONE_COLUMN, &sent)?;
        let wanted = Correction { usage: sent.one("use").to_owned(), is_kept: !sent.one("keep").is_empty(), reading };
        let mut request = goal::same_again(&opened.spec);
        if wanted == Correction::of(&request.options, &column.profile.name) {
            return Err(Kind::Invalid.because("nothing is changed yet; choose what should differ"));
        }
        wanted.apply(&mut request.options, &column.profile.name);
        rerun::fork(&opened, request).await
    };
    match started.await {
        Err(refusal) => page(&opened, column, Some((&sent, refusal.mendable()?))).await,
        started => started,
    }
}

/// All that a run's options say about one column.
#[derive(Debug, PartialEq)]
struct Correction {
    /// One of [`USES`].
    usage: String,
    is_kept: bool,
    reading: ColumnOptions,
}

/// On the command line, a name may be given in any case.
fn names_it(given: &str, name: &str) -> bool {
    given.trim().to_lowercase() == name.to_lowercase()
}

impl Correction {
    fn of(options: &RunOptions, name: &str) -> Self {
        let is_in = |names: &[String]| names.iter().any(|given| names_it(given, name));
        let uses = [
            ("target", options.target.as_slice()),
            ("time", options.time.as_slice()),
            ("group", options.group.as_slice()),
            ("exclude", &options.exclude),
            ("include", &options.include),
        ];
        Self {
            usage: uses.into_iter().find(|(_, names)| is_in(names)).map_or("", |(usage, _)| usage).to_owned(),
            is_kept: is_in(&options.keep),
            reading: options.reading.columns.get(name).cloned().unwrap_or_default(),
        }
    }

    /// Touches only what differs, so that the run starts again no earlier than it must.
    fn apply(self, options: &mut RunOptions, name: &str) {
        let (before, own) = (Self::of(options, name), name.to_owned());
        if self.usage != before.usage {
            for list in [&mut options.exclude, &mut options.include] {
                list.retain(|given| !names_it(given, name));
            }
            for single in [&mut options.target, &mut options.time, &mut options.group] {
                single.take_if(|given| names_it(given, name));
            }
            if self.usage == "target" || before.usage == "target" {
                // They said how the old outcome was meant.
                (options.task, options.positive, options.policy, options.aggregate) = (None, None, None, None);
            }
            match self.usage.as_str() {
                "exclude" => options.exclude.push(own.clone()),
                "include" => options.include.push(own.clone()),
                "target" => options.target = Some(own.clone()),
                "time" => options.time = Some(own.clone()),
                "group" => options.group = Some(own.clone()),
                _ => {}
            }
        }
        match (before.is_kept, self.is_kept) {
            (false, true) => options.keep.push(own.clone()),
            (true, false) => options.keep.retain(|given| !names_it(given, name)),
            _ => {}
        }
        if self.reading == ColumnOptions::default() {
            options.reading.columns.remove(name);
        } else {
            options.reading.columns.insert(own, self.reading);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correction_replaces_what_was_said_of_its_column_and_of_no_other() {
        let options = |fields| serde_json::from_value::<RunOptions>(fields).unwrap();
        let mut corrected = options(json!({
            "target": "paid", "positive": "y", "exclude": ["zip", "age"], "keep": ["zip"],
            "reading": {"columns": {"zip": {"type": "integer"}, "age": {"type": "float"}}},
        }));
        let wanted = || Correction { usage: "target".into(), is_kept: false, reading: ColumnOptions::default() };
        wanted().apply(&mut corrected, "zip");
        let expected = json!({"target": "zip", "exclude": ["age"], "reading": {"columns": {"age": {"type": "float"}}}});
        assert_eq!(corrected, options(expected));
        assert_eq!(Correction::of(&corrected, "zip"), wanted());
    }
}
