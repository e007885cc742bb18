//! From a chunk's text to its documents.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StructureStyle};

use super::build::Builder;
use super::tree::{Document, Kind, Style};
use super::{Chunk, MAX_DEPTH, SyntaxError, quick};
use crate::hints;
use crate::lenient::Repairs;

/// The documents in a chunk: one, or none if it holds only comments.
pub fn parse(chunk: Chunk<'_>) -> Result<Vec<Document<'_>>, SyntaxError> {
    quick::parse(chunk).map_or_else(|| parse_in_full(chunk), |document| Ok(vec![document]))
}

/// The first document that is a map, of a file that is meant to hold one.
pub fn first_map(text: &str) -> Option<Document<'_>> {
    super::split(text, 0).into_iter().flat_map(parse).flatten().find(|document| document.root().is_map())
}

/// All of YAML, what kubectl takes beyond it, and every error.
pub(crate) fn parse_in_full(chunk: Chunk<'_>) -> Result<Vec<Document<'_>>, SyntaxError> {
    let mut fault = None;
    let mut error = match build(chunk, chunk.text, &mut fault, |value, _| value) {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    let (first, mut repairs) = (error.clone(), Repairs::default());
    while fault.take().is_some_and(|(kind, at)| repairs.repair(chunk.text, &kind, at)) {
        let as_written = |value: Cow<str>, range: Range<usize>| match chunk.text.get(range.clone()) {
            Some(written) if repairs.dashes.iter().any(|dash| range.contains(dash)) => written.into(),
            _ => value.into_owned().into(),
        };
        match build(chunk, &repairs.text, &mut fault, as_written) {
            Ok(documents) => return if repairs.are_sound(&documents) { Ok(documents) } else { Err(first) },
            Err(next) => error = next,
        }
    }
    // Spaces in place of a tab can make a later line seem wrong.
    Err(if repairs.are_sound(&[]) { error } else { first })
}

/// `text` is the chunk's, or a repaired copy. `fault` is given the parser's own error, if it has one.
fn build<'t, 'p>(
    chunk: Chunk<'t>,
    text: &'p str,
    fault: &mut Option<(ErrorKind, usize)>,
    keep: impl Fn(Cow<'p, str>, Range<usize>) -> Cow<'t, str>,
) -> Result<Vec<Document<'t>>, SyntaxError> {
    let mut builder = Builder::new(chunk);
    let mut documents = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let at = error.marker().byte_offset().unwrap_or_default();
            *fault = Some((error.kind().clone(), at));
            let message = error.kind().to_string();
            match hints::near_in_yaml(chunk.text, at) {
                Some(hint) => builder.error(at..at, hint.message, hint.help),
                // The parser looks ahead, so in brackets it meets its own limit before the builder meets ours.
                None if message.starts_with("recursion limit") => builder.error(
                    at..at,
                    format!("it nests deeper than {MAX_DEPTH} levels"),
                    "flatten the document",
                ),
                None => builder.error(
                    at..at,
                    message,
                    "check the indentation, quotes and brackets here and just above",
                ),
            }
        })?;
        let range = span.byte_range().unwrap_or_default();
        builder.reserve(range.start)?;
        match event {
            Event::DocumentEnd { .. } => documents.push(builder.document(documents.len())),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Block,
                };
                // To YAML these are letters, so what they indent would silently land at another level.
                if style == Style::Plain
                    && value.starts_with('\u{a0}')
                    && chunk.text[..range.start].trim_end_matches(' ').ends_with('\n')
                {
                    let hint = hints::NO_BREAK_SPACE;
                    return Err(builder.error(range.start..range.start, hint.message, hint.help));
                }
                let is_typed = |tag: &granit_parser::Tag| {
                    matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"))
                };
                let is_text = tag.map_or(style != Style::Plain, |tag| !is_typed(&tag));
                builder.scalar(
                    Kind::Scalar { value: keep(value, range.clone()), style, is_text },
                    range,
                    anchor_id,
                );
            }
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, range)?,
            Event::MappingStart { style, anchor_id, .. } => {
                builder.open(Kind::empty_map(style == StructureStyle::Flow), range, anchor_id)?;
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
