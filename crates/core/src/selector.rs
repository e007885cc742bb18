//! Label selectors and names with wildcards.

use std::collections::BTreeMap;

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::Deserialize;

/// A name in which `*` stands for any run of characters.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Pattern(pub String);

impl Pattern {
    /// Takes each part at its first fit, which never needs backtracking.
    pub fn matches(&self, name: &str) -> bool {
        let Some((first, parts)) = self.0.split_once('*') else { return self.0 == name };
        let (middle, last) = parts.rsplit_once('*').unwrap_or(("", parts));
        let inner = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        inner
            .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
            .is_some()
    }

    /// Whether it matches a name that starts with `prefix`. `None` if that depends on the rest.
    pub fn matches_prefix(&self, prefix: &str) -> Option<bool> {
        if self.0.ends_with('*') && self.matches(prefix) {
            return Some(true);
        }
        let fixed = self.0.split('*').next().unwrap_or_default();
        let may_match = fixed.starts_with(prefix) || (self.0.contains('*') && prefix.starts_with(fixed));
        (!may_match).then_some(false)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Operator {
    pub fn holds(self, value: Option<&str>, values: &[impl AsRef<str>]) -> bool {
        let is_listed = || value.is_some_and(|value| values.iter().any(|listed| listed.as_ref() == value));
        match self {
            Self::In => is_listed(),
            Self::NotIn => !is_listed(),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<String>,
}

/// A Kubernetes label selector.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: BTreeMap<String, String>,
    pub match_expressions: Vec<Requirement>,
}

impl Selector {
    /// Whether it looks at the value of a label, and not only at whether there is one.
    pub fn compares(&self, key: &str) -> bool {
        let is_listed =
            |test: &Requirement| test.key == key && matches!(test.operator, Operator::In | Operator::NotIn);
        self.match_labels.contains_key(key) || self.match_expressions.iter().any(is_listed)
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &BTreeMap<CompactString, CompactString>) -> bool {
        self.verdict(|key| Some(labels.get(key).map(CompactString::as_str))) == Some(true)
    }

    /// `label` gives `None` for a label that cannot be known, and so may the verdict.
    pub fn verdict<'a>(&self, label: impl Fn(&str) -> Option<Option<&'a str>>) -> Option<bool> {
        let equal =
            self.match_labels.iter().map(|(key, wanted)| label(key).map(|value| value == Some(wanted)));
        let required = self
            .match_expressions
            .iter()
            .map(|r| label(&r.key).map(|value| r.operator.holds(value, &r.values)));
        all(equal.chain(required))
    }
}

/// Three-valued "and", in which `None` is unknown.
pub fn all(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for verdict in verdicts {
        match verdict {
            Some(false) => return Some(false),
            None => result = None,
            Some(true) => {}
        }
    }
    result
}

/// Three-valued "or".
pub fn any(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    all(verdicts.into_iter().map(|verdict| verdict.map(|holds| !holds))).map(|none_holds| !none_holds)
}
