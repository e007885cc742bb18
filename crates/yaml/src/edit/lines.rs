//! Lines and line ends.

use std::ops::Range;

use super::Edit;

pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The start of the next line, or the end of the text.
pub fn next(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

/// Where the spaces before `at` start.
pub(super) fn skip_back(text: &str, at: usize) -> usize {
    text[..at].trim_end_matches([' ', '\t']).len()
}

/// Where the spaces at `at` end.
pub(super) fn skip(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches([' ', '\t']).len()
}

/// The spaces before `at`, if nothing else stands before it on its line.
pub(super) fn indent(text: &str, at: usize) -> Option<&str> {
    let start = skip_back(text, at);
    (start == 0 || text[..start].ends_with('\n')).then(|| &text[start..at])
}

/// Whether nothing but a comment follows `at` on its line.
pub(super) fn ends_line(text: &str, at: usize) -> bool {
    text[skip(text, at)..].chars().next().is_none_or(|c| "#\r\n".contains(c))
}

/// Deletes the lines that `range` touches, except those that hold only a comment or nothing.
pub(super) fn delete_sparing_comments(text: &str, range: Range<usize>) -> impl Iterator<Item = Edit> {
    let (mut at, end) = (start(text, range.start), next(text, range.end));
    text[at..end].split_inclusive('\n').filter_map(move |line| {
        let range = at..at + line.len();
        at = range.end;
        (!ends_line(line, 0)).then(|| Edit::delete(range))
    })
}

/// Orders and joins edits, and gives them the text's own line ends, including none after the last line.
pub(super) fn tidy(text: &str, mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.range.start);
    let mut joined: Vec<Edit> = Vec::with_capacity(edits.len());
    let last_line = start(text, text.len());
    let mut is_last_line_open = !text.ends_with('\n');
    for mut edit in edits {
        let adds_lines = edit.text.ends_with('\n');
        let is_line_gone =
            joined.last().is_some_and(|last| last.range.end == text.len() && last.range.start <= last_line);
        if adds_lines
            && edit.range.start == text.len()
            && std::mem::take(&mut is_last_line_open)
            && !is_line_gone
        {
            edit.text.insert(0, '\n');
        }
        match joined.last_mut() {
            Some(last) if edit.range.start <= last.range.end => {
                last.range.end = last.range.end.max(edit.range.end);
                last.text += &edit.text;
            }
            _ => joined.push(edit),
        }
    }
    if let Some(last) = joined.last_mut().filter(|last| last.range.end == text.len() && !text.ends_with('\n'))
    {
        if last.text.is_empty() {
            let before = &text[..last.range.start];
            last.range.start =
                before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before).len();
        } else if last.text.ends_with('\n') {
            last.text.pop();
        }
    }
    for edit in joined.iter_mut().filter(|edit| edit.text.contains('\n')) {
        let nearest_newline = text[..edit.range.start].rfind('\n').or(text.find('\n'));
        if nearest_newline.is_some_and(|newline| text[..newline].ends_with('\r')) {
            edit.text = edit.text.replace('\n', "\r\n");
        }
    }
    joined
}
