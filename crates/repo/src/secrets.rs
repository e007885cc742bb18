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
