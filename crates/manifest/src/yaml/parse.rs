//! Builds trees from the parser's events, within limits on nesting and on what aliases expand to.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};
use plimsoll_core::{Code, Finding, Span};

use super::Chunk;
use super::tree::{Document, Kind, Slot, Style};

/// Counted through aliases. It also bounds the recursion of everything that walks a tree.
pub const MAX_DEPTH: usize = 200;
/// Aliases may add this many nodes for each one written, as in kubectl, up to a ceiling.
const MAX_EXPANSION_RATIO: usize = 100;
const MAX_EXPANSION: usize = 2_000_000;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: &'static str,
}

impl From<SyntaxError> for Finding {
    fn from(error: SyntaxError) -> Self {
        Self::new(Code::InvalidYaml, error.span, format!("not valid YAML: {}", error.message))
            .help(error.help)
    }
}

/// The documents in a chunk: one, or none if it holds only comments.
pub fn parse(chunk: Chunk<'_>) -> Result<Vec<Document<'_>>, SyntaxError> {
    let mut builder =
        Builder { chunk, slots: Vec::new(), open: Vec::new(), anchors: HashMap::new(), expansion: 0 };
    let mut documents = Vec::new();
    for event in Parser::new_from_str(chunk.text) {
        let (event, span) = event.map_err(|error| {
            let at = error.marker().byte_offset().unwrap_or_default();
            builder.error(
                at..at,
                error.kind().to_string(),
                "check the indentation, quotes and brackets here and just above",
            )
        })?;
        let range = span.byte_range().unwrap_or_default();
        match event {
            Event::DocumentStart { .. } => builder.slots.reserve((chunk.text.len() / 12).min(4096)),
            Event::DocumentEnd { .. } => {
                let has_aliases = std::mem::take(&mut builder.expansion) > 0;
                documents.push(Document {
                    chunk,
                    position: documents.len(),
                    slots: std::mem::take(&mut builder.slots),
                    has_aliases,
                });
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Block,
                };
                let is_typed = |tag: &granit_parser::Tag| {
                    matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"))
                };
                let is_text = tag.map_or(style != Style::Plain, |tag| !is_typed(&tag));
                builder.scalar(Kind::Scalar { value, style, is_text }, range, anchor_id);
            }
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, range)?,
            Event::MappingStart { style, anchor_id, .. } => {
                builder.open(
                    Kind::Map { is_flow: style == StructureStyle::Flow, has_merge: false },
                    range,
                    anchor_id,
                )?;
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                builder.open(Kind::List { is_flow: style == StructureStyle::Flow }, range, anchor_id)?;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => builder.close(range.end),
            _ => {}
        }
    }
    Ok(documents)
}

/// A collection whose end is still to come.
struct Open {
    index: usize,
    anchor: usize,
    children: usize,
    /// Where its last child ended.
    end: usize,
    height: usize,
    expansion_before: usize,
}

/// What an alias stands for.
#[derive(Clone, Copy)]
struct Anchor {
    index: usize,
    nodes: usize,
    height: usize,
}

struct Builder<'t> {
    chunk: Chunk<'t>,
    slots: Vec<Slot<'t>>,
    open: Vec<Open>,
    anchors: HashMap<usize, Anchor>,
    /// The nodes that aliases have added so far.
    expansion: usize,
}

impl<'t> Builder<'t> {
    fn error(&self, range: Range<usize>, message: impl Into<String>, help: &'static str) -> SyntaxError {
        let is_template = self.chunk.text.contains("{{");
        let help = if is_template {
            "if this is a template, render it first: helm template CHART | plimsoll check -"
        } else {
            help
        };
        // The parser's message can quote the text.
        let message =
            if self.chunk.may_hold_secret() { "a syntax error near a Secret".into() } else { message.into() };
        SyntaxError { span: self.chunk.span(range), message, help }
    }

    fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|open| {
            open.children % 2 == 0 && matches!(self.slots[open.index].kind, Kind::Map { .. })
        })
    }

    fn push(&mut self, kind: Kind<'t>, range: Range<usize>) -> usize {
        let index = self.slots.len();
        self.slots.push(Slot { kind, start: range.start, end: range.end, next: index + 1 });
        index
    }

    fn finish(&mut self, anchor: usize, node: Anchor) {
        if anchor != 0 {
            self.anchors.insert(anchor, node);
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.end = self.slots[node.index].end;
            parent.height = parent.height.max(node.height + 1);
        }
    }

    fn scalar(&mut self, mut kind: Kind<'t>, mut range: Range<usize>, anchor: usize) {
        if let Kind::Scalar { value, style, is_text } = &mut kind {
            let written = self.chunk.text.get(range.clone()).unwrap_or_default();
            if *style == Style::Plain && (value.is_empty() || (value == "~" && written != "~")) {
                // An omitted value has no text, so it is placed at the end of its key.
                let at = self.open.last().map_or(range.start, |parent| parent.end);
                (*value, range) = ("".into(), at..at);
            } else if *style == Style::Block {
                range.end = range.start + written.trim_end().len();
            } else if !*is_text
                && value == "<<"
                && self.expects_key()
                && let Some(Kind::Map { has_merge, .. }) =
                    self.open.last().map(|parent| &mut self.slots[parent.index].kind)
            {
                *has_merge = true;
            }
        }
        let index = self.push(kind, range);
        self.finish(anchor, Anchor { index, nodes: 1, height: 0 });
    }

    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), SyntaxError> {
        let Some(&target) = self.anchors.get(&anchor) else {
            return Err(self.error(range, "an anchor contains an alias to itself", "write the value out"));
        };
        self.expansion += target.nodes;
        if self.expansion > (MAX_EXPANSION_RATIO * (self.slots.len() + 100)).min(MAX_EXPANSION) {
            let message = format!(
                "aliases expand to over {MAX_EXPANSION_RATIO} times the document, or over {MAX_EXPANSION} values"
            );
            return Err(self.error(range, message, "use fewer aliases inside anchors"));
        }
        self.check_place(&range, target.height)?;
        let index = self.push(Kind::Alias { target: target.index }, range);
        self.finish(0, Anchor { index, ..target });
        Ok(())
    }

    /// Whether a node of this height may stand here. Scalars have height 0.
    fn check_place(&self, range: &Range<usize>, height: usize) -> Result<(), SyntaxError> {
        if height > 0 && self.expects_key() {
            Err(self.error(
                range.clone(),
                "a key is itself a map or a list",
                "put quotes around text that starts with { or [",
            ))
        } else if self.open.len() + height > MAX_DEPTH {
            Err(self.error(
                range.clone(),
                format!("it nests deeper than {MAX_DEPTH} levels"),
                "flatten the document",
            ))
        } else {
            Ok(())
        }
    }

    fn open(&mut self, kind: Kind<'t>, range: Range<usize>, anchor: usize) -> Result<(), SyntaxError> {
        self.check_place(&range, 1)?;
        let end = range.end;
        let index = self.push(kind, range);
        self.open.push(Open { index, anchor, children: 0, end, height: 1, expansion_before: self.expansion });
        Ok(())
    }

    fn close(&mut self, closing_end: usize) {
        let Some(open) = self.open.pop() else { return };
        let next = self.slots.len();
        let slot = &mut self.slots[open.index];
        let is_flow = matches!(slot.kind, Kind::Map { is_flow: true, .. } | Kind::List { is_flow: true });
        (slot.next, slot.end) = (next, if is_flow { closing_end } else { open.end }.max(slot.start));
        let nodes = next - open.index + self.expansion - open.expansion_before;
        self.finish(open.anchor, Anchor { index: open.index, nodes, height: open.height });
    }
}
