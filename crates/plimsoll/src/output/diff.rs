//! Unified diffs that `git apply` and `patch -p1` take.

use plimsoll_analysis::source::Source;
use plimsoll_yaml::edit::{self, Edit};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{ChangeTag, DiffOp, DiffableStr, group_diff_ops};

use super::style;

const CONTEXT: usize = 3;
/// Enough around the edits for full context, wherever the diff places a change among equal lines.
const MARGIN: usize = 4 * CONTEXT;

/// Only the neighbourhood of the edits is compared, so the cost does not grow with the file.
pub(crate) fn unified(source: &Source, edits: &[Edit], is_coloured: bool) -> String {
    let name = super::printable(source.name.trim_start_matches('/'));
    let mut diff = format!("--- a/{name}\n+++ b/{name}\n");
    let (mut old_seen, mut new_seen) = (0, 0);
    for group in
        edits.chunk_by(|a, b| source.line_of(b.range.start) <= source.line_of(a.range.end) + 2 * MARGIN)
    {
        let first = source.line_of(group[0].range.start).saturating_sub(MARGIN);
        let window = source.bytes_of(first..source.line_of(group[group.len() - 1].range.end) + MARGIN);
        let shifted = |edit: &Edit| {
            Edit::replace(edit.range.start - window.start..edit.range.end - window.start, &edit.text)
        };
        let old = source.masked(window.clone());
        let new = edit::apply(&old, &group.iter().map(shifted).collect::<Vec<_>>());
        let (old_lines, new_lines) = (old.tokenize_lines(), new.tokenize_lines());
        let steps = steps(&old_lines, &new_lines);
        let hunks = |context| group_diff_ops(steps.clone(), context);
        // A line with stars would not apply, so the context ends before it where that leaves some.
        let written: Vec<&str> = source.text()[window].lines().collect();
        let is_hidden: Vec<bool> =
            old.lines().zip(written).map(|(shown, written)| shown != written).collect();
        let is_clear = |context: &usize| {
            let mut shown = hunks(*context).into_iter().flatten().flat_map(|op| op.old_range());
            !shown.any(|line| is_hidden.get(line) == Some(&true))
        };
        for hunk in hunks((1..=CONTEXT).rev().find(is_clear).unwrap_or(CONTEXT)) {
            let (start, end) = (&hunk[0], &hunk[hunk.len() - 1]);
            let (old, new) =
                (start.old_range().start..end.old_range().end, start.new_range().start..end.new_range().end);
            let new_first = first + new_seen - old_seen;
            diff += &format!(
                "@@ -{},{} +{},{} @@\n",
                first + old.start + 1,
                old.len(),
                new_first + new.start + 1,
                new.len()
            );
            for change in hunk.iter().flat_map(|op| op.iter_changes(&old_lines, &new_lines)) {
                let style = match change.tag() {
                    ChangeTag::Delete if is_coloured => style::REMOVED,
                    ChangeTag::Insert if is_coloured => style::ADDED,
                    _ => style::PLAIN,
                };
                let line = change.value();
                diff +=
                    &format!("{style}{}{}{style:#}\n", change.tag(), line.strip_suffix('\n').unwrap_or(line));
                if !line.ends_with(['\r', '\n']) {
                    diff += "\\ No newline at end of file\n";
                }
            }
        }
        old_seen += old.lines().count();
        new_seen += new.lines().count();
    }
    diff
}

/// `TextDiff` would compile each of its algorithms several times over.
fn steps(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut steps, old, 0..old.len(), new, 0..new.len());
    steps.into_inner().into_inner().into_ops()
}
