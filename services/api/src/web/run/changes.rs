//! One page of the change log, which can be far larger than memory.

use std::io::Read;

use serde::Deserialize;

pub const PAGE_SIZE: usize = 50;

#[derive(Debug, PartialEq, Deserialize)]
pub struct Change {
    pub row: u64,
    pub column: String,
    pub rule: String,
    pub before: String,
    pub after: String,
}

/// An empty column or rule matches any.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub column: String,
    pub rule: String,
    /// How many matches come before the page.
    pub from: usize,
}

/// Also says whether more follow.
pub fn page(log: impl Read, filter: &Filter) -> csv::Result<(Vec<Change>, bool)> {
    let fits = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
    let is_wanted = |change: &csv::Result<Change>| match change {
        Ok(change) => fits(&filter.column, &change.column) && fits(&filter.rule, &change.rule),
        Err(_) => true,
    };
    let matches = csv::Reader::from_reader(log).into_deserialize().filter(is_wanted);
    let mut changes = matches.skip(filter.from).take(PAGE_SIZE + 1).collect::<csv::Result<Vec<_>>>()?;
    let has_more = changes.len() > PAGE_SIZE;
    changes.truncate(PAGE_SIZE);
    Ok((changes, has_more))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_one_column_follow_each_other_and_keep_cells_as_they_are() {
        let lines =
            (1..=120).map(|row| format!("{row},{},stray spaces,\" a,\nb \",\n", ["odd", "even"][(row + 1) % 2]));
        let log = format!("row,column,rule,before,after\n{}", String::from_iter(lines));
        let odd = |from| page(log.as_bytes(), &Filter { column: "odd".into(), from, ..Filter::default() }).unwrap();
        let ((first, more), (second, still_more)) = (odd(0), odd(PAGE_SIZE));
        assert_eq!((first.len(), more, second.len(), still_more), (50, true, 10, false));
        assert_eq!((second[0].row, second[0].before.as_str(), second[0].after.as_str()), (101, " a,\nb ", ""));
    }
}
