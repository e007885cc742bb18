//! Why a pod has no node, in a person's words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plimsoll_core::placement::{LabelTest, NodeRequirement};
use plimsoll_core::selector::Operator;
use plimsoll_core::{Labels, text};

use super::Unplaced;
use super::cluster::{Bound, Cluster};
use super::model::{Limit, Model, PODS, clashes, share, unit};
use super::topology::Conflict;

const NAMED_POOLS: usize = 4;

/// How far a pod got with a kind of node. Only the furthest are worth telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// With how many of its wishes the node does not meet.
    Labels(Reverse<usize>),
    Taints,
    Size,
    Growth,
}

pub(super) fn unplaced(cluster: &Cluster) -> Vec<Unplaced> {
    let model = cluster.model;
    let mut unplaced = Vec::new();
    for (demand, pods) in cluster.left.iter().copied().enumerate().filter(|(_, pods)| *pods > 0) {
        let obstacles: Vec<_> =
            (0..model.pools.len()).flat_map(|pool| obstacles(cluster, demand, pool)).collect();
        let furthest = obstacles.iter().map(|(stage, _)| *stage).max();
        let mut reasons: Vec<String> = obstacles
            .into_iter()
            .filter(|(stage, _)| Some(*stage) == furthest)
            .map(|(_, reason)| reason)
            .collect();
        reasons.dedup();
        reasons.truncate(NAMED_POOLS);
        reasons.extend(model.supply.pools.iter().filter_map(|pool| pool.void.clone()).take(NAMED_POOLS));
        reasons.extend(
            model.pools.is_empty().then(|| "no Fargate profile selects it, and there is no pool".into()),
        );
        unplaced.push(Unplaced { demand: model.positions[demand], pods, reason: reasons.join("; ") });
    }
    unplaced.sort_by_key(|left| left.demand);
    let mut daemons: BTreeMap<(usize, usize), Unplaced> = BTreeMap::new();
    for (index, kind) in
        model.kinds.iter().enumerate().filter(|(index, _)| !cluster.by_kind[*index].is_empty())
    {
        for demand in kind.misfits.iter().copied() {
            let misfit = || Unplaced {
                demand: model.positions[demand],
                pods: 0,
                reason: shortfall(model, demand, index).unwrap_or_default(),
            };
            daemons.entry((model.positions[demand], kind.pool)).or_insert_with(misfit).pods +=
                cluster.by_kind[index].len() as u64;
        }
    }
    unplaced.extend(daemons.into_values());
    unplaced
}

/// A NodePool has many kinds, and the one that comes closest speaks for it.
fn obstacles(cluster: &Cluster, group: usize, pool: usize) -> Vec<(Stage, String)> {
    let (model, kinds) = (cluster.model, cluster.model.pools[pool].clone());
    let (known, choice) = (&model.supply.pools[pool], &model.demands[group].placement.nodes);
    if !known.is_karpenters() || kinds.is_empty() {
        return kinds.map(|kind| obstacle(cluster, group, kind)).collect();
    }
    let mut suiting = kinds.clone().filter(|kind| model.suits(group, *kind));
    let growing = suiting.clone().find(|kind| cluster.bound(*kind).is_none());
    let reach = |kind: &usize| {
        let parts =
            model.kinds[*kind].room.iter().zip(&model.groups[group].need).filter(|(_, need)| **need > 0);
        parts.map(|(room, need)| share(*room, *need)).fold(f64::MAX, f64::min)
    };
    let selected = || kinds.clone().filter(|kind| choice.selects(&model.kinds[*kind].node.labels));
    let closest = growing
        .or_else(|| suiting.next())
        .or_else(|| selected().rev().max_by(|a, b| reach(a).total_cmp(&reach(b))));
    if let Some(kind) = closest {
        return vec![obstacle(cluster, group, kind)];
    }
    let is_offered = |key, value| known.kinds.iter().any(|kind| kind.labels.get(key) == Some(value));
    let wish = choice.selector.iter().find(|(key, value)| !is_offered(*key, *value));
    let mut required = choice.terms.iter().filter(|terms| terms.len() == 1).flatten().flatten();
    let unoffered = required.find(|each| !known.kinds.iter().any(|kind| each.holds(&kind.labels)));
    let wish = wish.map(|(key, value)| format!("the label {key}={value}"));
    let wish = wish.or_else(|| label_of(unoffered?)).unwrap_or("all the labels that it asks for".into());
    let unmet = choice.selector.iter().filter(|(key, value)| !is_offered(key, value)).count().max(1);
    vec![(Stage::Labels(Reverse(unmet)), format!("NodePool {} allows no node with {wish}", known.name))]
}

fn obstacle(cluster: &Cluster, group: usize, index: usize) -> (Stage, String) {
    let model = cluster.model;
    let (kind, placement) = (&model.kinds[index], &model.demands[group].placement);
    let pool = &model.supply.pools[kind.pool].name;
    let (choice, labels) = (&placement.nodes, &kind.node.labels);
    if !choice.selects(labels) {
        let missing: Vec<_> =
            choice.selector.iter().filter(|(key, value)| labels.get(*key) != Some(value)).collect();
        let terms = choice.terms.iter().flatten();
        let unmet = terms.map(|term| term.iter().filter(|each| !each.holds(labels)).collect::<Vec<_>>());
        let unmet = unmet.min_by_key(Vec::len).unwrap_or_default();
        let reason = match (missing.first(), unmet.first()) {
            (Some((key, value)), _) => format!("pool {pool} lacks the label {key}={value}"),
            (None, Some(each)) => format!("pool {pool} {}", mismatch(each, labels)),
            (None, None) => format!("pool {pool} does not match its node affinity"),
        };
        return (Stage::Labels(Reverse(missing.len() + unmet.len())), reason);
    }
    if let Some(taint) = placement.nodes.untolerated(&kind.node.taints) {
        return (
            Stage::Taints,
            format!("pool {pool} has the taint {}, which it does not tolerate", taint.key),
        );
    }
    if let Some(shortfall) = shortfall(model, group, index) {
        return (Stage::Size, shortfall);
    }
    let ceilings = cluster.topology.ceilings(group, &cluster.by_kind);
    let name =
        |conflict| if conflict == Conflict::Spread { "its topology spread" } else { "pod anti-affinity" };
    let bound = match cluster.bound(index) {
        Some(Bound::Pool(max)) => format!("pool {pool} is at its maximum of {max}"),
        Some(Bound::Limit(Limit { name: limit, pool: owner, max, .. })) => {
            let noun = match limit.as_str() {
                "cpu" => "CPUs".into(),
                "memory" => "of memory".into(),
                name if owner.is_some() => name.into(),
                gpus => format!("{gpus} GPUs"),
            };
            let whose = if owner.is_some() { format!("NodePool {pool}'s") } else { "the cluster's".into() };
            format!(
                "one more node would pass {whose} limit of {} {noun}",
                limit.brief(max.unwrap_or_default())
            )
        }
        Some(Bound::Nodes) => format!("Plimsoll stops at {}", text::count(super::MAX_NODES, "node")),
        None => {
            let conflict = cluster.topology.conflict(group, &ceilings, cluster.nodes.len(), index);
            return (
                Stage::Growth,
                format!(
                    "{} rules out a new node in pool {pool}",
                    name(conflict.unwrap_or(Conflict::AntiAffinity))
                ),
            );
        }
    };
    let roomy = cluster.by_kind[index].iter().find(|node| cluster.has_room(group, **node));
    let keeps_off = roomy
        .map(|node| cluster.topology.conflict(group, &ceilings, *node, index).map_or("its host port", name));
    (
        Stage::Growth,
        keeps_off.map_or(bound.clone(), |cause| {
            format!("{bound}, and {cause} keeps it off the nodes that have room")
        }),
    )
}

/// What keeps a node from meeting a term of a pod's node affinity.
fn mismatch(wanted: &NodeRequirement, labels: &Labels) -> String {
    let key = &wanted.key;
    match (label_of(wanted), labels.get(key)) {
        (Some(label), _) => format!("lacks {label}"),
        (None, Some(value)) => format!("has the label {key}={value}, which its node affinity rules out"),
        (None, None) => format!("lacks the label {key}"),
    }
}

fn label_of(wanted: &NodeRequirement) -> Option<String> {
    let LabelTest::Set(Operator::In, values) = &wanted.test else { return None };
    Some(format!("the label {}={}", wanted.key, text::shortened(&text::list(values, "or"))))
}

/// Why even an empty node of this kind is too small.
fn shortfall(model: &Model, group: usize, kind: usize) -> Option<String> {
    let (kind, need) = (&model.kinds[kind], &model.groups[group].need);
    let pool = &model.supply.pools[kind.pool].name;
    let Some(index) = (0..need.len()).find(|index| need[*index] > kind.room[*index]) else {
        let is_taken = clashes(&model.demands[group].placement.host_ports, &kind.daemon_ports);
        return is_taken.then(|| format!("a DaemonSet has its host port on every node of pool {pool}"));
    };
    let resource = &model.resources[index];
    let [needed, offered] = [need[index], kind.room[index]]
        .map(|amount| resource.brief(unit(resource).times(amount).in_notation(resource.step().notation())));
    let after = if kind.daemons.iter().any(|daemon| model.groups[*daemon].need[index] > 0) {
        " after DaemonSets"
    } else {
        ""
    };
    let offers = if kind.is_chosen {
        format!("of the types that NodePool {pool} allows it, {} comes closest with", kind.node.machine)
    } else {
        format!("pool {pool} offers")
    };
    Some(match resource.as_str() {
        _ if index == PODS => format!("pool {pool} has room for no pods{after}"),
        "memory" => format!("needs {needed}; {offers} {offered}{after}"),
        name => format!("needs {needed} {name}; {offers} {offered}{after}"),
    })
}
