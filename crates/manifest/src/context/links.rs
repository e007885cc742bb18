//! What a pod takes from another object: a Kafka's sizes, an operator's flags, a ConfigMap's variables, or the Rollout that runs it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compact_str::CompactString;
use plimsoll_core::launch::{EnvSource, EnvVar, Launch};
use plimsoll_core::operator_sizes::Merge;
use plimsoll_core::{Form, Pod, Replicas, Sizes, Spanned, Workload};
use plimsoll_yaml::Node;

use super::folder_scoped::{FolderScoped, Home};
use super::reloaders::{self, Flags};
use crate::read::hints::bears_on_heap;
use crate::read::mesh::Annotations;
use crate::read::placement::schedule;
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::strategy::strategy;
use crate::read::workloads::{lineage, replicas};
use crate::read::{FoundPods, NotRead, Object, PodSite, Target};

/// A namespace and a name.
type Name = (CompactString, CompactString);

/// An Argo Rollout with a `workloadRef`.
struct Rollout {
    /// It has no pod yet.
    workload: Workload,
    /// The Deployment that it refers to is scaled down to 0.
    takes_over: bool,
    /// Its template has been found. Files are read in parallel.
    is_used: AtomicBool,
}

#[derive(Default)]
pub(super) struct Links {
    /// The brokers' sizes, and a workload with their scheduling fields.
    kafkas: FolderScoped<Name, (Sizes, Workload)>,
    reloaders: FolderScoped<(), Flags>,
    /// Only the keys that bear on a heap.
    config_maps: FolderScoped<Name, Vec<EnvVar>>,
    /// By the kind and name that they refer to.
    rollouts: FolderScoped<(CompactString, Name), Rollout>,
    pub namespaces: FolderScoped<CompactString, Annotations>,
}

/// Whether a document of this kind and text can hold a link.
pub(super) fn may_link(kind: &str, text: &str) -> bool {
    match kind {
        "Kafka" => true,
        "Deployment" => text.contains(reloaders::FLAG),
        "Rollout" => text.contains("workloadRef"),
        "ConfigMap" => bears_on_heap(text) || has_bytes(text),
        _ => false,
    }
}

/// Such as `3g` or `900MiB`, which a variable of any name may pass on to a heap setting.
fn is_bytes(word: &str) -> bool {
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
    unit.len() < word.len() && matches!(unit, "m" | "M" | "g" | "G" | "MiB" | "GiB")
}

fn has_bytes(text: &str) -> bool {
    // With no branch, this first test runs on many bytes at once.
    let pairs = text.as_bytes().iter().zip(text.as_bytes().get(1..).unwrap_or_default());
    pairs.fold(false, |found, (digit, unit)| {
        found | digit.is_ascii_digit() & matches!(unit | 0x20, b'm' | b'g')
    }) && text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_bytes)
}

impl Links {
    pub(super) fn add(&mut self, object: &Object, home: Home) {
        let (id, node) = (&object.id, object.node);
        let named = |name: &str| (id.namespace.clone(), name.into());
        match (id.api_group.as_str(), id.kind.as_str()) {
            ("kafka.strimzi.io", "Kafka") => {
                // Its faults are reported when the object itself is read.
                let mut reader = SizeReader { dialect: Dialect::Operator, findings: &mut Vec::new() };
                let block = node.at("spec.kafka").and_then(|kafka| kafka.entry("resources"));
                let mut sizes = block.map(|block| reader.block(block)).unwrap_or_default();
                for value in sizes.requests.values_mut().chain(sizes.limits.values_mut()) {
                    *value = value.explained(&format!("inherited from Kafka {}", id.name));
                }
                let mut brokers = Workload::new(id.clone(), Pod::default());
                schedule(node.at("spec.kafka.template.pod").as_slice(), &mut brokers);
                self.kafkas.add(named(&id.name), (sizes, brokers), object, home);
            }
            ("apps", "Deployment") => {
                if let Some(flags) = Flags::of(object) {
                    self.reloaders.add((), flags, object, home);
                }
            }
            ("", "ConfigMap") => {
                let variables = node.entries_at("data").into_iter().filter_map(|entry| {
                    let (name, text) = (entry.name(), entry.value.text()?);
                    // A key with a dot is a file to mount. Nothing is expanded in what a ConfigMap gives.
                    let is_read = !name.contains('.')
                        && (bears_on_heap(&name) || bears_on_heap(text) || is_bytes(text));
                    let source =
                        Spanned { value: EnvSource::Text(text.replace('$', "$$")), span: entry.value.span() };
                    is_read.then(|| EnvVar { name: name.into(), source })
                });
                self.config_maps.add(named(&id.name), variables.collect(), object, home);
            }
            ("argoproj.io", "Rollout") => {
                let field = |key| node.at("spec.workloadRef")?.text_at(key);
                let Some((kind, name)) = field("kind").zip(field("name")) else { return };
                let mut workload = Workload::new(id.clone(), Pod::default());
                workload.span = object.span;
                workload.replicas = replicas(node.at("spec.replicas"));
                workload.strategy = strategy(node, &id.kind);
                workload.lineage = lineage(object, Some(("apps", "ReplicaSet")));
                let takes_over = matches!(field("scaleDown"), Some("onsuccess" | "progressively"));
                self.rollouts.add(
                    (kind.into(), named(name)),
                    Rollout { workload, takes_over, is_used: AtomicBool::new(false) },
                    object,
                    home,
                );
            }
            ("", "Namespace") => {
                self.namespaces.add(id.name.clone(), Annotations::of(node.get("metadata")), object, home)
            }
            _ => {}
        }
    }

    pub(super) fn finish(&mut self) {
        self.kafkas.finish_by_name(|a, b| a.0 == b.0);
        self.reloaders.finish();
        self.config_maps.finish();
        self.rollouts.finish_by_name(|_, _| false);
        self.namespaces.finish_by_name(PartialEq::eq);
    }

    pub(super) fn complete(&self, object: &Object, folder: Option<&Path>, found: &mut FoundPods) {
        let namespace = &object.id.namespace;
        let containers = found.sites.iter_mut().flat_map(|site| &mut site.workload.pod.containers);
        for container in containers {
            if let Some(launch) = &mut container.launch {
                self.look_up(Arc::make_mut(launch), namespace, folder);
                container.launch.take_if(|launch| !sets_heap(launch));
            }
        }
        let Some(site) = found.sites.first_mut().filter(|site| site.workload.form != Form::Patch) else {
            return;
        };
        if object.is("kafka.strimzi.io", "KafkaNodePool") {
            self.inherit(object, folder, &mut site.workload);
        }
        if object.id.api_group == "monitoring.coreos.com" {
            reloaders::resize(&self.reloaders.reaching(&(), folder), &mut site.workload);
        }
        if self.rollouts.is_empty() {
            return;
        }
        let key = (object.id.kind.clone(), (namespace.clone(), object.id.name.clone()));
        for Rollout { workload: own, takes_over, is_used } in self.rollouts.reaching(&key, folder) {
            is_used.store(true, Ordering::Relaxed);
            let template = &mut found.sites[0].workload;
            let mut workload = Workload {
                object: own.object.clone(),
                span: own.span,
                path: "spec".into(),
                form: Form::Derived,
                replicas: own.replicas,
                strategy: own.strategy,
                ..template.clone()
            };
            // A rule for the Deployment changes the template, and so reaches these pods too.
            workload.lineage.truncate(1);
            workload.lineage.extend(own.lineage.iter().cloned());
            if *takes_over {
                template.replicas = Replicas::Count(0).into();
            }
            let annotations = found.sites[0].annotations.clone();
            found.sites.push(PodSite { target: Target::Referenced, annotations, ..PodSite::new(workload) });
        }
    }

    fn inherit(&self, pool: &Object, folder: Option<&Path>, workload: &mut Workload) {
        let name = pool
            .node
            .at("metadata.labels")
            .and_then(|labels| labels.get("strimzi.io/cluster"))
            .and_then(Node::text);
        let key = (pool.id.namespace.clone(), name.unwrap_or_default().into());
        let kafka = self.kafkas.named(&key, folder);
        if let Some((_, brokers)) = kafka.filter(|_| pool.node.at("spec.template.pod").is_none()) {
            workload.placement = brokers.placement.clone();
            workload.priority_class.clone_from(&brokers.priority_class);
        }
        let broker = workload.pod.containers.iter_mut().find(|container| container.name == "kafka");
        let Some(broker) = broker.filter(|_| pool.api_version.ends_with("/v1beta2")) else { return };
        match kafka {
            Some((sizes, _)) => {
                broker.operator.0.extend((!sizes.is_empty()).then(|| (Merge::Block, sizes.clone())))
            }
            None if broker.sizes.is_empty() => {
                workload
                    .assumptions
                    .push(format!("Kafka {}, which is not in the input, gives its pools no sizes", key.1));
            }
            None => {}
        }
    }

    fn look_up(&self, launch: &mut Launch, namespace: &CompactString, folder: Option<&Path>) {
        let keys = |name: &CompactString| {
            self.config_maps.reaching(&(namespace.clone(), name.clone()), folder).into_iter().flatten()
        };
        for variable in &mut launch.variables {
            if let EnvSource::ConfigMap { name, key } = &variable.source.value
                && let Some(known) = keys(name).find(|known| known.name == *key)
            {
                variable.source = known.source.clone();
            }
        }
        let whole = std::mem::take(&mut launch.config_maps);
        let whole = whole.iter().flat_map(|(name, prefix)| {
            keys(name)
                .map(|known| EnvVar { name: prefix.clone() + &known.name, source: known.source.clone() })
        });
        launch.variables.splice(..0, whole);
    }

    /// The Rollouts whose template is not in the input.
    pub(super) fn unread(&self) -> Vec<NotRead> {
        let lost = self.rollouts.all().filter(|rollout| !rollout.is_used.load(Ordering::Relaxed));
        let unread = |Rollout { workload: own, .. }: &Rollout| NotRead {
            span: own.span,
            what: own.object.to_string(),
            reason: "the workload that its `workloadRef` names is not in the input".into(),
            help: "add that workload's file".into(),
            settings: format!(r#"{{"replicas": "{}"}}"#, own.replicas.count().unwrap_or_default()),
        };
        lost.map(unread).collect()
    }
}

fn sets_heap(launch: &Launch) -> bool {
    let sets = |variable: &EnvVar| {
        bears_on_heap(&variable.name)
            || matches!(&variable.source.value, EnvSource::Text(text) if bears_on_heap(text))
    };
    launch.variables.iter().any(sets) || launch.arguments.iter().any(|text| bears_on_heap(text))
}
