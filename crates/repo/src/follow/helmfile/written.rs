//! Where a helmfile's values are written: in a template, or in the environment's values that it refers to.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_yaml::{Document, Node};
use serde_json::Value;

use crate::tree::Tree;
use crate::values::{self, Written};

/// How a template names the environment's values.
const REFERENCES: [&str; 3] = [".Values.", ".StateValues.", ".Environment.Values."];

/// A Go template that prints YAML.
pub(super) struct GoTemplate {
    file: String,
    text: Arc<str>,
    /// The same bytes with each action blanked, which mostly parses.
    plain: String,
}

/// A map of values in a template.
pub(super) type Block<'t> = (&'t GoTemplate, Node<'t>);

impl GoTemplate {
    pub(super) fn read(tree: &Tree, file: &str, environment: &str) -> Self {
        let text = tree.read(file).unwrap_or_default();
        Self { file: tree.target(file), plain: blanked(&text, environment), text }
    }

    pub(super) fn documents(&self) -> Vec<Document<'_>> {
        crate::documents::parsed(&self.plain)
    }

    /// The keys of the environment's value that the first action after a key prints as it is.
    fn reference(&self, after: usize) -> Option<Vec<String>> {
        let rest = self.text.get(after..)?.trim_start_matches([':', ' ', '\n', '\r', '"', '\'']);
        let action = rest.strip_prefix("{{")?.split_once("}}")?.0;
        let mut words = action.split_whitespace().map(|word| word.trim_start_matches('$'));
        let keys = words.find_map(|word| REFERENCES.iter().find_map(|start| word.strip_prefix(start)))?;
        Some(keys.split('.').map(str::to_owned).collect())
    }
}

/// An `if`, or another action that has an `end`.
#[derive(Default)]
struct Branch {
    /// `None` if its conditions so far ask for more than the environment's name.
    is_taken: Option<bool>,
    is_done: bool,
}

impl Branch {
    /// Goes on to the branch with this condition. That of an `else` is empty.
    fn next(&mut self, condition: &[&str], environment: &str) {
        let is_it = |name: &&str| name.trim_matches('"') == environment;
        let holds = match condition {
            [] => Some(true),
            ["if", test @ ("eq" | "ne"), ".Environment.Name" | "$.Environment.Name", names @ ..]
                if names.iter().all(|name| name.starts_with('"') && name.ends_with('"')) =>
            {
                Some(names.iter().any(is_it) == (*test == "eq"))
            }
            _ => None,
        };
        self.is_taken = if self.is_done { Some(false) } else { self.is_taken.and(holds) };
        self.is_done |= self.is_taken == Some(true);
    }
}

/// Other environments' branches vanish, and so does an action that starts a line and is no key. Any other becomes a word.
fn blanked(text: &str, environment: &str) -> String {
    let (mut plain, mut rest, mut open) = (String::with_capacity(text.len()), text, Vec::<Branch>::new());
    let mut undecided = Vec::new();
    while let Some(start) = rest.find("{{") {
        let is_hidden = open.iter().any(|branch| branch.is_taken == Some(false));
        if is_hidden {
            plain.extend(rest[..start].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            plain.push_str(&rest[..start]);
        }
        let closes = if rest[start..].starts_with("{{`") { "`}}" } else { "}}" };
        let end = rest[start..].find(closes).map_or(rest.len(), |at| start + at + closes.len());
        let words: Vec<&str> = rest[start..end].trim_matches(['{', '}', '-']).split_whitespace().collect();
        let is_control = match words[..] {
            ["block" | "define" | "if" | "range" | "with", ..] => {
                open.push(Branch { is_taken: Some(false), is_done: false });
                open.last_mut().map(|branch| branch.next(&words, environment)).is_some()
            }
            ["else", ..] => open.last_mut().map(|branch| branch.next(&words[1..], environment)).is_some(),
            ["end"] => open.pop().is_some(),
            _ => false,
        };
        let starts_line = plain.trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n');
        if is_control
            && !starts_line
            && words != ["end"]
            && open.last().is_some_and(|it| it.is_taken.is_none())
        {
            undecided.push(plain.len());
        }
        let vanishes = is_control || is_hidden || starts_line && !rest[end..].starts_with(':');
        plain.push_str(&(if vanishes { " " } else { "x" }).repeat(end - start));
        rest = &rest[end..];
    }
    plain.push_str(rest);
    // Two values on one line would not parse.
    for at in undecided {
        let start = plain[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let start =
            plain[start..at].find(": ").or(plain[start..at].find("- ")).map_or(at, |key| start + key + 2);
        let end = plain[at..].find('\n').map_or(plain.len(), |newline| at + newline);
        plain.replace_range(start..end, &"x".repeat(end - start));
    }
    plain
}

/// What some keys lead to.
struct Reached<'t, 'k> {
    template: &'t GoTemplate,
    node: Node<'t>,
    /// Where its key ends.
    after: usize,
    /// The keys that are left, if an action prints the rest.
    rest: &'k [String],
}

impl Reached<'_, '_> {
    /// Without quotes.
    fn range(&self) -> Range<usize> {
        let range = self.node.span().range();
        let is_quoted = self.template.plain.get(range.clone()).is_some_and(|it| it.starts_with(['"', '\'']));
        if is_quoted { range.start + 1..range.end - 1 } else { range }
    }

    fn is(&self, value: &Value) -> bool {
        let written = self.template.text.get(self.range());
        self.rest.is_empty()
            && written == self.node.text()
            && values::text(&self.node.to_json()) == values::text(value)
    }
}

/// There are several if the branches of an `if` give one key.
fn follow<'t, 'k>(from: Reached<'t, 'k>, found: &mut Vec<Reached<'t, 'k>>) {
    let Some((key, rest)) = from.rest.split_first().filter(|_| from.node.scalar().is_none()) else {
        return found.push(from);
    };
    let mut entries: Vec<_> = from.node.written_entries().filter(|entry| entry.name() == **key).collect();
    if entries.is_empty() {
        entries.extend(from.node.entry(key));
    }
    let item = key.parse().ok().and_then(|index| from.node.items().nth(index));
    let values = entries.iter().map(|entry| (entry.value, entry.key.span().range().end));
    for (node, after) in values.chain(item.map(|item| (item, item.span().range().start))) {
        follow(Reached { node, after, rest, ..from }, found);
    }
}

fn reach<'t, 'k>(blocks: &[Block<'t>], keys: &'k [String]) -> Vec<Reached<'t, 'k>> {
    let mut found = Vec::new();
    for (template, node) in blocks.iter().filter(|(_, node)| node.is_map()) {
        follow(Reached { template, node: *node, after: 0, rest: keys }, &mut found);
    }
    found
}

/// For each scalar of `values`, which one of `blocks` printed. Of `environment`, a later block wins.
pub(super) fn written(values: &Value, blocks: &[Block], environment: &[Block]) -> Vec<Written> {
    let (mut all, mut open) = (Vec::new(), vec![(Vec::new(), values)]);
    while let Some((keys, value)) = open.pop() {
        let below = |key: String| keys.iter().cloned().chain([key]).collect::<Vec<_>>();
        open.extend(values::entries(value).map(|(key, inner)| (below(key.clone()), inner)));
        open.extend(
            values::items(value).iter().enumerate().map(|(at, inner)| (below(at.to_string()), inner)),
        );
        if !value.is_string() && !value.is_number() {
            continue;
        }
        let place = |it: &Reached| Written {
            keys: keys.clone(),
            file: it.template.file.clone(),
            range: it.range(),
            is_literal: it.is(value),
        };
        let literal = |it: &Reached| {
            if it.is(value) {
                return Some(place(it));
            }
            let named = [it.template.reference(it.after)?, it.rest.to_vec()].concat();
            reach(environment, &named).last().filter(|last| last.is(value)).map(place)
        };
        let reached = reach(blocks, &keys);
        let mut places: Vec<Written> = reached.iter().filter_map(literal).collect();
        places.dedup();
        if places.is_empty() {
            places.extend(reached.iter().map(place));
        }
        // Nothing tells which of two branches was taken.
        all.extend(places.pop().filter(|_| places.is_empty()));
    }
    all
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_found_in_its_branch_or_in_the_environment() {
        let template = |text: &str| GoTemplate {
            file: text[..1].into(),
            plain: blanked(text, "prod"),
            text: text.into(),
        };
        let own = template(
            "a: \"1\" # é\n{{- if .Values.big }}\nb: 2\nsame: 7\n{{- else }}\nb: 3\nsame: 7\n{{- end }}\n\
             c: {{ .Values.x.c | quote }}\nd:\n  {{- toYaml $.StateValues.x | nindent 2 }}\ne: {{ mul .Values.x.c 2 }}\n\
             f: {{ if eq .Environment.Name \"dev\" }} \"5\" {{ else if ne .Environment.Name \"qa\" }} \"5\" {{ else }} 6 {{ end }}\n\
             g: {{ if .Values.big }} \"1\" {{ else }} \"2\" {{ end }}\n",
        );
        let environment = template("x: {c: 4}\n");
        let documents = [own.documents(), environment.documents()];
        let values = json!({"a": "1", "b": 3, "same": 7, "c": "4", "d": {"c": 4}, "e": 8, "f": "5"});
        let all =
            written(&values, &[(&own, documents[0][0].root())], &[(&environment, documents[1][0].root())]);
        let seen = |it: &Written| {
            let text = if it.file == "a" { &own.text } else { &environment.text };
            format!("{} {} {} {}", it.keys.join("."), it.file, &text[it.range.clone()], it.is_literal)
        };
        let mut seen: Vec<String> = all.iter().map(seen).collect();
        seen.sort();
        let wanted = [
            "a a 1 true",
            "b a 3 true",
            "c x 4 true",
            "d.c x 4 true",
            "e a {{ mul .Values.x.c 2 }} false",
            "f a 5 true",
        ];
        assert_eq!(seen, wanted);
    }
}
