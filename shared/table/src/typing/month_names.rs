//! The names of months and weekdays in the main European languages.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// English, German, French, Spanish, Italian, Portuguese, Dutch, Scandinavian, Polish and Russian.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari styczeń stycznia январь января",
    "february februar février febrero febbraio fevereiro februari luty lutego февраль февраля",
    "march märz maerz mrz mars marzo março maart mrt marts marzec marca март марта",
    "april avril abril aprile kwiecień kwietnia апрель апреля",
    "may mai mayo maggio maio mei maj maja май мая",
    "june juni juin junio giugno junho czerwiec czerwca июнь июня",
    "july juli juillet julio luglio julho lipiec lipca июль июля",
    "august août agosto augustus augusti sierpień sierpnia август августа",
    "september septembre septiembre setiembre settembre setembro wrzesień września сентябрь сентября",
    "october oktober octobre octubre ottobre outubro październik października октябрь октября",
    "november novembre noviembre novembro listopad listopada ноябрь ноября",
    "december dezember décembre diciembre dicembre dezembro desember grudzień grudnia декабрь декабря",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag \
    freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves viernes \
    sábado domingo lunedì martedì mercoledì giovedì venerdì sabato domenica segunda terça quarta quinta sexta feira \
    maandag dinsdag woensdag donderdag vrijdag zaterdag zondag";
const LONGEST: usize = 20;

#[derive(Clone, Copy, Default)]
struct Meaning {
    /// A bit for each month whose name starts like this.
    months: u16,
    weekday: bool,
}

/// Every beginning of every name.
static MEANINGS: LazyLock<HashMap<String, Meaning>> = LazyLock::new(|| {
    let beginnings = |names: &'static str, shortest: usize| {
        let names = names.split_whitespace().map(|name| fold(name).chars().collect::<Vec<_>>());
        names.flat_map(move |name| (shortest..=name.len()).map(move |end| String::from_iter(&name[..end])))
    };
    let mut meanings = HashMap::<String, Meaning>::default();
    for (month, names) in MONTHS.iter().enumerate() {
        beginnings(names, 3).for_each(|name| meanings.entry(name).or_default().months |= 1 << month);
    }
    beginnings(WEEKDAYS, 2).for_each(|name| meanings.entry(name).or_default().weekday = true);
    meanings
});

fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.nfd().filter(|character| !is_combining_mark(*character)).flat_map(char::to_lowercase).collect()
}

fn meaning(word: &str) -> Meaning {
    (2..=LONGEST).contains(&word.len()).then(|| MEANINGS.get(&fold(word)).copied()).flatten().unwrap_or_default()
}

/// From 1. None for `jui`, which starts two French months.
pub(crate) fn month(word: &str) -> Option<u32> {
    let months = meaning(word).months;
    months.is_power_of_two().then(|| months.ilog2() + 1)
}

pub(super) fn is_weekday(word: &str) -> bool {
    meaning(word).weekday
}
