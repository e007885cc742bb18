//! Keeps the values of Secrets out of messages.

use serde_json::Value;

/// Hiding shorter ones would hide ordinary words and numbers.
const MIN_LENGTH: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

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
            Value::String(text) => self.0.extend(text.lines().map(|line| line.trim().to_owned())),
            Value::Number(number) => self.0.push(number.to_string()),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// The data of each Secret in a text, which need not be valid YAML.
    pub(crate) fn add_manifests(&mut self, text: &str) {
        for chunk in plimsoll_yaml::split(text, 0).into_iter().filter(plimsoll_yaml::Chunk::may_hold_secret) {
            let Ok(documents) = plimsoll_yaml::parse(chunk) else {
                let values =
                    chunk.text.lines().map(|line| line.split_once(": ").map_or(line, |(_, value)| value));
                self.0.extend(values.map(|value| value.trim().trim_matches(['"', '\'']).to_owned()));
                continue;
            };
            let secrets = documents
                .iter()
                .map(plimsoll_yaml::Document::root)
                .filter(|root| root.text_at("kind") == Some("Secret"));
            let sections = secrets.flat_map(|secret| [secret.get("data"), secret.get("stringData")]);
            sections.flatten().for_each(|section| self.add(&section.to_json()));
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub(crate) fn hidden_in(&self, message: &str) -> String {
        let mut secrets: Vec<&String> = self.0.iter().filter(|secret| secret.len() >= MIN_LENGTH).collect();
        // One may hold another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
            .into_iter()
            .fold(message.into(), |message: String, secret| message.replace(secret, "[secret]"))
    }
}
