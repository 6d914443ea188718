//! `report.md` and `model-card.md`, in GitHub's dialect. Each chart is given as its table.
//!
//! A fact links to its evidence. To stay readable, other numbers share one link after their sentence or table.

use assay_contracts::report::SIGNATURE_SLOT;

use crate::document::{Appendix, Block, Card, Document, Figure, Heading, Link, Part, Source, Span, Table, Text};

pub fn markdown(document: &Document) -> String {
    let mut blocks = vec![
        format!("# {}", inline(&document.headline)),
        format!("**Goal:** {}", escaped(&document.goal)),
        format!("**Data:** {}", inline(&document.subject)),
        paragraph(&document.summary),
    ];
    document.first_screen.iter().for_each(|part| add_part(&mut blocks, part, "##"));
    blocks.extend(document.lead_chart.iter().flat_map(figure));
    for section in &document.sections {
        blocks.push(format!("## {}", section.title));
        section.parts.iter().for_each(|part| add_part(&mut blocks, part, "###"));
    }
    if !document.appendix.entries.is_empty() {
        blocks.extend(["## Evidence".to_owned(), entries(&document.appendix)]);
        blocks.extend(document.appendix.sources.iter().enumerate().map(source));
    }
    blocks.join("\n\n") + "\n"
}

fn entries(appendix: &Appendix) -> String {
    let columns =
        [Heading::text("What it is"), Heading::number("Exact value"), Heading::number("Rows"), Heading::text("Method")];
    let rows = appendix.entries.iter().map(|entry| {
        vec![
            format!("<a id=\"{}\"></a>{}", entry.id, escaped(&entry.label)),
            escaped(entry.value.as_deref().unwrap_or_default()),
            entry.rows.clone(),
            format!("[{}](#s{})", appendix.sources[entry.source].name, entry.source),
        ]
    });
    grid(&columns, rows)
}

fn source((at, source): (usize, &Source)) -> String {
    let code = source.code.iter().map(|listing| {
        format!("\n- Python for {}, by {}: `artifacts/{}`", escaped(&listing.step), listing.author, listing.digest)
    });
    let artifacts = source.artifacts.iter().map(|(name, digest)| format!("\n- {name}: `artifacts/{digest}`"));
    let files = String::from_iter(code.chain(artifacts));
    format!("### <a id=\"s{at}\"></a>{}\n\n{} See `{}`.\n{files}", source.name, source.method, source.docs)
}

/// A link to the entry that the numbers other than facts share, if there are any.
fn shared<'a>(texts: impl IntoIterator<Item = &'a Text>, [before, after]: [&str; 2]) -> String {
    let link = texts.into_iter().flat_map(Text::links).find(|link| !link.is_fact);
    link.map(|link| format!("{before}(#{}){after}", link.entry)).unwrap_or_default()
}

fn cards(cards: &[Card]) -> String {
    let rows = cards.iter().map(|card| {
        let levels = card.levels.iter().map(|(label, rows, _)| format!("{} ({})", escaped(label), inline(rows)));
        let alerts = Vec::from_iter(card.alerts.iter().map(|alert| alert.title)).join(", ");
        vec![escaped(&card.name), card.kind.clone(), inline(&card.summary), Vec::from_iter(levels).join(", "), alerts]
    });
    let table = grid(&["Column", "Type and role", "Values", "Commonest", "Alerts"].map(Heading::text), rows);
    table + &shared(cards.iter().map(|card| &card.summary), ["\n\n[Evidence]", ""])
}

fn add_part(blocks: &mut Vec<String>, part: &Part, level: &str) {
    blocks.extend(part.heading.iter().map(|heading| format!("{level} {}", inline(heading))));
    blocks.extend(part.badge.map(|badge| format!("*{badge}*")));
    blocks.extend(part.blocks.iter().map(block));
    blocks.extend(part.figure.iter().flat_map(figure));
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(text) | Block::Note(text) => paragraph(text),
        Block::Warning(text) => format!("> {}", paragraph(text)),
        Block::Steps(items) => {
            Vec::from_iter(items.iter().zip(1..).map(|(item, number)| format!("{number}. {}", paragraph(item))))
                .join("\n")
        }
        Block::Bullets(items) => Vec::from_iter(items.iter().map(|item| format!("- {}", paragraph(item)))).join("\n"),
        Block::Table(rows) => table(rows),
        Block::Cards(all) => cards(all),
        // The slot must not start the line, where a comment would turn the whole line into raw HTML.
        Block::Signature(text) => format!("**Sign-off:** {SIGNATURE_SLOT} {}", inline(text)).trim_end().to_owned(),
        // Not a fence, inside which nothing can be escaped.
        Block::Code { title, source } => {
            let source = source.trim_end().replace('&', "&amp;").replace('<', "&lt;");
            format!("<details><summary>{title}</summary>\n\n<pre>{source}</pre>\n\n</details>")
        }
    }
}

fn figure(figure: &Figure) -> [String; 2] {
    [format!("**{}**", inline(&figure.title).trim()), table(&figure.table)]
}

fn table(table: &Table) -> String {
    grid(&table.columns, table.rows.iter().map(|row| row.cells.iter().map(inline).collect()))
        + &shared(table.rows.iter().flat_map(|row| &row.cells), ["\n\n[Evidence]", ""])
}

fn grid(columns: &[Heading], rows: impl Iterator<Item = Vec<String>>) -> String {
    let titles = columns.iter().map(|column| escaped(&column.title)).collect();
    let rules = columns.iter().map(|column| if column.numeric { "---:" } else { "---" }.to_owned()).collect();
    Vec::from_iter(
        [titles, rules].into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |", cells.join(" | "))),
    )
    .join("\n")
}

/// Text that starts a line, where a leading dash or number would begin a list.
fn paragraph(text: &Text) -> String {
    let text = inline(text) + &shared([text], [" ([evidence]", ")"]);
    let (number, rest) = text.trim_start().split_at(text.trim_start().bytes().take_while(u8::is_ascii_digit).count());
    let is_marker =
        if number.is_empty() { rest.starts_with(['-', '+']) } else { rest.starts_with(". ") || rest.starts_with(") ") };
    format!("{number}{}{rest}", if is_marker { "\\" } else { "" })
}

fn inline(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Link(Link { text, entry, is_fact: true, .. }) => format!("[{}](#{entry})", escaped(text)),
        Span::Command(text) if !text.contains(['`', '<', '|']) && !text.contains(char::is_control) => {
            format!("`{text}`")
        }
        Span::Plain(text)
        | Span::Command(text)
        | Span::Name(text)
        | Span::Number { text, .. }
        | Span::Rounded { text, .. }
        | Span::Link(Link { text, .. }) => escaped(text),
        Span::Strong(text) => format!("**{}**", escaped(text)),
        Span::StrongText(text) => format!("**{}**", inline(text)),
    };
    // "![" would make a number's link an image.
    text.0.iter().map(span).collect::<String>().replace("![", "\\![")
}

fn escaped(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_inside_a_word = |at: usize| {
        at > 0 && letters[at - 1].is_alphanumeric() && letters.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let mut safe = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        match letter {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '\u{2060}' => {}
            '_' if is_inside_a_word(at) => safe.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => safe.extend(['\\', letter]),
            _ if letter.is_control() => safe.push(' '),
            _ => safe.push(letter),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_but_ordinary_names_stay_readable() {
        assert_eq!(escaped("unit_price"), "unit_price");
        assert_eq!(escaped("_a_ <b>|![x](y)\n# `z`"), r"\_a\_ &lt;b&gt;\|!\[x\](y) \# \`z\`");
    }

    #[test]
    fn a_paragraph_cannot_become_a_list_or_code() {
        let shown = ["- a", "1. a", "    a", "1.5 a"].map(|text| paragraph(&text.into()));
        assert_eq!(shown, [r"\- a", r"1\. a", "a", "1.5 a"]);
    }
}
