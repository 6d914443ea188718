//! Joins to one table's rows every table that its links reach.

use assay_contracts::caveat::Caveat;
use assay_contracts::joining::{Join, JoinKind, Joining, Matched, Measure};

use super::compute::compute;
use super::extend::Addition;
use super::flags::{self, Given};
use super::gather::Gathered;
use super::links::{Link, Links};
use super::table::Table;
use super::{Joined, Joiner, design, disclose, names};
use crate::Result;

/// Links from the analysed table to the farthest one.
pub(super) const MAX_DEPTH: usize = 3;
/// With fewer of its rows before a date, a table is not the history of that date.
const EARLIER_SHARE: f64 = 0.2;

struct Builder<'a> {
    joiner: &'a Joiner<'a>,
    tables: &'a [Table],
    given: &'a Given,
    /// Each leads away from the base.
    tree: Vec<Link>,
    joins: Vec<Join>,
    notes: Vec<String>,
    caveats: Vec<Caveat>,
}

impl Joiner<'_> {
    pub(super) fn view(&self, gathered: &Gathered, links: &Links, given: &Given, base: usize) -> Result<Joined> {
        let tables = &gathered.tables[..];
        let (tree, used) = reach(links, base);
        let notes = used.iter().filter_map(|at| disclose::stacked(&tables[*at])).collect();
        let mut builder = Builder { joiner: self, tables, given, tree, joins: Vec::new(), notes, caveats: Vec::new() };
        let Table { raw, profile, .. } = builder.complete(base)?;
        let Builder { joins, notes, mut caveats, .. } = builder;
        let mut joining = Joining {
            rows_of: tables[base].name.clone(),
            tables: used.iter().map(|at| tables[*at].shape()).collect(),
            joins,
            left_out: gathered.skipped.iter().map(|skipped| skipped.name.clone()).collect(),
            notes,
        };
        joining.notes.extend(gathered.skipped.iter().map(|skipped| skipped.note.clone()));
        for at in (0..tables.len()).filter(|at| !used.contains(at)) {
            let note = disclose::unlinked(tables, links, &used, at);
            // A workbook often has a sheet of notes, but a file that was named was meant to be used.
            if !used.iter().any(|other| tables[*other].file == tables[at].file) {
                caveats.push(disclose::unused_file(&note));
            }
            joining.left_out.extend(tables[at].names().map(str::to_owned));
            joining.notes.push(note);
        }
        caveats.extend(disclose::risks(&joining, &profile));
        Ok(Joined { raw, profile, joining: Some(joining), caveats })
    }
}

/// The shortest way to each table, and the tables reached. None is used twice, so no row is summarised into itself.
fn reach(links: &Links, base: usize) -> (Vec<Link>, Vec<usize>) {
    let (mut tree, mut used, mut start) = (Vec::<Link>::new(), vec![base], 0);
    // A table that the user has linked is reached by that link, unless the link leads nowhere but to it.
    let awaits_flag = |link: &Link, used: &[usize]| {
        let given = links.found.iter().filter(|other| other.given).filter_map(|other| other.from(link.tables[1]));
        let is_reachable = |table: usize| {
            let onward = links.found.iter().filter_map(|other| other.from(table));
            used.contains(&table) || onward.into_iter().any(|other| other.tables[1] == base && table < link.tables[1])
        };
        !link.given && given.into_iter().any(|other| is_reachable(other.tables[1]))
    };
    for _ in 0..MAX_DEPTH {
        let frontier = used[start..].to_vec();
        start = used.len();
        for link in links.found.iter().filter_map(|link| frontier.iter().find_map(|table| link.from(*table))) {
            if !used.contains(&link.tables[1]) && !awaits_flag(&link, &used[..start]) {
                used.push(link.tables[1]);
                tree.push(link);
            } else if link.single[1] && tree.iter().any(|known| known.tables == link.tables) {
                tree.push(link);
            }
        }
    }
    tree.sort_by_key(|link| link.tables);
    (tree, used)
}

impl Builder<'_> {
    /// The table, with all that is joined into it.
    fn complete(&mut self, at: usize) -> Result<Table> {
        let left = &self.tables[at];
        let links: Vec<Link> = self.tree.iter().filter(|link| link.tables[0] == at).cloned().collect();
        let mut taken: Vec<String> = left.column_names().into_iter().map(str::to_lowercase).collect();
        let mut additions = Vec::new();
        for parallel in links.chunk_by(|one, other| one.tables == other.tables) {
            let right = self.complete(parallel[0].tables[1])?;
            for link in parallel {
                let mut join = self.design(link, &right)?;
                for added in &mut join.columns {
                    if parallel.len() > 1 {
                        added.name = format!("{} {}", link.keys[0].column, added.name);
                    } else if self.is_ambiguous(&added.name, link) {
                        added.name = format!("{}.{}", right.name, added.name);
                    }
                    added.name = names::unused(&added.name, |name| taken.contains(&name.to_lowercase()));
                    taken.push(added.name.to_lowercase());
                }
                let computed = compute(left, &right, &join)?;
                self.caveats.extend(disclose::conflicts(&join, &computed.conflicts));
                self.joins.push(join.clone());
                additions.push(Addition { join, table: right.clone(), computed });
            }
        }
        self.joiner.extend(left, &additions)
    }

    /// Whether another table brings a column of this name into the view.
    fn is_ambiguous(&self, name: &str, link: &Link) -> bool {
        let is_dropped = |table: usize, column: &str| {
            self.tree.iter().any(|link| {
                link.tables[1] == table && (!link.single[1] || link.keys.iter().any(|key| key.other == column))
            })
        };
        let mut others = self.tree.iter().flat_map(|link| link.tables).filter(|table| *table != link.tables[1]);
        self.tables[link.tables[1]].find(name).is_some()
            && others.any(|table| {
                let found = self.tables[table].find(name);
                found.is_some_and(|column| table == link.tables[0] || !is_dropped(table, &column.name))
            })
    }

    fn design(&mut self, link: &Link, right: &Table) -> Result<Join> {
        let [left, own] = link.tables.map(|at| &self.tables[at]);
        let mut join = Join {
            into: left.name.clone(),
            table: right.name.clone(),
            kind: JoinKind::Summary,
            keys: link.keys.clone(),
            dated_by: None,
            before: None,
            matched: Matched::default(),
            used: Matched::default(),
            columns: Vec::new(),
            flags: String::new(),
        };
        let trial = compute(left, right, &join)?;
        (join.matched, join.used) = (trial.matched, trial.used);
        let is_limited = self.given.limits.iter().any(|((table, _), limit)| {
            *table == link.tables[1] && limit.as_ref().is_some_and(|(table, _)| *table == link.tables[0])
        });
        if link.single[1] && !is_limited {
            join.columns = design::lookup(right, &join);
            join.kind = design::kind_of_lookup(&join.columns);
        } else {
            let inner: Vec<Join> = self.joins.iter().filter(|inner| inner.into == right.name).cloned().collect();
            self.limit_in_time(link, &mut join)?;
            // An order's date dates its items too, but is no sure limit: a product's launch would look the same.
            let mut looked_up =
                inner.iter().flat_map(|inner| &inner.columns).filter(|added| added.measure == Measure::Value);
            let dates_rows =
                |name: &str| design::event_dates(right).any(|date| date.name == name && !names::is_start(name));
            join.dated_by =
                join.dated_by.or_else(|| Some(looked_up.find(|added| dates_rows(&added.name))?.name.clone()));
            join.columns = design::summary(right, &join, &inner);
            if join.columns.len() > design::MAX_MEASURES {
                self.notes.push(disclose::truncated(&join));
                join.columns.truncate(design::MAX_MEASURES);
            }
        }
        join.columns.retain(|added| added.source.is_none() || added.source.as_deref() != own.part_column());
        join.flags = flags::spell(&join);
        Ok(join)
    }

    /// Finds the date of the summarised rows, and the earliest date of the other side that has a history before it.
    fn limit_in_time(&self, link: &Link, join: &mut Join) -> Result<()> {
        let [left, right] = link.tables.map(|at| &self.tables[at]);
        let given = self.given.limits.iter().find(|((table, _), limit)| {
            *table == link.tables[1] && limit.as_ref().is_none_or(|(table, _)| *table == link.tables[0])
        });
        if let Some(((_, date), limit)) = given {
            (join.dated_by, join.before) = (Some(date.clone()), limit.as_ref().map(|(_, name)| name.clone()));
            return Ok(());
        }
        let is_key = |name: &str| join.keys.iter().any(|key| key.column == name || key.other == name);
        let any_date = || right.profile.columns.iter().find(|c| c.kind.is_date() && !names::is_birth(&c.name));
        let complete_date = design::event_dates(right).next();
        let Some(date) = complete_date.or_else(any_date).filter(|date| !is_key(&date.name)) else { return Ok(()) };
        // A thing's history follows its start; but where its key recurs, the rows are events, however they are dated.
        let limits = design::event_dates(left).filter(|limit| {
            complete_date.is_some() && !is_key(&limit.name) && !(link.single[0] && names::is_start(&limit.name))
        });
        let mut best: Option<(u64, &String)> = None;
        for limit in limits {
            let trial = Join { dated_by: Some(date.name.clone()), before: Some(limit.name.clone()), ..join.clone() };
            let earlier = compute(left, right, &trial)?.counted;
            if earlier as f64 >= EARLIER_SHARE * join.used.rows as f64 && best.is_none_or(|(least, _)| earlier < least)
            {
                best = Some((earlier, &limit.name));
            }
        }
        (join.dated_by, join.before) = (Some(date.name.clone()), best.map(|(_, name)| name.clone()));
        Ok(())
    }
}
