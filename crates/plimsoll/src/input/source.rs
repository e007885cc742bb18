//! The text of a run's files, and places in it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use plimsoll_core::drift::RunningPod;
use plimsoll_core::{ObjectRef, Span};
use plimsoll_infra::config::Syntax;
use plimsoll_yaml::{self as yaml, Chunk};

use super::walk::Candidate;
use super::{Kustomization, Skipped};

/// A column in a longer line, as in minified JSON, is not counted from the line's start.
const STRIDE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Input,
    /// Given with `-r`.
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Manifests,
    Hcl(Syntax),
    /// The output of `tofu show -json`. It holds secrets, so none of it is ever shown.
    Plan,
}

pub(crate) struct Source {
    pub id: u32,
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub role: Role,
    /// Found in a folder, not named.
    pub is_from_folder: bool,
    /// A kustomization lists it as a patch.
    pub is_patch: bool,
    /// The kustomization that it is the build of.
    pub build: Option<Kustomization>,
    pub content: Content,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters stand before each `STRIDE` of bytes.
    characters: OnceLock<Vec<usize>>,
    /// What must never be printed, in order. Known once the file is parsed.
    secrets: Vec<Span>,
}

impl Source {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Its YAML documents. HCL and plans have readers of their own.
    pub(crate) fn chunks(&self) -> Vec<Chunk<'_>> {
        if self.content == Content::Manifests { yaml::split(&self.text, self.id) } else { Vec::new() }
    }

    pub(crate) fn replace_text(&mut self, text: String) {
        self.text = text;
        (self.line_starts, self.characters, self.secrets) = Default::default();
    }

    /// The folder within which its LimitRanges and the like apply. `None` for everywhere.
    pub(crate) fn reach(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|_| self.is_from_folder && self.role == Role::Input)
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(after_newlines()).collect())
    }

    /// Counted from 0.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset) - 1
    }

    fn characters_in(&self, range: Range<usize>) -> usize {
        let bytes = self.text.as_bytes();
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
        if range.len() <= STRIDE || range.end > bytes.len() {
            return bytes.get(range).map_or(0, count);
        }
        let totals = self.characters.get_or_init(|| {
            let totals = bytes.chunks(STRIDE).scan(0, |total, stride| {
                *total += count(stride);
                Some(*total)
            });
            [0].into_iter().chain(totals).collect()
        });
        let before = |at: usize| totals[at / STRIDE] + count(&bytes[at - at % STRIDE..at]);
        before(range.end) - before(range.start)
    }

    /// The bytes of some lines, as far as the file has them.
    pub(crate) fn bytes_of(&self, lines: Range<usize>) -> Range<usize> {
        let start_of = |line: usize| self.line_starts().get(line).copied().unwrap_or(self.text.len());
        start_of(lines.start)..start_of(lines.end)
    }

    /// A part of the text with any Secret's data starred out, byte for byte.
    pub(crate) fn masked(&self, range: Range<usize>) -> Cow<'_, str> {
        let mut text = Cow::Borrowed(&self.text[range.clone()]);
        let first = self.secrets.partition_point(|secret| secret.range().end <= range.start);
        for secret in self.secrets[first..]
            .iter()
            .map(|span| span.range())
            .take_while(|secret| secret.start < range.end)
        {
            let hidden = secret.start.max(range.start) - range.start..secret.end.min(range.end) - range.start;
            let stars: String =
                text[hidden.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' }).collect();
            text.to_mut().replace_range(hidden, &stars);
        }
        text
    }
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Location<'a> {
    pub file: &'a str,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The pods that a workload has in a cluster. They are read only when asked for.
pub(crate) type RunningPods = Box<dyn Fn(&ObjectRef) -> Vec<RunningPod> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Sources {
    pub all: Vec<Source>,
    pub skipped: Vec<Skipped>,
    /// Only if the input is a cluster.
    pub running: Option<RunningPods>,
}

impl Sources {
    pub(super) fn push(&mut self, candidate: Candidate, text: String, is_patch: bool) -> &mut Source {
        let Candidate { name, path, folder, role, is_from_folder } = candidate;
        let id = u32::try_from(self.all.len()).unwrap_or(u32::MAX);
        let (line_starts, characters, secrets) = Default::default();
        let content = match Syntax::of(Path::new(&name)) {
            Some(syntax) => Content::Hcl(syntax),
            None if plimsoll_infra::plan::is_plan(&text) => Content::Plan,
            None => Content::Manifests,
        };
        self.all.push_mut(Source {
            id,
            name,
            path,
            folder,
            role,
            is_from_folder,
            is_patch,
            build: None,
            content,
            text,
            line_starts,
            characters,
            secrets,
        })
    }

    pub(crate) fn of(&self, span: Span) -> Option<&Source> {
        self.all.get(span.source as usize)
    }

    pub(crate) fn locate(&self, span: Span) -> Option<Location<'_>> {
        let source = self.of(span)?;
        let line = source.line_of(span.range().start);
        let rest = source.text[source.line_starts()[line]..].trim_start_matches('\u{feff}');
        Some(Location {
            file: &source.name,
            line: line + 1,
            column: source.characters_in(source.text.len() - rest.len()..span.range().start) + 1,
        })
    }

    /// `file:line`, or nothing for what is in no file.
    pub(crate) fn place(&self, span: Span) -> String {
        self.locate(span).map(|location| location.to_string()).unwrap_or_default()
    }

    pub(crate) fn hide(&mut self, mut secrets: Vec<Span>) {
        secrets.sort_unstable();
        for secrets in secrets.chunk_by(|a, b| a.source == b.source) {
            self.all[secrets[0].source as usize].secrets = secrets.to_vec();
        }
    }
}
