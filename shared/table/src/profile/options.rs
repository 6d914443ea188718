//! The user's overrides, column by column.

use assay_contracts::reading::ReadOptions;

use crate::{Error, Result};

/// Refuses options for a column that is not among `names`, which are the columns of all the tables read with them.
pub fn check_columns(options: &ReadOptions, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let Some(unknown) = options.columns.keys().find(|wanted| !names.contains(wanted)) else { return Ok(()) };
    let likeness = |name: &&String| strsim::jaro_winkler(&name.to_lowercase(), &unknown.to_lowercase());
    let nearest = names.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest.map(|name| format!(" The nearest name is \"{name}\".")).unwrap_or_default();
    Err(Error::Unusable(format!(
        "A reading option names the column \"{unknown}\", but there is none.{hint} `assay profile` lists the columns."
    )))
}
