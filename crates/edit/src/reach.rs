//! Which sizes, in any environment, a place decides.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;

use plimsoll_core::Field;
use plimsoll_manifest::patch::field_path;
use plimsoll_yaml::edit::Path;
use rayon::prelude::*;

use crate::trace::deployed::OutputId;
use crate::trace::marks::Probe;
use crate::trace::site::{EditSite, SiteKey, Target};
use crate::trace::tracer::Tracer;
use crate::want::{Slot, Want, blocks_in, sizes_in};
use plimsoll_analysis::objects::{Route, at, text};
use plimsoll_manifest::misplaced::is_container;

/// Their values and patches may hold what looks like a container.
const DEPLOYER_GROUPS: [&str; 2] = ["helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"];
const DEPLOYER_KINDS: [&str; 2] = ["Application", "ApplicationSet"];

type Layers = HashSet<(String, usize, Option<Target>)>;
type Slots = HashMap<SiteKey, Vec<Slot>>;

pub(crate) struct Reach<'a> {
    tracer: &'a Tracer<'a>,
    /// By file, the outputs that it shapes, directly or through a parent.
    readers: HashMap<String, Vec<OutputId>>,
    /// The fields that change, by output and in all.
    fields: HashMap<OutputId, BTreeSet<Field>>,
    all_fields: BTreeSet<Field>,
    /// By kind, the blocks that change and are no item's of a list, as in a custom resource.
    bare_blocks: HashMap<String, BTreeSet<Path>>,
    probes: RefCell<HashMap<OutputId, Probe>>,
    layers: RefCell<HashMap<OutputId, Rc<Layers>>>,
    slots: RefCell<HashMap<OutputId, Rc<Slots>>>,
    decided: RefCell<HashMap<SiteKey, Rc<[Slot]>>>,
}

impl<'a> Reach<'a> {
    /// Builds each release that changes with its values marked.
    pub(crate) fn new(tracer: &'a Tracer<'a>, wants: &[Want]) -> Self {
        let (probes, layers, slots, decided) = Default::default();
        let (readers, fields, all_fields, bare_blocks) = Default::default();
        let mut reach =
            Self { tracer, readers, fields, all_fields, bare_blocks, probes, layers, slots, decided };
        for at in tracer.all() {
            let lineage = std::iter::successors(Some(at), |at| {
                tracer.earlier(*at, tracer.output(*at).parent.as_ref()?)
            });
            for file in lineage.flat_map(|at| &tracer.output(at).files).collect::<HashSet<_>>() {
                reach.readers.entry(file.clone()).or_default().push(at);
            }
        }
        let linked: Vec<_> = reach
            .readers
            .iter()
            .map(|(file, readers)| (tracer.tree.target(file), file, readers))
            .filter(|(target, file, _)| target != *file)
            .map(|(target, _, readers)| (target, readers.clone()))
            .collect();
        for (target, readers) in linked {
            reach.readers.entry(target).or_default().extend(readers);
        }
        let mut changing: HashMap<OutputId, Vec<Slot>> = HashMap::new();
        for want in wants {
            let fields = want.sizes.iter().map(|(field, _)| field);
            changing.entry(want.at).or_default().extend(fields.clone().map(|field| want.slot(field)));
            reach.fields.entry(want.at).or_default().extend(fields.clone().cloned());
            reach.all_fields.extend(fields.cloned());
            if !is_container(&want.block.0[..want.block.0.len().saturating_sub(1)]) {
                reach
                    .bare_blocks
                    .entry(want.wanted.object.kind.to_string())
                    .or_default()
                    .insert(want.block.clone());
            }
        }
        let fields = &reach.fields;
        let probes = changing.par_iter().map(|(at, slots)| (*at, probe_for(tracer, *at, slots, &fields[at])));
        reach.probes = RefCell::new(probes.collect());
        reach
    }

    pub(crate) fn probe(&self, at: OutputId) -> Probe {
        remembered(&self.probes, at, || {
            probe_for(self.tracer, at, &self.slots_of(at, false), &self.all_fields)
        })
    }

    /// Looks beyond the keys that a release's values hold today. False if that has been done.
    pub(crate) fn widen(&self, at: OutputId) -> bool {
        let is_narrow = self.tracer.helm(at).is_some() && self.probe(at) == Probe::Written;
        if is_narrow {
            self.probes
                .borrow_mut()
                .insert(at, Probe::Blocks(self.fields.get(&at).cloned().unwrap_or_default()));
            self.slots.borrow_mut().remove(&at);
            self.decided.borrow_mut().clear();
        }
        is_narrow
    }

    pub(crate) fn places(&self, slot: &Slot) -> Vec<EditSite> {
        self.tracer.places(slot.at, slot.object, &slot.path.0, &self.probe(slot.at))
    }

    pub(crate) fn reads_file(&self, at: OutputId, file: &str) -> bool {
        self.readers.get(file).is_some_and(|readers| readers.contains(&at))
    }

    /// Whether a place that one of its files holds can be the output's. A release takes only its own values from its parent.
    pub(crate) fn takes(&self, at: OutputId, place: &EditSite) -> bool {
        let Some(helm) = self.tracer.helm(at) else { return true };
        let layers = remembered(&self.layers, at, || {
            let any_key = Path::default().join("plimsoll");
            Rc::new(helm.in_values(&any_key).iter().map(EditSite::layer).collect())
        });
        layers.contains(&place.layer()) || self.tracer.output(at).files.contains(&place.spot.file)
    }

    /// The sizes of containers that a write to the place would decide. The proof finds whatever else it changes.
    pub(crate) fn of(&self, place: &EditSite) -> Rc<[Slot]> {
        let readers = self.readers.get(&place.spot.file).into_iter().flatten();
        let takers = readers.filter(|at| self.takes(**at, place) || self.shares_carrier(**at, place));
        let key = place.key();
        let decided = takers.filter_map(|at| self.slots_by_place(*at).get(&key).cloned());
        remembered(&self.decided, key.clone(), || decided.flatten().collect())
    }

    fn slots_by_place(&self, at: OutputId) -> Rc<Slots> {
        remembered(&self.slots, at, || {
            let mut slots = Slots::new();
            for slot in self.slots_of(at, true) {
                for place in self.places(&slot) {
                    slots.entry(place.key()).or_default().push(slot.clone());
                }
            }
            Rc::new(slots)
        })
    }

    /// As for a Flux variable or a parameter, which stands in no layer of values.
    fn shares_carrier(&self, at: OutputId, place: &EditSite) -> bool {
        let is_single = place.reader.takes_text() || place.node().is_none();
        is_single && self.fields.contains_key(&at)
    }

    /// Each container's fields that change anywhere, and with `is_all` those that it has too.
    fn slots_of(&self, at: OutputId, is_all: bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (object, built) in self.tracer.objects(at).iter().enumerate() {
            if DEPLOYER_GROUPS.contains(&built.id.api_group.as_str())
                || DEPLOYER_KINDS.contains(&built.id.kind.as_str())
            {
                continue;
            }
            let mut blocks = self.bare_blocks.get(built.id.kind.as_str()).cloned().unwrap_or_default();
            blocks.extend(blocks_in(&built.data));
            for block in &blocks {
                let mut fields = self.all_fields.clone();
                fields.extend(
                    sizes_in(&built.data, block).into_iter().filter(|_| is_all).map(|(field, _)| field),
                );
                slots.extend(fields.iter().map(|field| Slot { at, object, path: field_path(block, field) }));
            }
        }
        slots
    }
}

/// `make` may ask for other keys.
fn remembered<K: Eq + Hash, V: Clone>(all: &RefCell<HashMap<K, V>>, key: K, make: impl FnOnce() -> V) -> V {
    let known = all.borrow().get(&key).cloned();
    let value = known.unwrap_or_else(make);
    all.borrow_mut().entry(key).or_insert(value).clone()
}

/// The narrowest probe that finds a key for each slot. Marking blocks can hide the key that holds a size today.
fn probe_for(tracer: &Tracer, output: OutputId, slots: &[Slot], fields: &BTreeSet<Field>) -> Probe {
    let Some(helm) = tracer.helm(output) else { return Probe::Written };
    let data = |slot: &Slot| &tracer.objects(output)[slot.object].data;
    let written: HashSet<&String> = helm.values().sizes.iter().map(|(_, written)| written).collect();
    let is_in_values = |slot: &Slot| {
        at(data(slot), &slot.path.0)
            .and_then(|value| text(&value))
            .is_some_and(|size| written.contains(&size))
    };
    let is_traced = |slot: &Slot| {
        helm.marks(&Probe::Written).key(slot.object, &Route::of(data(slot), &slot.path.0)).is_some()
    };
    if slots.iter().all(is_in_values) && slots.iter().all(is_traced) {
        return Probe::Written;
    }
    let probe = Probe::Blocks(fields.clone());
    helm.marks(&probe);
    probe
}
