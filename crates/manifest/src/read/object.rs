//! Kubernetes objects in a document: itself, or the items of a List or an OpenShift Template.

use compact_str::CompactString;
use plimsoll_core::{ALLOW_ANNOTATION, Code, Labels, ObjectRef, Span};
use plimsoll_yaml::edit::{Path, Step};
use plimsoll_yaml::{Document, Node};

/// What a KRM function reads and writes.
pub const RESOURCE_LIST: &str = "ResourceList";

/// Of the kinds that findings can be about.
const CLUSTER_SCOPED: [&str; 9] = [
    "ClusterSizeRule",
    "SizeProfile",
    "WorkloadKind",
    "Injection",
    "Node",
    "ClusterCapacity",
    "Namespace",
    "RuntimeClass",
    "ClusterConfig",
];

pub struct Object<'d> {
    pub node: Node<'d>,
    pub path: Path,
    /// Its kind is empty for a document that is no Kubernetes object, such as Helm values.
    pub id: ObjectRef,
    pub api_version: &'d str,
    pub names_namespace: bool,
    /// Its name, or else its kind.
    pub span: Span,
    /// Its annotation that lists codes.
    allowed: Option<&'d str>,
}

impl Object<'_> {
    pub fn is_kubernetes(&self) -> bool {
        !self.id.kind.is_empty()
    }

    pub fn is(&self, api_group: &str, kind: &str) -> bool {
        self.id.kind == kind && self.id.api_group == api_group
    }

    /// Whether its group is `group` or a subdomain of it.
    pub(crate) fn is_within(&self, group: &str) -> bool {
        if group.is_empty() {
            return self.id.api_group.is_empty();
        }
        self.id.api_group.strip_suffix(group).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    }

    /// The codes that its annotation allows, for findings that are made once its text is gone.
    pub(crate) fn silenced(&self) -> Vec<Code> {
        Code::ALL.iter().copied().filter(|code| self.allows(*code)).collect()
    }

    /// Whether its annotation allows findings with this code.
    pub fn allows(&self, code: Code) -> bool {
        self.allowed.is_some_and(|list| list.split(',').any(|allowed| allowed.trim() == code.name()))
    }
}

/// `namespace` is for objects that name none.
pub fn objects<'d>(document: &'d Document<'d>, namespace: &str) -> Vec<Object<'d>> {
    let (root, chunk, mut objects) = (document.root(), document.chunk, Vec::new());
    let listed = (if chunk.is_item { "v1" } else { "" }, "");
    match root.items().next().filter(|_| chunk.is_item && !chunk.is_json) {
        Some(item) => collect(item, Path(vec![Step::Index(0)]), listed, namespace, &mut objects),
        None => collect(root, Path::default(), listed, namespace, &mut objects),
    }
    objects
}

/// `listed` is the version and kind that a typed List gives to items without their own.
fn collect<'d>(
    node: Node<'d>,
    path: Path,
    listed: (&'d str, &'d str),
    namespace: &str,
    objects: &mut Vec<Object<'d>>,
) {
    let api_version = node.text_at("apiVersion").unwrap_or(listed.0);
    let kind = node.text_at("kind").unwrap_or(listed.1);
    if let Some(config) = node.get("functionConfig").filter(|_| kind == RESOURCE_LIST) {
        collect(config, path.join("functionConfig"), ("", ""), namespace, objects);
    }
    if let Some(item_kind) = kind.strip_suffix("List")
        && let Some(items) = node.get("items").filter(|items| items.is_list())
    {
        for (index, item) in items.items().enumerate() {
            collect(
                item,
                path.join("items").with(Step::Index(index)),
                (api_version, item_kind),
                namespace,
                objects,
            );
        }
    } else if super::template::is_template(node) {
        let (first, allowed) = (objects.len(), allowed_by(node));
        for (index, item) in node.items_at("objects").enumerate() {
            collect(item, path.join("objects").with(Step::Index(index)), ("v1", ""), namespace, objects);
        }
        objects[first..].iter_mut().for_each(|object| object.allowed = object.allowed.or(allowed));
    } else if !node.is_null() {
        let metadata = node.get("metadata");
        let field =
            |key| metadata?.get(key).filter(|value| value.text().is_some_and(|text| !text.is_empty()));
        let name = field("name").or_else(|| field("generateName"));
        let own_namespace = field("namespace").and_then(Node::text);
        let id = ObjectRef {
            api_group: api_group(api_version).into(),
            kind: if api_version.is_empty() { "" } else { kind }.into(),
            namespace: if CLUSTER_SCOPED.contains(&kind) { "" } else { own_namespace.unwrap_or(namespace) }
                .into(),
            name: name.and_then(Node::text).unwrap_or_default().into(),
        };
        let span = name.or(node.get("kind")).unwrap_or(node).span();
        objects.push(Object {
            node,
            path,
            id,
            api_version,
            names_namespace: own_namespace.is_some(),
            span,
            allowed: allowed_by(node),
        });
    }
}

fn allowed_by(object: Node<'_>) -> Option<&str> {
    object.get("metadata")?.get("annotations")?.get(ALLOW_ANNOTATION)?.text()
}

pub(crate) fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub(crate) fn labels(metadata: Option<Node>) -> Labels {
    text_map(metadata.and_then(|metadata| metadata.get("labels")))
}

pub(crate) fn text_map(map: Option<Node>) -> Labels {
    let entries = map.map(Node::entries).unwrap_or_default();
    entries
        .iter()
        .map(|entry| (CompactString::from(entry.name()), entry.value.text().unwrap_or_default().into()))
        .collect()
}

/// The places of every Secret's data in a document, which no message or diff may show.
pub fn secret_spans(document: &Document) -> Vec<Span> {
    let literals = document.root().items_at("secretGenerator").flat_map(|each| each.items_at("literals"));
    let mut spans: Vec<Span> = literals.map(Node::span).collect();
    if !document.chunk.may_hold_secret() {
        return spans;
    }
    let secrets = document.nodes().filter(|node| !node.is_alias() && node.text_at("kind") == Some("Secret"));
    // kubectl copies the whole object, data and all, into an annotation.
    let parts =
        secrets.flat_map(|secret| ["data", "stringData", "metadata.annotations"].map(|path| secret.at(path)));
    spans.extend(parts.flatten().flat_map(Node::entries).map(|entry| entry.value.span()));
    // A patch that targets a Secret is text, which need not be valid.
    let aimed = document.nodes().filter(|node| !node.is_alias() && node.get("patch").is_some());
    let holds_data = |node: &Node| {
        node.text_at("target.kind") == Some("Secret")
            || node.get("patch").and_then(Node::embedded).is_some_and(|patch| patch.may_hold_secret())
    };
    spans.extend(aimed.filter(holds_data).filter_map(|node| node.get("patch")).map(Node::span));
    spans
}
