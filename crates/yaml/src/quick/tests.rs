use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::super::parse::parse_in_full;
use super::super::split;

const SAMPLES: [&str; 4] = [
    "--- # a\na: b c # d\n\"e\": 'f'\ng:\n- h: -1\n  i: [j, {k: \"l\\n\"}, ]\n-   - m\n    - |\n      n\n\n       o\np:\n",
    "# é\n  a:\n    b: |-\n      c\n     # d\n    e:\n      f\n\n  x<: {}\n  g:h: ~",
    "{\"a\":[1,-2.5e3,null],\"b\":{\"c\":\"\\u00e9\\\"\"}}",
    "{\n  a: \"b\",\n  # c\n  d: [{\n    e: f-g h\n  }],\n}\n",
];
const PIECES: [&str; 37] = [
    "", "", " ", "  ", "\n", "\n ", "\n  ", ":", ": ", "-", "- ", "#", " #", "\"", "'", "\\", "|", ">", "{",
    "}", "[", "]", ",", "a", "é", "&", "*", "!", "?", "%", "...", "---", "\t", "\r", "\u{2028}", "\u{85}",
    "<<",
];

/// Whether the quick reader took it.
fn agrees(text: &str) -> bool {
    let compare = |chunk| {
        let Some(quick) = super::parse(chunk) else { return false };
        let full = parse_in_full(chunk)
            .map(|documents| documents.into_iter().map(|document| document.slots).collect::<Vec<_>>());
        assert_eq!(full.map_err(|error| error.message), Ok(vec![quick.slots]), "{text:?}");
        true
    };
    split(text, 0).into_iter().filter(|chunk| compare(*chunk)).count() > 0
}

#[test]
fn it_reads_ordinary_files() {
    assert_eq!(SAMPLES.map(agrees), [true; 4]);
    assert_eq!(SAMPLES.map(|sample| agrees(&sample.replace('\n', "\r\n"))), [true; 4]);
    assert!(agrees(include_str!("../../../../examples/shop/manifests/cart.yaml")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 25_000, ..ProptestConfig::default() })]

    #[test]
    fn it_never_differs_from_the_full_parser(sample in select(&SAMPLES[..]), damage in vec((0..200_usize, 0..3_usize, select(&PIECES[..])), 1..4)) {
        let mut text = sample.to_owned();
        for (at, length, piece) in damage {
            let start = text.floor_char_boundary(at % (text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), piece);
        }
        agrees(&text);
        agrees(&text.replace('\n', "\r\n"));
    }
}
