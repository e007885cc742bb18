//! HCL as OpenTofu loads it: files with byte spans, grouped into modules, with override files laid on top.

mod blocks;
mod eval;
mod functions;
mod scope;
pub(crate) mod splice;
pub(crate) mod write;

use std::collections::BTreeMap;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use plimsoll_core::{Code, Finding, Span};
use plimsoll_yaml::hints;
pub(crate) use scope::{MAX_STEPS, Scope};

pub(crate) struct File<'t> {
    pub source: u32,
    pub name: String,
    /// With any byte order mark.
    pub text: &'t str,
    pub body: Body,
    /// The length of that mark, which the parser did not see.
    offset: usize,
}

impl<'t> File<'t> {
    pub(crate) fn parse(source: u32, name: &str, text: &'t str) -> Result<Self, Box<Finding>> {
        let bare = text.trim_start_matches('\u{feff}');
        let offset = text.len() - bare.len();
        let body = hcl_edit::parser::parse_body(bare).map_err(|error| {
            let at = text.floor_char_boundary(offset + error.location().offset());
            let (message, help) = match hints::near(text, at) {
                Some(slip) => (slip.message, slip.help),
                None if text.contains('\r') && !text.contains('\n') => {
                    ("its lines end in a carriage return alone", "save it with LF or CRLF line ends")
                }
                None if error.message().contains("expected at most") => {
                    (error.message(), "move a part of it into `locals`")
                }
                None => (error.message(), "correct the syntax; `tofu validate` says more"),
            };
            Box::new(Finding::new(Code::InvalidHcl, Span::new(source, at..at), message).help(help))
        })?;
        Ok(Self { source, name: name.into(), text, body, offset })
    }

    pub(crate) fn span(&self, node: &impl hcl_edit::Span) -> Span {
        node.span().map_or(Span::NONE, |range| {
            Span::new(self.source, self.offset + range.start..self.offset + range.end)
        })
    }

    pub(crate) fn text_of(&self, node: &impl hcl_edit::Span) -> &'t str {
        self.text.get(self.span(node).range()).unwrap_or_default()
    }

    fn is_override(&self) -> bool {
        let stem = self.name.rsplit_once('.').map_or("", |(stem, _)| stem);
        stem == "override" || stem.ends_with("_override")
    }
}

/// The configuration files of one folder, in the order in which they take effect.
#[derive(Default)]
pub(crate) struct Module<'t> {
    pub files: Vec<File<'t>>,
}

/// A top-level block, followed by the blocks that override it.
pub(crate) struct Definition<'m> {
    pub labels: Vec<&'m str>,
    pub layers: Vec<(&'m File<'m>, &'m Block)>,
}

/// The entries of `ignore_changes`.
pub(crate) enum Ignored {
    All,
    Paths(Vec<String>),
}

impl<'t> Module<'t> {
    pub(crate) fn new(mut files: Vec<File<'t>>) -> Self {
        // OpenTofu reads `x.tofu` in place of `x.tf`.
        let shadowed: Vec<_> = files
            .iter()
            .filter_map(|file| Some(format!("{}.tf", file.name.strip_suffix(".tofu")?)))
            .collect();
        files.retain(|file| !shadowed.contains(&file.name));
        files.sort_by_cached_key(|file| (file.is_override(), file.name.clone()));
        Self { files }
    }

    pub(crate) fn definitions(&self, keyword: &'static str) -> Vec<Definition<'_>> {
        let mut by_labels: BTreeMap<Vec<&str>, Vec<_>> = BTreeMap::new();
        for file in &self.files {
            for block in file.body.get_blocks(keyword) {
                by_labels
                    .entry(block.labels.iter().map(hcl_edit::structure::BlockLabel::as_str).collect())
                    .or_default()
                    .push((file, block));
            }
        }
        by_labels.into_iter().map(|(labels, layers)| Definition { labels, layers }).collect()
    }

    pub(crate) fn definition(&self, keyword: &'static str, labels: &[&str]) -> Option<Definition<'_>> {
        self.definitions(keyword).into_iter().find(|definition| definition.labels == labels)
    }
}

/// The name of a nested block, or of the blocks that a `dynamic` one makes.
pub(crate) fn block_name(block: &Block) -> &str {
    block
        .labels
        .first()
        .filter(|_| block.has_ident("dynamic"))
        .map_or(block.ident.as_str(), |label| label.as_str())
}

impl<'m> Definition<'m> {
    pub(crate) fn span(&self) -> Span {
        let label = |(file, block): &(&File, &Block)| block.labels.last().map(|label| file.span(label));
        self.layers.first().and_then(label).unwrap_or_default()
    }

    pub(crate) fn attribute(&self, key: &str) -> Option<(&'m File<'m>, &'m Expression)> {
        self.layers
            .iter()
            .rev()
            .find_map(|(file, block)| Some((*file, &block.body.get_attribute(key)?.value)))
    }

    /// An override replaces all nested blocks of one name.
    pub(crate) fn blocks(&self, name: &str) -> Option<(&'m File<'m>, Vec<&'m Block>)> {
        let nested = |block: &'m Block| {
            block.body.blocks().filter(|nested| block_name(nested) == name).collect::<Vec<_>>()
        };
        self.layers
            .iter()
            .rev()
            .map(|(file, block)| (*file, nested(block)))
            .find(|(_, blocks)| !blocks.is_empty())
    }

    /// The `ignore_changes` that counts. An override's empty list changes nothing.
    pub(crate) fn ignore_changes(&self) -> Option<(&'m File<'m>, &'m Expression)> {
        let written = self.layers.iter().rev().filter_map(|(file, block)| {
            let lifecycle = block.body.get_blocks("lifecycle").next()?;
            Some((*file, &lifecycle.body.get_attribute("ignore_changes")?.value))
        });
        written.min_by_key(|(_, list)| list.as_array().is_some_and(hcl_edit::expr::Array::is_empty))
    }

    pub(crate) fn ignored(&self) -> Ignored {
        match self.ignore_changes() {
            None => Ignored::Paths(Vec::new()),
            Some((file, Expression::Array(items))) => {
                let path = |item: &Expression| item.as_str().unwrap_or(file.text_of(item)).to_owned();
                Ignored::Paths(items.iter().map(path).collect())
            }
            Some(_) => Ignored::All,
        }
    }
}

/// `a[0].b`, `a.0.b` and `a[0]["b"]` are the same path.
pub(crate) fn steps(path: &str) -> Vec<&str> {
    path.split(['.', '[', ']', '"', ' ']).filter(|step| !step.is_empty()).collect()
}

impl Ignored {
    pub(crate) fn covers(&self, path: &str) -> bool {
        match self {
            Self::All => true,
            Self::Paths(entries) => entries.iter().any(|entry| steps(path).starts_with(&steps(entry))),
        }
    }
}
