//! Finds an object's pods with the help of its context: kinds, profiles and CRDs.

use std::path::Path;

use plimsoll_core::admission::Admission;
use plimsoll_core::profile::ProfileKind;
use plimsoll_core::quota_use::claim_shares;
use plimsoll_core::volume::ClaimObject;
use plimsoll_core::{Code, Finding, Form, KubeVersion, Role, Spanned};

use super::Context;
use crate::addon::{self, Addon};
use crate::kinds::{WorkloadKind, report_unknown};
use crate::read::placement::selector;
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::volumes::claim;
use crate::read::{FoundPods, NotRead, Object, PodSite, Target, crds, lifetime, search};
use crate::stackgres;

/// What is known about the file that an object is in.
#[derive(Clone, Copy, Default)]
pub struct FileInfo<'a> {
    pub folder: Option<&'a Path>,
    /// A kustomization lists it as a patch.
    pub is_patch: bool,
    /// A document that is no Kubernetes object holds this add-on's values.
    pub addon: Option<&'static Addon>,
}

impl Context {
    pub fn discover(&self, object: &Object, file: FileInfo) -> FoundPods {
        let mut found = FoundPods::default();
        if let Some(addon) = file.addon.filter(|_| !object.is_kubernetes()) {
            addon.read(object.node, &object.path, &mut found);
        } else if object.is("", "PersistentVolumeClaim") {
            self.read_claim(object, file, &mut found);
        } else if object.is("eksctl.io", "ClusterConfig") {
            addon::read_cluster_config(object, &mut found);
        } else if object.is("eks.services.k8s.aws", "Addon") {
            addon::read_object(object, &mut found);
        } else if stackgres::is_cluster(object) && !file.is_patch {
            let namespace = &object.id.namespace;
            let profile = |name: &Spanned<String>| {
                let missing = || {
                    self.profiles
                        .missing(ProfileKind::SGInstanceProfile, name, namespace, false)
                        .map(Box::new)
                };
                self.profiles.instance(namespace, name, file.folder).ok_or_else(missing)
            };
            stackgres::read_cluster(object, &profile, &mut found);
        } else {
            let kind = WorkloadKind::of(object, &self.kinds);
            let claimed = kind.map(|kind| kind.read(object, file.is_patch, &mut found)).unwrap_or_default();
            search(object, file.is_patch, &claimed, &mut found);
            self.hold_to_crd(object, kind, &mut found);
            if kind.is_none() && !file.is_patch {
                report_unknown(object, &mut found);
            }
        }
        if let Some(site) = found.sites.first_mut().filter(|_| !self.horizontal.is_empty()) {
            let written = object.node.get("spec").and_then(|spec| spec.entry("selector"));
            site.workload.selector = written
                .map(|entry| Box::new(Spanned { value: selector(entry.value), span: entry.key.span() }));
        }
        self.targets.see(object, !found.sites.is_empty());
        self.links.complete(object, file.folder, &mut found);
        for site in
            found.sites.iter_mut().filter(|site| !site.is_addon() && site.workload.form != Form::Patch)
        {
            self.inject(site, file.folder, &mut found.findings);
            self.scheduling.complete(&mut site.workload, file.folder);
        }
        for site in &mut found.sites {
            site.workload.lifetime = lifetime(object);
            site.workload.pod.version = self.version;
            let dropped =
                site.workload.pod.pod_resources.take_if(|_| self.version < KubeVersion::POD_LEVEL_RESOURCES);
            found.findings.extend(dropped.filter(|block| !block.is_empty()).map(|block| {
                let message = format!("Kubernetes {} drops pod-level `resources`", self.version);
                Finding::new(Code::SizeHasNoEffect, block.span, message).help("move them to the containers")
            }));
        }
        found.name_after(object)
    }

    /// The objects whose pods were to come from another that is not there. Call it after the last `discover`.
    pub fn unread(&self) -> Vec<NotRead> {
        self.links.unread().into_iter().chain(self.karpenter.unread.iter().cloned()).collect()
    }

    /// The autoscalers whose targets `discover` has not met. Unless the input `is_whole`, most may be elsewhere.
    pub fn missing_targets(&self, is_whole: bool) -> Vec<Finding> {
        self.targets.missing(is_whole)
    }

    fn read_claim(&self, object: &Object, file: FileInfo, found: &mut FoundPods) {
        let dialect = if file.is_patch { Dialect::Overlay } else { Dialect::Server };
        let claim = claim(object.node, &mut SizeReader { dialect, findings: &mut found.findings });
        let limit_ranges = self.limit_ranges.reaching(&object.id.namespace, file.folder);
        found.findings.extend(Admission { limit_ranges, ..Admission::default() }.claim_faults(&claim));
        let quotas = self.quotas.reaching(&object.id.namespace, file.folder);
        found.quota_shares = claim_shares(&object.id, object.span, &claim, &quotas);
        found.claim =
            (!file.is_patch).then(|| ClaimObject { object: object.id.clone(), span: object.span, claim });
    }

    /// A pod that has a container of that name already was injected before, as a live one is.
    fn inject(&self, site: &mut PodSite, folder: Option<&Path>, findings: &mut Vec<Finding>) {
        let labels = self.namespaces.named(&site.workload.object.namespace, folder);
        for (injection, _) in
            self.injection_names.iter().filter_map(|name| self.injections.named(name, folder))
        {
            let verdict = injection.reach.verdict(&site.workload, labels);
            if verdict.is_guess {
                findings.push(Finding {
                    object: None,
                    ..super::rulebook::undecided(&injection.reach, &site.workload, labels.is_some())
                });
            }
            let mut next_init = 0;
            let namespace = self.links.namespaces.named(&site.workload.object.namespace, folder);
            let declared = injection.containers.iter().filter(|_| verdict.applies);
            let added: Vec<_> =
                declared.filter_map(|container| site.annotations.injected(container, namespace)).collect();
            for injected in added {
                let containers = &site.workload.pod.containers;
                if containers.iter().all(|container| container.name != injected.name) {
                    let at = if injected.role == Role::App { containers.len() } else { next_init };
                    next_init += usize::from(injected.role != Role::App);
                    site.inject(at, injected);
                }
            }
        }
    }

    fn hold_to_crd(&self, object: &Object, kind: Option<&WorkloadKind>, found: &mut FoundPods) {
        let version = || object.api_version.rsplit('/').next().unwrap_or_default();
        if let Some(schema) = self.crds.of(object) {
            for site in &mut found.sites {
                let blocks = site.blocks.iter().zip(&site.workload.pod.containers);
                let blocks = blocks.filter(|(block, _)| !block.0.is_empty());
                found.findings.extend(
                    blocks.flat_map(|(block, container)| schema.faults(object, block, Some(container))),
                );
                site.target = Target::Schema { schema: schema.clone(), depth: object.path.0.len() };
            }
            found
                .findings
                .extend(found.other_blocks.iter().flat_map(|block| schema.faults(object, block, None)));
        } else if kind.is_some_and(|kind| kind.not_in_versions.iter().any(|known| known == version())) {
            for site in &mut found.sites {
                let sized = site
                    .blocks
                    .iter()
                    .zip(&site.workload.pod.containers)
                    .filter(|(_, c)| c.role == Role::App && !c.sizes.is_empty());
                found.findings.extend(sized.map(|(block, container)| {
                    crds::not_in_crd(object, &block.0[object.path.0.len()..], Some(container))
                }));
                site.target = Target::Nowhere;
            }
        }
    }
}
