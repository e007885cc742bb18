//! What a pod says about the nodes that it may run on.

use compact_str::CompactString;

use crate::selector::{Operator, Selector};
use crate::{Effect, Labels, ObjectRef, Resource, Taint};

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// After the name of a DeviceClass, it makes the key under which a quota counts claimed devices.
pub const DEVICE_CLASS_SUFFIX: &str = ".deviceclass.resource.k8s.io/devices";
/// The values of `system-cluster-critical` and `system-node-critical` begin here.
pub const SYSTEM_PRIORITY: i64 = 2_000_000_000;
/// Among what is not modelled, it leaves open whether a pod fits.
pub const UNREAD_CLAIMS: &str = "resource claims that are shared, or not in the input";

/// The present name of a node label that has had others, or that a disk's driver has its own for.
pub fn present_label(key: &str) -> &str {
    match key {
        "beta.kubernetes.io/arch" => "kubernetes.io/arch",
        "beta.kubernetes.io/os" => "kubernetes.io/os",
        "beta.kubernetes.io/instance-type" => "node.kubernetes.io/instance-type",
        "failure-domain.beta.kubernetes.io/region" => "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone"
        | "topology.ebs.csi.aws.com/zone"
        | "topology.gke.io/zone" => ZONE_LABEL,
        other => other,
    }
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub nodes: NodeChoice,
    pub host_ports: Vec<HostPort>,
    pub anti_affinity: Vec<PodTerm>,
    pub spread: Vec<Spread>,
    /// `None` if it has none.
    pub preferences: Option<Box<Preferences>>,
    /// The value of its PriorityClass, where that is known.
    pub priority: i64,
    pub volumes: Volumes,
    /// `None` if it claims nothing.
    pub claimed: Option<Box<Claimed>>,
    /// What else it uses that bears on scheduling.
    pub not_modelled: Vec<&'static str>,
}

/// They change no verdict, but Karpenter buys nodes to meet them. Each list has the heaviest first.
#[derive(Clone, Debug, Default)]
pub struct Preferences {
    pub nodes: Vec<Vec<NodeRequirement>>,
    pub anti_affinity: Vec<PodTerm>,
    pub spread: Vec<Spread>,
}

/// A node must meet all of one term.
pub type NodeTerms = Vec<Vec<NodeRequirement>>;

/// The claims that a pod names, and what they come to once those objects are known.
#[derive(Clone, Debug, Default)]
pub struct Claimed {
    pub volume_claims: Vec<CompactString>,
    /// Each with whether it is a template, from which every pod gets a claim of its own.
    pub resource_claims: Vec<(bool, CompactString)>,
    /// Where each volume is that all of the pods have.
    pub volumes: Vec<NodeTerms>,
    /// Where the volume is of each of a StatefulSet's first pods.
    pub by_ordinal: Vec<NodeTerms>,
    pub devices: Vec<Devices>,
}

#[derive(Clone, Debug)]
pub struct Devices {
    pub class: CompactString,
    /// What nodes count them as.
    pub resource: Resource,
    pub count: u64,
    /// The claim, if all pods that name it use the same devices.
    pub shared: Option<CompactString>,
}

/// A persistent volume holds its pod in one zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volumes {
    #[default]
    None,
    /// Each is made where its pod first runs.
    Made,
    /// They exist before their pods, in zones that are not known.
    Given,
}

/// The part of a placement that depends on the node alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeChoice {
    pub selector: Labels,
    /// Required node affinity: all of one term must hold.
    pub terms: Option<Vec<Vec<NodeRequirement>>>,
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeRequirement {
    pub key: CompactString,
    pub test: LabelTest,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LabelTest {
    Set(Operator, Vec<CompactString>),
    Above(i64),
    Below(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// Empty for any.
    pub key: CompactString,
    /// `None` for any.
    pub value: Option<CompactString>,
    pub effect: Option<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPort {
    pub port: u64,
    pub protocol: CompactString,
    /// `None` for every address.
    pub address: Option<CompactString>,
}

/// Some pods, counted by the value of a node label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub selector: Selector,
    /// `None` for all.
    pub namespaces: Option<Vec<CompactString>>,
    pub topology_key: CompactString,
    /// A controller, and whether only its pods match or only others' do. It stands for a label such as
    /// `pod-template-hash`, whose value no file tells.
    pub controller: Option<(ObjectRef, bool)>,
}

#[derive(Clone, Debug)]
pub struct Spread {
    pub term: PodTerm,
    pub max_skew: u64,
    pub min_domains: u64,
    /// Whether only the nodes that the pod selects count as places to spread over.
    pub honours_affinity: bool,
    /// The same for the nodes whose taints it tolerates. By default, tainted nodes count.
    pub honours_taints: bool,
}

impl Placement {
    pub fn devices(&self) -> impl Iterator<Item = &Devices> {
        self.claimed.iter().flat_map(|claimed| &claimed.devices)
    }

    pub fn has_volumes(&self) -> bool {
        self.volumes != Volumes::None
    }

    /// The terms by which it prefers to keep away from other pods.
    pub fn preferred_terms(&self) -> impl Iterator<Item = &PodTerm> {
        let all = self.preferences.iter();
        all.flat_map(|own| own.anti_affinity.iter().chain(own.spread.iter().map(|spread| &spread.term)))
    }

    pub fn terms(&mut self) -> impl Iterator<Item = &mut PodTerm> {
        self.anti_affinity.iter_mut().chain(self.spread.iter_mut().map(|spread| &mut spread.term))
    }
}

/// A pod's terms and those of its volumes multiply. Past this many, the volume's are left out.
const MAX_TERMS: usize = 256;

impl NodeChoice {
    /// A node must also meet all of one of `terms`.
    pub fn require(&mut self, terms: &[Vec<NodeRequirement>]) {
        let own = self.terms.get_or_insert_with(|| vec![Vec::new()]);
        if own.len() == 1 || own.len().saturating_mul(terms.len()) <= MAX_TERMS {
            *own = own.iter().flat_map(|own| terms.iter().map(|term| [&own[..], term].concat())).collect();
        }
    }

    /// Takes all that it asks of one label to be met.
    pub fn waive(&mut self, key: &str) {
        self.selector.remove(key);
        self.terms.iter_mut().flatten().for_each(|term| term.retain(|requirement| requirement.key != key));
        self.terms.take_if(|terms| terms.iter().any(Vec::is_empty));
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        let holds = |term: &Vec<NodeRequirement>| {
            !term.is_empty() && term.iter().all(|requirement| requirement.holds(labels))
        };
        self.missing_label(labels).is_none()
            && self.terms.as_ref().is_none_or(|terms| terms.iter().any(holds))
    }

    pub fn missing_label(&self, labels: &Labels) -> Option<(&CompactString, &CompactString)> {
        self.selector.iter().find(|(key, value)| labels.get(*key) != Some(value))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| {
            (toleration.key.is_empty() || toleration.key == taint.key)
                && toleration.value.as_ref().is_none_or(|value| *value == taint.value)
                && toleration.effect.is_none_or(|effect| effect == taint.effect)
        })
    }

    /// A taint that keeps the pod off a node.
    pub fn untolerated<'a>(&self, taints: &'a [Taint]) -> Option<&'a Taint> {
        taints.iter().find(|taint| taint.effect != Effect::PreferNoSchedule && !self.tolerates(taint))
    }

    /// The node labels that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &CompactString> {
        self.selector.keys().chain(self.terms.iter().flatten().flatten().map(|requirement| &requirement.key))
    }
}

impl NodeRequirement {
    pub fn holds(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key).map(CompactString::as_str);
        let number = || value?.parse::<i64>().ok();
        match &self.test {
            LabelTest::Set(operator, values) => operator.holds(value, values),
            LabelTest::Above(bound) => number().is_some_and(|number| number > *bound),
            LabelTest::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        let shares_address =
            self.address.as_ref().zip(other.address.as_ref()).is_none_or(|(ours, theirs)| ours == theirs);
        self.port == other.port && self.protocol == other.protocol && shares_address
    }
}

impl PodTerm {
    /// The pods with some labels in the namespace of `object`.
    pub fn within(object: &ObjectRef, selector: Selector, topology_key: &str) -> Self {
        let namespaces = Some(vec![object.namespace.clone()]);
        Self { selector, namespaces, topology_key: topology_key.into(), controller: None }
    }

    pub fn is_by_host(&self) -> bool {
        self.topology_key == HOSTNAME_LABEL
    }

    /// Whether it matches the pods of `object`.
    pub fn matches(&self, object: &ObjectRef, labels: &Labels) -> bool {
        self.namespaces.as_ref().is_none_or(|namespaces| namespaces.contains(&object.namespace))
            && self.controller.as_ref().is_none_or(|(controller, is_own)| (controller == object) == *is_own)
            && self.selector.matches(labels)
    }
}
