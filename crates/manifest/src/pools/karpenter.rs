//! Karpenter's NodePools, each with its node class.

use std::collections::{BTreeMap, HashMap};

use plimsoll_capacity::karpenter::{Kubelet, NodeClass, NodePool, Provider, Threshold};
use plimsoll_core::placement::{LabelTest, NodeRequirement, present_label};
use plimsoll_core::{Quantity, Resource, text};
use plimsoll_yaml::{Node, Scalar, decode};

use super::nodes::taint;
use crate::read::values::{is_on, parsed};
use crate::read::{NotRead, Object, labels};

pub(crate) const GROUP: &str = "karpenter.sh";
const DECLARE: &str = "declare its machines as pools in a ClusterCapacity";

#[derive(Default)]
pub(crate) struct Karpenter {
    /// Each with the name of its class, and the kubelet that it has itself before `v1`.
    pools: Vec<(NodePool, String, Option<Kubelet>)>,
    /// By provider and name. Each has what could not be read of it.
    classes: HashMap<(Provider, String), (NodeClass, Vec<String>)>,
    pub unread: Vec<NotRead>,
}

/// Notes what it cannot work out, such as a variable or an expression.
#[derive(Default)]
struct Reader {
    unknown: Vec<String>,
}

impl Karpenter {
    pub(crate) fn add(&mut self, object: &Object) {
        let (node, mut reader) = (object.node, Reader::default());
        let Some(spec) = node.get("spec") else { return };
        match (object.id.api_group.as_str(), object.id.kind.as_str()) {
            (GROUP, "NodePool") => self.add_pool(object, spec),
            (GROUP, "Provisioner") => {
                self.unread.push(not_read(object, "it is in the form before NodePools", DECLARE))
            }
            (_, "ComputeClass") if is_on(spec, "nodePoolAutoCreation.enabled") => {
                self.unread.push(not_read(object, "the pools that GKE makes for it are not known", DECLARE))
            }
            (group, kind) => {
                let Some(provider) = Provider::of_class(Some(group), Some(kind)) else { return };
                let mut class = reader.class(spec);
                class.zones = node
                    .items_at("status.subnets")
                    .filter_map(|subnet| subnet.text_at("zone"))
                    .map(String::from)
                    .collect();
                class.zones.sort();
                class.zones.dedup();
                let key = (provider, object.id.name.to_string());
                self.classes.entry(key).or_insert((class, reader.unknown));
            }
        }
    }

    fn add_pool(&mut self, object: &Object, spec: Node) {
        // Without a template, it is a patch.
        let Some(template) = spec.at("template.spec") else { return };
        let [group, kind] = ["nodeClassRef.group", "nodeClassRef.kind"].map(|path| template.text_at(path));
        let Some(provider) = Provider::of_class(group, kind) else {
            let reason =
                format!("the machines of its {} are not known", text::shortened(kind.unwrap_or("class")));
            return self.unread.push(not_read(object, &reason, DECLARE));
        };
        let mut reader = Reader::default();
        let requirements = || template.items_at("requirements");
        let min_values = |item: Node| Some((item.text_at("key")?.into(), item.get("minValues")?.as_count()?));
        let pool = NodePool {
            name: object.id.name.to_string(),
            span: object.span,
            weight: reader.count(spec, "weight").unwrap_or(0),
            replicas: reader.count(spec, "replicas"),
            requirements: requirements().filter_map(|item| reader.requirement(item)).collect(),
            min_values: requirements().filter_map(min_values).collect(),
            labels: labels(spec.at("template.metadata")),
            taints: template.items_at("taints").filter_map(taint).collect(),
            limits: reader.amounts(spec, "limits"),
            provider,
            keeps_nodes: spec.text_at("disruption.consolidationPolicy") == Some("WhenEmpty")
                || spec.text_at("disruption.consolidateAfter") == Some("Never")
                || spec.items_at("disruption.budgets").any(forbids_consolidation),
            ..NodePool::default()
        };
        let kubelet = template.get("kubelet").map(|_| reader.kubelet(template));
        if let Some(part) = reader.unknown.first() {
            let reason = format!("{part} cannot be worked out");
            return self.unread.push(not_read(
                object,
                &reason,
                "write the value out, or read the folder with --build",
            ));
        }
        let outline = |pool: &NodePool| format!("{:?}", NodePool { span: object.span, ..pool.clone() });
        match self.pools.iter().find(|(known, ..)| known.name == pool.name) {
            Some((known, ..)) if outline(known) != outline(&pool) => {
                let help = "read one cluster's files at a time, or the folder with --build";
                self.unread.push(not_read(object, "another of that name differs from it", help));
            }
            Some(_) => {}
            None => self.pools.push((
                pool,
                template.text_at("nodeClassRef.name").unwrap_or_default().into(),
                kubelet,
            )),
        }
    }

    pub(crate) fn take_pools(&mut self) -> Vec<NodePool> {
        let joined = std::mem::take(&mut self.pools).into_iter().map(|(mut pool, name, kubelet)| {
            match self.classes.get(&(pool.provider, name.clone())) {
                Some((class, unknown)) => {
                    pool.class = class.clone();
                    pool.assumptions.extend(
                        unknown
                            .iter()
                            .map(|part| format!("{part} of its node class, taken to be the default")),
                    );
                }
                None if pool.provider != Provider::Aws && name == "default" => {}
                None => pool.assumptions.push(format!("its node class {name}, which is not in the input")),
            }
            pool.class.kubelet = kubelet.unwrap_or(pool.class.kubelet);
            pool.class.disk = pool.class.disk.or(pool.provider.default_disk());
            pool
        });
        joined.collect()
    }
}

/// These kinds have no namespace.
fn not_read(object: &Object, reason: &str, help: &str) -> NotRead {
    NotRead { what: format!("{} {}", object.id.kind, object.id.name), ..NotRead::of(object, reason, help) }
}

/// A budget of no nodes that holds at all times.
fn forbids_consolidation(budget: Node) -> bool {
    let mut reasons = budget.items_at("reasons").filter_map(Node::text).peekable();
    let nodes = budget.get("nodes").and_then(Node::scalar).map(Scalar::to_text);
    matches!(nodes.as_deref(), Some("0" | "0%"))
        && budget.get("schedule").is_none()
        && (reasons.peek().is_none() || reasons.any(|reason| reason == "Underutilized"))
}

impl Reader {
    fn read<T>(&mut self, parent: Node, path: &str, convert: fn(Node) -> Option<T>) -> Option<T> {
        let value = convert(parent.at(path)?);
        self.unknown.extend(value.is_none().then(|| format!("`{path}`")));
        value
    }

    fn count(&mut self, parent: Node, path: &str) -> Option<u64> {
        self.read(parent, path, parsed)
    }

    fn amounts(&mut self, parent: Node, path: &str) -> BTreeMap<Resource, Quantity> {
        let entries = |map: Node| {
            map.entries()
                .into_iter()
                .map(|entry| Some((Resource::new(&entry.name()), parsed(entry.value)?)))
                .collect()
        };
        self.read(parent, path, entries).unwrap_or_default()
    }

    fn requirement(&mut self, item: Node) -> Option<NodeRequirement> {
        let key = item.text_at("key")?;
        let test = || {
            let is_list = item.get("values").is_none_or(|values| values.is_list() || values.is_null());
            let values = item.items_at("values").map(|value| {
                Some(value.scalar()?.to_text())
                    .filter(|text| !text::is_placeholder(text))
                    .map(|text| (*text).into())
            });
            let values: Vec<compact_str::CompactString> =
                values.collect::<Option<_>>().filter(|_| is_list)?;
            let bound = || values.first()?.parse::<i64>().ok();
            Some(match item.text_at("operator")? {
                "Gt" => LabelTest::Above(bound()?),
                "Gte" => LabelTest::Above(bound()?.saturating_sub(1)),
                "Lt" => LabelTest::Below(bound()?),
                "Lte" => LabelTest::Below(bound()?.saturating_add(1)),
                _ => LabelTest::Set(decode(item.get("operator")?).ok()?, values),
            })
        };
        let test = test();
        self.unknown.extend(test.is_none().then(|| format!("its requirement on {}", text::shortened(key))));
        Some(NodeRequirement { key: present_label(key).into(), test: test? })
    }

    fn kubelet(&mut self, spec: Node) -> Kubelet {
        let mut eviction = |signal: &str| {
            let written = spec.at("kubelet.evictionHard")?.get(signal)?.scalar()?.to_text();
            let threshold = match written.strip_suffix('%') {
                Some(percent) => percent.parse().map(Threshold::Percent),
                None => written.parse().map(Threshold::Size),
            };
            self.unknown.extend(threshold.is_err().then(|| "`kubelet.evictionHard`".into()));
            threshold.ok()
        };
        Kubelet {
            memory_eviction: eviction("memory.available"),
            disk_eviction: eviction("nodefs.available"),
            max_pods: self.count(spec, "kubelet.maxPods"),
            pods_per_core: self.count(spec, "kubelet.podsPerCore"),
            kube_reserved: self.amounts(spec, "kubelet.kubeReserved"),
            system_reserved: self.amounts(spec, "kubelet.systemReserved"),
        }
    }

    fn class(&mut self, spec: Node) -> NodeClass {
        let alias = spec.items_at("amiSelectorTerms").find_map(|term| term.text_at("alias"));
        let family = alias.or(spec.text_at("amiFamily")).unwrap_or_default().to_lowercase();
        let is_bottlerocket = family.starts_with("bottlerocket");
        // Bottlerocket keeps its system on the first volume.
        let device = if is_bottlerocket { "/dev/xvdb" } else { "/dev/xvda" };
        let volumes = || spec.items_at("blockDeviceMappings");
        let root = volumes().find(|volume| is_on(*volume, "rootVolume"));
        let volume = root.or_else(|| volumes().find(|volume| volume.text_at("deviceName") == Some(device)));
        let disk = volume.and_then(|volume| self.read(volume, "ebs.volumeSize", parsed));
        let disk = disk.or_else(|| Some(Quantity::GIBI.times(self.count(spec, "osDiskSizeGB")?)));
        let kubelet = self.kubelet(spec);
        NodeClass {
            disk: disk.or_else(|| self.read(spec, "ephemeralStorage.size", parsed)),
            kubelet: Kubelet {
                max_pods: kubelet.max_pods.or_else(|| self.count(spec, "maxPods")),
                ..kubelet
            },
            is_bottlerocket,
            is_windows: family.starts_with("windows"),
            uses_local_disks: spec.text_at("instanceStorePolicy") == Some("RAID0"),
            zones: Vec::new(),
        }
    }
}
