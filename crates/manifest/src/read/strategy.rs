//! Update strategies, with the defaults of each kind.

use plimsoll_core::Spanned;
use plimsoll_core::strategy::{PodCount, UpdateStrategy};
use plimsoll_yaml::Node;

/// An Argo Rollout's blue-green strategy runs both versions in full.
pub(crate) fn strategy(object: Node, kind: &str) -> UpdateStrategy {
    const NONE: PodCount = PodCount::Pods(0);
    const QUARTERS: [PodCount; 2] = [UpdateStrategy::DEFAULT_SHARE; 2];
    let written = object.at(if kind.ends_with("Set") { "spec.updateStrategy" } else { "spec.strategy" });
    let (key, [surge, unavailable]) = match (kind, written.and_then(|written| written.text_at("type"))) {
        ("Deployment", Some("Recreate")) => return UpdateStrategy::Recreate,
        ("StatefulSet" | "DaemonSet", Some("OnDelete")) => return UpdateStrategy::OnDelete,
        ("Deployment", _) => ("rollingUpdate", QUARTERS),
        ("StatefulSet" | "DaemonSet", _) => ("rollingUpdate", [NONE, PodCount::Pods(1)]),
        ("Rollout", _) if object.at("spec.strategy.blueGreen").is_some() => {
            ("blueGreen", [PodCount::Percent(100), NONE])
        }
        ("Rollout", _) => ("canary", QUARTERS),
        _ => return UpdateStrategy::None,
    };
    let bound = |name, default: PodCount| {
        written.and_then(|written| written.get(key)?.get(name)).map_or(default.into(), pod_count)
    };
    UpdateStrategy::RollingUpdate {
        surge: bound("maxSurge", surge),
        unavailable: bound("maxUnavailable", unavailable),
    }
}

pub(crate) fn pod_count(node: Node) -> Spanned<PodCount> {
    let percent = || Some(PodCount::Percent(node.text()?.strip_suffix('%')?.parse().ok()?));
    let value = node.as_count().map(PodCount::Pods).or_else(percent).unwrap_or(PodCount::Unknown);
    Spanned { value, span: node.span() }
}
