//! The containers of a described pod: the listed ones, the operator's own, and the defaults of each.

use compact_str::CompactString;
use plimsoll_core::operator_sizes::{Merge, OperatorSizes};
use plimsoll_core::{Container, Origin, Role, SizeValue, Sizes, Span};
use plimsoll_yaml::edit::Path;

use super::place::{Binding, Place};
use super::spec::{ContainerEntry, Defaults, PodEntry, WorkloadKind};
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::{Object, PodSite, pod};

pub(super) struct Containers<'a, 'd> {
    pub kind: &'a WorkloadKind,
    pub object: &'a Object<'d>,
    pub binding: &'a Binding<'d>,
    pub reader: SizeReader<'a>,
    pub claimed: &'a mut Vec<Path>,
}

/// A container, with the block that rules write to. That is empty if no file can hold its sizes.
struct Slot {
    container: Container,
    block: Path,
    is_in_template: bool,
    /// Its position among the described ones.
    rank: Option<usize>,
}

impl Containers<'_, '_> {
    pub(super) fn named(&self, text: &str) -> CompactString {
        let path =
            text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).filter(|path| path.contains('.'));
        let written = path.and_then(|path| self.binding.get(&path.to_owned().try_into().ok()?)?.text());
        written.map_or_else(|| text.replace("{name}", &self.object.id.name).into(), Into::into)
    }

    /// Completes a site that holds the containers of the entry's template.
    pub(super) fn fill(&mut self, site: &mut PodSite, entry: &PodEntry, has_main: bool) {
        let in_template = site.blocks.len();
        for (place, role) in [(&entry.init_containers, Role::Init), (&entry.containers, Role::App)] {
            if let Some((Some(list), path)) = place.as_ref().map(|place| self.binding.follow(&place.0)) {
                pod::add_containers(site, list, &path, role, list, &mut self.reader);
                self.claimed.push(path);
            }
        }
        let mut slots: Vec<Slot> = Vec::new();
        for (index, (container, block)) in
            site.workload.pod.containers.drain(..).zip(site.blocks.drain(..)).enumerate()
        {
            let is_in_template = index < in_template;
            let mut templates = slots.iter_mut().take(if is_in_template { 0 } else { in_template });
            match templates.find(|slot| slot.is_in_template && slot.container.name == container.name) {
                Some(slot) => slot.container.operator.0.push((Merge::Key, container.sizes)),
                None => slots.push(Slot { container, block, is_in_template, rank: None }),
            }
        }
        // A block over a template's is written to only where it is in use, as an older CRD may lack it.
        let is_usable = |place: &Place| entry.template.is_none() || self.binding.get(place).is_some();
        let main = entry.container.clone().filter(|_| has_main).map(|container| ContainerEntry {
            container,
            resources: entry.resources.clone().filter(is_usable),
            defaults: entry.defaults.clone(),
            requires: None,
            init: false,
        });
        let others = entry.others().filter(|other| self.binding.meets(other.requires.as_ref()));
        let described: Vec<_> = main.iter().chain(others).collect();
        for (rank, described) in described.into_iter().enumerate() {
            self.describe(&mut slots, described, rank, rank == 0 && main.is_some());
        }
        // A template keeps its order, and otherwise the operator's own containers come first.
        let is_first =
            |slot: &Slot| if slot.is_in_template { None } else { Some(slot.rank.unwrap_or(usize::MAX)) };
        slots.sort_by_key(|slot| (slot.container.role == Role::App, is_first(slot)));
        (site.workload.pod.containers, site.blocks) =
            slots.into_iter().map(|slot| (slot.container, slot.block)).unzip();
    }

    fn describe(&mut self, slots: &mut Vec<Slot>, described: &ContainerEntry, rank: usize, is_main: bool) {
        let name = self.named(&described.container);
        let defaults = self.defaults(&described.defaults, slots);
        let is_open =
            |slot: &Slot| slot.rank.is_none() && (slot.container.role != Role::App) == described.init;
        if name == "*" || name == "[0]" {
            let count = if name == "*" { usize::MAX } else { 1 };
            for slot in slots.iter_mut().filter(|slot| is_open(slot)).take(count) {
                slot.container.operator.0.extend(defaults.0.iter().cloned());
            }
            return;
        }
        let position =
            |name: &str| slots.iter().position(|slot| is_open(slot) && slot.container.name == name);
        let listed = position(&name).or_else(|| position("").filter(|_| is_main));
        let own = described.resources.as_ref().map(|place| self.bare(place, &name));
        let Some(slot) = listed.map(|index| &mut slots[index]) else {
            if own.is_some() || self.reader.dialect != Dialect::Overlay {
                let unwritten =
                    Container { name, span: self.object.span, is_injected: !is_main, ..Container::default() };
                let (mut container, block) = own.unwrap_or((unwritten, Path::default()));
                container.role = if described.init { Role::Init } else { Role::App };
                container.operator = defaults;
                slots.push(Slot { container, block, is_in_template: false, rank: Some(rank) });
            }
            return;
        };
        let container = &mut slot.container;
        (container.name, slot.rank) = (name, Some(rank));
        match own {
            // A list is merged over the container that the operator has made from the bare block.
            Some((own, _)) if !slot.is_in_template && !container.sizes.is_empty() => {
                container.operator.0.push((Merge::Key, defaults.made_from(&own.sizes)));
                return;
            }
            Some((own, block)) if !slot.is_in_template || !own.sizes.is_empty() => {
                let listed = std::mem::replace(&mut container.sizes, own.sizes);
                container.operator.0.extend((!listed.is_empty()).then_some((Merge::Key, listed)));
                (container.span, slot.block) = (own.span, block);
                if container.image.is_empty() {
                    container.image = own.image;
                }
            }
            _ => {}
        }
        container.operator.0.extend(defaults.0);
    }

    /// A container that is only a `resources` block.
    fn bare(&mut self, place: &Place, name: &str) -> (Container, Path) {
        let (entry, parent) = (self.binding.entry(place), self.binding.follow(place.parent()).0);
        let mut container = Container {
            name: name.into(),
            image: parent.and_then(|parent| parent.text_at("image")).unwrap_or_default().into(),
            span: entry.map_or(self.object.span, |entry| entry.key.span()),
            ..Container::default()
        };
        let path = self.binding.follow(&place.0).1;
        container.sizes = self.block(place);
        (container, path)
    }

    fn block(&mut self, place: &Place) -> Sizes {
        self.claimed.push(self.binding.follow(&place.0).1);
        self.binding.entry(place).map(|entry| self.reader.block(entry)).unwrap_or_default()
    }

    /// What a patch lacks may be in its base, so it gets no defaults.
    fn defaults(&mut self, all: &[Defaults], slots: &[Slot]) -> OperatorSizes {
        let mut layers = Vec::new();
        for defaults in all {
            if self.reader.dialect == Dialect::Overlay || !self.binding.meets(defaults.requires.as_ref()) {
                continue;
            }
            let mut sizes = defaults.from.as_ref().map(|place| self.block(place)).unwrap_or_default();
            let like = defaults.like.as_ref().map(|name| self.named(name));
            if let Some(Slot { container, .. }) =
                slots.iter().find(|slot| like.as_ref() == Some(&slot.container.name))
            {
                let explanation = format!("copied from container {} by the operator", container.name);
                sizes.overlay(&container.operator.made_from(&container.sizes), &|value| {
                    value.explained(&explanation)
                });
            }
            for (side, resource, setting) in defaults.sizes.iter() {
                let source = self.kind.source.as_deref().unwrap_or("the operator");
                let origin =
                    Origin::Explained(format!("default of {source}").into(), setting.span.or(Span::NONE));
                sizes.put(side, resource, setting.size().map(|size| SizeValue::new(size, origin)));
            }
            layers.extend((!sizes.is_empty()).then_some((defaults.merge, sizes)));
        }
        OperatorSizes(layers)
    }
}
