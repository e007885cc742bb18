//! SGCluster, SGShardedCluster and SGDistributedLogs as workloads.

use std::collections::BTreeSet;
use std::path::Path;

use plimsoll_core::profile::ProfileKind;
use plimsoll_core::stackgres::{self, Half, InstanceProfile, Switches};
use plimsoll_core::{Amount, Form, Origin, Replicas, Resource, Role, Span, Spanned, Value, Workload};
use plimsoll_yaml::Node;

use super::API_GROUP;
use crate::context::Context;
use crate::read::placement::OPERATORS_RULES;
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::workloads::{lineage, replicas};
use crate::read::{Found, Object, PodSite, Target, container};

pub(crate) fn is_cluster(object: &Object) -> bool {
    object.id.api_group == API_GROUP
        && ["SGCluster", "SGShardedCluster", "SGDistributedLogs"].contains(&object.id.kind.as_str())
}

/// Pods that are all alike.
struct Group<'d> {
    path: String,
    /// Where its settings are, the strongest first. The last is the object's `spec`.
    layers: Vec<Node<'d>>,
    replicas: Replicas,
}

pub(crate) fn read_cluster(object: &Object, context: &Context, folder: Option<&Path>, found: &mut Found) {
    let Some(spec) = object.node.get("spec") else { return };
    let groups = if object.id.kind == "SGShardedCluster" {
        sharded_groups(spec)
    } else {
        vec![Group {
            path: "spec".into(),
            layers: vec![spec],
            replicas: replicas(spec.get("instances")).value,
        }]
    };
    for group in groups {
        let site = group.read(object, context, folder, found);
        found.sites.push(site);
    }
}

fn sharded_groups(spec: Node<'_>) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    if let Some(coordinator) = spec.get("coordinator") {
        let replicas = replicas(coordinator.get("instances")).value;
        groups.push(Group { path: "spec.coordinator".into(), layers: vec![coordinator, spec], replicas });
    }
    let Some(shards) = spec.get("shards") else { return groups };
    let clusters = replicas(shards.get("clusters")).value.count();
    let pods = |clusters: Option<u64>, own: Node| {
        let each =
            replicas(own.get("instancesPerCluster").or(shards.get("instancesPerCluster"))).value.count();
        clusters
            .zip(each)
            .map_or(Replicas::Unknown, |(clusters, each)| Replicas::Count(clusters.saturating_mul(each)))
    };
    // The first override for an index counts, and one for a shard that does not exist has no pods.
    let mut indexes = BTreeSet::new();
    let mut is_used = |index: u64| clusters.is_none_or(|clusters| index < clusters) && indexes.insert(index);
    let overrides = shards
        .items_at("overrides")
        .enumerate()
        .filter(|(_, item)| item.get("index").and_then(Node::as_count).is_some_and(&mut is_used));
    let overrides: Vec<Group> = overrides
        .map(|(position, item)| Group {
            path: format!("spec.shards.overrides[{position}]"),
            layers: vec![item, shards, spec],
            replicas: pods(Some(1), item),
        })
        .collect();
    let replicas = pods(clusters.map(|clusters| clusters - overrides.len() as u64), shards);
    groups.push(Group { path: "spec.shards".into(), layers: vec![shards, spec], replicas });
    groups.extend(overrides);
    groups
}

impl<'d> Group<'d> {
    fn get(&self, path: &str) -> Option<Node<'d>> {
        self.layers.iter().find_map(|layer| layer.at(path))
    }

    fn flag(&self, path: &str) -> Option<bool> {
        self.get(path)?.as_bool()
    }

    fn read(&self, object: &Object, context: &Context, folder: Option<&Path>, found: &mut Found) -> PodSite {
        let reference = self
            .get("sgInstanceProfile")
            .and_then(|name| Some(Spanned { value: name.text()?.to_owned(), span: name.span() }));
        let is_logs = object.id.kind == "SGDistributedLogs";
        let span = reference.as_ref().map_or(object.span, |name| name.span);
        let switches = self.switches(
            is_logs,
            span,
            &mut SizeReader { dialect: Dialect::Operator, findings: &mut found.findings },
        );
        let stand_in;
        let profile = match reference
            .as_ref()
            .map(|name| (name, context.profiles.instance(&object.id.namespace, name, folder)))
        {
            Some((_, Some(profile))) => profile,
            Some((name, None)) => {
                found.findings.extend(context.profiles.missing(
                    ProfileKind::SGInstanceProfile,
                    name,
                    &object.id.namespace,
                    false,
                ));
                stand_in = unknown_profile(object, name);
                &stand_in
            }
            None => {
                stand_in = InstanceProfile::fallback(&object.id);
                &stand_in
            }
        };
        let (pod, findings) = stackgres::pod(profile, &switches);
        found.findings.extend(findings);

        let mut workload = Workload::new(object.id.clone(), pod);
        workload.span = object.span;
        workload.form = Form::Derived;
        workload.path = self.path.as_str().into();
        workload.replicas = self.replicas.into();
        workload.placement.not_modelled.push(OPERATORS_RULES);
        workload.lineage = lineage(object, Some(("apps", "StatefulSet")));
        workload.labels = [("app", "StackGresCluster"), ("stackgres.io/cluster", "true")]
            .map(|(key, value)| (key.into(), value.into()))
            .into();
        if object.id.kind != "SGShardedCluster" {
            workload.labels.insert("stackgres.io/cluster-name".into(), object.id.name.clone());
        }
        if is_logs {
            workload.assumptions.push(
                "the profile's `fluentd` entry sizes fluentd; StackGres 1.18 may look for `custom-fluentd`"
                    .into(),
            );
        }
        PodSite { target: Target::Nowhere, ..PodSite::new(workload) }
    }

    fn switches(&self, is_logs: bool, span: Span, reader: &mut SizeReader) -> Switches {
        let resources = if is_logs { "resources" } else { "pods.resources" };
        let is_set = |key| self.flag(&format!("{resources}.{key}")) == Some(true);
        let is_development = self.get("profile").and_then(Node::text) == Some("development");
        let is_off = |key| self.flag(&format!("nonProductionOptions.{key}")).unwrap_or(is_development);
        let has_no_metrics = self
            .flag("configurations.observability.disableMetrics")
            .or(self.flag("pods.disableMetricsExporter"));
        let sidecars = [
            ("pgbouncer", self.flag("pods.disableConnectionPooling") != Some(true)),
            ("prometheus-postgres-exporter", has_no_metrics != Some(true)),
            ("postgres-util", self.flag("pods.disablePostgresUtil") != Some(true)),
            ("cluster-controller", true),
            ("envoy", self.flag("pods.disableEnvoy") == Some(false)),
            ("fluent-bit", self.get("distributedLogs").is_some_and(|logs| !logs.entries().is_empty())),
            ("fluentd", is_logs),
        ];
        let mut switches = Switches {
            span,
            sidecars: sidecars.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name).collect(),
            limits_for_all: is_set("enableClusterLimitsRequirements"),
            no_split: is_set("disableResourcesRequestsSplitFromTotal"),
            fails_when_short: is_set("failWhenTotalIsHigher"),
            nothing_for_main: is_off("disablePatroniResourceRequirements"),
            nothing_for_others: is_off("disableClusterResourceRequirements"),
            ..Switches::default()
        };
        for (custom, overrides, role) in [
            ("pods.customInitContainers", "initContainers", Role::Init),
            ("pods.customContainers", "containers", Role::App),
        ] {
            for node in self.get(custom).into_iter().flat_map(Node::items) {
                let mut container = container::read(node, role, node, reader);
                container.name.insert_str(0, "custom-");
                switches.custom.push(container);
            }
            for entry in self.get(&format!("{resources}.{overrides}")).map(Node::entries).unwrap_or_default()
            {
                switches
                    .overrides
                    .insert((entry.name().into_owned(), role == Role::Init), reader.block(entry));
            }
        }
        switches
    }
}

/// Stands in for a profile that is not in the input, so that the pod's sizes are unknown and not wrong.
fn unknown_profile(object: &Object, name: &Spanned<String>) -> InstanceProfile {
    let value = Value { amount: Amount::Unknown("?".into()), origin: Origin::Written(name.span) };
    let own = Resource::COMPUTE.map(|resource| (resource, value.clone())).into();
    let id = plimsoll_core::ObjectRef { name: name.value.as_str().into(), ..object.id.clone() };
    InstanceProfile::new(id, name.span, Half { own, ..Half::default() }, None)
}
