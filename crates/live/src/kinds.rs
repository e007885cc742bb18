//! The kinds that are read from a cluster.

use kube::api::{ApiResource, GroupVersionKind};
use kube::core::DynamicResourceScope;
use kube::{Api, Client, Resource};
use plimsoll_core::rules::API_GROUP;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub is_namespaced: bool,
}

const fn namespaced(group: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind { group, version: "v1", name, plural, is_namespaced: true }
}

const fn cluster_wide(group: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind { is_namespaced: false, ..namespaced(group, name, plural) }
}

pub const SIZE_RULE: Kind = namespaced(API_GROUP, "SizeRule", "sizerules");
pub const CLUSTER_SIZE_RULE: Kind = cluster_wide(API_GROUP, "ClusterSizeRule", "clustersizerules");
pub const SIZE_PROFILE: Kind = cluster_wide(API_GROUP, "SizeProfile", "sizeprofiles");
pub const OWN: [Kind; 3] = [CLUSTER_SIZE_RULE, SIZE_RULE, SIZE_PROFILE];

pub const POD: Kind = namespaced("", "Pod", "pods");
pub const NODE: Kind = cluster_wide("", "Node", "nodes");
pub const CLAIM: Kind = namespaced("", "PersistentVolumeClaim", "persistentvolumeclaims");
/// Only those of pods that could not be created are read.
pub const EVENT: Kind = namespaced("", "Event", "events");
pub const NAMESPACE: Kind = cluster_wide("", "Namespace", "namespaces");
pub const CRD: Kind =
    cluster_wide("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions");

pub const SG_INSTANCE_PROFILE: Kind = namespaced("stackgres.io", "SGInstanceProfile", "sginstanceprofiles");
pub const VERTICAL_POD_AUTOSCALER: Kind =
    namespaced("autoscaling.k8s.io", "VerticalPodAutoscaler", "verticalpodautoscalers");
/// Other projects' kinds. Only some pods depend on them, and the others are sized while they cannot be listed.
pub const OPTIONAL: [Kind; 2] = [SG_INSTANCE_PROFILE, VERTICAL_POD_AUTOSCALER];

/// Everything that bears on a pod's sizes.
pub const SIZING: [Kind; 8] = [
    CLUSTER_SIZE_RULE,
    SIZE_RULE,
    SIZE_PROFILE,
    SG_INSTANCE_PROFILE,
    NAMESPACE,
    namespaced("", "LimitRange", "limitranges"),
    namespaced("", "ResourceQuota", "resourcequotas"),
    VERTICAL_POD_AUTOSCALER,
];

pub const BUDGET: Kind = namespaced("policy", "PodDisruptionBudget", "poddisruptionbudgets");

/// What bears only on findings and totals, so that the operator does without it.
pub const REPORTING: [Kind; 5] = [
    BUDGET,
    Kind {
        version: "v2",
        ..namespaced("autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
    },
    Kind { version: "v1alpha1", ..namespaced("keda.sh", "ScaledObject", "scaledobjects") },
    cluster_wide("node.k8s.io", "RuntimeClass", "runtimeclasses"),
    cluster_wide("scheduling.k8s.io", "PriorityClass", "priorityclasses"),
];

/// The nodes that a cluster has, and those that Karpenter may add.
pub const NODES: [Kind; 4] = [
    NODE,
    cluster_wide("karpenter.sh", "NodePool", "nodepools"),
    cluster_wide("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses"),
    cluster_wide("eks.amazonaws.com", "NodeClass", "nodeclasses"),
];

/// Kubernetes's own controllers of pods.
pub const CONTROLLERS: [Kind; 7] = [
    namespaced("apps", "Deployment", "deployments"),
    namespaced("apps", "StatefulSet", "statefulsets"),
    namespaced("apps", "DaemonSet", "daemonsets"),
    namespaced("apps", "ReplicaSet", "replicasets"),
    namespaced("batch", "CronJob", "cronjobs"),
    namespaced("batch", "Job", "jobs"),
    namespaced("", "ReplicationController", "replicationcontrollers"),
];

impl Kind {
    pub fn resource(self) -> ApiResource {
        ApiResource::from_gvk_with_plural(
            &GroupVersionKind::gvk(self.group, self.version, self.name),
            self.plural,
        )
    }

    pub fn api_version(self) -> String {
        self.resource().api_version
    }

    /// Without a namespace, or for a kind that has none, it spans the cluster.
    pub fn api<K>(self, client: &Client, namespace: Option<&str>) -> Api<K>
    where
        K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
    {
        match namespace.filter(|_| self.is_namespaced) {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &self.resource()),
            None => Api::all_with(client.clone(), &self.resource()),
        }
    }

    pub fn is_own(self) -> bool {
        self.group == API_GROUP
    }
}

/// Whether it can be the name of a namespace or a Service.
pub fn is_dns_label(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&text.len()) && text.bytes().all(is_allowed) && text.trim_matches('-') == text
}
