//! Three forms that YAML forbids and kubectl takes: `[cat, -]`, `"a"# comment`, and tabs that indent inside brackets.
//!
//! The parser is given a copy in which each is replaced by text of the same length, so every place stays the same.

use std::ops::Range;

use granit_parser::ErrorKind;

use crate::tree::{Document, Kind};

/// Each repair parses the document again, so this bounds the bytes that are parsed in all.
const MAX_WORK: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Repairs {
    pub text: String,
    pub dashes: Vec<usize>,
    tabs: Vec<usize>,
    work: usize,
}

impl Repairs {
    /// Whether the error at this byte was one of the three.
    pub(crate) fn repair(&mut self, original: &str, kind: &ErrorKind, at: usize) -> bool {
        if self.text.is_empty() {
            self.text = original.into();
        }
        self.work += original.len();
        self.work <= MAX_WORK && self.replace(kind, at).is_some()
    }

    fn replace(&mut self, kind: &ErrorKind, at: usize) -> Option<()> {
        let (before, after) = self.text.split_at_checked(at)?;
        match kind {
            ErrorKind::CommentNotSeparated if after.starts_with('#') => {
                self.fill(at..at + after.find(['\r', '\n']).unwrap_or(after.len()), " ");
            }
            ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
                let dash =
                    at + ["-,", "-]", "-}"].iter().filter_map(|end| after.lines().next()?.find(end)).min()?;
                self.dashes.push(dash);
                self.fill(dash..dash + 1, "_");
            }
            ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabNotAllowed => {
                let mut start = before.rfind('\n').map_or(0, |newline| newline + 1);
                let mut indents = Vec::new();
                for line in self.text[start..].split_inclusive('\n') {
                    let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
                    if !line[..indent].contains('\t') {
                        break;
                    }
                    indents.push(start..start + indent);
                    start += line.len();
                    if line.trim_end().ends_with([']', '}']) {
                        break;
                    }
                }
                indents.first()?;
                for indent in indents {
                    self.tabs.push(indent.start);
                    self.fill(indent, " ");
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn fill(&mut self, range: Range<usize>, filler: &str) {
        self.text.replace_range(range.clone(), &filler.repeat(range.len()));
    }

    /// Outside brackets, a tab is still an error.
    pub(crate) fn are_sound(&self, documents: &[Document]) -> bool {
        let mut brackets: Vec<Range<usize>> = Vec::new();
        for slot in documents.iter().flat_map(|document| &document.slots) {
            let is_flow = matches!(slot.kind, Kind::Map { is_flow: true, .. } | Kind::List { is_flow: true });
            if is_flow && brackets.last().is_none_or(|outer| outer.end <= slot.start) {
                brackets.push(slot.start..slot.end);
            }
        }
        let around = |tab: usize| brackets.get(brackets.partition_point(|range| range.end <= tab));
        self.tabs.iter().all(|tab| around(*tab).is_some_and(|range| range.contains(tab)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn data(text: &str) -> Option<Value> {
        Some(crate::parse(crate::split(text, 0)[0]).ok()?[0].root().to_json())
    }

    #[test]
    fn what_kubectl_takes_is_read() {
        assert_eq!(
            data("a: [cat, -]\nb: [-, -, x -]\n"),
            Some(json!({"a": ["cat", "-"], "b": ["-", "-", "x -"]}))
        );
        assert_eq!(data("a: \"x\"# größe: 1\nb: [1]#c\n"), Some(json!({"a": "x", "b": [1]})));
        assert_eq!(
            data("a:\n  b: [\n\t\"x\",\n\t\tz]\n  c: 1\n"),
            Some(json!({"a": {"b": ["x", "z"], "c": 1}}))
        );
    }

    #[test]
    fn a_tab_outside_brackets_is_an_error() {
        assert_eq!([data("a:\n\tb: 1\n"), data("a: [\n\t1]\nb:\n\t- 1\n")], [None, None]);
    }
}
