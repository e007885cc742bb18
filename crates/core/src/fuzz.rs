//! What must hold for any text that is read as a quantity. `tools/fuzz.sh` looks for exceptions.

use crate::Quantity;

/// Each line is a quantity, or an attempt at one.
pub fn quantities(text: &str) {
    let values: Vec<Quantity> = text.lines().take(3).filter_map(read).collect();
    for (a, b) in values.iter().flat_map(|a| values.iter().map(|b| (*a, *b))) {
        assert_eq!(a.cmp(&b), b.cmp(&a).reverse());
        assert_eq!(a + b, b + a);
        assert_eq!(a < b, (a - b).is_negative(), "{a} and {b}");
        if is_storable(a) && is_storable(b) {
            assert_eq!(a + b - b, a);
            assert_eq!(a.times(3), a + a + a);
            if a.is_positive() && b.is_positive() {
                let rounded = a.rounded_up_to(b);
                assert!(rounded.is_multiple_of(b) && a <= rounded && rounded - b < a, "{a} to {b}");
            }
        }
    }
}

fn is_storable(value: Quantity) -> bool {
    (-Quantity::SERVER_MAX..=Quantity::SERVER_MAX).contains(&value)
}

fn read(text: &str) -> Option<Quantity> {
    let Ok(value) = text.parse::<Quantity>() else {
        for guess in [true, false].into_iter().flat_map(|is_cpu| Quantity::guesses(text, is_cpu)) {
            assert!(guess.parse::<Quantity>().is_ok(), "{guess}");
        }
        return None;
    };
    if is_storable(value) {
        assert_eq!(value.to_string().parse(), Ok(value));
        assert_eq!(value.spelling().parse(), Ok(value));
    }
    // Rust's own reader of numbers is a second opinion. Quantities round up to a nano.
    if let Some(number) = text.parse::<f64>().ok().filter(|number| number.abs() < 1e300) {
        assert!(
            (value.approximate() - number).abs() <= number.abs() * 1e-9 + 1.1e-9,
            "{text} is not {value}"
        );
    }
    assert!(!value.times(u64::MAX).brief_bytes().is_empty());
    Some(value)
}

#[test]
fn they_hold_for_ordinary_quantities() {
    for text in ["1.1Gi\n250m\n-3", "1e100\n0.1n\n8Ei", "1 GB\n12e5\n.5"] {
        quantities(text);
    }
}
