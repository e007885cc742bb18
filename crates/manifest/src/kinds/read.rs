//! Reads an object's pods as its WorkloadKind describes them.

use plimsoll_core::{Container, Form, Pod, Role, Spanned, Workload};
use plimsoll_yaml::edit::Path;

use super::place::{Binding, Place};
use super::{PodEntry, WorkloadKind};
use crate::read::placement::OPERATORS_RULES;
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::workloads::{lineage, replicas};
use crate::read::{Found, Object, PodSite, pod};

impl WorkloadKind {
    /// Returns the paths that it has read, which need no search by shape.
    pub(crate) fn read(&self, object: &Object, is_patch: bool, found: &mut Found) -> Vec<Path> {
        let dialect = if is_patch { Dialect::Overlay } else { Dialect::Operator };
        let mut reader = SizeReader { dialect, findings: &mut found.findings };
        let mut claimed = Vec::new();
        for entry in &self.pods {
            for binding in entry.resources.bindings(object.node, &object.path) {
                found.sites.extend(entry.read(object, &binding, &mut reader, &mut claimed));
            }
        }
        claimed
    }
}

impl PodEntry {
    fn read(
        &self,
        object: &Object,
        binding: &Binding,
        reader: &mut SizeReader,
        claimed: &mut Vec<Path>,
    ) -> Option<PodSite> {
        let named = |text: &str| text.replace("{name}", &object.id.name);
        let entry_at = |place: &Place| binding.follow(place.split().0).0?.entry(place.split().1);
        let others = self.beside.iter().map(|bare| (&bare.resources, &bare.container, &bare.requires));
        let mut bare: Vec<_> =
            [(&self.resources, &self.container, &self.requires)].into_iter().chain(others).collect();
        bare.retain(|(.., requires)| requires.is_none() || binding.get(requires.as_ref()).is_some());
        let (home, _) = bare.first()?.0.split();

        let mut site = PodSite::new(Workload::new(object.id.clone(), Pod::default()));
        let mut add_list = |site: &mut PodSite, place: Option<&Place>, role, reader: &mut SizeReader| {
            if let Some((Some(list), path)) = place.map(|place| binding.follow(place.as_str())) {
                pod::add_containers(site, list, &path, role, list, reader);
                claimed.push(path);
            }
        };
        add_list(&mut site, self.init_containers.as_ref(), Role::Init, reader);
        let first_app = site.blocks.len();
        add_list(&mut site, self.containers.as_ref(), Role::App, reader);
        for (resources, name, _) in bare.iter().rev() {
            let (entry, parent) = (entry_at(resources), binding.follow(resources.split().0).0);
            let container = Container {
                name: named(name).into(),
                image: parent.and_then(|parent| parent.text_at("image")).unwrap_or_default().into(),
                span: entry.map_or(object.span, |entry| entry.key.span()),
                sizes: entry.map(|entry| reader.block(entry)).unwrap_or_default(),
                ..Container::default()
            };
            let path = binding.follow(resources.as_str()).1;
            claimed.push(path.clone());
            place_bare(&mut site, first_app, container, path);
        }

        let workload = &mut site.workload;
        if let Some((place, entry)) =
            self.pod_resources.as_ref().and_then(|place| Some((place, entry_at(place)?)))
        {
            workload.pod.pod_resources = Some(Spanned { value: reader.block(entry), span: entry.key.span() });
            claimed.push(binding.follow(place.as_str()).1);
        }
        workload.span = object.span;
        workload.form = if reader.dialect == Dialect::Overlay { Form::Patch } else { Form::Custom };
        workload.path = binding.follow(home.strip_suffix(".spec").unwrap_or(home)).1.below(&object.path);
        workload.replicas = replicas(binding.get(self.replicas.as_ref()));
        workload.placement.not_modelled.push(OPERATORS_RULES);
        workload.lineage = lineage(object, None);
        workload.labels = self.labels.iter().map(|(key, value)| (key.into(), named(value).into())).collect();
        pod::add_metadata(workload, binding.get(self.metadata.as_ref()));
        Some(site)
    }
}

/// A listed container of the same name patches the bare one, so its sizes count if it has any.
fn place_bare(site: &mut PodSite, at: usize, mut container: Container, mut path: Path) {
    let containers = &mut site.workload.pod.containers;
    if let Some(index) = containers.iter().skip(at).position(|listed| listed.name == container.name) {
        let listed = (containers.remove(at + index), site.blocks.remove(at + index));
        if !listed.0.sizes.is_empty() {
            (container, path) = listed;
        }
    }
    containers.insert(at, container);
    site.blocks.insert(at, path);
}
