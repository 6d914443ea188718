//! What the names of columns and tables say about keys. It knows English only.

use crate::words;

const KEY_WORDS: &str = "id ids key code no nr num number ref uuid guid pk fk sk";
/// Under these names, any two tables have columns that mean different things.
const GENERIC: &str = "row index idx line serial sl s sr unnamed column record seq rank name title value type status";
const PERIODS: &str = "year month week day date quarter period hour time";
const BIRTHS: &str = "birth birthday birthdate born dob";
const STARTS: &str = "signup sign signed join joined created creation registered registration open opened start \
    started hire hired since first enrolled";

/// How surely two columns' names mean the same thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kinship {
    None,
    /// `id` and `id`.
    Generic,
    /// `region` and `Region`, or `order date` and `date`.
    Alike,
    /// `customer_id` and `CustomerNo`, or the `id` of a table called customers.
    Key,
}

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

fn says(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| lists(list, word))
}

fn singular(word: &str) -> String {
    let cut = |ending| word.strip_suffix(ending).filter(|rest: &&str| rest.len() > 1);
    match word {
        "people" => "person".to_owned(),
        _ if word.ends_with("ss") || word.ends_with("us") => word.to_owned(),
        _ if ["sses", "xes", "ches", "shes", "uses"].iter().any(|end| word.ends_with(end))
            && !word.ends_with("ouses") =>
        {
            cut("es").unwrap_or(word).to_owned()
        }
        _ => cut("ies").map_or_else(|| cut("s").unwrap_or(word).to_owned(), |root| format!("{root}y")),
    }
}

/// What a column is about: its words, without those that only say that it is a key.
fn subject(name: &str) -> Vec<String> {
    words(name).iter().filter(|word| !lists(KEY_WORDS, word)).map(|word| singular(word)).collect()
}

pub(super) fn is_key_name(name: &str) -> bool {
    let words = words(name);
    // "Number of rooms" is an amount.
    words.last().is_some_and(|word| lists(KEY_WORDS, word)) || words.first().is_some_and(|word| word == "id")
}

pub(super) fn is_generic(name: &str) -> bool {
    subject(name).iter().all(|word| lists(GENERIC, word) || word.parse::<u32>().is_ok())
}

pub(super) fn is_period(name: &str) -> bool {
    says(name, PERIODS)
}

pub(super) fn is_birth(name: &str) -> bool {
    says(name, BIRTHS)
}

/// A date on which something began, so that its history comes after it.
pub(super) fn is_start(name: &str) -> bool {
    says(name, STARTS)
}

/// `customer_id`, `customerid` and `billing customer` point to `shop_customers`.
pub(super) fn points_to(column: &str, table: &str) -> bool {
    let (subject, table): (_, Vec<String>) =
        (subject(column), words(table).iter().map(|word| singular(word)).collect());
    let names = |word: &str| table.iter().any(|own| own == word) || table.concat() == word;
    let is_word = |word: &&String| word.parse::<u32>().is_err() && !lists(GENERIC, word);
    subject
        .last()
        .filter(is_word)
        .is_some_and(|last| names(last) || names(&subject.concat()) || last.strip_suffix("id").is_some_and(names))
}

/// Each side is a table's name and a column's.
pub(super) fn kinship(one: [&str; 2], other: [&str; 2]) -> Kinship {
    let refers = |[_, column]: [&str; 2], [table, key]: [&str; 2]| {
        let own = subject(key);
        (own.is_empty() || own == ["name"]) && points_to(column, table)
    };
    if refers(one, other) || refers(other, one) {
        return Kinship::Key;
    }
    let same = words(one[1]).concat() == words(other[1]).concat();
    if is_generic(one[1]) || is_generic(other[1]) {
        return if same { Kinship::Generic } else { Kinship::None };
    }
    let (left, right) = (subject(one[1]), subject(other[1]));
    let [left_key, right_key] = [one[1], other[1]].map(is_key_name);
    let shortens = |short: &[String], long: &[String]| matches!((short, long), ([short], [long]) if short.len() >= 3 && long.starts_with(short.as_str()));
    let abbreviated = left_key && right_key && (shortens(&left, &right) || shortens(&right, &left));
    let equal = same || left.concat() == right.concat();
    let owned = [one, other].iter().any(|[table, column]| points_to(column, table));
    if (equal && (left_key || right_key || owned)) || abbreviated {
        Kinship::Key
    } else if equal || left.ends_with(&right) || right.ends_with(&left) {
        Kinship::Alike
    } else {
        Kinship::None
    }
}

/// `wanted`, numbered if that is needed to make it free.
pub(super) fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|copy| format!("{wanted}_{copy}"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_related_by_meaning() {
        let of = |column, table, other| kinship(["sales", column], [table, other]);
        assert_eq!(of("Customer ID", "crm", "customer_id"), Kinship::Key);
        assert_eq!(of("category_id", "categories", "id"), Kinship::Key);
        assert_eq!(of("warehouseid", "Warehouses", "ID"), Kinship::Key);
        assert_eq!(of("cust_no", "crm", "CustomerID"), Kinship::Key);
        assert_eq!(of("Store", "stores", "store"), Kinship::Key);
        assert_eq!(of("sale date", "weather", "date"), Kinship::Alike);
        assert_eq!(of("Row ID", "staff", "row_id"), Kinship::Generic);
        assert_eq!(of("product_id", "customers", "id"), Kinship::None);
    }
}
