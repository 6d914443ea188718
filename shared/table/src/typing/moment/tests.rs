use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn resolved(text: &str, day_first: bool) -> Option<NaiveDateTime> {
    read(text)?.resolve(Order { day_first, ..Order::default() })
}

#[test]
fn the_usual_spellings_are_dates() {
    #[rustfmt::skip]
    let cases: [(&str, &[&str]); 5] = [
        ("2024-03-05 00:00:00", &[
            "2024-03-05", "5.3.2024", "05-Mar-24", "05MAR2024", "2024年3月5日", "Di, 5. März 2024", "mar. 5 mars 2024",
            "5 de marzo de 2024", "5 marca 2024", "5 марта 2024 г.", "2024-W10-2", "2024-03-04 24:00",
        ]),
        ("2024-03-05 18:05:00", &[
            "Tuesday, March 5th, 2024 6:05 PM", "2024-03-05 18:05:00Z", "05/03/2024 18.05.00", "5 mars 2024 à 18h05",
            "6:05 p.m., March 5, 2024", "Tue Mar 5 13:05:00 EST 2024", "05/Mar/2024:11:05:00 -0700", "20240305T180500Z",
            "2024-03-05T19:05+01:00[Europe/Paris]", "Tue Mar 05 2024 23:35:00 GMT+0530 (India Standard Time)",
        ]),
        ("2024-01-01 00:00:00", &["2024-01", "Jan-24", "janvier 2024", "2024-Q1", "Q1 2024", "2024-W01", "2024M01"]),
        ("1999-03-25 00:00:00", &["03/25/99"]),
        ("2024-03-04 23:30:00.250", &["2024-03-05T00:30:00.250+01:00"]),
    ];
    for (expected, spellings) in cases {
        for text in spellings {
            assert_eq!(resolved(text, true).map(|moment| moment.to_string()).as_deref(), Some(expected), "{text}");
        }
    }
}

#[test]
fn near_misses_are_not() {
    #[rustfmt::skip]
    let cases = [
        "2024-02-30", "1.2.10", "2024.03", "10.0.0.1", "555-12-1234", "March 5", "12:30:00", "é:é 123", "10,11,12",
        "2024-Q5", "SO-2024-01", "MAR-1234", "2024-03-05 10:00 XYZ", "5 jui 2024",
    ];
    for text in cases {
        assert_eq!(read(text), None, "{text}");
    }
}

#[test]
fn times_of_day() {
    for (text, expected) in [("12:05 a.m.", "00:05"), ("18.00.00", "18:00"), ("7:10p", "19:10"), ("6 PM", "18:00")] {
        assert_eq!(time(text).unwrap().format("%H:%M").to_string(), expected);
    }
    for text in ["25:00", "1:2", "18.30", "13:00 pm", "1:00:00.1.2", "6 a"] {
        assert_eq!(time(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_moment_survives_every_spelling(
        seconds in 0..3_000_000_000_i64,
        day in prop::sample::select(vec!["%F", "%d/%m/%Y", "%-m/%-d/%y", "%d.%m.%y", "%A, %B %-d, %Y", "%d-%b-%y", "%G-W%V-%u"]),
        clock in prop::sample::select(vec![" %T", "T%T%.3fZ", " %-I:%M:%S %p", ", %T +00:00"]),
    ) {
        let moment = DateTime::from_timestamp(seconds, 0).unwrap().naive_utc();
        let text = moment.format(&format!("{day}{clock}")).to_string();
        prop_assert_eq!(resolved(&text, day.starts_with("%d")), Some(moment), "{}", text);
    }

    #[test]
    fn any_text_is_a_date_or_not(text in "([0-9]{1,4}|[-/.:, TWQZ+é年]|mar|pm|20240305){0,12}") {
        prop_assert!(resolved(text.trim(), true).is_none_or(|moment| (999..=10_000).contains(&moment.year())));
    }
}
