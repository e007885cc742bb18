//! Builds a tree from a parser's nodes, within limits on nesting and on what aliases expand to.

use std::collections::HashMap;
use std::ops::Range;

use plimsoll_base::Span;

use super::Chunk;
use super::tree::{Document, Kind, Slot, Style, add_key};

/// Counted through aliases. It also bounds the recursion of everything that walks a tree.
pub const MAX_DEPTH: usize = 200;
/// Aliases may add this many nodes for each one written, as in kubectl, up to a ceiling.
const MAX_EXPANSION_RATIO: usize = 100;
const MAX_EXPANSION: usize = 2_000_000;
/// Readers copy text, so one long scalar with many aliases is a bomb too.
const MAX_ALIASED_TEXT: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: &'static str,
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

pub(crate) struct Builder<'t> {
    chunk: Chunk<'t>,
    slots: Vec<Slot<'t>>,
    open: Vec<Open>,
    anchors: HashMap<usize, Anchor>,
    /// The nodes that aliases have added so far.
    expansion: usize,
    /// The bytes of text that they have added.
    aliased_text: usize,
}

impl<'t> Builder<'t> {
    pub(crate) fn new(chunk: Chunk<'t>) -> Self {
        let slots = Vec::with_capacity((chunk.text.len() / 10).min(4096));
        Self { chunk, slots, open: Vec::new(), anchors: HashMap::new(), expansion: 0, aliased_text: 0 }
    }

    /// Takes the nodes so far as the chunk's document at this position.
    pub(crate) fn document(&mut self, position: usize) -> Document<'t> {
        let has_aliases = std::mem::take(&mut self.expansion) > 0;
        Document { chunk: self.chunk, position, slots: std::mem::take(&mut self.slots), has_aliases }
    }

    pub(crate) fn error(
        &self,
        range: Range<usize>,
        message: impl Into<String>,
        help: &'static str,
    ) -> SyntaxError {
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

    /// Room for one more node. Without this, a lack of memory aborts.
    pub(crate) fn reserve(&mut self, at: usize) -> Result<(), SyntaxError> {
        self.slots.try_reserve(1).map_err(|_| {
            let message = format!("its first {} values take all the memory there is", self.slots.len());
            self.error(at..at, message, "split it into several documents, or allow more memory")
        })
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

    pub(crate) fn scalar(&mut self, mut kind: Kind<'t>, mut range: Range<usize>, anchor: usize) {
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
        if let Some(map) = self.open.last().filter(|_| self.expects_key()) {
            add_key(&mut self.slots, map.index);
        }
        self.finish(anchor, Anchor { index, nodes: 1, height: 0 });
    }

    pub(crate) fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), SyntaxError> {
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
        self.aliased_text += self.text_length(target.index);
        if self.aliased_text > MAX_ALIASED_TEXT {
            let message = format!("aliases expand to over {} MiB of text", MAX_ALIASED_TEXT >> 20);
            return Err(self.error(range, message, "use fewer aliases of long text"));
        }
        self.check_place(&range, target.height)?;
        let index = self.push(Kind::Alias { target: target.index }, range);
        self.finish(0, Anchor { index, ..target });
        Ok(())
    }

    /// Of all the scalars in a finished node, through aliases.
    fn text_length(&self, index: usize) -> usize {
        let length = |slot: &Slot| match &slot.kind {
            Kind::Scalar { value, .. } => value.len(),
            Kind::Alias { target } => self.text_length(*target),
            _ => 0,
        };
        self.slots[index..self.slots[index].next].iter().map(length).sum()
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

    pub(crate) fn open(
        &mut self,
        kind: Kind<'t>,
        range: Range<usize>,
        anchor: usize,
    ) -> Result<(), SyntaxError> {
        self.check_place(&range, 1)?;
        let end = range.end;
        let index = self.push(kind, range);
        self.open.push(Open { index, anchor, children: 0, end, height: 1, expansion_before: self.expansion });
        Ok(())
    }

    pub(crate) fn close(&mut self, closing_end: usize) {
        let Some(open) = self.open.pop() else { return };
        let next = self.slots.len();
        let first_child = self.slots.get(open.index + 1).map(|child| child.start);
        let slot = &mut self.slots[open.index];
        let is_flow = matches!(slot.kind, Kind::Map { is_flow: true, .. } | Kind::List { is_flow: true });
        slot.start = first_child.filter(|_| !is_flow).unwrap_or(slot.start);
        (slot.next, slot.end) = (next, if is_flow { closing_end } else { open.end }.max(slot.start));
        let nodes = next - open.index + self.expansion - open.expansion_before;
        self.finish(open.anchor, Anchor { index: open.index, nodes, height: open.height });
    }
}
