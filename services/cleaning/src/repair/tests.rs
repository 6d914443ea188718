//! Generated tables whose truth is known: how much is mended, and that nothing is harmed.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::changes::Rule;
use crate::testing::typed_csv;

type Rows = Vec<Vec<String>>;

fn read(header: &str, rows: &Rows) -> Typed {
    typed_csv(&rows.iter().fold(format!("{header}\n"), |text, row| text + &row.join(",") + "\n")).0
}

/// Fits on four rows in five, and applies to all after a trip through JSON.
fn repaired(header: &str, rows: &Rows) -> (Typed, Doubts) {
    let mut typed = read(header, rows);
    let subject =
        |name: &str| Subject { name: name.to_owned(), scope: Scope::Everything, is_personal: false, real: vec![] };
    let subjects: Vec<_> = header.split(',').map(subject).collect();
    let training: Vec<usize> = (0..rows.len()).filter(|row| row % 5 != 0).collect();
    let fitted = Repairs::fit(typed.excerpt(subjects.iter().map(|s| &s.name), &training).unwrap(), &subjects).unwrap();
    let repairs: Repairs = serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap();
    let doubts = repairs.apply(&mut typed).unwrap();
    (typed, doubts)
}

fn table(seed: u64, rows: usize, mut row: impl FnMut(usize, &mut ChaCha8Rng) -> String) -> Rows {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..rows).map(|number| row(number, &mut rng).split(',').map(String::from).collect()).collect()
}

fn word(seed: usize) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
    (0..8).map(|_| rng.random_range('a'..='z')).collect()
}

fn normal(rng: &mut ChaCha8Rng, mean: f64, deviation: f64) -> f64 {
    mean + deviation * ((0..12).map(|_| rng.random_range(0.0..1.0)).sum::<f64>() - 6.0)
}

fn cell(typed: &Typed, name: &str, row: usize) -> String {
    typed.frame.column(name).unwrap().take(&[row]).unwrap().texts().unwrap().remove(0).unwrap_or_default()
}

fn changes(typed: &Typed, name: &str) -> u64 {
    typed.log.count_where(name, |rule| !rule.is_reading())
}

const SHOPS: &str = "shop,owner,code,town,region,status,amount";

fn shops(seed: u64) -> Rows {
    table(seed, 800, |_, rng| {
        let (shop, status) = (rng.random_range(0..40), ["delivered", "returned", "cancelled"][rng.random_range(0..3)]);
        let (owner, town, region) = (word(100 + shop), word(200 + shop / 2), word(300 + shop / 10));
        format!("{},{owner},{},{town},{region},{status},{}", word(shop), 40_000 + 37 * shop, rng.random_range(1..900))
    })
}

#[test]
fn typos_and_gaps_are_mended_with_no_harm() {
    for seed in 0..4 {
        let (clean, mut rng) = (shops(seed), ChaCha8Rng::seed_from_u64(seed + 50));
        let mut dirty = clean.clone();
        for text in dirty.iter_mut().flat_map(|row| &mut row[..6]) {
            let (mut letters, at) = (Vec::from_iter(text.chars()), rng.random_range(1..4));
            // No stray letter is an e, which would make a code another number.
            match rng.random_range(0..150) {
                0 => letters[at] = rng.random_range('f'..='z'),
                1 if letters[0].is_alphabetic() => letters.swap(at, at + 1),
                2 if letters[0].is_alphabetic() => _ = letters.remove(at),
                3 => letters.insert(at, rng.random_range('f'..='z')),
                4 => letters.clear(),
                _ => {}
            }
            *text = String::from_iter(letters);
        }
        let (typed, _) = repaired(SHOPS, &dirty);
        let (mut wrong, mut mended) = (0, 0);
        for (column, name) in SHOPS.split(',').enumerate() {
            for (row, now) in typed.frame.texts(name).unwrap().into_iter().map(Option::unwrap_or_default).enumerate() {
                let (was, truth) = (&dirty[row][column], &clean[row][column]);
                assert!(now == *truth || now == *was || (now.is_empty() && was != truth), "{was} became {now}");
                wrong += usize::from(was != truth);
                mended += usize::from(was != truth && now == *truth);
            }
        }
        assert!(wrong > 100 && 10 * mended > 9 * wrong, "seed {seed}: {mended} of {wrong}");
    }
}

#[test]
fn an_unreadable_number_is_logged_once_from_its_text() {
    let mut rows = shops(1);
    let truth = rows[10][2].clone();
    rows[10][2].replace_range(1..2, "o");
    let (typed, _) = repaired(SHOPS, &rows);
    assert_eq!(cell(&typed, "code", 10), truth);
    assert_eq!([Rule::Unreadable, Rule::DeterminedTypo].map(|rule| typed.log.count("code", rule)), [0, 1]);
}

#[test]
fn real_minorities_and_other_numbers_are_doubted_and_stay() {
    let mut rows = shops(2);
    rows[1][3] = "elsewhere".to_owned();
    rows[2][2] = (rows[2][2].parse::<u32>().unwrap() + 1).to_string();
    let (typed, doubts) = repaired(SHOPS, &rows);
    assert_eq!(typed.frame, read(SHOPS, &rows).frame);
    let doubted: Vec<_> = doubts.others.iter().map(|doubt| (doubt.column.as_str(), doubt.cells)).collect();
    assert_eq!(doubted, [("code", 1), ("town", 1)]);
}

#[test]
fn labels_that_only_look_alike_stay() {
    let header = "kind,country,item,branch,label,departs";
    let rows = table(3, 900, |row, rng| {
        let kind = if row % 200 == 1 { "Type II" } else { "Type I" };
        let country = match row {
            7 => "Iceland".to_owned(),
            _ if row % 50 == 3 => word(row),
            _ => "Ireland".to_owned(),
        };
        // One small branch labels its items in its own way, and sources disagree about a time.
        let (item, branch) = (row % 29, if row < 20 { "west" } else { "east" });
        let departs = 10 + item + usize::from(rng.random_bool(0.2));
        let label = format!("{}{}", word(item), if branch == "west" { "w" } else { "e" });
        format!(
            "{kind},{country},{},{branch},{label},{}",
            word(500 + item),
            if row % 40 == 9 { String::new() } else { departs.to_string() }
        )
    });
    assert_eq!(repaired(header, &rows).0.frame, read(header, &rows).frame);
}

#[test]
fn a_spilt_value_goes_back() {
    let mut rows = shops(4);
    for row in rows.iter_mut().step_by(23) {
        row[3] = format!("{} {}", row[3], row[4]);
        row[4].clear();
    }
    let (typed, _) = repaired(SHOPS, &rows);
    assert_eq!((typed.log.count("region", Rule::Spilt), &typed.frame), (35, &read(SHOPS, &shops(4)).frame));
}

#[test]
fn zeros_are_blanked_doubted_or_real_by_their_shape() {
    let header = "height,pulse,shed,shed_area,spend,children";
    let rows = table(5, 600, |row, rng| {
        let mut unless = |every: usize, mean, deviation| {
            if row % every == 1 { 0.0 } else { normal(rng, mean, deviation).round() }
        };
        let (height, pulse, area) = (unless(41, 170.0, 9.0), unless(7, 70.0, 12.0), unless(13, 400.0, 30.0));
        let spend = if row % 3 == 0 { 0.0 } else { normal(rng, 3.0, 1.0).exp() };
        let shed = if area == 0.0 { "no shed" } else { "wooden" };
        format!("{height},{pulse},{shed},{area},{spend:.2},{}", rng.random_range(0..4))
    });
    let (typed, doubts) = repaired(header, &rows);
    assert_eq!(Vec::from_iter(header.split(',').map(|name| changes(&typed, name))), [15, 0, 0, 0, 0, 0]);
    assert_eq!(Vec::from_iter(doubts.placeholders.iter().map(|doubt| doubt.column.as_str())), ["pulse"]);
}

#[test]
fn placeholders_are_found_in_numbers_dates_and_words() {
    let header = "a,b,c,later,signed,born,answer";
    let rows = table(6, 500, |row, rng| {
        let mut reading = || if row % 25 == 1 { -200 } else { rng.random_range(2..1500) };
        let (a, b, c, later) = (reading(), reading(), reading(), if row == 5 { -999 } else { 18 + row as i32 % 60 });
        let signed = match row % 100 {
            1 => "1900-01-01".to_owned(),
            5 => "9999-12-31".to_owned(),
            _ => format!("2021-0{}-1{}", 1 + row % 9, row % 10),
        };
        let answer = ["agreed", "refused", "unknown", "???"][if row == 2 { 3 } else { rng.random_range(0..3) }];
        format!("{a},{b},{c},{later},{signed},{}-01-01,{answer}", 1940 + row % 60)
    });
    let (typed, doubts) = repaired(header, &rows);
    assert_eq!(Vec::from_iter(header.split(',').map(|name| changes(&typed, name))), [20, 20, 20, 1, 10, 0, 1]);
    assert!(doubts.placeholders.is_empty() && doubts.others[0].reason.contains("\"unknown\""), "{doubts:?}");
}
