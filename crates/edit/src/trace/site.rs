//! A place in the repository that decides a field of a build, or would if it were written.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_core::ObjectRef;
use plimsoll_yaml::edit::{Path, Step};
use plimsoll_yaml::{self as yaml, Document, Node};
use serde_json::Value;

use super::deployed::Resource;
use plimsoll_analysis::objects::RouteEnd;

/// A node of a YAML file, which need not exist yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodePath {
    /// In the tree.
    pub file: String,
    pub document: usize,
    pub path: Path,
}

impl NodePath {
    pub(crate) fn root(file: &str, document: usize) -> Self {
        Self { file: file.into(), document, path: Path::default() }
    }

    pub(crate) fn then(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut spot = self.clone();
        spot.path.0.extend(steps);
        spot
    }

    /// Whether `inner` is this node or lies below it.
    pub(crate) fn holds(&self, inner: &Self) -> bool {
        (&self.file, self.document) == (&inner.file, inner.document) && inner.path.0.starts_with(&self.path.0)
    }

    /// Its bytes in its file, or those of the nearest key above it that is there.
    fn range(&self, documents: &[Document]) -> Option<Range<usize>> {
        Some(locate(documents.get(self.document)?.root(), &self.path.0, None))
    }
}

fn locate(node: Node, steps: &[Step], reached: Option<Range<usize>>) -> Range<usize> {
    let first_line = |node: Node| {
        let named = node.entry("name").or_else(|| node.written_entries().next());
        named.map_or(node.span(), |entry| entry.span()).range()
    };
    let inner = match steps.first() {
        Some(Step::Key(key)) => {
            node.entry(key).map(|entry| locate(entry.value, &steps[1..], Some(entry.span().range())))
        }
        Some(Step::Index(index)) => node.items().nth(*index).map(|item| locate(item, &steps[1..], None)),
        Some(Step::Embedded) => {
            let inner = node.embedded().and_then(|chunk| yaml::parse(chunk).ok()?.pop());
            inner.map(|document| locate(document.root(), &steps[1..], None))
        }
        None => None,
    };
    inner.or(reached).unwrap_or_else(|| first_line(node))
}

/// The object that a new kustomize patch is for, as that kustomization knows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Target {
    pub group: String,
    pub kind: String,
    /// Empty unless another object has the same kind and name.
    pub namespace: String,
    pub name: String,
}

/// How a value is written at a place.
#[derive(Clone, Default)]
pub(crate) enum Form {
    /// The spot is the value's own.
    #[default]
    Value,
    /// The same, in a strategic merge patch, where a null removes what is below and cannot be passed on.
    Merged,
    /// The spot is an operation of a JSON patch, whose path is the field's.
    Operation,
    /// These bytes of the file, which are no YAML scalar of their own.
    Text(Range<usize>),
    /// The spot is a list in a strategic merge patch, which is to gain an item of this name.
    NewItem { name: String, inside: Path },
    /// The spot is where a higher layer of values would hold a list. Helm replaces a list whole, so it gets a copy.
    ListCopy { list: Arc<Value>, inside: Path },
    /// The spot stands for a literal in this source, or for the map that is to get one. `path` is the field in the object.
    Hcl { resource: Arc<Resource>, source: u32, path: Path },
    /// The spot is a list of operations, or with a target a list of patches. `object` is what a new one would meet.
    NewOperation { target: Option<Target>, object: Arc<Value>, path: Path, known: Arc<Value> },
}

/// What its reader takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reader {
    #[default]
    Yaml,
    /// YAML in a map that a client-side apply takes each null out of, as from an Application's `valuesObject`.
    Applied,
    /// Only a string.
    Variable,
    /// A string as Helm's `--set` reads it, so `null` removes.
    Parameter,
}

impl Reader {
    pub(crate) fn takes_text(self) -> bool {
        matches!(self, Self::Variable | Self::Parameter)
    }
}

/// Why a place can be pointed at, and not edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    /// It is generated, encrypted, a template or another repository's.
    NotOurs,
    /// The deployer keeps the chart that it has.
    OldChart,
}

/// How much it takes to use a place. Earlier variants are tried first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    /// The number is written there.
    #[default]
    Replace,
    /// A new key in a file, a patch or values that are there.
    AddKey,
    /// The defaults of the repository's own chart.
    ChartDefault,
    /// The first values of a release.
    AddValues,
    /// A number in place of a Flux variable.
    DropVariable,
    CopyList,
    AddOperation,
    AddPatch,
}

#[derive(Clone, Default)]
pub(crate) struct EditSite {
    pub spot: NodePath,
    pub form: Form,
    pub reader: Reader,
    pub effort: Effort,
    /// What is written there.
    pub held: Option<Value>,
    /// How many keys a new value would add.
    pub missing: usize,
    /// Without this place, kustomize would still find the field in a lower layer.
    pub is_set_below: bool,
    /// The same for Helm, so that it takes a null in the values to remove the field.
    pub needs_null: bool,
    pub barrier: Option<Barrier>,
    /// The objects that take the value to the build, such as a HelmRelease, each with the id of its output.
    pub carriers: Vec<(String, ObjectRef)>,
}

/// Two fields that have a place with the same key change together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SiteKey {
    spot: NodePath,
    target: Option<Target>,
    name: String,
    path: Path,
}

impl EditSite {
    pub(crate) fn new(spot: NodePath, form: Form, effort: Effort) -> Self {
        Self { spot, form, effort, ..Self::default() }
    }

    /// What was found in the data at `root`.
    pub(crate) fn found(root: &NodePath, found: &RouteEnd) -> Self {
        let effort = if found.value.is_some() { Effort::Replace } else { Effort::AddKey };
        let place = Self::new(root.then(found.path.0.iter().cloned()), Form::Value, effort);
        Self { held: found.held().cloned(), missing: found.missing, ..place }
    }

    pub(crate) fn text(file: &str, range: Range<usize>, held: &str) -> Self {
        Self {
            held: Some(held.into()),
            ..Self::new(NodePath::root(file, 0), Form::Text(range), Effort::Replace)
        }
    }

    pub(crate) fn read_only_if(self, is_read_only: bool) -> Self {
        Self { barrier: self.barrier.or(is_read_only.then_some(Barrier::NotOurs)), ..self }
    }

    pub(crate) fn key(&self) -> SiteKey {
        let (target, name, path) = match &self.form {
            Form::Value | Form::Merged | Form::Operation | Form::Hcl { .. } => Default::default(),
            Form::Text(range) => (None, range.start.to_string(), Path::default()),
            Form::NewItem { name, inside } => (None, name.clone(), inside.clone()),
            Form::ListCopy { inside, .. } => (None, String::new(), inside.clone()),
            Form::NewOperation { target, path, .. } => (target.clone(), String::new(), path.clone()),
        };
        SiteKey { spot: self.spot.clone(), target, name, path }
    }

    /// Equal for the places that one file, document or new patch has for all the fields of an object.
    pub(crate) fn layer(&self) -> (String, usize, Option<Target>) {
        (self.spot.file.clone(), self.spot.document, self.key().target)
    }

    /// Where its value is or would go, if that is a node of the file.
    pub(crate) fn node(&self) -> Option<NodePath> {
        match self.form {
            Form::Value | Form::Merged => Some(self.spot.clone()),
            Form::Operation if self.held.is_some() => Some(self.spot.then([Step::Key("value".into())])),
            _ => None,
        }
    }

    /// The bytes to point at in its file.
    pub(crate) fn range(&self, documents: &[Document]) -> Option<Range<usize>> {
        match &self.form {
            Form::Text(range) => Some(range.clone()),
            _ => self.node().as_ref().unwrap_or(&self.spot).range(documents),
        }
    }
}
