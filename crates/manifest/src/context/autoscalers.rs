//! HorizontalPodAutoscalers, KEDA's ScaledObjects and VerticalPodAutoscalers.

use std::path::Path;

use plimsoll_core::autoscaler::{
    HorizontalScaler, ScalingBehavior, ScalingRules, Utilisation, VerticalScaler,
};
use plimsoll_core::{Code, Finding, ObjectRef, Quantity, Resource, Span, Spanned};
use plimsoll_yaml::{Entry, Node};

use super::folder_scoped::FolderScoped;
use crate::read::values::parsed;
use crate::read::{Object, api_group};

/// What an HPA without metrics aims for.
const DEFAULT_CPU_PERCENT: u64 = 80;
/// The controller's `--horizontal-pod-autoscaler-tolerance`, in thousandths.
const DEFAULT_TOLERANCE: u64 = 100;
/// In seconds: the period of the default policies, and the default window for scaling down.
const DEFAULT_PERIOD: u64 = 15;
const DEFAULT_DOWN_WINDOW: u64 = 300;
const KEDA_DEFAULT_MAX: u64 = 100;

/// Stands for the group of a reference that gives no `apiVersion`.
const ANY_GROUP: &str = "*";
const KEDA_TAKES_OVER: &str = "scaledobject.keda.sh/transfer-hpa-ownership";
const KEDA_PAUSED_REPLICAS: &str = "autoscaling.keda.sh/paused-replicas";

/// The workload that a reference names, and the place of that name.
fn target(object: &Object, reference: Node) -> Option<(ObjectRef, Span)> {
    let name = reference.get("name")?;
    let kind = reference.text_at("kind").unwrap_or("Deployment").into();
    let api_group = current(reference.text_at("apiVersion").map_or(ANY_GROUP, api_group)).into();
    Some((ObjectRef { kind, name: name.text()?.into(), api_group, ..object.id.clone() }, name.span()))
}

/// Workloads moved from one group to the other, and old manifests mix the two.
fn current(group: &str) -> &str {
    if group == "extensions" { "apps" } else { group }
}

/// The scalers whose target is `workload`.
pub(super) fn of<'a, T>(
    scalers: &'a FolderScoped<ObjectRef, T>,
    workload: &ObjectRef,
    folder: Option<&Path>,
) -> Vec<&'a T> {
    if scalers.is_empty() {
        return Vec::new();
    }
    let keys = [current(&workload.api_group), ANY_GROUP]
        .map(|group| ObjectRef { api_group: group.into(), ..workload.clone() });
    scalers.nearest(&keys, folder)
}

/// The HPA that KEDA runs for a ScaledObject is no second autoscaler.
pub(super) fn without_kedas<'a>(scalers: &[&'a HorizontalScaler]) -> Vec<&'a HorizontalScaler> {
    let is_kedas = |hpa: &HorizontalScaler| {
        hpa.own_hpa.is_none() && scalers.iter().any(|other| other.own_hpa.as_ref() == Some(&hpa.object.name))
    };
    scalers.iter().copied().filter(|scaler| !is_kedas(scaler)).collect()
}

pub(super) fn horizontal(object: &Object) -> Option<(ObjectRef, HorizontalScaler)> {
    let spec = object.node.get("spec")?;
    let (target, span) = target(object, spec.get("scaleTargetRef")?)?;
    let annotation = |key| object.node.at("metadata.annotations")?.get(key)?.text();
    let own_hpa = match spec.text_at("advanced.horizontalPodAutoscalerConfig.name") {
        Some(name)
            if annotation(KEDA_TAKES_OVER) == Some("true") || object.node.at("metadata.uid").is_some() =>
        {
            name.into()
        }
        _ => format!("keda-hpa-{}", object.id.name).into(),
    };
    let own_hpa = (object.id.kind == "ScaledObject").then_some(own_hpa);
    let count = |key, default| spec.get(key).map_or(default, Node::as_count);
    let (min, max, targets) = if object.id.kind == "ScaledObject" {
        let targets = spec.items_at("triggers").filter_map(keda_trigger).collect();
        let paused = object.node.at("metadata.annotations").and_then(|all| all.get(KEDA_PAUSED_REPLICAS));
        match paused.and_then(|pods| pods.scalar()?.to_text().trim().parse().ok()) {
            Some(pods) => (Some(pods), Some(pods), targets),
            // KEDA then deletes its HPA, and the count stays as it is.
            None if annotation("autoscaling.keda.sh/paused") == Some("true") => (None, None, targets),
            None => {
                (count("minReplicaCount", Some(0)), count("maxReplicaCount", Some(KEDA_DEFAULT_MAX)), targets)
            }
        }
    } else {
        (count("minReplicas", Some(1)), count("maxReplicas", None), hpa_targets(spec))
    };
    let behavior = spec.get("behavior").or(spec.at("advanced.horizontalPodAutoscalerConfig.behavior"));
    let behavior = scaling_behavior(behavior, max);
    let (object, other_targets) = (object.id.clone(), other_targets(spec));
    Some((target, HorizontalScaler { object, span, min, max, targets, other_targets, behavior, own_hpa }))
}

/// `behavior` is an HPA's field of that name, if it has one.
pub fn scaling_behavior(behavior: Option<Node>, most_pods: Option<u64>) -> ScalingBehavior {
    let rules = |key: &str, default_window: u64, percent: u64| {
        let field = |name: &str| behavior?.get(key)?.get(name);
        let time = |policy: Node| {
            let is_percent = policy.text_at("type") == Some("Percent");
            let change = if is_percent { percent } else { most_pods.unwrap_or(200) / 2 };
            let [value, period] = ["value", "periodSeconds"].map(|name| policy.get(name)?.as_count());
            change.div_ceil(value.unwrap_or(1).max(1)).saturating_mul(period.unwrap_or(DEFAULT_PERIOD))
        };
        let times = field("policies").into_iter().flat_map(Node::items).map(time);
        let time = match field("selectPolicy").and_then(Node::text) {
            Some("Disabled") => Some(u64::MAX),
            Some("Min") => times.max(),
            _ => times.min(),
        };
        let window = field("stabilizationWindowSeconds").and_then(Node::as_count).unwrap_or(default_window);
        let tolerance = field("tolerance").and_then(parsed::<Quantity>);
        ScalingRules {
            tolerance: tolerance.map_or(DEFAULT_TOLERANCE, |part| part.in_units(Quantity::MILLI)),
            seconds: window.saturating_add(time.unwrap_or(DEFAULT_PERIOD)),
        }
    };
    ScalingBehavior { up: rules("scaleUp", 0, 100), down: rules("scaleDown", DEFAULT_DOWN_WINDOW, 50) }
}

/// No version takes an HPA that may stop all pods and measures only pods.
pub(super) fn cannot_wake(object: &Object) -> Option<Finding> {
    let least = object.node.at("spec.minReplicas").filter(|least| least.as_count() == Some(0))?;
    let is_from_outside = |metric: Node| matches!(metric.text_at("type"), Some("Object" | "External"));
    (!object.node.items_at("spec.metrics").any(is_from_outside)).then(|| {
        let message = "the server refuses `minReplicas: 0` without an Object or External metric";
        Finding::new(Code::InvalidValue, least.span(), message)
            .help("set it to 1, or from Kubernetes 1.37 add such a metric")
    })
}

/// Each of KEDA's scalers has its own key for its target.
fn other_targets(spec: Node) -> Vec<(String, Quantity)> {
    const KEDA_KEYS: [&str; 6] = ["threshold", "value", "length", "target", "count", "desiredreplicas"];
    let of_metrics = spec.items_at("metrics").filter_map(|metric| {
        let source = metric.entries().into_iter().find(|entry| entry.value.is_map())?.value;
        let value = source.at("target.averageValue").or(source.at("target.value"))?;
        Some((source.text_at("metric.name").or(source.text_at("name"))?.into(), parsed(value)?))
    });
    let triggers = spec.items_at("triggers").filter(|trigger| keda_trigger(*trigger).is_none());
    let of_triggers = triggers.flat_map(|trigger| {
        let name = trigger.text_at("name").or(trigger.text_at("type")).unwrap_or_default();
        trigger.entries_at("metadata").into_iter().filter_map(move |entry| {
            let key = entry.name();
            let is_target = KEDA_KEYS.iter().any(|word| key.to_lowercase().contains(word));
            Some((format!("{name}.{key}"), parsed(entry.value).filter(|_| is_target)?))
        })
    });
    of_metrics.chain(of_triggers).collect()
}

fn utilisation(resource: &str, container: Option<Node>, percent: Node) -> Utilisation {
    let percent = Spanned { value: percent.as_count(), span: percent.span() };
    Utilisation {
        resource: Resource::new(resource),
        container: container.and_then(Node::text).map(Into::into),
        container_span: container.map_or(Span::NONE, Node::span),
        percent,
    }
}

fn hpa_targets(spec: Node) -> Vec<Utilisation> {
    if let Some(percent) = spec.get("targetCPUUtilizationPercentage") {
        return vec![utilisation("cpu", None, percent)];
    }
    if spec.items_at("metrics").next().is_none() {
        return vec![Utilisation {
            resource: Resource::CPU,
            container: None,
            container_span: Span::NONE,
            percent: Some(DEFAULT_CPU_PERCENT).into(),
        }];
    }
    let metrics = spec
        .items_at("metrics")
        .filter_map(|metric| metric.get("resource").or(metric.get("containerResource")));
    let read = |metric: Node| {
        let percent = metric.at("target.averageUtilization").or(metric.get("targetAverageUtilization"))?;
        Some(utilisation(metric.text_at("name")?, metric.get("container"), percent))
    };
    metrics.filter_map(read).collect()
}

fn keda_trigger(trigger: Node) -> Option<Utilisation> {
    let resource = trigger.text_at("type").filter(|kind| ["cpu", "memory"].contains(kind))?;
    let is_utilisation =
        trigger.text_at("metricType").or(trigger.text_at("metadata.type")) == Some("Utilization");
    let percent = trigger.at("metadata.value").filter(|_| is_utilisation)?;
    Some(utilisation(
        resource,
        trigger.at("metadata.containerName").filter(|name| name.text() != Some("")),
        percent,
    ))
}

/// `None` also for one that only recommends.
pub(super) fn vertical(object: &Object) -> Option<(ObjectRef, VerticalScaler)> {
    let spec =
        object.node.get("spec").filter(|spec| spec.text_at("updatePolicy.updateMode") != Some("Off"))?;
    let (target, span) = target(object, spec.get("targetRef")?)?;
    let policies = spec.items_at("resourcePolicy.containerPolicies").filter_map(|policy| {
        let resources = match policy.get("controlledResources") {
            _ if policy.text_at("mode") == Some("Off") => Vec::new(),
            Some(names) => names.items().filter_map(Node::text).map(Resource::new).collect(),
            None => Resource::COMPUTE.into(),
        };
        Some((policy.text_at("containerName")?.into(), resources))
    });
    let floors = spec.items_at("resourcePolicy.containerPolicies").flat_map(|policy| {
        policy.entries_at("minAllowed").into_iter().filter_map(move |entry| {
            let floor = Spanned { value: parsed(entry.value)?, span: entry.value.span() };
            Some((policy.text_at("containerName")?.into(), Resource::new(&entry.name()), floor))
        })
    });
    let (policies, floors) = (policies.collect(), floors.collect());
    Some((target, VerticalScaler { object: object.id.clone(), span, policies, floors }))
}

/// Its webhook refuses these in any update mode.
pub(super) fn inverted_bounds(object: &Object) -> Vec<Finding> {
    let inverted = |policy: Node, min: Entry| {
        let max = policy.get("maxAllowed")?.get(&min.name())?;
        let [least, most] = [min.value, max].map(|node| node.text()?.parse::<Quantity>().ok());
        let (least, most) = least.zip(most).filter(|(least, most)| least > most)?;
        let message = format!("minAllowed {} {least} is above maxAllowed {most}", min.name());
        let finding = Finding::new(Code::MinAboveMax, min.span(), message).related(max.span(), "the maximum");
        Some(finding.help("swap them, or change one"))
    };
    let policies = object.node.items_at("spec.resourcePolicy.containerPolicies");
    policies
        .flat_map(|policy| {
            policy.entries_at("minAllowed").into_iter().filter_map(move |min| inverted(policy, min))
        })
        .collect()
}
