//! OpenDocument spreadsheets, streamed from their XML. Calamine would load every sheet as a dense grid, and it does
//! not report their merged cells.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::value::Value;
use super::{Book, Extras, Tab, Visit, damaged, encrypted, package, too_big};
use crate::read::packed::{self, Allowance, Archive};
use crate::read::spelling::clock;
use crate::read::spool::MAX_CELL_BYTES;
use crate::{Result, thousands};

/// A few bytes can ask for a row to be repeated a million times. This bounds the copies' cells and text.
const MAX_REPEATED_CELLS: u64 = 10_000_000;
const MAX_REPEATED_BYTES: u64 = 1_000_000_000;
const MAX_ROW_CELLS: usize = 1 << 14;

pub(super) struct Ods {
    archive: Archive,
    /// Each sheet's name, whether it is hidden, and its number of written rows.
    tabs: Vec<(String, bool, u32)>,
    extras: Extras,
}

impl Ods {
    pub fn open(path: &Path, allowance: Allowance) -> Result<Self> {
        let (mut archive, mut manifest) = (packed::archive(path)?, Vec::new());
        if let Ok(member) = archive.by_name("META-INF/manifest.xml") {
            member.take(1 << 20).read_to_end(&mut manifest).map_err(damaged)?;
        }
        if memchr::memmem::find(&manifest, b"encryption-data").is_some() {
            return Err(encrypted());
        }
        package::inspect(path, allowance)?;
        let (mut tabs, mut hidden_styles, mut style) = (Vec::<(String, bool, u32)>::new(), BTreeSet::new(), None);
        let (mut xml, mut buffer, mut depth) = (content(&mut archive)?, Vec::new(), 0);
        loop {
            match next(&mut xml, &mut buffer)? {
                Event::Start(tag) => match tag.local_name().as_ref() {
                    "style" => style = attribute(&tag, "name")?,
                    "table-properties" if attribute(&tag, "display")?.is_some_and(|shown| shown == "false") => {
                        hidden_styles.extend(style.take());
                    }
                    "text" | "presentation" if tag.name().0.starts_with("office:") => {
                        return Err(damaged("it is another kind of document"));
                    }
                    "table" => {
                        depth += 1;
                        if depth == 1 {
                            let hidden = attribute(&tag, "style-name")?.is_some_and(|own| hidden_styles.contains(&own));
                            let name = attribute(&tag, "name")?.unwrap_or_else(|| format!("Sheet{}", tabs.len() + 1));
                            tabs.push((name, hidden, 0));
                        }
                    }
                    "table-row" => tabs.last_mut().into_iter().for_each(|tab| tab.2 = tab.2.saturating_add(1)),
                    _ => {}
                },
                Event::End(tag) if tag.local_name().as_ref() == "table" => depth -= 1,
                Event::End(tag) if tag.local_name().as_ref() == "spreadsheet" => break,
                _ => {}
            }
        }
        drop(xml);
        Ok(Self { archive, tabs, extras: Extras::default() })
    }
}

impl Book for Ods {
    fn tabs(&self) -> Vec<Tab> {
        self.tabs.iter().map(|(name, hidden, _)| Tab { name: name.clone(), hidden: *hidden, has_cells: true }).collect()
    }

    fn cells(&mut self, tab: usize, visit: Visit) -> Result<u32> {
        let (mut xml, mut buffer, mut passed) = (content(&mut self.archive)?, Vec::new(), 0);
        loop {
            if let Event::Start(tag) = next(&mut xml, &mut buffer)?
                && tag.local_name().as_ref() == "table"
            {
                if passed == tab {
                    break;
                }
                xml.read_to_end_into(tag.name(), &mut Vec::new()).map_err(damaged)?;
                passed += 1;
            }
        }
        self.extras = Extras::default();
        rows(&mut xml, &mut self.extras, visit)?;
        Ok(self.tabs[tab].2)
    }

    fn extras(&mut self, _tab: usize) -> Result<Extras> {
        Ok(std::mem::take(&mut self.extras))
    }
}

/// From just inside a table to its end.
fn rows(xml: &mut Reader<impl BufRead>, extras: &mut Extras, visit: Visit) -> Result<()> {
    let (mut buffer, mut filled) = (Vec::new(), Vec::<(u32, u32, Value)>::new());
    let (mut row, mut column, mut height) = (0u32, 0u32, 1);
    let (mut copied_cells, mut copied_bytes) = (0u64, 0u64);
    loop {
        match next(xml, &mut buffer)? {
            Event::Start(tag) if tag.local_name().as_ref() == "table-row" => {
                (column, height) = (0, count(&tag, "number-rows-repeated")?);
            }
            Event::Start(tag) if matches!(tag.local_name().as_ref(), "table-cell" | "covered-table-cell") => {
                let width = count(&tag, "number-columns-repeated")?;
                let (down, across) = (count(&tag, "number-rows-spanned")?, count(&tag, "number-columns-spanned")?);
                let value = value(&tag, paragraphs(xml)?, extras)?;
                if let Some(value) = value.filter(|_| tag.local_name().as_ref() == "table-cell") {
                    if down > 1 || across > 1 {
                        let last = (row.saturating_add(down - 1), column.saturating_add(across - 1));
                        extras.merged.push(((row, column), last));
                    }
                    let copies = u64::from(width) * u64::from(height) - 1;
                    let bytes = if let Value::Text(text) = &value { text.len() as u64 } else { 0 };
                    copied_cells = copied_cells.saturating_add(copies);
                    copied_bytes = copied_bytes.saturating_add(copies.saturating_mul(bytes));
                    if copied_cells > MAX_REPEATED_CELLS || copied_bytes > MAX_REPEATED_BYTES {
                        return Err(too_big(format!("over {} repeated cells, or 1 GB", thousands(MAX_REPEATED_CELLS))));
                    }
                    if filled.len() == MAX_ROW_CELLS {
                        return Err(crate::read::too_wide());
                    }
                    filled.push((column, width, value));
                }
                column = column.saturating_add(width);
            }
            Event::End(tag) if tag.local_name().as_ref() == "table-row" => {
                let end = row.saturating_add(height);
                for row in (row..end).take_while(|_| !filled.is_empty()) {
                    for (first, width, value) in &filled {
                        for column in *first..first.saturating_add(*width) {
                            if let ControlFlow::Break(()) = visit((row, column), value.clone())? {
                                return Ok(());
                            }
                        }
                    }
                }
                filled.clear();
                row = end;
            }
            Event::End(tag) if tag.local_name().as_ref() == "table" => return Ok(()),
            _ => {}
        }
    }
}

/// `shown` is the cell as it is displayed.
fn value(tag: &BytesStart, shown: String, extras: &mut Extras) -> Result<Option<Value<'static>>> {
    let (mut stored, mut is_formula, mut is_error) = (None, false, false);
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(damaged)?;
        let text = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?;
        match attribute.key.local_name().as_ref() {
            "formula" => is_formula = true,
            "value-type" => is_error |= text == "error",
            "value" => stored = text.parse().ok().map(Value::Number).or(stored),
            "date-value" => stored = Value::text(text.trim_end_matches("T00:00:00").replace('T', " ")),
            "time-value" => stored = duration(&text).and_then(Value::text),
            "boolean-value" | "string-value" => stored = Value::text(text.into_owned()).or(stored),
            _ => {}
        }
    }
    extras.without_result += u64::from(is_formula && attribute(tag, "value-type")?.is_none() && shown.is_empty());
    let is_padded = shown.len() > 1 && shown.starts_with('0') && shown.bytes().all(|byte| byte.is_ascii_digit());
    Ok(match stored {
        _ if is_error => Some(Value::Error),
        Some(Value::Number(number)) if is_padded && shown.parse() == Ok(number) => Value::text(shown),
        Some(value) => Some(value),
        None => Value::text(shown),
    })
}

/// From `PT36H30M00S`.
fn duration(text: &str) -> Option<String> {
    let mut seconds = 0.0;
    for part in text.trim_start_matches(['-', 'P']).replace('T', "").split_inclusive(['D', 'H', 'M', 'S']) {
        let mut units = [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)].into_iter();
        seconds += units.find_map(|(unit, size)| Some(part.strip_suffix(unit)?.parse::<f64>().ok()? * size))?;
    }
    Some(clock(if text.starts_with('-') { -seconds } else { seconds }))
}

/// The text from just inside a cell to its end, without comments and drawings.
fn paragraphs(xml: &mut Reader<impl BufRead>) -> Result<String> {
    let (mut text, mut buffer, mut depth, mut seen) = (String::new(), Vec::new(), 0, false);
    while text.len() <= MAX_CELL_BYTES {
        match next(xml, &mut buffer)? {
            Event::Start(tag) if depth == 0 && !matches!(tag.local_name().as_ref(), "p" | "h") => {
                xml.read_to_end_into(tag.name(), &mut Vec::new()).map_err(damaged)?;
            }
            Event::Start(tag) => {
                match tag.local_name().as_ref() {
                    "p" | "h" if std::mem::replace(&mut seen, true) => text.push('\n'),
                    "line-break" => text.push('\n'),
                    "tab" => text.push('\t'),
                    "s" => text.push_str(&" ".repeat((count(&tag, "c")? as usize).min(MAX_CELL_BYTES + 1))),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) if depth == 0 => return Ok(text),
            Event::End(_) => depth -= 1,
            Event::Text(part) if depth > 0 => text.push_str(&part.xml10_content()),
            Event::CData(part) if depth > 0 => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) if depth > 0 => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(damaged)?);
            }
            _ => {}
        }
    }
    Err(too_big(format!("a cell of more than {} MB", MAX_CELL_BYTES >> 20)))
}

fn content(archive: &mut Archive) -> Result<Reader<impl BufRead>> {
    let mut xml = Reader::from_reader(BufReader::new(archive.by_name("content.xml").map_err(damaged)?));
    xml.config_mut().expand_empty_elements = true;
    Ok(xml)
}

fn next<'a>(xml: &mut Reader<impl BufRead>, buffer: &'a mut Vec<u8>) -> Result<Event<'a>> {
    buffer.clear();
    match xml.read_event_into(buffer).map_err(damaged)? {
        Event::Eof => Err(damaged("it ends too early")),
        event => Ok(event),
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    if !tag.attributes_raw().contains(name) {
        return Ok(None);
    }
    let found = tag.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name);
    let value = found.map(|attribute| attribute.normalized_value(XmlVersion::Implicit1_0)).transpose();
    Ok(value.map_err(damaged)?.map(Into::into))
}

/// An attribute that is 1 unless it is given.
fn count(tag: &BytesStart, name: &str) -> Result<u32> {
    attribute(tag, name)?.map_or(Ok(1), |text| text.parse::<u32>().map(|count| count.max(1)).map_err(damaged))
}
