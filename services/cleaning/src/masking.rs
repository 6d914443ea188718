//! Replaces personal values with tokens in the tables that the later stages see.

use std::collections::BTreeMap;

use assay_contracts::cleaning::Mask;
use assay_contracts::plan::PlannedColumn;
use assay_contracts::profile::{ColumnProfile, Hint, Personal, ROW_ID};
use assay_table::{Frame, Result, Tokens};

use crate::roles::is_input;

/// How each personal column is masked. Empty if no input is personal. `planned` is in the profile's order.
pub(crate) fn masks(found: &[ColumnProfile], planned: &[PlannedColumn]) -> BTreeMap<String, Mask> {
    let mask = |column: &ColumnProfile| {
        column.personal.map(|kind| if column.has(Hint::MentionsPeople) { Mask::Mentions } else { Mask::Cells(kind) })
    };
    let personal = || found.iter().zip(planned).filter_map(|(found, planned)| Some((planned, mask(found)?)));
    let has_free_text = personal().any(|(column, mask)| is_input(column.role) && mask == Mask::Mentions);
    // A column of names that is left out still tells which words in the free text are names.
    let wanted = personal()
        .filter(|(column, mask)| is_input(column.role) || (has_free_text && *mask == Mask::Cells(Personal::Name)));
    wanted.map(|(column, mask)| (column.name.clone(), mask)).collect()
}

/// The row id and the columns `names` of `table`, masked.
pub(crate) fn inputs<'a>(
    mut table: Frame,
    names: impl Iterator<Item = &'a String>,
    masks: &BTreeMap<String, Mask>,
    tokens: &mut Tokens,
) -> Result<Frame> {
    let mut present: Vec<_> = masks.iter().filter(|(name, _)| table.has(name)).collect();
    present.sort_by_key(|(_, mask)| **mask == Mask::Mentions);
    for (name, mask) in present {
        let masked = match mask {
            Mask::Cells(kind) => tokens.mask_cells(table.column(name)?, *kind)?,
            Mask::Mentions => tokens.mask_mentions(table.column(name)?)?,
        };
        table = table.with(name, masked)?;
    }
    table.select(&[ROW_ID].into_iter().chain(names.map(String::as_str)).collect::<Vec<_>>())
}
