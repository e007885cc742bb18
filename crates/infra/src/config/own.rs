//! Resources that a configuration declares itself.

use std::collections::BTreeMap;

use plimsoll_capacity::{Capacity, Cloud, Dialect, Owner};
use plimsoll_core::{Code, Finding, Fix, Span};

use super::walk::Walk;
use crate::clouds::{eks, gke, oke};
use crate::hcl::splice::{self, Splice};
use crate::hcl::{Definition, Module, Scope, write};
use crate::pools::{PoolType, Reading};
use crate::value::{Data, Value};
use crate::{addons, owners};

pub(super) fn instance_address(block: &str, key: &Value) -> String {
    match &key.data {
        Data::Text(key) => format!("{block}[{}]", write::string(key)),
        Data::Number(index) => format!("{block}[{index}]"),
        _ => block.into(),
    }
}

pub(super) fn read(walk: &mut Walk, module: &Module, scope: &Scope, parents: &[String]) {
    let definitions = module.definitions("resource");
    let oke_autoscaled = oke::autoscaler::in_configuration(&definitions);
    let mut clusters: BTreeMap<(Cloud, String), Capacity> = BTreeMap::new();
    let gke_clusters =
        definitions.iter().filter(|definition| definition.labels.first() == Some(&gke::CLUSTER)).count();
    for definition in &definitions {
        let [type_name, label] = definition.labels[..] else { continue };
        if type_name == eks::ADDON {
            let instances = scope.instances(definition);
            walk.findings.extend(
                instances.iter().flat_map(|(_, addon)| addons::check(&addon.get("addon_name"), addon)),
            );
        }
        let Some(r#type) = PoolType::named(type_name) else { continue };
        let block = [parents, &[format!("{type_name}.{label}")]].concat().join(".");
        for (key, resource) in scope.instances(definition) {
            // With several GKE clusters in one module, limits must not be held against another cluster's pools.
            let cluster = if r#type.cloud == Cloud::Gke && gke_clusters > 1 {
                cluster_label(definition, &resource)
            } else {
                String::new()
            };
            let capacity = clusters.entry((r#type.cloud, cluster.clone())).or_insert_with(|| Capacity {
                name: Some([parents, &[cluster]].concat().join(".").trim_end_matches('.').to_owned())
                    .filter(|name| !name.is_empty())
                    .unwrap_or(r#type.cloud.name().into()),
                span: resource.span,
                dialect: Dialect::Configuration,
                cloud: Some(r#type.cloud),
                ..Capacity::default()
            });
            if type_name == gke::CLUSTER {
                gke::maxima::check_cluster(walk, &resource, capacity);
            }
            let address = instance_address(&block, &key);
            for mut reading in r#type.pools(&resource) {
                if reading.names.is_empty() {
                    reading.pool.name = key.text().filter(|_| key.number().is_none()).unwrap_or(label.into());
                    reading.names.push(reading.pool.name.clone());
                }
                if let Some(bounds) =
                    oke_autoscaled.get(&instance_address(&format!("{type_name}.{label}"), &key))
                {
                    (reading.pool.owner, reading.pool.bounds) = (Owner::Autoscaler, *bounds);
                }
                let is_presumed = owners::settle(&mut reading, r#type.cloud, walk.declared);
                if !is_presumed {
                    walk.findings.extend(size_fault(definition, r#type, &reading));
                }
                if r#type.has_strict_bounds {
                    let is_ignored = definition.ignored().covers(&r#type.size_path(reading.position));
                    walk.findings.extend(eks::size_out_of_bounds(&reading.pool, is_ignored));
                }
                if reading.pool.owner != Owner::Autoscaler && !r#type.is_cluster {
                    walk.shared_blocks.insert(definition.span());
                }
                reading.pool.address = Some(address.clone());
                capacity.pools.push(reading.pool);
            }
        }
    }
    walk.capacities
        .extend(clusters.into_values().filter(|c| !c.pools.is_empty() || c.auto_provisioning.is_some()));
}

/// The label of the cluster resource that this is, or that it refers to.
fn cluster_label(definition: &Definition, resource: &Value) -> String {
    let referred = definition.attribute("cluster").and_then(|(file, cluster)| {
        file.text_of(cluster).strip_prefix(gke::CLUSTER)?.split(['.', '[']).nth(1).map(str::to_owned)
    });
    referred.or_else(|| resource.get("cluster").text()).unwrap_or_else(|| definition.labels[1..].concat())
}

fn size_fault(definition: &Definition, r#type: &PoolType, reading: &Reading) -> Option<Finding> {
    let (pool, path) = (&reading.pool, r#type.size_path(reading.position));
    let place = definition.span();
    // As in `autoscale ? null : count`, which is the right way to write it.
    let may_be_null =
        definition.attribute(r#type.size).is_some_and(|(file, size)| file.text_of(size).contains("null"));
    match (pool.owner, definition.ignored().covers(&path)) {
        _ if reading.size.is_unset() || reading.size.is_unknown() && may_be_null => None,
        (Owner::Autoscaler, false) => {
            let message =
                format!("the next apply will reset autoscaled pool {} to its `{}`", pool.name, r#type.size);
            let finding = Finding::new(Code::PoolSizeWillReset, place, message)
                .related(reading.size.span(), "the size that it goes back to")
                .help(format!("add `{path}` to the resource's `ignore_changes`"));
            let outcome = format!("added {path} to the ignore_changes of {}", definition.labels.join("."));
            Some(Finding {
                fix: ignore(definition, &path).map(|edits| Fix::Splice { edits, outcome }),
                ..finding
            })
        }
        (Owner::User, true) => {
            let message = format!("changes to the size of fixed pool {} are ignored", pool.name);
            let ignored = definition.ignore_changes().map_or(Span::NONE, |(file, list)| file.span(list));
            let finding =
                Finding::new(Code::PoolSizeIgnored, place, message).related(ignored, "because of this");
            Some(finding.help(format!("stop ignoring `{path}`, or resize it with `plimsoll tofu apply`")))
        }
        _ => None,
    }
}

fn ignore(definition: &Definition, path: &str) -> Option<Vec<Splice>> {
    if let Some((file, list)) = definition.ignore_changes() {
        let last = list.as_array()?.iter().last().map(|last| file.span(last));
        return splice::add_item(file.text, file.span(list), last, path);
    }
    let (file, resource) = definition.layers.first()?;
    let attribute = format!("ignore_changes = [{path}]");
    let edit = match resource.body.get_blocks("lifecycle").next() {
        Some(lifecycle) => splice::add_to_block(file.text, file.span(lifecycle), &format!("\n{attribute}")),
        None => splice::add_to_block(
            file.text,
            file.span(*resource),
            &format!("\nlifecycle {{\n  {attribute}\n}}"),
        ),
    };
    Some(vec![edit?])
}
