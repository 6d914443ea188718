//! Accounts for every line that is not a plain row. Notes go into the shared report, so they quote no cell.

use super::layout::Layout;
use super::stream::{Repairs, TextFile};
use crate::read::names::tidy;
use crate::{counted, thousands};

const LISTED: usize = 3;

/// Some lines of one kind: how many, and the first few.
#[derive(Clone, Default)]
pub(super) struct Lines {
    pub count: u64,
    first: Vec<u64>,
}

impl Lines {
    pub fn add(&mut self, line: u64) {
        self.count += 1;
        if self.first.len() < LISTED {
            self.first.push(line);
        }
    }

    /// `line 4`, `lines 4 and 9`, `lines 4, 9, 12 and 5 more`.
    fn places(&self) -> String {
        let mut parts: Vec<String> = self.first.iter().map(u64::to_string).collect();
        let more = self.count - parts.len() as u64;
        let last = if more > 0 { format!("{} more", thousands(more)) } else { parts.pop().unwrap_or_default() };
        if parts.is_empty() { format!("line {last}") } else { format!("lines {} and {last}", parts.join(", ")) }
    }

    fn skipped(&self, noun: &str, what: &str, remedy: &str) -> Option<String> {
        (self.count > 0).then(|| format!("Skipped {}{what} ({}){remedy}.", counted(self.count, noun), self.places()))
    }

    fn had(&self, what: &str, outcome: &str) -> Option<String> {
        (self.count > 0).then(|| format!("{} had {what} ({}); {outcome}.", counted(self.count, "row"), self.places()))
    }
}

/// What a scan met below the header.
#[derive(Default)]
pub(super) struct Tally {
    pub empty: Lines,
    pub repeated_headers: Lines,
    /// Comments, drawn lines, and titles above a repeat of the header.
    pub asides: Lines,
    pub totals: Lines,
    pub footers: Lines,
    /// The line of its header, and all the lines with text from its title on.
    pub second_table: Option<(u64, Lines)>,
    pub kept_totals: Lines,
    pub short: Lines,
    pub long: Lines,
    pub stray_quotes: Lines,
    pub bare_quotes: Lines,
    pub swallowing: Lines,
    pub formulas: Lines,
}

impl Tally {
    /// The lines with text below the last row.
    pub fn footer_lines(&self) -> u64 {
        self.footers.count + self.second_table.as_ref().map_or(0, |(_, lines)| lines.count)
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let keep = "; --footer-lines 0 keeps every line as a row";
        let second_table = self.second_table.as_ref().and_then(|(header, lines)| {
            let remedy = format!("; --skip-lines {} reads it instead, and --footer-lines 0 reads on", header - 1);
            lines.skipped("line", " of a second table below the first", &remedy)
        });
        let doubled = "it was kept; if quotes follow a backslash, use --escape backslash";
        [
            self.empty.skipped("empty row", "", ""),
            self.repeated_headers.skipped("repeat", " of the header", keep),
            self.asides.skipped("line", " of comments or headings between the rows", keep),
            self.totals.skipped("row", " of totals that the rows above add up to", keep),
            self.footers.skipped("line", " of totals or remarks below the table", "; --footer-lines changes how many"),
            second_table,
            self.kept_totals.had(
                "a label like a total's, but not the sums of the rows above",
                "such a row is kept, unless --footer-lines counts it among the last lines",
            ),
            self.short.had("fewer cells than the header", "the absent cells count as missing"),
            self.long.had("more cells than the header", "the extra cells are in added columns"),
            self.stray_quotes.had("a quote that never closes", "it was read as an ordinary character (see --quote)"),
            self.bare_quotes.had("a lone quote inside a quoted cell", doubled),
            self.swallowing.had("a quoted cell that seems to hold whole rows", "--quote none reads them as rows"),
            self.formulas.had("cells written as =\"...\"", "the text between the quotes was read"),
        ]
        .into_iter()
        .flatten()
    }
}

fn range(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}

/// `declared`: the first line is a `sep=` line. `headless_by_choice`: the user said that there is no header.
pub(super) fn on_layout(layout: &Layout, declared: bool, headless_by_choice: bool) -> Vec<String> {
    let mut notes = Vec::new();
    let first = 1 + u64::from(declared);
    if declared {
        notes.push("Line 1 only names the delimiter; --delimiter overrides it.".to_owned());
    }
    if layout.start > first {
        let (lines, range) = (counted(layout.start - first, "line"), range(first, layout.start - 1));
        notes.push(format!("Skipped {lines} above the table ({range}); --skip-lines changes how many."));
    }
    if layout.names.is_empty() && !headless_by_choice {
        notes.push(format!(
            "The first row (line {}) looks like data, so it was kept and the columns were numbered; --header-lines 1 \
             makes it the header.",
            layout.start
        ));
    }
    if layout.named_lines > 1 {
        let (rows, line) = (layout.named_lines, layout.start);
        let example = joined_name(layout).map(|name| format!(" such as \"{name}\"")).unwrap_or_default();
        notes.push(format!(
            "Joined {rows} header rows, from line {line}, into names{example}; --header-lines changes how many."
        ));
    }
    let mut described = Lines::default();
    layout.described.iter().for_each(|line| described.add(*line));
    let remedy = format!("; --header-lines {} reads on from the names", layout.named_lines);
    notes.extend(described.skipped("line", " of dashes, units or descriptions below the header", &remedy));
    notes.extend(layout.doubtful_row.map(|line| {
        format!(
            "The first row (line {line}) may hold only units or dashes, but it was kept; --header-lines {} counts it \
             as part of the header.",
            layout.header_lines + 1
        )
    }));
    if matches!(&layout.names[..], [only] if only.contains([',', ';', '\t', '|'])) {
        let remedy = "if there are more, give --delimiter, and --quote none if whole lines are quoted";
        notes.push(format!("Only one column was found, though its name holds a delimiter; {remedy}."));
    }
    notes
}

/// The first name that no one cell of the header holds.
fn joined_name(layout: &Layout) -> Option<String> {
    let is_written = |name: &str| layout.header_rows.iter().flatten().any(|cell| cell.trim() == name);
    layout.names.iter().find(|name| !name.is_empty() && !is_written(name)).map(|name| tidy(name))
}

pub(super) fn on_text(file: &TextFile, repairs: Repairs) -> impl Iterator<Item = String> {
    let name = file.charset().name();
    let doubtful = file.guess.get().is_some_and(|guess| guess.doubtful);
    [
        doubtful.then(|| format!("The encoding, {name}, was told from only a few characters; --encoding changes it.")),
        repairs.first_damaged.map(|line| {
            format!("Some bytes are not valid {name} (first on line {line}), and were read as \u{fffd}; --encoding names another encoding.")
        }),
        repairs.first_control.map(|line| {
            format!("Removed {} (first on line {line}).", counted(repairs.controls, "control character"))
        }),
    ]
    .into_iter()
    .flatten()
}
