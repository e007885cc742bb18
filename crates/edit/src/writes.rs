//! From a place and a size to the new text of a file.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use plimsoll_repo::Tree;
use plimsoll_yaml::edit::{self, Edit, Patch, Step, block_text, lines};
use serde_json::{Value, json};

use crate::operations;
use crate::trace::site::{EditSite, Effort, Form, NodePath, Reader, Target};
use plimsoll_analysis::objects::{at, documents, is_side, items, key, roots, slot};

/// By file.
pub(crate) type Texts = BTreeMap<String, String>;

/// What is written at a place.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    Put(String),
    Null,
    Remove,
    /// Takes a whole operation out of a JSON patch.
    Drop,
}

#[derive(Clone)]
pub(crate) struct Write {
    pub place: EditSite,
    change: Change,
}

impl Write {
    /// `None` if the place cannot give that size, or cannot remove one.
    pub(crate) fn new(place: &EditSite, size: Option<&str>) -> Option<Self> {
        let is_merged = matches!(place.form, Form::Merged | Form::NewItem { .. });
        let change = match (size, place.reader, &place.form) {
            (Some(size), ..) => Change::Put(size.into()),
            (None, Reader::Parameter, _) => Change::Put("null".into()),
            (None, Reader::Variable, _) | (None, _, Form::Text(_)) => return None,
            // A strategic merge takes the null for itself.
            _ if place.needs_null => {
                (!is_merged && place.reader != Reader::Applied).then_some(Change::Null)?
            }
            _ if is_merged && place.is_set_below => Change::Null,
            (None, _, Form::Operation) if !place.is_set_below => Change::Drop,
            _ => Change::Remove,
        };
        Some(Self { place: place.clone(), change })
    }

    /// Takes a key out, whatever that brings to light.
    pub(crate) fn removal(place: EditSite) -> Self {
        Self { place, change: Change::Remove }
    }

    fn put_into(&self, data: &mut Value, path: &[Step]) {
        match (&self.change, path.split_last()) {
            (Change::Put(size), _) => {
                if let Some(slot) = slot(data, path) {
                    *slot = size.as_str().into();
                }
            }
            (Change::Null, _) => slot(data, path).into_iter().for_each(|slot| *slot = Value::Null),
            (Change::Remove, Some((Step::Key(name), parent))) if self.place.is_set_below => {
                slot(data, parent).and_then(Value::as_object_mut).map(|map| map.shift_remove(name.as_str()));
            }
            (Change::Remove | Change::Drop, _) => {}
        }
    }

    /// Into the data of a document that holds nothing else.
    fn put_first(&self, data: &mut Value) {
        let own = &self.place.spot.path.0;
        let Form::ListCopy { list, inside } = &self.place.form else { return self.put_into(data, own) };
        slot(data, own).filter(|slot| slot.is_null()).into_iter().for_each(|slot| slot.clone_from(list));
        self.put_into(data, &[&own[..], &inside.0].concat());
    }

    fn add_to(&self, patch: &mut Patch) {
        let Self { place, change } = self;
        let set = |size: &str| Patch::Set { size: size.into(), as_text: place.reader.takes_text() };
        let value = match change {
            Change::Put(size) => set(size),
            Change::Null => Patch::Null,
            Change::Remove | Change::Drop => Patch::Remove,
        };
        let path = if let Form::Hcl { path, .. } = &place.form { &path.0 } else { &place.spot.path.0 };
        if matches!(place.form, Form::Operation) {
            if place.held.is_none() || *change == Change::Remove {
                let verb = if *change == Change::Remove { "remove" } else { "add" };
                patch.put_at(path.iter().chain([&key("op")]), usize::MAX, set(verb));
            }
            return patch.put_at(path.iter().chain([&key("value")]), usize::MAX, value);
        }
        // An emptied `resources` goes too, unless an operation or a chart's templates need the key.
        let sizes_depth = match &path[..] {
            [.., side, _] if !is_side(side) => usize::MAX,
            [.., block, _, _] if *block != key("value") && place.effort != Effort::ChartDefault => {
                path.len() - 2
            }
            [.., _, _] => path.len() - 1,
            _ => usize::MAX,
        };
        patch.put_at(path, sizes_depth, value);
    }
}

/// A file, or with an index one of its documents, that cannot be edited.
pub(crate) struct Refused {
    pub file: String,
    pub document: Option<usize>,
    pub why: String,
}

/// The new text of each file that changes. Of several writes to one place, the first counts.
pub(crate) fn texts<'w>(tree: &Tree, writes: impl Iterator<Item = &'w Write>) -> Result<Texts, Vec<Refused>> {
    let (mut by_file, mut seen) = (BTreeMap::<&str, Vec<&Write>>::new(), HashSet::new());
    for write in writes.filter(|write| seen.insert(write.place.key())) {
        by_file.entry(&write.place.spot.file).or_default().push(write);
    }
    let (mut texts, mut refused) = (BTreeMap::new(), Vec::new());
    for (file, writes) in by_file {
        let old = tree.bytes(file).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let new = old
            .as_ref()
            .ok_or((None, "the text is not UTF-8".into()))
            .and_then(|old| edited(old, &writes, file));
        match new {
            Ok(new) => texts.extend((Some(&new) != old.as_ref()).then(|| (file.to_owned(), new))),
            Err((document, why)) => refused.push(Refused { file: file.into(), document, why }),
        }
    }
    if refused.is_empty() { Ok(texts) } else { Err(refused) }
}

/// Bytes first, while their offsets hold. Then values, and then each list that grows.
fn edited(old: &str, writes: &[&Write], file: &str) -> Result<String, (Option<usize>, String)> {
    let is_json = std::path::Path::new(file).extension().is_some_and(|extension| extension == "json");
    if let Some(new) = first_values(old, writes).filter(|_| !is_json) {
        return Ok(new);
    }
    let (mut splices, mut dropped) = (Vec::new(), Vec::new());
    let mut patches: BTreeMap<usize, Patch> = BTreeMap::new();
    let mut resources: BTreeMap<_, Vec<&Write>> = BTreeMap::new();
    let mut additions: BTreeMap<(&NodePath, Option<&Target>), Vec<&Write>> = BTreeMap::new();
    for write in writes {
        let spot = &write.place.spot;
        match (&write.place.form, &write.change) {
            (Form::Text(range), Change::Put(size)) => splices.push(Edit::replace(range.clone(), size)),
            (Form::NewOperation { target, .. }, _) => {
                additions.entry((spot, target.as_ref())).or_default().push(write)
            }
            (Form::NewItem { .. } | Form::ListCopy { .. }, _) => {
                additions.entry((spot, None)).or_default().push(write)
            }
            (Form::Hcl { resource, .. }, _) => {
                resources.entry(Arc::as_ptr(resource)).or_default().push(write)
            }
            (_, Change::Drop) => dropped.push(spot),
            (_, Change::Remove) if write.place.held.is_none() => {}
            _ => write.add_to(patches.entry(spot.document).or_default()),
        }
    }
    for writes in resources.into_values() {
        splices
            .extend(in_hcl(old, &writes).ok_or((None, "the sizes are not written out as literals".into()))?);
    }
    splices.sort_by_key(|edit| (edit.range.start, edit.range.end));
    splices.dedup();
    if !splices.is_sorted_by(|a, b| a.range.end <= b.range.start) {
        return Err((None, "two edits overlap".into()));
    }
    let mut text = edit::apply(old, &splices);
    if !patches.is_empty() {
        text = patched(&text, &patches)?;
    }
    for ((list, _), writes) in additions {
        if let Some(items) = new_items(&writes) {
            let mut patch = Patch::default();
            patch.put_at(&list.path.0, usize::MAX, Patch::Append(items));
            text = patched(&text, &[(list.document, patch)].into())?;
        }
    }
    if dropped.is_empty() { Ok(text) } else { patched(&text, &without(&text, &dropped)) }
}

/// `writes` are all for one resource.
fn in_hcl(text: &str, writes: &[&Write]) -> Option<Vec<Edit>> {
    let Form::Hcl { resource, source, .. } = &writes.first()?.place.form else { return None };
    let mut patch = Patch::default();
    for write in writes {
        write.add_to(&mut patch);
    }
    let new = patched(&resource.manifest.json.text, &[(0, patch)].into()).ok()?;
    resource.manifest.edits(*source, text, &serde_json::from_str(&new).ok()?)
}

/// Takes operations out of their patches. A patch that would only have tests left goes whole.
fn without(text: &str, operations: &[&NodePath]) -> BTreeMap<usize, Patch> {
    let (roots, mut patches) = (roots(text), BTreeMap::<usize, Patch>::new());
    for spot in operations {
        let list = &spot.path.0[..spot.path.0.len().saturating_sub(1)];
        let all = roots.get(spot.document).and_then(|root| at(root, list)).unwrap_or_default();
        let is_sibling =
            |other: &&&NodePath| other.document == spot.document && other.path.0.starts_with(list);
        let is_emptied = items(&all).iter().filter(|operation| operation["op"] != "test").count()
            == operations.iter().filter(is_sibling).count();
        let entry = list.strip_suffix(&[key("patch"), Step::Embedded]).filter(|_| is_emptied);
        patches.entry(spot.document).or_default().put_at(
            entry.unwrap_or(&spot.path.0),
            usize::MAX,
            Patch::Remove,
        );
    }
    patches
}

fn patched(text: &str, patches: &BTreeMap<usize, Patch>) -> Result<String, (Option<usize>, String)> {
    let (documents, mut edits) = (documents(text), Vec::new());
    for (index, patch) in patches {
        let document = documents.get(*index).ok_or((Some(*index), "a document is missing".into()))?;
        let refused = |refusal| (Some(*index), plimsoll_manifest::findings::why_refused(&refusal).into());
        edits.extend(edit::edits(document, patch).map_err(refused)?);
    }
    Ok(edit::apply(text, &edits))
}

/// For a values file that holds nothing yet, or `{}`.
fn first_values(text: &str, writes: &[&Write]) -> Option<String> {
    let documents = documents(text);
    let mut roots = documents.iter().map(plimsoll_yaml::Document::root);
    let is_empty = |root: plimsoll_yaml::Node| root.is_null() || (root.is_map() && root.entries().is_empty());
    let is_value = |write: &&Write| matches!(write.place.form, Form::Value | Form::ListCopy { .. });
    (writes.iter().all(is_value) && roots.clone().all(is_empty)).then_some(())?;
    let mut data = json!({});
    for write in writes {
        write.put_first(&mut data);
    }
    if data == json!({}) {
        return Some(text.into());
    }
    let mut kept = text.to_owned();
    if let Some(word) = roots.rfind(|root| !root.range().is_empty()).map(|root| root.span().range()) {
        let line = word.start..lines::next(text, word.end);
        kept.replace_range(if text[word.end..line.end].trim().is_empty() { line } else { word }, "");
    }
    let gap = if kept.trim_start_matches('\u{feff}').is_empty() || kept.ends_with('\n') { "" } else { "\n" };
    let added = format!("{gap}{}", block_text(&data));
    Some(kept + &if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added })
}

/// `writes` are all for one list and one object. `None` if they change nothing.
fn new_items(writes: &[&Write]) -> Option<String> {
    let fill = |mut data: Value| {
        for write in writes {
            if let Form::NewItem { inside: path, .. }
            | Form::ListCopy { inside: path, .. }
            | Form::NewOperation { path, .. } = &write.place.form
            {
                write.put_into(&mut data, &path.0);
            }
        }
        data
    };
    match &writes.first()?.place.form {
        Form::NewItem { name, .. } => Some(item_lines(&fill(json!({"name": name})))),
        Form::ListCopy { list, .. } => {
            Some(items(&fill(Value::clone(list))).iter().map(item_lines).collect())
        }
        Form::NewOperation { target, object, known, .. } => {
            let mut operations = operations::between(object, &fill(Value::clone(object)));
            operations.retain(|new| new["op"] != "test" || !items(known).contains(new));
            (!operations.is_empty()).then(|| match target {
                Some(target) => operations::patch(target, &operations),
                None => operations::lines(&operations, ""),
            })
        }
        _ => None,
    }
}

fn item_lines(item: &Value) -> String {
    let own = if item.is_object() { block_text(item) } else { edit::flow_text(item) };
    own.lines().flat_map(|line| ["  ", line, "\n"]).collect::<String>().replacen(' ', "-", 1)
}
