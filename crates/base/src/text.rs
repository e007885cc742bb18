//! Helpers for wording messages.

use std::borrow::Cow;
use std::fmt::Display;

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shortened(word).to_lowercase();
    let limit = |candidate: &str| (candidate.len() / 3).max(1);
    let near =
        candidates.into_iter().filter(|c| c.chars().count().abs_diff(word.chars().count()) <= limit(c));
    let distances = near.map(|c| (strsim::osa_distance(&word, &c.to_lowercase()), c));
    distances.filter(|(distance, c)| *distance <= limit(c)).min().map(|(_, candidate)| candidate)
}

/// "did you mean `x`?", if a candidate is near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(word, candidates).map(|meant| format!("did you mean `{meant}`?"))
}

/// That, or else the candidates.
pub fn suggestion(word: &str, candidates: &[&str]) -> String {
    did_you_mean(word, candidates.iter().copied())
        .unwrap_or_else(|| format!("expected {}", list(candidates.iter().map(|c| format!("`{c}`")), "or")))
}

/// "a", "a and b", "a, b and c".
pub fn list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// "a, b and 3 more". One more is named, as that is no longer.
pub fn first_few(mut items: Vec<String>, most: usize) -> String {
    if items.len() > most + 1 {
        let more = format!("{} more", items.len() - most);
        items.splice(most.., [more]);
    }
    list(items, "and")
}

/// "1 file", "2 files".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A user's text, cut to a length that suits a message.
pub fn shortened(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// `str::contains`, several times as fast on a whole file.
pub fn contains(text: &str, word: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some()
}

/// Whether a template engine has yet to fill in the text: `${CPU}`, `$(CPU)`, `{{ .cpu }}`, `<cpu>`, `__CPU__`.
pub fn is_placeholder(text: &str) -> bool {
    let between = |open, close| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    let is_token =
        || text.len() > 4 && text.contains('_') && text.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    text.contains('$')
        || [("{", "}"), ("<", ">"), ("((", "))"), ("__", "__"), ("%", "%"), ("@", "@")]
            .into_iter()
            .any(|(open, close)| between(open, close))
        || is_token()
}

/// As kubectl reads a file: UTF-16 if it has that mark, and otherwise UTF-8, with U+FFFD for a byte that is none.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into_owned())
}
