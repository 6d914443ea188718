//! Text that stands for "missing". Only what a program writes is blanked: "unknown" may be somebody's answer.

use assay_contracts::cleaning::Doubt;
use assay_table::Result;

use super::{Scope, Subject, doubt};
use crate::changes::Rule;
use crate::typed::Typed;

const CERTAIN: [&str; 12] = [
    "(null)", "<null>", "[null]", "(blank)", "(empty)", "n/a", "n.a.", "#value!", "#ref!", "#div/0!", "#name?",
    "#null!",
];
const DOUBTFUL: [&str; 12] = [
    "unknown",
    "missing",
    "empty",
    "undefined",
    "unspecified",
    "not available",
    "not known",
    "no data",
    "-",
    "--",
    ".",
    "-999",
];

/// The columns of words. Where several values are bare signs (`+`, `-`, `--`), those are a scale.
pub(super) fn fit(training: &Typed, subjects: &[Subject]) -> Result<Vec<String>> {
    let mut worded = Vec::new();
    for Subject { name, .. } in
        subjects.iter().filter(|subject| subject.scope > Scope::ReadOnly && subject.real.is_empty())
    {
        let Some(cells) = training.frame.column(name)?.strs() else { continue };
        if !cells.flatten().any(|cell| !cell.is_empty() && cell.bytes().all(|byte| byte == b'+')) {
            worded.push(name.clone());
        }
    }
    Ok(worded)
}

pub(super) fn apply(typed: &mut Typed, name: &str) -> Result<Option<Doubt>> {
    let (mut blanked, mut doubtful) = (Vec::new(), [0; DOUBTFUL.len()]);
    for (row, cell) in typed.frame.column(name)?.strs().into_iter().flatten().enumerate() {
        let Some(cell) = cell.map(str::trim) else { continue };
        let is_run = |sign: u8, least: usize| cell.len() >= least && cell.bytes().all(|byte| byte == sign);
        if is_run(b'?', 2) || is_run(b'-', 3) || CERTAIN.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
            blanked.push((row, Rule::Placeholder, None));
        } else if let Some(at) = DOUBTFUL.iter().position(|word| word.eq_ignore_ascii_case(cell)) {
            doubtful[at] += 1;
        }
    }
    typed.edit(name, blanked)?;
    let seen = DOUBTFUL.iter().zip(doubtful).filter(|(_, cells)| *cells > 0).map(|(word, _)| format!("\"{word}\""));
    Ok(doubt(name, doubtful.iter().sum(), format!("{} may mean missing, or be a real answer", crate::listed(seen))))
}
