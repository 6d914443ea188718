//! Files as tables: typed, but with no row dropped and no value repaired.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use assay_agent::{StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::profile::{ColumnProfile, ColumnType};
use assay_contracts::reading::ReadOptions;
use assay_contracts::spec::NamedDataset;
use assay_contracts::wording::has_word;
use assay_sources::Catalogue;
use assay_table::{Absence, Column, Frame, Import, convert, counted, tables_in, words};
use serde::{Deserialize, Serialize};

use crate::work::{Outcome, Work};

const MOST_TABLES_IN_A_FILE: usize = 40;

#[derive(Default, Serialize, Deserialize)]
pub struct Shelf {
    pub tables: Vec<Shelved>,
    /// Tables that were left out, and why.
    pub caveats: Vec<String>,
    pub goal: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Shelved {
    pub name: String,
    pub parquet: Digest,
    pub notes: Notes,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// For a model. It holds no value.
    pub about: Option<String>,
    /// For whoever reads a result from this table.
    pub caveats: Vec<String>,
    pub columns: BTreeMap<String, ColumnNotes>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnNotes {
    pub about: Option<String>,
    pub caveats: Vec<String>,
    /// None leaves it to the catalogue's own screening.
    pub is_personal: Option<bool>,
}

impl Shelf {
    pub async fn add(&mut self, work: &Work<'_>, name: &str, table: Frame, notes: Notes) -> Outcome<()> {
        let parquet = work.artifacts.put(blocking(move || Ok(table.to_parquet()?)).await?).await?;
        let name = table_name(name, |name| self.tables.iter().any(|table| table.name == name));
        self.tables.push(Shelved { name, parquet, notes });
        Ok(())
    }

    pub fn annotate(&self, catalogue: &mut Catalogue) {
        for table in &mut catalogue.tables {
            let Some(own) = self.tables.iter().find(|own| own.name == table.name) else { continue };
            table.comment.clone_from(&own.notes.about);
            for column in &mut table.columns {
                if let Some(notes) = own.notes.columns.get(&column.name) {
                    column.comment.clone_from(&notes.about);
                    column.personal = notes.is_personal.or(column.personal);
                }
            }
        }
    }

    /// Those of the tables and columns that the code names. Code that names no column is taken to read them all.
    pub fn caveats(&self, code: &str) -> Vec<String> {
        let mut caveats = self.caveats.clone();
        let takes_all = ["select *", ".*", ", *", "columns(", ".columns", "select_dtypes", "describe", "dropna()"];
        let takes_all = takes_all.iter().any(|sign| code.to_lowercase().contains(sign));
        for Shelved { notes, .. } in self.tables.iter().filter(|table| has_word(code, &table.name)) {
            caveats.extend(notes.caveats.iter().cloned());
            let is_vague = takes_all || !notes.columns.keys().any(|name| has_word(code, name));
            let used = notes.columns.iter().filter(|(name, _)| is_vague || has_word(code, name));
            caveats.extend(used.flat_map(|(_, column)| column.caveats.iter().cloned()));
        }
        caveats
    }
}

/// A name that needs no quotes, and that no result or other table has.
fn table_name(text: &str, is_taken: impl Fn(&str) -> bool) -> String {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 22] = [
        "all", "analyse", "analyze", "array", "case", "check", "column", "default", "describe", "end", "from", "group",
        "limit", "order", "pivot", "query", "references", "select", "show", "table", "union", "window",
    ];
    let lowered = text.to_lowercase();
    let parts = lowered.split(|letter: char| !letter.is_alphanumeric()).filter(|part| !part.is_empty());
    let name = Vec::from_iter(parts).join("_");
    let is_result = name.strip_prefix("result_").is_some_and(|rest| rest.parse::<u32>().is_ok());
    let name = match name.chars().next() {
        None => "data".to_owned(),
        Some(first) if first.is_numeric() || is_result || KEYWORDS.contains(&name.as_str()) => format!("data_{name}"),
        Some(_) => name,
    };
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or(name)
}

/// `sales.2024` of `exports/sales.2024.csv.gz`.
fn stem(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let is_ending =
        |ending: &str| ending.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !ending.contains(' ');
    name.rsplit_once('.').filter(|(_, ending)| is_ending(ending)).map_or(name, |(stem, _)| stem)
}

fn explained(error: assay_table::Error) -> StageError {
    match error {
        assay_table::Error::Unusable(text) => StageError::BadInput(text),
        other => other.into(),
    }
}

pub async fn read(work: &Work<'_>, files: &[NamedDataset]) -> Outcome<Shelf> {
    let (mut shelf, options, mut refusal) = (Shelf::default(), &work.conversation.request.reading, None);
    for file in files {
        let (path, name) = (work.artifacts.file(&file.dataset).await?, file.name.clone());
        let mut sheets = match &options.sheet {
            Some(sheet) => vec![Some(sheet.clone())],
            None => blocking(move || tables_in(&path, &name).map_err(explained)).await?.into_iter().map(Some).collect(),
        };
        if sheets.len() > MOST_TABLES_IN_A_FILE {
            let text =
                format!("Only {MOST_TABLES_IN_A_FILE} of the {} tables in {} were read", sheets.len(), file.name);
            shelf.caveats.push(format!("{text}; --sheet names another."));
            sheets.truncate(MOST_TABLES_IN_A_FILE);
        }
        let is_one_of_several = sheets.len() > 1;
        sheets.extend(sheets.is_empty().then_some(None));
        for sheet in sheets {
            let name = stem(sheet.as_deref().unwrap_or(&file.name)).to_owned();
            match read_table(work, file, ReadOptions { sheet, ..options.clone() }).await {
                Ok((table, notes)) => shelf.add(work, &name, table, notes).await?,
                Err(StageError::BadInput(why)) if is_one_of_several => {
                    shelf.caveats.push(format!("The table {name:?} was left out: {why}"));
                    refusal.get_or_insert(why);
                }
                Err(error) => return Err(error),
            }
        }
    }
    if let Some(why) = refusal.filter(|_| shelf.tables.is_empty()) {
        return Err(StageError::BadInput(why));
    }
    let is_known = |name: &&String| shelf.tables.iter().any(|table| table.notes.columns.contains_key(*name));
    match options.columns.keys().find(|name| !is_known(name)) {
        Some(name) => {
            Err(StageError::BadInput(format!("there is no column {name:?}; `assay profile` lists the columns")))
        }
        None => Ok(shelf),
    }
}

pub async fn read_table(work: &Work<'_>, file: &NamedDataset, options: ReadOptions) -> Outcome<(Frame, Notes)> {
    let (path, name, scratch) =
        (work.artifacts.file(&file.dataset).await?, file.name.clone(), work.artifacts.scratch()?);
    blocking(move || typed(&path, &name, &options, scratch.path()).map_err(explained)).await
}

fn typed(path: &Path, name: &str, options: &ReadOptions, scratch: &Path) -> assay_table::Result<(Frame, Notes)> {
    let raw = scratch.join("raw.parquet");
    let profile = Import { path, name, options, known: &BTreeMap::new() }.write_raw(&raw)?;
    let (raw, mut table) = (Frame::read(raw)?, Frame::new());
    let mut notes = Notes { caveats: profile.notes, ..Notes::default() };
    for found in &profile.columns {
        let is_chosen = options.columns.get(&found.name).is_some_and(|own| own.kind.is_some());
        let (column, about) = typed_column(raw.column(&found.name)?, found, is_chosen)?;
        table = table.with(&found.name, column)?;
        notes.columns.insert(found.name.clone(), about);
    }
    Ok((table, notes))
}

/// A run's types serve modelling. Here "yes" stays "yes", and a code or a Unix time stays a number.
fn kind_as_written(raw: &Column, found: &ColumnProfile) -> assay_table::Result<ColumnType> {
    if found.format.numeric_dates && raw.texts()?.iter().flatten().all(|text| text.trim().parse::<f64>().is_ok()) {
        return Ok(ColumnType::Integer);
    }
    if found.kind != ColumnType::Boolean && !found.format.numeric_codes {
        return Ok(found.kind);
    }
    let cells = convert(raw, found.kind, &found.format)?.column;
    let kept = raw.texts()?.into_iter().enumerate().filter(|(row, _)| cells.has_value(*row));
    let spellings = BTreeSet::from_iter(kept.filter_map(|(_, text)| Some(text?.trim().to_lowercase())));
    let is_number = |text: &String| {
        let is_padded = text.starts_with('0') && text[1..].starts_with(|next: char| next.is_ascii_digit());
        !is_padded && text.parse::<f64>().is_ok_and(|number| number.abs() < 1e15)
    };
    Ok(match () {
        () if spellings.iter().all(|text| text == "true" || text == "false") => ColumnType::Boolean,
        () if spellings.iter().all(is_number) => ColumnType::Integer,
        () => ColumnType::Category,
    })
}

fn typed_column(raw: &Column, found: &ColumnProfile, is_chosen: bool) -> assay_table::Result<(Column, ColumnNotes)> {
    let (name, kind) = (&found.name, if is_chosen { found.kind } else { kind_as_written(raw, found)? });
    let converted = convert(raw, kind, &found.format)?;
    let (mut about, mut caveats) = (Vec::new(), found.assumptions.clone());
    if found.kind.is_date() && !kind.is_date() {
        caveats.clear();
        about.push("the numbers seem to stand for dates: Unix times, yyyymmdd or spreadsheet serials".to_owned());
    }
    about.extend(found.unit.as_ref().map(|unit| format!("in {unit}, which the file wrote beside each number")));

    let blanked =
        |why: Absence| Vec::from_iter(converted.blanked.iter().filter(|(_, own)| *own == why).map(|(row, _)| *row));
    let example = |rows: &[usize]| raw.take(&rows[..1])?.texts().map(|mut texts| texts.remove(0).unwrap_or_default());
    let unreadable = blanked(Absence::Unreadable);
    if !unreadable.is_empty() {
        let (cells, example) = (counted(unreadable.len() as u64, "cell"), example(&unreadable)?);
        about.push(format!("{cells} of another type read as NULL"));
        caveats.push(format!(
            "{cells} of {name:?}, such as {example:?}, did not fit its type and counted as missing; \
             --type '{name}=text' keeps the column as written."
        ));
    }
    // A marker such as -999 is a value to whoever reads the file by eye.
    let marked = blanked(Absence::Marker);
    let markers = raw.take(&marked)?.texts()?.into_iter().flatten();
    let odd = BTreeSet::from_iter(markers.filter(|text| words(text).iter().any(|word| word.parse::<u64>().is_ok())));
    if let Some(marker) = odd.first() {
        about.push("a placeholder number was read as NULL".to_owned());
        caveats.push(format!("In {name:?}, {marker:?} was taken to mean missing; --not-missing keeps it as a value."));
    }
    if !converted.altered.is_empty() {
        let (cells, example) = (counted(converted.altered.len() as u64, "cell"), example(&converted.altered)?);
        caveats.push(format!("{cells} of {name:?}, such as {example:?}, had to be brought to the column's unit."));
    }
    if kind == ColumnType::Category
        && found.personal.is_none()
        && let Some([one, other]) = two_spellings(&converted.column)?
    {
        about.push("some values differ only in case or spaces".to_owned());
        caveats.push(format!(
            "{name:?} spells some values in several ways, such as {one:?} and {other:?}. They count apart unless the \
             code merges them; `assay clean` does."
        ));
    }
    let about = (!about.is_empty()).then(|| about.join("; "));
    Ok((converted.column, ColumnNotes { about, caveats, is_personal: Some(found.personal.is_some()) }))
}

/// Values that differ only in case or spaces.
fn two_spellings(column: &Column) -> assay_table::Result<Option<[String; 2]>> {
    let mut first_of = BTreeMap::new();
    let twin = |value: String| {
        let folded = String::from_iter(value.split_whitespace()).to_lowercase();
        first_of.insert(folded, value.clone()).map(|first| [first, value])
    };
    Ok(BTreeSet::from_iter(column.texts()?.into_iter().flatten()).into_iter().find_map(twin))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_named_so_that_it_needs_no_quotes() {
        let named = |file| table_name(stem(file), |name| name == "sales");
        let files =
            ["My Orders.2024.csv.gz", "table.csv", "2024.xlsx", "sales.csv", "result_1.csv", "销售.csv", "--.csv"];
        let names = ["my_orders_2024", "data_table", "data_2024", "sales_2", "data_result_1", "销售", "data"];
        assert_eq!(files.map(named), names);
    }

    #[test]
    fn values_stay_as_written_and_every_liberty_is_told() {
        let folder = tempfile::tempdir().unwrap();
        let row = |at: usize| {
            let amount = if at == 7 { "see note".to_owned() } else { format!("{}.5", at % 50) };
            format!("{},{},{},{amount}\n", ["yes", "no"][at % 2], at % 2, ["North", "north"][at % 2])
        };
        let file = folder.path().join("a.csv");
        std::fs::write(&file, format!("paid,flag,region,amount\n{}", String::from_iter((0..200).map(row)))).unwrap();
        let (table, notes) = typed(&file, "a.csv", &ReadOptions::default(), folder.path()).unwrap();

        assert_eq!(table.len(), 200, "repeated rows stay");
        let first_two = |name| Vec::from_iter(table.texts(name).unwrap().into_iter().take(2).flatten());
        assert_eq!(["paid", "flag", "region"].map(first_two), [["yes", "no"], ["0", "1"], ["North", "north"]]);
        assert!(table.column("flag").unwrap().is_numeric() && table.column("amount").unwrap().is_numeric());

        let tables = vec![Shelved { name: "a".to_owned(), parquet: Digest::of(""), notes }];
        let shelf = Shelf { tables, ..Shelf::default() };
        assert!(shelf.caveats("SELECT sum(amount) FROM a").iter().any(|caveat| caveat.contains("see note")));
        assert!(shelf.caveats("SELECT region FROM a").concat().contains("\"North\" and \"north\""));
        assert_eq!(shelf.caveats("SELECT paid FROM a"), [""; 0]);
    }
}
