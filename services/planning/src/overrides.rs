//! What the user has settled, by flag or by answer, matched to the file's columns.

use assay_contracts::plan::{Aggregate, Answer, Period, Policy, Task, Topic};
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::spec::RunOptions;

use crate::intent::Kind;

#[derive(Default)]
pub(crate) struct Overrides<'a> {
    pub target: Option<&'a ColumnProfile>,
    /// The questions whose best option was taken unread.
    pub automatic: Vec<Topic>,
    pub time: Option<&'a ColumnProfile>,
    pub group: Option<&'a ColumnProfile>,
    pub include: Vec<&'a str>,
    pub exclude: Vec<&'a str>,
    pub task: Option<Task>,
    pub kind: Option<Kind>,
    pub positive: Option<String>,
    pub horizon: Option<u32>,
    pub period: Option<Period>,
    pub aggregate: Option<Aggregate>,
    pub segments: Option<u32>,
    pub policy: Option<Policy>,
}

impl<'a> Overrides<'a> {
    pub fn resolve(profile: &'a Profile, options: &RunOptions, answers: &[Answer]) -> Result<Self, String> {
        let one = |flag, name: &Option<String>| name.as_ref().map(|name| find(profile, flag, name)).transpose();
        let all = |flag, names: &[String]| {
            names.iter().map(|name| Ok(find(profile, flag, name)?.name.as_str())).collect::<Result<Vec<_>, String>>()
        };
        let answer = |topic| answers.iter().rfind(|answer| answer.topic == topic);
        let answered = |topic| answer(topic).map(|answer| find(profile, "The answer", &answer.choice)).transpose();
        let kind = flagged_kind(options)?.or_else(|| Kind::named(&answer(Topic::Task)?.choice));
        let is_automatic = |topic: &Topic| answer(*topic).is_some_and(|answer| answer.automatic);
        let resolved = Self {
            target: one("--target", &options.target)?.or(answered(Topic::Target)?),
            automatic: [Topic::Target, Topic::Task, Topic::Time].into_iter().filter(is_automatic).collect(),
            time: one("--time", &options.time)?.or(answered(Topic::Time)?),
            group: one("--group", &options.group)?,
            include: all("--include", &options.include)?,
            exclude: all("--exclude", &options.exclude)?,
            task: options.task.or(kind.and_then(Kind::task)),
            kind,
            positive: options.positive.clone(),
            horizon: options.horizon,
            period: options.period,
            aggregate: options.aggregate,
            segments: options.segments,
            policy: options.policy,
        };
        resolved.refuse_contradictions()?;
        Ok(resolved)
    }

    fn refuse_contradictions(&self) -> Result<(), String> {
        if self.aggregate == Some(Aggregate::Count) && self.target.is_some() {
            return Err("--aggregate count counts the rows, so it takes no --target. Drop one of them.".to_owned());
        }
        let roles = [("--target", self.target), ("--time", self.time), ("--group", self.group)];
        let mut claims: Vec<_> = roles.iter().filter_map(|(flag, column)| Some((*flag, &*(*column)?.name))).collect();
        claims.extend(self.exclude.iter().map(|name| ("--exclude", *name)));
        // Including a column that has a role is harmless, and is how personal data is let into one.
        claims.extend(self.include.iter().filter(|name| self.exclude.contains(name)).map(|name| ("--include", *name)));
        for (position, (flag, name)) in claims.iter().enumerate() {
            if let Some((other, _)) = claims[..position].iter().find(|claim| claim.1 == *name && claim.0 != *flag) {
                return Err(format!("\"{name}\" is given to both {other} and {flag}. Drop one of them."));
            }
        }
        Ok(())
    }

    pub fn includes(&self, column: &ColumnProfile) -> bool {
        self.include.contains(&column.name.as_str())
    }

    /// A flag gives the column a role other than target.
    pub fn reserves(&self, column: &ColumnProfile) -> bool {
        self.exclude.contains(&column.name.as_str()) || [self.time, self.group].contains(&Some(column))
    }
}

/// The kind of analysis that the flags call for.
fn flagged_kind(options: &RunOptions) -> Result<Option<Kind>, String> {
    let claims = [
        ("--task", options.task.map(Kind::of)),
        ("--horizon", options.horizon.map(|_| Kind::Forecast)),
        ("--period", options.period.map(|_| Kind::Forecast)),
        ("--segments", options.segments.map(|_| Kind::Segmentation)),
        ("--positive", options.positive.as_ref().map(|_| Kind::Prediction)),
        ("--capacity or --costs", options.policy.map(|_| Kind::Prediction)),
    ];
    let mut claims = claims.into_iter().filter_map(|(flag, kind)| Some((flag, kind?)));
    let Some((flag, kind)) = claims.next() else { return Ok(None) };
    match claims.find(|claim| claim.1 != kind) {
        Some((other, rival)) => {
            Err(format!("{flag} asks for {}, but {other} is for {}. Drop one of them.", kind.noun(), rival.noun()))
        }
        None => Ok(Some(kind)),
    }
}

/// The column of this name, or the only one that differs from it just in case. `asker` starts the error.
pub(crate) fn find<'a>(profile: &'a Profile, asker: &str, name: &str) -> Result<&'a ColumnProfile, String> {
    let wanted = name.trim().to_lowercase();
    if let Some(column) = profile.columns.iter().find(|column| column.name == name.trim()) {
        return Ok(column);
    }
    let alike: Vec<_> = profile.columns.iter().filter(|column| column.name.to_lowercase() == wanted).collect();
    if let [only] = alike[..] {
        return Ok(only);
    }
    let closeness = |column: &ColumnProfile| {
        let own = column.name.to_lowercase();
        strsim::jaro_winkler(&own, &wanted) + f64::from(u8::from(own.contains(&wanted))) / 2.0
    };
    let nearest = profile.columns.iter().rev().max_by(|left, right| closeness(left).total_cmp(&closeness(right)));
    let mut hint = nearest.map_or(String::new(), |column| format!(" Did you mean \"{}\"?", column.name));
    if name.contains(',') {
        hint += " For several columns, repeat the flag.";
    }
    Err(format!("{asker} names \"{name}\", but the file has no such column.{hint} `assay profile` lists them all."))
}
