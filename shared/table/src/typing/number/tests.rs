use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn the_usual_spellings_are_numbers() {
    #[rustfmt::skip]
    let cases = [
        (" 12 ", 12.0), ("-.5", -0.5), ("1,234", 1234.0), ("1,5", 1.5), ("0,125", 0.125), ("1.234,5", 1234.5),
        ("1 234 567,25 €", 1_234_567.25), ("12,34,567", 1_234_567.0), ("1'000.5", 1000.5), ("-$1,200.50", -1200.5),
        ("$-3", -3.0), ("($7.50)", -7.5), ("$ (7.50)", -7.5), ("(7,50) €", -7.5), ("45 %", 45.0), ("１２．５", 12.5),
        ("١٢٫٥", 12.5), ("−2e-3", -0.002), ("1,5E+03", 1500.0), ("3.20-", -3.2), ("3,20- EUR", -3.2), ("12,- €", 12.0),
        ("CHF 1’200.–", 1200.0), ("Rs. 500", 500.0), ("R$ 1.234,50", 1234.5), ("$1.1M", 1_100_000.0), ("9 zł", 9.0),
    ];
    for (text, value) in cases {
        assert_eq!(parse_number(text), Some(value), "{text}");
    }
}

#[test]
fn near_misses_are_not() {
    #[rustfmt::skip]
    let cases = [
        "", "-", ".", ",", "$", "()", "nan", "1,23,4", "1.2.3", "--1", "12e4567", "1 2", "e5", "5th", "12A", "10²",
        "CAD101", "1990s", "5-star", "3-4", "5 March", "10 am", "5 ft 11 in", "10 years or more", "12 Main St", "(5",
        "$5 €", "100 CR", "3+", "<5",
    ];
    for text in cases {
        assert_eq!(read(text), None, "{text}");
    }
    assert_eq!(["inf", "5 kg", "12B"].map(parse_number), [None; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_amount_survives_every_spelling(
        cents in 1..100_000_000_000_u64,
        (decimal, grouping) in prop::sample::select(vec![(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{a0}")]),
        (open, close) in prop::sample::select(vec![("", ""), ("-", ""), ("−", ""), ("(", ")"), ("", "-")]),
        (before, after) in prop::sample::select(vec![("", ""), ("$", ""), ("EUR ", ""), ("", " €"), ("", "%"), ("", " kg")]),
    ) {
        let whole = crate::thousands(cents / 100).replace(',', grouping);
        let text = format!("{open}{before}{whole}{decimal}{:02}{after}{close}", cents % 100);
        let sign = if open.is_empty() && close.is_empty() { 1.0 } else { -1.0 };
        prop_assert_eq!(read(&text).map(|number| number.value(decimal == ",")), Some(sign * cents as f64 / 100.0), "{}", text);
    }

    #[test]
    fn a_float_is_read_to_its_last_bit(value in -1e9..1e9_f64, decimals in 0..18_usize) {
        for text in [format!("{value:.decimals$}"), format!("{value:e}")] {
            prop_assert_eq!(parse_number(&text), text.parse().ok());
        }
    }

    #[test]
    fn any_text_is_a_number_or_not(text in "[0-9.,eE()+−$€%kMg ’１é-]{0,9}") {
        prop_assert!(read(text.trim()).is_none_or(|number| number.value(false).is_finite()));
    }
}
