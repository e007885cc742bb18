//! The sets of like pods in a StackGres cluster, and where each has its settings.

use std::ops::RangeInclusive;

use plimsoll_core::Replicas;
use plimsoll_yaml::Node;

use crate::read::workloads::replicas;

/// Pods that are all alike.
pub(super) struct Group<'d> {
    pub path: String,
    /// Where its settings are, the strongest first. The last is the object's `spec`.
    pub layers: Vec<Node<'d>>,
    /// How many clusters it stands for, and the instances of each. `None` for a placeholder.
    pub clusters: Option<u64>,
    pub instances: Option<u64>,
    /// A query router has one instance, whatever the coordinator's autoscaling says.
    pub is_fixed: bool,
}

fn count(node: Option<Node>) -> Option<u64> {
    replicas(node).value.count()
}

pub(super) fn groups(spec: Node<'_>, is_sharded: bool) -> Vec<Group<'_>> {
    let single = |path: &str, layers: Vec<_>, own: Node| Group {
        path: path.into(),
        layers,
        clusters: Some(1),
        instances: count(own.get("instances")),
        is_fixed: false,
    };
    if !is_sharded {
        return vec![single("spec", vec![spec], spec)];
    }
    let coordinator = spec.get("coordinator");
    let mut groups = Vec::from_iter(coordinator.map(|own| single("spec.coordinator", vec![own, spec], own)));
    // `workers` is the newer name.
    let key = if spec.get("workers").is_some() { "workers" } else { "shards" };
    let overrides: Vec<_> = spec.items_at(&format!("{key}.overrides")).enumerate().collect();
    let overrides_of = |routers: bool| {
        let own = overrides
            .iter()
            .filter(move |(_, item)| (item.text_at("type") == Some("QueryRouter")) == routers);
        own.map(|(position, item)| (format!("spec.{key}.overrides[{position}]"), *item))
    };
    if let Some(workers) = spec.get(key) {
        let all = Group {
            path: format!("spec.{key}"),
            layers: vec![workers, spec],
            clusters: count(workers.get("clusters")),
            instances: count(workers.get("instancesPerCluster")),
            is_fixed: false,
        };
        groups.extend(all.split(overrides_of(false)));
    }
    if let Some((coordinator, routers)) =
        coordinator.and_then(|own| Some((own, own.get("queryRouterClusters")?)))
    {
        let all = Group {
            path: "spec.coordinator.queryRouterClusters".into(),
            layers: vec![coordinator, spec],
            clusters: routers.as_count(),
            instances: Some(1),
            is_fixed: true,
        };
        groups.extend(all.split(overrides_of(true)));
    }
    groups
}

/// An override's `index` and `indexes`, in which `2-5` and `all` are ranges.
fn indexes(item: Node) -> Vec<RangeInclusive<u64>> {
    let range = |node: Node| match node.text()? {
        "all" => Some(0..=u64::MAX),
        text => {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok()?)
        }
    };
    item.get("index").into_iter().chain(item.items_at("indexes")).filter_map(range).collect()
}

impl<'d> Group<'d> {
    /// What is left of it, and then its overrides. The first for an index counts, and none for a cluster that does not exist.
    fn split(mut self, overrides: impl Iterator<Item = (String, Node<'d>)>) -> Vec<Self> {
        let mut free = vec![(0, self.clusters.unwrap_or(u64::MAX))];
        let mut parts = Vec::new();
        for (path, item) in overrides {
            let mut taken: u64 = 0;
            for range in indexes(item).into_iter().filter(|range| !range.is_empty()) {
                let (from, to) = (*range.start(), range.end().saturating_add(1));
                taken += free
                    .iter()
                    .map(|(start, end)| to.min(*end).saturating_sub(from.max(*start)))
                    .sum::<u64>();
                let rest =
                    free.iter().flat_map(|(start, end)| [(*start, from.min(*end)), (to.max(*start), *end)]);
                free = rest.filter(|(start, end)| start < end).collect();
            }
            let own = item.get("instancesPerCluster").filter(|_| !self.is_fixed);
            parts.extend((taken > 0).then(|| Self {
                path,
                layers: [item].into_iter().chain(self.layers.iter().copied()).collect(),
                clusters: Some(taken).filter(|_| self.clusters.is_some() || item.get("indexes").is_none()),
                instances: own.map_or(self.instances, Node::as_count),
                is_fixed: self.is_fixed,
            }));
        }
        self.clusters = self.clusters.map(|_| free.iter().map(|(start, end)| end - start).sum());
        parts.insert(0, self);
        parts
    }

    pub(super) fn get(&self, path: &str) -> Option<Node<'d>> {
        self.layers.iter().find_map(|layer| layer.at(path))
    }

    pub(super) fn flag(&self, path: &str) -> Option<bool> {
        self.get(path)?.as_bool()
    }

    /// Whether `autoscaling` has this direction, `horizontal` or `vertical`.
    pub(super) fn scales(&self, direction: &str) -> bool {
        let mode = self.get("autoscaling").map(|autoscaling| autoscaling.text_at("mode").unwrap_or("all"));
        mode == Some("all") || mode == Some(direction)
    }

    /// Its pods at rest, and at the maximum of the ScaledObject that StackGres makes.
    pub(super) fn pods(&self) -> (Replicas, Option<u64>) {
        let is_scaled = self.scales("horizontal") && !self.is_fixed;
        let bound = |key| self.get("autoscaling").filter(|_| is_scaled)?.get(key)?.as_count();
        let (min, max) = (bound("minInstances"), bound("maxInstances"));
        let pods = |each: Option<u64>| Some(each?.saturating_mul(self.clusters?));
        let steady = self.instances.map(|written| written.max(min.unwrap_or(0)).min(max.unwrap_or(u64::MAX)));
        (pods(steady).map_or(Replicas::Unknown, Replicas::Count), pods(max))
    }
}
