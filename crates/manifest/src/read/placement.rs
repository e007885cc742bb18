//! What a pod's spec says about scheduling.

use compact_str::CompactString;
use plimsoll_core::placement::{
    Claimed, HOSTNAME_LABEL, HostPort, LabelTest, NodeChoice, NodeRequirement, Placement, PodTerm,
    Preferences, Spread, Toleration, Volumes, present_label,
};
use plimsoll_core::selector::{Operator, Requirement, Selector};
use plimsoll_core::{Effect, Labels, Workload};
use plimsoll_yaml::{Node, decode};

use super::object::text_map;
use super::values::{is_on, texts};

pub(super) const VOLUMES: &str = "attachment limits, and the zones of volumes that are not in the input";
/// For a pod that has no template to read.
pub(crate) const OPERATORS_RULES: &str = "the scheduling rules that operators give their pods";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// `workload` has its namespace and labels already, which terms can refer to.
pub(crate) fn placement(spec: Node, workload: &Workload) -> Placement {
    read(|key| spec.get(key), |kind| spec.get("affinity")?.get(kind), Some(spec), workload)
}

/// Gives a pod the scheduling fields of a custom resource. Each is taken from the first of `maps` that has it.
pub(crate) fn schedule(maps: &[Node], workload: &mut Workload) {
    let field = |key: &str| maps.iter().find_map(|map| map.get(key));
    let text = |key| field(key).and_then(Node::text).map(CompactString::from);
    let class = text("priorityClassName").or_else(|| text("podPriorityClassName"));
    workload.priority_class = class.unwrap_or_default();
    workload.runtime_class = text("runtimeClassName").unwrap_or_default();
    // Some operators leave out `affinity`, and CloudNativePG has names of its own.
    let affinity = |kind: &str| {
        let additional = format!("additionalP{}", &kind[1..]);
        maps.iter()
            .find_map(|map| map.get(kind).or(map.get(&additional)).or_else(|| map.get("affinity")?.get(kind)))
    };
    let spec = maps.iter().copied().find(|map| map.get("containers").is_some());
    workload.placement = read(field, affinity, spec, workload);
}

fn read<'d>(
    field: impl Fn(&str) -> Option<Node<'d>>,
    affinity: impl Fn(&str) -> Option<Node<'d>>,
    spec: Option<Node>,
    workload: &Workload,
) -> Placement {
    let required = |kind| affinity(kind)?.get(REQUIRED);
    let items = |key| field(key).into_iter().flat_map(Node::items);
    let text = |key| field(key).and_then(Node::text);
    let terms = required("nodeAffinity")
        .map(|affinity| affinity.items_at("nodeSelectorTerms").map(node_term).collect());
    let written = text_map(field("nodeSelector")).into_iter();
    let mut selector: Labels = written.map(|(key, value)| (present_label(&key).into(), value)).collect();
    selector.extend(
        text("nodeName").filter(|name| !name.is_empty()).map(|name| (HOSTNAME_LABEL.into(), name.into())),
    );
    let anti_affinity = || required("podAntiAffinity").into_iter().flat_map(Node::items);
    let spreads = |is_preferred: bool| {
        let all = items("topologySpreadConstraints");
        let own =
            all.filter(|item| (item.text_at("whenUnsatisfiable") == Some("ScheduleAnyway")) == is_preferred);
        own.filter_map(|item| spread(item, workload)).collect()
    };
    let preferred = |kind, key: &'static str| {
        let mut all: Vec<Node> = affinity(kind).into_iter().flat_map(|own| own.items_at(PREFERRED)).collect();
        all.sort_by_key(|item| std::cmp::Reverse(item.get("weight").and_then(Node::as_count)));
        all.into_iter().filter_map(move |item| item.get(key))
    };
    let preferences = Preferences {
        nodes: preferred("nodeAffinity", "preference").map(node_term).collect(),
        anti_affinity: preferred("podAntiAffinity", "podAffinityTerm")
            .filter_map(|term| pod_term(term, workload))
            .collect(),
        spread: spreads(true),
    };
    let has_preferences =
        preferences.nodes.len() + preferences.anti_affinity.len() + preferences.spread.len() > 0;
    let resource_claim = |item: Node| {
        // Before 1.31, the name stands under `source`.
        let item = item.get("source").unwrap_or(item);
        let template = item.text_at("resourceClaimTemplateName");
        Some((template.is_some(), template.or(item.text_at("resourceClaimName"))?.into()))
    };
    let volume_claim = |volume: Node| Some(volume.text_at("persistentVolumeClaim.claimName")?.into());
    let claimed = Claimed {
        volume_claims: items("volumes").filter_map(volume_claim).collect(),
        resource_claims: items("resourceClaims").filter_map(resource_claim).collect(),
        ..Claimed::default()
    };
    let has_claims = !claimed.volume_claims.is_empty();
    let uses = [
        ("required pod affinity", required("podAffinity").is_some()),
        (
            "anti-affinity by namespace labels, taken as every namespace",
            anti_affinity().any(|term| !term.entries_at("namespaceSelector").is_empty()),
        ),
        (VOLUMES, has_claims),
        ("priority and preemption, beyond who comes first", !workload.priority_class.is_empty()),
        ("a RuntimeClass's own scheduling", !workload.runtime_class.is_empty()),
        ("other schedulers", text("schedulerName").is_some_and(|name| name != "default-scheduler")),
    ];
    Placement {
        nodes: NodeChoice { selector, terms, tolerations: items("tolerations").map(toleration).collect() },
        host_ports: spec.map(host_ports).unwrap_or_default(),
        anti_affinity: anti_affinity().filter_map(|term| pod_term(term, workload)).collect(),
        spread: spreads(false),
        preferences: has_preferences.then(|| Box::new(preferences)),
        priority: 0,
        claimed: (has_claims || !claimed.resource_claims.is_empty() || !workload.claims.is_empty())
            .then(|| Box::new(claimed)),
        volumes: if has_claims { Volumes::Made } else { Volumes::None },
        not_modelled: uses.into_iter().filter(|(_, is_used)| *is_used).map(|(feature, _)| feature).collect(),
    }
}

/// A node's name is taken to be its hostname label, as it nearly always is.
pub(crate) fn node_term(term: Node) -> Vec<NodeRequirement> {
    let requirement = |item: Node| {
        let values: Vec<CompactString> = texts(item, "values");
        let bound = || values.first()?.parse().ok();
        let test = match item.text_at("operator")? {
            "Gt" => LabelTest::Above(bound()?),
            "Lt" => LabelTest::Below(bound()?),
            _ => LabelTest::Set(decode(item.get("operator")?).ok()?, values),
        };
        let key = item.text_at("key")?;
        let key = if key == "metadata.name" { HOSTNAME_LABEL } else { present_label(key) };
        Some(NodeRequirement { key: key.into(), test })
    };
    term.items_at("matchExpressions").chain(term.items_at("matchFields")).filter_map(requirement).collect()
}

/// One of a StorageClass's `allowedTopologies`.
pub(crate) fn topology_term(term: Node) -> Vec<NodeRequirement> {
    let requirement = |item: Node| {
        let test = LabelTest::Set(Operator::In, texts(item, "values"));
        Some(NodeRequirement { key: present_label(item.text_at("key")?).into(), test })
    };
    term.items_at("matchLabelExpressions").filter_map(requirement).collect()
}

fn toleration(item: Node) -> Toleration {
    let value = (item.text_at("operator") != Some("Exists"))
        .then(|| item.text_at("value").unwrap_or_default().into());
    Toleration {
        key: item.text_at("key").unwrap_or_default().into(),
        value,
        effect: item.text_at("effect").and_then(Effect::named),
    }
}

/// On the host's network, every container port is a host port.
fn host_ports(spec: Node) -> Vec<HostPort> {
    let is_on_host = is_on(spec, "hostNetwork");
    let sidecars = spec
        .items_at("initContainers")
        .filter(|container| container.text_at("restartPolicy") == Some("Always"));
    let ports = spec.items_at("containers").chain(sidecars).flat_map(|container| container.items_at("ports"));
    let host_port = |port: Node| {
        let number = |key| port.get(key)?.as_count().filter(|number| *number > 0);
        Some(HostPort {
            port: number("hostPort").or_else(|| is_on_host.then(|| number("containerPort"))?)?,
            protocol: port.text_at("protocol").unwrap_or("TCP").into(),
            address: port
                .text_at("hostIP")
                .filter(|address| !["", "0.0.0.0"].contains(address))
                .map(Into::into),
        })
    };
    ports.filter_map(host_port).collect()
}

pub(crate) fn selector(written: Node) -> Selector {
    let requirement = |item: Node| {
        let operator = decode(item.get("operator")?).ok()?;
        Some(Requirement { key: item.text_at("key")?.into(), operator, values: texts(item, "values") })
    };
    let labels = text_map(written.get("matchLabels")).into_iter();
    Selector {
        match_labels: labels.map(|(key, value)| (key.into(), value.into())).collect(),
        match_expressions: written.items_at("matchExpressions").filter_map(requirement).collect(),
    }
}

/// A term without a selector matches no pod.
fn pod_term(term: Node, workload: &Workload) -> Option<PodTerm> {
    let written = term.get("labelSelector")?;
    let own_label = |key: CompactString, operator| {
        Some(Requirement { values: vec![workload.labels.get(&key)?.to_string()], key: key.into(), operator })
    };
    let own = [("matchLabelKeys", Operator::In), ("mismatchLabelKeys", Operator::NotIn)];
    let own = own.into_iter().flat_map(|(list, operator)| {
        texts(term, list).into_iter().filter_map(move |key| own_label(key, operator))
    });
    let mut selector = selector(written);
    selector.match_expressions.extend(own);
    let listed = Some(texts(term, "namespaces")).filter(|namespaces| !namespaces.is_empty());
    let namespaces = term
        .get("namespaceSelector")
        .is_none()
        .then(|| listed.unwrap_or(vec![workload.object.namespace.clone()]));
    let is_own = |key: &str| {
        let is_given = workload.generated_labels.contains(&key)
            && !key.ends_with("-index")
            && !key.ends_with("-generation");
        is_given || (key, workload.object.kind.as_str()) == ("rollouts-pod-template-hash", "Rollout")
    };
    let names_own = |list| {
        texts(term, list).into_iter().any(|key: &str| !workload.labels.contains_key(key) && is_own(key))
    };
    let is_own =
        names_own("matchLabelKeys").then_some(true).or(names_own("mismatchLabelKeys").then_some(false));
    let controller = is_own.map(|is_own| (workload.object.clone(), is_own));
    Some(PodTerm {
        selector,
        namespaces,
        topology_key: present_label(term.text_at("topologyKey")?).into(),
        controller,
    })
}

fn spread(item: Node, workload: &Workload) -> Option<Spread> {
    Some(Spread {
        term: pod_term(item, workload)?,
        max_skew: item.get("maxSkew")?.as_count()?,
        min_domains: item.get("minDomains").and_then(Node::as_count).unwrap_or(1),
        honours_affinity: item.text_at("nodeAffinityPolicy") != Some("Ignore"),
        honours_taints: item.text_at("nodeTaintsPolicy") == Some("Honor"),
    })
}
