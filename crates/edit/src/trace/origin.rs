//! The one place to point at for a node of a build.

use std::ops::Range;

use plimsoll_core::{Field, Resource, Side, Span};
use plimsoll_manifest::patch::field_path;
use plimsoll_repo::OutputKind;
use plimsoll_yaml::edit::{Path, Step};
use serde_json::Value;

use super::deployed::OutputId;
use super::helm::Helm;
use super::marks::Probe;
use super::site::{EditSite, Effort, Form, NodePath};
use super::tracer::Tracer;
use plimsoll_analysis::objects::{self, Built, Route, documents, is_empty, key, path_to, paths_where, text};
use plimsoll_manifest::misplaced::is_container;

/// What to point at for a value that no line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    /// Where it would be changed.
    Edit,
    /// Nothing.
    Value,
}

impl Tracer<'_> {
    /// Each span of an output that can be traced, with a file and the bytes in it.
    pub(super) fn origins(
        &self,
        at: OutputId,
        spans: &[Span],
        aim: Aim,
    ) -> Vec<(Span, String, Range<usize>)> {
        let built = documents(&self.output(at).text);
        let place = |span: &Span| {
            let range = span.range();
            let object = self.object_at(at, range.start)?;
            let document =
                built.partition_point(|document| document.chunk.offset <= range.start).checked_sub(1)?;
            let (path, own) = (path_to(built[document].root(), &range), &self.objects(at)[object]);
            let path = path.0.strip_prefix(&own.path.0[..])?;
            let value = objects::at(&own.data, path).and_then(|value| text(&value));
            let is_right = |place: &EditSite| match (&value, place.held.as_ref()) {
                (Some(value), Some(held)) => self.gives(at, place, held, value),
                (Some(_), None) => aim == Aim::Edit,
                (None, _) => true,
            };
            let place = self.origin(at, object, path);
            Some((place.filter(is_right).or_else(|| self.in_kustomization(at, aim))?, *span))
        };
        let mut places: Vec<_> = spans.iter().filter_map(place).collect();
        places.sort_by(|(a, _), (b, _)| a.spot.file.cmp(&b.spot.file));
        let mut found = Vec::new();
        for in_file in places.chunk_by(|(a, _), (b, _)| a.spot.file == b.spot.file) {
            let file = &in_file[0].0.spot.file;
            let text = self.tree.read(file).unwrap_or_default();
            let own = documents(&text);
            found.extend(
                in_file.iter().filter_map(|(place, span)| Some((*span, file.clone(), place.range(&own)?))),
            );
        }
        found
    }

    /// Whether what a place holds is the built value, or the variable or the number that it is made from.
    fn gives(&self, at: OutputId, place: &EditSite, held: &Value, built: &str) -> bool {
        let Some(held) = text(held) else { return false };
        let is_part = place.reader.takes_text() || self.helm(at).is_some();
        held == built || held.contains("${") || held.contains("{{") || is_part && built.contains(&held)
    }

    /// For a value that a plugin or a remote base has set.
    fn in_kustomization(&self, at: OutputId, aim: Aim) -> Option<EditSite> {
        let OutputKind::Kustomize(overlay) = &self.output(at).made else { return None };
        let file = overlay.kustomization.as_ref().filter(|_| aim == Aim::Edit)?;
        Some(EditSite::new(NodePath::root(file, 0), Form::Value, Effort::AddPatch))
    }

    fn origin(&self, at: OutputId, object: usize, path: &[Step]) -> Option<EditSite> {
        if let Some(helm) = self.helm(at) {
            return helm.in_sizes(object, path).or_else(|| helm.line_in_template(object, path));
        }
        // Every patch repeats the names, which belong to the layer that brought them in.
        let introduced =
            (path.last() == Some(&key("name"))).then(|| self.introduction(at, object, path)).flatten();
        // A prefix or a hash may have changed the name since.
        let introduced = introduced.map(|place| EditSite { held: None, ..place });
        introduced.or_else(|| {
            self.places(at, object, path, &Probe::Written)
                .into_iter()
                .find(|place| place.effort == Effort::Replace || place.held.is_some())
        })
    }
}

impl Helm<'_> {
    /// For a size, anything else in a `resources` block, or the name of the container that has the block.
    fn in_sizes(&self, object: usize, path: &[Step]) -> Option<EditSite> {
        let (Self { tracer, at, .. }, data) = (*self, &self.objects()[object].data);
        let block = match path {
            [container @ .., name]
                if *name == key("name") && objects::at(data, container)?.get("image").is_some() =>
            {
                Path(container.to_vec()).join("resources")
            }
            _ => Path(path[..=path.iter().rposition(|step| *step == key("resources"))?].to_vec()),
        };
        let first =
            paths_where(&*objects::at(data, path)?, |_, value| text(value).is_some()).into_iter().next();
        if let Some(Path(below)) = first.filter(|_| path.starts_with(&block.0)) {
            let held = if below.is_empty() {
                tracer.places(at, object, path, &Probe::Written)
            } else {
                let marks = self.marks(&Probe::Written);
                let keys = marks.key(object, &Route::of(data, &[path, &below].concat()));
                let keys = keys.and_then(|keys| keys.0.strip_suffix(&below[..]));
                keys.map(|keys| self.in_values(&Path(keys.to_vec()))).unwrap_or_default()
            };
            if let Some(place) = best(held) {
                return Some(place);
            }
        }
        // It comes from a preset, or is not set: the place is where it would be written.
        if !path.starts_with(&block.0) {
            if self.objects()[object].is_test() {
                return None;
            }
            if let Some(keys) = (tracer.known(at).only_empty_block.get_or_init(|| self.only_empty_block()))
                .as_ref()
                .filter(|_| objects::at(data, &block.0).is_none_or(|block| is_empty(&block)))
            {
                return best(self.in_values(&keys.join("requests.memory")));
            }
        }
        let own = match path.get(block.0.len()..) {
            Some([Step::Key(side), Step::Key(resource)]) => {
                format!("{side}.{resource}").parse::<Field>().ok()
            }
            _ => None,
        };
        let usual =
            Side::BOTH.into_iter().flat_map(|side| Resource::COMPUTE.map(|resource| side.of(&resource)));
        let probe = Probe::Blocks(usual.chain(own.clone()).collect());
        let field = own.unwrap_or(Side::Request.of(&Resource::MEMORY));
        let place = best(tracer.places(at, object, &field_path(&block, &field).0, &probe))?;
        // For a container's name, the size that the place holds is no other value.
        Some(if path.starts_with(&block.0) { place } else { EditSite { held: None, ..place } })
    }

    /// Where one container has no sizes and one `resources` key is empty, no build is needed to pair them.
    fn only_empty_block(&self) -> Option<Path> {
        let lacks_sizes = |path: &[Step], value: &Value| is_container(path) && is_empty(&value["resources"]);
        let objects = self.objects().iter().filter(|built| !built.is_test());
        let containers = objects.flat_map(|built| paths_where(&built.data, lacks_sizes)).count();
        let is_block =
            |path: &[Step], value: &Value| path.last() == Some(&key("resources")) && is_empty(value);
        let mut blocks = paths_where(&self.values().merged, is_block);
        blocks.pop().filter(|_| containers == 1 && blocks.is_empty())
    }

    /// The first line of the repository's own template that has the field's key.
    fn line_in_template(&self, object: usize, path: &[Step]) -> Option<EditSite> {
        let file = self.template(&self.objects()[object])?;
        let (template, Some(Step::Key(name))) = (self.tracer.tree.read(&file).ok()?, path.last()) else {
            return None;
        };
        // A list's item is found by its name, where the template spells that out.
        let route = Route::of(&self.objects()[object].data, path);
        let mut start = self.document_in_template(object, &template);
        for (step, item) in &route.0 {
            let wanted = match (step, item) {
                (Step::Key(key), _) => format!("{key}:"),
                (_, Some(item)) => format!("name: {item}"),
                _ => continue,
            };
            let is_whole = |found: &usize| {
                item.is_none()
                    || template[start + found + wanted.len()..].starts_with(['\n', '\r', ' ', ',', '}'])
            };
            start +=
                template[start..].match_indices(&wanted).map(|(found, _)| found).find(is_whole).unwrap_or(0);
        }
        Some(EditSite {
            held: None,
            ..EditSite::text(&file, start..start + template[start..].find(':')?, name)
        })
    }

    /// Where the object's own document starts. Helm keeps the order of a template's objects of one kind.
    fn document_in_template(&self, object: usize, template: &str) -> usize {
        let (all, mut end) = (self.objects(), 0);
        let (id, file) = (&all[object].id, self.template(&all[object]));
        let documents = template.split_inclusive("\n---").map(|text| {
            end += text.len();
            (end - text.len(), text)
        });
        let has = |text: &str, key, value: &str| {
            text.lines().any(|line| line.trim().strip_prefix(key).map(str::trim) == Some(value))
        };
        let alike: Vec<_> =
            documents.filter(|(_, text)| text.contains(&format!("\nkind: {}", id.kind))).collect();
        let is_sibling = |other: &&Built| other.id.kind == id.kind && self.template(other) == file;
        let named = alike.iter().find(|(_, text)| has(text, "name:", &id.name));
        let earlier = || all[..object].iter().rev().filter(is_sibling).take(alike.len()).count();
        let in_order = || alike.get(earlier());
        named.or_else(in_order).or(alike.last()).map_or(0, |(start, _)| *start)
    }
}

/// The place that holds the value, or else the one that an edit would try first.
fn best(places: Vec<EditSite>) -> Option<EditSite> {
    let holder = places.iter().find(|place| place.held.is_some()).cloned();
    holder.or_else(|| {
        places
            .into_iter()
            .rev()
            .filter(|place| place.node().is_some())
            .min_by_key(|place| (place.effort, place.missing))
    })
}
