//! Quantities, beyond what the recorded answers of the API server cover.

#![allow(clippy::unwrap_used)]

use plimsoll_core::Quantity;
use plimsoll_core::quantity::QuantityError;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn quantity(text: &str) -> Quantity {
    text.parse().unwrap()
}

#[test]
fn prints_canonically() {
    let cases = [
        (".25Gi", "256Mi"),
        ("1.5Gi", "1536Mi"),
        ("1.1Gi", "1181116006400m"),
        ("0.5", "500m"),
        ("1000m", "1"),
        ("1.0001", "1000100u"),
        ("0.1n", "1n"),
        ("1000000", "1M"),
        ("12e5", "1200e3"),
        ("1e100", "10e99"),
        ("-1.5Ki", "-1536"),
        ("9007199254740993", "9007199254740993"),
    ];
    for (written, canonical) in cases {
        assert_eq!(quantity(written).to_string(), canonical);
    }
}

#[test]
fn spells_for_files_and_for_people() {
    assert_eq!(quantity("1.1Gi").spelling(), "1.1Gi");
    assert_eq!(quantity("1073741825").spelling(), "1073741825");
    assert_eq!(quantity("1073741825").brief_bytes(), "1Gi");
    assert_eq!(quantity("28570Mi").brief_bytes(), "27.9Gi");
}

#[test]
fn compares_by_value_at_any_size() {
    let ascending = ["-1e40", "-1e39", "-1", "0", "1n", "1G", "1Gi", "1e27", "1e28", "2e28", "1e29", "1e100"]
        .map(quantity);
    assert!(ascending.is_sorted_by(|a, b| a < b));
    assert_eq!(quantity("1e40") + quantity("1e40"), quantity("2e40"));
}

#[test]
fn refuses_what_would_be_slow() {
    for text in ["1e999999999", "1e-999999999", &"9".repeat(1001)] {
        assert_eq!(text.parse::<Quantity>(), Err(QuantityError::OutOfRange));
    }
}

#[test]
fn guesses_what_was_meant() {
    let cases: [(&str, bool, &[&str]); 9] = [
        ("1GB", false, &["1Gi", "1G"]),
        ("1gi", false, &["1Gi"]),
        ("512 MiB", false, &["512Mi"]),
        ("1K", false, &["1Ki", "1k"]),
        ("1,5Gi", false, &["1.5Gi"]),
        ("1,000m", true, &["1000m"]),
        ("2 cores", true, &["2"]),
        ("“500m”", true, &["500m"]),
        ("lots", false, &[]),
    ];
    for (written, is_cpu, meant) in cases {
        assert_eq!(Quantity::guesses(written, is_cpu), meant, "{written}");
    }
}

const GRAMMAR: &str = "-?[0-9]{1,3}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTP]i|e-?[0-9]|)";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn printing_keeps_the_value(text in GRAMMAR) {
        let value = quantity(&text);
        prop_assert_eq!(quantity(&value.to_string()), value);
        prop_assert_eq!(quantity(&value.spelling()), value);
    }

    #[test]
    fn arithmetic_is_exact(a in GRAMMAR, b in GRAMMAR) {
        let (a, b) = (quantity(&a), quantity(&b));
        prop_assert_eq!(a + b - b, a);
        prop_assert_eq!(a.times(3), a + a + a);
        prop_assert_eq!(a < b, (a - b).is_negative());
    }

    #[test]
    fn any_text_gets_an_answer(text in "[-+0-9.eEiKMm é]{0,50}") {
        match text.parse::<Quantity>() {
            Ok(value) => prop_assert!(!value.times(u64::MAX).brief_bytes().is_empty()),
            Err(_) => prop_assert!(Quantity::guesses(&text, false).iter().all(|guess| guess.parse::<Quantity>().is_ok())),
        }
    }
}
