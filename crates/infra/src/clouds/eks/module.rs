//! The arguments of terraform-aws-modules/eks, and of its node group submodules.

use plimsoll_capacity::{Bounds, Capacity, Cloud, Owner, Pool};
use plimsoll_core::{Code, Finding, Span};

use crate::config::{Call, Walk};
use crate::pools::{self, Reading};
use crate::value::{Data, Value};
use crate::{addons, owners};

/// Each map of groups, with the argument that gave their defaults before version 21.
const GROUPS: [(&str, &str); 2] = [
    ("eks_managed_node_groups", "eks_managed_node_group_defaults"),
    ("self_managed_node_groups", "self_managed_node_group_defaults"),
];

pub(super) fn has_shape(arguments: &Value) -> bool {
    GROUPS.iter().any(|(key, _)| arguments.get(key).as_map().is_some())
        || ["addons", "cluster_addons"].iter().any(|key| {
            arguments.get(key).children().any(|addon| addon.entry("configuration_values").is_some())
        })
}

pub(super) fn read(walk: &mut Walk, call: &Call, capacity: &mut Capacity) {
    let arguments = call.arguments;
    for (key, defaults) in GROUPS {
        for (name, group) in arguments.get(key).entries() {
            if group.value.get("create").flag().get() == Some(false) {
                continue;
            }
            capacity.pools.push(pool(walk, name, group.key, &group.value, &arguments.get(defaults)));
        }
    }
    if call.source.contains("managed-node-group") {
        capacity.pools.push(pool(walk, &capacity.name, arguments.span, arguments, &Value::default()));
    }
    for (key, addon) in arguments.get("addons").or(arguments.get("cluster_addons")).entries() {
        let name = addon.value.get("name").or(Data::Text(key.into()).into());
        walk.findings.extend(addons::check(&name, &addon.value));
    }
}

fn pool(walk: &mut Walk, key: &str, span: Span, group: &Value, defaults: &Value) -> Pool {
    let get = |key| group.get(key).or(defaults.get(key));
    let bounds =
        Bounds { min: get("min_size").count().or_value(1), max: get("max_size").count().or_value(3) };
    let names: Vec<String> = group.get("name").text().into_iter().chain([key.into()]).collect();
    let instance_type = get("instance_types").items().first().cloned().unwrap_or(get("instance_type"));
    let pool = Pool {
        name: names[0].clone(),
        span,
        machine: pools::machine(&instance_type),
        owner: super::owner(bounds, &get("autoscaling_group_tags").or(get("tags"))),
        size: get("desired_size").count().or_value(1),
        bounds,
        labels: get("labels").labels(),
        taints: pools::taints(&get("taints")),
        ..Pool::default()
    };
    let mut reading = Reading { pool, names, ..Reading::default() };
    owners::settle(&mut reading, Cloud::Eks, walk.declared);
    let pool = reading.pool;
    walk.findings.extend(super::size_out_of_bounds(&pool, true));
    if pool.owner == Owner::User {
        let message = format!("the module ignores changes to the size of fixed pool {}", pool.name);
        let finding = Finding::new(Code::PoolSizeIgnored, pool.size.span().or(span), message);
        walk.findings.push(finding.help("to resize it, apply with `plimsoll tofu apply`"));
    }
    pool
}
