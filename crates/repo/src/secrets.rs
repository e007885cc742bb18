//! Keeps the values of Secrets out of messages.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plimsoll_base::credentials;
use serde_json::Value;

use crate::documents;

/// Hiding shorter ones would hide ordinary words and numbers.
const MIN_LENGTH: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Secrets(BTreeSet<String>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

impl Secrets {
    pub(crate) fn add(&mut self, value: &Value) {
        match value {
            Value::Object(entries) => entries.values().for_each(|value| self.add(value)),
            Value::Array(items) => items.iter().for_each(|value| self.add(value)),
            Value::String(text) => self.add_text(text),
            Value::Number(number) => self.add_text(&number.to_string()),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// In each form that a program may quote it: line by line, escaped, and in or out of Base64.
    pub(crate) fn add_text(&mut self, text: &str) {
        let decoded = STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let lines = text.lines().chain(decoded.iter().flat_map(|text| text.lines())).map(str::trim);
        for line in lines.filter(|line| line.len() >= MIN_LENGTH) {
            let quoted = Value::from(line).to_string();
            self.0.extend([line.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
        }
        self.0.extend((text.len() >= MIN_LENGTH).then(|| STANDARD.encode(text)));
    }

    /// Whatever stands after a key, in a text that need not be valid YAML.
    pub(crate) fn add_lines(&mut self, text: &str) {
        for line in text.lines() {
            for part in std::iter::once(line).chain(line.split([',', '{', '}', '[', ']'])) {
                let value = part.split_once(": ").or(part.split_once("\":")).map_or(part, |(_, value)| value);
                self.add_text(value.trim().trim_matches(['"', '\'']));
            }
        }
    }

    /// The data of each Secret in a text, and what its keys call passwords. It need not be valid YAML.
    pub(crate) fn add_manifests(&mut self, text: &str) {
        for place in credentials::find(text) {
            self.add_text(&text[place]);
        }
        for chunk in plimsoll_yaml::split(text, 0).into_iter().filter(plimsoll_yaml::Chunk::may_hold_secret) {
            let Ok(documents) = plimsoll_yaml::parse(chunk) else {
                self.add_lines(chunk.text);
                continue;
            };
            let nodes = documents.iter().flat_map(plimsoll_yaml::Document::nodes);
            let secrets = nodes.filter(|node| !node.is_alias() && node.text_at("kind") == Some("Secret"));
            let sections = secrets.flat_map(|secret| [secret.get("data"), secret.get("stringData")]);
            sections.flatten().for_each(|section| self.add(&section.to_json()));
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// A password that lands where a size or a count belongs would be quoted as an invalid one.
    pub(crate) fn hidden_as_sizes(&self, text: Arc<str>) -> Arc<str> {
        if self.0.is_empty() {
            return text;
        }
        let is_number =
            |value: &str| value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len() <= 2;
        let mut edits = Vec::new();
        for document in documents::parsed(&text) {
            for map in document.nodes().filter(|node| !node.is_alias()) {
                let sizes = ["requests", "limits"].into_iter().flat_map(|side| map.entries_at(side));
                let values = sizes.map(|entry| entry.value).chain(map.get("replicas"));
                let is_secret = |value: &str| !is_number(value) && self.hidden_in(value) != value;
                let hidden = values.filter(|value| value.text().is_some_and(is_secret));
                edits.extend(hidden.map(|value| (value.span().range(), "\"[secret]\"".to_owned())));
            }
        }
        if edits.is_empty() { text } else { documents::spliced(&text, edits).into() }
    }

    pub(crate) fn hidden_in(&self, message: &str) -> String {
        let mut secrets: Vec<&String> = self.0.iter().collect();
        // One may hold another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
            .into_iter()
            .fold(message.into(), |message: String, secret| message.replace(secret, "[secret]"))
    }
}
