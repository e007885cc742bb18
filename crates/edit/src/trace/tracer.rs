//! From a field of a build to the places that decide it. Everything is worked out when it is first asked for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use plimsoll_base::Unread;
use plimsoll_core::ObjectRef;
use plimsoll_repo::{Builder, Builds, Memo, ObjectField, Output, OutputKind, Overlay, Tree, feed};
use plimsoll_yaml::edit::Step;
use serde_json::Value;

use super::deployed::{Deployed, OutputId, Resource};
use super::helm::Helm;
use super::history::History;
use super::kustomize::{PatchList, Tried, Walk, identify};
use super::marks::{Marks, Probe, Values};
use super::site::{Barrier, EditSite, Effort, Reader};
use plimsoll_analysis::objects::{self, Built, Route, key};

pub(super) type Carriers = Vec<(String, ObjectRef)>;

#[derive(Default)]
pub(super) struct Known {
    objects: OnceLock<Vec<Built>>,
    /// By object.
    histories: OnceLock<Vec<Option<History>>>,
    patches: OnceLock<Option<(PatchList, Carriers)>>,
    pub(super) values: OnceLock<Values>,
    pub(super) second_build: OnceLock<Arc<str>>,
    pub(super) only_empty_block: OnceLock<Option<plimsoll_yaml::edit::Path>>,
    pub(super) marks: Memo<Probe, Arc<Marks>>,
}

pub(crate) struct Tracer<'a> {
    pub tree: &'a Tree,
    pub builder: &'a Builder,
    pub builds: &'a Builds,
    pub resources: &'a HashMap<OutputId, Arc<Resource>>,
    known: Vec<Vec<Known>>,
    files: Memo<String, Arc<File>>,
    feeding: OnceLock<HashMap<(OutputId, usize), String>>,
}

pub(crate) struct File {
    /// The data of each document.
    pub roots: Vec<Value>,
    /// It is another repository's, or says that a program wrote it, as Flux's own manifests do.
    is_read_only: bool,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(Deployed { tree, builder, builds, resources, .. }: &'a Deployed) -> Self {
        let blank = |count| std::iter::repeat_with(Known::default).take(count).collect();
        let known = builds.environments.iter().map(|each| blank(each.outputs.len())).collect();
        Self { tree, builder, builds, resources, known, files: Memo::default(), feeding: OnceLock::new() }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = OutputId> + use<'a> {
        let environments = self.builds.environments.iter().enumerate();
        environments.flat_map(|(environment, each)| {
            (0..each.outputs.len()).map(move |output| OutputId { environment, output })
        })
    }

    pub(crate) fn output(&self, at: OutputId) -> &'a Output {
        &self.builds.environments[at.environment].outputs[at.output]
    }

    /// An output before this one in its environment. Going to no later one, a search cannot go round in circles.
    pub(crate) fn earlier(&self, at: OutputId, id: &str) -> Option<OutputId> {
        let outputs = &self.builds.environments[at.environment].outputs;
        Some(OutputId { output: outputs[..at.output].iter().position(|output| output.id == id)?, ..at })
    }

    pub(super) fn known(&self, at: OutputId) -> &Known {
        &self.known[at.environment][at.output]
    }

    pub(crate) fn objects(&self, at: OutputId) -> &[Built] {
        self.known(at).objects.get_or_init(|| objects::built(&self.output(at).text))
    }

    /// The index of the object that holds this byte.
    pub(crate) fn object_at(&self, at: OutputId, offset: usize) -> Option<usize> {
        self.objects(at).partition_point(|object| object.range.start <= offset).checked_sub(1)
    }

    /// `None` unless it is a Helm release.
    pub(crate) fn helm(&self, at: OutputId) -> Option<Helm<'_>> {
        let OutputKind::Helm(release) = &self.output(at).made else { return None };
        Some(Helm { tracer: self, at, release })
    }

    /// The place that has the last word on a field, if any has, and then every higher one that could have it.
    pub(crate) fn places(&self, at: OutputId, object: usize, path: &[Step], probe: &Probe) -> Vec<EditSite> {
        let Some(built) = self.objects(at).get(object) else { return Vec::new() };
        let route = Route::of(&built.data, path);
        match &self.output(at).made {
            OutputKind::Program => self
                .resources
                .get(&at)
                .and_then(|it| super::hcl::site(it, &built.data, &route))
                .into_iter()
                .collect(),
            OutputKind::Helm(release) => Helm { tracer: self, at, release }.places(object, &route, probe),
            OutputKind::File { .. } => {
                self.histories(at)[object].iter().flat_map(|history| history.places(&route)).collect()
            }
            OutputKind::Kustomize(overlay) => self.in_overlay(at, overlay, object, &route),
        }
    }

    pub(super) fn introduction(&self, at: OutputId, object: usize, path: &[Step]) -> Option<EditSite> {
        self.histories(at)
            .get(object)?
            .as_ref()?
            .introduction(&Route::of(&self.objects(at)[object].data, path))
    }

    /// Parsed once, however many fields are traced to it.
    pub(crate) fn file(&self, name: &str) -> Arc<File> {
        self.files.get(name.into(), || {
            let text = self.tree.read(name).unwrap_or_default();
            let is_generated =
                text.lines().take(3).any(|line| line.starts_with('#') && line.contains("DO NOT EDIT"));
            Arc::new(File {
                roots: objects::roots(&text),
                is_read_only: is_generated || !self.tree.is_own(name),
            })
        })
    }

    pub(crate) fn barrier(&self, place: &EditSite) -> Option<Barrier> {
        place.barrier.or(self.file(&place.spot.file).is_read_only.then_some(Barrier::NotOurs))
    }

    /// The objects that feed something unread, such as its HelmRelease or a ConfigMap of its values.
    pub(crate) fn feeding(&self) -> &HashMap<(OutputId, usize), String> {
        self.feeding.get_or_init(|| {
            let mut found = HashMap::new();
            for (environment, each) in self.builds.environments.iter().enumerate() {
                let unread = each.unread.iter();
                let contents: HashMap<&String, &Unread> =
                    unread.flat_map(|it| it.feed.objects.iter().map(move |object| (object, it))).collect();
                let outputs = (0..each.outputs.len()).filter(|_| !contents.is_empty());
                for at in outputs.map(|output| OutputId { environment, output }) {
                    for (object, built) in self.objects(at).iter().enumerate() {
                        let unread = contents.get(&feed::content(built.data.clone()));
                        found.extend(unread.map(|unread| ((at, object), unread.what.clone())));
                    }
                }
            }
            found
        })
    }

    /// What is unread, and would be changed through one of those objects by a write to a place.
    pub(crate) fn unread_behind(&self, place: &EditSite) -> Option<&String> {
        let is_shaped = |(at, object): &(OutputId, usize)| {
            let history = self.histories(*at).get(*object).and_then(Option::as_ref);
            history.is_some_and(|history| history.is_shaped_by(place))
        };
        self.feeding().iter().filter(|(object, _)| is_shaped(object)).map(|(_, what)| what).min()
    }

    fn histories(&self, at: OutputId) -> &[Option<History>] {
        self.known(at).histories.get_or_init(|| {
            let (output, mut walk) = (self.output(at), Walk::new(self.tree));
            let all = match &output.made {
                OutputKind::File { path, .. } => walk.manifests(path),
                OutputKind::Kustomize(overlay) => {
                    walk.overlay(overlay, &output.files, self.patches(at).map(|(list, _)| list), None)
                }
                OutputKind::Helm(_) | OutputKind::Program => Vec::new(),
            };
            if output.plain_file().is_some() && all.len() == self.objects(at).len() {
                return all.into_iter().map(Some).collect();
            }
            identify(self.objects(at), &all).into_iter().map(|index| Some(all[index?].clone())).collect()
        })
    }

    /// The patches of an output, each with whether it reaches an object. One for a kind that comes from no file may.
    pub(crate) fn patches_tried(&self, at: OutputId) -> Vec<Tried> {
        let (output, mut walk) = (self.output(at), Walk::new(self.tree));
        match &output.made {
            OutputKind::Kustomize(overlay) => {
                let all = walk.overlay(overlay, &output.files, self.patches(at).map(|(list, _)| list), None);
                let objects = self.objects(at);
                let unknown =
                    objects.iter().zip(identify(objects, &all)).filter(|(_, found)| found.is_none());
                let kinds: Vec<&str> = unknown.map(|(built, _)| built.id.kind.as_str()).collect();
                for tried in &mut walk.tried {
                    let kind = tried.target["kind"].as_str();
                    tried.is_matched |= kinds.iter().any(|own| kind.is_none_or(|kind| kind.contains(own)));
                }
            }
            OutputKind::Helm(release) => {
                let all = self.objects(at).iter().map(|built| History::new(built.data.clone()));
                Helm { tracer: self, at, release }.post_render(&mut walk, &mut all.collect());
            }
            OutputKind::File { .. } | OutputKind::Program => {}
        }
        walk.tried
    }

    /// Those that Flux or Argo CD adds to a kustomization.
    fn patches(&self, at: OutputId) -> Option<&(PatchList, Carriers)> {
        let OutputKind::Kustomize(overlay) = &self.output(at).made else { return None };
        self.known(at).patches.get_or_init(|| self.patch_list(at, overlay.patches.as_ref()?)).as_ref()
    }

    pub(super) fn patch_list(&self, at: OutputId, field: &ObjectField) -> Option<(PatchList, Carriers)> {
        let places = self.in_field(at, field, &[]);
        let place = places
            .first()
            .filter(|place| place.held.is_some())
            .or(places.iter().rfind(|place| place.node().is_some()))?;
        Some((
            PatchList { spot: place.node()?, items: place.held.clone().unwrap_or_default() },
            place.carriers.clone(),
        ))
    }

    fn in_overlay(&self, at: OutputId, overlay: &Overlay, object: usize, route: &Route) -> Vec<EditSite> {
        let patches = self.patches(at);
        let mut places = if let Some(history) = &self.histories(at)[object] {
            history.places(route)
        } else {
            let built = &self.objects(at)[object];
            let (files, list) = (&self.output(at).files, patches.map(|(list, _)| list));
            let mut all = Walk::new(self.tree).overlay(overlay, files, list, Some(&built.data));
            let places =
                all.pop().filter(|last| last.kind == built.id.kind).map(|history| history.places(route));
            places.unwrap_or_default()
        };
        if let Some((PatchList { spot: list, .. }, carriers)) = patches {
            let in_list = places.iter_mut().filter(|place| list.holds(&place.spot));
            in_list.for_each(|place| place.carriers.clone_from(carriers));
        }
        let variable = places.first().map(|holder| self.in_variable(at, overlay, holder)).unwrap_or_default();
        if let Some(holder) = places.first_mut().filter(|_| !variable.is_empty()) {
            holder.effort = Effort::DropVariable;
        }
        variable.into_iter().chain(places).collect()
    }

    /// Where the Flux variable is set that `holder` names, as in `${CPU}` or `${CPU:=100m}`.
    fn in_variable(&self, at: OutputId, overlay: &Overlay, holder: &EditSite) -> Vec<EditSite> {
        let written = holder.held.as_ref().and_then(Value::as_str).unwrap_or_default();
        let Some((inside, rest)) = written.strip_prefix("${").and_then(|rest| rest.split_once('}')) else {
            return Vec::new();
        };
        let (name, default) = inside.split_at(inside.find([':', '=', '-']).unwrap_or(inside.len()));
        let Some(variable) = overlay.variables.iter().find(|variable| variable.name == name) else {
            return Vec::new();
        };
        let mut places = match &variable.field {
            Some(field) => self.in_field(at, field, &[]),
            None => {
                self.in_default(holder, default).filter(|_| variable.value.is_none()).into_iter().collect()
            }
        };
        if let Some(kustomization) = overlay.patches.as_ref().filter(|field| field.kind == "Kustomization") {
            let keys = ["spec", "postBuild", "substitute", name].map(str::to_owned).to_vec();
            let own = ObjectField { keys, ..kustomization.clone() };
            if variable.field.as_ref().is_none_or(|field| field.keys != own.keys) {
                places.extend(self.in_field(at, &own, &[]));
            }
        }
        // In `${MEMORY}Mi`, the variable is not the size.
        let as_variable =
            |place| EditSite { reader: Reader::Variable, ..place }.read_only_if(!rest.is_empty());
        places.into_iter().map(as_variable).collect()
    }

    /// `default` is what follows a variable's name, as in `:=100m`.
    fn in_default(&self, holder: &EditSite, default: &str) -> Option<EditSite> {
        let value = default.trim_start_matches([':', '=', '-']).trim_matches(['"', '\'']);
        let text = self.tree.read(&holder.spot.file).ok().filter(|_| !value.is_empty())?;
        let range = holder.range(&objects::documents(&text))?;
        let start = range.start + text.get(range)?.rfind(value)?;
        Some(EditSite {
            carriers: holder.carriers.clone(),
            ..EditSite::text(&holder.spot.file, start..start + value.len(), value)
        })
    }

    /// The output and the object that hold a field, and its path there.
    fn holder(&self, at: OutputId, field: &ObjectField) -> Option<(OutputId, usize, Vec<Step>)> {
        let parent = self.earlier(at, &field.output)?;
        let is_it = |Built { id, .. }: &Built| {
            id.kind == field.kind
                && id.name == field.name
                && (id.namespace.is_empty() || id.namespace == field.namespace)
        };
        let object = self.objects(parent).iter().rposition(is_it)?;
        let mut path: Vec<Step> = Vec::new();
        for name in &field.keys {
            let is_list =
                objects::at(&self.objects(parent)[object].data, &path).is_some_and(|it| it.is_array());
            path.push(name.parse().ok().filter(|_| is_list).map_or_else(|| key(name), Step::Index));
        }
        Some((parent, object, path))
    }

    /// What a field holds, of the object that deploys or configures the output `at`.
    pub(crate) fn value_of(&self, at: OutputId, field: &ObjectField) -> Option<Value> {
        let (parent, object, path) = self.holder(at, field)?;
        objects::at(&self.objects(parent)[object].data, &path).map(std::borrow::Cow::into_owned)
    }

    /// The places for what lies `inside` such a field.
    pub(crate) fn in_field(&self, at: OutputId, field: &ObjectField, inside: &[Step]) -> Vec<EditSite> {
        let Some((parent, object, mut path)) = self.holder(at, field) else { return Vec::new() };
        let built = &self.objects(parent)[object];
        path.extend_from_slice(inside);
        let mut places = self.places(parent, object, &path, &Probe::Written);
        for place in &mut places {
            place.carriers.push((field.output.clone(), built.id.clone()));
            // A template of an ApplicationSet gives each Application its own value.
            let is_template =
                place.held.as_ref().and_then(Value::as_str).is_some_and(|held| held.contains("{{"));
            if field.kind == "Secret" || is_template {
                place.barrier = Some(Barrier::NotOurs);
            }
        }
        places
    }
}
