//! The text of a run's files, and places in it.

mod origin;
mod positions;
mod region;
mod skipped;
mod text;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use origin::SourceOrigin;
use plimsoll_base::{Place, credentials};
use plimsoll_core::Span;
use plimsoll_core::observed::Observed;
use plimsoll_manifest::context::Home;
use plimsoll_manifest::read::secret_spans;
use plimsoll_repo::Tree;
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_terraform::config::Syntax;
use plimsoll_yaml::{self as yaml, Chunk};
use positions::Positions;
pub use region::Region;
pub use skipped::{SkipReason, Skipped};
pub use text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceRole {
    Input,
    /// Given with `-r`.
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Manifests,
    Hcl(Syntax),
    /// The output of `tofu show -json`. It holds secrets, so none of it is ever shown.
    Plan,
    /// It only names this line of a file, whose text is not held.
    Line(u32),
}

pub struct Source {
    pub id: u32,
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub role: SourceRole,
    /// Found in a folder, not named.
    pub is_from_folder: bool,
    pub origin: SourceOrigin,
    /// It holds a cluster's rules, whose workloads may not be among those read.
    pub may_be_unused: bool,
    pub content: Content,
    text: Text,
    positions: Positions,
    /// What must never be printed, in order.
    secrets: OnceLock<Vec<Span>>,
    passwords: OnceLock<Vec<Span>>,
}

impl Source {
    /// Text that is in no file. It gets its id from [`Sources::push`].
    pub fn new(name: String, role: SourceRole, text: impl Into<Text>) -> Self {
        let text = text.into();
        let content = match Syntax::of(Path::new(&name)) {
            Some(syntax) => Content::Hcl(syntax),
            None if plimsoll_terraform::plan::is_plan(&text) => Content::Plan,
            None => Content::Manifests,
        };
        Self {
            id: 0,
            name,
            path: None,
            folder: None,
            role,
            is_from_folder: false,
            origin: SourceOrigin::Written,
            may_be_unused: false,
            content,
            text,
            positions: Positions::default(),
            secrets: OnceLock::new(),
            passwords: OnceLock::new(),
        }
    }

    pub fn is_kustomization(&self) -> bool {
        self.path.is_some() && Kustomization::is_file(&self.name)
    }

    /// The user gave it by name, so no command goes on without all of it.
    pub(crate) fn is_named(&self) -> bool {
        !self.is_from_folder && self.output().is_none()
    }

    /// Whether any of its text may be printed.
    pub fn is_shown(&self) -> bool {
        matches!(self.content, Content::Manifests | Content::Hcl(_))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its YAML documents. HCL and plans have readers of their own.
    pub fn chunks(&self) -> Vec<Chunk<'_>> {
        if self.content == Content::Manifests { yaml::split(&self.text, self.id) } else { Vec::new() }
    }

    pub fn replace_text(&mut self, text: String) {
        self.text = text.into();
        (self.positions, self.secrets, self.passwords) = Default::default();
    }

    /// How far its LimitRanges and the like reach.
    pub(crate) fn home(&self) -> Home<'_> {
        match self.folder.as_deref().filter(|_| self.role == SourceRole::Input) {
            Some(folder) if self.is_from_folder && self.output().is_none() => Home::Found(folder),
            Some(folder) => Home::Named(folder),
            None => Home::Everywhere,
        }
    }

    /// Counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.positions.line_of(&self.text, offset)
    }

    /// The bytes of some lines, as far as the file has them.
    pub fn bytes_of(&self, lines: Range<usize>) -> Range<usize> {
        self.positions.line_start(&self.text, lines.start)..self.positions.line_start(&self.text, lines.end)
    }

    /// Found only when text is printed. A document that does not parse is hidden whole.
    fn secrets(&self) -> &[Span] {
        self.secrets.get_or_init(|| {
            let in_chunk = |chunk: Chunk| match yaml::parse(chunk) {
                Ok(documents) => documents.iter().flat_map(secret_spans).collect(),
                Err(_) => vec![chunk.whole()],
            };
            let may_hold = |chunk: &Chunk| chunk.may_hold_secret() || chunk.text.contains("secretGenerator");
            let has_any = ["Secret", "secretGenerator"]
                .iter()
                .any(|word| plimsoll_base::text::contains(&self.text, word));
            let chunks = if has_any { self.chunks() } else { Vec::new() };
            joined(chunks.into_iter().filter(may_hold).flat_map(in_chunk).collect())
        })
    }

    /// At least those in `range`. A large file has few lines printed, so only their own document is read, if that is small.
    fn passwords(&self, range: &Range<usize>) -> Cow<'_, [Span]> {
        const NEAR: usize = 8 << 10;
        let text = &*self.text;
        let find = |start: usize, end: usize| {
            let found = credentials::find(&text[start..end]).into_iter();
            found.map(|own| Span::new(self.id, start + own.start..start + own.end)).collect::<Vec<_>>()
        };
        let from = text.floor_char_boundary(range.start.saturating_sub(NEAR));
        let start = text[from..range.start].rfind("\n---\n").map(|at| from + at);
        let end = text[range.end..text.floor_char_boundary(range.end + NEAR)].find("\n---\n");
        match start.or((from == 0).then_some(0)).zip(end).filter(|_| self.content == Content::Manifests) {
            Some((start, end)) => find(start, range.end + end + 1).into(),
            None => self.passwords.get_or_init(|| find(0, text.len())).into(),
        }
    }

    /// A part of the text with any Secret's data and any password starred out, byte for byte.
    pub fn masked(&self, range: Range<usize>) -> Cow<'_, str> {
        let mut text = Cow::Borrowed(&self.text[range.clone()]);
        let passwords = self.passwords(&range);
        let inside = [self.secrets(), &passwords].into_iter().flat_map(|all| {
            let first = all.partition_point(|secret| secret.range().end <= range.start);
            all[first..].iter().map(|span| span.range()).take_while(|secret| secret.start < range.end)
        });
        for secret in inside {
            let hidden = secret.start.max(range.start) - range.start..secret.end.min(range.end) - range.start;
            let stars: String =
                text[hidden.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' }).collect();
            text.to_mut().replace_range(hidden, &stars);
        }
        text
    }
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Location<'a> {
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

#[derive(Default)]
pub struct Sources {
    /// What they were read from.
    pub tree: Tree,
    pub all: Vec<Source>,
    pub skipped: Vec<Skipped>,
    /// Only if a cluster is read.
    pub observed: Option<std::sync::Arc<Observed>>,
}

impl Sources {
    pub fn push(&mut self, mut source: Source) -> &mut Source {
        source.id = u32::try_from(self.all.len()).unwrap_or(u32::MAX);
        self.all.push_mut(source)
    }

    /// A project's file that is pointed at or edited, and is in no environment. Returns its id.
    pub fn add_from_tree(&mut self, file: &str) -> u32 {
        let tree = &self.tree.clone();
        // Only evaluating HCL tells what must be hidden in it, and the source that was read knows that.
        let path = tree.full(&tree.target(file));
        let is_read = |source: &&Source| {
            matches!(source.content, Content::Hcl(_)) && source.path.as_ref() == Some(&path)
        };
        if let Some(known) = self.all.iter().find(is_read) {
            return known.id;
        }
        let text = tree.read(file).unwrap_or_default();
        let source = self.push(Source::new(tree.shown(file), SourceRole::Context, text.to_string()));
        source.path = tree.is_file(file).then_some(path);
        source.id
    }

    /// For a finding about a place whose text need not be among the sources.
    pub fn span_at(&mut self, place: &Place) -> Span {
        if place.file.is_empty() {
            return Span::NONE;
        }
        let path = Some(self.tree.path_of(&place.file)).filter(|path| self.tree.exists(path));
        let path = path.map(|path| self.tree.full(&self.tree.target(&path)));
        let source = self.push(Source::new(place.file.clone(), SourceRole::Context, String::new()));
        source.content = Content::Line(place.line.max(1));
        source.path = path;
        Span::new(source.id, 0..0)
    }

    pub fn place_of(&self, span: Span) -> Place {
        let place =
            |at: Location| Place { file: at.file.into(), line: u32::try_from(at.line).unwrap_or(u32::MAX) };
        self.locate(span).map(place).unwrap_or_default()
    }

    pub fn of(&self, span: Span) -> Option<&Source> {
        self.all.get(span.source as usize)
    }

    /// Where a person would look: for a project's build, that is where it is declared.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        match self.of(span)?.declared() {
            Some(place) => Some(Location { file: &place.file, line: place.line as usize, column: 1 }),
            None => self.in_text(span),
        }
    }

    /// `None` for a place in a build.
    pub fn in_file(&self, span: Span) -> Option<Location<'_>> {
        self.of(span).filter(|source| source.declared().is_none())?;
        self.in_text(span)
    }

    /// For a place in a manifest that HCL makes, the place in the HCL.
    pub(crate) fn written(&self, span: Span) -> Span {
        let made = self.of(span).and_then(|source| source.hcl());
        made.map_or(span, |manifest| manifest.json.origin(span.range()).or(manifest.span))
    }

    fn in_text(&self, span: Span) -> Option<Location<'_>> {
        let span = self.written(span);
        let source = self.of(span)?;
        if let Content::Line(line) = source.content {
            return Some(Location { file: &source.name, line: line as usize, column: 1 });
        }
        let line = source.line_of(span.range().start);
        let rest =
            source.text[source.positions.line_start(&source.text, line)..].trim_start_matches('\u{feff}');
        Some(Location {
            file: &source.name,
            line: line + 1,
            column: source.positions.characters_between(
                &source.text,
                source.text.len() - rest.len(),
                span.range().start,
            ) + 1,
        })
    }

    /// `file:line`, or nothing for what is in no file.
    pub fn place(&self, span: Span) -> String {
        self.locate(span).map(|location| location.to_string()).unwrap_or_default()
    }

    /// For HCL, where only evaluating it tells what is sensitive.
    pub fn hide(&mut self, mut secrets: Vec<Span>) {
        secrets.sort_unstable();
        for secrets in secrets.chunk_by(|a, b| a.source == b.source) {
            let Some(source) = self.all.get_mut(secrets[0].source as usize) else { continue };
            source.secrets = joined([source.secrets(), secrets].concat()).into();
        }
    }
}

/// In order, and apart: one may lie inside another.
fn joined(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let is_joined = later.start < earlier.end;
        earlier.end = if is_joined { earlier.end.max(later.end) } else { earlier.end };
        is_joined
    });
    spans
}
