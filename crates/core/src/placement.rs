//! What a pod says about the nodes that it may run on.

use compact_str::CompactString;

use crate::selector::{Operator, Selector};
use crate::{Effect, Labels, ObjectRef, Taint};

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// Only what the scheduler requires. Preferences change no verdict.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub nodes: NodeChoice,
    pub host_ports: Vec<HostPort>,
    pub anti_affinity: Vec<PodTerm>,
    pub spread: Vec<Spread>,
    /// What else it uses that bears on scheduling.
    pub not_modelled: Vec<&'static str>,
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
    pub fn terms(&mut self) -> impl Iterator<Item = &mut PodTerm> {
        self.anti_affinity.iter_mut().chain(self.spread.iter_mut().map(|spread| &mut spread.term))
    }
}

impl NodeChoice {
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

    pub fn untolerated<'a>(&self, taints: &'a [Taint]) -> Option<&'a Taint> {
        let tolerates = |toleration: &Toleration, taint: &Taint| {
            (toleration.key.is_empty() || toleration.key == taint.key)
                && toleration.value.as_ref().is_none_or(|value| *value == taint.value)
                && toleration.effect.is_none_or(|effect| effect == taint.effect)
        };
        taints.iter().find(|taint| {
            taint.effect != Effect::PreferNoSchedule
                && !self.tolerations.iter().any(|known| tolerates(known, taint))
        })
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

    /// Whether it matches the pods of `object`.
    pub fn matches(&self, object: &ObjectRef, labels: &Labels) -> bool {
        self.namespaces.as_ref().is_none_or(|namespaces| namespaces.contains(&object.namespace))
            && self.controller.as_ref().is_none_or(|(controller, is_own)| (controller == object) == *is_own)
            && self.selector.matches(labels)
    }
}
