//! Merges a document over an add-on's defaults, and reads a limit of 0 or a null as the "none" that was meant.

use plimsoll_core::{
    Code, Container, Delivery, Field, Finding, Form, ObjectRef, Origin, Pod, Quantity, Replicas, Resource,
    Side, SizeValue, Sizes, Span, Spanned, Workload, text,
};
use plimsoll_yaml::edit::Path;
use plimsoll_yaml::{Entry, Node, Scalar};

use super::{Addon, AddonContainer, AddonWorkload, NAMESPACE, ReplicaKey};
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::{AddonSlot, FoundPods, PodSite, Target, workloads};

impl Addon {
    pub(crate) fn read(&self, root: Node, path: &Path, found: &mut FoundPods) {
        if !root.is_map() {
            let message = format!("the values of add-on {} are {}, not a map", self.name, root.type_name());
            return found.findings.push(
                Finding::new(Code::InvalidValue, root.span(), message).help("write {} for the defaults"),
            );
        }
        found.findings.extend(self.key_faults(root));
        for known in &self.workloads {
            let first = found.findings.len();
            let site = self.site(known, root, path, &mut found.findings);
            found.findings[first..]
                .iter_mut()
                .for_each(|finding| finding.object = Some(site.workload.object.clone()));
            found.sites.push(site);
        }
    }

    fn site(&self, known: &AddonWorkload, root: Node, path: &Path, findings: &mut Vec<Finding>) -> PodSite {
        let is = |path: &Option<String>| root.at(path.as_deref()?)?.as_bool();
        let runs = |c: &&AddonContainer| {
            (c.r#if.is_none() || is(&c.r#if) == Some(true)) && is(&c.unless) != Some(false)
        };
        let running: Vec<&AddonContainer> = known.containers.iter().filter(runs).collect();
        let object = ObjectRef {
            api_group: "apps".into(),
            kind: known.kind.as_str().into(),
            namespace: NAMESPACE.into(),
            name: known.name.as_str().into(),
        };
        let mut workload = Workload::new(object, Pod::default());
        workload.span = root.written_entries().next().map_or(root, |entry| entry.key).span();

        let mut slots = Vec::new();
        for container in &running {
            let (parent, key) = container.path.rsplit_once('.').unwrap_or(("", &container.path));
            let entry = root.at(parent).and_then(|parent| parent.entry(key));
            let (mut slot, sizes) = self.merge(container, entry, findings);
            slot.parent = running.iter().position(|other| container.inherits.as_ref() == Some(&other.name));
            let span = entry.map_or(workload.span, |entry| entry.key.span());
            workload.pod.containers.push(Container {
                name: container.name.as_str().into(),
                role: container.r#type,
                span,
                sizes,
                ..Container::default()
            });
            slots.push(slot);
        }
        inherit(&mut workload, &slots);
        let assumed = running.iter().filter(|container| container.assumed).map(|container| &container.name);
        let assumed = Some(text::list(assumed, "and")).filter(|names| !names.is_empty());
        workload.assumptions.extend(
            assumed.map(|names| format!("the defaults of {names} are those of the open-source chart")),
        );

        workload.form = Form::Template;
        workload.path = "spec.template".into();
        workload.labels = known.labels.iter().map(|(key, value)| (key.into(), value.into())).collect();
        workload.replicas =
            known.replicas.as_ref().map_or(Replicas::PerNode.into(), |key| replicas(key, root, findings));
        workload.lineage = workloads::named_lineage(&known.kind, &known.name);
        PodSite {
            blocks: running.iter().map(|container| path.join(&container.path)).collect(),
            target: Target::Addon(slots),
            ..PodSite::new(workload)
        }
    }

    /// A container's slot, and the sizes that were meant for it.
    fn merge(
        &self,
        container: &AddonContainer,
        entry: Option<Entry>,
        findings: &mut Vec<Finding>,
    ) -> (AddonSlot, Sizes) {
        let mut slot = AddonSlot::default();
        let explanation =
            format!("{}default of add-on {}", if container.assumed { "assumed " } else { "" }, self.name);
        for (side, resource, setting) in container.defaults.iter() {
            let origin = Origin::Explained(explanation.as_str().into(), Span::NONE);
            slot.defaults.put(side, resource, setting.size().map(|size| SizeValue::new(size, origin)));
        }
        let mut meant = slot.defaults.clone();
        let Some(entry) = entry else { return (slot, meant) };

        let mut own = Vec::new();
        slot.written = SizeReader { dialect: Dialect::Server, findings: &mut own }.block(entry);
        findings.extend(own.into_iter().filter(|finding| finding.code != Code::NullQuantity));
        for side in Side::BOTH {
            let list = entry.value.entry(side.key());
            if let Some(null) = [Some(entry), list].into_iter().flatten().find(|entry| entry.value.is_null())
            {
                // Its schema has `resources: null` as the default, which changes nothing.
                if !(self.free_form && entry.value.is_null()) {
                    *meant.side_mut(side) = plimsoll_core::ResourceList::new();
                }
                slot.refused.push(side.of(&Resource::CPU));
                findings.extend(self.refusal(null, "null"));
            }
            for value_entry in list.map(|list| list.value.entries()).unwrap_or_default() {
                let field = side.of(&Resource::new(&value_entry.name()));
                let value = slot.written.get(side, &field.resource);
                let is_none = value_entry.value.is_null()
                    || (side == Side::Limit && value.and_then(SizeValue::known) == Some(Quantity::ZERO));
                let is_text = matches!(value_entry.value.scalar(), Some(Scalar::Text(_)));
                findings.extend(self.value_fault(value_entry, &field, &meant, container, &slot));
                meant.put(side, &field.resource, value.filter(|_| !is_none).cloned());
                if is_none || !is_text {
                    slot.refused.push(field);
                }
            }
        }
        (slot, meant)
    }

    fn refusal(&self, entry: Entry, what: &str) -> Option<Finding> {
        let message = format!(
            "EKS will refuse the values: `{}` is {what}, which the schema of {} does not take",
            entry.name(),
            self.name
        );
        (!self.free_form)
            .then(|| Finding::new(Code::InvalidValue, entry.span(), message).help(self.render_help()))
    }

    fn render_help(&self) -> String {
        let name = &self.name;
        if self.is_in_other_file {
            format!(
                "put the values in a file, and `plimsoll render FILE --addon {name}` prints ones that EKS accepts"
            )
        } else {
            format!("`plimsoll render` prints a document for {name} that EKS accepts")
        }
    }

    /// `meant` already holds the container's requests when a limit is looked at.
    fn value_fault(
        &self,
        entry: Entry,
        field: &Field,
        meant: &Sizes,
        container: &AddonContainer,
        slot: &AddonSlot,
    ) -> Option<Finding> {
        let resource = &field.resource;
        let is_zero = field.side == Side::Limit
            && !entry.value.is_null()
            && slot.written.known(Side::Limit, resource) == Some(Quantity::ZERO);
        if let Some(request) =
            meant.known(Side::Request, resource).filter(|request| is_zero && request.is_positive())
        {
            let message = format!(
                "EKS will refuse the values: the {resource} limit of `{}` is 0 and so below its request {request}",
                container.name
            );
            let finding =
                Finding::new(Code::ZeroLimit, entry.span(), message).label("0 does not remove a limit");
            return Some(match slot.defaults.limits.get(resource) {
                Some(default) => finding
                    .help(format!("raise the limit: left out, it is the default of {} again", default.amount))
                    .remedy(&container.name, "set", vec![(field.clone(), "none".into())])
                    .routed(Delivery::ClusterAdmission),
                None => finding.help(format!("leave the limit out; {}", self.render_help())),
            });
        }
        match entry.value.scalar() {
            _ if !resource.is_compute() && resource.fault().is_none() => {
                self.refusal(entry, "neither cpu nor memory").map(|finding| finding.help("remove it"))
            }
            Some(Scalar::Null | Scalar::Int(_) | Scalar::Float(_)) => {
                self.refusal(entry, entry.value.type_name())
            }
            _ => None,
        }
    }
}

fn inherit(workload: &mut Workload, slots: &[AddonSlot]) {
    let (containers, mut heirs) = (&mut workload.pod.containers, Vec::new());
    for (index, parent) in slots
        .iter()
        .enumerate()
        .filter_map(|(index, slot)| Some((index, slot.parent.filter(|_| slot.written.is_empty())?)))
    {
        let Container { name, sizes, .. } = containers[parent].clone();
        let explanation = format!("assumed to be inherited from {name}");
        containers[index].sizes.overlay(&sizes, &|value| value.explained(&explanation));
        heirs.push((containers[index].name.clone(), name));
    }
    if let Some((_, parent)) = heirs.first() {
        let names = text::list(heirs.iter().map(|(heir, _)| heir), "and");
        workload
            .assumptions
            .push(format!("the sizes of {parent} pass to {names}, as in the open-source chart"));
    }
}

fn replicas(key: &ReplicaKey, root: Node, findings: &mut Vec<Finding>) -> Spanned<Replicas> {
    let Some(node) = root.at(&key.path) else { return Replicas::Count(key.default).into() };
    let is_valid = matches!(node.scalar(), Some(Scalar::Int(_))) && node.as_count() >= Some(key.min);
    if !is_valid && !node.text().is_some_and(text::is_placeholder) {
        let message = format!(
            "EKS will refuse the values: `{}` must be a whole number, at least {}",
            key.path, key.min
        );
        findings.push(
            Finding::new(Code::InvalidValue, node.span(), message).help("write digits only, without quotes"),
        );
    }
    crate::read::workloads::replicas(Some(node))
}
