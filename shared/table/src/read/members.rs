//! Tells the tables in a zip archive from its other files.

use std::cmp::Reverse;

use super::packed::{Archive, damaged, member_head};
use super::{choice, signature, unusable};
use crate::{Result, words};

const TABLE_ENDINGS: [&str; 14] =
    ["csv", "tsv", "tab", "psv", "data", "json", "jsonl", "ndjson", "parquet", "xlsx", "xlsm", "xlsb", "xls", "ods"];
const PROSE_ENDINGS: [&str; 10] = ["md", "rst", "rtf", "names", "html", "htm", "xml", "docx", "pptx", "odt"];
const PROSE_NAMES: [&str; 7] = ["readme", "license", "licence", "copying", "changelog", "citation", "datapackage"];

/// An archive's files, without folders and what operating systems add.
pub(super) struct Members {
    pub names: Vec<String>,
    pub indexes: Vec<usize>,
    /// The positions in `names` of those that look like tables, the largest first. Never empty.
    pub tables: Vec<usize>,
}

impl Members {
    pub fn of(archive: &mut Archive) -> Result<Self> {
        let (mut names, mut indexes, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(damaged)?;
            let (name, size) = (member.name().map_err(damaged)?.into_owned(), member.size());
            let base = base_name(&name).to_lowercase();
            if !member.is_file() || name.contains("__MACOSX") || base.starts_with(['.', '~']) {
                continue;
            }
            drop(member);
            let (stem, ending) = base.trim_end_matches(".gz").rsplit_once('.').unwrap_or((&base, ""));
            let is_prose = PROSE_ENDINGS.contains(&ending) || PROSE_NAMES.contains(&words(stem).concat().as_str());
            if size > 0 && !is_prose {
                candidates.push((Reverse(size), names.len(), TABLE_ENDINGS.contains(&ending)));
            }
            names.push(name);
            indexes.push(index);
        }
        candidates.sort_unstable();
        let largest_named = candidates.iter().find(|(.., named)| *named).map(|(size, ..)| size.0);
        let mut tables = Vec::new();
        for (Reverse(size), at, named) in candidates {
            // Beside a file that is named as a table, a smaller `notes.txt` is prose.
            let unnamed_table = !named
                && largest_named.is_none_or(|largest| size > largest)
                && signature::may_be_table(&member_head(archive, indexes[at])?);
            if named || unnamed_table {
                tables.push(at);
            }
        }
        if tables.is_empty() {
            let held = if names.is_empty() { "nothing".to_owned() } else { choice::listed(&names) };
            return Err(unusable(format!("is a zip archive with no table: it holds {held}. Name a file with one.")));
        }
        Ok(Self { names, indexes, tables })
    }

    /// The member, and the table to ask it for. `wanted` may be `MEMBER/SHEET`, or the sheet of the only table.
    pub fn choose(&self, wanted: Option<&str>) -> Result<(usize, Option<String>)> {
        let Some(wanted) = wanted else { return Ok((self.tables[0], None)) };
        let is_wanted = |at: &usize| {
            let base = base_name(&self.names[*at]).to_lowercase();
            [&base, base.split('.').next().unwrap_or_default()].contains(&wanted.to_lowercase().as_str())
        };
        let within = |(at, name): (usize, &String)| {
            Some((at, Some(wanted.strip_prefix(name.as_str())?.strip_prefix('/')?.to_owned())))
        };
        let only = (self.tables.len() == 1).then(|| self.tables[0]);
        let is_book = |at: &usize| [".xls", ".ods", ".json"].iter().any(|ending| self.names[*at].contains(ending));
        let own_sheet = only.filter(|at| is_book(at) && !self.names.iter().any(|name| name == wanted));
        (self.names.iter().enumerate().find_map(within))
            .or_else(|| own_sheet.map(|at| (at, Some(wanted.to_owned()))))
            .or_else(|| choice::find(&self.names, wanted).map(|at| (at, None)))
            .or_else(|| self.tables.iter().copied().find(is_wanted).map(|at| (at, None)))
            .ok_or_else(|| choice::not_found("member", &self.names, wanted))
    }
}

fn base_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}
